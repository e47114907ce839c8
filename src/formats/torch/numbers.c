#include "formats/torch/numbers.h"

#include "formats/torch/blocks.h"
#include "infer/math/slice.h"
#include "infer/value/merge.h"

#include <math.h>

Number number_of(const Abstract *value)
{
    if (value->kind != ABSTRACT_SCALAR)
        return (Number){0};
    return (Number){value->dtype, value->contents ? value->contents[0] : ELEMENT_UNKNOWN};
}

static Number operand(Rule *rule, size_t index)
{
    return number_of(rule_input(rule, index));
}

static Number converted(Rule *rule, Number number, DType dtype)
{
    bool is_known = number.dtype && dtype;
    return (Number){dtype, is_known ? element_cast(rule, number.element, number.dtype, dtype)
                                    : ELEMENT_UNKNOWN};
}

Expr torch_int(Rule *rule, size_t index, Expr otherwise)
{
    if (!rule_has_input(rule, index))
        return otherwise;
    Number number = number_of(abstract_without_choice(rule->pool, rule_input(rule, index)));
    return number.dtype == DTYPE_FLOAT64 ? EXPR_UNKNOWN : number.element;
}

void torch_set_number(Rule *rule, size_t index, Number number)
{
    const Type *type = model_value(rule->model, rule->node->outputs[index])->declared;
    if (type && type->kind == TYPE_SCALAR && type->dtype)
        number = converted(rule, number, type->dtype);
    if (number.dtype)
        rule_set_value(rule, index, abstract_scalar(rule->pool, number.dtype, number.element));
}

void torch_set_int(Rule *rule, Expr value)
{
    rule_set_value(rule, 0, abstract_scalar(rule->pool, DTYPE_INT64, value));
}

void torch_set_bool(Rule *rule, Expr condition)
{
    rule_set_value(rule, 0, abstract_scalar(rule->pool, DTYPE_BOOL, condition));
}

static DType computed_in(BinaryOp op, DType a, DType b)
{
    if (!a || !b)
        return DTYPE_UNKNOWN;
    if (op == BINARY_DIV || a == DTYPE_FLOAT64 || b == DTYPE_FLOAT64)
        return DTYPE_FLOAT64;
    bool is_logical = op == BINARY_AND || op == BINARY_OR || op == BINARY_XOR;
    return is_logical && a == DTYPE_BOOL && b == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
}

Number number_binary(Rule *rule, BinaryOp op, Number a, Number b)
{
    DType dtype = computed_in(op, a.dtype, b.dtype);
    Number result = {op >= BINARY_EQ ? DTYPE_BOOL : dtype, ELEMENT_UNKNOWN};
    if (dtype == DTYPE_INT64 && (op == BINARY_FLOOR_DIV || op == BINARY_MOD))
        rule_require(rule, expr_ne(rule->sym, b.element, EXPR_ZERO),
                     "the divisor must not be zero");
    if (dtype)
        result.element = element_binary(rule, op, dtype, converted(rule, a, dtype).element,
                                        converted(rule, b, dtype).element);
    return result;
}

static void infer_binary(Rule *rule)
{
    BinaryOp op = (BinaryOp)rule->op->variant;
    torch_set_number(rule, 0, number_binary(rule, op, operand(rule, 0), operand(rule, 1)));
}

/* Python's raises where TorchScript's `div` gives infinity. */
static void infer_true_division(Rule *rule)
{
    Number zero = {DTYPE_INT64, EXPR_ZERO};
    rule_require(rule, number_binary(rule, BINARY_NE, operand(rule, 1), zero).element,
                 "the divisor must not be zero");
    infer_binary(rule);
}

static void infer_divmod(Rule *rule)
{
    Number a = operand(rule, 0), b = operand(rule, 1);
    torch_set_number(rule, 0, number_binary(rule, BINARY_FLOOR_DIV, a, b));
    torch_set_number(rule, 1, number_binary(rule, BINARY_MOD, a, b));
}

static void infer_truncating_division(Rule *rule)
{
    Expr a = torch_int(rule, 0, EXPR_UNKNOWN), b = torch_int(rule, 1, EXPR_UNKNOWN);
    torch_set_int(rule, expr_trunc_div(rule->sym, a, b));
}

static void infer_power(Rule *rule)
{
    Number base = operand(rule, 0), exponent = operand(rule, 1);
    /* A negative power of an int is a float. */
    if (exponent.dtype == DTYPE_INT64 && sym_range(rule->sym, exponent.element).min < 0)
        base = converted(rule, base, DTYPE_FLOAT64);
    torch_set_number(rule, 0, number_binary(rule, BINARY_POW, base, exponent));
}

static void infer_shift(Rule *rule)
{
    int64_t bits;
    Number factor = {DTYPE_INT64, ELEMENT_UNKNOWN};
    if (expr_as_const(rule->sym, torch_int(rule, 1, EXPR_UNKNOWN), &bits) && bits >= 0 && bits < 63)
        factor.element = expr_const(rule->sym, (int64_t)1 << bits);
    torch_set_number(rule, 0,
                     number_binary(rule, (BinaryOp)rule->op->variant, operand(rule, 0), factor));
}

static Number unary(Rule *rule, UnaryOp op, DType dtype)
{
    Number number = converted(rule, operand(rule, 0), dtype);
    return (Number){dtype,
                    dtype ? element_unary(rule, op, dtype, number.element) : ELEMENT_UNKNOWN};
}

/* The operand's type, where a bool counts as an int. */
static DType arithmetic_type(Rule *rule)
{
    return computed_in(BINARY_ADD, operand(rule, 0).dtype, DTYPE_INT64);
}

static void infer_sign(Rule *rule)
{
    torch_set_number(rule, 0, unary(rule, (UnaryOp)rule->op->variant, arithmetic_type(rule)));
}

static void infer_rounding(Rule *rule)
{
    Number rounded = unary(rule, (UnaryOp)rule->op->variant, arithmetic_type(rule));
    torch_set_number(rule, 0, converted(rule, rounded, DTYPE_INT64));
}

static void infer_sqrt(Rule *rule)
{
    torch_set_number(rule, 0, unary(rule, UNARY_SQRT, DTYPE_FLOAT64));
}

static void infer_not(Rule *rule)
{
    torch_set_number(rule, 0, unary(rule, UNARY_NOT, DTYPE_BOOL));
}

static void infer_cast(Rule *rule)
{
    DType dtype = rule->op->variant ? (DType)rule->op->variant : arithmetic_type(rule);
    torch_set_number(rule, 0, converted(rule, operand(rule, 0), dtype));
}

enum { LOG, LOG2, LOG10, LOG1P, EXP, SIN, COS, TAN, TANH, ERF };

static void infer_function(Rule *rule)
{
    static double (*const functions[])(double) = {log, log2, log10, log1p, exp,
                                                  sin, cos,  tan,   tanh,  erf};
    Number number = converted(rule, operand(rule, 0), DTYPE_FLOAT64);
    double value;
    bool is_known = rule->input_count == 1 && element_as_float(rule->pool, number.element, &value);
    number.element = is_known ? element_of_float(rule->pool, functions[rule->op->variant](value))
                              : ELEMENT_UNKNOWN;
    torch_set_number(rule, 0, number);
}

static void infer_ite(Rule *rule)
{
    Number then = operand(rule, 1), otherwise = converted(rule, operand(rule, 2), then.dtype);
    if (then.dtype)
        then.element = element_select(rule, then.dtype, torch_truth(rule, rule_input(rule, 0)),
                                      then.element, otherwise.element);
    torch_set_number(rule, 0, then);
}

static void infer_sum(Rule *rule)
{
    const Abstract *first = rule_input(rule, 0);
    const Abstract *const *terms = first->items ? first->items : rule->inputs;
    Number sum = {DTYPE_INT64, EXPR_ZERO};
    for (uint32_t i = 0; i < (first->items ? first->count : rule->input_count); i++)
        sum = number_binary(rule, BINARY_ADD, sum, number_of(terms[i]));
    torch_set_number(rule, 0, sum);
}

static void infer_range_length(Rule *rule)
{
    torch_set_int(rule,
                  range_length(rule, torch_int(rule, 0, EXPR_UNKNOWN),
                               torch_int(rule, 1, EXPR_UNKNOWN), torch_int(rule, 2, EXPR_ONE)));
}

static void infer_derive_index(Rule *rule)
{
    Expr offset =
        expr_mul(rule->sym, torch_int(rule, 0, EXPR_UNKNOWN), torch_int(rule, 2, EXPR_UNKNOWN));
    torch_set_int(rule, expr_add(rule->sym, torch_int(rule, 1, EXPR_UNKNOWN), offset));
}

#define ROW(name, count, function, variant)                                                        \
    {                                                                                              \
        name, 0, {count, count}, {1, 1}, function, variant, RULE_UNCACHED, NULL                    \
    }

/* Under TorchScript's names and Python's. */
const OpRule torch_number_rules[] = {
    ROW("add", 2, infer_binary, BINARY_ADD),
    ROW("sub", 2, infer_binary, BINARY_SUB),
    ROW("mul", 2, infer_binary, BINARY_MUL),
    ROW("div", 2, infer_binary, BINARY_DIV),
    ROW("truediv", 2, infer_true_division, BINARY_DIV),
    ROW("floordiv", 2, infer_binary, BINARY_FLOOR_DIV),
    ROW("remainder", 2, infer_binary, BINARY_MOD),
    ROW("mod", 2, infer_binary, BINARY_MOD),
    ROW("fmod", 2, infer_binary, BINARY_FMOD),
    ROW("eq", 2, infer_binary, BINARY_EQ),
    ROW("ne", 2, infer_binary, BINARY_NE),
    ROW("lt", 2, infer_binary, BINARY_LT),
    ROW("le", 2, infer_binary, BINARY_LE),
    ROW("gt", 2, infer_binary, BINARY_GT),
    ROW("ge", 2, infer_binary, BINARY_GE),
    ROW("min", 2, infer_binary, BINARY_MIN),
    ROW("sym_min", 2, infer_binary, BINARY_MIN),
    ROW("max", 2, infer_binary, BINARY_MAX),
    ROW("sym_max", 2, infer_binary, BINARY_MAX),
    ROW("__and__", 2, infer_binary, BINARY_AND),
    ROW("and_", 2, infer_binary, BINARY_AND),
    ROW("__or__", 2, infer_binary, BINARY_OR),
    ROW("or_", 2, infer_binary, BINARY_OR),
    ROW("__xor__", 2, infer_binary, BINARY_XOR),
    ROW("xor", 2, infer_binary, BINARY_XOR),
    ROW("__lshift__", 2, infer_shift, BINARY_MUL),
    ROW("lshift", 2, infer_shift, BINARY_MUL),
    ROW("__rshift__", 2, infer_shift, BINARY_FLOOR_DIV),
    ROW("rshift", 2, infer_shift, BINARY_FLOOR_DIV),
    ROW("pow", 2, infer_power, 0),
    ROW("__round_to_zero_floordiv", 2, infer_truncating_division, 0),
    ROW("neg", 1, infer_sign, UNARY_NEG),
    ROW("abs", 1, infer_sign, UNARY_ABS),
    ROW("fabs", 1, infer_sign, UNARY_ABS),
    ROW("floor", 1, infer_rounding, UNARY_FLOOR),
    ROW("ceil", 1, infer_rounding, UNARY_CEIL),
    ROW("trunc", 1, infer_rounding, UNARY_TRUNC),
    ROW("round", 1, infer_rounding, UNARY_ROUND),
    ROW("sqrt", 1, infer_sqrt, 0),
    ROW("sym_sqrt", 1, infer_sqrt, 0),
    ROW("_sym_sqrt", 1, infer_sqrt, 0),
    ROW("__not__", 1, infer_not, 0),
    ROW("sym_not", 1, infer_not, 0),
    ROW("not_", 1, infer_not, 0),
    ROW("Int", 1, infer_cast, DTYPE_INT64),
    ROW("sym_int", 1, infer_cast, DTYPE_INT64),
    ROW("Float", 1, infer_cast, DTYPE_FLOAT64),
    ROW("sym_float", 1, infer_cast, DTYPE_FLOAT64),
    ROW("Bool", 1, infer_cast, DTYPE_BOOL),
    ROW("pos", 1, infer_cast, DTYPE_UNKNOWN),
    {"log", 0, {1, 2}, {1, 1}, infer_function, LOG, RULE_UNCACHED, NULL},
    ROW("log2", 1, infer_function, LOG2),
    ROW("log10", 1, infer_function, LOG10),
    ROW("log1p", 1, infer_function, LOG1P),
    ROW("exp", 1, infer_function, EXP),
    ROW("sin", 1, infer_function, SIN),
    ROW("cos", 1, infer_function, COS),
    ROW("tan", 1, infer_function, TAN),
    ROW("tanh", 1, infer_function, TANH),
    ROW("erf", 1, infer_function, ERF),
    ROW("sym_ite", 3, infer_ite, 0),
    ROW("__range_length", 3, infer_range_length, 0),
    ROW("__derive_index", 3, infer_derive_index, 0),
    {"sym_sum", 0, {1, MANY}, {1, 1}, infer_sum, 0, RULE_UNCACHED, NULL},
    {"divmod", 0, {2, 2}, {2, 2}, infer_divmod, 0, RULE_UNCACHED, NULL},
    {0},
};
