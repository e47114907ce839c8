"""A shapec environment that follows what one of PyTorch's ShapeEnvs knows."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import sympy

from .. import _core
from .._env import ShapeEnv
from .._errors import ConflictError
from .._expr import Condition, Size
from ._translate import Term, Translator, UnmodelledError

TorchEnv: TypeAlias = Any
Limits: TypeAlias = "tuple[int | None, int | None]"

# PyTorch traces each input size as if it were at least this, but an exported program does not
# refuse smaller ones.
TRACED_LEAST = 2


def limits_of(torch_range: Any) -> Limits:
    low, high = (
        int(end) if end.is_Integer and abs(end) < 2**62 else None
        for end in (torch_range.lower, torch_range.upper)
    )
    return low, high


def facts_of(env: TorchEnv) -> Iterator[Term]:
    """All that a traced program checks before it relies on it."""
    yield from (guard.expr for guard in env.guards)
    for asserts in env.deferred_runtime_asserts.values():
        yield from (item.expr for item in asserts)


def is_traced_size(env: TorchEnv, symbol: Term) -> bool:
    """Whether the symbol's minimum is one that no run checks."""
    least = limits_of(env.var_to_range[symbol])[0]
    return symbol in env.backed_var_to_val and least is not None and 0 < least <= TRACED_LEAST


class Symbols:
    """A shapec environment over PyTorch's symbols, with given limits and no facts yet."""

    def __init__(
        self, env: TorchEnv, limits: Callable[[Term], Limits], name: Callable[[Term], str] = str
    ) -> None:
        self.own = ShapeEnv()
        self.sizes: dict[Term, Size] = {}
        self._torch_env = weakref.ref(env)
        self._limits = limits
        self._name = name
        self._translate = Translator(self.own._algebra, self._add_symbol, self._is_size)

    @property
    def env(self) -> TorchEnv:
        return self._torch_env()

    def _is_size(self, symbol: Term) -> bool:
        return symbol in self.env.backed_var_to_val or symbol in self.env.size_like

    def _add_symbol(self, symbol: Term) -> int:
        torch_range = self.env.var_to_range.get(symbol)
        example = self.env.backed_var_to_val.get(symbol, sympy.S.Zero)
        # The example of a jagged size is not a number.
        if torch_range is None or not torch_range.is_int or not sympy.sympify(example).is_Integer:
            raise UnmodelledError
        low, high = self._limits(symbol)
        self.sizes[symbol] = self.own.input(self._name(symbol), min=low, max=high)
        return self.sizes[symbol]._expr

    def size(self, term: Term) -> Size | int:
        return self.own._algebra.size(self._translate(term))

    def condition(self, term: Term) -> Condition:
        return Condition(self.own._algebra, self._translate(term))

    def assume(self, term: Term) -> None:
        """A fact that is not modelled is left out. A contradiction raises ConflictError."""
        with contextlib.suppress(UnmodelledError):
            self.own.check(self.condition(term))

    def decide(self, term: Term) -> Term | None:
        """The term's one value, as SymPy's truth value or integer, or None."""
        try:
            expr = self._translate(term)
        except UnmodelledError:
            return None
        handle = self.own._algebra.handle
        if term.is_Relational or term.is_Boolean:
            truth = _core.condition_prove(handle, expr)
            return None if truth is None else sympy.sympify(truth)
        low, high = _core.expr_range(handle, expr)
        return sympy.Integer(low) if low == high else None


class Mirror(Symbols):
    """Takes in PyTorch's ranges, guards, deferred asserts and replacements as they come.

    `least` stands in for the minimum of each input size that no run checks.
    """

    def __init__(self, env: TorchEnv, least: int) -> None:
        super().__init__(env, self._current_limits)
        self._least = least
        self._ranges: dict[Term, Any] = {}
        self._facts: set[Term] = set()
        self._replacements: dict[Term, Term] = {}
        self._version: object = None
        self._is_contradictory = False

    def _current_limits(self, symbol: Term) -> Limits:
        self._ranges[symbol] = self.env.var_to_range[symbol]
        low, high = limits_of(self._ranges[symbol])
        if low is not None and is_traced_size(self.env, symbol):
            low = min(low, self._least)
        return low, high

    def _follow_range(self, symbol: Term) -> bool:
        old, new = self._ranges.get(symbol), self.env.var_to_range.get(symbol)
        if old is None or old is new:
            return True
        if new is None or not new.issubset(old):
            return False
        low, high = self._current_limits(symbol)
        if low is not None:
            self.own.check(self.sizes[symbol] >= low)
        if high is not None:
            self.own.check(self.sizes[symbol] <= high)
        return True

    def _follow_facts(self) -> bool:
        facts = dict.fromkeys(facts_of(self.env))
        if (
            not self._facts <= facts.keys()
            or not self._replacements.keys() <= self.env.replacements.keys()
        ):
            return False
        for symbol, value in self.env.replacements.items():
            if self._replacements.get(symbol) is not value:
                self._replacements[symbol] = value
                self.assume(sympy.Eq(symbol, value, evaluate=False))
        for fact in facts:
            if fact not in self._facts:
                self._facts.add(fact)
                self.assume(fact)
        return all(map(self._follow_range, list(self._ranges)))

    def follow(self, term: Term) -> bool:
        """Catches up, before a question about the term. False if PyTorch has taken something back,
        so that a new mirror is needed."""
        env = self.env
        version = (env._version_counter, len(env.guards), len(env.replacements))
        try:
            if version != self._version and not self._follow_facts():
                return False
            self._version = version
            return all(map(self._follow_range, term.free_symbols))
        except ConflictError:
            self._is_contradictory = True
            return True

    def decide(self, term: Term) -> Term | None:
        return None if self._is_contradictory else super().decide(term)
