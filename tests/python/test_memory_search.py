"""`bound --arena`, `--reorder`, and what `--fit` counts."""

import itertools
import random

import numpy as np
import onnx
import pytest
from onnx import helper

from support import make_model, node_model, parse_model, run, run_json


def test_a_budget_holds_the_weights_and_inputs():
    model = node_model("MatMul", "[n, 16]", np.ones((16, 16), np.float32))
    report = run_json("bound", model, "--fit", "2304", "--for", "n")
    assert report["fit"]["max"] == 10
    parts = [report[f"{part}_bytes"] for part in ("weight", "input", "arena", "total")]
    assert parts == [1024, 640, 640, 2304]


def test_a_budget_needs_a_limit_on_every_input():
    model = parse_model("g (float[n] x, float[m] unused) => (y) { y = Relu(x) }")
    error = run("bound", model, "--fit", "1kB", "--for", "n", status=2).stderr
    assert "m needs a limit" in error and "--arena-only" in error


def buffer_model(buffers):
    """Each buffer is (first moment, moment after its last, bytes)."""
    events = sorted(e for k, (a, b, _) in enumerate(buffers) for e in ((a, 1, k), (b, 0, k)))
    nodes = [
        helper.make_node("Expand", ["x", f"size{k}"], [f"buffer{k}"])
        if starts
        else helper.make_node("Slice", [f"buffer{k}", "zero", "zero"], [f"end{k}"])
        for _, starts, k in events
    ]
    sizes = {f"size{k}": [size] for k, (_, _, size) in enumerate(buffers)}
    ends = [f"end{k}" for k in range(len(buffers))]
    return make_model(nodes, {"x": "uint8[1]"}, ends, sizes | {"zero": [0]})


def meet(a, b):
    return a[0] < b[1] and b[0] < a[1]


def search(buffers, capacity, status):
    report = run_json(
        "bound", buffer_model(buffers), "--align=1", "--arena", capacity, status=status
    )
    offsets = [report["values"][f"buffer{k}"]["offset"] for k in range(len(buffers))]
    for (a, at), (b, bt) in itertools.combinations(zip(buffers, offsets), 2):
        assert not (meet(a, b) and meet((at, at + a[2]), (bt, bt + b[2])))
    assert (max(at + b[2] for b, at in zip(buffers, offsets)) <= capacity) == (status == 0)
    return report


def tiling(rng, moments, capacity):
    """Buffers that fill every byte at every moment, made by building from the bottom up."""
    heights, buffers = [0] * moments, []
    while (level := min(heights)) < capacity:
        first = end = heights.index(level)
        while end < moments and heights[end] == level:
            end += 1
        end = rng.randint(first + 1, end)
        size = min(rng.randint(1, capacity // 3), capacity - level)
        heights[first:end] = [level + size] * (end - first)
        buffers.append((first, end, size))
    return buffers


def test_the_search_fits_what_the_quick_plan_does_not():
    rng = random.Random(0)
    cases = [tiling(rng, 10, 24) for _ in range(20)]
    assert any(run_json("bound", buffer_model(b), "--align=1")["arena_bytes"] > 24 for b in cases)
    for buffers in cases:
        assert search(buffers, 24, 0)["arena_search"] == "fits"
    assert search(cases[0], 23, 1)["arena_search"] == "impossible"


def fits_somehow(buffers, capacity, offsets=()):
    if len(offsets) == len(buffers):
        return True
    new = buffers[len(offsets)]
    taken = [(at, at + old[2]) for old, at in zip(buffers, offsets) if meet(old, new)]
    return any(
        not any(meet((at, at + new[2]), other) for other in taken)
        and fits_somehow(buffers, capacity, (*offsets, at))
        for at in range(capacity - new[2] + 1)
    )


def test_a_miss_above_the_peak_is_proved():
    buffers = [(0, 2, 2), (0, 1, 2), (1, 3, 1), (1, 4, 1), (2, 5, 1), (3, 6, 2), (5, 6, 2)]
    assert not fits_somehow(buffers, 4)
    report = search(buffers, 4, 1)
    assert (report["peak_bytes"], report["arena_search"]) == (4, "impossible")
    search(buffers, 5, 0)


def random_graph(rng, count):
    """Each node is (the nodes that it reads, its bytes)."""
    nodes = []
    for k in range(count):
        reads = rng.sample(range(k), min(k, rng.choice([0, 1, 1, 2, 2])))
        size = sum(nodes[r][1] for r in reads) if len(reads) == 2 else rng.randint(1, 99)
        nodes.append((reads, size))
    return nodes


def graph_model(nodes):
    made, constants = [], {"zero": [0]}
    for k, (reads, size) in enumerate(nodes):
        names = [f"v{r}" for r in reads]
        if len(reads) == 2:
            made.append(helper.make_node("Concat", names, [f"v{k}"], axis=0))
        else:
            constants[f"pads{k}"] = [0, size - (nodes[reads[0]][1] if reads else 1)]
            made.append(helper.make_node("Pad", [*(names or "x"), f"pads{k}"], [f"v{k}"]))
    return make_model(made, {"x": "uint8[1]"}, [f"v{k}" for k in ends_of(nodes)], constants)


def ends_of(nodes):
    return [k for k in range(len(nodes)) if all(k not in reads for reads, _ in nodes)]


def load(nodes, done, now):
    """The bytes that are live while `now` runs."""
    needed = {r for k, (reads, _) in enumerate(nodes) if k not in done for r in reads}
    return nodes[now][1] + sum(nodes[k][1] for k in done & (needed | set(ends_of(nodes))))


def least_peak(nodes, done=frozenset(), peak=0, best=np.inf):
    """Tries every order, but for those that are already no better than another."""
    if len(done) == len(nodes):
        return peak
    for k, (reads, _) in enumerate(nodes):
        if k not in done and done.issuperset(reads) and max(peak, load(nodes, done, k)) < best:
            best = least_peak(nodes, done | {k}, max(peak, load(nodes, done, k)), best)
    return best


@pytest.mark.parametrize("seed", range(60))
def test_the_order_of_a_small_graph_is_the_best(seed):
    nodes = random_graph(random.Random(seed), 5 + seed % 6)
    report = run_json("bound", graph_model(nodes), "--align=1", "--reorder")
    order = [int(label[1:]) for label in report["order"]]
    assert all(set(nodes[k][0]) <= set(order[:i]) for i, k in enumerate(order))
    peak = max(load(nodes, set(order[:i]), k) for i, k in enumerate(order))
    assert report["peak_bytes"] == peak == least_peak(nodes)


WIDE = """g (float[n] x) => (y) <int64[1] many = {100}> {
    a = Tile(x, many)
    negated = Neg(x)
    b = Tile(negated, many)
    c = ReduceSum(a)
    d = ReduceSum(b)
    y = Mul(c, d)
}"""


@pytest.mark.parametrize("command", ["specialize", "simplify"])
def test_a_written_model_has_the_new_order(workdir, command):
    model = parse_model(WIDE)
    assert "--dim" in run(command, model, "-o", "out.onnx", "--reorder", status=2).stderr
    run(command, model, "-o", "out.onnx", "--reorder", "--dim", "n=..16")
    onnx.checker.check_model(onnx.load("out.onnx"))
    assert run_json("bound", "out.onnx", "--dim", "n=..16")["peak_bytes"] == 6528


def test_random_nodes_keep_their_order():
    model = parse_model(
        WIDE.replace("Tile(x, many)", "RandomNormal <shape = [1600]> ()").replace(
            "Neg(x)", "RandomNormalLike(x)"
        )
    )
    order = run_json("bound", model, "--dim", "n=..16", "--reorder")["order"]
    assert order.index("a") < order.index("negated")
