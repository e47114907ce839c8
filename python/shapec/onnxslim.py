"""A replacement for `onnxslim`, with the same arguments and flags."""

from __future__ import annotations

import argparse
import csv
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, helper

from . import __version__, _drop_in
from ._analysis import infer
from ._drop_in import FOLDING, UPKEEP, Model
from ._errors import Error, UsageError
from ._float16 import graphs, to_float16, to_float32
from ._simplify import simplify
from ._specialize import specialize
from ._text import printable

__all__ = ["main", "slim"]

_OPTIMIZATIONS: dict[str, Sequence[str]] = {
    "constant_folding": FOLDING,
    "dead_node_elimination": ("prune-branches", "remove-no-ops", "remove-neutral"),
    "subexpression_elimination": ("merge-duplicates",),
    "weight_tying": ("merge-weights", "merge-duplicates"),
}
_OPTIMIZATIONS["graph_fusion"] = _drop_in.passes_besides(UPKEEP, *_OPTIMIZATIONS.values())

_PATTERNS: dict[str, Sequence[str]] = {
    "EliminationConcat": ("merge-slices", "merge-spans"),
    "EliminationReshape": ("simplify-reshapes", "merge-layouts"),
    "EliminationReshapeAs": ("simplify-reshapes", "rebuild-sizes"),
    "EliminationSlice": (
        "merge-slices",
        "merge-spans",
    ),
    "EliminationTranspose": (
        "move-transposes",
        "merge-layouts",
    ),
    "EliminationTransposeViewTranspose": (
        "move-transposes",
        "merge-layouts",
    ),
    "EliminationUnsqueeze": ("simplify-reshapes", "merge-layouts"),
    "EliminationTransposeAsReshape": ("simplify-reshapes", "move-transposes", "merge-layouts"),
    "FusionConcatReshape": ("simplify-reshapes", "merge-layouts"),
    "FusionConvAdd": ("fuse-scales",),
    "FusionConvTransposeAdd": ("fuse-scales",),
    "FusionConvBN": ("fuse-batch-normalizations",),
    "FusionConvTransposeBN": ("fuse-batch-normalizations",),
    "FusionConvMul": ("fuse-scales",),
    "FusionConvTransposeMul": ("fuse-scales",),
    "FusionGemm": ("fuse-gemms", "flatten-stacks"),
    "FusionGemmMul": ("fuse-scales",),
    "FusionGemmAdd": ("fuse-scales",),
    "FusionPadConv": ("fuse-pads",),
    "FusionReduce": ("merge-slices",),
}

_TYPES = {
    "fp16": TensorProto.FLOAT16,
    "fp32": TensorProto.FLOAT,
    "int32": TensorProto.INT32,
    "bool": TensorProto.BOOL,
}
_FORMATS = {"fp16": to_float16, "float16": to_float16, "fp32": to_float32, "float32": to_float32}


def _words(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _typed_names(given: Iterable[str]) -> dict[str, int | None]:
    """Each is NAME or NAME:TYPE. A name may hold colons itself, as `onnx::Add_1` does."""
    parts = ((word, *word.rpartition(":")[::2]) for word in given)
    return dict(
        (name, _TYPES[end]) if end in _TYPES and name else (word, None) for word, name, end in parts
    )


def _shapes(
    given: Mapping[str, Sequence[int]] | Iterable[str] | None,
) -> dict[str, list[int | None]]:
    if not isinstance(given, Mapping):
        parts = (word.rpartition(":") for word in _words(given))
        given = {name: _drop_in.parse_shape(text, "input_shapes") for name, _, text in parts}
    return {name: [n if n >= 0 else None for n in sizes] for name, sizes in given.items()}


def _retype(graph: GraphProto, name: str, dtype: int, is_input: bool) -> None:
    """Gives an input or output another type, by a Cast just inside the graph."""
    info = next(x for x in (graph.input if is_input else graph.output) if x.name == name)
    old = info.type.tensor_type.elem_type
    if old == dtype:
        return
    nodes = [node for inner in graphs(graph) for node in inner.node]
    taken = {word for node in nodes for word in (*node.input, *node.output)}
    inside = name + "_inside"
    while inside in taken:
        inside += "_"
    for words in (words for node in nodes for words in (node.input, node.output)):
        words[:] = [inside if word == name else word for word in words]
    info.type.tensor_type.elem_type = dtype
    if is_input:
        graph.node.insert(0, helper.make_node("Cast", [name], [inside], to=old))
    else:
        graph.node.append(helper.make_node("Cast", [inside], [name], to=dtype))


def _cut(model: Model, inputs: Sequence[str], outputs: Sequence[str]) -> ModelProto:
    starts, ends = _typed_names(inputs), _typed_names(outputs)
    piece = specialize(
        model,
        passes=UPKEEP[:1] + UPKEEP[-1:],
        cut_inputs=starts,
        cut_outputs=ends,
        freeze_initializers=True,
    )
    result = _drop_in.loaded(piece)
    for names in (starts, ends):
        for name, dtype in names.items():
            if dtype is not None:
                _retype(result.graph, name, dtype, names is starts)
    return result


def _drop_unused_inputs(graph: GraphProto) -> None:
    read = {name for inner in graphs(graph) for node in inner.node for name in node.input}
    read |= {info.name for inner in graphs(graph) for info in inner.output}
    for info in [info for info in graph.input if info.name not in read]:
        graph.input.remove(info)


def _passes_check(
    original: Model, result: ModelProto, shapes: Mapping[str, Any], inputs: Sequence[str]
) -> bool:
    parts = [word.rpartition(":") for word in inputs]
    given = {name: np.load(text) for name, _, text in parts if text.endswith(".npy")}
    stated = _shapes(f"{name}:{text}" for name, _, text in parts if name not in given)
    (run,) = _drop_in.run_both(original, result, {**shapes, **stated}, runs=1, given=given)
    is_half = any(x.dtype == np.float16 for x in run.actual.values() if hasattr(x, "dtype"))
    mismatches = run.mismatches(1e-2, 1e-2) if is_half else run.mismatches(1e-3, 1e-4)
    for name in mismatches:
        print(printable(f"The output {name} differs by up to {run.differences()[name]:.3g}."))
    if run.failure:
        print(printable(f"The slimmed model fails: {run.failure}"))
    return not mismatches and not run.failure


def _inspect(models: Sequence[Model], dump_to_disk: bool) -> None:
    for model in models:
        _drop_in.check_model(model)
        name = "OnnxModel" if isinstance(model, ModelProto) else os.path.basename(model)
        graph, analysis = _drop_in.outline(model).graph, infer(model, freeze_initializers=True)
        counts = Counter(node.op_type for inner in graphs(graph) for node in inner.node)
        rows = [f"  {printable(op):<24}{count:>8}" for op, count in sorted(counts.items())]
        print(printable(name), "", analysis, "", "Nodes", *rows, sep="\n")
        if not dump_to_disk:
            continue
        with open(f"{name}_model_info.csv", "w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["NodeName", "OpType", "OutputDtype", "OutputShape"])
            for node in graph.node:
                for index, output in enumerate(filter(None, node.output)):
                    value = analysis.values[output]
                    label = ("", "") if index else (node.name, node.op_type)
                    table.writerow([*label, value.dtype, value.shape])


def slim(
    model: Model | list[Model],
    output_model: str | os.PathLike[str] | None = None,
    *,
    model_check: bool = False,
    input_shapes: Mapping[str, Sequence[int]] | Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    no_shape_infer: bool = False,
    skip_optimizations: Sequence[str] | None = None,
    no_constant_folding: bool = False,
    dtype: str | None = None,
    skip_fusion_patterns: Sequence[str] | None = None,
    size_threshold: int | str | None = None,
    inspect: bool = False,
    dump_to_disk: bool = False,
    save_as_external_data: bool = False,
    model_check_inputs: Sequence[str] | None = None,
    verbose: bool = False,
) -> ModelProto | None:
    """A simplified model. The one that was given is not changed.

    The result is None if it is written to `output_model`, if `model_check` finds a difference, or
    if the model is only inspected, as a list of models is.
    """
    arguments = {name: value for name, value in locals().items() if name != "model"}
    return _slim(model, argparse.Namespace(**arguments))[0]


def _slim(model: Model | list[Model], given: argparse.Namespace) -> tuple[ModelProto | None, bool]:
    """The result of `slim`, and whether it passed the check."""
    if isinstance(model, list) or given.inspect:
        _inspect(model if isinstance(model, list) else [model], given.dump_to_disk)
        return None, True
    _drop_in.check_model(model)
    if given.dump_to_disk:
        raise UsageError("dump_to_disk can only be used with inspect")
    if given.dtype and given.dtype not in _FORMATS:
        _drop_in.refuse(f"dtype={given.dtype!r}")
    skip = _drop_in.passes_named(
        _OPTIMIZATIONS, given.skip_optimizations or (), "skip_optimizations"
    )
    skip += _drop_in.passes_named(
        _PATTERNS, given.skip_fusion_patterns or (), "skip_fusion_patterns"
    )
    skip += FOLDING if given.no_constant_folding else ()
    shapes = _shapes(given.input_shapes)

    inputs, outputs = _words(given.inputs), _words(given.outputs)
    original = _cut(model, inputs, outputs) if inputs or outputs else model
    simplified = simplify(
        _drop_in.as_source(original),
        skip=skip,
        inputs=shapes,
        inline_functions=bool(given.dtype),
        largest_fold=int(given.size_threshold or 0) or None,
        freeze_initializers=True,
    )
    result = _drop_in.loaded(simplified)
    if given.dtype:
        _FORMATS[given.dtype](result)
        tidying = _drop_in.passes_besides(UPKEEP, ["remove-no-ops"])
        result = _drop_in.loaded(simplify(_drop_in.as_source(result), skip=tidying))
    _drop_unused_inputs(result.graph)
    if given.no_shape_infer:
        _drop_in.drop_annotations(result)

    checked = _words(given.model_check_inputs)
    if given.model_check and not _passes_check(original, result, shapes, checked):
        return None, False
    if given.output_model:
        limit = {"largest_inside": 0} if given.save_as_external_data else {}
        _drop_in.save(result, given.output_model, model, **limit)
    if given.output_model or given.verbose:
        print(simplified.changes)
    return (None if given.output_model else result), True


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m shapec.onnxslim", description=__doc__)
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="the model to read, and the one to write")
    add("--input-shapes", nargs="+", metavar="NAME:SIZES", help="fix shapes, as in x:1,3,224,224")
    add("--inputs", nargs="+", metavar="NAME[:TYPE]", help="the values at which the result starts")
    add("--outputs", nargs="+", metavar="NAME[:TYPE]", help="and at which it ends")
    add("--dtype", choices=["fp16", "fp32"], help="convert the floats")
    add(
        "--skip-optimizations",
        nargs="+",
        choices=list(_OPTIMIZATIONS),
        metavar="NAME",
        help="any of %(choices)s",
    )
    add(
        "--skip-fusion-patterns",
        nargs="+",
        choices=list(_PATTERNS),
        metavar="NAME",
        help="any of %(choices)s",
    )
    add("--no-constant-folding", action="store_true", help="compute nothing from constants")
    add("--size-threshold", type=int, metavar="BYTES", help="no fold makes a larger tensor")
    add("--no-shape-infer", action="store_true", help="write no annotations")
    add("--save-as-external-data", action="store_true", help="write the weights beside the model")
    add("--model-check", action="store_true", help="compare both models in ONNX Runtime")
    add("--model-check-inputs", nargs="+", metavar="NAME:SIZES|NAME:FILE.npy", help="its inputs")
    add("--inspect", action="store_true", help="only describe the models")
    add("--dump-to-disk", action="store_true", help="and list their nodes in CSV files")
    add("--verbose", action="store_true", help="print what changed")
    add("-v", "--version", action="version", version=f"shapec {__version__}")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """The command line. The status is 1 if the check fails, and 2 after an error."""
    parser = _parser()
    given = parser.parse_args(argv)
    if len(given.models) > 2 and not given.inspect:
        parser.error("give one model to read and one to write")
    given.output_model = given.models[1] if given.models[1:] else None
    given.verbose = True
    try:
        return 0 if _slim(given.models if given.inspect else given.models[0], given)[1] else 1
    except (Error, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
