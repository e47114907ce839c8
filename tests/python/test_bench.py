"""The benchmarks are not timed here. This only keeps them working."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import ROOT, SHAPEC


def output_of(*words):
    return subprocess.check_output([sys.executable, *words], cwd=ROOT, text=True)


@pytest.mark.release_only
def test_every_section_prints_figures_and_the_plot_draws_them(tmp_path):
    printed = output_of("-m", "bench", "--quick", "--peers", "onnx", "--build", SHAPEC.parent)
    sections = printed.split("\n## ")[1:]
    assert len(sections) == len(list((ROOT / "bench/sections").glob("[a-z]*.py")))
    for section in sections:
        assert section.startswith("specialize") or " - |" not in section, section

    (tmp_path / "results.md").write_text(printed)
    plot = ElementTree.fromstring(output_of("bench/plot.py", tmp_path / "results.md"))
    assert len(plot.findall("{*}circle")) == 2
    assert {"shapec", "onnx.shape_inference", "finishes 1 of 1"} <= set(plot.itertext())
