"""Loops whose carried values change from trip to trip, held against ONNX Runtime."""

import random

import pytest

from support import assert_agrees_with_runtime, evaluate, grid, infer, parse_model

RUNS = grid(n=[0, 1, 2, 3, 7], m=[0, 1, 4])
CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 three = {3},
    int64 many = {40}, int64[1] front = {0}, int64[1] second = {1}, int64[1] last = {-1},
    int64[1] stride = {2}, int64[1] far = {1000}, int64[2] pads = {1, 1}, int64[2] wide = {1, -1},
    int64[1] flat = {-1}, bool yes = {1}>"""

# A trip sees the vectors a and b, the counter k and its index i. x has n elements, and z has m.
VECTORS = [
    "{out} = Neg(a)",
    "{out} = Neg(b)",
    "{out} = Neg(z)",
    "{out} = Concat<axis = 0>(a, z)",
    "{out} = Concat<axis = 0>(b, x)",
    "{out} = Pad(a, pads)",
    "{out} = Slice(a, second, far)",
    "{out} = Slice(b, front, last)",
    "{out} = Slice(a, front, far, front, stride)",
    "{out} = Add(a, b)",
    "{out} = Add(a, x)",
    "{out}1 = Gather(a, i) {out} = Add(b, {out}1)",
    "{out}1 = Gather(z, k) {out} = Add(a, {out}1)",
    "{out}1 = Unsqueeze(i, front) {out} = ConstantOfShape({out}1)",
    "{out}1 = Unsqueeze(k, front) {out} = Slice(x, {out}1, far)",
    "{out}1 = Range(zero, k, one) {out} = Cast<to = 1>({out}1)",
    """{out}1 = Less(i, two) {out} = If({out}1) <
        then_branch = t () => (float[] {out}2) {{ {out}2 = Pad(a, pads) }},
        else_branch = e () => (float[] {out}3) {{ {out}3 = Neg(a) }}>""",
]
COUNTERS = [
    "l = Identity(k)",
    "l = Add(k, one)",
    "l = Add(k, columns)",
    "l = Sub(k, two)",
    "l = Add(k, i)",
    "l = Div(k, two)",
    "l = Size(a)",
    "l = Sub(one, k)",
]
CONDITIONS = [
    "again = Identity(c)",
    "again = Identity(c)",
    "again = Less(l, rows)",
    "again = Greater(l, zero)",
    "again = Less(i, columns)",
    "again = Less(rows, three)",
    "h = Size(p) again = Less(h, three)",
    "h = Add(i, i) again = LessOrEqual(h, rows)",
    "h = Equal(i, columns) again = Not(h)",
    "h = Less(l, rows) j = Less(i, columns) again = And(h, j)",
    "h = Less(l, rows) again = And(h, some)",
    "h = Equal(l, rows) again = Not(h)",
]


def loop_model(trips, first, second, counter, condition, start="zero", enters="yes"):
    return parse_model(f"""g (float[n] x, float[m] z) => (y) {CONSTANTS} {{
        rows = Size(x) columns = Size(z) some = Greater(columns, one)
        y, w, count, seen = Loop({trips}, {enters}, x, z, {start}) <body =
            body (int64 i, bool c, float[] a, float[] b, int64 k) =>
                (bool again, float[] p, float[] q, int64 l, int64 index) {{
            {first.format(out="p")} {second.format(out="q")} {counter} {condition}
            index = Identity(i)
        }}>
        counted = Range(zero, count, one)
    }}""")


@pytest.mark.parametrize(
    ("trips", "vector", "counter", "condition", "expected"),
    [
        ("rows", VECTORS[3], COUNTERS[1], CONDITIONS[0], "n + n*m, n, n"),
        ("many", VECTORS[5], COUNTERS[2], CONDITIONS[0], "n + 80, 40*m, 40"),
        ('""', VECTORS[5], COUNTERS[1], CONDITIONS[2], "n + 2*max(n, 1), max(n, 1), max(n, 1)"),
        ("columns", VECTORS[13], COUNTERS[0], CONDITIONS[0], "m - 1 if m else n, 0, m"),
        ("three", VECTORS[8], COUNTERS[4], CONDITIONS[0], "(n + 7) // 8, 3, 3"),
        ('""', VECTORS[0], COUNTERS[0], CONDITIONS[8], "n, 0, m + 1"),
        ('""', VECTORS[0], COUNTERS[1], CONDITIONS[9], "n, *[min(max(n, 1), m + 1)] * 2"),
        ('""', VECTORS[0], COUNTERS[1], CONDITIONS[10], "n, *[max(n, 1) if m > 1 else 1] * 2"),
        ("many", VECTORS[0], COUNTERS[1], CONDITIONS[11], "n, n or 40, n or 40"),
    ],
)
def test_closed_forms(trips, vector, counter, condition, expected):
    model = loop_model(trips, vector, VECTORS[1], counter, condition)
    report = assert_agrees_with_runtime(model, RUNS)
    for sizes in RUNS:
        lengths = [evaluate(report.shape(name)[0], sizes) for name in ("y", "counted", "seen")]
        assert lengths == evaluate(f"[{expected}]", sizes), sizes


def test_what_the_last_trip_needs_is_required():
    model = loop_model("columns", VECTORS[0], VECTORS[11], COUNTERS[0], CONDITIONS[0])
    assert assert_agrees_with_runtime(model, RUNS).requires


def test_a_formula_never_divides_by_zero_where_no_trip_is_made():
    model = loop_model("columns", VECTORS[3], VECTORS[1], COUNTERS[0], CONDITIONS[6])
    report = assert_agrees_with_runtime(model, RUNS)
    assert evaluate(report.shape("y")[0], {"n": 1, "m": 0}) == 1


def test_a_size_without_a_closed_form_keeps_its_direction():
    model = loop_model("columns", VECTORS[8], VECTORS[1], COUNTERS[0], CONDITIONS[0])
    report = assert_agrees_with_runtime(model, RUNS, exact=False)
    assert any(symbol["max"] == "n" for symbol in report["symbols"].values())


def test_a_counter_beside_a_test_on_data_bounds_the_trips():
    condition = """h = Less(l, rows) top = ReduceMax<keepdims = 0>(p) big = Cast<to = 9>(top)
        again = And(h, big)"""
    report = infer(loop_model('""', VECTORS[0], VECTORS[1], COUNTERS[1], condition))
    assert report["symbols"][report.shape("seen")[0]]["max"] == "max(n, 1)"


def test_an_int32_counter_counts_too():
    model = parse_model("""g (float[n] x) => (y)
        <int32 zero = {0}, int32 one = {1}, bool yes = {1}> {
        size = Size(x) length = Cast<to = 6>(size)
        end, y = Loop("", yes, zero) <body =
            b (int64 i, bool c, int32 t) => (bool more, int32 u, int32 v) {
                u = Add(t, one) more = Less(u, length) v = Identity(t) }> }""")
    assert assert_agrees_with_runtime(model, grid(n=[0, 1, 5])).shape("y") == ["max(n, 1)"]


def random_loop(draw):
    return loop_model(
        draw.choice(["rows", "columns", "three", "many"]),
        draw.choice(VECTORS),
        draw.choice(VECTORS),
        draw.choice(COUNTERS),
        draw.choice(CONDITIONS),
        draw.choice(["zero", "rows", "three"]),
        draw.choice(["yes", "some"]),
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_loops_claim_nothing_false(seed):
    assert_agrees_with_runtime(random_loop(random.Random(seed)), RUNS, exact=False, foresee=False)
