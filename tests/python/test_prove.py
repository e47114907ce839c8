"""`shapec prove`."""

import itertools
import json
import random

import pytest

from support import run, run_json


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        (["8*((n + 7) // 8) >= n"], "true"),
        (["n % 4 == 5"], "false"),
        (["n % 4 == 0"], "unknown"),
        (["n // (n // 4) == 4", "--dim", "n=4..", "--assume", "n % 4 == 0"], "true"),
        (["n >= 0", "--dim", "n=..5"], "true"),
        (["n >= 0", "--dim", "n=-5..5"], "unknown"),
        (["a < c", "--assume", "a < b", "--assume", "b <= c"], "true"),
        (["a % (b*c) % b == a % b"], "true"),
        (["a % b == 0", "--assume", "a % (b*c) == 0"], "true"),
        (["b == 0 or a // b > a"], "unknown"),
        (["n // 0 == 1"], "unknown"),
        (["n*9223372036854775807*2 < 0"], "unknown"),
    ],
)
def test_condition(arguments, answer):
    assert run("prove", *arguments).stdout.splitlines()[0] == answer
    assert run_json("prove", *arguments)["answers"] == [answer]


def test_a_condition_that_can_go_either_way_gets_sizes_for_each_side():
    arguments = ["prove", "h % 32 == 0", "--dim", "h=100..", "--assume", "w == 2*h"]
    assert run(*arguments).stdout.splitlines() == [
        "unknown",
        "  true at h=128, w=256",
        "  false at h=100, w=200",
    ]
    assert run_json(*arguments)["examples"] == {
        "true": {"h": 128, "w": 256},
        "false": {"h": 100, "w": 200},
    }
    assert run_json("prove", "n >= 0")["examples"] == {}


@pytest.mark.parametrize(
    ("link", "claim", "answer"),
    [
        ("{0} <= {1}", "x0 <= x400", "true"),
        ("{0} <= {1}", "x0 < x400", "unknown"),
        ("{0} <= {1}", "x0 // 8 > x400 // 8", "false"),
        ("{0} <= {1}", "min(x7, x300) == x7", "true"),
        ("{0} < {1}", "x400 >= x100 + 300", "true"),
        ("{0} < {1}", "x400 >= x100 + 301", "unknown"),
        ("{0} > {1}", "x0 >= 400", "true"),
        ("{0} + y <= {1}", "x0 <= x400", "true"),
        ("{0} == {1} + 2", "x0 == x400 + 800", "true"),
        ("{0} + 2 == {1}", "x0 + 800 == x400", "true"),
    ],
)
def test_long_chains(tmp_path, link, claim, answer):
    names = [f"x{i}" for i in range(401)]
    facts = [link.format(*pair) for pair in itertools.pairwise(names)]
    random.Random(0).shuffle(facts)
    symbols = {name: [0, None] for name in (*names, "y")}
    path = tmp_path / "questions.jsonl"
    path.write_text(json.dumps({"symbols": symbols, "assume": facts, "query": claim}))
    assert run_json("prove", "--queries", path)["answers"] == [answer]


def test_a_malformed_condition_gets_a_caret():
    lines = run("prove", "n / 2 == 1", status=2).stderr.splitlines()
    assert "//" in lines[0]
    assert lines[1:] == ["  n / 2 == 1", "    ^"]


def test_a_no_break_space_is_named():
    assert "no-break" in run("prove", "n\u00a0- n == 0", status=2).stderr


def test_deep_nesting_is_a_limit():
    assert "nested" in run("prove", "(" * 5000 + "n" + ")" * 5000, status=3).stderr


def test_contradictory_facts_prove_nothing():
    result = run("prove", "a == 7", "--assume", "a < b", "--assume", "b < a", status=1)
    assert "contradict" in result.stderr
    assert not result.stdout


def test_a_misspelt_symbol_lists_the_real_ones():
    assert "the symbols are: seq" in run("prove", "seq > 0", "--dim", "sq=1", status=2).stderr


def test_needs_a_condition_or_a_file():
    run("prove", status=2)
    run("prove", "n > 0", "--queries", "questions.jsonl", status=2)


def query(text, *facts):
    return json.dumps({"symbols": {"n": [1, None]}, "assume": facts, "query": text})


def test_queries(tmp_path):
    lines = [query("n > 0"), "", query("n == 1", "n % 2 == 0"), query("n > 1")]
    lines.append(query("n > 0", "n % 2 == 0", "n % 4 == 1"))
    path = tmp_path / "questions.jsonl"
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert run_json("prove", "--queries", path) == {
        "answers": ["true", "false", "unknown", "unknown"],
        "contradictory": [3],
    }
    assert run("prove", "--queries", path).stdout.splitlines()[2:] == [
        "unknown",
        "unknown (the facts contradict each other)",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "JSON"),
        ('{"symbols": {}}', "query"),
        ('{"symbols": {"n": 3}, "query": "n"}', "[min, max]"),
        (query("m > 0"), "no symbol `m`"),
    ],
)
def test_a_bad_query_names_its_line(tmp_path, line, cause):
    path = tmp_path / "questions.jsonl"
    path.write_text(query("n > 0") + "\n" + line)
    message = run("prove", "--queries", path, status=2).stderr
    assert "questions.jsonl, line 2" in message
    assert cause in message
