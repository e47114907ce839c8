"""Scores shapec and two other tools on ONNX exports of real architectures. It needs no PyTorch.

A tensor is exact if all its sizes are formulas of the inputs that match each run in ONNX Runtime.
It is wrong if a run contradicts its rank or such a formula. Runs with an empty input, or outside
what shapec says it assumes (a pooling window wider than its input), count for no tool."""

import math
import sys
from pathlib import Path

import numpy as np
import onnx
import recordings

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
from support import broken, infer, make_feeds, runtime_session, runtime_values

# Python's functions, and those that the other tools print.
FUNCTIONS = {"min": min, "max": max, "abs": abs, "isqrt": math.isqrt, "Min": min, "Max": max}
FUNCTIONS |= {"floor": math.floor, "ceiling": math.ceil, "Mod": lambda a, b: a % b}


def restored(written):
    model = onnx.load_from_string(written["model"].encode("latin-1"))
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            weight.raw_data = np.ones(weight.dims, np.float32).tobytes()
    return model


def real_shapes(model, runs):
    """(sizes, {tensor: shape}) for each run that completes."""
    session, truth = runtime_session(model, every_value=True), []
    assumptions = infer(model)["assumes"]
    for sizes in runs:
        if not all(sizes.values()) or broken([a["condition"] for a in assumptions], sizes):
            continue
        values = runtime_values(session, make_feeds(model, sizes)) or {}
        shapes = {name: x.shape for name, x in values.items() if isinstance(x, np.ndarray)}
        truth += [(sizes, shapes)] if values else []
    return truth


def annotated_shapes(model):
    return {
        info.name: [
            dim.dim_value if dim.HasField("dim_value") else dim.dim_param
            for dim in info.type.tensor_type.shape.dim
        ]
        for info in [*model.graph.value_info, *model.graph.output]
        if info.type.tensor_type.HasField("shape")
    }


def by_shapec(model):
    return {name: value.get("shape") for name, value in infer(model)["values"].items()}


def by_onnx(model):
    return annotated_shapes(onnx.shape_inference.infer_shapes(model, data_prop=True))


def by_onnx_runtime(model):
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    try:
        return annotated_shapes(SymbolicShapeInference.infer_shapes(model, auto_merge=True))
    except Exception:  # It gives up on a graph by raising whatever went wrong.
        return {}


def value_of(size, sizes):
    """None if it is no formula of the inputs."""
    try:
        return eval(str(size), {"__builtins__": FUNCTIONS}, dict(sizes))
    except (NameError, SyntaxError):
        return None


def verdict(claimed, real):
    """`real` has the sizes of the inputs and the tensor's shape, for each run."""
    if claimed is None:
        return "open"
    if any(len(shape) != len(claimed) for _, shape in real):
        return "wrong"
    pairs = [(value_of(a, sizes), b) for sizes, shape in real for a, b in zip(claimed, shape)]
    if any(a not in (None, b) for a, b in pairs):
        return "wrong"
    return "open" if any(a is None for a, _ in pairs) else "exact"


def verdicts(claims, truth):
    """{tensor: "exact", "open" or "wrong"}"""
    return {
        name: verdict(claims.get(name), [(sizes, shapes[name]) for sizes, shapes in truth])
        for name in truth[0][1]
    }


def main():
    tools = {"shapec": by_shapec, "onnx": by_onnx, "ONNX Runtime": by_onnx_runtime}
    scores = {tool: [] for tool in tools}
    for written in recordings.load("onnx"):
        model = restored(written)
        truth = real_shapes(model, written["runs"])
        for tool, claims in tools.items():
            scores[tool].append(list(verdicts(claims(model), truth).values()))
    print(f"{len(scores['shapec'])} graphs, {sum(map(len, scores['shapec']))} tensors")
    for tool, graphs in scores.items():
        shares = [graph.count("exact") / len(graph) for graph in graphs]
        wrong = sum(graph.count("wrong") for graph in graphs)
        exact = 100 * sum(shares) / len(shares)
        print(f"{tool:12} exact {exact:5.1f}%, complete {shares.count(1):2}, wrong {wrong}")


if __name__ == "__main__":
    main()
