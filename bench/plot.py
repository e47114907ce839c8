"""Draws the table of the `peers` section as SVG: one row for each tool, one dot for each model.

make bench BENCH=peers > peers.md
python3 bench/plot.py peers.md > docs/performance.svg
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

TITLES = {
    "onnx": "onnx.shape_inference",
    "ort": "ONNX Runtime, symbolic",
    "osi": "onnx-shape-inference",
}
WIDTH, LEFT, RIGHT, TOP, ROW = 800, 180, 630, 60, 40
OURS, THEIRS, FAINT = "#0969da", "#6e7781", "#d8dee4"


def read_rows(text: str) -> list[dict[str, str]]:
    """The cells of each model, by their headings."""
    section = text.partition("## peers")[2].partition("\n## ")[0]
    lines = [line.strip("|") for line in section.splitlines() if line.startswith("|")]
    if len(lines) < 4:
        sys.exit("error: there is no table of the peers section in this file")
    headings, _rule, *rows, _mean = ([cell.strip() for cell in line.split("|")] for line in lines)
    return [dict(zip(headings, row)) for row in rows]


def read_times(rows: list[dict[str, str]]) -> dict[str, list[tuple[float, float]]]:
    """For each tool and each model that it finished: microseconds a node, and the ratio to ours."""
    times: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        for heading, cell in {"shapec x": "1", **row}.items():
            if heading.endswith(" x") and "-" not in (cell, row["us a node"]):
                ours, ratio = (float(text.replace(",", "")) for text in (row["us a node"], cell))
                times.setdefault(heading.removesuffix(" x"), []).append((ours * ratio, ratio))
    return times


def label(x: float, y: float, text: str, anchor: str = "start", color: str = "#1f2328") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{color}">{text}</text>'


def draw(rows: list[dict[str, str]]) -> Iterator[str]:
    times = read_times(rows)
    powers = [math.log10(time) for pairs in times.values() for time, _ in pairs]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    bottom = TOP + ROW * len(times)

    def x_of(time: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(time) - low) / (high - low)

    size = f'width="{WIDTH}" height="{bottom + 50}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    yield f'<rect {size} fill="white"/>'
    yield label(12, 22, "Shape inference of ONNX models, from bytes to bytes")
    yield label(12, 42, "A dot is a model, and the bar their geometric mean", color=THEIRS)
    yield label((LEFT + RIGHT) / 2, bottom + 40, "microseconds a node", "middle", THEIRS)
    for tick in (10**power for power in range(low, high + 1)):
        yield f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="{FAINT}"/>'
        yield label(x_of(tick), bottom + 18, f"{tick:,}", "middle", THEIRS)

    for index, (tool, pairs) in enumerate(times.items()):
        y, color = TOP + ROW * index + ROW // 2, THEIRS if index else OURS
        mean_time, mean_ratio = map(geometric_mean, zip(*pairs))
        yield label(LEFT - 12, y + 4, TITLES.get(tool, tool), "end")
        for time, _ in pairs:
            yield f'<circle cx="{x_of(time):.1f}" cy="{y}" r="4" fill="{color}" opacity="0.4"/>'
        yield f'<path d="M{x_of(mean_time):.1f} {y - 12}v24" stroke="{color}" stroke-width="3"/>'
        if index:
            ratio = f"{mean_ratio:,.{0 if mean_ratio >= 10 else 1}f}"
            yield label(RIGHT + 20, y - 2, f"{ratio} times as long")
            yield label(RIGHT + 20, y + 14, f"finishes {len(pairs)} of {len(rows)}", color=THEIRS)
    yield "</svg>"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("\n".join(draw(read_rows(Path(sys.argv[1]).read_text()))))
