"""What the names of input axes say, and what `assumes` lists for them."""

import numpy as np
import onnx
import pytest

from support import infer, parse_model, run, runtime_session


@pytest.mark.parametrize("name", ["?", "*", "None", "none", "dynamic", "unk", "UNKNOWN", " ", "??"])
def test_a_placeholder_is_no_name(name):
    report = infer(f'g (float["{name}", "{name}"] x) => (float[?, ?] y) {{ y = Transpose(x) }}')
    assert report.shape("y") == ["x_1", "x_0"]
    assert not report["assumes"]


def test_a_relation_that_only_a_name_states_is_assumed_once():
    report = infer(
        "g (float[n] a, float[n] b, float[n] c) => (float[?] y) { y = Concat<axis=0>(a, b, c) }"
    )
    assert report.shape("y") == ["3*n"]
    assert report["assumes"] == [
        {"condition": "b_0 == n and c_0 == n", "node": 'the axis name "n"'}
    ]


def test_a_relation_that_the_graph_forces_is_not_assumed():
    report = infer("g (float[m, k] a, float[k, n] b) => (float[?, ?] y) { y = MatMul(a, b) }")
    assert not report["assumes"]


def test_a_broadcast_does_not_force_equal_sizes():
    report = infer("g (float[n] a, float[n] b) => (float[?] y) { y = Add(a, b) }")
    assert report.assumes == ["b_0 == n"]


def test_an_expression_is_assumed():
    report = infer('g (float[past] k, float["past + 1"] mask) => (float[?] y) { y = Neg(mask) }')
    assert report.assumes == ["mask_0 == past + 1"]


@pytest.mark.parametrize(
    "options", [["--dim", "n=3"], ["--input", "a=[n]", "--input", "b=[n]"], ["--assume", "n == 2"]]
)
def test_what_the_options_state_is_not_assumed(options):
    model = "g (float[n] a, float[n] b) => (float[?] y) { y = Concat<axis=0>(a, b) }"
    assert not infer(model, *options)["assumes"]


def specialized(text, folder, **options):
    run("specialize", parse_model(text, **options), "-o", folder / "out.onnx")
    return onnx.load(folder / "out.onnx")


def test_a_rewrite_does_not_trust_the_rank_of_a_declared_scalar(tmp_path):
    model = """g (float x, float[n] z) => (float[?] y) <int64[1] flat = {-1}> {
        t = Mul(x, z)  y = Reshape(t, flat) }"""
    feeds = {"x": np.ones((1, 1), np.float32), "z": np.ones(3, np.float32)}
    assert runtime_session(specialized(model, tmp_path)).run(None, feeds)[0].shape == (3,)


def test_a_rewrite_does_not_trust_the_shape_recorded_for_an_unknown_operator(tmp_path):
    model = "g (float[n] x) => (int64[1] y) <float[4] t> { t = my.Grow(x)  y = Shape(t) }"
    nodes = specialized(model, tmp_path, domains=["my"]).graph.node
    assert [node.op_type for node in nodes] == ["Grow", "Shape"]


def test_a_relation_that_rests_on_an_unlisted_assumption_is_not_forced():
    """Einsum takes a width of 3 or 1, and only the assumption that the window fits rules out 1."""
    model = """g (float[2, n] a, float[1, 1, n] x, float[3, 3] w) => (y, p, z) {
        y = MatMul(a, w)
        p = MaxPool<kernel_shape=[3], strides=[3]>(x)
        z = Einsum<equation="...i,ij->...j">(x, w) }"""
    assert infer(model).assumes == ["x_2 == n"]
