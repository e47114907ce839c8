/* The part of typical.h that computes with typical elements. */
#include "infer/element/typical.h"

#include "infer/element/doubt.h"
#include "infer/element/float_image.h"
#include "infer/element/typical_symbols.h"

enum { HEAVIEST_TYPICAL = 120 };

/* A long expression becomes one symbol, or a chain of operators would double it again and again. */
static Expr shortened(Rule *rule, Expr typical)
{
    if (!typical || expr_weight(rule->sym, typical) <= HEAVIEST_TYPICAL)
        return typical;
    return typical_between(rule, typical_renamed(rule, typical), typical_renamed(rule, typical));
}

Expr typical_either(Rule *rule, Expr a, Expr b)
{
    if (!a || !b || a == b)
        return a == b ? a : EXPR_UNKNOWN;
    Expr takes_first = typical_within(rule, INTERVAL_BOOL, NO_VALUE);
    return shortened(rule, expr_select(rule->sym, takes_first, a, b));
}

static Expr simplified_where(Sym *sym, Expr expr, Expr condition)
{
    sym_push_scope(sym);
    Expr simple = sym_assume(sym, condition) ? sym_simplify(sym, expr) : expr;
    sym_pop_scope(sym);
    return simple ? simple : expr;
}

Expr typical_select(Rule *rule, Expr condition, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    if (!condition || !a || !b)
        return EXPR_UNKNOWN;
    condition = expr_ne(sym, condition, EXPR_ZERO);
    return shortened(rule, expr_select(sym, condition, simplified_where(sym, a, condition),
                                       simplified_where(sym, b, expr_not(sym, condition))));
}

/* Sizes are taken to stay far within 64 bits, as everywhere. Data need not. */
static bool may_pass_64_bits(Rule *rule, Expr value)
{
    Sym *sym = rule->sym;
    Interval range = sym_range(sym, value);
    if (range.min != INT64_MIN && range.max != INT64_MAX)
        return false;
    SymbolIdVec ids = {0};
    symbols_collect_with_bounds(sym, value, rule->scratch, &ids);
    bool has_size = false;
    for (uint32_t i = 0; i < ids.count; i++) {
        const Symbol *symbol = sym_symbol(sym, ids.items[i]);
        if (symbol->kind != SYMBOL_INPUT && symbol->range.min == INT64_MIN && !symbol->lower)
            return true;
        has_size |= !ledger_symbol(rule_ledger(rule), ids.items[i]).is_typical;
    }
    return !has_size;
}

/* The value as the type holds it. Where it may wrap around, it is anything. */
static Expr wrapped(Rule *rule, Expr value, DType dtype)
{
    Sym *sym = rule->sym;
    if (!value || dtype == DTYPE_BOOL)
        return expr_ne(sym, value, EXPR_ZERO);
    if (dtype == DTYPE_INT64)
        return may_pass_64_bits(rule, value) ? EXPR_UNKNOWN : shortened(rule, value);
    Interval range = dtype_range(dtype);
    Expr fits = expr_ge(sym, value, expr_const(sym, range.min));
    if (range.max != INT64_MAX)
        fits = expr_and(sym, fits, expr_le(sym, value, expr_const(sym, range.max)));
    if (sym_holds(sym, fits))
        return shortened(rule, value);
    return dtype == DTYPE_UINT64
               ? EXPR_UNKNOWN
               : shortened(rule, expr_select(sym, fits, value, typical_of_type(rule, dtype)));
}

Expr typical_sum(Rule *rule, const Abstract *tensor, Expr fewest, Expr count)
{
    Sym *sym = rule->sym;
    if (!rule_finds_doubts(rule) || dtype_family(tensor->dtype) != FAMILY_INTEGER)
        return EXPR_UNKNOWN;
    Expr low = typical_moved(rule, tensor);
    Expr high = typical_moved(rule, tensor);
    Expr least = expr_min(sym, expr_mul(sym, fewest, low), expr_mul(sym, count, low));
    Expr greatest = expr_max(sym, expr_mul(sym, fewest, high), expr_mul(sym, count, high));
    return wrapped(rule, typical_between(rule, least, greatest), tensor->dtype);
}

Expr typical_unary(Rule *rule, UnaryOp op, const Abstract *a)
{
    Expr element = typical_of(rule, a);
    if (!dtype_is_integral(a->dtype))
        return float_image_unary(rule, element, op, a->dtype);
    if (a->dtype == DTYPE_UINT64)
        return EXPR_UNKNOWN;
    DType exact = a->dtype == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    return wrapped(rule, element_unary(rule, op, exact, element), a->dtype);
}

/* Comparing with so large a number could be decided by MODERATE_ELEMENTS alone, and leave no trace.
 */
static bool is_immoderate(const Sym *sym, Expr expr)
{
    int64_t value;
    return expr_as_const(sym, expr, &value) &&
           (value <= MODERATE_ELEMENTS.min || value >= MODERATE_ELEMENTS.max);
}

static Expr divided(Rule *rule, BinaryOp op, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    if (!sym_holds(sym, expr_ne(sym, b, EXPR_ZERO)))
        return EXPR_UNKNOWN;
    return element_binary(rule, op, DTYPE_INT64, a, b);
}

static Expr combined(Rule *rule, BinaryOp op, DType dtype, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    if (op >= BINARY_DIV && op <= BINARY_FMOD)
        return divided(rule, op, a, b);
    if (op >= BINARY_EQ && (is_immoderate(sym, a) || is_immoderate(sym, b)))
        return EXPR_UNKNOWN;
    if (op == BINARY_AND && dtype != DTYPE_BOOL && sym_range(sym, b).min >= 0)
        return typical_between(rule, EXPR_ZERO, typical_renamed(rule, b));
    Expr result = element_binary(rule, op, dtype == DTYPE_BOOL ? dtype : DTYPE_INT64, a, b);
    if (op > BINARY_POW)
        return shortened(rule, result);
    Expr value = wrapped(rule, result, dtype);
    Expr condition;
    Expr arms[2];
    if (value || !result || !expr_as_select(sym, a, &condition, &arms[0], &arms[1]))
        return value;
    for (int i = 0; i < 2; i++) { /* Often only one arm can be so large. */
        arms[i] = combined(rule, op, dtype, arms[i], b);
        arms[i] = arms[i] ? arms[i] : typical_of_type(rule, dtype);
    }
    return expr_select(sym, condition, arms[0], arms[1]);
}

Expr typical_binary(Rule *rule, BinaryOp op, const Abstract *a, const Abstract *b)
{
    if (!rule_finds_doubts(rule) || a->dtype != b->dtype || a->dtype == DTYPE_UINT64)
        return EXPR_UNKNOWN;
    if (!dtype_is_integral(a->dtype))
        return float_image_binary(rule, op, a, b);
    return combined(rule, op, a->dtype, typical_of(rule, a), typical_of(rule, b));
}

Expr typical_cast(Rule *rule, const Abstract *from, DType to)
{
    Expr element = from->dtype == DTYPE_UINT64 ? EXPR_UNKNOWN : typical_of(rule, from);
    if (!element || from->dtype == to)
        return element;
    if (dtype_family(to) == FAMILY_FLOAT)
        return dtype_is_integral(from->dtype) ? float_image_of_integer(rule, element, to)
                                              : float_image_convert(rule, element, to);
    if (!dtype_is_integral(to) || (to == DTYPE_BOOL && !dtype_is_integral(from->dtype)))
        return EXPR_UNKNOWN;
    if (!dtype_is_integral(from->dtype))
        element = float_image_to_integer(rule, element);
    return to == DTYPE_INT64 ? element : wrapped(rule, element, to);
}

Expr typical_logarithm(Rule *rule, const Abstract *a)
{
    return float_image_logarithm(rule, a->typical, a->dtype);
}
