"""The private names of PyTorch that this package uses, checked once with a clear error."""

from __future__ import annotations

import importlib
import operator

TESTED = "2.13 and 2.14"

_SHAPES = "torch.fx.experimental.symbolic_shapes"
_NAMES = {
    _SHAPES: (
        "ShapeEnv._maybe_evaluate_static.cache_clear",
        "ShapeEnv._evaluate_expr",
        "ShapeEnv._get_sloc",
        "ShapeEnv.produce_guards_verbose",
        "ShapeGuard",
        "StrictMinMaxConstraint",
        "uninteresting_files",
    ),
    "torch.utils._sympy.functions": ("FloorDiv", "Mod", "PythonMod", "IntTrueDiv"),
    "torch.export": ("Dim.AUTO", "ShapesCollection"),
    "torch.export.dynamic_shapes": ("_combine_args", "_tree_map_with_path"),
    "torch._guards": ("TracingContext.extract_stack",),
}
_ENV_FIELDS = (
    "_version_counter",
    "backed_var_to_val",
    "deferred_runtime_asserts",
    "frozen",
    "guards",
    "replacements",
    "size_like",
    "source_name_to_debug_name",
    "var_to_range",
    "var_to_sources",
    "var_to_stack",
)


def _has(module: str, name: str) -> bool:
    try:
        operator.attrgetter(name)(importlib.import_module(module))
    except (ImportError, AttributeError):
        return False
    return True


def require() -> None:
    """Raises ImportError if PyTorch, or a name in it, is missing."""
    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        raise ImportError(f"shapec.torch needs PyTorch, and is tested with {TESTED}") from error
    missing = [f"{at}.{name}" for at in _NAMES for name in _NAMES[at] if not _has(at, name)]
    if not missing:
        env = importlib.import_module(_SHAPES).ShapeEnv()
        missing = [f"{_SHAPES}.ShapeEnv.{name}" for name in _ENV_FIELDS if not hasattr(env, name)]
    if missing:
        raise ImportError(
            f"shapec.torch needs {missing[0]}, which PyTorch {torch.__version__} does not have."
            f" It is tested with {TESTED}."
        )
