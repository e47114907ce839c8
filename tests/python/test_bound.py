"""`shapec bound`: largest sizes, the buffer plan, and the largest size that fits."""

import itertools
import random

import pytest
from onnx import helper

from support import CHAIN, make_model, node_model, parse_model, run, run_json


def bound(model, *options):
    return run_json("bound", parse_model(model) if isinstance(model, str) else model, *options)


def largest(report, name):
    return report["values"][name]["max_shape"]


def test_a_size_that_shrinks_is_largest_at_the_low_end():
    model = node_model("Slice", "[100]", "int64[1]", [100])
    text = """g (float[n] x, float[100] table) => (y) <int64[1] end = {100}> {
        start = Shape(x)
        y = Slice(table, start, end)
    }"""
    assert largest(bound(text, "--dim", "n=30..80"), "y") == [70]
    assert largest(bound(model), "y0") == [100]


def test_padding_to_a_multiple_is_largest_in_between():
    text = """g (float[n] x) => (y) <int64[1] step = {8}> {
        size = Shape(x)
        negated = Neg(size)
        missing = Mod(negated, step)
        y = ConstantOfShape(missing)
    }"""
    assert largest(bound(text, "--dim", "n=8..64"), "y") == [7]


def test_a_data_dependent_size_takes_its_symbolic_bound():
    assert largest(bound(node_model("NonZero", "[n, 4]"), "--dim", "n=..5"), "y0") == [2, 20]


def test_a_requirement_limits_a_symbol():
    text = """g (float[n] x, float[512] table) => (y) <int64[1] zero = {0}> {
        size = Shape(x)
        used = Slice(table, zero, size)
        y = Add(x, used)
    }"""
    assert largest(bound(text), "y") == [512]


def test_axes_that_cannot_both_be_largest():
    report = bound(node_model("Relu", "[a, b]"), "--assume", "a + b <= 10")
    assert (largest(report, "y0"), report["values"]["y0"]["max_bytes"]) == ([10, 10], 100)


def test_no_limit_names_the_symbol():
    model = node_model("Relu", "[batch, seq]")
    report = bound(model, "--dim", "batch=..4")
    assert (largest(report, "y0"), report["values"]["y0"]["needs_limit"]) == ([4, None], ["seq"])
    assert "seq needs a limit" in run("bound", model, "--dim", "batch=..4").stdout
    assert "--strict" in run("bound", model, "--strict", status=1).stderr


def test_bytes_past_64_bits_have_no_limit():
    report = bound(node_model("Relu", "[n, n]"), "--dim", f"n=..{2**31}")
    assert largest(report, "y0") == [2**31, 2**31]
    assert report["values"]["y0"]["max_bytes"] is report["arena_bytes"] is None


def test_the_peak_and_what_is_live_there():
    report = bound(CHAIN, "--dim", "n=..10")
    assert (report["peak_bytes"], report["arena_bytes"]) == (2560, 2560)
    assert sorted(report["peak"]["largest"]) == ["b", "c"]
    assert report["values"]["x"]["offset"] is None


def test_views_and_in_place_results_share_memory():
    views = bound(CHAIN, "--dim", "n=..10", "--views")
    assert (views["values"]["c"]["shares"], views["peak_bytes"]) == ("b", 2560)
    assert "shares" not in views["values"]["y"]
    both = bound(CHAIN, "--dim", "n=..10", "--views", "--in-place")
    assert (both["values"]["y"]["shares"], both["peak_bytes"]) == ("b", 1920)
    assert "shares" not in both["values"]["a"], "an input belongs to the caller"


def test_what_is_read_again_is_not_overwritten():
    text = "g (float[16] x) => (y) { a = Relu(x)\n b = Neg(a)\n y = Add(a, b) }"
    assert "shares" not in bound(text, "--in-place")["values"]["b"]


def test_a_subgraph_keeps_what_it_reads_and_needs_scratch_space():
    report = bound("""g (float[64] x, bool c) => (y) {
        a = Relu(x)
        b = Neg(x)
        y = If(c) <
            then_branch = t () => (r) { wide = Concat <axis = 0> (a, a)\n r = ReduceMax(wide) },
            else_branch = e () => (s) { s = ReduceMax(b) }>
    }""")
    assert sorted(report["peak"]["largest"]) == ["a", "b", "y"]
    assert report["scratch_bytes"] == 512 + 64


@pytest.mark.parametrize("seed", range(8))
def test_live_buffers_never_overlap(seed):
    draw = random.Random(seed)
    alignment = draw.choice([1, 64, 256])
    names, nodes, last_read = ["x"], [], {}
    for at in range(120):
        inputs = [draw.choice(names[-12:]) for _ in range(2)]
        joined, cut = f"joined{at}", f"cut{at}"
        nodes.append(helper.make_node("Concat", inputs, [joined], axis=0))
        nodes.append(helper.make_node("Slice", [joined, "zero", f"end{at}"], [cut]))
        names.append(cut)
    ends = {f"end{at}": [draw.randint(1, 300)] for at in range(120)}
    model = make_model(nodes, {"x": "[n]"}, names[-1:], {"zero": [0], **ends})
    report = bound(model, "--dim", "n=..200", "--align", alignment)

    for at, node in enumerate(nodes):
        last_read |= dict.fromkeys([*node.input, *node.output], at)
    buffers = []
    for at, node in enumerate(nodes):
        value = report["values"][node.output[0]]
        assert value["offset"] % alignment == 0
        span = range(at, last_read[node.output[0]] + 1)
        buffers.append((span, range(value["offset"], value["offset"] + value["max_bytes"])))
    for first, second in itertools.combinations(buffers, 2):
        assert any(a.stop <= b.start or b.stop <= a.start for a, b in zip(first, second))
    assert max(place.stop for _, place in buffers) <= report["arena_bytes"]
    live = [
        sum(-(-len(place) // alignment) * alignment for span, place in buffers if at in span)
        for at in range(len(nodes))
    ]
    assert report["peak_bytes"] == max(live)


@pytest.mark.parametrize(
    ("budget", "most"), [("2560", 10), ("2559", 9), ("2.5 kib", 10), (" 1MB ", 3906)]
)
def test_fit(budget, most):
    fit = bound(CHAIN, "--fit", budget, "--for", "n", "--arena-only")["fit"]
    assert (fit["max"], fit["limited_by"]) == (most, "memory")


def test_fit_stops_at_the_range():
    options = ["--dim", "n=..7", "--fit", "2GiB", "--for", "n"]
    assert bound(CHAIN, *options)["fit"]["limited_by"] == "range"
    assert "7" in run("bound", parse_model(CHAIN), *options).stdout


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--fit 10 --for n", 1, "nothing fits in 10 bytes: n = 1 needs 320"),
        ("--fit 2G --for n", 2, "GiB"),
        ("--fit 2GiB", 2, "--fit and --for go together"),
        ("--fit 2GiB --for m", 2, '"m"'),
        ("--dim n=9..3", 2, "empty"),
        ("--align 48", 2, "power of two"),
        ("--max-batch-size 8", 2, "only a Caffe2 net"),
    ],
)
def test_bad_options(options, status, message):
    assert message in run("bound", parse_model(CHAIN), *options.split(), status=status).stderr


def test_fit_needs_the_other_symbols_limited():
    model = node_model("Relu", "[batch, seq]")
    error = run("bound", model, "--fit", "1MB", "--for", "batch", status=2).stderr
    assert "seq needs a limit" in error
