"""Largest sizes and memory plans."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Unpack

from . import _core
from ._lazy import cached_property
from ._options import BoundOptions
from ._report import Report
from ._source import Model, Source


@dataclass(frozen=True)
class BoundedValue:
    """How large a value can be, and where it lies. None is no limit, or an unknown rank."""

    name: str
    max_shape: tuple[int | None, ...] | None
    max_bytes: int | None
    offset: int | None
    """None outside the arena."""
    shares: str | None
    """The value whose memory it uses, if that is not its own."""


class Bounds(Report):
    """A plan that puts every value in one arena. A count of bytes is None past 64 bits."""

    def __init__(self, source: Source, handle: _core.Handle) -> None:
        super().__init__(lambda flags: _core.bounds_view(source.verified(handle), flags))
        self._handle = handle
        peak, arena, scratch, node, unplanned, weights, inputs, fits = _core.bounds_totals(handle)
        self.peak_bytes = peak
        """The most that is live at once."""
        self.peak_node = node or None
        self.arena_bytes = arena
        """What the plan needs: at least the peak."""
        self.scratch_bytes = scratch
        """For the inside of functions and subgraphs, beside the arena."""
        self.weight_bytes = weights
        self.input_bytes = inputs
        self.fits_arena = fits
        """With `arena=`: True, False if no plan can fit, or None if the search gave up."""
        self.unplanned_count = unplanned
        """How many values need a buffer but have no limit. The byte counts leave them out."""

    @cached_property
    def values(self) -> Mapping[str, BoundedValue]:
        """The inputs, the weights and the outputs of the top-level nodes, by name."""
        return {
            name: BoundedValue(
                name, None if shape is None else tuple(shape), size, offset, shares or None
            )
            for name, shape, size, offset, shares in _core.bounds_values(self._handle)
        }


class Fit(Bounds):
    """The bounds up to the largest value of a symbol that fits."""

    def __init__(self, source: Source, handle: _core.Handle, largest: int | None) -> None:
        super().__init__(source, handle)
        self.largest = largest
        """None if every value fits."""


def bound(model: Model, **options: Unpack[BoundOptions]) -> Bounds:
    """The largest size of every value over the ranges in `dims`, peak memory, and a buffer plan."""
    source = Source(model, options, BoundOptions)
    return Bounds(source, _core.bound(_core.analyze(source.handle, source.options), source.options))


def fit(model: Model, symbol: str, budget_bytes: int, **options: Unpack[BoundOptions]) -> Fit:
    """Finds the largest value of a symbol for which the arena, the scratch space, the weights and
    the inputs fit in the budget. Raises ConflictError if there is none."""
    source = Source(model, options, BoundOptions)
    return Fit(source, *_core.fit(source.handle, source.options, symbol, budget_bytes))
