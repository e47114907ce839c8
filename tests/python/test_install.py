"""`cmake --install`, used as a C programmer would."""

import os
import re
import subprocess

import pytest

from support import ROOT, SHAPEC, run, save

pytestmark = pytest.mark.release_only

MODEL = "g (float[n] x) => (y) <int64[2] s = {-1, 4}> { y = Reshape(x, s) }"
PRINTED = "y: float32[n // 4, 4]\nrequires n % 4 == 0\n"


def output_of(*command, **environment):
    words = list(map(str, command))
    return subprocess.check_output(words, text=True, env=os.environ | environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", SHAPEC.parent, "--prefix", folder)
    return folder


def test_pkg_config_builds_the_example(prefix, workdir):
    folder = next(prefix.rglob("shapec.pc")).parent
    flags = output_of("pkg-config", "--cflags", "--libs", "shapec", PKG_CONFIG_PATH=str(folder))
    output_of("cc", "-std=c99", "-Wall", "-Werror", ROOT / "examples/shapes.c", *flags.split())
    model = save(MODEL, "model.onnx")
    assert output_of("./a.out", model, LD_LIBRARY_PATH=str(folder.parent)) == PRINTED


def test_cmake_package_builds_the_example_both_ways(prefix, workdir):
    output_of("cmake", "-S", ROOT / "examples", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", ".")
    model = save(MODEL, "model.onnx")
    assert output_of("./shapes", model) == output_of("./shapes_static", model) == PRINTED
    assert "libshapec" not in output_of("ldd", "shapes_static")


@pytest.mark.parametrize("library, table", [("libshapec.so", "-D"), ("libshapec.a", "-g")])
def test_libraries_export_the_headers_and_nothing_else(prefix, library, table):
    listing = output_of("nm", "--defined-only", table, next(prefix.rglob(library)))
    exported = set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE))
    headers = "".join(header.read_text() for header in (prefix / "include/shapec").iterdir())
    declared = set(re.findall(r"^SHAPEC_API [^(;]*?(shapec_\w+)\(", headers, re.MULTILINE))
    assert "shapec_analyze" in exported
    assert exported == declared


def test_program_and_manual(prefix):
    assert output_of(prefix / "bin/shapec", "--version") == run("--version").stdout
    manual = (prefix / "share/man/man1/shapec.1").read_text()
    for part in (".SH EXIT STATUS", ".SH shapec infer", ".SS Options", r"\-\-dim SYM=N"):
        assert part in manual
