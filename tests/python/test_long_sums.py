"""A size with more terms than one sum can hold keeps its limits."""

import pytest
from onnx import helper

from support import infer, make_model


@pytest.mark.parametrize("count", [129, 2500])
def test_a_concat_of_many_sizes_keeps_their_range(count):
    inputs = {f"x{i}": f"float32[n{i}]" for i in range(count)}
    model = make_model([helper.make_node("Concat", inputs, ["y"], axis=0)], inputs, ["y"])
    report = infer(model, *(f"--dim=n{i}=1..10" for i in range(count)))
    size = report["symbols"][report["values"]["y"]["shape"][0]]
    assert (size["min"], size["max"]) == (count, 10 * count)
