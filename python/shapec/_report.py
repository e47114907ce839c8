"""Answers that are read as the command line's text or JSON."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from . import _core
from ._lazy import cached_property


class Report:
    """`print` shows it as the command line does."""

    def __init__(self, view: Callable[[int], str]) -> None:
        self._view = view

    def to_dict(self) -> dict[str, Any]:
        """The object that the command line prints with `--json`."""
        fields: dict[str, Any] = json.loads(self._view(_core.VIEW_JSON))
        return fields

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    def __repr__(self) -> str:
        return self._view(0).rstrip("\n")
