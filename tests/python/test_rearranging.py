"""`shapec simplify` on the nodes that only rearrange elements."""

from collections import Counter

import numpy as np
import onnx
import pytest

import rearranging
from support import grid, make_feeds, run_json, runtime_session, runtime_values
from test_specialize import graph

LISTS = {
    "m2": [-2],
    "big": [2**62],
    "merged": [-1, 5, 4],
    "unmerged": [-1, 3, 4, 5],
    "halves": [6, 6],
    "ends": [0, 0, 1, 0, 0, 1],
    "picks": [5, 3, 1],
}


def simplified(tmp_path, body, inputs="float[b, s, 12] x"):
    """The operators that are left, once the result has given the same elements."""
    model = graph(body, inputs)
    lists = (onnx.numpy_helper.from_array(np.array(LISTS[name]), name) for name in LISTS)
    model.graph.initializer.extend(lists)
    run_json("simplify", model, "-o", tmp_path / "out.onnx")
    result = onnx.load(tmp_path / "out.onnx")
    before, after = runtime_session(model), runtime_session(result)
    compared = 0
    for sizes in grid(b=[0, 1, 2], s=[0, 1, 3], t=[2]):
        feeds = make_feeds(model, sizes)
        if (expected := runtime_values(before, feeds)) is not None:
            np.testing.assert_array_equal(after.run(None, feeds)[0], expected["y"], strict=True)
            compared += 1
    assert compared
    return Counter(node.op_type for node in result.graph.node)


def turn(name, source, *order):
    return f" {name} = Transpose<perm={list(order)}>({source}) "


@pytest.mark.parametrize(
    ("body", "left"),
    [
        (turn("a", "x", 1, 2, 0) + turn("c", "a", 2, 0, 1) + "y = Neg(c)", "Neg"),
        (turn("a", "x", 1, 0, 2) + turn("y", "a", 0, 2, 1), "Transpose"),
        (
            turn("a", "x", 0, 2, 1) + "c = Abs(a)  d = Add(c, a)" + turn("y", "d", 0, 2, 1),
            "Abs Add",
        ),
        (turn("a", "x", 0, 2, 1) + "c = Pad(a, ends)" + turn("y", "c", 0, 2, 1), "Pad"),
        (turn("a", "x", 2, 0, 1) + "y = ReduceMax<keepdims=0>(a, v0)", "ReduceMax"),
        (
            turn("a", "x", 1, 2, 0)
            + "c = Floor(a)"
            + turn("d", "c", 1, 2, 0)
            + "e = Abs(d)"
            + turn("f", "e", 1, 2, 0)
            + "y = Neg(f)",
            "Floor Abs Neg",
        ),
        (turn("a", "x", 0, 2, 1) + "y = Softmax(a)", "Transpose Softmax"),
        ("a = Unsqueeze(x, v1)" + turn("y", "a", 0, 2, 1, 3), "Unsqueeze"),
        (turn("a", "x", 2, 1, 0) + "y = Shape(a)", "Shape Gather"),
        ("a = Slice(x, v1, v9, v2)  y = Slice(a, v2, m1, v2)", "Slice"),
        ("a = Slice(x, v1, big, v1)  y = Slice(a, v1, v3, v1)", "Slice"),
        ("a = Slice(x, m2, big, v1)  y = Slice(a, v1, v3, v1)", "Slice Slice"),
        ("a = Slice(x, m2, big, v1)  y = Slice(a, v1, v3, v0)", "Slice"),
        ("a = Slice(x, v3, v4, v2)  y = Squeeze(a, v2)", "Gather"),
        ("a = Gather<axis=2>(x, picks)  y = Gather<axis=2>(a, m1)", "Gather"),
        ("a = Gather<axis=2>(x, i3)  y = Unsqueeze(a, v2)", "Gather"),
        ("a = ReduceSum<keepdims=0>(x, v2)  y = Unsqueeze(a, v2)", "ReduceSum"),
        ("a = Pad(x, ends)  y = Pad(a, ends)", "Pad"),
        ('a = Pad<mode="edge">(x, ends)  y = Pad(a, ends)', "Pad Pad"),
        ("a = Concat<axis=1>(x, x)  y = Concat<axis=-2>(a, x)", "Concat"),
        ("a = Concat<axis=1>(x, x)  y = Concat<axis=2>(a, a)", "Concat Concat"),
        (
            "a = Slice(x, v0, v5, v2)  c = Slice(x, v5, big, v2)  y = Concat<axis=2>(c, a)",
            "Split Concat",
        ),
        ("a = Slice(x, v0, v4, v2)  c = Slice(x, v8, big, v2)  y = Add(a, c)", "Slice Slice Add"),
        ("a, c = Split<axis=2>(x, halves)  d = Concat<axis=2>(a, c)  y = Neg(d)", "Neg"),
        (
            "q = SplitToSequence<axis=2>(x, halves)  a = SequenceAt(q, i0)  c = SequenceAt(q, i1)"
            "y = Sub(a, c)",
            "Split Sub",
        ),
        (
            "e = SequenceEmpty()  a = Neg(x)  p = SequenceInsert(e, x)"
            "q = SequenceInsert(p, a, i0)  y = ConcatFromSequence<axis=1>(q)",
            "Neg Concat",
        ),
    ],
)
def test_what_is_left(body, left, tmp_path):
    assert simplified(tmp_path, body) == Counter(left.split())


def test_the_keys_of_attention_need_one_transpose(tmp_path):
    body = turn("a", "x", 0, 2, 1, 3) + "c = Reshape(a, merged)" + turn("d", "c", 0, 2, 1)
    body += "y = Reshape(d, unmerged)"
    assert simplified(tmp_path, body, "float[b, 5, 3, 4] x") == {"Transpose": 1}


def test_a_part_of_symbolic_size_comes_back_out_of_a_concat(tmp_path):
    body = "both = Concat<axis=0>(x, k)  n = Shape(x)  tail = Slice(both, n, big)  y = Neg(tail)"
    assert simplified(tmp_path, body, "float[s] x, float[t] k") == {"Neg": 1}


def test_random_graphs_keep_their_results_and_shrink():
    before, after = np.sum([rearranging.check(seed) for seed in range(120)], axis=0)
    assert after < 0.8 * before
