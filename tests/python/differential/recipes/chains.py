"""Runs of operators that can be merged, cancelled or reordered without changing a bit."""

from itertools import pairwise

import numpy as np

from .layout import FAR
from .registry import recipe

NUMBERS = ("float32", "float32", "int64")


def order(g, rank):
    return g.random.sample(range(rank), rank)


def maybe_unary(g, x):
    return g.op(g.one_of("Neg", "Abs", "Identity"), x) if g.chance(0.3) else x


@recipe(2, weighted=12)
def transposes(g):
    x = g.activation(2, 4, dtypes=NUMBERS)
    first = order(g, x.rank)
    shape = [x.shape[axis] for axis in first]
    y = g.op("Transpose", x, perm=first)
    for _ in range(g.between(0, 2)):
        way = g.between(0, 5)
        if way == 0:
            y = g.op(g.one_of("Relu", "Neg", "Softmax", "Sigmoid"), y)
        elif way == 1:
            y = g.op("Add", y, g.op("Transpose", g.like(x, x.shape), perm=g.one_of(first, None)))
        elif way == 2:
            sizes = [g.one_of(1, size) for size in shape][g.between(0, x.rank) :]
            y = g.op(g.one_of("Sub", "Mul"), y, g.weights(*sizes, dtype=x.data.dtype))
        elif way == 3:
            y = g.op("Concat", y, y, axis=g.axis(x.rank))
        elif way == 4:
            y = g.listed("ReduceMax", y, "axes", g.axes(x.rank), 18)
        else:
            y = g.op("Pad", y, [g.between(0, 1) for _ in range(2 * x.rank)], since=11)
    return g.op("Transpose", y, perm=g.one_of(np.argsort(first).tolist(), order(g, x.rank)))


@recipe(2, weighted=9)
def slices(g):
    y = x = g.activation(1, dtypes=NUMBERS)
    axis = g.axis(x.rank)
    for _ in range(g.between(2, 3)):
        axis = g.axis(x.rank) if g.chance(0.4) else axis
        start, end = (g.one_of(*FAR, *[0, 1, -1, 2, 3, -2] * 2) for _ in "se")
        steps = g.one_of(None, [1], [2], [-1])
        y = g.op("Slice", y, [start], [end], [axis], steps, since=10)
    return y


@recipe(2, weighted=9)
def pieces(g):
    """Neighbouring parts of one tensor, taken one by one and perhaps joined again."""
    x = g.activation(1, dtypes=NUMBERS)
    axis = g.axis(x.rank)
    size = x.shape[axis]
    cuts = [0, *sorted(g.between(0, size) for _ in range(g.between(1, 2))), g.one_of(size, FAR[0])]
    way = g.between(0, 3)
    if way == 0:
        parts = [g.op("Slice", x, [a], [b], [axis], since=10) for a, b in pairwise(cuts)]
    elif way == 1:
        parts = [g.op("Gather", x, g.one_of(i, [i]), axis=axis) for i in range(g.between(1, size))]
    elif way == 2:
        count = g.between(1, 3)
        parts = g.op("Split", x, axis=axis, outputs=count, num_outputs=count, since=18)
    else:
        split = g.one_of(None, g.between(1, 3), [1, size - 1])
        items = g.op("SplitToSequence", x, split, axis=axis, keepdims=g.between(0, 1), since=11)
        parts = [g.op("SequenceAt", items, g.between(-2, 1)) for _ in range(g.between(1, 2))]
    parts = [maybe_unary(g, part) for part in parts]
    if g.chance(0.2):
        parts.reverse()
    return g.op("Concat", *parts, axis=g.one_of(axis, axis, 0)) if g.chance() else parts


@recipe(2, weighted=6)
def joins(g):
    x = g.activation(1, dtypes=NUMBERS)
    axis = g.axis(x.rank)
    y = g.op("Concat", x, g.like(x, x.shape), axis=axis)
    way = g.between(0, 3)
    if way == 0:
        return g.op("Concat", *g.random.sample([x, y], 2), axis=g.one_of(axis, axis % x.rank))
    if way == 1:
        ends = g.one_of(([0], g.size_of(x, axis)), (g.size_of(x, axis), [FAR[0]]))
        return g.op("Slice", y, *ends, [axis], since=10)
    if way == 2:
        first = g.op("Gather", y, [g.between(-2, 1), g.between(-2, 1)], axis=axis)
        return g.op("Gather", first, g.one_of(1, [0], [-1, 0]), axis=g.one_of(axis, 0))
    items = g.op("SequenceConstruct", x, maybe_unary(g, x), since=11)
    return g.op("ConcatFromSequence", items, axis=axis, new_axis=g.between(0, 1))


@recipe(1, weighted=6)
def casts(g):
    y = x = g.activation(dtypes=NUMBERS)
    kinds = "float32", "float64", "float16", "int64", "int32", "int8", "uint8", "bool"
    for _ in range(g.between(1, 2)):
        y = g.cast(g.op("Identity", y), g.one_of(*kinds))
    return g.cast(y, g.one_of(x.data.dtype, "float32"))


@recipe(2, weighted=6)
def squeezes(g):
    x = g.activation(1, 3, dtypes=NUMBERS)
    y = g.listed("Unsqueeze", x, "axes", [first := g.between(0, x.rank)], 13)
    y, way = maybe_unary(g, y), g.between(0, 3)
    if way == 0:
        return g.listed("Unsqueeze", y, "axes", [g.axis(x.rank + 2)], 13)
    if way == 1:
        return g.listed("Squeeze", y, "axes", [g.one_of(first, g.axis(x.rank + 1))], 13)
    if way == 2:
        return g.op("Gather", y, 0, axis=first)
    axes = g.axes(x.rank)
    reduced = g.listed("ReduceMax", x, "axes", axes, 18, keepdims=(keeps := g.between(0, 1)))
    return g.listed("Squeeze" if keeps else "Unsqueeze", reduced, "axes", axes, 13)
