"""Holds what shapec says about a graph against real runs, and shrinks a graph that it fails on."""

import json
import random

import numpy as np
import onnx

from support import (
    Report,
    as_file,
    assert_run_matches,
    evaluate,
    run,
    runtime_session,
)

from .builder import SYMBOLS, Builder, random_array, reads
from .recipes import grow

OPSETS = (11, 13, 15, 17, 18, 19, 21, 21, 23, 23)
LARGEST = 9


def generate(seed):
    """A model, and the sizes to run it at. It does run at the first."""
    chooser = random.Random(seed)
    g = Builder(chooser, chooser.choice(OPSETS))
    g.new_input([g.some_size() for _ in range(chooser.randint(1, 4))])
    grow(g, chooser.randint(3, 9))
    trials = [g.sizes]
    trials += [g.sizes | {symbol: size} for symbol in SYMBOLS for size in (0, 1)]
    trials += [g.sizes | {symbol: chooser.randint(2, LARGEST)} for symbol in SYMBOLS]
    trials += [{symbol: chooser.randint(0, most) for symbol in SYMBOLS} for most in (1, 3, LARGEST)]
    return g.finish(), trials


def feeds_at(model, sizes):
    numbers = np.random.default_rng(0)
    feeds = {}
    for info in model.graph.input:
        tensor = info.type.tensor_type
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feeds[info.name] = random_array(numbers, shape, dtype)
    return feeds


def completed_runs(model, trials):
    """[(sizes, {output: value})] for the sizes that ONNX Runtime accepts."""
    runs = []
    try:
        session = runtime_session(model)
    except Exception:  # Its own checks refuse the model
        return runs
    names = [info.name for info in session.get_outputs()]
    for sizes in trials:
        try:
            runs.append((sizes, dict(zip(names, session.run(None, feeds_at(model, sizes))))))
        except Exception:
            continue
    return runs


def meets_assumptions(report, sizes, values):
    """Whether the run is known to. A data symbol has the first size that is seen for it."""
    known = dict(sizes)
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            for dim, size in zip(report.shape(name) or (), value.shape):
                if dim in report["symbols"]:
                    known.setdefault(dim, size)
    try:
        return all(evaluate(condition, known) for condition in report.assumes)
    except ZeroDivisionError:
        return False


def has_empty_concat(done, runs):
    """Sizes that never agree are an error, though the runtime overlooks them in empty tensors."""
    return "Concat" in done.stderr and all(
        any(np.size(value) == 0 for value in values.values() if isinstance(value, np.ndarray))
        for _, values in runs
    )


def check_shapes(path, runs):
    """Gives the runs that shapec's answer covers."""
    done = run("infer", path, "--json", status=None)
    if done.returncode == 1 and has_empty_concat(done, runs):
        return []
    assert done.returncode == 0, f"refused, but runs at {runs[0][0]}: {done.stderr}"
    report = Report(json.loads(done.stdout))
    covered = [entry for entry in runs if meets_assumptions(report, *entry)]
    for sizes, values in covered:
        assert_run_matches(report, values, sizes, exact=False)
    return covered


def find_fault(model, trials):
    """What is wrong, or None, and how many runs were compared."""
    runs = completed_runs(model, trials)
    if not runs:
        return None, 0
    try:
        with as_file(model) as path:
            covered = check_shapes(path, runs)
    except (AssertionError, ZeroDivisionError) as error:
        return str(error) or type(error).__name__, len(runs)
    return None, len(covered)


def with_nodes(model, nodes):
    """The model with those of these nodes whose inputs are still there."""
    graph = model.graph
    gone = {name for node in graph.node for name in node.output}
    kept = []
    for node in nodes:
        if gone.isdisjoint(reads([node])):
            kept.append(node)
            gone -= set(node.output)
    used = set(reads(kept))
    smaller = onnx.ModelProto()
    smaller.CopyFrom(model)
    smaller.graph.CopyFrom(
        onnx.helper.make_graph(
            kept,
            graph.name,
            [info for info in graph.input if info.name in used],
            [info for info in graph.output if info.name not in gone],
            [tensor for tensor in graph.initializer if tensor.name in used],
        )
    )
    return smaller


def smaller_models(model, index):
    """The model without one node, and with that node passing its first input on."""
    nodes = list(model.graph.node)
    node = nodes[index]
    yield with_nodes(model, nodes[:index] + nodes[index + 1 :])
    if node.input and node.op_type != "Identity":
        nodes[index] = onnx.helper.make_node("Identity", node.input[:1], node.output[:1])
        yield with_nodes(model, nodes)


def shrink(model, trials):
    """A smaller model that still shows a fault."""
    for index in reversed(range(len(model.graph.node))):
        for candidate in smaller_models(model, index):
            if find_fault(candidate, trials)[0]:
                model = candidate
                break
    return model
