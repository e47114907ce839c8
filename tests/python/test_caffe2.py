"""Caffe2 nets, written here in protobuf's wire format."""

import struct

import pytest

from support import run, run_json

LIMITS = ("--max-batch-size", 20, "--max-seq-size", 1000)
UINT8 = 6  # In Caffe2's numbering.


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def argument(name, value):
    if isinstance(value, list):
        return field(1, name) + field(5 if value and isinstance(value[0], float) else 6, value)
    return field(1, name) + field({float: 2, int: 3, str: 4}[type(value)], value)


def op(kind, inputs, outputs="y", **arguments):
    blobs = field(1, inputs.split()) + field(2, outputs.split())
    return blobs + field(4, kind) + field(5, [argument(*item) for item in arguments.items()])


def fill(name, *shape, dtype=None):
    if dtype is None:
        return op("XavierFill", "", name, shape=list(shape))
    return op("ConstantFill", "", name, shape=list(shape), dtype=dtype)


@pytest.fixture
def nets(workdir):
    """Writes a predict net and an init net, and gives the words that name them."""

    def write(operators, fills=(), inputs=""):
        predict = field(1, "predict") + field(2, list(operators)) + field(7, inputs.split())
        (workdir / "predict.pb").write_bytes(predict)
        (workdir / "init.pb").write_bytes(field(1, "init") + field(2, list(fills)))
        return ["predict.pb", "--init", "init.pb"]

    return write


def bounded(report, name):
    value = report["values"][name]
    return value["dtype"], value["max_shape"], value["dim_kinds"]


@pytest.mark.parametrize(
    ("form", "dtype", "width"),
    [("", None, 58), ("Fused8BitRowwise", UINT8, 50), ("Fused4BitRowwise", UINT8, 108)],
)
@pytest.mark.parametrize("weights", ["", "weights"])
def test_lookups_bound_their_own_inputs(nets, form, dtype, width, weights):
    kind = f"SparseLengths{'Weighted' if weights else ''}Sum{form}"
    lookup = op(kind, f"table {weights} indices lengths")
    report = run_json("bound", *nets([lookup], [fill("table", 500, 58, dtype=dtype)]), *LIMITS)
    assert bounded(report, "y") == ("float32", [20, width], ["batch", "constant"])
    assert bounded(report, "indices") == ("int64", [1000], ["seq"])
    assert bounded(report, "lengths") == ("int32", [20], ["batch"])
    assert not weights or bounded(report, "weights") == ("float32", [1000], ["seq"])


def test_lengths_range_fill(nets):
    report = run_json("bound", *nets([op("LengthsRangeFill", "lengths")]), *LIMITS)
    assert bounded(report, "y") == ("int32", [1000], ["seq"])
    assert bounded(report, "lengths") == ("int32", [20], ["batch"])


@pytest.mark.parametrize(("kind", "weight"), [("FC", (16, 64)), ("FCTransposed", (64, 16))])
def test_a_layer_deduces_its_input(nets, kind, weight):
    words = nets([op(kind, "x w b")], [fill("w", *weight), fill("b", 16)])
    report = run_json("infer", *words)
    assert (report.shape("x"), report.shape("y")) == (["batch", 64], ["batch", 16])
    assert bounded(run_json("bound", *words, *LIMITS), "y")[1] == [20, 16]


def test_a_layer_refuses_a_wrong_input(nets):
    words = nets([op("FC", "x w b")], [fill("w", 16, 64), fill("b", 16)])
    error = run("infer", *words, "--input", "x=[batch, 63]", status=1).stderr
    assert '"x" [batch, 63] does not fit the weight "w" [16, 64]' in error


def test_stacking_fills_in_unknown_inputs(nets):
    words = nets([op("Concat", "a b c", "y info", axis=1, add_axis=1)])
    report = run_json("bound", *words, "--input", "b=[batch, 7]", *LIMITS)
    assert bounded(report, "a") == ("float32", [20, 7], ["batch", "constant"])
    assert bounded(report, "y")[1] == [20, 3, 7]
    assert bounded(report, "info") == ("int32", [3], ["constant"])


@pytest.mark.parametrize(("second", "what"), [("[3, 5]", "sizes"), ("[2, 5, 1]", "ranks")])
def test_a_concat_mismatch_names_both_inputs(nets, second, what):
    words = nets([op("Concat", "a b", "y info")])
    error = run("bound", *words, "--input", "a=[2, 4]", "--input", f"b={second}", status=1).stderr
    assert f'{what} differ: "a" is [2, 4], and "b" is {second}' in error


def test_an_unknown_input_skips_only_its_readers(nets):
    operators = [op("Concat", "a b", "joined info"), op("Mystery", "a", "odd"), op("Relu", "a")]
    report = run_json("bound", *nets(operators), "--input", "a=[batch, 4]", *LIMITS)
    assert report["values"]["joined"]["max_shape"] is None
    assert report["values"]["odd"]["max_shape"] is None
    assert bounded(report, "y")[1] == [20, 4]
    warnings = "\n".join(report["warnings"])
    assert 'the shape of "b" is unknown' in warnings
    assert "Mystery" in warnings


def test_one_unknown_output_leaves_the_others(nets):
    words = nets([op("Reshape", "x target", "y old")])
    report = run_json("bound", *words, "--input", "x=[2, 3]", "--input", "target=int64[n]")
    assert report["values"]["y"]["max_shape"] is None
    assert bounded(report, "old") == ("int64", [2], ["constant"])


def test_an_overwritten_blob_is_one_buffer(nets):
    words = nets([op("Relu", "x"), op("Tanh", "y"), op("Sigmoid", "y")])
    report = run_json("bound", *words, "--input", "x=[batch, 16]", *LIMITS)
    assert report["arena_bytes"] == report["values"]["y"]["max_bytes"] == 20 * 16 * 4


def test_one_blob_with_two_bounds_is_an_error(nets):
    words = [*nets([op("Relu", "x"), op("Transpose", "y")]), "--input", "x=[batch, 16]", *LIMITS]
    error = run("bound", *words, status=1).stderr
    assert 'blob "y" is bounded in two different ways' in error
    assert "[20, 16]" in error and "[16, 20]" in error
    assert run_json("infer", *words).shape("y") == [16, "batch"]


def test_one_input_as_indices_and_as_lengths_is_an_error(nets):
    words = nets([op("SparseLengthsSum", "table both both")], [fill("table", 5, 8)])
    assert "bounded in two different ways" in run("bound", *words, *LIMITS, status=1).stderr


IMAGE = "[n, 4, 11, 14]"


@pytest.mark.parametrize(
    ("operator", "inputs", "shape"),
    [
        (op("Add", "a b"), ["[n, 1, 3]", "[5, 1]"], ["n", 5, 3]),
        (op("Mul", "a b", broadcast=1, axis=1), ["[n, 5, 3]", "[5]"], ["n", 5, 3]),
        (op("BatchMatMul", "a b", trans_b=1), ["[n, 2, 3]", "[n, 5, 3]"], ["n", 2, 5]),
        (op("MatMul", "a b", trans_a=1), ["[3, n]", "[3, 5]"], ["n", 5]),
        (op("Flatten", "a", axis=2), ["[n, 2, 3]"], ["2*n", 3]),
        (op("Transpose", "a", axes=[1, 2, 0]), ["[n, 2, 3]"], [2, 3, "n"]),
        (op("NCHW2NHWC", "a"), [IMAGE], ["n", 11, 14, 4]),
        (op("NHWC2NCHW", "a"), [IMAGE], ["n", 14, 4, 11]),
        (op("Gather", "a b"), ["[9, 4]", "int64[n, 2]"], ["n", 2, 4]),
        (op("BatchGather", "a b"), ["[n, 9, 4]", "int64[2]"], ["n", 2, 4]),
        (op("Split", "a", "z y", split=[1, 5]), ["[n, 6]"], ["n", 5]),
        (op("Split", "a", "z y", order="NHWC"), [IMAGE], ["n", 4, 11, 7]),
        (op("Concat", "a b", "y info"), ["[n, 2]", "[n, 3]"], ["n", 5]),
        (op("Concat", "a b", "y info", add_axis=1), ["[n, 2]", "[n, 2]"], ["n", 4]),
        (op("Tile", "a", tiles=3, axis=1), ["[n, 2]"], ["n", 6]),
        (op("Reshape", "a", "y old", shape=[-1, 0, 2]), ["[n, 5, 4]"], ["2*n", 5, 2]),
        (op("Slice", "a", starts=[0, 1], ends=[-1, -2]), ["[n, 6]"], ["n", 4]),
        (op("FloatToFused8BitRowwiseQuantized", "a"), ["[n, 6]"], ["n", 14]),
        (op("ConstantFill", "a", extra_shape=[2]), ["[n]"], ["n", 2]),
        (op("Conv", "a b", kernel=3, stride=2, pad=1), [IMAGE, "[8, 4, 3, 3]"], ["n", 8, 6, 7]),
        (
            op("Conv", "a b", kernels=[3, 1], dilations=[2, 1], group=2),
            [IMAGE, "[8, 2, 3, 1]"],
            ["n", 8, 7, 14],
        ),
        (op("Conv", "a b", kernel=3, order="NHWC"), [IMAGE, "[8, 3, 3, 14]"], ["n", 2, 9, 8]),
        (op("MaxPool", "a", kernel=3, pad_t=1), [IMAGE], ["n", 4, 9, 12]),
        (op("MaxPool", "a", kernel=3, stride=2, legacy_pad=1), [IMAGE], ["n", 4, 5, 6]),
        (op("MaxPool", "a", kernel=3, stride=2, legacy_pad=2), [IMAGE], ["n", 4, 6, 7]),
        (op("MaxPool", "a", kernel=3, stride=2, legacy_pad=3), [IMAGE], ["n", 4, 5, 7]),
        (op("AveragePool", "a", global_pooling=1), [IMAGE], ["n", 4, 1, 1]),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_operator(nets, operator, inputs, shape):
    specs = [f"--input={name}={spec}" for name, spec in zip("ab", inputs)]
    assert run_json("infer", *nets([operator]), *specs).shape("y") == shape


def test_given_values_steer_a_shape(nets):
    target = op("GivenTensorInt64Fill", "", "target", shape=[2], values=[-1, 3])
    words = nets([op("Reshape", "x target", "y old")], [target])
    assert run_json("infer", *words, "--input", "x=[batch, 6]").shape("y") == ["2*batch", 3]


def test_a_placeholder_fill_is_only_a_default(nets):
    words = nets([op("Relu", "x")], [op("ConstantFill", "", "x", shape=[1])], inputs="x")
    assert run_json("infer", *words).shape("y") == [1]
    assert run_json("infer", *words, "--input", "x=[batch, 3]").shape("y") == ["batch", 3]


def test_missing_and_swapped_nets(nets):
    nets([op("FC", "x w b")], [fill("w", 16, 64), fill("b", 16)])
    assert "the init net is missing" in run("bound", "predict.pb", *LIMITS, status=2).stderr
    assert "swapped" in run("bound", "init.pb", "--init", "predict.pb", status=2).stderr
    assert "looks like an init net" in run("infer", "init.pb").stderr
    assert "absent.pb" in run("bound", "predict.pb", "--init", "absent.pb", status=2).stderr


def test_an_empty_range(nets):
    words = nets([op("LengthsRangeFill", "lengths")])
    assert "empty" in run("bound", *words, *LIMITS, "--dim", "batch=21..", status=2).stderr


def test_every_truncation_is_read_or_refused(nets, workdir):
    words = nets([op("FC", "x w b", axis=1)], [fill("w", 16, 64), fill("b", 16)])
    whole = (workdir / "predict.pb").read_bytes()
    for size in range(len(whole)):
        (workdir / "predict.pb").write_bytes(whole[:size])
        assert "predict.pb" in run("bound", *words, status=2).stderr
