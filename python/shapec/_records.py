"""What an analysis says about one value, symbol or condition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from . import _core
from ._expr import Algebra, Condition, Shape, Size
from ._text import printable

Kind = Literal["unknown", "tensor", "scalar", "none", "list", "tuple", "other"]
SymbolKind = Literal["input", "data", "opaque"]

# In the order of the C enumerations.
_KINDS: tuple[Kind, ...] = ("unknown", "tensor", "scalar", "none", "list", "tuple", "other")
_SYMBOL_KINDS: tuple[SymbolKind, ...] = ("input", "data", "opaque")


@dataclass(frozen=True, repr=False)
class Type:
    """A type with symbolic sizes. A field is None where it is unknown or does not apply."""

    kind: Kind
    text: str
    """As the command line prints it: `float32[batch, 3]`."""
    dtype: str | None
    device: str | None
    requires_grad: bool | None
    shape: Shape | None
    value: Size | int | None
    """Of an integer or boolean scalar."""
    length: Size | int | None
    """Of a list or tuple."""
    items: tuple[Type, ...]
    """A list's or tuple's items, if they are known one by one."""

    def __repr__(self) -> str:
        return printable(self.text)


@dataclass(frozen=True, repr=False)
class Value(Type):
    """An input, a weight or a node's output, with its type."""

    name: str
    node: str | None
    """The node that computes it."""

    def __repr__(self) -> str:
        return printable(f"{self.name}: {self.text}")


@dataclass(frozen=True)
class Symbol:
    """A size that the caller chooses ("input"), that depends on tensor contents ("data"), or that
    could not be derived ("opaque")."""

    name: str
    identifier: str
    """Its spelling inside expressions."""
    kind: SymbolKind
    size: Size | int
    min: Size | int | None
    max: Size | int | None
    node: str | None
    """Where it arises."""


class NodeCondition(Condition):
    """A condition, with the node that imposes it and the reason."""

    __slots__ = ("_text", "node", "reason")

    def __init__(self, algebra: Algebra, expr: int, text: str, node: str, reason: str) -> None:
        super().__init__(algebra, expr)
        self._text = text
        self.node = node or None
        self.reason = reason or None

    def __str__(self) -> str:
        return self._text


def _type_fields(algebra: Algebra, row: _core.TypeRow) -> tuple[Any, ...]:
    kind, text, dtype, device, requires_grad, shape, value, length, items = row
    return (
        _KINDS[kind],
        text,
        dtype or None,
        device or None,
        requires_grad,
        None if shape is None else Shape(map(algebra.size, shape)),
        algebra.optional_size(value),
        algebra.optional_size(length),
        tuple(Type(*_type_fields(algebra, item)) for item in items),
    )


def value_of(algebra: Algebra, row: _core.ValueRow) -> Value:
    name, node, type_row = row
    fields: tuple[Any, ...] = (*_type_fields(algebra, type_row), name, node or None)
    return Value(*fields)


def symbol_of(algebra: Algebra, row: _core.SymbolRow) -> Symbol:
    name, identifier, kind, expr, low, high, node = row
    bounds = algebra.optional_size(low), algebra.optional_size(high)
    return Symbol(name, identifier, _SYMBOL_KINDS[kind], algebra.size(expr), *bounds, node or None)
