"""Replays what tests/torch/record.py saw PyTorch do. It needs no PyTorch."""

import sys
from collections import Counter

import pytest

from support import ROOT, run_json

sys.path.append(str(ROOT / "tests" / "torch"))
import accuracy
import recordings
from cases import Case, describe, judge
from trials import replay

TORCH_DOMAINS = ("aten", "prim", "quantized", "quantized_decomposed", "torchvision")
BATCH = 100  # Overloads that share one graph.


def without_kernel(name, parameters, result, arguments, expected):
    """A call that PyTorch cannot make without a GPU or outside its interpreter. The result is
    model-labelled, from PyTorch's documentation."""
    operator = (name if "::" in name else f"aten::{name}").partition(".")[0]
    call = {"arguments": arguments, "results": [expected]}
    described = [[key, kind, True] for key, kind in parameters.items()]
    return {
        "name": name,
        "operator": operator,
        "parameters": described,
        "returns": [result],
        "calls": [call],
    }


def tensor(text):
    return {"tensor": text}


BATCHES = [tensor(f"float16[2,{sizes}]@cuda:0") for sizes in ("3,5", "3,4", "4,5")]
WITHOUT_KERNEL = [
    without_kernel(
        "cuda", {"self": ""}, "Tensor", [tensor("int64[2]@cpu")], tensor("int64[2]@cuda")
    ),
    without_kernel(
        "pin_memory",
        {"self": "", "device": ""},
        "Tensor",
        [tensor("int64[2]@cpu"), None],
        tensor("int64[2]@cpu"),
    ),
    without_kernel(
        "baddbmm.dtype",
        dict.fromkeys(("self", "batch1", "batch2", "out_dtype", "beta", "alpha"), ""),
        "Tensor",
        [*BATCHES, 6, 1, 1],
        tensor("float32[2,3,5]@cuda:0"),
    ),
    without_kernel(
        "prim::tolist",
        {"self": "", "rank": "", "kind": ""},
        "int[]",
        [tensor("int64[2]@cpu") | {"elements": [7, 3]}, 1, 0],
        [7, 3],
    ),
]
OPERATORS = recordings.load("calls") + WITHOUT_KERNEL


def cases_of(operators, key):
    """The calls that have results, or a refusal. Every second hides its sizes behind symbols."""
    calls = [
        (operator, call) for operator in operators for call in operator["calls"] if key in call
    ]
    return [Case(*pair, f"c{i}", i % 2 == 1) for i, pair in enumerate(calls)]


def tally(cases):
    verdicts = judge(cases)
    assert [describe(*entry) for entry in verdicts if entry[1] == "wrong"] == []
    return Counter(verdict for _, verdict, _ in verdicts)


def test_every_rule_has_a_call_that_completes():
    domains = run_json("rules")["operators"]
    rules = {f"{domain}::{name}" for domain in TORCH_DOMAINS for name in domains[domain]}
    exercised = {each["name"] for each in OPERATORS if any("results" in c for c in each["calls"])}
    missing = {name.removeprefix("aten::") for name in rules} - exercised
    assert not missing, "`make record` records calls of the new rules"


@pytest.mark.parametrize(
    "first", range(0, len(OPERATORS), BATCH), ids=lambda i: OPERATORS[i]["name"]
)
def test_calls_that_complete(first):
    counts = tally(cases_of(OPERATORS[first : first + BATCH], "results"))
    assert counts["exact"] >= 0.85 * counts.total()


def test_calls_that_are_refused():
    counts = tally(cases_of(OPERATORS[::8], "refusal"))  # Each takes a process of its own.
    assert counts["foreseen"] >= 0.55 * counts.total()


@pytest.mark.parametrize(
    ("recording", "share"), [("scripted", 0.75), ("exported", 0.75), ("architectures", 1)]
)
def test_whole_programs(tmp_path, recording, share):
    """A replay raises at the first wrong claim. `share` of the graphs must leave nothing open."""
    left_open = [replay(written, tmp_path) for written in recordings.load(recording)]
    assert left_open.count(set()) >= share * len(left_open)


@pytest.mark.parametrize("written", recordings.load("onnx"), ids=lambda written: written["name"])
def test_every_tensor_of_an_exported_architecture_is_exact(written):
    model = accuracy.restored(written)
    truth = accuracy.real_shapes(model, written["runs"])
    verdicts = accuracy.verdicts(accuracy.by_shapec(model), truth)
    assert {name: verdict for name, verdict in verdicts.items() if verdict != "exact"} == {}
