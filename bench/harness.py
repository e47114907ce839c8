"""What the sections share: settings, timing and tables."""

import json
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from . import models

MEGABYTE = 1e6


@dataclass(frozen=True)
class Phases:
    """The best seconds of each step inside one process, and the most bytes allocated at once."""

    read: float
    work: float
    write: float
    peak_bytes: int

    @property
    def total(self) -> float:
        return self.read + self.work + self.write


@dataclass
class Bench:
    build: Path
    scratch: Path  # For generated files. It is removed at the end.
    given: list[Path]
    peers: list[str]
    timeout: float
    quick: bool

    @property
    def program(self) -> Path:
        return self.build / "shapec"

    @property
    def budget(self) -> float:
        """For how many seconds a measurement is repeated."""
        return 0.02 if self.quick else 0.5

    def given_files(self, suffix: str) -> list[Path]:
        """The files of one format that --models names."""
        files = [file for p in self.given for file in (sorted(p.iterdir()) if p.is_dir() else [p])]
        return [file for file in files if file.suffix == suffix]

    def onnx_models(self) -> list[Path]:
        """The given ones, or else generated ones."""
        return self.given_files(".onnx") or models.generate(self.scratch, self.quick)

    def run_json(self, program: str, *arguments: object) -> Any:
        """What a program of the build folder prints."""
        command = [str(self.build / program), *map(str, arguments)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=self.timeout)
        return json.loads(done.stdout)

    def phases(self, job: str, model: Path, seconds: float | None = None) -> Phases | None:
        """Times "analyze", "infer", "specialize" or "bound". None if it fails or times out."""
        seconds = self.budget if seconds is None else seconds
        try:
            return Phases(**self.run_json("bench_phases", job, model, seconds))
        except subprocess.SubprocessError:  # It has printed why.
            return None

    def first_phases(self, job: str, model: Path) -> Phases | None:
        """The best first run of several processes. A repeat would find a small graph's memory
        mapped and cached, but not a large one's."""
        runs: list[Phases] = []
        deadline = time.perf_counter() + 10 * self.budget
        while len(runs) < 5 and (not runs or time.perf_counter() < deadline):
            if not (run := self.phases(job, model, seconds=0)):
                return None
            runs.append(run)
        return min(runs, key=lambda run: run.total)

    def process_seconds(self, *command: object) -> float:
        """The best wall time of a whole process."""
        words = [str(word) for word in command]
        quiet = subprocess.DEVNULL
        return best_seconds(
            lambda: subprocess.run(words, stdout=quiet, stderr=quiet, check=True), self.budget
        )


def best_seconds(work: Callable[[], object], budget: float) -> float:
    """The shortest of as many runs as fit in the budget, and at least one."""
    best = float("inf")
    deadline = time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        work()
        end = time.perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return best


def ratio(a: float | None, b: float | None) -> float | None:
    return a / b if a is not None and b else None


def mean(values: Iterable[float | None]) -> float | None:
    """The geometric mean of those that were measured."""
    measured = [value for value in values if value]
    return geometric_mean(measured) if measured else None


class Table:
    """A Markdown table, printed row by row. None, for what failed or timed out, is a dash."""

    def __init__(self, *headings: str) -> None:
        self.widths = [24] + [max(len(heading), 7) for heading in headings[1:]]
        self.row(*headings)
        self.row("-" * self.widths[0], *("-" * (width - 1) + ":" for width in self.widths[1:]))

    def row(self, label: str, *cells: str | float | None) -> None:
        texts = [self._text(cell).rjust(width) for cell, width in zip(cells, self.widths[1:])]
        print("|", " | ".join([label.ljust(self.widths[0]), *texts]), "|", flush=True)

    @staticmethod
    def _text(cell: str | float | None) -> str:
        if cell is None or isinstance(cell, str):
            return "-" if cell is None else cell
        return f"{cell:,.0f}" if isinstance(cell, int) or cell >= 100 else f"{cell:#.3g}"
