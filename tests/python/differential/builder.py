"""Grows a graph step by step. Each step is run at once, so the graph runs at one set of sizes."""

import functools
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from support import IR_VERSION, evaluate

from .runtime import Session

MOST_ELEMENTS = 4000
SYMBOLS = ("a", "b", "c")
LABELS = (*SYMBOLS * 4, "a + b", "c + 1")
RANDOM_OPERATORS = (
    "RandomUniform",
    "RandomNormal",
    "RandomUniformLike",
    "RandomNormalLike",
    "Bernoulli",
    "Multinomial",
)


class Unsuitable(Exception):
    """A recipe found nothing to work on, or made something that does not run."""


@dataclass
class Value:
    name: str
    data: object  # An array, a list of arrays, or None for an empty optional.

    @property
    def shape(self):
        return self.data.shape

    @property
    def rank(self):
        return self.data.ndim


def type_info(name, data, shape=None):
    if isinstance(data, list):
        dtype = data[0].dtype if data else np.dtype("float32")
        return helper.make_tensor_sequence_value_info(name, element_type(dtype), None)
    return helper.make_tensor_value_info(name, element_type(data.dtype), shape)


@functools.cache
def element_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def all_nodes(nodes):
    """Those of their subgraphs too."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_nodes(attribute.g.node)


def reads(nodes):
    return (name for node in all_nodes(nodes) for name in node.input)


def random_array(numbers, shape, dtype):
    noise = numbers.standard_normal(shape)
    data = {"f": np.where(noise < -0.5, 0, noise), "b": noise > 0}.get(np.dtype(dtype).kind)
    return np.asarray(np.abs(noise * 2) if data is None else data).astype(dtype)


class Builder:
    """A graph or subgraph under construction. Recipes call the methods after `step`."""

    def __init__(self, random, opset, parent=None, has_weights=False):
        self.random, self.opset, self.has_weights = random, opset, has_weights
        self.root = parent.root if parent else self
        self.depth = parent.depth + 1 if parent else 0
        self.values = list(parent.values) if parent else []
        self.nodes, self.functions = [], []
        self.constants, self.inputs, self.name_count = {}, [], 0
        self.sizes = {symbol: random.randint(2, 7) for symbol in SYMBOLS}
        self.numbers = np.random.default_rng(random.getrandbits(32))

    def child(self):
        return Builder(self.random, self.opset, self)

    def fresh_name(self):
        self.root.name_count += 1
        return f"v{self.root.name_count}"

    def model(self, nodes, inputs, outputs):
        used = set(reads(nodes))
        graph = helper.make_graph(
            nodes,
            "graph",
            [info for info in inputs if info.name in used],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            [tensor for name, tensor in self.root.constants.items() if name in used],
        )
        imports = {"": self.opset, "ai.onnx.ml": 3, "local": 1}
        return helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid(*entry) for entry in imports.items()],
            ir_version=IR_VERSION,
            functions=self.root.functions,
        )

    def finish(self):
        outputs = [name for node in self.nodes for name in node.output if name]
        model = self.model(self.nodes, self.inputs, outputs)
        if self.chance(0.2):  # Exporters spell constants in both ways.
            for tensor in model.graph.initializer:
                model.graph.node.insert(
                    0, helper.make_node("Constant", [], [tensor.name], value=tensor)
                )
            del model.graph.initializer[:]
        return model

    def step(self, recipe):
        """Applies a recipe, and gives the values that it returns; none if it does not work."""
        node_count, value_count = len(self.nodes), len(self.values)
        try:
            made = recipe(self)
            results = self.evaluate(self.nodes[node_count:], made)
        except Unsuitable:
            del self.nodes[node_count:], self.values[value_count:]
            return []
        self.values += results
        return results

    def evaluate(self, nodes, names):
        names = [names] if isinstance(names, str) else names
        used = set(reads(nodes))
        feeds = {value.name: value.data for value in self.values if value.name in used}
        model = self.model(nodes, [type_info(*entry) for entry in feeds.items()], names)
        try:
            results = Session(model).run(names, feeds)
        except Exception as error:
            raise Unsuitable from error
        arrays = [item for r in results for item in (r if isinstance(r, list) else [r])]
        if any(max((array.size, *array.shape)) > MOST_ELEMENTS for array in arrays):
            raise Unsuitable
        return [Value(*entry) for entry in zip(names, results)]

    # What recipes use.

    def op(self, op_type, *inputs, outputs=None, since=1, **attributes):
        """Adds a node. An input is a Value, a name, None, or a constant's contents."""
        if self.opset < since:
            raise Unsuitable
        names = [self.fresh_name() for _ in range(outputs or 1)]
        node = helper.make_node(op_type, [self.name_of(x) for x in inputs], names)
        node.domain = attributes.pop("domain", "")
        for name, value in attributes.items():
            if value is not None and not (isinstance(value, list) and not value):
                node.attribute.append(helper.make_attribute(name, value))
        self.nodes.append(node)
        return names if outputs else names[0]

    def name_of(self, operand):
        if operand is None or isinstance(operand, str | Value):
            return getattr(operand, "name", operand) or ""
        array = np.asarray(operand)
        if array.dtype == np.float64 and not isinstance(operand, np.ndarray | np.generic):
            array = array.astype(np.float32 if array.size else np.int64)
        name = self.fresh_name()
        self.root.constants[name] = numpy_helper.from_array(array, name)
        return name

    def listed(self, op_type, x, name, items, since, **attributes):
        """A node whose list is an attribute before opset `since`, and an input from then on."""
        if self.opset < since:
            return self.op(op_type, x, **{name: items}, **attributes)
        return self.op(op_type, x, items, **attributes)

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def one_of(self, *choices):
        return self.random.choice(choices)

    def between(self, low, high):
        if high < low:
            raise Unsuitable
        return self.random.randint(low, high)

    def axis(self, rank):
        return self.between(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank, least=1):
        chosen = self.random.sample(range(rank), self.between(least, rank))
        return [axis - rank if self.opset >= 11 and self.chance(0.3) else axis for axis in chosen]

    def weights(self, *shape, dtype="float32"):
        return random_array(self.numbers, shape, dtype)

    def new_input(self, shape, dtype="float32"):
        """A graph input. A size is a number, a symbol or a sum."""
        data = self.weights(*(evaluate(size, self.root.sizes) for size in shape), dtype=dtype)
        value = Value(self.fresh_name(), data)
        self.root.inputs.append(type_info(value.name, data, shape))
        self.values.append(value)
        return value

    def some_size(self):
        return self.one_of(*SYMBOLS) if self.chance(0.7) else self.between(1, 4)

    def input_like(self, shape, dtype="float32"):
        """An input of this shape here, which need not have it at other sizes."""
        if self.depth or (self.has_weights and self.chance(0.7)):
            return self.weights(*shape, dtype=dtype)
        sizes = [(label, evaluate(label, self.sizes)) for label in LABELS]
        names = [[label for label, n in sizes if n == size] + [size] for size in shape]
        return self.new_input([self.one_of(*choices) for choices in names], dtype)

    def pick(self, accept):
        """One of the suitable values, most often a recent one."""
        found = [value for value in self.values if accept(value.data)]
        if not found:
            raise Unsuitable
        return self.random.choice(found[-2:] if self.chance(0.6) else found)

    def new_weight(self, least, most, dtypes):
        shape = [self.between(1, 6) for _ in range(self.between(least, min(most, least + 2)))]
        data = self.weights(*shape, dtype=self.one_of(*dtypes))
        if data.dtype.kind == "i" and self.chance():
            data = np.asarray(data - 2)
        self.values.append(Value(self.name_of(data), data))
        return self.values[-1]

    def tensor(self, least=0, most=5, dtypes=("float32", "int64", "int32")):
        if self.root.has_weights and self.chance(0.3):
            return self.new_weight(least, most, dtypes)
        try:
            return self.pick(
                lambda x: (
                    isinstance(x, np.ndarray) and least <= x.ndim <= most and x.dtype in dtypes
                )
            )
        except Unsuitable:
            if self.depth:
                raise
            shape = [self.some_size() for _ in range(self.between(least, min(most, least + 2)))]
            return self.new_input(shape, dtypes[0])

    def floats(self, least=0, most=5):
        return self.tensor(least, most, ("float32",))

    def activation(self, least=0, most=5, dtypes=("float32",)):
        """Most often a tensor that is no constant, so that a pattern on it is not just folded."""
        if self.depth or self.chance(0.4):
            return self.tensor(least, most, dtypes)
        rank = self.between(least, min(most, least + 3))
        return self.new_input([self.some_size() for _ in range(rank)], self.one_of(*dtypes))

    def sequence(self):
        return self.pick(lambda x: isinstance(x, list))

    def size_of(self, x, axis):
        """The size of an axis, as a vector of one."""
        return self.op("Gather", self.op("Shape", x), [axis])

    def integer(self, low, high):
        """A vector of one integer in the range: a constant, or a computed value."""

        def fits(x):
            is_integer = isinstance(x, np.ndarray) and x.dtype == np.int64
            return is_integer and x.shape == (1,) and low <= x[0] <= high

        if self.chance(0.6) and any(fits(value.data) for value in self.values):
            return self.pick(fits)
        x = self.tensor()
        axes = [axis for axis, size in enumerate(x.shape) if low <= size <= high]
        if axes and self.chance():
            return self.size_of(x, self.random.choice(axes))
        return [self.between(low, high)]

    def vector(self, parts):
        """One tensor from vectors of one."""
        if all(isinstance(part, list) for part in parts):
            return [part[0] for part in parts]
        return self.op("Concat", *parts, axis=0)

    def scalar(self, vector):
        return self.listed("Squeeze", vector, "axes", [0], 13)

    def cast(self, x, dtype):
        return self.op("Cast", x, to=element_type(dtype))

    def filled(self, parts, dtype="float32", value=1):
        fill = numpy_helper.from_array(np.array([value], dtype))
        return self.op("ConstantOfShape", self.vector(parts), value=fill)

    def sizes_like(self, x, shape=None):
        """Vectors of one for `shape`, most often read from x where it has the same size."""
        return [
            self.size_of(x, axis)
            if axis < x.rank and x.shape[axis] == size and self.chance(0.8)
            else self.integer(size, size)
            for axis, size in enumerate(x.shape if shape is None else shape)
        ]

    def like(self, x, shape, dtype=None):
        """A tensor of this shape here. Its sizes may be tied to those of x, or not."""
        dtype = dtype or x.data.dtype
        if self.chance(0.8 if self.root.has_weights else 0.4):
            return self.input_like(shape, dtype)
        return self.filled(self.sizes_like(x, shape), dtype)
