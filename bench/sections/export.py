"""CPU milliseconds of torch.export alone and with the prover, and the share spent in the prover

PyTorch runs in the Python that TORCH_PYTHON names, or else in this one.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from ..harness import Bench, Table

PEER = Path(__file__).resolve().parents[1] / "export_peer.py"


def run(bench: Bench) -> None:
    command = [os.environ.get("TORCH_PYTHON", sys.executable), "-P", str(PEER)]
    environment = {**os.environ, "PYTHONPATH": str(bench.build / "python")}
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if done.returncode and "No module named 'torch'" in done.stderr:
        print("Skipped: it needs PyTorch. Set TORCH_PYTHON to a Python that has it.")
        return
    done.check_returncode()
    table = Table("model", "alone", "with prover", "with / alone", "% in prover")
    for name, seconds in json.loads(done.stdout).items():
        alone, both, inside = (seconds[key] for key in ("alone", "with", "inside"))
        table.row(name, 1e3 * alone, 1e3 * both, both / alone, 100 * inside / both)
