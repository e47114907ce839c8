import os
import sys

import pytest

pytest.register_assert_rewrite("support")

from support import SHAPEC  # noqa: E402

# The Python package is built beside the program. Child interpreters find it too.
PACKAGE_PATH = str(SHAPEC.parent / "python")
sys.path.insert(0, PACKAGE_PATH)
os.environ["PYTHONPATH"] = PACKAGE_PATH


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty current directory, so that a test can use short file names."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
