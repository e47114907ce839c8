"""`shapec check`."""

import pytest

from support import (
    make_feeds,
    node_model,
    parse_model,
    run,
    run_json,
    runtime_session,
    runtime_values,
)

# Halves each side three times and doubles it back, like a U-Net.
UNET = """
g (float[n, 1, height, width] x) => (y) <float[4] up = {1, 1, 8, 8}> {
    [down] small = MaxPool <kernel_shape = [8, 8], strides = [8, 8]> (x)
    [grow] large = Resize(small, , up)
    [join] y = Concat <axis = 1> (x, large)
}
"""
# Takes past + seq rows of a table of 100,000.
DECODER = """
g (float[past] old, float[seq] new, float[100000] table) => (y) <int64[1] zero = {0}> {
    all = Concat <axis = 0> (old, new)
    length = Shape(all)
    rows = Slice(table, zero, length)
    [embed] y = MatMul(all, rows)
}
"""


def check(text, *dims, status, options=()):
    words = [word for dim in dims for word in ("--dim", dim)]
    return run_json("check", parse_model(text, domains=["acme"]), *words, *options, status=status)


def test_sizes_that_run():
    verdict = check(UNET, "n=1", "height=64", "width=32", status=0, options=["--strict"])
    assert (verdict["outcome"], verdict["failure"], verdict["requires"]) == ("runs", None, [])
    dims = ("--dim", "n=..8", "--dim", "height=64", "--dim", "width=8")
    shown = run("check", parse_model(UNET), *dims).stdout
    assert (
        shown.startswith("Runs at n=..8, height=64, width=8\n") and "float32[n, 2, 64, 8]" in shown
    )


def test_sizes_that_fail():
    verdict = check(UNET, "height=60", status=1)
    assert (verdict["outcome"], verdict["failure"]["node"]) == ("fails", "join")
    assert [entry["condition"] for entry in verdict["broken"]] == ["height % 8 == 0"]
    assert verdict["nearest"] == [{"height": 56}, {"height": 64}]
    shown = run("check", parse_model(UNET), "--dim", "height=60", status=1).stdout
    for part in ('node "join" (Concat) needs', "height % 8 == 0", "height=56\n", "height=64\n"):
        assert part in shown


@pytest.mark.parametrize(
    ("text", "dims", "nearest"),
    [
        (UNET, "n=1 height=60 width=33", [(1, 56, 32), (1, 64, 40)]),
        (UNET, "height=57..63", [(56,), (64,)]),
        (UNET, "height=50.. height=..55", [(48,), (56,)]),
        (UNET, "height=4", [(8,)]),
        (DECODER, "seq=3000000", [(100000,)]),
        (DECODER, "past=99990 seq=20", [(99980, 20), (99990, 10)]),
        (DECODER, "past=100000 seq=100000..", [(0, [100000, None]), (100000, 0)]),
    ],
)
def test_nearest_sizes(text, dims, nearest):
    found = check(text, *dims.split(), status=1)["nearest"]
    assert [tuple(sizes.values()) for sizes in found] == nearest


def test_nearest_sizes_keep_to_assumptions():
    verdict = check(UNET, "height=60", status=1, options=["--assume", "height % 3 == 0"])
    assert verdict["nearest"] == [{"height": 48}, {"height": 72}]


def test_sizes_given_as_an_input():
    verdict = check(UNET, status=1, options=["--input", "x=[2, 1, 60, 64]"])
    assert [(sizes["n"], sizes["height"]) for sizes in verdict["nearest"]] == [(2, 56), (2, 64)]
    other_rank = check(UNET, status=1, options=["--input", "x=[60]"])
    assert other_rank["nearest"] == [] and "down" in other_rank["failure"]["message"]


def test_verdicts_agree_with_the_runtime():
    model = parse_model(UNET)
    session = runtime_session(model)

    def runs(sizes):
        return runtime_values(session, make_feeds(model, sizes)) is not None

    for height in range(1, 26):
        sizes = {"n": 1, "height": height, "width": 16}
        verdict = check(UNET, *(f"{k}={v}" for k, v in sizes.items()), status=None)
        assert verdict["outcome"] != ("fails" if runs(sizes) else "runs")
        assert all(map(runs, verdict["nearest"]))


def test_a_range_in_which_some_sizes_fail():
    verdict = check(DECODER, "past=0", "seq=1..200000", status=0)
    assert (verdict["outcome"], verdict.requires) == ("depends", ["seq <= 100000"])
    check(DECODER, "past=0", "seq=1..200000", status=1, options=["--strict"])
    assert check(DECODER, "past=..900", "seq=1..128", status=0)["outcome"] == "runs"


def test_a_graph_that_never_runs():
    text = "g (float[n, 3] x, float[4, 5] w) => (y) { [head] y = MatMul(x, w) }"
    assert "head" in check(text, "n=1", status=1)["failure"]["message"]
    assert "inner dimensions" in run("check", parse_model(text), status=1).stdout


def test_nothing_is_promised_past_an_operator_without_a_rule():
    verdict = check("g (float[n] x) => (y) { [odd] y = acme.Mystery(x) }", "n=1", status=0)
    assert (verdict["outcome"], verdict["gaps"][0]["node"]) == ("depends", "odd")


def test_a_misspelt_symbol():
    assert "height" in run("check", parse_model(UNET), "--dim", "hieght=8", status=2).stderr


@pytest.mark.parametrize(
    ("declared", "differs"),
    [
        ("float[n, 6]", None),
        ("float[?, 6]", None),
        ('float["2*n - n", 6]', None),
        ("float[rows, 6]", None),
        ("float[1, 6]", "size"),
        ("float[m, 6]", "size"),
        ('float["n + 1", 6]', "size"),
        ("float[n, 7]", "size"),
        ("float[rows, rows]", "size"),
        ("float[n]", "rank"),
        ("int64[n, 6]", "dtype"),
        ("seq(float[n, 6])", "kind"),
    ],
)
def test_stale_annotations(declared, differs):
    text = f"g (float[n, 6] x, float[m] other) => ({declared} y) {{ y = Relu(x) }}"
    stale = check(text, status=0)["stale"]
    assert [(entry["value"], entry["differs"]) for entry in stale] == [("y", differs)] * bool(
        differs
    )
    shown = run("check", parse_model(text), "--strict", status=int(bool(differs))).stdout
    assert ("Stale annotations" in shown) == bool(differs)


def test_an_input_with_a_device_keeps_the_failure():
    verdict = check(UNET, status=1, options=["--input", "x=float32[1, 1, 60, 64]@cpu"])
    assert verdict["failure"]["node"] == "join"
    assert [sizes["height"] for sizes in verdict["nearest"]] == [56, 64]


def test_many_pins():
    count = 200
    inputs = ", ".join(f"float[1, 1, s{i}, 4] x{i}" for i in range(count))
    nodes = " ".join(f"y{i} = SpaceToDepth <blocksize = 4> (x{i})" for i in range(count))
    text = f"g ({inputs}) => (y0) {{ {nodes} }}"
    sizes = dict.fromkeys((f"s{i}" for i in range(count)), 8)
    for wrong in ({"s150": 9}, {"s3": 9, "s150": 9}):
        dims = (f"{name}={size}" for name, size in (sizes | wrong).items())
        assert check(text, *dims, status=1)["nearest"] == [sizes, sizes | dict.fromkeys(wrong, 12)]


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("Scaler", {"scale": [1.0], "offset": [0.0]}),
        ("Imputer", {"imputed_value_floats": [1.0]}),
        ("Normalizer", {"norm": "L1"}),
    ],
)
def test_a_scalar_has_no_features(op, attributes):
    for shape, outcome in (("[]", "fails"), ("[2]", "runs")):
        model = node_model(op, shape, domain="ai.onnx.ml", **attributes)
        assert run_json("check", model, status=None)["outcome"] == outcome


def test_surplus_scales_are_not_promised_to_run():
    model = node_model("Upsample", "[4]", [1.0, 1.0], opset=9)
    assert run_json("check", model, status=None)["outcome"] == "depends"
