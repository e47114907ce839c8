"""From a node to its rule and back: schemas, overrides, the cache, skeletons and the listing."""

import re
import textwrap

import onnx
import pytest

from language import custom, error_with, infer_with, with_rules
from support import node_model, parse_model, run, run_json
from torch_support import script


def rule(schema, parameters, result, decorator="onnx", options=""):
    return f'@{decorator}("{schema}"{options})\ndef _({parameters}):\n    return {result}\n'


def graph(text, **options):
    return parse_model(text, domains=["my"], **options)


def test_attributes_arrive_with_their_types_and_defaults():
    source = rule(
        "my::Op(Tensor x, *, int n, float f=1.5, str s='ab', int[] v=[3, 4], float[]? w, int to=7)"
        " -> Tensor",
        "x, n, f, *, to: DType, w, v, s, extra=9",
        "Tensor([n, int(f * 2), len(s), *v, len(w or []), extra], to)",
    )
    report = infer_with(source, custom("[a]", n=1, ignored=0))
    assert (report.shape("y0"), report.dtype("y0")) == ([1, 3, 2, 3, 4, 0, 9], "int64")
    report = infer_with(source, custom("[a]", n=2, f=4.0, s="x", v=[5], w=[0.5], to=10))
    assert (report.shape("y0"), report.dtype("y0")) == ([2, 8, 1, 5, 1, 9], "float16")


def test_optional_and_variadic_inputs():
    source = rule(
        "my::Op(Tensor x, Tensor? y, Tensor... rest) -> Tensor",
        "x, y: Optional[list[int]], rest: list[Shape]",
        "(y or [0]) + [shape[0] for shape in rest]",
    )
    assert infer_with(source, custom("[a]")).shape("y0") == [0]
    assert infer_with(source, custom("[a]", None, "[b]", "[c]")).shape("y0") == [0, "b", "c"]
    assert infer_with(source, custom("[a]", "[b]")).shape("y0") == ["b"]


def test_outputs_may_be_fewer_more_or_variadic():
    pair = rule("my::Op(Tensor x) -> (Tensor, Tensor)", "x", "[1], Tensor([2], boolean)")
    assert infer_with(pair, custom("int8[a]")).dtype("y0") == "int8"
    report = infer_with(pair, custom("[a]", outputs=3))
    assert report.dtype("y1") == "bool"
    assert report["values"]["y2"].get("shape") is None
    many = rule("my::Op(Tensor x) -> Tensor...", "x", "[[n] for n in range(output_count())]")
    assert infer_with(many, custom("[a]", outputs=3)).shape("y2") == [2]


def test_sequences_go_in_and_out():
    source = rule("my::Op(Tensor[] xs) -> Tensor[]", "xs", "[x.shape + [2] for x in xs]")
    model = graph(
        """g (float[a] x) => (z) <int64 i = {1}> {
            xs = SequenceConstruct(x, x)
            ys = my.Op(xs)
            z = SequenceAt(ys, i)
        }"""
    )
    assert infer_with(source, model).shape("z") == ["a", 2]


def test_a_result_may_have_one_of_two_ranks():
    source = rule("my::Op(Tensor x) -> Tensor", "x: Shape", "x + [3] if x[0] > 1 else x")
    model = graph("g (float[a] x) => (z) { y = my.Op(x) z = Flatten<axis=0>(y) }")
    assert infer_with(source, model).shape("z") == [1, "3*a if a >= 2 else a"]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (custom("[a]"), 'attribute "n" is missing'),
        (custom("[a]", n="two"), 'attribute "n" is a string, but its rule takes int'),
        (custom(None, n=1), 'input "x" is missing'),
        (custom("[a]", "[a]", n=1), "it has 2 inputs, but its rule takes 1"),
    ],
    ids=["no attribute", "wrong attribute", "no input", "extra input"],
)
def test_a_node_that_does_not_fit_the_schema_is_named(model, words):
    message = error_with(rule("my::Op(Tensor x, *, int n) -> Tensor", "x", "x"), model, status=2)
    assert f'node "node" (my::Op): {words}' in message


@pytest.mark.parametrize(
    ("version", "expected"), [(1, None), (2, [2]), (4, [2]), (5, [5]), (9, [5])]
)
def test_the_latest_version_that_serves_is_taken(version, expected):
    schema = "my::Op(Tensor x) -> Tensor"
    source = "".join(rule(schema, "", f"[{n}]", options=f", since={n}") for n in (5, 2))
    model = custom("[a]")
    next(entry for entry in model.opset_import if entry.domain == "my").version = version
    assert infer_with(source, model)["values"]["y0"].get("shape") == expected


@pytest.mark.parametrize(("domain", "op"), [("", "Relu"), ("com.microsoft", "Gelu")])
def test_a_later_file_overrides_an_earlier_one_and_the_built_in_rule(workdir, domain, op):
    schema = f"{domain or 'ai.onnx'}::{op}(Tensor x) -> Tensor"
    (workdir / "first.shape").write_text(rule(schema, "", "[1]"))
    model = node_model(op, "[a]", domain=domain)
    assert run_json("infer", model, "--rules", "first.shape").shape("y0") == [1]
    assert infer_with(rule(schema, "", "[2]"), model, "--rules", "first.shape").shape("y0") == [2]


def test_an_override_can_build_on_the_standard_rule():
    source = rule("Relu(Tensor x) -> Tensor", "x", "standard('Relu', x)[0].shape + [2]")
    assert infer_with(source, node_model("Relu", "[a]")).shape("y0") == ["a", 2]


TORCH_RULES = (
    rule("my::grow.int(Tensor self, int n, bool twice=False) -> Tensor", "x: Shape, n, twice",
         "x + [n] * (1 + twice)", "op")
    + rule("my::grow.list(Tensor self, int[2] n) -> Tensor", "x: Shape, n", "n + x", "op")
    + rule("my::grow.str(Tensor self, str where) -> Tensor", "x, where",
           "Tensor(x, int32, device=Device(where))", "op")
    + rule("my::same(Tensor self, Tensor other) -> Tensor", "a, b", "broadcast(a, b)", "op",
           ", inplace=True")
)  # fmt: skip


def infer_script(workdir, body, *inputs):
    path = workdir / "model.ir"
    path.write_text(script("%x : Tensor, %w : Tensor", body))
    specs = zip("xw", inputs or ["float32[a]@cuda:1+grad", "float32[b]@cuda:1"])
    return infer_with(TORCH_RULES, path, *[f"--input={name}={spec}" for name, spec in specs])


@pytest.mark.parametrize(
    ("arguments", "shape", "device"),
    [
        ("%x, 3, True", ["a", 3, 3], "cuda:1"),
        ("%x, 3", ["a", 3], "cuda:1"),
        ("%x, %n", [4, 5, "a"], "cuda:1"),
        ('%x, "cpu"', ["a"], "cpu"),
    ],
)
def test_torchscript_picks_the_overload_that_fits(workdir, arguments, shape, device):
    report = infer_script(workdir, f"  %n = [4, 5]\n  %y : Tensor = my::grow({arguments})")
    result = report["values"]["y"]
    assert (result["shape"], result["device"]) == (shape, device)
    assert result["requires_grad"] == (result["dtype"] == "float32")


def test_a_twin_may_not_grow_its_first_argument(workdir):
    report = infer_script(workdir, "  %y : Tensor = my::same_(%x, %w)", "float32[1]", "float32[b]")
    assert (report.shape("y"), report.requires) == ([1], ["b == 1"])


def test_each_node_gets_data_symbols_of_its_own():
    source = rule("my::Op(Tensor x) -> Tensor", "x", "[data_size(0, x.numel), unknown]")
    report = infer_with(source, graph("g (float[a] x) => (y, z) { y = my.Op(x) z = my.Op(x) }"))
    assert len({*report.shape("y"), *report.shape("z")}) == 4


def test_a_cached_result_is_for_its_attributes_alone():
    source = rule("my::Op(Tensor x, *, int m=0, int n=0) -> Tensor", "x, m, n", "[m, n]")
    model = graph(
        "g (float[a] x) => (y) {"
        "y = my.Op<m=1>(x) z = my.Op<n=1>(x) w = my.Op<m=2>(x) v = my.Op(x) }"
    )
    report = infer_with(source, model)
    assert [report.shape(name) for name in "yzwv"] == [[1, 0], [0, 1], [2, 0], [0, 0]]


def test_a_result_cached_in_a_branch_does_not_outlive_it():
    source = rule("my::Op(Tensor x) -> Tensor", "x: Shape", "[[1, 2, 3][x[0]], max(x[0], 1)]")
    model = graph(
        """g (float[a] x) => (z) <int64 zero = {0}> {
            n = Size(x)
            c = Equal(n, zero)
            y = If(c) <then_branch = t () => (p) { p = my.Op(x) },
                       else_branch = e () => (q) { q = Identity(x) }>
            z = my.Op(x)
        }"""
    )
    report = infer_with(source, model)
    assert (report.shape("z")[1], report.requires) == ("max(a, 1)", ["a <= 2"])


@pytest.mark.parametrize(
    "model",
    [
        custom("[a]", None, "[b]", outputs=2, n=1, f=0.5, s="x", v=[1], **{"in": 1, "a b": 2}),
        custom(*["[a]"] * 20, outputs=20),
    ],
    ids=["attributes", "many"],
)
def test_the_skeleton_in_a_warning_is_a_rule(model):
    skeleton = textwrap.dedent(run("infer", model).stderr.partition("--rules:\n")[2])
    assert skeleton.startswith('@onnx("my::Op(Tensor')
    filled = skeleton.replace("Tensor(unknown, unknown)", "Tensor([7], int8)")
    assert infer_with(filled, model).shape("y1") == [7]


def test_the_skeleton_for_torchscript_is_a_rule(workdir):
    path = workdir / "model.ir"
    path.write_text(script("%x : Tensor", "  %y : Tensor, %n : int = my::op(%x, 2)"))
    skeleton = textwrap.dedent(run("infer", path).stderr.partition("--rules:\n")[2])
    filled = skeleton.replace("Tensor(unknown, unknown)", "[x1]")
    assert infer_with(filled, path).shape("y") == [2]


def test_the_listing_comes_from_the_tables_and_the_library():
    covered = run_json("rules")["operators"]
    for schema in onnx.defs.get_all_schemas():
        assert schema.name in covered[schema.domain or "ai.onnx"]
    assert {"add.Tensor", "add_.Tensor"} <= {*covered["aten"]}
    assert all(names == sorted({*names}) for names in covered.values())
    text = run("rules").stdout
    assert f"com.microsoft: {len(covered['com.microsoft'])} operators" in text
    assert re.search(r" GroupQueryAttention\b", text)


def test_checking_a_file_lists_what_it_covers():
    source = "import torch\nTABLE = {torch.add: 1}\ntorch.register(TABLE)\n" + TORCH_RULES
    assert with_rules(source, "rules", runner=run_json) == {
        "operators": {"my": ["grow.int", "grow.list", "grow.str", "same", "same_"]},
        "functions": 4,
        "skipped": 2,
    }
    assert "No errors in 4 functions, which serve 5 operators" in with_rules(source, "rules").stdout
