import numpy as np
import onnx
import pytest

import shapec
from support import make_feeds, parse_model, runtime_session, save

MODEL = """
g (float[n, 4] x, bool flag) => (y) {
    shape = Shape(x)
    same = Reshape(x, shape)
    y = If (flag) <
        then_branch = t () => (a) { a = Relu(same) },
        else_branch = e () => (b) { b = Neg(same) }
    >
}
"""
ROWS = "g (float[n] x) => (y) <int64[2] s = {-1, 4}> { y = Reshape(x, s) }"


def operators(specialized):
    return [node.op_type for node in specialized.to_onnx().graph.node]


def test_specialize(workdir):
    specialized = shapec.specialize(save(MODEL, "model.onnx"), inputs={"flag": True})
    assert operators(specialized) == ["Relu"]
    assert specialized.outputs[0].shape == ("n", 4)
    assert "If" in str(specialized.changes) and specialized.changes.to_dict()
    specialized.save("out.onnx")
    assert onnx.load("out.onnx") == specialized.to_onnx()


def test_choosing_passes():
    model = parse_model(MODEL)
    assert operators(shapec.specialize(model, passes=[])) == ["Shape", "Reshape", "If"]
    assert "If" in operators(shapec.specialize(model, inputs={"flag": True}, skip="prune-branches"))
    for choice in ({"passes": ["absent"]}, {"skip": ["absent"]}):
        with pytest.raises(shapec.UsageError, match="absent"):
            shapec.specialize(model, **choice)


def test_large_weights_of_one_shape_stay_apart():
    model = parse_model("g (float[n, 300] x) => (y) { h = MatMul(x, a)  y = MatMul(h, b) }")
    random = np.random.default_rng(0)
    for name in ("unused", "a", "b"):
        weight = random.standard_normal((300, 300), np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    specialized = shapec.specialize(model).to_onnx()
    assert [tensor.name for tensor in specialized.graph.initializer] == ["a", "b"]
    feeds = make_feeds(model, {"n": 2})
    np.testing.assert_equal(*(runtime_session(m).run(None, feeds) for m in (model, specialized)))


def test_plans_are_shared_between_sizes():
    model = parse_model(ROWS)
    model.graph.input[0].type.tensor_type.ClearField("shape")
    cache = shapec.PlanCache(model, capacity=1)
    short, long = np.zeros(8, np.float32), np.zeros(40, np.float32)
    plan = cache.get(short)
    assert cache.get(long) is plan
    assert plan.shapes(short) == {"y": (2, 4)}
    with pytest.raises(shapec.ConflictError, match="% 4"):
        plan.shapes(long[1:])

    other = cache.get(np.zeros((2, 2), np.float32))
    assert len(other.analysis.inputs[0].shape) == 2
    assert cache.counters == shapec.PlanCounters(hits=1, misses=2, evictions=1, size=1, capacity=1)
    assert plan.shapes(long, names=["x", "y"]) == {"x": (40,), "y": (10, 4)}


def test_bad_arguments():
    cache = shapec.PlanCache(parse_model(ROWS))
    with pytest.raises(shapec.UsageError):
        cache.get()
    with pytest.raises(TypeError):
        cache.get(object())
    with pytest.raises(shapec.UsageError):
        shapec.PlanCache(parse_model(ROWS), capacity=-1)
