"""ATen follows the elements of small tensors of any rank, with the functions that ONNX uses."""

import pytest

from support import infer
from test_aten import Graph, Op

SIZES = Op("_shape_as_tensor", "float32[a,b,c,d]")
SQUARE = Op("view", SIZES, [2, 2])  # [[a, b], [c, d]]
CASES = [
    (Op("t", SQUARE), ["a", "c", "b", "d"]),
    (Op("select", SQUARE, 1, 1), ["b", "d"]),
    (Op("slice", SQUARE, 0, 1, None, 1), ["c", "d"]),
    (Op("flip", SQUARE, [1]), ["b", "a", "d", "c"]),
    (Op("cat", [SQUARE, Op("narrow", SQUARE, 1, 0, 1)], 1), ["a", "b", "a", "c", "d", "c"]),
    (Op("stack", [Op("select", SQUARE, 0, 0), Op("select", SQUARE, 0, 1)], 1), list("acbd")),
    (Op("index_select", SQUARE, 1, Op("tensor", [1, 1], None, None, False)), list("bbdd")),
    (Op("sum", SQUARE, [0], False, None), ["a + c", "b + d"]),
    (Op("prod", SQUARE, 1, False, None), ["a*b", "c*d"]),
    (Op("cumsum", SQUARE, 1, None), ["a", "a + b", "c", "c + d"]),
    (Op("constant_pad_nd", SQUARE, [1, -1], 7), [7, "a", 7, "c"]),
    (Op("mul", SQUARE, Op("tensor", [2, 3], None, None, False)), ["2*a", "3*b", "2*c", "3*d"]),
]


@pytest.mark.parametrize(("op", "elements"), CASES, ids=lambda op: getattr(op, "name", ""))
def test_elements_become_sizes(tmp_path, op, elements):
    flat = Op("flatten", op, 0, -1)
    sizes = [Op("Int", Op("select", flat, 0, i), kind="int") for i in range(len(elements))]
    graph = Graph(Op("zeros", sizes, None, None, None, None), tmp_path)
    assert infer(graph.path, *graph.options).shape(graph.result) == elements
