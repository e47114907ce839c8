"""Sizes that pass through floats: a formula must equal the float computation, rounding included."""

import random

import numpy as np
import pytest
from onnx import TensorProto, helper

from support import broken, evaluate, infer, make_model

CONSTANTS = [0.5, 2, 3, 7, 1.5, 0.6, 0.1, 0.3, 1.1, 1 / 3, 2 / 3, 0.75, 32, 100, 320, -1, -2.5]
BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Min": np.minimum,
    "Max": np.maximum,
}
UNARY = {"Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Neg": np.negative, "Abs": np.abs}
TYPES = {np.float32: TensorProto.FLOAT, np.float64: TensorProto.DOUBLE}
OFFSET = 1 << 40  # Keeps a negative result visible in the length of a Range.


def chain_model(steps, dtype):
    """`y` is as long as OFFSET plus the integer that the steps make of x's length."""
    nodes = [
        helper.make_node("Size", ["x"], ["size"]),
        helper.make_node("Cast", ["size"], ["v0"], to=TYPES[dtype]),
    ]
    constants = {"start": -OFFSET, "step": 1}
    for i, (op, operand) in enumerate(steps):
        inputs, attributes = [f"v{i}"], {}
        if op == "Cast":
            dtype = operand
            attributes = {"to": TYPES[dtype]}
        elif op in BINARY:
            constants[f"c{i}"] = dtype(operand)
            inputs.append(f"c{i}")
        nodes.append(helper.make_node(op, inputs, [f"v{i + 1}"], **attributes))
    nodes.append(helper.make_node("Cast", [f"v{len(steps)}"], ["limit"], to=TensorProto.INT64))
    nodes.append(helper.make_node("Range", ["start", "limit", "step"], ["y"]))
    return make_model(nodes, {"x": "[n]"}, ["y"], constants)


def compute(steps, dtype, sizes):
    values = np.array(sizes).astype(dtype)
    for op, operand in steps:
        if op == "Cast":
            values = values.astype(operand)
        elif op in BINARY:
            values = BINARY[op](values, values.dtype.type(operand))
        else:
            values = UNARY[op](values)
    return values.astype(np.int64).tolist()


def is_derived_and_right(steps, dtype):
    report = infer(chain_model(steps, dtype))
    (length,) = report.shape("y")
    if evaluate(length, {"n": 1}) is None:
        return False
    sizes = [*range(130), *(2**bits - less for bits in range(8, 27) for less in range(12))]
    sizes = [n for n in sizes if not broken(report.assumes, {"n": n})]
    assert len(report.assumes) <= 1 and max(sizes) >= 64, (steps, report.assumes)
    for n, value in zip(sizes, compute(steps, dtype, sizes)):
        assert evaluate(length, {"n": n}) == max(OFFSET + value, 0), (steps, dtype, length, n)
    return True


@pytest.mark.parametrize(
    "steps",
    [
        [("Mul", 0.5), ("Floor", None)],
        [("Div", 32), ("Ceil", None), ("Mul", 32)],
        [("Div", 3), ("Ceil", None)],
        [("Sub", 400), ("Div", 320), ("Floor", None), ("Add", 1)],
        [("Mul", 1.5), ("Round", None)],
        [("Div", 7), ("Add", 0.5), ("Floor", None)],
        [("Mul", 0.6)],
        [("Cast", np.float64), ("Div", 100), ("Neg", None)],
    ],
)
def test_what_exporters_write_has_a_formula(steps):
    assert is_derived_and_right(steps, np.float32)


def test_a_rounding_that_is_no_ratio_has_none():
    assert not is_derived_and_right([("Mul", 0.70710678)], np.float32)


def random_step(draw):
    op = draw.choice([*BINARY, "Mul", "Mul", "Div", "Div", *UNARY, "Cast"])
    return op, draw.choice(list(TYPES) if op == "Cast" else CONSTANTS)


def test_random_chains_are_right_or_unknown():
    draw = random.Random(0)
    derived = 0
    for _ in range(150):
        steps = [random_step(draw) for _ in range(draw.randint(1, 4))]
        derived += is_derived_and_right(steps, draw.choice(list(TYPES)))
    assert derived >= 50
