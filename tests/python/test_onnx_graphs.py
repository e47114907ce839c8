"""Sizes that pass through tensors, sequences and control flow."""

import numpy as np
import pytest
from onnx import numpy_helper

from support import (
    assert_agrees_with_runtime,
    broken,
    evaluate,
    grid,
    infer,
    infer_error,
    parse_model,
)

RUNS = grid(n=range(8), m=range(5))
CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] first = {0},
    int64[1] second = {1}, int64[1] flat = {-1}, int64[1] pair = {2}, int64[2] row = {1, 2},
    int64[2] back = {1, 0}, int64[2, 1] column = {1, 0}, float half = {0.5}, bool yes = {1}>"""
PRELUDE = "s = Shape(x) rows = Gather(s, zero) columns = Gather(s, one)"


def graph(body, inputs=""):
    """x is [n, m], and s is its shape."""
    return parse_model(f"g (float[n, m] x {inputs}) => (y) {CONSTANTS} {{ {PRELUDE} {body} }}")


def assert_shape(report, name, expected):
    for sizes in RUNS:
        if not broken(report.requires + report.assumes, sizes):
            shape = [evaluate(size, sizes) for size in report.shape(name)]
            assert shape == evaluate(f"[{expected}]", sizes), sizes


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = Neg(s) b = Div(a, two) v = Neg(b)", "n // 2, m // 2"),
        ("a = Neg(s) v = Mod(a, two)", "n % 2, m % 2"),
        (
            "a = Cast<to = 1>(s) b = Mul(a, half) c = Ceil(b) v = CastLike(c, s)",
            "(n+1)//2, (m+1)//2",
        ),
        ("a = Equal(s, one) v = Where(a, two, s)", "2 if n == 1 else n, 2 if m == 1 else m"),
        ("v = Clip(s, one, two)", "min(max(n, 1), 2), min(max(m, 1), 2)"),
        (
            "a = Sub(s, two) b = Cast<to = 6>(a) c = Relu(b) v = CastLike(c, s)",
            "max(n - 2, 0), max(m - 2, 0)",
        ),
        ("v = Pow(s, two)", "n*n, m*m"),
        ("v = Max(s, row, one)", "max(n, 1), max(m, 2)"),
        ("v = ReduceProd(s)", "n*m"),
        ("v = CumSum<reverse = 1>(s, zero)", "n + m, m"),
        ("v = CumSum<exclusive = 1>(s, zero)", "0, n"),
        ("v = Tile(s, pair)", "n, m, n, m"),
        ("v = Pad(s, back, two)", "2, n, m"),
        ("v = GatherElements(s, back)", "m, n"),
        ("v = GatherND(s, column)", "m, n"),
        ("v = ScatterND(row, column, s)", "m, n"),
        ("v = ScatterElements(s, second, pair)", "n, 2"),
        ("u, v = Split<num_outputs = 2>(s)", "m"),
        ("a = Add(s, column) b = Transpose(a) v = ReduceSum(b, first)", "n + m + 2, n + m"),
        ("a = Expand(s, row) v = Concat<axis = 1>(a, a)", "n, m, n, m"),
        ("a = Range(zero, two, one) v = Mul(a, rows)", "0, n"),
        ("a = ConstantOfShape<value = int64[1] {2}>(s) v = ReduceSum(a)", "2*n*m"),
        ("a = ConstantOfShape<value = int64[1] {1}>(s) b = NonZero(a) v = Shape(b)", "2, n*m"),
        ("a = Add(rows, one) b = Range(zero, a, one) v = ReduceMax(b)", "n"),
        ("a = SplitToSequence(s) v = SequenceAt(a, one)", "m"),
        ("a = SplitToSequence(x, two) v = SequenceLength(a)", "(n + 1) // 2"),
    ],
)
def test_sizes_pass_through_small_tensors(body, expected):
    model = graph(f"{body} w = Reshape(v, flat) y = ConstantOfShape(w)")
    assert_shape(assert_agrees_with_runtime(model, RUNS), "y", expected)


@pytest.mark.parametrize(
    "body",
    [
        "i = Range(zero, rows, one)",
        "a = Range(zero, rows, one) b = Add(a, columns) i = Unsqueeze(b, first)",
        "a = Range(zero, rows, two) b = Sub(columns, a) i = Mul(b, two)",
        "a = Range(zero, rows, one) b = Cast<to = 6>(a) i = Neg(b)",
        "a = Range(zero, rows, one) b = Unsqueeze(a, second) i = Expand(b, s)",
        "a = ConstantOfShape<value = int64[1] {1}>(s) i = CumSum(a, zero)",
        "a, b = Split<num_outputs = 2>(s) c = Add(a, b) i = Slice(positions, a, c, second)",
    ],
)
def test_computed_positions_must_lie_in_the_table(body):
    model = graph(f"{body} y = Gather(table, i)")
    for name, data in (("table", np.zeros((5, 2))), ("positions", np.arange(300)[None])):
        model.graph.initializer.append(numpy_helper.from_array(data, name))
    assert assert_agrees_with_runtime(model, RUNS).requires


def loop(body, trips="rows", results="y", declared="float[] next"):
    return f"""{results} = Loop({trips}, yes, x) <body = b (int64 i, bool c, float[] state) =>
        (bool again, {declared}) {{ again = Identity(c) {body} }}>"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (loop("next = Concat<axis = 0>(state, x)", trips="columns"), "n*m + n, m"),
        (loop("next = Concat<axis = 1>(state, state)", trips="two"), "n, 4*m"),
        (
            loop("next = Neg(state) o = Shape(x)", "rows", "z, y", "float[] next, int64[2] o"),
            "n, 2",
        ),
        (
            """z, y = Scan(s, x) <num_scan_inputs = 1, scan_output_axes = [1], body =
            b (int64[] t, float[] item) => (int64[] u, float[] o) { u = Neg(t) o = Neg(item) }>""",
            "m, n",
        ),
        (
            """c = Less(rows, two) y = If(c) <then_branch = t () => (float[] a) { a = Neg(x) },
            else_branch = e () => (float[] b) { b = Transpose(x) }>""",
            "n if n < 2 else m, m if n < 2 else n",
        ),
        (
            """a = SequenceEmpty() b = SequenceInsert(a, x) t = Tile(x, row)
            c = SequenceInsert(b, t, zero) d = SequenceInsert(c, x) e = SequenceErase(d, one)
            y = ConcatFromSequence<axis = 1>(e)""",
            "n, 3*m",
        ),
        (
            """a = SplitToSequence<keepdims = 0>(x) b = SequenceMap(a) <body =
            f (float[] item) => (float[] o) { o = Tile(item, pair) }>
            y = ConcatFromSequence<axis = 0, new_axis = 1>(b)""",
            "n, 2*m",
        ),
        ("a = Optional(x) y = OptionalGetElement(a)", "n, m"),
    ],
)
def test_control_flow_keeps_closed_forms(body, expected):
    runs = [sizes for sizes in RUNS if sizes["m"]]  # ONNX Runtime crashes on empty slices.
    assert_shape(assert_agrees_with_runtime(graph(body), runs), "y", expected)


def test_after_no_trip_an_undeclared_size_is_not_claimed():
    body = loop("next = Neg(state) o = Neg(x)", "rows", "z, y", "float[] next, float[?, ?] o")
    report = assert_agrees_with_runtime(graph(body), RUNS, exact=False)
    assert [evaluate(size, {"n": 2, "m": 3}) for size in report.shape("y")] == [2, 2, 3]


def test_an_optional_input_is_present_where_it_is_read():
    body = """c = OptionalHasElement(o) y = If(c) <
        then_branch = t () => (float[] a) { a = OptionalGetElement(o) },
        else_branch = e () => (float[] b) { b = Neg(x) }>"""
    assert infer(graph(body, ", optional(float[n, m]) o")).shape("y") == ["n", "m"]


def test_scan_8_has_a_batch_axis():
    text = """g (float[n, 2] s, float[n, m, 2] x) => (z, y) { z, y = Scan("", s, x) <
        num_scan_inputs = 1, body = b (float[] t, float[] item) => (float[] u, float[] o)
        { u = Add(t, item) o = Concat<axis = 0>(u, u) }> }"""
    report = infer(parse_model(text, opset=8))
    assert (report.shape("z"), report.shape("y")) == (["n", 2], ["n", "m", 4])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("other = Expand(mask, s)", "u0"),
        ("t = Transpose(x) other = Flatten<axis = 0>(t)", "u0"),
        ("other = Not(mask)", "m*n - u0"),
        ("a = Not(mask) b = Not(a) other = Cast<to = 1>(b)", "u0"),
        ("other = Cast<to = 7>(x)", "u1"),
        ("other = Expand(mask, twice)", "u1"),
    ],
)
def test_one_mask_has_one_count(body, expected):
    counts = "found = NonZero(mask) y = NonZero(other)"
    twice = "twice = Constant<value_ints = [2, 1, 1]>()"
    model = graph(f"mask = Cast<to = 9>(x) {twice} {body} {counts}")
    assert assert_agrees_with_runtime(model, RUNS, exact=False).shape("y")[1] == expected


def test_stacking_overlooks_an_empty_item():
    parts = "none = Slice(s, first, first) parts = SequenceConstruct(s, none)"
    model = graph(f"{parts} y = ConcatFromSequence<axis = 0, new_axis = 1>(parts)")
    assert assert_agrees_with_runtime(model, RUNS).shape("y") == [2, 2]


def test_a_conflict_names_the_assumption_that_it_rests_on():
    model = """g (float[1, 1, n] x, float[3] z, float[2] w) => (y) {
        pooled = MaxPool<kernel_shape = [4], strides = [2]>(x)  s = Add(x, z)  y = Add(s, w) }"""
    assert "(MaxPool) assumes n >= 4" in infer_error(model)


def test_an_assumption_gives_way_where_it_would_rule_out_every_run():
    model = """g (float[1, 1, n] x, float[3] z) => (y) {
        pooled = MaxPool<kernel_shape = [4], strides = [2]>(x)  y = Add(x, z) }"""
    report = assert_agrees_with_runtime(parse_model(model), grid(n=[1, 2, 3, 4]))
    assert (report.requires, report.assumes) == (["n == 1 or n == 3"], [])


def test_a_rank_that_is_ruled_out_keeps_the_assumption_that_did_it():
    """With n == 1 and m == 0 the parts have different ranks, and yet it runs."""
    body = "a = Squeeze(x) y = Concat<axis = 0>(a, z, a)"
    assert_agrees_with_runtime(graph(body, ", float[4, m] z"), RUNS, foresee=False)


def test_old_resize_ignores_surplus_scales_if_it_is_idle():
    model = """g (float[n, m, 3] x) => (y) <float[0] none = {}, float[3] scales = {1, 2, 1}> {
        a = Squeeze(x)  y = Resize(a, none, scales) }"""
    assert_agrees_with_runtime(parse_model(model, opset=13), grid(n=[1, 2], m=[0, 2]), exact=False)


def test_an_attribute_that_only_one_rank_needs():
    model = """g (float[2, 2, n, 4] x, float[2, 2, 5, 4] kv) => (y) {
        query = Squeeze(x)  y = Attention(query, kv, kv) }"""
    report = assert_agrees_with_runtime(parse_model(model, opset=23), grid(n=[1, 3]))
    assert report.requires == ["n != 1"]


@pytest.mark.parametrize(
    ("first", "shape", "assumes"), [("n", ["n", 5, "u0"], ["True"]), ("0", None, [])]
)
def test_a_part_of_unknown_rank_leads_beside_an_empty_one(first, shape, assumes):
    model = f"g (float[{first}, 5, 1] x, float[] other) => (y) {{ y = Concat<axis = 2>(x, other) }}"
    report = infer(parse_model(model))
    assert (report.shape("y"), report.assumes) == (shape, assumes)


def test_an_assumption_gives_way_where_it_would_choose_a_branch_that_fails():
    model = """g (float[1, 1, n] x, float[2, 2] w) => (y) <int64[1] three = {3}> {
        pooled = MaxPool<kernel_shape = [3]>(x)
        n = Shape<start = 2>(x)  short = Less(n, three)
        v = If(short) <then_branch = t () => (float[] a) { a = Neg(x) },
                       else_branch = e () => (float[] b) { b = Neg(w) }>
        y = Softmax<axis = 2>(v) }"""
    report = assert_agrees_with_runtime(parse_model(model), grid(n=[2, 3]))
    assert (report.requires, report.assumes) == (["n == 2"], [])


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("e = ConstantOfShape(none)  y = Softmax<axis = 3>(e)", [0]),
        ("e = Unsqueeze(x, none)  y = MaxRoiPool<pooled_shape = [2, 3]>(e, box)", [1, 1, 2, 3]),
    ],
)
def test_what_the_runtime_overlooks_is_not_refused(body, shape):
    model = f"""g (float[1, 2, n, 4] x) => (y)
        <int64[1] none = {{0}}, float[1, 5] box = {{0, 0, 0, 1, 1}}> {{ {body} }}"""
    assert infer(parse_model(model)).shape("y") == shape


@pytest.mark.parametrize(
    ("body", "assumed"),
    [
        ("s = Shape<end = 1>(w)  t = Sub(s, two)  y = CenterCropPad(w, t)", "n >= 2"),
        ("y = GroupNormalization<num_groups = 1>(x, w, w)", "n >= 1"),
    ],
)
def test_where_the_runtime_gives_another_shape_it_is_assumed_away(body, assumed):
    model = f"g (float[2, n, 3] x, float[n] w) => (y) <int64[1] two = {{2}}> {{ {body} }}"
    assert infer(parse_model(model, opset=21)).assumes == [assumed, "w_0 == n"]


def test_affine_grid_ignores_the_channels():
    model = """g (float[n, 2, 3] x) => (y) <int64[3] rest = {-2, 4, 5}> {
        n = Shape<end = 1>(x)  size = Concat<axis = 0>(n, rest)  y = AffineGrid(x, size) }"""
    assert infer(parse_model(model, opset=20)).shape("y") == ["n", 4, 5, 2]


def test_old_resize_says_that_it_takes_the_rank_from_its_scales():
    model = """g (float[] x) => (y) <float[0] none = {}, float[2] scales = {1, 2}> {
        y = Resize(x, none, scales) }"""
    (assumption,) = infer(parse_model(model, opset=13))["assumes"]
    assert "an axis for each scale" in assumption["reason"]


def test_an_item_of_two_ranks_is_no_scalar():
    model = """g (float[n, 2] x) => (y) { item = Squeeze(x)  items = SequenceConstruct(item)
        y = ConcatFromSequence<axis = 0, new_axis = 1>(items) }"""
    assert_agrees_with_runtime(parse_model(model), grid(n=[1, 3]), exact=False)


def test_pad_may_list_an_axis_twice_at_one_of_two_ranks():
    model = """g (float[4, n, 3] x) => (y) <int64[4] pads = {3, 0, 0, 0}, int64[2] axes = {-2, 0}> {
        s = Squeeze(x)  y = Pad(s, pads, "", axes) }"""
    assert not assert_agrees_with_runtime(parse_model(model), grid(n=[1, 2]), exact=False).requires
