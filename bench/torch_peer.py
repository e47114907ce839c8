"""The part of the fake_tensor section that needs PyTorch: `export FILE` or `propagate FILE`."""

import sys
import time

import torch
from torch.fx.passes.fake_tensor_prop import FakeTensorProp


def export(path: str) -> None:
    model = torch.nn.Transformer(16, 2, 2, 2, 32, batch_first=True).eval()
    inputs = (torch.randn(3, 7, 16), torch.randn(3, 5, 16))
    free = dict.fromkeys((0, 1), torch.export.Dim.AUTO)
    torch.export.save(torch.export.export(model, inputs, dynamic_shapes=(free, free)), path)


def propagate(path: str) -> None:
    """Prints the seconds that one propagation over the symbolic inputs takes."""
    program = torch.export.load(path)
    inputs = [node.meta["val"] for node in program.graph.nodes if node.op == "placeholder"]
    mode = next(value.fake_mode for value in inputs if isinstance(value, torch.Tensor))
    start = time.perf_counter()
    FakeTensorProp(program.graph_module, mode).propagate_dont_convert_inputs(*inputs)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    torch.set_num_threads(1)
    {"export": export, "propagate": propagate}[sys.argv[1]](sys.argv[2])
