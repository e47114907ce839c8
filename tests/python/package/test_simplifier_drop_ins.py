"""shapec.onnxsim and shapec.onnxslim."""

import csv

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

import shapec
from shapec import _core, onnxsim, onnxslim
from support import make_feeds, parse_model, runtime_session, save

NET = """g (float[n, 2, h, 4] x, float[1] unused, float[2] scale) =>
    (float[n, ?] y, float[?, ?, ?, ?] z) {
    w = Neg(kernel)
    c = Conv(x, w)
    b = BatchNormalization(c, scale, shift, shift, scale)
    z = Relu(b)
    i = Identity(z)
    y = Flatten(i) }"""


def net():
    model = parse_model(NET, 17)
    numbers = np.random.default_rng(0)
    for name, shape in {"kernel": (2, 2, 3, 3), "scale": (2,), "shift": (2,)}.items():
        data = numbers.uniform(0.5, 1, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(data, name))
    return model


def operators(model):
    return [node.op_type for node in model.graph.node]


def signature(infos):
    tensors = {info.name: info.type.tensor_type for info in infos}
    return {name: [d.dim_param or d.dim_value for d in x.shape.dim] for name, x in tensors.items()}


def assert_same_results(result, original, sizes, tolerance=1e-5):
    onnx.checker.check_model(result, full_check=True)
    feeds = make_feeds(original, sizes)
    dtypes = {x.name: x.type.tensor_type.elem_type for x in result.graph.input}
    given = {x: feeds[x].astype(onnx.helper.tensor_dtype_to_np_dtype(t)) for x, t in dtypes.items()}
    names = [info.name for info in result.graph.output]
    expected = runtime_session(original, every_value=True).run(names, feeds)
    for before, after in zip(expected, runtime_session(result).run(names, given)):
        np.testing.assert_allclose(after, before, rtol=tolerance, atol=tolerance)


SIZES = {"n": 2, "h": 5}


def test_onnxsim_by_default(tmp_path):
    model = net()
    for given in (model, str(save(model, tmp_path / "m.onnx"))):
        result, agrees = onnxsim.simplify(given, 2)
        assert (operators(result), agrees) == (["Conv", "Relu", "Flatten"], True)
        assert list(signature(result.graph.input)) == ["x", "unused"]
        assert_same_results(result, model, SIZES)
    assert model == net()


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ({"skip_fuse_bn": True}, {"BatchNormalization"}),
        ({"skipped_optimizers": ["fuse_bn_into_conv"]}, {"BatchNormalization"}),
        ({"perform_optimization": False}, {"BatchNormalization", "Identity"}),
        ({"skip_constant_folding": True}, {"BatchNormalization", "Neg"}),
        ({"mutable_initializer": True}, {"BatchNormalization"}),
    ],
)
def test_onnxsim_skips(arguments, kept):
    result, _ = onnxsim.simplify(net(), **arguments)
    assert set(operators(result)) - {"Conv", "Relu", "Flatten"} == kept


def test_onnxsim_changes_the_interface():
    shapes = {"x": [3, 2, -1, 4]}
    result, agrees = onnxsim.simplify(
        net(),
        1,
        overwrite_input_shapes=shapes,
        test_input_shapes={"x": [3, 2, 6, 4]},
        unused_output=["y"],
    )
    assert agrees
    assert signature(result.graph.input)["x"] == [3, 2, "h", 4]
    assert signature(result.graph.output) == {"z": [3, 2, "h - 2", 2]}
    newer, _ = onnxsim.simplify(net(), target_opset_version=19, skip_shape_inference=True)
    assert (newer.opset_import[0].version, len(newer.graph.value_info)) == (19, 0)


def test_onnxsim_checks_what_a_rewriter_did(capsys):
    def spoil(model):
        for node in model.graph.node:
            node.op_type = node.op_type.replace("Relu", "Sin")

    result, agrees = onnxsim.simplify(net(), 1, custom_rewriter=spoil)
    assert ("Sin" in operators(result), agrees) == (True, False)
    assert "differs by" in capsys.readouterr().out


@pytest.mark.parametrize(
    "arguments",
    [
        {"certify": True},
        {"providers": ["CUDAExecutionProvider"]},
        {"initializers_as_constants": False},
        {"skipped_optimizers": ["fuse_everything"]},
        {"tensor_size_threshold": "large"},
        {"input_fill": "noise"},
    ],
)
def test_onnxsim_refuses_by_name(arguments):
    with pytest.raises(shapec.UsageError, match=next(iter(arguments))):
        onnxsim.simplify(net(), **arguments)


def test_onnxsim_command(tmp_path, capsys):
    path, out = str(save(net(), tmp_path / "m.onnx")), str(tmp_path / "out.onnx")
    assert onnxsim.main([path, out, "1", "--overwrite-input-shape", "x:1,2,5,4"]) == 0
    assert signature(onnx.load(out).graph.output)["y"] == [1, 12]
    assert onnxsim.main([path, out, "--skip-optimization"]) == 0
    assert "Identity" in operators(onnx.load(out))
    assert onnxsim.main([path, out, "--emit-tflite"]) == 2
    assert "--emit-tflite has no counterpart" in capsys.readouterr().err


def test_every_name_to_skip_leads_to_passes():
    passes = _core.simplify_pass_list()
    for table in (onnxsim._OPTIMIZERS, onnxslim._OPTIMIZATIONS, onnxslim._PATTERNS):
        for name, skipped in table.items():
            assert set(skipped) <= set(passes), name


def test_onnxslim_by_default():
    result = onnxslim.slim(model := net(), model_check=True)
    assert operators(result) == ["Conv", "Relu", "Flatten"]
    assert list(signature(result.graph.input)) == ["x"]
    assert_same_results(result, model, SIZES)
    kept = onnxslim.slim(model, skip_fusion_patterns=["FusionConvBN"], input_shapes=["x:1,2,3,4"])
    assert "BatchNormalization" in operators(kept)
    assert signature(kept.graph.output)["y"] == [1, 4]
    assert "Neg" in operators(onnxslim.slim(model, skip_optimizations=["constant_folding"]))


def test_onnxslim_cuts_and_retypes():
    result = onnxslim.slim(net(), inputs=["c:fp16"], outputs=["z:int32"], model_check=True)
    assert operators(result) == ["Cast", "BatchNormalization", "Relu", "Cast"]
    types = [x.type.tensor_type.elem_type for x in (*result.graph.input, *result.graph.output)]
    assert types == [TensorProto.FLOAT16, TensorProto.INT32]


def test_onnxslim_refuses_by_name():
    with pytest.raises(shapec.UsageError, match="dtype='int8'"):
        onnxslim.slim(net(), dtype="int8")
    with pytest.raises(TypeError, match="quantize"):
        onnxslim.slim(net(), quantize=True)


HALVED = """g (float[n, 1, 4, w] x, bool c) =>
    (float[?, ?, ?, ?] y, float[?, ?, ?, ?] top, float[?] ramp)
    <float[4] scales = {1, 1, 2, 1}, int64[1] k = {2}, float tiny = {1e-12}, float floor = {-3e38},
     int64 three = {3}, float growth = {3.0}, int64[1] zero = {0}> {
    r = Resize(x, "", scales)
    a = Add(r, tiny)
    m = Max(a, floor)
    y = If(c) <then_branch = t () => (p) { p = CumSum(m, three) },
               else_branch = e () => (q) { q = Neg(m) }>
    top, places = TopK(m, k)
    s = Shape(x)  width = Gather(s, three)  real = Cast<to=1>(width)  more = Mul(real, growth)
    count = Cast<to=7>(more)  sizes = Unsqueeze(count, zero)  ramp = ConstantOfShape(sizes) }"""


def test_float16_and_back():
    model = parse_model(HALVED, 17)
    half = onnxslim.slim(model, dtype="fp16")
    floats = (half.graph.input[0], *half.graph.output)
    assert {info.type.tensor_type.elem_type for info in floats} == {TensorProto.FLOAT16}
    for tensor in half.graph.initializer:
        assert np.isfinite(data := numpy_helper.to_array(tensor)).all()
        assert tensor.name != "tiny" or data > 0
    assert_same_results(half, model, {"n": 1, "w": 3}, 1e-2)
    # 3*1025 is no float16, so the arithmetic on sizes must have stayed as it was.
    feeds = {"x": np.ones((1, 1, 4, 1025), np.float16), "c": np.array(False)}
    assert runtime_session(half).run(["ramp"], feeds)[0].shape == (3075,)

    full = onnxslim.slim(half, dtype="fp32")
    assert "float16" not in onnx.printer.to_text(full)
    assert_same_results(full, model, {"n": 1, "w": 3}, 1e-2)


def test_onnxslim_command(tmp_path, monkeypatch, capsys):
    model = parse_model("g (float[n, 32] x) => (y) { t = Transpose(w)  y = MatMul(x, t) }")
    model.graph.initializer.append(numpy_helper.from_array(np.tri(32, dtype=np.float32), "w"))
    monkeypatch.chdir(tmp_path)
    save(model, "m.onnx")
    (tmp_path / "out.onnx.data").write_bytes(b"another model's")
    for _ in range(2):
        assert (
            onnxslim.main(["m.onnx", "out.onnx", "--save-as-external-data", "--model-check"]) == 0
        )
    assert {path.name for path in tmp_path.glob("*.data")} == {"out.onnx.data", "out.onnx.1.data"}
    assert_same_results(onnx.load("out.onnx"), model, {"n": 2})
    assert onnxslim.main(["out.onnx", "out.onnx.1.data"]) == 2
    assert "external data" in capsys.readouterr().err

    assert onnxslim.main(["m.onnx", "--inspect", "--dump-to-disk"]) == 0
    with open("m.onnx_model_info.csv", newline="") as file:
        assert list(csv.reader(file))[2][1:3] == ["MatMul", "float32"]
