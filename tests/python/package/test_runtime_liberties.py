"""Graphs that ONNX Runtime runs in ways that the specification does not foresee."""

import numpy as np
import pytest

import shapec
from support import make_feeds, parse_model, runtime_session, runtime_values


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


def test_a_pad_stays_before_a_pooling_of_an_axis_that_may_be_empty():
    model = parse_model(
        """g (float[1, 1, w] x) => (y) <int64[6] pads = {0, 0, 1, 0, 0, 1}> {
        p = Pad(x, pads)  y = AveragePool<kernel_shape=[2]>(p) }""",
        17,
    )
    assert_same_result(shapec.simplify(model), model, {"w": 0})
    assert len(shapec.simplify(model, dims={"w": (1, None)}).to_onnx().graph.node) == 1


def test_a_part_of_another_rank_that_is_always_empty():
    """No single size of it is always 0, so only a proof shows that the runtime overlooks it."""
    model = parse_model("""g (float[4, c] x, float[2] last, bool b) => (y)
        <int64[2] ends = {4, 2}, int64[2] axes = {-1, -2}, int64[1] zero = {0}, int64[1] end = {-1},
         int64[1] far = {1000}, int64[1] most = {9223372036854775807}, int64[1] back = {-2}> {
        c = Shape<start=1>(x)  starts = Concat<axis=0>(zero, c)  few = Slice(x, starts, ends, axes)
        part = If(b) <then_branch = a () => (p) { p = Neg(last) },
                      else_branch = b () => (q) { q = Neg(few) }>
        kept = Slice(part, most, far, end, back)  y = Concat<axis=0>(kept, kept, last) }""")
    feeds = make_feeds(model, {"c": 0}) | {"b": np.array(False)}
    assert runtime_values(runtime_session(model), feeds)
    assert not shapec.infer(model).requires


@pytest.mark.parametrize(
    ("text", "failing"),
    [
        (
            """g (float[3, n] x) => (y) { c = Shape<start=1>(x)  t = Tile(c, c)
            k = Constant<value=int64[1] {2}>()  more = Mul(t, k)  y = Expand(x, more) }""",
            2,
        ),
        (
            """g (int64[n] x) => (y) { most = ReduceMax(x)  size = Abs(most)
            y = ConstantOfShape(size) }""",
            0,
        ),
    ],
)
def test_sizes_that_fail_are_not_accepted(text, failing):
    model = parse_model(text)
    assert runtime_values(runtime_session(model), make_feeds(model, {"n": failing})) is None
    offer = shapec.check(model).to_dict()["accepted"].get("n")
    assert not offer or failing < offer["min"] or failing > (offer["max"] or failing)


def test_no_refusal_rests_on_an_assumption():
    """Only the branch whose target is 0, and so copies a size, can complete."""
    model = parse_model("""g (float[2, 3] x, bool b) => (y)
        <int64[2] copying = {2, 0}, int64[2] wrong = {2, 7}> {
        t = If(b) <then_branch = a () => (p) { p = Identity(copying) },
                   else_branch = c () => (q) { q = Identity(wrong) }>
        y = Reshape(x, t) }""")
    assert runtime_values(runtime_session(model), make_feeds(model, {}) | {"b": np.array(True)})
    assert shapec.infer(model).values["y"].shape == (2, 3)
    assert shapec.check(model).outcome != "fails"


def test_a_running_sum_does_not_check_the_axis_of_an_empty_input():
    model = parse_model("""g (float[a, b] x) => (y) <int64 axis = {1}> {
        fewer = Squeeze(x)  y = CumSum(fewer, axis) }""")
    assert runtime_values(runtime_session(model), make_feeds(model, {"a": 1, "b": 0}))
    assert shapec.infer(model, dims={"a": 1, "b": 0}).values["y"].shape == (0,)


def test_a_transform_of_length_minus_one_has_a_bin():
    model = parse_model("""g (float[n] x) => (y)
        <int64 one = {1}, int64 rate = {8000}, float low = {0}, float high = {2000}> {
        size = Size(x)  length = Sub(size, one)
        y = MelWeightMatrix(one, length, rate, low, high) }""")
    session, shape = runtime_session(model), shapec.infer(model).values["y"].shape
    for n in range(4):
        assert shape.evaluate(n=n) == session.run(None, make_feeds(model, {"n": n}))[0].shape


@pytest.mark.parametrize(("parts", "is_promised"), [("none, x", False), ("x, x", True)])
def test_no_run_is_promised_of_a_branch_that_the_loader_mistakes(parts, is_promised):
    model = parse_model(f"""g (float[n, 1] x) => (y) <float[5, 0] none = {{}}> {{
        s = Shape<start=1>(x)  c = Equal(s, s)
        y = If(c) <then_branch = t () => (p) {{ j = Concat<axis=1>({parts})  p = Identity(j) }},
                   else_branch = e () => (q) {{ q = Concat<axis=1>({parts}) }}> }}""")
    assert (shapec.check(model, dims={"n": 2}).outcome == "runs") == is_promised
