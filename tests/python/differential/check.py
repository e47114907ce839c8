"""Holds what shapec says about a graph against real runs, and shrinks a graph that it fails on."""

import contextlib
import json
import random
import re
from typing import NamedTuple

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


class Run(NamedTuple):
    sizes: dict  # The model's symbols, and its inputs of one integer, which are symbols too.
    feeds: dict
    values: dict


def outputs_of(session, feeds):
    return dict(zip((info.name for info in session.get_outputs()), session.run(None, feeds)))


def completed_runs(model, trials):
    try:
        session = runtime_session(model)
    except Exception:  # Its own checks refuse the model.
        return []
    dims = [dim for info in model.graph.input for dim in info.type.tensor_type.shape.dim]
    used = {dim.dim_param for dim in dims}
    distinct = {tuple(item for item in sizes.items() if item[0] in used): 0 for sizes in trials}
    runs = []
    for sizes in map(dict, distinct):
        feeds = feeds_at(model, sizes)
        integers = {
            name: x.item() for name, x in feeds.items() if x.size == 1 and x.dtype.kind == "i"
        }
        with contextlib.suppress(Exception):
            runs.append(Run(sizes | integers, feeds, outputs_of(session, feeds)))
    return runs


def meets_assumptions(report, trial):
    """Whether the run is known to. A data symbol has the first size that is seen for it."""
    known = dict(trial.sizes)
    for name, value in trial.values.items():
        if isinstance(value, np.ndarray) and name in report["values"]:
            for dim, size in zip(report.shape(name) or (), value.shape):
                if dim in report["symbols"]:
                    known.setdefault(dim, size)
    try:
        return all(evaluate(condition, known) for condition in report.assumes)
    except ZeroDivisionError:
        return False


def ask(command, path, options, runs):
    """The report, and the runs that it covers. A refusal that rests on an assumption has none."""
    done = run(command, path, "--json", *options, status=None)
    if done.returncode == 1 and "assum" in done.stderr:
        return None, []
    assert done.returncode == 0, (
        f"{command} {options} fails, but {runs[0].sizes} runs: {done.stderr}"
    )
    report = Report(json.loads(done.stdout))
    return report, [trial for trial in runs if meets_assumptions(report, trial)]


def check_shapes(path, options, runs):
    report, covered = ask("infer", path, options, runs)
    for sizes, _, values in covered:
        assert_run_matches(report, values, sizes, exact=False)
        for name, items in values.items():
            if isinstance(items, list):
                stated = report["values"][name]
                assert evaluate(stated["length"], sizes) in (len(items), None), f"{name} at {sizes}"
                for item, array in zip(stated.get("items", ()), items):
                    claims = Report(values={name: item}, symbols={}, requires=[])
                    assert_run_matches(claims, {name: array}, sizes, exact=False)
    return len(covered)


def check_bounds(path, options, runs):
    report, covered = ask("bound", path, options, runs)
    for sizes, _, values in covered:
        for name, value in values.items():
            bound = report["values"][name].get("max_shape")
            if isinstance(value, np.ndarray) and bound is not None:
                pairs = zip(value.shape, bound)
                fits = len(bound) == value.ndim and all(b is None or n <= b for n, b in pairs)
                assert fits, f"{name} is bounded by {bound}, but {value.shape} at {sizes}"


def are_equal(a, b):
    if isinstance(a, list):
        return len(a) == len(b) and all(map(are_equal, a, b))
    return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)


def check_specialized(path, options, runs, random_outputs):
    output = path.with_name("specialized.onnx")
    _, covered = ask("specialize", path, ["-o", output, *options], runs)
    if not covered:
        return
    try:
        session = runtime_session(output)
        wanted = {info.name for info in session.get_inputs()}
        results = [outputs_of(session, {name: r.feeds[name] for name in wanted}) for r in covered]
    except Exception as error:
        # The loader checks empty parts of a Concat once their sizes are constant.
        arrays = [x for r in covered for x in (r.feeds | r.values).values() if hasattr(x, "size")]
        if "(Concat) [ShapeInferenceError]" in str(error) and not all(x.size for x in arrays):
            return
        raise AssertionError(f"specialize {options} gives a model that fails: {error}") from error
    for (sizes, _, values), result in zip(covered, results):
        for name in values.keys() - random_outputs:
            assert are_equal(values[name], result[name]), f"specialize {options}: {name} at {sizes}"


def is_unspecified(model, trial):
    """Whether the run takes a path that ONNX leaves open, where annotations or constants may change
    what the runtime does: parts that do not match, a loop without trips, or 0 beside -1."""
    arrays = {name: x for name, x in (trial.feeds | trial.values).items() if hasattr(x, "shape")}
    for node in model.graph.node:
        parts = [arrays[name] for name in node.input if name in arrays]
        results = [arrays[name] for name in node.output if name in arrays]
        if node.op_type == "Concat":
            axis = node.attribute[0].i
            if len({tuple(np.delete(part.shape, axis)) for part in parts}) > 1:
                return True
        if node.op_type == "Loop" and any(not len(result) for result in results[1:]):
            return True
        if node.op_type == "Reshape" and node.attribute and not results[0].size:
            return True
    return False


def dim_options(sizes, form):
    return [f"--dim={name}={form.format(sizes[name])}" for name in SYMBOLS if name in sizes]


def check(model, runs, choice):
    """Asks about all sizes, and about those of one run. Gives the number of runs compared."""
    chosen = runs[choice // 2 % len(runs)]
    pinned = dim_options(chosen.sizes, "{}")
    random_outputs = {node.output[0] for node in model.graph.node if "Random" in node.op_type}
    with as_file(model) as path:
        compared = check_shapes(path, [], runs) + check_shapes(path, pinned, [chosen])
        if HAS_BOUND:
            check_bounds(path, dim_options(chosen.sizes, f"..{LARGEST}"), runs)
        options, covered = ([], runs) if choice % 2 else (pinned, [chosen])
        if not is_unspecified(model, covered[0]):
            covered = [trial for trial in covered if not is_unspecified(model, trial)]
            check_specialized(path, options, covered, random_outputs)
    return compared


HAS_BOUND = run("bound", "--help", status=None).returncode == 0


def find_fault(model, trials, choice=0):
    """What is wrong, or None, and how many runs were compared."""
    runs = completed_runs(model, trials)
    try:
        return None, check(model, runs, choice) if runs else 0
    except (AssertionError, ZeroDivisionError) as error:
        return str(error) or type(error).__name__, len(runs)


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


def kind_of(fault):
    """A fault's first words, without the names and numbers in them."""
    return re.findall(r"\b[a-z]{2,}\b", fault or "none")[:4]


def shrink(model, trials, choice=0):
    """A smaller model that shows the same kind of fault."""
    kind = kind_of(find_fault(model, trials, choice)[0])
    for index in reversed(range(len(model.graph.node))):
        for candidate in smaller_models(model, index):
            if kind_of(find_fault(candidate, trials, choice)[0]) == kind:
                model = candidate
                break
    return model
