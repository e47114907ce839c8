"""Pins generated graphs to one batch with `simplify`, and frees the batch again.

The result must give the first graph's outputs at other batches, or be refused. For more graphs
than the test takes, run this file with a count: it prints the share that is refused.
"""

import math
import random
import sys
from collections import Counter

import numpy as np
from onnx import helper

from support import make_model, runtime_session

# Primes that no other size has as a factor, so that a shape shows where the free sizes are.
BATCH, LENGTH = 1009, 1013


def is_fixed(size):
    return size % BATCH and size % LENGTH


class Builder:
    """A random graph whose batch is free, and in which sizes are read at run time."""

    def __init__(self, seed, mixes, has_length=False):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.nodes, self.constants = [], {}
        self.input_shape = [BATCH, *(self.random.choice([1, 2, 3, 4, 6]) for _ in range(3))]
        if has_length:
            self.input_shape[1] = LENGTH
        self.shapes = {"x": self.input_shape}
        self.last = "x"
        self.batch = self.add("Shape", ["x"], end=1)
        self.length = self.add("Shape", ["x"], start=1, end=2)
        choices = STEPS + [Builder.use_the_length] * has_length
        steps = [self.random.choice(choices) for _ in range(self.random.randint(2, 9))]
        if mixes:
            steps.insert(self.random.randint(0, len(steps)), Builder.mix_rows)
        for step in steps:
            step(self, self.last, self.shapes[self.last])
        self.model = make_model(
            self.nodes,
            {
                "x": f"[batch, {', '.join(map(str, self.input_shape[1:]))}]".replace(
                    str(LENGTH), "length"
                )
            },
            [self.add("Tanh", [self.last])],
            self.constants,
        )

    def add(self, op, inputs, shape=None, **attributes):
        names = [name if isinstance(name, str) else self.constant(name) for name in inputs]
        output = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        if shape is not None:
            self.shapes[output], self.last = list(shape), output
        return output

    def constant(self, data):
        self.constants[f"c{len(self.constants)}"] = data
        return f"c{len(self.constants) - 1}"

    def weights(self, *shape):
        return self.numbers.standard_normal(shape).astype(np.float32)

    def sizes(self, shape):
        parts = []
        for size in shape:
            factors = [
                name
                for name, prime in ((self.batch, BATCH), (self.length, LENGTH))
                if size % prime == 0
            ]
            part = [size // math.gcd(size, BATCH * LENGTH)]
            for factor in factors:
                part = self.add("Mul", [factor, part])
            parts.append(part)
        return self.add("Concat", parts, axis=0)

    def other_axis(self, shape):
        """One whose size is fixed, or None."""
        axes = [axis for axis, size in enumerate(shape) if is_fixed(size)]
        return self.random.choice(axes) if axes else None

    def transpose(self, x, shape):
        order = self.random.sample(range(len(shape)), len(shape))
        self.add("Transpose", [x], [shape[axis] for axis in order], perm=order)

    def merge(self, x, shape):
        if len(shape) > 2:
            at = self.random.randrange(len(shape) - 1)
            new = [*shape[:at], shape[at] * shape[at + 1], *shape[at + 2 :]]
            self.add("Reshape", [x, self.sizes(new)], new)

    def cut(self, x, shape):
        axis, part = self.other_axis(shape), self.random.choice([1, 2, 3])
        if axis is not None and shape[axis] % part == 0 and len(shape) < 6:
            new = [*shape[:axis], part, shape[axis] // part, *shape[axis + 1 :]]
            self.add("Reshape", [x, self.sizes(new)], new)

    def project(self, x, shape):
        """A linear layer as an optimizer writes it: a Gemm between two reshapes."""
        if is_fixed(shape[-1]):
            width = self.random.choice([1, 2, 4])
            flat = self.add("Reshape", [x, [-1, shape[-1]]])
            product = self.add("Gemm", [flat, self.weights(shape[-1], width)])
            new = [*shape[:-1], width]
            self.add("Reshape", [product, self.sizes(new)], new)

    def attend(self, x, shape):
        if len(shape) > 2 and is_fixed(shape[-1]) and shape[-2] % BATCH:
            order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
            scores = self.add("MatMul", [x, self.add("Transpose", [x], perm=order)])
            self.add("MatMul", [self.add("Softmax", [scores]), x], shape)

    def bias(self, x, shape):
        sizes = [size if is_fixed(size) and self.random.random() < 0.7 else 1 for size in shape]
        table = self.weights(*sizes)
        if self.random.random() < 0.5:
            table = self.add("Expand", [table, self.sizes(shape)])
        self.add(self.random.choice(["Add", "Mul"]), [x, table], shape)

    def residual(self, x, shape):
        twins = [name for name, other in self.shapes.items() if other == shape]
        if BATCH in shape and all(is_fixed(size) or size in (BATCH, LENGTH) for size in shape):
            self.add("Add", [self.add("Sigmoid", [x]), self.random.choice(twins)], shape)

    def token(self, x, shape):
        axis = self.other_axis(shape)
        if axis is not None:
            one = [1 if i == axis else size for i, size in enumerate(shape)]
            stored = self.weights(*(size if is_fixed(size) else 1 for size in one))
            new = [size + (i == axis) for i, size in enumerate(shape)]
            self.add("Concat", [self.add("Expand", [stored, self.sizes(one)]), x], new, axis=axis)

    def along_an_axis(self, x, shape):
        axis = self.other_axis(shape)
        if axis is None:
            return
        kind = self.random.randrange(6)
        resized = lambda *size: [*shape[:axis], *size, *shape[axis + 1 :]]  # noqa: E731
        if kind == 0:
            self.add("Softmax", [x], shape, axis=axis)
        elif kind == 1:
            self.add("ReduceMean", [x, [axis]], resized(1))
        elif kind == 2:
            self.add("Gather", [x, np.int64(shape[axis] - 1)], resized(), axis=axis)
        elif kind == 3:
            self.add("Slice", [x, [0], [2], [axis]], resized(min(2, shape[axis])))
        elif kind == 4:
            self.add(
                "Tile", [x, [1 + (i == axis) for i in range(len(shape))]], resized(2 * shape[axis])
            )
        else:
            self.add("CumSum", [x, np.int64(axis)], shape)

    def unsqueeze(self, x, shape):
        if len(shape) < 6:
            axis = self.random.randint(0, len(shape))
            self.add("Unsqueeze", [x, [axis]], [*shape[:axis], 1, *shape[axis:]])

    def use_the_length(self, x, shape):
        """`simplify` turns most of these uses into constants that no longer look like sizes."""
        if LENGTH not in shape:
            return
        axis, kind = shape.index(LENGTH), self.random.randrange(6)
        count = self.add("Cast", [self.length], to=1)
        one = [1 if i == axis else size for i, size in enumerate(shape)]
        if kind == 0:
            self.add("Softmax", [x], shape, axis=axis)
        elif kind == 1:
            self.add("Sub", [x, self.add("ReduceMean", [x, [axis]])], shape)
        elif kind == 2:
            self.add(
                "Add", [x, self.add("Div", [self.add("ReduceSum", [x, [axis]]), count])], shape
            )
        elif kind == 3:
            last = self.add("Gather", [x, self.add("Sub", [self.length, [1]])], axis=axis)
            self.add("Mul", [x, last], shape)
        elif kind == 4:
            spread = self.add("Expand", [self.add("ReduceMax", [x, [axis]]), self.sizes(shape)])
            self.add("Add", [x, spread], shape)
        else:
            self.add("Slice", [x, self.add("Sub", [self.length, [1]]), self.length, [axis]], one)

    def mix_rows(self, x, shape):
        axis = next(axis for axis, size in enumerate(shape) if size % BATCH == 0)
        kind = self.random.randrange(3)
        if kind == 0:
            self.add("Add", [x, self.add("ReduceMax", [x, [axis]])], shape)
        elif kind == 1:
            self.add("Add", [x, self.add("Softmax", [x], axis=axis)], shape)
        else:
            self.add("CumSum", [x, np.int64(axis)], shape)


STEPS = [
    *(Builder.transpose, Builder.merge, Builder.cut, Builder.project, Builder.attend),
    *(Builder.bias, Builder.residual, Builder.token, Builder.unsqueeze),
    *(Builder.along_an_axis, Builder.along_an_axis),
]


def has_the_rows(found, rows, shape):
    """Whether an array holds these rows, in order, on the axis to which `shape` gives the batch."""
    axis = next((axis for axis, size in enumerate(shape) if isinstance(size, str)), 0)
    size = found.shape[axis] // len(rows)
    return any(
        np.allclose(
            found.reshape(math.prod(found.shape[:axis]) * outer, len(rows), -1)
            .swapaxes(0, 1)
            .ravel(),
            np.ravel(rows),
            atol=1e-3,
        )
        for outer in range(1, size + 1)
        if size % outer == 0
    )


def outcome(seed):
    """What became of a graph, and whether its rows mix.

    At a batch of 1, `simplify` writes the same graph for [batch, 1, 8] as for [1, batch, 8], so
    the first graph cannot always be known. The result is then "ambiguous" if each of its rows is
    what the first graph gives for that row alone.
    """
    import shapec

    example, mixes = 1 + seed % 3, seed % 5 == 0
    builder = Builder(seed, mixes)
    pinned = shapec.simplify(builder.model, dims={"batch": example}).to_bytes()
    try:
        freed = shapec.generalize(pinned).to_onnx()
    except shapec.RefusedError:
        return "refused", mixes
    first, last = runtime_session(builder.model), runtime_session(freed)
    result = "right"
    for batch in (example, 1, 5):
        x = builder.weights(batch, *builder.input_shape[1:])
        expected, found = first.run(None, {"x": x})[0], last.run(None, {"x": x})[0]
        if found.shape == expected.shape and np.allclose(found, expected, atol=1e-3):
            continue
        rows = [first.run(None, {"x": row[None]})[0] for row in x]
        is_ambiguous = example == 1 and batch > 1
        if not (is_ambiguous and has_the_rows(found, rows, last.get_outputs()[0].shape)):
            return "wrong", mixes
        result = "ambiguous"
    return result, mixes


def outcome_with_length(seed):
    """The same with a second free axis, pinned to a size that the fixed axes may have too."""
    import shapec

    builder = Builder(seed, mixes=False, has_length=True)
    rest = builder.input_shape[2:]
    dims = {"batch": 2 + seed % 2, "length": [4, 6, 7, 12][seed // 2 % 4]}
    pinned = shapec.simplify(builder.model, dims=dims).to_bytes()
    try:
        freed = shapec.generalize(pinned, inputs={"x": ["batch", "length", *rest]}).to_onnx()
    except shapec.RefusedError:
        return "refused"
    first, last = runtime_session(builder.model), runtime_session(freed)
    for sizes in (dims.values(), (1, 9), (5, 2)):
        feeds = {"x": builder.weights(*sizes, *rest)}
        expected, found = first.run(None, feeds)[0], last.run(None, feeds)[0]
        if found.shape != expected.shape or not np.allclose(found, expected, atol=1e-3):
            return "wrong"
    return "right"


def test_a_graph_with_two_pinned_axes_is_freed_rightly_or_refused():
    outcomes = {seed: outcome_with_length(seed) for seed in range(200)}
    assert [seed for seed, result in outcomes.items() if result == "wrong"] == []
    assert list(outcomes.values()).count("right") > len(outcomes) / 2


def test_a_pinned_graph_is_freed_rightly_or_refused():
    outcomes = {seed: outcome(seed) for seed in range(300)}
    assert [seed for seed, (result, _) in outcomes.items() if result == "wrong"] == []
    for seed, (result, mixes) in outcomes.items():
        assert seed % 3 == 0 or result == ("refused" if mixes else "right")
    at_one = Counter(outcomes[seed] for seed in range(0, 300, 3))
    assert at_one["right", False] > at_one.total() / 2


if __name__ == "__main__":
    tally = Counter((1 + seed % 3, *outcome(seed)) for seed in range(int(sys.argv[1])))
    for (example, result, mixes), count in sorted(tally.items()):
        print(f"batch {example}, rows {'mix' if mixes else 'apart'}: {count} {result}")
    print("with a length:", dict(Counter(map(outcome_with_length, range(int(sys.argv[1]))))))
