"""Smaller and faster ONNX models."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from . import _core
from ._options import Options, as_names
from ._proto import is_model_proto, serialized
from ._source import Model, Source
from ._specialize import Specialized, add_cut


def simplify(
    model: Model,
    *,
    skip: str | Iterable[str] = (),
    inline_functions: bool = False,
    cut_inputs: str | Iterable[str] = (),
    cut_outputs: str | Iterable[str] = (),
    largest_fold: int | None = None,
    **options: Unpack[Options],
) -> Specialized:
    """A smaller ONNX model that computes the same up to rounding. On top of what `specialize` does,
    constants are folded, nodes are fused and equal weights are merged. The model is not changed.

    `skip` names passes to leave out. `inline_functions` first replaces each call of a model's own
    function by its body. With `largest_fold`, no fold makes a tensor of more bytes than that.
    `cut_inputs` and `cut_outputs` name the values at which the result starts and ends.
    """
    if largest_fold is not None and largest_fold < 1:
        raise ValueError(f"largest_fold must be at least 1, not {largest_fold}")
    source = Source(serialized(model) if is_model_proto(model) else model, options)
    add_cut(source, cut_inputs, cut_outputs)
    skipped = ",".join(as_names(skip))
    return Specialized(
        source,
        _core.simplify(source.handle, source.options, skipped, inline_functions, largest_fold or 0),
    )
