"""PyTorch's SymPy terms as shapec's expressions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import sympy
from torch.utils._sympy import functions

from .. import _core
from .._expr import Algebra

Term: TypeAlias = Any  # SymPy has no types.

_FOLDS = {
    sympy.Add: _core.OP_ADD,
    sympy.Mul: _core.OP_MUL,
    sympy.And: _core.OP_AND,
    sympy.Or: _core.OP_OR,
    sympy.Eq: _core.OP_EQ,
    sympy.Ne: _core.OP_NE,
    sympy.Lt: _core.OP_LT,
    sympy.Le: _core.OP_LE,
    sympy.Gt: _core.OP_GT,
    sympy.Ge: _core.OP_GE,
    sympy.Min: _core.OP_MIN,
    sympy.Max: _core.OP_MAX,
    functions.Min: _core.OP_MIN,
    functions.Max: _core.OP_MAX,
    functions.FloorDiv: _core.OP_FLOOR_DIV,
    functions.CleanDiv: _core.OP_FLOOR_DIV,
    functions.PythonMod: _core.OP_MOD,
    sympy.Mod: _core.OP_MOD,
}
_ROUNDINGS = (functions.FloorToInt, functions.CeilToInt, functions.TruncToInt)
_MOST_POWER = 8
_EXACT_IN_FLOAT = 2**53
_MOST_SCALE = 2**10


class UnmodelledError(Exception):
    """A term has no exact counterpart."""


class Translator:
    """Remembers each translation. That stays right as long as the algebra only gains facts."""

    def __init__(
        self, algebra: Algebra, symbol: Callable[[Term], int], is_size: Callable[[Term], bool]
    ) -> None:
        self._handle = algebra.handle
        self._symbol = symbol
        self._is_size = is_size
        self._known: dict[Term, int] = {}

    def __call__(self, term: Term) -> int:
        expr = self._known.get(term)
        if expr is None:
            expr = self._translate(term)
            if not expr:
                raise UnmodelledError  # An overflow, or too large a form.
            self._known[term] = expr
        return expr

    def _apply(self, op: int, left: int, right: int) -> int:
        return _core.expr_apply(self._handle, op, left, right)

    def _number(self, value: int) -> int:
        if not -(2**63) <= value < 2**63:
            raise UnmodelledError
        return _core.expr_constant(self._handle, value)

    def _negated(self, expr: int) -> int:
        return self._apply(_core.OP_SUB, self._number(0), expr)

    def _is_at_least(self, expr: int, least: int) -> bool:
        condition = self._apply(_core.OP_GE, expr, self._number(least))
        return _core.condition_prove(self._handle, condition) is True

    def _select(self, condition: int, then: int, otherwise: int) -> int:
        difference = self._apply(_core.OP_SUB, then, otherwise)
        return self._apply(
            _core.OP_ADD, otherwise, self._apply(_core.OP_MUL, condition, difference)
        )

    def _translate(self, term: Term) -> int:
        kind, args = type(term), term.args
        if kind in _FOLDS:
            return functools.reduce(functools.partial(self._apply, _FOLDS[kind]), map(self, args))
        if term.is_Symbol and term.is_integer:
            return self._symbol(term)
        if term.is_Integer:
            return self._number(int(term))
        if term is sympy.true or term is sympy.false:
            return self._number(bool(term))
        if kind is sympy.Not:
            return self._apply(_core.OP_EQ, self(args[0]), self._number(0))
        if kind is sympy.Abs:
            return self._apply(_core.OP_MAX, self(args[0]), self._negated(self(args[0])))
        if kind is functions.Mod:
            return self._remainder(self(args[0]), self(args[1]), args)
        if kind is functions.ModularIndexing:
            quotient = self._apply(_core.OP_FLOOR_DIV, self(args[0]), self(args[1]))
            return self._remainder(quotient, self(args[2]), args)
        if kind in (sympy.Pow, functions.PowByNatural) and args[1] in range(1, _MOST_POWER + 1):
            factors = [self(args[0])] * int(args[1])
            return functools.reduce(functools.partial(self._apply, _core.OP_MUL), factors)
        if kind is functions.Where:
            return self._select(*map(self, args))
        if kind is sympy.Piecewise and len(args) == 2 and args[1].cond is sympy.true:
            return self._select(self(args[0].cond), self(args[0].expr), self(args[1].expr))
        if kind in _ROUNDINGS:
            return self._rounded(kind, *self._ratio(args[0]))
        raise UnmodelledError

    def _remainder(self, dividend: int, divisor: int, args: tuple[Term, ...]) -> int:
        """PyTorch runs `Mod` and `ModularIndexing` as Python's `%` in some places and as C's in
        others. The two agree only where nothing is negative."""
        if not all(arg.is_nonnegative or self._is_at_least(self(arg), 0) for arg in args):
            raise UnmodelledError
        return self._apply(_core.OP_MOD, dividend, divisor)

    def _rounded(self, kind: type, numerator: int, denominator: int) -> int:
        down = self._apply(_core.OP_FLOOR_DIV, numerator, denominator)
        up = self._negated(self._apply(_core.OP_FLOOR_DIV, self._negated(numerator), denominator))
        if kind is not functions.TruncToInt:
            return down if kind is functions.FloorToInt else up
        return self._select(self._apply(_core.OP_GE, down, self._number(0)), down, up)

    def _ratio(self, term: Term) -> tuple[int, int]:
        """A float that one operation makes from integers, as a fraction. Rounding such a result
        never carries it across an integer."""
        if type(term) in (functions.IntTrueDiv, functions.FloatTrueDiv):
            return self._exact_float(term.args[0]), self._exact_float(term.args[1])
        if type(term) is sympy.Mul and len(term.args) == 2 and term.args[0].is_Float:
            scale = Fraction(float(term.args[0]))
            if max(abs(scale.numerator), scale.denominator) <= _MOST_SCALE:
                scaled = self._exact_float(term.args[1], _EXACT_IN_FLOAT // _MOST_SCALE)
                numerator = self._apply(_core.OP_MUL, scaled, self._number(scale.numerator))
                return numerator, self._number(scale.denominator)
        raise UnmodelledError

    def _exact_float(self, term: Term, limit: int = _EXACT_IN_FLOAT) -> int:
        """An integer that a float holds exactly. Sizes of tensors are taken to be that small."""
        if type(term) is functions.ToFloat:
            term = term.args[0]
        if term.is_Float and float(term).is_integer():
            term = sympy.Integer(int(term))
        expr = self(term)
        is_size = bool(term.free_symbols) and all(map(self._is_size, term.free_symbols))
        if is_size and all(abs(number) < 2**31 for number in term.atoms(sympy.Integer)):
            return expr
        if self._is_at_least(expr, -limit) and self._is_at_least(self._negated(expr), -limit):
            return expr
        raise UnmodelledError
