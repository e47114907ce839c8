"""Symbols for sizes that depend on data: their names, their list, and options about them."""

import pytest

from support import as_file, infer, infer_error, parse_model, run, run_json

# With `n` pinned to 0, only the second count is left.
TWO_COUNTS = """g (float[n] x, float[m] z) => (int64[1, ?] a, int64[length] y)
    <int64[1] all = {-1}> {
    a = NonZero(x)  b = NonZero(z)  c = Concat<axis=1>(b, b)  y = Reshape(c, all) }"""


def bound(model, *options):
    with as_file(model) as path:
        return run_json("bound", path, *options)


@pytest.mark.parametrize("pins", [["--dim", "n=0"], ["--input", "x=[0]"], ["--assume", "n == 0"]])
def test_a_symbol_keeps_its_name_when_other_sizes_are_pinned(pins):
    assert infer(TWO_COUNTS).shape("b") == [1, "u1"]
    assert infer(TWO_COUNTS, *pins).shape("b") == [1, "u1"]


@pytest.mark.parametrize(
    "limit",
    [
        ["--dim", "u1=..5"],
        ["--assume", "u1 <= 5"],
        ["--dim", "length=..11"],
        ["--assume", "length < 12"],
        ["--dim", "y_0=..10"],
    ],
)
def test_a_limit_on_a_data_symbol_or_an_output_axis_bounds_the_tensors(limit):
    assert bound(TWO_COUNTS, "--dim", "n=0", *limit)["values"]["b"]["max_shape"] == [1, 5]


def test_a_pinned_data_symbol_is_a_number():
    report = infer(TWO_COUNTS, "--dim", "u1=4")
    assert report.shape("y") == [8]
    assert "u1" not in report["symbols"]


def test_a_limit_on_a_symbol_that_a_pin_removed_is_accepted():
    assert infer(TWO_COUNTS, "--dim", "n=0", "--dim", "u0=..3").shape("a") == [1, 0]
    assert "u0" in infer_error(TWO_COUNTS, "--dim", "n=0", "--dim", "u0=2")


def test_a_misspelt_name_lists_the_data_symbols_too():
    assert "n, m, u0, u1" in infer_error(TWO_COUNTS, "--dim", "u2=..3", status=2)
    assert "`u2`" in infer_error(TWO_COUNTS, "--assume", "u2 < 3", status=2)


def test_a_limit_that_the_graph_rules_out_names_the_node():
    model = "g (float[n] x) => (y) <int64 i = {2}> { a = NonZero(x)  y = Gather<axis=1>(a, i) }"
    assert 'node "y"' in infer_error(model, "--dim", "u0=..2")


@pytest.mark.parametrize(("name", "scale"), [("u1", 1), ("length", 2)])
def test_fit_finds_the_largest_data_size(name, scale):
    options = ["--dim", "n=0", "--arena-only", "--align", "1", "--fit", "3200", "--for", name]
    assert bound(TWO_COUNTS, *options)["fit"]["max"] == 100 * scale


def test_a_symbol_that_sizes_no_tensor_is_not_listed():
    model = """g (float[n] x, int64 trips) => (y) {
        y = Loop(trips, , x) <body = b (int64 i, bool go, float[?] v) => (bool on, float[?] w) {
            on = Identity(go)  found = NonZero(v)  w = Neg(v) }> }"""
    assert list(infer(model)["symbols"]) == ["n", "trips"]


def test_a_size_that_follows_from_weights_is_not_called_data():
    weights = ", ".join(str(i % 3) for i in range(20))
    model = f"""g (float[n] x) => (y, z) <float[20] w = {{{weights}}}> {{
        y = NonZero(w)  z = NonZero(x) }}"""
    symbols = infer(model)["symbols"]
    assert symbols["u0"].get("opaque") and not symbols["u1"].get("opaque")


def test_recorded_shapes_after_an_operator_without_a_rule_are_stated():
    text = "g (float[n, 3] x) => (float[n, 6] y, float[?] z) { y = my.Twice(x)  z = my.Flat(x) }"
    report = infer(parse_model(text, domains=["my"]))
    assert report.assumes == ["y_0 == n and y_1 == 6", "z_rank == 1"]
    assert not any("outputs are unknown" in warning for warning in report["warnings"])


def test_an_axis_that_an_option_opens_and_the_graph_fixes_is_reported():
    model = parse_model("g (float[1, 6] x) => (y) <int64[3] t = {1, 2, 3}> { y = Reshape(x, t) }")
    warning = run("infer", model, "--input", "x=[batch,6]").stderr
    assert 'node "y" (Reshape): this node fixes axis 0 of "x" at 1' in warning
