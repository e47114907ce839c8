"""Work and memory as formulas."""

from __future__ import annotations

from typing import Any, Unpack

from . import _core
from ._expr import Algebra
from ._options import Options
from ._report import Report
from ._source import Model, Source


class Cost(Report):
    """What one run takes. Each count is a `Size`, or an int once the sizes are pinned."""

    def __init__(self, source: Source, handle: _core.Handle) -> None:
        super().__init__(lambda flags: _core.costs_view(source.verified(handle), flags))
        symbols, macs, arithmetic, moved, parameters, weights, peak, cache = _core.costs_totals(
            handle
        )
        algebra = Algebra(symbols)
        self.macs = algebra.size(macs)
        """Multiply-accumulates, in products and convolutions."""
        self.arithmetic = algebra.size(arithmetic)
        """Every other operation on one element."""
        self.moved_bytes = algebra.size(moved)
        """What all nodes read and write."""
        self.parameters = algebra.size(parameters)
        self.weight_bytes = algebra.size(weights)
        self.peak_bytes = algebra.optional_size(peak)
        """The most that is live at once, without weights and inputs. It is None if its formula is
        too long for a `Size`; `to_dict` still has it."""
        self.cache_bytes_per_token = algebra.optional_size(cache)
        """None unless the model is a decoder with a cache."""

    @property
    def nodes(self) -> list[dict[str, Any]]:
        """Each top-level `node`, with its `operator`, first `output` and `macs`."""
        return self._fields["nodes"]  # type: ignore[no-any-return]

    @property
    def operators(self) -> list[dict[str, Any]]:
        """The work of each `operator`, the largest first."""
        return self._fields["operators"]  # type: ignore[no-any-return]

    @property
    def modules(self) -> list[dict[str, Any]]:
        """The work of each `module`, the largest first."""
        return self._fields["modules"]  # type: ignore[no-any-return]

    @property
    def uncounted(self) -> list[dict[str, Any]]:
        """Each `operator` whose work the counts leave out, with its first `node` and a `count`."""
        return self._fields["uncounted"]  # type: ignore[no-any-return]


def cost(model: Model, **options: Unpack[Options]) -> Cost:
    """The work and the memory of one run, as formulas over the sizes that `dims` leaves open."""
    source = Source(model, options)
    return Cost(source, _core.cost(source.handle, source.options))
