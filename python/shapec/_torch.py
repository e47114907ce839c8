"""PyTorch's objects as the bytes of a file. torch is never imported: the caller's already is."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from . import _fx


def serialized(model: object) -> bytes | None:
    """None if the model is not one of PyTorch's graphs."""
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    if isinstance(model, torch.export.ExportedProgram):
        return _fx.exported_program(torch, model)
    if isinstance(model, torch.fx.GraphModule):
        if (archive := _fx.graph_module(torch, model)) is not None:
            return archive
        model = torch.jit.script(model)  # Its inputs have no types, so the caller describes them.
    if isinstance(model, torch.jit.ScriptModule | torch.jit.ScriptFunction):
        return str(_standalone_graph(torch, model)).encode()
    return None


def _nodes(block: Any) -> Iterator[Any]:
    for node in list(block.nodes()):
        yield node
        for inner in node.blocks():
            yield from _nodes(inner)


def _standalone_graph(torch: Any, script: Any) -> Any:
    """A copy of the graph whose text says all that shapec needs."""
    graph = script.inlined_graph.copy()
    for node in _nodes(graph):
        is_constant = node.kind() == "prim::Constant" and node.hasAttribute("value")
        if is_constant and node.kindOf("value") == "t":
            node.output().inferTypeFrom(node.t("value"))
    is_module = isinstance(script, torch.jit.ScriptModule)
    schema = script.forward.schema if is_module else script.schema
    for value, argument in zip(graph.inputs(), schema.arguments):
        value.setDebugName(argument.name)  # `x`, where the graph has `x.1`.
    if is_module:
        _fold_attributes(torch, graph, script._c)
    return graph


def _fold_attributes(torch: Any, graph: Any, module: Any) -> None:
    """Makes constants of the attributes that the graph never sets, and then drops `self`.

    `torch.jit.freeze` would too, but it needs eval mode, and rewrites the graph.
    """
    self = next(graph.inputs())
    objects = {self.unique(): module}
    assigned = {node.s("name") for node in graph.findAllNodes("prim::SetAttr")}
    reads = [node for node in _nodes(graph) if node.kind() == "prim::GetAttr"]
    for node in reads:
        owner = objects.get(node.input().unique())
        if owner is None or node.s("name") in assigned:
            continue
        attribute = owner.getattr(node.s("name"))
        if isinstance(attribute, torch._C.ScriptModule):
            objects[node.output().unique()] = attribute
            continue
        graph.setInsertPoint(node)
        if (constant := _constant(torch, graph, attribute, node.output().type())) is not None:
            node.output().replaceAllUsesWith(constant)
            if not (name := node.output().debugName()).isdigit():
                constant.setDebugName(name)
    for node in reversed(reads):
        if not node.hasUses():
            node.destroy()
    if not self.uses():
        graph.eraseInput(0)


def _constant(torch: Any, graph: Any, value: Any, declared: Any) -> Any:
    """None for a value that has no constant form."""
    if isinstance(value, torch.Tensor):
        constant = graph.insertConstant(value.detach())
        constant.inferTypeFrom(value)
        return constant
    if isinstance(value, list | tuple):
        items = [_constant(torch, graph, item, None) for item in value]
        if declared is None or any(item is None for item in items):
            return None
        kind = "prim::ListConstruct" if isinstance(value, list) else "prim::TupleConstruct"
        return graph.insertNode(graph.create(kind, items)).output().setType(declared)
    is_plain = value is None or isinstance(value, bool | int | float | str)
    return graph.insertConstant(value) if is_plain else None
