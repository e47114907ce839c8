"""Holds what shapec says about a graph against real runs."""

import multiprocessing
import re
import zlib

import numpy as np
import onnx

import shapec
from support import Report, assert_run_matches, evaluate, runtime_session

from .builder import RANDOM_OPERATORS, SYMBOLS, reads
from .runs import LARGEST, completed_runs

# Shared with the parent process, which tells by it whose fault a crash or a hang is.
IS_IN_SHAPEC = multiprocessing.RawValue("b")


def meets_assumptions(report, trial):
    """Whether the run is known to. A data symbol has the first size that is seen for it."""
    if not report["assumes"]:
        return True
    known = dict(trial.sizes)
    for name, value in trial.values.items():
        if isinstance(value, np.ndarray) and name in report["values"]:
            for dim, size in zip(report.shape(name) or (), value.shape):
                if dim in report["symbols"]:
                    known.setdefault(dim, size)
    try:
        # "True" stands for an assumption in words.
        return all(text != "True" and evaluate(text, known) for text in report.assumes)
    except ZeroDivisionError:
        return False


def answer(function, model, **options):
    """The JSON object, and a specialized model. None for a refusal that rests on an assumption."""
    IS_IN_SHAPEC.value = True
    try:
        result = function(model.SerializeToString(), **options)
        written = result.to_bytes() if function is shapec.specialize else None
        return Report(result.to_dict()), written
    except shapec.Error as error:
        is_excused = isinstance(error, shapec.ConflictError) and "assum" in str(error)
        assert is_excused, f"{function.__name__} {options} refuses a graph that runs: {error}"
        return None, None
    finally:
        IS_IN_SHAPEC.value = False


def ask(function, model, dims, runs):
    """The report, and the runs that it covers."""
    report, _ = answer(function, model, dims=dims)
    return report, [trial for trial in runs if report and meets_assumptions(report, trial)]


def check_shapes(report, runs):
    for sizes, _, values in runs:
        assert_run_matches(report, values, sizes, exact=False)
        for name, items in values.items():
            if isinstance(items, list):
                stated = report["values"][name]
                assert evaluate(stated["length"], sizes) in (len(items), None), f"{name} at {sizes}"
                for item, array in zip(stated.get("items", ()), items):
                    claims = Report(values={name: item}, symbols={}, requires=[])
                    assert_run_matches(claims, {name: array}, sizes, exact=False)
    return len(runs)


def check_bounds(report, runs):
    check_shapes(report, runs)
    for sizes, _, values in runs:
        for name, value in values.items():
            if not isinstance(value, np.ndarray):
                continue
            bound, most = (report["values"][name].get(key) for key in ("max_shape", "max_bytes"))
            fits = bound is None or (
                len(bound) == value.ndim
                and all(b is None or n <= b for n, b in zip(value.shape, bound))
            )
            assert fits, f"{name} is bounded by {bound}, but {value.shape} at {sizes}"
            assert most is None or value.nbytes <= most, f"{name} passes {most} bytes at {sizes}"


def check_plan(report, model):
    """Buffers that are live at one node lie apart, and within the arena."""
    nodes = model.graph.node
    last_read = {name: index for index, node in enumerate(nodes) for name in reads([node])}
    last_read |= {info.name: len(nodes) for info in model.graph.output}
    arena, peak = (report[key] for key in ("arena_bytes", "peak_bytes"))
    live = []
    for index, node in enumerate(nodes):
        live = [buffer for buffer in live if last_read.get(buffer[0], -1) >= index]
        for name in node.output:
            start, size = (report["values"][name].get(key) for key in ("offset", "max_bytes"))
            if start is not None and size:
                assert arena is None or start + size <= arena, f"{name} lies outside the arena"
                for other, begin, end in live:
                    assert end <= start or start + size <= begin, f"{name} overlaps {other}"
                live.append((name, start, start + size))
        total = sum(end - begin for _, begin, end in live)
        assert peak is None or total <= peak, f"the peak is {peak}, but {total} bytes are live"


def are_equal(a, b):
    if isinstance(a, list):
        return len(a) == len(b) and all(map(are_equal, a, b))
    if a.dtype != b.dtype or a.shape != b.shape:
        return False
    return a.tobytes() == b.tobytes() or np.array_equal(a, b, equal_nan=a.dtype.kind == "f")


def some_outputs(model, choice):
    """The model with its last output and a share of the others, so that nodes can go."""
    graph = model.graph
    noise = {node.output[0] for node in graph.node if node.op_type in RANDOM_OPERATORS}
    names = [info.name for info in graph.output if info.name not in noise]
    share = (0.1, 0.3, 1)[choice % 3]
    fewer = onnx.ModelProto()
    fewer.CopyFrom(model)
    del fewer.graph.output[:]
    for name in names:  # By name, so that shrinking leaves the choice as it is.
        if name == names[-1] or zlib.crc32(f"{choice}{name}".encode()) < share * 2**32:
            fewer.graph.output.add(name=name)
    return fewer


# Once sizes are constant, the runtime's loader refuses some nodes that its kernels run. Its
# message, and what the model's text must then hold.
LOADER_FAULTS = {
    r"Concat\):? \[ShapeInferenceError": r"\w\[[\d, ]*\b0\b",
    "Product cannot be 0 in combination with -1": "allowzero",
    r"'sizes' \(0\) must be same as rank": "Range",
    "_inlfunc_SequenceMap": "SoftmaxCrossEntropyLoss",
    "must be non-negative for OneHot": "OneHot",
    "ShapeInferenceError": r"(\w+, ){3}\w+ = Attention|ConvTranspose.*SAME.*output_padding",
}


def is_loaders_fault(message, model, runs):
    arrays = [x for r in runs for x in (r.feeds | r.values).values() if hasattr(x, "size")]
    text = onnx.printer.to_text(model) + "".join(f"float{list(x.shape)}" for x in arrays)
    return any(re.search(a, message) and re.search(b, text) for a, b in LOADER_FAULTS.items())


def mixes_empty_items(value):
    """Joined with a filled item, an empty one may leave its place in the result unwritten."""
    return isinstance(value, list) and len({item.size > 0 for item in value}) > 1


def check_specialized(model, runs, **options):
    report, written = answer(shapec.specialize, model, **options)
    runs = [trial for trial in runs if report and meets_assumptions(report, trial)]
    if not runs:
        return
    names = [info.name for info in model.graph.output]
    try:
        session = runtime_session(onnx.load_from_string(written))
        results = [session.run(names, trial.feeds) for trial in runs]
    except Exception as error:
        if is_loaders_fault(str(error), onnx.load_from_string(written), runs):
            return
        raise AssertionError(f"specialize {options} gives a model that fails: {error}") from error
    for (sizes, feeds, values), result in zip(runs, results):
        is_mixed = any(map(mixes_empty_items, values.values()))
        if is_mixed and "ConcatFromSequence" in onnx.printer.to_text(model):
            continue
        for name, value in zip(names, result):
            # The runtime rounds a float16 value only if it is an output, as all were in `values`.
            assert are_equal(values[name], value) or are_equal(
                runtime_session(model).run([name], feeds)[0], value
            ), f"specialize {options}: {name} at {sizes}"


def has_no_trip(node, trial):
    collected = node.output[len(node.input) - 2 :]
    return any(not len(trial.values[name]) for name in collected)


def has_ambiguous_target(node, trial):
    """With `allowzero`, a target may hold 0 beside -1."""
    return node.attribute and not trial.values[node.output[0]].size


def has_mismatched_parts(node, trial):
    parts = (trial.values.get(name, trial.feeds.get(name)) for name in node.input)
    shapes = [list(part.shape) for part in parts if part is not None]
    for shape in shapes:
        del shape[node.attribute[0].i]
    return any(shape != shapes[0] for shape in shapes)


def has_smaller_output(node, trial):
    """If the loader can see that `output_shape` is less than the input, it infers a false rank."""
    x = trial.values.get(node.input[0], trial.feeds.get(node.input[0]))
    sizes = zip(trial.values[node.output[0]].shape[2:], x.shape[2:])
    is_stated = any(attribute.name == "output_shape" for attribute in node.attribute)
    return is_stated and any(result < size for result, size in sizes)


# The paths that ONNX leaves open, where annotations or constants may change what the runtime does.
IS_UNSPECIFIED = {
    "Concat": has_mismatched_parts,
    "ConvTranspose": has_smaller_output,
    "Loop": has_no_trip,
    "Reshape": has_ambiguous_target,
}


def specified_runs(model, runs):
    for node in model.graph.node:
        if is_unspecified := IS_UNSPECIFIED.get(node.op_type):
            runs = [trial for trial in runs if not is_unspecified(node, trial)]
    return runs


def check(model, runs, choice):
    """Asks about all sizes, a range, and those of one run. Gives the number of runs compared."""
    chosen = runs[choice // 9 % len(runs)]
    pinned = {name: size for name, size in chosen.sizes.items() if name in SYMBOLS}
    report, covered = ask(shapec.infer, model, None, runs)
    compared = check_shapes(report, covered)
    report, covered_pinned = ask(shapec.infer, model, pinned, [chosen])
    compared += check_shapes(report, covered_pinned)
    fewer = some_outputs(model, choice)
    report, covered_bounded = ask(shapec.bound, fewer, dict.fromkeys(pinned, (0, LARGEST)), runs)
    if report:
        check_bounds(report, covered_bounded)
        check_plan(report, fewer)

    positive = [trial for trial in covered if all(trial.sizes[name] for name in pinned)]
    dims, covered = (
        (None, covered),
        (pinned, covered_pinned),
        (dict.fromkeys(pinned, (1, None)), positive),
    )[choice // 3 % 3]
    specified = specified_runs(model, covered)
    if specified and specified[0] is covered[0]:
        check_specialized(fewer, specified, dims=dims, inline_functions=choice % 2 == 1)
    return compared


def find_fault(model, trials, choice=0):
    """What is wrong, or None, and how many runs were compared."""
    runs = completed_runs(model, trials)
    try:
        return None, check(model, runs, choice) if runs else 0
    except (AssertionError, ZeroDivisionError) as error:
        return str(error) or type(error).__name__, len(runs)
