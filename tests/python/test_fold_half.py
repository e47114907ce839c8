"""Folding float16 arithmetic, which the runtime does in float32."""

import numpy as np
import onnx
from onnx import helper

from support import make_model, run


def test_rounding_to_float16_decides_no_integer(workdir):
    """7 / 0.7002 is a little under 10, and rounds to 10 in float16."""
    nodes = [helper.make_node("Div", ["a", "b"], ["q"]), helper.make_node("Floor", ["q"], ["y"])]
    model = make_model(nodes, {}, ["y"], {"a": np.float16([7]), "b": np.float16([0.7])})
    run("simplify", model, "-o", "out.onnx")
    assert "Div" in [node.op_type for node in onnx.load("out.onnx").graph.node]
