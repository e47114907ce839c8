"""Looks for inputs on which a rule and a kernel disagree, such as after a new ONNX Runtime.

    cd tests/python && python -m kernels [--missed] [OPERATOR...]

It tries every size that is off by one, empty tensors, and other ranks. Some kernels read past
inputs that they do not check, so the runs are made in child processes.
"""

import argparse
import json
import multiprocessing
import os
import re
import sys
from collections import Counter
from dataclasses import replace

from support import Report, assert_run_matches, broken, run, runtime_session

from .case import Input, run_kernel, symbols_of
from .cases import CASES


def trials_of(case):
    yield case.trial()
    yield from case.mismatches(case.trial(), lambda size: (0, 1, size - 1, size + 1, 2 * size))
    for trial in case.consistent_trials(lambda size: (0, 1, size + 1, 3 * size)):
        yield trial
        if any(size < 2 for size in trial.sizes.values()):
            yield from case.mismatches(trial, lambda size: (size + 1,))


def other_ranks(case):
    for index, x in enumerate(case.arguments):
        if isinstance(x, Input):
            merged = ["*".join(f"({axis.rstrip('#')})" for axis in x.axes[:2]), *x.axes[2:]]
            for axes in (["1", *x.axes], [*x.axes, "1"], x.axes[1:], merged)[: 2 + 2 * len(x.axes)]:
                arguments = list(case.arguments)
                arguments[index] = replace(x, axes=axes)
                yield replace(case, arguments=arguments)


def verdict(case, report, session, trial):
    """A kind of finding and its text, or None."""
    feeds = case.feeds(trial)
    sizes = symbols_of(feeds)
    if report and broken(report.assumes, sizes):
        return None
    values = run_kernel(session, feeds)
    if isinstance(values, str):
        foreseen = report is None or broken(report.requires, sizes)
        return (
            None if foreseen else ("missed", re.sub(r".*Status Message:|/\S+/", "", values)[:230])
        )
    if report is None:
        return "wrong", "it is refused, but runs"
    try:
        assert_run_matches(report, values, sizes, exact=False)
    except (AssertionError, ZeroDivisionError) as error:
        return "wrong", str(broken(report.requires, sizes) or str(error).partition(" at {")[0])
    return None


def judge(case, trials, pipe):
    model = case.model()
    try:
        session = runtime_session(model)
    except Exception:  # Its own checks refuse the model.
        session = None
    done = run("infer", model, "--json", status=None)
    report = None if done.returncode else Report(json.loads(done.stdout))
    for trial in trials:
        pipe.send(session and verdict(case, report, session, trial))
    os._exit(0)  # The runtime's threads did not survive the fork, and cannot be joined.


def findings(case, trials):
    """A trial that crashes the kernel is skipped."""
    while trials:
        reader, writer = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(
            target=judge, args=(case, trials, writer)
        )
        child.start()
        writer.close()
        try:
            while trials:
                trial = trials.pop(0)
                if reader.poll(10) and (finding := reader.recv()):
                    yield *finding, trial
        except EOFError:
            pass
        child.kill()
        child.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--missed", action="store_true", help="also list unforeseen refusals")
    parser.add_argument("operators", nargs="*")
    options = parser.parse_args()
    import onnxruntime  # noqa: F401  Once, for all the children.

    counts = Counter()
    for case in CASES:
        if options.operators and case.op.rpartition("::")[2] not in options.operators:
            continue
        jobs = [(case, list(trials_of(case))), *[(c, [c.trial()]) for c in other_ranks(case)]]
        seen = set()
        for variant, trials in jobs:
            counts["runs"] += len(trials)
            for kind, text, trial in findings(variant, trials):
                counts[kind] += 1
                text = " ".join(text.split())
                gist = re.sub(r"\b\d+", "", text)
                if gist not in seen and (kind == "wrong" or options.missed):
                    seen.add(gist)
                    print(f"{kind}: {case.op}: {text}: {list(trial.shapes.values())}")
    print(f"{counts['runs']} runs, {counts['wrong']} wrong, {counts['missed']} refusals missed")
    return counts["wrong"] > 0


sys.exit(main())
