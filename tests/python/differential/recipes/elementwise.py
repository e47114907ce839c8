"""Operators that work element by element, casts and quantization."""

import numpy as np

from .registry import recipe

FLOAT_FUNCTIONS = """
    Acos Acosh Asin Asinh Atan Atanh Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid HardSwish Hardmax
    IsInf IsNaN LeakyRelu Log LogSoftmax LpNormalization Mish Selu Shrink Sigmoid Sin Sinh Softmax
    Softplus Softsign Swish Tan Tanh ThresholdedRelu
"""


@recipe(3)
def unary(g):
    x = g.tensor()
    names = "Abs Neg Sign Identity Relu"
    if x.data.dtype == np.float32:
        names += " Floor Ceil Round Dropout" if g.chance() else FLOAT_FUNCTIONS
    elif g.chance(0.2):
        names = "BitwiseNot"
    return g.op(g.one_of(*names.split()), x)


@recipe(6)
def binary(g):
    x = g.tensor()
    shape = [1 if g.chance(0.3) else size for size in x.shape][g.one_of(0, 0, 1, 9) :]
    other = g.like(x, shape) if g.chance(0.6) else g.cast(g.integer(-3, 6), x.data.dtype)
    op = g.one_of("Add", "Sub", "Mul", "Min", "Max", "Less", "Equal", "Where", "Clip", "Div", "Sum")
    if g.chance(0.1):
        op = g.one_of("Mean", "PRelu", "GreaterOrEqual", "Pow")
    if op == "PRelu":
        return g.op(op, x, g.like(x, shape))
    if op == "Where":
        return g.op(op, g.op("Greater", x, other), x, other)
    if op in ("Clip", "Div"):
        return g.op(op, x, np.array(g.one_of(-2, 2, 3), x.data.dtype))
    return g.op(op, *g.random.sample([x, other], 2))


@recipe(2)
def convert(g):
    x = g.tensor(dtypes=("float32", "int64", "int32", "bool", "uint8", "int8"))
    if g.chance(0.1):
        return g.op("BitShift", g.cast(x, "uint8"), np.uint8(1), direction="RIGHT")
    if g.chance(0.2):
        return g.op("CastLike", x, g.tensor(), since=15)
    return g.cast(x, g.one_of("int64", "int32", "float32", "bool", "uint8", "int8"))


@recipe(1)
def quantized(g):
    x = g.floats(1)
    # ONNX Runtime leaves a product over an empty axis unwritten.
    wider = g.op("Pad", x, [0] * (2 * x.rank - 1) + [1])
    small, scale, zero = g.op("DynamicQuantizeLinear", wider, outputs=3)
    weight = g.weights(x.shape[-1] + 1, 3, dtype="uint8")
    way = g.between(0, 2)
    if way == 0:
        return g.op("MatMulInteger", small, weight)
    if way == 1:
        return g.op("QLinearMatMul", small, scale, zero, weight, scale, zero, scale, zero)
    return g.op("DequantizeLinear", g.op("QuantizeLinear", x, 0.1), 0.1)
