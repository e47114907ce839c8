"""The result of inference."""

from __future__ import annotations

import functools
import html
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Unpack

from . import _core
from ._context import Path
from ._errors import UsageError
from ._expr import Algebra, Claim, Condition, Size
from ._lazy import cached_property
from ._options import Options
from ._records import NodeCondition, Symbol, Value, symbol_of, value_of
from ._report import Report
from ._source import Model, Source

if TYPE_CHECKING:
    from onnx import ModelProto


class _Values(Mapping[str, Value]):
    """Makes each Value when it is asked for: a graph may have millions."""

    def __init__(self, algebra: Algebra, rows: list[_core.ValueRow]) -> None:
        self._algebra = algebra
        self._rows = {row[0]: row for row in rows}

    def __getitem__(self, name: str) -> Value:
        return value_of(self._algebra, self._rows[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self.values()))}}}"


class Analysis(Report):
    """What holds for a model in every run. `print` shows it as `shapec infer` does."""

    def __init__(self, source: Source, handle: _core.Handle) -> None:
        super().__init__(lambda flags: _core.analysis_view(source.verified(handle), flags))
        self._source = source
        self._unverified = handle
        self._algebra = Algebra(_core.analysis_algebra(handle))

    @property
    def _handle(self) -> _core.Handle:
        return self._source.verified(self._unverified)

    @property
    def format(self) -> str:
        """One of "onnx", "pt2", "torchscript" and "caffe2"."""
        return _core.model_format(self._source.handle)

    @cached_property
    def values(self) -> Mapping[str, Value]:
        """The inputs, the weights and the outputs of the top-level nodes, by name."""
        return _Values(self._algebra, _core.analysis_values(self._handle))

    @cached_property
    def inputs(self) -> list[Value]:
        """The graph's inputs, in order."""
        return [value_of(self._algebra, row) for row in _core.analysis_inputs(self._handle)]

    @cached_property
    def outputs(self) -> list[Value]:
        """The graph's outputs, in order."""
        return [value_of(self._algebra, row) for row in _core.analysis_outputs(self._handle)]

    @cached_property
    def symbols(self) -> Mapping[str, Symbol]:
        """The symbols that sizes are made of, by name."""
        rows = _core.analysis_symbols(self._handle)
        return {row[0]: symbol_of(self._algebra, row) for row in rows}

    @cached_property
    def requires(self) -> list[NodeCondition]:
        """Conditions that every run meets. Sizes that break one are certain to fail."""
        rows = _core.analysis_requirements(self._handle)
        return [NodeCondition(self._algebra, *row) for row in rows]

    @cached_property
    def assumes(self) -> list[NodeCondition]:
        """The degenerate cases that were left out. The shapes hold in runs that meet these."""
        rows = _core.analysis_assumptions(self._handle)
        return [NodeCondition(self._algebra, *row) for row in rows]

    @property
    def warnings(self) -> list[str]:
        """What the command line would print as warnings, such as an operator without a rule."""
        return _core.analysis_warnings(self._handle)

    @property
    def unknown_count(self) -> int:
        """How many values have a rank or size that could not be derived."""
        return _core.analysis_unknown_count(self._handle)

    def size(self, text: str) -> Size | int:
        """A size from an expression over this model's symbols: `analysis.size("past + seq")`."""
        return self._algebra.size(self._algebra.expr_of(text))

    def prove(self, condition: Claim) -> bool | None:
        """True if the condition holds in every run, False if in none, and otherwise None."""
        return Condition(self._algebra, self._algebra.expr_of(condition)).prove()

    def explain(self, value: str) -> Report:
        """Where each size of a value comes from; for an unknown one, where knowledge ends."""
        view = functools.cache(lambda flags: _core.analysis_explain(self._handle, value, flags))
        view(0)  # A name that no value has is refused now.
        return Report(view)

    def to_html(self) -> str:
        """The page that `shapec report` writes."""
        return _core.analysis_html(self._handle)

    def _repr_html_(self) -> str:
        """For notebooks. A frame keeps the page's styles and script to itself."""
        page = html.escape(self.to_html())
        style = "width: 100%; height: 640px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def to_bytes(self) -> bytes:
        """The model with annotations, as ONNX or TorchScript IR."""
        if self._source.proto:
            data: bytes = self.to_onnx().SerializeToString()
            return data
        return _core.analysis_serialize(self._handle)

    def to_onnx(self) -> ModelProto:
        """An ONNX model with annotations, as a new ModelProto."""
        if self.format != "onnx":
            raise UsageError(f"this is a {self.format} model, not an ONNX one")
        data = _core.analysis_serialize(self._handle)
        if self._source.proto:
            return self._source.proto.restore(data)
        import onnx

        return onnx.load_from_string(data)

    def reorder(self) -> tuple[int | None, int | None]:
        """Puts the nodes in an order with a lower peak of memory, in which they are then saved.

        Returns the peak in bytes before and after. The input sizes need limits, from `dims`.
        """
        return _core.analysis_reorder(self._source.verified(self._handle), self._source.options)

    def save(self, path: Path) -> None:
        """Writes the model with annotations. The file appears whole or not at all."""
        if self._source.proto:
            infer(self.to_bytes()).save(path)
        else:
            _core.analysis_save(self._handle, os.fsencode(path))


def infer(model: Model, **options: Unpack[Options]) -> Analysis:
    """Derives every value's type and shape, and the conditions that the input sizes must meet.

    `model` is a path, bytes, an `onnx.ModelProto`, or PyTorch's `ExportedProgram`, `ScriptModule`
    or `ScriptFunction`. Raises ConflictError if no input that the options allow can run.
    """
    source = Source(model, options)
    return Analysis(source, _core.analyze(source.handle, source.options))


def explain(model: Model, value: str, **options: Unpack[Options]) -> Report:
    """`infer`, then `Analysis.explain`."""
    return infer(model, **options).explain(value)
