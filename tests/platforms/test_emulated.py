"""The command line under an emulator. SHAPEC_EMULATED is the command that runs it."""

import os
import subprocess
from pathlib import Path

import onnx
import pytest

from support import run

COMMAND = os.environ["SHAPEC_EMULATED"].split()
IS_WINDOWS = COMMAND[-1].endswith(".exe")


def emulated(*words, status=0, **options):
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        [*COMMAND, *map(str, words)], capture_output=True, env=environment, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def spelt(path):
    """As a user of that system would write an absolute path. Wine has the root as drive Z."""
    return "Z:" + str(path.resolve()).replace("/", "\\") if IS_WINDOWS else str(path.resolve())


@pytest.mark.parametrize(
    "words",
    [
        "infer --json",
        "infer --all --dim batch=1..4294967296",
        "check --json --dim height=64",
        "cost --json",
        "bound --reorder --dim batch=..4096 --dim height=..128 --dim width=..128",
        "explain logits",
    ],
)
def test_answers_are_the_native_ones(model, words):
    command, *options = words.split()
    assert (
        emulated(command, model, *options).stdout.decode() == run(command, model, *options).stdout
    )


@pytest.mark.parametrize("command", ["infer", "specialize", "simplify", "report"])
def test_files_are_the_native_ones(model, command):
    run(command, model, "-o", "native")
    emulated(command, model, "-o", "emulated")
    assert Path("emulated").read_bytes() == Path("native").read_bytes()


def test_standard_streams_carry_bytes(model):
    run("infer", model, "-o", "native")
    written = emulated("infer", "-", "-o", "-", input=model.read_bytes()).stdout
    assert written == Path("native").read_bytes()


def test_the_output_may_replace_the_mapped_input(model):
    run("simplify", model, "-o", "native")
    emulated("simplify", model, "-o", model)
    assert model.read_bytes() == Path("native").read_bytes()
    assert sorted(os.listdir()) == ["model.onnx", "native"]


def test_absolute_paths_that_are_not_ascii(split_model):
    source, target = Path("m\u00fcnchen \u6a21\u578b"), Path("\u0446\u0435\u043b\u044c")
    source.mkdir()
    target.mkdir()
    expected = onnx.load(split_model).graph.initializer
    split_model.rename(source / "\u00e9.onnx")
    Path("weights.bin").rename(source / "weights.bin")
    emulated("infer", spelt(source / "\u00e9.onnx"), "-o", spelt(target / "\u00e8.onnx"))
    assert onnx.load(target / "\u00e8.onnx").graph.initializer == expected


def test_no_output_replaces_the_external_data(split_model):
    before = Path("weights.bin").read_bytes()
    emulated("report", split_model, "-o", spelt(Path("weights.bin")), status=2)
    assert Path("weights.bin").read_bytes() == before


def test_errors_name_the_file_and_the_cause(model):
    error = emulated("infer", "\u00e9.onnx", status=2).stderr.decode()
    assert error == run("infer", "\u00e9.onnx", status=2).stderr
    assert b"cannot write" in emulated("infer", model, "-o", "absent/out.onnx", status=2).stderr
    assert b"kernel must fit" in emulated("infer", model, "--dim", "height=4", status=1).stderr
