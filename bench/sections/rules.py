"""loading the whole rule library beside inferring a model"""

from ..harness import Bench, Table


def run(bench: Bench) -> None:
    """A real run only indexes one folder, and checks the few functions that it calls."""
    seconds = bench.run_json("bench_rules", bench.budget)
    table = Table("work", "ms", "index / it", "check / it")
    table.row("index all rules", 1e3 * seconds["index"], "", "")
    table.row("parse and check all", 1e3 * seconds["check"], "", "")
    for model in bench.onnx_models():
        if phases := bench.phases("infer", model):
            ratios = [seconds[depth] / phases.total for depth in ("index", "check")]
            table.row(f"infer {model.stem}", 1e3 * phases.total, *ratios)
