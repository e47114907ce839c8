"""ONNX models that were exported at one size, made to take others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, Unpack

from . import _core
from ._analysis import Analysis
from ._errors import ConflictError, UsageError
from ._options import Options
from ._report import Report
from ._source import Model, Source

_PADDINGS = (None, "zeros", "edge", "reflect")  # In the order of shapec_padding.


class RefusedError(ConflictError):
    """The axes cannot be freed safely. The message lists each node at fault."""

    findings: list[dict[str, Any]]
    """Each has a `text`, most a `node`, and some say what `keep` and `follow` would do there."""
    can_free: list[str]
    """The axes that can be freed as the model stands."""


class Generalized(Analysis):
    """The analysis of a generalized model. `save`, `to_bytes` and `to_onnx` give that model."""

    def __init__(self, source: Source, handle: _core.Handle, changes: Report) -> None:
        super().__init__(source, handle)
        self.changes = changes
        """Which nodes were changed, and which sizes the model now accepts."""


def _nodes(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def generalize(
    model: Model,
    *,
    keep: str | Iterable[str] = (),
    follow: str | Iterable[str] = (),
    pad: Literal["zeros", "edge", "reflect"] | None = None,
    **options: Unpack[Options],
) -> Generalized:
    """An ONNX model with its batch freed, or the axes that `inputs` names, as in
    `inputs={"x": ["batch", 3, "height", "width"]}`. The model that is given is not changed.

    Raises RefusedError if rows would mix, or if a constant may have come from a freed size. For
    the nodes that it lists, `keep` says that the constant is one, and `follow` that it was a size.
    `pad` makes a model that needs a minimum or a multiple take any size.
    """
    padding = pad.strip().lower() if isinstance(pad, str) else pad
    if padding not in _PADDINGS:
        raise UsageError(f"pad must be 'zeros', 'edge' or 'reflect', not {pad!r}")
    source = Source(model, options)
    handle = _core.generalize(
        source.handle, source.options, _nodes(keep), _nodes(follow), _PADDINGS.index(padding)
    )
    report = Report(lambda flags: _core.generalization_view(source.verified(handle), flags))
    fields = report.to_dict()
    if fields["findings"]:
        error = RefusedError(repr(report))
        error.findings, error.can_free = fields["findings"], fields["can_free"]
        raise error
    return Generalized(source, _core.generalization_analysis(handle), report)
