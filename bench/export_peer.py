"""Run by a Python that has PyTorch: the CPU time of exports with and without shapec's prover."""

import gc
import json
import time
from typing import Any

import torch
from torch.export import Dim

import shapec.torch
from shapec.torch import _trace

ROUNDS = 5


def _models() -> dict[str, tuple[Any, Any, dict[int, Any]]]:
    nn = torch.nn
    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
    stages = [(nn.Conv2d(8, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU()) for _ in range(5)]
    return {
        "transformer": (
            nn.TransformerEncoder(layer, 4),
            (2, 10, 32),
            dict.fromkeys((0, 1), Dim.AUTO),
        ),
        "convolutions": (
            nn.Sequential(*sum(stages, ())),
            (2, 8, 96, 128),
            dict.fromkeys((0, 2, 3), Dim.AUTO),
        ),
    }


def _seconds_inside(spent: list[float]) -> None:
    """Times the prover's own part, since whole exports vary by more than that."""

    def timed(method: Any) -> Any:
        def wrapper(*args: Any) -> Any:
            start = time.process_time()
            try:
                return method(*args)
            finally:
                spent.append(time.process_time() - start)

        return wrapper

    for name in ("decide", "decide_guard", "decide_with_guards"):
        setattr(_trace.Trace, name, timed(getattr(_trace.Trace, name)))


def main() -> None:
    spent: list[float] = []
    _seconds_inside(spent)
    results = {}
    for name, (module, shape, dims) in _models().items():
        times: dict[str, list[float]] = {"alone": [], "with": [], "inside": []}
        for _ in range(ROUNDS):
            spent.clear()
            for key, export in (("alone", torch.export.export), ("with", shapec.torch.export)):
                gc.collect()
                start = time.process_time()
                export(module.eval(), (torch.randn(shape),), dynamic_shapes=(dims,))
                times[key].append(time.process_time() - start)
            times["inside"].append(sum(spent))
        results[name] = {key: min(values) for key, values in times.items()}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
