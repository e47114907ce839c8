"""`simplify` beside onnxslim and onnxsim, from file to file, and the results in ONNX Runtime"""

import contextlib
import io
import multiprocessing
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ..harness import MEGABYTE, Bench, Table, best_seconds, ratio

LENGTH = 64  # Of every open axis but the first, which is taken as the batch and is 1.
# These make a speech model's audio as long in every run.
FIXED_INPUTS = {"input_lengths": [LENGTH], "scales": [0, 1, 0]}

Simplifier = Callable[[str, str], object]


def _copy() -> Simplifier:
    return shutil.copyfile


def _shapec() -> Simplifier:
    import shapec

    return lambda source, target: shapec.simplify(source).save(target)


def _onnxslim() -> Simplifier:
    from onnxslim import slim

    return lambda source, target: onnx.save(slim(source), target)


def _onnxsim() -> Simplifier:
    from onnxsim import simplify

    return lambda source, target: onnx.save(simplify(source, certify=False)[0], target)


SIMPLIFIERS = {"shapec": _shapec, "onnxslim": _onnxslim, "onnxsim": _onnxsim}


def _simplify_here(name: str, source: Path, target: Path, bench: Bench) -> float | None:
    """The seconds that it takes, without those of its imports."""
    tool = _copy() if name == "original" else SIMPLIFIERS[name]()
    times: list[float] = []
    with contextlib.chdir(bench.scratch), contextlib.redirect_stdout(io.StringIO()):
        try:
            while sum(times) < 4 * bench.budget and len(times) < 20:
                target.unlink(missing_ok=True)  # Replacing a file would time the disk.
                times.append(best_seconds(lambda: tool(str(source), str(target)), 0))
            return min(times)
        except Exception:
            if name == "shapec":
                raise
            return None


def _simplify(name: str, source: Path, target: Path, bench: Bench) -> float | None:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_simplify_here, (name, source, target, bench)).get(
                bench.timeout
            )
        except multiprocessing.TimeoutError:
            return None


def _node_count(graph: onnx.GraphProto) -> int:
    """With those of subgraphs, and without Constant nodes, which only spell weights."""
    inner = (a.g for node in graph.node for a in node.attribute if a.HasField("g"))
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(_node_count, inner))


def _feeds(graph: onnx.GraphProto) -> dict[str, Any]:
    feeds = {}
    for info in graph.input:
        tensor = info.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        shape = [dim.dim_value or (LENGTH if i else 1) for i, dim in enumerate(tensor.shape.dim)]
        noise = np.random.default_rng(0).uniform(0.9, 1.1, shape) if dtype.kind == "f" else 1
        feeds[info.name] = np.full(shape, FIXED_INPUTS.get(info.name, noise), dtype)
    return feeds


def _run_seconds(paths: dict[str, Path], feeds: dict[str, Any], bench: Bench) -> dict[str, float]:
    """The best of each model's runs, on one thread and with the runtime's own optimizations. The
    models take turns, so that a busy moment slows them all."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    sessions = {}
    for name, path in paths.items():
        try:
            sessions[name] = onnxruntime.InferenceSession(path, options)
        except Exception:
            if name in ("original", "shapec"):
                raise
    best = dict.fromkeys(sessions, float("inf"))
    deadline = time.perf_counter() + 40 * bench.budget
    for turn in range(200):
        if turn >= 3 and time.perf_counter() > deadline:
            break
        for name, session in sessions.items():
            given = {info.name: feeds[info.name] for info in session.get_inputs()}
            start = time.thread_time()
            session.run(None, given)
            best[name] = min(best[name], time.thread_time() - start)
    return best


def _with_output_shapes(path: Path) -> Path:
    """onnxsim refuses an output without one, as those of the generated models are."""
    import shapec

    model = shapec.infer(path).to_onnx()
    del model.graph.value_info[:]
    (folder := path.parent / "with-shapes").mkdir(exist_ok=True)
    onnx.save(model, folder / path.name)
    return folder / path.name


def run(bench: Bench) -> None:
    table = Table(
        "model, tool", "nodes", "MB", "ms to write", "x shapec's", "ms to run", "x original's"
    )
    names = ["original", *(name for name in SIMPLIFIERS if name == "shapec" or name in bench.peers)]
    for model in bench.given_files(".onnx") or map(_with_output_shapes, bench.onnx_models()):
        paths = {name: bench.scratch / f"written-by-{name}.onnx" for name in names}
        seconds = {name: _simplify(name, model.resolve(), paths[name], bench) for name in names}
        paths = {name: paths[name] for name in names if seconds[name]} | {"original": model}
        runs = _run_seconds(paths, _feeds(onnx.load(model, load_external_data=False).graph), bench)
        for name in names:
            path = paths.get(name)
            table.row(
                model.stem if name == "original" else f"  {name}",
                _node_count(onnx.load(path, load_external_data=False).graph) if path else None,
                path.stat().st_size / MEGABYTE if path else None,
                ratio(seconds[name], 1e-3),
                ratio(seconds[name], seconds["shapec"]),
                ratio(runs.get(name), 1e-3),
                ratio(runs.get(name), runs["original"]),
            )
    print("\nThe time to write the original is that of a plain copy. A dash is a peer that failed.")
