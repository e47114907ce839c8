"""The rules in rules/onnxruntime."""

import numpy as np
import pytest

from kernels.case import SIZES, Input, run_kernel, symbols_of
from kernels.cases import CASES
from kernels.documented import DOCUMENTED
from support import (
    assert_agrees_with_runtime,
    assert_run_matches,
    broken,
    evaluate,
    grid,
    infer,
    parse_model,
    run_json,
    runtime_session,
)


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

    # Only runs that a kernel must refuse: on other mismatches some read past their inputs.
    for trial in case.mismatches(case.trial(), lambda size: (size + 1,)):
        feeds = case.feeds(trial)
        sizes = symbols_of(feeds)
        if broken(report.requires, sizes) and not broken(report.assumes, sizes):
            assert isinstance(run_kernel(session, feeds), str), trial.shapes


@pytest.mark.parametrize("case", CASES + [case for case, _ in DOCUMENTED], ids=lambda case: case.op)
def test_a_rule_takes_inputs_of_unknown_rank(case):
    model = case.model()
    for info in model.graph.input:
        info.type.tensor_type.ClearField("shape")
    assert not broken(infer(model).requires, {})


@pytest.mark.parametrize(("case", "expected"), DOCUMENTED, ids=[case.op for case, _ in DOCUMENTED])
def test_an_operator_without_a_kernel_follows_its_schema(case, expected):
    report = infer(case.model())
    sizes = symbols_of(case.feeds(case.trial()))
    assert not broken(report.requires, sizes)
    for index, text in enumerate(expected):
        wanted = Input.parse(text)
        assert report.dtype(f"y{index}") == wanted.dtype
        assert [evaluate(size, sizes) for size in report.shape(f"y{index}")] == [
            None if size == "?" else evaluate(size, SIZES) for size in wanted.axes
        ]


def test_every_operator_of_the_runtime_has_a_rule():
    from onnxruntime.capi._pybind_state import get_all_operator_schema

    covered = run_json("rules")["operators"]
    missing = {
        schema.name
        for schema in get_all_operator_schema()
        if schema.domain in ("", "com.microsoft", "com.microsoft.nchwc")
        and schema.name not in covered[schema.domain or "ai.onnx"]
    }
    assert missing == {"EPContext", "Snpe"}  # Each wraps a whole compiled graph.


def test_a_decoder_from_the_genai_builder():
    model = parse_model(
        """g (int64[batch, seq] ids, int64[batch, total] mask, float[batch, 1, past, 16] keys,
              float[batch, 1, past, 16] values, float[50, 32] table, float[32] gain,
              uint8[64, 2, 8] weights, float[128] scales, float[12, 8] cos) => (y, new_keys)
            <int64 one = {1}, int64[1] axes = {1}> {
            counts = ReduceSum(mask, axes)
            last = Sub(counts, one)
            lengths = Cast<to=6>(last)
            sizes = Shape(mask)
            size = Gather(sizes, one)
            length = Cast<to=6>(size)
            x = Gather(table, ids)
            normal = SimplifiedLayerNormalization(x, gain)
            qkv = com.microsoft.MatMulNBits<K=32, N=64, block_size=16>(normal, weights, scales)
            mixed, new_keys, new_values = com.microsoft.GroupQueryAttention
                <num_heads=2, kv_num_heads=1, do_rotary=1>
                (qkv, "", "", keys, values, lengths, length, cos, cos)
            y, "", "", sum = com.microsoft.SkipSimplifiedLayerNormalization(mixed, x, gain)
        }""",
        domains=["com.microsoft"],
    )

    def feeds(sizes):
        return {"mask": np.ones((sizes["batch"], sizes["total"]), np.int64)}

    runs = [
        s | {"total": s["past"] + s["seq"]} for s in grid(batch=[1, 2], seq=[1, 3], past=[0, 4, 11])
    ]
    report = assert_agrees_with_runtime(model, runs, feeds=feeds)
    assert report.shape("new_keys") == ["batch", 1, "max(past, total)", 16]
    assert "total <= 12" in report.requires
