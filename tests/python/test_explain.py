"""`shapec explain`."""

from onnx import helper

from support import make_model, parse_model, run, run_json

PATCHES = """
g (float[n, 3, h, w] image) => (y) <float[2, 3, 1, 1] kernel = {1, 1, 1, 1, 1, 1}> {
    [embed] features = Conv <strides = [2, 2]> (image, kernel)
    active = Relu(features)
    [flatten] y = Flatten <axis = 2> (active)
}
"""


def explain(model, name, *options):
    if isinstance(model, str):
        model = parse_model(model, domains=["acme"])
    return run_json("explain", model, name, *options)


def outline(steps):
    return [(step["size"], step["kind"], step.get("node", step["value"])) for step in steps]


def test_a_size_is_followed_through_the_nodes_that_compute_it():
    steps = explain(PATCHES, "y")["axes"][1]
    assert outline(steps)[1:] == [
        ("(h + 1) // 2", "computed", "embed"),
        ("h", "input", "image"),
        ("(w + 1) // 2", "computed", "embed"),
        ("w", "input", "image"),
    ]
    assert (steps[0]["node"], steps[0]["from"]) == ("flatten", ["(h + 1) // 2", "(w + 1) // 2"])
    assert (steps[2]["axis"], steps[4]["axis"]) == (2, 3)


def test_a_size_from_a_weight():
    assert outline(explain(PATCHES, "active")["axes"][1]) == [(2, "constant", "kernel")]


def test_constant_sizes_are_followed_too():
    steps = explain(PATCHES, "y", "--input", "image=[1, 3, 10, 14]")["axes"][1]
    assert {(35, "computed", "flatten"), (5, "computed", "embed"), (14, "input", "image")} <= set(
        outline(steps)
    )


def test_a_size_is_followed_through_shape_arithmetic():
    text = """g (float[a, b] x) => (y) <int64[2] factors = {1, 3}> {
        shape = Shape(x)
        [scale] target = Mul(shape, factors)
        y = ConstantOfShape(target)
    }"""
    expected = [("3*b", "computed", "scale"), ("b", "input", "x")]
    assert outline(explain(text, "y")["axes"][1]) == expected
    assert outline(explain(text, "target")["elements"][1]) == expected


def test_a_size_that_depends_on_data():
    text = "g (float[n] x) => (y) { [search] found = NonZero(x)  y = Transpose(found) }"
    assert outline(explain(text, "y")["axes"][0]) == [("u0", "data", "search")]
    assert (
        'depends on data at node "search" (NonZero): u0 <= n'
        in run("explain", parse_model(text), "y").stdout
    )


def test_where_knowledge_ends():
    text = """g (float[n] x) => (y) <int64[1] zero = {0}> {
        [odd] lost = acme.Mystery(x)
        shape = Shape(lost)
        first = Gather(shape, zero)
        y = ConstantOfShape(first)
    }"""
    for name in ("lost", "shape"):
        assert explain(text, name)["gap"]["node"] == "odd"
    shown = run("explain", parse_model(text, domains=["acme"]), "y").stdout
    assert 'Knowledge ends at\n  node "odd" (acme::Mystery)' in shown
    assert explain(text, "x")["gap"] is None


def test_knowledge_may_end_at_an_input():
    assert "--input" in explain("g (float[] x) => (y) { y = Relu(x) }", "y")["gap"]["reason"]


def test_a_long_trace_keeps_its_end():
    nodes = [
        helper.make_node("Concat", [f"v{i}", "one"], [f"v{i + 1}"], axis=0) for i in range(3000)
    ]
    model = make_model(nodes, {"v0": "[n]"}, ["v3000"], {"one": [1.0]})
    shown = run("explain", model, "v3000").stdout
    assert 'axis 0 of input "v0"' in shown and len(shown.splitlines()) < 20
    assert len(explain(model, "v3000")["axes"][0]) == 3001


def test_a_wrong_name_gets_suggestions():
    model = parse_model(PATCHES)
    assert 'did you mean "features"?' in run("explain", model, "Feat", status=2).stderr
    assert 'did you mean "features"?' in run("explain", model, "embed", status=2).stderr
    assert 'the outputs are "y"' in run("explain", model, "zzz", status=2).stderr
