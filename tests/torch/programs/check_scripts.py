"""Checks one TorchScript graph: inference, the annotated text, and the specialized graph."""

import contextlib
import importlib
import random
import re
import sys
from pathlib import Path

import torch
from claims import SHAPEC, broken, evaluate, properties
from draws import random_tensor
from trials import Trial, WrongError, report_of

RUNS = 14
TENSOR_SPEC = re.compile(r"(\w+)\[(.*)\](?:@([\w:]+))?(\+grad)?")
NO_TENSOR = ("prim::Uninitialized", "prim::Exit")
REFUSALS = (RuntimeError, IndexError, ValueError, torch.jit.Error)


sys.path.insert(0, str(Path(SHAPEC).parent / "python"))
standalone_graph = importlib.import_module("shapec._torch")._standalone_graph


def with_every_value(graph):
    """A copy that returns each top-level tensor as it was defined, and their names."""
    names = [value.debugName() for node in graph.nodes() for value in node.outputs()]
    returned = {value.debugName() for value in graph.outputs()}
    graph = graph.copy()
    values = [value for node in graph.nodes() for value in node.outputs()]
    graph.eraseOutput(0)
    kept = []
    for name, value in zip(names, values):
        if value.type().kind() != "TensorType" or value.node().kind() in NO_TENSOR:
            continue
        if name not in returned:
            none = graph.insertConstant(None)
            none.node().moveAfter(value.node())
            clone = graph.create("aten::clone", [value, none])
            clone.insertAfter(none.node())
            value = clone.output()
        graph.registerOutput(value)
        kept.append(name)
    graph.makeMultiOutputIntoTuple()
    return graph, kept


class Sizes(dict):
    """Draws each symbol when it is first asked for."""

    def __init__(self, draw):
        super().__init__()
        self.draw = draw

    def of(self, expression):
        for name in re.findall(r"[a-z]\w*", expression):
            if name not in self:
                self[name] = self.draw()
        return evaluate(expression, dict(self))


def make_argument(value, spec, sizes):
    name, kind = value.debugName(), str(value.type())
    if spec is None:
        sizes.setdefault(name, sizes.draw() % 2 if kind == "bool" else sizes.draw())
        return bool(sizes[name]) if kind == "bool" else sizes[name]
    if not (match := TENSOR_SPEC.fullmatch(spec)):
        return eval(spec.removeprefix("="), {"none": None, "true": True, "false": False})
    shape = [sizes.of(size) for size in match[2].split(",") if size]

    def tensor():
        made = random_tensor(getattr(torch, match[1]), shape, match[3] or "cpu")
        return made.requires_grad_(bool(match[4]))

    if kind.startswith("List"):
        return [tensor() for _ in range(sizes.setdefault(f"{name}_length", sizes.draw()))]
    return tensor()


def run(graph, inputs, specs, seed):
    """The sizes, and the graph's result or else None."""
    choices = random.Random(seed)
    torch.manual_seed(seed)
    sizes = Sizes(lambda: choices.choice([0, 1, 2, 3] if seed % 3 == 2 else [1, 2, 3, 4, 6, 7, 12]))
    arguments = [make_argument(value, specs.get(value.debugName()), sizes) for value in inputs]
    with contextlib.suppress(*REFUSALS):
        return dict(sizes), [torch._C._jit_interpret_graph(graph.copy(), tuple(arguments))]
    return dict(sizes), None


def parse(path):
    try:
        graph = torch._C.parse_ir(path.read_text(), parse_tensor_constants=True)
        graph.lint()
    except (RuntimeError, IndexError) as error:
        raise WrongError(f"PyTorch rejects {path.name}: {error}") from None
    return graph


def check_specialized(path, graph, inputs, specs, options):
    """With the sizes left free, and then pinned to those of each of a few runs."""
    output = path.with_suffix(".small.ir")
    for seeds, is_pinned in [(range(RUNS), False), ([0], True), ([1], True), ([2], True)]:
        runs = [(seed, *run(graph, inputs, specs, seed)) for seed in seeds]
        runs = [each for each in runs if each[2]]
        if not runs:
            continue
        pins = [f"--dim={name}={size}" for name, size in runs[0][1].items() if is_pinned]
        report = report_of("specialize", path, "-o", output, *options, *pins)
        if report is None:
            raise WrongError(f"specialize refuses {pins}")
        small = parse(output)
        if re.search("<Tensor>|: Any|omitted", output.read_text()):
            continue
        torch._C._jit_erase_non_input_shape_information(small)
        for value, original in zip(small.inputs(), graph.inputs()):
            if value.type().kind() == "TensorType":
                value.setType(torch.TensorType.get())
            elif value.type().kind() == original.type().kind():
                value.setType(original.type())
        for seed, sizes, expected in runs:
            if not broken(report, "assumes", sizes):
                actual = run(small, inputs, specs, seed)[1]
                if repr(actual) != repr(expected):
                    raise WrongError(f"specialized for {pins}, at {sizes}: {actual} != {expected}")


def graph_of(program):
    is_source = isinstance(program, str)
    scripted = torch.jit.CompilationUnit(program).f if is_source else torch.jit.script(program)
    return standalone_graph(torch, scripted)


def specifications(graph, case):
    return {value.debugName(): spec for value, spec in zip(graph.inputs(), case) if spec}


def trials(program, cases, path):
    """Yields a trial for each case, with what it leaves open."""
    graph = graph_of(program)
    path.write_text(str(graph))
    probed, probes = with_every_value(graph)
    for case in cases:
        specs = specifications(graph, case)
        trial = Trial(path, *(f"--input={name}={spec}" for name, spec in specs.items()))
        left_open = set()
        for sizes, result in (run(probed, list(graph.inputs()), specs, i) for i in range(RUNS)):
            if result:
                left_open |= trial.check(dict(zip(probes, map(properties, result[0]))), sizes)
        yield (
            trial,
            left_open if trial.runs or not trial.report else {f"no run of {case} completes"},
        )


def check(program, cases, path):
    """Gives the names of the values that are left open."""
    graph, annotated, all_open = graph_of(program), path.with_suffix(".annotated.ir"), set()
    for case, (trial, left_open) in zip(cases, trials(program, cases, path)):
        all_open |= left_open
        if trial.report:
            report_of("infer", path, "-o", annotated, *trial.options)
            parse(annotated)
            specs = specifications(graph, case)
            check_specialized(path, graph, list(graph.inputs()), specs, trial.options)
    return all_open
