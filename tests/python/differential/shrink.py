"""Makes a failing graph smaller."""

import re

import onnx

from .builder import all_nodes, reads
from .check import find_fault


def with_nodes(model, nodes):
    """The model with those of these nodes whose inputs are still there."""
    graph = model.graph
    gone = {name for node in graph.node for name in node.output}
    kept = []
    for node in nodes:
        if gone.isdisjoint(reads([node])):
            kept.append(node)
            gone -= set(node.output)
    used = set(reads(kept))
    smaller = onnx.ModelProto()
    smaller.CopyFrom(model)
    smaller.graph.CopyFrom(
        onnx.helper.make_graph(
            kept,
            graph.name,
            [info for info in graph.input if info.name in used],
            [info for info in graph.output if info.name not in gone],
            [tensor for tensor in graph.initializer if tensor.name in used],
        )
    )
    called = set(operators(kept))
    for function in reversed(model.functions):  # Each comes after those that it calls.
        if function.name in called:
            called.update(operators(function.node))
        else:
            smaller.functions.remove(function)
    return smaller


def operators(nodes):
    return (node.op_type for node in all_nodes(nodes))


def smaller_models(model, index):
    """The model without one node, and with that node passing its first input on."""
    nodes = list(model.graph.node)
    node = nodes[index]
    yield with_nodes(model, nodes[:index] + nodes[index + 1 :])
    if node.input and node.op_type != "Identity":
        nodes[index] = onnx.helper.make_node("Identity", node.input[:1], node.output[:1])
        yield with_nodes(model, nodes)


def kind_of(fault):
    """A fault's first words, without the names and numbers in them."""
    return re.findall(r"\b[a-z]{2,}\b", fault or "none")[:4]


def shrink(model, trials, choice=0, has_weights=False):
    """A smaller model that shows the same kind of fault."""
    fault = find_fault(model, trials, choice, has_weights)[0]
    if not fault:  # It does not come back, so it may be memory that the runtime left unwritten.
        return model
    kind = kind_of(fault)
    for index in reversed(range(len(model.graph.node))):
        for candidate in smaller_models(model, index):
            if kind_of(find_fault(candidate, trials, choice, has_weights)[0]) == kind:
                model = candidate
                break
    return model
