"""What `shapec check` promises: indices, contents, doubts, accepted sizes and profiles."""

import itertools
import shlex

import numpy as np
import pytest

from support import infer, make_feeds, parse_model, run, run_json, runtime_session, runtime_values

CONSTANTS = """
    int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 four = {4}, int64 five = {5},
    int64 nine = {9}, int64[1] first = {0}, int64[1] second = {1}, int64[1] last = {-1},
    float eighth = {0.125}, float half = {0.5}, float three = {3.0}
"""


def lookup(body, inputs=""):
    """Looks up the `index` that `body` computes from n and the `positions` below it."""
    return parse_model(f"""
    g (float[n] x, float[10, 2] table {inputs}) => (y) <{CONSTANTS}> {{
        shape = Shape(x)
        length = Squeeze(shape)
        positions = Range(zero, length, one)
        rows = Unsqueeze(positions, second)
        distances = Sub(rows, positions)
        {body}
        [lookup] y = Gather(table, index)
    }}""")


def check(model, *dims, status=None, options=()):
    model = parse_model(model, domains=["acme"]) if isinstance(model, str) else model
    words = [word for dim in dims for word in ("--dim", dim)]
    return run_json("check", model, *words, *options, status=status)


def runs(session, model, sizes, **feeds):
    return runtime_values(session, make_feeds(model, sizes) | feeds) is not None


def offer(least, most, step=1):
    return {"min": least, "max": most, "step": step}


ONES = "ones = ConstantOfShape <value = int64[1] {1}> (shape)"


@pytest.mark.parametrize(
    ("body", "most"),
    [
        ("index = Add(distances, five)", 5),
        ("index = Mul(rows, positions)", 4),
        ("index = Abs(distances)", 10),
        ("index = Div(positions, four)", 40),
        (f"{ONES} index = CumSum(ones, zero)", 9),
        (f"{ONES} found = NonZero(ones) index = Transpose(found)", 10),
        (f"{ONES} mask = Cast <to = 9> (ones) index = NonZero(mask)", 10),
        (
            "low = Less(positions, zero) up = Add(positions, nine)"
            " index = Where(low, up, positions)",
            10,
        ),
    ],
)
def test_indices_computed_from_sizes_become_requirements(body, most):
    model = lookup(body)
    session = runtime_session(model)
    assert runs(session, model, {"n": most}) and not runs(session, model, {"n": most + 1})
    assert infer(model).requires == [f"n <= {most}"]
    assert check(model)["accepted"] == {"n": offer(0, most)}
    assert check(model, f"n={most}")["outcome"] == "runs"
    for size in (most + 1, 300):
        assert check(model, f"n={size}", status=1)["failure"]["node"] == "lookup"


def test_a_choice_between_two_indices():
    model = lookup(
        "ahead = Greater(distances, zero) back = Neg(distances)"
        " twice = Mul(back, two) index = Where(ahead, distances, twice)"
    )
    session = runtime_session(model)
    for size in (1, 5, 6, 20):
        expected = "runs" if runs(session, model, {"n": size}) else "fails"
        assert check(model, f"n={size}")["outcome"] == expected


BUCKETS = """
    far = Abs(distances)
    near = Less(far, four)
    real = Cast <to = 1> (far)
    scaled = Mul(real, half)
    logarithm = Log(scaled)
    spread = Mul(logarithm, three)
    whole = Cast <to = 7> (spread)
    shifted = Add(whole, two)
    capped = Min(shifted, nine)
    index = Where(near, far, capped)
"""


@pytest.mark.parametrize(
    "body",
    [
        "index = Clip(distances, zero, nine)",
        "index = Mod(distances, nine)",
        "small = Less(positions, nine) index = Where(small, positions, nine)",
        "huge = Cast <to = 7> (x) index = Clip(huge, zero, nine)",
        BUCKETS,
    ],
)
def test_indices_that_always_stay_within(body):
    model = lookup(body)
    assert check(model)["outcome"] == "runs"
    session = runtime_session(model)
    for size in (1, 7, 200):
        assert check(model, f"n={size}")["outcome"] == "runs"
        assert runs(session, model, {"n": size})


@pytest.mark.parametrize(
    "body",
    [
        "index = Cast <to = 7> (x)",
        "huge = Cast <to = 7> (x) far = Abs(huge) index = Min(far, nine)",
        BUCKETS.replace("Where(near, far, capped)", "Identity(capped)"),
        # The same elements in another order do not cancel.
        "turned = Slice(positions, last, first, first, last) head = Slice(positions, first, last)"
        " index = Sub(turned, head)",
        "column = Unsqueeze(positions, second) row = Squeeze(column, second)"
        " moved = Sub(column, row) index = Mul(moved, moved)",
    ],
)
def test_nothing_is_promised_of_other_indices(body):
    verdict = check(lookup(body), "n=200")
    assert verdict["outcome"] != "runs"
    blamed = verdict["failure"] or verdict["doubts"][0]
    assert blamed["node"] == "lookup"


@pytest.mark.parametrize(
    ("body", "least", "greatest"),
    [
        ("index = Identity(ids)", -10, 9),
        ("index = Add(ids, two)", -12, 7),
        ("narrow = Cast <to = 6> (ids) index = Unsqueeze(narrow, first)", -10, 9),
        ("index = Div(ids, two)", -21, 19),
        ("index = CumSum(ids, zero)", -3, 3),
    ],
)
def test_contents(body, least, greatest):
    model = lookup(body, ", int64[n] ids")
    verdict = check(model, "n=3")
    assert verdict["outcome"] == "runs"
    assert verdict["contents"] == {"ids": {"min": least, "max": greatest}}
    session = runtime_session(model)
    for value in (least - 1, least, greatest, greatest + 1):
        ids = np.full(3, value, np.int64)
        assert runs(session, model, {"n": 3}, ids=ids) == (least <= value <= greatest)


def test_contents_that_vary_with_a_size():
    text = "g (float[rows] table, int64[n] ids) => (y) { y = Gather(table, ids) }"
    assert check(text)["contents"] == {"ids": {"min": "-rows", "max": "rows - 1"}}
    assert "ids: -7 to 6" in run("check", parse_model(text), "--dim", "rows=7").stdout


def test_positions_that_skip_padding():
    model = lookup(
        "padding = Equal(ids, one) real = Not(padding) mask = Cast <to = 7> (real)"
        " counts = CumSum(mask, zero) kept = Mul(counts, mask) index = Add(kept, one)",
        ", int64[n] ids",
    )
    assert check(model)["accepted"] == {"n": offer(0, 8)}
    verdict = check(model, "n=9", status=0, options=["--strict"])
    assert (verdict["outcome"], verdict["doubts"][0]["node"]) == ("depends", "lookup")


def test_each_column_of_an_index_has_its_own_range():
    text = f"""
    g (float[n, 4] x, float[n, m] scores) => (y) <{CONSTANTS}> {{
        shape = Shape <end = 1> (x)
        length = Squeeze(shape)
        positions = Range(zero, length, one)
        rows = Unsqueeze(positions, second)
        best = ArgMax <axis = 1> (scores)
        pairs = Concat <axis = 1> (rows, best)
        [pick] y = GatherND(x, pairs)
    }}"""
    assert check(text, "n=300")["accepted"] == {"m": offer(1, 4)}
    assert check(text, "n=300", "m=5")["doubts"][0]["node"] == "pick"


def test_found_positions_lie_within_what_was_searched():
    text = """
    g (float[n, m] x) => (y) {
        found = NonZero(x)
        pairs = Transpose(found)
        y = GatherND(x, pairs)
    }"""
    assert check(text, "n=3", "m=200")["outcome"] == "runs"


ENDLESS = """
g (float[n] x, bool start) => (y) {
    [odd] y = Loop <body = b (int64 i, bool c, float[n] v) => (bool more, float[n] w) {
        w = Neg(v)
        top = ReduceMax <keepdims = 0> (w)
        more = Cast <to = 9> (top)
    }> (, start, x)
}"""


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("g (float[n] x) => (float[n] y) { [odd] y = acme.Mystery(x) }", "no rule"),
        ("g (int64[n] a, float[n] x) => (y) { b = Cast <to = 7> (x) [odd] y = Div(a, b) }", "0"),
        ("g (string[n] x) => (y) { [odd] y = Cast <to = 1> (x) }", "string"),
        (ENDLESS, "never end"),
    ],
)
def test_nodes_that_may_fail(text, reason):
    verdict = check(text, "n=20", status=0)
    assert (verdict["outcome"], verdict["doubts"][0]["node"]) == ("depends", "odd")
    assert reason in verdict["doubts"][0]["reason"]


def test_a_doubt_in_a_branch_carries_its_condition():
    text = """
    g (float[n] x, float[4] table, bool flag) => (y) {
        y = If (flag) <
            then_branch = t () => (a) { index = Cast <to = 7> (x) a = Gather(table, index) },
            else_branch = e () => (b) { b = Neg(x) }>
    }"""
    assert check(text)["accepted"] == {"n": offer(0, None), "flag": offer(0, 0)}


def test_a_divisor_must_not_be_zero():
    text = "g (int64[n] a, int64[n] b) => (y) { y = Div(a, b) }"
    assert check(text, "n=20")["contents"]["b"]["min"] == 1


def test_strict_passes_a_condition_on_data_but_not_an_unknown_operator():
    data = """
    g (float[n] x) => (y) <int64[2] pairs = {-1, 2}> {
        found = NonZero(x)
        y = Reshape(found, pairs)
    }"""
    assert check(data, "n=4", status=0, options=["--strict"])["outcome"] == "depends"
    check("g (float[n] x) => (float[n] y) { y = acme.Mystery(x) }", status=1, options=["--strict"])


def test_ranges_and_sums_past_a_double():
    huge = """
    g () => (y) <int64 a = {0}, int64 b = {9223372036854775807}, int64 c = {2305843009213693952}> {
        y = Range(a, b, c)
    }"""
    assert infer(huge).shape("y") == [4]
    rounded = """
    g () => (y) <int64[3] a = {-7, 9007199254740993, 1}, int64[1] b = {9007199254740980}> {
        sum = ReduceSum(a)
        size = Sub(sum, b)
        y = ConstantOfShape(size)
    }"""
    assert infer(rounded).shape("y") != [7]  # ONNX Runtime gives 6.


# Accepted sizes

BLOCKS = """
g (float[batch, 1, height, width] x) => (y) {
    y = SpaceToDepth <blocksize = 32> (x)
}"""
DECODER = """
g (float[past] old, float[seq] new, float[512] table) => (y) <int64[1] zero = {0}> {
    all = Concat <axis = 0> (old, new)
    length = Shape(all)
    rows = Slice(table, zero, length)
    y = Add(all, rows)
}"""
MASKED = """
g (float[past] old, float[seq] new, float[total] mask) => (y) {
    all = Concat <axis = 0> (old, new)
    y = Mul(all, mask)
}"""
PATCHES = """
g (float[1, 1, height, width] x, float[1, 1, 1, 1] w, float[196] positions) => (y)
<int64[1] flat = {-1}> {
    small = MaxPool <kernel_shape = [16, 16], strides = [16, 16]> (x)
    tokens = Reshape(small, flat)
    y = MatMul(tokens, positions)
}"""


def test_accepted_sizes_in_words():
    shown = run("check", parse_model(BLOCKS), "--dim", "width=20..200").stdout
    assert "  height: 0, 32, 64, ...\n  width: 32, 64, 96, ..., 192\n" in shown
    assert "seq: 0 to 500\n" in run("check", parse_model(DECODER), "--dim", "past=12").stdout


@pytest.mark.parametrize(
    ("text", "dims", "accepted"),
    [
        (BLOCKS, "batch=1 height=32 width=1..", {"width": offer(32, None, 32)}),
        (DECODER, "", {"past": offer(0, 256), "seq": offer(0, 256)}),
        (DECODER, "seq=1..12", {"past": offer(0, 500), "seq": offer(1, 12)}),
        (PATCHES, "", {"height": offer(224, 239), "width": offer(224, 239)}),
        (PATCHES, "height=112", {"width": offer(448, 463)}),
    ],
)
def test_accepted_sizes_run(text, dims, accepted):
    verdict = check(text, *dims.split())
    assert verdict["accepted"] == accepted
    model = parse_model(text)
    session = runtime_session(model)
    pinned = {name: size for name, size in verdict["sizes"].items() if isinstance(size, int)}
    ends = [
        (sizes["min"], sizes["max"] or sizes["min"] + sizes["step"]) for sizes in accepted.values()
    ]
    for corner in itertools.product(*ends):
        assert runs(session, model, pinned | dict(zip(accepted, corner)))


def test_accepted_sizes_keep_to_assumptions():
    verdict = check(BLOCKS, "batch=1", "width=32", options=["--assume", "height % 3 == 0"])
    assert verdict["accepted"] == {"height": offer(0, None, 96)}


def test_accepted_sizes_serve_every_mode():
    text = """
    g (float[1, 1, n] x, int64 rate) => (y) <int64 high = {16000}> {
        is_high = Equal(rate, high)
        y = If (is_high) <
            then_branch = t () => (a) { a = MaxPool <kernel_shape = [192]> (x) },
            else_branch = e () => (b) { b = MaxPool <kernel_shape = [96]> (x) }>
    }"""
    assert check(text)["accepted"] == {"n": offer(192, None), "rate": offer(0, None)}
    assert check(text, "rate=8000")["accepted"] == {"n": offer(96, None)}


def test_a_symbol_that_follows_from_others():
    verdict = check(MASKED)
    assert verdict["accepted"].keys() == {"past", "seq"}
    assert verdict["tied"] == {"total": "past + seq"}


# Profiles


def profile(text, *dims):
    return check(text, *dims, status=0, options=["--profile"])["profile"]


def test_the_ends_of_a_profile_run():
    found = profile(BLOCKS, "batch=..8", "height=100..1000", "width=64")
    assert [found[point]["x"] for point in ("min", "opt", "max")] == [
        [1, 1, 128, 64],
        [4, 1, 544, 64],
        [8, 1, 992, 64],
    ]
    assert found["may_fail_between"]
    assert found["trtexec"][0] == "--minShapes=x:1x1x128x64"
    assert found["onnxruntime"]["trt_profile_max_shapes"] == "x:8x1x992x64"
    assert found["openvino"] == "x[1..8,1,128..992,64]"


def test_a_profile_leaves_out_fixed_inputs_and_follows_ties():
    found = profile(DECODER, "past=0..", "seq=1..12")
    assert (found["min"], found["max"]) == ({"old": [0], "new": [1]}, {"old": [500], "new": [12]})
    assert not found["may_fail_between"]
    tied = profile(MASKED, "past=..100", "seq=..20")
    assert (tied["min"]["mask"], tied["max"]["mask"], tied["may_fail_between"]) == (
        [2],
        [120],
        True,
    )


def test_names_in_a_profile_stay_text_in_a_shell():
    model = parse_model("g (float[n] x) => (y) { y = Neg(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "in:0; $(echo)"
    lines = run("check", model, "--profile", "--dim", "n=..4").stdout.splitlines()
    (largest,) = (line for line in lines if "--maxShapes" in line)
    assert shlex.split(largest) == ["--maxShapes='in:0; $(echo)':4"]


def test_no_profile():
    assert "--dim batch=..N" in run("check", parse_model(BLOCKS), "--profile", status=2).stderr
    unknown = parse_model("g (float[n] x) => (y) { y = acme.Mystery(x) }", domains=["acme"])
    assert "sure to run" in run("check", unknown, "--profile", "--dim", "n=..4", status=1).stderr
    assert check(BLOCKS, "height=33", status=1, options=["--profile"])["nearest"]
