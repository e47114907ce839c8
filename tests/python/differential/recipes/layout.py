"""Operators that rearrange, cut, join and pad."""

from .registry import recipe

FAR = (2**63 - 1, -(2**63), -(2**63) + 1, 2**31 - 1, 1000, -1000)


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
        return g.op("Flatten", x, axis=g.one_of(g.axis(x.rank), x.rank))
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

    if g.opset < 10:
        starts, ends = ([g.one_of(*FAR, *range(-8, 9)) for _ in axes] for _ in "se")
        return g.op("Slice", x, starts=starts, ends=ends, axes=axes)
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
    if g.opset < 11:
        return g.op("Pad", x, pads=[g.between(-1, 2) for _ in pads], mode=mode)
    return g.op("Pad", x, g.vector(pads), *([None, axes] if axes else []), mode=mode)


@recipe(1)
def rearrange(g):
    if g.chance():
        return g.op(g.one_of("DepthToSpace", "SpaceToDepth"), g.floats(4, 4), blocksize=2)
    x = g.tensor(2)
    if g.chance():
        return g.op(g.one_of("Trilu", "EyeLike"), x, since=14)
    return g.op("ReverseSequence", x, g.filled([g.integer(x.shape[1], x.shape[1])], "int64"))
