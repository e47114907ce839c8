"""Graphs that ONNX Runtime runs in ways that the specification does not foresee."""

import numpy as np
import pytest

import shapec
from support import make_feeds, parse_model, runtime_session


def assert_same_result(result, model, sizes):
    feeds = make_feeds(model, sizes)
    before, after = (runtime_session(x).run(None, feeds)[0] for x in (model, result.to_onnx()))
    assert before.shape == after.shape
    np.testing.assert_allclose(after, before, rtol=1e-5)


def test_a_pad_stays_before_a_window_that_may_not_fit():
    model = parse_model(
        """g (float[1, 1, 3, w] x) => (y)
        <int64[8] pads = {0, 0, 1, 0, 0, 0, 1, 0}> {
        p = Pad(x, pads)  y = AveragePool<kernel_shape=[2, 2], strides=[2, 2]>(p) }""",
        17,
    )
    assert_same_result(shapec.simplify(model), model, {"w": 1})
    assert len(shapec.simplify(model, dims={"w": 4}).to_onnx().graph.node) == 1


def test_a_kept_aspect_ratio_passes_over_a_missing_size():
    model = parse_model("""g (float[1, 1, 2, 2] x, bool c) => (y)
        <int64[3] sizes = {2, 2, 4}, int64[1] first = {0}> {
        i = If(c) <then_branch = a () => (p) { p = Neg(x) },
                   else_branch = b () => (q) { q = Squeeze(x, first) }>
        y = Resize<keep_aspect_ratio_policy="not_smaller">(i, "", "", sizes) }""")
    result = shapec.specialize(model).to_onnx()
    feeds = {"x": np.ones((1, 1, 2, 2), np.float32), "c": np.array(True)}
    before, after = (runtime_session(x).run(None, feeds)[0] for x in (model, result))
    assert np.array_equal(before, after)


@pytest.mark.parametrize(("trips", "is_promised"), [(1, True), (3, False), (100, False)])
def test_scan_outputs_of_changing_shape_are_not_promised(trips, is_promised):
    model = parse_model(f"""g (float[2] x) => (last, items)
        <int64 trips = {{{trips}}}, int64[2] pads = {{0, 1}}> {{
        last, items = Loop(trips, "", x) <body = b (int64 i, bool go, float[?] s) =>
            (bool on, float[?] next, float[?] item) {{
            on = Identity(go)  next = Pad(s, pads)  item = Identity(s) }}> }}""")
    assert (shapec.check(model).outcome == "runs") == is_promised


@pytest.mark.parametrize(("channels", "outcome"), [(1, "runs"), (5, "fails")])
def test_a_normalized_vector_has_one_channel(channels, outcome):
    model = parse_model(f"""g (float[5] x, float[{channels}] c) => (y) {{
        y = BatchNormalization(x, c, c, c, c) }}""")
    assert shapec.check(model).outcome == outcome
