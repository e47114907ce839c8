#include "formats/caffe2/caffe2.h"

static const char *const reshaping[] = {"Alias",   "ExpandDims", "Flatten",      "FlattenToVec",
                                        "Reshape", "Squeeze",    "StopGradient", NULL};

static const char *const elementwise[] = {
    "Abs",         "Add",       "Cast",  "Clip",  "Div",     "Elu",      "Exp",      "Gelu",
    "HardSigmoid", "LeakyRelu", "Log",   "Logit", "Max",     "Min",      "Mul",      "Negative",
    "PRelu",       "Relu",      "Scale", "Selu",  "Sigmoid", "Softplus", "Softsign", "Sqr",
    "Sqrt",        "Sub",       "Sum",   "Swish", "Tanh",    NULL};

Storage caffe2_storage(const Op *op)
{
    if (op->overload.size) /* Of the init net. */
        return STORAGE_CONSTANT;
    if (str_is_among(op->name, reshaping))
        return STORAGE_RESHAPE;
    return str_is_among(op->name, elementwise) ? STORAGE_ELEMENTWISE : STORAGE_OWN;
}
