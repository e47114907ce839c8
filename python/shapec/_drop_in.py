"""What the replacements for onnxsim and onnxslim share."""

from __future__ import annotations

import filecmp
import itertools
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

import onnx
from onnx import ModelProto

from . import _core
from ._analysis import Analysis, infer
from ._errors import UsageError
from ._float16 import graphs
from ._proto import is_model_proto, serialized
from ._verify import Comparison, compare

Model = str | os.PathLike[str] | ModelProto

_LARGEST_MESSAGE = 2**31 - 1

# The passes that do what the originals call constant folding.
FOLDING = ("fold-sizes", "rebuild-sizes", "fold-constants", "fold-fills")
# Those that only apply the caller's settings, or tidy up after the others.
UPKEEP = ("resolve-inputs", "keep-fusions", "hoist-constants", "remove-dead")


def passes_besides(*groups: Iterable[str]) -> list[str]:
    kept = set(itertools.chain(*groups))
    return [name for name in _core.simplify_pass_list() if name not in kept]


def passes_named(table: Mapping[str, Sequence[str]], names: Iterable[str], what: str) -> list[str]:
    """The passes that do the work of these names of the original, and perhaps more."""
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in table]:
        raise UsageError(f"{what} has no {unknown[0]!r}; the choices are {', '.join(table)}")
    return [found for name in names for found in table[name]]


def refuse(argument: str) -> NoReturn:
    raise UsageError(f"{argument} has no counterpart in shapec")


def check_model(model: object) -> None:
    if not (is_model_proto(model) or isinstance(model, str | os.PathLike)):
        raise TypeError(f"a model must be a path or a ModelProto, not {type(model).__name__}")


def outline(model: Model) -> ModelProto:
    """For reading only. Its external data is not loaded."""
    return model if isinstance(model, ModelProto) else onnx.load(model, "protobuf", False)


def editable(model: Model) -> ModelProto:
    if not isinstance(model, ModelProto):
        return onnx.load(model, "protobuf")
    copy = ModelProto()
    copy.CopyFrom(model)
    return copy


def as_source(model: Model) -> str | bytes:
    return serialized(model) if isinstance(model, ModelProto) else os.fspath(model)


def loaded(result: Analysis) -> ModelProto:
    """With all its weights. It goes through a file, since they may be external or pass 2 GB."""
    with tempfile.TemporaryDirectory() as folder:
        result.save(path := os.path.join(folder, "model.onnx"))
        return onnx.load(path)


def drop_annotations(model: ModelProto) -> None:
    for graph in graphs(model.graph):
        del graph.value_info[:]


def _weight_bytes(model: ModelProto) -> int:
    return sum(x.ByteSize() for graph in graphs(model.graph) for x in graph.initializer)


def _refuse_data_file(source: Model, path: str) -> None:
    if isinstance(source, ModelProto) or not os.path.exists(path):
        return
    tensors = (x for graph in graphs(outline(source).graph) for x in graph.initializer)
    locations = {e.value for x in tensors for e in x.external_data if e.key == "location"}
    for location in locations:
        if os.path.samefile(os.path.join(os.path.dirname(source), location), path):
            raise UsageError(f"the output {path} is this model's external data")


def save(
    model: ModelProto, path: Any, source: Model, largest_inside: int = _LARGEST_MESSAGE
) -> None:
    """Writes a model whole or not at all. Weights of more than `largest_inside` bytes in all go to
    a data file, which replaces no other, and then `model` no longer holds them."""
    path = os.fspath(path)
    _refuse_data_file(source, path)
    if _weight_bytes(model) <= min(largest_inside, _LARGEST_MESSAGE - (1 << 27)):
        _write(model, path)
        return
    folder, name = os.path.split(os.path.abspath(path))
    with tempfile.TemporaryDirectory(dir=folder) as drafts:
        onnx.convert_model_to_external_data(model, location="data")
        onnx.write_external_data_tensors(model, drafts)
        if os.path.exists(draft := os.path.join(drafts, "data")):
            for count in itertools.count():
                location = f"{name}.{count}.data" if count else f"{name}.data"
                target = os.path.join(folder, location)
                if not os.path.lexists(target):
                    os.replace(draft, target)
                    break
                if not os.path.islink(target) and filecmp.cmp(draft, target, shallow=False):
                    break
            for tensor in (x for graph in graphs(model.graph) for x in graph.initializer):
                for entry in tensor.external_data:
                    entry.value = location if entry.key == "location" else entry.value
    _write(model, path)


def _write(model: ModelProto, path: str) -> None:
    with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path))) as drafts:
        onnx.save(model, draft := os.path.join(drafts, "model.onnx"))
        os.replace(draft, path)


def run_both(
    original: Model, rewritten: ModelProto, shapes: Mapping[str, Any], **settings: Any
) -> list[Comparison]:
    """`compare` for models of any size. `shapes` fixes those of some inputs."""
    given = settings.get("given") or {}
    analysis = infer(original, inputs={**shapes, **{name: x.shape for name, x in given.items()}})
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for name, model in (("original", original), ("rewritten", rewritten)):
            if isinstance(model, ModelProto):
                large = _weight_bytes(model) > _LARGEST_MESSAGE // 2
                save(editable(model) if large else model, path := os.path.join(folder, name), model)
                model = path
            paths.append(os.fspath(model))
        return compare(paths[0], paths[1], analysis, **settings)


def parse_shape(text: str, argument: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise UsageError(f"{argument} needs sizes such as 1,3,224,224, not {text!r}") from None
