"""The most values of one size that meet its guards and can be written as a Dim."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from .._env import ShapeEnv
from .._errors import ConflictError
from .._expr import Condition, Size

_MOST_STEP = 4096
_MOST_ROUNDS = 64


@dataclass(frozen=True)
class Progression:
    """`least`, `least + step` and so on, up to `most` if there is one."""

    least: int
    most: int | None
    step: int = 1

    @property
    def count(self) -> float:
        return math.inf if self.most is None else (self.most - self.least) // self.step + 1

    def holds_of(self, size: Size) -> Condition:
        condition = (size >= self.least) & ((size - self.least) % self.step == 0)
        return condition if self.most is None else condition & (size <= self.most)

    def spelling(self, name: str, example: int) -> tuple[str, int, int, int | None]:
        """A Dim's name, offset and limits, such that the size is `step*Dim + offset`."""
        if self.step == 1:
            return name, 0, self.least, self.most
        # PyTorch would fix a Dim whose example is 0 or 1.
        offset = min(self.least % self.step, example - 2 * self.step)
        most = None if self.most is None else (self.most - offset) // self.step
        return f"{name}_by_{self.step}", offset, (self.least - offset) // self.step, most


def dim_source(name: str, least: int, most: int | None) -> str:
    ends = (f", min={least}" if least else "") + ("" if most is None else f", max={most}")
    return f'Dim("{name}"{ends})'


def affine_source(name: str, scale: int, offset: int) -> str:
    scaled = name if scale == 1 else f"{scale}*{name}"
    return f"{scaled} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else scaled


def _periods(part: Size | Condition | int) -> Iterator[int]:
    """The lengths after which the divisions in it repeat."""
    operands = () if isinstance(part, int) else part.operands
    inner = [period for operand in operands for period in _periods(operand)]
    yield from inner
    if not isinstance(part, int) and part.operator in ("//", "%") and isinstance(operands[1], int):
        yield abs(operands[1]) * math.lcm(*inner)


def _nearest_failure(
    env: ShapeEnv, size: Size, guard: Condition, side: Condition, sign: int
) -> int | None:
    """The least `sign*size` on that side at which the guard is not proved, or None."""
    with env.scope():
        try:
            env.check(side & ~guard)
        except ConflictError:
            return None
        low, high = env.range(size)
        return low if sign > 0 else high


def _around(env: ShapeEnv, size: Size, guard: Condition, example: int, step: int) -> Progression:
    low, high = env.range(size)
    aligned = (size - example) % step == 0
    below = _nearest_failure(env, size, guard, aligned & (size < example), -1)
    above = _nearest_failure(env, size, guard, aligned & (size > example), 1)
    least = (low or 0) if below is None else below + 1
    most = high if above is None else above - 1
    return Progression(
        example - (example - least) // step * step,
        None if most is None else example + (most - example) // step * step,
        step,
    )


def widest(env: ShapeEnv, size: Size, guards: list[Condition], example: int) -> Progression:
    """The longest progression through the example in which each guard is proved."""
    guard = size == size
    for other in guards:
        guard &= other
    period = math.lcm(*_periods(guard))
    best = Progression(example, example)
    steps = [step for step in range(1, min(period, _MOST_STEP) + 1) if period % step == 0]
    for step in steps[:_MOST_ROUNDS]:
        found = _around(env, size, guard, example, step)
        if found.count > best.count:
            best = found
        if best.most is None:
            break
    return best
