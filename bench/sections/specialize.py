"""`specialize` beside onnxslim, from bytes to bytes"""

from ..harness import Bench, Table, mean, ratio
from ..models import node_count
from ..tools import Measurement, measure


def run(bench: Bench) -> None:
    table = Table("model", "nodes", "ms", "onnxslim x", "shapec keeps %", "onnxslim keeps %")
    rows = []
    for model in bench.onnx_models():
        nodes = node_count(model)
        ours = measure(bench, "shapec specialize", model)
        is_wanted = "onnxslim" in bench.peers
        peer = measure(bench, "onnxslim slim", model) if is_wanted else Measurement()
        kept = (ratio(tool.nodes_left, nodes / 100) for tool in (ours, peer))
        rows.append([ratio(ours.seconds, 1e-3), ratio(peer.seconds, ours.seconds), *kept])
        table.row(model.stem, nodes, *rows[-1])
    table.row("geometric mean", "", *map(mean, zip(*rows)))
