#include "infer/element/ratio.h"

#include "base/integer.h"

#include <math.h>

enum {
    DEEPEST_REAL = 12,
    LARGEST_DENOMINATOR = 1024, /* Of a constant read as a ratio. */
    /* Two roundings move a ratio by under 2^(2-p) of itself. With its numerator this many bits
     * short of p, that is less than its distance to any other integer. */
    ROUNDING_BITS = 2,
    /* The root of an integer n is about 1/(8*sqrt(n)) from any half, and from any integer that it
     * is not. This many bits short of p, that is more than even `pow` may be off by. */
    ROOT_BITS = 5,
    MOST_ROUNDINGS = 15,
};

static uint8_t precision_of(DType dtype)
{
    return dtype == DTYPE_FLOAT64 ? 53 : dtype == DTYPE_FLOAT32 ? 24 : 0;
}

/* An operand as a ratio. A constant such as 0.6 is only near one, by a relative `error`. */
typedef struct {
    Element element;
    Expr numerator, denominator, magnitude;
    Expr divisor;          /* One that the operation in hand brings in. */
    RealAccuracy accuracy; /* REAL_CONSTANT for such a near one. */
    double error;
    uint8_t precision;
    int roundings;
    bool is_nearest, is_scaled;
    bool is_unlimited; /* It holds wherever its sources do. */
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
    Ratio ratio = {element,
                   real.numerator,
                   real.denominator,
                   real.magnitude,
                   .accuracy = real.accuracy,
                   .precision = real.precision,
                   .roundings = real.roundings,
                   .is_nearest = real.is_nearest};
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
            ratio.roundings = gap != 0;
            break;
        }
    }
    return ratio;
}

static Element make(Rule *rule, Ratio ratio, Element first, Element second)
{
    static const uint8_t spare_bits[] = {[REAL_EXACT] = 0,
                                         [REAL_ROUNDED] = ROUNDING_BITS,
                                         [REAL_ROUGH] = ROUNDING_BITS,
                                         [REAL_ABOVE] = ROUNDING_BITS,
                                         [REAL_BELOW] = ROUNDING_BITS,
                                         [REAL_ROOT] = ROOT_BITS};
    if (!ratio.numerator || !ratio.denominator || !ratio.precision ||
        ratio.roundings > MOST_ROUNDINGS)
        return ELEMENT_UNKNOWN;
    Real real = {.numerator = ratio.numerator,
                 .denominator = ratio.denominator,
                 .divisor = ratio.divisor,
                 .magnitude = ratio.magnitude,
                 .accuracy = ratio.accuracy,
                 .precision = ratio.precision,
                 .limit_bits = (uint8_t)(ratio.precision - spare_bits[ratio.accuracy]),
                 .roundings = (uint8_t)ratio.roundings,
                 .is_nearest = ratio.is_nearest,
                 .is_scaled = ratio.is_scaled};
    if (ratio.is_unlimited || ratio.accuracy == REAL_NEAR)
        real.limit_bits = 0;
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
    if (ratio.accuracy == REAL_ROOT)
        return ELEMENT_UNKNOWN;
    ratio.precision = precision_of(dtype);
    if (ratio.accuracy != REAL_EXACT) { /* The finer roundings together count as one. */
        ratio.accuracy = ratio.accuracy == REAL_ROUNDED ? REAL_ROUGH : REAL_NEAR;
        ratio.roundings = 2;
        ratio.is_nearest = false;
    }
    return make(rule, ratio, element, ELEMENT_UNKNOWN);
}

Expr real_to_integer(Rule *rule, Element element)
{
    double constant;
    if (element_as_float(rule->pool, element, &constant))
        return fabs(constant) < 0x1p63 ? expr_const(rule->sym, (int64_t)constant) : EXPR_UNKNOWN;
    Expr integer = real_rounded(rule, ROUND_TO_ZERO, element);
    return integer && real_rely_on(rule, element) ? integer : EXPR_UNKNOWN;
}

Expr real_round_away(Rule *rule, Element element)
{
    double constant;
    if (element_as_float(rule->pool, element, &constant))
        return real_to_integer(rule, element_of_float(rule->pool, round(constant)));
    Expr integer = element ? real_rounded(rule, ROUND_HALF_AWAY, element) : EXPR_UNKNOWN;
    return integer && real_rely_on(rule, element) ? integer : EXPR_UNKNOWN;
}

static bool is_never_negative(Sym *sym, Ratio x)
{
    return !x.magnitude && sym_holds(sym, expr_ge(sym, x.numerator, EXPR_ZERO));
}

static Element square_root(Rule *rule, DType dtype, Ratio x)
{
    if (x.accuracy != REAL_EXACT || x.denominator != EXPR_ONE || !is_never_negative(rule->sym, x))
        return ELEMENT_UNKNOWN;
    Ratio root = {.numerator = x.numerator, .denominator = EXPR_ONE, .accuracy = REAL_ROOT};
    root.precision = precision_of(dtype);
    Element result = make(rule, root, x.element, ELEMENT_UNKNOWN);
    Expr whole = expr_isqrt(rule->sym, x.numerator);
    if (result && expr_mul(rule->sym, whole, whole) == x.numerator)
        return make_integer(rule, whole, dtype, result, ELEMENT_UNKNOWN);
    return result;
}

Element real_unary(Rule *rule, UnaryOp op, DType dtype, Element element)
{
    static const Rounding roundings[] = {[UNARY_FLOOR] = ROUND_DOWN,
                                         [UNARY_CEIL] = ROUND_UP,
                                         [UNARY_TRUNC] = ROUND_TO_ZERO,
                                         [UNARY_ROUND] = ROUND_HALF_EVEN};
    double constant;
    if (element_as_float(rule->pool, element, &constant))
        return element_of_float(rule->pool, float_unary(op, dtype, constant));
    Ratio x = ratio_of(rule, element, dtype);
    if (op == UNARY_FLOOR || op == UNARY_CEIL || op == UNARY_TRUNC || op == UNARY_ROUND) {
        Ratio whole = {.numerator = real_rounded(rule, roundings[op], element),
                       .denominator = EXPR_ONE,
                       .accuracy = REAL_EXACT,
                       .precision = precision_of(dtype),
                       .is_unlimited = true};
        return make(rule, whole, element, ELEMENT_UNKNOWN);
    }
    if (op == UNARY_RECIPROCAL)
        return real_binary(rule, BINARY_DIV, dtype, element_of_float(rule->pool, 1), element);
    if (op == UNARY_SQRT)
        return square_root(rule, dtype, x);
    if ((op != UNARY_NEG && op != UNARY_ABS) || x.accuracy == REAL_ROOT)
        return ELEMENT_UNKNOWN;
    x.numerator = (op == UNARY_NEG ? expr_neg : expr_abs)(rule->sym, x.numerator);
    x.accuracy = x.accuracy > REAL_ROUGH ? REAL_NEAR : x.accuracy;
    return make(rule, x, element, ELEMENT_UNKNOWN);
}

/* The precision that bounds the errors of an operation on the two. */
static uint8_t least_precision(DType dtype, Ratio a, Ratio b)
{
    int64_t precision = precision_of(dtype);
    precision = a.accuracy == REAL_EXACT ? precision : int_min(precision, a.precision);
    return (uint8_t)(b.accuracy == REAL_EXACT ? precision : int_min(precision, b.precision));
}

static Expr magnitude_of(Sym *sym, Ratio x)
{
    return x.magnitude ? x.magnitude : expr_abs(sym, x.numerator);
}

/* How an exact value times a constant that is off by `error` relates to the ratio. At an integer,
 * an error under half a unit in the last place is rounded away. */
static RealAccuracy accuracy_with_error(Rule *rule, Ratio product, double error)
{
    if (fabs(error) < ldexp(0.999, -product.precision - 1))
        return REAL_ROUNDED;
    if (!is_never_negative(rule->sym, product))
        return REAL_NEAR;
    return error > 0 ? REAL_ABOVE : REAL_BELOW;
}

/* `a` is exact if either is. */
static RealAccuracy accuracy_of_product(Rule *rule, Ratio product, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    if (a.accuracy != REAL_EXACT)
        return REAL_NEAR;
    if (b.accuracy == REAL_CONSTANT)
        return accuracy_with_error(rule, product, b.error);
    if (b.accuracy == REAL_EXACT)
        return is_power_of_two(sym, product.denominator) ? REAL_EXACT : REAL_ROUNDED;
    bool is_shift = is_power_of_two(sym, a.numerator) && is_power_of_two(sym, a.denominator);
    return is_shift && b.accuracy == REAL_ROUNDED ? REAL_ROUNDED : REAL_NEAR;
}

/* Keeps numerators small, as in `37 * ((10*n + 1) / 370)`, so that the model holds further. */
static void cancel(Sym *sym, Ratio *above, Ratio *below)
{
    int64_t numerator;
    int64_t denominator;
    if (above->magnitude || below->magnitude)
        return;
    if (above->numerator == below->denominator) {
        above->numerator = below->denominator = EXPR_ONE;
    } else if (expr_as_const(sym, above->numerator, &numerator) &&
               expr_as_const(sym, below->denominator, &denominator) && numerator > 0) {
        int64_t shared = int_gcd(numerator, denominator);
        above->numerator = expr_const(sym, numerator / shared);
        below->denominator = expr_const(sym, denominator / shared);
    }
}

/* In a division, `b` is the reciprocal of the divisor. */
static Element multiply(Rule *rule, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    Ratio product = {.numerator = expr_mul(sym, a.numerator, b.numerator), .divisor = b.divisor};
    product.denominator = expr_mul(sym, a.denominator, b.denominator);
    product.precision = least_precision(dtype, a, b);
    if (a.accuracy != REAL_EXACT) {
        Ratio swapped = a;
        a = b;
        b = swapped;
    }
    product.accuracy = accuracy_of_product(rule, product, a, b);
    product.roundings = product.accuracy == REAL_EXACT ? 0 : a.roundings + b.roundings + 1;
    product.is_nearest = product.accuracy == REAL_ROUNDED && b.accuracy == REAL_EXACT;
    if (product.accuracy == REAL_NEAR) {
        product.is_scaled =
            a.accuracy == REAL_EXACT && b.is_nearest && b.precision == precision_of(dtype);
        cancel(sym, &a, &b);
        cancel(sym, &b, &a);
        product.numerator = expr_mul(sym, a.numerator, b.numerator);
        product.denominator = expr_mul(sym, a.denominator, b.denominator);
    }
    if (a.magnitude || b.magnitude) {
        product.magnitude = expr_mul(sym, magnitude_of(sym, a), magnitude_of(sym, b));
        if (!product.magnitude)
            return ELEMENT_UNKNOWN;
    }
    bool is_whole =
        product.accuracy == REAL_ROUNDED &&
        sym_holds(sym,
                  expr_eq(sym, expr_mod(sym, product.numerator, product.denominator), EXPR_ZERO));
    product.is_unlimited = is_whole && product.is_nearest;
    Element result = make(rule, product, a.element, b.element);
    if (!result || !is_whole)
        return result;
    return make_integer(rule, expr_floor_div(sym, product.numerator, product.denominator), dtype,
                        result, ELEMENT_UNKNOWN);
}

static Element divide(Rule *rule, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    if (b.magnitude || b.numerator == EXPR_ZERO)
        return ELEMENT_UNKNOWN;
    Ratio reciprocal = b;
    reciprocal.numerator = b.denominator;
    reciprocal.denominator = b.numerator;
    reciprocal.error = -b.error;
    reciprocal.is_nearest = false;
    if (b.accuracy != REAL_EXACT && b.accuracy != REAL_CONSTANT)
        reciprocal.accuracy = REAL_NEAR;
    if (sym_holds(sym, expr_gt(sym, b.numerator, EXPR_ZERO)))
        return multiply(rule, dtype, a, reciprocal);
    if (is_never_negative(sym, b)) {
        reciprocal.divisor = b.numerator;
        return multiply(rule, dtype, a, reciprocal);
    }
    if (!sym_holds(sym, expr_lt(sym, b.numerator, EXPR_ZERO)))
        return ELEMENT_UNKNOWN;
    reciprocal.numerator = expr_neg(sym, b.denominator);
    reciprocal.denominator = expr_neg(sym, b.numerator);
    return multiply(rule, dtype, a, reciprocal);
}

/* False if an expression grew too large. */
static bool to_common_denominator(Sym *sym, Ratio *a, Ratio *b)
{
    if (a->denominator == b->denominator)
        return true;
    Expr factors[] = {b->denominator, a->denominator};
    bool is_known = true;
    for (int i = 0; i < 2; i++) {
        Ratio *x = i ? b : a;
        x->numerator = expr_mul(sym, x->numerator, factors[i]);
        x->denominator = expr_mul(sym, x->denominator, factors[i]);
        if (x->magnitude) {
            x->magnitude = expr_mul(sym, x->magnitude, factors[i]);
            is_known &= x->magnitude != EXPR_UNKNOWN;
        }
    }
    return is_known && a->numerator && b->numerator && a->denominator;
}

/* Sums, comparisons and the like of exact operands: the integer operation. */
static Element combine_exact(Rule *rule, BinaryOp op, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    bool divides = op == BINARY_FLOOR_DIV || op == BINARY_MOD || op == BINARY_FMOD;
    if ((divides && !sym_holds(sym, expr_ne(sym, b.numerator, EXPR_ZERO))) ||
        !to_common_denominator(sym, &a, &b))
        return ELEMENT_UNKNOWN;
    Ratio result = {.accuracy = REAL_EXACT, .precision = precision_of(dtype)};
    result.numerator = element_binary(rule, op, DTYPE_INT64, a.numerator, b.numerator);
    result.denominator = op == BINARY_FLOOR_DIV ? EXPR_ONE : a.denominator;
    if (op >= BINARY_EQ)
        return real_rely_on(rule, a.element) && real_rely_on(rule, b.element) ? result.numerator
                                                                              : EXPR_UNKNOWN;
    return make(rule, result, a.element, b.element);
}

/* A sum in which some operand is inexact. */
static Element add(Rule *rule, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    if (!to_common_denominator(sym, &a, &b))
        return ELEMENT_UNKNOWN;
    Ratio sum = {.numerator = expr_add(sym, a.numerator, b.numerator), .accuracy = REAL_NEAR};
    sum.denominator = a.denominator;
    sum.precision = least_precision(dtype, a, b);
    sum.roundings = (uint8_t)(int_max(a.roundings, b.roundings) + 1);
    if (!is_never_negative(sym, a) || !is_never_negative(sym, b)) {
        sum.magnitude = expr_add(sym, magnitude_of(sym, a), magnitude_of(sym, b));
        if (!sum.magnitude)
            return ELEMENT_UNKNOWN;
    }
    Ratio *inexact = a.accuracy == REAL_EXACT ? &b : b.accuracy == REAL_EXACT ? &a : NULL;
    if (inexact && inexact->accuracy == REAL_ROUNDED) {
        /* The rounded operand's error counts against the finer denominator. */
        sum.accuracy = REAL_ROUGH;
        inexact->element = make(rule, *inexact, inexact->element, ELEMENT_UNKNOWN);
        if (!inexact->element)
            return ELEMENT_UNKNOWN;
    }
    return make(rule, sum, a.element, b.element);
}

/* The least or greatest of two, of which one is inexact. It is as near as the farther of them. */
static Element choose(Rule *rule, BinaryOp op, DType dtype, Ratio a, Ratio b)
{
    Sym *sym = rule->sym;
    if (!is_never_negative(sym, a) || !is_never_negative(sym, b))
        return ELEMENT_UNKNOWN;
    Ratio result = {.accuracy = REAL_NEAR, .precision = least_precision(dtype, a, b)};
    result.roundings = (uint8_t)int_max(a.roundings, b.roundings);
    Ratio x = a;
    Ratio y = b;
    if (a.numerator == b.numerator) {
        result.numerator = a.numerator;
        result.denominator =
            (op == BINARY_MIN ? expr_max : expr_min)(sym, a.denominator, b.denominator);
        result.is_nearest = a.is_nearest && b.is_nearest && a.precision == b.precision;
        result.accuracy = result.is_nearest ? REAL_ROUNDED : REAL_NEAR;
    } else if (!to_common_denominator(sym, &x, &y)) {
        return ELEMENT_UNKNOWN;
    } else if (a.denominator == b.denominator || expr_as_const(sym, x.denominator, &(int64_t){0})) {
        result.numerator = (op == BINARY_MIN ? expr_min : expr_max)(sym, x.numerator, y.numerator);
        result.denominator = x.denominator;
    } else {
        Expr is_first = (op == BINARY_MIN ? expr_le : expr_ge)(sym, x.numerator, y.numerator);
        result.numerator = expr_select(sym, is_first, a.numerator, b.numerator);
        result.denominator = expr_select(sym, is_first, a.denominator, b.denominator);
    }
    return make(rule, result, a.element, b.element);
}

static Element power(Rule *rule, DType dtype, Ratio base, Element exponent)
{
    double value;
    if (!element_as_float(rule->pool, exponent, &value))
        return ELEMENT_UNKNOWN;
    if (value == 0.5)
        return square_root(rule, dtype, base);
    return value == 2 && base.accuracy == REAL_EXACT ? multiply(rule, dtype, base, base)
                                                     : ELEMENT_UNKNOWN;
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
    if (!first.numerator || !second.numerator || first.accuracy == REAL_ROOT ||
        second.accuracy == REAL_ROOT || (op >= BINARY_AND && op <= BINARY_XOR))
        return ELEMENT_UNKNOWN;
    if (op == BINARY_MUL)
        return multiply(rule, dtype, first, second);
    if (op == BINARY_DIV)
        return divide(rule, dtype, first, second);
    if (op == BINARY_POW)
        return power(rule, dtype, first, b);
    if (first.accuracy == REAL_EXACT && second.accuracy == REAL_EXACT)
        return combine_exact(rule, op, dtype, first, second);
    if (op == BINARY_MIN || op == BINARY_MAX)
        return choose(rule, op, dtype, first, second);
    if (op == BINARY_SUB)
        second.numerator = expr_neg(rule->sym, second.numerator);
    return op == BINARY_ADD || op == BINARY_SUB ? add(rule, dtype, first, second) : ELEMENT_UNKNOWN;
}
