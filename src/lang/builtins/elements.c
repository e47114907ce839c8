/* Tensors whose elements are computed from those of others, as a runtime would compute them. */
#include "lang/builtins/operands.h"

#include "infer/math/arithmetic.h"
#include "infer/math/broadcast.h"
#include "infer/math/contents.h"
#include "infer/rule/shape.h"

/* In the order of BinaryOp. */
static const char *const binary_names[] = {"add", "sub", "mul", "div", "floor_div", "mod", "fmod",
                                           "pow", "min", "max", "and", "or",        "xor", "eq",
                                           "ne",  "lt",  "le",  "gt",  "ge",        NULL};

static const Abstract *operand_of(Eval *eval, Object operand)
{
    return object_as_tensor(eval,
                            object_is_number(operand) ? number_as_tensor(eval, operand) : operand);
}

const Abstract *operand_cast(Eval *eval, Object operand, DType dtype)
{
    const Abstract *source = operand_of(eval, operand);
    if (source->dtype == dtype)
        return source;
    Abstract draft = {ABSTRACT_TENSOR, dtype, .shape = source->shape};
    if (source->dtype && dtype)
        contents_cast(eval->rule, &draft, source);
    return abstract_intern(eval->rule->pool, &draft);
}

/* The variant asks for the list of a result's elements in place of the tensor. */
static Object result(const Call *call, const Abstract *draft)
{
    if (!call->variant)
        return object_tensor(call->eval, draft, 0);
    return draft->contents
               ? object_of_elements(call->eval, draft->dtype, draft->contents, draft->count)
               : object_uniform_list(call->eval, EXPR_UNKNOWN, UNKNOWN_OBJECT);
}

static Object binary(const Call *call)
{
    Eval *eval = call->eval;
    int op = object_as_choice(eval, call->args[0], binary_names);
    DType dtype = object_as_dtype(eval, call->args[3]);
    const Abstract *a = operand_of(eval, call->args[1]), *b = operand_of(eval, call->args[2]);
    if (call->variant && !(a->contents && b->contents))
        return result(call, a->contents ? b : a);
    Abstract draft = {ABSTRACT_TENSOR,
                      op < 0            ? DTYPE_UNKNOWN
                      : op >= BINARY_EQ ? DTYPE_BOOL
                                        : dtype,
                      .shape = shape_broadcast(call->rule, a->shape, b->shape)};
    if (op >= 0 && dtype)
        contents_binary(call->rule, &draft, (BinaryOp)op, operand_cast(eval, call->args[1], dtype),
                        operand_cast(eval, call->args[2], dtype));
    return result(call, &draft);
}

static Object unary(const Call *call)
{
    static const char *const names[] = {"neg",   "abs",   "not",  "sign",       "floor", "ceil",
                                        "trunc", "round", "sqrt", "reciprocal", NULL};
    int op = object_as_choice(call->eval, call->args[0], names);
    const Abstract *x = operand_of(call->eval, call->args[1]);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype, .shape = x->shape};
    if (op >= 0 && x->dtype)
        contents_unary(call->rule, &draft, (UnaryOp)op, x);
    return result(call, &draft);
}

static Object where(const Call *call)
{
    Rule *rule = call->rule;
    Abstract draft = {ABSTRACT_TENSOR, .dtype = object_as_dtype(call->eval, call->args[3])};
    const Abstract *condition = operand_cast(call->eval, call->args[0], DTYPE_BOOL);
    const Abstract *a = operand_cast(call->eval, call->args[1], draft.dtype);
    const Abstract *b = operand_cast(call->eval, call->args[2], draft.dtype);
    draft.shape =
        shape_broadcast(rule, shape_broadcast(rule, condition->shape, a->shape), b->shape);
    if (draft.dtype)
        contents_select(rule, &draft, condition, a, b);
    return result(call, &draft);
}

static Object reduction(const Call *call)
{
    static const char *const names[] = {"add", "mul", "min", "max", "and", "or", NULL};
    static const BinaryOp ops[] = {BINARY_ADD, BINARY_MUL, BINARY_MIN,
                                   BINARY_MAX, BINARY_AND, BINARY_OR};
    int op = object_as_choice(call->eval, call->args[3], names);
    const Abstract *x = operand_of(call->eval, call->args[0]);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype, .shape = reduced_shape(call)};
    AxisSet axes;
    if (op >= 0 && shape_has_rank(draft.shape) && axis_set_at(call, 1, x->shape, &axes))
        contents_reduce(call->rule, &draft, ops[op], x, axes);
    return result(call, &draft);
}

static Object running(const Call *call)
{
    static const char *const names[] = {"add", "mul", NULL};
    int op = object_as_choice(call->eval, call->args[2], names), axis;
    const Abstract *x = operand_of(call->eval, call->args[0]);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype, .shape = x->shape};
    if (axis_at(call, 1, x->shape, &axis) && op >= 0)
        contents_accumulate(call->rule, &draft, x,
                            (Accumulation){.op = op ? BINARY_MUL : BINARY_ADD, .axis = axis});
    return result(call, &draft);
}

static Object full(const Call *call)
{
    Shape shape = shape_at(call, 0);
    Abstract draft = {ABSTRACT_TENSOR, object_as_dtype(call->eval, call->args[2]),
                      .shape = shape_of_ints(call->rule, (Ints){shape.rank, shape.sizes})};
    contents_fill(call->rule, &draft, object_as_element(call->eval, call->args[1], draft.dtype));
    return result(call, &draft);
}

static Object progression(const Call *call)
{
    Expr count = int_at(call, 0);
    Abstract draft = {ABSTRACT_TENSOR, DTYPE_INT64,
                      .shape = shape_of_ints(call->rule, (Ints){1, &count})};
    contents_progression(call->rule, &draft, int_at(call, 1), int_at(call, 2));
    return result(call, &draft);
}

static Object expanded(const Call *call)
{
    const Abstract *x = operand_of(call->eval, call->args[0]);
    Shape shape = shape_at(call, 1);
    if (call->variant && !x->contents)
        return result(call, x);
    shape_require_broadcasts_to(call->rule, x->shape, shape);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype,
                      .shape = shape_of_ints(call->rule, (Ints){shape.rank, shape.sizes})};
    Element *contents = x->contents ? contents_attach(call->rule, &draft) : NULL;
    if (contents && draft.count)
        memcpy(contents, contents_broadcast(call->rule, x, shape), draft.count * sizeof(Element));
    extremes_keep(call->rule, &draft, x);
    return result(call, &draft);
}

static Object cast(const Call *call)
{
    DType dtype = object_as_dtype(call->eval, call->args[1]);
    return object_of_element(call->eval, dtype,
                             object_as_element(call->eval, call->args[0], dtype));
}

const Builtin element_builtins[] = {
    {"binary(op: str, a, b, dtype: DType) -> Tensor", binary, false},
    {"combine(op: str, a, b, dtype: DType) -> list", binary, true},
    {"unary(op: str, tensor) -> Tensor", unary, false},
    {"apply(op: str, tensor) -> list", unary, true},
    {"expanded(tensor, shape: Shape) -> Tensor", expanded, false},
    {"stretch(tensor, shape: Shape) -> list", expanded, true},
    {"where(condition, a, b, dtype: DType) -> Tensor", where, false},
    {"reduction(tensor: Tensor, axes: list[int] | None, keep: bool, op: str) -> Tensor", reduction,
     false},
    {"running(tensor: Tensor, axis: int, op: str) -> Tensor", running, false},
    {"full(shape: Shape, value: number, dtype: DType) -> Tensor", full, false},
    {"progression(count: int, start: int = 0, step: int = 1) -> Tensor", progression, false},
    {"cast(x: number, dtype: DType) -> number", cast, 0},
    {0},
};
