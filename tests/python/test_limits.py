"""Past a stated limit the refusal is clear, and needs less than 1 GB and 5 s of processor time.
Small files that describe huge things, but break no limit, are answered within the same caps."""

import resource
import zipfile
from pathlib import Path

import pytest
from onnx import helper

from support import make_model, node_model, parse_model, run, save
from torch_support import meta, node, program, script, write_zip

pytestmark = [pytest.mark.release_only, pytest.mark.usefixtures("workdir")]

DEEP = 30000
IMPORTS = '<domain: "local", opset_import: ["": 21, "local": 1]>'


def run_capped(words, status):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    return run(*words, status=status, preexec_fn=cap)


def written(name, text):
    Path(name).write_text(text)
    return name


def graph(body, inputs="float[n, m] v0", constants=""):
    text = f"g ({inputs}) => (y) {f'<{constants}>' if constants else ''} {{ {body} }}"
    return save(text, "m.onnx")


def chain(step, count):
    """Text in which each copy of `step` makes the value {b} from the value {a}."""
    return "\n".join(step.format(a=f"v{i}", b=f"v{i + 1}") for i in range(count))


def chained(step, count, **parts):
    return graph(f"{chain(step, count)}  y = Identity(v{count})", **parts)


def functions(count, body):
    """F0 calls F1 as `body` says, F1 calls F2, and so on."""
    text = "g (float[n] x) => (y) { y = local.F0(x) }"
    for i in range(count):
        text += f"{IMPORTS} F{i} (p) => (q) {{ {body.format(next=f'local.F{i + 1}')} }}"
    text += f"{IMPORTS} F{count} (p) => (q) {{ q = Concat<axis=0>(p, p) }}"
    return save(parse_model(text, domains=["local"]), "m.onnx")


def nested_loops(depth):
    body = f"o{depth} = Concat<axis=0>(v{depth}, v{depth})"
    for i in reversed(range(depth)):
        signature = f"(int64 i{i}, bool c{i}, v{i + 1}) => (c{i}, o{i + 1})"
        body = f'o{i} = Loop(trips, "", v{i}) <body = b{i} {signature} {{ {body} }}>'
    return graph(f"{body}  y = Identity(o0)", "float[n] v0, int64 trips")


def with_rule(body, helpers=""):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    text = f'{helpers}\n@onnx("acme::Op(Tensor x) -> Tensor")\ndef _(x):\n{lines}'
    return ["infer", node_model("Op", "[n]", domain="acme"), "--rules", written("r.shape", text)]


def with_input(spec):
    return ["infer", node_model("Relu", "[n]"), "--input", f"x0={spec}"]


def torchscript(inputs, body="", result=""):
    return ["infer", written("m.ir", script(inputs, body, result))]


def archive(contents, compression=zipfile.ZIP_STORED):
    return ["infer", write_zip("m.pt2", {"m/models/model.json": contents}, compression)]


def nested_blocks(depth):
    opening = " = prim::If(%c)\nblock0():\n"
    return opening * depth + "-> ()\nblock1():\n-> ()\n" * depth


def aliased_writes(count):
    views = "".join(f"%v{i} : Tensor = aten::alias(%x)\n" for i in range(count))
    writes = "".join(f"%w{i} : Tensor = aten::relu_(%x)\n" for i in range(count))
    return torchscript("%x : Long(2)", views + writes, ", ".join(f"%v{i}" for i in range(count)))


ZERO = "int64[1] zero = {0}"
REFUSED = {
    "declared rank": (lambda: ["infer", node_model("Relu", "[" + "1," * 65 + "]")], "64"),
    "computed rank": (
        lambda: ["infer", chained("{b} = Unsqueeze({a}, zero)", 70, constants=ZERO)],
        "64",
    ),
    "doubling rank": (lambda: ["infer", chained("{b} = Gather({a}, {a})", 40)], "64"),
    "rank of an option": (lambda: with_input("[" + "1," * 64 + "1]"), "64"),
    "rank in a rule": (lambda: with_rule("return [1] * 65"), "64"),
    "rank in TorchScript": (lambda: torchscript("%x : Float(" + "1, " * 64 + "1)"), "64"),
    "rank in an archive": (
        lambda: archive(program({"x": meta(*[1] * 65)}, [node("relu.default", ["y"], self="x")])),
        "64",
    ),
    "nested calls": (lambda: ["infer", functions(200, "q = {next}(p)")], "100 deep"),
    "nested blocks": (lambda: torchscript("%c : bool", nested_blocks(DEEP)), "100 deep"),
    "nested types": (lambda: torchscript("%x : int" + "[]" * DEEP), "100 deep"),
    "nested JSON": (lambda: archive("[" * DEEP), "100 deep"),
    "nested brackets": (lambda: ["prove", "(" * DEEP + "n" + ")" * DEEP], "nested"),
    "nested signs": (lambda: ["prove", "n == " + "-" * DEEP + "n"], "nested"),
    "nested negations": (lambda: ["prove", "not " * DEEP + "n"], "nested"),
    "nested selects": (lambda: ["prove", "1 if n else " * 9000 + "n"], "nested"),
    "nested rule text": (lambda: with_rule("return " + "[" * DEEP + "]" * DEEP), "100"),
    "long rule term": (lambda: with_rule("return x" + ".shape" * DEEP), "nest"),
    "doubling calls": (
        lambda: ["infer", functions(60, "t = {next}(p)  q = {next}(t)")],
        "4000000 nodes",
    ),
    "inlined calls": (
        lambda: [
            *("specialize", "--inline-functions", "-o", "out.onnx"),
            functions(60, "t = {next}(p)  u = {next}(p)  q = Add(t, u)"),
        ],
        "500000 nodes",
    ),
    "nested loops": (lambda: ["infer", nested_loops(28)], "4000000 nodes"),
    "endless rule": (lambda: with_rule("while True:\n    pass"), "1000000 steps"),
    "recursive rule": (lambda: with_rule("return f(x)", "def f(x):\n    return f(x)"), "100"),
    "doubling list": (lambda: with_rule("a = [1]\nwhile True:\n    a = a + a"), "1000000 steps"),
    "doubling string": (lambda: with_rule("a = 'a'\nwhile True:\n    a += a"), "1000000 steps"),
    "doubling tuples": (
        lambda: torchscript(
            "%v0 : int", chain("%{b} : Any = prim::TupleConstruct(%{a}, %{a})", 60)
        ),
        "1000000 parts",
    ),
    "aliases": (lambda: aliased_writes(4100), "16000000 values"),
    "inflating archive": (lambda: archive(b" " * (65 << 20), zipfile.ZIP_DEFLATED), "200 times"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_past_a_limit(name):
    command, words = REFUSED[name]
    done = run_capped(command(), status=3)
    assert words in done.stderr and "memory" not in done.stderr
    assert len(done.stderr) < 2000 and not done.stdout


def sizes_chained(step, count):
    body = f"v0 = Shape(x)  {chain(step, count)}  y = ConstantOfShape(v{count})"
    constants = "int64[2] swap = {1, 0}, int64[2] c = {3, 5}"
    return ["infer", graph(body, "float[n, m] x", constants)]


def wide_sum(count):
    names = [f"x{i}" for i in range(count)]
    inputs = {name: f"[n{name}]" for name in names}
    return ["infer", make_model([helper.make_node("Sum", names, ["y"])], inputs, ["y"])]


ANSWERED = {
    "squared sizes": lambda: sizes_chained("t{b} = Add({a}, c)  {b} = Mul(t{b}, t{b})", 200),
    "sizes that read each other twice": lambda: sizes_chained(
        "t{b} = Gather({a}, swap)  u{b} = Div(t{b}, c)  "
        "w{b} = Max({a}, t{b})  {b} = Add(u{b}, w{b})",
        200,
    ),
    "doubling contents": lambda: [
        "infer",
        chained("{b} = Concat<axis=0>({a}, {a})", 200, inputs="", constants="int64[1] v0 = {1}"),
    ],
    "a huge range": lambda: ["infer", node_model("Range", 0, 10**18, 1)],
    "a huge constant": lambda: ["infer", node_model("ConstantOfShape", [10**9, 10**9])],
    "a huge rank": lambda: ["infer", node_model("ConstantOfShape", "int64[999999999]")],
    "a huge split": lambda: ["infer", node_model("SplitToSequence", f"[{10**15}]")],
    "a wide broadcast": lambda: wide_sum(300),
    "a product of sums": lambda: ["prove", "*".join(f"(a{i} + b{i})" for i in range(60)) + " > 0"],
    "a long sum": lambda: ["prove", " + ".join(f"a{i}" for i in range(5000)) + " >= 0"],
    "many cases": lambda: [
        "prove",
        " + ".join(f"min(a{i}, b{i} % 7)" for i in range(300)) + " < 9",
    ],
    "a huge list": lambda: with_rule("return [len([0] * 10**12), len(range(10**15))]"),
}


@pytest.mark.parametrize("name", ANSWERED)
def test_huge_things_within_the_limits(name):
    assert run_capped(ANSWERED[name](), status=0).stdout
