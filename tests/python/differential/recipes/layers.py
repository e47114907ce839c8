"""Products, normalizations, losses, recurrences, attention and signals."""

from ..builder import Unsuitable
from .registry import recipe


@recipe(4)
def product(g):
    x = g.floats(1)
    inner, way = x.shape[-1], g.between(0, 4)
    if way == 0 and x.rank == 2:
        bias = g.like(x, g.one_of([3], [x.shape[0], 1], [], [x.shape[0], 3]))
        return g.op("Gemm", x, g.like(x, [3, inner]), bias, transB=1)
    if way == 1:
        equation = g.one_of("...i,ij->...j", "...i,ij", "...j,jj->...j", "...i,ik->k...")
        if x.rank == 2 and g.chance():
            equation = g.one_of("ij,jk", "ij,ij->i", "ji,ik->", "ii,ij->ji", "ij,kj->kij")
        return g.op("Einsum", x, g.like(x, [inner, inner]), equation=equation, since=12)
    if way == 2 and x.rank > 1:
        return g.op("Det", x)
    batch = [g.one_of(size, 1) for size in x.shape[:-2]]
    return g.op("MatMul", x, g.like(x, g.one_of([inner], [inner, 2], [*batch, inner, 3])))


@recipe(3)
def normalize(g):
    x = g.floats(2)
    if g.chance(0.1):
        return g.op("LRN", x, size=3) if g.chance() else g.op("MeanVarianceNormalization", x)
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
    if g.opset > 24:  # ONNX Runtime has no kernel then, and its function body checks less.
        raise Unsuitable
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
    if g.chance(0.3):
        mask = g.like(x, [g.one_of(1, x.shape[-2]), shape[-2]])
        return g.op("Attention", x, key, key, mask, since=23, **heads)
    past = g.like(x, [shape[0], 1 if heads else shape[1], g.between(0, 4), shape[-1]])
    return g.op("Attention", x, key, key, None, past, past, outputs=4, since=23, **heads)


@recipe(1)
def signal(g):
    way = g.between(0, 2)
    if way == 0:
        length = g.scalar(g.integer(1, 9))
        op = g.one_of("HannWindow", "HammingWindow", "BlackmanWindow", "MelWeightMatrix")
        if op == "MelWeightMatrix":
            return g.op(op, g.scalar(g.integer(1, 4)), length, 8000, 0.0, 2000.0, since=17)
        return g.op(op, length, since=17)
    x = g.op("Unsqueeze", g.floats(2, 2), [2], since=17)
    if way == 1:
        length = g.scalar(g.integer(1, 8)) if g.chance() else None
        return g.op("DFT", x, length, onesided=g.between(0, 1))
    return g.op("STFT", x, g.between(1, 3), None, g.between(1, 4), onesided=g.between(0, 1))


@recipe(1)
def loss(g):
    x = g.floats(2)
    labels = g.filled([g.size_of(x, axis) for axis in range(x.rank) if axis != 1], "int64", 0)
    op = g.one_of("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
    return g.op(op, x, labels, reduction=g.one_of("none", "sum"), since=12)
