"""Small-weight models with the structure that PyTorch's exporter gives real ones."""

import functools
from pathlib import Path

import onnx

from .builder import INT64, Graph

WIDTH, HEADS = 32, 4


def _size(graph: Graph, tensor: bytes, axis: int) -> bytes:
    scalar = graph.node("Gather", graph.node("Shape", tensor), graph.constant(axis), axis=0)
    return graph.node("Unsqueeze", scalar, graph.constant((0,)))


def _view(graph: Graph, tensor: bytes, *last: int) -> bytes:
    """`tensor.view(tensor.size(0), tensor.size(1), *last)`."""
    sizes = [_size(graph, tensor, 0), _size(graph, tensor, 1), graph.constant(last)]
    return graph.node("Reshape", tensor, graph.node("Concat", *sizes, axis=0))


def _linear(graph: Graph, x: bytes, rows: int = WIDTH, columns: int = WIDTH) -> bytes:
    product = graph.node("MatMul", x, graph.weight(rows, columns))
    return graph.node("Add", product, graph.weight(columns))


def _norm(graph: Graph, x: bytes) -> bytes:
    centred = graph.node("Sub", x, graph.node("ReduceMean", x, axes=(-1,)))
    variance = graph.node("ReduceMean", graph.node("Mul", centred, centred), axes=(-1,))
    scaled = graph.node("Div", centred, graph.node("Sqrt", variance))
    return graph.node("Mul", scaled, graph.weight(WIDTH))


def _attention(graph: Graph, x: bytes, cache: str | None) -> bytes:
    def heads(role: str) -> bytes:
        split = _view(graph, _linear(graph, x), HEADS, WIDTH // HEADS)
        new = graph.node("Transpose", split, perm=(0, 2, 1, 3))
        if cache is None or role == "query":
            return new
        past = graph.input(f"{cache}_{role}", ["batch", HEADS, "past", WIDTH // HEADS])
        present = graph.node("Concat", past, new, axis=2)
        graph.output(present)
        return present

    query, key, value = heads("query"), heads("key"), heads("value")
    scores = graph.node("MatMul", query, graph.node("Transpose", key, perm=(0, 1, 3, 2)))
    mixed = graph.node("MatMul", graph.node("Softmax", scores, axis=-1), value)
    return _linear(graph, _view(graph, graph.node("Transpose", mixed, perm=(0, 2, 1, 3)), WIDTH))


def transformer(layers: int, has_cache: bool = False) -> Graph:
    graph = Graph()
    tokens = graph.input("tokens", ["batch", "seq"], INT64)
    x = graph.node("Gather", graph.weight(100, WIDTH), tokens)
    for layer in range(layers):
        cache = f"past{layer}" if has_cache else None
        x = graph.node("Add", x, _attention(graph, _norm(graph, x), cache))
        hidden = graph.node("Relu", _linear(graph, _norm(graph, x), WIDTH, 2 * WIDTH))
        x = graph.node("Add", x, _linear(graph, hidden, 2 * WIDTH, WIDTH))
    graph.output(x)
    return graph


def residual_network(blocks_per_stage: int) -> Graph:
    graph = Graph()

    def conv(x: bytes, stride: int = 1) -> bytes:
        weight = graph.weight(4, 4, 3, 3)
        return graph.node("Conv", x, weight, pads=(1, 1, 1, 1), strides=(stride, stride))

    x = graph.input("image", ["batch", 4, "height", "width"])
    for _ in range(5):
        x = conv(x, stride=2)
        for _ in range(blocks_per_stage):
            x = graph.node("Relu", graph.node("Add", x, conv(graph.node("Relu", conv(x)))))
    graph.output(x)
    return graph


@functools.cache
def generate(folder: Path, quick: bool) -> list[Path]:
    if quick:
        return [transformer(2, has_cache=True).save(folder / "decoder-2.onnx")]
    return [
        transformer(12).save(folder / "encoder-12.onnx"),
        transformer(48, has_cache=True).save(folder / "decoder-48.onnx"),
        residual_network(12).save(folder / "residual-125.onnx"),
    ]


def node_count(model: Path) -> int:
    """Of the top-level graph."""
    return len(onnx.load(model, load_external_data=False).graph.node)
