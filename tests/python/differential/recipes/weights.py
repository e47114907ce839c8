"""Patterns that compute on weights, and near misses of them, as exporters write them."""

import numpy as np

from ..builder import Unsuitable
from .images import window
from .registry import recipe


def number(g, x, value):
    """A constant of one element, which may have more axes than `x`."""
    return np.full([1] * g.one_of(0, 0, 0, 1, x.rank, x.rank + 1), value, x.data.dtype)


def nearly(g, value):
    return value if g.chance(0.9) else value * g.one_of(1.01, -1, 2)


def either_way(g, op, a, b):
    return g.op(op, *g.random.sample([a, b], 2))


def scale_or_shift(g, y, channels, rank, axis=1):
    """What follows a layer: by channel most often, but sometimes along another axis."""
    for _ in range(g.between(1, 3)):
        if axis == 1 and g.chance(0.35):
            scale, bias, mean, spread = (g.weights(channels) for _ in range(4))
            epsilon = g.one_of(None, 0.01)
            y = g.op("BatchNormalization", y, scale, bias, mean, spread**2 + 0.5, epsilon=epsilon)
            continue
        ones = [1] * (rank - 1 - axis)
        shape = g.one_of([channels, *ones], [1] * axis + [channels, *ones], [], [1], [channels])
        constant = np.asarray(g.weights(*([1, 1, *shape] if g.chance(0.05) else shape)) + 0.75)
        op = g.one_of("Add", "Add", "Mul", "Mul", "Sub", "Div")
        y = either_way(g, op, y, constant) if op != "Div" else g.op(op, y, constant)
    return y


@recipe(0, weighted=20)
def convolution(g):
    y = x = g.activation(3, 4)
    kernel, options = window(g, x.rank - 2)
    groups = g.one_of(1, 1, max(x.shape[1], 1))
    way = g.one_of(0, 0, 1, 2, 2)
    if way == 0:
        pads = [g.one_of(*[0, 1, 2] * 4, -1) if i % x.rank > 1 else 0 for i in range(2 * x.rank)]
        mode, fill = g.one_of(None, None, None, "edge"), g.one_of(None, 0.0, 0.0, 1.0)
        y = g.op("Pad", x, pads, fill, mode=mode) if g.opset >= 11 else g.op("Pad", x, pads=pads)
    elif way == 1:
        y = scale_or_shift(g, x, x.shape[1], x.rank)
    if way == 0 and g.chance(0.3):
        op = g.one_of("MaxPool", "AveragePool")
        options.pop("dilations", None)
        counts = {"count_include_pad": g.between(0, 1)} if op == "AveragePool" else {}
        return g.op(op, y, kernel_shape=kernel, ceil_mode=g.one_of(None, 1), **options, **counts)
    bias = g.one_of(None, g.weights(2 * groups))
    is_transposed = g.chance(0.3)
    shape = (x.shape[1], 2) if is_transposed else (2 * groups, x.shape[1] // groups)
    weight = g.name_of(g.weights(*shape, *kernel))
    layers = [
        g.op("ConvTranspose" if is_transposed else "Conv", y, weight, bias, group=groups, **options)
        for _ in range(g.one_of(1, 1, 1, 2))
    ]
    return [scale_or_shift(g, layer, 2 * groups, x.rank) for layer in layers]


@recipe(0, weighted=16)
def dense(g):
    x = g.activation(1, 3) if g.chance() else g.activation(2, 2)
    inner, width = x.shape[-1], g.between(1, 5)
    y = scale_or_shift(g, x, inner, x.rank, x.rank - 1) if g.chance(0.2) else x
    is_turned = g.chance(0.4)
    weight = g.weights(width, inner) if is_turned else g.weights(inner, width)
    if x.rank == 2 and g.chance():
        is_input_turned = g.chance(0.2)
        y = g.op("Transpose", y) if is_input_turned else y
        bias = g.one_of(None, g.weights(width), g.weights(1, width), g.weights())
        factors = {name: g.one_of(None, None, 0.5, -2.0) for name in ("alpha", "beta")}
        y = g.op("Gemm", y, weight, bias, transA=+is_input_turned, transB=+is_turned, **factors)
    else:
        y = g.op("MatMul", y, g.op("Transpose", weight) if is_turned else weight)
    if g.chance(0.2):
        return either_way(g, "Add", y, g.like(x, [*x.shape[:-1], width][g.between(0, 1) :]))
    return scale_or_shift(g, y, width, x.rank, x.rank - 1)


@recipe(0, weighted=16)
def normalization(g):
    """LayerNormalization and RMSNormalization, written out."""
    if g.opset < 17:
        raise Unsuitable
    x = g.activation(1, 4)
    first = g.between(-min(x.rank, 2), -1)
    axes = list(range(first, 0)) if g.chance(0.85) else g.axes(x.rank)

    def mean(y):
        return g.listed("ReduceMean", y, "axes", axes if g.chance(0.95) else g.axes(x.rank), 18)

    centred = g.op("Sub", x, mean(x)) if g.chance(0.8 if g.opset < 23 else 0.3) else x
    two = number(g, x, nearly(g, 2))
    square = g.op("Pow", centred, two) if g.chance() else g.op("Mul", centred, centred)
    root = g.op("Sqrt", either_way(g, "Add", mean(square), number(g, x, g.one_of(1e-3, 0.1))))
    if g.chance():
        y = g.op("Div", centred, root)
    else:
        inverse = g.op("Reciprocal", root) if g.chance() else g.op("Div", number(g, x, 1), root)
        y = either_way(g, "Mul", centred, inverse)
    for op in ("Mul", "Add"):
        if g.chance(0.75):
            shape = g.one_of(*[x.shape[first:]] * 4, x.shape[-1:], x.shape, (), (1, *x.shape))
            y = either_way(g, op, y, g.weights(*shape))
    return y


@recipe(0, weighted=12)
def activation(g):
    x = g.activation()

    def by(op, y, value):
        constant = number(g, x, nearly(g, value))
        return g.op(op, y, constant) if op in ("Div", "Pow") else either_way(g, op, y, constant)

    def clipped(y, low, high):
        return g.op("Clip", y, float(low), float(nearly(g, high)), since=11)

    way = g.between(0, 7)
    if way <= 2:
        if way == 2:
            inner = either_way(g, "Add", x, by("Mul", by("Pow", x, 3), 0.044715))
            curve = g.op("Tanh", by("Mul", inner, (2 / np.pi) ** 0.5))
        else:
            curve = g.op("Erf", by("Div", x, 2**0.5) if way else by("Mul", x, 0.5**0.5))
        factors = g.random.sample([x, by("Add", curve, 1), number(g, x, nearly(g, 0.5))], 3)
        return either_way(g, "Mul", g.op("Mul", *factors[:2]), factors[2])
    if way == 3:
        gate = clipped(by("Add", x, 3), 0, 6)
        y = either_way(g, "Mul", x, gate) if g.chance(0.7) else gate
        return by("Div", y, 6) if g.chance() else by("Mul", y, 1 / 6)
    if way == 4:
        slope = g.one_of(None, 1 / 6, 1 / 6)
        return either_way(g, "Mul", x, g.op("HardSigmoid", x, alpha=slope, beta=nearly(g, 0.5)))
    if way == 5:
        return either_way(g, "Mul", x, g.op("Sigmoid", by("Mul", x, 1.702) if g.chance() else x))
    if way == 6:
        return either_way(g, "Mul", x, g.op("Tanh", g.op("Softplus", x)))
    return g.op("Log", g.op("Softmax", x, axis=g.axis(x.rank)))


@recipe(0, weighted=8)
def limits(g):
    y = x = g.activation(dtypes=("float32", "int64"))
    for _ in range(g.between(2, 3)):
        op = g.one_of("Relu", "Clip", "Min", "Max")
        low, high = (g.one_of(None, *np.array([-1, 0, 1, 2], x.data.dtype)) for _ in "lh")
        if op == "Clip":
            y = g.op(op, y, low, high, since=11)
        else:
            y = g.op(op, y) if op == "Relu" else either_way(g, op, y, number(g, x, low or 0))
    return y


@recipe(0, weighted=8)
def constant_arithmetic(g):
    """Chains of constants, among them the neutral ones, which may still broadcast."""
    y = x = g.activation(dtypes=("float32", "int64"))
    for _ in range(g.between(1, 3)):
        op = g.one_of("Add", "Sub", "Mul", "Div", "Pow")
        value = g.one_of(op in ("Mul", "Div", "Pow"), op in ("Mul", "Div", "Pow"), 2, 3)
        shape = [g.one_of(1, size) for size in (2, *x.shape)][g.between(0, x.rank + 1) :]
        constant = np.full(shape, value, x.data.dtype)
        y = g.op(op, y, constant) if op in ("Div", "Pow") else either_way(g, op, y, constant)
    return y


@recipe(0, weighted=3)
def equal_weights(g):
    x = g.activation(1)
    weight = g.weights(g.between(3, 40), x.shape[-1])
    other = g.one_of(weight, weight, weight.reshape(weight.shape[::-1]).T.copy(), -weight)
    return [g.op("MatMul", x, g.op("Transpose", w)) for w in (weight, other)]


@recipe(0, weighted=3)
def quantized_weight(g):
    x = g.activation(1)
    stored = g.weights(3, x.shape[-1], dtype=g.one_of("int8", "uint8"))
    if g.chance():
        stored = g.op("QuantizeLinear", g.weights(3, x.shape[-1]), 0.1, since=10)
    return g.op("MatMul", x, g.op("Transpose", g.op("DequantizeLinear", stored, 0.1, since=10)))
