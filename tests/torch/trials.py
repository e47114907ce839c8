"""One graph, with what PyTorch did when it ran. This needs no PyTorch, so it can be replayed."""

import json
import zipfile
from pathlib import Path

from claims import broken, compare, shapec


class WrongError(Exception):
    """PyTorch contradicts shapec."""


def report_of(*arguments):
    """None if shapec refuses the inputs."""
    status, report = shapec(*arguments)
    if status not in (0, 1):
        raise WrongError(f"exit status {status}: {report}")
    return None if status else report


def without_unread_parts(value):
    """A .pt2's JSON without the stack traces and example values, which differ between machines."""
    if isinstance(value, list):
        return [without_unread_parts(item) for item in value]
    if not isinstance(value, dict):
        return value
    unread = ("metadata", "hint")
    return {key: without_unread_parts(item) for key, item in value.items() if key not in unread}


def archive_entries(path):
    """What shapec reads of a .pt2, as text."""
    with zipfile.ZipFile(path) as archive:
        entries = {}
        for name in archive.namelist():
            if name.endswith("models/model.json"):
                entries[name] = json.dumps(without_unread_parts(json.loads(archive.read(name))))
            elif "/data/constants/" in name and archive.getinfo(name).file_size <= 4096:
                entries[name] = archive.read(name).decode("latin-1")
        return entries


class Trial:
    def __init__(self, path, *options):
        self.path, self.options, self.runs = path, options, []
        self.report = report_of("infer", path, *options)

    def check(self, tensors, sizes):
        """Checks the {name: properties(tensor)} of one run, and gives what is left open."""
        if self.report is None:
            raise WrongError(f"refused, but it runs at {sizes}")
        self.runs.append({"sizes": sizes, "tensors": tensors})
        seen = dict(sizes)
        for name, real in tensors.items():
            claimed = self.report["values"].get(name, {}).get("shape") or ()
            for size, actual in zip(claimed, real["shape"]):
                seen.setdefault(str(size), actual)
        if broken(self.report, "assumes", seen):
            return set()
        wrong, gaps = compare(self.report, sizes, tensors)
        if wrong:
            raise WrongError(f"{'; '.join(wrong)}, at {sizes}")
        return set(gaps)

    def written(self, most_runs):
        is_archive = self.path.suffix == ".pt2"
        graph = archive_entries(self.path) if is_archive else self.path.read_text()
        distinct = {json.dumps(run["sizes"]): run for run in self.runs}
        runs = list(distinct.values())[:most_runs]
        return {"name": self.path.name, "graph": graph, "options": self.options, "runs": runs}


def replay(written, folder):
    """Gives what is left open in a trial that was written down."""
    path = Path(folder, written["name"])
    if isinstance(written["graph"], str):
        path.write_text(written["graph"])
    else:
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in written["graph"].items():
                archive.writestr(name, text.encode("latin-1"))
    trial = Trial(path, *written["options"])
    return set().union(*(trial.check(run["tensors"], run["sizes"]) for run in written["runs"]))
