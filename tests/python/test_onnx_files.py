"""Reading ONNX files, and writing them back with annotations."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support import (
    infer,
    infer_error,
    make_feeds,
    make_model,
    node_model,
    parse_model,
    run,
    runtime_session,
    save,
    tensor_info,
)

CHAIN = "g (float[n, 6] x) => (float[?, ?] z) { y = Transpose(x)  z = Concat<axis=1>(y, y) }"


def annotate(model, folder, *options):
    run("infer", save(model, folder / "in.onnx"), "-o", folder / "out.onnx", *options)
    return onnx.load(folder / "out.onnx")


def sizes(tensor_type):
    return [
        dim.dim_param or (dim.dim_value if dim.HasField("dim_value") else None)
        for dim in tensor_type.shape.dim
    ]


def shapes(*infos):
    return {info.name: sizes(info.type.tensor_type) for info in infos}


def refusal(data, folder, status=2):
    (folder / "bad.onnx").write_bytes(data)
    done = run("infer", folder / "bad.onnx", "-o", folder / "out.onnx", status=status)
    assert not (folder / "out.onnx").exists()
    assert done.stderr.count("\n") == 1
    assert "bad.onnx" in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (b"PK\3\4....", "zip"),
        (b"<!DOCTYPE html>", "web page"),
        (b'\x10\0\0\0\0\0\0\0{"w": {}}', "safetensors"),
        (b"\x08\x08", "no graph"),
        (b"hello, world", "not an ONNX model"),
    ],
)
def test_other_files_are_named(data, words, tmp_path):
    assert words in refusal(data, tmp_path)


def test_every_truncation_is_refused(tmp_path):
    data = parse_model(CHAIN).SerializeToString()
    for size in range(1, len(data)):
        assert "truncated" in refusal(data[:size], tmp_path)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a = Relu(b)  b = Relu(a)  y = Add(x, a)", "cycle"),
        ("y = Add(x, y)", "cycle"),
        ("y = Add(x, ghost)", 'nothing produces its input "ghost"'),
        ("a = Relu(x)", 'nothing produces the output "y"'),
        ("y = Relu(x)  y = Neg(x)", "already produced"),
        ("x = Relu(x)  y = Neg(x)", "already an input"),
        (
            "a = If(c) <then_branch = t () => (p) { p = Neg(x) },"
            " else_branch = e () => (q) { q = Abs(x) }>  y = Relu(q)",
            'nothing produces its input "q"',
        ),
    ],
)
def test_broken_graphs(body, words, tmp_path):
    model = parse_model(f"g (float[n] x, bool c) => (y) {{ {body} }}")
    assert words in refusal(model.SerializeToString(), tmp_path)


def field(number, payload):
    size, length = len(payload), b""
    while size >= 128:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def test_limits(tmp_path):
    graph = b""
    for _ in range(150):
        graph = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, graph)))
    data = b"\x08\x08" + field(7, graph) + field(8, b"\x10\x11")
    assert "nested more than" in refusal(data, tmp_path, status=3)
    wide = node_model("Relu", "[" + "1," * 65 + "]")
    assert "rank" in refusal(wide.SerializeToString(), tmp_path, status=3)


def test_nodes_out_of_order_are_sorted(tmp_path):
    model = parse_model("""g (float[n] x, bool c) => (float[?] y) {
        y = If(c) <then_branch = t () => (p) { p = Neg(r)  r = Abs(late) },
                   else_branch = e () => (p) { p = Abs(late) }>
        late = Concat<axis=0>(x, x) }""")
    result = annotate(model, tmp_path)
    onnx.checker.check_model(result, full_check=True)
    assert shapes(*result.graph.output) == {"y": ["2*n"]}
    assert shapes(*result.graph.node[1].attribute[0].g.value_info) == {"r": ["2*n"]}


def test_only_annotations_change(tmp_path):
    model = node_model("MatMul", "[n, 3]", np.ones((3, 4), np.float32))
    model.graph.output[0].CopyFrom(tensor_info("y0", "[n, 4]"))
    model.doc_string = model.graph.doc_string = model.graph.node[0].doc_string = "kept"
    for message in (
        model,
        model.graph,
        model.graph.node[0],
        model.graph.input[0],
        model.graph.initializer[0],
    ):
        message.MergeFromString(b"\xc2\x3e\x03new")
    annotate(model, tmp_path)
    assert (tmp_path / "out.onnx").read_bytes() == model.SerializeToString()


def test_stale_annotations_keep_their_notes(tmp_path):
    model = parse_model(CHAIN)
    stale = helper.make_tensor_value_info(
        "y", TensorProto.FLOAT, [6, 1], "about y", ["DATA_FEATURE", "DATA_BATCH"]
    )
    stale.type.denotation = "TENSOR"
    stale.metadata_props.add(key="k", value="v")
    model.graph.value_info.extend([stale, tensor_info("z", "[9]"), tensor_info("gone", "[1]")])
    result = annotate(model, tmp_path)
    stale.type.tensor_type.shape.dim[1].dim_param = "n"
    assert list(result.graph.value_info) == [stale]
    assert annotate(result, tmp_path) == result


def test_inputs_change_only_where_they_must(tmp_path):
    model = parse_model("g (float[?, k] a, float[j, m] b) => (y) { y = MatMul(a, b) }")
    assert shapes(*annotate(model, tmp_path).graph.input) == {"a": ["a_0", "k"], "b": ["j", "m"]}
    pinned = annotate(model, tmp_path, "--dim", "m=4", "--input", "a=[rows,k]")
    assert shapes(*pinned.graph.input) == {"a": ["rows", "k"], "b": ["j", 4]}


def test_functions_and_overloads(tmp_path):
    model = parse_model(
        """g (float[n, 3] x) => (float[?, ?] a, float[?, ?] b, float[?, ?] c) {
            a = local.Join(x)  b = local.Join<along=1>(x)  c = local.Join:flip(x) }
        <domain: "local", opset_import: ["": 21]>
        Join <along: int = 0> (p) => (q) { r = Neg(p)  q = Concat<axis: int = @along>(r, r) }
        <domain: "local", overload: "flip", opset_import: ["": 21]>
        Join (p) => (q) { q = Transpose(p) }""",
        domains=["local"],
    )
    result = annotate(model, tmp_path)
    onnx.checker.check_model(result, full_check=True)
    assert shapes(*result.graph.output) == {"a": ["2*n", 3], "b": ["n", 6], "c": [3, "n"]}
    assert shapes(*result.functions[0].value_info)["r"] == ["n", 3]
    assert runtime_session(result).run(["b"], make_feeds(model, {"n": 2}))[0].shape == (2, 6)


def test_the_long_name_of_the_standard_domain():
    model = node_model("Transpose", "[n, 2]", domain="ai.onnx")
    del model.opset_import[:]
    model.opset_import.add(domain="ai.onnx", version=17)
    assert infer(model).shape("y0") == [2, "n"]


def test_sequences_optionals_and_maps(tmp_path):
    model = parse_model(
        """g (float[n, 2] x) => (s, o, m) {
            s = SequenceConstruct(x, x)  o = Optional(x)
            m = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 5]>(x) }""",
        domains=["ai.onnx.ml"],
    )
    sequence, optional, maps = (info.type for info in annotate(model, tmp_path).graph.output)
    assert sizes(sequence.sequence_type.elem_type.tensor_type) == ["n", 2]
    assert sizes(optional.optional_type.elem_type.tensor_type) == ["n", 2]
    assert maps.sequence_type.elem_type.map_type.key_type == TensorProto.INT64


@pytest.mark.parametrize(
    "dtype", ["INT64", "INT32", "UINT8", "UINT32", "FLOAT", "DOUBLE", "FLOAT16"]
)
def test_elements_in_typed_fields(dtype):
    nodes = [
        helper.make_node("Cast", ["t"], ["s"], to=TensorProto.INT64),
        helper.make_node("ConstantOfShape", ["s"], ["y"]),
    ]
    model = make_model(nodes, {}, ["y"])
    model.graph.initializer.append(
        helper.make_tensor("t", getattr(TensorProto, dtype), [2], [3, 200])
    )
    assert infer(model).shape("y") == [3, 200]


@pytest.mark.parametrize("indices", [[1, 2], [[1], [2]]])
def test_sparse_tensors(indices, tmp_path):
    values = numpy_helper.from_array(np.array([2, -1]), "s")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [3])
    nodes = [
        helper.make_node("Constant", [], ["c"], sparse_value=sparse),
        helper.make_node("Reshape", ["x", "s"], ["y"]),
        helper.make_node("Reshape", ["x", "c"], ["z"]),
    ]
    model = make_model(nodes, {"x": "[5, 8]"}, ["y", "z"])
    model.graph.sparse_initializer.append(sparse)
    result = annotate(model, tmp_path)
    assert shapes(*result.graph.output) == {"y": [5, 2, 4], "z": [5, 2, 4]}
    assert list(result.graph.sparse_initializer) == [sparse]


@pytest.mark.parametrize(("ir_version", "is_constant"), [(3, True), (4, False)])
def test_initializers_listed_as_inputs(ir_version, is_constant, tmp_path):
    model = node_model("Reshape", "[6]", [2, 3], opset=8)
    model.ir_version = ir_version
    model.graph.input.insert(0, tensor_info("x1", "int64[2]"))
    result = annotate(model, tmp_path)
    assert result.graph.input == model.graph.input
    assert (shapes(*result.graph.output)["y0"] == [2, 3]) == is_constant


def external_model(folder, fill=1.0, location="weights.bin"):
    nodes = [
        helper.make_node("Add", ["x", "w"], ["a"]),
        helper.make_node("Reshape", ["a", "s"], ["y"]),
    ]
    model = make_model(nodes, {"x": "[n, 6]"}, ["y"], {"w": [fill] * 6, "s": [-1, 2]})
    (folder / location).parent.mkdir(parents=True)
    path = folder / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)
    return path


def first_weight(path):
    return numpy_helper.to_array(onnx.load(path).graph.initializer[0])[0]


def test_external_data_follows_the_model(tmp_path):
    first, second = external_model(tmp_path / "a"), external_model(tmp_path / "b", 2.0)
    nested = external_model(tmp_path / "c", 3.0, "data/w.bin")
    assert infer(first).shape("y") == ["3*n", 2]
    for _ in range(2):
        run("infer", first, "-o", tmp_path / "one.onnx")
        run("infer", second, "-o", tmp_path / "two.onnx")
        run("specialize", nested, "-o", tmp_path / "three.onnx")
    assert [first_weight(tmp_path / f"{name}.onnx") for name in ("one", "two", "three")] == [
        1,
        2,
        3,
    ]
    data = {path.name for path in tmp_path.iterdir() if path.suffix in (".bin", ".data")}
    assert data == {"weights.bin", "two.onnx.data", "w.bin"}
    onnx.checker.check_model(tmp_path / "two.onnx")

    run("infer", first, "-o", first)
    assert (
        "external data" in run("infer", first, "-o", first.parent / "weights.bin", status=2).stderr
    )
    assert first_weight(first) == 1


def test_missing_external_data(tmp_path):
    path = external_model(tmp_path / "a")
    (path.parent / "weights.bin").unlink()
    assert infer(path).shape("a") == ["n", 6]
    assert "weights.bin" in run("infer", path, "-o", tmp_path / "out.onnx", status=2).stderr
    assert not (tmp_path / "out.onnx").exists()


def test_external_data_stays_in_the_folder(tmp_path):
    path = external_model(tmp_path / "a")
    outside = (path.parent / "weights.bin").rename(tmp_path / "outside.bin")
    (path.parent / "weights.bin").symlink_to(outside)
    assert infer(path).shape("y") != ["3*n", 2]
    model = onnx.load(path, load_external_data=False)
    for location in ("../outside.bin", "sub/../../outside.bin", str(outside)):
        model.graph.initializer[1].external_data[0].value = location
        assert "outside the model's folder" in infer_error(save(model, path), status=2)
