"""`generalize` frees the batch: each row gets what the original gives it, or it is refused."""

import re

import numpy as np
import onnx
import pytest
from generalize_support import assert_close, generalized, outputs, refusal, weights, with_weights

import shapec
from support import runtime_session


def graph(body, x="[{b}, 4, 6]", batch=1, **arrays):
    """In the text, `{b}` is the batch, and `{b4}` four times that."""
    text = f"g (float{x} x) => (y) {{ {body} }}"
    text = re.sub(r"\{b(\d*)\}", lambda match: str(batch * int(match[1] or 1)), text)
    return with_weights(text, **arrays)


def assert_rows_are_the_originals(model, batch, axis=0, **settings):
    """Runs the original on one example's worth of rows at a time, and the result on them all."""
    original, result = runtime_session(model), generalized(model, **settings)
    shape = original.get_inputs()[0].shape
    x = weights(3 * batch, *shape[1:])
    parts = [outputs(original, part)[0] for part in np.split(x, 3)]
    np.testing.assert_array_equal(outputs(result, x[:batch])[0], parts[0])
    expected = np.concatenate(parts, axis)
    assert_close(outputs(result, x)[0], expected)
    assert_close(outputs(result, x[:1])[0], np.split(expected, 3 * batch, axis)[0])


def per_row(array, batch, axis=0):
    return np.concatenate([array] * batch, axis)


FREED = {
    "reshape": "y = Reshape(x, $({b}, 2, 12))",
    "an open size elsewhere": "y = Reshape(x, $({b}, -1, 3))",
    "rows of a gemm": "a = Reshape(x, $({b4}, 6)) c = Gemm(a, w) y = Reshape(c, $({b}, 4, 6))",
    "a merged output": "y = Reshape(x, $(-1, 6))",
    "heads behind the sequence": """
        t = Transpose <perm = [1, 0, 2]> (x)
        h = Reshape(t, $(4, {b2}, 3))
        q = Transpose <perm = [1, 0, 2]> (h)
        k = Transpose <perm = [1, 2, 0]> (h)
        s = MatMul(q, k)
        p = Softmax(s)
        o = MatMul(p, q)
        y = Reshape(o, $({b}, 24))""",
    "a class token": "c = Expand(token, $({b}, 1, 6)) y = Concat <axis = 1> (c, x)",
    "a stored class token": "y = Concat <axis = 1> (tokens, x)",
    "a mask for each head": """
        a = Reshape(x, $({b4}, 6)) c = Add(a, masks) y = Reshape(c, $({b}, 24))""",
    "a repeated bias": "y = Add(x, tokens)",
    "a fill": "z = ConstantOfShape($({b}, 1, 6)) y = Concat <axis = 1> (z, x)",
    "a tiled token": "c = Tile(token, $({b}, 1, 1)) y = Concat <axis = 1> (c, x)",
    "expand": "a = Unsqueeze(x, $(1)) y = Expand(a, $({b}, 3, 4, 6))",
    "resize": "a = Unsqueeze(x, $(1)) y = Resize(a, , , $({b}, 1, 8, 12))",
    "a whole slice": "y = Slice(x, $(0, 1), $({b}, 3), $(0, 1))",
    "two batches in a row": """
        n = Neg(x)
        c = Concat <axis = 0> (x, n)
        m = Softmax(c)
        u, v = Split(m, $({b}, {b}))
        s = Slice(m, $({b}), $({b2}))
        y = Sum(u, v, s)""",
    "a start state": """
        t = Transpose <perm = [1, 0, 2]> (x)
        o, h = GRU <hidden_size = 2> (t, gates, loops, , , state)
        y = Squeeze(h, $(0))""",
    "sizes read at run time": """
        s = Shape(x)
        n = Slice(s, $(0), $(1))
        target = Concat <axis = 0> (n, $(1, 6))
        c = Expand(token, target)
        y = Concat <axis = 1> (c, x)""",
    "rows numbered in tuples": "y = GatherND(x, pairs)",
    "rows numbered in a flat index": "f = Reshape(x, $({b4}, 6)) y = Gather(f, flat)",
    "rows numbered beside the data": """
        r = ReduceMax <keepdims = 0> (x, $(2))
        best = ArgMax <axis = 1> (r)
        tuples = Concat <axis = 1> (numbers, best)
        y = GatherND(x, tuples)""",
    "an assignment": "u = GatherND(x, pairs) n = Neg(u) y = ScatterND(x, pairs, n)",
    "indices for each row": "y = GatherElements <axis = 2> (x, picks)",
    "einsum": 'y = Einsum <equation = "...ic,...jc"> (x, x)',
    "a sequence": "s = SplitToSequence <axis = 1> (x) y = ConcatFromSequence <axis = 2> (s)",
    "a branch": """
        total = ReduceSum <keepdims = 0> (w)
        z = Identity($0.0)
        c = Greater(total, z)
        y = If(c) <
            then_branch = a () => (p) { p = Reshape(x, $({b}, 24)) },
            else_branch = b () => (q) { n = Neg(x) q = Reshape(n, $({b}, 24)) }>""",
    "a loop that starts from zeros": """
        n = Constant <value_int = 3> ()
        z = ConstantOfShape($({b}, 6))
        y = Loop(n, , z) <body = step (int64 i, bool go, float[{b}, 6] h) => (on, next) {
            on = Identity(go)
            row = Gather <axis = 1> (x, i)
            f = Reshape(row, $({b}, 6))
            next = Add(h, f)
        }>""",
    "a scan": """
        z = ConstantOfShape($({b}, 6))
        last, y = Scan <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [1],
            body = step (float[{b}, 6] h, float[{b}, 6] row) => (next, out) {
                next = Add(h, row)
                out = Reshape(next, $({b}, 2, 3))
            }> (z, x)""",
}


def constants_for(batch):
    rows = np.arange(batch)
    token = weights(1, 1, 6)
    return {
        "w": (6, 6),
        "token": token,
        "tokens": per_row(token, batch),
        "masks": per_row(weights(4, 6), batch),
        "gates": (1, 6, 6),
        "loops": (1, 6, 2),
        "state": per_row(weights(1, 1, 2), batch, 1),
        "pairs": np.array([[[row, 3], [row, 0]] for row in rows]),
        "numbers": rows[:, None],
        "flat": 4 * rows[:, None] + [3, 1],
        "picks": per_row(np.array([[[5], [0], [2], [2]]]), batch),
    }


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("name", FREED)
def test_each_row_gets_what_the_original_gives(name, batch):
    assert_rows_are_the_originals(graph(FREED[name], batch=batch, **constants_for(batch)), batch)


SQUEEZED = {
    "a vector times weights": "r = ReduceMax <keepdims = 0> (s, $(0)) t = MatMul(r, w)",
    "axes from the front": """
        p = Transpose(s)
        m = Softmax <axis = 0> (p)
        c = Concat <axis = 1> (m, w)
        cut = Slice(c, $(1, 2), $(5, 9))
        t = Gather(cut, $(3, 0))""",
    "two ranks": "r = ReduceSum <keepdims = 0> (s, $(0)) t = Mul(s, r)",
    "a scalar": "r = ReduceSum <keepdims = 0> (s, $(0, 1)) t = Mul(r, w)",
}


@pytest.mark.parametrize("name", SQUEEZED)
def test_a_batch_that_was_squeezed_away(name):
    body = f"s = Squeeze(x, $(0)) {SQUEEZED[name]} y = Unsqueeze(t, $(0))"
    assert_rows_are_the_originals(graph(body, w=(6, 6)), 1)


@pytest.mark.parametrize("target", ["4, 6", "4, 1, 6"])
def test_a_squeezed_output_has_the_batch_unless_that_is_one(target):
    session = generalized(graph(f"r = Reshape(x, $(1, {target})) y = Squeeze(r, $(0))"))
    x, shape = weights(3, 4, 6), eval(target)
    assert_close(outputs(session, x)[0], x.reshape(3, *shape))
    assert_close(outputs(session, x[:1])[0], x[0].reshape(shape))


def test_a_transpose_that_was_written_as_a_reshape():
    body = "t = Reshape(x, $(4, 1, 6)) y = GRU <hidden_size = 2> (t, gates, loops)"
    model = graph(body, gates=(1, 6, 6), loops=(1, 6, 2))
    assert_rows_are_the_originals(model, 1, axis=2)


def test_an_output_that_may_be_transposed_or_merged_is_the_users_choice():
    model = graph("y = Reshape(x, $(4, 1, 6))")
    assert "leaves open which axis" in str(refusal(model))
    assert_rows_are_the_originals(model, 1, axis=0, keep="y")
    assert_rows_are_the_originals(model, 1, axis=1, follow="y")


def test_a_function_is_freed_for_each_call():
    model = with_weights("""
        <ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (float[1, 4, 6] x) => (y) { a = local.flat(x) y = local.flat(a) }
        <domain: "local", opset_import: ["": 21]>
        flat (a) => (b) { s = Constant <value_ints = [1, 24]> () b = Reshape(a, s) }""")
    assert_rows_are_the_originals(model, 1)


MIXED = {
    "a mean over the batch": ("m = ReduceMean(x, $(0)) y = Sub(x, m)", "m"),
    "a mean over everything": ("m = ReduceMean(x) y = Sub(x, m)", "m"),
    "a mean behind a reshape": ("f = Reshape(x, $({b}, 24)) y = ReduceMean(f, $(0))", "y"),
    "a mean over all tokens": ("f = Reshape(x, $({b4}, 6)) y = ReduceMean(f, $(0))", "y"),
    "a mean over a column": ("f = Reshape(x, $({b24}, 1)) y = ReduceMean(f, $(0))", "y"),
    "a softmax over the batch": ("y = Softmax <axis = 0> (x)", "y"),
    "a flat softmax": ("f = Reshape(x, $(-1)) y = Softmax(f)", "y"),
    "a running sum": ("a = Constant <value_int = 0> () y = CumSum(x, a)", "y"),
    "similarities": ("f = Flatten(x) t = Transpose(f) y = MatMul(f, t)", "y"),
    "a covariance": ("f = Reshape(x, $({b}, 24)) t = Transpose(f) y = MatMul(t, f)", "y"),
    "differences": ("a = Unsqueeze(x, $(0)) c = Unsqueeze(x, $(1)) y = Sub(a, c)", "y|c"),
    "the first row": ("f = Gather(x, $(0)) y = Sub(x, f)", "f"),
    "the last row": ("f = Slice(x, $(-1), $(99)) y = Sub(x, f)", "f"),
    "a flip": ("f = Reshape(x, $({b}, 24)) y = Slice(f, $(-1), $(-99), $(0), $(-1))", "y"),
    "one more row": ("y = Concat <axis = 0> (x, row)", "y"),
    "padded rows": ("y = Pad(x, $(1, 0, 0, 0, 0, 0))", "y"),
    "the batch as time": ("y = GRU <hidden_size = 2> (x, gates, loops)", "y"),
    "one scale for all rows": ("q, s, z = DynamicQuantizeLinear(x) y = Cast <to = 1> (q)", "q"),
    "a division by the batch size": (
        "s = Shape <end = 1> (x) f = Cast <to = 1> (s) y = Div(x, f)",
        "y",
    ),
    "the same noise": ("n = RandomNormal <shape = [{b}, 4, 6]> () y = Add(x, n)", "y"),
    "a size from the data": ("y = NonZero(x)", "y"),
    "indices through the batch": ("p, y = MaxPool <kernel_shape = [2]> (x)", "p"),
    "a branch by the data": (
        """m = ReduceMax <keepdims = 0> (x)
        c = Cast <to = 9> (m)
        y = If(c) <then_branch = a () => (p) { p = Neg(x) },
                   else_branch = b () => (q) { q = Abs(x) }>""",
        "y",
    ),
}


@pytest.mark.parametrize("name", MIXED)
@pytest.mark.parametrize("batch", [1, 2])
def test_rows_that_mix_are_refused_at_the_node(name, batch):
    body, node = MIXED[name]
    model = graph(body, batch=batch, row=(1, 4, 6), gates=(1, 6, 6), loops=(1, 6, 2))
    assert set(node.split("|")) & {finding.get("node") for finding in refusal(model).findings}


@pytest.mark.parametrize(
    "body",
    [
        "y = Add(x, rows)",
        "y = Reshape(x, $(3, 16))",
        "y = Slice(x, $(0), $(1))",
        "y = GatherND(x, swapped)",
        "f = Reshape(x, $(8, 6)) y = Gather(f, strays)",
    ],
)
def test_what_only_a_larger_example_shows_is_refused(body):
    swapped, strays = np.array([[[1, 0]], [[0, 0]]]), np.array([[0, 4], [4, 7]])
    model = graph(body, batch=2, rows=(2, 4, 6), swapped=swapped, strays=strays)
    assert refusal(model).findings[0]["node"] == "y"


def test_the_batch_may_be_on_any_axis_of_any_input():
    model = with_weights(
        """g (float[5, 1, 6] x, float[1, 1, 2] h) => (y) {
            o, last = GRU <hidden_size = 2> (x, gates, loops, , , h)
            y = Reshape(last, target)
        }""",
        gates=(1, 6, 6),
        loops=(1, 6, 2),
        target=np.array([1, 2]),
    )
    session = generalized(model, {"x": [5, "batch", 6], "h": [1, "batch", 2]})
    x, h = weights(5, 3, 6), weights(1, 3, 2)
    rows = [outputs(runtime_session(model), x[:, [i]], h[:, [i]])[0] for i in range(3)]
    assert_close(outputs(session, x, h)[0], np.concatenate(rows))


@pytest.mark.parametrize("first", ["1", "batch"])
def test_axes_that_were_free_stay_so(first):
    """The second model is one whose batch someone has only renamed."""
    model = graph("y = Reshape(x, $(1, -1, 2, 3))", x=f"[{first}, seq, 6]")
    x = weights(3, 5, 6)
    assert_close(outputs(generalized(model), x)[0], x.reshape(3, 5, 2, 3))


def test_the_result_is_annotated_and_uses_zero_and_minus_one():
    result = shapec.generalize(graph(FREED["rows of a gemm"], w=(6, 6))).to_onnx()
    onnx.checker.check_model(result, full_check=True)
    assert [node.op_type for node in result.graph.node] == ["Reshape", "Gemm", "Reshape"]
    shapes = {
        info.name: [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]
        for info in [*result.graph.input, *result.graph.value_info, *result.graph.output]
    }
    assert shapes["x"] == shapes["y"] == ["batch", 4, 6]
    assert shapes["c"] == ["4*batch", 6]


def test_a_first_axis_with_a_name_of_its_own_is_not_the_batch():
    model = with_weights("""g (float[1, 6] x, float[points, 6] cloud) => (y) {
        t = Transpose(cloud)
        y = MatMul(x, t)
    }""")
    x, cloud = weights(3, 6), weights(5, 6)
    assert_close(outputs(generalized(model), x, cloud)[0], x @ cloud.T)


def test_a_loop_over_the_rows_is_refused():
    body = """
        s = Shape <end = 1> (x)
        n = Squeeze(s)
        count, y = Loop(n, , $0, x) <body = step (int64 i, bool go, int64 k, float[1, 4, 6] a)
            => (on, more, next) { on = Identity(go) more = Add(k, i) next = Add(a, a) }>"""
    assert "computes with the batch size" in str(refusal(graph(body)))


def test_a_mask_that_broadcasts_only_at_a_batch_of_one():
    body = "mask = ReduceMax <keepdims = 0> (x, $(1)) y = Add(x, mask)"
    assert_rows_are_the_originals(graph(body), 1)


def test_the_runtimes_fused_attention():
    model = with_weights(
        """<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (float[1, 4, 6] x) => (y) {
            a = com.microsoft.Attention <num_heads = 2> (x, w, bias, lengths)
            y = com.microsoft.MultiHeadAttention <num_heads = 2> (a, x, x)
        }""",
        w=(6, 18),
        bias=(18,),
        lengths=np.array([3], np.int32),
    )
    assert_rows_are_the_originals(model, 1)


def test_attention_whose_transposes_were_written_as_reshapes():
    body = """
        t = Reshape(x, $(4, 1, 6))
        h = Reshape(t, $(4, 2, 3))
        q = Transpose <perm = [1, 0, 2]> (h)
        k = Transpose <perm = [1, 2, 0]> (h)
        s = MatMul(q, k)
        o = MatMul(s, q)
        back = Transpose <perm = [1, 0, 2]> (o)
        r = Reshape(back, $(1, 4, 6))
        sum = Add(x, r)
        y = Softmax(sum)"""
    assert_rows_are_the_originals(graph(body), 1)
