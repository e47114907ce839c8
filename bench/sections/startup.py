"""the whole `shapec infer` process beside `true`"""

import shutil

from ..harness import Bench, Table


def run(bench: Bench) -> None:
    table = Table("command", "ms", "/ true")
    baseline = bench.process_seconds(shutil.which("true"))
    table.row("true", 1e3 * baseline, 1.0)
    commands = {"--version": ["--version"]}
    commands |= {f"infer {model.stem}": ["infer", str(model)] for model in bench.onnx_models()}
    for label, arguments in commands.items():
        seconds = bench.process_seconds(bench.program, *arguments)
        table.row(label, 1e3 * seconds, seconds / baseline)
