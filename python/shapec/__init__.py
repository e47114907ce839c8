"""The shape of every tensor in a neural-network graph, as a formula of its input sizes.

analysis = shapec.infer("model.onnx", dims={"seq": (1, 512)})
analysis.values["logits"].shape  # (batch, seq, 30522)
analysis.requires
"""

import importlib
from typing import TYPE_CHECKING

from . import _core
from ._analysis import Analysis, explain, infer
from ._bound import BoundedValue, Bounds, Fit, bound, fit
from ._check import Profile, Verdict, check, prove
from ._context import load_rules
from ._cost import Cost, cost
from ._env import ShapeEnv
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
from ._generalize import Generalized, RefusedError, generalize
from ._options import BoundOptions, Options
from ._plan import Plan, PlanCache, PlanCounters
from ._records import NodeCondition, Symbol, Type, Value
from ._report import Report
from ._simplify import simplify
from ._specialize import Specialized, specialize

if TYPE_CHECKING:
    from . import onnx as onnx
    from . import onnxruntime as onnxruntime
    from . import onnxsim as onnxsim
    from . import onnxslim as onnxslim
    from . import passes as passes
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        if name in ("onnx", "onnxruntime", "onnxsim", "onnxslim", "passes", "torch"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = _core.VERSION
__all__ = [
    "Analysis",
    "BoundOptions",
    "BoundedValue",
    "Bounds",
    "Condition",
    "ConflictError",
    "Cost",
    "Error",
    "FileError",
    "Fit",
    "Generalized",
    "LimitError",
    "MalformedError",
    "NodeCondition",
    "Options",
    "Plan",
    "PlanCache",
    "PlanCounters",
    "Profile",
    "RefusedError",
    "Report",
    "Shape",
    "ShapeEnv",
    "Size",
    "Specialized",
    "Symbol",
    "Type",
    "UndecidedError",
    "UsageError",
    "Value",
    "Verdict",
    "bound",
    "check",
    "cost",
    "explain",
    "fit",
    "generalize",
    "infer",
    "load_rules",
    "prove",
    "simplify",
    "specialize",
]
