"""The kinds of graph that make shape inference quadratic. Each has about `nodes` nodes."""

from collections.abc import Callable
from random import Random

from .builder import BOOL, Graph

NESTING = 30


def reshapes(nodes: int) -> Graph:
    """Ordinary size arithmetic, as a baseline."""
    graph = Graph()
    x = graph.input("x", ["batch", "seq", 8])
    while graph.node_count < nodes:
        leading = graph.node("Shape", x, end=2)
        target = graph.node("Concat", leading, graph.constant((8,)), axis=0)
        x = graph.node("Relu", graph.node("Reshape", x, target))
    graph.output(x)
    return graph


def strided_convolutions(nodes: int) -> Graph:
    graph = Graph()
    x, weight = graph.input("x", ["batch", 1, "length"]), graph.weight(1, 1, 3)
    while graph.node_count < nodes:
        x = graph.node("Conv", x, weight, pads=(1, 1), strides=(2,))
    graph.output(x)
    return graph


def _concatenations(nodes: int, symbol_count: int) -> Graph:
    graph = Graph()
    parts = [graph.input(f"x{i}", [f"n{i}", 4]) for i in range(symbol_count)]
    x = parts[0]
    for i in range(nodes):
        x = graph.node("Concat", x, parts[i % symbol_count], axis=0)
    graph.output(x)
    return graph


def concatenations(nodes: int) -> Graph:
    """Every value has another size."""
    return _concatenations(nodes, 4)


def symbols(nodes: int) -> Graph:
    """Sums over one symbol for each 20 nodes."""
    return _concatenations(nodes, nodes // 20)


def conditions(nodes: int) -> Graph:
    """A symbol with two conditions of its own for each 20 nodes."""
    graph = Graph()
    rows_of_four = graph.constant((-1, 4))
    total = graph.weight(4)
    while graph.node_count < nodes:
        number = graph.node_count
        x = graph.node("Reshape", graph.input(f"x{number}", [f"n{number}"]), rows_of_four)
        total = graph.node("Add", total, graph.node("Gather", x, graph.constant(number)))
        for _ in range(16):
            total = graph.node("Relu", total)
    graph.output(total)
    return graph


def fan_in(nodes: int) -> Graph:
    """One node reads all the others, so all are live at once."""
    graph = Graph()
    x = graph.input("x", ["n", 4])
    parts = [graph.node("LeakyRelu", x, alpha=(i % 1000) / 1000) for i in range(nodes - 1)]
    graph.output(graph.node("Concat", *parts, axis=0))
    return graph


def skips(nodes: int) -> Graph:
    """Buffers of many sizes, of which about one in eight is live at any time."""
    graph, random = Graph(), Random(0)
    sources = [graph.input(f"x{i}", ["n", 16 * (i + 1)]) for i in range(100)]
    live: list[bytes] = []
    while graph.node_count < nodes:
        live.append(graph.node("Relu", random.choice(sources)))
        if len(live) > nodes // 8:
            at = random.randrange(len(live))
            live[at], live[-1] = live[-1], live[at]
            graph.node("Size", live.pop())
    graph.output(live[-1])
    return graph


def _nested_if(graph: Graph, flags: list[bytes], x: bytes) -> bytes:
    if not flags:
        return graph.node("Relu", x)
    then, otherwise = (Graph(b"%s%s%d_" % (x, side, len(flags))) for side in (b"t", b"e"))
    then.output(_nested_if(then, flags[1:], x))
    otherwise.output(otherwise.node("Neg", x))
    return graph.branch(flags[0], then, otherwise)


def nesting(nodes: int) -> Graph:
    """A chain of `If` nodes, each nested 30 deep."""
    graph = Graph()
    flags = [graph.input(f"flag{i}", [], BOOL) for i in range(NESTING)]
    x = graph.input("x", ["n", 4])
    while graph.node_count < nodes:
        x = _nested_if(graph, flags, x)
    graph.output(x)
    return graph


KINDS: list[Callable[[int], Graph]] = [
    reshapes,
    strided_convolutions,
    concatenations,
    symbols,
    conditions,
    fan_in,
    skips,
    nesting,
]
