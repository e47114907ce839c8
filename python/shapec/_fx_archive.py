"""Writes an FX graph of ATen operators as a .pt2 archive that has no weights.

`torch.export.save` would copy every weight, and refuses some programs, such as those with
`flex_attention`. shapec needs only the graph and the types."""

from __future__ import annotations

import io
import json
import math
import operator
import zipfile
from typing import Any

Json = dict[str, Any]

# The archive's numbers for PyTorch's enumerations.
_COMMON_DTYPES = (
    *("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"),
    *("complex32", "complex64", "complex128", "bool", "bfloat16"),
)
_LATER_DTYPES = (
    *("uint16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"),
    *("float8_e8m0fnu", "uint32", "uint64"),
)
_DTYPES = {
    name: number for number, name in [*enumerate(_COMMON_DTYPES, 1), *enumerate(_LATER_DTYPES, 28)]
}
_MEMORY_FORMATS = {
    "contiguous_format": 1,
    "channels_last": 2,
    "channels_last_3d": 3,
    "preserve_format": 4,
}
_SPARSE, _STRIDED = 1, 7
_IGNORED = {"as_operator": ""}


def _member(value: object) -> str:
    return str(value).removeprefix("torch.")


def example_of(node: Any) -> Any:
    """The fake value that tracing left on a node. Dynamo has its own key for it."""
    return node.meta.get("val", node.meta.get("example_value"))


def _size(size: Any) -> Json:
    return {"as_int": size} if isinstance(size, int) else {"as_expr": {"expr_str": str(size)}}


def _device(device: Any) -> Json:
    return {"type": device.type, "index": device.index}


def _number(value: float) -> float | str:
    return value if math.isfinite(value) else repr(value)


def _tensor_record(tensor: Any) -> Json:
    return {
        "dtype": _DTYPES.get(_member(tensor.dtype), 0),
        "sizes": [_size(size) for size in tensor.shape],
        "requires_grad": tensor.requires_grad,
        "device": _device(tensor.device),
        "layout": _STRIDED if _member(tensor.layout) == "strided" else _SPARSE,
    }


def _module_stack(node: Any) -> str:
    entries = node.meta.get("nn_module_stack") or {}
    return ";".join(f",{path}," for path, _ in entries.values())


class GraphWriter:
    """One graph. `attributes` are the tensors that it reads from its module, by node name."""

    def __init__(self, torch: Any, module: Any) -> None:
        self._torch, self._module = torch, module
        self._arguments: dict[Any, Json] = {}  # For each node, how others refer to its value.
        self.attributes: dict[str, Any] = {}
        tables = ("tensor_values", "sym_int_values", "sym_bool_values", "sym_float_values")
        self.graph: Json = {"inputs": [], "nodes": [], "outputs": []} | {key: {} for key in tables}
        for node in module.graph.nodes:
            if node not in self._arguments:  # Otherwise it takes an item of an earlier result.
                self._add(node)

    def _add(self, node: Any) -> None:
        if node.op == "placeholder":
            self.graph["inputs"].append(self._define([node], node.name, example_of(node)))
        elif node.op == "get_attr":
            self._add_attribute(node, operator.attrgetter(node.target)(self._module))
        elif node.op == "output":
            results = self._torch.utils._pytree.tree_leaves(node.args)
            self.graph["outputs"] = [self.argument(result) for result in results]
        else:
            self._add_call(node)

    def _add_attribute(self, node: Any, value: Any) -> None:
        if isinstance(value, self._torch.Tensor):
            self.attributes[node.name] = value
            self.graph["inputs"].append(self._define([node], node.name, value))
        elif isinstance(value, self._torch.fx.GraphModule):
            graph = GraphWriter(self._torch, value).graph
            self._arguments[node] = {"as_graph": {"name": node.name, "graph": graph}}
        else:
            self._arguments[node] = _IGNORED

    def _add_call(self, node: Any) -> None:
        target, value = node.target, example_of(node)
        schema = target._schema if isinstance(target, self._torch._ops.OpOverload) else None
        names = [each.name for each in schema.arguments] if schema else [""] * len(node.args)
        inputs = [*zip(names, node.args), *node.kwargs.items()]
        arguments = [{"name": name, "arg": self.argument(each)} for name, each in inputs]
        result = self._define([node], node.name, value)
        if schema and not schema.returns:
            outputs = []
        elif isinstance(value, list | tuple) and not (schema and len(schema.returns) == 1):
            outputs = result["as_optional_tensors"]
        else:
            outputs = [result]
        metadata = {"stack_trace": node.stack_trace, "nn_module_stack": _module_stack(node)}
        self.graph["nodes"].append(
            {
                "name": node.name,
                "target": self._target_name(target),
                "inputs": arguments,
                "outputs": outputs,
                "metadata": metadata,
            }
        )

    def _target_name(self, target: Any) -> str:
        if isinstance(target, self._torch._ops.OpOverload):
            return f"torch.ops.{target}"
        if isinstance(target, self._torch._ops.HigherOrderOperator):
            return f"torch.ops.higher_order.{target.__name__}"
        module = getattr(target, "__module__", None) or "python"
        return f"{module.partition('.')[0]}.{getattr(target, '__name__', 'callable')}"

    def _define(self, nodes: list[Any], name: str, value: Any) -> Json:
        """Records a value that all of `nodes` stand for. Its items take the names of their
        readers, since FX reads them with `getitem`."""
        torch = self._torch
        argument: Json
        if isinstance(value, torch.Tensor):
            self.graph["tensor_values"][name] = _tensor_record(value)
            argument = {"as_tensor": {"name": name}}
        elif isinstance(value, list | tuple):
            items = []
            for index, item in enumerate(value):
                readers = [
                    user
                    for node in nodes
                    for user in node.users
                    if user.target is operator.getitem
                    and user.args[1] in (index, index - len(value))
                ]
                called = readers[0].name if readers else f"{name}_unused_{index}"
                items.append(self._define(readers, called, item))
            argument = {"as_optional_tensors": items}
        elif isinstance(value, bool | int | float | torch.SymBool | torch.SymInt | torch.SymFloat):
            kind = type(value).__name__.lower().removeprefix("sym")
            self.graph[f"sym_{kind}_values"][name] = _size(value) if kind == "int" else {}
            argument = {f"as_sym_{kind}": {"as_name": name}}
        else:
            argument = self.argument(value)
        self._arguments |= dict.fromkeys(nodes, argument)
        return argument

    def argument(self, value: Any) -> Json:
        torch = self._torch
        if isinstance(value, torch.fx.Node):
            return self._arguments[value]
        if isinstance(value, list | tuple):
            return self._sequence(list(value))
        if isinstance(value, torch.dtype):
            return {"as_scalar_type": _DTYPES.get(_member(value), 0)}
        if isinstance(value, torch.device):
            return {"as_device": _device(value)}
        if isinstance(value, torch.memory_format):
            return {"as_memory_format": _MEMORY_FORMATS[_member(value)]}
        if isinstance(value, torch.layout):
            return {"as_layout": _STRIDED if value == torch.strided else _SPARSE}
        if isinstance(value, float):
            return {"as_float": _number(value)}
        if value is None:
            return {"as_none": True}
        kinds: dict[type, str] = {bool: "as_bool", int: "as_int", str: "as_string"}
        return {kinds[type(value)]: value} if type(value) in kinds else _IGNORED

    def _sequence(self, items: list[Any]) -> Json:
        if all(type(item) is int for item in items):
            return {"as_ints": items}
        arguments = [self.argument(item) for item in items]
        # The reader takes a list of single values of any kind under this key.
        is_single = [not {"as_graph", "as_optional_tensors"} & each.keys() for each in arguments]
        singles = [each if single else _IGNORED for each, single in zip(arguments, is_single)]
        return {"as_optional_tensors": singles}


def _stored_entry(tensor: Any, path: str) -> Json:
    strides = [_size(math.prod(tensor.shape[axis + 1 :])) for axis in range(tensor.dim())]
    meta = {"strides": strides, "storage_offset": _size(0)}
    return {"path_name": path, "use_pickle": False, "tensor_meta": meta}


def archive_bytes(torch: Any, program: Json, constants: dict[str, Any]) -> bytes:
    """`constants` are the tensors whose elements are kept, by the names that the signature has."""
    config = {}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, (name, tensor) in enumerate(constants.items()):
            dense = tensor.detach().cpu().resolve_conj().resolve_neg().flatten().contiguous()
            archive.writestr(f"data/constants/{number}", bytes(dense.view(torch.uint8).tolist()))
            config[name] = _stored_entry(tensor, str(number))
        archive.writestr(
            "data/constants/model_constants_config.json", json.dumps({"config": config})
        )
        archive.writestr("models/model.json", json.dumps(program))
    return buffer.getvalue()
