"""Writes a small vision transformer block as ONNX: `python examples/make_model.py model.onnx`.

It cuts an image into 8 x 8 patches, adds one of 256 position vectors to each, runs attention, and
scores 10 classes for each patch. Only its input has a declared shape.
"""

import sys

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
patches (float[batch, 3, height, width] image) => (float[?, ?, ?] logits)
<int64[1] zero = {0}, int64[3] flat = {0, 32, -1}>
{
    [embed] features = Conv <strides = [8, 8]> (image, kernel)
    [flatten] columns = Reshape (features, flat)
    [to_tokens] tokens = Transpose <perm = [0, 2, 1]> (columns)
    [count] patch_count = Shape <start = 1, end = 2> (tokens)
    [take_positions] used_positions = Slice (positions, zero, patch_count)
    [add_positions] hidden = Add (tokens, used_positions)
    [to_keys] keys = Transpose <perm = [0, 2, 1]> (hidden)
    [score] scores = MatMul (hidden, keys)
    [softmax] attention = Softmax (scores)
    [mix] mixed = MatMul (attention, hidden)
    [classify] logits = MatMul (mixed, classes)
}
"""
WEIGHTS = {"kernel": (32, 3, 8, 8), "positions": (256, 32), "classes": (32, 10)}


def make_model() -> onnx.ModelProto:
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.default_rng(0)
    for name, shape in WEIGHTS.items():
        weight = random.standard_normal(shape, np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    return model


if __name__ == "__main__":
    onnx.save(make_model(), sys.argv[1] if len(sys.argv) > 1 else "model.onnx")
