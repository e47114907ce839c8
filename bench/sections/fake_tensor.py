"""the analysis of a loaded .pt2, and a whole `shapec infer`, beside PyTorch's FakeTensorProp

PyTorch runs in the Python that TORCH_PYTHON names, or else in this one. It gets a new process for
each archive, so its caches are cold, and loading the archive is not timed. The analysis has its
rules parsed already, but shares no result with an earlier one. The process includes everything.
"""

import os
import subprocess
import sys
from pathlib import Path

from ..harness import Bench, Table, mean, ratio

PEER = Path(__file__).resolve().parents[1] / "torch_peer.py"


def _peer(bench: Bench, job: str, archive: Path) -> str | None:
    command = [os.environ.get("TORCH_PYTHON", sys.executable), "-P", str(PEER), job, str(archive)]
    try:
        done = subprocess.run(command, capture_output=True, check=True, timeout=bench.timeout)
    except subprocess.SubprocessError:
        return None
    return done.stdout.decode()


def run(bench: Bench) -> None:
    archives = bench.given_files(".pt2")
    generated = bench.scratch / "transformer.pt2"
    if not archives and _peer(bench, "export", generated) is None:
        print("Skipped: it needs PyTorch. Set TORCH_PYTHON to a Python that has it.")
        return
    table = Table(
        "model", "FakeTensorProp ms", "analysis ms", "process ms", "analysis x", "process x"
    )
    ratios = []
    for archive in archives or [generated]:
        phases = bench.phases("analyze", archive)
        ours = (
            phases.work if phases else None,
            bench.process_seconds(bench.program, "infer", archive),
        )
        printed = _peer(bench, "propagate", archive)
        theirs = float(printed) if printed else None
        ratios.append([ratio(theirs, seconds) for seconds in ours])
        table.row(archive.stem, *(ratio(each, 1e-3) for each in (theirs, *ours)), *ratios[-1])
    table.row("geometric mean", "", "", "", *map(mean, zip(*ratios)))
