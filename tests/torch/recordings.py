"""The files in recorded/, each a list of JSON objects, one to a line."""

import json
import lzma
import re
from pathlib import Path

FOLDER = Path(__file__).with_name("recorded")
# TorchScript's comments and PyTorch's errors name source files on the machine that recorded them.
SOURCE_COMMENT = re.compile(r" # /[\w./+-]+:\d+:\d+")
SOURCE_FOLDER = re.compile(r"(/[\w.+-]+)+/(?=[\w-]+\.(py|cpp|h)\b)")


def save(name, items):
    FOLDER.mkdir(exist_ok=True)
    text = "".join(json.dumps(item, separators=(",", ":")) + "\n" for item in items)
    text = SOURCE_FOLDER.sub("", SOURCE_COMMENT.sub("", text))
    (FOLDER / f"{name}.jsonl.xz").write_bytes(lzma.compress(text.encode(), preset=9))


def load(name):
    with lzma.open(FOLDER / f"{name}.jsonl.xz", "rt") as lines:
        return [json.loads(line) for line in lines]
