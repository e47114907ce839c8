"""Ways to add a few nodes to a graph. Each returns the names of the values that it adds."""

import numpy as np
from onnx import helper, numpy_helper

from .builder import Unsuitable, element_type, reads, type_info

RECIPES = []
FAR = (2**63 - 1, -(2**63), -(2**63) + 1, 2**31 - 1, 1000, -1000)


def recipe(weight):
    def register(function):
        RECIPES.extend([function] * weight)
        return function

    return register


def grow(g, steps):
    """Applies random recipes, and gives the values that they add."""
    return [value for _ in range(steps) for value in g.step(g.random.choice(RECIPES))]


# Size arithmetic


@recipe(8)
def integer_arithmetic(g):
    x = g.size_of(tensor := g.tensor(1), g.axis(tensor.rank))
    for _ in range(g.between(1, 3)):
        op = g.one_of("Add", "Sub", "Mul", "Div", "Mod", "Neg", "Abs", "Min", "Max", "Pow", "Sign")
        if op in ("Div", "Mod"):
            divisor = g.op("Add", g.op("Abs", g.integer(0, 4)), [1]) if g.chance(0.3) else None
            options = {"fmod": g.between(0, 1)} if op == "Mod" else {}
            x = g.op(op, x, divisor or [g.one_of(2, 3, 4, -2, -3)], **options)
        elif op in ("Neg", "Abs", "Sign"):
            x = g.op(op, x)
        elif op == "Pow":
            x = g.op(op, x, [g.between(0, 2)])
        else:
            x = g.op(op, *g.random.sample([x, g.integer(-4, 9)], 2))
    return x


@recipe(4)
def float_arithmetic(g):
    dtype = g.one_of("float32", "float32", "float64", "int32", "float16")
    x = g.cast(g.size_of(tensor := g.tensor(1), g.axis(tensor.rank)), dtype)
    for _ in range(g.between(1, 3)):
        constant = np.array([g.one_of(2, 3, 1.5, 7, -2, *(() if "i" in dtype else (0.1, 0.7)))])
        op = g.one_of("Mul", "Div", "Div", "Add", "Sub", "Max", "Floor", "Ceil", "Round", "Neg")
        if op in ("Floor", "Ceil", "Round", "Neg"):
            x = g.op(op, x)
        else:
            is_constant = op == "Div" or g.chance(0.7)
            x = g.op(
                op, x, constant.astype(dtype) if is_constant else g.cast(g.integer(0, 9), dtype)
            )
    return g.cast(x, "int64")


def condition(g):
    op = g.one_of("Equal", "Less", "Greater", *(("LessOrEqual",) if g.opset >= 12 else ()))
    x = g.op(op, g.size_of(tensor := g.tensor(1), g.axis(tensor.rank)), g.integer(0, 6))
    if g.chance(0.2):
        return g.op(g.one_of("And", "Or", "Xor"), x, condition(g))
    if g.chance(0.1):
        total = g.op("ReduceMax", g.floats(), keepdims=0)
        return g.op("Greater", total, 1.0)
    return g.op("Not", x) if g.chance(0.2) else x


@recipe(2)
def choose_integer(g):
    if g.chance(0.3):
        return g.cast(g.op("Reshape", condition(g), [1]), "int64")
    return g.op("Where", condition(g), g.integer(-3, 9), g.integer(-3, 9))


@recipe(4)
def measure(g):
    x = g.tensor()
    if g.chance(0.2):
        return g.op("Reshape", g.op("Size", x), [1])
    if g.opset >= 15 and g.chance(0.3):
        return g.op("Shape", x, start=g.between(-4, 2), end=g.between(-1, 6))
    return g.op("Shape", x)


@recipe(8)
def reveal(g):
    """Makes an element of an integer tensor a size, so that a false one shows."""
    x = g.pick(lambda x: isinstance(x, np.ndarray) and x.dtype.kind in "ib" and x.size)
    flat = g.cast(g.op("Reshape", x, [-1]), "int64")
    element = g.op("Gather", flat, [g.axis(min(x.data.size, g.one_of(2, 1000)))])
    return g.filled([g.op("Mod", element, [50]) if g.chance(0.3) else g.op("Abs", element)])


@recipe(5)
def count_up(g):
    start, limit = g.integer(-3, 9), g.integer(-3, 12)
    dtype = g.one_of("int64", "int64", "int64", "int32", "float32")
    step = np.array(g.one_of(1, 1, 2, 3, -1, -2, *((0.5, 0.3) if "f" in dtype else ())), dtype)
    return g.op("Range", *(g.cast(g.scalar(end), dtype) for end in (start, limit)), step)


@recipe(3)
def constants(g):
    if g.chance():
        sizes = [g.integer(0, 6) for _ in range(g.between(0, 3))]
        return g.filled(sizes, g.one_of("int64", "float32", "int32"), g.between(-2, 3))
    table = g.one_of(
        np.arange(g.between(3, 8)), np.arange(200)[None], g.weights(2, 3, dtype="int64")
    )
    return g.op("Constant", value=numpy_helper.from_array(table))


# Elementwise


@recipe(2)
def unary(g):
    x = g.tensor()
    names = "Abs Neg Sign Identity Relu"
    if x.data.dtype == np.float32:
        names += " Floor Ceil Round Sigmoid Tanh Erf Softsign IsNaN Elu Selu Sin Dropout Softmax"
    return g.op(g.one_of(*names.split()), x)


@recipe(6)
def binary(g):
    x = g.tensor()
    shape = [1 if g.chance(0.3) else size for size in x.shape][g.one_of(0, 0, 1, 9) :]
    other = g.like(x, shape) if g.chance(0.6) else g.cast(g.integer(-3, 6), x.data.dtype)
    op = g.one_of("Add", "Sub", "Mul", "Min", "Max", "Less", "Equal", "Where", "Clip", "Div", "Sum")
    if op == "Where":
        return g.op(op, g.op("Greater", x, other), x, other)
    if op in ("Clip", "Div"):
        return g.op(op, x, np.array(g.one_of(-2, 2, 3), x.data.dtype))
    return g.op(op, *g.random.sample([x, other], 2))


@recipe(2)
def convert(g):
    x = g.tensor(dtypes=("float32", "int64", "int32", "bool", "uint8", "int8"))
    if g.chance(0.2):
        return g.op("CastLike", x, g.tensor(), since=15)
    return g.cast(x, g.one_of("int64", "int32", "float32", "bool", "uint8", "int8"))


@recipe(1)
def quantized(g):
    x = g.floats(1)
    # ONNX Runtime leaves a product over an empty axis unwritten.
    wider = g.op("Pad", x, [0] * (2 * x.rank - 1) + [1])
    small, scale, zero = g.op("DynamicQuantizeLinear", wider, outputs=3)
    weight = g.weights(x.shape[-1] + 1, 3, dtype="uint8")
    way = g.between(0, 2)
    if way == 0:
        return g.op("MatMulInteger", small, weight)
    if way == 1:
        return g.op("QLinearMatMul", small, scale, zero, weight, scale, zero, scale, zero)
    return g.op("DequantizeLinear", g.op("QuantizeLinear", x, 0.1), 0.1)


# Layout


@recipe(8)
def reshape(g):
    x = g.tensor(1)
    target = g.sizes_like(x)
    at = g.between(0, x.rank - 1)
    way = g.between(0, 3)
    if way == 0 and at + 1 < x.rank:
        target[at : at + 2] = [g.op("Mul", target[at], target[at + 1])]
    elif way == 1:
        factor = g.one_of(1, 2, 2, 3)
        target[at : at + 1] = [g.op("Div", target[at], [factor]), [factor]]
    elif way == 2:
        g.random.shuffle(target)
    for special in (-1, 0):
        if g.chance(0.4):
            target[g.axis(len(target))] = g.integer(special, special)
    allow_zero = 1 if g.opset >= 14 and g.chance(0.3) else None
    return g.op("Reshape", x, g.vector(target), allowzero=allow_zero)


@recipe(6)
def move_axes(g):
    x = g.tensor()
    way = g.between(0, 4)
    if way == 0:
        order = g.random.sample(range(x.rank), x.rank)
        return g.op("Transpose", x, perm=order if g.chance(0.8) else None)
    if way == 1:
        return g.op("Flatten", x, axis=g.between(-x.rank, x.rank))
    if way == 2:
        return g.listed("Unsqueeze", x, "axes", [g.axis(x.rank + 1)], 13)
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    return g.listed("Squeeze", x, "axes", ones[:1], 13) if ones and way == 3 else g.op("Squeeze", x)


@recipe(4)
def repeat(g):
    x = g.tensor()
    if g.chance():
        return g.op("Tile", x, g.vector([g.integer(0, 3) for _ in x.shape]))
    sizes = [g.integer(0, 5) if size == 1 else g.integer(size, size) for size in x.shape]
    sizes = [[1] if g.chance(0.3) else size for size in sizes]
    return g.op("Expand", x, g.vector([g.integer(0, 4)] * g.between(0, 1) + sizes))


@recipe(10)
def cut(g):
    x = g.tensor(1)
    axes = g.axes(x.rank)[:2]

    def end():
        if g.chance(0.25):
            return [g.one_of(*FAR)]
        return g.op("Neg", g.integer(0, 9)) if g.chance(0.2) else g.integer(-8, 9)

    steps = [g.one_of(1, 1, 2, 3, -1, -2) for _ in axes] if g.chance() else None
    return g.op("Slice", x, *(g.vector([end() for _ in axes]) for _ in "se"), axes, steps)


@recipe(6)
def concat(g):
    x = g.tensor(1)
    axis = g.axis(x.rank)
    shape = list(x.shape)
    shape[axis] = g.between(0, 4)
    parts = [x, *(g.one_of(x, g.like(x, shape)) for _ in range(g.between(0, 2)))]
    g.random.shuffle(parts)
    return g.op("Concat", *parts, axis=axis)


@recipe(3)
def split(g):
    x = g.tensor(1)
    axis, count = g.axis(x.rank), g.between(1, 4)
    if g.chance():
        stated = count if g.opset >= 18 else None
        return g.op("Split", x, axis=axis, outputs=count, num_outputs=stated)
    first = g.integer(0, x.shape[axis])
    pieces = g.vector([first, g.op("Sub", g.size_of(x, axis), first)])
    return g.op("Split", x, pieces, axis=axis, outputs=2, since=13)


@recipe(4)
def pad(g):
    x = g.tensor(1)
    axes = g.axes(x.rank) if g.opset >= 18 and g.chance(0.3) else None
    if axes and g.chance(0.3):
        return g.op("CenterCropPad", x, g.vector([g.integer(1, 7) for _ in axes]), axes=axes)
    pads = [g.integer(-1, 3) if g.chance(0.4) else [0] for _ in range(2 * len(axes or x.shape))]
    mode = g.one_of("constant", "constant", "reflect", "edge", "wrap" if g.opset >= 19 else None)
    return g.op("Pad", x, g.vector(pads), *([None, axes] if axes else []), mode=mode)


@recipe(1)
def rearrange(g):
    if g.chance():
        return g.op(g.one_of("DepthToSpace", "SpaceToDepth"), g.floats(4, 4), blocksize=2)
    x = g.tensor(2)
    if g.chance():
        return g.op(g.one_of("Trilu", "EyeLike"), x, since=14)
    return g.op("ReverseSequence", x, g.filled([g.integer(x.shape[1], x.shape[1])], "int64"))


# Indexing


def positions(g, size):
    """Indices into an axis of this size."""
    if g.chance():
        return g.pick(
            lambda x: getattr(x, "dtype", None) == np.int64 and np.all((-size <= x) & (x < size))
        )
    if g.chance():
        return g.op("Range", 0, g.scalar(g.integer(0, size)), 1)
    return g.one_of(g.axis(size), [g.axis(size), g.axis(size)], g.integer(-size, size - 1))


@recipe(7)
def gather(g):
    x = g.tensor(1)
    axis = g.axis(x.rank)
    return g.op("Gather", x, positions(g, x.shape[axis]), axis=axis)


@recipe(3)
def index_elements(g):
    x = g.tensor(1)
    axis = g.axis(x.rank)
    shape = [g.one_of(size, size, min(size, 1)) for size in x.shape]
    indices = g.filled(g.sizes_like(x, shape), "int64", g.axis(x.shape[axis]))
    if g.chance():
        return g.op("GatherElements", x, indices, axis=axis)
    return g.op("ScatterElements", x, indices, g.like(x, shape), axis=axis)


@recipe(3)
def index_slices(g):
    x = g.tensor(1)
    depth = g.between(1, x.rank)
    tuples = [[g.axis(size) for size in x.shape[:depth]] for _ in range(g.between(1, 2))]
    if g.chance():
        return g.op("ScatterND", x, tuples, g.like(x, [len(tuples), *x.shape[depth:]]))
    if x.rank > 1 and g.chance(0.3):
        rows = g.filled([g.size_of(x, 0), [1]], "int64", g.axis(x.shape[1]))
        return g.op("GatherND", x, rows, batch_dims=1, since=12)
    return g.op("GatherND", x, g.one_of(tuples, g.op("Reshape", positions(g, x.shape[0]), [-1, 1])))


@recipe(1)
def one_hot(g):
    x = g.tensor(dtypes=("int64",))
    return g.op("OneHot", x, g.integer(1, 6), [0.0, 1.0], axis=g.axis(x.rank + 1))


@recipe(5)
def search(g):
    x = g.tensor(1)
    axis = g.axis(x.rank)
    way = g.between(0, 4)
    if way == 0:
        return g.op("NonZero", x)
    if way == 1:
        return g.op("Unique", x, outputs=g.between(1, 4), axis=g.one_of(axis, None))
    if way == 2:
        mask = g.cast(g.tensor(1, 1), "bool")
        return g.op("Compress", x, mask, axis=g.one_of(axis, None))
    if way == 3:
        return g.op("TopK", x, g.integer(0, x.shape[axis]), axis=axis, outputs=2)
    scores = g.floats(3, 3)
    boxes = g.like(scores, [scores.shape[0], scores.shape[2], 4])
    return g.op("NonMaxSuppression", boxes, scores, g.integer(0, 5), [0.5])


@recipe(6)
def reduce(g):
    x = g.tensor()
    keep = g.between(0, 1)
    op = g.one_of("Sum", "Prod", "Max", "Min", "Mean", "L1", "SumSquare", "Arg", "CumSum")
    if op == "Arg":
        return g.op(g.one_of("ArgMax", "ArgMin"), x, axis=g.axis(x.rank), keepdims=keep)
    if op == "CumSum":
        return g.op(op, x, g.axis(x.rank), exclusive=keep, reverse=g.between(0, 1))
    since = 13 if op == "Sum" else 18
    noop = 1 if g.opset >= since and g.chance(0.2) else None
    axes = g.axes(x.rank, 0)
    return g.listed(f"Reduce{op}", x, "axes", axes, since, keepdims=keep, noop_with_empty_axes=noop)


# Layers


@recipe(4)
def product(g):
    x = g.floats(1)
    inner, way = x.shape[-1], g.between(0, 4)
    if way == 0 and x.rank == 2:
        bias = g.like(x, g.one_of([3], [x.shape[0], 1], [], [x.shape[0], 3]))
        return g.op("Gemm", x, g.like(x, [3, inner]), bias, transB=1)
    if way == 1:
        equation = g.one_of("...i,ij->...j", "...i,ij", "...j,jj->...j", "...i,ik->k...")
        return g.op("Einsum", x, g.like(x, [inner, inner]), equation=equation, since=12)
    if way == 2 and x.rank > 1:
        return g.op("Det", x)
    batch = [g.one_of(size, 1) for size in x.shape[:-2]]
    return g.op("MatMul", x, g.like(x, g.one_of([inner], [inner, 2], [*batch, inner, 3])))


def window(g, count, dilates=True):
    options = {"strides": [g.between(1, 3) for _ in range(count)]}
    if dilates and g.chance(0.3):
        options["dilations"] = [g.between(1, 2) for _ in range(count)]
    if g.chance(0.3):
        options["auto_pad"] = g.one_of("SAME_UPPER", "SAME_LOWER", "VALID")
    elif g.chance(0.7):
        options["pads"] = [g.one_of(0, 0, 1, 2) for _ in range(2 * count)]
    return [g.between(1, 4) for _ in range(count)], options


@recipe(5)
def convolve(g):
    x = g.floats(3, 4)
    kernel, options = window(g, x.rank - 2)
    groups = g.one_of(1, 1, max(x.shape[1], 1))
    if g.chance():
        weight = g.weights(2 * groups, x.shape[1] // groups, *kernel)
        bias = g.one_of(None, g.weights(2 * groups))
        return g.op("Conv", x, weight, bias, group=groups, **options)
    options["output_padding"] = [g.between(0, stride - 1) for stride in options["strides"]]
    if g.chance(0.15):
        options["output_shape"] = [n * s for n, s in zip(x.shape[2:], options["strides"])]
    return g.op("ConvTranspose", x, g.weights(x.shape[1], 2, *kernel), group=groups, **options)


@recipe(5)
def pool(g):
    x = g.floats(3, 4)
    op = g.one_of("MaxPool", "MaxPool", "AveragePool", "LpPool", "Global")
    if op == "Global":
        return g.op(g.one_of("GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"), x)
    kernel, options = window(g, x.rank - 2, op == "MaxPool" or g.opset >= 19)
    return g.op(op, x, kernel_shape=kernel, ceil_mode=g.one_of(None, 1), **options)


@recipe(4)
def resize(g):
    x = g.floats(1, 4)
    nothing = np.zeros(0, np.float32)
    axes = g.axes(x.rank) if g.opset >= 18 and g.chance(0.3) else None
    if g.chance():
        scales = [g.one_of(1.0, 1.0, 2.0, 0.5, 1.5, 0.7, 1 / 3, 2.2) for _ in axes or x.shape]
        return g.op("Resize", x, nothing, scales, axes=axes)
    sizes = g.vector([g.integer(1, 8) for _ in axes or x.shape])
    policy = g.one_of("not_larger", "not_smaller") if g.opset >= 18 and g.chance(0.3) else None
    return g.op("Resize", x, nothing, nothing, sizes, axes=axes, keep_aspect_ratio_policy=policy)


@recipe(1)
def sample(g):
    x = g.floats(4, 4)
    if g.chance():
        return g.op("GridSample", x, g.like(x, [x.shape[0], 2, 3, 2]), since=16)
    count = g.integer(0, 5)
    boxes = g.filled([count, [4]])
    return g.op("RoiAlign", x, boxes, g.filled([count], "int64", 0), output_height=2)


@recipe(3)
def normalize(g):
    x = g.floats(2)
    way = g.between(0, 4)
    channels = g.like(x, [x.shape[1]])
    if way == 0:
        return g.op("BatchNormalization", x, *[channels] * 4)
    if way == 1:
        return g.op("InstanceNormalization", x, channels, channels)
    if way == 2:
        return g.op("GroupNormalization", x, channels, channels, num_groups=2, since=21)
    axis = g.axis(x.rank)
    scale = g.like(x, x.shape[axis:])
    if way == 3:
        return g.op("LayerNormalization", x, scale, axis=axis, outputs=3, since=17)
    return g.op("RMSNormalization", x, scale, axis=axis, since=23)


@recipe(1)
def recur(g):
    x = g.floats(3, 3)
    op, gates = g.one_of(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction, count = g.one_of(("forward", 1), ("bidirectional", 2))
    # ONNX Runtime aborts on empty inputs, or leaves its results unwritten.
    x_padded = g.op("Pad", x, [0, 0, 0, 1, 1, 1])
    weights = g.weights(count, gates * 2, x.shape[2] + 1), g.weights(count, gates * 2, 2)
    state = g.one_of(None, g.like(x, [count, x.shape[1] + 1, 2]))
    options = {"hidden_size": 2, "direction": direction, "outputs": 2 + (op == "LSTM")}
    return g.op(op, x_padded, *weights, None, None, state, **options)


@recipe(2)
def attend(g):
    x = g.floats(3, 4)
    if g.chance(0.3):
        tokens = g.size_of(x, -2)
        ids = g.op(
            "Expand", g.op("Range", 0, g.scalar(tokens), 1), g.vector([g.size_of(x, 0), [1]])
        )
        even, cache = g.op("Concat", x, x, axis=-1), g.weights(7, x.shape[-1])
        return g.op(
            "RotaryEmbedding", even, cache, cache, ids, num_heads=int(x.rank == 3), since=23
        )
    shape = list(x.shape)
    shape[-2] = g.between(1, 5)
    key = g.like(x, shape)
    heads = {"q_num_heads": 1, "kv_num_heads": 1} if x.rank == 3 else {}
    past = g.like(x, [shape[0], 1 if heads else shape[1], g.between(0, 4), shape[-1]])
    return g.op("Attention", x, key, key, None, past, past, outputs=4, since=23, **heads)


@recipe(1)
def signal(g):
    way = g.between(0, 2)
    if way == 0:
        return g.op("HannWindow", g.scalar(g.integer(1, 9)), since=17)
    x = g.op("Unsqueeze", g.floats(2, 2), [2], since=17)
    if way == 1:
        length = g.scalar(g.integer(1, 8)) if g.chance() else None
        return g.op("DFT", x, length, onesided=g.between(0, 1))
    return g.op("STFT", x, g.between(1, 3), None, g.between(1, 4), onesided=g.between(0, 1))


@recipe(1)
def classical(g):
    x = g.floats(1, 2)
    width = x.shape[-1]
    op, options = g.one_of(
        ("Normalizer", {"norm": "L1"}),
        ("Binarizer", {}),
        ("Scaler", {"scale": [1.0], "offset": [0.0]}),
        ("OneHotEncoder", {"cats_int64s": [0, 1, 2]}),
        ("FeatureVectorizer", {"inputdimensions": [3]}),
        ("LinearRegressor", {"coefficients": [1.0] * 2 * width, "targets": 2}),
    )
    return g.op(op, x, domain="ai.onnx.ml", **options)


# Sequences and control flow


@recipe(3)
def make_sequence(g):
    x = g.tensor(1)
    if g.chance(0.4):
        return g.op("SequenceConstruct", x, *[g.like(x, x.shape) for _ in range(g.between(0, 2))])
    axis = g.axis(x.rank)
    pieces = g.one_of(None, g.scalar(g.integer(1, 3)), [1, x.shape[axis] - 1])
    keep = g.between(0, 1) if pieces is None else None
    return g.op("SplitToSequence", x, pieces, axis=axis, keepdims=keep)


@recipe(6)
def use_sequence(g):
    items = g.sequence()
    count, way = len(items.data), g.between(0, 5)
    position = g.scalar(g.integer(-count, count - 1))
    if way == 0:
        return g.op("SequenceAt", items, position)
    if way == 1:
        item = g.tensor(dtypes=(items.data[0].dtype,))
        return g.op("SequenceInsert", items, item, g.one_of(position, None))
    if way == 2 and count > 1:
        return g.op("SequenceErase", items, g.one_of(position, None))
    if way == 3:
        return g.op("Reshape", g.op("SequenceLength", items), [1])
    stacks = g.between(0, 1)
    axis = g.axis(items.data[0].ndim + stacks)
    return g.op("ConcatFromSequence", items, axis=axis, new_axis=stacks)


@recipe(1)
def optional(g):
    wrapped = g.op("Optional", g.tensor(), since=15)
    return [g.op("OptionalHasElement", wrapped), g.op("OptionalGetElement", wrapped)]


def nested(g):
    if g.depth > 1:
        raise Unsuitable
    return g.child()


def result_of(body, dtype):
    """The last tensor of this type after a few steps, under a name of the body's own."""
    grow(body, body.between(1, 3))
    found = [value for value in body.values if getattr(value.data, "dtype", None) == dtype]
    return body.op("Identity", found[-1]), found[-1].data


def declare(g, name, data):
    """The type of a subgraph's input or output, with or without its rank."""
    has_rank = isinstance(data, np.ndarray) and g.chance(0.7)
    return type_info(name, data, [None] * data.ndim if has_rank else None)


@recipe(4)
def branch(g):
    dtype = g.tensor().data.dtype
    graphs = {}
    for side in ("then_branch", "else_branch"):
        body = nested(g)
        graphs[side] = helper.make_graph([], side, [], [type_info(*result_of(body, dtype))])
        graphs[side].node.extend(body.nodes)
    return g.op("If", condition(g), **graphs)


def argument(body, data):
    value = type(body.values[0])(body.fresh_name(), np.asarray(data))
    body.values.append(value)
    return value


def carried_on(body, state):
    way = body.between(0, 3)
    if way == 0 and state.rank:
        return body.op("Pad", state, [0] * (2 * state.rank - 1) + [body.one_of(1, 2, -1)])
    if way == 1:
        return body.op("Add", state, body.cast(body.scalar(body.integer(-1, 3)), state.data.dtype))
    if way == 2 and state.rank:
        return body.op("Concat", state, state, axis=0)
    return result_of(body, state.data.dtype)[0]


@recipe(4)
def loop(g):
    body, start = nested(g), g.tensor()
    index, going, state = (argument(body, data) for data in (0, True, start.data))
    body.step(lambda b: b.op("Reshape", index, [1]))
    body.values.append(state)
    following = carried_on(body, state)
    going_on = (
        body.op("Identity", going) if g.chance(0.7) else body.op("Less", index, g.between(0, 3))
    )
    inputs = [type_info(value.name, value.data, []) for value in (index, going)]
    outputs = [type_info(going_on, going.data, []), type_info(following, state.data)]
    if g.chance():
        outputs.append(declare(g, *result_of(body, start.data.dtype)))
    graph = helper.make_graph(
        body.nodes, "body", [*inputs, type_info(state.name, state.data)], outputs
    )
    trips = g.scalar(g.op("Min", g.integer(0, 6), [9], since=12))
    enters = g.op("Reshape", condition(g), []) if g.chance(0.2) else None
    return g.op("Loop", trips, enters, start, body=graph, outputs=len(outputs) - 1)


@recipe(2)
def scan(g):
    body, x, start = nested(g), g.tensor(1), g.tensor()
    axis = g.axis(x.rank)
    if not x.shape[axis]:
        raise Unsuitable
    state, item = argument(body, start.data), argument(body, x.data.take(0, axis))
    name, data = result_of(body, x.data.dtype)
    outputs = [type_info(body.op("Add", state, state), state.data), type_info(name, data)]
    inputs = [type_info(value.name, value.data) for value in (state, item)]
    graph = helper.make_graph(body.nodes, "body", inputs, outputs)
    axes = {"scan_input_axes": [axis], "scan_output_axes": [g.axis(data.ndim + 1)]}
    return g.op("Scan", start, x, body=graph, num_scan_inputs=1, outputs=2, **axes)


@recipe(2)
def map_sequence(g):
    body, items = nested(g), g.sequence()
    if not items.data:
        raise Unsuitable
    item = argument(body, items.data[0])
    output = type_info(*result_of(body, item.data.dtype))
    graph = helper.make_graph(body.nodes, "body", [type_info(item.name, item.data)], [output])
    return g.op("SequenceMap", items, body=graph, since=17)


@recipe(1)
def call(g):
    body = nested(g)
    result, _ = result_of(body, g.tensor().data.dtype)
    used = set(reads(body.nodes))
    names = [value.name for value in g.values] + list(g.root.constants)
    inputs = list(dict.fromkeys(name for name in names if name in used))
    name = f"F{g.fresh_name()}"
    imports = g.model([], [], []).opset_import
    g.root.functions.append(
        helper.make_function("local", name, inputs, [result], body.nodes, imports)
    )
    return g.op(name, *inputs, domain="local")


@recipe(1)
def draw(g):
    op = g.one_of("RandomUniformLike", "RandomNormalLike")
    noise = g.op(op, g.tensor(), dtype=element_type("float32"))
    return g.op("Shape", noise)
