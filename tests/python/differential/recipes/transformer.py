"""The layers of a transformer, and the indices and masks that exporters write around them."""

import numpy as np

from ..builder import Unsuitable
from .registry import recipe


def hidden_states(g):
    if g.depth or g.chance(0.3):
        return g.activation(3, 3)
    return g.new_input([g.some_size(), g.some_size(), g.between(1, 6)])


def linear(g, x, inner, width):
    y = g.op("MatMul", x, g.weights(inner, width))
    return g.op("Add", y, g.weights(g.one_of(width, width, width, 1))) if g.chance(0.8) else y


@recipe(0, weighted=8)
def attention(g):
    x = hidden_states(g)
    head_size, heads = g.between(1, 3), g.between(1, 3)

    def split(order, count):
        lead = g.one_of([[0], [0]], [g.size_of(x, 0), g.size_of(x, 1)], [[-1], g.size_of(x, 1)])
        y = linear(g, x, x.shape[2], count * head_size)
        y = g.op("Reshape", y, g.vector([*lead, [count], [head_size]]))
        return g.op("Transpose", y, perm=list(order))

    query = split((0, 2, 1, 3), heads)
    key, value = (split(order, g.one_of(heads, heads, 1)) for order in ((0, 2, 3, 1), (0, 2, 1, 3)))
    if g.chance(0.3):
        return [query, key, value]
    scores = g.op(g.one_of("Mul", "Mul", "Div"), g.op("MatMul", query, key), 0.5)
    mixed = g.op("MatMul", g.op("Softmax", scores, axis=3), value)
    return g.op("Reshape", g.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, heads * head_size])


@recipe(0, weighted=8)
def feed_forward(g):
    """Its sizes are often fixed, since only then can it run on matrices."""
    if g.depth:
        raise Unsuitable
    y = x = g.new_input([g.between(1, 3) for _ in range(3)]) if g.chance() else hidden_states(g)
    width = x.shape[2]
    for _ in range(g.between(2, 4)):
        y = linear(g, y, width, width)
        way = g.between(0, 5)
        if way == 0:
            y = g.op("Add", y, x)
        elif way == 1:
            y = g.op("LayerNormalization", y, g.weights(width), axis=g.one_of(-1, 2, 1), since=17)
        elif way == 2:
            y = g.op("Mul", y, g.weights(*g.one_of([width], [x.shape[1], 1])))
        else:
            y = g.op(g.one_of("Relu", "Tanh", "Relu", "Softmax"), y)
    return y


def counting(g, x, axis):
    """Indices along one axis of x, which most often are all its places in order."""
    length = g.op("Gather", g.op("Shape", x), axis)
    end = g.op("Sub", length, 1) if g.chance(0.1) else length
    places = g.op("Range", int(g.chance(0.1)), end, 1, since=11)
    return g.op("Reshape", places, [-1 if i == axis else 1 for i in range(x.rank)])


@recipe(0, weighted=6)
def every_place(g):
    x = g.activation(1, 3)
    order = list(range(x.rank)) if g.chance(0.8) else g.random.sample(range(x.rank), x.rank)
    way = g.between(0, 3)
    if way == 0:
        return g.op("Gather", x, g.op("Reshape", counting(g, x, order[0]), [-1]), axis=order[-1])
    spread = [g.op("Expand", counting(g, x, axis), g.op("Shape", x)) for axis in order]
    if way == 1:
        return g.op("GatherElements", x, spread[0], axis=g.one_of(*[order[0]] * 3, order[-1]))
    parts = [g.listed("Unsqueeze", part, "axes", [-1], 13) for part in spread]
    indices = g.op("Concat", *parts, axis=-1)
    if way == 2:
        return g.op("GatherND", x, indices)
    reduction = g.one_of(None, None, "add") if g.opset >= 16 else None
    return g.op("ScatterND", x, indices, g.op("Neg", x), reduction=reduction)


@recipe(0, weighted=8)
def masks(g):
    """A value that is repeated, or filled, and then meets a node that broadcasts."""
    x = g.activation(1, 4)
    small = g.like(x, [g.one_of(1, size) for size in x.shape][g.between(0, 1) :])
    sizes = g.sizes_like(x)
    y = g.one_of(
        lambda: g.op("Expand", small, g.vector(sizes)),
        lambda: g.op("Tile", small, [g.between(1, 2) for _ in x.shape]),
        lambda: g.op("Mul", small, g.filled(sizes, value=g.one_of(1, 1, 0, 2))),
        lambda: g.op("Add", small, g.filled(sizes, value=g.one_of(0, 0, 1))),
        lambda: g.filled(sizes, value=g.between(-1, 2)),
    )()
    for _ in range(g.between(0, 2)):
        way = g.between(0, 3)
        if way == 0:
            y = g.op(g.one_of("Neg", "Exp", "Softmax", "Transpose"), y)
        elif way == 1:
            y = g.op("Where", g.op("Greater", y, 0.5), g.one_of(y, -9.0), g.one_of(y, 0.0))
        else:
            y = g.op(g.one_of("Sub", "Mul", "Max"), g.one_of(1.0, np.ones(1, np.float32)), y)
    other = g.one_of(x, x, x, small)
    return g.op(g.one_of("Add", "Mul", "Sub", "MatMul"), *g.random.sample([other, y], 2))


@recipe(0, weighted=5)
def pairs(g):
    y = x = g.activation(dtypes=("float32", "int64"))
    if g.chance():
        for _ in range(2):
            y = g.op(g.one_of("Neg", "Abs", "Floor", "Ceil", "Round", "Sign", "Relu"), y)
        return y
    zero = np.zeros((), x.data.dtype)
    test = g.op(g.one_of("Less", "Greater", "Equal"), x, g.one_of(zero, g.like(x, x.shape)))
    for _ in range(g.between(0, 2)):
        test = g.op("Not", test)
    slope = np.array(g.one_of(0.1, 2, -1), x.data.dtype)
    if g.chance(0.3):
        return g.op("Max", x, g.op("Mul", x, slope))
    return g.op("Where", test, *g.random.sample([x, g.op("Mul", x, slope)], 2))
