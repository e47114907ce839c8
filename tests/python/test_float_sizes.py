"""Sizes that pass through floats: a formula must equal the float computation, rounding included."""

import itertools
import random

import numpy as np
import pytest
from onnx import TensorProto, helper

from support import (
    assert_agrees_with_runtime,
    broken,
    evaluate,
    grid,
    infer,
    make_model,
    parse_model,
)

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
UNARY["Sqrt"] = np.sqrt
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


def is_right(report, length, sizes, value):
    """Whether some values of the fresh symbols, within their limits, give that length."""
    fresh = {name: limits for name, limits in report["symbols"].items() if name not in sizes}
    if not fresh or evaluate(length, sizes) is not None:
        return evaluate(length, sizes) == value
    choices = []
    for limits in fresh.values():
        ends = [evaluate(limits[end], sizes) for end in ("min", "max")]
        if None in ends or ends[1] - ends[0] > 100:
            return True
        choices.append(range(ends[0], max(ends) + 1))
    guesses = (sizes | dict(zip(fresh, guess)) for guess in itertools.product(*choices))
    return any(
        evaluate(length, guess) == value or broken(report.assumes, guess) for guess in guesses
    )


def is_derived_and_right(steps, dtype):
    report = infer(chain_model(steps, dtype))
    (length,) = report.shape("y")
    sizes = [*range(130), *(2**bits - less for bits in range(8, 27) for less in range(12))]
    sizes = [n for n in sizes if not broken(report.assumes, {"n": n})]
    assert max(sizes) >= 64, (steps, report.assumes)
    with np.errstate(invalid="ignore"):
        values = compute(steps, dtype, sizes)
    for n, value in zip(sizes, values):
        assert is_right(report, length, {"n": n}, max(OFFSET + value, 0)), (steps, dtype, length, n)
    return all(evaluate(length, {"n": n}) is not None for n in sizes)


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
        [("Sqrt", None)],
        [("Sqrt", None), ("Ceil", None)],
        [("Sqrt", None), ("Round", None)],
        [("Add", 0.1), ("Div", 37), ("Mul", 37)],
        [("Mul", 0.5), ("Sub", 0.1), ("Round", None)],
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


def scaled_model(kind, scale, rounding):
    """`y` is as long as the width of `x` after scaling."""
    return f"""g (float[h, w] x) => (y) <{kind} side = {{640}}, {kind} most = {{1333}},
            int64 zero = {{0}}, int64 one = {{1}}> {{
        shape = Shape(x)  sides = Cast<to = {1 if kind == "float" else 11}>(shape)
        high = Gather(sides, zero)  wide = Gather(sides, one)
        by_high = Div(side, high)  by_wide = Div(side, wide)  by_most = Div(most, wide)
        scale = {scale}  scaled = Mul(wide, scale)  whole = {rounding}(scaled)
        size = Cast<to = 7>(whole)  y = Range(zero, size, one) }}"""


SCALES = {
    "Identity(by_high)": lambda h, w: 640 / h,
    "Min(by_high, by_wide)": lambda h, w: np.minimum(640 / h, 640 / w),
    "Max(by_high, by_wide)": lambda h, w: np.maximum(640 / h, 640 / w),
    "Min(by_high, by_most)": lambda h, w: np.minimum(640 / h, 1333 / w),
}


@pytest.mark.parametrize("rounding", ["Floor", "Ceil", "Round"])
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("kind", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_a_scale_that_keeps_the_aspect_ratio(kind, dtype, scale, rounding):
    report = infer(scaled_model(kind, scale, rounding))
    (length,) = report.shape("y")
    sides = [1, 2, 3, 7, 11, 41, 47, 48, 49, 55, 98, 107, 256, 480, 1280, 4031, 6553, 30001]
    for sizes in grid(h=sides, w=sides):
        assert not broken(report.assumes, sizes)
        high, wide = dtype(sizes["h"]), dtype(sizes["w"])
        value = int(UNARY[rounding](wide * SCALES[scale](high, wide)))
        assert is_right(report, length, sizes, value), (length, sizes)


def test_an_irregular_size_is_a_formula_where_that_is_sure_and_exact_once_pinned():
    model = scaled_model("double", "Identity(by_high)", "Floor").replace("640", "16")
    (length,) = infer(model).shape("y")
    assert [evaluate(length, {"h": h, "w": 49}) for h in (48, 49, 50)] == [16, None, 15]
    assert infer(model, "--dim", "h=49", "--dim", "w=49").shape("y") == [15]


@pytest.mark.parametrize("policy", ["not_larger", "not_smaller"])
def test_resize_keeps_the_aspect_ratio(policy):
    text = f"""g (float[h, w] x) => (y) <int64[2] box = {{16, 16}}> {{
        y = Resize<keep_aspect_ratio_policy = "{policy}">(x, , , box) }}"""
    runs = grid(h=[7, 16, 33], w=[9, 17, 40])
    assert_agrees_with_runtime(parse_model(text, opset=18), runs)


def test_a_batch_recovered_by_dividing_windows_is_exact():
    model = """g (float[b, n] x) => (y) <int64[1] zero = {0}, int64[1] one = {1}> {
        total = Size(x)  shape = Shape(x)  each = Gather(shape, one)
        a = Cast<to = 1>(total)  c = Cast<to = 1>(each)  ratio = Div(a, c)
        batch = Cast<to = 7>(ratio)  y = ConstantOfShape(batch) }"""
    assert infer(model).shape("y") == ["b"]
