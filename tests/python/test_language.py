"""The shape language means what Python means, on numbers and on symbols."""

# A row of a table stays on one line.
# ruff: noqa: E501

import json
import os

import pytest

from language import (
    as_rule,
    assert_like_python,
    custom,
    error_with,
    function,
    infer_with,
    python_result,
    with_rules,
)
from language.programs import program
from support import Report, as_file, grid

RUNS = grid(a=range(6), b=range(6))
PROGRAM_COUNT = int(os.environ.get("SHAPEC_PROGRAMS", "150"))

EXACT = [
    "[a + 1, a - b, a * b, -a, +b, ~a, a ** 2, 2 ** 3, a << 2, a >> 1]",
    "[(a - 3) // 2, (a - 3) % 2, (a - 3) // -2, (b - 3) % -2, a // b, a % b]",
    "[6 & 3, 6 | 3, 6 ^ 3, 0x1F, 1_0, -2 ** 2, 2 + 3 * 4 - 1, (a > 1) & (b > 1), (a > 1) | (b > 1)]",
    "[min(a, b), max(a, b, 3), abs(a - b), sum([a, b], 1), math.prod([a, b]), max([a, 2])]",
    "[a < b, a <= b, a == b, a != b, a >= b, a > b, 1 < a <= b < 5, not a, bool(b)]",
    "[a and b, a or b, a > 1 and b > 1, a > 1 or b // a > 1, a if a > b else b + 1]",
    "[a in [1, b], a not in (2, 3), [a, 1] == [b, 1], [a] != [a, b], None is None, a is not None]",
    "[any(n > 3 for n in [a, b]), all([a, b]), any([]), all([])]",
    "[math.ceil(a / 2), math.floor(a * 1.5), int(a / 4), math.trunc(-2.5), round(2.5), round(3.5)]",
    "[int(math.sqrt(16)), int(abs(-2.5) * 2), 0.5 < 1, int(2 ** -1 * 4), 1e3 < math.inf, not 0.0]",
    "[int(float(3) / 2 * 2), int(max(1, 2.5) * 2), int(-(1.5)), int(7.5 // 2), int(.5e1)]",
    "[[5, 6, 7][a], [5, 6, 7][-b], (a, b)[1], [[a], [b]][1][0], [4, 5, a].index(5)]",
    "[a, b, 7, 8][1:] + [a, b, 7][:-1] + [a, b, 7, 8][::-2] + [a, b][5:] + [a, b] * 2",
    "[len([0] * a), len([1, 2, 3][:a]), len(range(1, a, 2)), sum([b] * a), len([0] * a + [1])]",
    "[len([n + 1 for n in [b] * a]), b in [b] * a, all([b] * a), any([b] * a), len(list(zip([0] * a, [1] * b)))]",
    "sorted([a, 3, b]) + list(reversed([a, b])) + [*[a, b], 1, *range(5, 1, -2)]",
    "[i * n for i, n in enumerate([a, b], 1)] + [m - n for m, n in zip([a, b, 1], [b, 2])]",
    "[n for n in range(9) if n % 2 if n > 3] + [len([n for n in [a, b] if n > 2])]",
    "[len('abc'), 'a' + 'b' == 'ab', 'b' in 'abc', 'x' in 'abc', 'ab'.startswith('a'), 'ab'.endswith('a')]",
    "[f'{1 + 1}{{}}' == '2{}', '{}-{}'.format(1, 'x') == '1-x', len(r'\\n' '\\t\\'' \"\"\"q\"\"\"), not '']",
    "[isinstance(a, int), isinstance(1.0, int), isinstance([a], list), isinstance(None, str | None)]",
    """
    if a > 3:
        n = 1
    elif a > b:
        n = a - b
    else:
        n = b
    return [n]
    """,
    """
    if a == 2: raise ValueError("two")
    assert a != b, f"{a} and {b}"
    if b > 4:
        raise AssertionError
    return [a]
    """,
    """
    for n in [1, 2, 3]:
        if n == a:
            return [n, 0]
    return [b, 1]
    """,
    """
    total = 0
    for n in range(3):
        if n == a:
            continue
        if n == b:
            break
        total += n
    return [total]
    """,
    """
    n, steps = 20, 0
    while n > 1:
        n //= 2; steps += a
    while True:
        break
    return [n, steps]
    """,
    """
    items: list[int] = [1, 2, 3]
    same = items
    if a > 2:
        same[0] = b
    items[a % 3] += 10
    return same
    """,
    """
    items = [a]
    items.append(b)
    items.extend([7, 8, 9])
    items.insert(-1, items.pop(0))
    del items[1]
    items[:1] = [4, 5]
    del items[3:4]
    items += [6]
    kept = items.copy()
    items *= 2
    return items + kept
    """,
    """
    (m, n), k = [a, b], 3
    m, n = n, m
    return [m, n, k]
    """,
    """
    m, n = [b] * a
    return [m + n]
    """,
]


@pytest.mark.parametrize("body", EXACT)
def test_symbols_give_pythons_results_as_formulas(body):
    source = function(body)
    assert_like_python(source, infer_with(as_rule(source), custom("[a, b]")), RUNS)


@pytest.mark.parametrize("body", EXACT)
def test_numbers_give_pythons_results(body):
    source = function(body)
    sizes = next(s for s in [{"a": 1, "b": 3}, {"a": 2, "b": 1}] if python_result(source, s))
    report = infer_with(as_rule(source), custom("[{a}, {b}]".format(**sizes)))
    assert report.shape("y0") == python_result(source, sizes)


def test_arithmetic_survives():
    source = (
        '@onnx("my::Op(Tensor x) -> Tensor")\ndef _(x: Shape):\n    return [x[0] + 1, x[1] * 2]'
    )
    assert infer_with(source, custom("[a, b]")).shape("y0") == ["a + 1", "2*b"]


def test_calls_take_defaults_names_and_recursion():
    source = """
STEP: int = 2
Sizes = list[int]

def scaled(n: int, by=STEP, *, plus: int = 0) -> int:
    '''A docstring.'''
    return n * by + plus

def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)

def grow(items: Sizes) -> None:
    items.append(1)

def f(a, b):
    items = [scaled(a), scaled(plus=b, n=a), scaled(a, 3), factorial(4)]
    grow(items)
    return items
"""
    assert_like_python(source, infer_with(as_rule(source), custom("[a, b]")), RUNS)


@pytest.mark.parametrize(
    "loop", ["for _ in range(a):", "while n < a:", "for _ in [n for n in [0] * a if n < 1]:"]
)
def test_a_loop_of_symbolic_length_loses_only_what_it_changes(loop):
    source = function(
        f"n, items = 0, [1]\n{loop}\n    n += 1\n    items[0] += 1\nreturn [n, items[0], b]"
    )
    report = infer_with(as_rule(source), custom("[a, b]"))
    assert_like_python(source, report, RUNS, exact=False)
    assert [size in report["symbols"] for size in report.shape("y0")] == [True, True, False]


def test_a_raise_becomes_a_requirement_with_its_message():
    source = as_rule(function('if a % 2:\n    raise ValueError("needs pairs")\nreturn [a]'))
    report = infer_with(source, custom("[a, b]"))
    assert [(x["condition"], x["node"]) for x in report["requires"]] == [("a % 2 == 0", "node")]
    assert "needs pairs" in error_with(source, custom("[3, b]"), status=1)


def test_messages_show_values():
    body = 'assert a > 5, f"{a} {b + 1} {[a, (1.5, None)]} {a > b} {float32} {unknown}"\nreturn []'
    message = error_with(as_rule(function(body)), custom("[3, b]"), status=1)
    assert "3 b + 1 [3, (1.5, None)] b <= 2 float32 ?" in message


@pytest.mark.parametrize("first", range(0, PROGRAM_COUNT, 50))
def test_random_programs_never_contradict_python(first):
    with as_file(custom("[a, b]")) as path:
        for seed in range(first, first + 50):
            source = program(seed)
            done = with_rules(as_rule(source), "infer", path, "--json", "--rules", status=None)
            try:
                if done.returncode:
                    assert done.returncode == 1, done.stderr
                    assert not any(python_result(source, sizes) for sizes in RUNS), done.stderr
                else:
                    assert_like_python(source, Report(json.loads(done.stdout)), RUNS, exact=False)
            except (AssertionError, ZeroDivisionError) as error:
                pytest.fail(f"seed {seed}: {error}\n{source}", pytrace=False)
