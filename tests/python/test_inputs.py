"""How declarations and the options --input, --dim and --assume give the inputs their values."""

import pytest

from support import assert_agrees_with_runtime, grid, infer, infer_error, node_model, parse_model

IMAGE = node_model("Relu", "[batch, 3, h, w]")
FILLED = node_model("ConstantOfShape", "int64[rank]")
COUNTED = node_model("Range", 0, "int64[]", 1)


def with_names(*names):
    """A Flatten of one input whose dimensions have these names."""
    model = node_model("Flatten", f"[{', '.join('?' for _ in names)}]", axis=0)
    for dimension, name in zip(model.graph.input[0].type.tensor_type.shape.dim, names):
        setattr(dimension, "dim_value" if isinstance(name, int) else "dim_param", name)
    return model


@pytest.mark.parametrize(
    ("names", "symbols"),
    [
        (["", -1], ["x0_0", "x0_1"]),
        (["?", "?"], ["x0_0", "x0_1"]),
        (["7", "x0_0"], ["x0_0", "x0_0_"]),
        (["past + seq", "seq"], ["past", "seq"]),
        (["batch size", "a.b[0]"], ["a.b[0]", "batch size"]),
        (["batch-size", 2], ["batch-size"]),
        (["n", "n-m"], ["m", "n"]),
    ],
)
def test_dimension_names(names, symbols):
    assert sorted(infer(with_names(*names))["symbols"]) == symbols


@pytest.mark.parametrize(
    ("spec", "dtype", "shape"),
    [
        ("[2, 3]", "float32", [2, 3]),
        (" Float16 [ n ,\t2*n + 1, ] ", "float16", ["n", "2*n + 1"]),
        ("float64", "float64", ["batch", 3, "h", "w"]),
        ("tensor[?, *, -1, None]", "float32", ["x0_0", "x0_1", "x0_2", "x0_3"]),
        ("[max(a, b)]", "float32", ["max(a, b)"]),
        ("float32[]", "float32", []),
    ],
)
def test_a_specification_replaces_the_declared_type(spec, dtype, shape):
    report = infer(IMAGE, "--input", f"x0={spec}")
    assert (report.dtype("y0"), report.shape("y0")) == (dtype, shape)


@pytest.mark.parametrize(
    ("model", "value", "shape"),
    [
        (COUNTED, "x1==5", [5]),
        (COUNTED, "x1== -5 ", [0]),
        (COUNTED, "x1==k", ["max(k, 0)"]),
        (FILLED, "x0==[2, 3, k]", [2, 3, "k"]),
        (FILLED, "x0==[]", []),
        (node_model("Range", 0.0, "float32[]", 0.5), "x1==2.5", [5]),
    ],
)
def test_a_value_reaches_the_sizes(model, value, shape):
    assert infer(model, "--input", value).shape("y0") == shape


@pytest.mark.parametrize(("value", "shape"), [("TRUE", ["n"]), ("1", ["n"]), ("false", ["2*n"])])
def test_a_flag_picks_its_branch(value, shape):
    model = """g (bool c, float[n] x) => (y) { y = If(c) <
        then_branch = t () => (float[] a) { a = Neg(x) },
        else_branch = e () => (float[] b) { b = Concat<axis = 0>(x, x) }> }"""
    assert infer(model, "--input", f"c=={value}").shape("y") == shape


@pytest.mark.parametrize(
    ("model", "option", "message"),
    [
        (IMAGE, "x0=", "expected a type, none or a value"),
        (IMAGE, "x0=flot32[2]", "expected a type such as"),
        (IMAGE, "x0=[2, 3", "expected ]"),
        (IMAGE, "x0=[2,,3]", "expected an item"),
        (IMAGE, "x0=[2] 3", "unexpected text"),
        (IMAGE, "x0=[-2]", "expected a size"),
        (IMAGE, "x0=[n +]", "expected a size"),
        (IMAGE, "x0=[99999999999999999999]", "does not fit 64 bits"),
        (IMAGE, "x0=[2]@toaster", "expected a device"),
        (IMAGE, "x0=[2]+fast", "expected grad"),
        (IMAGE, "x0=none", "not optional"),
        (IMAGE, "x0==1.5", "does not fit the input's shape"),
        (IMAGE, "x9=[2]", "the inputs are x0"),
        (COUNTED, "x1==2.5", "expected an integer"),
        (node_model("Not", "bool[]"), "x0==maybe", "expected true or false"),
        (node_model("Neg", "float32[]"), "x0==1,5", "expected a number"),
        (node_model("Neg", "int8[]"), "x0==300", "does not fit the input's type"),
        (node_model("Identity", "string[]"), "x0==a", "cannot be given a value"),
    ],
)
def test_a_bad_specification_names_its_fault(model, option, message):
    assert message in infer_error(model, "--input", option, status=2)


def test_an_input_is_specified_once():
    assert "twice" in infer_error(IMAGE, "--input", "x0=[1]", "--input", "x0=[2]", status=2)


def test_facts_simplify_shapes_and_settle_conditions():
    model = node_model("Reshape", "[n]", [-1, 4])
    assert infer(model).requires == ["n % 4 == 0"]
    assert infer(model, "--assume", "n % 8 == 0").requires == []
    assert infer(model, "--dim", "n=12").shape("y0") == [3, 4]
    assert "(Reshape)" in infer_error(model, "--dim", "n=5..7")
    assert "cannot hold" in infer_error(model, "--dim", "n=..3", "--assume", "n > 5", status=2)


def test_the_members_of_a_sequence_may_differ_unless_specified():
    model = parse_model("g (seq(float[n, 2]) s) => (y) { y = ConcatFromSequence<axis = 0>(s) }")
    assert infer(model, "--input", "s=[3, 2]").shape("y") == ["3*s_length", 2]
    assert "n" not in infer(model)["symbols"]


def test_annotations_count_only_after_an_operator_without_a_rule():
    text = """g (float[n] x) => (y) <float[n, "2*n", rows] a, float[9] b>
        { a = vendor.Mystery(x) b = Neg(a) y = Neg(b) }"""
    report = infer(parse_model(text, domains=["vendor"]))
    assert report.shape("y") == ["n", "2*n", "rows"]
    assert [entry["node"] for entry in report["assumes"]] == ["a"]


def test_a_declared_output_names_a_size_that_depends_on_data():
    model = parse_model("g (float[n] x) => (int64[1, hits] y) { y = NonZero(x) }")
    assert assert_agrees_with_runtime(model, grid(n=[0, 3]), exact=False).shape("y") == [1, "hits"]


def test_an_input_without_a_rank_has_none():
    model = node_model("Relu", "[]")
    model.graph.input[0].type.tensor_type.ClearField("shape")
    assert infer(model).shape("y0") is None
