"""Why a trace failed on a condition, and what would settle it."""

from __future__ import annotations

import contextlib
import re
import traceback
from collections.abc import Iterator

from torch.fx.experimental.symbolic_shapes import (
    ConstraintViolationError,
    GuardOnDataDependentSymNode,
)

from .._errors import Error
from .._expr import Condition
from ._mirror import TRACED_LEAST, Limits, Mirror, Symbols, TorchEnv, limits_of
from ._trace import Axis, Trace, affine_parts, user_line
from ._translate import Term, UnmodelledError
from ._widest import affine_source, dim_source, widest

_MOST_GUARDS_SHOWN = 4
_MOST_SIZES_SHOWN = 8


class Undecided:
    """A question about data that neither PyTorch nor the prover could answer."""

    def __init__(self, env: TorchEnv, term: Term) -> None:
        self.env, self.term, self.line = env, term, user_line()
        # PyTorch has dropped the stacks of its symbols by the time that the export fails.
        self.origins = {symbol: _origin(env, symbol) for symbol in term.free_symbols}


def line_text(line: traceback.FrameSummary | None) -> str:
    return (
        f"{line.filename}:{line.lineno}: {line.line}"
        if line
        else "a line that PyTorch did not record"
    )


def _sizes_text(sizes: dict[str, int]) -> str:
    shown = [f"{name}={size}" for name, size in sizes.items()][:_MOST_SIZES_SHOWN]
    return ", ".join(shown) + (", ..." if len(sizes) > len(shown) else "")


def _sides(condition: Condition, line: traceback.FrameSummary | None) -> Iterator[str]:
    true, false = condition.example(), (~condition).example()
    if true is not None and false is not None:
        yield f"`{condition}` is contingent: it can go either way."
    else:
        yield f"`{condition}` was not proved, and no sizes were found for one of its sides."
    for word, sizes in (("true", true), ("false", false)):
        if sizes:
            yield f"  It is {word} at {_sizes_text(sizes)}."
    yield f"  It is asked at {line_text(line)}"


def _origin(env: TorchEnv, symbol: Term) -> str:
    if sources := env.var_to_sources.get(symbol):
        return re.sub(r"^L\['(\w+)'\]", r"\1", sources[0].name)
    stack = env.var_to_stack[symbol].summary() if symbol in env.var_to_stack else ()
    line = user_line(reversed(stack))
    return f"read from data at {line_text(line)}" if line else "read from data"


def _check_source(condition: Condition) -> str:
    """The argument of a `torch._check`. Python's `and`, `or`, `min` and `max` would branch."""
    if condition.operator in ("and", "or"):
        parts = (
            f"({_check_source(part)})" for part in condition.operands if isinstance(part, Condition)
        )
        return (" & " if condition.operator == "and" else " | ").join(parts)
    return re.sub(r"\b(min|max)\(", r"torch.sym_\1(", str(condition))


def _explain_undecided(undecided: Undecided) -> Iterator[str]:
    env, term = undecided.env, undecided.term
    mirror = Mirror(env, TRACED_LEAST)
    mirror.follow(term)
    if term.is_Relational or term.is_Boolean:
        condition = mirror.condition(term)
        yield from _sides(condition, undecided.line)
        checks = (f"torch._check({_check_source(side)})" for side in (condition, ~condition))
        advice = "If your data is always on one side, add {} or {} before that line.".format(
            *checks
        )
    else:
        size = mirror.size(term)
        yield f"`{size}` is used as a Python int, but it can have several values."
        yield f"  It is asked at {line_text(undecided.line)}"
        advice = f"If it always has one value, add torch._check({size} == VALUE) before that line."
    for symbol in sorted(term.free_symbols, key=str):
        yield f"  {symbol} is {undecided.origins[symbol]}"
    yield f"  {advice}"


def identifier(place: str) -> str:
    """`x_mask_1` for `L['x']['mask'].size()[1]`."""
    return "_".join(re.findall(r"\w+", re.sub(r"^L\[|\.size\(\)", " ", place)))


def _declared(
    env: TorchEnv, axes: list[Axis]
) -> tuple[Symbols, dict[Term, Axis], dict[Term, Term]]:
    """An environment that knows only what the Dims say, with one symbol for each Dim.

    Also gives an axis for each of those symbols, and each axis's size in terms of them.
    """
    roots: dict[str, Axis] = {}
    sizes: dict[Term, Term] = {}
    free = [a for a in axes if a.term.is_Symbol and not (a.limits and a.limits[0] == a.limits[1])]
    for axis in sorted(free, key=lambda axis: affine_parts(axis.name) is not None):
        name, scale, offset = affine_parts(axis.name) or (axis.name, 1, 0)
        if name not in roots:
            # Where no axis has the root Dim itself, this axis's symbol stands for that root.
            low, high = axis.limits or (None, None)
            low, high = (None if end is None else (end - offset) // scale for end in (low, high))
            example = (axis.example - offset) // scale
            roots[name] = Axis(name, axis.term, example, axis.limits and (low, high))
        sizes[axis.term] = scale * roots[name].term + offset
    named = {axis.term: axis for axis in roots.values()}

    def limits(symbol: Term) -> Limits:
        if symbol not in named:
            return limits_of(env.var_to_range[symbol])
        low, high = named[symbol].limits or (None, None)
        return max(low or 0, TRACED_LEAST), high

    def name_of(symbol: Term) -> str:
        return identifier(named[symbol].name) if symbol in named else str(symbol)

    return Symbols(env, limits, name_of), named, sizes


def _explain_violation(env: TorchEnv, trace: Trace) -> Iterator[str]:
    symbols, axes, sizes = _declared(env, trace.axes)
    broken: dict[Term, list[tuple[Condition, Term]]] = {}
    for guard in env.guards:
        term = guard.expr.xreplace(sizes)
        is_equation = term.is_Equality and all(side.is_Symbol for side in term.args)
        if not term.free_symbols & axes.keys() or (len(term.free_symbols) > 1 and not is_equation):
            continue
        symbol = min(term.free_symbols & axes.keys(), key=str)
        if axes[symbol].limits is None and not env.replace(symbol).is_number:
            continue
        with contextlib.suppress(UnmodelledError):
            if symbols.condition(term).prove() is not True:
                broken.setdefault(symbol, []).append((symbols.condition(term), guard.expr))
    for symbol, guards in broken.items():
        # The last guards tend to be the narrowest, and often imply those before them.
        shown = 0
        with symbols.own.scope():
            for condition, term in reversed(guards):
                if shown < _MOST_GUARDS_SHOWN and condition.prove() is not True:
                    yield from _sides(condition, trace.lines.get(term))
                    symbols.own.check(condition)
                    shown += 1
        yield from _advice(symbols, axes[symbol], [condition for condition, _ in guards])


def _advice(symbols: Symbols, axis: Axis, guards: list[Condition]) -> Iterator[str]:
    size, example = symbols.sizes[axis.term], axis.example
    for guard in guards:
        if len(guard.symbols) > 1:
            yield f"  Use one Dim for {' and '.join(guard.symbols)}."
    alone = [guard for guard in guards if len(guard.symbols) == 1]
    if not alone:
        return
    found = widest(symbols.own, size, alone, example)
    if found.count == 1:
        yield f"  Only {size}={example} passes, so make that axis Dim.STATIC, or change that line."
        return
    name, offset, least, most = found.spelling(str(size), example)
    dim = affine_source(dim_source(name, least, most), found.step, offset)
    yield f"  This settles it: {size} = {dim}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def amend(
    error: Exception, undecided: Undecided | None, checked: tuple[TorchEnv, Trace] | None
) -> None:
    """Adds an explanation to the exception, if a condition on sizes is what caused it."""
    causes = list(_causes(error))
    lines: list[str] = []
    try:
        if undecided and any(isinstance(cause, GuardOnDataDependentSymNode) for cause in causes):
            lines = list(_explain_undecided(undecided))
        elif checked and any(isinstance(cause, ConstraintViolationError) for cause in causes):
            lines = list(_explain_violation(*checked))
    except UnmodelledError:
        lines = ["The condition has a term that shapec does not model."]
    except Error:
        return  # PyTorch's exception matters more than the failure to explain it.
    if not lines:
        return
    text = "shapec: " + "\n".join(lines)
    if error.args and isinstance(error.args[0], str):
        error.args = (f"{error.args[0]}\n\n{text}", *error.args[1:])
    if text not in str(error):
        error.add_note(text)
