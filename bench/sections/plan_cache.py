"""a plan cache's miss beside a hit, guards included, in microseconds"""

from pathlib import Path

from ..harness import Bench, Table

ATTENTION = Path(__file__).parents[1] / "attention.ir"


def run(bench: Bench) -> None:
    table = Table("graph", "miss", "hit", "miss / hit", "all shapes")
    given = [file for file in bench.given_files(".ir") if file.stem == "masked_attention"]
    for graph in given or [ATTENTION]:
        seconds = bench.run_json("bench_plan_cache", graph, bench.budget)
        miss, hit, shapes = (1e6 * seconds[name] for name in ("miss", "hit", "shapes"))
        table.row(graph.stem, miss, hit, miss / hit, shapes)
