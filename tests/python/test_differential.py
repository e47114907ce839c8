"""A quick run of the differential tester. `make differential` is the long one."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import node_model

pytestmark = pytest.mark.release_only


@pytest.mark.parametrize(
    ("count", "least", "mode"),
    [(200, 180, []), (200, 180, ["--simplify"]), (8000, 7000, ["--disturbed"])],
)
def test_random_graphs_show_no_fault(count, least, mode):
    command = [sys.executable, "-m", "differential", "--graphs", str(count), *mode]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) graphs and", done.stdout)[1]) >= least


def test_a_count_of_elements_behind_a_new_node():
    """This graph has a NonZero that reads a node which a rewrite added."""
    command = [sys.executable, "-m", "differential", "--graphs", "1", "--seed", "23000199"]
    subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True)


def shown_to_shapec(monkeypatch, old, new, unless=None):
    """Makes the program see another operator than the one that runs."""
    from differential import ask

    real = ask.answer

    def with_other_operator(function, model, **options):
        other = type(model).FromString(model.SerializeToString())
        for node in other.graph.node:
            node.op_type = node.op_type if function is unless else node.op_type.replace(old, new)
        return real(function, other, **options)

    monkeypatch.setattr(ask, "answer", with_other_operator)


def test_other_numbers_are_not_taken_for_rounding(monkeypatch):
    import shapec
    from differential.check import find_fault

    shown_to_shapec(monkeypatch, "Sin", "Tanh", unless=shapec.infer)
    fault, _ = find_fault(node_model("Sin", "[a, b]"), [{"a": 2, "b": 3}], has_weights=True)
    assert "results differ after simplify" in fault


def test_a_false_claim_is_found_and_shrunk(monkeypatch):
    from differential import check
    from differential.shrink import shrink

    shown_to_shapec(monkeypatch, "Transpose", "Identity")
    model = node_model("Transpose", "[a, b]")
    model.graph.node.add(op_type="Relu", input=["y0"], output=["z"])
    model.graph.output.add(name="z")
    trials = [{"a": 2, "b": 3}]
    assert "but (3, 2)" in check.find_fault(model, trials)[0]
    assert [node.op_type for node in shrink(model, trials).graph.node] == ["Transpose"]
