"""Checks one exported program, as saved and after decomposition to Core ATen."""

import json
import random
import zipfile

import torch
from claims import evaluate, properties
from draws import random_tensor
from trials import Trial

RUNS = 6


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *arguments):
        return self.function(*arguments)


class Recorder(torch.fx.Interpreter):
    def __init__(self, module):
        super().__init__(module)
        self.facts = {}

    def run_node(self, node):
        value = super().run_node(node)
        if isinstance(value, torch.Tensor) and node.op == "call_function":
            self.facts[node.name] = properties(value)
        return value


def blank_records(graph):
    """Leaves only the inputs' recorded sizes, so that shapec must derive the others."""
    inputs = {
        next(iter(entry.values())).get("name") for entry in graph["inputs"] if "as_tensor" in entry
    }
    graph["tensor_values"] = {k: v for k, v in graph["tensor_values"].items() if k in inputs}


def save(program, path):
    whole = path.with_suffix(".whole.pt2")
    torch.export.save(program, whole)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name.endswith("models/model.json"):
                document = json.loads(data)
                blank_records(document["graph_module"]["graph"])
                data = json.dumps(document)
            target.writestr(name, data)


def check_saved(program, examples, path):
    save(program, path)
    trial = Trial(path)
    report = trial.report
    user_inputs = dict(zip(program.graph_signature.user_inputs, examples))
    stored = program.state_dict | program.constants
    choices = random.Random(0)
    left_open, completed = set(), 0
    for attempt in range(8 * RUNS):
        torch.manual_seed(attempt)
        sizes, arguments = {}, []
        for spec in program.graph_signature.input_specs:
            example = user_inputs.get(spec.arg.name, stored.get(spec.target))
            if spec.arg.name not in user_inputs or not isinstance(example, torch.Tensor):
                arguments.append(getattr(spec.arg, "value", example))
                continue
            shape = report["values"][spec.arg.name]["shape"] if report else example.shape
            for size, seen in zip(shape, example.shape):
                if isinstance(size, str) and size.isidentifier():
                    sizes.setdefault(
                        size, seen + choices.choice([0, 0, 1, 2, 4, 8]) * bool(attempt)
                    )
            shape = [evaluate(size, sizes) or seen for size, seen in zip(shape, example.shape)]
            arguments.append(random_tensor(example.dtype, shape, example.device))
        recorder = Recorder(program.graph_module)
        try:
            if attempt:
                program.module()(*[each.clone() for each in arguments[-len(examples) :]])
            recorder.run(*arguments)
        except (RuntimeError, AssertionError, IndexError, ValueError):
            continue
        # Names of results that the archive spells differently are left out.
        named = {k: v for k, v in recorder.facts.items() if not report or k in report["values"]}
        left_open |= trial.check(named, sizes)
        completed += 1
        if completed == RUNS:
            break
    return trial, left_open if completed else {"no run completes"}


def export(program, examples):
    is_module = isinstance(program, torch.nn.Module)
    free = tuple([torch.export.Dim.AUTO] * example.dim() for example in examples)
    return torch.export.export(
        program.eval() if is_module else Function(program),
        examples,
        dynamic_shapes=free if is_module else (free,),
    )


def trials(program, examples, path):
    """Yields each trial, with what it leaves open."""
    exported = export(program, examples)
    yield check_saved(exported, examples, path)
    yield check_saved(exported.run_decompositions(), examples, path.with_suffix(".core.pt2"))


def check(program, examples, path):
    """Gives the names of the values that are left open."""
    (_, left_open), (_, core) = trials(program, examples, path)
    return left_open | {f"{name} (core)" for name in core}
