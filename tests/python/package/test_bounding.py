import pytest

import shapec
import support
from support import CHAIN, parse_model, save


def test_bound_gives_the_programs_answer(workdir):
    path = save(CHAIN, "model.onnx")
    bounds = shapec.bound(path, dims={"n": (1, 10)})
    expected = support.run_json("bound", path, "--dim", "n=1..10")
    assert bounds.to_dict() == expected
    assert (bounds.peak_bytes, bounds.scratch_bytes, bounds.unplanned_count) == (2560, 0, 0)
    assert (bounds.arena_bytes, bounds.peak_node) == (expected["arena_bytes"], "c")
    offset = expected["values"]["b"]["offset"]
    assert bounds.values["b"] == shapec.BoundedValue("b", (20, 16), 1280, offset, None)
    assert bounds.values["x"].offset is None


def test_no_limit_is_none():
    bounds = shapec.bound(parse_model(CHAIN))
    assert bounds.values["y"] == shapec.BoundedValue("y", (None, 16), None, None, None)
    assert (bounds.unplanned_count, bounds.peak_node) == (4, None)


def test_plan_options():
    bounds = shapec.bound(parse_model(CHAIN), dims={"n": 1}, align=256, views=True, in_place=True)
    assert bounds.values["c"].shares == bounds.values["y"].shares == "b"
    assert {bounds.values[name].offset for name in "ab"} == {0, 256}
    with pytest.raises(shapec.UsageError, match="power of two"):
        shapec.bound(parse_model(CHAIN), align=3)
    with pytest.raises(TypeError, match="views"):
        shapec.infer(parse_model(CHAIN), views=True)


def test_fit():
    fit = shapec.fit(parse_model(CHAIN), "n", 2600, arena_only=True)
    assert (fit.largest, fit.arena_bytes, fit.values["x"].max_shape) == (10, 2560, (10, 16))
    with pytest.raises(shapec.ConflictError):
        shapec.fit(parse_model(CHAIN), "n", 100, dims={"n": (1, None)})
    with pytest.raises(TypeError):
        shapec.fit(parse_model(CHAIN), "n", "2GiB")
