#include "formats/torch/storage.h"

#include "formats/torch/effects.h"

static const char *const constant[] = {"Constant", "GetAttr", NULL};
static const char *const packing[] = {"ListConstruct", "TupleConstruct", NULL};
static const char *const unpacking[] = {"ListUnpack", "TupleUnpack", NULL};
static const char *const appending[] = {"append", "extend", "insert", "_set_item", NULL};

static const char *const reshaping[] = {
    "alias",   "contiguous", "detach",    "flatten", "ravel",   "reshape",      "reshape_as",
    "squeeze", "unflatten",  "unsqueeze", "view",    "view_as", "_unsafe_view", NULL};

static const char *const viewing[] = {
    "as_strided", "broadcast_to", "chunk",     "diagonal",         "expand",   "expand_as",
    "moveaxis",   "movedim",      "mT",        "narrow",           "numpy_T",  "permute",
    "select",     "slice",        "split",     "split_with_sizes", "swapaxes", "swapdims",
    "t",          "tensor_split", "transpose", "unbind",           "unfold",   NULL};

static const char *const elementwise[] = {
    "abs",         "add",         "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor",
    "ceil",        "clamp",       "clamp_max",   "clamp_min",   "copy",       "cos",
    "div",         "elu",         "erf",         "exp",         "fill",       "floor",
    "gelu",        "hardsigmoid", "hardswish",   "hardtanh",    "leaky_relu", "log",
    "logical_and", "logical_not", "logical_or",  "masked_fill", "maximum",    "minimum",
    "mish",        "mul",         "neg",         "pow",         "reciprocal", "relu",
    "relu6",       "round",       "rsqrt",       "rsub",        "sigmoid",    "sign",
    "silu",        "sin",         "softplus",    "sqrt",        "square",     "sub",
    "tanh",        "where",       "zero",        NULL};

static Storage tensor_storage(Str name)
{
    if (str_is_among(name, reshaping))
        return STORAGE_RESHAPE;
    if (str_is_among(name, viewing))
        return STORAGE_VIEW;
    if (str_is_among(name, elementwise))
        return STORAGE_ELEMENTWISE;
    bool is_twin = str_ends_with(name, STR("_")) &&
                   str_is_among(str_slice(name, 0, name.size - 1), elementwise);
    return is_twin ? STORAGE_MUTATE : STORAGE_OWN;
}

Storage torch_storage(const Op *op)
{
    if (!torch_is_own_domain(op->domain))
        return STORAGE_OWN;
    if (str_is_among(op->name, constant))
        return STORAGE_CONSTANT;
    if (str_is_among(op->name, packing))
        return STORAGE_PACK;
    if (str_is_among(op->name, unpacking))
        return STORAGE_UNPACK;
    if (str_is_among(op->name, appending))
        return STORAGE_APPEND;
    if (str_is(op->overload, "list"))
        return str_ends_with(op->name, STR("_")) ? STORAGE_APPEND : STORAGE_OWN;
    return tensor_storage(op->name);
}
