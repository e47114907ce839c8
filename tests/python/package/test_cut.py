"""Cutting a graph from Python."""

import pytest

import shapec
from support import parse_model


@pytest.mark.parametrize("command", [shapec.specialize, shapec.simplify])
def test_a_string_is_one_name(command):
    model = parse_model("g (float[n] x) => (float[n] y) { a = Neg(x)  b = Exp(a)  y = Abs(b) }")
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = "a, and more"
    piece = command(model, cut_inputs="a, and more", cut_outputs=["b"]).to_onnx().graph
    assert [node.op_type for node in piece.node] == ["Exp"]
    assert [info.name for info in (*piece.input, *piece.output)] == ["a, and more", "b"]
