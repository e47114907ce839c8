"""microseconds and heap bytes a node on hard graphs; growth is the worst for ten times the nodes"""

from itertools import pairwise

from ..hard_graphs import KINDS
from ..harness import Bench, Table, ratio

JOBS = ("infer", "specialize", "bound")


def _growth(per_node: list[float | None]) -> float | None:
    steps = [ratio(larger, smaller) for smaller, larger in pairwise(per_node)]
    return None if None in steps else 10 * max(step or 0 for step in steps)


def run(bench: Bench) -> None:
    sizes = [200, 2_000] if bench.quick else [2_000, 20_000, 200_000, 2_000_000]
    table = Table(
        "graph", "       job", *(f"us {size:,}" for size in sizes), "growth",
        *(f"B {size:,}" for size in sizes), "growth",
    )  # fmt: skip
    for kind in KINDS:
        times: dict[str, list[float | None]] = {job: [] for job in JOBS}
        heaps: dict[str, list[float | None]] = {job: [] for job in JOBS}
        for size in sizes:
            graph = kind(size)
            model = graph.save(bench.scratch / "scaling.onnx")
            for job in JOBS:
                phases = None if None in times[job] else bench.first_phases(job, model)
                times[job].append(1e6 * phases.total / graph.node_count if phases else None)
                heaps[job].append(phases.peak_bytes / graph.node_count if phases else None)
        for job in JOBS:
            figures = (*times[job], _growth(times[job]), *heaps[job], _growth(heaps[job]))
            table.row(kind.__name__.replace("_", " "), job, *figures)
    print("\nA dash is a run that failed or timed out, or a larger one that was then not tried.")
