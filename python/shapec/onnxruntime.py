"""A replacement for `onnxruntime.tools.symbolic_shape_infer`, with the same arguments and flags."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._analysis import Analysis, infer
from ._errors import Error
from ._proto import is_model_proto

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["IncompleteError", "SymbolicShapeInference", "quant_pre_process"]

_INT_MAX = 2**31 - 1
_OLDEST_OPSET = 7
_logger = logging.getLogger("shapec")


class IncompleteError(Error):
    """Some value has no known type. `model` is annotated with all that was derived."""

    model: ModelProto


def _guess_ranks(analysis: Analysis, model: ModelProto) -> bool:
    """Gives each untyped output the dtype and rank of its node's first input, if those are known.

    Inference trusts an annotation after an operator that has no rule. Says if any was added.
    """
    from onnx.helper import make_tensor_type_proto

    infos = {info.name: info for info in (*model.graph.value_info, *model.graph.output)}
    types = {info.name: info.type for info in (*model.graph.input, *infos.values())}
    guessed = False
    for node in model.graph.node:
        first = analysis.values.get(node.input[0]) if node.input else None
        if first is None or first.shape is None or first.name not in types:
            continue
        guess = make_tensor_type_proto(
            types[first.name].tensor_type.elem_type, [None] * len(first.shape)
        )
        for name in node.output:
            if name and not _has_type(analysis, name):
                info = infos.get(name) or model.graph.value_info.add(name=name)
                guessed |= info.type != guess
                info.type.CopyFrom(guess)
    return guessed


def _has_type(analysis: Analysis, name: str) -> bool:
    value = analysis.values[name]
    return value.kind != "unknown" and (value.kind != "tensor" or value.dtype is not None)


def _untyped(analysis: Analysis) -> list[str]:
    names = analysis.values if analysis.unknown_count else ()
    return [name for name in names if not _has_type(analysis, name)]


class SymbolicShapeInference:
    """Like the original, it is used through its static method."""

    @staticmethod
    def infer_shapes(
        in_mp: ModelProto,
        int_max: int = _INT_MAX,
        auto_merge: bool = False,
        guess_output_rank: bool = False,
        verbose: int = 0,
    ) -> ModelProto | None:
        """An annotated copy of the model, or None if its opset is older than 7.

        No input size is taken to be above `int_max`. `auto_merge` changes nothing: where two
        symbols meet, the result is exact without merging them. `guess_output_rank` gives an
        operator without a rule the dtype and rank of its first input. `verbose` logs warnings from
        1, and every value from 3. Raises IncompleteError if some value is left with no type.
        """
        if not is_model_proto(in_mp):
            raise TypeError(f"infer_shapes takes a ModelProto, not {type(in_mp).__name__}")
        versions = [o.version for o in in_mp.opset_import if o.domain in ("", "onnx", "ai.onnx")]
        if not versions or versions[0] < _OLDEST_OPSET:
            _logger.warning("Only models of opset %d and later are supported.", _OLDEST_OPSET)
            return None

        symbols = infer(in_mp).symbols.values()
        dims = {symbol.name: (None, int_max) for symbol in symbols if symbol.kind == "input"}
        analysis = infer(in_mp, dims=dims)
        model = analysis.to_onnx()
        while guess_output_rank and _untyped(analysis) and _guess_ranks(analysis, model):
            analysis = infer(model, dims=dims)
            model = analysis.to_onnx()

        for warning in analysis.warnings if verbose > 0 else ():
            _logger.warning("%s", warning)
        for value in analysis.values.values() if verbose > 2 else ():
            _logger.debug("%s", value)
        if untyped := _untyped(analysis):
            reasons = [f"{untyped[0]!r} has no known type", *analysis.warnings]
            error = IncompleteError("Incomplete symbolic shape inference: " + "\n".join(reasons))
            error.model = model
            raise error
        return model


def quant_pre_process(*arguments: Any, **keywords: Any) -> None:
    """`onnxruntime.quantization.quant_pre_process`, with shapec as its symbolic inference."""
    from unittest.mock import patch

    from onnxruntime.quantization import shape_inference
    from onnxruntime.tools import symbolic_shape_infer

    original = symbolic_shape_infer.SymbolicShapeInference
    with patch.object(original, "infer_shapes", SymbolicShapeInference.infer_shapes):
        shape_inference.quant_pre_process(*arguments, **keywords)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m shapec.onnxruntime", description=__doc__)
    add = parser.add_argument
    add("--input", required=True, help="the model to read")
    add("--output", help="where to write it with annotations")
    add("--auto_merge", action="store_true", help="accepted, and not needed")
    add("--int_max", type=int, default=_INT_MAX, help="no input size is above this")
    add("--guess_output_rank", action="store_true", help="an unknown operator keeps its rank")
    add("--verbose", type=int, default=0, help="1 prints warnings, and 3 every value")
    add("--save_as_external_data", action="store_true", help="write weights beside the model")
    add("--all_tensors_to_one_file", action="store_true", help="and all in one file")
    add("--external_data_location", default="./", help="the name of that file")
    add("--external_data_size_threshold", type=int, default=1024, help="smaller weights stay")
    return parser


def _main(argv: Sequence[str] | None = None) -> None:
    import onnx

    given = _parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    _logger.setLevel(logging.DEBUG)
    model = SymbolicShapeInference.infer_shapes(
        onnx.load(given.input),
        given.int_max,
        given.auto_merge,
        given.guess_output_rank,
        given.verbose,
    )
    if given.output and model:
        onnx.save_model(
            model,
            given.output,
            save_as_external_data=given.save_as_external_data,
            all_tensors_to_one_file=given.all_tensors_to_one_file,
            location=given.external_data_location,
            size_threshold=given.external_data_size_threshold,
        )


if __name__ == "__main__":
    try:
        _main()
    except (Error, OSError) as failure:
        sys.exit(f"error: {failure}")
