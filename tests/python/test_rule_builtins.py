"""The functions that the shape language adds to Python."""

# A row of a table stays on one line.
# ruff: noqa: E501

import pytest
from onnx.helper import make_node

from language import custom, error_with, infer_with
from support import make_model

HEAD = '@onnx("my::Op(Tensor x, Tensor? k) -> Tensor")\ndef _(x, k):\n    return '


def shown(expression):
    """The shape that a rule returns, with `?` for a size that it does not know."""
    report = infer_with(HEAD + expression, custom("[a, 1, 6]", [2, -3], axis=0))
    if report.shape("y0") is None:
        return "?"
    fresh = {name for name, symbol in report["symbols"].items() if symbol["kind"] != "input"}
    return ", ".join("?" if size in fresh else str(size) for size in report.shape("y0"))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[numel(x), x.numel, x.rank, wrap_axis(-1, 3), wrap_axis(unknown, 3)]", "6*a, 6*a, 3, 2, ?"),
        ("with_rank(x, 1, 3) + with_rank(unknown, 2)", "a, 1, 6, ?, ?"),
        ("with_size(x, -1, 9) + same_shape([2, unknown], [unknown, 3])", "a, 1, 9, 2, 3"),
        ("broadcast(x, [5, 1], []) + broadcast_to([1], [2, 3])", "a, 5, 6, 2, 3"),
        ("reshape(x, [-1, 2]) + reshape(x, [0, 6], zero_copies=True)", "3*a, 2, a, 6"),
        ("reshape(x, [1, 2], unknown) + reduce(x, [unknown], True)", "?, ?, ?, ?, ?"),
        ("reduce(x, [0]) + reduce(x, None, True) + reduce(unknown)", "1, 6, 1, 1, 1"),
        ("squeeze(x, [1]) + unsqueeze([7], [0, -1]) + unsqueeze([], [unknown])", "a, 6, 1, 7, 1, ?"),
        ("squeeze_ones(x, [1, 2])", "a, 6"),
        ("transpose(x) + transpose(x, [1, 2, 0]) + transpose(unknown, [0])", "6, 1, a, 1, 6, a, ?"),
        ("fold(x, 1) + fold(x, unknown)", "a, 6, ?, ?"),
        ("concat([x, x], 0) + stack([[2], [2]], 1) + stack([[2]], unknown)", "2*a, 1, 6, 2, 2, ?, ?"),
        ("concat([[2, 3]] * x.shape[0], 0)", "2*a, 3"),
        ("matmul(x, [4, 6], transpose_b=True) + einsum('ijk->ki', [x])", "a, 1, 4, 6, a"),
        ("[range_length(0, 7, 2), *slice_range(9, 2, -1, 2), wrap_index(-1, 4)]", "4, 2, 3, 3"),
        ("[split_piece(7, 3, 2), window_fits(2, 3), window_transposed(3, 3, 2)]", "1, 0, 7"),
        ("[window_count(6, 3, 2), window_count(6, 3, 2, rounding='ceil')]", "2, 3"),
        ("[scale_size(x.shape[0], 2.0), scale_size(5, 0.5, float32), scale_size(1, 1.0, int8)]", "2*a, 2, ?"),
        ("[k.item, len(k.values), -k.least, k.greatest, len(x.values)]", "2, 2, 3, 2, 6*a"),
        ("combine('mul', k, k, int64) + combine('lt', k, 0, int64) + apply('abs', k)", "4, 9, 0, 1, 2, 3"),
        ("stretch(5, [2]) + [cast(4.5, uint8), like(k, [1, 2], int32).item]", "5, 5, 4, 2"),
        ("[Tensor([1], int64, values=[4]).item, Tensor([9], int64, least=1).least]", "4, 1"),
        ("[int8.bits, x.dtype.is_float, boolean.is_bool, uint8.is_unsigned, int4.is_complex]", "8, 1, 1, 1, 0"),
        ("[Device('cuda:1').index, Device('cuda').type == 'cuda', Device('cpu').index is None]", "1, 1, 1"),
        ("[known(x.shape[0] >= 0), known(x.shape[0] > 0), known(unknown), output_count()]", "1, 0, 0, 1"),
        ("[is_constant([1, 2.5, 'a']), is_constant(x.shape), is_constant(x), op_name() == 'Op']", "1, 0, 0, 1"),
        ("[unknown + 1, len(unknown), unknown[0], 1 if unknown else 1, 1 if unknown else 2]", "?, ?, ?, 1, ?"),
        ("standard('Concat', [x, x], Tensor([2, 1, 6]))[0]", "2*a + 2, 1, 6"),
        ("standard(unknown, x)", "?"),
        ("reduce(x, None, unknown)", "?"),
        ("matmul(x, x, unknown)", "?"),
        ("einsum(unknown, [x])", "?"),
        ("unsqueeze(unknown, [0])", "?"),
        ("squeeze_ones(x, [unknown])", "?"),
        ("combine('add', x, 1, float32) + apply('neg', x) + stretch(x, [1])", "?"),
    ],
)  # fmt: skip
def test_result(expression, expected):
    assert shown(expression) == expected


@pytest.mark.parametrize(
    ("call", "condition"),
    [
        ("equal(a, 4)", "a == 4"),
        ("same_shape([a], [4])", "a == 4"),
        ("wrap_index(3, a)", "a >= 4"),
        ("require_indices(k, -a, a)", "a >= 3"),
        ("require_split(a, [1, 2])", "a == 3"),
        ("[1, 2, 3][a]", "a <= 2"),
        ("8 // a", "a >= 1"),
        ("Tensor([a - 2])", "a >= 2"),
    ],
)
def test_requirement(call, condition):
    source = HEAD.replace("return ", f"a = x.shape[0]\n    {call}\n    return []")
    assert infer_with(source, custom("[a]", [2, -3])).requires == [condition]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("with_rank(x, 2, what='the image')", "the image must have rank 2, not 1"),
        ("[equal(x.shape[0], 4, 'widths')]", 'is axis 0 of input "x0"'),
        ("concat([], 0)", "there is nothing to join"),
        ("[max([])]", "an empty list has no extreme"),
        ("[x.shape[1]]", "index 1 is out of range for 1 item"),
        ("standard('MatMul', x, Tensor([4, 2]))[0]", 'is axis 0 of input "x0"'),
    ],
)
def test_refusal(expression, words):
    assert words in error_with(HEAD + expression, custom("[3]"), status=1)


def test_an_assumption_is_listed():
    report = infer_with(HEAD + "[assume(x.shape[0] > 1, 'general')]", custom("[a]"))
    assert (report.shape("y0"), report.assumes) == ([1], ["a >= 2"])


def test_data_symbols_have_their_bounds():
    expression = (
        "[data_size(1, x.numel + 1), data_int(-2, 5) + 2, nonzero_count(x), nonzero_count(x)]"
    )
    report = infer_with(HEAD + expression, custom("[a]"))
    first, second, count, again = report.shape("y0")
    bounds = {name: (x["min"], x["max"]) for name, x in report["symbols"].items()}
    assert bounds[first] == (1, "a + 1")
    assert bounds[second.removesuffix(" + 2")] == (-2, 5)
    assert (bounds[count], again) == ((0, "a"), count)


def test_values_reach_later_nodes():
    nodes = [*custom("[a, b]").graph.node, make_node("ConstantOfShape", ["y0"], ["z"])]
    source = HEAD + "Tensor([2], int64, values=[n + 1 for n in x.shape])"
    report = infer_with(source, make_model(nodes, {"x0": "[a, b]"}, ["z"]))
    assert (report.dtype("y0"), report.shape("z")) == ("int64", ["a + 1", "b + 1"])
