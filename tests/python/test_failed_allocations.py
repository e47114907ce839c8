"""Gives tests/c/api/test_api_memory.c a model of each format, and sees that it is complete."""

import re
import subprocess
from pathlib import Path

import pytest

from support import ROOT, SHAPEC, parse_model, save
from torch_support import meta, node, program, script, write_zip

ONNX = """g (float[n, 6] x, int64 trips, bool c) => (y) <int64[2] pairs = {-1, 2}> {
    rows = Loop(trips, "", x) <body = b (int64 i, bool go, a) => (go, z) {
        z = Concat<axis=0>(a, x) }>
    size = Shape(x)
    same = Reshape(x, size)
    either = If(c) <then_branch = t () => (p) { p = Reshape(rows, pairs) },
                    else_branch = e () => (q) { q = local.Flip(same) }>
    y = com.microsoft.Gelu(either) }
<domain: "local", opset_import: ["": 21]>
Flip (p) => (q) { q = Transpose(p) }"""
SCRIPT = """
%n : int = aten::size(%x, 1)
%s = [-1, %n]
%v : Tensor = aten::view(%x, %s)
%y : Tensor = aten::relu_(%v)"""


def onnx_model():
    return save(parse_model(ONNX, domains=["local", "com.microsoft"]), "m.onnx")


def torchscript():
    Path("m.ir").write_text(script("%x : Float(*, 4)", SCRIPT))
    return "m.ir"


def archive():
    nodes = [node("relu.default", ["y"], self="x")]
    contents = program({"x": meta("s0", 4)}, nodes, ranges={"s0": (3, 64)})
    return write_zip("m.pt2", {"m/models/model.json": contents})


@pytest.mark.parametrize("write", [onnx_model, torchscript, archive])
def test_each_format(workdir, write):
    done = subprocess.run([SHAPEC.with_name("test_api_memory"), write()], check=False)
    assert done.returncode == 0


def test_no_entry_point_is_left_out():
    headers = "".join(path.read_text() for path in (ROOT / "include/shapec").iterdir())
    fallible = set(re.findall(r"SHAPEC_API shapec_status\s+(\w+)\(", headers))
    tests = "".join(path.read_text() for path in (ROOT / "tests/c/api").iterdir())
    tried = set(re.findall(r"(?:CALL\(|VIEW\(|EXPECT\(\w+,)\s*(\w+)\(", tests))
    assert len(fallible) > 50 and not fallible - tried
