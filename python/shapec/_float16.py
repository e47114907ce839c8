"""Converts a ModelProto between float32 and float16."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
import onnx.shape_inference
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto, helper, numpy_helper

from ._errors import UsageError
from ._proto import LightModel

_WIDE, _NARROW = TensorProto.FLOAT, TensorProto.FLOAT16
# Coordinates, counts and running sums need more than 11 bits.
_STAYS_WIDE = ("CumSum", "NonMaxSuppression", "Range", "RoiAlign", "TopK")
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
# A constant past float16's range is a mask or a limit. This leaves room to add to it.
_HUGE = 1e4
_TINY = 1e-7  # An epsilon must not become 0.


def graphs(graph: GraphProto) -> Iterator[GraphProto]:
    """The graph, and all those within it."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def _element(declared: TypeProto) -> TypeProto.Tensor | None:
    """The tensor type within a type, which may be a sequence or an optional."""
    for kind in ("sequence_type", "optional_type"):
        if declared.HasField(kind):
            return _element(getattr(declared, kind).elem_type)
    return declared.tensor_type if declared.HasField("tensor_type") else None


def _convert_tensor(tensor: TensorProto, dtype: int) -> None:
    data = numpy_helper.to_array(tensor)
    if dtype == _NARROW:
        size = np.abs(data)
        is_huge = (size > np.finfo(np.float16).max) & np.isfinite(data)
        data = np.where(is_huge, np.copysign(_HUGE, data), data)
        data = np.where((size > 0) & (size < _TINY), np.copysign(_TINY, data), data)
    converted = np.asarray(data, helper.tensor_dtype_to_np_dtype(dtype))
    tensor.CopyFrom(numpy_helper.from_array(converted, tensor.name))


def _convert_attributes(node: NodeProto, old: int, new: int) -> None:
    for attribute in node.attribute:
        if attribute.name in _TYPE_ATTRIBUTES and attribute.i == old:
            attribute.i = new
        elif attribute.HasField("t") and attribute.t.data_type == old:
            _convert_tensor(attribute.t, new)
        elif (element := _element(attribute.tp)) and element.elem_type == old:
            element.elem_type = new


def _convert_signature(graph: GraphProto, old: int, new: int) -> None:
    for info in (*graph.input, *graph.output):
        if (element := _element(info.type)) and element.elem_type == old:
            element.elem_type = new
    del graph.value_info[:]


def to_float32(model: ModelProto) -> None:
    """Widens every float16 value. The model has no functions, and loses its annotations."""
    for graph in graphs(model.graph):
        _convert_signature(graph, _NARROW, _WIDE)
        for tensor in graph.initializer:
            if tensor.data_type == _NARROW:
                _convert_tensor(tensor, _WIDE)
        for node in graph.node:
            _convert_attributes(node, _NARROW, _WIDE)


def _allows_float16(schema: onnx.defs.OpSchema, parameters: Sequence[Any], index: int) -> bool:
    name = parameters[min(index, len(parameters) - 1)].type_str
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    return any("float16" in text.replace("bfloat16", "") for text in allowed.get(name, [name]))


class _Narrowing:
    """Each float32 value keeps its name for its float16 form. A float32 form gets a new name."""

    def __init__(self, model: ModelProto) -> None:
        every = list(graphs(model.graph))
        self.opset = next((x.version for x in model.opset_import if x.domain in ("", "ai.onnx")), 1)
        infos = [info for g in every for info in (*g.input, *g.output, *g.value_info)]
        tensors = [tensor for g in every for tensor in g.initializer]
        self.taken = {x.name for x in (*infos, *tensors)}
        self.taken |= {name for g in every for node in g.node for name in node.output}
        self.constants = {tensor.name for tensor in tensors}
        self.sizes: set[str] = set()  # The values that are computed from shapes and constants.

    def fresh(self, name: str) -> str:
        names = (f"{name}_float32{count or ''}" for count in itertools.count())
        self.taken.add(found := next(x for x in names if x not in self.taken))
        return found

    def computes_sizes(self, node: NodeProto) -> bool:
        """Such arithmetic stays in float32, since float16 cannot count past 2,048."""
        if node.op_type in ("Shape", "Size"):
            return True
        computed = [name for name in node.input if name and name not in self.constants]
        reads_table = node.op_type.startswith("Gather") and node.input[0] in self.constants
        makes_data = reads_table or node.op_type in ("If", "Loop", "Scan", "ConstantOfShape")
        return bool(computed) and self.sizes.issuperset(computed) and not makes_data

    def schema(self, node: NodeProto) -> onnx.defs.OpSchema | None:
        """None for a node that stays in float32 as a whole."""
        if self.computes_sizes(node):
            self.sizes.update(node.output)
            if node.op_type not in ("Shape", "Size"):
                return None
        if node.domain not in ("", "ai.onnx") or node.op_type in _STAYS_WIDE:
            return None
        has_schema = onnx.defs.has(node.op_type, self.opset)
        return onnx.defs.get_schema(node.op_type, self.opset) if has_schema else None

    def convert(self, graph: GraphProto, outer: ChainMap[str, str]) -> None:
        """`outer` has each float32 value in scope, with the name of its float32 form or ""."""
        wide = outer.new_child()
        declared = (*graph.input, *graph.value_info, *graph.output)
        floats = {x.name for x in declared if (e := _element(x.type)) and e.elem_type == _WIDE}
        wide.update({x.name: "" for x in graph.input if x.name in floats})
        originals = [x for x in graph.initializer if x.data_type == _WIDE]
        wide.update(
            {x.name: "" if x.name in wide.maps[0] else self.fresh(x.name) for x in originals}
        )

        nodes: list[NodeProto] = []
        for node in graph.node:
            schema = self.schema(node)
            for index, name in enumerate(node.input):
                if name in wide and not (schema and _allows_float16(schema, schema.inputs, index)):
                    if not wide[name]:
                        wide[name] = self.fresh(name)
                        nodes.append(helper.make_node("Cast", [name], [wide[name]], to=_WIDE))
                    node.input[index] = wide[name]
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    self.convert(attribute.g, wide)
            nodes.append(node)
            for index, name in enumerate(node.output):
                if name not in floats:
                    continue
                if schema and _allows_float16(schema, schema.outputs, index):
                    wide[name] = ""
                    _make_narrow(node, schema)
                else:
                    wide[name] = node.output[index] = self.fresh(name)
                    nodes.append(helper.make_node("Cast", [wide[name]], [name], to=_NARROW))
        nodes = [NodeProto.FromString(node.SerializeToString()) for node in nodes]
        del graph.node[:]
        graph.node.extend(nodes)

        read = {name for g in graphs(graph) for node in g.node for name in node.input}
        for tensor in originals:
            if wide[tensor.name] in read and tensor.name not in {x.name for x in graph.input}:
                graph.initializer.add().CopyFrom(tensor)
                graph.initializer[-1].name = wide[tensor.name]
            _convert_tensor(tensor, _NARROW)
        _convert_signature(graph, _WIDE, _NARROW)


def _make_narrow(node: NodeProto, schema: onnx.defs.OpSchema) -> None:
    """Some operators give float32 unless an attribute says otherwise."""
    given = {attribute.name for attribute in node.attribute}
    for name in _TYPE_ATTRIBUTES:
        if name in schema.attributes and name not in given:
            node.attribute.append(helper.make_attribute(name, _WIDE))
    if node.op_type == "ConstantOfShape" and not given:
        zero = numpy_helper.from_array(np.zeros(1, np.float32))
        node.attribute.append(helper.make_attribute("value", zero))
    _convert_attributes(node, _WIDE, _NARROW)


def _add_missing_types(model: ModelProto) -> None:
    """shapec leaves some values unannotated for the runtime's sake, so onnx gives their types."""
    typed = onnx.shape_inference.infer_shapes(LightModel(model).data)
    for graph, other in zip(graphs(model.graph), graphs(typed.graph)):
        del graph.value_info[:]
        graph.value_info.extend((*other.value_info, *other.input, *other.output))
        known = {x.name for x in (*other.output, *other.value_info) if x.type.WhichOneof("value")}
        for name in (name for node in graph.node for name in node.output):
            if name and name not in known:
                raise UsageError(f"cannot convert to float16: the type of {name!r} is unknown")


def to_float16(model: ModelProto) -> None:
    """Narrows every float32 value, those of the interface too. An operator that does not take
    float16 gets Casts around it. The model must be annotated, and have neither functions nor
    Constant nodes. It loses its annotations, and may be left with unused nodes."""
    _add_missing_types(model)
    _Narrowing(model).convert(model.graph, ChainMap())
