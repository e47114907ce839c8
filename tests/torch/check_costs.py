"""Holds `shapec cost` against PyTorch's FlopCounterMode, node by node, on .pt2 archives.

PyTorch counts a multiply-accumulate as two operations. Nodes for which it counts nothing are left
out. Exits with 1 if a count differs."""

import argparse
import sys
import warnings
from pathlib import Path

import torch
from claims import evaluate, shapec
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


class Counter(torch.fx.Interpreter):
    def __init__(self, module):
        super().__init__(module, garbage_collect_values=False)
        self.flops = {}

    def run_node(self, node):
        if not isinstance(node.target, torch._ops.OpOverload):
            return super().run_node(node)
        # The fused attention kernel of the CPU has no formula there, but the plain one has.
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as mode:
            value = super().run_node(node)
        self.flops[node.name] = mode.get_total_flops()
        return value

    def symbols(self):
        """The value that each symbol had, as far as it is the whole size of some axis."""
        sizes = {}
        for node, real in self.env.items():
            fake = node.meta.get("val")
            if torch.is_tensor(fake) and torch.is_tensor(real):
                sizes |= {str(a): b for a, b in zip(fake.shape, real.shape)}
        return sizes


def differences(path):
    """How many nodes PyTorch counts, and those where shapec says something else."""
    program = torch.export.load(path)
    counter = Counter(program.graph_module)
    inputs = program._graph_module_flat_inputs(*program.example_inputs)
    with torch.no_grad():
        counter.run(*inputs, enable_io_processing=False)
    status, report = shapec("cost", path)
    if status:
        return 0, [report]
    _, shapes = shapec("infer", path)
    sizes = {}
    for node, real in counter.env.items():
        claimed = shapes["values"].get(node.name, {}).get("shape") or []
        sizes |= {
            a: b for a, b in zip(claimed, getattr(real, "shape", [])) if a in shapes["symbols"]
        }
    sizes = {key: size for key, size in counter.symbols().items() if key[0] == "s"} | sizes
    claimed = {entry["node"]: evaluate(entry["macs"], sizes) for entry in report["nodes"]}
    counted = {name: flops // 2 for name, flops in counter.flops.items() if flops}
    faults = [name for name, macs in counted.items() if claimed.get(name) != macs]
    return len(counted), [f"{name}: {claimed.get(name)}, but {counted[name]}" for name in faults]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs="+", type=Path)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    total = wrong = 0
    for path in parser.parse_args().archives:
        count, faults = differences(path)
        total, wrong = total + count, wrong + len(faults)
        print(f"{path.name}: {count} nodes", *faults[:3], sep="\n    ", flush=True)
    print(f"PyTorch {torch.__version__}: {total} nodes, of which {wrong} differ")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
