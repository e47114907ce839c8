"""What the tests of `shapec simplify` share."""

import collections
import os
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from support import as_file, make_feeds, parse_model, run, runtime_session

# For a longer search: SHAPEC_SEEDS=500 pytest tests/python/test_fold_operators.py
SEEDS = range(int(os.environ.get("SHAPEC_SEEDS", "1")))


def simplify(model, *options):
    with as_file(model) as path, tempfile.TemporaryDirectory() as folder:
        run("simplify", path, "-o", Path(folder, "out.onnx"), *options)
        return onnx.load(Path(folder, "out.onnx"))


def run_model(model, feeds=None):
    return runtime_session(model).run(None, feeds or {})


def operators(model):
    """The main graph's operators in order, without Constant."""
    return [node.op_type for node in model.graph.node if node.op_type != "Constant"]


def count_operators(model):
    return collections.Counter(operators(model))


def assert_close(actual, expected, where=""):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, err_msg=where)
        return
    tolerance = 1e-2 if expected.dtype == np.float16 else 1e-4
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * largest / 10, err_msg=where)


def with_weights(text, opset=21, dtype=np.float32, **weights):
    """A model from ONNX's text syntax. A tuple stands for random weights of that shape."""
    model = parse_model(text, opset)
    random = np.random.default_rng(0)
    for name, weight in weights.items():
        if isinstance(weight, tuple):
            weight = random.uniform(0.5, 1.5, weight) * random.choice([-1, 1], weight)
            weight = np.abs(weight) if name.startswith("var") else weight
        if not isinstance(weight, np.ndarray) or weight.dtype == np.float64:
            weight = np.asarray(weight)
            weight = weight.astype(dtype) if weight.dtype == np.float64 else weight
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    return model


def simplify_and_compare(model, *options, given=None, **sizes):
    """The simplified model, once it has given the original's results."""
    result = simplify(model, *options)
    feeds = make_feeds(model, sizes, given)
    for actual, expected in zip(run_model(result, feeds), run_model(model, feeds), strict=True):
        assert_close(actual, expected)
    return result
