"""Arguments for the operators whose operands must fit together too closely for plain chance.

Each function gives some arguments by name; the schema's others are drawn as usual."""

import itertools
import math
import re

import torch

FAMILIES = []


def family(pattern, first=False):
    """The first family whose pattern matches serves an operator."""

    def register(function):
        names = re.compile(f"_*(?:unsafe_)?({pattern})(_copy)?_?(\\..*)?")
        FAMILIES.insert(0 if first else len(FAMILIES), (names, function))
        return function

    return register


def fitted_arguments(draw, name):
    for pattern, function in FAMILIES:
        if pattern.fullmatch(name):
            return function(draw, name)
    return {}


def axes_in(d, name):
    digit = re.search(r"([123])d", name)
    return int(digit[1]) if digit else d.randint(1, 3)


def image(d, axes, channels=None, batched=False):
    batch = [d.size()] if batched or d.chance(0.7) else []
    return d.tensor(*batch, d.randint(1, 3) if channels is None else channels, *d.ints(axes, 1, 9))


def window(d, axes):
    def setting(least, most):
        return d.ints(1 if d.chance(0.15) else axes, least, most)

    return {
        "kernel_size": setting(1, 4),
        "stride": setting(1, 3),
        "padding": setting(0, 1),
        "dilation": setting(1, 2),
        "output_padding": setting(0, d.randint(0, 1)),
    }


@family(r"conv\dd|conv_transpose\dd|convolution(_backward|_mode)?")
def convolution(d, name):
    axes, groups, inputs, outputs = axes_in(d, name), *d.ints(3, 1, 2)
    transposed = "transpose" in name or ("convolution" in name and d.chance(0.4))
    channels = [inputs * groups, outputs] if transposed else [outputs * groups, inputs]
    x = image(d, axes, inputs * groups, batched="convolution" in name)
    weight = d.tensor(*channels, *d.ints(axes, 1, 3))
    given = window(d, axes) | {"input": x, "weight": weight, "groups": groups}
    given |= {"transposed": transposed, "bias": d.maybe(d.tensor(outputs * groups))}
    if name.endswith((".padding", "_mode")):
        given |= {"padding": d.choice(["same", "valid"]), "stride": [d.choice([1, 1, 2])]}
    if "backward" in name:
        given |= {"stride": [1], "padding": [0], "dilation": [1], "output_padding": [0]}
        y = torch.convolution(x, weight, None, [1], [0], [1], transposed, [0], groups)
        given |= {"grad_output": y, "bias_sizes": [outputs * groups]}
    return given


@family(r"(adaptive_)?(avg|max)_pool\dd(_with_indices)?(_backward)?")
def pooling(d, name):
    axes = axes_in(d, name)
    given = window(d, axes) | {"self": image(d, axes), "output_size": d.sizes(axes)}
    if d.chance(0.2):
        given["stride"] = []
    if "backward" in name:
        given |= {"kernel_size": [1] * axes, "stride": [1], "padding": [0]}
        given |= {"grad_output": given["self"], "indices": d.index(*given["self"].shape)}
    return given


@family(r"fractional_max_pool\dd")
def fractional_pooling(d, name):
    axes = axes_in(d, name)
    x = image(d, axes, batched=True)
    given = {"kernel_size": [1] * axes, "output_size": d.ints(axes, 1, 2)}
    return given | {"self": x, "random_samples": d.tensor(*x.shape[:2], axes, below=1)}


@family(r"max_unpool\dd")
def unpooling(d, name):
    x, axes = image(d, axes_in(d, name)), axes_in(d, name)
    return window(d, axes) | {"self": x, "indices": d.index(*x.shape), "output_size": d.sizes(axes)}


@family(r"upsample\w*|interpolate")
def resampling(d, name):
    axes = axes_in(d, name)
    sized = d.chance(0.4) or not (name.endswith(".vec") or name.startswith("__"))
    x, sizes = image(d, axes, batched=True), d.sizes(axes) if sized else None
    scales = None if sized else [d.choice([0.3, 0.5, 1.0, 1.5, 2.0, 1.7]) for _ in range(axes)]
    given = {"self": x, "input": x, "output_size": sizes, "scale_factors": scales}
    if name.startswith("__"):
        scales = scales and (scales if "interpolate" in name else [2])
        given |= {"mode": "nearest", "align_corners": None, "antialias": False}
        given["size"] = sizes if "size_list" in name or not sizes else sizes[0]
        given["scale_factor"] = scales if "scale_list" in name or not scales else scales[0]
    return given


@family(r"(reflection|replication)_pad\dd|pad|constant_pad_nd|pad_circular")
def padding(d, name):
    axes = axes_in(d, name)
    x, pads = image(d, axes), d.ints(2 * axes, -2 * d.chance(0.3), 3)
    mode = d.choice(["constant", "reflect", "replicate", "circular"])
    given = {"self": x, "padding": pads, "pad": pads, "mode": mode}
    return given | ({"value": None} if name == "pad" else {})


@family("im2col|col2im")
def patches(d, name):
    x, given = image(d, 2), {key: value * (3 - len(value)) for key, value in window(d, 2).items()}
    if name == "im2col":
        return given | {"self": x}
    settings = [given[key] for key in ("kernel_size", "dilation", "padding", "stride")]
    columns = torch.nn.functional.unfold(x.float(), *settings).to(d.dtype)
    return given | {"self": columns, "output_size": list(x.shape[-2:])}


@family("pixel_(un)?shuffle|(native_)?channel_shuffle")
def shuffling(d, name):
    factor = d.randint(1, 3)
    x = d.tensor(*d.sizes(d.randrange(3)), factor**2 * d.size(), factor * d.size(), factor * 2)
    return {"self": x, "upscale_factor": factor, "downscale_factor": factor, "groups": factor}


@family(r"grid_sampler(_\dd)?|affine_grid_generator")
def sampling(d, name):
    axes = max(axes_in(d, name), 2)
    x = image(d, axes, batched=True)
    given = {"input": x, "grid": d.tensor(len(x), *d.sizes(axes), axes), "size": list(x.shape)}
    return given | {
        "theta": d.tensor(len(x), axes, axes + 1),
        "interpolation_mode": 0,
        "padding_mode": 0,
    }


@family(r"(native_)?(batch|instance|group)_norm\w*")
def channel_norm(d, name):
    groups = d.randint(1, 2)
    x = image(d, d.randrange(3), groups * d.randint(1, 3), batched=True)
    n, c = x.shape[:2]
    given = {key: d.tensor(c) for key in ("weight", "bias", "running_mean", "running_var")}
    given |= {"mean": d.tensor(n, groups), "rstd": d.tensor(n, groups), "grad_out": x}
    if d.chance(0.3):
        given |= {"weight": None, "bias": None}
    if d.dtype in (torch.float16, torch.bfloat16) and d.chance(0.5):
        given |= {key: d.tensor(c, dtype=torch.float32) for key in given if "grad" not in key}
    given |= {"N": n, "C": c, "HxW": math.prod(x.shape[2:]), "group": groups, "num_groups": groups}
    return given | {"input": x}


@family(r"(native_|fused_)?(layer|rms)_norm(_backward)?")
def layer_norm(d, name):
    outer, inner = d.sizes(d.randrange(3)), d.sizes(d.randint(1, 2))
    x, moments = d.tensor(*outer, *inner), d.tensor(*outer, *[1] * len(inner))
    weight = d.maybe(d.tensor(*inner, dtype=d.choice([None, None, torch.float32])))
    given = {"input": x, "grad_out": x, "mean": moments, "rstd": moments}
    return given | {"normalized_shape": inner, "weight": weight, "bias": weight}


@family("(add|badd|int_)?b?mm|(add)?mv|addr|v?dot|outer|ger|linear|bilinear|(linalg_)?matmul")
def product(d, name):
    b, n, k, m = d.sizes(4)
    if "matmul" in name:
        left, right = d.choice([[n, k], [k]]), d.choice([[k, m], [k]])
        left, right = d.stretchable(d.shape) + left, d.stretchable(d.shape) + right
        return {"self": d.tensor(*left), "other": d.tensor(*right)}
    if "linear" in name:
        x, weight = d.tensor(*d.shape, k), d.tensor(m, *[k] * (1 + name.startswith("bi")))
        return {
            "input": x,
            "input1": x,
            "input2": x,
            "weight": weight,
            "bias": d.maybe(d.tensor(m)),
        }
    if "int_" in name:
        d.dtype = torch.int8
    batch = [b] if "bmm" in name else []
    left, right = d.tensor(*batch, n, k), d.tensor(*batch, k, m)
    given = {"mat1": left, "mat": left, "batch1": left, "mat2": right, "batch2": right}
    given |= {"vec": d.tensor(k), "vec1": d.tensor(n), "vec2": d.tensor(m)}
    if "add" in name:
        result = [n] if "mv" in name else [b, n, m] if "badd" in name else [n, m]
        return given | {"self": d.tensor(*d.stretchable(result))}
    first = left if "mm" in name or name == "mv" else d.tensor(k)
    return given | {"self": first, "tensor": d.tensor(k), "other": d.tensor(k)}


@family("einsum")
def einsum(d, name):
    equation = d.choice(["ij,jk->ik", "bij,bjk", "ii->i", "...ij,...j->...i", "i,j,k->kji", "ij->"])
    sizes = {letter: d.size() for letter in "bijk"}
    terms = equation.split("->")[0].replace("...", "b").split(",")
    return {
        "equation": equation,
        "tensors": [d.tensor(*map(sizes.get, t)) for t in terms],
        "path": None,
    }


@family("tensordot")
def tensordot(d, name):
    shared = d.axes() if d.shape else []
    other = d.tensor(*[d.shape[axis] for axis in shared], *d.sizes(d.randrange(3)))
    return {"other": other, "dims_self": shared, "dims_other": list(range(len(shared)))}


@family(
    r"linalg_(det|slogdet|inv|solve|chol|eig|lstsq|lu_s|matrix_(exp|power))\w*|inverse|s?(log)?det|cholesky\w*"
)
def square_matrices(d, name):
    n, batch = d.size(), d.sizes(d.randrange(3))
    a = torch.eye(n).expand(*batch, n, n).to(d.dtype, copy=True)
    b = d.tensor(*d.choice([[n], [*batch, n], [*d.stretchable(batch), n, d.size()]]))
    given = {"self": a, "A": a, "input": a, "LU": a, "input2": a, "B": b, "b": b}
    return given | {"pivots": torch.ones(*batch, n, dtype=torch.int32)}


@family("(linalg_)?cross")
def cross(d, name):
    return {"self": d.tensor(*d.shape, 3), "other": d.tensor(*d.shape, 3)}


@family("cdist(_forward)?|euclidean_dist")
def distances(d, name):
    n, m, k = d.sizes(3)
    x1, x2 = d.tensor(*d.stretchable(d.shape), n, k), d.tensor(*d.stretchable(d.shape), m, k)
    return {"x1": x1, "x2": x2, "compute_mode": None}


@family(r"scaled_dot_product\w+")
def attention(d, name):
    batch = d.sizes(2 if "flash" in name else d.randrange(4))
    target, source, width, out = d.sizes(4)
    shared = batch if d.chance(0.6) else d.stretchable(batch)
    if batch and d.chance(0.3):
        batch, shared = [*batch[:-1], 2 * batch[-1]], batch
    mask = d.choice([d.mask, d.tensor])(*d.stretchable([*batch, target, source]))
    return {
        "query": d.tensor(*batch, target, width),
        "key": d.tensor(*shared, source, width),
        "value": d.tensor(*shared, source, d.choice([width, out])),
        "attn_mask": d.maybe(mask),
        "is_causal": d.chance(0.2),
        "dropout_p": 0.0,
    }


@family("native_multi_head_attention|transformer_encoder_layer_fwd")
def fused_transformer(d, name):
    heads = d.randint(1, 2)
    width = 2 * heads
    x, square, row = d.tensor(d.size(), d.size(), width), d.tensor(width, width), d.tensor(width)
    given = dict.fromkeys(("query", "key", "value", "src"), x)
    given |= dict.fromkeys(("proj_weight", "ffn_weight_1", "ffn_weight_2"), square)
    given |= {f"{key}_{i}": row for key in ("norm_weight", "norm_bias", "ffn_bias") for i in "12"}
    given |= {"qkv_weight": d.tensor(3 * width, width), "qkv_bias": d.tensor(3 * width)}
    given |= {"embed_dim": width, "num_head": heads, "num_heads": heads}
    return given | {"proj_bias": row, "mask": None, "mask_type": None}


@family("(lstm|gru|rnn_tanh|rnn_relu)(_cell)?")
def recurrent(d, name):
    steps, batch, width, hidden = d.size(), d.size(), d.randint(1, 3), d.randint(2, 4)
    rows = hidden * {"lst": 4, "gru": 3, "rnn": 1}[name[:3]]
    is_lstm, layers, directions, biased = "lstm" in name, *d.ints(2, 1, 2), d.chance(0.7)
    if "cell" in name:
        state, bias = d.tensor(batch, hidden), d.maybe(d.tensor(rows))
        given = {
            "w_ih": d.tensor(rows, width),
            "w_hh": d.tensor(rows, hidden),
            "b_ih": bias,
            "b_hh": bias,
        }
        return given | {"input": d.tensor(batch, width), "hx": [state, state] if is_lstm else state}
    out, params = hidden - (is_lstm and d.chance(0.3)), []
    for i in range(layers * directions):
        params += [
            d.tensor(rows, width if i < directions else out * directions),
            d.tensor(rows, out),
        ]
        params += [d.tensor(rows)] * 2 * biased + [d.tensor(out, hidden)] * (out != hidden)
    h, c = (d.tensor(layers * directions, batch, size) for size in (out, hidden))
    batch_first = d.chance(0.5)
    return {
        "input": d.tensor(*([batch, steps] if batch_first else [steps, batch]), width),
        "data": d.tensor(steps * batch, width),
        "batch_sizes": torch.full([steps], batch),
        "hx": [h, c] if is_lstm else h,
        "params": params,
        "has_biases": biased,
        "num_layers": layers,
        "bidirectional": directions == 2,
        "batch_first": batch_first,
        "dropout": 0.0,
    }


@family("pack_padded_sequence|pad_packed_sequence|pad_sequence")
def packing(d, name):
    n = d.randint(1, 4)
    lengths = torch.tensor(sorted(d.ints(n, 1, n), reverse=True))
    given = {"input": d.tensor(n, n, *d.shape), "data": d.tensor(int(lengths.sum()), *d.shape)}
    given["sequences"] = [d.tensor(d.size(), *d.shape) for _ in range(n)]
    return given | {"lengths": lengths, "batch_sizes": lengths, "total_length": d.choice([0, n, 6])}


@family(r"(no_grad_)?embedding\w*")
def embedding(d, name):
    rows, width, count = d.sizes(3)
    table = d.tensor(rows, width)
    given = {
        "weight": table,
        "self": table,
        "num_weights": rows,
        "padding_idx": -1,
        "sparse": False,
    }
    if "bag" in name:
        given |= {"indices": d.index(count, below=rows), "offsets": d.index(d.size())}
        weights = d.tensor(count) if d.chance(0.2) else None
        return given | {"mode": d.randrange(3), "per_sample_weights": weights}
    indices = d.index(*d.shape, below=rows + d.chance(0.2))
    return given | {"indices": indices, "input": indices, "grad_output": d.tensor(*d.shape, width)}


@family(r"nll_loss\w*|cross_entropy_loss|multi_margin_loss")
def classification_loss(d, name):
    n, classes = d.size(), d.randint(1, 4)
    extra = d.sizes(2 if "2d" in name else d.randrange(3) * name.endswith(("_nd", "entropy_loss")))
    batch = [n] if extra or d.chance(0.8) else []
    x = d.tensor(*batch, classes, *extra)
    target = x if "entropy" in name and d.chance(0.3) else d.index(*batch, *extra, below=classes)
    given = {"self": x, "target": target, "weight": d.maybe(d.tensor(classes)), "p": 1}
    return given | {"reduction": d.randrange(3), "ignore_index": -100, "label_smoothing": 0.0}


@family("ctc_loss")
def ctc_loss(d, name):
    steps, n = d.ints(2, 1, 4)
    lengths = torch.ones(n, dtype=torch.int64) if name.endswith("Tensor") else [1] * n
    given = {"log_probs": d.tensor(steps, n, 3), "targets": d.index(n, 2), "blank": 0}
    return given | {
        "input_lengths": lengths,
        "target_lengths": lengths,
        "reduction": d.randrange(3),
    }


@family(r"\w+_loss|binary_cross_entropy\w*|kl_div")
def elementwise_loss(d, name):
    return {"self": d.tensor(*d.shape, below=2), "reduction": d.randrange(3)}


@family("index|index_put(_impl)?|masked_index")
def advanced_indexing(d, name):
    indices, axis, block = [], 0, d.sizes(d.randrange(3))
    while axis < len(d.shape) and (not indices or d.chance(0.7)):
        kind, span = d.choice("iiimn" if "twin" not in name else "iiim"), 1
        if kind == "m":
            span = d.randint(1, len(d.shape) - axis)
            indices.append(d.mask(*d.shape[axis : axis + span]))
        else:
            indices.append(
                d.index(*d.stretchable(block), below=d.shape[axis] + d.chance(0.1))
                if kind == "i"
                else None
            )
        axis += span
    x = d.tensor(*d.shape)
    if "put" not in name:
        return {"self": x, "indices": indices, "mask": d.mask()}
    values = d.tensor(*d.stretchable(list(torch.ops.aten.index(x, indices).shape)))
    return {"self": x, "indices": indices, "values": values}


@family("gather|scatter(_add|_reduce)?|take_along_dim")
def gathering(d, name):
    index = d.index(
        *[d.choice([size, d.randint(0, size)]) for size in d.shape], below=d.randint(1, 2)
    )
    given = {"index": index, "indices": index, "src": d.tensor(*d.shape)}
    return given | {"reduce": "sum" if "two" in name else "add"}


@family("index_(select|add|copy|fill|reduce)")
def indexing_one_axis(d, name):
    axis, count = d.axis(), d.size()
    shape = [count if i == axis % len(d.shape) else size for i, size in enumerate(d.shape)]
    given = {
        "dim": axis,
        "index": d.index(count, below=d.randint(1, 2)),
        "source": d.tensor(*shape),
    }
    return given | ({"value": d.tensor()} if name.endswith("Tensor") else {})


@family("(select|slice|diagonal)_scatter")
def scattering_a_view(d, name):
    x, axis = d.tensor(*d.shape), d.axis()
    if "diagonal" in name:
        return {"self": x, "src": x.diagonal(1, 0, -1).clone(), "offset": 1, "dim1": 0, "dim2": -1}
    start, end, step = d.randint(-4, 4), d.maybe(d.randint(-4, 6)), d.randint(1, 3)
    view = (
        x.select(axis, start)
        if "select" in name
        else torch.ops.aten.slice(x, axis, start, end, step)
    )
    return {
        "self": x,
        "src": view.clone(),
        "dim": axis,
        "index": start,
        "start": start,
        "end": end,
        "step": step,
    }


@family("view|reshape|unflatten")
def reshaping(d, name):
    if "unflatten" in name:
        sizes = d.sizes(d.randint(1, 3))
        given = {"self": d.tensor(*d.shape, math.prod(sizes)), "dim": -1}
    else:
        cut = d.randint(0, len(d.shape))
        sizes, given = [*d.shape[cut:], math.prod(d.shape[:cut])], {}
    if d.chance(0.5):
        sizes[d.randrange(len(sizes))] = -1
    return given | {"size": sizes, "shape": sizes, "sizes": sizes}


@family("expand|broadcast_to|expand_as|sum_to_size")
def expanding(d, name):
    if "sum" in name:
        return {"size": d.stretchable(d.shape)}
    sizes = [-1 if d.chance(0.2) else size for size in d.shape]
    return {"self": d.tensor(*d.stretchable(d.shape)), "size": sizes, "other": d.tensor(*d.shape)}


@family("permute|empty_permuted")
def permuting(d, name):
    order = d.sample(range(len(d.shape)), len(d.shape))
    return {"dims": order, "physical_layout": order, "size": d.shape}


@family(r"(new_)?(as|empty)_strided\w*")
def striding(d, name):
    return {"self": d.tensor(5, 6), "size": d.shape, "stride": d.ints(len(d.shape), 0, 2)}


@family("cat|concat(enate)?")
def joining(d, name):
    axis = d.axis()

    def piece():
        shape = [d.size() if i == axis % len(d.shape) else size for i, size in enumerate(d.shape)]
        return d.tensor(*([0] if d.chance(0.1) else shape), dtype=d.choice([None, d.any_dtype()]))

    return {"tensors": [piece() for _ in range(d.randint(1, 3))], "dim": axis}


@family(r"split_with_sizes|split(?=\.sizes|$)")
def splitting(d, name):
    sizes = d.sizes(d.randint(1, 3))
    return {
        "self": d.tensor(*d.shape, sum(sizes)),
        "split_sizes": sizes,
        "split_size": sizes,
        "dim": -1,
    }


@family("meshgrid|cartesian_prod")
def grids(d, name):
    return {"tensors": [d.tensor(*d.sizes(d.chance(0.9))) for _ in range(d.randint(1, 3))]}


@family("repeat_interleave")
def repeating(d, name):
    if name.endswith("int"):
        return {"repeats": d.size()}
    return {"repeats": d.index(*d.choice([[], [1], d.shape[-1:]]), below=3), "dim": d.maybe(-1)}


@family("bincount|one_hot")
def counting(d, name):
    x = d.index(*(d.shape if name == "one_hot" else [d.size()]), below=3)
    return {"self": x, "weights": d.maybe(d.tensor(*x.shape)), "num_classes": d.randint(-1, 5)}


@family("masked_fill")
def filling(d, name):
    return {"value": d.tensor()} if name.endswith("Tensor") else {}


@family(r"(fake_)?quantize_per_\w+")
def quantizing(d, name):
    count = d.shape[:1] if "channel" in name else []
    scale, zero = torch.ones(count), torch.zeros(count, dtype=torch.int32)
    if not count and "qparams" not in name:
        scale, zero = 0.5, 0
    given = {"scale": scale, "scales": scale, "zero_point": zero, "zero_points": zero, "axis": 0}
    return given | {"dtype": torch.quint8, "quant_min": 0, "quant_max": 255}


@family("(as_)?tensor")
def literals(d, name):
    return {"data": d.ints(d.randint(1, 3), -2, 5)} if name in ("tensor", "as_tensor.list") else {}


@family("segment_reduce")
def segments(d, name):
    lengths = d.index(d.size(), below=3)
    given = {"data": d.tensor(int(lengths.sum()), *d.shape), "axis": 0, "indices": None}
    return given | {"lengths": lengths, "offsets": None, "reduce": "sum"}


@family("grouped_mm")
def grouped_product(d, name):
    batch = d.choice([[], [2]])
    a, b = d.tensor(*batch, 16, 16), d.tensor(*d.choice([[], [2]]), 16, 32)
    offsets = None if a.dim() + b.dim() == 6 else torch.tensor([8, 16], dtype=torch.int32)
    return {"self": a, "mat2": b, "offs": offsets, "bias": None, "out_dtype": None}


@family("prelu")
def prelu(d, name):
    return {"weight": d.tensor(*d.choice([[], [1], d.shape[1:2]]))}


@family("view_as_(real|complex)|imag|fft_c2[rc]")
def complex_views(d, name):
    x = d.tensor(*d.shape, 2) if "complex" in name else d.tensor(*d.shape, dtype=torch.complex64)
    return {"self": x, "normalization": 0}


@family("i?stft")
def short_time_fourier(d, name):
    n_fft, batch = d.randint(2, 8), d.sizes(d.randrange(2))
    given = {"n_fft": n_fft, "hop_length": d.maybe(d.randint(1, 3)), "win_length": None}
    given |= {"window": d.maybe(torch.ones(n_fft)), "pad_mode": "reflect", "align_to_window": None}
    if name.startswith("stft"):
        return given | {"self": d.tensor(*batch, d.randint(1, 20))}
    bins = d.choice([n_fft, n_fft // 2 + 1])
    return given | {"self": d.tensor(*batch, bins, d.size(), dtype=torch.complex64)}


@family(r"randint(_like)?|random")
def random_integers(d, name):
    given = {"low": 0, "from": 0, "to": d.size()}
    return given if "Tensor" in name else given | {"high": d.size()}


@family("(linalg_)?(multi_dot|chain_matmul)")
def chain(d, name):
    sizes = d.sizes(d.randint(3, 5))
    factors = [d.tensor(*pair) for pair in itertools.pairwise(sizes)]
    return {"tensors": factors, "matrices": factors}


@family("trilinear")
def trilinear(d, name):
    n, left, right, out = d.sizes(4)
    given = {"i1": d.tensor(n, left), "i2": d.tensor(out, left, right), "i3": d.tensor(n, right)}
    return given | {
        "expand1": [1, 3],
        "expand2": [0],
        "expand3": [1, 2],
        "sumdim": [2, 3],
        "unroll_dim": 1,
    }


@family("conv_tbc")
def time_first_convolution(d, name):
    x, out = d.tensor(*d.sizes(3)), d.size()
    return {"self": x, "weight": d.tensor(d.size(), x.shape[2], out), "bias": d.tensor(out)}


@family(r"torchvision::\w+")
def detection(d, name):
    x, count = image(d, 2, 4, batched=True), d.size()
    given = {"input": x, "dets": d.tensor(count, 4), "scores": d.tensor(count)}
    given |= {
        "rois": d.tensor(count, 5, below=1),
        "pooled_height": 2,
        "pooled_width": d.randint(1, 2),
    }
    settings = {f"{key}_{axis}": 1 for key in ("stride", "pad", "dilation") for axis in "hw"}
    given |= {"weight": d.tensor(3, 4, 3, 3), "offset": d.tensor(len(x), 18, *x.shape[2:])}
    return (
        given | settings | {"bias": d.tensor(3), "groups": 1, "offset_groups": 1, "use_mask": False}
    )
