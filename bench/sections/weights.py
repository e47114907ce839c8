"""one graph with tiny and with huge weights, and `-o` beside a copy of the file"""

import functools
import os
import shutil
from pathlib import Path

import onnx

from ..builder import FLOAT, GRAPH_INITIALIZER, field, field_header
from ..harness import MEGABYTE, Bench, Table, best_seconds
from ..models import transformer

COLUMNS = 250_000  # So that a row is one megabyte.
TENSOR_RAW_DATA = 9


def _model(folder: Path, name: str, megabytes: int, is_external: bool) -> Path:
    graph = transformer(12)
    graph.output(graph.node("Gather", b"table", b"tokens"))
    table = onnx.TensorProto(name="table", data_type=FLOAT, dims=[megabytes, COLUMNS])
    size = 4 * COLUMNS * megabytes
    path = folder / f"{name}.onnx"
    if is_external:
        table.data_location = onnx.TensorProto.EXTERNAL
        table.external_data.add(key="location", value=f"{name}.data")
        with open(folder / f"{name}.data", "wb") as file:
            file.truncate(size)  # A sparse file: nothing should read it.
        return graph.save(path, field(GRAPH_INITIALIZER, table.SerializeToString()))

    head = table.SerializeToString() + field_header(TENSOR_RAW_DATA, size)
    graph.save(path, field_header(GRAPH_INITIALIZER, len(head) + size) + head, to_follow=size)
    row = os.urandom(4 * COLUMNS)
    with open(path, "ab") as file:
        file.writelines([row] * megabytes)
    return path


def run(bench: Bench) -> None:
    table = Table("weights", "MB", "process ms", "heap MB", "-o ms", "copy ms")
    output = bench.scratch / "output.onnx"
    for name, megabytes, is_external in (
        ("tiny", 1, False),
        ("embedded", 50 if bench.quick else 1_500, False),
        ("external", 10_000, True),
    ):
        model = _model(bench.scratch, name, megabytes, is_external)
        phases = bench.phases("analyze", model)
        table.row(
            name,
            megabytes,
            1e3 * bench.process_seconds(bench.program, "infer", model),
            phases.peak_bytes / MEGABYTE if phases else None,
            1e3 * bench.process_seconds(bench.program, "infer", model, "-o", output),
            1e3 * best_seconds(functools.partial(shutil.copyfile, model, output), bench.budget),
        )
        model.unlink()
        output.unlink()
