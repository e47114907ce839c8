"""Follows docs/custom-operators.md."""

import doctest
import re
import subprocess

from support import ROOT, run


def test_the_commands_print_what_the_page_shows(workdir):
    page = (ROOT / "docs/custom-operators.md").read_text()
    make_model, rule = re.findall(r"^```python\n(.*?)^```", page, re.S | re.M)
    exec(make_model, {})
    (workdir / "acme.shape").write_text(rule)
    examples = re.findall(r"^\$ shapec (.*)\n((?:(?!\$ |```).*\n)*)", page, re.M)
    assert len(examples) == 4
    for command, expected in examples:
        streams = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        printed = run(*command.split(), status=None, **streams).stdout
        assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed
