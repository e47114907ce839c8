"""shapec and its peers as functions from ONNX bytes to ONNX bytes, each timed in its own process.

That keeps their memory apart, and lets one be stopped: the SymPy-based ones may never finish.
"""

import contextlib
import logging
import multiprocessing
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from .harness import Bench, best_seconds

Tool = Callable[[bytes], Any]


def _shapec() -> Tool:
    from shapec.onnx import infer_shapes

    return infer_shapes


def _shapec_specialize() -> Tool:
    import shapec

    return lambda data: shapec.specialize(data).to_bytes()


def _onnx() -> Tool:
    """The C++ entry point, with data propagation and without Python's protobuf."""
    from onnx.onnx_cpp2py_export.shape_inference import infer_shapes

    return lambda data: infer_shapes(data, False, False, True)


def _ort() -> Tool:
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    infer = SymbolicShapeInference.infer_shapes
    return lambda data: infer(onnx.load_from_string(data), auto_merge=True).SerializeToString()


def _osi() -> Tool:
    from onnx_ir import from_proto, to_proto
    from onnx_shape_inference import infer_symbolic_shapes as infer

    return lambda data: to_proto(infer(from_proto(onnx.load_from_string(data)))).SerializeToString()


def _onnxslim() -> Tool:
    """Its shape inference alone."""
    from onnxslim.core import shape_infer

    return lambda data: shape_infer(onnx.load_from_string(data)).SerializeToString()


def _onnxslim_slim() -> Tool:
    from onnxslim import slim

    return lambda data: slim(onnx.load_from_string(data)).SerializeToString()


PEERS = ("onnx", "ort", "osi", "onnxslim", "onnxsim")  # The last one only simplifies.
LOADERS: dict[str, Callable[[], Tool]] = {
    "shapec": _shapec,
    "onnx": _onnx,
    "ort": _ort,
    "osi": _osi,
    "onnxslim": _onnxslim,
    "shapec specialize": _shapec_specialize,
    "onnxslim slim": _onnxslim_slim,
}


@dataclass(frozen=True)
class Measurement:
    """All None if the tool failed or timed out."""

    seconds: float | None = None
    peak_bytes: int | None = None  # Resident, beyond what its imports and the input take.
    nodes_left: int | None = None


def _resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def _measure_here(name: str, model: Path, bench: Bench) -> Measurement:
    logging.disable()
    data = model.read_bytes()
    tool = LOADERS[name]()
    before = _resident_bytes("VmRSS")
    results = []
    with contextlib.chdir(bench.scratch):  # A peer that fails leaves files behind.
        try:
            seconds = best_seconds(lambda: results.append(tool(data)), 0)
        except Exception:
            if name.startswith("shapec"):
                raise
            return Measurement()
        peak = _resident_bytes("VmHWM") - before
        if seconds < 4 * bench.budget:  # Else warming up is a small part of it.
            seconds = best_seconds(lambda: tool(data), bench.budget)
    return Measurement(seconds, peak, len(onnx.load_from_string(results[0]).graph.node))


def measure(bench: Bench, name: str, model: Path) -> Measurement:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_measure_here, (name, model, bench)).get(bench.timeout)
        except multiprocessing.TimeoutError:
            return Measurement()
