"""microseconds to parse and answer a question in a fresh environment, and to set up its facts

Give files of `shapec prove --queries` with --models. Otherwise it asks about strides and padding.
"""

import json
from collections.abc import Iterator
from typing import Any

from ..harness import Bench, Table

Question = dict[str, Any]

CLAIMS = (
    "n*h*{k} == n*h",
    "(h + {k} - 1) // {k} >= 1",
    "{k}*((h + {k} - 1) // {k}) >= h",
    "(n*h*{k}) % (n*h) == 0",
    "min(u, h) + {k} > u",
    "max(1, u)*{k} == {k}*u",
    "(h % (n*{k})) % n == h % n",
)


def _generated() -> Iterator[Question]:
    symbols = {"n": [2, 64], "h": [2, None], "u": [0, None]}
    for claim in CLAIMS:
        for k in range(2, 20):
            yield {"symbols": symbols, "assume": ["u <= h"], "query": claim.format(k=k)}


def _lines(question: Question) -> Iterator[str]:
    for name, (low, high) in question["symbols"].items():
        yield f"s {-(2**63) if low is None else low} {2**63 - 1 if high is None else high} {name}\n"
    yield from (f"a {fact}\n" for fact in question.get("assume", ()))
    yield f"q {question['query']}\n"


def run(bench: Bench) -> None:
    sets = {
        file.stem: [json.loads(line) for line in file.read_text().splitlines() if line.strip()]
        for file in bench.given_files(".jsonl")
    }
    table = Table("questions", "count", "question", "facts")
    for name, questions in (sets or {"generated": list(_generated())}).items():
        path = bench.scratch / "questions.txt"
        path.write_text("".join(line for question in questions for line in _lines(question)))
        seconds = bench.run_json("bench_prover", bench.budget, path)
        table.row(name, str(len(questions)), 1e6 * seconds["question"], 1e6 * seconds["facts"])
