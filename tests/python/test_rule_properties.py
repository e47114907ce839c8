"""What a rule file declares about an operator besides its shapes, and what follows from that."""

import pytest

from support import parse_model, run, run_json, save

TWICE = """graph(%x : Tensor):
  %a : Tensor = shop::step(%x)
  %b : Tensor = shop::step(%x)
  %y : Tensor = aten::mul(%a, %b)
  return (%y)
"""
CHAIN = """g (float[64] x) => (float[64] y) {
    a = Relu(x)
    y = Step(a)
}"""


@pytest.fixture
def files(tmp_path):
    def write(graph, options):
        rules = tmp_path / "step.shape"
        schema = '"Step(Tensor x) -> Tensor"'
        rules.write_text(f"@onnx({schema}{options})\ndef _(x):\n    return x.shape\n")
        return save(parse_model(graph), tmp_path / "m.onnx"), "--rules", rules

    return write


@pytest.mark.parametrize(
    ("options", "calls"), [("", 2), (", pure=False", 2), (", random=True", 2), (", pure=True", 1)]
)
def test_only_an_operator_that_is_declared_pure_is_merged(tmp_path, options, calls):
    graph, rules, output = (tmp_path / name for name in ("in.ir", "step.shape", "out.ir"))
    graph.write_text(TWICE)
    schema = '"shop::step(Tensor x) -> Tensor"'
    rules.write_text(f"@op({schema}{options})\ndef _(x):\n    return x.shape\n")
    run("specialize", graph, "--rules", rules, "-o", output)
    assert output.read_text().count("shop::step") == calls


@pytest.mark.parametrize(
    ("options", "flag", "arena"),
    [
        ("", "--in-place", 512),
        (", elementwise=True", "--in-place", 256),
        (', storage="overwrite"', "--in-place", 256),
        (', storage="overwrite"', "--views", 512),
        (', storage="reshape"', "--views", 256),
        (', storage="view"', "--views", 256),
    ],
)
def test_a_plan_shares_the_memory_that_a_rule_declares(files, options, flag, arena):
    assert run_json("bound", *files(CHAIN, options), flag)["arena_bytes"] == arena


@pytest.mark.parametrize(
    ("options", "words"),
    [(", pure=True, random=True", "either `pure` or `random`"), (', storage="alias"', '"view"')],
)
def test_contradictory_or_unknown_properties_are_errors(files, options, words):
    assert words in run("infer", *files(CHAIN, options), status=2).stderr
