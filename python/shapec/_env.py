"""The shape environment."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import SupportsIndex

from . import _core
from ._errors import UndecidedError, UsageError
from ._expr import Algebra, Claim, Condition, Operand, Shape, Size, Sizes, bindings
from ._options import NO_MAX, NO_MIN, limit_ends


def _decided(truth: bool | None, condition: Claim) -> bool:
    if truth is None:
        raise UndecidedError(f"whether {condition} depends on a symbol that has no example")
    return truth


class _GuardingAlgebra(Algebra):
    def __init__(self, handle: _core.Handle, env: _core.Handle) -> None:
        super().__init__(handle)
        self._env = env

    def decide(self, condition: Condition) -> bool:
        return _decided(_core.env_guard(self._env, self.expr_of(condition)), condition)


class ShapeEnv:
    """Symbolic sizes for tracing a program. It answers questions about them, and records what each
    answer relies on. A condition of its sizes that is used as a bool is passed to `guard`.

    Wherever a size or a condition is wanted, text over its symbols will do.
    """

    def __init__(self) -> None:
        self._handle, algebra = _core.env_new(_core.context_new())
        self._algebra = _GuardingAlgebra(algebra, self._handle)
        self._expr = self._algebra.expr_of
        self._input_names: list[str] = []

    def input(
        self, name: str, example: int | None = None, *, min: int | None = 0, max: int | None = None
    ) -> Size:
        """A new symbol for a size that is known before the program runs, with its traced value."""
        expr = _core.env_add(self._handle, name, True, *limit_ends(name, (min, max)), example)
        self._input_names.append(name)
        return Size(self._algebra, expr)

    def data(self, name: str, *, min: int | None = 0, max: int | None = None) -> Size:
        """A new symbol for a size that depends on tensor contents."""
        expr = _core.env_add(self._handle, name, False, *limit_ends(name, (min, max)), None)
        return Size(self._algebra, expr)

    def simplify(self, size: Operand) -> Size | int:
        """The simplest equal size under all that is known."""
        return self._algebra.size(_core.expr_simplify(self._algebra.handle, self._expr(size)))

    def range(self, size: Operand) -> tuple[int | None, int | None]:
        """The tightest limits that can be proved, ends included. None is no limit."""
        low, high = _core.expr_range(self._algebra.handle, self._expr(size))
        return None if low == NO_MIN else low, None if high == NO_MAX else high

    def statically_known(self, condition: Claim) -> bool:
        """Whether the condition follows from what is known. Records nothing."""
        return _core.env_statically_known(self._handle, self._expr(condition))

    def guard(self, condition: Claim, default: bool | None = None) -> bool:
        """Decides a branch: by proof, or else by the examples, which records a guard.

        If neither can, it raises UndecidedError, or gives `default` and records nothing.
        """
        truth = _core.env_guard(self._handle, self._expr(condition))
        return _decided(default if truth is None else truth, condition)

    def guard_size_oblivious(self, condition: Claim) -> bool:
        """`guard`, but first as if each data size were at least 2. That is not recorded, so the
        chosen path must also handle 0 and 1."""
        truth = _core.env_guard_size_oblivious(self._handle, self._expr(condition))
        return _decided(truth, condition)

    def check(self, condition: Claim) -> None:
        """Makes the condition a fact. What cannot be proved of it becomes a guard, or a deferred
        assert if it is about data. A contradiction raises ConflictError and changes nothing."""
        _core.env_check(self._handle, self._expr(condition))

    def reshape(self, shape: Iterable[Operand], target: Iterable[Operand]) -> Shape:
        """The result of PyTorch's `reshape`, which is checked to succeed. One size may be -1."""
        exprs = (tuple(map(self._expr, sizes)) for sizes in (shape, target))
        return Shape(map(self._algebra.size, _core.env_reshape(self._handle, *exprs)))

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        """A `with` block whose facts, guards and asserts are forgotten at its end."""
        _core.env_scope(self._handle, True)
        try:
            yield
        finally:
            _core.env_scope(self._handle, False)

    @property
    def guards(self) -> list[Condition]:
        """The conditions on the inputs that the answers so far rely on, in order."""
        return [Condition(self._algebra, expr) for expr in _core.env_recorded(self._handle, True)]

    @property
    def asserts(self) -> list[Condition]:
        """The conditions on data that the program must test when it runs, in order."""
        return [Condition(self._algebra, expr) for expr in _core.env_recorded(self._handle, False)]

    def guards_hold(self, sizes: Sizes | None = None, /, **more: SupportsIndex) -> bool:
        """Whether the trace serves these values of the input symbols."""
        given = dict(bindings(sizes, more))
        if missing := [name for name in self._input_names if name not in given]:
            raise UsageError(f"no value is given for {missing[0]}")
        return _core.env_guards_hold(self._handle, tuple(given[name] for name in self._input_names))
