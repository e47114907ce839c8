"""Programs for torch.jit.script. A case lists its inputs' specifications; None draws a number."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

PROGRAMS = []
X, X3, IMAGE = "float32[n,m]", "float32[n,t,6]", "float32[n,3,8*h,8*w]"


def script(*cases):
    def register(function):
        PROGRAMS.append((function.__name__, function, cases))
        return function

    return register


def module(name, layer, *cases):
    PROGRAMS.append((name, layer.eval().requires_grad_(False), cases))


# Branches, optionals and exceptions


@script([X], [X3], ["float32[n]"])
def by_rank(x):
    if x.dim() == 1:
        x = x.unsqueeze(0)
    elif x.dim() > 2:
        x = x.flatten(1)
    return x.t() @ x


@script([X, None], [X, "=true"])
def early_return(x, flag: bool):
    if flag:
        return x.sum(0)
    if x.size(0) > 3:
        return x[0]
    return x.mean(0) * 2


@script([X])
def by_size(x):
    n, m = x.shape
    y = x.t() if n > m else x
    z = F.pad(y, [0, 4 - y.size(1) % 4]) if y.size(1) % 4 != 0 else y
    return z.reshape(y.size(0), z.size(1) // 4, 4)


@script([X])
def by_data(x):
    y = torch.cat([x, x]) if bool(x.sum() > 0) else x[:1]
    return y + 1, y.sum(0)


@script([X, None])
def raises(x, k: int):
    assert x.size(0) >= 2, "too few rows"
    if k > x.size(1):
        raise ValueError(f"k is {k}")
    return x.topk(k, dim=1)[0]


@script(
    [X, "none", "none"],
    [X, "float64[m]", "=2"],
    [X, "none", "=0"],
    [X, "float32[n,1]+grad", "none"],
)
def optionals(x, bias: Tensor | None, count: int | None):
    if bias is not None and count is not None:
        return (x + bias).repeat(count, 1)
    if bias is None:
        bias = torch.zeros(x.size(1), dtype=x.dtype, device=x.device)
    y = x + bias
    return y if count is None else y[:count]


@script([X3])
def optional_state(x):
    state: Tensor | None = None
    for t in range(x.size(1)):
        state = x[:, t] if state is None else state + x[:, t]
    assert state is not None
    return state * 2


@script([X3])
def optional_growing(x):
    past: Tensor | None = None
    for t in range(x.size(1)):
        step = x[:, t : t + 1]
        past = step if past is None else torch.cat([past, step], 1)
    assert past is not None
    return past * 2


@script([X, '="sum"'], [X, '="none"'], [X, '="bad"'])
def by_string(x, mode: str):
    if mode == "sum":
        return x.sum()
    if mode in ["none", "keep"]:
        return x
    raise ValueError("unknown mode " + mode)


@script([X], ["float16[n,m]"], ["int64[n,m]"])
def by_dtype(x):
    y = x.float() if x.dtype != torch.float32 else x
    z = y.to(x.dtype) if x.is_floating_point() else y.unsqueeze(0)
    return z * 2


# Loops


@script([X3])
def append_stack(x):
    outputs = []
    h = torch.zeros(x.size(0), 6)
    for step in x.unbind(1):
        h = torch.tanh(h + step)
        outputs += [h]
    return torch.stack(outputs, 1), torch.cat(outputs, 1)


@script([X])
def growing(x):
    y = x[:1]
    for i in range(x.size(0)):
        y = torch.cat([y, x[i : i + 1]])
    return y + 1


@script([X, None])
def generate(x, steps: int):
    for _ in range(steps):
        x = torch.cat([x, x[:, -1:]], 1)
    return x * 2


@script([X])
def stepped_range(x):
    rows = []
    for i in range(1, x.size(0), 2):
        rows.append(x[i])
    for i in range(x.size(0) - 1, -1, -1):
        rows.append(x[i])
    return torch.stack(rows)


@script([X])
def blocks(x):
    parts = []
    for i in range(0, x.size(0), 4):
        parts.append(x[i : i + 4].relu())
    return torch.cat(parts)


@script([X])
def split_map_cat(x):
    return torch.cat([part.relu() for part in x.split(4)])


@script([X])
def nested_loops(x):
    rows = []
    for i in range(x.size(0)):
        row = []
        for j in range(x.size(1)):
            row.append(x[i, j] * 2)
        rows.append(torch.stack(row))
    return torch.stack(rows)


@script([X])
def counting_while(x):
    i = 0
    rows = []
    while i < x.size(0):
        rows.append(x[i])
        i += 2
    return torch.stack(rows), torch.zeros(i)


@script([X])
def halving_while(x):
    while x.size(0) > 1:
        x = x[::2]
    return x + 1


@script([X])
def break_continue(x):
    kept = [x.sum(0)]
    for i in range(x.size(0)):
        if bool(x[i].sum() < 0):
            continue
        kept.append(x[i])
        if len(kept) > 2:
            break
    return torch.stack(kept)


@script([X])
def return_in_loop(x):
    for i in range(x.size(0)):
        if bool(x[i].sum() > 0):
            return x[i]
    return x.sum(0)


@script([X3])
def size_product(x):
    count = 1
    for size in x.size()[1:]:
        count *= size
    return x.view(-1, count)


@script([X])
def doubling(x):
    for _ in range(3):
        x = torch.cat([x, x], 1)
    for _ in range(40):
        x = x.t()
    return x + 1


@script([X, None])
def swapping(x, count: int):
    a, b = x, x.t()
    for _ in range(count):
        a, b = b, a
    return a + 1, b + 1


@script([X, None], ["int64[n,m]", None], ["float32[n,m]+grad", None])
def widening(x, count: int):
    total = torch.zeros(x.size(1), dtype=torch.int32)
    for _ in range(count):
        total = total + x.sum(0)
    return total * 1


@script([X3])
def fills(x):
    out = torch.empty(x.size(1), x.size(0)).zero_()
    for t, step in enumerate(x.unbind(1)):
        out[t] = step.sum(1)
    return out


@script([X])
def triangle(x):
    parts = []
    for i in range(x.size(0)):
        parts.append(x[: i + 1])
    return torch.cat(parts), parts[0], parts[-1]


# Lists, tuples and dictionaries


@script([X])
def list_input(xs: list[Tensor]):
    total = xs[0]
    for x in xs[1:]:
        total = total + x
    return total, torch.stack(xs), torch.cat([x.t() for x in xs], 1)


@script([X3])
def size_lists(x):
    sizes = list(x.shape)
    sizes[-1] = 2
    sizes.append(3)
    y = x.reshape(sizes)
    sizes.reverse()
    sizes.insert(1, 1)
    first = sizes.pop(0)
    return y, torch.ones(sizes), torch.ones([first] * 2 + sizes[1:-1]), torch.ones(max(sizes))


@script([X3])
def pieces(x):
    halves, thirds, fours = x.chunk(2, 1), x.chunk(3, 1), x.split(4, 1)
    return halves[0], halves[-1], thirds[0], thirds[-1], fours[0], fours[-1], torch.cat(fours, 1)


@script([X3])
def unpacked_chunks(x):
    a, b = x.chunk(2, 1)
    c, d, e = x.chunk(3, 0)
    f, g = x.split(2, 1)
    return a, b, c, d, e, f, g


@script([X, None])
def aliased_lists(x, flag: bool):
    a, b = [x], [x]
    c = a if flag else b
    c.append(x)
    return torch.stack(a), torch.stack(b), torch.stack(c)


@script([X])
def conditional_append(x):
    parts = [x]
    if x.size(0) > 2:
        parts.append(x[:2])
    return torch.cat(parts)


@script([X])
def list_in_list(x):
    inner = [x]
    outer = [inner, [x, x]]
    outer[0].append(x.t())
    return inner[-1] + 1, torch.zeros(len(inner))


class Pair(NamedTuple):
    first: Tensor
    count: int


@script([X])
def named_tuples(x):
    pair = Pair(x.t(), x.size(0) + 1)
    pairs = [(x, 1), (pair.first, pair.count)]
    y, k = pairs[1]
    return y.repeat(k, 1), pair.first.sum(0)


@script([X])
def dictionaries(x):
    features = {"a": x, "b": x.t()}
    features["c"] = x.sum(0)
    flat = [value.flatten() for value in features.values()]
    other = features.get("d")
    return torch.cat(flat), features["b"] + 1, x if other is None else other


@script([X, None])
def different_keys(x, flag: bool):
    table = {"a": x, "b": x.t()} if flag else {"b": x, "a": x.t()}
    return table["a"] + 1


@script([X, "=[2, 3]"])
def int_list_input(x, repeats: list[int]):
    return x.repeat(repeats), torch.zeros(repeats + [x.size(0)])


@script([X, X])
def zipped(x, y):
    return torch.stack([a * b for a, b in zip(x.unbind(0), y.unbind(0))]), [r for r in x][0]


# Changes in place


@script([X])
def reshaped_in_place(x):
    y = x.clone()
    same, view = y.contiguous(), y.view(x.size())
    y.unsqueeze_(0)
    z = x.clone()
    z.t_()
    return same + 1, view + 1, y + 1, z + 1


@script([X])
def sizes_in_a_tensor(x):
    sizes = torch.tensor([x.size(0), 2])
    before = torch.zeros(int(sizes[0]))
    sizes[0] += 1
    return before, torch.zeros(int(sizes[0])), torch.zeros(int(sizes[1].item()))


@script([X])
def changed_mask(x):
    mask = x > 0
    before = x[mask]
    mask[0] = True
    return before, x[mask]


@script([X])
def equal_but_distinct(x):
    a, b = torch.zeros_like(x), torch.zeros_like(x)
    a += 1
    c = b + 1
    b[:, :1] = 5.0
    return a, b, c, b + 1


@script([X, None])
def changed_in_branch(x, flag: bool):
    y = x.clone()
    if flag:
        y.unsqueeze_(0)
    z = x.reshape(x.size()).to(torch.float32)
    z.mul_(2)
    return y.sum(), x + 0, z


@script([X, "float32[m]+grad"])
def gains_gradients(x, w):
    y = x.clone()
    view = y.t()
    y.mul_(w)
    with torch.no_grad():
        z = y * 2
    return view + 1, z + 1, y.detach() + 1


@script([X])
def out_argument(x):
    out = torch.empty(0)
    torch.add(x, x, out=out)
    return out * 2


# Sizes from data and from floats


@script([X])
def data_sizes(x):
    rows = x[x.sum(1) > 0]
    found = torch.nonzero(x > 0)
    count = int((x > 0).sum())
    return rows.t() @ rows, x[found[:, 0]], torch.zeros(count, 2), torch.unique(x.round())


@script(["int64[n]"])
def lengths(x):
    longest = int(x.max().item())
    counts: list[int] = x.tolist()
    mask = torch.arange(longest)[None] < x[:, None]
    return mask, torch.zeros(len(counts)), torch.arange(x.numel()).repeat_interleave(x)


@script(["int64[3]", X])
def split_by_lengths(lengths, x):
    sizes: list[int] = lengths.tolist()
    parts = x.new_ones([sum(sizes), 2]).split(sizes)
    return parts[0], parts[2], torch.cat(parts)


@script([X])
def float_sizes(x):
    n, m = x.size(0), x.size(1)
    half, root = int(math.ceil(n / 2)), int(math.sqrt(m))
    return (
        x[:half] / m**0.5,
        torch.ones(int(n * 1.5)),
        torch.ones(root),
        torch.ones(round(m / 4) > 0),
    )


@script([X])
def int_arithmetic(x):
    n, m = x.size(0), x.size(1)
    q, r = divmod(n, 3)
    return torch.ones(abs(n - m), min(n, m), -(-n // 2)), torch.ones(q, r, (n - 7) % 4, n << 1)


# Devices


@script(
    ["float32[n,m]@meta", "float32[]", None], [X, "float32[]", None], [X, "float32[]@meta", None]
)
def devices(x, scale, flag: bool):
    y = x * scale
    z = torch.ones(x.size(1), device=x.device) + y if flag else y.to(x.device)
    return z.type_as(x), x.new_zeros([2]), torch.ones(2).to(x), torch.ones(2).to("meta")


@script(["float32[n,m]@meta"], [X])
def by_device(x):
    y = x.t() if x.device.type == "cpu" else x.unsqueeze(0)
    z = y.flatten() if x.is_cuda or x.device == torch.device("meta") else y
    return z * 2


# Library code, which is full of checks


@script([IMAGE])
def functional_images(x):
    y = F.interpolate(x, scale_factor=2.0, mode="bilinear", align_corners=False)
    z = F.interpolate(y, size=[x.size(2), 5])
    z = F.adaptive_avg_pool2d(F.max_pool2d(F.pad(z, [1, 1, 2, 2], mode="reflect"), 2), [2, 1])
    return F.normalize(z), F.dropout2d(y, 0.5, False), F.unfold(x, 2), F.instance_norm(x)


@script(["float32[n,5]", "int64[n]"])
def functional_losses(x, target):
    hot = F.one_hot(target, 5).float()
    each = F.cross_entropy(x, target, reduction="none")
    return (
        each,
        F.mse_loss(x, hot),
        F.softmax(x, dim=-1),
        F.smooth_l1_loss(x, hot),
        torch.norm(x, dim=1),
    )


@script([X3])
def functional_tensors(x):
    rows, columns = torch.meshgrid(torch.arange(x.size(0)), torch.arange(x.size(1)), indexing="ij")
    y = torch.einsum("btc,bsc->bts", x, x)[..., None]
    return x[rows, columns], y.squeeze(-1), torch.cdist(x, x), torch.tensordot(x, x, ([2], [2]))


class Wrapped(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x):
        return self.layer(x)


class SelfAttention(Wrapped):
    def forward(self, x, mask: Tensor | None):
        return self.layer(x, x, x, key_padding_mask=mask)


class Packed(Wrapped):
    def forward(self, x):
        lengths = torch.full([x.size(0)], x.size(1))
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths, True, False)
        return nn.utils.rnn.pad_packed_sequence(self.layer(packed)[0], True)


ENCODER = nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)
module(
    "attention",
    SelfAttention(nn.MultiheadAttention(6, 2, batch_first=True)),
    [X3, "none"],
    [X3, "bool[n,t]"],
)
module("encoder", Wrapped(nn.TransformerEncoder(ENCODER, 2)), [X3])
module(
    "transformer",
    nn.Transformer(6, 2, 1, 1, 8, batch_first=True),
    [X3, "float32[n,s,6]", *["none"] * 8, "=false"],
)
module("gru", Wrapped(nn.GRU(6, 4, 2, bidirectional=True)), [X3], ["float32[t,6]"])
module("lstm_cell", Wrapped(nn.LSTMCell(6, 4)), ["float32[n,6]"], ["float32[6]"])
module("packed", Packed(nn.LSTM(6, 4, batch_first=True)), [X3])
for mode in ("sum", "mean", "max"):
    module(f"bags_{mode}", Wrapped(nn.EmbeddingBag(9, 4, mode=mode)), ["int64[n,m]"])
module(
    "decoder",
    nn.Sequential(
        nn.Conv2d(3, 4, 3, 2, 1, padding_mode="circular"),
        nn.BatchNorm2d(4),
        nn.GroupNorm(2, 4),
        nn.ConvTranspose2d(4, 4, 4, 2, 1),
        nn.PixelShuffle(2),
        nn.Upsample(scale_factor=0.5),
        nn.InstanceNorm2d(1),
        nn.LocalResponseNorm(2),
        nn.Flatten(),
    ),
    [IMAGE],
)
