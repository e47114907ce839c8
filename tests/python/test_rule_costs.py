"""The work that rules count, against sums worked out from each operator's definition."""

import pytest

from support import evaluate, node_model, run_json, save
from test_aten import Graph, Op

N, S = 3, 5
SIZES = {"n": N, "s": S}


def macs(path, *options):
    return evaluate(run_json("cost", path, *options)["macs"], SIZES)


IMAGE, FILTERS = "float32[n,4,s,s]", "float32[6,2,3,3]"
HEADS = ["float32[n,2,s,8]", "float32[n,2,7,8]", "float32[n,2,7,4]"]
LSTM_WEIGHTS = ["float32[20,6]", "float32[20,5]", "float32[20]", "float32[20]"]
ATEN = [
    (Op("linear", "float32[n,s,6]", "float32[4,6]", "float32[4]"), N * S * 6 * 4),
    (Op("matmul", "float32[n,1,s,6]", "float32[2,6,4]"), N * 2 * S * 6 * 4),
    (Op("addmm", "float32[4]", "float32[n,6]", "float32[6,4]", 1, 1), N * 6 * 4),
    (Op("conv2d", IMAGE, FILTERS, None, [2, 2], [1, 1], [1, 1], 2), N * 6 * 3 * 3 * 18),
    (
        Op("conv_transpose2d", IMAGE, "float32[4,3,2,2]", None, [2, 2], [0, 0], [0, 0], 1, [1, 1]),
        N * 4 * S * S * 12,
    ),
    (Op("einsum", "bik,bkj->bij", ["float32[n,s,6]", "float32[n,6,4]"], None), N * S * 6 * 4),
    (
        Op("einsum", "ij,jk,kl", ["float32[n,6]", "float32[6,4]", "float32[4,s]"], None),
        N * 4 * (6 + S),
    ),
    (Op("einsum", "ik,j->ij", ["float32[n,6]", "float32[s]"], None), 0),
    (Op("tensordot", "float32[n,6,2]", "float32[6,2,s]", [1, 2], [0, 1]), N * 12 * S),
    (
        Op("scaled_dot_product_attention", *HEADS, None, 0.0, False, None, False),
        N * 2 * S * 7 * (8 + 4),
    ),
    (
        Op(
            "lstm",
            *("float32[s,n,6]", ["float32[1,n,5]"] * 2, LSTM_WEIGHTS),
            *(True, 1, 0.0, False, False, False),
            outputs=3,
        ),
        S * N * 20 * (6 + 5),
    ),
    (Op("softmax", Op("max", IMAGE, IMAGE), 1, None), 0),
]


@pytest.mark.parametrize(("op", "expected"), ATEN, ids=lambda op: getattr(op, "name", ""))
def test_aten(tmp_path, op, expected):
    graph = Graph(op, tmp_path)
    assert macs(graph.path, *graph.options) == expected


def test_a_rule_that_runs_again_for_each_rank_counts_once(tmp_path):
    graph = Graph(Op("matmul", Op("squeeze", "float32[n,s,6]", 0), "float32[6,4]"), tmp_path)
    assert macs(graph.path, *graph.options) == N * S * 6 * 4


MICROSOFT = {"domain": "com.microsoft"}
ONNX = [
    ("Gemm", ["float32[6,n]", "float32[6,4]"], {"transA": 1}, N * 6 * 4),
    ("MatMulInteger", ["uint8[n,s,6]", "uint8[6]"], {}, N * S * 6),
    ("Einsum", ["float32[n,s,6]", "float32[n,6,4]"], {"equation": "...ik,...kj"}, N * S * 6 * 4),
    ("Conv", [IMAGE, FILTERS], {"group": 2, "auto_pad": "SAME_UPPER"}, N * 6 * S * S * 18),
    ("ConvTranspose", [IMAGE, "float32[4,3,2,2]"], {"strides": [2, 2]}, N * 4 * S * S * 12),
    ("GRU", ["float32[s,n,6]", "float32[1,15,6]", "float32[1,15,5]"], {}, S * N * 15 * (6 + 5)),
    ("Attention", HEADS, {"opset": 23}, N * 2 * S * 7 * (8 + 4)),
    ("FusedConv", [IMAGE, FILTERS], {"group": 2, **MICROSOFT}, N * 6 * 3 * 3 * 18),
    ("FusedMatMul", ["float32[6,n]", "float32[6,s]"], {"transA": 1, **MICROSOFT}, N * 6 * S),
    ("MatMulNBits", ["float32[n,32]", "uint8[4,1,16]"], {"K": 32, "N": 4, **MICROSOFT}, N * 128),
    (
        "Attention",
        ["float32[n,s,8]", "float32[8,24]"],
        {"num_heads": 2, **MICROSOFT},
        N * S * 8 * 24 + N * 2 * S * S * (4 + 4),
    ),
]


@pytest.mark.parametrize(("name", "inputs", "attributes", "expected"), ONNX)
def test_onnx(tmp_path, name, inputs, attributes, expected):
    assert macs(save(node_model(name, *inputs, **attributes), tmp_path / "m.onnx")) == expected


@pytest.mark.parametrize(
    ("options", "body", "expected"),
    [
        ("", "cost(x.numel * 7)", N * S * 7),
        ("", "cost(x.numel)\n    if x.shape[0] > 3:\n        cost(1000)", N * S),
        (', cost="output"', "pass", 0),
    ],
)
def test_a_users_rule_states_its_cost(tmp_path, options, body, expected):
    rules = tmp_path / "step.shape"
    schema = '"shop::Step(Tensor x) -> Tensor"'
    rules.write_text(f"@onnx({schema}{options})\ndef _(x):\n    {body}\n    return x.shape\n")
    model = save(node_model("Step", "float32[n,s]", domain="shop"), tmp_path / "m.onnx")
    assert macs(model, "--rules", rules) == expected
