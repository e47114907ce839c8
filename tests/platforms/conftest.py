"""Tests of the builds for other platforms. Each compares with the native program, in SHAPEC."""

import runpy
import sys
from pathlib import Path

import onnx
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))

from support import ROOT, save


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The demo model, in an empty current directory."""
    monkeypatch.chdir(tmp_path)
    return save(runpy.run_path(ROOT / "examples/make_model.py")["make_model"](), "model.onnx")


@pytest.fixture
def split_model(model):
    """The same, with its weights in weights.bin."""
    options = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 256}
    onnx.save(onnx.load(model), "split.onnx", **options)
    return Path("split.onnx")
