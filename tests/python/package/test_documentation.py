"""Runs the examples of the documentation, and compares what they print."""

import doctest
import re
import runpy
import shlex

import pytest

from support import ROOT, run, save


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def pages_with(language):
    """The tutorial on custom operators has a test of its own, with its own files."""
    pages = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]
    return [page for page in pages if blocks(page, language) and "custom-operators" not in page]


@pytest.fixture(autouse=True)
def example_model(workdir):
    save(runpy.run_path(ROOT / "examples/make_model.py")["make_model"](), "model.onnx")


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands(page):
    examples = re.findall(
        r"^\$ shapec (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.M
    )
    assert examples
    for command, expected in examples:
        printed = run(*shlex.split(command, comments=True), status=None)
        actual = printed.stdout + printed.stderr
        assert doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS), actual


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page, page, 0
    )
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
