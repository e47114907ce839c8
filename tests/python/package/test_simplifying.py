"""shapec.simplify."""

import numpy as np
import pytest
from onnx import numpy_helper

import shapec
from simplify_support import operators, with_weights


@pytest.fixture
def model():
    text = "g (float[n, 300] x) => (y) { t = Transpose(w) y = MatMul(x, t) }"
    return with_weights(text, w=(200, 300))


def test_a_model_proto_with_large_weights_is_folded_and_not_changed(model):
    before = model.SerializeToString()
    result = shapec.simplify(model, dims={"n": 2})
    (weight,) = result.to_onnx().graph.initializer
    original = numpy_helper.to_array(model.graph.initializer[0])
    np.testing.assert_array_equal(numpy_helper.to_array(weight), original.T)
    assert result.values["y"].shape == (2, 200)
    assert "Transpose" in str(result.changes)
    assert model.SerializeToString() == before


def test_folds_can_be_limited_or_skipped(model):
    assert operators(shapec.simplify(model, largest_fold=1000).to_onnx()) == ["Gemm"]
    kept = shapec.simplify(model, skip=["fold-constants", "fuse-gemms"])
    assert operators(kept.to_onnx()) == operators(model)
    with pytest.raises(ValueError, match="largest_fold"):
        shapec.simplify(model, largest_fold=0)
