"""The shapes and conditions of single ONNX operators, at their corners."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from support import assert_agrees_with_runtime, evaluate, grid, infer, infer_error, node_model

END = 2**63 - 1
ML = {"domain": "ai.onnx.ml"}
NOTHING = np.zeros(0, np.float32)


def case(op, *arguments, gives, **options):
    return pytest.param(node_model(op, *arguments, **options), gives, id=f"{op}-{gives}")


def pool(op, gives, kernel, stride, **options):
    return case(op, "[1, 1, n]", kernel_shape=[kernel], strides=[stride], gives=gives, **options)


def transposed(gives, kernel, stride, **options):
    weight = f"[1, 1, {kernel}]"
    return case("ConvTranspose", "[1, 1, n]", weight, strides=[stride], gives=gives, **options)


def assert_gives(report, gives, runs):
    """`gives` spells the shapes of y0, y1, ... in Python, with a semicolon between them."""
    for sizes in runs:
        if all(evaluate(condition, sizes) for condition in report.requires + report.assumes):
            for index, expected in enumerate(gives.split(";")):
                shape = [evaluate(size, sizes) for size in report.shape(f"y{index}")]
                assert shape == evaluate(f"[{expected}]", sizes), sizes


RUNNABLE = [
    case("DeformConv", "[1, 1, n, 1]", "[1, 1, 2, 1]", "[1, 4, m, 1]", gives="1, 1, n - 1, 1"),
    case("Slice", "[n]", [1], [-1], gives="max(n - 2, 0)"),
    case("Slice", "[n]", [-3], [END], gives="min(n, 3)"),
    case("Slice", "[n]", [END], [-END], [0], [-2], gives="(n + 1) // 2"),
    case("Slice", "[n]", [3], [END], [0], [-1], gives="min(n, 4)"),
    case("Slice", "[n]", [-20], [-END], [0], [-1], gives="min(n, 1)"),
    case("Slice", "[n]", starts=[1], ends=[4], axes=[0], opset=9, gives="max(0, min(n, 4) - 1)"),
    case("Split", "[n]", num_outputs=2, outputs=2, gives="(n + 1) // 2; n // 2"),
    case("Split", "[n]", num_outputs=4, outputs=4, gives="(n + 3) // 4"),
    case("Split", "[n]", outputs=3, opset=13, gives="n // 3; n // 3; n // 3"),
    case("Split", "[n, m]", split=[2, 3], axis=1, outputs=2, opset=11, gives="n, 2; n, 3"),
    case("Concat", "[n, 2]", "[m, 2]", axis=0, gives="n + m, 2"),
    case("Concat", "[0, m]", "[n, 3]", "[1, 3]", axis=0, gives="n + 1, 3"),
    case("Pad", "[n]", [-3, 1], gives="n - 2"),
    case("Pad", "[n]", [2, 1], mode="reflect", gives="n + 3"),
    case("Pad", "[n, m]", [1, 0], None, [-1], mode="edge", gives="n, m + 1"),
    case("Pad", "[n]", pads=[1, 2], opset=10, gives="n + 3"),
    case("Reshape", "[n, m, 2]", [0, -1], gives="n, 2*m"),
    case("Reshape", "[n]", [-1, 4], gives="n // 4, 4"),
    case("Flatten", "[n, m, 2]", axis=-1, gives="n*m, 2"),
    case("Expand", "[n, 1]", [2, 1, 3], gives="2, n, 3"),
    case("Tile", "[n, m]", [0, 2], gives="0, 2*m"),
    case("Squeeze", "[n, m]", [1], gives="n"),
    case("SpaceToDepth", "[1, 1, n, m]", blocksize=2, gives="1, 4, n // 2, m // 2"),
    case("DepthToSpace", "[1, n, m, 1]", blocksize=2, gives="1, n // 4, 2*m, 2"),
    case("Add", "[n]", "[m]", gives="m if n == 1 else n"),
    case("PRelu", "[1]", "[n]", gives="n"),
    case("Gather", "[n, m]", [[-3, 1]], gives="1, 2, m"),
    case("GatherND", "[n, m, 2]", [[2, -4]], gives="1, 2"),
    case("ScatterND", "[n, m]", [[2]], "[1, 3]", gives="n, 3"),
    case("TopK", "[n, m]", [3], axis=0, outputs=2, gives="3, m; 3, m"),
    case("ReduceMax", "[n, m]", [0], gives="1, m"),
    case("ReduceSum", "[n, m]", noop_with_empty_axes=1, gives="n, m"),
    case("ArgMax", "[n, m]", keepdims=0, gives="m"),
    case("Det", "[2, n, m]", gives="2"),
    case("Conv", "[1, 1, n]", "[2, 1, 3]", strides=[2], dilations=[2], gives="1, 2, (n - 3) // 2"),
    case("Conv", "[1, m, n]", "[2, 1, 3]", group=2, auto_pad="SAME_LOWER", gives="1, 2, n"),
    transposed("1, 1, 2*n", 3, 2, auto_pad="SAME_UPPER", output_padding=[1]),
    transposed("1, 1, 3*n - 2", 1, 3, auto_pad="SAME_UPPER"),
    transposed("1, 1, 2*n - 3", 3, 2, pads=[2, 3], output_padding=[1]),
    pool("MaxPool", "1, 1, (n + 1) // 2", 1, 2, ceil_mode=1),
    pool("MaxPool", "1, 1, n // 2", 3, 2, ceil_mode=1),
    pool("AveragePool", "1, 1, (n + 2) // 3", 3, 3, auto_pad="SAME_UPPER"),
    pool("MaxPool", "1, 1, (n - 1) // 2", 3, 2, auto_pad="SAME_UPPER", dilations=[2]),
    case("MaxPool", "[n, 1, 2]", kernel_shape=[3], strides=[2], gives="n, 1, 1"),
    case("GlobalAveragePool", "[n, 2, m]", gives="n, 2, 1"),
    case("Resize", "[n, m]", None, [0.5, 1.5], gives="n // 2, 3*m // 2"),
    case("Resize", "[n, m]", NOTHING, NOTHING, [2, 3], opset=11, gives="2, 3"),
    case("Upsample", "[n, m]", scales=[1.0, 2.0], opset=7, gives="n, 2*m"),
    case("Range", 0.1, 1.1, 0.5, gives="3"),
    case("LayerNormalization", "[n, 3]", "[m]", outputs=3, gives="n, 3; n, 1; n, 1"),
    case("STFT", "[1, n, 1]", 2, None, 4, gives="1, n // 2 - 1, 3, 2"),
    case("OneHotEncoder", "int64[n, m]", cats_int64s=[0, 1, 2], **ML, gives="n, m, 3"),
    case("CategoryMapper", "int64[n]", cats_int64s=[0], cats_strings=["a"], **ML, gives="n"),
    case("LinearRegressor", "[n, 1]", coefficients=[1.0, 2.0], targets=2, **ML, gives="n, 2"),
    case(
        "SVMRegressor",
        "[n, 1]",
        coefficients=[1.0],
        rho=[0.0],
        kernel_params=[1.0] * 3,
        **ML,
        gives="n, 1",
    ),
    case(
        "LinearClassifier",
        "[n, 1]",
        coefficients=[1.0],
        intercepts=[0.0],
        classlabels_strings=["a", "b"],
        outputs=2,
        **ML,
        gives="n; n, 2",
    ),
    case(
        "SVMClassifier",
        "[n, 1]",
        coefficients=[1.0] * 12,
        support_vectors=[1.0] * 4,
        vectors_per_class=[1] * 4,
        rho=[0.0] * 6,
        kernel_params=[1.0] * 3,
        classlabels_ints=[0, 1, 2, 3],
        outputs=2,
        **ML,
        gives="n; n, 6",
    ),
]


@pytest.mark.parametrize(("model", "gives"), RUNNABLE)
def test_shapes_and_conditions_agree_with_the_runtime(model, gives):
    runs = grid(n=range(10), m=range(7))
    assert_gives(assert_agrees_with_runtime(model, runs), gives, runs)


# ONNX Runtime does not load these, or crashes on their empty inputs.
SPECIFIED = [
    case("Add", "[n, 3, m]", "[3]", broadcast=1, axis=1, opset=6, gives="n, 3, m"),
    case("Cast", "[n]", to="INT64", opset=5, gives="n"),
    case("Concat", "[n, m]", "[n, 2]", opset=3, gives="n, m + 2"),
    case("Pad", "[n]", paddings=[1, 2], opset=1, gives="n + 3"),
    case("Reshape", "[n, 4]", shape=[-1, 2], opset=4, gives="2*n, 2"),
    case("Tile", "[n, m]", 3.0, 1.0, opset=5, gives="n, 3*m"),
    case("TopK", "[n, 5]", k=2, outputs=2, opset=9, gives="n, 2; n, 2"),
    case(
        "Upsample",
        "[1, 1, n, m]",
        height_scale=2.0,
        width_scale=3.0,
        opset=6,
        gives="1, 1, 2*n, 3*m",
    ),
    case(
        "RNN",
        "[n, m, 3]",
        "[1, 2, 3]",
        "[1, 2, 2]",
        layout=1,
        outputs=2,
        gives="n, m, 1, 2; n, 1, 2",
    ),
    case("MaxRoiPool", "[1, n, 9, 9]", "[m, 5]", pooled_shape=[2, 3], gives="m, n, 2, 3"),
    case("FeatureVectorizer", "[n, 3]", "[n, 2]", inputdimensions=[3, 2], **ML, gives="n, 5"),
    case("Gemm", "[3]", "[3, m]", gives="1, m"),
    case("Multinomial", "[n, m]", sample_size=4, gives="n, 4"),
    case("GRU", "[n, m, 3]", "[1, 6, 3]", "[1, 6, 2]", hidden_size=2, gives="n, 1, m, 2"),
    case("RandomNormal", shape=[2, 3], gives="2, 3"),
    case("Constant", value_floats=[1.0, 2.0], gives="2"),
    case("Constant", value_strings=["a"], gives="1"),
    case("Gradient", "[n]", "[m]", xs=["x0"], y="x1", domain="ai.onnx.preview.training", gives="n"),
    case("TreeEnsembleRegressor", "[n, m]", n_targets=2, **ML, gives="n, 2"),
    case(
        "TreeEnsembleClassifier", "[m]", classlabels_int64s=[1, 2], outputs=2, **ML, gives="1; 1, 2"
    ),
]


@pytest.mark.parametrize(("model", "gives"), SPECIFIED)
def test_shapes_follow_the_specification(model, gives):
    assert_gives(infer(model), gives, grid(n=[1, 4], m=[2, 3]))


def cast_input(model):
    """Makes the second input come from floats. An input of one integer would be a symbol itself."""
    model.graph.node[0].input[1] = "integers"
    model.graph.node.insert(0, helper.make_node("Cast", ["x1"], ["integers"], to=TensorProto.INT64))
    return model


@pytest.mark.parametrize(
    ("model", "axis", "least", "most"),
    [
        (node_model("NonZero", "[n, 4]"), 1, "0", "4*n"),
        (node_model("Unique", "[n, m]", outputs=4), 0, "min(n*m, 1)", "n*m"),
        (node_model("Unique", "[n, m]", axis=1), 1, "min(m, 1)", "m"),
        (node_model("Compress", "[n]", "bool[m]"), 0, "0", "min(n, m)"),
        (cast_input(node_model("TopK", "[n]", "[1]", outputs=2)), 0, "0", "n"),
        (cast_input(node_model("Slice", "[n]", "[1]", [5])), 0, "0", "n"),
        (node_model("Slice", "[n, m]", [0], [1], "int64[1]"), 1, "0", "m"),
        (node_model("Split", "[n]", "int64[2]", outputs=2), 0, "0", "n"),
        (node_model("NonMaxSuppression", "[1, n, 4]", "[1, m, n]", [3]), 0, "0", "m*min(n, 3)"),
        (node_model("ReduceSum", "[n, m]", "int64[1]"), 0, "min(n, 1)", "max(n, 1)"),
    ],
)
def test_a_size_from_data_is_a_symbol_with_tight_bounds(model, axis, least, most):
    report = infer(model)
    symbol = report["symbols"][report.shape("y0")[axis]]
    assert symbol["kind"] == "data"
    for sizes in grid(n=[0, 1, 5], m=[0, 1, 2]):
        assert evaluate(symbol["min"], sizes) == evaluate(least, sizes)
        assert evaluate(symbol["max"], sizes) == evaluate(most, sizes)


@pytest.mark.parametrize(
    ("model", "rank"),
    [
        (node_model("Squeeze", "[n, m]", "int64[1]"), 1),
        (node_model("Unsqueeze", "[n]", "int64[2]"), 3),
        (node_model("ReduceSum", "[n, m]", "int64[1]", keepdims=0), 1),
        (node_model("Reshape", "[n]", "int64[3]"), 3),
        (node_model("Expand", "[n]", "int64[2]"), 2),
        (node_model("Tile", "[n, m]", "int64[k]"), 2),
        (node_model("Pad", "[n, m]", "int64[k]"), 2),
        (node_model("Pad", "[n, m]", [1, 1], None, "int64[1]"), 2),
        (node_model("Resize", "[n, m]", None, "[k]"), 2),
        (node_model("Resize", "[n, m]", None, None, "int64[2]"), 2),
        (node_model("DFT", "[n, m, 1]", None, "int64[]", onesided=1), 3),
        (node_model("Range", "[]", "[]", "[]"), 1),
    ],
)
def test_arguments_from_data_keep_the_rank(model, rank):
    assert len(infer(model).shape("y0")) == rank


def test_maps_become_tensors():
    node = node_model("DictVectorizer", "[1]", string_vocabulary=["a", "b"], **ML)
    values = helper.make_tensor_type_proto(TensorProto.DOUBLE, [])
    node.graph.input[0].type.CopyFrom(helper.make_map_type_proto(TensorProto.STRING, values))
    assert (infer(node).dtype("y0"), infer(node).shape("y0")) == ("float64", [1, 2])

    cast = node_model("CastMap", "[1]", map_form="SPARSE", max_map=5, cast_to="TO_INT64", **ML)
    cast.graph.input[0].type.CopyFrom(helper.make_map_type_proto(TensorProto.INT64, values))
    assert (infer(cast).dtype("y0"), infer(cast).shape("y0")) == ("int64", [1, 5])


def test_zip_map_gives_one_map_for_each_row():
    model = node_model("ZipMap", "[n, 2]", classlabels_int64s=[0, 1], **ML)
    assert infer(model)["values"]["y0"]["length"] == "n"


@pytest.mark.parametrize(
    ("model", "status", "message"),
    [
        (node_model("Concat", "[n]", "[m]"), 2, '"axis"'),
        (node_model("Concat", "[n]", "[m]", axis=0.5), 2, '"axis"'),
        (node_model("Concat", "[n]", "[m]", axis=1), 1, "axis 1"),
        (node_model("Concat", "[n, 2]", "[m, 3]", axis=0), 1, "differ"),
        (node_model("Add", "[n]"), 2, "input"),
        (node_model("Add", "[n]", "int64[n]"), 1, "float32 and int64"),
        (node_model("Cast", "[n]", to=-1), 2, "no element type"),
        (node_model("Constant"), 2, '"value"'),
        (node_model("Conv", "[1, 1, n]", "[1, 1, 3]", strides=[1, 1]), 2, '"strides" needs 1'),
        (node_model("Conv", "[1, 1, n]", "[1, 1, 3]", auto_pad="SAME"), 2, "one of NOTSET, VALID"),
        (node_model("Conv", "[1, 1, n]", "[1, 1, 3]", group=0), 2, "must be positive"),
        (node_model("GatherND", "[n]", [[0, 0]]), 1, "names 2 axes"),
        (node_model("Pad", "[n]", [1, 1, 1]), 1, "needs 2 pads"),
        (node_model("Range", 0.0, 1.0, 0.0), 1, "step is 0"),
        (node_model("ReduceSum", "[n]", keepdims=2), 2, "must be 0 or 1"),
        (node_model("Resize", "[n]"), 2, "either scales or sizes"),
        (node_model("Resize", "[n]", None, [-1.0]), 1, "must be positive"),
        (node_model("Slice", "[n]", [0, 0], [1, 1], [0, -1]), 1, "listed twice"),
        (node_model("Slice", "[n]", [0], [1, 1]), 1, "needs 1 ends"),
        (node_model("Split", "[n]", num_outputs=3, outputs=2), 2, '"num_outputs" is 3'),
        (node_model("SequenceLength", "[n]"), 1, "must be a sequence"),
    ],
)
def test_a_bad_node_is_named(model, status, message):
    error = infer_error(model, status=status)
    assert '"node"' in error
    assert message in error
