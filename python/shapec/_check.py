"""Questions with a yes or no answer."""

from __future__ import annotations

from typing import Any, Literal, Unpack

from . import _core
from ._options import Options, options_handle
from ._report import Report
from ._source import Model, Source


class Verdict(Report):
    """Whether a model runs at given sizes. It is true unless they are certain to fail."""

    @property
    def outcome(self) -> Literal["runs", "depends", "fails"]:
        """It "depends" if a condition is left on other sizes, on data, or on unknown shapes."""
        return self._fields["outcome"]  # type: ignore[no-any-return]

    @property
    def failure(self) -> dict[str, Any] | None:
        """The first `node` to fail, and its `condition`."""
        return self._fields["failure"]  # type: ignore[no-any-return]

    @property
    def nearest(self) -> list[dict[str, Any]]:
        """The closest sizes that do run, each as `dims` takes them."""
        return self._fields["nearest"]  # type: ignore[no-any-return]

    @property
    def stale(self) -> list[dict[str, Any]]:
        """Each `value` whose `declared` type disagrees with the `derived` one."""
        return self._fields["stale"]  # type: ignore[no-any-return]

    def __bool__(self) -> bool:
        return self.outcome != "fails"


def check(model: Model, **options: Unpack[Options]) -> Verdict:
    """Whether the model runs at the sizes in `dims`. Failing is a verdict, not an error."""
    source = Source(model, options)
    verdict = _core.check(source.handle, source.options)
    return Verdict(lambda flags: _core.verdict_view(source.verified(verdict), flags))


def prove(condition: str, **options: Unpack[Options]) -> bool | None:
    """True if the condition always holds, False if it never does, and otherwise None.

    Each name in it is an integer, at least 0 unless `dims` says otherwise. `assume` gives facts.
    """
    return _core.prove(options_handle(options), condition)
