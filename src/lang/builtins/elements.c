/* Arithmetic on the contents of small tensors, as a runtime would do it. */
#include "lang/eval.h"

#include "infer/element/element.h"
#include "infer/math/broadcast.h"
#include "infer/rule/shape.h"

static Object unknown_values(const Call *call)
{
    return object_uniform_list(call->eval, EXPR_UNKNOWN, UNKNOWN_OBJECT);
}

/* NULL unless its elements are known. */
static const Abstract *operand_at(const Call *call, size_t index)
{
    Object operand = call->args[index];
    if (object_is_number(operand))
        operand = number_as_tensor(call->eval, operand);
    const Abstract *tensor = object_as_tensor(call->eval, operand);
    return tensor->contents ? tensor : NULL;
}

static Object combine(const Call *call)
{
    static const char *const names[] = {"add", "sub", "mul", "div", "floor_div", "mod", "fmod",
                                        "pow", "min", "max", "and", "or",        "xor", "eq",
                                        "ne",  "lt",  "le",  "gt",  "ge",        NULL};
    Rule *rule = call->rule;
    int op = object_as_choice(call->eval, call->args[0], names);
    const Abstract *a = operand_at(call, 1), *b = operand_at(call, 2);
    DType dtype = object_as_dtype(call->eval, call->args[3]);
    if (op < 0 || !a || !b || !dtype)
        return unknown_values(call);
    Shape shape = shape_broadcast(rule, a->shape, b->shape);
    int count = shape_small_count(call->sym, shape);
    if (count < 0)
        return unknown_values(call);
    const Element *left = contents_broadcast(rule, a, shape);
    const Element *right = contents_broadcast(rule, b, shape);
    Element *elements = NEW_ARRAY(call->eval->arena, Element, (size_t)count);
    for (int i = 0; i < count; i++) {
        Element first = element_cast(rule, left[i], a->dtype, dtype);
        elements[i] = element_binary(rule, (BinaryOp)op, dtype, first,
                                     element_cast(rule, right[i], b->dtype, dtype));
    }
    return object_of_elements(call->eval, op >= BINARY_EQ ? DTYPE_BOOL : dtype, elements,
                              (size_t)count);
}

static Object apply(const Call *call)
{
    static const char *const names[] = {"neg",   "abs",   "not",  "sign",       "floor", "ceil",
                                        "trunc", "round", "sqrt", "reciprocal", NULL};
    int op = object_as_choice(call->eval, call->args[0], names);
    const Abstract *tensor = operand_at(call, 1);
    if (op < 0 || !tensor)
        return unknown_values(call);
    Element *elements = NEW_ARRAY(call->eval->arena, Element, tensor->count);
    for (uint32_t i = 0; i < tensor->count; i++)
        elements[i] = element_unary(call->rule, (UnaryOp)op, tensor->dtype, tensor->contents[i]);
    return object_of_elements(call->eval, tensor->dtype, elements, tensor->count);
}

static Object stretch(const Call *call)
{
    const Abstract *tensor = operand_at(call, 0);
    Shape shape = object_as_shape(call->eval, call->args[1]);
    int count = shape_small_count(call->sym, shape);
    if (!tensor || count < 0)
        return unknown_values(call);
    shape_require_broadcasts_to(call->rule, tensor->shape, shape);
    return object_of_elements(call->eval, tensor->dtype,
                              contents_broadcast(call->rule, tensor, shape), (size_t)count);
}

static Object cast(const Call *call)
{
    DType dtype = object_as_dtype(call->eval, call->args[1]);
    return object_of_element(call->eval, dtype,
                             object_as_element(call->eval, call->args[0], dtype));
}

const Builtin element_builtins[] = {
    {"combine(op: str, a, b, dtype: DType) -> list", combine, 0},
    {"apply(op: str, tensor) -> list", apply, 0},
    {"stretch(tensor, shape: Shape) -> list", stretch, 0},
    {"cast(x: number, dtype: DType) -> number", cast, 0},
    {0},
};
