"""The library's contexts, and the rules that are loaded into them.

Each thread has its own, so threads never wait for each other. They are kept, so that rules are
parsed once. A context holds nothing else from one call to the next.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Iterable
from typing import TypeAlias

from . import _core
from ._errors import FileError

Path: TypeAlias = "str | os.PathLike[str]"
RuleFile: TypeAlias = tuple[bytes, bytes]  # Its name and its content.

_loaded: list[RuleFile] = []


def _new_context(files: tuple[RuleFile, ...]) -> _core.Handle:
    context = _core.context_new()
    for name, content in files:
        _core.rules_load_text(context, name, content)
    return context


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.context_with = functools.lru_cache(maxsize=4)(_new_context)


_per_thread = _PerThread()

if sys.platform != "win32":
    os.register_at_fork(
        before=_core.fork_begin,
        after_in_parent=lambda: _core.fork_end(False),
        after_in_child=lambda: _core.fork_end(True),
    )


def _read(path: Path) -> RuleFile:
    name = os.fsencode(path)
    try:
        with open(name, "rb") as file:
            return name, file.read()
    except OSError as error:
        raise FileError(f"{os.fsdecode(name)}: {error.strerror}") from None


def current_context(rules: Path | Iterable[Path] | None = None) -> _core.Handle:
    """This thread's context for the loaded rules and these files."""
    if rules is None:
        return _per_thread.context_with(tuple(_loaded))
    paths = [rules] if isinstance(rules, str | os.PathLike) else rules
    return _per_thread.context_with((*_loaded, *map(_read, paths)))


def load_rules(path: Path | None = None, *, text: str | None = None) -> None:
    """Adds shape functions, from a file or as text, for all later calls in this process.

    That includes the drop-in replacements, which have no `rules` keyword. Later rules come before
    earlier and built-in ones. If they are not valid, it raises MalformedError and adds nothing.
    """
    if path is not None and text is None:
        file = _read(path)
    elif path is None and isinstance(text, str):
        file = b"<text>", text.encode()
    else:
        raise TypeError("load_rules takes either a path, or a str as text=")
    _per_thread.context_with((*_loaded, file))
    _loaded.append(file)
