"""The keyword options that every analysis takes."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypedDict

from . import _core
from ._context import Path, current_context
from ._errors import UsageError
from ._expr import Condition, Operand, Size

Limit: TypeAlias = "SupportsIndex | range | Sequence[SupportsIndex | None]"

NO_MIN, NO_MAX = -(2**63), 2**63 - 1


class Options(TypedDict, total=False):
    """The keywords of `infer` and its kin. Each is the command-line option of the same name."""

    dims: Mapping[str, Limit] | None
    """Pins or limits symbols, ends included: `{"batch": 1, "seq": (1, 512), "past": (None, 9)}`."""
    inputs: Mapping[str, Any] | None
    """Replaces inputs' types. Each is text such as "float32[n, 3]", a shape such as `("n", 3)`,
    an example array or tensor, None for an absent input, or a value: an int, float or bool."""
    assume: str | Condition | Iterable[str | Condition] | None
    """Facts about the symbols: "height % 32 == 0"."""
    rules: Path | Iterable[Path] | None
    """Files of shape functions, for this call alone."""
    freeze_initializers: bool
    """Takes an ONNX initializer that is also an input as a constant."""
    program: str | None
    """Which program to read from a torch.export archive that holds several."""
    init: Path | None
    """Caffe2's init net."""
    max_batch_size: int | None
    max_seq_size: int | None


class BoundOptions(Options, total=False):
    """The keywords of `bound` and `fit`."""

    align: int | None
    """Of each buffer: a power of two. The default is 64."""
    views: bool
    """A view lies in the buffer of what it views."""
    in_place: bool
    """An elementwise result may overwrite an input."""
    reorder: bool
    """The nodes may run in another order, with a lower peak."""
    arena: int | None
    """Searches for a plan whose arena is at most so many bytes."""
    arena_only: bool
    """The budget of `fit` need not hold the weights and inputs."""


_NUMBERS = {
    "freeze_initializers": _core.OPTION_FREEZE_INITIALIZERS,
    "max_batch_size": _core.OPTION_MAX_BATCH_SIZE,
    "max_seq_size": _core.OPTION_MAX_SEQ_SIZE,
    "align": _core.OPTION_ALIGNMENT,
    "views": _core.OPTION_VIEWS,
    "reorder": _core.OPTION_REORDER,
    "arena": _core.OPTION_ARENA,
    "arena_only": _core.OPTION_ARENA_ONLY,
    "in_place": _core.OPTION_IN_PLACE,
}


def limit_ends(symbol: str, limit: Any) -> tuple[int, int]:
    """The least and greatest value that a limit allows, as the library takes them."""
    if isinstance(limit, range):
        if limit.step != 1:
            raise UsageError(f"the range of {symbol} has a step; use assume= for a multiple")
        return limit.start, limit.stop - 1
    if hasattr(limit, "__index__"):
        return operator.index(limit), operator.index(limit)
    if not isinstance(limit, tuple | list) or len(limit) != 2:
        raise TypeError(f"dims[{symbol!r}] must be an integer or (low, high), not {limit!r}")
    low, high = limit
    return (
        NO_MIN if low is None else operator.index(low),
        NO_MAX if high is None else operator.index(high),
    )


def _size_text(size: Operand | None) -> str:
    if size is None:
        return "?"
    return str(size if isinstance(size, str | Size) else operator.index(size))


def _shape_text(shape: Iterable[Operand | None]) -> str:
    return f"[{', '.join(map(_size_text, shape))}]"


def as_names(given: str | Iterable[str]) -> tuple[str, ...]:
    """One name may stand for a list of it."""
    return (given,) if isinstance(given, str) else tuple(given)


def tensor_facts(tensor: Any) -> tuple[str, Sequence[int], str | None, bool]:
    """The dtype, shape, device and requires_grad of a NumPy array or a PyTorch tensor."""
    if not (hasattr(tensor, "dtype") and hasattr(tensor, "shape")):
        raise TypeError(f"an input cannot be described by a {type(tensor).__name__}")
    is_text = getattr(tensor.dtype, "kind", None) in ("O", "S", "U")
    name = getattr(tensor.dtype, "name", None) or str(tensor.dtype).removeprefix("torch.")
    dtype = "string" if is_text else name
    if hasattr(tensor, "requires_grad"):
        return dtype, tensor.shape, str(tensor.device), tensor.requires_grad
    return dtype, tensor.shape, None, False


def _input_spec(given: Any) -> str:
    """An input's description in the syntax of `--input`."""
    if isinstance(given, str):
        return given
    if given is None:
        return "none"
    if isinstance(given, bool | int | float):
        return f"={given}".lower()
    if isinstance(given, tuple | list):
        return _shape_text(given)
    dtype, shape, device, requires_grad = tensor_facts(given)
    return dtype + _shape_text(shape) + (f"@{device}" if device else "") + "+grad" * requires_grad


def _items(name: str, given: object) -> Iterable[tuple[str, Any]]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"{name} must be a mapping from names, not {type(given).__name__}")
    return (given or {}).items()


def options_handle(options: Options, allowed: type[Options] = Options) -> _core.Handle:
    """The library's form of the options."""
    if unknown := options.keys() - allowed.__annotations__.keys():
        known = ", ".join(sorted(allowed.__annotations__))
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; the options are {known}")
    handle = _core.options_new(current_context(options.get("rules")))
    for symbol, limit in _items("dims", options.get("dims")):
        _core.options_add_dim(handle, symbol, *limit_ends(symbol, limit))
    for name, given in _items("inputs", options.get("inputs")):
        _core.options_add_input(handle, name, _input_spec(given))
    facts = options.get("assume")
    for fact in [facts] if isinstance(facts, str | Condition) else facts or ():
        _core.options_add_assumption(handle, str(fact) if isinstance(fact, Condition) else fact)
    if (program := options.get("program")) is not None:
        _core.options_set_program(handle, program)
    if (init := options.get("init")) is not None:
        _core.options_set_init(handle, os.fsencode(init))
    for name, number in options.items():
        if name in _NUMBERS and number is not None:
            _core.options_set(handle, _NUMBERS[name], number)  # type: ignore[arg-type]
    return handle
