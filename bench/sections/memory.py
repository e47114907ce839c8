"""the total of `bound` beside the peak memory of one run in ONNX Runtime"""

import json
import subprocess
import sys
from pathlib import Path

from ..harness import MEGABYTE, Bench, Table, mean, ratio

BATCH, OTHER_SIZE = 8, 256


def _bound(bench: Bench, model: Path) -> dict[str, object]:
    symbols = bench.run_json("shapec", "infer", model, "--json")["symbols"]
    sizes = [
        f"--dim={name}={BATCH if 'batch' in name else OTHER_SIZE}"
        for name, symbol in symbols.items()
        if symbol["kind"] == "input"
    ]
    return dict(bench.run_json("shapec", "bound", model, "--json", *sizes))


def _runtime_bytes(bench: Bench, model: Path, bounds: dict[str, object]) -> float | None:
    command = [sys.executable, str(Path(__file__).parents[1] / "runtime_peak.py"), str(model)]
    done = subprocess.run(
        command,
        input=json.dumps(bounds),
        stdout=subprocess.PIPE,
        text=True,
        timeout=bench.timeout,
        check=False,
    )
    return None if done.returncode else float(done.stdout)


def run(bench: Bench) -> None:
    table = Table("model", "total MB", "runtime MB", "runtime / total")
    ratios = []
    for model in bench.onnx_models():
        bounds = _bound(bench, model)
        if not isinstance(total := bounds["total_bytes"], int):
            continue  # Some size depends on data, and has no limit.
        real = _runtime_bytes(bench, model, bounds)
        ratios.append(ratio(real, total))
        table.row(model.stem, total / MEGABYTE, ratio(real, MEGABYTE), ratios[-1])
    table.row("geometric mean", "", "", mean(ratios))
