import inspect
import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from onnx import shape_inference
from onnxruntime.tools import symbolic_shape_infer

import shapec
from shapec.onnx import infer_shapes, infer_shapes_path
from shapec.onnxruntime import IncompleteError, SymbolicShapeInference, quant_pre_process
from support import make_feeds, node_model, parse_model, runtime_session, save

FLATTEN = "g (float[n, m, 4] x) => (y) { flat = Flatten <axis = 2> (x)  y = Relu(flat) }"
CONFLICT = "g (float[2, 3] a, float[4, 5] b) => (y) { y = Add(a, b) }"
UNKNOWN = "g (float[n, 4] x) => (y) { a = acme.Mystery(x)  b = acme.Mystery(a)  y = Relu(b) }"


def shapes(model):
    return {
        info.name: [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]
        for info in (*model.graph.value_info, *model.graph.output)
    }


@pytest.mark.parametrize(
    "ours, original",
    [
        (infer_shapes, shape_inference.infer_shapes),
        (infer_shapes_path, shape_inference.infer_shapes_path),
        (
            SymbolicShapeInference.infer_shapes,
            symbolic_shape_infer.SymbolicShapeInference.infer_shapes,
        ),
    ],
)
def test_arguments_are_the_originals(ours, original):
    def arguments(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    assert arguments(ours) == arguments(original)


NAMESAKES = {
    "a broadcast": ("m = Add(x, mask)  y = Relu(m)", "m", ["batch", "seq"]),
    "no relation": ("m = Neg(mask)  y = Relu(x)", "m", ["mask_0", "mask_1"]),
    "a table that limits the length": (
        """e = Add(x, mask)  length = Shape<start=1>(x)  p = Slice(table, zero, length)
        m = Add(e, p)  y = Relu(m)""",
        "m",
        ["batch", "seq"],
    ),
    "a size that depends on data": (
        "e = Add(x, mask)  m = NonZero(e)  y = Neg(m)",
        "m",
        [2, "u0"],
    ),
    "a size that passes through floats": (
        """e = Add(x, mask)  s = Shape(e)  f = Cast<to=1>(s)  g = Mul(f, half)  c = Ceil(g)
        i = Cast<to=7>(c)  m = ConstantOfShape(i)  y = Neg(m)""",
        "m",
        ["(batch + 1) // 2", "(seq + 1) // 2"],
    ),
}


@pytest.mark.parametrize("case", NAMESAKES)
def test_axes_of_one_name_are_labelled_as_infer_does(case):
    body, name, expected = NAMESAKES[case]
    model = parse_model(f"""g (float[batch, seq] x, float[batch, seq] mask) => (y)
        <float[4] table = {{1, 2, 3, 4}}, int64[1] zero = {{0}}, float half = {{0.5}}>
        {{ {body} }}""")
    annotated = infer_shapes(model)
    assert shapes(annotated)[name] == expected
    assert annotated == shapec.infer(model).to_onnx()


def test_infer_shapes_returns_what_it_was_given():
    model = parse_model(FLATTEN)
    annotated = infer_shapes(model, True, True, True)
    assert shapes(annotated) == {"flat": ["m*n", 4], "y": ["m*n", 4]}
    assert model == parse_model(FLATTEN)
    assert onnx.load_from_string(infer_shapes(model.SerializeToString())) == annotated


def test_large_weights_come_back_untouched():
    weight = np.random.default_rng(0).standard_normal((300, 300), np.float32)
    model = node_model("Gemm", "[n, 300]", weight, weight[0])
    model.graph.initializer[0].doc_string = "kept"
    model.metadata_props.add(key="also", value="kept")
    assert infer_shapes(model) == onnx.load_from_string(infer_shapes(model.SerializeToString()))


def test_only_strict_mode_raises_for_a_graph_that_cannot_run(caplog):
    model = parse_model(CONFLICT)
    assert infer_shapes(model) == model
    assert "Add" in caplog.text
    with pytest.raises(shape_inference.InferenceError, match="Add") as raised:
        infer_shapes(model, strict_mode=True)
    assert isinstance(raised.value, shapec.onnx.InferenceError)
    assert type(pickle.loads(pickle.dumps(raised.value))) is raised.type


@pytest.mark.parametrize("function", [infer_shapes, shape_inference.infer_shapes])
def test_invalid_models_fail_as_with_the_original(function):
    dangling = parse_model("g (float[2] x) => (y) { y = Relu(absent) }")
    assert function(dangling).graph.node == dangling.graph.node
    with pytest.raises(shape_inference.InferenceError):
        function(dangling, strict_mode=True)
    with pytest.raises(DecodeError):
        function(b"junk")


def test_only_strict_mode_raises_for_a_wrong_declaration():
    model = parse_model("g (float[2, 3] x) => (float[7, 3] y) { y = Relu(x) }")
    assert shapes(infer_shapes(model)) == {"y": [2, 3]}
    with pytest.raises(shape_inference.InferenceError, match=r"'y' is declared as float32\[7, 3\]"):
        infer_shapes(model, strict_mode=True)


def test_check_type():
    model = node_model("Sigmoid", "int64[n]")
    assert shapes(infer_shapes(model)) == {"y0": ["n"]}
    with pytest.raises(shape_inference.InferenceError, match="unsupported type"):
        infer_shapes(model, check_type=True)


def test_wrong_types():
    with pytest.raises(TypeError, match="infer_shapes_path"):
        infer_shapes("model.onnx")
    for call in (infer_shapes, infer_shapes_path, SymbolicShapeInference.infer_shapes):
        with pytest.raises(TypeError):
            call(3)
    with pytest.raises(TypeError, match="use infer_shapes"):
        infer_shapes_path(parse_model(FLATTEN))


def test_infer_shapes_path(workdir):
    path = save(FLATTEN, "model.onnx")
    infer_shapes_path(path, "out.onnx", check_type=True)
    assert onnx.load(path) == parse_model(FLATTEN)
    infer_shapes_path("model.onnx")
    assert onnx.load(path) == onnx.load("out.onnx") == infer_shapes(parse_model(FLATTEN))

    infer_shapes_path(save(CONFLICT, "conflict.onnx"), "out.onnx")
    assert onnx.load("out.onnx") == parse_model(CONFLICT)
    with pytest.raises(onnx.checker.ValidationError, match="absent.onnx"):
        infer_shapes_path("absent.onnx")


def test_symbolic_inference_agrees_with_the_original():
    model = parse_model("g (float[n, 4] x) => (float[?, ?] y) { y = Concat <axis = 0> (x, x) }")
    original = symbolic_shape_infer.SymbolicShapeInference.infer_shapes(model)
    assert (
        shapes(SymbolicShapeInference.infer_shapes(model)) == shapes(original) == {"y": ["2*n", 4]}
    )
    assert SymbolicShapeInference.infer_shapes(parse_model(FLATTEN, opset=6)) is None


def test_int_max_means_to_the_end():
    model = node_model("Slice", "[n]", [0], [1000])
    assert shapes(SymbolicShapeInference.infer_shapes(model)) == {"y0": ["min(n, 1000)"]}
    assert shapes(SymbolicShapeInference.infer_shapes(model, int_max=1000)) == {"y0": ["n"]}


def test_unknown_operators_are_incomplete_unless_ranks_are_guessed():
    model = parse_model(UNKNOWN, domains=["acme"])
    with pytest.raises(IncompleteError, match="(?s)^Incomplete symbolic shape inference.*Mystery"):
        SymbolicShapeInference.infer_shapes(model)
    guessed = SymbolicShapeInference.infer_shapes(model, guess_output_rank=True)
    assert {name: len(shape) for name, shape in shapes(guessed).items()} == {"a": 2, "b": 2, "y": 2}


def test_command_line_takes_the_originals_flags(workdir):
    def flags(module):
        printed = subprocess.check_output([sys.executable, "-m", module, "--help"], text=True)
        return {word for word in printed.split() if word.startswith("--")}

    assert flags("shapec.onnxruntime") == flags(symbolic_shape_infer.__name__)

    save(node_model("MatMul", "[n, 32]", np.ones((32, 32), np.float32)), "in.onnx")
    command = [sys.executable, "-m", "shapec.onnxruntime", "--output", "out.onnx", "--auto_merge"]
    command += ["--save_as_external_data", "--all_tensors_to_one_file"]
    command += ["--external_data_location", "weights.bin", "--input"]
    subprocess.run([*command, "in.onnx"], check=True)
    assert shapes(onnx.load("out.onnx")) == {"y0": ["n", 32]}
    assert (workdir / "weights.bin").stat().st_size == 32 * 32 * 4
    failed = subprocess.run([*command, "absent.onnx"], capture_output=True, text=True)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr


def test_quantizing_a_model_that_stops_the_original(workdir):
    from onnxruntime import quantization

    model = parse_model("""
        g (float[batch, seq, 16] x, float[batch, mask_length, 16] mask) => (float[?, ?, ?] y) {
            masked = Add(x, mask)
            y = MatMul(masked, weight)
        }""")
    weight = np.random.default_rng(0).standard_normal((16, 16), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "weight"))
    path = save(model, "model.onnx")
    with pytest.raises(Exception, match="Incomplete symbolic shape inference"):
        quantization.quant_pre_process(path, "prepared.onnx")

    quant_pre_process(path, "prepared.onnx")
    quantization.quantize_dynamic("prepared.onnx", "quantized.onnx")
    quantized = onnx.load("quantized.onnx")
    assert "MatMulInteger" in {node.op_type for node in quantized.graph.node}
    feeds = make_feeds(model, {"batch": 2, "seq": 5, "mask_length": 1})
    expected, actual = (runtime_session(m).run(None, feeds)[0] for m in (model, quantized))
    np.testing.assert_allclose(actual, expected, atol=0.5)
