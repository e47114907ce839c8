"""Holds what shapec says about a graph against real runs."""

import zlib

import numpy as np
import onnx

import shapec
from support import Report, assert_run_matches, evaluate

from .ask import ask, infer_shapes
from .builder import RANDOM_OPERATORS, SYMBOLS, reads
from .promises import check_promises
from .rounding import is_float
from .runs import LARGEST, run_trials
from .written import check_written


def check_shapes(report, runs):
    for sizes, _, values, _ in runs:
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
    for sizes, _, values, _ in runs:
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


def some_outputs(model, choice, keeps_ends=False):
    """The model with its last output and a share of the others, so that nodes can go.

    `keeps_ends` adds those that no node reads, so that every node has an effect.
    """
    graph = model.graph
    noise = {node.output[0] for node in graph.node if node.op_type in RANDOM_OPERATORS}
    names = [info.name for info in graph.output if info.name not in noise]
    share = (0, 0, 0.2)[choice % 3] if keeps_ends else (0.1, 0.3, 1)[choice % 3]
    kept = set(names) - set(reads(graph.node)) if keeps_ends else set(names[-1:])
    fewer = onnx.ModelProto()
    fewer.CopyFrom(model)
    del fewer.graph.output[:]
    for name in names:  # By name, so that shrinking leaves the choice as it is.
        if name in kept or zlib.crc32(f"{choice}{name}".encode()) < share * 2**32:
            fewer.graph.output.add(name=name)
    return fewer


def some_sizes(runs, choice):
    """The symbols' sizes in one run, and that run."""
    named = [trial for trial in runs if trial.keeps_names]
    chosen = named[choice // 9 % len(named)]
    return {name: size for name, size in chosen.sizes.items() if name in SYMBOLS}, chosen


def check_rewrite(function, model, runs, covered, choice, **options):
    """Rewrites the model for all sizes, for those of one run, or for a range."""
    pinned, chosen = some_sizes(runs, choice)
    positive = [trial for trial in runs if all(trial.sizes[name] for name in pinned)]
    dims, allowed = (
        (None, runs),
        (pinned, [chosen]),
        (dict.fromkeys(pinned, (1, None)), positive),
    )[choice // 3 % 3]
    if any(trial is other for trial in allowed for other in covered):
        check_written(function, model, allowed, covered, dims=dims, **options)


def check_claims(model, runs, failures, choice):
    """Asks about all sizes, a range, and those of one run. Gives the number of runs compared."""
    pinned, chosen = some_sizes(runs, choice)
    report, covered = ask(shapec.infer, model, None, runs)
    compared = check_shapes(report, covered)
    compared += check_shapes(*ask(shapec.infer, model, pinned, [chosen]))
    if report:
        # Starting at another one for each graph gives every kind of size its turn.
        failures = [failure for failure in failures if failure[0].keeps_names]
        turn = choice % max(len(failures), 1)
        completed = [trial for trial in covered if trial is chosen]
        check_promises(model, report["symbols"], completed, failures[turn:] + failures[:turn])
    fewer = some_outputs(model, choice)
    report, bounded = ask(shapec.bound, fewer, dict.fromkeys(pinned, (0, LARGEST)), runs)
    if report:
        check_bounds(report, [trial for trial in bounded if trial.keeps_names])
        check_plan(report, fewer)

    covered = [trial for trial in covered if trial.keeps_names]
    is_optimized = choice % 4 > 0
    if choice // 3 % 3 == 0 and choice % 2 and covered:
        check_written(infer_shapes, fewer, runs, covered, is_optimized)
    else:
        check_rewrite(shapec.infer, fewer, runs, covered, choice, is_optimized=is_optimized)
    options = {"inline_functions": choice % 2 == 1, "is_optimized": choice % 5 == 0}
    check_rewrite(shapec.specialize, fewer, runs, covered, choice, **options)
    return compared


def check_simplified(model, runs, choice):
    """Leaves out runs with an infinity or a NaN, which a fused operator may treat otherwise."""
    runs = [trial for trial in runs if all(map(is_finite, trial.values.values()))]
    if not any(trial.keeps_names for trial in runs):
        return 0
    covered = [trial for trial in ask(shapec.infer, model, None, runs)[1] if trial.keeps_names]
    fewer = some_outputs(model, choice, keeps_ends=True)
    options = {"is_exact": False, "is_optimized": False}
    check_rewrite(shapec.simplify, fewer, runs, covered, choice, **options)
    return len(runs)


def is_finite(value):
    return not is_float(value) or np.isfinite(value).all()


def find_fault(model, trials, choice=0, has_weights=False):
    """What is wrong, or None, and how many runs were compared."""
    runs, failures = run_trials(model, trials)
    if not any(trial.keeps_names for trial in runs):
        return None, 0
    try:
        if has_weights:
            return None, check_simplified(model, runs, choice)
        return None, check_claims(model, runs, failures, choice)
    except (AssertionError, ZeroDivisionError) as error:
        return str(error) or type(error).__name__, len(runs)
