"""What the end-to-end tests share: building models, running shapec, and checking its answers.

model = parse_model("g (float[n, 6] x) => (y) { y = Transpose(x) }")
assert infer(model).shape("y") == [6, "n"]
assert_agrees_with_runtime(model, grid(n=[0, 1, 5]))
"""

import contextlib
import functools
import itertools
import json
import math
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
SHAPEC = Path(os.environ.get("SHAPEC", ROOT / "build" / "shapec")).resolve()
OPSET = 21
IR_VERSION = 10
FUNCTIONS = {"__builtins__": {"min": min, "max": max, "abs": abs, "isqrt": math.isqrt}}


# Building models

# A few buffers of two sizes, for the tests of memory plans.
CHAIN = """
g (float[n, 16] x) => (y) {
    a = Relu(x)
    [double] b = Concat <axis = 0> (a, a)
    c = Flatten(b)
    y = Neg(c)
}
"""


def _opsets(opset, domains):
    return {"": opset} | dict.fromkeys(domains, 1)


def parse_model(text, opset=OPSET, domains=()):
    """A model from ONNX's text syntax. The `<ir_version: ...>` header may be left out."""
    if not text.lstrip().startswith("<"):
        imports = ", ".join(f'"{name}": {n}' for name, n in _opsets(opset, domains).items())
        text = f"<ir_version: {IR_VERSION}, opset_import: [{imports}]>\n{text}"
    return onnx.parser.parse_model(text)


def tensor_info(name, spec):
    """A ValueInfoProto from a type such as "float32[n, 3]". A bare "[n, 3]" is float32."""
    dtype, sizes = re.fullmatch(r"(\w*)\[(.*)\]", spec).groups()
    onnx_name = {"": "float", "float32": "float", "float64": "double"}.get(dtype, dtype)
    words = [word.strip() for word in sizes.split(",") if word.strip()]
    shape = [int(word) if word.isdigit() else None if word == "?" else word for word in words]
    return helper.make_tensor_value_info(name, getattr(onnx.TensorProto, onnx_name.upper()), shape)


def make_model(nodes, inputs, outputs, constants=None, opset=OPSET):
    """A model from nodes, {input: type}, output names and {initializer: array or list}."""
    graph = helper.make_graph(
        nodes,
        "graph",
        [tensor_info(name, spec) for name, spec in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(_array(data), name) for name, data in (constants or {}).items()],
    )
    opsets = _opsets(opset, {node.domain for node in nodes} - {""})
    imports = [helper.make_opsetid(*entry) for entry in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=IR_VERSION)


def _array(data):
    """Python's floats become float32, and its integers (or an empty list) int64."""
    if isinstance(data, np.ndarray | np.generic):
        return np.asarray(data)
    array = np.asarray(data)
    if array.dtype == np.float64:
        return array.astype(np.float32 if array.size else np.int64)
    return array


def node_model(op, *arguments, outputs=1, opset=OPSET, domain="", **attributes):
    """A model of one node: `node_model("Reshape", "float32[n, 6]", [-1, 3])`.

    A string argument is an input's type, None is left out, and anything else is a constant.
    The arguments are called x0, x1, ... and the outputs y0, y1, ...
    """
    names = ["" if argument is None else f"x{i}" for i, argument in enumerate(arguments)]
    given = {name: argument for name, argument in zip(names, arguments) if name}
    inputs = {name: spec for name, spec in given.items() if isinstance(spec, str)}
    constants = {name: data for name, data in given.items() if name not in inputs}
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(op, names, results, name="node", domain=domain, **attributes)
    return make_model([node], inputs, results, constants, opset)


def as_model(model):
    """A ModelProto from one, from its text, or from a Path."""
    if isinstance(model, Path):
        return onnx.load(model)
    return parse_model(model) if isinstance(model, str) else model


def save(model, path):
    """Writes a ModelProto or its text, and returns the Path."""
    Path(path).write_bytes(as_model(model).SerializeToString())
    return Path(path)


@contextlib.contextmanager
def as_file(model):
    """The path of a model, written to a temporary model.onnx unless it is a Path already."""
    if isinstance(model, Path):
        yield model
        return
    with tempfile.TemporaryDirectory() as folder:
        yield save(model, Path(folder) / "model.onnx")


# Running shapec


def run(*arguments, status=0, **options):
    """Runs the program and checks its exit status (None accepts any but a crash).

    A ModelProto among the arguments is passed as a file. `options` go to subprocess.run.
    """
    with contextlib.ExitStack() as files:
        words = [
            files.enter_context(as_file(word)) if isinstance(word, onnx.ModelProto) else word
            for word in arguments
        ]
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 120} | options
        done = subprocess.run([SHAPEC, *map(str, words)], check=False, **options)
    assert done.returncode in ((0, 1, 2, 3) if status is None else (status,)), done.stderr
    return done


class Report(dict):
    """The object that --json prints."""

    def shape(self, name):
        return self["values"][name]["shape"]

    def dtype(self, name):
        return self["values"][name]["dtype"]

    @property
    def requires(self):
        return [entry["condition"] for entry in self["requires"]]

    @property
    def assumes(self):
        return [entry["condition"] for entry in self["assumes"]]


def run_json(*arguments, status=0):
    return Report(json.loads(run(*arguments, "--json", status=status).stdout))


def infer(model, *options):
    """`shapec infer --json` on a ModelProto, ONNX text, or a Path to a file of any format."""
    with as_file(model) as path:
        return run_json("infer", path, *options)


def infer_error(model, *options, status=1):
    """What `shapec infer` prints when it fails."""
    with as_file(model) as path:
        return run("infer", path, *options, status=status).stderr


# Comparing with real runs


def grid(**choices):
    """Every combination: `grid(n=[0, 1], m=[2])` is [{"n": 0, "m": 2}, {"n": 1, "m": 2}]."""
    return [dict(zip(choices, sizes)) for sizes in itertools.product(*choices.values())]


@functools.lru_cache(maxsize=4096)
def _compiled(expression):
    return compile(expression, "<size>", "eval")


def evaluate(expression, sizes):
    """The value of a size or a condition, or None if it has a symbol that `sizes` lacks."""
    if not isinstance(expression, str):
        return expression
    if expression in sizes:
        return sizes[expression]
    try:
        return eval(_compiled(expression), FUNCTIONS, sizes)
    except NameError:
        return None


def broken(conditions, sizes):
    """The conditions that are false, or divide by zero, at these sizes."""

    def is_broken(condition):
        try:
            return evaluate(condition, sizes) == 0
        except ZeroDivisionError:
            return True

    return [condition for condition in conditions if is_broken(condition)]


def make_feeds(model, sizes, given=None):
    """Seeded inputs of the declared types: normal floats, random booleans, and zero integers."""
    random = np.random.default_rng(0)
    feeds = dict(given or {})
    defaults = {tensor.name for tensor in model.graph.initializer}
    for info in model.graph.input:
        if info.name in feeds or info.name in defaults:
            continue
        tensor = info.type.tensor_type
        shape = [
            dim.dim_value
            if dim.HasField("dim_value") and dim.dim_value >= 0
            else evaluate(dim.dim_param or f"{info.name}_{axis}", sizes)
            for axis, dim in enumerate(tensor.shape.dim)
        ]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        noise = random.standard_normal(shape)
        data = {"f": noise, "b": noise > 0, "O": np.full(shape, "a")}.get(dtype.kind, 0 * noise)
        feeds[info.name] = np.asarray(data).astype(dtype)
    return feeds


def runtime_session(model, every_value=False):
    """ONNX Runtime without graph optimizations, optionally giving every top-level value."""
    import onnxruntime

    model = as_model(model)
    if every_value:
        model = onnx.ModelProto.FromString(model.SerializeToString())
        outputs = {info.name for info in model.graph.output}
        for node in model.graph.node:
            for name in node.output:
                if name and name not in outputs:
                    model.graph.output.add(name=name)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def runtime_values(session, feeds):
    """{output: value} of one run, or None if the runtime refuses these inputs."""
    from onnxruntime.capi import onnxruntime_pybind11_state as state

    try:
        values = session.run(None, feeds)
    except (state.Fail, state.InvalidArgument, state.RuntimeException):
        return None
    return {info.name: value for info, value in zip(session.get_outputs(), values)}


@functools.cache
def _dtype_name(dtype):
    return "string" if dtype.kind == "O" else dtype.name


def assert_run_matches(report, values, sizes, exact=True):
    """Checks a report against the arrays of one completed run.

    A data symbol takes the first size seen for it and must keep it, within its stated range.
    """
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    known = dict(sizes)
    for name, array in arrays.items():
        dtype = _dtype_name(array.dtype)
        assert report["values"][name].get("dtype") in (dtype, None), f"{name} is {dtype}"
        shape = report.shape(name)
        if shape is None:
            assert not exact, f"{name} has an unknown rank"
            continue
        assert len(shape) == array.ndim, f"{name}: {shape}, but {array.shape} at {sizes}"
        for dim, size in zip(shape, array.shape):
            assert not exact or evaluate(dim, sizes) is not None, f"{name}: {shape} is not exact"
            if dim in report["symbols"]:
                known.setdefault(dim, size)
    for name, array in arrays.items():
        shape = report.shape(name)
        for dim, size in zip(shape or (), array.shape):
            assert evaluate(dim, known) in (size, None), (
                f"{name}: {shape}, but {array.shape} at {known}"
            )
    for name in known.keys() - sizes.keys():
        low, high = (evaluate(report["symbols"][name][end], known) for end in ("min", "max"))
        assert low is None or low <= known[name], f"{name} is {known[name]} at {sizes}"
        assert high is None or known[name] <= high, f"{name} is {known[name]} at {sizes}"
    assert not broken(report.requires, known), f"yet the graph runs at {known}"


def assert_agrees_with_runtime(model, runs, *options, feeds=None, exact=True, foresee=True):
    """Checks what shapec claims against ONNX Runtime at each {symbol: size} of `runs`.

    `exact` demands closed forms over the input symbols. `foresee` demands that each refusal by
    the runtime breaks a `requires`. `feeds` replaces generated inputs: a dict, or a function from
    the sizes to one. Sizes that break an `assumes` are skipped. Returns the Report.
    """
    model = as_model(model)
    report = infer(model, *options)
    session = runtime_session(model, every_value=True)
    completed = 0
    for sizes in runs:
        if broken(report.assumes, sizes):
            continue
        given = feeds(sizes) if callable(feeds) else feeds
        values = runtime_values(session, make_feeds(model, sizes, given))
        if values is None:
            assert not foresee or broken(report.requires, sizes), f"no condition excludes {sizes}"
        else:
            assert_run_matches(report, values, sizes, exact)
            completed += 1
    assert completed, "no run completed, so nothing was compared"
    return report
