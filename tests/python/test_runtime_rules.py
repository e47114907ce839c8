"""The rules in rules/onnxruntime."""

import pytest
from kernels.case import run_kernel, symbols_of
from kernels.cases import CASES

from support import assert_run_matches, broken, evaluate, infer, runtime_session


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.op)
def test_a_rule_agrees_with_the_kernel(case):
    model = case.model()
    report, session = infer(model), runtime_session(model)

    feeds = case.feeds(case.trial())
    values = run_kernel(session, feeds)
    assert not isinstance(values, str), values
    assert_run_matches(report, values, symbols_of(feeds), exact=False)
    for name in values:
        if case.outputs[int(name[1:])] == "e":
            assert None not in [evaluate(size, symbols_of(feeds)) for size in report.shape(name)]
