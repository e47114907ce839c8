"""python -m differential: checks many graphs, and prints each failing one after shrinking it."""

import argparse
import multiprocessing
import resource
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import onnx

from . import disturbed
from .ask import IS_IN_SHAPEC
from .check import find_fault
from .runs import generate
from .shrink import shrink

MEMORY_LIMIT = 4 << 30
SECONDS_FOR_A_GRAPH = 120


def examine(has_weights, seed):
    return find_fault(*generate(seed, has_weights), seed, has_weights)


def shrunk(has_weights, seed):
    model, trials = generate(seed, has_weights)
    model = shrink(model, trials, seed, has_weights)
    return find_fault(model, trials, seed, has_weights)[0], model


def work(task, seeds, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    for seed in seeds:
        pipe.send(task(seed))


def isolated(task, seeds):
    """task(seed) for each seed, from a child process. None where that crashed or hung."""
    while seeds:
        reader, writer = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=work, args=(task, seeds, writer))
        IS_IN_SHAPEC.value = False
        child.start()
        writer.close()
        try:
            while seeds and reader.poll(SECONDS_FOR_A_GRAPH):
                yield reader.recv()
                seeds = seeds[1:]
        except EOFError:
            child.join()
            if child.exitcode > 0:
                sys.exit(f"the tester itself failed at seed {seeds[0]}")
        child.kill()
        child.join()
        if seeds:
            yield None
            seeds = seeds[1:]


def show_fault(seed, fault, has_weights, folder):
    (smaller,) = isolated(partial(shrunk, has_weights), [seed])
    print(f"seed {seed}: {(smaller and smaller[0]) or fault}", flush=True)
    if smaller:
        print(onnx.printer.to_text(smaller[1]), end="\n\n", flush=True)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            onnx.save(smaller[1], folder / f"{seed}.onnx")


def main():
    parser = argparse.ArgumentParser(prog="python -m differential", description=__doc__)
    parser.add_argument("--graphs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first graph")
    parser.add_argument("--keep", type=Path, help="a folder for the failing graphs")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--simplify", action="store_true", help="test simplify, on graphs with weights"
    )
    kind.add_argument(
        "--disturbed", action="store_true", help="test single nodes that are a bit off"
    )
    arguments = parser.parse_args()

    counts, faults = Counter(), {}
    seeds = range(arguments.seed, arguments.seed + arguments.graphs)
    if arguments.disturbed:
        disturbed.cases_by_operator()  # Each child would read them again.
    task = disturbed.find_fault if arguments.disturbed else partial(examine, arguments.simplify)
    for seed, result in zip(seeds, isolated(task, seeds)):
        fault, runs = result or ("shapec crashed or hung" if IS_IN_SHAPEC.value else None, 0)
        counts.update(graphs=int(runs > 0), runs=runs, crashes=int(not result and not fault))
        if fault:
            faults[seed] = fault
            print(f"seed {seed} shows a fault: {fault[:100]}", file=sys.stderr, flush=True)
    for seed, fault in faults.items():
        if arguments.disturbed:
            print(f"seed {seed}: {fault}")
        else:
            show_fault(seed, fault, arguments.simplify, arguments.keep)
    print(
        f"{counts['graphs']} graphs and {counts['runs']} runs compared, {len(faults)} faults; "
        f"ONNX Runtime crashed or hung on {counts['crashes']} graphs"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
