"""Runs the examples of the documentation, and compares what they print."""

import doctest
import re
import runpy
import shlex

import pytest

from support import ROOT, run, save

PAGES = ["README.md", "docs/python.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


@pytest.fixture(autouse=True)
def example_model(workdir):
    save(runpy.run_path(ROOT / "examples/make_model.py")["make_model"](), "model.onnx")


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_commands(page):
    examples = re.findall(
        r"^\$ shapec (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.M
    )
    assert examples
    for command, expected in examples:
        printed = run(*shlex.split(command, comments=True), status=None)
        actual = printed.stdout + printed.stderr
        assert doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS), actual


@pytest.mark.parametrize("page", PAGES)
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page, page, 0
    )
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert results.attempted
    assert not results.failed
