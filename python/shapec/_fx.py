"""A live ExportedProgram or fx.GraphModule as an archive, with its signature and its guards."""

from __future__ import annotations

import contextlib
import importlib
import json
import operator
from typing import Any

from ._fx_archive import GraphWriter, Json, archive_bytes, example_of

# The reader uses the elements of constants up to these sizes.
_MOST_ELEMENTS, _MOST_INTEGERS = 128, 1 << 16


def _placeholders(module: Any) -> list[Any]:
    return list(module.graph.find_nodes(op="placeholder"))


def _input_sizes(torch: Any, module: Any) -> list[Any]:
    """The symbolic sizes of the inputs, and the inputs that are symbolic integers."""
    values = [example_of(node) for node in _placeholders(module)]
    sizes = [size for x in values for size in (x.shape if isinstance(x, torch.Tensor) else [x])]
    return [size for size in sizes if isinstance(size, torch.SymInt)]


def dim_names(torch: Any, program: Any) -> dict[str, str]:
    """The names that the user's Dims gave to an ExportedProgram's symbols: {"s77": "batch"}."""
    names = dict(program.graph_module.meta.get("custom", {}).get("dim_names", {}))
    for size in _input_sizes(torch, program.graph_module):
        environment = size.node.shape_env
        for symbol in size.node.expr.free_symbols:
            for source in environment.var_to_sources.get(symbol, []):
                text = source.name() if callable(source.name) else source.name
                # The root of a derived Dim that no axis has is a source of its own name.
                name = environment.source_name_to_debug_name.get(text, text)
                if name.isidentifier():
                    names.setdefault(str(symbol), name)
    return names


def _range(bounds: Any) -> Json:
    ends = {"min_val": bounds.lower, "max_val": bounds.upper}
    return {key: int(end) if end.is_Integer else None for key, end in ends.items()}


def _document(writer: GraphWriter, specs: list[Json]) -> Json:
    """`specs` describe the placeholders. What the graph reads from its module is a weight."""
    given = iter(specs)
    weights = [{"as_tensor": {"name": name}} for name in writer.attributes]
    specs = [{"parameter": {}} if x in weights else next(given) for x in writer.graph["inputs"]]
    return {"graph_module": {"graph": writer.graph, "signature": {"input_specs": specs}}}


def _user_input(writer: GraphWriter, node: Any) -> Json:
    """An argument that is a plain number, a string or None was fixed by tracing."""
    value = example_of(node)
    if value is None or isinstance(value, bool | int | float | str):
        return {"constant_input": {"name": node.name, "value": writer.argument(value)}}
    return {"user_input": {}}


def _input_spec(writer: GraphWriter, node: Any, spec: Any) -> Json:
    if spec.kind.name == "USER_INPUT":
        return _user_input(writer, node)
    if spec.kind.name == "CONSTANT_TENSOR":
        return {"tensor_constant": {"tensor_constant_name": spec.target}}
    return {spec.kind.name.lower(): {"buffer_name": spec.target, "persistent": spec.persistent}}


def _has_useful_elements(torch: Any, value: Any) -> bool:
    if type(value) is not torch.Tensor or value.is_meta or value.layout != torch.strided:
        return False
    is_integer = value.dtype in (torch.int32, torch.int64)
    return not value.is_quantized and 0 < value.numel() <= (
        _MOST_INTEGERS if is_integer else _MOST_ELEMENTS
    )


def _call_signature(torch: Any, program: Any) -> Json:
    """The tree of the arguments, by which guards name them. Some containers have no such form."""
    signature = program.module_call_graph[0].signature
    try:
        tree = torch.utils._pytree.treespec_dumps(signature.in_spec)
    except (NotImplementedError, TypeError):
        return {}
    return {"in_spec": tree, "forward_arg_names": signature.forward_arg_names}


def exported_program(torch: Any, program: Any) -> bytes:
    writer = GraphWriter(torch, program.graph_module)
    signature = program.graph_signature
    inputs = zip(_placeholders(program.graph_module), signature.input_specs, strict=True)
    document = _document(writer, [_input_spec(writer, node, spec) for node, spec in inputs])
    document["graph_module"] |= {
        "module_call_graph": [{"signature": _call_signature(torch, program)}],
        "metadata": {"custom": json.dumps({"dim_names": dim_names(torch, program)})},
    }
    ranges = program.range_constraints.items()
    document["range_constraints"] = {str(size): _range(bounds) for size, bounds in ranges}
    document["guards_code"] = getattr(program, "_guards_code", [])
    mutated = set(signature.buffers_to_mutate.values())
    constants = {
        name: value
        for name, value in program.constants.items()
        if name not in mutated and _has_useful_elements(torch, value)
    }
    return archive_bytes(torch, document, constants)


def _is_lowered(torch: Any, module: Any) -> bool:
    """Whether all that it computes on tensors is a call of an ATen or a higher-order operator."""

    def is_plain(node: Any) -> bool:
        if node.op != "call_function":
            return node.op not in ("call_method", "call_module")
        if isinstance(node.target, torch._ops.OperatorBase):
            return "val" in node.meta or not node.users
        if node.target is operator.getitem:
            return isinstance(example_of(node.args[0]), list | tuple)
        values = [example_of(each) for each in [node, *node.all_input_nodes]]
        return not any(each is None or isinstance(each, torch.Tensor) for each in values)

    return all(is_plain(node) for node in module.graph.nodes)


def _detached(example: Any) -> Any:
    """A copy, so that a change in place does not reach the caller's example."""
    copy = example.detach().requires_grad_(example.requires_grad)
    if getattr(example, "item_memo", None) is not None:  # Dynamo passes a float as such a tensor.
        copy.item_memo = example.item_memo
    return copy


def _lowered(torch: Any, module: Any) -> Any:
    """Traces a graph of Python calls, such as Dynamo's, again on its own fake inputs."""
    make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
    traceback = importlib.import_module("torch.fx.traceback")
    placeholders = _placeholders(module)
    examples = [example_of(node) for node in placeholders]
    mode = next((x.fake_mode for x in examples if hasattr(x, "fake_mode")), None)
    with contextlib.ExitStack() as stack:
        stack.enter_context(traceback.preserve_node_meta())
        stack.enter_context(torch._guards.tracing(None))  # A backend's has another fake mode.
        if mode:
            stack.callback(setattr, mode, "allow_non_fake_inputs", mode.allow_non_fake_inputs)
            mode.allow_non_fake_inputs = True  # The module may hold real weights.
            stack.enter_context(mode)
        if mode and mode.shape_env:  # The caller's compilation must not gain guards or symbols.
            stack.enter_context(mode.shape_env.suppress_guards())
            stack.enter_context(mode.shape_env.ignore_fresh_unbacked_symbols())
        copies = [_detached(x) if torch.is_tensor(x) else x for x in examples]
        lowered = make_fx(lambda *inputs: torch.fx.Interpreter(module).run(*inputs))(*copies)
    for node, original in zip(_placeholders(lowered), placeholders, strict=True):
        node.name, node.meta["val"] = original.name, example_of(original)
    return lowered


def _guards(torch: Any, module: Any) -> list[str]:
    """What the graph was traced under, in terms of its input symbols."""
    sizes = _input_sizes(torch, module)
    if not sizes:
        return []
    environment = sizes[0].node.shape_env
    symbols = {symbol for size in sizes for symbol in size.node.expr.free_symbols}
    printer = importlib.import_module("torch.utils._sympy.printers").PythonPrinter()
    conditions = [environment.replace(guard.expr) for guard in environment.guards]
    guards = [
        printer.doprint(each)
        for each in conditions
        if each.free_symbols and each.free_symbols <= symbols
    ]
    for symbol in sorted(symbols & environment.var_to_range.keys(), key=str):
        ends = _range(environment.var_to_range[symbol])
        limits = [(">=", ends["min_val"]), ("<=", ends["max_val"])]
        guards += [f"{symbol} {sign} {end}" for sign, end in limits if end is not None]
    return guards


def graph_module(torch: Any, module: Any) -> bytes | None:
    """None if tracing left no examples of the inputs, as `torch.fx.symbolic_trace` does not."""
    if not all({"val", "example_value"} & node.meta.keys() for node in _placeholders(module)):
        return None
    if not _is_lowered(torch, module):
        module = _lowered(torch, module)
    writer = GraphWriter(torch, module)
    document = _document(writer, [_user_input(writer, node) for node in _placeholders(module)])
    return archive_bytes(torch, document | {"guards_code": _guards(torch, module)}, {})
