"""The ATen rules, one node of TorchScript IR at a time. tests/torch checks them against PyTorch."""

import json

import pytest

from support import broken, evaluate, infer, infer_error

INT32, INT64, FLOAT16, FLOAT64 = 3, 4, 5, 7  # TorchScript's numbers
OPTIONS = (None,) * 4  # dtype, layout, device, pin_memory


class Op:
    """A node. A string operand with brackets is a tensor input, and "@cpu" is a device."""

    def __init__(self, name, *operands, kind="Tensor", outputs=1, pick=0):
        self.name = name if "::" in name else f"aten::{name}"
        self.operands, self.kind, self.outputs, self.pick = operands, kind, outputs, pick


def size(tensor, axis):
    return Op("size", tensor, axis, kind="int")


def unpack(parts, count, pick):
    parts.kind = "Tensor[]"
    return Op("prim::ListUnpack", parts, outputs=count, pick=pick)


class Graph:
    def __init__(self, op, folder):
        self.inputs, self.lines, self.written = {}, [], {}
        self.result = self.write(op)[0]
        head = ", ".join(f"%{name} : Tensor" for name in self.inputs.values())
        self.path = folder / "graph.ir"
        self.path.write_text(f"graph({head}):\n{''.join(self.lines)}  return (%{self.result})\n")
        self.options = [f"--input={name}={spec}" for spec, name in self.inputs.items()]

    def node(self, kind, operator, operands=(), outputs=1, pick=0):
        names = [f"v{len(self.lines)}_{i}" for i in range(outputs)]
        left = ", ".join(f"%{name} : {kind}" for name in names)
        self.lines.append(f"  {left} = {operator}({', '.join(f'%{x}' for x, _ in operands)})\n")
        return names[pick], kind

    def write(self, value):
        """The value's name and type."""
        if isinstance(value, Op):
            if value not in self.written:
                operands = [self.write(operand) for operand in value.operands]
                node = self.node(value.kind, value.name, operands, value.outputs, value.pick)
                self.written[value] = node
            return self.written[value]
        if isinstance(value, list):
            items = [self.write(item) for item in value]
            kind = "Tensor?" if None in value else items[0][1] if items else "int"
            return self.node(f"{kind}[]", "prim::ListConstruct", items)
        if value is None:
            return self.node("NoneType", "prim::Constant")
        if isinstance(value, str) and "[" in value:
            return self.inputs.setdefault(value, f"x{len(self.inputs)}"), "Tensor"
        if isinstance(value, str):
            kind = "Device" if value.startswith("@") else "str"
            return self.node(kind, f"prim::Constant[value={json.dumps(value.lstrip('@'))}]")
        return self.node(type(value).__name__, f"prim::Constant[value={value + 0}]")


@pytest.fixture
def analyse(tmp_path):
    def function(op):
        graph = Graph(op, tmp_path)
        report = infer(graph.path, *graph.options)
        return report["values"][graph.result], report

    return function


def named(rows):
    return [pytest.param(*row, id=f"{i}-{row[0].name}") for i, row in enumerate(rows)]


IMAGE, ROWS, SEQUENCE = "float32[n,4,h,w]", "float32[n,6]", "float32[n,h,8]"
SIZES = {"n": 3, "h": 10, "w": 7}
TRACED_SIZE = Op("prim::NumToTensor", size(IMAGE, 2))
LSTM_WEIGHTS = ["float32[20,8]", "float32[20,5]"] * 2
LSTM = ("lstm", SEQUENCE, ["float32[2,n,5]"] * 2, LSTM_WEIGHTS, False, 1, 0.0, False, True, True)

# Each shape is PyTorch's at SIZES.
SHAPES = [
    (Op("relu_", IMAGE), [3, 4, 10, 7]),
    (Op("glu", ROWS, -1), [3, 3]),
    (Op("add", "float32[n,1,w]", "float32[h,1]", 1), [3, 10, 7]),
    (Op("where", "bool[n,1]", "float32[w]", 0.0), [3, 7]),
    (Op("arange", 2, size(IMAGE, 2), 3, *OPTIONS), [3]),
    (Op("arange", 0.0, 1.0, 0.3, *OPTIONS), [4]),
    (Op("new_zeros", ROWS, [size(IMAGE, 3), 2], *OPTIONS), [7, 2]),
    (Op("tril_indices", size(IMAGE, 2), 4, -1, INT64, None, None, None), [2, 30]),
    (Op("view", IMAGE, [-1, 2, size(IMAGE, 3)]), [60, 2, 7]),
    (Op("flatten", IMAGE, 1, 2), [3, 40, 7]),
    (Op("unflatten", SEQUENCE, -1, [2, -1]), [3, 10, 2, 4]),
    (Op("movedim", IMAGE, [0, 1], [3, 0]), [4, 10, 7, 3]),
    (Op("expand", "float32[n,1]", [2, -1, size(IMAGE, 2)], False), [2, 3, 10]),
    (Op("repeat", ROWS, [2, 2, 3]), [2, 6, 18]),
    (Op("unfold", SEQUENCE, 1, 4, 3), [3, 3, 8, 4]),
    (Op("diagonal", IMAGE, -4, 2, 3), [3, 4, 6]),
    (Op("view", ROWS, FLOAT16), [3, 12]),
    (Op("cat", [ROWS, "float32[0]", "float32[h,6]"], 0), [13, 6]),
    (Op("stack", [ROWS, ROWS], -1), [3, 6, 2]),
    (unpack(Op("chunk", IMAGE, 3, 2), 3, 2), [3, 4, 2, 7]),
    (unpack(Op("split", IMAGE, 3, 3), 3, 2), [3, 4, 10, 1]),
    (unpack(Op("tensor_split", IMAGE, 3, 2), 3, 0), [3, 4, 4, 7]),
    (Op("slice", IMAGE, 2, 1, -2, 2), [3, 4, 4, 7]),
    (Op("narrow", IMAGE, -1, -3, 2), [3, 4, 10, 2]),
    (Op("index", IMAGE, [None, "int64[5,1]", "int64[2]"]), [3, 5, 2, 7]),
    (Op("index", IMAGE, [None, "int64[5,1]", None, "int64[2]"]), [5, 2, 3, 10]),
    (Op("gather", ROWS, 1, "int64[n,w]", False), [3, 7]),
    (Op("embedding", "float32[50,8]", "int64[n,h]", -1, False, False), [3, 10, 8]),
    (Op("sum", IMAGE, [0, -1], True, None), [1, 4, 10, 1]),
    (Op("mean", IMAGE, [], False, None), []),
    (Op("max", IMAGE, 2, False, outputs=2, pick=1), [3, 4, 7]),
    (Op("topk", IMAGE, 2, -1, True, True, outputs=2), [3, 4, 10, 2]),
    (Op("matmul", IMAGE, "float32[w]"), [3, 4, 10]),
    (Op("linear", SEQUENCE, "float32[5,8]", "float32[5]"), [3, 10, 5]),
    (Op("einsum", "bic,bjc->bij", [SEQUENCE, "float32[n,w,8]"], None), [3, 10, 7]),
    (Op("conv2d", IMAGE, "float32[6,2,3,3]", None, [2, 1], [1, 0], [1, 2], 2), [3, 6, 5, 3]),
    (Op("conv1d", "float32[4,w]", "float32[6,4,4]", None, [1], "same", [1], 1), [6, 7]),
    (
        Op("conv_transpose2d", IMAGE, "float32[4,3,3,3]", None, [2, 2], [1, 1], [1, 0], 2, [1, 1]),
        [3, 6, 20, 13],
    ),
    (Op("im2col", IMAGE, [2, 2], [1, 1], [0, 0], [2, 2]), [3, 16, 15]),
    (Op("max_pool2d", IMAGE, [3, 3], [2, 2], [0, 0], [1, 1], True), [3, 4, 5, 3]),
    (Op("avg_pool2d", IMAGE, [2, 2], [], [1, 1], True, True, None), [3, 4, 6, 4]),
    (Op("adaptive_avg_pool2d", IMAGE, [1, 2]), [3, 4, 1, 2]),
    (Op("pad", IMAGE, [1, 2, 0, -3], "constant", None), [3, 4, 7, 10]),
    (Op("upsample_nearest2d", IMAGE, None, [1.5, 0.5]), [3, 4, 15, 3]),
    (Op("pixel_shuffle", IMAGE, 2), [3, 1, 20, 14]),
    (Op("native_layer_norm", SEQUENCE, [8], None, None, 0.1, outputs=3, pick=1), [3, 10, 1]),
    (
        Op(
            "scaled_dot_product_attention",
            SEQUENCE,
            "float32[n,w,8]",
            "float32[n,w,2]",
            None,
            0.0,
            False,
            None,
            False,
        ),
        [3, 10, 2],
    ),
    (Op(*LSTM, outputs=3), [3, 10, 10]),
    (Op(*LSTM, outputs=3, pick=2), [2, 3, 5]),
    (Op("cross_entropy_loss", IMAGE, "int64[n,h,w]", None, 0, -100, 0.0), [3, 10, 7]),
    (Op("fft_rfft2", IMAGE, None, [-2, -1], None), [3, 4, 10, 4]),
    (Op("stft", "float32[n,h]", 4, 2, None, None, False, None, True, None), [3, 3, 4]),
    (Op("dequantize", Op("quantize_per_tensor", ROWS, 0.5, 0, 13)), [3, 6]),
    (Op("repeat_interleave", ROWS, 2, 0, None), [6, 6]),
    (Op("nuclear_norm", SEQUENCE, False), [3]),
    (Op("linalg_pinv", "float32[3,6]", "float32[h]", None, False), [10, 6, 3]),
    (Op("_reshape_alias", ROWS, [2, 2], [0, 1]), [2, 2]),
    (Op("_pad_circular", SEQUENCE, [1, 2, 3]), [3, 10, 11]),
    (Op("bincount", "int64[0]", "float32[n]", 2), [2]),
    (Op("linalg_vecdot", "float32[n]", "float32[n]", -2), []),
    (Op("linalg_eigvalsh", "int64[0,n,n]", "L"), [0, 3]),
    (Op("unique_consecutive", "float32[n]", False, True, 0, outputs=3, pick=1), [0]),
    # Sizes that pass through tensors, as in a traced graph.
    (Op("zeros", [Op("Int", Op("div", TRACED_SIZE, 4, "trunc"), kind="int")], *OPTIONS), [2]),
    (Op("zeros", [Op("Int", Op("ceil", Op("div", TRACED_SIZE, 4)), kind="int")], *OPTIONS), [3]),
    (
        Op(
            "zeros",
            [Op("Int", Op("prod", Op("_shape_as_tensor", ROWS), None), kind="int")],
            *OPTIONS,
        ),
        [18],
    ),
]


@pytest.mark.parametrize(("op", "shape"), named(SHAPES))
def test_shape(analyse, op, shape):
    value, report = analyse(op)
    assert [evaluate(length, SIZES) for length in value["shape"]] == shape
    assert not broken(report.requires, SIZES)


DTYPES = [
    (Op("add", "int32[n]", "float16[n]", 1), "float16"),
    (Op("add", "uint8[n]", "int8[n]", 1), "int16"),
    (Op("add", "float16[n]", "bfloat16[n]", 1), "float32"),
    (Op("add", "complex64[n]", "float64[n]", 1), "complex128"),
    (Op("mul", "int32[n]", "int64[]"), "int32"),
    (Op("mul", "float16[n]", "float64[]"), "float16"),
    (Op("mul", "int32[n]", "float64[]"), "float64"),
    (Op("mul", "float16[]", "float64[]"), "float64"),
    (Op("mul", "float32[n]", "complex128[]"), "complex64"),
    (Op("mul", "int32[n]", 2.5), "float32"),
    (Op("mul", "float16[]", 2.5), "float16"),
    (Op("mul", "bool[n]", 2), "int64"),
    (Op("mul_", "float16[n]", "float64[n]"), "float16"),
    (Op("div", "int64[n]", 2), "float32"),
    (Op("div", "int64[n]", 2, "floor"), "int64"),
    (Op("lt", "float32[n]", 2), "bool"),
    (Op("sin", "int8[n]"), "float32"),
    (Op("abs", "complex128[n]"), "float64"),
    (Op("sum", "bool[n]", None), "int64"),
    (Op("cat", ["int64[n]", "float16[h]"], 0), "float16"),
    (Op("full", [2], True, *OPTIONS), "bool"),
    (Op("arange", 2.0, *OPTIONS), "float32"),
    (Op("softmax", "float16[n]", 0, FLOAT64), "float64"),
    (Op("type_as", "float32[n]", "int32[h]"), "int32"),
    (Op("fft_fftn", "float32[]", None, None, None), "complex64"),
    (Op("to", "float32[n]", False, True), None),
    (Op("block_diag", ["float32[]", "bfloat16[n]"]), "bfloat16"),
]


@pytest.mark.parametrize(("op", "dtype"), named(DTYPES))
def test_dtype(analyse, op, dtype):
    assert analyse(op)[0].get("dtype") == dtype


ON_GPU, ON_CPU = "float32[n,n]@cuda:0", "float32[n,n]@cpu"
DEVICES = [
    (Op("add", "float32[]@cpu", ON_GPU, 1), "cuda:0"),
    (Op("add", "float32[n]@cuda", ON_GPU, 1), "cuda:0"),
    (Op("to", ON_CPU, "@cuda:1", None, False, False), "cuda:1"),
    (Op("type_as", ON_CPU, ON_GPU), "cuda:0"),
    (Op("view_as", ON_CPU, ON_GPU), "cpu"),
    (Op("expand_as", ON_CPU, ON_GPU), "cpu"),
    (Op("copy_", ON_CPU, ON_GPU, False), "cpu"),
    (Op("index", ON_GPU, ["int64[h]@cpu"]), "cuda:0"),
    (Op("ones", [2], *OPTIONS), "cpu"),
    (Op("ones", [2], None, None, Op("prim::device", ON_GPU, kind="Device"), None), "cuda:0"),
    (Op("zeros_like", ON_GPU, *OPTIONS, None), "cuda:0"),
    (Op("mm", ON_CPU, "float32[n,n]@meta"), None),
]


@pytest.mark.parametrize(("op", "device"), named(DEVICES))
def test_device(analyse, op, device):
    assert analyse(op)[0].get("device") == device


WEIGHT = "float32[n]+grad"
GRADIENTS = [
    (Op("mul", "float32[n]", WEIGHT), True),
    (Op("mul", "float32[n]", 2), False),
    (Op("to", WEIGHT, FLOAT16, False, False, None), True),
    (Op("to", WEIGHT, INT32, False, False, None), False),
    (Op("gt", WEIGHT, 0), False),
    (Op("detach", WEIGHT), False),
    (Op("ones_like", WEIGHT, *OPTIONS, None), False),
    (Op("type_as", "float32[n]", WEIGHT), False),
    (Op("hinge_embedding_loss", "float32[n]", WEIGHT, 1.0, 1), False),
]


@pytest.mark.parametrize(("op", "is_required"), named(GRADIENTS))
def test_requires_grad(analyse, op, is_required):
    assert analyse(op)[0]["requires_grad"] is is_required


# The least and greatest size of the first axis, at SIZES.
DATA_SIZES = [
    (Op("nonzero", ROWS), 0, 18),
    (Op("masked_select", ROWS, "bool[n,6]"), 0, 18),
    (Op("index", IMAGE, ["bool[n,4]"]), 0, 12),
    (Op("_unique2", ROWS, True, False, False, outputs=3), 1, 18),
    (Op("_unique2", "bool[n,6]", True, False, False, outputs=3), 1, 2),
    (Op("repeat_interleave", ROWS, "int64[n]", 0, None), 0, None),
    (Op("zeros", [Op("item", Op("sum", "bool[h]", None), kind="int")], *OPTIONS), 0, 10),
]


@pytest.mark.parametrize(("op", "least", "most"), named(DATA_SIZES))
def test_data_dependent_size(analyse, op, least, most):
    value, report = analyse(op)
    symbol = report["symbols"][value["shape"][0]]
    assert symbol["kind"] == "data"
    assert [evaluate(symbol[end], SIZES) for end in ("min", "max")] == [least, most]


def test_one_mask_selects_one_count(analyse):
    picked = Op("unsqueeze", Op("masked_select", ROWS, "bool[n,6]"), 1)
    value, report = analyse(Op("cat", [picked, Op("nonzero", "bool[n,6]")], 1))
    assert value["shape"][1] == 3
    assert not report.requires


POSITIONS = Op("add", Op("arange", size(IMAGE, 2), *OPTIONS), 2, 1)
# The values of h on either side of the limit: one that runs, and one that does not.
LIMITS = [
    (Op("embedding", "float32[12,8]", POSITIONS, -1, False, False), 10, 11),
    (Op("conv2d", IMAGE, "float32[6,4,5,1]", None, [1, 1], [0, 0], [1, 1], 1), 5, 4),
    (Op("max_pool2d", IMAGE, [3, 3], [2, 2], [0, 0], [1, 1], True), 2, 1),
    (Op("reflection_pad2d", IMAGE, [0, 0, 3, 1]), 4, 3),
    (Op("topk", IMAGE, 4, 2, True, True, outputs=2), 4, 3),
    (Op("amax", IMAGE, [2], False), 1, 0),
    (Op("select", IMAGE, 2, -3), 3, 2),
    (Op("add_", "float32[1]", "float32[h]", 1), 1, 2),
    (unpack(Op("chunk", IMAGE, 3, 2), 3, 0), 5, 4),
]


@pytest.mark.parametrize(("op", "good", "bad"), named(LIMITS))
def test_condition(analyse, op, good, bad):
    requires = analyse(op)[1].requires
    assert not broken(requires, SIZES | {"h": good})
    assert broken(requires, SIZES | {"h": bad})


def on_meta(*specs):
    return [f"{spec}@meta" for spec in specs]


HALF_NORM = on_meta("float16[2,3]", "float32[3]", "float32[3]")
UNUSUAL_ON_META = [
    Op("block_diag", on_meta("float16[1]", "bfloat16[]")),
    Op("native_group_norm", *HALF_NORM, 2, 3, 1, 1, 0.5, outputs=3, pick=1),
    Op("multilabel_margin_loss", *on_meta("uint8[0,1]", "int64[0,1]"), 2),
    Op("tensordot", "float64[]@cpu", "float64[2,1]@meta", [], []),
    Op("addbmm", "float32[4]@cpu", *on_meta("float32[2,3,1]", "float32[2,1,h]"), 0, 1),
]


@pytest.mark.parametrize("op", UNUSUAL_ON_META, ids=lambda op: op.name)
def test_unusual_operands_on_meta_leave_all_unknown(analyse, op):
    value, report = analyse(op)
    assert [value.get(key) for key in ("shape", "dtype", "device")] == [None] * 3
    assert not report.requires
    assert "meta device" in report["warnings"][0]


ON_META = [
    (Op("linear", *on_meta("bfloat16[n,6]", "bfloat16[5,6]"), None), ["n", 5], "bfloat16"),
    (Op("embedding", *on_meta("float16[9,4]", "int32[n]"), -1, False, False), ["n", 4], "float16"),
    (Op("cumsum", "bool[n]@meta", 0, None), ["n"], "int64"),
    (Op("cat", on_meta("int64[n]", "float16[2]"), 0), ["n + 2"], "float16"),
    (Op("mul", "float16[n]@meta", "float32[]@cpu"), ["n"], "float16"),
    (Op("index", "float32[n,6]@meta", ["int64[h]@cpu"]), ["h", 6], "float32"),
]


@pytest.mark.parametrize(("op", "shape", "dtype"), named(ON_META))
def test_what_models_do_on_meta_is_exact(analyse, op, shape, dtype):
    value = analyse(op)[0]
    assert (value["shape"], value["dtype"], value["device"]) == (shape, dtype, "meta")


@pytest.mark.parametrize(("option", "shape"), [("", ["n"]), (", on_meta=False", None)])
def test_a_rule_of_the_user_holds_on_meta_unless_it_says_not(tmp_path, option, shape):
    rules = tmp_path / "own.shape"
    schema = "shop::mix(Tensor a, Tensor b) -> Tensor"
    rules.write_text(f'@op("{schema}"{option})\ndef _(a):\n    return a.shape\n')
    graph = Graph(Op("shop::mix", *on_meta("int8[n]", "float32[1]")), tmp_path)
    report = infer(graph.path, *graph.options, "--rules", rules)
    assert report["values"][graph.result].get("shape") == shape


def test_a_kernel_that_meets_meta_may_write_no_elements(analyse):
    zero = Op("zeros", [], INT64, None, None, None)
    picked = Op("Int", Op("gather", zero, -1, "int64[1]@meta", False), kind="int")
    assert analyse(picked)[0].get("value") != 0


def test_a_negative_factor_does_not_subtract_booleans(analyse):
    total = Op("add", Op("ones", [], 11, None, None, None), True, -1)
    assert analyse(Op("Int", total, kind="int"))[0].get("value") != 0


RNN = (["float32[3,2]", "float32[3,3]"], False, 1, 0.0, False, False)
BATCH_SIZES = Op("ones", [2], INT64, None, None, None)
KEYS = "float16[2,4,4,8]@meta"
# Kernels that take what they should refuse. Each row has one property of PyTorch's result.
UNCHECKED = [
    (Op("_weight_int8pack_mm", "float32[1,32]", "int8[3,32,1]", "float32[3]"), "shape", [1, 3]),
    (
        Op("bilinear", "float32[1,3]", "float32[1,3]", "float32[2,3,3]", "float32[2,2]"),
        "shape",
        [2, 2],
    ),
    (Op("diff", "float32[2,1]", 0, -3, None, None), "shape", [2, 1]),
    (Op("_fused_rms_norm", "float32[]", [4], None, 0.0, outputs=2, pick=1), "shape", []),
    (
        Op("rnn_tanh", "float32[2,1,2]", "float32[1,1,1,3]", *RNN, False, outputs=2),
        "shape",
        [2, 1, 1, 3],
    ),
    (
        Op("rnn_tanh", "float32[3,2]", BATCH_SIZES, "float32[1,1,3]", *RNN, outputs=2),
        "shape",
        [2, 3],
    ),
    (
        Op(
            "_scaled_dot_product_cudnn_attention",
            *("float16[2,2,4,1,8]@meta", KEYS, KEYS, None, False, 0.0, False, False, None),
            outputs=9,
        ),
        "shape",
        [2, 2, 4, 8],
    ),
    (
        Op(
            "quantized_decomposed::dequantize_per_tensor",
            *("int8[3,6]", "float32[1]", "complex128[1]", -128, 127, 1, None),
        ),
        "dtype",
        "complex64",
    ),
    (Op("gather", "float32[0,1]", 0, "float16[0,0]+grad", False), "requires_grad", False),
]


@pytest.mark.parametrize(("op", "key", "actual"), named(UNCHECKED))
def test_nothing_false_is_claimed_of_unchecked_arguments(analyse, op, key, actual):
    claimed = analyse(op)[0].get(key)
    if isinstance(claimed, list):
        assert len(claimed) == len(actual)
        assert all(isinstance(a, str) or a == b for a, b in zip(claimed, actual))
    else:
        assert claimed in (None, actual)


def test_an_empty_batch_may_have_any_dilation(analyse):
    op = Op("conv2d", "float32[0,2,1,3]", "float32[1,2,2,1]", None, [1], [0], [0, 1], 1)
    assert analyse(op)[0]["shape"][0] == 0


def test_a_recurrence_takes_a_matrix_only_as_a_packed_sequence(analyse):
    weights = ["float32[4,1]", "float32[4,4]"]
    settings = (False, 1, 0.0, False, False, False)
    op = Op("rnn_tanh", "float32[3,1]", "float32[1,3,4]", weights, *settings, outputs=2)
    assert analyse(op)[0].get("shape") is None


def test_an_empty_axis_can_be_cut_into_any_number_of_chunks(analyse):
    parts = Op("chunk", ROWS, size(IMAGE, 2), 0, kind="Tensor[]")
    assert not broken(analyse(Op("len", parts, kind="int"))[1].requires, SIZES | {"n": 0})


def test_a_recurrent_state_is_assumed_to_match_the_batch(analyse):
    state = ["float32[2,w,5]"] * 2
    report = analyse(Op("lstm", SEQUENCE, state, *LSTM[3:], outputs=3))[1]
    assert broken(report.assumes, SIZES)


REFUSALS = [
    (Op("add", ON_CPU, ON_GPU, 1), ["cpu", "cuda:0"]),
    (Op("add", ON_CPU, "float32[]@meta", 1), ["cpu", "meta"]),
    (Op("mm", ON_GPU, "float32[n,n]@cuda:1"), ["cuda:0", "cuda:1"]),
    (Op("index", ON_CPU, ["int64[h]@cuda:0"]), ["cpu", "cuda:0"]),
    (Op("mm", "float32[2,2]", "float16[2,2]"), ["float32", "float16"]),
    (Op("div_", "int64[n]", 2), ["float32", "int64"]),
    (Op("linear", ROWS, "float32[5,8]", None), ["6", "8"]),
    (Op("conv2d", IMAGE, "float32[6,3,1,1]", None, [1, 1], [0, 0], [1, 1], 1), ["channel"]),
    (Op("sum", ROWS, [0, -2], False, None), ["only once"]),
    (Op("mean", "int64[n]", None), ["floating-point"]),
    (Op("linalg_matrix_norm", "float32[n]", 2, [0], False, None), ["matrix"]),
]


@pytest.mark.parametrize(("op", "words"), named(REFUSALS))
def test_refusal(tmp_path, op, words):
    graph = Graph(op, tmp_path)
    message = infer_error(graph.path, *graph.options)
    assert all(word in message for word in words), message
