"""Random TorchScript functions that mix control flow, containers, aliases and changes in place."""

import contextlib
import random
import re

import torch

CASES = [["float32[n,m]", "float32[m,n]", None, None]]
HEAD = """def f(x: Tensor, y: Tensor, k: int, flag: bool):
    a, b, c = x.clone(), y.clone(), torch.ones(2, 3)
    i, j = x.size(0), 2
    ts, us = [a], [b, b]
    ns, ms = [i, 1], [2, 3]
    o: Optional[Tensor] = None
    d = {"p": a}
    t = torch.tensor([i, 2])
"""
TAIL = """    ends = [a + 0, b + 0, c + 0, ts[-1] + 0, us[0] + 0, d["p"] + 0]
    ends.append(a if o is None else o + 0)
    counts = [i, j, len(ts), len(us), len(d), ns[0], ms[-1], len(ns), len(ms), int(t[0]), int(t[1])]
    return ends, counts, torch.ones(abs(i), abs(j)), torch.ones(len(ts), len(us), len(d)), \\
        torch.ones(abs(ns[0]), abs(ms[-1]), len(ns)), torch.ones(abs(int(t[0])), abs(int(t[1])))
"""
# A capital letter stands for one of its own choices. Every tensor keeps rank 2.
CHOICES = {
    "V": ["a", "b", "c"],
    "L": ["ts", "us"],
    "N": ["ns", "ms"],
    "I": ["i", "j"],
    "A": ["0", "1"],
    "K": ['"p"', '"q"'],
    "E": [
        *("I", "k", "1", "2", "V.size(A)", "V.size(A)", "len(L)", "len(N)", "N[0]", "N[-1]"),
        *("(I + 1)", "(I // 2)", "(I - V.size(A))", "min(I, 3)", "int(t[A])", "(k % 3)"),
    ],
    "C": [
        *("flag", "E > E", "E == E", "E % 2 == 0", "bool(V.sum() > 0)", "o is None", "K in d"),
        *("not flag and E < 3", "V.size() == V.size()"),
    ],
    "T": [
        *("V", "V", "V.t()", "V + 1", "V.clone()", "V.contiguous()", "V[1:]", "V[:, :E]", "V[::2]"),
        *("torch.cat([V, V.new_ones(1, 1)][:1])", "V.repeat(1, 2)[:, :9]", "V.sum(A, True)"),
        *("L[0]", "L[-1]", 'd["p"]', "torch.ones(abs(E) % 5, 2)", "V.reshape(-1, 1)[:7]"),
        *("V.double()", "V.to(V.dtype)", "(V if o is None else o)", "(V if C else V)"),
        *("torch.nonzero(V > 0).float()[:6]", "V.chunk(3, A)[-1]", "V.expand(-1, -1)"),
        *("torch.constant_pad_nd(V, [0, 1])", "torch.zeros(2, 3)"),
    ],
    "S": [
        *("V = T", "V = T", "V = T", "I = E", "I += 1", "V, V = V, V", "o = T", "o = None"),
        *("V.add_(1)", "V.t_()", "V.zero_()", "V[:1] = 2.0", "V.unsqueeze_(0).squeeze_(0)"),
        *("L.append(T)", "L.append(T)", "L = L", "L[0] = T", "L = L + [T]", "L.reverse()"),
        *("L = L[-1:]", "L.insert(0, T)", "L = [T, T]", "L += [T]", "L = list(L)"),
        *("N.append(E)", "N = N", "N[0] = E", "N[-1] += 1", "N = V.size()", "N.sort()"),
        *("d[K] = T", "d = {K: T, \"p\": T}", "t[A] = E", "t += 1", "t = t + 1", "t = t.flip(0)"),
        "assert C or E != 4",
    ],
}  # fmt: skip
LOOPS = [
    "for _ in range(E % 4):",
    "for _ in range(2):",
    "for _ in range(V.size(A)):",
    "for I in range(k):",
]


def fill(template, draw):
    return re.sub(r"\b[A-Z]\b", lambda match: fill(draw.choice(CHOICES[match[0]]), draw), template)


def block(draw, depth, count, in_loop):
    lines = []
    for _ in range(count):
        kind = draw.random() if depth < 3 else 1
        if kind < 0.16:
            lines += ["if C:", *block(draw, depth + 1, draw.randint(1, 2), in_loop)]
            if in_loop and draw.random() < 0.3:
                lines += [draw.choice(["    break", "    continue"])]
            if draw.random() < 0.5:
                lines += ["else:", *block(draw, depth + 1, draw.randint(1, 2), in_loop)]
        elif kind < 0.3:
            lines += [draw.choice(LOOPS), *block(draw, depth + 1, draw.randint(1, 3), True)]
        else:
            lines += ["S"]
    return [f"    {line}" for line in lines]


def source(seed):
    draw = random.Random(seed)
    while True:
        body = "".join(f"{line}\n" for line in block(draw, 1, draw.randint(3, 8), False))
        text = HEAD + fill(body, draw) + TAIL
        with contextlib.suppress(RuntimeError):  # Some assignments to `o` are ill-typed.
            torch.jit.CompilationUnit(text)
            return text
