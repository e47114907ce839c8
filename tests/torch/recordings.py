"""The files in recorded/, each a list of JSON objects, one to a line."""

import json
import lzma
from pathlib import Path

FOLDER = Path(__file__).with_name("recorded")


def save(name, items):
    FOLDER.mkdir(exist_ok=True)
    text = "".join(json.dumps(item, separators=(",", ":")) + "\n" for item in items)
    (FOLDER / f"{name}.jsonl.xz").write_bytes(lzma.compress(text.encode(), preset=9))


def load(name):
    with lzma.open(FOLDER / f"{name}.jsonl.xz", "rt") as lines:
        return [json.loads(line) for line in lines]
