"""Stops a program's check at the first claim that PyTorch contradicts."""

import claims
import torch


class WrongError(Exception):
    """PyTorch contradicts shapec."""


def report_of(*arguments):
    """None if shapec refuses the inputs."""
    status, report = claims.shapec(*arguments)
    if status not in (0, 1):
        raise WrongError(f"exit status {status}: {report}")
    return None if status else report


def check_run(report, tensors, sizes):
    """Checks {name: properties(tensor)}, and gives what the report leaves open."""
    if report is None:
        raise WrongError(f"refused, but it runs at {sizes}")
    seen = dict(sizes)
    for name, real in tensors.items():
        for size, actual in zip(report["values"][name].get("shape") or (), real["shape"]):
            seen.setdefault(str(size), actual)
    if claims.broken(report, "assumes", seen):
        return set()
    wrong, gaps = claims.compare(report, sizes, tensors)
    if wrong:
        raise WrongError(f"{'; '.join(wrong)}, at {sizes}")
    return set(gaps)


def random_tensor(dtype, shape, device="cpu"):
    if dtype.is_floating_point:
        return torch.randn(shape).to(device, dtype)
    return torch.randint(0, 2 if dtype == torch.bool else 4, shape).to(device, dtype)
