"""What a rewrite must leave alone, so that the result loads, agrees, and still gets fused."""

import numpy as np
import onnx
import onnxruntime
import pytest

from support import grid, parse_model, run, runtime_session, save
from test_specialize import graph, operators, specialize


def written(tmp_path, model, *options):
    if isinstance(model, onnx.ModelProto):
        model = save(model, tmp_path / "in.onnx")
    run("specialize", model, "-o", tmp_path / "out.onnx", *options)
    return onnx.load(tmp_path / "out.onnx", load_external_data=False)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize("label", ["batch", '"batch + 1"', "None"])
def test_names_relate_no_axes(label, tmp_path):
    model = parse_model(f"""g (float[batch] a, float[{label}] b) => (int64[1] d) {{
      sa = Shape(a)  sb = Shape(b)  d = Sub(sb, sa) }}""")
    session = runtime_session(written(tmp_path, model))
    assert session.run(None, {"a": ones(2), "b": ones(7)})[0].tolist() == [5]


def test_a_computed_zero_in_a_target_still_copies_its_size(tmp_path):
    body = "n = Shape(k)  less = Sub(n, v1)  t = Concat<axis=0>(less, m1)  r = Reshape(x, t)"
    model = graph(body + " y = Shape(r)", "float[6, 2] x, float[c] k", "int64[2] y")
    session = runtime_session(written(tmp_path, model))
    assert session.run(None, {"x": ones(6, 2), "k": ones(1)})[0].tolist() == [6, 2]
    assert session.run(None, {"x": ones(6, 2), "k": ones(4)})[0].tolist() == [3, 4]


@pytest.mark.parametrize("op", ["Noise", "acme.Noise", "RandomUniformLike"])
def test_unknown_and_random_operators_are_neither_merged_nor_dropped(op, tmp_path):
    body = f"a = {op}(x)  b = {op}(x)  unused = {op}(x)  y = Sub(a, b)"
    result = written(tmp_path, graph(body, domains=["acme"]))
    assert operators(result.graph)[op.removeprefix("acme.")] == 3


def test_an_unused_call_stays_if_its_function_has_an_unknown_operator(tmp_path):
    model = parse_model(
        """g (float[n] x) => (float[n] y) { a = local.Logs(x)  b = local.Pure(x)  y = Neg(x) }
        <domain: "local", opset_import: ["acme": 1]> Logs (p) => (q) { q = acme.Log(p) }
        <domain: "local", opset_import: ["": 17]> Pure (p) => (q) { q = Abs(p) }""",
        opset=17,
        domains=["local", "acme"],
    )
    assert list(operators(written(tmp_path, model).graph)) == ["Logs", "Neg"]


def test_a_dropout_goes_only_outside_training(tmp_path):
    assert not operators(specialize(graph("d = Dropout(x)  y = Neg(d)")).graph)["Dropout"]
    model = graph("d = Dropout(x, , trains)  y = Neg(d)", "float[n] x, bool trains")
    assert operators(written(tmp_path, model).graph)["Dropout"]


@pytest.mark.parametrize(
    "body",
    [
        "z = Add(k, w)  y = Reshape(x, target)",
        "z = Neg(k)  t = Identity(w)  y = Reshape(x, t)",
    ],
)
def test_no_node_is_handed_its_sizes_in_an_external_file(body, tmp_path):
    model = parse_model(f"g (float[6] x, int64[2] k) => (float[?, ?] y, int64[2] z) {{ {body} }}")
    external, inline = (onnx.numpy_helper.from_array(np.array([2, 3]), n) for n in ("w", "target"))
    (tmp_path / "w.bin").write_bytes(external.raw_data)
    onnx.external_data_helper.set_external_data(external, "w.bin")
    external.ClearField("raw_data")
    model.graph.initializer.extend([external, inline])
    written(tmp_path, model)
    session = onnxruntime.InferenceSession(tmp_path / "out.onnx")
    assert session.run(["y"], {"x": ones(6), "k": np.array([1, 1])})[0].shape == (2, 3)


def test_a_function_that_the_runtime_has_a_kernel_for_is_not_inlined():
    model = parse_model(
        """g (float[b] x) => (float[b] y) { y = com.microsoft.Gelu(x) }
        <domain: "com.microsoft", opset_import: ["": 17]> Gelu (p) => (q) { q = Relu(p) }""",
        opset=17,
        domains=["com.microsoft"],
    )
    assert list(operators(specialize(model, "--inline-functions").graph)) == ["Gelu"]


def test_a_function_of_another_operator_set_is_not_inlined(tmp_path):
    model = parse_model(
        """g (float[n] x) => (float[1, n] y) { y = local.Wrap(x) }
        <domain: "local", opset_import: ["": 11]> Wrap (p) => (q) { q = Unsqueeze<axes=[0]>(p) }""",
        opset=17,
        domains=["local"],
    )
    assert list(operators(written(tmp_path, model, "--inline-functions").graph)) == ["Wrap"]


def test_equal_outputs_of_a_type_that_cannot_be_copied_stay_apart(tmp_path):
    model = parse_model(
        """g (float[n] x) => (int4[n] a, int4[n] b) <float s = {0.5}> {
          a = QuantizeLinear<output_dtype=22>(x, s)  b = QuantizeLinear<output_dtype=22>(x, s) }""",
        opset=21,
    )
    assert operators(written(tmp_path, model).graph) == {"QuantizeLinear": 2}


def test_what_a_quantization_note_names_stays(tmp_path):
    model = parse_model("""g (float[n] x) => (float[n] y) <float scale = {0.5}> {
      a = Identity(x)  y = Neg(a) }""")
    note = model.graph.quantization_annotation.add(tensor_name="a")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    result = written(tmp_path, model).graph
    assert list(result.quantization_annotation) == [note]
    assert [tensor.name for tensor in result.initializer] == ["scale"]


def test_an_axis_that_the_graph_fixes_is_not_replaced_in_silence(tmp_path):
    model = graph("t = Concat<axis=0>(v1, v12)  y = Reshape(x, t)", "float[1, 3, 4] x")
    options = ("-o", tmp_path / "out.onnx", "--input", "x=[batch,3,4]")
    assert "shapec generalize" in run("specialize", model, *options, status=1).stderr
    assert not (tmp_path / "out.onnx").exists()


def chain(model, last, *inputs):
    """The operators that are met from a value back through these inputs."""
    producers = {name: node for node in model.graph.node for name in node.output}
    nodes = [producers[last]]
    for index in inputs:
        nodes.append(producers[nodes[-1].input[index]])
    return " ".join(node.op_type for node in nodes)


def weights(**shapes):
    return "".join(
        f" {name} = Constant<value = float{shape} {{{', '.join(['0.25'] * np.prod(shape))}}}>()"
        for name, shape in shapes.items()
    )


HEADS = (
    weights(w=[12, 12], bias=[12])
    + """
  heads = Constant<value_ints=[0, 0, 3, 4]>()  one = Constant<value_float=1.0>()
  low = Constant<value_float=-10000.0>()  two = Constant<value_float=2.0>()"""
)


def test_the_mask_of_bert_keeps_the_chain_that_the_runtime_fuses():
    body = """
      m1_ = Unsqueeze(mask, v1)  m2 = Unsqueeze(m1_, v2)  m3 = Sub(one, m2)  m4 = Mul(m3, low)
      p = MatMul(x, w)  q = Add(bias, p)  r = Reshape(q, heads)
      v = Transpose<perm=[0, 2, 1, 3]>(r)  k = Transpose<perm=[0, 2, 3, 1]>(r)
      qk = MatMul(v, k)  scaled = Div(qk, two)  masked = Add(scaled, m4)
      weights = Softmax(masked)  y = MatMul(weights, v)"""
    model = graph(HEADS + body, "float[b, s, 12] x, float[b, s] mask")
    runs = grid(b=[1, 2], s=[3])
    kept = specialize(model, runs=runs)
    assert chain(kept, "masked", 1, 0, 1, 0) == "Add Mul Sub Unsqueeze Unsqueeze"
    merged = specialize(model, "--skip", "keep-fusions", runs=runs)
    assert operators(merged.graph)["Unsqueeze"] == 1


def test_the_positions_of_bert_keep_theirs_until_the_length_is_fixed():
    body = """positions = Constant<value = int64[1, 4] {0, 1, 2, 3}>()
      sizes = Shape(ids)  length = Gather(sizes, i1)  end = Unsqueeze(length, v0)
      used = Slice(positions, v0, end, v1)
      words = Gather(w, ids)  places = Gather(w, used)  y = Add(words, places)"""
    model = graph(weights(w=[4, 3]) + body, "int64[b, s] ids")
    runs = grid(b=[2], s=[3])
    assert chain(specialize(model, runs=runs), "used", 2, 0, 0) == "Slice Unsqueeze Gather Shape"
    pinned = specialize(model, "--dim", "b=2", "--dim", "s=3", runs=runs)
    assert not operators(pinned.graph)["Shape"]


def test_the_causal_mask_of_gpt2_keeps_its_chain():
    body = """causal = Constant<value = bool[1, 1, 3, 3] {1, 0, 0, 1, 1, 0, 1, 1, 1}>()
      m2 = Constant<value_ints=[-2]>()  merged = Constant<value_ints=[0, 0, 12]>()
      rows = Constant<value_ints=[-1, 12]>()
      first, second = Split<axis=2, num_outputs=2>(x)  r = Reshape(first, heads)
      v = Transpose<perm=[0, 2, 1, 3]>(r)  k = Transpose<perm=[0, 2, 3, 1]>(r)
      qk = MatMul(v, k)  scaled = Div(qk, two)  sizes = Shape(scaled)
      nd_ = Slice(sizes, m2, m1)  nd = Squeeze(nd_, v0)  ns_ = Slice(sizes, m1, v4)
      ns = Squeeze(ns_, v0)  gap = Sub(ns, nd)  start = Unsqueeze(gap, v0)
      some = Slice(causal, start, ns_, v2)  fewer = Slice(some, v0, ns_, v3)
      masked = Where(fewer, scaled, low)  weights = Softmax(masked)  mixed = MatMul(weights, v)
      t = Transpose<perm=[0, 2, 1, 3]>(mixed)  wide = Reshape(t, merged)
      flat = Reshape(wide, rows)  y = Gemm(flat, w, bias)"""
    result = specialize(graph(HEADS + body, "float[b, s, 24] x"), runs=grid(b=[2], s=[2, 3]))
    mask = "Where Slice Slice Unsqueeze Sub Squeeze Slice Shape Div"
    assert chain(result, "masked", 0, 0, 1, 0, 0, 0, 0, 0) == mask
    assert chain(result, "y", 0, 0, 0, 0) == "Gemm Reshape Reshape Transpose MatMul"


def test_torchscript_keeps_an_unused_draw_but_no_idle_dropout(tmp_path):
    (tmp_path / "in.ir").write_text("""graph(%x : Tensor):
      %p : float = prim::Constant[value=0.5]()
      %no : bool = prim::Constant[value=0]()
      %yes : bool = prim::Constant[value=1]()
      %unused : Tensor = aten::dropout(%x, %p, %yes)
      %idle : Tensor = aten::dropout(%x, %p, %no)
      %y : Tensor = aten::neg(%idle)
      return (%y)
    """)
    run("specialize", tmp_path / "in.ir", "-o", tmp_path / "out.ir", "--input", "x=float32[n]@cpu")
    text = (tmp_path / "out.ir").read_text()
    assert "%unused" in text
    assert "%idle" not in text
