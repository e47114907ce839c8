import copy
import gc
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest

import shapec
import support
from support import node_model, parse_model, save

CACHE = """
g (float[batch, seq, 8] x, float[batch, past, 8] cache) => (joined, pairs)
<int64[3] shape = {0, -1, 16}>
{
    [join] joined = Concat <axis = 1> (cache, x)
    [pair] pairs = Reshape (x, shape)
    [find] found = NonZero (x)
}
"""


@pytest.fixture
def analysis():
    return shapec.infer(parse_model(CACHE), dims={"batch": (1, 8)})


def test_every_kind_of_source_gives_the_programs_answer(workdir):
    path = save(CACHE, "model.onnx")
    data = path.read_bytes()
    expected = support.infer(path)
    for source in (path, "model.onnx", data, bytearray(data), memoryview(data), onnx.load(path)):
        assert shapec.infer(source).to_dict() == expected
    assert f"{shapec.infer('model.onnx')}\n" == support.run("infer", "model.onnx").stdout


def test_values_symbols_and_conditions(analysis):
    joined = analysis.values["joined"]
    assert (joined.kind, joined.dtype, joined.node) == ("tensor", "float32", "join")
    assert repr(joined) == "joined: float32[batch, past + seq, 8]"
    assert repr(joined.shape) == "(batch, past + seq, 8)"
    assert [value.name for value in analysis.inputs] == ["x", "cache"]
    assert analysis.outputs[0] == joined
    assert analysis.values.keys() == {"x", "cache", "shape", "joined", "pairs", "found"}
    assert "absent" not in analysis.values

    batch = analysis.symbols["batch"]
    assert (batch.kind, batch.min, batch.max, batch.node) == ("input", 1, 8, None)
    count = analysis.symbols[str(analysis.values["found"].shape[1])]
    assert (count.kind, count.max, count.node) == ("data", "8*batch*seq", "find")

    (even,) = analysis.requires
    assert (even, even.node) == ("seq % 2 == 0", "pair")
    assert even.evaluate(seq=4) and not even.evaluate({"seq": np.int64(5)})
    assert (analysis.format, analysis.unknown_count, analysis.warnings) == ("onnx", 0, [])


def test_sizes_do_arithmetic(analysis):
    batch, total, width = analysis.values["joined"].shape
    assert type(width) is int
    assert str(2 * total - analysis.size("past") * 2) == "2*seq"
    assert type(total - total) is int
    assert f"{(total + 3) // 4 // 2:>25}" == "    (past + seq + 3) // 8"
    sizes = {"batch": 3, "past": 5, "seq": 2}
    for formula, value in [
        (10 - total, 3), (100 // batch, 33), (100 % batch, 1), (-total % 4, 1), (1 + total, 8),
        (abs(batch - total), 4), (total.min(batch), 3), (total.max("4*batch"), 12),
        (total**2, 49), (divmod(total, batch)[1], 1),
    ]:  # fmt: skip
        assert formula.evaluate(sizes) == value
    assert analysis.values["joined"].shape.evaluate(sizes, seq=4) == (3, 9, 8)
    assert analysis.values["joined"].shape[1:].evaluate(past=1, seq=2) == (3, 8)
    with pytest.raises(shapec.UsageError, match="past"):
        total.evaluate(seq=1)
    with pytest.raises(ZeroDivisionError):
        total // 0
    with pytest.raises(TypeError):
        total + 1.5


def test_sizes_compare(analysis):
    shape = analysis.values["joined"].shape
    batch, total, _ = shape
    assert shape == ("batch", "seq + past", 8) == copy.deepcopy(shape)
    assert shape == shapec.infer(parse_model(CACHE)).values["joined"].shape
    assert total != batch and total != "no such symbol" and total != 2**70 and total != 0.5
    assert {total: "found"}[analysis.size("seq + past")] == "found"
    assert batch and batch <= 8 and not batch > 8 and total >= analysis.size("past")

    large = total > 100
    assert large.prove() is None
    assert (large | ~large).prove() is True
    assert (large & "past + seq < 5").prove() is False
    assert analysis.prove("seq != 3") is True
    with pytest.raises(shapec.UndecidedError, match="past"):
        bool(large)


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"dims": {"n": 5}}, "float32[5, 3]"),
        ({"dims": {"n": range(4, 5)}}, "float32[4, 3]"),
        ({"dims": {"n": [None, 0]}}, "float32[0, 3]"),
        ({"assume": "n == 7"}, "float32[7, 3]"),
        ({"assume": ["n > 1", "n < 3"]}, "float32[2, 3]"),
        ({"inputs": {"x0": "int32[k]"}}, "int32[k]"),
        ({"inputs": {"x0": ("k", 2)}}, "float32[k, 2]"),
        ({"inputs": {"x0": np.zeros((2, 5), np.uint8)}}, "uint8[2, 5]"),
        ({"inputs": {"x0": np.zeros(2, ">i4")}}, "int32[2]"),
        ({"dims": None, "inputs": None, "assume": None, "max_seq_size": None}, "float32[n, 3]"),
    ],
)
def test_options(options, expected):
    assert shapec.infer(node_model("Identity", "[n, 3]"), **options).values["y0"].text == expected


def test_inputs_may_be_values_and_initializers_frozen():
    model = "g (int64 n, int64 one = {1}) => (y) <int64 zero = {0}> { y = Range(zero, n, one) }"
    analysis = shapec.infer(parse_model(model), inputs={"n": 3}, freeze_initializers=True)
    assert analysis.values["y"].shape == (3,)


@pytest.mark.parametrize(
    "model, options, error, words",
    [
        (3, {}, TypeError, "not int"),
        (None, {}, TypeError, "NoneType"),
        (onnx.GraphProto(), {}, TypeError, "GraphProto"),
        (CACHE, {"dim": {}}, TypeError, "'dim'; the options are .*dims"),
        (CACHE, {"dims": ["seq"]}, TypeError, "mapping"),
        (CACHE, {"dims": {"seq": "1..5"}}, TypeError, "low, high"),
        (CACHE, {"dims": {"seq": (1.5, 3)}}, TypeError, "float"),
        (CACHE, {"dims": {3: 3}}, TypeError, "str"),
        (CACHE, {"inputs": {"x": object()}}, TypeError, "object"),
        (CACHE, {"inputs": {"x": ([1], 2, 8)}}, TypeError, "list"),
        (CACHE, {"assume": [3]}, TypeError, "str"),
        (CACHE, {"dims": {"seq": range(0, 9, 2)}}, shapec.UsageError, "step"),
        (CACHE, {"dims": {"sqe": 1}}, shapec.UsageError, "(?s)sqe.*seq"),
        (CACHE, {"assume": "seq >"}, shapec.UsageError, r"\^"),
        (CACHE, {"dims": {"seq": 3, "batch": 1}}, shapec.ConflictError, "pair"),
        ("absent.onnx", {}, shapec.FileError, "absent.onnx.*No such file"),
        (b"", {}, shapec.MalformedError, "empty"),
        (b"\x08\x08\x3a\x7f", {}, shapec.MalformedError, "<bytes>"),
    ],
)
def test_bad_input(model, options, error, words):
    with pytest.raises(error, match=words):
        shapec.infer(parse_model(model) if model is CACHE else model, **options)


def test_unknown_operator_is_a_warning():
    analysis = shapec.infer(node_model("Mystery", "[n]", domain="acme"))
    assert analysis.values["y0"].shape is None
    assert analysis.unknown_count == 1
    assert "Mystery" in analysis.warnings[0]


def test_names_need_not_be_text():
    data = parse_model(CACHE).SerializeToString().replace(b"found", b"f\xff\x00nd")
    assert shapec.infer(data).values["f\\xff\x00nd"].dtype == "int64"


def test_annotated_model_three_ways(analysis, workdir):
    analysis.save("out.onnx")
    model = analysis.to_onnx()
    assert onnx.load("out.onnx") == onnx.load_from_string(analysis.to_bytes()) == model
    assert shapec.infer("out.onnx").to_onnx().graph.output == model.graph.output
    assert model.graph.output[0].type.tensor_type.shape.dim[1].dim_param == "past + seq"


def test_sizes_outlive_their_analysis_and_its_bytes():
    shape = shapec.infer(parse_model(CACHE).SerializeToString()).values["joined"].shape
    gc.collect()
    assert str(shape[1] + 1) == "past + seq + 1"


def test_overwriting_an_analysed_file_is_an_error_and_no_crash(workdir):
    path = save(CACHE, "model.onnx")
    analysis = shapec.infer(path)
    analysis.save(path)  # This renames, which leaves the mapped file whole.
    assert "joined" in analysis.values

    analysis = shapec.infer(path)
    path.write_bytes(b"")
    with pytest.raises(shapec.FileError, match="overwritten"):
        analysis.to_dict()


@pytest.mark.release_only
def test_repeated_calls_do_not_leak():
    data = parse_model(CACHE).SerializeToString()

    def resident_pages_after(rounds):
        for _ in range(rounds):
            analysis = shapec.infer(data, assume="seq > 1")
            assert analysis.symbols and analysis.requires and analysis.outputs and str(analysis)
            assert analysis.to_bytes() and analysis.size("seq + 1").evaluate(seq=1)
            with pytest.raises(shapec.Error):
                shapec.infer(data, dims={"absent": 1})
        gc.collect()
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]), sys.getallocatedblocks()

    before, after = resident_pages_after(200), resident_pages_after(2000)
    assert (after[0] - before[0]) * os.sysconf("SC_PAGE_SIZE") < 1 << 20
    assert after[1] - before[1] < 500


def test_import_needs_no_other_package(workdir):
    script = """
import sys, shapec, shapec.onnxruntime
shapec.onnx.infer_shapes(open("model.onnx", "rb").read())
print(shapec.infer("model.onnx").outputs[0], shapec.passes.PassManager()(1))
assert not {"onnx", "torch", "numpy", "onnxruntime"} & sys.modules.keys()
"""
    save(CACHE, "model.onnx")
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "joined: float32[batch, past + seq, 8] 1\n"


@pytest.mark.parametrize("words", [["--version"], ["infer", "model.onnx"], ["infer", "é.onnx"]])
def test_command_is_the_program(workdir, words):
    save(CACHE, "model.onnx")
    ours = subprocess.run([sys.executable, "-m", "shapec", *words], capture_output=True, text=True)
    program = support.run(*words, status=ours.returncode)
    assert (ours.stdout, ours.stderr) == (program.stdout, program.stderr)
