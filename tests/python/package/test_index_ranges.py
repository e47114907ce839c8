"""Random computations of indices. Each is run, and then checked against the smallest table that its
indices fit and the largest that they do not."""

import os
import random

import numpy as np
import pytest
from onnx import TensorProto, helper

import shapec
from support import make_model, runtime_session

GRAPHS = int(os.environ.get("SHAPEC_INDEX_GRAPHS", 120))
FIRST_SEED = int(os.environ.get("SHAPEC_INDEX_SEED", 0))


class Indices:
    """Every value is an int64 matrix whose sides are n or 1, so any two broadcast."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.constants = [], {}
        self.length = self.add("Squeeze", self.add("Shape", "ids"))
        steps = self.add("Range", self.constant(0), self.length, self.constant(1))
        column = self.add("Unsqueeze", steps, self.constant([1]))
        self.values = [column, self.add("Transpose", column)]
        if self.random.random() < 0.4:
            self.values.append(self.add("Unsqueeze", "ids", self.constant([0])))

    def add(self, op, *inputs, outputs=1, **attributes):
        names = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return names[-1]

    def constant(self, data):
        name = f"c{len(self.constants)}"
        self.constants[name] = data
        return name

    def value(self):
        return self.random.choice(self.values[-2:] if self.random.random() < 0.6 else self.values)

    def operand(self):
        if self.random.random() < 0.5:
            return self.value()
        return self.random.choice([self.length, self.constant(self.random.randint(-4, 9))])

    def axis(self):
        return self.random.randint(0, 1)

    def condition(self):
        op = self.random.choice(["Less", "Greater", "Equal", "LessOrEqual"])
        flags = self.add(op, self.value(), self.operand())
        return self.add("Not", flags) if self.random.random() < 0.2 else flags

    def arithmetic(self):
        operands = [self.value(), self.operand()]
        self.random.shuffle(operands)
        return self.add(self.random.choice(["Add", "Sub", "Mul", "Min", "Max"]), *operands)

    def unary(self):
        return self.add(self.random.choice(["Neg", "Abs", "Sign"]), self.value())

    def division(self):
        divisor = self.constant(self.random.choice([2, 3, -2]))
        return self.add(self.random.choice(["Div", "Mod"]), self.value(), divisor)

    def choice(self):
        return self.add("Where", self.condition(), self.value(), self.operand())

    def narrowed(self):
        dtype = self.random.choice([TensorProto.INT8, TensorProto.INT32, TensorProto.BOOL])
        source = self.condition() if self.random.random() < 0.3 else self.value()
        return self.add("Cast", self.add("Cast", source, to=dtype), to=TensorProto.INT64)

    def through_floats(self):
        real = self.add("Cast", self.value(), to=TensorProto.FLOAT)
        for op in self.random.sample(["Mul", "Add", "Log", "Floor", "Sqrt", "Div", "Max"], 2):
            constant = self.constant(self.random.choice([0.3, 1.0, 2.5]))
            real = self.add(op, real, *[constant] * (op in ("Mul", "Add", "Div", "Max")))
        return self.add("Cast", real, to=TensorProto.INT64)

    def running_sum(self):
        flags = {name: self.random.randint(0, 1) for name in ("exclusive", "reverse")}
        return self.add("CumSum", self.value(), self.constant(self.axis()), **flags)

    def reduction(self):
        if self.random.random() < 0.3:
            return self.add("ArgMax", self.value(), axis=self.axis())
        op = self.random.choice(["ReduceSum", "ReduceMax", "ReduceMin"])
        return self.add(op, self.value(), self.constant([self.axis()]))

    def transposed(self):
        return self.add("Transpose", self.value())

    def sliced(self):
        cut = self.random.choice([(0, 1, 1), (-1, 2**62, 1), (-1, -(2**62), -1)])
        start, end, step = (self.constant([number]) for number in cut)
        return self.add("Slice", self.value(), start, end, self.constant([self.axis()]), step)

    def picked_from_a_stack(self):
        a, b, last = self.value(), self.value(), self.constant([2])
        parts = [self.add("Expand", x, self.add("Shape", y)) for x, y in ((a, b), (b, a))]
        stack = self.add("Concat", *(self.add("Unsqueeze", x, last) for x in parts), axis=2)
        if self.random.random() < 0.5:
            turn = [self.constant([number]) for number in (-1, -9, 2, -1)]
            stack = self.add("Slice", stack, *turn)
        stack = self.add("Transpose", stack, perm=[2, 0, 1])
        return self.add("Gather", stack, self.constant(self.random.randint(-2, 1)))

    def grow(self):
        steps = [self.arithmetic] * 4 + [self.choice] * 2
        steps += [self.unary, self.division, self.narrowed, self.through_floats, self.running_sum]
        steps += [self.reduction, self.transposed, self.sliced, self.picked_from_a_stack]
        for _ in range(self.random.randint(1, 6)):
            self.values.append(self.random.choice(steps)())
        return self.values[-1]


def is_promised(verdict, sizes, ids):
    for name, offer in verdict.accepted.items():
        size = sizes[name]
        if size < offer["min"] or (size - offer["min"]) % offer["step"]:
            return False
        if offer["max"] is not None and size > offer["max"]:
            return False
    limit = verdict.contents.get("ids", {"min": "min(ids)", "max": "max(ids)"})
    least, greatest = (eval(str(limit[end]), {"ids": ids}, sizes) for end in ("min", "max"))
    is_sure = verdict.outcome == "runs" or (verdict.accepted and not verdict.tied)
    return is_sure and least <= min(ids) and max(ids) <= greatest


def answers(seed):
    graph = Indices(seed)
    index = graph.grow()
    inputs = {"ids": "int64[n]", "table": "[rows]"}
    session = runtime_session(make_model(graph.nodes, inputs, [index], graph.constants))
    model = make_model(graph.nodes, inputs, [graph.add("Gather", "table", index)], graph.constants)
    model = model.SerializeToString()
    general = shapec.check(model)
    for n in (1, 2, 7, 14, 140):
        ids = [graph.random.randint(*graph.random.choice([(0, 1), (-3, 5)])) for _ in range(n)]
        (found,) = session.run(None, {"ids": np.array(ids), "table": np.ones(1, np.float32)})
        needed = max(int(found.max()) + 1, -int(found.min()))
        too_few = {"n": n, "rows": min(needed - 1, 2**40)}
        assert not is_promised(general, too_few, ids), (seed, too_few)
        assert not is_promised(shapec.check(model, dims=too_few), too_few, ids), (seed, too_few)
        if needed < 2**40:
            outcome = shapec.check(model, dims={"n": n, "rows": needed}).outcome
            assert outcome != "fails", (seed, n)
            yield outcome


@pytest.mark.parametrize("part", range(2))
def test_no_promise_is_broken(part):
    seeds = range(FIRST_SEED + part, FIRST_SEED + GRAPHS, 2)
    outcomes = [outcome for seed in seeds for outcome in answers(seed)]
    assert outcomes.count("runs") > len(outcomes) / 2
