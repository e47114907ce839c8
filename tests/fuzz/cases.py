"""The fuzzer's cases (see case.h), from and to command lines.

As a pytest plugin (`-p cases --seeds FOLDER`), keeps each call of shapec that the tests make as a
seed. As a script (`cases.py CASE FOLDER`), unpacks a case and prints its options.
"""

import argparse
import hashlib
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

MODEL, ENTRY, INIT, RULES, INPUT, DIM, ASSUMPTION, SETTING, CONDITION, QUERIES = range(1, 11)
FILE_OPTIONS = {INIT: "init", RULES: "rules", QUERIES: "queries"}
SETTINGS = {2: "max-batch-size", 3: "max-seq-size"}
TARGETS = {".onnx": "onnx", ".pb": "caffe2", ".pt2": "pt2", ".ir": "ir"}
LARGEST_SEED = 16384
LEAST, GREATEST = -(2**63), 2**63 - 1


def varint(number):
    number %= 2**64
    return bytes([number % 128 + 128]) + varint(number // 128) if number > 127 else bytes([number])


def field(number, value):
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    if isinstance(value, tuple):
        value = b"".join(field(i, part) for i, part in enumerate(value, 1))
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return varint(number * 8 + 2) + varint(len(data)) + data


def fields(message):
    return [(item.field_number, item.data) for item in UnknownFieldSet(Empty.FromString(message))]


# From the tests' command lines


def parse_words(words):
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in ["input", "dim", "assume", *FILE_OPTIONS.values(), *SETTINGS.values()]:
        parser.add_argument(f"--{name}", dest=name, action="append", default=[])
    given, rest = parser.parse_known_args(words)
    return vars(given), [word for word in rest if not word.startswith("-")]


def dim(text):
    name, sizes = text.split("=")
    low, dots, high = sizes.partition("..")
    return name, int(low or LEAST), int((high if dots else low) or GREATEST)


def read_small(path):
    if not Path(path).is_file() or Path(path).stat().st_size > LARGEST_SEED:
        raise ValueError("not a small file")
    return Path(path).read_bytes()


def seeds_of(words):
    """Each target that the command line suits, with its case."""
    given, (command, *operands) = parse_words(words)
    parts = [(INPUT, tuple(text.split("=", 1))) for text in given["input"]]
    parts += [(DIM, dim(text)) for text in given["dim"]]
    parts += [(ASSUMPTION, text) for text in given["assume"]]
    parts += [(SETTING, (key, int(n))) for key, name in SETTINGS.items() for n in given[name]]
    parts += [(key, read_small(path)) for key, name in FILE_OPTIONS.items() for path in given[name]]
    if command == "prove":
        yield "expressions", parts + [(CONDITION, text) for text in operands]
        return
    path = Path(operands[0])
    if command == "rules":
        yield "rules", [(RULES, read_small(path))]
        return
    case = [(MODEL, read_small(path)), *parts]
    yield "rules" if given["rules"] else TARGETS[path.suffix], case
    if given["input"] or given["assume"]:
        yield "expressions", case
    if path.suffix == ".pt2":
        with zipfile.ZipFile(path) as archive:
            small = [entry for entry in archive.infolist() if entry.file_size <= LARGEST_SEED]
            yield "pt2", [(ENTRY, (entry.filename, archive.read(entry))) for entry in small] + parts


def keep_seeds(words, folder):
    try:
        for target, parts in seeds_of(words):
            case = b"".join(field(*part) for part in parts)
            if len(case) <= LARGEST_SEED:
                (folder / target).mkdir(parents=True, exist_ok=True)
                (folder / target / hashlib.sha1(case).hexdigest()).write_bytes(case)
    except (ValueError, LookupError, OSError, argparse.ArgumentError, zipfile.BadZipFile):
        pass  # A test of bad usage.


def pytest_addoption(parser):
    parser.addoption("--seeds", type=lambda text: Path(text).resolve())


def pytest_configure(config):
    run = subprocess.run

    def run_and_keep(args, *rest, **options):
        if isinstance(args, list) and Path(args[0]).name == "shapec":
            keep_seeds(list(map(str, args[1:])), config.getoption("seeds"))
        return run(args, *rest, **options)

    subprocess.run = run_and_keep


# Back to a command line


def unpack(case, folder):
    """Writes the case's files, and yields the words that name them and give its options."""

    def text(data):
        return data.partition(b"\0")[0].decode(errors="surrogateescape")

    def signed(number):
        return (number - LEAST) % 2**64 + LEAST

    model = folder / "model"
    model.unlink(missing_ok=True)
    yield str(model)
    for number, data in fields(case):
        pair = dict(fields(data)) if number in (ENTRY, INPUT, DIM, SETTING) else {}
        if number == MODEL:
            model.write_bytes(data)
        elif number == ENTRY:
            with zipfile.ZipFile(model, "a") as archive:
                archive.writestr(text(pair[1]), pair.get(2, b""))
        elif number in FILE_OPTIONS:
            (folder / FILE_OPTIONS[number]).write_bytes(data)
            yield f"--{FILE_OPTIONS[number]}={folder / FILE_OPTIONS[number]}"
        elif number == INPUT:
            yield f"--input={text(pair[1])}={text(pair.get(2, b''))}"
        elif number == DIM:
            yield f"--dim={text(pair[1])}={signed(pair.get(2, 0))}..{signed(pair.get(3, 0))}"
        elif number == SETTING and pair.get(1) in SETTINGS:
            yield f"--{SETTINGS[pair[1]]}={signed(pair.get(2, 0))}"
        elif number in (ASSUMPTION, CONDITION):
            yield "--assume=" * (number == ASSUMPTION) + text(data)


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:])
    destination.mkdir(parents=True, exist_ok=True)
    print(shlex.join(unpack(source.read_bytes(), destination)))
