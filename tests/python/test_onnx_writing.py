"""A written ONNX model keeps its interface, loads where the original did, and gives its results."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from support import make_feeds, parse_model, run

COMMANDS = pytest.mark.parametrize("command", ["infer", "specialize", "simplify"])


def written(command, model, folder, *options):
    data = model if isinstance(model, bytes) else model.SerializeToString()
    (folder / "in.onnx").write_bytes(data)
    run(command, folder / "in.onnx", "-o", folder / "out.onnx", *options)
    return onnx.load(folder / "out.onnx")


def sizes(*infos):
    return {
        info.name: [
            dim.dim_param or (dim.dim_value if dim.HasField("dim_value") else None)
            for dim in info.type.tensor_type.shape.dim
        ]
        for info in infos
    }


def results(model, feeds):
    """With and without the optimizer, which folds Shape nodes from the annotations."""
    found = []
    for level in ("ORT_DISABLE_ALL", "ORT_ENABLE_BASIC"):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        found.append([(x.shape, x.tolist()) for x in session.run(None, feeds)])
    return found


def ones(*shape):
    return np.ones(shape, np.float32)


@COMMANDS
def test_no_number_rests_on_a_name(command, tmp_path):
    model = parse_model("""g (float[n] a, float["n + 1"] b) => (int64[1] y) {
        s = Shape(a)  t = Shape(b)  d = Sub(t, s)
        extra = ConstantOfShape(d)  y = Shape(extra) }""")
    feeds = {"a": ones(2), "b": ones(5)}
    assert results(written(command, model, tmp_path), feeds) == results(model, feeds)


def test_axes_share_a_label_only_where_the_graph_relates_them(tmp_path):
    model = parse_model("""g (float[n] a, float[n] mask, float[n] other) => (y, z) {
        p = Neg(a)  q = Neg(mask)  r = Neg(other)  y = Add(p, q)  z = Abs(r) }""")
    graph = written("infer", model, tmp_path).graph
    assert sizes(*graph.value_info) == {"p": ["n"], "q": ["n"], "r": ["other_0"]}
    assert sizes(*graph.output) == {"y": ["n"], "z": ["n"]}
    assert graph.input == model.graph.input


@COMMANDS
def test_only_options_narrow_an_input(command, tmp_path):
    model = parse_model(
        "g (float[?, ?] past, float[n, 3] x) => (y) { y = Concat<axis=0>(past, x) }"
    )
    result = written(command, model, tmp_path)
    assert sizes(*result.graph.input) == {"past": ["past_0", "past_1"], "x": ["n", 3]}
    pinned = written(command, model, tmp_path, "--dim", "n=2")
    assert sizes(*pinned.graph.input) == {"past": ["past_0", "past_1"], "x": [2, 3]}


@COMMANDS
def test_output_axes_keep_their_names(command, tmp_path):
    model = parse_model("""g (float[n] x) =>
        (float[total] a, float[Concatb_dim_0] b, int64[1, ?] c, int64[1, unk__7] d) {
        a = Concat<axis=0>(x, x)  b = Concat<axis=0>(x, x, x)  c = NonZero(x)  d = Neg(c) }""")
    found = sizes(*written(command, model, tmp_path).graph.output)
    assert (found["a"], found["b"]) == (["total"], ["3*n"])
    assert {found["c"][1], found["d"][1]} <= {None, "unk__7"}
    assert sizes(*written(command, model, tmp_path, "--dim", "n=2").graph.output)["a"] == [4]


@COMMANDS
def test_a_default_that_an_option_rules_out_is_dropped(command, tmp_path):
    model = parse_model("g (float[n] x, float[m] w) => (y) <float[1] w = {2}> { y = Mul(x, w) }")
    result = written(command, model, tmp_path, "--dim", "m=3")
    feeds = {"x": ones(3), "w": ones(3)}
    assert not result.graph.initializer
    assert results(result, feeds) == results(model, feeds)
    assert written(command, model, tmp_path, "--dim", "m=1").graph.initializer


# The loader cannot see through this copy of x, and shapec can.
HIDDEN = "s = Shape(x)  k = Div(s, s)  h = Tile(x, k)"
WIDTH = f"{HIDDEN}  t = Shape(h)  width = Gather(t, one)"
FRAGILE = {
    "Concat": (17, "float[0, 4] e = {}", f"{HIDDEN}  y = Concat<axis=0>(h, e)"),
    "Concat of two ranks": (
        18,
        "int64[1] one = {1}, int64[1] three = {3}, int64 first = {0}",
        f"""{WIDTH}  none = Sub(width, three)  sizes = Concat<axis=0>(three, none)
        all, e = Split<axis=1>(x, sizes)  row = Gather(e, first)  y = Concat<axis=0>(row, e)""",
    ),
    "Expand to nothing": (
        17,
        "int64[1] none = {0}, int64[1] flat = {-1}",
        f"{HIDDEN}  r = Reshape(h, flat)  m = ReduceMax(r)  e = Expand(m, none)  y = Neg(e)",
    ),
    "HannWindow": (
        17,
        "int64 one = {1}, int64 three = {3}",
        f"{WIDTH}  size = Sub(width, three)  y = HannWindow(size)",
    ),
    "a window that does not fit": (
        22,
        "int64[1] one = {1}",
        f"""{HIDDEN}  image = Unsqueeze(h, one)
        z = MaxPool<kernel_shape=[5], strides=[2], ceil_mode=1>(image)  y = Shape(z)""",
    ),
    "If": (
        10,
        "float limit = {0}",
        f"""{HIDDEN}  m = ReduceMax<keepdims=0>(x)  c = Greater(m, limit)
        y = If(c) <then_branch = a () => (p) {{ p = Neg(h) }},
                   else_branch = b () => (q) {{ q = Concat<axis=1>(h, h) }}>""",
    ),
    "a branch that no run takes": (
        17,
        "int64[1] one = {1}",
        f"""{WIDTH}  c = Equal(width, one)
        y = If(c) <then_branch = a () => (p) {{ p = Squeeze(h, one) }},
                   else_branch = b () => (q) {{ q = Neg(h) }}>""",
    ),
    "OneHot": (
        10,
        "int64[1] one = {1}, int64[1] depth = {5}, float[2] values = {0, 1}",
        f"{WIDTH}  i = Sub(width, depth)  y = OneHot(i, depth, values)",
    ),
    "Reshape": (
        17,
        "int64[1] one = {1}, int64[1] zero = {0}, int64[2] less = {3, 4}",
        f"{WIDTH}  e = Slice(h, zero, zero)  i = Sub(width, less)  y = Reshape<allowzero=1>(e, i)",
    ),
    "ConvTranspose": (
        17,
        "int64[1] one = {1}, float[1, 1, 3] w = {1, 2, 3}, float[6] c = {1, 2, 3, 4, 5, 6}",
        f"""{HIDDEN}  image = Unsqueeze(h, one)
        z = ConvTranspose<auto_pad="SAME_UPPER", strides=[2], output_padding=[1]>(image, w)
        y = Add(z, c)""",
    ),
    "MaxPool": (
        17,
        "int64[1] one = {1}",
        f"""{HIDDEN}  image = Unsqueeze(h, one)
        z = MaxPool<kernel_shape=[3], strides=[3], pads=[0, 2], ceil_mode=1>(image)
        y = Shape(z)""",
    ),
    "Compress": (
        17,
        "int64[2] zeros = {0, 0}, int64[2] ones = {1, 1}, bool[1] keep = {1}",
        f"{HIDDEN}  z = Slice(h, zeros, ones)  lone = Squeeze(z)  y = Compress(lone, keep)",
    ),
    "a false shape that the loader has already": (
        17,
        "float[1, 1, 1] image = {1}, float[1, 1, 4] w = {1, 2, 3, 4}",
        """z = ConvTranspose<auto_pad="SAME_UPPER", strides=[3], output_padding=[2]>(image, w)
        s = Shape(z)  k = Div(s, s)  t = Mul(s, k)  zeros = ConstantOfShape(t)
        m = ReduceMax<keepdims=0>(x)  u = Add(zeros, m)  y = Add(u, z)""",
    ),
    "AveragePool": (
        21,
        "int64[1] one = {1}",
        f"""{HIDDEN}  image = Unsqueeze(h, one)
        z = AveragePool<kernel_shape=[1], strides=[3], auto_pad="SAME_LOWER", ceil_mode=1>(image)
        y = Shape(z)""",
    ),
    "a true shape that equals a false one": (
        17,
        """float[3] c = {1, 2, 3}, int64[1] end = {9223372036854775807}, int64[1] back = {-1},
        int64[1] zero = {0}""",
        f"""{HIDDEN}  flat = Reshape(h, back)  empty = Slice(flat, zero, zero)  more = Neg(empty)
        turned = Slice(c, back, end, zero, back)  last = Neg(turned)
        y = Concat<axis=0>(more, last)""",
    ),
    "Slice": (
        17,
        "int64[1] one = {1}, int64[1] end = {9223372036854775807}, int64[1] back = {-1}",
        f"{HIDDEN}  z = Slice(h, back, end, one, back)  y = Shape(z)",
    ),
    "Loop whose items may have two ranks": (
        17,
        "int64 two = {2}, int64 zero = {0}",
        """s = Shape(x)  n = Gather(s, zero)  trips = Sub(n, two)
        y = Loop(trips, "") <body = b (int64 i, bool go) => (bool on, float[?, ?] item) {
            on = Identity(go)  item = Squeeze(x) }>""",
    ),
    "Loop": (
        17,
        "int64 two = {2}, int64 zero = {0}",
        f"""{HIDDEN}  n = Gather(s, zero)  trips = Sub(n, two)
        y = Loop(trips, "") <body = b (int64 i, bool go) => (bool on, float[?, ?] item) {{
            on = Identity(go)  item = Neg(h) }}>""",
    ),
}


@COMMANDS
@pytest.mark.parametrize("options", [(), ("--dim", "n=2")])
@pytest.mark.parametrize("case", FRAGILE)
def test_the_loader_learns_nothing_that_trips_it(command, case, options, tmp_path):
    opset, constants, body = FRAGILE[case]
    model = parse_model(f"g (float[n, 3] x) => (y) <{constants}> {{ {body} }}", opset)
    feeds = make_feeds(model, {"n": 2})
    assert results(written(command, model, tmp_path, *options), feeds) == results(model, feeds)


@COMMANDS
def test_the_loader_trusts_the_rank_of_a_declared_scalar(command, tmp_path):
    model = parse_model(
        f"""g (float[n, 4] x, float slope) => (y) {{ {HIDDEN}  p = PRelu(h, slope)
        a, b, empty = Split<axis=1, num_outputs=3>(p)  y = Concat<axis=0>(a, b, empty) }}""",
        18,
    )
    result = written(command, model, tmp_path, "--dim", "n=2")
    assert results(result, make_feeds(model, {"n": 2}))[0][0][0] == (6, 2)


@COMMANDS
def test_the_loader_takes_an_open_width_of_attention_for_0(command, tmp_path):
    model = parse_model(
        """g (float[1, 3, n] x) => (y) <int64[3] wide = {1, 1, 7}> {
        z = Attention<q_num_heads=1, kv_num_heads=1>(x, x, x)
        s = Shape(x)  k = Div(s, s)  t = Mul(k, wide)  e = Expand(z, t)
        size = Shape(e)  zeros = ConstantOfShape(size)  y = Concat<axis=0>(e, zeros) }""",
        23,
    )
    feeds = make_feeds(model, {"n": 1})
    assert results(written(command, model, tmp_path), feeds) == results(model, feeds)


@COMMANDS
def test_the_loader_sees_each_call_of_a_function(command, tmp_path):
    model = parse_model("""<ir_version: 10, opset_import: ["": 18, "local": 1]>
        g (float[n, 3] x) => (y, z) <int64[1] one = {1}, int64[1] three = {3}, int64 first = {0}> {
        s = Shape(x)  k = Div(s, s)  t = Mul(s, k)  width = Gather(t, one)
        none = Sub(width, three)  sizes = Concat<axis=0>(three, none)
        all, empty = Split<axis=1>(x, sizes)  row = Gather(all, first)
        y = local.Join(row, empty)  z = local.Join(all, all) }
        <domain: "local", opset_import: ["": 18]>
        Join (a, b) => (c) { c = Concat<axis=0>(a, b) }""")
    feeds = make_feeds(model, {"n": 2})
    result = written(command, model, tmp_path)
    assert [x[0] for x in results(result, feeds)[1]] == [(5,), (4, 3)]


NESTED = {
    "a branch that only one call takes": """(float[n, 3] x) => (y, z) {
        y = local.Pick(x)  wide = Concat<axis=1>(x, x)  z = local.Pick(wide) }
        <domain: "local", opset_import: ["": 17]>
        Pick (a) => (b) { s = Shape<start=1>(a)  four = Constant<value_ints=[4]>()
        c = Less(s, four)
        b = If(c) <then_branch = t () => (p) { f = Neg(a)  p = Abs(f) },
                   else_branch = e () => (q) { q = Identity(a) }> }""",
    "a branch that only a declared scalar rules out": """(float[n, 3] x, float k) => (y) {
        a = Add(x, k)  s = Shape<start=-1>(a)  zero = Constant<value_ints=[0]>()
        c = Greater(s, zero)
        y = If(c) <then_branch = t () => (p) { p = Neg(a) },
                   else_branch = e () => (q) { t = Transpose(a)  u = Concat<axis=0>(t, a)
                                               q = Neg(u) }> }""",
    "a branch that a later node decides": """(float[n] x) => (y, count, after)
        <float[1] half = {0.5}, int64[1] one = {1}> {
        m = Resize(x, "", half)  size = Shape(m)  same = Identity(size)  c = Less(same, one)
        y = If(c) <then_branch = t () => (p) { p = Abs(m) },
                   else_branch = e () => (q) { q = Identity(m) }>
        parts = SplitToSequence(y, one)  count = SequenceLength(parts)
        after = Shape(m)  unused = Shape(y) }""",
    "a split that drops its axis in a function": """(float[n, 3] x, bool c) => (y) {
        y = local.Pick(x, c) }
        <domain: "local", opset_import: ["": 17]>
        Pick (a, c) => (b) {
        b = If(c) <then_branch = t () => (p) { one = Constant<value_int=1>()
                                               rows = SplitToSequence<keepdims=0>(a, one)
                                               p = Neg(a) },
                   else_branch = e () => (q) { q = Identity(a) }> }""",
    "sizes that an idle loop measures again": """(float[n] x, float[3] k) => (y)
        <int64[1] first = {0}, int64 zero = {0}, int64 one = {1}> {
        outer = Shape(k)  go = Less(outer, outer)
        y = Loop(outer, go) <body = b (int64[1] i, bool[1] c) => (bool[1] on, int64[?] item) {
            on = Identity(c)  inner = Shape(k)  w = Gather(inner, first)  end = Squeeze(w, first)
            item = Range(zero, end, one) }> }""",
    "the body of a loop that makes no trip": """(float[n, 3] x) => (y) {
        s = Shape<end=1>(x)  f = Cast<to=1>(s)  same = Cast<to=7>(f)  go = Less(s, same)
        y = Loop(s, go) <body = b (int64[1] i, bool[1] c) => (bool[1] on, float[] item) {
            on = Identity(c)  w = Shape<start=1>(x)  wide = Equal(w, w)
            item = If(wide) <then_branch = t () => (p) { p = Neg(x) },
                             else_branch = e () => (q) { q = Identity(f) }> }> }""",
}


@COMMANDS
@pytest.mark.parametrize("options", [(), ("--dim", "n=2")])
@pytest.mark.parametrize("case", NESTED)
def test_blocks_that_no_run_enters_keep_the_loader_content(command, case, options, tmp_path):
    model = parse_model(f"g {NESTED[case]}", 17, domains=["local"])
    feeds = make_feeds(model, {"n": 2})
    assert results(written(command, model, tmp_path, *options), feeds) == results(model, feeds)


def test_an_input_that_must_stay_open_is_reported(tmp_path):
    opset, constants, body = FRAGILE["OneHot"]
    model = parse_model(f"g (float[n, 3] x) => (y) <{constants}> {{ {body} }}", opset)
    done = run("specialize", model, "-o", tmp_path / "out.onnx", "--dim", "n=2")
    assert "OneHot" in done.stderr
    assert "declares that input as before" in done.stderr


def test_repeated_messages_are_merged(tmp_path):
    model = parse_model("g (float[n] x) => (y) { y = Add(x, w) }")
    more = onnx.ModelProto()
    more.graph.initializer.append(numpy_helper.from_array(ones(4, 1), "w"))
    result = written("infer", model.SerializeToString() + more.SerializeToString(), tmp_path)
    assert sizes(*result.graph.output) == {"y": [4, "n"]}
    assert (len(result.graph.node), result.graph.initializer) == (1, more.graph.initializer)


def test_notes_name_only_what_is_left(tmp_path):
    model = parse_model("""<ir_version: 11, opset_import: ["": 21]>
        g (float[n] x) => (y, z) <float scale = {0.5}> {
        t = Identity(x)  y = Relu(t)  z = Neg(x) }""")
    for name in "yz":
        note = model.graph.quantization_annotation.add(tensor_name=name)
        note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    model.configuration.add(name="c", num_devices=2)
    configuration = model.graph.node[1].device_configurations.add(configuration_id="c")
    configuration.sharding_spec.add(tensor_name="t", device=[0, 1])

    graph = written("specialize", model, tmp_path).graph
    assert graph.quantization_annotation == model.graph.quantization_annotation
    assert [tensor.name for tensor in graph.initializer] == ["scale"]
    relu = next(node for node in graph.node if node.op_type == "Relu")
    assert relu.device_configurations[0].sharding_spec[0].tensor_name == relu.input[0] == "x"


def test_no_import_is_added_that_a_node_went_without(tmp_path):
    model = parse_model("""<ir_version: 10, opset_import: ["com.microsoft": 1]>
        g (float[n] x) => (float[?] y, float[?] z) { y = Gelu(x)  z = Gelu(x) }""")
    feeds = {"x": ones(2)}
    assert results(written("specialize", model, tmp_path), feeds) == results(model, feeds)


def test_a_subgraph_keeps_the_notes_of_its_signature(tmp_path):
    branch = helper.make_graph(
        [helper.make_node("Neg", ["x"], ["p"]), helper.make_node("Identity", ["p"], ["q"])],
        "branch",
        [],
        [helper.make_tensor_value_info("q", onnx.TensorProto.FLOAT, None, "the result")],
    )
    model = parse_model("g (float[n] x, bool c) => (y) { y = If(c) }")
    model.graph.node[0].attribute.extend(
        helper.make_attribute(name, branch) for name in ("then_branch", "else_branch")
    )
    (node,) = written("specialize", model, tmp_path).graph.node
    assert [side.g.output[0].doc_string for side in node.attribute] == ["the result"] * 2
