"""Writes ONNX graphs straight to bytes. With protobuf's objects, millions of nodes take minutes."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

FLOAT, INT64, BOOL = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.BOOL

# Field numbers of onnx.proto.
MODEL_GRAPH = 7
GRAPH_NODE, GRAPH_NAME, GRAPH_INITIALIZER, GRAPH_INPUT, GRAPH_OUTPUT = 1, 2, 5, 11, 12
NODE_INPUT, NODE_OUTPUT, NODE_OP_TYPE, NODE_ATTRIBUTE = 1, 2, 4, 5
ATTRIBUTE_GRAPH = 6


@functools.cache
def field_header(number: int, size: int) -> bytes:
    """The tag and length of a field whose number is below 16."""
    header = bytearray([number << 3 | 2])
    while size >= 0x80:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size])


def field(number: int, payload: bytes) -> bytes:
    return field_header(number, len(payload)) + payload


@functools.cache
def _operator(op: str, attributes: tuple[tuple[str, Any], ...]) -> bytes:
    encoded = (helper.make_attribute(*entry).SerializeToString() for entry in attributes)
    return field(NODE_OP_TYPE, op.encode()) + b"".join(field(NODE_ATTRIBUTE, a) for a in encoded)


@functools.cache
def _constant(value: int | tuple[int, ...]) -> bytes:
    tensor = numpy_helper.from_array(np.array(value, np.int64))
    attribute = helper.make_attribute("value", tensor).SerializeToString()
    return _operator("Constant", ()) + field(NODE_ATTRIBUTE, attribute)


class Graph:
    """A value is its name. A subgraph is made with its own prefix for names."""

    def __init__(self, prefix: bytes = b"v") -> None:
        self.prefix = prefix
        self.node_count = 0  # With those in subgraphs.
        self._nodes = bytearray()
        self._rest = bytearray(field(GRAPH_NAME, prefix))

    def input(self, name: str, shape: Sequence[int | str], dtype: int = FLOAT) -> bytes:
        info = helper.make_tensor_value_info(name, dtype, shape)
        self._rest += field(GRAPH_INPUT, info.SerializeToString())
        return name.encode()

    def output(self, value: bytes, dtype: int = FLOAT) -> None:
        info = helper.make_tensor_value_info(value.decode(), dtype, None)
        self._rest += field(GRAPH_OUTPUT, info.SerializeToString())

    def weight(self, *shape: int) -> bytes:
        name = f"{self.prefix.decode()}w{len(self._rest)}"
        data = np.random.default_rng(len(self._rest)).standard_normal(shape, np.float32)
        tensor = numpy_helper.from_array(data, name)
        self._rest += field(GRAPH_INITIALIZER, tensor.SerializeToString())
        return name.encode()

    def _add(self, operator: bytes, inputs: Sequence[bytes]) -> bytes:
        name = b"%s%d" % (self.prefix, self.node_count)
        self.node_count += 1
        node = b"".join([field(NODE_INPUT, x) for x in inputs]) + field(NODE_OUTPUT, name)
        self._nodes += field(GRAPH_NODE, node + operator)
        return name

    def node(self, op: str, *inputs: bytes, **attributes: Any) -> bytes:
        """A node with one output. An attribute that is a list is given as a tuple."""
        return self._add(_operator(op, tuple(attributes.items())), inputs)

    def constant(self, value: int | tuple[int, ...]) -> bytes:
        return self._add(_constant(value), ())

    def branch(self, condition: bytes, then: "Graph", otherwise: "Graph") -> bytes:
        operator = _operator("If", ())
        for name, graph in (("then_branch", then), ("else_branch", otherwise)):
            head = onnx.AttributeProto(name=name, type=onnx.AttributeProto.GRAPH)
            attribute = head.SerializeToString() + field(ATTRIBUTE_GRAPH, graph.encoded())
            operator += field(NODE_ATTRIBUTE, attribute)
            self.node_count += graph.node_count
        return self._add(operator, [condition])

    def encoded(self) -> bytes:
        return bytes(self._nodes + self._rest)

    def save(self, path: Path, more: bytes = b"", to_follow: int = 0) -> Path:
        """`more` is further fields of the graph. The caller appends its last `to_follow` bytes."""
        head = onnx.ModelProto(ir_version=8, opset_import=[helper.make_opsetid("", 17)])
        graph = self.encoded() + more
        header = field_header(MODEL_GRAPH, len(graph) + to_follow)
        path.write_bytes(head.SerializeToString() + header + graph)
        return path
