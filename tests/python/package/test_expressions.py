"""Sizes and conditions as data: their parts, symbols, substitution, examples and hashes."""

import functools
import itertools
import math
import operator

import pytest

import shapec

OPERATORS = {
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
    "isqrt": math.isqrt,
    "if": lambda condition, then, otherwise: then if condition else otherwise,
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
}


@pytest.fixture
def env():
    return shapec.ShapeEnv()


@pytest.fixture
def sizes(env):
    return env.input("a"), env.input("b", min=1), env.input("c")


def interpret(expression, values):
    if isinstance(expression, int):
        return expression
    if expression.operator == "symbol":
        return values[str(expression)]
    operands = map(functools.partial(interpret, values=values), expression.operands)
    return OPERATORS[expression.operator](*operands)


@pytest.mark.parametrize(
    "text",
    [
        "a - 2*b*c + 3",
        "(a + 7) // 8",
        "3*((a + 5) % 8) - b",
        "(7 - a % 7) % 7",
        "(a // 4) % 7 + c % 2",
        "(a*c) // b + a % (b + 1)",
        "min(a, b, 5) + abs(a - c)",
        "isqrt(max(a - c, 0)) + 1",
        "a + 1 if a % 3 == 1 and (b < c or c != 2) else c",
    ],
)
def test_the_parts_have_the_value_of_the_whole(env, sizes, text):
    size = env.simplify(text)
    for a in range(20):
        values = {"a": a, "b": 1 + a % 3, "c": 7 * a % 5}
        assert interpret(size, values) == eval(text, {"isqrt": math.isqrt}, values)


def test_parts_are_those_that_are_printed(sizes):
    a, b, c = sizes

    def parts(expression):
        return expression.operator, *map(str, expression.operands)

    assert parts(a) == ("symbol",)
    assert parts(a % 8) == ("%", "a", "8")
    assert parts(4 * a * b) == ("*", "4", "a", "b")
    assert parts(a - b + 1) == ("+", "a", "-b", "1")
    assert parts(a % 8 == 0) == ("==", "a % 8", "0")
    assert parts(a <= b + c) == ("<=", "a", "b + c")
    assert all(isinstance(part, shapec.Condition) for part in ((a > 1) & (b > 2)).operands)


def test_symbols(sizes):
    a, b, c = sizes
    assert (c * a + c).symbols == ("a", "c")
    assert (b > 3).symbols == ("b",)
    assert shapec.Shape((c, 3, a + c)).symbols == ("c", "a")


def test_substitution_is_simultaneous_and_simplifies(sizes):
    a, b, c = sizes
    assert str((a - 2 * c).substitute(a=c, c=a)) == "c - 2*a"
    assert str(((a + 7) // 8).substitute(a="8*c")) == "c"
    assert (a * b).substitute({"a": 3}, b=4) == 12
    assert str((a + c <= 10).substitute(c=4)) == "a <= 6"
    assert repr(shapec.Shape((a, 3, a * c)).substitute(a=2)) == "(2, 3, 2*c)"


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"d": 1}, "no symbol"), ({"a + 1": 1}, "only a symbol"), ({"c": 0}, "zero")],
)
def test_a_bad_substitution_is_refused(sizes, values, cause):
    a, _, c = sizes
    with pytest.raises(shapec.UsageError, match=cause):
        (a // c).substitute(values)


def test_isqrt(sizes):
    a, b, _ = sizes
    assert str((a * a * b * b).isqrt()) == "a*b"
    assert a.isqrt().evaluate(a=196) == 14


def test_examples_meet_the_facts(env, sizes):
    a, b, c = sizes
    env.check((a == 3 * c + 1000) & (c % 7 == 2))
    even = a % 2 == 0
    assert even.example() == {"a": 1006, "c": 2}
    assert (~even).example() == {"a": 1027, "c": 9}
    assert (b < 1).example() is None


def test_an_example_of_a_long_chain(env):
    chain = [env.input(f"x{i}") for i in range(100)]
    for low, high in itertools.pairwise(chain):
        env.check(low < high)
    assert list((chain[0] > 4).example().values()) == list(range(5, 105))


def test_equal_sizes_have_equal_hashes(env, sizes):
    a, b, c = sizes
    d, e = env.input("d"), env.input("e")
    env.check((a == c) & (2 * d == 3 * b) & (e == 4))
    pairs = [(a, c), (2 * d, 3 * b), (a.min(b) + a.max(b), a + b), (e, 4), (a * (a + 1) % 2, 0)]
    for left, right in pairs:
        assert left == right
        assert hash(left) == hash(right)
    assert len({a, b, c, d}) == 3
    assert {"b": 1}[b] == 1
