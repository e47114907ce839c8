"""The widest `dynamic_shapes` with which a module exports."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import sympy
import torch
from torch.export import Dim, ShapesCollection
from torch.export.dynamic_shapes import _combine_args, _tree_map_with_path
from torch.utils._pytree import keystr, tree_leaves_with_path

from .._errors import ConflictError
from .._expr import Condition
from . import _prover
from ._explain import identifier, line_text
from ._mirror import Limits, Symbols, TorchEnv, is_traced_size, limits_of
from ._translate import Term, UnmodelledError
from ._widest import Progression, affine_source, dim_source, widest


class DynamicShapes(dict[str, Any], ShapesCollection):  # type: ignore[misc]
    """A value for `dynamic_shapes`, by argument name. It prints as Python source.

    `fixed` says, for each axis that stayed fixed, what fixed it. `conditions` lists what the
    exported program also checks when it runs, because no Dim can say it.
    """

    def __init__(
        self, spec: dict[str, Any], source: str, fixed: dict[str, str], conditions: list[str]
    ) -> None:
        super().__init__(spec)
        self.fixed = fixed
        self.conditions = conditions
        self._source = source

    def dynamic_shapes(self, *_: Any) -> dict[str, Any]:
        """PyTorch takes no subclass of dict, but it asks a ShapesCollection for a plain one."""
        return dict(self)

    def __repr__(self) -> str:
        notes = [f"# {axis} is fixed {reason}" for axis, reason in self.fixed.items()]
        notes += [f"# The program also checks that {condition}" for condition in self.conditions]
        return "\n".join([self._source, *notes])


class _Source(str):
    """Text that prints without quotes inside a container."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


@dataclass
class _Choice:
    dim: Any
    source: str


@dataclass
class _Plan:
    """A Dim for each free axis, by the id of the example tensor and the axis's index."""

    choices: dict[tuple[int, int], _Choice] = field(default_factory=dict)
    definitions: list[str] = field(default_factory=list)
    fixed: dict[str, str] = field(default_factory=dict)
    conditions: list[str] = field(default_factory=list)

    def shapes(self, inputs: dict[str, Any]) -> DynamicShapes:
        def tree(as_source: bool) -> Any:
            def axes(_: Any, tensor: Any) -> dict[int, Any] | None:
                if not isinstance(tensor, torch.Tensor):
                    return None
                found = {i: self.choices.get((id(tensor), i)) for i in range(tensor.dim())}
                return {i: _Source(c.source) if as_source else c.dim for i, c in found.items() if c}

            return _tree_map_with_path(axes, inputs)

        rows = "".join(f'    "{name}": {axes!r},\n' for name, axes in tree(True).items())
        source = "\n".join([*self.definitions, f"dynamic_shapes = {{\n{rows}}}"])
        return DynamicShapes(tree(False), source, self.fixed, self.conditions)


@dataclass(frozen=True)
class _TracedAxis:
    key: tuple[int, int]
    place: str  # As in `x.shape[1]`.
    example: int
    symbol: Term | None  # None where PyTorch made none.

    @property
    def name(self) -> str:
        return identifier(self.place.replace(".shape", ""))


def _examples(inputs: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for path, leaf in tree_leaves_with_path(inputs):
        if isinstance(leaf, torch.Tensor):
            yield path[0].key + keystr(path[1:]), leaf


def _traced_axes(program: Any, inputs: dict[str, Any], kwargs: Any) -> list[_TracedAxis]:
    """Placeholders come in the order of the call, which for keywords may not be the signature's."""
    ordered = {name: value for name, value in inputs.items() if name not in (kwargs or {})}
    ordered |= {name: inputs[name] for name in kwargs or {} if name in inputs}
    user_inputs = set(program.graph_signature.user_inputs)
    fakes = (
        node.meta.get("val")
        for node in program.graph.find_nodes(op="placeholder")
        if node.name in user_inputs
    )
    tensors = (fake for fake in fakes if isinstance(fake, torch.Tensor))
    return [
        _TracedAxis(
            (id(example), index),
            f"{name}.shape[{index}]",
            example.shape[index],
            size.node._expr if isinstance(size, torch.SymInt) else None,
        )
        for (name, example), fake in zip(_examples(ordered), tensors, strict=True)
        for index, size in enumerate(fake.shape)
    ]


class _Planner:
    """Turns the guards of a trace in which every axis was free into Dims."""

    def __init__(self, env: TorchEnv, axes: list[_TracedAxis]) -> None:
        self._env, self._axes = env, axes
        self._lines = _prover.trace_of(env).lines
        self._names = {self._term(axis): axis.name for axis in reversed(axes)}
        self._symbols = Symbols(
            env, self._limits, lambda symbol: self._names.get(symbol, str(symbol))
        )
        self._guards: list[tuple[Term, Condition]] = []
        self._opaque: list[Term] = []  # The guards that are not modelled.
        # PyTorch refuses a derived Dim, such as `2*n - 1`, that could be negative.
        sizes = (sympy.Ge(self._term(axis), 0, evaluate=False) for axis in axes)
        for term in (*(env.replace(guard.expr) for guard in env.guards), *sizes):
            try:
                self._guards.append((term, self._symbols.condition(term)))
            except UnmodelledError:
                self._opaque.append(term)
        self._progressions: dict[Term, Progression] = {}
        self._roots: dict[Term, tuple[Any, str, int, int]] = {}

    def _term(self, axis: _TracedAxis) -> Term:
        return (
            sympy.Integer(axis.example) if axis.symbol is None else self._env.replace(axis.symbol)
        )

    def _limits(self, symbol: Term) -> Limits:
        low, high = limits_of(self._env.var_to_range[symbol])
        return 0 if is_traced_size(self._env, symbol) else low, high

    def _progression(self, symbol: Term) -> Progression:
        if symbol not in self._progressions:
            size: Any = self._symbols.size(symbol)
            guards = [guard for term, guard in self._guards if term.free_symbols == {symbol}]
            example = int(self._env.backed_var_to_val[symbol])
            self._progressions[symbol] = widest(self._symbols.own, size, guards, example)
        return self._progressions[symbol]

    def _why_fixed(self, axis: _TracedAxis) -> str:
        if axis.example < 2:
            return f"at {axis.example}, as PyTorch fixes each size whose example is 0 or 1"
        # The last guard on an axis, or on one that it was found to equal, is the one that fixed it.
        related, last = {axis.symbol}, None
        for guard in self._env.guards:
            if guard.expr.free_symbols & related:
                last = guard.expr
                if last.is_Equality and all(side.is_Symbol for side in last.args):
                    related |= last.free_symbols
        return f"at {axis.example} by {line_text(self._lines.get(last))}"

    def _choice(self, term: Term, plan: _Plan) -> _Choice:
        symbol, *others = term.free_symbols
        polynomial = term.as_poly(symbol)
        is_affine = not others and polynomial is not None and polynomial.degree() == 1
        is_opaque = any(guard.free_symbols == {symbol} for guard in self._opaque)
        if not is_affine or is_opaque or polynomial.LC() < 1 or not polynomial.LC().is_Integer:
            return _Choice(Dim.AUTO, "Dim.AUTO")
        if symbol not in self._roots:
            found = self._progression(symbol)
            example = int(self._env.backed_var_to_val[symbol])
            name, offset, least, most = found.spelling(self._names[symbol], example)
            plan.definitions.append(f"{name} = {dim_source(name, least, most)}")
            self._roots[symbol] = Dim(name, min=least, max=most), name, found.step, offset
        dim, name, step, offset = self._roots[symbol]
        scale, offset = int(polynomial.LC()) * step, int(term.subs(symbol, offset))
        dim = dim if scale == 1 else scale * dim
        return _Choice(dim + offset if offset else dim, affine_source(name, scale, offset))

    def _conditions(self, is_named: bool) -> list[str]:
        """The guards that the Dims do not imply at sizes of 1 and more."""
        own = self._symbols.own
        left = []
        with own.scope(), contextlib.suppress(ConflictError):
            for symbol, size in list(self._symbols.sizes.items()):
                if is_traced_size(self._env, symbol):
                    own.check(size >= 1)
                if is_named and symbol in self._roots:
                    own.check(self._progression(symbol).holds_of(size))
            limit_count = len(own.guards)
            for _, guard in reversed(self._guards):
                own.check(guard)
            left = [str(guard) for guard in own.guards[limit_count:]]
        names = {
            symbol: sympy.Symbol(name) for symbol, name in self._names.items() if symbol.is_Symbol
        }
        return left + [str(term.xreplace(names)) for term in self._opaque if term.free_symbols]

    def plan(self, is_named: bool) -> _Plan:
        """Without `is_named`, each free axis is Dim.AUTO, as in the trace."""
        plan = _Plan()
        for axis in self._axes:
            term = self._term(axis)
            is_single = term.is_Symbol and is_named and self._progression(term).count == 1
            if term.is_number or is_single:
                plan.fixed[axis.place] = self._why_fixed(axis)
            else:
                choice = self._choice(term, plan) if is_named else _Choice(Dim.AUTO, "Dim.AUTO")
                plan.choices[axis.key] = choice
        plan.conditions = self._conditions(is_named)
        return plan


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """PyTorch logs each axis that a trial export fixes, and the result says that already."""
    loggers = [logging.getLogger(name) for name in ("torch._export", "torch.export", "torch.fx")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels):
            logger.setLevel(level)


def dynamic_shapes(
    module: Any, args: tuple[Any, ...], kwargs: Any = None, **options: Any
) -> DynamicShapes:
    """The widest `dynamic_shapes` with which `shapec.torch.export` succeeds on these examples.

    It exports twice: with every axis free, and then to confirm the result. `options` are further
    arguments of those exports. If the module cannot be exported at all, that error is raised.
    """
    inputs = _combine_args(module, args, kwargs)
    everything = _Plan()
    for _, tensor in _examples(inputs):
        for index in range(tensor.dim()):
            everything.choices[id(tensor), index] = _Choice(Dim.AUTO, "Dim.AUTO")
    free = everything.shapes(inputs)
    with _quietly():
        program = _prover.export(module, args, kwargs, dynamic_shapes=free, **options)
        axes = _traced_axes(program, inputs, kwargs)
        planner = _Planner(_env_of(program), axes)
        shapes = planner.plan(is_named=True).shapes(inputs)
        try:
            _prover.export(module, args, kwargs, dynamic_shapes=shapes, **options)
        except Exception:  # Dims cannot say all that PyTorch needs, but the first export worked.
            return planner.plan(is_named=False).shapes(inputs)
    return shapes


def _env_of(program: Any) -> TorchEnv:
    values = (node.meta.get("val") for node in program.graph.find_nodes(op="placeholder"))
    modes = (value.fake_mode for value in values if hasattr(value, "fake_mode"))
    mode = next(modes, None)
    return mode.shape_env if mode else torch.fx.experimental.symbolic_shapes.ShapeEnv()
