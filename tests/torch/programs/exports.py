"""Programs for torch.export, with example inputs. Every size that can be dynamic is."""

import math

import torch
from torch import nn
from torch._higher_order_ops import scan, while_loop
from torch._higher_order_ops.map import map as map_rows
from torch.nn import functional as F

PROGRAMS = []
X, X3, COUNTS = torch.randn(5, 7), torch.randn(3, 5, 8), torch.tensor([2, 3, 1, 2, 3])


def export(*examples):
    def register(program):
        instance = program() if isinstance(program, type) else program
        PROGRAMS.append((program.__name__.lower(), instance, examples))
        return program

    return register


@export(X)
def cond_on_data(x):
    return torch.cond(
        x.sum() > 0, lambda x: (x.sin(), x.sum(0)), lambda x: (x.cos(), x.mean(0)), (x,)
    )


@export(X)
def cond_on_size(x):
    y = torch.cond(x.size(0) > 6, lambda x: x[:2].clone(), lambda x: torch.cat([x, x]), (x,))
    return y + 1


@export(X)
def nested_cond(x):
    def inner(x):
        return torch.cond(x.mean() > 0, lambda x: x.new_ones(x.size(1)), lambda x: x.sum(0), (x,))

    return torch.cond(x.sum() > 0, inner, lambda x: x[0].clone(), (x,)) * 2


@export(X)
def while_tensor(x):
    i, y = while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y + x), (torch.tensor(0), x * 2))
    return y * i


@export(X3)
def mapped(x):
    return map_rows(lambda row, w: (row @ w.t()).sum(0), x, x.sum(0)) + 1


@export(X3)
def scanned(x):
    last, every = scan(lambda h, row: (h + row, (h * row).sum(1)), torch.zeros_like(x[0]), x)
    return last + 1, every + 1


@export(X3)
class Modes(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(8, 4)

    def forward(self, x):
        with torch.no_grad():
            y = self.layer(x)
        with torch.autocast("cpu", dtype=torch.bfloat16):
            z = self.layer(x).relu()
            with torch.autocast("cpu", enabled=False):
                w = self.layer(x)
        return y + 1, z * 2, w * 2, z.float() + y


@export(X, COUNTS)
def items(x, counts):
    k = counts[0].item()
    torch._check(k >= 0)
    torch._check(k <= x.size(1))
    return x.narrow(1, 0, k) + 1, torch.zeros(k + 1, 2 * k), x.topk(k, 1)[0]


@export(X, COUNTS)
def split_by_data(x, counts):
    rows = x.repeat_interleave(counts, 0)
    first, second = counts[:2].tolist()
    parts = x.new_ones(first + second, 3).split([first, second])
    return rows.sum(1), torch.cat(parts[::-1]), parts[0] * 2


@export(X)
def masks(x):
    mask = x > 0
    rows, columns = torch.where(mask)
    values, inverse, counts = torch.unique(x.round(), return_inverse=True, return_counts=True)
    return x[rows, columns] * 2, x.masked_select(mask), x[mask[:, 0]].t(), values * counts, inverse


@export(X3)
def size_arithmetic(x):
    n, t, _ = x.shape
    padded = F.pad(x, (0, 0, 0, -t % 4))
    half = x[:, : (t + 1) // 2]
    ones = x.new_ones(torch.sym_max(n, t), n**2, int(t * 1.5), torch.sym_min(t, 6))
    return (
        padded * 2,
        half / math.sqrt(2),
        ones * (n / t),
        torch.arange(0, t, 2),
        x * torch.sym_float(t) ** 0.5,
    )


@export(X)
class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("cache", torch.zeros(64, 7))
        self.register_buffer("steps", torch.tensor(0), persistent=False)
        self.order = torch.tensor([2, 0, 1])

    def forward(self, x):
        self.cache[: x.size(0)] = x
        self.steps += 1
        y = x.clone()
        y[:, 0] += self.steps
        y.unsqueeze_(0).transpose_(1, 2)
        x.relu_()
        return y * 2, self.cache.sum(0), x[:, self.order], None, 3


@export(X, torch.randn(5, 7, device="meta"))
def devices(x, y):
    z = x.to("meta") + y * torch.tensor(2.0)
    return z.type_as(y), y.new_ones(x.size(0)), torch.arange(x.size(1), device=y.device) + z


@export(X, COUNTS)
def promotion(x, counts):
    half = x.half()
    return (
        half * torch.tensor(2.0),
        counts / 2,
        counts.int() + counts[0],
        (x > 0) + 1,
        half + x.double()[0, 0],
    )


@export(X3)
class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
        self.cell = nn.GRUCell(8, 4)

    def forward(self, x):
        y, weights = self.attention(x, x, x)
        return self.cell(y[:, -1]), weights


@export(torch.randn(2, 3, 12, 16))
def images(x):
    up = F.interpolate(x, scale_factor=1.5, mode="bilinear")
    down = F.interpolate(F.avg_pool2d(up, 3, 2, ceil_mode=True), size=x.shape[2:])
    return down + x, F.unfold(x, 3, stride=2), torch.fft.rfft2(x).abs(), x.roll(1, 2).flip(3)


@export(X, torch.tensor(True))
def cond_on_input(x, flag):
    rows = torch.cond(flag, lambda x: x[x[:, 0] > 0], lambda x: x.clone(), (x,))
    return rows.sum(1), torch.cat([rows, x])


@export(X, COUNTS)
def data_reshape(x, counts):
    k = counts.sum().item()
    torch._check(k % 2 == 0)
    torch._check(k >= 2)
    y = torch.arange(k).view(-1, 2).float()
    return y @ x[:2], F.pad(x, (0, k)), x[:, :k], torch.bincount(counts), F.one_hot(counts, 4)


@export(X, COUNTS)
def float_item(x, counts):
    scale, is_set = x.max().item(), counts.any().item()
    return (
        x * scale,
        torch.full((x.size(0),), scale),
        torch.full((2,), is_set),
        x / x.size(1) ** 0.5,
    )


@export(X3)
def loop_in_cond(x):
    def repeated(x):
        return while_loop(lambda y: y.abs().sum() > 1, lambda y: (y / 2,), (x.clone(),))[0]

    return torch.cond(x.sum() > 0, repeated, lambda x: x.clone(), (x,)).transpose(0, 1)


@export(X3)
def cuts(x):
    a, b = x.chunk(2, 1)
    rows = x.unbind(2)
    c, d = x.tensor_split(2, 0)
    return a * 2, b * 2, torch.stack(rows[::2]), c * 2, d * 2, x.split(3, 1)[-1] * 2
