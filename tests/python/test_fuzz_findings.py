"""Inputs on which the fuzzer once broke a promise, each made small."""

from pathlib import Path

import onnx
import pytest

from support import infer, node_model, run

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
