"""inference from bytes to bytes; how many times as long each peer takes, and peak memory"""

from ..harness import MEGABYTE, Bench, Table, mean, ratio
from ..models import node_count
from ..tools import LOADERS, measure


def run(bench: Bench) -> None:
    peers = [peer for peer in bench.peers if peer in LOADERS]
    tools = ["shapec", *peers]
    headings = [f"{peer} x" for peer in peers] + [f"{tool} MB" for tool in tools]
    table = Table("model", "nodes", "us a node", *headings)
    rows = []
    for model in bench.onnx_models():
        nodes = node_count(model)
        ours, *theirs = (measure(bench, tool, model) for tool in tools)
        rows.append(
            [
                ratio(ours.seconds, nodes / 1e6),
                *(ratio(peer.seconds, ours.seconds) for peer in theirs),
                *(ratio(tool.peak_bytes, MEGABYTE) for tool in (ours, *theirs)),
            ]
        )
        table.row(model.stem, nodes, *rows[-1])
    table.row("geometric mean", "", *map(mean, zip(*rows)))
    print("\nA dash is a peer that failed or timed out. Means leave those out.")
