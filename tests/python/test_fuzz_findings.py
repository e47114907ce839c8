"""Inputs on which the fuzzer once broke a promise, each made small."""

from pathlib import Path

import onnx
import pytest

from support import infer, node_model, parse_model, run

pytestmark = pytest.mark.usefixtures("workdir")


def test_a_node_on_a_value_of_two_ranks():
    assert infer("g (float[n] x) => (y) { s = Squeeze(x)  y = Size(s) }").shape("y") == []


def test_raising_the_ir_version_names_the_implied_operator_set():
    model = node_model("Relu", "[n]")
    model.ir_version = 2
    del model.opset_import[:]
    run("specialize", model, "-o", "out.onnx")
    assert [entry.version for entry in onnx.load("out.onnx").opset_import] == [1]
    assert infer(Path("out.onnx")).shape("y0") == ["n"]


def test_empty_scales_with_a_long_axis():
    model = (
        """g (float[n, 2] x) => (y) <float[0, 1000] scales = {}> { y = Resize(x, "", scales) }"""
    )
    assert "rank" in run("infer", parse_model(model), status=1).stderr


def test_a_node_with_out_stays_the_origin_of_its_symbols():
    Path("graph.ir").write_text(
        "graph(%x : Float(*, 2), %out : Long(*, 2)):\n"
        "  %y : Tensor = aten::nonzero(%x, %out)\n"
        "  return (%y)\n"
    )
    assert infer(Path("graph.ir"))["symbols"]["u0"]["node"] == "y"
