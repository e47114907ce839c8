"""`shapec specialize` on ONNX: what goes, what stays, and that the results do not change."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import (
    as_file,
    as_model,
    broken,
    grid,
    make_feeds,
    node_model,
    parse_model,
    run,
    run_json,
    runtime_session,
    runtime_values,
    tensor_info,
)

SIZES = grid(b=[0, 1, 2], s=[0, 1, 3])


def operators(*graphs):
    counts = Counter()
    for node in (node for graph in graphs for node in graph.node if node.op_type != "Constant"):
        counts[node.op_type] += 1
        counts += operators(*(a.g for a in node.attribute if a.HasField("g")))
    return counts


def specialize(model, *options, runs=SIZES, feeds=None):
    """The result, once it has passed the checker and matched the original wherever that runs."""
    model = as_model(model)
    with as_file(model) as path, tempfile.TemporaryDirectory() as folder:
        report = run_json("specialize", path, "-o", Path(folder, "out.onnx"), *options)
        result = onnx.load(Path(folder, "out.onnx"))
    onnx.checker.check_model(result, full_check=True)
    assert [info.name for info in result.graph.output] == [info.name for info in model.graph.output]
    before, after = runtime_session(model), runtime_session(result)
    compared = 0
    for sizes in runs:
        given = make_feeds(model, sizes, feeds)
        given = {name: value for name, value in given.items() if value is not None}
        expected = None if broken(report.assumes, sizes) else runtime_values(before, given)
        if expected is not None:
            kept = {
                info.name: given[info.name] for info in result.graph.input if info.name in given
            }
            for old, new in zip(expected.values(), after.run(None, kept), strict=True):
                np.testing.assert_array_equal(new, old, strict=True)
            compared += 1
    assert compared or not runs
    return result


def graph(body, inputs="float[b, s, 12] x", outputs="y", **options):
    """`i2` and `v2` are the scalar and the vector 2, and `m1` is the vector -1."""
    constants = ", ".join(f"int64 i{n} = {{{n}}}, int64[1] v{n} = {{{n}}}" for n in range(13))
    return parse_model(
        f"g ({inputs}) => ({outputs}) <{constants}, int64[1] m1 = {{-1}}> {{ {body} }}", **options
    )


def dim(name, tensor, axis):
    """How exporters read one size."""
    return (
        f" {name}0 = Shape({tensor})  {name}1 = Gather({name}0, i{axis}) "
        f" {name} = Unsqueeze({name}1, v0) "
    )


B, S = dim("B", "x", 0), dim("S", "x", 1)


def target_of(model):
    (node,) = model.graph.node
    (tensor,) = model.graph.initializer
    assert node.input[1] == tensor.name
    return onnx.numpy_helper.to_array(tensor).tolist()


@pytest.mark.parametrize(
    ("body", "target"),
    [
        (B + S + "t = Concat<axis=0>(B, S, v3, v4)  y = Reshape(x, t)", [0, 0, 3, 4]),
        (B + S + "t = Concat<axis=0>(B, S, v3, v4)  y = Reshape<allowzero=1>(x, t)", [0, 0, 3, 4]),
        (B + S + "p = Mul(B, S)  t = Concat<axis=0>(p, v12)  y = Reshape(x, t)", [-1, 12]),
        (B + "t = Concat<axis=0>(B, m1, v4)  y = Reshape(x, t)", [0, -1, 4]),
        (B + S + "t = Concat<axis=0>(v2, B, S, v12)  y = Expand(x, t)", [2, 1, 1, 1]),
        (
            B + S + "u = Unsqueeze(x, v0)  t = Concat<axis=0>(B, S, v3, v4)  y = Reshape(u, t)",
            [0, 0, 3, 4],
        ),
    ],
)
def test_targets_become_constants(body, target):
    assert target_of(specialize(graph(body))) == target


def test_no_minus_one_beside_a_size_that_may_be_zero():
    model = graph(B + S + "p = Mul(S, v12)  t = Concat<axis=0>(B, p)  y = Reshape(x, t)")
    assert "Concat" in operators(specialize(model).graph)
    assert target_of(specialize(model, "--dim", "b=1..", runs=grid(b=[1, 2], s=[1, 3]))) == [0, -1]


@pytest.mark.parametrize(
    ("body", "is_no_op"),
    [
        ("a = Identity(x)", True),
        ("a = Cast<to=1>(x)", True),
        ("a = Cast<to=11>(x)", False),
        ("t = Shape(x)  a = Reshape(x, t)", True),
        ("a = Expand(x, v1)", True),
        (S + "a = Slice(x, v0, S, v1)", True),
        ("a = Slice(x, v0, v3, v1)", False),
        ("e = Constant<value_ints=[-99]>()  a = Slice(x, m1, e, v2, m1)", False),
        ("p = Concat<axis=0>(v0, v0)  a = Pad(x, p, , v2)", True),
        ("p = Concat<axis=0>(v1, m1)  a = Pad(x, p, , v2)", False),
        ("a = Transpose<perm=[0, 1, 2]>(x)", True),
        ("e = Slice(x, v0, v0, v2)  a = Concat<axis=2>(e, x)", True),
        ("u = Unsqueeze(x, v1)  a = Squeeze(u, v1)", True),
        ("c = Less(v0, v1)  n = Abs(x)  a = Where(c, x, n)", True),
    ],
)
def test_no_ops(body, is_no_op):
    result = specialize(graph(body + "  y = Neg(a)"))
    assert (operators(result.graph) == {"Neg": 1}) == is_no_op


def test_a_square_transpose_stays():
    assert operators(specialize(node_model("Transpose", "[b, b]")).graph) == {"Transpose": 1}


@pytest.mark.parametrize("opset", [11, 21])
def test_chains_of_unsqueezes_merge(opset):
    step = "Unsqueeze<axes=[1]>({})" if opset < 13 else "Unsqueeze({}, v1)"
    model = graph(f"a = {step.format('x')}  y = {step.format('a')}", opset=opset)
    assert operators(specialize(model).graph) == {"Unsqueeze": 1}


@pytest.mark.parametrize("opset", [13, 21])
def test_sizes_are_shared_across_layers(opset):
    body = "h0 = Neg(x)"
    for n in range(3):
        body += dim(f"B{n}_", f"h{n}", 0) + dim(f"S{n}_", f"h{n}", 1)
        body += f"""p{n} = Mul(B{n}_, v2)  q{n} = Mul(p{n}, v3)  r{n} = Div(q{n}, v2)
            t{n} = Concat<axis=0>(S{n}_, r{n}, v4)  a{n} = Reshape(h{n}, t{n})  n{n} = Neg(a{n})
            u{n} = Shape(h{n})  h{n + 1} = Reshape(n{n}, u{n}) """
    left = operators(specialize(graph(body, outputs="h3", opset=opset)).graph)
    assert (left["Concat"], left["Mul"], left["Div"], left["Unsqueeze"]) == (1, 1, 0, 0)


@pytest.mark.parametrize(
    "formula",
    [
        "a = Sub(S, v2)  c = Div(a, v2)",  # Rounds toward zero.
        "a = Add(S, v1)  d = Add(a, v2)  e = Div(d, v2)  c = Div(e, v2)",
        "a = Sub(v2, S)  d = Sub(a, B)  c = Add(d, v1)",
        "a = Min(S, B)  d = Min(a, v2)  e = Add(d, v1)  c = Sub(e, v1)",
        "a = Add(B, v1)  d = Mod(S, a)  e = Neg(d)  c = Neg(e)",
        "f = Cast<to=1>(S)  h = Constant<value_float=0.5>()  m = Mul(f, h)  "
        "u = Ceil(m)  c = Cast<to=7>(u)",
    ],
)
def test_rebuilt_arithmetic_keeps_its_value(formula):
    model = graph(B + S + formula + "  y = Add(c, k)", "float[b, s, 12] x, int64[3] k")
    result = specialize(model, runs=grid(b=[0, 1, 4], s=range(9)))
    assert operators(result.graph).total() < operators(model.graph).total()


@pytest.mark.parametrize("to", [1, 3, 9, 10, 11])
def test_pinned_sizes_fold_to_constants(to):
    model = graph(f"t = Shape(x)  n = Neg(t)  y = Cast<to={to}>(n)")
    result = specialize(model, "--dim", "b=0", "--dim", "s=3", runs=grid(b=[0], s=[3]))
    assert operators(result.graph) == {"Identity": 1}


BRANCHES = """y, z = If(c) <
    then_branch = t () => (p, q) { k = Neg(x)  p = Abs(k)  q = Identity(p) },
    else_branch = e () => (p, q) { k = Relu(x)  p = Exp(k)  q = Identity(x) }>"""


@pytest.mark.parametrize(
    ("option", "sizes", "left"), [("s=2..", [2, 3], "Abs"), ("s=..1", [0, 1], "Exp")]
)
def test_a_decided_branch_is_inlined(option, sizes, left):
    model = graph(S + "c = Greater(S1, i1) " + BRANCHES + " k = Add(y, z)", outputs="y, z, k")
    assert "If" in operators(specialize(model).graph)
    result = operators(specialize(model, "--dim", option, runs=grid(b=[2], s=sizes)).graph)
    assert {"If", "Shape", "Abs", "Exp"} & result.keys() == {left}


def test_a_value_splits_a_merged_model():
    model = graph(BRANCHES, "float[b, s, 12] x, bool[1] c", "y, z")
    result = specialize(model, "--input", "c==true", feeds={"c": np.array([True])})
    assert operators(result.graph) == {"Neg": 1, "Abs": 1, "Identity": 1}
    assert [info.name for info in result.graph.input] == ["x"]


OPTIONAL = """c = OptionalHasElement(m)
    y = If(c) <then_branch = t () => (p) { w = OptionalGetElement(m)  p = Add(x, w) },
               else_branch = e () => (p) { p = Neg(x) }>"""


def test_optional_inputs():
    model = graph(OPTIONAL, "float[b, s, 12] x, optional(float[12]) m")
    absent = specialize(model, "--input", "m=none", feeds={"m": None})
    assert (operators(absent.graph), len(absent.graph.input)) == ({"Neg": 1}, 1)
    present = specialize(model, "--input", "m=float32[12]", feeds={"m": np.ones(12, np.float32)})
    assert operators(present.graph) == {"Add": 1}
    assert present.graph.input[1] == tensor_info("m", "[12]")
    assert operators(specialize(model, feeds={"m": None}).graph) == operators(model.graph)


def test_loops_keep_what_changes_between_trips():
    body = """ y = Loop(S1, , x) <body = l (int64 i, bool go, float[?, ?, ?] h) => (on, out) {
        on = Identity(go)  t = Shape(h)  r = Reshape(h, t)  n = Shape(x)  e = Expand(x, n)
        out = Concat<axis=1>(r, e) }>"""
    assert "Expand" not in operators(specialize(graph(S + body)).graph)


def test_an_old_opset_has_no_copy_of_a_sequence():
    text = "g (float[2] x) => (y, z) { y = SequenceConstruct(x)  z = SequenceConstruct(x) }"
    assert operators(specialize(parse_model(text, opset=13)).graph) == {"SequenceConstruct": 2}


def test_duplicates_merge_but_random_nodes_do_not():
    model = graph("a = Neg(x)  c = Neg(x)  y = Abs(a)  z = Abs(c)  dead = Exp(x)", outputs="y, z")
    result = specialize(model)
    assert operators(result.graph) == {"Neg": 1, "Abs": 1, "Identity": 1}
    assert not result.graph.initializer
    model = graph("a = RandomNormalLike(x)  c = RandomNormalLike(x)  y = Sub(a, c)")
    assert operators(specialize(model, runs=[]).graph)["RandomNormalLike"] == 2


FUNCTIONS = """g (float[b, s, 12] x, float[b, 5] w) => (y, z) {
        y = local.Outer<slope=0.5>(x)  z = local.Outer(w) }
    <domain: "local", opset_import: ["": 21, "local": 1]>
    Outer <slope> (p) => (q) { r = local.Inner(p)  q = LeakyRelu<alpha: float = @slope>(r) }
    <domain: "local", opset_import: ["": 21]>
    Inner (p) => (q) { t = Shape(p)  c = Cast<to=1>(p)  n = Neg(c)  q = Reshape(n, t) }
    <domain: "local", opset_import: ["": 21]>
    Unused (p) => (q) { q = Neg(p) }"""


def test_functions_stay_unless_asked():
    model = parse_model(FUNCTIONS, domains=["local"])
    kept = specialize(model)
    assert [function.name for function in kept.functions] == ["Outer", "Inner"]
    assert "Cast" not in operators(*kept.functions)
    inlined = specialize(model, "--inline-functions")
    assert (operators(inlined.graph), len(inlined.functions)) == ({"Neg": 2, "LeakyRelu": 2}, 0)


def test_defaults_stay_replaceable_unless_frozen():
    model = node_model("Reshape", "[b, 6]", [-1, 6])
    model.graph.input.append(tensor_info("x1", "int64[2]"))
    assert len(specialize(model, feeds={"x1": np.array([2, -1])}).graph.input) == 2
    frozen = specialize(model, "--freeze-initializers")
    assert (operators(frozen.graph), len(frozen.graph.input)) == ({"Identity": 1}, 1)
    model.ir_version, model.opset_import[0].version = 3, 8
    assert operators(specialize(model).graph) == {"Identity": 1}


def test_choosing_passes(workdir):
    model = graph("a = Identity(x)  dead = Exp(x)  y = Neg(a)")
    assert operators(specialize(model, "--passes", "remove-dead").graph) == {
        "Identity": 1,
        "Neg": 1,
    }
    assert operators(specialize(model, "--skip", "Remove_Dead, fold-sizes").graph) == {
        "Exp": 1,
        "Neg": 1,
    }
    done = run("specialize", model, "-o", "out.onnx", "--log-passes")
    assert "remove-no-ops" in done.stderr
    assert ["total", "3", "1", "-2"] in [line.split() for line in done.stdout.splitlines()]
    report = run_json("specialize", model, "-o", workdir / "out.onnx")
    assert report["operators"]["Exp"] == {"before": 1, "after": 0}


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--passes", "fold-sises"], 2, "the passes are inline-functions"),
        (["--skip", "nothing"], 2, 'no pass is called "nothing"'),
        (["--passes", "remove-dead,inline-functions"], 2, '"remove-dead" must not come before'),
        (["--dim", "n=7"], 1, "Reshape"),
    ],
)
def test_refusals_leave_the_output_alone(options, status, words, tmp_path):
    out = tmp_path / "out.onnx"
    out.write_text("old")
    model = node_model("Reshape", "[n]", [-1, 2])
    assert words in run("specialize", model, "-o", out, *options, status=status).stderr
    assert out.read_text() == "old"


def test_equal_outputs_of_one_node_stay_defined():
    specialize("""g (float[b, b] x) => (int64[1] u, int64[1] v) {
        s = Shape(x)  u, v = Split<num_outputs = 2>(s) }""")


def test_a_target_that_allows_zero_keeps_running_at_zero():
    specialize("""g (float[b, s, 2] x) => (float[?, ?] y) <int64[1] rest = {-1}> {
        b = Shape<end = 1>(x)  target = Concat<axis = 0>(b, rest)
        y = Reshape<allowzero = 1>(x, target) }""")
