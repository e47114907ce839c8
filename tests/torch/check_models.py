"""Holds shapec against real runs of whole models, in each of PyTorch's graph forms.

Every top-level tensor is compared, at several input sizes. Exits with 1 if a claim is wrong or a
graph is not complete. Graphs and runs are recorded once, and kept in FOLDER."""

import argparse
import json
import re
import sys
import warnings
from pathlib import Path

import torch
from architectures import ARCHITECTURES
from claims import evaluate, properties
from trials import Trial, WrongError


def parse(spec):
    dtype, sizes = re.fullmatch(r"(\w+)\[(.*)\]", spec).groups()
    return getattr(torch, dtype), sizes.split(",")


def make_inputs(architecture, sizes):
    return tuple(
        (2 * torch.rand([evaluate(size, sizes) for size in shape])).to(dtype)
        for dtype, shape in map(parse, architecture.inputs)
    )


def free_axes(architecture):
    """{axis: symbol} for each input."""
    return [
        {axis: size for axis, size in enumerate(shape) if not size.isdigit()}
        for _, shape in map(parse, architecture.inputs)
    ]


def exported(model, architecture, path, is_core):
    """Writes the archive. Gives the inputs' names, and a function from inputs to all values."""
    free = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in free_axes(architecture))
    example = make_inputs(architecture, architecture.runs[0])
    program = torch.export.export(model, example, dynamic_shapes=free)
    program = program.run_decompositions() if is_core else program
    torch.export.save(program, path)

    def run(inputs):
        program.module()(*inputs)  # Only this checks the guards.
        interpreter = torch.fx.Interpreter(program.graph_module, garbage_collect_values=False)
        interpreter.run(*program._graph_module_flat_inputs(inputs, {}), enable_io_processing=False)
        return {node.name: x for node, x in interpreter.env.items() if node.op != "output"}

    return program.graph_signature.user_inputs, run


def compiled(model, architecture, path, is_traced):
    """The same for TorchScript."""
    example = make_inputs(architecture, architecture.runs[0])
    module = torch.jit.trace(model, example) if is_traced else torch.jit.script(model)
    frozen = torch.jit.freeze(module)
    for node in frozen.graph.findAllNodes("prim::Constant"):
        if node.hasAttribute("value") and node.kindOf("value") == "t":
            node.output().inferTypeFrom(node.t("value"))
    path.write_text(str(frozen.graph))

    def tensors(graph):
        nodes = [node for node in graph.nodes() if node.kind() != "prim::Uninitialized"]
        values = [value for node in nodes for value in node.outputs()]
        return [value for value in values if isinstance(value.type(), torch.TensorType)]

    names, graph = [value.debugName() for value in tensors(frozen.graph)], frozen.graph.copy()
    graph.eraseOutput(0)
    for value in tensors(graph):
        graph.registerOutput(value)
    graph.makeMultiOutputIntoTuple()

    def run(inputs):
        return dict(zip(names, torch._C._jit_interpret_graph(graph, (frozen._c, *inputs))))

    return [value.debugName() for value in frozen.graph.inputs()][1 : 1 + len(example)], run


def record(architecture, form, path):
    torch.manual_seed(0)
    model = architecture.build().eval().requires_grad_(False)
    write = exported if path.suffix == ".pt2" else compiled
    names, run = write(model, architecture, path, form in ("core", "trace"))
    runs = []
    for sizes in architecture.runs:
        inputs = make_inputs(architecture, sizes)
        try:
            values = run(inputs)
            tensors = {key: properties(x) for key, x in values.items() if torch.is_tensor(x)}
        except (RuntimeError, AssertionError, ArithmeticError, IndexError, torch.jit.Error):
            if not runs:
                raise
            tensors = None
        runs.append({"shapes": [list(x.shape) for x in inputs], "tensors": tensors})
    return {"inputs": dict(zip(names, architecture.inputs)), "runs": runs}


def input_symbols(report, names, shapes):
    claimed = (size for name in names for size in report["values"][name]["shape"])
    actual = (size for shape in shapes for size in shape)
    return {size: value for size, value in zip(claimed, actual) if size in report["symbols"]}


def trial_of(name, form, folder):
    """The trial, and what it leaves open."""
    architecture = ARCHITECTURES[name]
    path = folder / f"{name}-{form}.{'pt2' if form in ('export', 'core') else 'ir'}"
    kept = path.with_suffix(".json")
    if not kept.exists():
        kept.write_text(json.dumps(record(architecture, form, path)))
    truth = json.loads(kept.read_text())
    specs = truth["inputs"] if path.suffix == ".ir" else {}
    trial = Trial(path, *(f"--input={key}={specs[key]}" for key in specs))
    if trial.report is None:
        raise WrongError("it is refused")
    gaps = trial.report["warnings"]
    if not architecture.depends_on_data:
        gaps += [key for key, entry in trial.report["symbols"].items() if entry["kind"] == "data"]
    for run in truth["runs"]:
        if run["tensors"] is not None:
            sizes = input_symbols(trial.report, truth["inputs"], run["shapes"])
            gaps += sorted(trial.check(run["tensors"], sizes))
    return trial, gaps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern", nargs="?", default=".*", help="graphs, such as 'swin-.*'")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    options.folder.mkdir(parents=True, exist_ok=True)

    verdicts, tensors = [], 0
    for name, architecture in ARCHITECTURES.items():
        for form in architecture.forms:
            if not re.fullmatch(options.pattern, f"{name}-{form}"):
                continue
            try:
                trial, remarks = trial_of(name, form, options.folder)
                verdicts.append("open" if remarks else "complete")
                tensors += len(trial.runs[0]["tensors"])
            except WrongError as error:
                remarks = [str(error)[:600]]
                verdicts.append("wrong")
            print(f"{verdicts[-1]} {name}-{form}", *remarks[:3], sep="\n    ", flush=True)
    counts = ", ".join(f"{verdicts.count(word)} {word}" for word in ("complete", "open", "wrong"))
    print(f"PyTorch {torch.__version__}: {len(verdicts)} graphs, {tensors} tensors: {counts}")
    return 0 if set(verdicts) == {"complete"} else 1


if __name__ == "__main__":
    sys.exit(main())
