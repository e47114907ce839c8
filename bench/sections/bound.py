"""`bound` beside `infer`, each with reading the model, and with every input size at most 64"""

from ..harness import Bench, Table, mean


def run(bench: Bench) -> None:
    table = Table("model", "infer ms", "bound ms", "bound / infer")
    ratios = []
    for model in bench.onnx_models():
        infer, bound = bench.phases("analyze", model), bench.phases("bound", model)
        if infer and bound:
            ratios.append(bound.total / infer.total)
            table.row(model.stem, 1e3 * infer.total, 1e3 * bound.total, ratios[-1])
    table.row("geometric mean", "", "", mean(ratios))
