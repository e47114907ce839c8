"""`shapec.check` and `shapec.cost`, beyond what the command line's tests cover."""

from types import SimpleNamespace

import pytest

import shapec
from support import parse_model

BLOCKS = parse_model("""
g (float[batch, 1, height, 8] x, float[8, 2] w) => (y) {
    [split] blocks = SpaceToDepth <blocksize = 8> (x)
    y = MatMul(x, w)
}""")


def test_accepted_sizes_and_a_profile():
    verdict = shapec.check(BLOCKS, dims={"batch": 2, "height": (1, 100)})
    assert verdict.accepted == {"height": {"min": 8, "max": 96, "step": 8}}
    assert (verdict.tied, verdict.contents, verdict.doubts) == ({}, {}, [])
    profile = verdict.profile()
    assert profile.shapes == {"x": ((2, 1, 8, 8), (2, 1, 48, 8), (2, 1, 96, 8))}
    assert profile.may_fail_between and profile.openvino == "x[2,1,8..96,8]"
    assert profile.trtexec[2] == "--maxShapes=" + profile.onnxruntime["trt_profile_max_shapes"]


def test_no_profile():
    with pytest.raises(shapec.UsageError, match="batch"):
        shapec.check(BLOCKS).profile()
    with pytest.raises(shapec.ConflictError):
        shapec.check(BLOCKS, dims={"height": 9}).profile()


def test_an_example_tensor_keeps_the_failure():
    tensor = SimpleNamespace(
        dtype="torch.float32", shape=(1, 1, 9, 8), device="cpu", requires_grad=False
    )
    verdict = shapec.check(BLOCKS, inputs={"x": tensor})
    assert verdict.failure["node"] == "split"
    assert [sizes["height"] for sizes in verdict.nearest] == [8, 16]


def test_costs_are_sizes():
    cost = shapec.cost(BLOCKS)
    assert cost.macs.evaluate(batch=3, height=16) == 3 * 16 * 8 * 2
    assert (cost.parameters, cost.cache_bytes_per_token, cost.uncounted) == (0, None, [])
    assert [node["output"] for node in cost.nodes] == ["blocks", "y"]
    assert shapec.cost(BLOCKS, dims={"batch": 1, "height": 8}).peak_bytes == 256
