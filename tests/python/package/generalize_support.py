"""What the tests of `generalize` share."""

import ast
import re

import numpy as np
import onnx
import pytest

import shapec
from support import as_model, runtime_session

RANDOM = np.random.default_rng(0)


def weights(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def with_weights(text, opset=None, **arrays):
    """A model from its text, with an initializer for each array or shape.

    `$(1, 2)` in the text is a constant list of int64, and `$1` or `$0.5` a scalar.
    """

    def name_constant(match):
        numbers = ast.literal_eval(f"[{match[1]}]" if match[2] is None else match[2])
        array, name = np.array(numbers), f"constant{len(arrays)}"
        arrays[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
        return name

    model = as_model(re.sub(r"\$(?:\((.*?)\)|(-?[\d.]+))", name_constant, text))
    if opset:
        model.opset_import[0].version = opset
    for name, array in arrays.items():
        array = weights(*array) if isinstance(array, tuple) else array
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return model


def generalized(model, inputs=None, **settings):
    """A session of the result."""
    result = shapec.generalize(as_model(model), inputs=inputs or {}, **settings).to_onnx()
    return runtime_session(result)


def refusal(model, inputs=None, **settings):
    with pytest.raises(shapec.RefusedError) as caught:
        shapec.generalize(as_model(model), inputs=inputs or {}, **settings)
    return caught.value


def outputs(session, *arrays):
    return session.run(None, {info.name: a for info, a in zip(session.get_inputs(), arrays)})


def assert_close(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
