/* Integer and boolean elements, and the way to real.c for floats. */
#include "infer/element/ratio.h"

#include "infer/element/doubt.h"
#include "infer/rule/ledger.h"

#include <math.h>

enum { HIGHEST_POWER = 64, HIGHEST_SYMBOLIC_POWER = 4, SCALE_STEPS = 1 << 16 };

static bool is_float(DType dtype)
{
    return dtype_family(dtype) == FAMILY_FLOAT;
}

/* Whether an operand may be any 64-bit number, as the greatest of no elements is the least of all.
 * A promise limits the elements of inputs, and must not overlook that the rest can wrap around. */
static bool may_wrap_in_promised_run(Rule *rule, Expr value)
{
    Sym *sym = rule->sym;
    if (!rule_finds_doubts(rule))
        return false;
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, value, rule->scratch, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        const Symbol *symbol = sym_symbol(sym, ids.items[i]);
        ElementSymbol element = ledger_symbol(rule_ledger(rule), ids.items[i]);
        if (symbol->kind != SYMBOL_INPUT && !element.is_typical && element.input == NO_VALUE &&
            sym_range(sym, symbol->expr).min == INT64_MIN &&
            sym_range(sym, element.instance).min == INT64_MIN)
            return true;
    }
    return false;
}

/* The value as the type holds it, or unknown if it might wrap around. */
static Expr fit(Rule *rule, Expr value, DType dtype)
{
    Sym *sym = rule->sym;
    if (dtype == DTYPE_INT64 || value == EXPR_UNKNOWN)
        return value;
    if (dtype == DTYPE_BOOL)
        return expr_ne(sym, value, EXPR_ZERO);
    bool is_unsigned = dtype_is_unsigned(dtype);
    int bits = dtype_bits(dtype) - !is_unsigned;
    int64_t most = bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
    Interval range = sym_range(sym, value);
    if (range.min >= (is_unsigned ? 0 : -most - 1) && range.max <= most)
        return value;
    if (dtype_bits(dtype) < 32 || (is_unsigned && range.min < 0))
        return EXPR_UNKNOWN;
    return rule_assume_magnitude(rule, value, most) ? value : EXPR_UNKNOWN;
}

Element element_unary(Rule *rule, UnaryOp op, DType dtype, Element a)
{
    Sym *sym = rule->sym;
    if (a && is_float(dtype))
        return real_unary(rule, op, dtype, a);
    if (!a || !dtype_is_integral(dtype))
        return ELEMENT_UNKNOWN;
    if ((op == UNARY_NEG || op == UNARY_ABS) && may_wrap_in_promised_run(rule, a))
        return ELEMENT_UNKNOWN;
    switch (op) {
    case UNARY_NEG:
        return fit(rule, expr_neg(sym, a), dtype);
    case UNARY_ABS:
        return fit(rule, expr_abs(sym, a), dtype);
    case UNARY_NOT:
        return dtype == DTYPE_BOOL ? expr_not(sym, a)
                                   : fit(rule, expr_sub(sym, EXPR_SMALL(-1), a), dtype);
    case UNARY_SIGN:
        return expr_max(sym, EXPR_SMALL(-1), expr_min(sym, a, EXPR_ONE));
    case UNARY_FLOOR:
    case UNARY_CEIL:
    case UNARY_TRUNC:
    case UNARY_ROUND:
        return a;
    case UNARY_SQRT:
    case UNARY_RECIPROCAL:
        break;
    }
    return ELEMENT_UNKNOWN;
}

static Expr power(Sym *sym, Expr base, Expr exponent)
{
    int64_t count;
    int64_t value;
    int most = expr_as_const(sym, base, &value) ? HIGHEST_POWER : HIGHEST_SYMBOLIC_POWER;
    if (!expr_as_const(sym, exponent, &count) || count < 0 || count > most)
        return EXPR_UNKNOWN;
    Expr result = EXPR_ONE;
    while (count-- > 0)
        result = expr_mul(sym, result, base);
    /* Runtimes go through a double. */
    bool is_rounded = expr_as_const(sym, result, &value) && fabs((double)value) > 0x1p53;
    return is_rounded ? EXPR_UNKNOWN : result;
}

static Expr bitwise(Sym *sym, BinaryOp op, DType dtype, Expr a, Expr b)
{
    int64_t x;
    int64_t y;
    if (dtype == DTYPE_BOOL)
        return (op == BINARY_AND ? expr_and : op == BINARY_OR ? expr_or : expr_ne)(sym, a, b);
    if (!expr_as_const(sym, a, &x) || !expr_as_const(sym, b, &y))
        return EXPR_UNKNOWN;
    return expr_const(sym, op == BINARY_AND ? x & y : op == BINARY_OR ? x | y : x ^ y);
}

static Expr integer_division(Rule *rule, BinaryOp op, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    rule_require(rule, expr_ne(sym, b, EXPR_ZERO), "an integer divisor must not be 0");
    if (op == BINARY_DIV)
        return expr_trunc_div(sym, a, b);
    if (op == BINARY_FMOD)
        return expr_sub(sym, a, expr_mul(sym, b, expr_trunc_div(sym, a, b)));
    return (op == BINARY_MOD ? expr_mod : expr_floor_div)(sym, a, b);
}

Element element_binary(Rule *rule, BinaryOp op, DType dtype, Element a, Element b)
{
    static Expr (*const plain[])(Sym *, Expr, Expr) = {
        [BINARY_ADD] = expr_add, [BINARY_SUB] = expr_sub, [BINARY_MUL] = expr_mul,
        [BINARY_POW] = power,    [BINARY_MIN] = expr_min, [BINARY_MAX] = expr_max,
        [BINARY_EQ] = expr_eq,   [BINARY_NE] = expr_ne,   [BINARY_LT] = expr_lt,
        [BINARY_LE] = expr_le,   [BINARY_GT] = expr_gt,   [BINARY_GE] = expr_ge,
    };
    if (a && b && is_float(dtype))
        return real_binary(rule, op, dtype, a, b);
    if (!dtype_is_integral(dtype))
        return ELEMENT_UNKNOWN;
    if (op >= BINARY_AND && op <= BINARY_XOR)
        return bitwise(rule->sym, op, dtype, a, b);
    bool grows = op == BINARY_ADD || op == BINARY_SUB || op == BINARY_MUL || op == BINARY_POW;
    if (!a || !b ||
        (grows && (may_wrap_in_promised_run(rule, a) || may_wrap_in_promised_run(rule, b))))
        return ELEMENT_UNKNOWN;
    Expr result = plain[op] ? plain[op](rule->sym, a, b) : integer_division(rule, op, a, b);
    return op >= BINARY_EQ ? sym_simplify(rule->sym, result) : fit(rule, result, dtype);
}

Element element_select(Rule *rule, DType dtype, Expr condition, Element a, Element b)
{
    Proof proof = sym_prove(rule->sym, condition);
    if (a == b || proof != PROOF_UNKNOWN)
        return proof == PROOF_FALSE ? b : a;
    return dtype_is_integral(dtype) ? expr_select(rule->sym, condition, a, b) : ELEMENT_UNKNOWN;
}

Element element_cast(Rule *rule, Element element, DType from, DType to)
{
    if (from == to || element == ELEMENT_UNKNOWN)
        return element;
    if (dtype_is_integral(from) && dtype_is_integral(to))
        return fit(rule, element, to);
    if (dtype_is_integral(from) && is_float(to))
        return real_from_integer(rule, element, to);
    if (!is_float(from))
        return ELEMENT_UNKNOWN;
    if (to == DTYPE_BOOL)
        return real_binary(rule, BINARY_NE, from, element, element_of_float(rule->pool, 0));
    if (dtype_is_integral(to))
        return dtype_bits(to) < 8 ? ELEMENT_UNKNOWN : fit(rule, real_to_integer(rule, element), to);
    return is_float(to) ? real_convert(rule, element, to) : ELEMENT_UNKNOWN;
}

Expr element_scale_size(Rule *rule, Expr size, Element scale, DType dtype)
{
    Sym *sym = rule->sym;
    Element real_size = element_cast(rule, size, DTYPE_INT64, dtype);
    Element product = element_binary(rule, BINARY_MUL, dtype, real_size, scale);
    Expr exact =
        element_cast(rule, element_unary(rule, UNARY_FLOOR, dtype, product), dtype, DTYPE_INT64);
    if (exact)
        return exact;
    double factor;
    if (!element_as_float(rule->pool, scale, &factor) || factor <= 0 || factor > SCALE_STEPS)
        return rule_new_symbol(rule, scale ? SYMBOL_OPAQUE : SYMBOL_DATA, EXPR_ZERO, EXPR_UNKNOWN);

    /* Rounding the size and the product each moves it by 2^-24 of itself at most. */
    Expr bounds[2];
    for (int side = 0; side < 2; side++) {
        double steps = side ? ceil(factor * SCALE_STEPS * (1 + 0x1p-22))
                            : floor(factor * SCALE_STEPS * (1 - 0x1p-22));
        bounds[side] = expr_floor_div(sym, expr_mul(sym, size, expr_const(sym, (int64_t)steps)),
                                      expr_const(sym, SCALE_STEPS));
    }
    return rule_new_symbol(rule, SYMBOL_OPAQUE, bounds[0] ? bounds[0] : EXPR_ZERO, bounds[1]);
}
