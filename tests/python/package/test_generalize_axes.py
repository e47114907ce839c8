"""`generalize` on axes other than the batch: what follows, what is listed, and what is decided."""

import numpy as np
import pytest
from generalize_support import assert_close, generalized, outputs, refusal, weights, with_weights

import shapec
from support import runtime_session

AXES = {"x": ["batch", 4, "h", "w"]}
CONSTANTS = {"k": weights(4, 4, 1, 1), "wide": weights(4, 16, 1, 1), "m": weights(4, 4)}
HALVE = "MaxPool <kernel_shape = [2, 2], strides = [2, 2]>"


def export(body, h, w, batch=1):
    """What an exporter would write at these sizes: `body` is an f-string, with `<<` for `{`."""
    text = eval(f'f"""{body}"""', {"b": batch, "h": h, "w": w, "HALVE": HALVE})
    text = text.replace("<<", "{").replace(">>", "}")
    return with_weights(f"g (float[{batch}, 4, {h}, {w}] x) => (y) {{ {text} }}", **CONSTANTS)


def assert_matches_other_exports(body, example=(20, 20), **settings):
    """The example is square, so that the sizes alone do not tell the two axes apart."""
    session = generalized(export(body, *example), AXES, **settings)
    for batch, h, w in [(1, *example), (3, 12, 28), (2, 36, 8)]:
        x = weights(batch, 4, h, w)
        expected = outputs(runtime_session(export(body, h, w, batch)), x)[0]
        assert_close(outputs(session, x)[0], expected)


FORCED = {
    "tokens and back": """
        t = Transpose <perm = [0, 3, 2, 1]> (x)
        f = Reshape(t, $({b * h * w}, 4))
        p = Gemm(f, m)
        y = Reshape(p, $({b}, {w}, {h}, 4))""",
    "groups": """
        g = Reshape(x, $({b}, 2, {2 * h * w}))
        s = Softmax(g)
        y = Reshape(s, $({b}, 4, {h}, {w}))""",
    "pixels into channels": """
        r = Reshape(x, $({b}, 4, {h // 2}, 2, {w // 2}, 2))
        t = Transpose <perm = [0, 1, 3, 5, 2, 4]> (r)
        c = Reshape(t, $({b}, 16, {h // 2}, {w // 2}))
        y = Conv(c, wide)""",
    "a resize that meets a skip": """
        p = {HALVE} (x)
        u = Resize(p, , , $({b}, 4, {h}, {w}))
        c = Conv(u, k)
        y = Concat <axis = 1> (c, x)""",
    "a global feature": """
        p = GlobalMaxPool(x)
        e = Expand(p, $({b}, 4, {h}, {w}))
        y = Concat <axis = 1> (e, x)""",
    "a tiled feature": """
        p = GlobalMaxPool(x)
        e = Tile(p, $(1, 1, {h}, {w}))
        y = Concat <axis = 1> (e, x)""",
    "an expand that keeps the axes": """
        u = Unsqueeze(x, $(1))
        y = Expand(u, $({b}, 3, 4, {h}, {w}))""",
    "a fill": "z = ConstantOfShape($({b}, 1, {h}, {w})) y = Concat <axis = 1> (z, x)",
    "a crop that meets its input": """
        p = Pad(x, $(0, 0, 1, 1, 0, 0, 1, 1))
        c = Slice(p, $(0, 0), $({h}, {w}), $(2, 3))
        y = Add(c, x)""",
    "a split after a join": """
        p = {HALVE} (x)
        r = ReduceMax(x, $(2))
        s = ReduceMax(p, $(2))
        j = Concat <axis = 3> (r, s)
        n = Softmax(j)
        u, v = Split <axis = 3> (n, $({w}, {w // 2}))
        a = Add(u, r)
        c = Add(v, s)
        y = Concat <axis = 3> (c, a)""",
    "margins and ends": """
        s = Slice(x, $(1, 0), $(-1, 9223372036854775807), $(2, 3), $(1, 2))
        y = Gather <axis = 2> (s, $-1)""",
    "sizes read at run time": """
        s = Shape <start = 2, end = 3> (x)
        target = Concat <axis = 0> ($({b}, 2, 2), s, $({w}))
        y = Reshape(x, target)""",
    "everyday numbers": "a = Add(x, $3.0) c = Clip(a, $0.0, $6.0) y = Mul(c, $0.5)",
}


@pytest.mark.parametrize("name", FORCED)
def test_what_the_graph_forces_follows(name):
    assert_matches_other_exports(FORCED[name])


# Each is refused at the node `n`, with these words, and is right once that node is followed.
FOLLOWED = {
    "a mean by division": ("s = ReduceSum(x, $(2)) n = Div(s, ${h}.0)", "may have been h"),
    "a mean by a factor": (
        "s = ReduceSum(x, $(2, 3)) n = Mul(s, ${1 / (h * w):.12f})",
        "may have been 1 / (h*w)",
    ),
    "an unbiased variance": (
        "s = ReduceMean(x, $(3)) n = Mul(s, ${w / (w - 1)})",
        "may have been w / (w - 1)",
    ),
    "a normalized coordinate": ("n = Mul(x, ${2 / (w - 1)})", "may have been 2 / (w - 1)"),
    "the last index": ("n = Gather <axis = 3> (x, ${w - 1})", "takes index"),
    "the last columns": ("n = Slice(x, $({w - 2}), $({w}), $(3))", "starts at"),
    "a resize at the end": (
        "p = {HALVE} (x) n = Resize(p, , , $({b}, 4, {h}, {w}))",
        "may have been h",
    ),
    "a global kernel": ("n = AveragePool <kernel_shape = [{h}, {w}]> (x)", "which is all of"),
    "an adaptive kernel": (
        "n = MaxPool <kernel_shape = [{h // 2}, {w // 2}], strides = [{h // 2}, {w // 2}]> (x)",
        "a fraction of",
    ),
    "windows": (
        "n = Reshape(x, $({b}, 4, {h}, {w // 2}, 2))",
        "more than one of these could follow",
    ),
    "halves": ("n, o = Split <axis = 3> (x, $({w // 2}, {w // 2}))", "parts of fixed lengths"),
}


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_constant_that_may_have_been_a_size_is_listed_and_can_follow(name):
    body, words = FOLLOWED[name]
    body += " y = Identity(n)"
    error = refusal(export(body, 20, 28), AXES)
    assert {finding["node"] for finding in error.findings} == {"n"}
    assert words in str(error)
    assert "batch" in error.can_free
    assert_matches_other_exports(body, (20, 28), follow="n")


@pytest.mark.parametrize(
    "body",
    [
        "y = Div(x, $20.0)",
        "y = Gather <axis = 3> (x, $7)",
        "y = Slice(x, $(0), $(7), $(3))",
        "y = Resize(x, , , $({b}, 4, 10, 10))",
        "y = AveragePool <kernel_shape = [4, 4], strides = [4, 4]> (x)",
    ],
)
def test_a_listed_constant_can_be_kept(body):
    assert refusal(export(body, 20, 20), AXES).findings[0]["keep"]
    assert_matches_other_exports(body, keep="y")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("r = Range($0.0, ${w}.0, $1.0) y = Add(x, r)", "as long as w"),
        ("f = Flatten(x) t = Transpose(f) y = MatMul(t, f)", "batch"),
        ("y = Mul(x, $({w}.0, {h}.0, {w}.0, {h}.0, 1.0))".replace("x,", "c,"), "may have been"),
        ("y = Gather <axis = 3> (x, $(0, 2, 4))", "a table of indices"),
        ("y = Pad(x, $(0, 0, 0, 0, 0, 0, 0, {-w % 8}))", "pads w"),
        ("y = Resize(x, , $(1.0, 1.0, 1.0, {35 / w}))", "scales w"),
        ("y = Reshape(x, $({b}, 4, {w}, {h}))", "cannot be found"),
        ("y, i = TopK(x, $({w}))", "may have been w"),
        ("t = Transpose <perm = [0, 2, 1, 3]> (x) y = Conv(t, tall)", "fix h"),
        ("s = ReduceSum(x, $(1, 3)) y = Mul(s, ${3 / (4 * w)})", "may count its terms"),
        ("y = ConstantOfShape($({h}, {w}))", "may have been h"),
    ],
)
def test_other_traces_of_a_size_are_listed(body, words):
    model = export("c = Slice(x, $(0), $(1), $(3)) " + body, 20, 28)
    model.graph.initializer.append(
        with_weights("g () => () {}", tall=(4, 20, 1, 1)).graph.initializer[0]
    )
    assert words in str(refusal(model, AXES))


def test_a_refusal_says_which_axes_can_be_freed():
    assert refusal(export("y = Div(x, ${w}.0)", 20, 28), AXES).can_free == ["batch", "h"]


def test_rows_by_columns_is_not_columns_by_rows():
    body = """
        t = Transpose <perm = [0, 1, 3, 2]> (x)
        a = Reshape(x, $(1, 4, 400))
        c = Reshape(t, $(1, 4, 400))
        y = Add(a, c)"""
    assert "different orders" in str(refusal(export(body, 20, 20), AXES))


def test_a_table_can_be_cut_to_the_size():
    table = weights(28)
    model = with_weights("g (float[1, 4, 20, 28] x) => (y) { y = Add(x, table) }", table=table)
    result = shapec.generalize(model, inputs=AXES, follow="y")
    assert result.changes.to_dict()["accepted"]["w"]["max"] == 28
    x = weights(2, 4, 3, 9)
    assert_close(outputs(runtime_session(result.to_onnx()), x)[0], x + table[:9])


def test_a_table_that_is_the_same_along_the_axis_follows():
    bias = np.broadcast_to(weights(1, 4, 1, 1), (1, 4, 20, 28))
    model = with_weights("g (float[1, 4, 20, 28] x) => (y) { y = Add(x, bias) }", bias=bias)
    x = weights(2, 4, 3, 9)
    assert_close(outputs(generalized(model, AXES), x)[0], x + bias[:, :, :1, :1])


def test_a_size_that_is_no_multiple_stops_and_gives_no_numbers():
    """With a -1 for the other axis or for the batch, these elements would fit the target."""
    session = generalized(export(FORCED["pixels into channels"], 20, 20), AXES)
    with pytest.raises(Exception, match="Reshape"):
        outputs(session, weights(4, 4, 5, 8))


def test_an_axis_of_one_shows_nothing():
    assert "has h at 1" in str(refusal(export("y = Relu(x)", 1, 28), AXES))


def test_an_axis_may_be_a_formula_of_others():
    model = with_weights("""g (float[1, 5] past, float[1, 3] new, float[1, 8] mask) => (y) {
        all = Concat <axis = 1> (past, new)
        seen = Mul(all, mask)
        y = Reshape(seen, $(1, 8, 1))
    }""")
    session = generalized(model, {"past": ["b", "p"], "new": ["b", "n"], "mask": ["b", "p + n"]})
    past, new, mask = weights(2, 1), weights(2, 9), weights(2, 10)
    expected = np.concatenate([past, new], 1) * mask
    assert_close(outputs(session, past, new, mask)[0], expected[..., None])


def test_a_loop_body_follows():
    assert_matches_other_exports("""
        y = Loop($2, , x) <body = step (int64 i, bool go, float[?, ?, ?, ?] a) => (on, next) <<
            on = Identity(go)
            f = Reshape(a, $({b}, 4, {h * w}))
            s = Softmax(f)
            next = Reshape(s, $({b}, 4, {h}, {w}))
        >> >""")


def test_a_weight_that_is_also_an_input_is_looked_at():
    model = with_weights(
        "g (float[1, 4, 20, 28] x, float count) => (y) { y = Div(x, count) }", count=np.float32(28)
    )
    assert "may have been w" in str(refusal(model, AXES))


def test_a_mean_by_a_product_with_a_constant_row_is_listed():
    text = "g (float[1, 4, 20, 28] x) => (y) { y = MatMul(x, row) }"
    mean = with_weights(text, row=np.full((28, 1), 1 / 28, np.float32))
    assert "may have been 1 / w" in str(refusal(mean, AXES))
    total, x = with_weights(text, row=np.ones((28, 1), np.float32)), weights(2, 4, 3, 9)
    assert_close(outputs(generalized(total, AXES), x)[0], x.sum(3, keepdims=True))


def test_a_returned_size_and_a_size_beside_a_few_integers_are_listed():
    assert "may have been h" in str(refusal(export("y = Identity($({h}, {w}))", 20, 28), AXES))
    model = with_weights("g (float[1, 4, 20, 28] x, int64[1] n) => (x, y) { y = Min(n, $28) }")
    assert "may have been w" in str(refusal(model, AXES))


def test_a_size_from_the_data_beside_a_forced_target():
    """Naming such a size takes inference a second walk, which must not disturb the first."""
    text = """g (float[1, 4, 20, 28] x) => (y) {
        p = GlobalMaxPool(x)
        e = Expand(p, $(1, 4, 20, 28))
        top = Equal(x, e)
        y = NonZero(top)
    }"""
    x = weights(1, 4, 3, 9)
    expected = np.stack(np.nonzero(x == x.max((2, 3), keepdims=True)))
    session = generalized(with_weights(text), {"x": [1, 4, "h", "w"]})
    assert_close(outputs(session, x)[0], expected)
