"""Sliding windows and resampling."""

import numpy as np

from .registry import recipe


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
    if x.shape[1] and g.chance(0.1):  # ONNX Runtime leaves a sum over no channel unwritten.
        small, scale, zero = g.op("DynamicQuantizeLinear", x, outputs=3)
        weight = g.weights(2, x.shape[1], *kernel, dtype="uint8")
        if g.chance():
            return g.op("ConvInteger", small, weight, **options)
        return g.op("QLinearConv", small, scale, zero, weight, *[scale, zero] * 2, **options)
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
    if g.opset < 11:
        scales = [g.one_of(1.0, 2.0, 1.5, 2.2) for _ in x.shape]
        return g.op("Upsample" if g.opset < 10 else "Resize", x, scales)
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
    if g.chance(0.3):
        return g.op("MaxRoiPool", x, g.filled([count, [5]], value=0), pooled_shape=[2, 3])
    boxes = g.filled([count, [4]])
    return g.op("RoiAlign", x, boxes, g.filled([count], "int64", 0), output_height=2)


@recipe(1)
def unfold(g):
    x = g.floats(4, 4)
    batch, channels, height, width = sizes = g.sizes_like(x)
    way = g.between(0, 3)
    if way == 0:
        options = {"kernel_shape": [2, 3], "strides": [g.between(1, 3), 2]}
        pooled, indices = g.op("MaxPool", x, outputs=2, **options)
        return g.op("MaxUnpool", pooled, indices, g.one_of(None, g.op("Shape", x)), **options)
    if way == 1:
        columns = g.filled([batch, g.op("Mul", channels, [2]), g.op("Mul", height, width)])
        image = g.vector([g.op("Add", height, [1]), width])
        return g.op("Col2Im", columns, image, [2, 1], since=18)
    if way == 2:
        return g.op("AffineGrid", g.filled([batch, [2], [3]]), g.vector(sizes), since=20)
    offsets = g.filled([batch, [2], height, width], value=0)
    return g.op("DeformConv", x, g.weights(3, x.shape[1], 1, 1), offsets, since=19)
