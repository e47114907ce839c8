"""Gathering, scattering, searching and reducing."""

import numpy as np

from .registry import recipe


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
    return g.op(
        "Scatter" if g.opset < 11 else "ScatterElements", x, indices, g.like(x, shape), axis=axis
    )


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
def update_cache(g):
    x = g.floats(3)
    shape = list(x.shape)
    shape[-2] = g.between(0, shape[-2])
    mode = g.one_of("linear", "circular")
    return g.op("TensorScatter", x, g.like(x, shape), mode=mode, since=24)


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


@recipe(2)
def search_twice(g):
    """One mask, in the forms that exporters give it."""
    x = g.tensor(1)
    mask = other = g.cast(x, "bool")
    for _ in range(g.between(1, 3)):
        other = g.one_of(
            lambda y: g.op(g.one_of("Not", "Transpose", "Identity"), y),
            lambda y: g.op("Expand", y, g.vector(g.sizes_like(x))),
            lambda y: g.cast(g.cast(y, g.one_of("float32", "int64")), "bool"),
        )(other)
    flat = g.op("Reshape", other, [-1])
    return [
        g.op("NonZero", g.one_of(x, mask, other)),
        g.op("Compress", x, flat),
        g.op("NonZero", other),
    ]


@recipe(6)
def reduce(g):
    x = g.tensor()
    keep = g.between(0, 1)
    op = g.one_of("Sum", "Prod", "Max", "Min", "Mean", "L1", "SumSquare", "Arg", "CumSum")
    if g.chance(0.05):
        op = g.one_of("L2", "LogSum", "LogSumExp")
    if op == "Arg":
        return g.op(g.one_of("ArgMax", "ArgMin"), x, axis=g.axis(x.rank), keepdims=keep)
    if op == "CumSum":
        return g.op(op, x, g.axis(x.rank), exclusive=keep, reverse=g.between(0, 1))
    since = 13 if op == "Sum" else 18
    noop = 1 if g.opset >= since and g.chance(0.2) else None
    axes = g.axes(x.rank, 0)
    return g.listed(f"Reduce{op}", x, "axes", axes, since, keepdims=keep, noop_with_empty_axes=noop)
