"""Random functions `f(a, b)` that branch on their arguments, loop, raise, and share lists."""

import random

INTEGERS = ["a", "b", "i", "j"]
LISTS = ["p", "q", "r"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def fill(self, depth, *templates):
        """One of the templates, with a part of its own for each $-letter."""
        first, *rest = self.random.choice(templates).split("$")
        parts = {
            "I": lambda: self.integer(depth - 1),
            "C": lambda: self.condition(depth - 1),
            "L": lambda: self.list(depth - 1),
            "i": lambda: self.random.choice(INTEGERS),
            "l": lambda: self.random.choice(LISTS),
            "k": lambda: str(self.random.randint(-2, 3)),
        }
        return first + "".join(parts[piece[0]]() + piece[1:] for piece in rest)

    def integer(self, depth):
        if depth <= 0:
            return self.fill(0, "$i", "$i", "$k")
        return self.fill(
            depth,
            *("$I", "($I + $I)", "($I - $I)", "($I * $k)", "($I // 2)", "($I % 3)", "($I // $I)"),
            *("min($I, $I)", "max($I, $I)", "abs($I)", "($I if $C else $I)", "($I or $I)"),
            *("len($L)", "sum($L)", "$l[$k]", "$l[$i]", "$l[0]", "max($L)"),
        )

    def condition(self, depth):
        if depth <= 0:
            return self.fill(0, "a > $k", "b == $k", "$i < $i", "$i % 2")
        return self.fill(
            depth,
            *("$C", "$C", "$I <= $I", "$I < $I <= $I", "($C and $C)", "($C or $C)", "(not $C)"),
            *("$I in $L", "$L == $L", "any(n > $I for n in $L)", "len($l)"),
        )

    def list(self, depth):
        if depth <= 0:
            return self.fill(0, "$l", "$l", "[$i, $k]")
        return self.fill(
            depth,
            *("$L", "$l", "[$I, $I]", "($L + $L)", "$L[$k:]", "$L[:$i]", "$L[::-1]", "list($L)"),
            *("($L if $C else $L)", "[n + $I for n in $L]", "[n for n in $L if n > $I]"),
            *("([$I] * $i)", "sorted($L)", "[*$L, $I]", "list(range($i))"),
        )

    def statement(self, depth, in_loop):
        if depth and self.random.random() < 0.45:
            head = self.fill(
                2, "if $C:", "if $C:", "if $C:", "for $i in list($L):", "for $i in range(2):",
                "while len(fuel) < 3 and $C:",
            )  # fmt: skip
            lines = [head, *self.block(depth - 1, in_loop or not head.startswith("if"))]
            if head.startswith("while"):
                lines.insert(1, "    fuel.append(0)")
            if head.startswith("if") and self.random.random() < 0.5:
                lines += ["else:", *self.block(depth - 1, in_loop)]
            return lines
        exits = ["return [$I, $I, $I, $I]", "raise ValueError()"] if depth < 2 else []
        simple = self.fill(
            2,
            *("$i = $I", "$i = $I", "$i += $I", "$i, $i = $I, $I", "$l = $L", "$l = $l"),
            *("$l[$k] = $I", "$l[$i] += $I", "$l.append($I)", "$l += [$I]", "$i = $l.pop()"),
            *("$l.insert($k, $I)", "del $l[$k]", "$l[1:] = [$I]", "assert $C", "bump($l, $I)"),
            *exits,
            *(["break", "continue"] * 2 if in_loop else []),
        )
        return [simple]

    def block(self, depth, in_loop):
        count = self.random.randint(1, 5 if depth == 2 else 2)
        return ["    " + line for _ in range(count) for line in self.statement(depth, in_loop)]


def program(seed):
    return "\n".join(
        [
            "def bump(items, step):",
            "    if step > 1:",
            "        items[0] += step",
            "def f(a, b):",
            "    i, j, p, q, r, fuel = 1, a + b, [a, b, 2], [3, 1, b], [0, a, 1], []",
            *Writer(seed).block(2, False),
            "    return [a + j, b + i, sum(p), len(q) + sum(q) - sum(r)]\n",
        ]
    )
