"""Calls shapec, and tells which runs its answer covers."""

import multiprocessing
from typing import NamedTuple

import numpy as np

import shapec
import shapec.onnx
from support import Report, evaluate

# Shared with the parent process, which tells by it whose fault a crash or a hang is.
IS_IN_SHAPEC = multiprocessing.RawValue("b")


def meets_assumptions(report, trial):
    """Whether the run is known to. A data symbol has the first size that is seen for it."""
    if not report["assumes"]:
        return True
    known = dict(trial.sizes)
    for name, value in trial.values.items():
        if isinstance(value, np.ndarray) and name in report["values"]:
            for dim, size in zip(report.shape(name) or (), value.shape):
                if dim in report["symbols"]:
                    known.setdefault(dim, size)
    try:
        return all(text != "True" and evaluate(text, known) for text in report.assumes)
    except (ZeroDivisionError, SyntaxError):  # An assumption may be in words.
        return False


def answer(function, model, writes=False, **options):
    """The JSON object, and the written model. None for a refusal that rests on an assumption."""
    IS_IN_SHAPEC.value = True
    try:
        result = function(model.SerializeToString(), **options)
        return Report(result.to_dict()), result.to_bytes() if writes else None
    except shapec.Error as error:
        is_excused = isinstance(error, shapec.ConflictError) and "assum" in str(error)
        assert is_excused, f"{function.__name__} {options} refuses a graph that runs: {error}"
        return None, None
    finally:
        IS_IN_SHAPEC.value = False


class DropInResult(NamedTuple):
    report: dict
    data: bytes

    def to_dict(self):
        return self.report

    def to_bytes(self):
        return self.data


def infer_shapes(data):
    """The drop-in, which takes fewer walks to its annotations than `infer` does."""
    return DropInResult(shapec.infer(data).to_dict(), shapec.onnx.infer_shapes(data))


def ask(function, model, dims, runs):
    """The report, and the runs that it covers."""
    report, _ = answer(function, model, dims=dims)
    return report, [trial for trial in runs if report and meets_assumptions(report, trial)]
