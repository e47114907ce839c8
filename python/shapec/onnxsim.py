"""A replacement for `onnxsim`, with the same arguments and flags."""

from __future__ import annotations

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import onnx
import onnx.version_converter
from onnx import ModelProto

from . import __version__, _drop_in, _simplify, _verify
from ._drop_in import FOLDING, UPKEEP, Model
from ._errors import Error, UsageError
from ._text import printable

__all__ = ["main", "simplify"]

Shapes = Mapping[Any, Sequence[int]]  # The name None stands for a model's only input.

_MOST_REWRITES = 50
_NO_OPS = ("remove-no-ops",)
_RESHAPES = ("simplify-reshapes", "merge-layouts")

# An empty row is work that shapec never does, so skipping it needs nothing.
_OPTIMIZERS: dict[str, Sequence[str]] = {
    "nop": (),
    "eliminate_nop_cast": ("merge-pairs", *_NO_OPS),
    "eliminate_nop_dropout": _NO_OPS,
    "eliminate_nop_flatten": _NO_OPS + _RESHAPES,
    "extract_constant_to_initializer": ("hoist-constants",),
    "eliminate_consecutive_idempotent_ops": ("fuse-clips", "merge-pairs", *_RESHAPES),
    "eliminate_if_with_const_cond": ("prune-branches",),
    "eliminate_nop_monotone_argmax": (),
    "eliminate_nop_pad": _NO_OPS,
    "eliminate_nop_concat": _NO_OPS,
    "eliminate_nop_split": _NO_OPS,
    "eliminate_nop_expand": ("remove-broadcasts", *_NO_OPS),
    "eliminate_shape_gather": ("fold-sizes", "rebuild-sizes"),
    "eliminate_slice_after_shape": ("fold-sizes", "rebuild-sizes"),
    "eliminate_nop_transpose": _NO_OPS,
    "fuse_add_bias_into_conv": ("fuse-scales",),
    "fuse_bn_into_conv": ("fuse-batch-normalizations",),
    "fuse_consecutive_concats": ("merge-slices", "merge-spans"),
    "fuse_consecutive_log_softmax": ("fuse-activations",),
    "fuse_consecutive_reduce_unsqueeze": ("merge-slices",),
    "fuse_consecutive_squeezes": _RESHAPES,
    "fuse_consecutive_squeeze_unsqueeze": _RESHAPES,
    "fuse_consecutive_transposes": (
        "move-transposes",
        "merge-layouts",
    ),
    "fuse_matmul_add_bias_into_gemm": ("fuse-gemms", "flatten-stacks"),
    "fuse_pad_into_conv": ("fuse-pads",),
    "fuse_pad_into_pool": ("fuse-pads",),
    "fuse_transpose_into_gemm": ("fuse-gemms",),
    "fuse_concat_into_reshape": _RESHAPES,
    "eliminate_nop_reshape": _NO_OPS + _RESHAPES,
    "eliminate_nop_with_unit": ("remove-neutral", *_NO_OPS),
    "eliminate_common_subexpression": ("merge-duplicates",),
    "fuse_qkv": ("merge-projections",),
    "fuse_consecutive_unsqueezes": _RESHAPES,
    "eliminate_deadend": ("remove-dead",),
    "eliminate_identity": _NO_OPS,
    "eliminate_shape_op": ("fold-sizes",),
    "fuse_consecutive_slices": (
        "merge-slices",
        "merge-spans",
    ),
    "eliminate_unused_initializer": ("remove-dead",),
    "eliminate_duplicate_initializer": ("merge-weights", "merge-duplicates"),
    "rewrite_where": ("merge-pairs",),
}

# The arguments that have no counterpart, each with the value that asks for nothing.
_UNSUPPORTED: dict[str, object] = {
    "initializers_as_constants": True,
    "extra_optimizers": None,
    "function_rewrite_rules": None,
    "providers": ["CPUExecutionProvider"],
    "gemm_fusion_backend": "ort_cpu",
    "profile": None,
    "ort_profile": None,
    "merge_ort_profile": False,
    "range_opt": False,
    "certify": False,
    "check_hazards": False,
    "check_gradients": False,
    "gradient_precision": "fp32",
}


def _refuse_unsupported(others: Mapping[str, Any]) -> None:
    for name, value in others.items():
        if name not in _UNSUPPORTED:
            raise TypeError(f"simplify() got an unexpected keyword argument {name!r}")
        value = list(value) if isinstance(value, tuple) else value
        if value not in (_UNSUPPORTED[name], None, []):
            _drop_in.refuse(f"{name}={value!r}")


def _bytes(size: str, argument: str) -> int:
    """A size such as "1.5GB"."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([KMGT]?)B", size.strip().upper())
    if not match:
        raise UsageError(f"{argument} needs a size such as 100MB, not {size!r}")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def _input_shapes(model: Model, given: Shapes | None) -> dict[str, list[int | str | None]]:
    """A size that is not positive stays as the model declares it."""
    if not given or (None not in given and all(n > 0 for sizes in given.values() for n in sizes)):
        return {name: list(sizes) for name, sizes in (given or {}).items()}
    graph = _drop_in.outline(model).graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = {x.name: x.type.tensor_type.shape.dim for x in graph.input if x.name not in weights}
    if None in given and len(inputs) != 1:
        raise UsageError("the model has several inputs, so a shape needs a name, as in x:1,3")
    shapes: dict[str, list[int | str | None]] = {}
    for name, sizes in given.items():
        name = next(iter(inputs)) if name is None else name
        declared = [dim.dim_param or dim.dim_value or None for dim in inputs.get(name, ())]
        declared += [None] * len(sizes)
        shapes[name] = [size if size > 0 else old for size, old in zip(sizes, declared)]
    return shapes


def _prepared(model: Model, unused_output: Sequence[str], opset: int | str | None) -> Model:
    if not unused_output and opset is None:
        return model
    if opset is not None and opset != "latest" and not isinstance(opset, int):
        raise UsageError(f"target_opset_version must be a number or 'latest', not {opset!r}")
    result = _drop_in.editable(model)
    outputs = {info.name: info for info in result.graph.output}
    for name in dict.fromkeys(unused_output):
        if name not in outputs:
            raise UsageError(f"no output is called {name!r}; the outputs are {', '.join(outputs)}")
        result.graph.output.remove(outputs[name])
    if opset is None:
        return result
    version = opset if isinstance(opset, int) else onnx.defs.onnx_opset_version()
    return onnx.version_converter.convert_version(result, version)


def _passes_check(runs: Sequence[_verify.Comparison], relative: float, absolute: float) -> bool:
    for run in runs:
        if run.failure:
            print(printable(f"The simplified model fails: {run.failure}"))
            return False
        for name in run.mismatches(relative, absolute):
            print(printable(f"The output {name} differs by up to {run.differences()[name]:.3g}."))
            return False
    return True


def simplify(
    model: Model,
    check_n: int = 0,
    perform_optimization: bool = True,
    skip_fuse_bn: bool = False,
    overwrite_input_shapes: Shapes | None = None,
    test_input_shapes: Shapes | None = None,
    skipped_optimizers: Sequence[str] | None = None,
    skip_constant_folding: bool = False,
    skip_shape_inference: bool = False,
    input_data: Mapping[str, Any] | None = None,
    dynamic_input_shape: bool = False,
    custom_lib: str | None = None,
    include_subgraph: bool = False,
    unused_output: Sequence[str] | None = None,
    tensor_size_threshold: str = "1.5GB",
    mutable_initializer: bool = False,
    *,
    inline_functions: bool = False,
    import_custom_schemas: bool = True,
    input_shapes: Shapes | None = None,
    target_opset_version: int | Literal["latest"] | None = None,
    custom_rewriter: Callable[[ModelProto], ModelProto | bool | None] | None = None,
    check_rtol: float = 1e-4,
    check_atol: float = 1e-5,
    input_fill: str = "random",
    output_path: str | os.PathLike[str] | None = None,
    external_data_threshold: str = "100MB",
    **others: Any,
) -> tuple[ModelProto, bool]:
    """A simplified model, and whether `check_n` runs in ONNX Runtime found it to agree with the
    one that was given. That one is not changed.

    `dynamic_input_shape`, `include_subgraph` and `import_custom_schemas` change nothing: open
    sizes, subgraphs and unknown operators are always handled. `others` takes onnxsim's remaining
    arguments, and refuses each that asks for something.
    """
    _drop_in.check_model(model)
    _refuse_unsupported(others)
    if input_fill not in _verify.FILLS:
        raise UsageError(
            f"input_fill must be one of {', '.join(_verify.FILLS)}, not {input_fill!r}"
        )
    skip = _drop_in.passes_named(_OPTIMIZERS, skipped_optimizers or (), "skipped_optimizers")
    skip += _OPTIMIZERS["fuse_bn_into_conv"] if skip_fuse_bn else ()
    skip += FOLDING if skip_constant_folding else ()
    skip += () if perform_optimization else _drop_in.passes_besides(FOLDING, UPKEEP)
    largest_fold = max(_bytes(tensor_size_threshold, "tensor_size_threshold"), 1)
    largest_inside = _bytes(external_data_threshold, "external_data_threshold")
    shapes = _input_shapes(model, input_shapes or overwrite_input_shapes)

    def simplified(source: Model, **options: Any) -> ModelProto:
        return _drop_in.loaded(
            _simplify.simplify(
                _drop_in.as_source(source),
                skip=skip,
                inline_functions=inline_functions,
                largest_fold=largest_fold,
                freeze_initializers=not mutable_initializer,
                **options,
            )
        )

    result = simplified(_prepared(model, unused_output or (), target_opset_version), inputs=shapes)
    for _ in range(_MOST_REWRITES if custom_rewriter else 0):
        draft = _drop_in.editable(result)
        answer = custom_rewriter(draft)  # type: ignore[misc]
        draft = answer if isinstance(answer, ModelProto) else draft
        if answer is False or draft == result or (draft := simplified(draft)) == result:
            break
        result = draft
    if skip_shape_inference:
        _drop_in.drop_annotations(result)

    agrees = True
    if check_n:
        tested = shapes | _input_shapes(model, test_input_shapes)
        settings = {"given": input_data, "fill": input_fill, "custom_lib": custom_lib}
        runs = _drop_in.run_both(model, result, tested, runs=check_n, **settings)
        agrees = _passes_check(runs, check_rtol, check_atol)
    if output_path is not None:
        _drop_in.save(result, output_path, model, largest_inside)
    return result, agrees


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m shapec.onnxsim", description=__doc__)
    add = parser.add_argument

    def flag(*names: str, **settings: Any) -> None:
        add(*names, action="store_true", **settings)

    shapes: dict[str, Any] = {"nargs": "+", "metavar": "[NAME:]SIZES", "default": []}
    add("input_model", help="the model to read")
    add("output_model", help="the model to write")
    add("check_n", nargs="?", type=int, default=0, help="compare them in so many runs")
    add("--overwrite-input-shape", "--input-shape", **shapes, help="fix shapes: x:1,3,224,224")
    add("--unused-output", nargs="+", metavar="NAME", help="outputs to remove")
    add("--skip-optimization", "--skip-optimizer", nargs="*", metavar="NAME", help="these, or all")
    flag("--skip-fuse-bn", help="keep BatchNormalization")
    flag("--skip-constant-folding", help="compute nothing from constants")
    flag("--skip-shape-inference", help="write no annotations")
    add(
        "--no-large-tensor",
        nargs="?",
        const="1KB",
        default="1.5GB",
        metavar="SIZE",
        help="no fold makes a larger tensor",
    )
    flag("--mutable-initializer", help="callers may replace initializers that are inputs")
    flag("--inline-functions", help="replace calls by the function's body")
    add("--target-opset", type=lambda x: x if x == "latest" else int(x), help="convert to it first")
    flag("--enable-onnxruntime-optimization", help="apply ONNX Runtime's basic rewrites first")
    flag("--save-as-external-data", help="write the weights beside the model")
    add("--external-data-threshold", default="100MB", metavar="SIZE", help="do so past this size")
    add("--test-input-shape", **shapes, help="shapes for the comparison")
    add("--input-data-path", nargs="+", default=[], metavar="NAME:FILE.npy", help="inputs for it")
    add("--input-fill", choices=_verify.FILLS, default="random", help="the other inputs' elements")
    add("--check-rtol", type=float, default=1e-4, help="its relative tolerance")
    add("--check-atol", type=float, default=1e-5, help="its absolute tolerance")
    add("--custom-lib", help="a library of custom operators for it")
    for name in (
        "enable-fuse-bn",
        "dynamic-input-shape",
        "include-subgraph",
        "skip-schema-import",
        "no-certify",
    ):
        flag(f"--{name}", help="accepted, and not needed")
    add("--list-default-optimizers", action=_ListOptimizers, nargs=0, help="the names to skip")
    add("-v", "--version", action="version", version=f"shapec {__version__}")
    return parser


class _ListOptimizers(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(*_OPTIMIZERS, sep="\n")
        parser.exit()


def _parse_shapes(words: Sequence[str]) -> Shapes:
    parts = (word.rpartition(":") for word in words)
    return {name or None: _drop_in.parse_shape(text, "a shape") for name, _, text in parts}


def _optimized_by_runtime(path: str) -> ModelProto:
    runtime = _verify.require("onnxruntime", "--enable-onnxruntime-optimization")
    with tempfile.TemporaryDirectory() as folder:
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = os.path.join(folder, "model.onnx")
        options.add_session_config_entry(
            "session.optimized_model_external_initializers_file_name", "data"
        )
        runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)


def _run(given: argparse.Namespace) -> bool:
    source = given.input_model
    data = (word.rpartition(":") for word in given.input_data_path)
    result, agrees = simplify(
        _optimized_by_runtime(source) if given.enable_onnxruntime_optimization else source,
        given.check_n,
        perform_optimization=given.skip_optimization != [],
        skip_fuse_bn=given.skip_fuse_bn,
        overwrite_input_shapes=_parse_shapes(given.overwrite_input_shape),
        test_input_shapes=_parse_shapes(given.test_input_shape),
        skipped_optimizers=given.skip_optimization,
        skip_constant_folding=given.skip_constant_folding,
        skip_shape_inference=given.skip_shape_inference,
        input_data={name: np.load(path) for name, _, path in data},
        custom_lib=given.custom_lib,
        unused_output=given.unused_output,
        tensor_size_threshold=given.no_large_tensor,
        mutable_initializer=given.mutable_initializer,
        inline_functions=given.inline_functions,
        target_opset_version=given.target_opset,
        check_rtol=given.check_rtol,
        check_atol=given.check_atol,
        input_fill=given.input_fill,
    )
    before = len(_drop_in.outline(source).graph.node)
    limit = _bytes(given.external_data_threshold, "--external-data-threshold")
    if (
        not agrees
        and os.path.exists(given.output_model)
        and os.path.samefile(source, given.output_model)
    ):
        print("The check failed, so the model was left as it was.")
        return False
    _drop_in.save(result, given.output_model, source, 0 if given.save_as_external_data else limit)
    print(
        f"{before} nodes became {len(result.graph.node)}."
        + ("" if agrees else " The check failed.")
    )
    return agrees


def main(argv: Sequence[str] | None = None) -> int:
    """The command line. The status is 1 if the check fails, and 2 after an error."""
    given, unknown = _parser().parse_known_args(argv)
    try:
        if unknown:
            _drop_in.refuse(unknown[0].partition("=")[0])
        return 0 if _run(given) else 1
    except (Error, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
