"""Faulty rule files, budgets, and files as people save them."""

# A row of a table stays on one line.
# ruff: noqa: E501

import pytest

from language import as_rule, custom, error_with, function, infer_with, with_rules
from support import run

OP = '@onnx("my::Op(Tensor x) -> Tensor")\n'


def in_function(line):
    return f"def f(a: int, items: list[int], t: Tensor):\n    {line}\n"


def with_schema(schema, decorator="op"):
    return f'@{decorator}("{schema}")\ndef _(x): return x\n'


# `§` marks where the caret belongs.
OUTSIDE_THE_SUBSET = [
    ("§class A:\n    pass\n", "a class"),
    (in_function("§def g(): pass"), "a nested function"),
    (in_function("g = §lambda: 1"), "a lambda"),
    (in_function("§try: pass"), "`try`"),
    (in_function("§with a: pass"), "`with`"),
    (in_function("§global n"), "`global`"),
    (in_function("§yield a"), "`yield`"),
    (in_function("§import os"), "an import inside a function"),
    (in_function("n = §{1: 2}"), "a dictionary or set"),
    (in_function("return (n §:= 1)"), "an assignment expression"),
    (in_function("return a §@ a"), "the `@` operator"),
    (in_function("return max(§*items)"), "a starred argument or target"),
    (in_function("n, §*m = items"), "a starred target"),
    (in_function("m = n §= 1"), "a chain of assignments"),
    (in_function("for n in items: pass\n    §else: pass"), "`else` after a loop"),
    (in_function("return [1 for m in items §for n in items]"), "a second `for` in a comprehension"),
    ("def f(§*args): pass", "`*args`"),
]

SYNTAX = [
    ("def f(a)§\n    pass", "expected `:`, not the end of the line"),
    ("def f(a):\n§return a", "expected an indented block"),
    ("def f(a, §a): pass", "two parameters called `a`"),
    ("def §1(): pass", "expected a name, not `1`"),
    (in_function("return a §'b'"), "expected the end of the line, not a string"),
    (in_function("return §[a,\n"), "this bracket is never closed"),
    (in_function("return §'abc"), "this string is never closed"),
    (in_function("return f'§{a'"), "this brace is never closed"),
    (in_function("return f'{a §a}'"), "expected `}`"),
    (in_function("return 'größe', §ä"), "only in a comment or a string"),
    (in_function("return §99999999999999999999"), "does not fit in 64 bits"),
    (in_function("return §12abc"), "is not a decimal or hexadecimal number"),
    (in_function("§break"), "`break` is outside a loop"),
    (in_function("return f(a=1, §2)"), "a positional argument follows a named one"),
    (in_function("pass\n  §pass"), "matches no enclosing block"),
    (in_function("pass\n\t§pass"), "mixes tabs and spaces"),
    ("§print(1)", "only functions and constants may stand at the top level"),
    ("from os§\n", "expected `import`"),
    ("def f(): pass\ndef §f(): pass", "`f` is already defined, at "),
]

TYPES = [
    (in_function("return §missing"), "`missing` is not defined"),
    (in_function("return §missing(a)"), "`missing` is not defined"),
    ("import numpy\n" + OP + "def _(x): return §numpy", "needs Python's modules"),
    (in_function("return §len"), "is a function, and can only be called"),
    (in_function("return §a(1)"), "this is a variable"),
    ("N = 1\n" + in_function("return §N()"), "this is a constant"),
    (in_function("return t.§sizes"), "there is no `.sizes`"),
    (in_function("return math.§sin(a)"), "there is no `math.sin`"),
    (in_function("return len(items, §a)"), "too many arguments for `len`"),
    (in_function("return §with_size(items, 0)"), "needs an argument for `size`"),
    (in_function("return numel(size=§a)"), "has no parameter `size`"),
    (in_function("return numel(t, shape=§t)"), "`shape` is given twice"),
    (in_function("return numel(§a)"), "takes list[int] for `shape`, not int"),
    (in_function("return §isinstance(a)"), "takes a value and a type"),
    (in_function("return items §+ a"), "`+` does not apply to list[int] and int"),
    (in_function("return §t[0]"), "its sizes are `.shape`"),
    (in_function("return items[§1.5]"), "expected int, not float"),
    (in_function("return §items < a"), "expected number, not list[int]"),
    (in_function("§n: int = 'a'"), "`n` is annotated int, and cannot take str"),
    (in_function("§m, n = a, a, a"), "3 values cannot be unpacked into 2"),
    (in_function("§1 = a"), "only a variable or a list's items can be assigned"),
    (in_function("del §a"), "only a list's items can be deleted"),
    (in_function("items§[1:] += items"), "only a variable or a list's item can be updated"),
    ("def f() -> tuple[int, Optional[str]]:\n    return §1", "expected tuple[int, Optional[str]], not int"),
    ("def f(a: §integer): pass", "expected a type"),
    ("def f(a: §dict[int]): pass", "expected a type"),
    ("def f(a=[§n for n in [1]]): pass", "a default cannot be a comprehension"),
]  # fmt: skip

SCHEMAS = [
    (with_schema("aten::convolution §: (Tensor, ...)"), "expected `(` after the operator's name"),
    (with_schema("aten::§(Tensor x) -> Tensor"), "expected an operator's name"),
    (with_schema("f(Tensor§) -> Tensor"), "expected the argument's name"),
    (with_schema("f(Tensor x §Tensor y) -> Tensor"), "expected `,` or `)`"),
    (with_schema("f(Tensor x)§"), "expected `->` and the results"),
    (with_schema("f(Tensor x) -> Tensor§, Tensor"), "several results need brackets"),
    (with_schema("f(Tensor x, int[ §n) -> Tensor"), "expected `]`"),
    (with_schema("f(Tensor§(a x -> Tensor"), "this bracket is never closed"),
    (with_schema("f(Tensor x, int n=§big) -> Tensor"), "expected a default value"),
    (with_schema("f(Tensor x, str s=§'a) -> Tensor"), "this string is never closed"),
    (with_schema("f(Tensor x, int[] n=[Non§e]) -> Tensor"), "may hold only numbers"),
    (with_schema("F(§Tenser x) -> Tensor", "onnx"), "expected a type"),
    (with_schema("F(Tensor x, §int n) -> Tensor", "onnx"), "attributes come after a `*`"),
    (with_schema("F(Tensor... x, §Tensor y) -> Tensor", "onnx"), "only the last input"),
    ('@op("f(Tensor x, "\n    "int §) -> Tensor")\ndef _(x): return x', "the argument's name"),
    ("@§torch('f')\ndef _(): pass", "expected `op`, `onnx` or `caffe2`"),
    ("@§op()\ndef _(): pass", "this decorator has no schema"),
    ("@op(§1)\ndef _(): pass", "expected a schema in quotes"),
    ("@op('f() -> ()', §since=2)\ndef _(): pass", "has no option `since`"),
    ("@onnx('F() -> ()', §since='2')\ndef _(): pass", "takes a version number"),
    ("@op('f() -> ()', random=§1)\ndef _(): pass", "`True` or `False`"),
    ("@op('§f() -> ()', inplace=True)\ndef _(): pass", "`inplace` needs a schema with an argument"),
    (OP + "§N = 1", "expected a function after the decorator"),
    (OP + "def _(x, §y): return x", "the schema on line 1 has no argument for `y`"),
    (OP + "def _(§x: int): return [x]", "is annotated int, but the schema on line 1 gives it `x`"),
    ('@op("f(Tensor? x) -> Tensor")\ndef _(§x: Tensor): return x', "of type Optional[Tensor]"),
    (OP + "def §_(x): return 'a'", "returns str, which does not fit the 1 result"),
    ('@op("f(Tensor x) -> (Tensor, int)")\ndef §_(x): return x, "a"', "does not fit the 2 results"),
    (with_schema("f(Tensor x) -> Tensor") + with_schema("§f(Tensor y) -> Tensor"), "already has a rule"),
]  # fmt: skip


def assert_points_at_mark(message, marked, words):
    before = marked[: marked.index("§")].split("\n")
    line = marked.replace("§", "").split("\n")[len(before) - 1].replace("\t", " ")
    heading, shown, caret = message.splitlines()[:3]
    assert f"my.shape:{len(before)}:{len(before[-1]) + 1}: " in heading
    assert words in heading
    assert (shown, caret) == (f"  {line}", f"  {' ' * len(before[-1])}^")


@pytest.mark.parametrize(("marked", "construct"), OUTSIDE_THE_SUBSET)
def test_a_construct_outside_the_subset_is_named(marked, construct):
    message = with_rules(marked.replace("§", "").encode(), "rules", status=2).stderr
    assert_points_at_mark(message, marked, f"{construct} is outside the subset")


@pytest.mark.parametrize(("marked", "words"), SYNTAX + TYPES + SCHEMAS)
def test_an_error_shows_its_place(marked, words):
    message = with_rules(marked.replace("§", "").encode(), "rules", status=2).stderr
    assert_points_at_mark(message, marked, words)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("if x.rank > 5: n = 1\n    return [§n]", "`n` has no value yet"),
        ("return [x §+ 1]", "`+` does not apply to a tensor and an int"),
        ("return [x §< 1]", "`<` does not apply to a tensor and an int"),
        ("n = 1.5 §& 1", "`&` does not apply to a float and an int"),
        ("return [x §== x]", "tensors cannot be compared"),
        ("return [x §is x]", "`is` compares with None"),
        ("§if x: return x", "a tensor is neither true nor false"),
        ("return [x§[0]]", "expected a list, not a tensor"),
        ("pair = (1, 2)\n    pair§[0] = 1", "only a list can be changed, not a tuple"),
        ("x.shape§[::2] = [1]", "a slice with a step is outside the subset"),
        ("return [§window_count(4, 2, rounding='up')]", "is not one of floor, ceil, ceil_keep"),
        ("return §standard('Convolution', x)[0]", 'no standard operator "Convolution"'),
        ("return §standard('Conv', x)[0]", "Conv cannot take 1 input"),
    ],
)
def test_a_fault_found_while_running_shows_its_place_and_the_node(body, words):
    marked = f"{OP}def _(x):\n    {body}\n"
    message = error_with(marked.replace("§", ""), custom("[a, b]"), status=2)
    assert_points_at_mark(message, marked, words)
    assert 'in the rule for node "node"' in message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: pass\nreturn []", "stopped after 1000000 steps"),
        ("items = [0]\nfor _ in items: items.append(0)\nreturn []", "stopped after"),
        ("items = [0]\nwhile True: items = items + items\nreturn []", "stopped after"),
        ("text = 'ab'\nwhile True: text += text\nreturn []", "stopped after"),
        ("return f(a, b)", "calls nest more than 100 deep"),
        ("return [0] if a < b else f(a - 1, b + 1)", "calls nest more than 100 deep"),
        ("items = []\nitems.append(items)\nreturn [items == items]", "nest more than"),
    ],
)
def test_endless_work_stops_at_a_budget(body, words):
    message = error_with(as_rule(function(body)), custom("[a, b]"), status=3)
    assert words in message
    assert "my.shape:" in message


@pytest.mark.parametrize(
    "source",
    [
        "N = " + "(" * 5000 + "1" + ")" * 5000,
        "N = " + "-" * 5000 + "1",
        "N = 1" + " + 1" * 5000,
        "def f():\n" + "".join(" " * depth + "if 1:\n" for depth in range(1, 200)),
        "def f():\n" + "".join(f"    n{i} = 0\n" for i in range(2000)),
    ],
    ids=["brackets", "signs", "sum", "blocks", "variables"],
)
def test_a_file_past_a_limit_is_refused(source):
    assert "more than" in with_rules(source, "rules", status=3).stderr


CLEAN = '''"""Größe: 大小."""
import math

# Ein Kommentar: ü
@onnx("my::Op(Tensor x)"
      " -> Tensor")
def _(x):
    n, m = x.shape
    assert n > 0, "Größe \\
fehlt"
    if n > 1:
        m += \\
            1
    return [
        n,  # 行
        m,
    ]
'''


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("    ", "\t"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(":\n", ":  \n \t\n\n# note\n") + "\n   ",
    ],
    ids=["clean", "crlf", "cr", "tabs", "bom", "no last newline", "blank lines"],
)
def test_a_file_works_as_people_save_it(saved):
    assert infer_with(saved.encode(), custom("[2, b]")).shape("y0") == [2, "b + 1"]
    assert "Größe fehlt" in error_with(saved.encode(), custom("[0, b]"), status=1)
    broken = saved.replace("m += ", "k += q + ").encode()
    line = 12 + saved.count("# note", 0, saved.index("m += ")) * 3
    assert f"my.shape:{line}:" in with_rules(broken, "rules", status=2).stderr


def test_a_file_in_utf16_is_named_as_such():
    assert "save it as UTF-8" in with_rules(CLEAN.encode("utf-16"), "rules", status=2).stderr


def test_a_missing_file_is_named():
    assert "nowhere.shape" in run("rules", "nowhere.shape", status=2).stderr
