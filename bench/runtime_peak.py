"""Prints by how many bytes loading and running a model in ONNX Runtime grows this process.

It takes the model's path, and on standard input what `shapec bound --json` said of it.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
import onnxruntime


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def main() -> None:
    values = json.load(sys.stdin)["values"]
    before = resident_bytes("VmRSS")
    session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    session.run(None, {n: np.ones(values[n]["max_shape"], values[n]["dtype"]) for n in names})
    print(resident_bytes("VmHWM") - before)


if __name__ == "__main__":
    main()
