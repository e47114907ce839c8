"""Comparing results that may differ by rounding."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .builder import reads
from .runtime import Session

TOLERANCES = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-6}
NOISE = 0.03  # As a share of the tolerance.
LONGEST_LIST_OF_SIZES = 10


def are_close(expected, actual):
    """Within a share of the largest element. Infinities and NaNs must be the same."""
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(are_close, expected, actual))
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if expected.dtype.kind != "f" or expected.tobytes() == actual.tobytes():
        return expected.dtype.kind == "f" or np.array_equal(expected, actual)
    scale = max(float(np.abs(expected[np.isfinite(expected)]).max(initial=0)), 1)
    limit = TOLERANCES[expected.dtype.name] * scale
    with np.errstate(all="ignore"):
        return np.allclose(actual, expected, rtol=0, atol=limit, equal_nan=True)


def is_float(value):
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def with_noise(model, trial, numbers):
    """The model with a small error in each float that comes from an input's elements or a weight.

    Floats that are computed from sizes stay exact, since shapec must keep those so.
    """
    noisy = onnx.ModelProto()
    noisy.CopyFrom(model)
    graph = noisy.graph
    del graph.node[:]
    inexact = set(trial.feeds)
    weights = [*graph.initializer, *(a.t for node in model.graph.node for a in node.attribute)]
    inexact |= {x.name for x in weights if np.prod(x.dims) > LONGEST_LIST_OF_SIZES}
    for node in model.graph.node:
        copy = graph.node.add()
        copy.CopyFrom(node)
        if node.op_type in ("Shape", "Size") or inexact.isdisjoint(reads([node])):
            continue
        inexact.update(node.output)
        for index, name in enumerate(node.output):
            if is_float(value := trial.values.get(name)):
                scale = np.maximum(np.abs(np.nan_to_num(value, posinf=0, neginf=0)), 0.1)
                noise = numbers.standard_normal(value.shape) * scale
                noise = np.asarray(noise * NOISE * TOLERANCES[value.dtype.name], value.dtype)
                graph.initializer.append(numpy_helper.from_array(noise, f"{name}_noise"))
                copy.output[index] = f"{name}_exact"
                graph.node.append(
                    helper.make_node("Add", [f"{name}_exact", f"{name}_noise"], [name])
                )
    return noisy


def is_ill_conditioned(model, name, trial):
    """Whether rounding alone can change an output much, as it can before a Floor or an ArgMax."""
    numbers = np.random.default_rng(0)
    for _ in range(8):
        try:
            (result,) = Session(with_noise(model, trial, numbers)).run([name], trial.feeds)
        except Exception:  # The noise changed a size.
            return True
        if not are_close(trial.values[name], result):
            return True
    return False
