import html
import re

import pytest

import shapec
import support
from support import parse_model, save

ROWS = "g (float[n] x) => (float[?, 5] y) <int64[2] s = {-1, 4}> { [rows] y = Reshape(x, s) }"


def test_check(workdir):
    path = save(ROWS, "model.onnx")
    verdict = shapec.check(path, dims={"n": 10})
    assert not verdict and verdict.outcome == "fails"
    assert (verdict.failure["node"], verdict.failure["condition"]) == ("rows", "n % 4 == 0")
    assert sorted(dims["n"] for dims in verdict.nearest) == [8, 12]
    assert [entry["value"] for entry in verdict.stale] == ["y"]
    assert verdict.to_dict() == support.run_json("check", path, "--dim", "n=10", status=1)

    assert shapec.check(path, dims=verdict.nearest[0]).outcome == "runs"
    assert shapec.check(path) and shapec.check(path).outcome == "depends"


def test_explain(workdir):
    path = save(ROWS, "model.onnx")
    explanation = shapec.explain(path, "y")
    assert f"{explanation}\n" == support.run("explain", path, "y").stdout
    assert explanation.to_dict() == support.run_json("explain", path, "y")
    with pytest.raises(shapec.UsageError, match="absent"):
        shapec.explain(path, "absent")


def test_notebook_shows_the_page_in_a_frame():
    model = parse_model(ROWS)
    model.graph.node[0].name = '"></iframe></script><b>'
    analysis = shapec.infer(model)
    page = re.fullmatch(r'<iframe [^>]* srcdoc="([^"<]*)"></iframe>', analysis._repr_html_())[1]
    assert html.unescape(page) == analysis.to_html()
    assert "</script><b>" not in analysis.to_html()


def test_prove():
    assert shapec.prove("4 * (n // 4) <= n") is True
    assert shapec.prove("4 * (n // 4) == n") is None
    assert shapec.prove("4 * (n // 4) == n", assume="n % 8 == 0") is True
    assert shapec.prove("n > 9", dims={"n": (0, 9)}) is False
    with pytest.raises(shapec.UsageError):
        shapec.prove("n >")


def test_branches_on_inputs_record_guards():
    env = shapec.ShapeEnv()
    n, m = env.input("n", 6), env.input("m", 3, min=1, max=100)
    assert m > 0 and env.statically_known(n + m > n) and not env.statically_known(n > 2)
    assert env.guards == []
    assert n % 2 == 0 and not m > 10
    assert env.guards == ["n % 2 == 0", "m <= 10"]
    assert env.guards_hold(n=8, m=10) and not env.guards_hold({"n": 7, "m": 10})
    assert env.range(m) == (1, 10) and env.range("-n") == (None, 0)
    assert str(env.simplify(2 * (n // 2))) == "n"
    with pytest.raises(shapec.UsageError, match="m"):
        env.guards_hold(n=1)
    with pytest.raises(shapec.UsageError, match="n"):
        env.input("n")


def test_checks_on_data_are_deferred():
    env = shapec.ShapeEnv()
    u = env.data("u")
    with pytest.raises(shapec.UndecidedError):
        bool(u == 1)
    assert env.guard(u == 1, default=True) and not env.guard_size_oblivious(u == 1)
    assert str(env.reshape([u, 4, 20], [-1, 80])) == "(u, 80)"
    assert env.asserts == []

    with env.scope():
        assert str(env.reshape([u], [-1, 4])) == "(u // 4, 4)"
        assert env.asserts == ["u % 4 == 0"]
        with pytest.raises(shapec.ConflictError):
            env.check(u == 3)
    env.check(u == 3)
    assert env.simplify(u + 1) == 4 and env.guards == []
