"""Holds a model that shapec wrote against the original."""

import ctypes
import re

import numpy as np
import onnx

from . import ask
from .rounding import are_close, is_ill_conditioned
from .runtime import Session

M_PERTURB = -6  # From glibc's malloc.h.


def are_equal(a, b):
    if isinstance(a, list):
        return len(a) == len(b) and all(map(are_equal, a, b))
    if a.dtype != b.dtype or a.shape != b.shape:
        return False
    return a.tobytes() == b.tobytes() or np.array_equal(a, b, equal_nan=a.dtype.kind == "f")


def check_interface(model, written, dims):
    """Only an option narrows an input, and no output shows a symbol that shapec numbered."""
    pins = {name: size for name, size in (dims or {}).items() if isinstance(size, int)}
    old, new = model.graph, written.graph
    assert [x.name for x in old.output] == [x.name for x in new.output], "the outputs changed"
    assert [x.name for x in old.input] == [x.name for x in new.input], "the inputs changed"
    for before, after in zip(old.input, new.input):
        for was, now in zip(before.type.tensor_type.shape.dim, after.type.tensor_type.shape.dim):
            is_pinned = pins and now.HasField("dim_value")
            assert was == now or is_pinned, f"the input {before.name} changed"
    for info in new.output:
        labels = " ".join(dim.dim_param for dim in info.type.tensor_type.shape.dim)
        assert not re.search(r"\b(u\d+|_\d+|v\d+_\d)\b", labels), f"an output has sizes {labels}"


def reads_unwritten_memory(model, names, feeds):
    """Concat leaves a gap, for one, where it joins an empty tensor of other sizes with a full one.
    The results then change with the byte that the C library fills new memory with."""
    set_option, found = ctypes.CDLL(None).mallopt, []
    try:
        for byte in (0x40, 0xBF, 0xFF):
            set_option(M_PERTURB, byte)
            found.append(attempt(Session(model).run, names, feeds))
    finally:
        set_option(M_PERTURB, 0)
    return not all(isinstance(other, list) and are_equal(found[0], other) for other in found)


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return error


def check_written(function, model, runs, covered, is_optimized, is_exact=True, **options):
    """The written model gives the original's results in the `covered` runs. In the others, where
    names or assumptions are broken but no input is empty, it may also stop with an error."""
    report, data = ask.answer(function, model, writes=True, **options)
    if not report:
        return
    what = f"{function.__name__} {options}{' with optimization' * is_optimized}"
    check_interface(model, onnx.load_from_string(data), options.get("dims"))
    session = attempt(Session, data, is_optimized)
    if isinstance(session, Exception):
        is_excused = isinstance(attempt(Session, model, is_optimized), Exception)
        assert is_excused, f"loading fails after {what}: {session}"
        return

    names = [info.name for info in model.graph.output]
    agree = are_equal if is_exact and not is_optimized else are_close
    for trial in runs:
        must_run = any(trial is other for other in covered)
        if not (must_run or all(x.size for x in trial.feeds.values())):
            continue
        result = attempt(session.run, names, trial.feeds)
        has_failed = isinstance(result, Exception)
        if has_failed and not (must_run and ask.meets_assumptions(report, trial)):
            continue
        expected = [trial.values[name] for name in names]
        if not has_failed and agree(expected, result):
            continue

        # With fewer outputs the runtime rounds float16 less often, and its optimizer has faults.
        original = attempt(lambda: Session(model, is_optimized).run(names, trial.feeds))  # noqa: B023
        if isinstance(original, Exception) or reads_unwritten_memory(model, names, trial.feeds):
            continue
        if is_optimized and not are_close(expected, original):
            continue
        assert not has_failed, f"running fails after {what} at {trial.sizes}: {result}"
        for name, before, after in zip(names, original, result):
            assert agree(before, after) or (
                agree is are_close and is_ill_conditioned(model, name, trial)
            ), f"results differ after {what}: {name} at {trial.sizes}"
