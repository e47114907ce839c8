"""ONNX ModelProto objects. onnx is never imported: if the caller has one, it already is."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, TypeGuard

if TYPE_CHECKING:
    from onnx import ModelProto, TensorProto

_LARGE = 1 << 16  # Elements. No shape depends on the contents of a weight this large.
_INDEX_TYPES = (6, 7)  # INT32 and INT64, whose least and greatest elements may give conditions.
_EXTERNAL = 1


def is_model_proto(model: object) -> TypeGuard[ModelProto]:
    return isinstance(model, getattr(sys.modules.get("onnx"), "ModelProto", ()))


def _is_heavy(tensor: TensorProto) -> bool:
    return math.prod(tensor.dims) >= _LARGE and tensor.data_type not in _INDEX_TYPES


def _copy_fields(source: Any, target: Any, skipped: str) -> None:
    for field, value in source.ListFields():
        if field.name == skipped:
            continue
        if isinstance(value, int | str | bytes):
            setattr(target, field.name, value)
        else:
            getattr(target, field.name).MergeFrom(value)


def _field_header(number: int, size: int) -> bytes:
    header = bytearray([number << 3 | 2])
    while size >= 0x80:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size])


def serialized(model: ModelProto) -> bytes:
    """A model's bytes with all its weights. Protobuf itself would stop at 2 GB."""
    outer, graph = type(model)(), type(model.graph)()
    _copy_fields(model, outer, skipped="graph")
    _copy_fields(model.graph, graph, skipped="initializer")
    pieces = [graph.SerializeToString()]
    for tensor in model.graph.initializer:
        data = tensor.SerializeToString()
        pieces += [_field_header(graph.INITIALIZER_FIELD_NUMBER, len(data)), data]
    header = _field_header(outer.GRAPH_FIELD_NUMBER, sum(map(len, pieces)))
    return b"".join([outer.SerializeToString(), header, *pieces])


class LightModel:
    """A model's bytes without its large weights: they would take time, and protobuf cannot
    serialize more than 2 GB."""

    def __init__(self, model: ModelProto) -> None:
        self._class = type(model)
        self._weights: dict[str, TensorProto] = {}  # By the location that their stubs name.
        is_heavy = any(map(_is_heavy, model.graph.initializer))
        light = self._without_weights(model) if is_heavy else model
        self.data: bytes = light.SerializeToString()

    def _without_weights(self, model: ModelProto) -> ModelProto:
        light = self._class()
        _copy_fields(model, light, skipped="graph")
        _copy_fields(model.graph, light.graph, skipped="initializer")
        for tensor in model.graph.initializer:
            if _is_heavy(tensor):
                location = f"shapec-weight-{len(self._weights)}"
                self._weights[location] = tensor
                stub = light.graph.initializer.add(name=tensor.name, dims=tensor.dims)
                stub.data_type = tensor.data_type
                stub.data_location = _EXTERNAL
                stub.external_data.add(key="location", value=location)
            else:
                light.graph.initializer.append(tensor)
        return light

    def restore(self, data: bytes) -> ModelProto:
        """The ModelProto for bytes derived from these, with the weights put back."""
        model: ModelProto = self._class.FromString(data)
        for tensor in model.graph.initializer if self._weights else ():
            if tensor.external_data and tensor.external_data[0].value in self._weights:
                name = tensor.name
                tensor.CopyFrom(self._weights[tensor.external_data[0].value])
                tensor.name = name
        return model
