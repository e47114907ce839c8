"""Runs a model and its rewritten form in ONNX Runtime, and measures how far they differ."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._analysis import Analysis
from ._errors import Error, UsageError
from ._records import Value
from ._text import printable

Feeds = dict[str, Any]

_PREFERRED_SIZES = (2, 7, 1)  # The first symbol's size in each run. Later symbols get larger ones.
_MODEST_SIZES = (64, 256, 4096)
FILLS = ("random", "ones", "zeros", "arange")


class RunError(Error):
    """ONNX Runtime cannot load or run the original, so there is nothing to compare with."""


def require(package: str, purpose: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise UsageError(f"{purpose} needs {package}; run `pip install {package}`") from None


def open_session(model: str | bytes, custom_lib: str | None = None) -> Any:
    """Without the runtime's own rewrites, so that a difference is one between the two files."""
    runtime = require("onnxruntime", "comparing the models")
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    if custom_lib:
        options.register_custom_ops_library(os.fspath(custom_lib))
    return runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def sample_sizes(analysis: Analysis, preferred: int) -> dict[str, int]:
    """Small sizes that meet the conditions. They are unequal, so that swapped axes show."""
    chosen: dict[str, int] = {}
    settled = None
    symbols = (s for s in analysis.symbols.values() if s.kind == "input")
    for index, symbol in enumerate(symbols):
        size = symbol.size
        if isinstance(size, int):
            chosen[symbol.name] = size
            continue
        wish = preferred + index % 4 if preferred > 1 else 1
        ranges = [(wish, wish), *((wish, most) for most in _MODEST_SIZES), (1, wish), (0, 2**31)]
        for low, high in ranges:
            within = (size >= low) & (size <= high)
            example = (within if settled is None else within & settled).example()
            if example is not None:
                break
        chosen[symbol.name] = (example or {}).get(symbol.name, wish)
        pin = size == chosen[symbol.name]
        settled = pin if settled is None else pin & settled
    return chosen


def _elements(value: Value, sizes: Mapping[str, int], fill: str, numbers: Any) -> Any:
    import numpy as np

    if value.kind != "tensor" or value.shape is None or value.dtype is None:
        raise UsageError(f"cannot make up a value for the input {value}; give its type and shape")
    shape = value.shape.evaluate(sizes)
    if value.dtype == "string":
        return np.full(shape, "a", object)
    if value.name in sizes:  # An input of one integer is a symbol, which the conditions may limit.
        return np.full(shape, sizes[value.name], value.dtype)
    if fill == "arange":
        return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(value.dtype)
    if fill != "random":
        return np.full(shape, fill == "ones", value.dtype)
    if not value.dtype.startswith("float"):
        bits = np.asarray(numbers.integers(0, 2, shape), value.dtype)
        if len(shape) > 1:  # It may be a mask, and a row that hides everything has no meaning.
            bits[..., :1] = 1
        return bits
    # A lone number is often a scale or a speed, which must stay away from 0.
    return np.asarray(numbers.uniform(0.5 if len(shape) < 2 else 0, 1, shape), value.dtype)


@dataclass
class Comparison:
    """One run of both models."""

    sizes: dict[str, int]
    expected: dict[str, Any]
    actual: dict[str, Any]
    random: set[str]
    """The outputs that differ between two runs of the original."""
    failure: str | None = None
    """Why the rewritten model does not run."""

    def differences(self) -> dict[str, float]:
        """The largest for each output that can be compared."""
        names = (name for name in self.actual if name not in self.random)
        return {name: _largest(self.expected[name], self.actual[name]) for name in names}

    def mismatches(self, relative: float, absolute: float) -> list[str]:
        """The outputs that are not within the tolerances, as `numpy.allclose` takes them."""
        import numpy as np

        def is_close(a: Any, b: Any) -> bool:
            if a.shape != b.shape or "f" not in (a.dtype.kind, b.dtype.kind):
                return bool(np.array_equal(a, b))
            return bool(np.allclose(b, a, relative, absolute, equal_nan=True))

        return [
            name
            for name in self.actual
            if name not in self.random
            and not all(is_close(a, b) for a, b in _pairs(self.expected[name], self.actual[name]))
        ]


def _pairs(expected: Any, actual: Any) -> Iterator[tuple[Any, Any]]:
    """The arrays within two outputs, each of which may be a sequence or a map."""
    import numpy as np

    if isinstance(expected, dict) and isinstance(actual, dict):
        expected, actual = ([list(x), list(x.values())] for x in (expected, actual))
    if not (isinstance(expected, list) and isinstance(actual, list)):
        yield np.asarray(expected), np.asarray(actual)
    elif len(expected) != len(actual):
        yield np.zeros(len(expected)), np.zeros(len(actual))
    else:
        for pair in zip(expected, actual):
            yield from _pairs(*pair)


def _largest(expected: Any, actual: Any) -> float:
    """Infinite where the shapes, the strings or the places of NaNs differ."""
    import numpy as np

    largest = 0.0
    for a, b in _pairs(expected, actual):
        if a.shape != b.shape or (a.dtype.kind not in "fiub" and not np.array_equal(a, b)):
            return float("inf")
        if a.dtype.kind in "fiub":
            differs = (a != b) & ((a == a) | (b == b))
            gaps = np.abs(a[differs].astype(float) - b[differs].astype(float))
            largest = max(
                largest, float(np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).max(initial=0))
            )
    return largest


def _run(session: Any, feeds: Feeds) -> dict[str, Any]:
    """Each model gets the inputs that it still has, in the float type that it now takes."""
    types = {x.name: x.type for x in session.get_inputs() + session.get_overridable_initializers()}
    floats = {"tensor(float)": "float32", "tensor(float16)": "float16"}
    given = {
        name: x.astype(floats[types[name]], copy=False) if types[name] in floats else x
        for name, x in feeds.items()
        if name in types
    }
    return dict(zip((x.name for x in session.get_outputs()), session.run(None, given)))


def compare(
    original: str | bytes,
    rewritten: str | bytes,
    analysis: Analysis,
    *,
    runs: int = len(_PREFERRED_SIZES),
    given: Mapping[str, Any] | None = None,
    fill: str = "random",
    custom_lib: str | None = None,
) -> list[Comparison]:
    """Runs both models on the same inputs. `analysis` is of the original, and `given` has the
    inputs that are not to be made up. Sizes at which the original fails are left out."""
    numbers = require("numpy", "comparing the models").random.default_rng(0)
    require("onnxruntime", "comparing the models")
    try:
        first = open_session(original, custom_lib)
    except Exception as error:
        raise RunError(f"ONNX Runtime cannot load the original: {error}") from None
    try:
        second = open_session(rewritten, custom_lib)
    except Exception as error:
        return [Comparison({}, {}, {}, set(), str(error))]

    needed = {x.name for x in first.get_inputs() + second.get_inputs()} - set(given or ())
    inputs = [x for x in analysis.inputs if x.name in needed and x.kind != "none"]
    comparisons, failure = [], None
    for run in range(runs):
        sizes = sample_sizes(analysis, _PREFERRED_SIZES[run % len(_PREFERRED_SIZES)])
        # Integers may be lengths or divisors, for which a random 0 will not do.
        for filling in (fill, "ones"):
            feeds = {
                x.name: _elements(x, sizes, fill if "float" in str(x.dtype) else filling, numbers)
                for x in inputs
            }
            feeds.update(given or {})
            try:
                expected, again = _run(first, feeds), _run(first, feeds)
            except Exception as error:
                failure = error
                continue
            random = {name for name in expected if _largest(expected[name], again[name])}
            try:
                comparisons.append(Comparison(sizes, expected, _run(second, feeds), random))
            except Exception as error:
                comparisons.append(Comparison(sizes, expected, {}, random, str(error)))
            break
    if runs and not comparisons:
        raise RunError(f"ONNX Runtime cannot run the original on made-up inputs: {failure}")
    return comparisons


def _allowed(expected: Any) -> float:
    """What rounding may explain: a share of the output's largest element, or of 1."""
    import numpy as np

    arrays = [a for a, _ in _pairs(expected, expected) if a.dtype.kind == "f"]
    share = 1e-2 if any(a.dtype == np.float16 for a in arrays) else 1e-3
    return share * max((float(np.abs(a[np.isfinite(a)]).max(initial=1)) for a in arrays), default=0)


def summary(comparisons: Sequence[Comparison]) -> tuple[str, bool]:
    """The table that `--verify` prints, and whether rounding explains every difference."""
    lines, agrees = ["", "Compared in ONNX Runtime"], True
    for run in comparisons:
        lines.append("  " + (", ".join(f"{s}={n}" for s, n in run.sizes.items()) or "fixed sizes"))
        rows = dict.fromkeys(sorted(run.random), "random in the original, so not compared")
        for name, gap in run.differences().items():
            is_rounding = gap <= _allowed(run.expected[name])
            rows[name] = f"largest difference {gap:.3g}" + (
                "" if is_rounding else ", which is too much"
            )
            agrees &= is_rounding
        width = max(map(len, rows), default=0)
        lines += [f"    {name:<{width}}  {text}" for name, text in rows.items()]
        if run.failure:
            lines.append(f"    the new model fails: {run.failure}")
            agrees = False
    return "\n".join(map(printable, lines)), agrees
