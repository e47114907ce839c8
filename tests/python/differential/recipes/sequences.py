"""Sequences and optionals."""

from ..builder import element_type
from .registry import recipe


@recipe(3)
def make_sequence(g):
    x = g.tensor(1)
    if g.chance(0.1):
        empty = g.op("SequenceEmpty", dtype=element_type(x.data.dtype))
        return g.op("SequenceInsert", empty, x)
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
