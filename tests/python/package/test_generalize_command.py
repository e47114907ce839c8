"""`shapec generalize` on the command line: what it prints, what it writes, and bad input."""

from pathlib import Path

import onnx
import pytest
from generalize_support import with_weights

from support import run, run_json, save

LAST_STEP = """g (float[1, 20, 6] x) => (y) {
    [heads] r = Reshape(x, $(1, 20, 2, 3))
    ["last, of all"] l = Gather <axis = 1> (r, $19)
    [mean] y = Div(l, $20.0)
}"""
AXES = ("--input", "x=[batch,steps,6]")


@pytest.fixture
def model(workdir):
    return save(with_weights(LAST_STEP), "model.onnx")


def test_the_summary_has_the_changes_and_the_accepted_sizes(model):
    text = run("generalize", model, "-o", "out.onnx").stdout
    assert "y  float32[batch, 2, 3]" in text
    assert "heads  Reshape  now gives [batch, 20, 2, 3]" in text
    assert "batch: 1 or more" in text or "batch: 0 or more" in text
    onnx.checker.check_model("out.onnx", full_check=True)


def test_a_refusal_lists_each_node_and_writes_nothing(model):
    done = run("generalize", model, "-o", "out.onnx", *AXES, status=1)
    assert "takes index 19 along steps (20)" in done.stdout
    assert "has the number 20, which may have been steps" in done.stdout
    assert "batch can be freed" in done.stdout
    assert 'model.onnx: node "last, of all" (Gather)' in done.stderr
    assert not Path("out.onnx").exists()


def test_a_refusal_as_json(model):
    report = run_json("generalize", model, "-o", "out.onnx", *AXES, status=1)
    assert (report["outcome"], report["can_free"]) == ("refused", ["batch"])
    assert [finding["node"] for finding in report["findings"]] == ["last, of all", "mean"]


def test_each_listed_node_is_decided_by_an_option(model):
    arguments = ("generalize", model, "-o", "out.onnx", *AXES, "--follow", "last, of all")
    run(*arguments, status=1)
    report = run_json(*arguments, "--keep", "mean")
    assert report["freed"] == ["batch", "steps"]
    assert report["accepted"]["steps"]["min"] == 1
    assert run_json(*arguments, "--follow", "mean")["changes"][-1]["node"] == "mean"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--input", "z=[batch]"], "there is no such input; the inputs are x"),
        (["--input", "x=[batch,20]"], "it has 3 axes, not 2"),
        (["--input", "x=[batch,21,6]"], "axis 1 is 20 in the file, not 21"),
        (["--input", "x=[1,20,6]"], "no axis that the file fixes is given a name"),
        (["--input", "x=[1,s,s]"], "s is 6 here, and 20 on another axis"),
        (["--input", "x=[1,2*s,6]"], "needs an axis of its own"),
        (["--input", "x=[1,s,s+1]"], "which s+1 does not give"),
        (["--input", "x=int64[batch,20,6]"], "it is float32"),
        (["--input", "x==3"], "expected its axes"),
        (["--keep", "nowhere"], 'no node is called "nowhere"'),
        (["--keep", "mean", "--follow", "mean"], "cannot be both"),
        (["--pad", "wrap"], "zeros, edge or reflect"),
    ],
)
def test_bad_usage(model, options, message):
    assert message in run("generalize", model, "-o", "out.onnx", *options, status=2).stderr
    assert not Path("out.onnx").exists()


def test_an_input_with_another_first_axis_is_left_and_named(workdir):
    model = with_weights("g (float[1, 6] x, float[6] shift) => (y) { y = Add(x, shift) }")
    assert run_json("generalize", model, "-o", "out.onnx")["unchanged_inputs"] == ["shift"]


def test_an_operator_without_a_rule_is_refused(workdir):
    model = with_weights("""<ir_version: 10, opset_import: ["": 21, "my": 1]>
        g (float[1, 6] x) => (float[1, 6] y) { y = my.Mystery(x) }""")
    assert "not known to keep the rows" in run("generalize", model, "-o", "o", status=1).stdout
    done = run("generalize", model, "-o", "o", "--input", "x=[1,width]", status=1)
    assert "has no rule" in done.stdout
