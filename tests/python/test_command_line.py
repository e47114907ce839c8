"""What all commands share, and the views of `shapec infer`."""

import os
import pty
import re
import subprocess
import time
from pathlib import Path

import onnx
import pytest
from onnx import helper

from support import ROOT, SHAPEC, infer, make_model, parse_model, run, run_json, save

MODEL = """
g (float[n, k] x, float[4, 5] w) => (y, found) {
    [head] y = MatMul(x, w)
    [search] found = NonZero(y)
}
"""
UNKNOWN = "g (float[n] x) => (y) { [odd] t = acme.Mystery(x)  y = Relu(t) }"
HOSTILE = 'a\x1b[2J\r\n"\\\x00\x7f\x9b</script>é'


@pytest.fixture
def model(workdir):
    return save(MODEL, "m.onnx")


def test_default_output(model):
    assert run("infer", model).stdout == (
        "Inputs\n"
        "  x  float32[n, 4]\n"
        "  w  float32[4, 5]\n"
        "\n"
        "Outputs\n"
        "  y      float32[n, 5]\n"
        "  found  int64[2, u0]\n"
        "\n"
        "Sizes that depend on data\n"
        "  u0 <= 5*n  search\n"
        "\n"
        "Requires\n"
        "  k == 4  head\n"
        "\n"
        "2 nodes, 4 values: 3 exact, 1 sized by data\n"
    )


def test_long_sections_are_cut_unless_all_is_given():
    names = [f"x{i}" for i in range(30)]
    nodes = [
        helper.make_node("Sum", names, ["inner"]),
        helper.make_node("Add", ["inner", "bias"], ["y"]),
    ]
    model = make_model(nodes, dict.fromkeys(names, "[n]"), ["y"], {"bias": [1.0]})
    short, full = run("infer", model).stdout, run("infer", model, "--all").stdout
    assert "and 18 more" in short
    for name in ("x29", "inner", "bias"):
        assert name in full and name not in short


def test_json(model):
    report = run_json("infer", model, "--dim", "n=1..8")
    assert report["symbols"]["n"] == {"min": 1, "max": 8, "kind": "input"}
    assert report["symbols"]["u0"] == {"min": 0, "max": "5*n", "kind": "data", "node": "search"}
    assert [(entry["condition"], entry["node"]) for entry in report["requires"]] == [
        ("k == 4", "head")
    ]
    assert report["values"]["y"] == {"dtype": "float32", "shape": ["n", 5]}
    assert (report["inputs"], report["outputs"]) == (["x", "w"], ["y", "found"])


def test_json_of_a_sequence():
    value = infer("g (float[n] x) => (s) { s = SequenceConstruct(x, x) }")["values"]["s"]
    assert (value["shape"], value["length"]) == (None, 2)
    assert value["items"] == [{"dtype": "float32", "shape": ["n"]}] * 2


def test_a_size_that_was_not_derived_is_marked():
    text = """g (float[n, 3] x) => (y) {
        t = acme.Mystery(x)  y = Flatten(t)
    }"""
    report = infer(parse_model(text, domains=["acme"]))
    symbol = report["symbols"][report.shape("y")[0]]
    assert (symbol["kind"], symbol["opaque"]) == ("data", True)
    assert [(gap["operator"], gap["affected"]) for gap in report["gaps"]] == [("acme::Mystery", 2)]


def test_a_symbol_with_an_awkward_name():
    model = make_model(
        [helper.make_node("Concat", ["x", "x"], ["y"], axis=0)], {"x": "[batch size]"}, ["y"]
    )
    report = infer(model)
    assert report.shape("y") == ["2*" + report["symbols"]["batch size"]["identifier"]]
    assert infer(model, "--dim", "batch size=3").shape("y") == [6]


def test_unknown_shapes_warn_unless_strict(workdir):
    model = save(parse_model(UNKNOWN, domains=["acme"]), "m.onnx")
    done = run("infer", model)
    assert done.stderr.startswith("warning: ") and "Mystery" in done.stderr
    assert "Knowledge ends at" in done.stdout
    assert (
        "2 shapes are unknown" in run("infer", model, "--strict", "-o", "out.onnx", status=1).stderr
    )
    assert os.listdir() == ["m.onnx"]


def test_freezing_is_suggested_only_when_it_helps():
    text = "g (float[n, 6] x, int64[2] s) => (y) <int64[2] s = {-1, 3}> { y = %s }"
    helped, indifferent = parse_model(text % "Reshape(x, s)"), parse_model(text % "NonZero(x)")
    assert "--freeze-initializers" in run("infer", helped).stderr
    assert run("infer", indifferent).stderr == ""
    assert infer(helped, "--freeze-initializers").shape("y") == ["2*n", 3]


def test_options_come_in_any_order(model):
    expected = run("infer", model, "--dim", "n=2", "--json").stdout
    assert run("--json", "--dim=n=2", "infer", "--", model).stdout == expected
    strict = os.environ | {"POSIXLY_CORRECT": "1"}
    assert run("infer", model, "--json", "--dim", " n = 2 ", env=strict).stdout == expected


@pytest.mark.parametrize(
    ("text", "limits"), [("2..9", (2, 9)), ("..9", (0, 9)), ("2..", (2, None))]
)
def test_ranges(model, text, limits):
    symbol = run_json("infer", model, "--dim", f"n={text}")["symbols"]["n"]
    assert (symbol["min"], symbol["max"]) == limits


def test_input_and_assume(model):
    report = run_json("infer", model, "--input", "x=[a, b, 4]", "--assume", "a == 2*b")
    assert report.shape("y") in (["2*b", "b", 5], ["a", "b", 5])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("infre m.onnx", "did you mean 'infer'"),
        ("zzz", "unknown command 'zzz'"),
        ("m.onnx", "shapec infer m.onnx"),
        ("infer", "an argument is missing"),
        ("infer m.onnx other", "unexpected argument 'other'"),
        ("infer" + " x" * 20, "too many arguments"),
        ("infer m.onnx --jsno", "did you mean --json"),
        ("infer m.onnx --dims n=1", "did you mean --dim"),
        ("infer m.onnx -z", "unknown option '-z'"),
        ("infer m.onnx --dim", "--dim needs an argument"),
        ("infer m.onnx --json=1", "takes no argument"),
        ("infer m.onnx --dim n", "expected SYM=N"),
        ("infer m.onnx --dim n=..", "expected SYM=N"),
        ("infer m.onnx --dim n=1.5", "expected SYM=N"),
        ("infer m.onnx --dim n=99999999999999999999", "expected SYM=N"),
        ("infer m.onnx --dim n=1,k=4", "a --dim of its own"),
        ("infer m.onnx --dim n=5..2", "is empty"),
        ("infer m.onnx --dim m=1", "n, k"),
        ("infer m.onnx --input x", "expected NAME=SPEC"),
        ("infer m.onnx --max-batch-size 0", "positive integer"),
        ("infer m.onnx --init m.onnx", "only a Caffe2 net"),
        ("infer missing.onnx", "missing.onnx: cannot read"),
        ("infer m.onnx -o nowhere/out.onnx", "cannot write"),
        ("check m.onnx -o out.onnx", "check has no option --output"),
        ("report m.onnx", "report needs --output"),
    ],
)
def test_bad_usage(model, words, message):
    done = run(*words.split(), status=2)
    assert done.stderr.startswith("error: ") and message in done.stderr
    assert done.stdout == ""


def test_help_and_version():
    assert re.fullmatch(r"shapec \d+\.\d+\.\d+\n", run("--version").stdout)
    overview = run("--help").stdout
    assert run(status=2).stdout == overview
    commands = re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE)
    assert {"infer", "check", "explain", "report"} <= set(commands)
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for command in commands:
        text = run(command, "--help").stdout
        assert text == run("help", command).stdout
        assert max(map(len, (overview + text).splitlines())) <= 80
        assert f"shapec {command}" in manual
        for option in re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.MULTILINE):
            assert option in manual


@pytest.mark.parametrize("name", ["M.ONNX", "model", "model.bin"])
def test_the_format_is_told_by_extension_or_content(workdir, name):
    assert run_json("infer", save(MODEL, name)).shape("y") == ["n", 5]


@pytest.mark.parametrize(("content", "message"), [(b"", "empty"), (b"hello\n", "ONNX (.onnx)")])
def test_a_file_in_no_format(workdir, content, message):
    (workdir / "notes").write_bytes(content)
    error = run("infer", "notes", status=2).stderr
    assert message in error and error.count("\n") == 1


def test_writing_the_model(model):
    run("infer", model, "-o", "out.onnx")
    dims = onnx.load("out.onnx").graph.output[0].type.tensor_type.shape.dim
    assert (dims[0].dim_param, dims[1].dim_value) == ("n", 5)


def test_output_that_cannot_be_written_is_an_error(model):
    with open("/dev/full", "w") as full:
        done = run(
            "infer", model, status=2, capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert "standard output" in done.stderr


def hostile_model(op="MatMul"):
    node = helper.make_node(op, ["x", "w"], [HOSTILE + "Z"], name=HOSTILE)
    model = make_model([node], {"x": "[n, k]", "w": "[4, 5]"}, node.output)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = HOSTILE
    return model


@pytest.mark.parametrize(
    ("op", "words"),
    [
        ("MatMul", "infer --all"),
        ("MatMul", "infer --json"),
        ("MatMul", "infer --dim k=3"),
        ("MatMul", "infer --dim wrong=3"),
        ("MatMul", "check --dim k=3"),
        ("MatMul", "explain wrong"),
        (HOSTILE, "infer"),
    ],
)
def test_control_characters_never_reach_the_terminal(op, words):
    command, *rest = words.split()
    done = run(command, hostile_model(op), *rest, status=None, encoding=None)
    text = (done.stdout + done.stderr).decode()
    assert "[2J" in text
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_json_keeps_any_name(workdir):
    model = hostile_model()
    assert infer(model).shape(HOSTILE + "Z") == [HOSTILE, 5]
    (workdir / "m.onnx").write_bytes(model.SerializeToString().replace("éZ".encode(), b"\xff\xfeZ"))
    assert HOSTILE[:-1] + r"\xff\xfeZ" in run_json("infer", "m.onnx")["values"]


def on_terminal(*words, meanwhile=lambda: None, **variables):
    reader, terminal = pty.openpty()
    with subprocess.Popen([SHAPEC, *words], stdout=terminal, stderr=terminal, env=variables):
        meanwhile()
    os.write(terminal, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):
        shown += os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    return shown.decode()


def test_colour_only_on_a_terminal(model):
    assert "\x1b[36mfloat32[n, 5]\x1b[0m" in on_terminal("infer", model)
    assert "\x1b[1;31merror:" in on_terminal("infer")
    assert "\x1b" not in on_terminal("infer", model, NO_COLOR="1")
    assert "\x1b" not in on_terminal("infer", model, TERM="dumb")
    assert "\x1b" not in on_terminal("infer", model, "--json")


def test_a_slow_write_shows_progress(model):
    assert "Writing" not in on_terminal("infer", model, "-o", "quick.onnx")
    os.mkfifo("pipe")

    def read_late():
        time.sleep(1.5)
        Path("pipe").read_bytes()

    assert "Writing [###" in on_terminal("infer", model, "-o", "pipe", meanwhile=read_late)
