"""Holds shapec against the installed PyTorch, on whole programs that are scripted or exported.

A program is wrong if a run contradicts a shape, dtype, device, gradient flag or condition, if
PyTorch rejects the text that shapec writes, or if the specialized graph computes something else.
Exits with 1 if any is."""

import argparse
import re
import sys
import tempfile
import warnings
from pathlib import Path

import torch
from trials import WrongError

from . import check_exports, check_scripts, exports, generated, scripts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only files whose name matches")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the graphs")
    parser.add_argument("--random", type=int, default=100, help="how many programs to generate")
    parser.add_argument("--seed", type=int, default=0, help="of the first of those")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    jobs = [(f"{name}.ir", check_scripts.check, *rest) for name, *rest in scripts.PROGRAMS]
    jobs += [(f"{name}.pt2", check_exports.check, *rest) for name, *rest in exports.PROGRAMS]
    jobs += [
        (f"random{seed}.ir", check_scripts.check, generated.source(seed), generated.CASES)
        for seed in range(options.seed, options.seed + options.random)
    ]
    jobs = [job for job in jobs if re.search(options.pattern, job[0])]
    wrong = complete = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, check, program, cases in jobs:
            try:
                left_open = check(program, cases, Path(options.keep or folder, name))
            except WrongError as error:
                wrong += 1
                print(f"{name}: WRONG: {str(error)[:600]}")
                if isinstance(program, str):
                    print(program)
                continue
            complete += not left_open
            if left_open and not isinstance(program, str):
                print(f"{name}: open: {', '.join(sorted(left_open))[:200]}")
    print(f"{len(jobs)} programs: {complete} complete, {wrong} wrong")
    return 1 if wrong else 0


sys.exit(main())
