"""An installed PyTorch's own shape functions, as a program that was not written for shapec."""

import ast
import copy
import importlib.util
import inspect
import math
import random
import types
import typing
from pathlib import Path

import pytest
from onnx.helper import make_node

from language import RAISED, infer_with
from support import broken, make_model, run

TORCH = importlib.util.find_spec("torch")
ATTEMPTS, KEPT = 100_000, 12


@pytest.fixture(scope="module")
def path():
    return Path(TORCH.origin).parent / "jit" / "_shape_functions.py"


def functions_of(path):
    """Without the imports and registrations, which would load PyTorch."""
    nodes = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)]
    names = vars(typing) | {"math": math, "number": int | float, "Callable": typing.Callable}
    exec(ast.unparse(ast.Module(nodes, [])), names)
    return {node.name: names[node.name] for node in nodes if "Callable" not in ast.dump(node.args)}


def sample(chooser, hint, style):
    """`style` is the likeliest length of a list, and the range of an integer."""
    length, low, high = style
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return sample(chooser, chooser.choice(parts), style)
    if origin is list:
        count = chooser.choice([length, length, max(length - 2, 0), chooser.randint(0, 4)])
        return [sample(chooser, parts[0], style) for _ in range(count)]
    choices = {bool: [False, True], float: [0.5, 1.0, 2.5], types.NoneType: [None]}
    return chooser.choice(choices.get(hint, range(low, high + 1)))


def calls_of(name, function):
    """Source text of some calls that return, each with its result, and of some that raise."""
    chooser = random.Random(name)
    returning, raising = {}, {}
    parameters = inspect.signature(function).parameters.values()
    for attempt in range(ATTEMPTS):
        style = (chooser.randint(1, 5), *chooser.choice([(-2, 4), (0, 2), (1, 1), (1, 2), (1, 6)]))
        arguments = {p.name: sample(chooser, p.annotation, style) for p in parameters}
        text = f"{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})"
        try:
            returning[text] = function(**copy.deepcopy(arguments))
        except RAISED:
            raising[text] = None
        except TypeError:  # None where a list is needed.
            pass
        if len(returning) == KEPT or (returning and attempt > ATTEMPTS // 50):
            break
    return returning, [*raising][:KEPT]


def test_the_file_is_accepted_unchanged(path):
    assert "No errors" in run("rules", path).stdout


def test_its_functions_give_pythons_results(path):
    """Node i asks for one call, if its input has size i. A call that raises excludes that size."""
    for name, function in functions_of(path).items():
        returning, raising = calls_of(name, function)
        assert returning, name
        checks = [f"return [{text} == {result}]" for text, result in returning.items()]
        checks += [f"if x.numel == {i}: {text}\n    return [1]" for i, text in enumerate(raising)]
        rules = "".join(
            f'\n@onnx("my::Op{i}(Tensor x) -> Tensor")\ndef _(x):\n    {check}\n'
            for i, check in enumerate(checks)
        )
        outputs = [f"y{i}" for i in range(len(checks))]
        nodes = [make_node(f"Op{i}", ["x"], [y], domain="my") for i, y in enumerate(outputs)]
        report = infer_with(
            (path.read_text() + rules).encode(), make_model(nodes, {"x": "[n]"}, [])
        )
        for output, check in zip(outputs, checks):
            assert report.shape(output) == [1], check
        for size, text in enumerate(raising):
            assert broken(report.requires, {"n": size}), text
