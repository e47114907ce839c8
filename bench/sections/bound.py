"""`bound` beside `infer`, each with reading the model, and with 65 values for each input size"""

from ..harness import Bench, Table, mean, ratio


def run(bench: Bench) -> None:
    table = Table("model", "infer ms", "bound ms", "bound / infer")
    ratios = []
    for model in bench.onnx_models():
        infer, bound = bench.phases("analyze", model), bench.phases("bound", model)
        milliseconds = [1e3 * phases.total if phases else None for phases in (infer, bound)]
        ratios.append(ratio(*reversed(milliseconds)))
        table.row(model.stem, *milliseconds, ratios[-1])
    table.row("geometric mean", "", "", mean(ratios))
