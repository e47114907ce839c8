"""Puts the prover behind PyTorch's own reasoning, and takes it out again."""

from __future__ import annotations

import contextlib
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx.experimental import symbolic_shapes
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from .._fx import dim_names
from . import _explain
from ._mirror import TorchEnv
from ._trace import Trace, declared_axes, user_line
from ._translate import Term

Method = Callable[..., Any]

_traces: weakref.WeakKeyDictionary[TorchEnv, Trace] = weakref.WeakKeyDictionary()


def trace_of(env: TorchEnv) -> Trace:
    trace = _traces.get(env)
    return _traces.setdefault(env, Trace()) if trace is None else trace


@dataclass
class Session:
    """What happened in one thread's `with prover():` block, for explaining a failure."""

    checked_env: TorchEnv = None  # The latest one whose guards were held against Dims.
    undecided: _explain.Undecided | None = None


class _Sessions(threading.local):
    def __init__(self) -> None:
        self.open: list[Session] = []


_sessions = _Sessions()


def _evaluate_statically(original: Method) -> Method:
    @functools.wraps(original)  # This also carries over the methods of its cache.
    def method(env: TorchEnv, term: Term, **options: Any) -> Term | None:
        answer = original(env, term, **options)
        # With these options the caller wants an example's value, or brings facts of its own.
        is_special = options.get("compute_hint") or options.get("axioms")
        if answer is not None or is_special or options.get("var_to_range") is not None:
            return answer
        if options.get("axioms") is not None:
            return trace_of(env).decide_guard(env, term)  # It must not prove itself.
        return trace_of(env).decide(env, term)

    return method


def _evaluate(original: Method) -> Method:
    @functools.wraps(original)
    def method(env: TorchEnv, term: Term, *args: Any, **options: Any) -> Term:
        guard_count = len(env.guards)
        try:
            answer = original(env, term, *args, **options)
        except GuardOnDataDependentSymNode:
            answer = trace_of(env).decide_with_guards(env, term)
            if answer is None:
                for session in _sessions.open:
                    session.undecided = _explain.Undecided(env, term)
                raise
        for guard in env.guards[guard_count:]:
            trace_of(env).lines[guard.expr] = user_line()
        return answer

    return method


def _produce_guards(original: Method) -> Method:
    @functools.wraps(original)
    def method(env: TorchEnv, placeholders: Any, sources: Any, *args: Any, **options: Any) -> Any:
        if axes := declared_axes(env, placeholders, sources, options.get("input_contexts")):
            trace_of(env).axes = axes
        for session in _sessions.open:
            session.checked_env = env
        return original(env, placeholders, sources, *args, **options)

    return method


class _Hooks:
    """The methods belong to a class, so they are replaced once for all threads and blocks."""

    WRAPPERS = (
        ("_maybe_evaluate_static", _evaluate_statically),
        ("_evaluate_expr", _evaluate),
        ("produce_guards_verbose", _produce_guards),
    )

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._originals: dict[str, Method] = {}

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            for name, wrap in self.WRAPPERS if self._users == 1 else ():
                self._originals[name] = vars(symbolic_shapes.ShapeEnv)[name]
                setattr(symbolic_shapes.ShapeEnv, name, wrap(self._originals[name]))
            # PyTorch would otherwise name this file as the place of each guard.
            symbolic_shapes.uninteresting_files().add(__file__)

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for name, original in self._originals.items():
                    setattr(symbolic_shapes.ShapeEnv, name, original)
                symbolic_shapes.uninteresting_files().discard(__file__)


_hooks = _Hooks()


@contextlib.contextmanager
def session() -> Iterator[Session]:
    current = Session()
    _sessions.open.append(current)
    try:
        with _hooks:
            yield current
    finally:
        _sessions.open.pop()


@contextlib.contextmanager
def prover() -> Iterator[None]:
    """A `with` block in which shapec tries each condition on sizes that PyTorch cannot decide.

    It serves whatever traces inside it: `torch.export.export`, `torch.onnx.export`, or the first
    call of a function from `torch.compile`. If tracing still fails on a condition, PyTorch's own
    exception is raised, with an explanation added to its message.
    """
    with session() as current:
        try:
            yield
        except Exception as error:
            if len(_sessions.open) == 1:
                env = current.checked_env
                _explain.amend(error, current.undecided, env and (env, trace_of(env)))
            raise


def export(mod: Any, args: tuple[Any, ...], kwargs: Any = None, **options: Any) -> Any:
    """`torch.export.export`, with the same arguments, inside `prover()`.

    The result is an ordinary ExportedProgram, which saves and loads without shapec.
    """
    with prover():
        program = torch.export.export(mod, args, kwargs, **options)
    # An archive has no other place for the names of the Dims.
    if names := dim_names(torch, program):
        meta = program.graph_module.meta
        meta["custom"] = {**meta.get("custom", {}), "dim_names": names}
    return program
