"""Opens a model from whatever the caller has."""

from __future__ import annotations

import os
from typing import Any, TypeAlias

from . import _core, _torch
from ._errors import FileError
from ._options import Options, options_handle
from ._proto import LightModel, is_model_proto

# A path, bytes, a ModelProto, an ExportedProgram, a ScriptModule or a ScriptFunction. Naming the
# last four would need their packages.
Model: TypeAlias = Any


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Source:
    """An open model, with the options that it was opened with."""

    def __init__(self, model: Model, options: Options, allowed: type[Options] = Options) -> None:
        self.options = options_handle(options, allowed)
        self.proto: LightModel | None = None
        self._path = ""
        self._opened: tuple[int, int, int] | None = None
        if isinstance(model, str | os.PathLike):
            self.handle = _core.model_open(self.options, os.fsencode(model))
            self._path = os.path.abspath(os.fsdecode(model))
            self._opened = _stamp(self._path) if os.path.isfile(self._path) else None
        else:
            self.handle = _core.model_from_bytes(self.options, self._bytes_of(model))

    def _bytes_of(self, model: Model) -> bytes:
        if isinstance(model, bytes | bytearray | memoryview):
            return bytes(model)
        if is_model_proto(model):
            self.proto = LightModel(model)
            return self.proto.data
        data = _torch.serialized(model)
        if data is None:
            raise TypeError(
                "a model must be a path, bytes, an onnx.ModelProto, or PyTorch's ExportedProgram,"
                f" ScriptModule or ScriptFunction, not {type(model).__name__}"
            )
        return data

    def verified(self, handle: _core.Handle) -> _core.Handle:
        """Gives back a handle that reads the model, if the file has not been overwritten in place.

        It is mapped, so that could crash. Deleting it or renaming another over it does no harm.
        """
        now = _stamp(self._path) if self._opened else None
        if now and self._opened and now[0] == self._opened[0] and now != self._opened:
            raise FileError(f"{self._path} was overwritten after it was analysed")
        return handle
