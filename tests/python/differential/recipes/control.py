"""Branches, loops and calls."""

import numpy as np
from onnx import helper

from ..builder import Unsuitable, Value, reads, type_info
from .registry import grow, recipe
from .sizes import condition


def nested(g):
    if g.depth > 1:
        raise Unsuitable
    return g.child()


def result_of(body, dtype):
    """The last tensor of this type after a few steps, under a name of the body's own."""
    grow(body, body.between(1, 3))
    found = [value for value in body.values if getattr(value.data, "dtype", None) == dtype]
    if not found:
        raise Unsuitable
    return body.op("Identity", found[-1]), found[-1].data


def declare(g, name, data):
    """The type of a subgraph's input or output, with or without its rank."""
    has_rank = isinstance(data, np.ndarray) and g.chance(0.7)
    return type_info(name, data, [None] * data.ndim if has_rank else None)


@recipe(4)
def branch(g):
    if g.opset < 11:  # Until then both branches must give one shape.
        raise Unsuitable
    dtype = g.tensor().data.dtype
    graphs = {}
    for side in ("then_branch", "else_branch"):
        body = nested(g)
        graphs[side] = helper.make_graph([], side, [], [type_info(*result_of(body, dtype))])
        graphs[side].node.extend(body.nodes)
    return g.op("If", condition(g), **graphs)


def argument(body, data):
    value = Value(body.fresh_name(), np.asarray(data))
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
    is_collecting = g.chance()
    if is_collecting:
        outputs.append(declare(g, *result_of(body, start.data.dtype)))
    graph = helper.make_graph(
        body.nodes, "body", [*inputs, type_info(state.name, state.data)], outputs
    )
    trips = g.scalar(g.op("Min", g.integer(0, 6), [9], since=12))
    enters = g.op("Reshape", condition(g), []) if g.chance(0.2) else None
    return g.op("Loop", trips, enters, start, body=graph, outputs=len(outputs) - 1)


@recipe(3)
def count_in_a_loop(g):
    """Two counters that may read each other, and a sequence that grows, until a test fails."""
    body, starts = nested(g), [g.integer(-2, 6) for _ in "xy"]
    index, going = (argument(body, data) for data in (0, True))
    x, y = (argument(body, [1]) for _ in starts)
    items = body.fresh_name()
    operands = [x, y, body.op("Reshape", index, [1]), body.integer(-2, 4), [g.between(-2, 3)]]
    following = [
        body.op(g.one_of("Add", "Add", "Sub", "Max", "Min"), *g.random.sample(operands, 2))
        if g.chance(0.5)
        else body.op("Add", state, g.one_of(*operands[2:]))
        for state in (x, y)
    ]
    test = body.op(g.one_of("Less", "Greater", "Equal"), following[0], body.integer(0, 12))
    going_on = g.one_of(body.op("Reshape", test, []), body.op("Identity", going))
    item = body.filled([body.op("Abs", g.one_of(*operands))])
    longer = body.op("SequenceInsert", items, item)

    def infos(scalars, counters, sequence):
        counted = [type_info(name, x.data, [1]) for name in counters]
        return [*(type_info(*entry, []) for entry in scalars), *counted, type_info(sequence, [])]

    inputs = infos([(index.name, index.data), (going.name, going.data)], [x.name, y.name], items)
    outputs = infos([(going_on, going.data)], following, longer)
    graph = helper.make_graph(body.nodes, "body", inputs, outputs)
    trips = g.scalar(g.op("Min", g.integer(0, 7), [9], since=12))
    results = g.op("Loop", trips, True, *starts, g.op("SequenceEmpty"), body=graph, outputs=3)
    return [*results, *(g.filled([g.op("Abs", counter)]) for counter in results[:2])]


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


def other_argument(g, name):
    """Often another tensor of the same type and rank."""
    x = next((value.data for value in g.values if value.name == name), None)
    if not isinstance(x, np.ndarray) or g.chance(0.3):
        return name
    if x.ndim and g.chance():
        return g.op("Concat", name, name, axis=g.axis(x.ndim))
    return g.tensor(x.ndim, x.ndim, (x.dtype.name,))


@recipe(3)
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
    results = [g.op(name, *inputs, domain="local")]
    if g.chance(0.7):  # What holds inside must then hold for both calls.
        results.append(g.op(name, *(other_argument(g, x) for x in inputs), domain="local"))
    return results
