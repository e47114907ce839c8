#include "formats/onnx/onnx.h"

static const char *const reshaping[] = {"Flatten", "Identity",  "Reshape",
                                        "Squeeze", "Unsqueeze", NULL};

static const char *const elementwise[] = {
    "Abs",        "Acos",       "Acosh", "Add",         "And",        "Asin",
    "Asinh",      "Atan",       "Atanh", "BitShift",    "BitwiseAnd", "BitwiseNot",
    "BitwiseOr",  "BitwiseXor", "Cast",  "CastLike",    "Ceil",       "Celu",
    "Clip",       "Cos",        "Cosh",  "Div",         "Elu",        "Erf",
    "Exp",        "Floor",      "Gelu",  "HardSigmoid", "HardSwish",  "LeakyRelu",
    "Log",        "Max",        "Mean",  "Min",         "Mish",       "Mod",
    "Mul",        "Neg",        "Not",   "Or",          "Pow",        "PRelu",
    "Reciprocal", "Relu",       "Round", "Selu",        "Shrink",     "Sigmoid",
    "Sign",       "Sin",        "Sinh",  "Softplus",    "Softsign",   "Sqrt",
    "Sub",        "Sum",        "Swish", "Tan",         "Tanh",       "ThresholdedRelu",
    "Where",      "Xor",        NULL};

Storage onnx_storage(const Op *op)
{
    if (op->domain.size)
        return STORAGE_OWN;
    if (str_is(op->name, "Constant"))
        return STORAGE_CONSTANT;
    if (str_is_among(op->name, reshaping))
        return STORAGE_RESHAPE;
    return str_is_among(op->name, elementwise) ? STORAGE_ELEMENTWISE : STORAGE_OWN;
}
