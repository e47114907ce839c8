"""A quick run of the differential tester. `make differential` is the long one."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import node_model

pytestmark = pytest.mark.release_only


def test_random_graphs_show_no_fault():
    command = [sys.executable, "-m", "differential", "--graphs", "300"]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) graphs and", done.stdout)[1]) >= 270


def test_a_false_claim_is_found_and_shrunk(monkeypatch):
    """The program is shown another model than the one that runs."""
    from differential import check
    from differential.shrink import shrink

    real = check.answer

    def with_swapped_axes(function, model, **options):
        other = type(model).FromString(model.SerializeToString())
        for node in other.graph.node:
            node.op_type = node.op_type.replace("Transpose", "Identity")
        return real(function, other, **options)

    monkeypatch.setattr(check, "answer", with_swapped_axes)
    model = node_model("Transpose", "[a, b]")
    model.graph.node.add(op_type="Relu", input=["y0"], output=["z"])
    model.graph.output.add(name="z")
    trials = [{"a": 2, "b": 3}]
    assert "but (3, 2)" in check.find_fault(model, trials)[0]
    assert [node.op_type for node in shrink(model, trials).graph.node] == ["Transpose"]
