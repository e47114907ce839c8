"""shapec's prover inside PyTorch's tracing, and the widest `dynamic_shapes` for a module.

shapes = shapec.torch.dynamic_shapes(module, args)
program = shapec.torch.export(module, args, dynamic_shapes=shapes)

with shapec.torch.prover():
    torch.onnx.export(module, args, "model.onnx", dynamic_shapes=dict(shapes))
"""

from . import _internals

_internals.require()

from ._prover import export, prover  # noqa: E402
from ._suggest import DynamicShapes, dynamic_shapes  # noqa: E402

__all__ = ["DynamicShapes", "dynamic_shapes", "export", "prover"]
