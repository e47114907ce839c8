"""Arithmetic on sizes, and tensors made from them."""

import numpy as np
from onnx import numpy_helper

from ..builder import RANDOM_OPERATORS, element_type
from .registry import recipe


@recipe(8)
def integer_arithmetic(g):
    x = g.size_of(tensor := g.tensor(1), g.axis(tensor.rank))
    for _ in range(g.between(1, 3)):
        op = g.one_of("Add", "Sub", "Mul", "Div", "Mod", "Neg", "Abs", "Min", "Max", "Pow", "Sign")
        if op in ("Div", "Mod"):
            divisor = g.op("Add", g.op("Abs", g.integer(0, 4)), [1]) if g.chance(0.3) else None
            options = {"fmod": g.between(0, 1)} if op == "Mod" else {}
            x = g.op(op, x, divisor or [g.one_of(2, 3, 4, -2, -3)], **options)
        elif op in ("Neg", "Abs", "Sign"):
            x = g.op(op, x)
        elif op == "Pow":
            x = g.op(op, x, [g.between(0, 2)])
        else:
            x = g.op(op, *g.random.sample([x, g.integer(-4, 9)], 2))
    return x


@recipe(4)
def float_arithmetic(g):
    dtype = g.one_of("float32", "float32", "float64", "int32", "float16")
    x = g.cast(g.size_of(tensor := g.tensor(1), g.axis(tensor.rank)), dtype)
    for _ in range(g.between(1, 3)):
        constant = np.array([g.one_of(2, 3, 1.5, 7, -2, *(() if "i" in dtype else (0.1, 0.7)))])
        op = g.one_of("Mul", "Div", "Div", "Add", "Sub", "Max", "Floor", "Ceil", "Round", "Neg")
        if op in ("Floor", "Ceil", "Round", "Neg"):
            x = g.op(op, x)
        else:
            is_constant = op == "Div" or g.chance(0.7)
            x = g.op(
                op, x, constant.astype(dtype) if is_constant else g.cast(g.integer(0, 9), dtype)
            )
    return g.cast(x, "int64")


def condition(g):
    op = g.one_of("Equal", "Less", "Greater", *(("LessOrEqual",) if g.opset >= 12 else ()))
    x = g.op(op, g.size_of(tensor := g.tensor(1), g.axis(tensor.rank)), g.integer(0, 6))
    if g.chance(0.2):
        return g.op(g.one_of("And", "Or", "Xor"), x, condition(g))
    if g.chance(0.1):
        total = g.op("ReduceMax", g.floats(), keepdims=0)
        return g.op("Greater", total, 1.0)
    return g.op("Not", x) if g.chance(0.2) else x


@recipe(2)
def choose_integer(g):
    if g.chance(0.3):
        return g.cast(g.op("Reshape", condition(g), [1]), "int64")
    return g.op("Where", condition(g), g.integer(-3, 9), g.integer(-3, 9))


@recipe(4)
def measure(g):
    x = g.tensor()
    if g.chance(0.2):
        return g.op("Reshape", g.op("Size", x), [1])
    if g.opset >= 15 and g.chance(0.3):
        return g.op("Shape", x, start=g.between(-4, 2), end=g.between(-1, 6))
    return g.op("Shape", x)


@recipe(8)
def reveal(g):
    """Makes an element of an integer tensor a size, so that a false one shows."""
    x = g.pick(lambda x: isinstance(x, np.ndarray) and x.dtype.kind in "ib" and x.size)
    flat = g.cast(g.op("Reshape", x, [-1]), "int64")
    element = g.op("Gather", flat, [g.axis(min(x.data.size, g.one_of(2, 1000)))])
    return g.filled([g.op("Mod", element, [50]) if g.chance(0.3) else g.op("Abs", element)])


@recipe(5)
def count_up(g):
    start, limit = g.integer(-3, 9), g.integer(-3, 12)
    dtype = g.one_of("int64", "int64", "int64", "int32", "float32")
    step = np.array(g.one_of(1, 1, 2, 3, -1, -2, *((0.5, 0.3) if "f" in dtype else ())), dtype)
    return g.op("Range", *(g.cast(g.scalar(end), dtype) for end in (start, limit)), step)


@recipe(3)
def constants(g):
    if g.chance():
        sizes = [g.integer(0, 6) for _ in range(g.between(0, 3))]
        return g.filled(sizes, g.one_of("int64", "float32", "int32"), g.between(-2, 3))
    table = g.one_of(
        np.arange(g.between(3, 8)), np.arange(200)[None], g.weights(2, 3, dtype="int64")
    )
    return g.op("Constant", value=numpy_helper.from_array(table))


@recipe(3)
def vector_arithmetic(g):
    """Whole shapes at once, as in an exporter's `expand` and `pad`."""
    shape = g.op("Shape", x := g.tensor(1))
    way = g.between(0, 3)
    if way == 0:
        target = g.vector([g.integer(-1, 2) for _ in x.shape])
        return g.op("Where", g.op("Equal", target, [-1]), shape, target)
    if way == 1:
        pairs = g.op("Reshape", g.op("Concat", shape, g.op("Neg", shape), axis=0), [-1, 2])
        return g.op("Reshape", g.op("Transpose", pairs), [-1])
    if way == 2:
        return g.op("ScatterND", shape, [[g.axis(x.rank)]], g.integer(0, 5))
    op = g.one_of("BitwiseAnd", "BitwiseOr", "BitwiseXor")
    return g.op(op, shape, g.integer(-2, 7), since=18)


@recipe(2)
def root_or_ratio(g):
    dtype = g.one_of("float32", "float64")
    x, y = (g.cast(g.integer(1, 30), dtype) for _ in "xy")
    y = g.op("Max", y, np.ones(1, dtype))
    way = g.between(0, 3)
    if way == 0:
        x = g.op("Sqrt", g.op("Abs", g.one_of(x, g.op("Mul", x, y))))
    elif way == 1:
        x = g.op("Mul", x, g.op("Reciprocal", y))
    elif way == 2:
        x = g.op("Mul", g.op("Div", x, y), g.one_of(y, np.full(1, 3, dtype)))
    else:
        x = g.op("Pow", y, np.full(1, g.one_of(0.5, 2, -1), dtype))
    return g.cast(g.op(g.one_of("Floor", "Ceil", "Round", "Identity"), x), "int64")


@recipe(1)
def draw(g):
    op = g.one_of(*RANDOM_OPERATORS)
    if op == "Multinomial":
        noise = g.op(op, g.floats(2, 2), sample_size=g.between(1, 3))
    elif op in ("RandomUniform", "RandomNormal"):
        noise = g.op(op, shape=[g.between(0, 3), 2])
    else:
        noise = g.op(op, g.tensor(), dtype=element_type("float32"))
    return g.op("Shape", noise)
