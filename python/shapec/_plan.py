"""The plan cache."""

from __future__ import annotations

import weakref
from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple, Unpack

from . import _core
from ._analysis import Analysis
from ._lazy import cached_property
from ._options import Options, as_names, tensor_facts
from ._source import Model, Source


def _row(argument: Any) -> _core.ArgumentRow:
    if argument is None:
        return _core.KIND_NONE, None, None, False, b"", 0
    if isinstance(argument, int):
        return _core.KIND_SCALAR, None, None, False, b"", argument
    if argument is ... or isinstance(argument, float | str | list | tuple | dict):
        return _core.KIND_UNKNOWN, None, None, False, b"", 0
    dtype, shape, device, requires_grad = tensor_facts(argument)
    return _core.KIND_TENSOR, dtype, device, requires_grad, array("q", shape).tobytes(), 0


class PlanCounters(NamedTuple):
    """How a PlanCache has fared. `size` and `capacity` count plans."""

    hits: int
    misses: int
    evictions: int
    size: int
    capacity: int


class Plan:
    """A graph specialized for one kind of arguments. It stays usable after its eviction."""

    def __init__(self, source: Source, handle: _core.Handle) -> None:
        self._source = source
        self._handle = handle
        self.analysis = Analysis(source, _core.plan_analysis(handle))
        """Of the specialized graph; for a read-only format, of the original."""

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.analysis.values)}

    def shapes(
        self, *arguments: Any, names: str | Iterable[str] | None = None
    ) -> dict[str, tuple[int | None, ...] | None]:
        """The shapes of the outputs, or of the named values, for these arguments.

        A size or rank that they do not determine is None. A failed guard is a ConflictError.
        """
        wanted = as_names(
            (value.name for value in self.analysis.outputs) if names is None else names
        )
        indices = tuple(self._indices[name] for name in wanted)
        plan = self._source.verified(self._handle)
        shapes = _core.plan_shapes(plan, tuple(map(_row, arguments)), indices)
        return {name: None if s is None else tuple(s) for name, s in zip(wanted, shapes)}


class PlanCache:
    """A model's plans, by each argument's presence, dtype, rank, device and `requires_grad`.

    The options apply to every plan. When the cache is full, the least recently used plan goes.
    """

    def __init__(self, model: Model, capacity: int = 16, **options: Unpack[Options]) -> None:
        self._source = Source(model, options)
        self._handle = _core.plan_cache_new(self._source.handle, self._source.options, capacity)
        self._plans = weakref.WeakValueDictionary[int, Plan]()

    def get(self, *arguments: Any) -> Plan:
        """Finds or makes the plan for the model's arguments, and tests its guards on them.

        An argument is an array or tensor, None, an int or a bool. `...`, and Python's other plain
        values, leave an input as the model declares it. A failed guard is a ConflictError.
        """
        cache = self._source.verified(self._handle)
        handle, identity = _core.plan_cache_get(cache, tuple(map(_row, arguments)))
        plan = self._plans.get(identity)
        if plan is None:
            plan = self._plans[identity] = Plan(self._source, handle)
        return plan

    @property
    def counters(self) -> PlanCounters:
        """Hits, misses and evictions so far."""
        return PlanCounters(*_core.plan_cache_counters(self._handle))
