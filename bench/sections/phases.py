"""where shapec's time goes, in microseconds a node, and the heap that it needs"""

from ..harness import Bench, Table, mean
from ..models import node_count


def run(bench: Bench) -> None:
    table = Table("model", "nodes", "read", "infer", "write", "total", "bytes a node")
    rows = []
    for model in bench.onnx_models():
        nodes = max(node_count(model), 1)
        if phases := bench.phases("infer", model):
            seconds = (phases.read, phases.work, phases.write, phases.total)
            rows.append([*(1e6 * part / nodes for part in seconds), phases.peak_bytes / nodes])
            table.row(model.stem, nodes, *rows[-1])
        else:
            table.row(model.stem, nodes, *[None] * 5)
    table.row("geometric mean", "", *map(mean, zip(*rows)))
