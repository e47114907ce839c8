"""What shapec keeps beside one of PyTorch's ShapeEnvs, and how it answers that one's questions."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch._guards import TracingContext
from torch.fx.experimental import symbolic_shapes

from .._errors import ConflictError
from ._mirror import (
    TRACED_LEAST,
    Limits,
    Mirror,
    Symbols,
    TorchEnv,
    facts_of,
    is_traced_size,
    limits_of,
)
from ._translate import Term

_LIBRARIES = tuple(os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))


@dataclass(frozen=True)
class Axis:
    """An axis of an input, as `dynamic_shapes` declared it."""

    name: str
    term: Term
    example: int
    limits: Limits | None  # None for Dim.DYNAMIC, which must only not become a constant.


def _frames() -> Iterator[traceback.FrameSummary]:
    yield from reversed(TracingContext.extract_stack())  # Dynamo's, which are not Python's.
    for frame, line in traceback.walk_stack(sys._getframe()):
        code = frame.f_code
        yield traceback.FrameSummary(code.co_filename, line, code.co_name, lookup_line=False)


def user_line(
    frames: Iterable[traceback.FrameSummary] | None = None,
) -> traceback.FrameSummary | None:
    """The innermost line of the model. In one of PyTorch's own modules, it is a line of that.

    `frames` go from the innermost outward, and are by default those now running.
    """
    fallback = None
    for frame in _frames() if frames is None else frames:
        if frame.filename.startswith(_LIBRARIES[0] + os.path.join("export", "_trace")):
            return fallback
        if not frame.filename.startswith((*_LIBRARIES, "<")) and "contextlib" not in frame.filename:
            return frame
        if fallback is None and frame.name == "forward":
            fallback = frame
    return fallback


def declared_axes(env: TorchEnv, placeholders: Any, sources: Any, contexts: Any) -> list[Axis]:
    axes = []
    for tensor, source, context in zip(placeholders, sources, contexts or ()):
        constraints = getattr(context, "constraint_sizes", None) or ()
        for index, constraint in enumerate(constraints):
            size = tensor.shape[index]
            if constraint is None or constraint.warn_only or not isinstance(size, torch.SymInt):
                continue
            place = f"{source.name}.size()[{index}]"
            name = env.source_name_to_debug_name.get(place, place)
            is_strict = isinstance(constraint, symbolic_shapes.StrictMinMaxConstraint)
            limits = limits_of(constraint.vr) if is_strict else None
            axes.append(Axis(name, size.node._expr, size.node.hint, limits))
    return axes


def affine_parts(name: str) -> tuple[str, int, int] | None:
    """The root, scale and offset in the name of a derived Dim, such as `2*k - 1`."""
    match = re.fullmatch(r"(?:(\d+)\*)?(\w+)(?: ([+-]) (\d+))?", name)
    if not match or name.isidentifier() or name.isdigit():
        return None
    scale, root, sign, offset = match.groups()
    return root, int(scale or 1), int(f"{sign}{offset}") if sign else 0


def derived_sizes(axes: list[Axis]) -> Iterator[tuple[Term, Term]]:
    """Each axis whose Dim derives from that of another axis, with its size in terms of that one."""
    terms = {axis.name: axis.term for axis in axes}
    for axis in axes:
        parts = affine_parts(axis.name)
        if parts and parts[0] in terms:
            yield axis.term, parts[1] * terms[parts[0]] + parts[2]


class Trace:
    """It holds no reference to the environment, whose life it shares."""

    def __init__(self) -> None:
        self.lines: dict[Term, traceback.FrameSummary | None] = {}  # Where each guard arose.
        self.axes: list[Axis] = []  # Known once PyTorch turns to checking the guards.
        self._mirrors: dict[int, Mirror] = {}

    def mirror(self, env: TorchEnv, term: Term, least: int) -> Mirror:
        mirror = self._mirrors.get(least)
        if mirror is None or not mirror.follow(term):
            mirror = self._mirrors[least] = Mirror(env, least)
            mirror.follow(term)
        return mirror

    def decide(self, env: TorchEnv, term: Term) -> Term | None:
        """An answer that also holds where an input size is 0 or 1.

        Without one, PyTorch guards on the example, and the program checks that guard when it runs.
        """
        return self.mirror(env, term, 0).decide(term)

    def decide_guard(self, env: TorchEnv, guard: Term) -> Term | None:
        """Whether the ranges and the derived Dims imply a guard, so that it breaks no Dim."""
        symbols = Symbols(env, lambda symbol: limits_of(env.var_to_range[symbol]))
        guard = env.replace(guard)
        try:
            # The relation between two axes is itself a guard, which has to stay.
            for axis, size in derived_sizes(self.axes) if len(guard.free_symbols) == 1 else ():
                symbols.assume(sympy.Eq(env.replace(axis), env.replace(size), evaluate=False))
        except ConflictError:
            return None
        return symbols.decide(guard)

    def decide_with_guards(self, env: TorchEnv, term: Term) -> Term | None:
        """For a question about data, which has no example: an answer that needs the input sizes to
        be at least 1 or 2. That then becomes a guard."""
        related = set(term.free_symbols)
        groups = [fact.free_symbols for fact in facts_of(env)]
        groups += [{symbol, *value.free_symbols} for symbol, value in env.replacements.items()]
        while grown := set().union(*(group for group in groups if group & related)) - related:
            related |= grown
        sizes = [
            s for s in sorted(related, key=str) if s in env.var_to_range and is_traced_size(env, s)
        ]
        for least in range(1, TRACED_LEAST + 1) if sizes and not env.frozen else ():
            answer = self.mirror(env, term, least).decide(term)
            if answer is None:
                continue
            for size in sizes:
                guard = sympy.Ge(size, min(least, env.var_to_range[size].lower), evaluate=False)
                env.guards.append(symbolic_shapes.ShapeGuard(guard, env._get_sloc(), False))
                self.lines[guard] = user_line()
            return answer
        return None
