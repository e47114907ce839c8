"""Running shapec, and holding its report against what PyTorch did."""

import functools
import json
import math
import os
import subprocess
from pathlib import Path

SHAPEC = os.environ.get("SHAPEC", Path(__file__).resolve().parents[2] / "build" / "shapec")
FUNCTIONS = {"min": min, "max": max, "abs": abs, "isqrt": math.isqrt}


def shapec(*arguments):
    """The exit status, and the report or the error."""
    command = [SHAPEC, *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    return done.returncode, done.stderr.strip() if done.returncode else json.loads(done.stdout)


def dtype_name(dtype):
    return str(dtype).removeprefix("torch.").replace("_", "")


def properties(tensor):
    """What shapec's JSON may state of a tensor."""
    return {
        "shape": list(tensor.shape),
        "dtype": None if tensor.is_quantized else dtype_name(tensor.dtype),
        "device": str(tensor.device),
        "requires_grad": tensor.requires_grad,
    }


@functools.lru_cache(maxsize=4096)
def compiled(expression):
    return compile(expression, "<claim>", "eval")


def evaluate(expression, sizes):
    """None if it has a symbol that `sizes` lacks."""
    if not isinstance(expression, str):
        return expression
    try:
        return eval(compiled(expression), {"__builtins__": FUNCTIONS}, sizes)
    except NameError:
        return None
    except ZeroDivisionError:
        return False


def broken(report, kind, sizes):
    conditions = [entry["condition"] for entry in report[kind]]
    return [condition for condition in conditions if evaluate(condition, sizes) == 0]


def compare(report, given, tensors, integers=None):
    """What a completed run contradicts in the report, and what the report leaves open.

    `given` has the input symbols' values. Any other symbol takes the first size seen for it."""
    wrong, gaps, numbers = [], [], []
    for name, real in tensors.items():
        claim = report["values"].get(name, {})
        for key, actual in real.items():
            if claim.get(key) is None:
                gaps += [f"{name}: {key}"] * (key in ("shape", "dtype") and actual is not None)
            elif key == "shape" and len(claim[key]) == len(actual):
                numbers += [(name, *pair) for pair in zip(claim[key], actual)]
            elif claim[key] != actual:
                wrong.append(f"{name}: {key} {claim[key]}, but {actual}")
    for name, actual in (integers or {}).items():
        numbers.append((name, report["values"].get(name, {}).get("value"), actual))

    sizes, symbols = dict(given), report["symbols"]
    for name, claimed, actual in numbers:
        if claimed in symbols and claimed not in sizes:
            sizes[claimed] = actual
            gaps += [f"{name}: {claimed}"] * (
                name in tensors and symbols[claimed]["kind"] != "data"
            )
    for name, claimed, actual in numbers:
        if evaluate(claimed, sizes) not in (None, actual):
            wrong.append(f"{name}: {claimed}, but {actual}")
    for name in sizes.keys() & symbols.keys():
        least, most = (evaluate(symbols[name][end], sizes) for end in ("min", "max"))
        if (least is not None and sizes[name] < least) or (most is not None and sizes[name] > most):
            wrong.append(f"{name} is {sizes[name]}, outside {least}..{most}")
    return wrong + [f"requires {text}" for text in broken(report, "requires", sizes)], gaps
