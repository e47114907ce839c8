#include "infer/element/ratio.h"

#include <math.h>

enum {
    DEEPEST_REAL = 12,
    LARGEST_DENOMINATOR = 1024, /* Of a constant read as a ratio. */
    /* Two roundings move a ratio by under 2^(2-p) of itself. With its numerator this many bits
     * short of p, that is less than its distance to any other integer. */
    ROUNDING_BITS = 2,
};

static uint8_t precision_of(DType dtype)
{
    return dtype == DTYPE_FLOAT64 ? 53 : dtype == DTYPE_FLOAT32 ? 24 : 0;
}

/* An operand as a ratio. A constant such as 0.6 is only near one, by a relative `error`. */
typedef struct {
    Element element;
    Expr numerator, denominator;
    RealAccuracy accuracy; /* REAL_CONSTANT for such a near one. */
    double error;
    uint8_t precision;
} Ratio;

static bool is_power_of_two(const Sym *sym, Expr expr)
{
    int64_t value;
    return expr_as_const(sym, expr, &value) && value > 0 && (value & (value - 1)) == 0;
}

/* The numerator is unknown if no short ratio is near. */
static Ratio ratio_of(Rule *rule, Element element, DType dtype)
{
    Real real = real_of(rule->pool, element);
    Ratio ratio = {element, real.numerator, real.denominator, real.accuracy, 0, real.precision};
    if (real.accuracy != REAL_CONSTANT)
        return ratio;
    ratio.precision = precision_of(dtype);
    for (int denominator = 1; denominator <= LARGEST_DENOMINATOR; denominator++) {
        double numerator = round(real.constant * denominator);
        double gap = fma(real.constant, denominator, -numerator);
        if (!(fabs(numerator) <= ldexp(1, ratio.precision)))
            break;
        if (fabs(gap) <= ldexp(fabs(numerator), -ratio.precision)) {
            ratio.numerator = expr_const(rule->sym, (int64_t)numerator);
            ratio.denominator = expr_const(rule->sym, denominator);
            ratio.accuracy = gap == 0 ? REAL_EXACT : REAL_CONSTANT;
            ratio.error = gap == 0 ? 0 : gap / numerator;
            break;
        }
    }
    return ratio;
}

static Element make(Rule *rule, Ratio ratio, Element first, Element second)
{
    if (!ratio.numerator || !ratio.denominator || !ratio.precision)
        return ELEMENT_UNKNOWN;
    Real real = {.numerator = ratio.numerator, .denominator = ratio.denominator};
    real.accuracy = ratio.accuracy;
    real.precision = ratio.precision;
    real.limit_bits =
        (uint8_t)(ratio.precision - (ratio.accuracy == REAL_EXACT ? 0 : ROUNDING_BITS));
    real.sources[0] = first;
    real.sources[1] = second;
    for (int i = 0; i < 2; i++)
        if (real.sources[i] && real_of(rule->pool, real.sources[i]).depth >= real.depth)
            real.depth = real_of(rule->pool, real.sources[i]).depth + 1;
    return real.depth <= DEEPEST_REAL ? real_intern(rule->pool, real) : ELEMENT_UNKNOWN;
}

static Element make_integer(Rule *rule, Expr value, DType dtype, Element first, Element second)
{
    Ratio ratio = {.numerator = value, .denominator = EXPR_ONE, .accuracy = REAL_EXACT};
    ratio.precision = precision_of(dtype);
    return make(rule, ratio, first, second);
}

/* Assumes the sizes up to which the model of this float holds. */
static bool rely_on(Rule *rule, Element element)
{
    if (!element || real_of(rule->pool, element).accuracy == REAL_CONSTANT)
        return true;
    Real real = real_of(rule->pool, element);
    return rely_on(rule, real.sources[0]) && rely_on(rule, real.sources[1]) &&
           rule_assume_magnitude(rule, real.numerator, (int64_t)1 << real.limit_bits);
}

Element real_from_integer(Rule *rule, Expr integer, DType dtype)
{
    int64_t value;
    if (!expr_as_const(rule->sym, integer, &value))
        return make_integer(rule, integer, dtype, ELEMENT_UNKNOWN, ELEMENT_UNKNOWN);
    double real = dtype == DTYPE_FLOAT32 ? (double)(float)value : (double)value;
    return element_of_float(rule->pool, float_round(real, dtype));
}

Element real_convert(Rule *rule, Element element, DType dtype)
{
    double constant;
    if (element_as_float(rule->pool, element, &constant))
        return element_of_float(rule->pool, float_round(constant, dtype));
    Ratio ratio = ratio_of(rule, element, dtype);
    if (precision_of(dtype) >= ratio.precision && ratio.accuracy != REAL_EXACT)
        return element;
    if (ratio.accuracy > REAL_ROUNDED)
        return ELEMENT_UNKNOWN;
    ratio.precision = precision_of(dtype);
    ratio.accuracy = ratio.accuracy == REAL_EXACT ? REAL_EXACT : REAL_ROUGH;
    return make(rule, ratio, element, ELEMENT_UNKNOWN);
}

static Expr rounded(Rule *rule, UnaryOp op, Ratio x)
{
    Sym *sym = rule->sym;
    if (op == UNARY_TRUNC && sym_holds(sym, expr_ge(sym, x.numerator, EXPR_ZERO)))
        op = UNARY_FLOOR;
    if ((x.accuracy == REAL_ABOVE && op != UNARY_FLOOR) ||
        (x.accuracy == REAL_BELOW && op != UNARY_CEIL))
        return EXPR_UNKNOWN;
    if (op == UNARY_FLOOR)
        return expr_floor_div(sym, x.numerator, x.denominator);
    if (op == UNARY_CEIL)
        return expr_ceil_div(sym, x.numerator, x.denominator);
    if (op == UNARY_TRUNC)
        return expr_trunc_div(sym, x.numerator, x.denominator);
    if (x.accuracy == REAL_ROUGH)
        return EXPR_UNKNOWN;
    /* Half up, less one at the ties that land on an odd number. */
    Expr shifted = expr_add(sym, expr_add(sym, x.numerator, x.numerator), x.denominator);
    Expr doubled = expr_add(sym, x.denominator, x.denominator);
    Expr is_odd_tie =
        expr_eq(sym, expr_mod(sym, shifted, expr_add(sym, doubled, doubled)), doubled);
    return expr_sub(sym, expr_floor_div(sym, shifted, doubled), is_odd_tie);
}

Expr real_to_integer(Rule *rule, Element element)
{
    double constant;
    if (element_as_float(rule->pool, element, &constant))
        return fabs(constant) < 0x1p63 ? expr_const(rule->sym, (int64_t)constant) : EXPR_UNKNOWN;
    Expr integer = rounded(rule, UNARY_TRUNC, ratio_of(rule, element, DTYPE_UNKNOWN));
    return integer && rely_on(rule, element) ? integer : EXPR_UNKNOWN;
}

Element real_unary(Rule *rule, UnaryOp op, DType dtype, Element element)
{
    double constant;
    if (element_as_float(rule->pool, element, &constant))
        return element_of_float(rule->pool, float_unary(op, dtype, constant));
    Ratio x = ratio_of(rule, element, dtype);
    if (op == UNARY_FLOOR || op == UNARY_CEIL || op == UNARY_TRUNC || op == UNARY_ROUND)
        return make_integer(rule, rounded(rule, op, x), dtype, element, ELEMENT_UNKNOWN);
    if (op == UNARY_RECIPROCAL)
        return real_binary(rule, BINARY_DIV, dtype, element_of_float(rule->pool, 1), element);
    if ((op != UNARY_NEG && op != UNARY_ABS) || x.accuracy > REAL_ROUGH)
        return ELEMENT_UNKNOWN;
    x.numerator = (op == UNARY_NEG ? expr_neg : expr_abs)(rule->sym, x.numerator);
    return make(rule, x, element, ELEMENT_UNKNOWN);
}

/* How an exact value times a constant that is off by `error` relates to the ratio. At an integer,
 * an error under half a unit in the last place is rounded away. */
static RealAccuracy accuracy_with_error(Rule *rule, Ratio product, double error)
{
    if (fabs(error) < ldexp(0.999, -product.precision - 1))
        return REAL_ROUNDED;
    if (!sym_holds(rule->sym, expr_ge(rule->sym, product.numerator, EXPR_ZERO)))
        return REAL_CONSTANT;
    return error > 0 ? REAL_ABOVE : REAL_BELOW;
}

/* `b` is the reciprocal of the divisor, in a division. */
static Element multiply(Rule *rule, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    Ratio product = {.numerator = expr_mul(sym, a.numerator, b.numerator)};
    product.denominator = expr_mul(sym, a.denominator, b.denominator);
    product.precision = precision_of(dtype);
    if (a.accuracy != REAL_EXACT) {
        Ratio swapped = a;
        a = b;
        b = swapped;
    }
    if (a.accuracy != REAL_EXACT)
        return ELEMENT_UNKNOWN;

    if (b.accuracy == REAL_CONSTANT) {
        product.accuracy = accuracy_with_error(rule, product, b.error);
    } else if (b.accuracy == REAL_EXACT) {
        product.accuracy = is_power_of_two(sym, product.denominator) ? REAL_EXACT : REAL_ROUNDED;
    } else if (b.accuracy == REAL_ROUNDED && is_power_of_two(sym, a.numerator) &&
               is_power_of_two(sym, a.denominator)) {
        product.accuracy = REAL_ROUNDED;
        product.precision = b.precision;
    }
    if (product.accuracy == REAL_CONSTANT)
        return ELEMENT_UNKNOWN;
    Element result = make(rule, product, a.element, b.element);
    if (result && product.accuracy == REAL_ROUNDED &&
        sym_holds(sym,
                  expr_eq(sym, expr_mod(sym, product.numerator, product.denominator), EXPR_ZERO)))
        return make_integer(rule, expr_floor_div(sym, product.numerator, product.denominator),
                            dtype, result, ELEMENT_UNKNOWN);
    return result;
}

static Element divide(Rule *rule, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    if (b.accuracy != REAL_EXACT && b.accuracy != REAL_CONSTANT)
        return ELEMENT_UNKNOWN;
    Ratio reciprocal = b;
    reciprocal.error = -b.error;
    if (sym_holds(sym, expr_gt(sym, b.numerator, EXPR_ZERO))) {
        reciprocal.numerator = b.denominator;
        reciprocal.denominator = b.numerator;
    } else if (sym_holds(sym, expr_lt(sym, b.numerator, EXPR_ZERO))) {
        reciprocal.numerator = expr_neg(sym, b.denominator);
        reciprocal.denominator = expr_neg(sym, b.numerator);
    } else {
        return ELEMENT_UNKNOWN;
    }
    return multiply(rule, dtype, a, reciprocal);
}

/* Sums, comparisons and the like: the integer operation, over a common denominator. */
static Element combine(Rule *rule, BinaryOp op, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    bool is_exact = a.accuracy == REAL_EXACT && b.accuracy == REAL_EXACT;
    bool is_shift = (op == BINARY_ADD || op == BINARY_SUB) &&
                    ((a.accuracy == REAL_EXACT && b.accuracy == REAL_ROUNDED) ||
                     (a.accuracy == REAL_ROUNDED && b.accuracy == REAL_EXACT));
    bool divides = op == BINARY_FLOOR_DIV || op == BINARY_MOD || op == BINARY_FMOD;
    if ((!is_exact && !is_shift) ||
        (divides && !sym_holds(sym, expr_ne(sym, b.numerator, EXPR_ZERO))))
        return ELEMENT_UNKNOWN;

    Ratio result = {.denominator = a.denominator, .accuracy = is_exact ? REAL_EXACT : REAL_ROUGH};
    result.precision = is_exact                    ? precision_of(dtype)
                       : a.precision < b.precision ? a.precision
                                                   : b.precision;
    if (a.denominator != b.denominator) {
        result.denominator = expr_mul(sym, a.denominator, b.denominator);
        a.numerator = expr_mul(sym, a.numerator, b.denominator);
        b.numerator = expr_mul(sym, b.numerator, a.denominator);
    }
    if (is_shift) { /* The rounded operand's error counts against the finer denominator. */
        Ratio *inexact = a.accuracy == REAL_ROUNDED ? &a : &b;
        inexact->denominator = result.denominator;
        inexact->element = make(rule, *inexact, inexact->element, ELEMENT_UNKNOWN);
        if (!inexact->element)
            return ELEMENT_UNKNOWN;
    }
    result.numerator = element_binary(rule, op, DTYPE_INT64, a.numerator, b.numerator);
    if (op >= BINARY_EQ)
        return rely_on(rule, a.element) && rely_on(rule, b.element) ? result.numerator
                                                                    : EXPR_UNKNOWN;
    if (op == BINARY_FLOOR_DIV)
        result.denominator = EXPR_ONE;
    return make(rule, result, a.element, b.element);
}

Element real_binary(Rule *rule, BinaryOp op, DType dtype, Element a, Element b)
{
    double x;
    double y;
    if (element_as_float(rule->pool, a, &x) && element_as_float(rule->pool, b, &y)) {
        double result = float_binary(op, dtype, x, y);
        if (op >= BINARY_EQ)
            return result > 0 ? EXPR_TRUE : EXPR_FALSE;
        return element_of_float(rule->pool, result);
    }
    Ratio first = ratio_of(rule, a, dtype);
    Ratio second = ratio_of(rule, b, dtype);
    if (!first.numerator || !second.numerator || (op >= BINARY_AND && op <= BINARY_XOR))
        return ELEMENT_UNKNOWN;
    if (op == BINARY_MUL)
        return multiply(rule, dtype, first, second);
    if (op == BINARY_DIV)
        return divide(rule, dtype, first, second);
    if (op == BINARY_POW) {
        bool is_square = element_as_float(rule->pool, b, &y) && y == 2;
        return is_square ? multiply(rule, dtype, first, first) : ELEMENT_UNKNOWN;
    }
    return combine(rule, op, dtype, first, second);
}
