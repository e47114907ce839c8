"""What `simplify` fuses, and what it must leave. Each result is compared with the original's."""

import numpy as np
import pytest

from simplify_support import count_operators, operators, simplify_and_compare, with_weights

WEIGHTS = {
    "w": (6, 4, 3, 3),
    "grouped": (6, 2, 3, 3),
    "up": (4, 3, 2, 2),
    "pointwise": (6, 4, 1, 1),
    "b": (6,),
    "gain": (6,),
    "beta": (6,),
    "mean": (6,),
    "var": (6,),
    "channels": (6, 1, 1),
    "channels2": (1, 6, 1, 1),
    "in_channels": (4, 1, 1),
    "columns": (6,),
    "m": (8, 6),
    "mt": (6, 8),
    "row": (8,),
    "row2": (8,),
    "zero": 0.0,
    "half": 0.5,
    "one": 1.0,
    "two": 2.0,
    "three": 3.0,
    "six": 6.0,
    "root2": 2**0.5,
    "cubic": 0.044715,
    "slope": (2 / np.pi) ** 0.5,
    "epsilon": 1e-5,
    "huge": 12582912.0,
    "lowest": -np.inf,
    "zeros": [0.0] * 8,
    "ones": [1.0] * 8,
    "pads": [0, 0, 1, 0, 0, 0, 2, 1],
    "crop": [0, 0, -1, 0, 0, 0, 1, 1],
    "last": [-1],
    "first": [0],
    "repeats": [1, 1, 8],
    "unscaled": [1.0] * 4,
    "every_column": list(range(8)),
    "every_place": list(map(list, np.ndindex(2, 8))),
    "rows": [-1, 8],
    "stack": [-1, 5, 6],
    "heads": [-1, 5, 2, 3],
}
IMAGE, MATRIX, STACK = "[n, 4, 8, 8]", "[n, 8]", "[n, 5, 8]"
BN = "BatchNormalization"
NORMALIZE = f"y = {BN}(a, gain, beta, mean, var)"
WINDOW = "<kernel_shape = [3, 3]"
LAYER_NORM = """mu = ReduceMean(x, last) d = Sub(x, mu) s = Pow(d, two) v = ReduceMean(s, last)
    e = Add(v, epsilon) r = Sqrt(e) q = Div(d, r) g = Mul(q, row) y = Add(g, row2)"""
RMS_NORM = """s = Mul(x, x) v = ReduceMean(s, last) e = Add(v, epsilon) r = Sqrt(e)
    i = Reciprocal(r) q = Mul(x, i) y = Mul(row, q)"""
ERF = "d = Div(x, root2) e = Erf(d) p = Add(e, one)"
GELU = f"{ERF} q = Mul(x, p) y = Mul(q, half)"
TANH_GELU = """c = Pow(x, three) d = Mul(c, cubic) s = Add(x, d) u = Mul(s, slope) t = Tanh(u)
    p = Add(t, one) h = Mul(x, half) y = Mul(h, p)"""
FAST_GELU = """c = Mul(x, cubic) d = Mul(c, x) s = Add(one, d) k = Mul(x, slope) u = Mul(k, s)
    t = Tanh(u) p = Add(one, t) h = Mul(half, x) y = Mul(h, p)"""
MASK = """top = ReduceMax(x, last) sizes = Shape(x) e = Expand(top, sizes) g = Greater(e, one)
    c = Cast <to = 1> (g) i = Sub(one, c) bias = Where(g, huge, i)"""
RELU6 = "a = Add(x, three) c = Clip(a, zero, six)"

# The input's shape, the nodes, the operators that are left, and the operator set if not 21.
FUSED = [
    (IMAGE, f"a = Conv(x, w) {NORMALIZE}", "Conv"),
    (IMAGE, f"a = Conv <group = 2> (x, grouped, b) {NORMALIZE}", "Conv", 9),
    (IMAGE, f"a = ConvTranspose <group = 2> (x, up, b) {NORMALIZE}", "ConvTranspose"),
    (MATRIX, f"a = Gemm <transB = 1, alpha = 0.5, beta = 2.0> (x, mt, b) {NORMALIZE}", "Gemm"),
    (MATRIX, f"a = MatMul(x, m) {NORMALIZE}", "Gemm"),
    (IMAGE, "a = Conv(x, w) c = Mul(channels, a) y = Sub(c, channels2)", "Conv"),
    (IMAGE, "a = Conv(x, w, b) c = Div(a, three) y = Sub(channels, c)", "Conv"),
    ("[n, 6, 3, 3]", f"a = {BN}(x, gain, beta, mean, var) c = Mul(a, channels) y = Neg(c)", BN),
    (
        "[n, 6, 3, 3]",
        "a = InstanceNormalization(x, gain, b) y = Add(a, channels)",
        "InstanceNormalization",
    ),
    (
        STACK,
        "a = LayerNormalization(x, row) c = Mul(a, row2) y = Add(c, one)",
        "LayerNormalization",
    ),
    (STACK, "a = MatMul(x, m) c = Add(b, a) y = Mul(c, gain)", "MatMul Add"),
    (
        IMAGE,
        "a = Mul(x, in_channels) y = Conv <pads = [1, 1, 1, 1], group = 2> (a, grouped)",
        "Conv",
    ),
    (IMAGE, "a = Sub(x, in_channels) c = Div(a, two) y = Conv(c, pointwise, b)", "Conv"),
    (IMAGE, "a = Pad(x, pads) y = Conv <pads = [1, 0, 0, 1], strides = [2, 2]> (a, w)", "Conv"),
    (
        IMAGE,
        'a = Pad <pads = [0, 0, 1, 1, 0, 0, 1, 1]> (x) y = Conv <auto_pad = "VALID"> (a, w)',
        "Conv",
        9,
    ),
    (IMAGE, f"a = Pad(x, pads) y = AveragePool {WINDOW}> (a)", "AveragePool"),
    (IMAGE, f"a = Pad(x, pads, lowest) y = MaxPool {WINDOW}> (a)", "MaxPool"),
    (IMAGE, f"r = Relu(x) a = Pad(r, pads) y = MaxPool {WINDOW}> (a)", "Relu MaxPool"),
    (MATRIX, "a = MatMul(x, m) y = Add(b, a)", "Gemm", 9),
    ("[8, n]", "t = Transpose(x) a = MatMul(t, m) y = Add(a, b)", "Gemm"),
    (MATRIX, "t = Transpose <perm = [1, 0]> (x) y = Gemm <transB = 1> (t, t)", "Gemm"),
    (
        STACK,
        "r = Reshape(x, rows) g = Gemm <transB = 1> (r, mt, b) y = Reshape(g, stack)",
        "MatMul Add",
    ),
    (STACK, LAYER_NORM, "LayerNormalization"),
    (STACK, RMS_NORM, "RMSNormalization", 23),
    (STACK, RMS_NORM, "Mul ReduceMean Add Sqrt Div Mul"),
    (STACK, GELU, "Gelu"),
    (STACK, f"{ERF} h = Mul(half, p) y = Mul(x, h)", "Gelu"),
    (STACK, TANH_GELU, "Gelu"),
    (STACK, FAST_GELU, "Gelu"),
    (STACK, f"{RELU6} p = Mul(x, c) y = Div(p, six)", "HardSwish"),
    (STACK, f"{RELU6} p = Div(c, six) y = Mul(x, p)", "HardSwish"),
    (STACK, f"{RELU6} p = Mul(x, c) y = Div(p, six)", "HardSigmoid Mul", 13),
    (STACK, "s = Softplus(x) t = Tanh(s) y = Mul(x, t)", "Mish"),
    (STACK, "s = Mul(x, half) y = Max(s, x)", "LeakyRelu"),
    (STACK, "g = Greater(x, zero) s = Mul(half, x) y = Where(g, x, s)", "LeakyRelu"),
    (STACK, "a = Relu(x) y = Min(a, half)", "Clip"),
    (STACK, "a = Max(half, x) y = Min(a, one)", "Clip", 9),
    (STACK, "a = Clip(x, one, two) y = Clip(a, , half)", "Clip"),
    (STACK, "a = Mul(x, ones) c = Add(zeros, a) d = Div(c, one) e = Pow(d, one) y = Exp(e)", "Exp"),
    (STACK, "a = Mul(x, row) c = Div(a, three) y = Neg(c)", "Mul"),
    (STACK, "a = Add(x, row) y = Sub(a, half)", "Add"),
    (STACK, "a = Exp(x) c = Neg(a) y = Add(c, x)", "Exp Sub"),
    (
        STACK,
        "a = Cast <to = 7> (x) c = Add(a, first) d = Sub(c, last) y = Sub(d, last)",
        "Cast Add",
    ),
    (STACK, "a = Cast <to = 11> (x) y = Cast <to = 10> (a)", "Cast"),
    (STACK, "a = Exp(x) y = CastLike(a, last)", "Exp Cast"),
    (STACK, "a = Less(x, one) c = Not(a) y = Where(c, x, two)", "Less Where"),
    (STACK, "a = Cast <to = 7> (x) c = Less(a, first) y = Not(c)", "Cast GreaterOrEqual"),
    (STACK, "a = Floor(x) c = Round(a) d = Neg(c) e = Neg(d) y = Abs(e)", "Floor Abs"),
    (STACK, f"{MASK} y = Add(x, bias)", "ReduceMax Greater Cast Sub Where Add"),
    (STACK, "a = ReduceMax(x, last) c = Tile(a, repeats) y = Div(x, c)", "ReduceMax Div"),
    (STACK, "a = ReduceMax(x, last) c = Mul(a, ones) y = Div(x, c)", "ReduceMax Div"),
    ("[2, 8]", "y = GatherND(x, every_place)", "Reshape"),
    (MATRIX, "a = Gather <axis = 1> (x, every_column) y = Exp(a)", "Exp"),
    ("[2, 8]", "a = Exp(x) r = Reshape(a, last) y = ScatterND(x, every_place, r)", "Exp"),
    (IMAGE, "a = Resize(x, , unscaled) y = Exp(a)", "Exp"),
]

KEPT = [
    (IMAGE, f"a = Conv(x, w) c = {BN}(a, gain, beta, mean, var) y = Add(a, c)"),
    (IMAGE, "a = Conv(x, w) y = Mul(a, columns)"),  # Six columns, and six channels.
    (IMAGE, "a = Conv(x, w) y = Div(channels, a)"),
    (IMAGE, "a = Conv(x, w) y = Div(a, zero)"),
    (IMAGE, "a = Add(x, in_channels) y = Conv <pads = [1, 1, 1, 1]> (a, w)"),
    (IMAGE, "a = Pad(x, pads, one) y = Conv(a, w)"),
    (IMAGE, "a = Pad(x, crop) y = Conv(a, w)"),
    (IMAGE, 'a = Pad <mode = "reflect"> (x, pads) y = Conv(a, w)'),
    (IMAGE, 'a = Pad(x, pads) y = Conv <auto_pad = "SAME_UPPER"> (a, w)'),
    (IMAGE, f"a = Pad(x, pads) y = MaxPool {WINDOW}> (a)"),
    (IMAGE, f"a = Pad(x, pads) y = AveragePool {WINDOW}, pads = [1, 0, 0, 0]> (a)"),
    (IMAGE, "a = Pad(x, pads) y = AveragePool <kernel_shape = [2, 2]> (a)"),
    (MATRIX, "a = MatMul(x, m) y = Add(a, channels2)"),
    (STACK, "a = MatMul(x, m) y = Add(a, b)"),
    (STACK, "a = MatMul(x, m) c = Add(b, a) d = Mul(c, half) y = Reshape(d, heads)"),
    ("[8, 8]", LAYER_NORM.replace("x, last", "x, first")),
    (STACK, GELU, 19),
    (STACK, GELU.replace("root2", "two")),
    (STACK, "a = Add(x, huge) y = Sub(a, huge)"),
    (STACK, "a = Div(x, three) c = Mul(a, six) y = Floor(c)"),
    ("[n, 1]", "y = Mul(x, ones)"),
    (STACK, "y = Sub(zeros, x)"),
    (STACK, "a = Cast <to = 10> (x) y = Cast <to = 1> (a)"),
    (STACK, "a = Cast <to = 6> (x) y = Cast <to = 1> (a)"),
    (STACK, "a = Sqrt(x) c = Less(a, one) y = Not(c)"),
    (STACK, "a = ReduceMax(x, last) c = Tile(a, repeats) y = Exp(c)"),
    ("[n, 5, 1]", "c = Tile(x, repeats) e = Exp(c) y = ReduceSum(e, last)"),
    ("[n, 5, 1]", "c = Tile(x, repeats) y = MatMul(c, m)"),
    ("[n, 9]", "y = Gather <axis = 1> (x, every_column)"),
    ("[2, 8]", 'r = Reshape(x, last) y = ScatterND <reduction = "add"> (x, every_place, r)'),
]


def build(shape, nodes, opset=21, dtype=np.float32):
    name = "float16" if dtype == np.float16 else "float"
    used = {key: value for key, value in WEIGHTS.items() if key in nodes}
    return with_weights(f"g ({name}{shape} x) => (y) {{ {nodes} }}", opset, dtype, **used)


@pytest.mark.parametrize("case", FUSED, ids=lambda case: " ".join(case[1].split())[:70])
def test_fused(case):
    shape, nodes, left, *opset = case
    assert operators(simplify_and_compare(build(shape, nodes, *opset), n=3)) == left.split()


@pytest.mark.parametrize("case", KEPT, ids=lambda case: " ".join(case[1].split())[:70])
def test_kept(case):
    model = build(*case)
    assert operators(simplify_and_compare(model, n=3)) == operators(model)


@pytest.mark.parametrize(
    ("shape", "nodes", "left"),
    [
        (IMAGE, f"a = Conv(x, w) {NORMALIZE}", "Conv"),
        (MATRIX, "a = MatMul(x, m) y = Add(b, a)", "Gemm"),
        (STACK, LAYER_NORM, "LayerNormalization"),
        (STACK, TANH_GELU, "Gelu"),
        (STACK, f"{RELU6} p = Mul(x, c) y = Div(p, six)", "HardSwish"),
        (STACK, "s = Softplus(x) t = Tanh(s) y = Mul(x, t)", "Mish"),
        (STACK, "a = Relu(x) y = Min(a, half)", "Clip"),
    ],
)
def test_fused_in_float16(shape, nodes, left):
    model = build(shape, nodes, dtype=np.float16)
    assert operators(simplify_and_compare(model, n=3)) == [left]


def test_a_scale_that_would_overflow_float16_weights_stays():
    model = with_weights(
        "g (float16[1, 1, 1] x) => (y) { a = Conv(x, w) y = Mul(a, s) }",
        dtype=np.float16,
        w=[[[300.0]]],
        s=300.0,
    )
    small = {"x": np.full([1, 1, 1], 0.01, np.float16)}
    assert operators(simplify_and_compare(model, given=small)) == ["Conv", "Mul"]


def test_a_weight_that_two_convolutions_share_is_not_copied():
    model = with_weights(
        """g (float[1, 16, 4, 4] x) => (y) {
            a = Conv(x, w) b = Mul(a, s) r = Relu(b) c = Conv(r, w) y = Add(c, s)
        }""",
        w=(16, 16, 2, 2),
        s=(16, 1, 1),
    )
    result = simplify_and_compare(model)
    assert [list(weight.dims) for weight in result.graph.initializer].count([16, 16, 2, 2]) == 1
    assert operators(result) == ["Conv", "Mul", "Relu", "Conv"]


def test_a_batch_normalization_in_training_stays():
    nodes = f"a = Conv(x, w) y, mu, v = {BN} <training_mode = 1> (a, gain, beta, mean, var)"
    assert operators(simplify_and_compare(build(IMAGE, nodes), n=3)) == ["Conv", BN]


def test_a_fused_output_keeps_its_name():
    result = simplify_and_compare(build(IMAGE, f"a = Conv(x, w) {NORMALIZE}"), n=1)
    assert [info.name for info in result.graph.output] == result.graph.node[0].output == ["y"]


def test_gelu_is_put_in_the_order_that_the_runtime_fuses():
    model = build(STACK, f"{ERF} h = Mul(half, p) y = Mul(x, h)", 17)
    *_, gated, halved = simplify_and_compare(model, n=3).graph.node
    assert gated.input[0] == "x" and halved.input[0] == gated.output[0]


def attention(batch, scores, opset=17):
    """A layer of a transformer with two heads. `scores` makes s from q and k."""
    orders = {"q": "0, 2, 1, 3", "k": "0, 2, 3, 1", "v": "0, 2, 1, 3"}
    projections = " ".join(
        f"{p}1 = MatMul(x, w{p}) {p}2 = Add({p}1, b{p}) {p}3 = Reshape({p}2, heads)"
        f" {p} = Transpose <perm = [{order}]> ({p}3)"
        for p, order in orders.items()
    )
    return with_weights(
        f"""g (float[{batch}, 5, 8] x) => (y) {{
            {projections} {scores} p = Softmax <axis = -1> (s) c = MatMul(p, v)
            t = Transpose <perm = [0, 2, 1, 3]> (c) r = Reshape(t, merged)
            o1 = MatMul(r, wo) o2 = Add(o1, bo) a = Relu(o2) f1 = MatMul(a, wf) y = Add(f1, bf)
        }}""",
        opset,
        **{f"w{p}": (8, 8) for p in "qkvof"},
        **{f"b{p}": (8,) for p in "qkvof"},
        heads=[0, 0, -1, 4],
        merged=[0, 0, 8],
        scale=0.25,
    )


SCALED_OPERANDS = "sq = Mul(q, scale) sk = Mul(k, scale) s = MatMul(sq, sk)"


@pytest.mark.parametrize("opset", [11, 17])
def test_the_projections_of_attention_are_merged(opset):
    left = count_operators(simplify_and_compare(attention("n", SCALED_OPERANDS, opset), n=3))
    assert (left["MatMul"], left["Split"], left["Mul"], left["Gemm"]) == (5, 1, 1, 0)


def test_stacks_of_fixed_sizes_become_matrices_for_gemm():
    model = attention(2, SCALED_OPERANDS)
    left = count_operators(simplify_and_compare(model, "--skip", "merge-projections"))
    assert (left["Gemm"], left["Add"]) == (5, 0)


def test_attention_that_the_runtime_fuses_keeps_its_projections():
    model = attention(2, "raw = MatMul(q, k) s = Div(raw, scale)")
    assert operators(simplify_and_compare(model)) == operators(model)


def test_a_gather_of_a_grid_of_ranges_becomes_a_slice():
    model = with_weights(
        """g (float[n, m] x, float[rows, columns] like) => (y) {
            sizes = Shape(like) height = Gather(sizes, zero) width = Gather(sizes, one)
            i = Range(zero, height, one) j = Range(zero, width, one)
            i3 = Unsqueeze(i, back) j3 = Unsqueeze(j, front) both = Max(i3, j3) grid = Shape(both)
            ie = Expand(i3, grid) je = Expand(j3, grid) iu = Unsqueeze(ie, last)
            ju = Unsqueeze(je, last) places = Concat <axis = -1> (iu, ju) y = GatherND(x, places)
        }""",
        zero=0,
        one=1,
        back=[1, 2],
        front=[0, 1],
        last=[-1],
    )
    result = simplify_and_compare(model, n=4, m=5, rows=3, columns=2)
    assert "GatherND" not in operators(result) and len(operators(result)) <= 4
    simplify_and_compare(model, n=1, m=5, rows=1, columns=5)
