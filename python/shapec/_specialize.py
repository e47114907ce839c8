"""Smaller graphs for given inputs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from . import _core
from ._analysis import Analysis
from ._options import Options, as_names
from ._report import Report
from ._source import Model, Source


class Specialized(Analysis):
    """The analysis of a specialized graph. `save`, `to_bytes` and `to_onnx` give that graph."""

    @property
    def changes(self) -> Report:
        """How many nodes of each operator there were, and are now."""
        return Report(lambda flags: _core.specialize_view(self._source.handle, self._handle, flags))


def add_cut(source: Source, inputs: str | Iterable[str], outputs: str | Iterable[str]) -> None:
    """A string is one name, whatever it holds."""
    for names, is_input in ((inputs, True), (outputs, False)):
        for name in (names,) if isinstance(names, str) else names:
            _core.options_cut(source.options, name, is_input)


def specialize(
    model: Model,
    *,
    passes: str | Iterable[str] | None = None,
    skip: str | Iterable[str] = (),
    inline_functions: bool = False,
    cut_inputs: str | Iterable[str] = (),
    cut_outputs: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Specialized:
    """A smaller ONNX or TorchScript graph that computes the same for the inputs that the options
    allow: size arithmetic is folded, and decided branches are pruned. The model is not changed.

    `passes` names the passes to run in place of the default ones, and `skip` those to leave out.
    `inline_functions` first replaces each call of a model's own function by its body.
    `cut_inputs` and `cut_outputs` name values of an ONNX graph at which the result starts and ends.
    """
    source = Source(model, options)
    add_cut(source, cut_inputs, cut_outputs)
    defaults = [name for name, is_default in _core.graph_pass_list() if is_default]
    skipped = as_names(skip)
    for name in skipped:
        _core.graph_passes_new(source.handle, (name,))  # Refuses a misspelt one.
    wanted = ("inline-functions",) * inline_functions + as_names(
        defaults if passes is None else passes
    )
    names = tuple(name for name in wanted if name not in skipped)
    manager = _core.graph_passes_new(source.handle, names)
    return Specialized(source, _core.specialize(source.handle, source.options, manager))
