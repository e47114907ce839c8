"""Questions with a yes or no answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, Unpack

from . import _core
from ._options import Options, options_handle
from ._report import Report
from ._source import Model, Source

View = Callable[[int], str]


class Profile(Report):
    """The smallest, a middling and the largest shapes that run, for a runtime that compiles a
    model for a range of sizes."""

    @property
    def shapes(self) -> dict[str, tuple[tuple[int, ...], ...]]:
        """For each input whose shape the file leaves open: its minimum, optimum and maximum."""
        profile = self._fields["profile"]
        points = [profile[point] for point in ("min", "opt", "max")]
        return {name: tuple(tuple(point[name]) for point in points) for name in points[0]}

    @property
    def may_fail_between(self) -> bool:
        """The three points are sure to run, but not all sizes between them."""
        return self._fields["profile"]["may_fail_between"]  # type: ignore[no-any-return]

    @property
    def trtexec(self) -> list[str]:
        """Arguments for `trtexec`."""
        return self._fields["profile"]["trtexec"]  # type: ignore[no-any-return]

    @property
    def onnxruntime(self) -> dict[str, str]:
        """Options for ONNX Runtime's TensorRT provider."""
        return self._fields["profile"]["onnxruntime"]  # type: ignore[no-any-return]

    @property
    def openvino(self) -> str:
        """The ranges as OpenVINO's `ovc --input` takes them."""
        return self._fields["profile"]["openvino"]  # type: ignore[no-any-return]


class Verdict(Report):
    """Whether a model runs at given sizes. It is true unless they are certain to fail."""

    def __init__(self, view: View, profile_view: View | None = None) -> None:
        super().__init__(view)
        self._profile_view = profile_view or view

    @property
    def outcome(self) -> Literal["runs", "depends", "fails"]:
        """The answer "runs" is a promise, for inputs whose elements lie within `contents`. It
        "depends" if a condition or a doubt is left."""
        return self._fields["outcome"]  # type: ignore[no-any-return]

    @property
    def accepted(self) -> dict[str, dict[str, Any]]:
        """For each symbol left open, sizes that are sure to run in any combination: from `min` to
        `max`, which may be None, in steps of `step`. It is empty if no size is sure."""
        return self._fields["accepted"]  # type: ignore[no-any-return]

    @property
    def tied(self) -> dict[str, str]:
        """The formula of each symbol that must follow from the accepted ones."""
        return self._fields["tied"]  # type: ignore[no-any-return]

    @property
    def contents(self) -> dict[str, dict[str, int | str]]:
        """For each input whose elements matter, the `min` and `max` that they must lie within."""
        return self._fields["contents"]  # type: ignore[no-any-return]

    @property
    def doubts(self) -> list[dict[str, Any]]:
        """Each `node` that may fail, the `reason`, and perhaps the condition `unless`."""
        return self._fields["doubts"]  # type: ignore[no-any-return]

    def profile(self) -> Profile:
        """A profile within the ranges in `dims`. Raises ConflictError if no sizes are sure to run,
        and UsageError if an axis has no largest size."""
        self._profile_view(0)
        return Profile(self._profile_view)

    @property
    def failure(self) -> dict[str, Any] | None:
        """The first `node` to fail, and its `condition`."""
        return self._fields["failure"]  # type: ignore[no-any-return]

    @property
    def nearest(self) -> list[dict[str, Any]]:
        """The closest sizes that do run, each as `dims` takes them."""
        return self._fields["nearest"]  # type: ignore[no-any-return]

    @property
    def stale(self) -> list[dict[str, Any]]:
        """Each `value` whose `declared` type disagrees with the `derived` one."""
        return self._fields["stale"]  # type: ignore[no-any-return]

    def __bool__(self) -> bool:
        return self.outcome != "fails"


def check(model: Model, **options: Unpack[Options]) -> Verdict:
    """Whether the model runs at the sizes in `dims`. Failing is a verdict, not an error."""
    source = Source(model, options)
    verdict = _core.check(source.handle, source.options)
    return Verdict(
        lambda flags: _core.verdict_view(source.verified(verdict), flags),
        lambda flags: _core.verdict_profile_view(source.verified(verdict), flags),
    )


def prove(condition: str, **options: Unpack[Options]) -> bool | None:
    """True if the condition always holds, False if it never does, and otherwise None.

    Each name in it is an integer, at least 0 unless `dims` says otherwise. `assume` gives facts.
    """
    return _core.prove(options_handle(options), condition)
