"""torch.export archives: the reader, size arithmetic, asserts and higher-order operators."""

import json
import struct
import zipfile

import pytest

from support import broken, evaluate, infer, infer_error, run
from torch_support import BFLOAT16, INT64, graph, meta, node, program, size, write_zip

X = {"x": meta("s0", 4)}
RELU = [node("relu.default", ["y"], self="x")]
ROWS = node("sym_size.int", ["#n"], self="x", dim=0)


@pytest.fixture
def archive(tmp_path):
    def write(contents, **more):
        entries = {"top/models/model.json": contents, "top/archive_format": "pt2"} | more
        return write_zip(tmp_path / "model.pt2", entries)

    return write


def higher(name, results, *arguments):
    return node(f"torch.ops.higher_order.{name}", results, *arguments)


def test_inputs_weights_and_results(archive):
    inputs = {"p_w": meta(6, 4, grad=True, device="cuda", index=1)}
    inputs["x"] = meta("s0", 4, device="cuda", index=1)
    nodes = [node("linear.default", ["y"], input="x", weight="p_w")]
    values = infer(archive(program(inputs, nodes, records={"y": meta(9)})))["values"]
    assert values["p_w"]["shape"] == [6, 4]
    assert (values["y"]["shape"], values["y"]["dtype"]) == (["s0", 6], "float32")
    assert (values["y"]["device"], values["y"]["requires_grad"]) == ("cuda:1", True)


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ("Add(Mul(Integer(2), Symbol('s0', integer=True)), Integer(-1))", 13),
        ("FloorDiv(Add(Symbol('s0'), Integer(1)), Integer(3))", 2),
        ("Pow(Symbol('s0'), Integer(2))", 49),
        ("Max(Integer(2), Mod(Symbol('s0'), Integer(4)))", 3),
        ("2*s0 + 1", 15),
        ("3*((s0//2)) - Mod(s0, 2)", 8),
        ("s0**2 + Min(s0, 3)", 52),
        ("CeilToInt(IntTrueDiv(Symbol('s0'), Integer(2)))", None),
    ],
)
def test_recorded_expressions(archive, recorded, expected):
    report = infer(archive(program(X | {"z": meta(recorded)}, RELU)))
    assert evaluate(report.shape("z")[0], {"s0": 7}) == expected


def test_ranges_leave_out_small_minimums_and_data_symbols(archive):
    ranges = {"s0": (2, 64), "4*s1": (8, 40), "s1": (2, 10), "u0": (5, 6)}
    inputs = X | {"z": meta("Mul(Integer(4), Symbol('s1'))")}
    requires = infer(archive(program(inputs, RELU, ranges=ranges))).requires
    for s0, s1, runs in [(0, 2, True), (64, 10, True), (65, 2, False), (3, 1, False)]:
        assert (not broken(requires, {"s0": s0, "s1": s1})) == runs


def test_guards_name_inputs_by_their_path(archive):
    inputs = X | {"batch_a_b_0": meta("s1"), "#k": size("s2")}
    guards = [
        "L['x'].size()[0] % L['x'].size()[1] == 0",
        "L['batch']['A-b'][0].size()[0] != L['k']",
        "L['flat_args'][2] <= 9",
        "L['x'].stride()[0] == 5",
        "math.floor(L['x'].size()[0] / 2.5) == 1",
        "L['missing'].size()[0] == 1",
    ]
    requires = infer(archive(program(inputs, RELU, guards=guards))).requires
    fits = {"s0": 8, "s1": 3, "s2": 9}
    assert not broken(requires, fits)
    for change in ({"s0": 6}, {"s1": 9}, {"s2": 10}):
        assert broken(requires, fits | change)


def container(kind, context, *children):
    return {"type": kind, "context": context, "children_spec": list(children)}


LEAF = container(None, None)


def with_call(contents, names, positional, named):
    arguments = container("builtins.tuple", "null", *positional)
    keywords = container("builtins.dict", json.dumps(list(named)), *named.values())
    spec = json.dumps([1, container("builtins.tuple", "null", arguments, keywords)])
    signature = {"in_spec": spec, "forward_arg_names": [*names, *named]}
    contents["graph_module"]["module_call_graph"] = [{"fqn": "", "signature": signature}]
    contents["graph_module"]["treespec_namedtuple_fields"] = {"Pair": {"field_names": ["a", "A"]}}
    return contents


@pytest.mark.parametrize(
    ("path", "names", "positional", "named"),
    [
        ("['K']", ["k", "K"], [LEAF, LEAF], {}),
        ("['K']", ["k"], [LEAF], {"K": LEAF}),
        ("['more']['K']", ["k"], [LEAF], {"K": LEAF}),
        ("['rest'][1]", ["rest_0", "rest_1"], [LEAF, LEAF], {}),
        ("['d']['A]']", ["d"], [container("builtins.dict", '["a]", "A]"]', LEAF, LEAF)], {}),
        ("['d'][0]", ["d"], [container("builtins.dict", "[1, 0]", LEAF, LEAF)], {}),
        ("['d'].A", ["d"], [container("Data", '[["a", "A"], []]', LEAF, LEAF)], {}),
        ("['d'].A", ["d"], [container("collections.namedtuple", "Pair", LEAF, LEAF)], {}),
        ("['d'][1]", ["d"], [container("collections.namedtuple", "Pair", LEAF, LEAF)], {}),
    ],
)
def test_a_guard_finds_its_input_whatever_the_graph_calls_it(
    archive, path, names, positional, named
):
    contents = program({"k": meta("s0"), "k_1": meta("s1")}, [], ["k"])
    contents["guards_code"] = [f"L{path}.size()[0] % 4 == 0"]
    assert infer(archive(with_call(contents, names, positional, named))).requires == ["s1 % 4 == 0"]


def test_a_guard_is_not_pinned_on_a_name_that_collided(archive):
    inputs = {"k": meta("s0"), "k_1": meta("s1")}
    contents = program(inputs, [], ["k"], guards=["L['K'].size()[0] % 4 == 0"])
    assert infer(archive(contents)).requires == []


@pytest.mark.parametrize("wide", [2**63, -(2**63) - 1, 10**40])
def test_integers_past_64_bits(archive, wide):
    nodes = [
        node("div.Tensor", ["y"], self="x", other=wide),
        node("roll.default", ["z"], self="x", shifts=[1, wide], dims=[0, 1]),
    ]
    report = infer(archive(program(X, nodes, records={"#n": size(wide)})))
    assert (report.shape("y"), report.dtype("y")) == (["s0", 4], "float32")
    assert report.shape("z") == ["s0", 4]


def test_constant_results_keep_their_places(archive):
    report = infer(archive(program(X, RELU, [None, "y", 3, 3])))
    assert report["outputs"] == ["output_0", "y", "output_2", "output_3"]
    assert report["values"]["output_3"]["value"] == 3


def test_a_functionalized_operator_returns_its_bases(archive):
    call = node(
        "torch.ops.higher_order.auto_functionalized_v2",
        [None, "y"],
        {"as_operator": "torch.ops.shop.fill.default"},
        _out_base_index=0,
        _all_bases=["x"],
    )
    report = infer(archive(program(X, [call], records={"y": meta(9)})))
    assert (report.shape("y"), report["warnings"], report.assumes) == (["s0", 4], [], [])


@pytest.mark.parametrize("top", ["models/", "data/", "my model.v2/", ""])
def test_the_top_folder_may_have_any_name(tmp_path, top):
    path = write_zip(
        tmp_path / "a.pt2",
        {
            f"{top}models/model.json": program(X, RELU),
            f"{top}data/weights/model_weights_config.json": {"config": {}},
        },
    )
    assert infer(path).shape("y") == ["s0", 4]


def test_several_programs_need_a_choice(archive):
    path = archive(program(X, RELU), **{"top/models/decoder.json": program({"x": meta(7)}, RELU)})
    assert '"model", "decoder"' in infer_error(path, status=2)
    assert infer(path, "--program", "decoder").shape("y") == [7]
    assert '"model", "decoder"' in infer_error(path, "--program", "encoder", status=2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["x=[3,5]"], 'fixed axis 1 of "x" at 4, so it cannot be 5'),
        (["x=[3]"], 'fixed the rank of "x" at 2'),
        (["x=[3,4]", "z=[5]"], 'tied axis 0 of "z" to s0'),
        (["x=[3,4]", "w=[6]"], "at 7, so it cannot be 6"),
    ],
)
def test_a_size_that_the_export_fixed_is_not_replaced(archive, options, words):
    path = archive(program(X | {"z": meta("s0"), "w": meta("2*s0 + 1")}, RELU))
    assert words in infer_error(path, *[f"--input={option}" for option in options])


def test_a_name_for_a_fixed_size_is_required_to_have_it(archive):
    report = infer(archive(program(X, RELU)), "--input", "x=[n,width]")
    assert (report.shape("y"), report.requires) == (["n", 4], ["width == 4"])
    assert 'the export fixes axis 1 of "x" at 4' in report["warnings"][0]


def test_the_range_of_a_derived_size_holds_for_a_given_one(archive):
    path = archive(program({"x": meta("2*s0 + 1")}, RELU, ranges={"s0": (3, 10)}))
    assert infer(path, "--input", "x=[21]").shape("y") == [21]
    assert "s0 <= 10" in infer_error(path, "--input", "x=[23]")


def test_a_true_division_needs_a_divisor(archive):
    nodes = [ROWS, node("_operator.truediv", [{"as_sym_float": {"as_name": "q"}}], a=16, b="#n")]
    assert infer(archive(program(X, nodes, ["x"]))).requires == ["s0 >= 1"]


def test_sizes_outside_the_ranges_are_refused(archive):
    path = archive(program(X, RELU, ranges={"s0": (3, 64)}))
    assert infer(path, "--dim", "s0=64").shape("y") == [64, 4]
    assert infer(path, "--input", "x=[5,4]").shape("y") == [5, 4]
    assert "64" in infer_error(path, "--dim", "s0=65")
    assert "64" in infer_error(path, "--input", "x=[65,4]")


@pytest.mark.parametrize(
    ("target", "operand", "expected"),
    [
        ("_operator.sub", 2, 5),
        ("_operator.floordiv", 2, 3),
        ("_operator.mod", 4, 3),
        ("_operator.pow", 2, 49),
        ("_operator.lshift", 2, 28),
        ("torch.sym_max", 9, 9),
    ],
)
def test_size_arithmetic(archive, target, operand, expected):
    nodes = [
        ROWS,
        node(target, ["#m"], a="#n", b=operand),
        node("zeros.default", ["y"], size=["#m", 2], dtype={"as_scalar_type": BFLOAT16}),
    ]
    report = infer(archive(program(X, nodes)))
    assert [evaluate(dim, {"s0": 7}) for dim in report.shape("y")] == [expected, 2]
    assert report.dtype("y") == "bfloat16"


def test_asserts_on_data(archive):
    nodes = [
        node("argmax.default", ["k"], self="x"),
        node("item.default", ["#u"], self="k"),
        node("sym_constrain_range_for_size.default", [], size="#u", max=50),
        node("_operator.ge", ["?big"], a="#u", b=3),
        node("_assert_scalar.default", [], self="?big", assert_msg={"as_string": "no"}),
        node("zeros.default", ["y"], size=["#u"]),
    ]
    report = infer(archive(program({"x": meta(99)}, nodes)))
    (symbol,) = report.shape("y")
    assert report["symbols"][symbol]["kind"] == "data"
    assert [bool(broken(report.requires, {symbol: n})) for n in (2, 3, 50, 51)] == [1, 0, 0, 1]


def test_a_list_result_fixes_its_length(archive):
    nodes = [node("unbind.int", [["a", "b", "y"]], self="x")]
    report = infer(archive(program(X, nodes)))
    assert (report.shape("y"), report.requires) == ([4], ["s0 == 3"])


STORED = {
    "top/data/constants/model_constants_config.json": {
        "config": {
            "k": {"path_name": "tensor_0", "use_pickle": False, "tensor_meta": meta(1, dtype=INT64)}
        }
    },
    "top/data/constants/tensor_0": struct.pack("<q", 2),
}


@pytest.mark.parametrize("written", ["c_k", "view"])
def test_a_constant_that_the_program_changes_has_no_elements(archive, written):
    nodes = [
        node("alias.default", ["view"], self="c_k"),
        node("repeat_interleave.Tensor", ["y"], repeats="c_k"),
        node("add_.Tensor", ["next"], self=written, other=1),
    ]
    constant = {"c_k": meta(1, dtype=INT64)}
    assert infer(archive(program(constant, nodes[:2]), **STORED)).shape("y") == [2]
    assert infer(archive(program(constant, nodes), **STORED)).shape("y") == ["u0"]


@pytest.mark.parametrize(("persistent", "length"), [(False, 2), (True, "u0")])
def test_only_a_buffer_that_no_checkpoint_replaces_has_its_elements(archive, persistent, length):
    nodes = [node("repeat_interleave.Tensor", ["y"], repeats="b_k")]
    contents = program({"b_k": meta(1, dtype=INT64)}, nodes)
    buffer = {"arg": {"name": "b_k"}, "buffer_name": "k", "persistent": persistent}
    contents["graph_module"]["signature"]["input_specs"] = [{"buffer": buffer}]
    assert infer(archive(contents, **STORED)).shape("y") == [length]


def test_flex_attention(archive):
    inputs = {"q": meta(2, 3, "s0", 16), "k": meta(2, 3, 7, 16), "v": meta(2, 3, 7, 32)}
    scores = graph(["score"], [], ["score"])
    call = higher("flex_attention", ["y", "sums", "maxima"], "q", "k", "v", scores, None, 0.25)
    assert infer(archive(program(inputs, [call]))).shape("y") == [2, 3, "s0", 32]


def test_a_tensor_constant_has_its_elements(archive):
    nodes = [node("repeat_interleave.Tensor", ["y"], repeats="c_k")]
    entry = {"path_name": "tensor_0", "use_pickle": False, "tensor_meta": meta(3, dtype=INT64)}
    stored = {
        "top/data/constants/model_constants_config.json": {"config": {"k": entry}},
        "top/data/constants/tensor_0": struct.pack("<3q", 2, 0, 5),
    }
    contents = program({"c_k": meta(3, dtype=INT64)}, nodes)
    assert infer(archive(contents, **stored)).shape("y") == [7]
    entry["use_pickle"] = True
    assert infer(archive(contents, **stored)).shape("y") != [7]


def test_cond_on_a_size(archive):
    doubled = graph(["x"], [node("cat.default", ["y"], tensors=["x", "x"])], ["y"])
    nodes = [
        ROWS,
        node("_operator.gt", ["?long"], a="#n", b=5),
        higher("cond", ["y"], "?long", graph(["x"], RELU, ["y"]), doubled, ["x"]),
    ]
    rows, _ = infer(archive(program(X, nodes))).shape("y")
    assert [evaluate(rows, {"s0": n}) for n in (5, 6)] == [10, 6]


def test_while_loop(archive):
    test = graph(["x", "row"], [ROWS, node("_operator.lt", ["?go"], a="#n", b=50)], ["?go"])
    body = graph(["x", "row"], [node("cat.default", ["y"], tensors=["x", "row"])], ["y"])
    nodes = [higher("while_loop", ["y"], test, body, ["x"], ["row"])]
    rows, _ = infer(archive(program(X | {"row": meta(1, 4)}, nodes))).shape("y")
    assert [evaluate(rows, {"s0": n}) for n in (3, 70)] == [50, 70]


def test_map_and_scan(archive):
    outer = [node("outer.default", ["y"], self="r", vec2="r")]
    nodes = [
        higher("map_impl", [["mapped"]], graph(["r"], outer, ["y"]), ["x"], []),
        higher("scan", ["last", "y"], graph(["h", "r"], outer, ["h", "y"]), ["h"], ["x"], []),
        higher("associative_scan", ["sums"], graph(["a", "b"], [], ["a"]), ["x"], []),
    ]
    report = infer(archive(program(X | {"h": meta(2)}, nodes)))
    assert report.shape("mapped") == report.shape("y") == ["s0", 4, 4]
    assert (report.shape("last"), report.shape("sums")) == ([2], ["s0", 4])


def test_grad_mode_and_autocast(archive):
    body = graph(["x", "w"], [node("mm.default", ["y"], self="x", mat2="w")], ["y"])
    cpu, half = {"as_string": "cpu"}, {"as_scalar_type": BFLOAT16}
    nodes = [
        higher("wrap_with_set_grad_enabled", ["quiet"], False, body, "x", "p_w"),
        higher("wrap_with_autocast", ["cast"], cpu, half, True, False, body, "x", "p_w"),
        higher("wrap_with_autocast", ["y"], cpu, half, False, False, body, "x", "p_w"),
    ]
    values = infer(archive(program({"p_w": meta(4, 2, grad=True)} | X, nodes)))["values"]
    assert (values["quiet"]["requires_grad"], values["y"]["requires_grad"]) == (False, True)
    assert (values["cast"]["shape"], values["cast"].get("dtype")) == (["s0", 2], None)
    assert values["y"]["dtype"] == "float32"


def test_a_shape_changed_in_place(archive):
    nodes = [
        node("clone.default", ["copy"], self="x"),
        node("t_.default", ["turned"], self="copy"),
        node("relu.default", ["y"], self="copy"),
    ]
    report = infer(archive(program(X, nodes)))
    assert (report.shape("copy"), report.shape("y")) == (["s0", 4], [4, "s0"])


def test_an_operator_without_a_rule_has_its_recorded_size(archive):
    nodes = [node("torch.ops.mine.pool.default", ["y"], x="x")]
    report = infer(archive(program(X, nodes, records={"y": meta("s0", 2)})))
    assert report.shape("y") == ["s0", 2]
    assert report.assumes


def test_the_flat_layout(tmp_path):
    nodes = [node("add.Tensor", ["y"], self="x", other=float("-inf"))]
    contents = program({"x": meta("2*s0", "metadata")}, nodes, ranges={"s0": (2, 2**63)})
    entries = {"version": "7.3", "serialized_exported_program.json": contents}
    report = infer(write_zip(tmp_path / "old.pt2", entries, zipfile.ZIP_DEFLATED))
    assert (report.shape("y"), report.requires) == (["2*s0", "metadata"], [])


@pytest.mark.parametrize("name", ["model.pt2", "model.pt", "model.ir"])
@pytest.mark.parametrize(
    ("entries", "advice"),
    [
        (["m/data.pkl", "m/constants.pkl", "m/code/__torch__.py"], "torch.jit.freeze"),
        (["m/data.pkl", "m/data/0"], "torch.export.export"),
        (None, "pickle"),
    ],
)
def test_files_without_a_graph(tmp_path, name, entries, advice):
    path = tmp_path / name
    if entries:
        write_zip(path, dict.fromkeys(entries, ""))
    else:
        path.write_bytes(b"\x80\x02\x8a\x0a")
    assert advice in infer_error(path, status=2)


def spoiled(old, new):
    text = json.dumps(program(X, RELU))
    assert old in text
    return text.replace(old, new, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (spoiled('"major": 8', '"major": 9'), "version 9"),
        (spoiled('"nodes": [', '"nodes": [,'), "^"),
        (spoiled('"nodes"', '"knots"'), '"nodes" is missing'),
        (spoiled('"dtype": 7', '"dtype": "7"'), 'expected a number in "dtype"'),
        (spoiled('"as_int": 4', '"as_int": 4.5'), "not a 64-bit integer"),
        (spoiled('"name": "x"', '"name": "w"'), '"x" is used before it is defined'),
        (spoiled('"input_specs": [', '"input_specs": [{}, '), "signature has 2"),
        (json.dumps(program(X, RELU + RELU)), '"y" is defined twice'),
        ('{"graph_module": ', "malformed JSON"),
        ("", "malformed JSON"),
    ],
)
def test_malformed_programs(archive, text, message):
    error = infer_error(archive(text), status=2)
    assert message in error
    assert "model.pt2" in error


def test_other_and_damaged_zips(archive, tmp_path):
    other = write_zip(tmp_path / "other.pt2", {"notes.txt": "hello"})
    assert "not a torch.export archive" in infer_error(other, status=2)
    path = archive(program(X, RELU))
    whole = path.read_bytes()
    for damaged in (whole[:-30], whole.replace(b"relu", b"gelu")):
        path.write_bytes(damaged)
        assert "damaged" in infer_error(path, status=2)


def test_limits(archive, tmp_path):
    assert "nested" in infer_error(archive("[" * 5000), status=3)
    assert "axes" in infer_error(archive(program({"x": meta(*[1] * 65)}, RELU)), status=3)
    entries = {"m/models/model.json": b" " * (65 << 20)}
    inflating = write_zip(tmp_path / "big.pt2", entries, zipfile.ZIP_DEFLATED)
    assert "unpacks" in infer_error(inflating, status=3)


def test_archives_are_read_only(archive, tmp_path):
    run("infer", archive(program(X, RELU)), "-o", tmp_path / "out.pt2", status=2)
    assert not (tmp_path / "out.pt2").exists()
