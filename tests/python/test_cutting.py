"""`--inputs` and `--outputs`: the piece between values inside a graph."""

import numpy as np
import onnx
import pytest

from support import parse_model, run, run_json, runtime_session, save

MODEL = """g (float[batch, 2, h] x, float[k] other) => (float[?, ?] y, float[?] z)
    <float[4, 2, 3] w = {WEIGHTS}, int64[2] halves = {2, 2}> {
  features = Conv<strides=[2]>(x, w)
  active = Relu(features)
  left, right = Split<axis=1>(active, halves)
  sum = Add(left, right)
  y = Flatten(sum)
  found = NonZero(other)
  places = Cast<to=1>(found)
  z = ReduceSum<keepdims=0>(places)
}""".replace("WEIGHTS", ", ".join(str(n % 5 - 2) for n in range(24)))
FEEDS = {"x": np.arange(54, dtype=np.float32).reshape(3, 2, 9), "other": np.ones(2, np.float32)}


def signature(infos):
    dims = {info.name: info.type.tensor_type.shape.dim for info in infos}
    return {name: [d.dim_param or d.dim_value or None for d in dims[name]] for name in dims}


@pytest.fixture(params=["specialize", "simplify"])
def cut(request, tmp_path):
    """The piece, once it has given what the whole model has at its outputs."""

    def cut(*options):
        path = save(MODEL, tmp_path / "whole.onnx")
        run_json(request.param, path, "-o", tmp_path / "piece.onnx", *options)
        piece = onnx.load(tmp_path / "piece.onnx")
        onnx.checker.check_model(piece, full_check=True)
        whole = runtime_session(MODEL, every_value=True)
        names = [output.name for output in whole.get_outputs()]
        values = FEEDS | dict(zip(names, whole.run(None, FEEDS), strict=True))
        given = {info.name: values[info.name] for info in piece.graph.input}
        results = runtime_session(piece).run(None, given)
        for info, result in zip(piece.graph.output, results, strict=True):
            np.testing.assert_array_equal(result, values[info.name])
        return piece.graph

    return cut


def test_a_piece_has_derived_types_and_only_its_own_parts(cut):
    graph = cut("--inputs", "features", "--outputs", " sum , left,")
    assert signature(graph.input) == {"features": ["batch", 4, "(h - 1) // 2"]}
    assert list(signature(graph.output)) == ["sum", "left"]
    assert [node.op_type for node in graph.node] == ["Relu", "Split", "Add"]
    assert "w" not in [tensor.name for tensor in graph.initializer]


def test_outputs_alone_drop_the_inputs_that_nothing_needs(cut):
    graph = cut("--outputs", "active", "--dim", "k=2", "--input", "other=[k]")
    assert signature(graph.input) == {"x": ["batch", 2, "h"]}
    assert signature(graph.output) == {"active": ["batch", 4, "(h - 1) // 2"]}


def test_inputs_alone_keep_the_outputs_and_the_other_inputs_that_they_need(cut):
    graph = cut("--inputs", "sum")
    assert list(signature(graph.input)) == ["sum", "other"]
    assert list(signature(graph.output)) == ["y", "z"]


def test_one_output_of_a_node_can_be_given_while_another_is_computed(cut):
    graph = cut("--inputs", "left", "--inputs", "active", "--outputs", "sum")
    assert list(signature(graph.input)) == ["left", "active"]


def test_a_size_that_depends_on_data_is_named_after_its_axis(cut):
    graph = cut("--inputs", "places", "--outputs", "z")
    assert signature(graph.input) == {"places": [1, "places_1"]}


def test_options_reach_both_sides_of_the_cut(cut):
    ends = ("--inputs", "active", "--outputs", "y")
    expected = {"active": [3, 4, 4]}
    assert signature(cut(*ends, "--dim", "h=9", "--dim", "batch=3").input) == expected
    assert signature(cut(*ends, "--input", "x=[3,2,9]").input) == expected
    assert signature(cut(*ends, "--input", "active=[3,4,n]", "--dim", "n=4").input) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--outputs", "Activ"], 'did you mean "active"'),
        (["--outputs", "sum,sum"], '"sum" cannot become an output: it is named twice'),
        (["--inputs", " ,"], "--inputs needs the name of a value"),
        (["--inputs", "sum", "--dim", "bach=1"], "bach"),
        (["--inputs", "sum", "--input", "nothing=[1]"], "nothing"),
    ],
)
def test_mistakes_are_named(options, message, tmp_path):
    result = run("specialize", parse_model(MODEL), "-o", tmp_path / "out", *options, status=2)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_value_inside_a_branch_is_refused(tmp_path):
    model = parse_model("""g (bool c, float[n] x) => (float[n] y) {
      y = If(c) <then_branch = t () => (float[n] a) { a = Neg(x) },
                 else_branch = e () => (float[n] b) { b = Abs(x) }> }""")
    result = run("specialize", model, "-o", tmp_path / "out", "--outputs", "a", status=2)
    assert "inside a subgraph" in result.stderr


def test_an_input_of_unknown_type_must_be_given_one(tmp_path):
    model = parse_model(
        "g (float[n] x) => (float[?] y) { a = acme.Strange(x)  y = Neg(a) }", domains=["acme"]
    )
    command = ("specialize", model, "-o", tmp_path / "out.onnx", "--inputs", "a")
    assert 'the type of "a" is not known' in run(*command, status=2).stderr
    assert run_json(*command, "--input", "a=float32[m]").shape("y") == ["m"]
