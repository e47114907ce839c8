"""A replacement for `torch.fx.passes.pass_manager`, on shapec's pass manager. It needs no PyTorch.

A pass is any callable from an object to an object. A constraint is a callable that says whether
its first argument, a pass, may come before its second.
"""

from __future__ import annotations

import functools
import inspect
import logging
from collections.abc import Callable, Container
from typing import Any, Concatenate, ParamSpec, Self, TypeAlias, TypeVar

from . import _core
from ._errors import Error, UsageError

__all__ = [
    "PassManager",
    "ScheduleError",
    "inplace_wrapper",
    "log_hook",
    "loop_pass",
    "these_before_those_pass_constraint",
    "this_before_that_pass_constraint",
]

Pass: TypeAlias = Callable[[Any], Any]
Constraint: TypeAlias = Callable[[Pass, Pass], bool]
_T = TypeVar("_T")
_P = ParamSpec("_P")

logger = logging.getLogger(__name__)


class ScheduleError(Error, RuntimeError):
    """The order of the passes breaks a constraint, or no order meets them all."""


def _name(step: Pass) -> str:
    return getattr(step, "__name__", None) or repr(step)


class PassManager:
    """A list of passes, and the constraints on their order. Calling it runs them on an object."""

    _validated = False

    def __init__(
        self, passes: list[Pass] | None = None, constraints: list[Constraint] | None = None
    ) -> None:
        self.passes = passes or []
        self.constraints = constraints or []

    @classmethod
    def build_from_passlist(cls, passes: list[Pass]) -> Self:
        """A manager of these passes, without constraints."""
        return cls(passes)

    def add_pass(self, _pass: Pass) -> None:
        """Adds a pass at the end."""
        self.passes.append(_pass)
        self._validated = False

    def add_constraint(self, constraint: Constraint) -> None:
        """Adds a constraint. It is checked before the next run."""
        self.constraints.append(constraint)
        self._validated = False

    def remove_pass(self, _passes: Container[str] | None) -> None:
        """Removes every pass that has one of these names."""
        self._set_passes([step for step in self.passes if _name(step) not in (_passes or ())])

    def replace_pass(self, _target: Pass, _replacement: Pass) -> None:
        """Replaces every pass that has the target's name."""
        name = _name(_target)
        self._set_passes([_replacement if _name(step) == name else step for step in self.passes])

    def validate(self) -> None:
        """Raises ScheduleError, naming the two passes, if the order breaks a constraint."""
        if not self._validated:
            self._schedule(_core.passes_validate)

    def solve(self) -> None:
        """Reorders the passes to meet the constraints. A cycle raises ScheduleError."""
        self._schedule(_core.passes_solve)

    def __call__(self, source: Any) -> Any:
        """Validates, then gives each pass the result of the one before."""
        self.validate()
        passes = list(self.passes)

        def run(index: int) -> None:
            nonlocal source
            source = passes[index](source)

        # A context of its own, since a pass may wait for a thread that uses this thread's.
        _core.passes_run(_core.context_new(), tuple(map(_name, passes)), run)
        return source

    def _set_passes(self, passes: list[Pass]) -> None:
        self.passes = passes
        self._validated = False

    def _schedule(self, action: Callable[..., list[int]]) -> None:
        passes = list(self.passes)

        def allows(earlier: int, later: int) -> bool:
            return all(allow(passes[earlier], passes[later]) for allow in self.constraints)

        try:
            order = action(_core.context_new(), tuple(map(_name, passes)), allows)
        except UsageError as error:
            raise ScheduleError(f"pass schedule constraint violated: {error}") from None
        if order != sorted(order):
            self.passes = [passes[index] for index in order]
        self._validated = True


def this_before_that_pass_constraint(this: Pass, that: Pass) -> Constraint:
    """Forbids `that` anywhere before `this`. It holds if either is absent."""
    return lambda earlier, later: (earlier, later) != (that, this)


def these_before_those_pass_constraint(these: Pass, those: Pass) -> Constraint:
    """The same, but it also recognises the passes inside wrappers such as `loop_pass`."""
    allows = this_before_that_pass_constraint(these, those)
    return lambda earlier, later: allows(inspect.unwrap(earlier), inspect.unwrap(later))


def inplace_wrapper(fn: Callable[Concatenate[_T, _P], Any]) -> Callable[Concatenate[_T, _P], _T]:
    """Makes a pass of a function that changes its argument, whatever it returns."""

    def in_place(subject: _T, /, *arguments: _P.args, **keywords: _P.kwargs) -> _T:
        fn(subject, *arguments, **keywords)
        return subject

    return functools.update_wrapper(in_place, fn)


def log_hook(fn: Callable[_P, _T], level: int = logging.INFO) -> Callable[_P, _T]:
    """The same pass, logging each result to the logger `shapec.passes`."""

    def logged(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        result = fn(*arguments, **keywords)
        logger.log(level, "%s returned %s", _name(fn), result)
        return result

    return functools.update_wrapper(logged, fn)


def loop_pass(
    base_pass: Callable[[_T], _T],
    n_iter: int | None = None,
    predicate: Callable[[_T], bool] | None = None,
) -> Callable[[_T], _T]:
    """A pass that repeats another: `n_iter` times, or while `predicate` holds. Give exactly one."""
    if (n_iter is None) == (predicate is None):
        raise AssertionError("loop_pass takes exactly one of n_iter and predicate")

    def looped(subject: _T) -> _T:
        if n_iter is not None and n_iter < 1:
            raise RuntimeError(f"loop_pass needs a positive n_iter, not {n_iter}")
        done = 0
        while predicate(subject) if predicate else done != n_iter:
            subject = base_pass(subject)
            done += 1
        return subject

    return functools.update_wrapper(looped, base_pass)
