"""A replacement for `onnx.shape_inference`, with the same arguments."""

from __future__ import annotations

import functools
import logging
import os
import sys
from typing import TYPE_CHECKING, overload

from . import _core
from ._check import Verdict
from ._context import Path, current_context
from ._errors import ConflictError, Error, FileError, MalformedError
from ._proto import LightModel, is_model_proto

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["InferenceError", "infer_shapes", "infer_shapes_path"]

InferenceError = ConflictError

_logger = logging.getLogger("shapec")


@functools.cache
def _joined(ours: type, module: str, name: str) -> type[Error]:
    def reduce(error: Error) -> object:
        return _also, (ours(*error.args), module, name)

    theirs = getattr(sys.modules[module], name)
    return type(name, (ours, theirs), {"__module__": __name__, "__reduce__": reduce})


def _also(error: Error, module: str, name: str) -> Error:
    """The error, as one that an `except` written for onnx catches too."""
    ours: type = type(error)
    return _joined(ours, module, name)(*error.args) if module in sys.modules else error


def _give_up(error: Error, strict: bool) -> None:
    """Like onnx, only strict mode takes a fault in the graph as an error."""
    if strict:
        raise _also(InferenceError(*error.args), "onnx.shape_inference", "InferenceError") from None
    _logger.warning("shapec left the model as it was: %s", error)


def _options(strict: bool) -> _core.Handle:
    """Only a whole analysis is sure to find that the names of the axes contradict the graph."""
    options = _core.options_new(current_context())
    _core.options_set(options, _core.OPTION_SHAPES_ONLY, not strict)
    return options


def _refuse_stale_annotations(model: _core.Handle) -> None:
    verdict = _core.check(model, _core.options_new(current_context()))
    if stale := Verdict(functools.partial(_core.verdict_view, verdict)).stale:
        message = "{value!r} is declared as {declared}, but is {derived}"
        raise ConflictError("\n".join(map(message.format_map, stale)))


def _analyze(model: _core.Handle, options: _core.Handle, strict: bool) -> _core.Handle | None:
    """None if the graph cannot run."""
    if (found := _core.model_format(model)) != "onnx":
        raise MalformedError(f"this is a {found} model, not an ONNX one")
    try:
        analysis = _core.analyze(model, options)
        if strict:
            _refuse_stale_annotations(model)
        return analysis
    except ConflictError as error:
        _give_up(error, strict)
        return None


def _check_types(data: bytes) -> None:
    """Which types an operator allows is stated in onnx's schemas, so onnx checks that."""
    from onnx.shape_inference import C  # type: ignore[attr-defined]

    try:
        C.infer_shapes(data, True, False, False)
    except C.InferenceError as error:
        _give_up(InferenceError(*error.args), strict=True)


def _annotate_in_steps(data: bytes, strict: bool) -> bytes:
    options = _options(strict)
    analysis = _analyze(_core.model_from_bytes(options, data), options, strict)
    return _core.analysis_serialize(analysis) if analysis else data


def _annotate(data: bytes, check_type: bool, strict: bool) -> bytes:
    try:
        annotated = None if strict else _core.annotate_onnx(current_context(), data)
    except ConflictError as error:
        _give_up(error, strict)
        annotated = data
    annotated = annotated or _annotate_in_steps(data, strict)
    if check_type:
        _check_types(data)
    return annotated


def _copy_whole(source: bytes, target: bytes) -> None:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(dir=os.path.dirname(target) or b".") as folder:
        os.replace(shutil.copyfile(source, os.path.join(folder, b"copy")), target)


@overload
def infer_shapes(
    model: bytes, check_type: bool = ..., strict_mode: bool = ..., data_prop: bool = ...
) -> bytes: ...
@overload
def infer_shapes(
    model: ModelProto, check_type: bool = ..., strict_mode: bool = ..., data_prop: bool = ...
) -> ModelProto: ...
def infer_shapes(
    model: ModelProto | bytes,
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
) -> ModelProto | bytes:
    """The model with every value's shape in `value_info`: bytes for bytes, else a new ModelProto.

    A graph that cannot run comes back as it was. With `strict_mode` that, or a declared type that
    is wrong, raises an error that is both a `shapec.ConflictError` and onnx's `InferenceError`.
    `check_type` also holds each operator's inputs to onnx's schemas. `data_prop` changes nothing:
    contents are always followed.
    """
    if isinstance(model, bytes):
        try:
            return _annotate(model, check_type, strict_mode)
        except MalformedError as error:
            raise _also(error, "google.protobuf.message", "DecodeError") from None
    if is_model_proto(model):
        light = LightModel(model)
        try:
            return light.restore(_annotate(light.data, check_type, strict_mode))
        except MalformedError as error:
            _give_up(error, strict_mode)
            return light.restore(light.data)
    hint = "; for a path, use infer_shapes_path" if isinstance(model, str | os.PathLike) else ""
    raise TypeError(f"infer_shapes takes a ModelProto or bytes, not {type(model).__name__}{hint}")


def infer_shapes_path(
    model_path: Path,
    output_path: Path = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
) -> None:
    """`infer_shapes` from file to file, at any size. By default it replaces the input."""
    if is_model_proto(model_path):
        raise TypeError("infer_shapes_path takes a path; for a ModelProto, use infer_shapes")
    source = os.fsencode(model_path)
    target = os.fsencode(output_path) or source
    options = _options(strict_mode)
    try:
        analysis = _analyze(_core.model_open(options, source), options, strict_mode)
    except (FileError, MalformedError) as error:
        raise _also(error, "onnx.checker", "ValidationError") from None
    if check_type:
        with open(source, "rb") as file:
            _check_types(file.read())
    if analysis:
        _core.analysis_save(analysis, target)
    elif not (os.path.exists(target) and os.path.samefile(source, target)):
        _copy_whole(source, target)
