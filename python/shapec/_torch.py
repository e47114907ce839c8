"""PyTorch's objects as the bytes of a file. torch is never imported: the caller's already is."""

from __future__ import annotations

import io
import sys
from typing import Any


def serialized(model: object) -> bytes | None:
    """None if the model is not one of PyTorch's graphs."""
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    if isinstance(model, torch.export.ExportedProgram):
        archive = io.BytesIO()
        torch.export.save(model, archive)
        return archive.getvalue()
    if isinstance(model, torch.jit.ScriptModule):
        return _module_graph(torch, model).str(False).encode()  # type: ignore[no-any-return]
    if isinstance(model, torch.jit.ScriptFunction):
        return model.inlined_graph.str(False).encode()  # type: ignore[no-any-return]
    return None


def _module_graph(torch: Any, module: Any) -> Any:
    """The graph of `forward` with the module's attributes as constants."""
    graph = torch._C._freeze_module(module._c).forward.inlined_graph
    for node in graph.findAllNodes("prim::Constant"):  # Freezing a trace erases these types.
        if node.hasAttribute("value") and node.kindOf("value") == "t":
            node.output().inferTypeFrom(node.t("value"))
    return graph
