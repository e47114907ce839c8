"""Conditions and errors name the module and the source line, and blame the right party."""

import json

import pytest
from onnx import helper

from support import infer, infer_error, parse_model, run, run_json, save
from torch_support import meta, node, program, write_zip

TRACE = """  File "/home/user/net.py", line 40, in forward
    return self.head(x)
  File "C:\\work\\head.py", line 12, in forward
    return self.table[: len(x)] + x
  File "/env/lib/site-packages/torch/nn/modules/linear.py", line 134, in forward
    return F.linear(input, self.weight, self.bias)
"""
PLACE = {
    "module": "body.head",
    "source": "C:\\work\\head.py:12",
    "code": "return self.table[: len(x)] + x",
}


@pytest.fixture
def archive(tmp_path):
    def write(contents):
        return write_zip(tmp_path / "model.pt2", {"top/models/model.json": contents})

    return write


def first_rows(**constraints):
    """Takes as many rows of a table of 512 as `x` has."""
    narrow = node("narrow.default", ["y"], self="p_table", dim=0, start=0, length="#n")
    stack = "L__self__,,Net;L__self__body,body,Body;L__self__body.head,body.head,Head"
    narrow["metadata"] = {"stack_trace": TRACE, "nn_module_stack": stack}
    nodes = [node("sym_size.int", ["#n"], self="x", dim=0), narrow]
    return program({"p_table": meta(512), "x": meta("s0", "s1")}, nodes, **constraints)


def place_of(condition):
    return {key: condition.get(key) for key in PLACE}


@pytest.mark.parametrize(
    "constraints", [{}, {"ranges": {"s0": (2, 512)}}, {"guards": ["L['x'].size()[0] <= 512"]}]
)
def test_a_condition_goes_to_the_operator_that_needs_it(archive, constraints):
    path = archive(first_rows(**constraints))
    (condition,) = infer(path)["requires"]
    assert (condition["condition"], condition["node"]) == ("s0 <= 512", "y")
    assert place_of(condition) == PLACE
    assert "y in body.head at head.py:12" in run("infer", path).stdout
    assert "in body.head at head.py:12" in infer_error(path, "--dim", "s0=513")
    assert "in body.head at head.py:12" in run("explain", path, "y").stdout


def test_what_only_the_export_added_is_told_apart(archive):
    path = archive(first_rows(ranges={"s0": (2, 64)}, guards=["L['x'].size()[1] != 7"]))
    origins = {each["condition"]: each["node"] for each in infer(path)["requires"]}
    assert origins == {"s0 <= 64": "the exported range", "s1 != 7": "a guard from tracing"}
    assert "no operator was found to need this" in infer_error(path, "--dim", "s1=7")


def test_a_guard_on_floats_leaves_the_run_in_doubt(archive):
    pins = ("--dim", "s0=5", "--dim", "s1=5")
    assert run_json("check", archive(first_rows()), *pins)["outcome"] == "runs"
    path = archive(first_rows(guards=["math.floor(L['x'].size()[0] / 2.5) == 1"]))
    assert run_json("check", path, *pins)["outcome"] == "depends"


def test_symbols_take_the_names_of_their_dims(archive):
    contents = first_rows(ranges={"s1": (2, 64)})
    names = {"s0": "rows", "s1": "width"}
    contents["graph_module"]["metadata"] = {"custom": json.dumps({"dim_names": names})}
    report = infer(archive(contents))
    assert report.shape("x") == ["rows", "width"]
    assert sorted(report.requires) == ["rows <= 512", "width <= 64"]


@pytest.mark.parametrize("second", ["rows", "s0", "min", "a b", 3])
def test_a_name_that_could_merge_two_symbols_is_ignored(archive, second):
    contents = first_rows()
    names = {"s0": "rows", "s1": second}
    contents["graph_module"]["metadata"] = {"custom": json.dumps({"dim_names": names})}
    assert infer(archive(contents)).shape("x") == ["rows", "s1"]


def test_an_onnx_node_has_the_place_in_its_metadata(tmp_path):
    model = parse_model("g (float[n, k] x, float[4, 2] w) => (float[n, 2] y) { y = MatMul(x, w) }")
    scopes = "['', 'body', 'body.head', 'matmul']"
    entries = {"pkg.torch.onnx.name_scopes": scopes, "pkg.torch.onnx.stack_trace": TRACE}
    helper.set_metadata_props(model.graph.node[0], entries)
    path = save(model, tmp_path / "model.onnx")
    assert place_of(infer(path)["requires"][0]) == PLACE
    assert "in body.head at head.py:12" in infer_error(path, "--dim", "k=5")
