"""The shape of every tensor in a neural-network graph, as a formula of its input sizes.

analysis = shapec.infer("model.onnx", dims={"seq": (1, 512)})
analysis.values["logits"].shape  # (batch, seq, 30522)
analysis.requires
"""

import importlib
from typing import TYPE_CHECKING

from . import _core
from ._analysis import Analysis, infer
from ._errors import (
    ConflictError,
    Error,
    FileError,
    LimitError,
    MalformedError,
    UndecidedError,
    UsageError,
)
from ._expr import Condition, Shape, Size
from ._options import Options
from ._records import NodeCondition, Symbol, Type, Value

if TYPE_CHECKING:
    from . import onnx as onnx
    from . import onnxruntime as onnxruntime
else:

    def __getattr__(name: str) -> object:
        if name in ("onnx", "onnxruntime", "passes"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = _core.VERSION
__all__ = [
    "Analysis",
    "Condition",
    "ConflictError",
    "Error",
    "FileError",
    "LimitError",
    "MalformedError",
    "NodeCondition",
    "Options",
    "Shape",
    "Size",
    "Symbol",
    "Type",
    "UndecidedError",
    "UsageError",
    "Value",
    "infer",
]
