"""`--verify`, which only the Python package's command has, since it needs ONNX Runtime."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

from ._analysis import infer
from ._errors import Error, UsageError
from ._specialize import specialize
from ._verify import compare, require, summary


def _parse(words: Sequence[str]) -> argparse.Namespace:
    """The options that say which inputs the new model takes. The command checks them all."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-o", "--output")
    for name in ("dim", "input", "assume", "rules", "inputs", "outputs", "skip", "passes"):
        parser.add_argument(f"--{name}", action="append", default=[])
    for name in ("json", "freeze-initializers"):
        parser.add_argument(f"--{name}", action="store_true")
    given, rest = parser.parse_known_args(words[1:])
    given.model = next((word for word in rest if word == "-" or word[:1] != "-"), None)
    return given


def _limit(text: str) -> tuple[int | None, int | None]:
    low, dots, high = (part.strip() for part in text.partition(".."))
    return int(low) if low else None, int(high) if high else None if dots else int(low)


def _compare(given: argparse.Namespace) -> tuple[str, bool]:
    import numpy as np

    specs = {
        name.strip(): spec.strip() for name, _, spec in (x.partition("=") for x in given.input)
    }
    dims = {name.strip(): _limit(text) for name, _, text in (x.rpartition("=") for x in given.dim)}
    options: dict[str, Any] = {"inputs": specs, "dims": dims, "assume": given.assume}
    options |= {"rules": given.rules, "freeze_initializers": given.freeze_initializers}
    starts, ends = (
        [x for names in cut for x in names.split(",")] for cut in (given.inputs, given.outputs)
    )
    with tempfile.TemporaryDirectory() as folder:
        original = given.model
        if starts or ends:
            piece = specialize(
                original, passes="remove-dead", cut_inputs=starts, cut_outputs=ends, **options
            )
            piece.save(original := os.path.join(folder, "piece.onnx"))
            options = {"rules": given.rules}
            known = infer(original, **options).symbols
            options["dims"] = {name: limit for name, limit in dims.items() if name in known}
        analysis = infer(original, **options)
        pinned = {}
        for value in analysis.inputs:
            if (text := specs.get(value.name, "").lower()).startswith(
                "="
            ) and value.shape is not None:
                number = {"true": 1, "false": 0}.get(text[1:].strip(), text[1:])
                pinned[value.name] = np.full(value.shape.evaluate(), float(number), value.dtype)
        return summary(compare(original, given.output, analysis, given=pinned))


def run_and_verify(words: Sequence[str], run: Callable[[Sequence[str]], int]) -> int:
    """Runs a command that writes a model, and then both models. Gives the exit status."""
    try:
        given = _parse(words)
    except argparse.ArgumentError:
        return run(words)
    if not given.model or not given.output:
        return run(words)
    try:
        require("onnxruntime", "--verify")
        paths = given.model, given.output
        is_stream = any(x == "-" or (os.path.exists(x) and not os.path.isfile(x)) for x in paths)
        if is_stream or (all(map(os.path.exists, paths)) and os.path.samefile(*paths)):
            raise UsageError("--verify needs the model and its result in two files")
        if status := run(words):
            return status
        table, agrees = _compare(given)
    except Error as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 2
    print(table, file=sys.stderr if given.json else sys.stdout)
    if not agrees:
        print(f"error: {given.output} does not agree with the original", file=sys.stderr)
    return 0 if agrees else 1
