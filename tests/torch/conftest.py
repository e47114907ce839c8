"""The tests in this folder need PyTorch, and fail without it. `make pytorch` runs them."""

import runpy
import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[1] / "python"
sys.path.append(str(SHARED))
runpy.run_path(str(SHARED / "conftest.py"))  # It puts the built package on the path.
