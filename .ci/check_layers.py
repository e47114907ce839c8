"""Checks that the folders of C code depend on each other one way only."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = "shapec"  # As in #include <shapec/shapec.h>.

# What each folder uses directly. It may also use whatever those use.
USES: dict[str, list[str]] = {
    "system/process": [],
    "system": [],
    "base": ["system"],
    "pipeline": ["base", PUBLIC],
    "sym/form": ["base"],
    "sym/range": ["sym/form"],
    "sym/build": ["sym/range"],
    "sym/facts": ["sym/build"],
    "sym/search": ["sym/facts"],
    "sym": ["sym/search"],
    "ir": ["sym"],
    "infer/value": ["ir"],
    "infer/result": ["infer/value"],
    "infer/rule": ["infer/result"],
    "infer/element": ["infer/rule"],
    "infer/math": ["infer/element"],
    "infer/walk": ["infer/element"],
    "infer/inputs": ["infer/walk"],
    "infer/finish": ["infer/inputs"],
    "infer/diagnose": ["infer"],
    "infer": ["infer/finish", "infer/math"],
    "lang": ["infer"],
    "evaluate": ["ir"],
    "formats/onnx": ["evaluate", "infer/diagnose", "lang", "passes"],
    "formats/torch": ["lang"],
    "formats/pt2": ["formats/torch"],
    "formats/torchscript": ["formats/torch", "passes"],
    "formats/caffe2": ["lang"],
    "passes": ["infer"],
    "bounds": ["infer/diagnose"],
    "cost": ["bounds"],
    "report": ["cost"],
    "plans": ["report", "passes", PUBLIC],
    "api": [
        *("formats/onnx", "formats/pt2", "formats/torchscript", "formats/caffe2"),
        *("passes", "report", "pipeline", "plans"),
    ],
    PUBLIC: [],
    "cli": [PUBLIC, "system", "system/process"],
    "native": ["cli"],
}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+/[^">]+)[">]', re.MULTILINE)


def layer_of(path: str) -> str | None:
    return next((layer for layer in USES if path.startswith(layer + "/")), None)


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, USES[layer]))


def faults(folder: Path, file: Path) -> list[str]:
    name = file.relative_to(ROOT)
    layer = layer_of(file.relative_to(folder).as_posix())
    if layer is None:
        return [f"{name}: its folder is not listed in .ci/check_layers.py"]
    allowed = {None, *reachable(layer)}  # None: a system header.
    return [
        f"{name}: {layer} must not include {header}"
        for header in INCLUDE.findall(file.read_text())
        if ".." in header or layer_of(header) not in allowed
    ]


def main() -> int:
    found = [
        fault
        for folder in (ROOT / "src", ROOT / "include", ROOT / "python")
        for file in sorted(folder.rglob("*.[ch]"))
        for fault in faults(folder, file)
    ]
    print("\n".join(found) or "The folders depend one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
