"""Random graphs of nodes that rearrange elements, which `simplify` must not change the result of.

python rearranging.py FIRST_SEED COUNT
"""

import math
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from support import broken, make_model, run_json, runtime_session, runtime_values

SYMBOLS = {"a": 5, "b": 7}  # Primes that no constant size has, so a size shows its factors.
SIZES = [SYMBOLS, {"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 0, "b": 3}, {"a": 3, "b": 0}]


class Builder:
    """Keeps an example of each value, so that each new node is valid at the sizes of SYMBOLS."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([9, 11, 13, 18])
        self.nodes, self.constants, self.inputs, self.shapes = [], {}, {}, {}
        sizes = [1, 1, 2, 3, 4, 6] + ["a", "b"] * self.random.randrange(3)
        self.add_input([self.random.choice(sizes) for _ in range(self.random.randint(2, 4))])

    def add_input(self, sizes):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = f"[{', '.join(map(str, sizes))}]"
        self.shapes[name] = [SYMBOLS.get(size, size) for size in sizes]

    def constant(self, value):
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def node(self, op, inputs, shapes, **attributes):
        """`shapes` has one for each output, or None for one that later nodes do not pick."""
        outputs = [f"v{len(self.nodes)}_{i}" for i in range(len(shapes))]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        self.shapes |= {o: s for o, s in zip(outputs, shapes, strict=True) if s is not None}
        return outputs[0] if len(outputs) == 1 else outputs

    def listed(self, op, x, shapes, since, lists, **attributes):
        """A node whose lists are attributes before an operator set, and then inputs."""
        if self.opset < since:
            return self.node(op, [x], shapes, **lists, **attributes)
        return self.node(op, [x, *map(self.constant, lists.values())], shapes, **attributes)

    def axis(self, x):
        return self.random.randrange(len(self.shapes[x]))

    def spelt(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.random.random() < 0.3 else axis

    def resized(self, x, axis, *sizes):
        return [*self.shapes[x][:axis], *sizes, *self.shapes[x][axis + 1 :]]

    def transpose(self, x):
        shape = self.shapes[x]
        earlier = [list(n.attribute[0].ints) for n in self.nodes if n.op_type == "Transpose"]
        earlier = [order for order in earlier if len(order) == len(shape)]
        order = self.random.sample(range(len(shape)), len(shape))
        if earlier and self.random.random() < 0.7:
            order = self.random.choice(earlier)
            order = order if self.random.random() < 0.3 else np.argsort(order).tolist()
        return self.node("Transpose", [x], [[shape[i] for i in order]], perm=order)

    def reshape(self, x):
        shape, axis = self.shapes[x], self.axis(x)
        target = [0] * axis
        factor = self.random.choice([1, 2, 3])
        if self.random.random() < 0.5 and axis + 1 < len(shape):
            new = [*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :]]
        elif shape[axis] % factor == 0 and len(shape) < 6:
            new = self.resized(x, axis, shape[axis] // factor, factor)
        else:
            return x
        target += [-1, *new[axis + 1 :]]
        if all(size % 5 and size % 7 for size in new[axis + 1 :]):
            return self.node("Reshape", [x, self.constant(target)], [new])
        sizes = self.node("Shape", [x], [None])
        kept = list(range(len(shape) - len(new) + axis + 1 + (len(new) > len(shape)), len(shape)))
        tail = self.node("Gather", [sizes, self.constant(kept)], [None])
        head = self.constant(target[: len(new) - len(kept)])
        return self.node("Reshape", [x, self.node("Concat", [head, tail], [None], axis=0)], [new])

    def change_rank(self, x):
        shape, axis = self.shapes[x], self.axis(x)
        if shape[axis] == 1 and len(shape) > 1:
            return self.listed("Squeeze", x, [self.resized(x, axis)], 13, {"axes": [axis]})
        new = self.resized(x, axis, 1, shape[axis])
        return self.listed("Unsqueeze", x, [new], 13, {"axes": [axis]}) if len(new) < 7 else x

    def stretch(self, x, axis, start, end, step=1):
        size = len(range(self.shapes[x][axis])[start:end:step])
        lists = {"starts": [start], "ends": [end], "axes": [self.spelt(axis, len(self.shapes[x]))]}
        lists |= {"steps": [step]} if step != 1 else {}
        return self.listed("Slice", x, [self.resized(x, axis, size)], 10, lists) if size else x

    def slice(self, x):
        step = self.random.choice([1, 1, 1, 2, -1]) if self.opset >= 10 else 1
        ends = [self.random.choice([0, 1, 2, -1, -2, -9]), self.random.choice([1, 3, -1, 2**62])]
        return self.stretch(x, self.axis(x), *ends[:: 1 if step > 0 else -1], step)

    def gather(self, x, axis=None, indices=None):
        axis = self.axis(x) if axis is None else axis
        size = self.shapes[x][axis]
        if indices is None:
            some = [self.random.randrange(-size, size) for _ in range(self.random.randint(1, 3))]
            indices = self.random.choice([some, some[0], list(range(size))])
        shape = self.resized(x, axis, *np.shape(indices))
        return self.node("Gather", [x, self.constant(indices)], [shape], axis=axis) if shape else x

    def parts(self, x):
        axis = self.axis(x)
        size = self.shapes[x][axis]
        cut = self.random.randrange(size)
        kind = self.random.choice(["Slice", "Gather", "Split", "SplitToSequence"])
        shapes = [self.resized(x, axis, cut), self.resized(x, axis, size - cut)]
        if not cut or size > 7:
            return x
        if kind == "Gather":
            return [self.reshape(self.gather(x, axis, i)) for i in range(size)][-1]
        if kind == "Split":
            parts = self.listed("Split", x, shapes, 13, {"split": [cut, size - cut]}, axis=axis)
        elif kind == "Slice" or self.opset < 11:
            parts = [self.stretch(x, axis, 0, cut), self.stretch(x, axis, cut, 2**62)]
        else:
            items = self.node(kind, [x, self.constant([cut, size - cut])], [None], axis=axis)
            parts = [
                self.node("SequenceAt", [items, self.constant(i)], [shapes[i]]) for i in (0, -1)
            ]
        self.random.shuffle(parts)
        return self.node("Concat", parts, [self.shapes[x]], axis=axis)

    def partner(self, x):
        return self.random.choice(
            [y for y, shape in self.shapes.items() if shape == self.shapes[x]]
        )

    def concat(self, x):
        axis, y = self.axis(x), self.partner(x)
        size = self.shapes[x][axis]
        shapes = [self.resized(x, axis, 2 * size)]
        if self.opset < 11 or self.random.random() < 0.8:
            both = self.node("Concat", [x, y], shapes, axis=self.spelt(axis, len(shapes[0])))
            return self.stretch(both, axis, size, 2**62) if self.random.random() < 0.3 else both
        items = self.node("SequenceConstruct", [x], [None])
        at = self.random.choice([[], [self.constant(0)], [self.constant(-1)], [self.constant(1)]])
        items = self.node("SequenceInsert", [items, y, *at], [None])
        stacks = self.random.random() < 0.5 and len(shapes[0]) < 6
        shapes = [self.resized(x, axis, 2, size)] if stacks else shapes
        return self.node("ConcatFromSequence", [items], shapes, axis=axis, new_axis=int(stacks))

    def pad(self, x):
        shape = self.shapes[x]
        pads = [self.random.choice([0, 0, 0, 1]) for _ in shape * 2]
        new = [size + pads[i] + pads[i + len(shape)] for i, size in enumerate(shape)]
        mode = self.random.choice(["constant", "constant", "edge"])
        return self.listed("Pad", x, [new], 11, {"pads": pads}, mode=mode)

    def reduce(self, x):
        axis, keeps = self.axis(x), self.random.random() < 0.5 or len(self.shapes[x]) < 2
        op, since = self.random.choice([("ReduceSum", 13), ("ReduceMax", 18)])
        shapes = [self.resized(x, axis, *[1] * keeps)]
        return self.listed(op, x, shapes, since, {"axes": [axis]}, keepdims=int(keeps))

    def elementwise(self, x):
        shape = self.shapes[x]
        if self.random.random() < 0.3:
            return self.node(self.random.choice(["Neg", "Abs"]), [x], [shape])
        sizes = [size if size < 5 and self.random.random() < 0.7 else 1 for size in shape]
        sizes = sizes[self.random.randint(0, len(shape)) :]
        weight = np.arange(math.prod(sizes), dtype=np.float32).reshape(sizes)
        other = self.constant(weight) if self.random.random() < 0.5 else self.partner(x)
        return self.node(self.random.choice(["Add", "Sub"]), [x, other], [shape])

    def model(self):
        steps = [self.transpose] * 4 + [self.reshape, self.elementwise, self.change_rank] * 2
        steps += [self.slice, self.gather, self.parts, self.concat, self.pad, self.reduce]
        steps = self.random.choices(steps, k=6)  # Few kinds in one graph make longer chains.
        x = "x0"
        for _ in range(self.random.randint(3, 14)):
            x = x if self.random.random() < 0.85 else self.random.choice(list(self.shapes))
            x = self.random.choice(steps)(x) if math.prod(self.shapes[x]) < 5000 else x
        self.node("Neg", [x], [self.shapes[x]])
        read = {name for node in self.nodes for name in node.input}
        outputs = [y for y in self.shapes if y not in read or self.random.random() < 0.05]
        return make_model(self.nodes, self.inputs, outputs, self.constants, opset=self.opset)


def check(seed):
    """Gives the numbers of nodes before and after."""
    builder = Builder(seed)
    model = builder.model()
    with tempfile.TemporaryDirectory() as folder:
        report = run_json("simplify", model, "-o", Path(folder, "out.onnx"))
        result = onnx.load(Path(folder, "out.onnx"))
    before, after = runtime_session(model), runtime_session(result)
    dims = model.graph.input[0].type.tensor_type.shape.dim
    for sizes in SIZES:
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in dims]
        feeds = {"x0": np.arange(math.prod(shape), dtype=np.float32).reshape(shape) % 61}
        expected = runtime_values(before, feeds)
        assert expected is not None or sizes is not SYMBOLS, f"seed {seed} makes an invalid graph"
        # With an empty part of other sizes, the runtime's Concat leaves elements unset.
        if expected is None or broken(report.assumes, sizes):
            continue
        actual = runtime_values(after, feeds)
        assert actual is not None, f"seed {seed} fails at {sizes}"
        for name, value in expected.items():
            np.testing.assert_array_equal(actual[name], value, f"seed {seed}, {sizes}", strict=True)
    return len(model.graph.node), len(result.graph.node)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    failures = 0
    for number in range(first, first + count):
        try:
            check(number)
        except Exception as error:
            failures += 1
            print(number, " ".join(str(error).split())[:200])
    print(f"{failures} of {count} graphs failed")
    sys.exit(bool(failures))
