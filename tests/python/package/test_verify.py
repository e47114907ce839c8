"""`--verify`, in the Python package's command."""

import json
import os
import subprocess
import sys

import pytest

from shapec._verify_command import run_and_verify
from support import parse_model, run, save

PICKY = """g (float[n, h] x, float[m] other, int64 k) => (y, noise) <int64[2] rows = {-1, 32}> {
    r = Reshape(x, rows)  j = Cast<to=1>(k)  y = Mul(r, j)  noise = RandomNormalLike(other) }"""


def command(words):
    return run(*words, status=None).returncode


def test_the_sizes_meet_the_conditions(tmp_path):
    path = save(PICKY, tmp_path / "m.onnx")
    words = ["simplify", path, "--verify", "-o", tmp_path / "out.onnx", "--dim", "m=40..", "--json"]
    done = subprocess.run([sys.executable, "-m", "shapec", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["nodes"]
    runs = [line for line in done.stderr.splitlines() if "n=" in line]
    sizes = [eval(f"dict({line})") for line in runs]
    assert len(sizes) == 3
    assert all(x["n"] * x["h"] % 32 == 0 and x["m"] >= 40 for x in sizes)
    assert "y      largest difference 0\n" in done.stderr
    assert "noise  random in the original" in done.stderr


@pytest.mark.parametrize("options", [["--input", "k==3"], ["--inputs", "r,j", "--outputs", "y"]])
def test_pins_and_cuts(options, tmp_path, capsys):
    path = save(PICKY, tmp_path / "m.onnx")
    assert (
        run_and_verify(["specialize", str(path), "-o", str(tmp_path / "o.onnx"), *options], command)
        == 0
    )
    assert "largest difference 0\n" in capsys.readouterr().out


def test_a_difference_fails_the_command(tmp_path, capsys):
    def write_another(words):
        save(parse_model(PICKY.replace("Mul", "Add")), words[3])
        return 0

    path = save(PICKY, tmp_path / "m.onnx")
    assert (
        run_and_verify(["simplify", str(path), "-o", str(tmp_path / "o.onnx")], write_another) == 1
    )
    assert "which is too much" in capsys.readouterr().out


@pytest.mark.parametrize("output", ["m.onnx", "-", os.devnull])
def test_both_files_must_remain(output, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    before = save(PICKY, "m.onnx").read_bytes()
    assert run_and_verify(["simplify", "m.onnx", "-o", output], command) == 2
    assert "two files" in capsys.readouterr().err
    assert (tmp_path / "m.onnx").read_bytes() == before
