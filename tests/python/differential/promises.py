"""Holds the verdicts of `check` against runs that complete, and against those that fail."""

import shapec
from support import evaluate

from .ask import answer
from .builder import SYMBOLS

MOST_FAILURES_ASKED = 3


def has_allowed_contents(verdict, trial):
    for name, limits in verdict["contents"].items():
        low, high = (evaluate(limits[end], trial.sizes) for end in ("min", "max"))
        if (
            low is None
            or high is None
            or not ((low <= trial.feeds[name]) & (trial.feeds[name] <= high)).all()
        ):
            return False
    return True


def is_accepted(verdict, trial):
    def is_within(size, offer):
        is_low_enough = offer["max"] is None or size <= offer["max"]
        return offer["min"] <= size and is_low_enough and (size - offer["min"]) % offer["step"] == 0

    offers = verdict["accepted"]
    is_complete = offers and trial.sizes.keys() >= offers.keys() >= trial.sizes.keys() & set(
        SYMBOLS
    )
    return (
        is_complete
        and not verdict["tied"]
        and all(is_within(trial.sizes[x], offers[x]) for x in offers)
    )


def verdict_at(model, trial, symbols):
    dims = {name: size for name, size in trial.sizes.items() if name in symbols}
    return answer(shapec.check, model, dims=dims)[0]


def check_promises(model, symbols, completed, failed):
    """`completed` are runs within the assumptions. All keep to the names of their axes."""
    for trial in completed:
        verdict = verdict_at(model, trial, symbols)
        assert not verdict or verdict["outcome"] != "fails", f"check refuses {trial.sizes}"
    general = answer(shapec.check, model)[0] if failed else None
    for index, (trial, error) in enumerate(failed):
        assert not (
            general and is_accepted(general, trial) and has_allowed_contents(general, trial)
        ), f"check accepts sizes that fail: {trial.sizes}: {error}"
        verdict = verdict_at(model, trial, symbols) if index < MOST_FAILURES_ASKED else None
        assert not (
            verdict and verdict["outcome"] == "runs" and has_allowed_contents(verdict, trial)
        ), f"check promises a run that fails: {trial.sizes}: {error}"
