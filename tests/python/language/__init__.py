"""Runs functions of the shape language in shapec, and in Python for comparison."""

import math
import tempfile
import textwrap
from pathlib import Path

from support import as_file, broken, evaluate, node_model, run, run_json

OFFSET = 1000  # Results travel as sizes, which cannot be negative.
RAISED = (AssertionError, IndexError, ValueError, ZeroDivisionError)


def with_rules(source, *arguments, status=0, runner=run):
    """Runs shapec with `source` as the rule file that follows the arguments."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "my.shape"
        path.write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).encode())
        return runner(*arguments, path, status=status)


def infer_with(source, model, *options):
    with as_file(model) as path:
        return with_rules(source, "infer", path, *options, "--rules", runner=run_json)


def error_with(source, model, status):
    with as_file(model) as path:
        return with_rules(source, "infer", path, "--rules", status=status).stderr


def custom(*arguments, **attributes):
    """A model of one `my::Op`."""
    return node_model("Op", *arguments, domain="my", **attributes)


def function(body):
    """`f(a, b)`, from its statements or from one expression."""
    body = textwrap.dedent(body).strip("\n")
    return "def f(a, b):\n" + textwrap.indent(
        body if "return" in body else f"return {body}", "    "
    )


def as_rule(source):
    """A rule that shows the integers in the list that `f` makes of its input's two sizes."""
    return (
        f'{source}\n@onnx("my::Op(Tensor x) -> Tensor")\n'
        f"def _(x):\n    return [n + {OFFSET} for n in f(x.shape[0], x.shape[1])]\n"
    )


def python_result(source, sizes):
    """None if it raises."""
    names = {"math": math}
    exec(source, names)
    try:
        return [n + OFFSET for n in names["f"](**sizes)]
    except RAISED:
        return None


def assert_like_python(source, report, runs, exact=True):
    """Unless `exact`, a result may be unknown and a raise unforeseen."""
    shape = report.shape("y0")
    for sizes in runs:
        expected = python_result(source, sizes)
        is_excluded = bool(broken(report.requires, sizes))
        if expected is None:
            assert is_excluded or not exact, f"it raises at {sizes}"
            continue
        assert not is_excluded, f"it returns at {sizes}, but needs {report.requires}"
        if shape is None:
            assert not exact, "the length is unknown"
            continue
        found = [evaluate(size, sizes) for size in shape]
        if not exact:
            found = [wanted if n is None else n for n, wanted in zip(found, expected)]
        assert (len(shape), found) == (len(expected), expected), f"{shape} at {sizes}"
