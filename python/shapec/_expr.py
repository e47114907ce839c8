"""Sizes and conditions, as Python objects that forward each operator to the library."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, SupportsIndex, TypeAlias, overload

from . import _core
from ._errors import UndecidedError, UsageError
from ._text import printable

Sizes: TypeAlias = "Mapping[str, SupportsIndex]"
Operand: TypeAlias = "Size | SupportsIndex | str"
Values: TypeAlias = "Mapping[str, Operand]"
Claim: TypeAlias = "Condition | bool | str"

_UNKNOWN = 0


def bindings(sizes: Sizes | None, more: Sizes) -> tuple[tuple[str, int], ...]:
    """The library's form of concrete sizes, given as a mapping and as keywords."""
    return tuple((name, operator.index(size)) for name, size in {**(sizes or {}), **more}.items())


class Algebra:
    """The symbols of one analysis or environment, and what is known about them."""

    def __init__(self, handle: _core.Handle) -> None:
        self.handle = handle
        self._hashed: dict[int, int] = {}  # Sizes that no proof showed equal, with their hashes.

    def expr_of(self, operand: Operand | Claim) -> int:
        """An expression from another algebra is carried over by its symbols' names."""
        if isinstance(operand, _Expression) and operand._algebra is self:
            return operand._expr
        if isinstance(operand, _Expression | str):
            return _core.expr_parse(self.handle, str(operand))
        return _core.expr_constant(self.handle, operator.index(operand))

    def size(self, expr: int) -> Size | int:
        constant = _core.expr_as_constant(self.handle, expr)
        return Size(self, expr) if constant is None else constant

    def optional_size(self, expr: int) -> Size | int | None:
        return None if expr == _UNKNOWN else self.size(expr)

    def apply(self, op: int, left: Operand | Claim, right: Operand | Claim) -> int:
        return _core.expr_apply(self.handle, op, self.expr_of(left), self.expr_of(right))

    def hash_of(self, expr: int) -> int:
        """One hash for all sizes that the facts make equal: that of their value if they have only
        one, and otherwise that of the text of the first one hashed."""
        simple = _core.expr_simplify(self.handle, expr)
        low, high = _core.expr_range(self.handle, simple)
        if low == high:
            return hash(low)
        for other, known in self._hashed.copy().items():
            equal = _core.expr_apply(self.handle, _core.OP_EQ, simple, other)
            if other == simple or _core.condition_prove(self.handle, equal):
                return known
        text = _core.expr_text(self.handle, simple, False)
        return self._hashed.setdefault(simple, hash(text))

    def decide(self, condition: Condition) -> bool:
        """What `bool(condition)` is."""
        truth = condition.prove()
        if truth is None:
            truth = condition._default
        if truth is None:
            raise UndecidedError(f"whether {condition} depends on the sizes; see Condition.prove")
        return truth


class _Expression:
    __slots__ = ("_algebra", "_expr")

    def __init__(self, algebra: Algebra, expr: int) -> None:
        self._algebra = algebra
        self._expr = expr

    def __repr__(self) -> str:
        return printable(str(self))

    def __str__(self) -> str:
        return _core.expr_text(self._algebra.handle, self._expr, isinstance(self, Condition))

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __deepcopy__(self, memo: object) -> _Expression:
        return self  # It never changes, and its handle cannot be copied.

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of the symbols in it, in the order in which they were made."""
        handle = self._algebra.handle
        return tuple(
            _core.expr_text(handle, symbol, False)
            for symbol in _core.expr_symbols(handle, self._expr)
        )

    @property
    def operator(self) -> str:
        """Its outermost operation: `+ * // % min max isqrt if == != <= >= and or`, or else
        `symbol` or `constant`. It is that of the normal form, where `a - b` is `a + -1*b`."""
        return _core.expr_parts(self._algebra.handle, self._expr)[0]

    @property
    def operands(self) -> tuple[Size | Condition | int, ...]:
        """The operands of `operator`. Those of `if` are the condition and the two values."""
        algebra = self._algebra
        name, parts = _core.expr_parts(algebra.handle, self._expr)
        conditions = {"and": len(parts), "or": len(parts), "if": 1}.get(name, 0)
        return tuple(
            Condition(algebra, part) if i < conditions else algebra.size(part)
            for i, part in enumerate(parts)
        )

    def _substitute(self, values: Values | None, more: Values) -> int:
        algebra, given = self._algebra, {**(values or {}), **more}
        exprs = tuple(map(algebra.expr_of, (*given, *given.values())))
        result = _core.expr_substitute(algebra.handle, self._expr, exprs)
        if result == _UNKNOWN != self._expr:
            raise UsageError(f"{self} overflows or divides by zero at these values")
        return result

    def _evaluate(self, sizes: Sizes | None, more: Sizes) -> int:
        return _core.expr_evaluate(self._algebra.handle, self._expr, bindings(sizes, more))


def _is_operand(other: object) -> bool:
    return isinstance(other, Size | str) or hasattr(other, "__index__")


def _arithmetic(op: int, reflected: bool = False) -> Callable[[Size, Operand], Size | int]:
    def method(self: Size, other: Operand) -> Size | int:
        if not _is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = (other, self) if reflected else (self, other)
        if op in (_core.OP_FLOOR_DIV, _core.OP_MOD) and isinstance(right, int) and right == 0:
            raise ZeroDivisionError("integer division or modulo by zero")
        return self._algebra.size(self._algebra.apply(op, left, right))

    return method


def _comparison(op: int, default: bool | None = None) -> Callable[[Size, Operand], Condition]:
    def method(self: Size, other: Operand) -> Condition:
        if not _is_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        try:
            return Condition(self._algebra, self._algebra.apply(op, self, other), default)
        except (UsageError, OverflowError):
            if default is None:
                raise
            return NotImplemented  # type: ignore[no-any-return]  # So it is simply not equal.

    return method


class Size(_Expression):
    """An integer that depends on symbols, such as `past + seq`. A constant size is a plain int.

    It has `+ - * // % **`, `abs` and the comparisons. The other operand may be a Size, an integer,
    or an expression as text. A size that could not be derived prints as `?`.
    """

    __slots__ = ()

    __add__ = _arithmetic(_core.OP_ADD)
    __radd__ = _arithmetic(_core.OP_ADD, reflected=True)
    __sub__ = _arithmetic(_core.OP_SUB)
    __rsub__ = _arithmetic(_core.OP_SUB, reflected=True)
    __mul__ = _arithmetic(_core.OP_MUL)
    __rmul__ = _arithmetic(_core.OP_MUL, reflected=True)
    __floordiv__ = _arithmetic(_core.OP_FLOOR_DIV)
    __rfloordiv__ = _arithmetic(_core.OP_FLOOR_DIV, reflected=True)
    __mod__ = _arithmetic(_core.OP_MOD)
    __rmod__ = _arithmetic(_core.OP_MOD, reflected=True)

    __eq__ = _comparison(_core.OP_EQ, default=False)  # type: ignore[assignment]
    __ne__ = _comparison(_core.OP_NE, default=True)  # type: ignore[assignment]
    __lt__ = _comparison(_core.OP_LT)
    __le__ = _comparison(_core.OP_LE)
    __gt__ = _comparison(_core.OP_GT)
    __ge__ = _comparison(_core.OP_GE)

    def __hash__(self) -> int:
        return self._algebra.hash_of(self._expr)

    def __bool__(self) -> bool:
        return bool(Condition(self._algebra, self._algebra.apply(_core.OP_NE, self, 0)))

    def __neg__(self) -> Size | int:
        return self * -1

    def __pow__(self, exponent: SupportsIndex) -> Size | int:
        if not 0 <= operator.index(exponent) < 64:
            raise UsageError(f"the exponent of a size must be from 0 to 63, not {exponent}")
        factors: list[Any] = [self] * exponent
        product: Size | int = math.prod(factors)
        return product

    def __divmod__(self, other: Operand) -> tuple[Size | int, Size | int]:
        return self // other, self % other

    def __abs__(self) -> Size | int:
        return self.max(-self)

    def min(self, other: Operand) -> Size | int:
        """The smaller of two sizes, as a formula. Python's `min` would have to pick one."""
        return self._algebra.size(self._algebra.apply(_core.OP_MIN, self, other))

    def max(self, other: Operand) -> Size | int:
        """The larger of two sizes, as a formula."""
        return self._algebra.size(self._algebra.apply(_core.OP_MAX, self, other))

    def isqrt(self) -> Size | int:
        """Its square root, rounded down. That of a negative size is 0."""
        return self._algebra.size(_core.expr_isqrt(self._algebra.handle, self._expr))

    def substitute(self, values: Values | None = None, /, **more: Operand) -> Size | int:
        """The size with symbols replaced, all at once: `size.substitute(past=0, seq="2*n")`."""
        return self._algebra.size(self._substitute(values, more))

    def evaluate(self, sizes: Sizes | None = None, /, **more: SupportsIndex) -> int:
        """Its value at concrete sizes: `size.evaluate(batch=2)`. A missing one is a UsageError."""
        return self._evaluate(sizes, more)


class Condition(_Expression):
    """A statement about sizes, such as `seq <= 512`. Conditions combine with `&`, `|` and `~`.

    As a bool it is what the known facts prove. If they prove neither side, `a == b` is False and
    `a != b` is True, so that shapes compare like tuples; any other raises UndecidedError.
    """

    __slots__ = ("_default",)

    def __init__(self, algebra: Algebra, expr: int, default: bool | None = None) -> None:
        super().__init__(algebra, expr)
        self._default = default

    def __bool__(self) -> bool:
        return self._algebra.decide(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition | str) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __and__(self, other: Claim) -> Condition:
        return Condition(self._algebra, self._algebra.apply(_core.OP_AND, self, other))

    def __or__(self, other: Claim) -> Condition:
        return Condition(self._algebra, self._algebra.apply(_core.OP_OR, self, other))

    __rand__ = __and__
    __ror__ = __or__

    def __invert__(self) -> Condition:
        return Condition(self._algebra, self._algebra.apply(_core.OP_EQ, self, 0))

    def prove(self) -> bool | None:
        """True if the known facts imply it, False if they rule it out, and otherwise None."""
        return _core.condition_prove(self._algebra.handle, self._expr)

    def example(self) -> dict[str, int] | None:
        """Small sizes that meet the condition and the known facts, or None if none are found.
        `(~condition).example()` gives the other side."""
        pairs = _core.condition_example(self._algebra.handle, self._expr)
        return None if pairs is None else dict(pairs)

    def substitute(self, values: Values | None = None, /, **more: Operand) -> Condition:
        """The condition with symbols replaced, all at once."""
        return Condition(self._algebra, self._substitute(values, more), self._default)

    def evaluate(self, sizes: Sizes | None = None, /, **more: SupportsIndex) -> bool:
        """Whether it holds at concrete sizes: `condition.evaluate(seq=600)`."""
        return bool(self._evaluate(sizes, more))


class Shape(tuple[Size | int, ...]):
    """A tuple of sizes. A slice of it is a Shape too."""

    __slots__ = ()

    @overload
    def __getitem__(self, index: SupportsIndex) -> Size | int: ...
    @overload
    def __getitem__(self, index: slice) -> Shape: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Size | int | Shape:
        if isinstance(index, slice):
            return Shape(super().__getitem__(index))
        return super().__getitem__(index)

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of the symbols in its sizes, each once."""
        names = (name for dim in self if isinstance(dim, Size) for name in dim.symbols)
        return tuple(dict.fromkeys(names))

    def substitute(self, values: Values | None = None, /, **more: Operand) -> Shape:
        """The shape with symbols replaced, all at once: `shape.substitute(batch=1)`."""
        return Shape(
            dim if isinstance(dim, int) else dim.substitute(values, **more) for dim in self
        )

    def evaluate(self, sizes: Sizes | None = None, /, **more: SupportsIndex) -> tuple[int, ...]:
        """The shape at concrete sizes: `shape.evaluate(batch=2, seq=7)`."""
        return tuple(dim if isinstance(dim, int) else dim._evaluate(sizes, more) for dim in self)
