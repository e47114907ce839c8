/* From a float that depends on sizes back to an integer.
 *
 * A ratio that is not whole is at least 1/denominator away from every integer. While the float's
 * error is less than that, both round alike. Where the ratio is whole, a float that was rounded
 * several times may lie on either side: in float64, 49 * (16 / 49) is just under 16. Such a size is
 * the formula wherever that is sure, and elsewhere a fresh symbol with tight bounds. */
#include "infer/element/ratio.h"

#include <float.h>
#include <math.h>

enum {
    MOST_DIVISORS_TRIED = 4096,
    /* Every later size would repeat a longer formula, so the symbol then stands alone. */
    HEAVIEST_IRREGULAR_SIZE = 48,
    SLACK = 1 << 19, /* No real is off by one part in this many. */
};

bool real_rely_on(Rule *rule, Element element)
{
    if (!element || real_of(rule->pool, element).accuracy == REAL_CONSTANT)
        return true;
    Real real = real_of(rule->pool, element);
    if (!real_rely_on(rule, real.sources[0]) || !real_rely_on(rule, real.sources[1]))
        return false;
    if (real.divisor && !rule_assume(rule, expr_gt(rule->sym, real.divisor, EXPR_ZERO),
                                     "a float divided by 0 is no size"))
        return false;
    return !real.limit_bits ||
           rule_assume_magnitude(rule, real.numerator, (int64_t)1 << real.limit_bits);
}

static Expr twice(Sym *sym, Expr expr)
{
    return expr_add(sym, expr, expr);
}

static Expr rounded_root(Sym *sym, Rounding rounding, Expr square)
{
    if (rounding == ROUND_DOWN || rounding == ROUND_TO_ZERO)
        return expr_isqrt(sym, square);
    if (rounding == ROUND_UP)
        return expr_select(
            sym, expr_gt(sym, square, EXPR_ZERO),
            expr_add(sym, expr_isqrt(sym, expr_sub(sym, square, EXPR_ONE)), EXPR_ONE), EXPR_ZERO);
    Expr doubled = expr_isqrt(sym, twice(sym, twice(sym, square)));
    return expr_floor_div(sym, expr_add(sym, doubled, EXPR_ONE), EXPR_SMALL(2));
}

/* EXPR_UNKNOWN unless the float rounds as its ratio does at every size. */
static Expr rounded_ratio(Sym *sym, Rounding rounding, Real x, bool is_never_negative)
{
    if (x.accuracy == REAL_NEAR || (x.accuracy == REAL_ABOVE && rounding != ROUND_DOWN) ||
        (x.accuracy == REAL_BELOW && rounding != ROUND_UP))
        return EXPR_UNKNOWN;
    if (rounding == ROUND_DOWN)
        return expr_floor_div(sym, x.numerator, x.denominator);
    if (rounding == ROUND_UP)
        return expr_ceil_div(sym, x.numerator, x.denominator);
    if (rounding == ROUND_TO_ZERO)
        return expr_trunc_div(sym, x.numerator, x.denominator);
    if (x.accuracy == REAL_ROUGH || (rounding == ROUND_HALF_AWAY && !is_never_negative))
        return EXPR_UNKNOWN;
    Expr shifted = expr_add(sym, twice(sym, x.numerator), x.denominator);
    Expr doubled = twice(sym, x.denominator);
    Expr half_up = expr_floor_div(sym, shifted, doubled);
    Expr is_odd_tie = expr_eq(sym, expr_mod(sym, shifted, twice(sym, doubled)), doubled);
    return rounding == ROUND_HALF_AWAY ? half_up : expr_sub(sym, half_up, is_odd_tie);
}

/* For `size * (constant / divisor)`: the divisors for which a whole product is sure to come out
 * whole, or off only on the side that the rounding takes back. The quotient's relative error must
 * be at most half of the smallest relative spacing of floats. */
static Expr has_harmless_quotient(Rule *rule, Rounding rounding, Real x)
{
    int64_t constant;
    if (!x.is_scaled || (rounding != ROUND_DOWN && rounding != ROUND_UP))
        return EXPR_FALSE;
    Real quotient = real_of(rule->pool, x.sources[1]);
    if (!expr_as_const(rule->sym, quotient.numerator, &constant) || constant < 1 ||
        !sym_holds(rule->sym, expr_ge(rule->sym, x.numerator, EXPR_ZERO)))
        return EXPR_FALSE;
    DType dtype = x.precision == DBL_MANT_DIG ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
    int divisor = 1;
    for (; divisor <= MOST_DIVISORS_TRIED; divisor++) {
        double dividend = (double)constant;
        double excess = fma(float_round(dividend / divisor, dtype), divisor, -dividend);
        if (ldexp(rounding == ROUND_DOWN ? -excess : excess, x.precision + 1) > dividend)
            break;
    }
    return expr_lt(rule->sym, quotient.denominator, expr_const(rule->sym, divisor));
}

/* What the floor of a float lies between, however large it is. */
static void floor_bounds(Sym *sym, Expr numerator, Expr denominator, bool is_negative, Expr *bounds)
{
    denominator = expr_mul(sym, denominator, EXPR_SMALL(SLACK));
    bounds[is_negative] =
        expr_floor_div(sym, expr_mul(sym, numerator, EXPR_SMALL(SLACK - 1)), denominator);
    bounds[!is_negative] =
        expr_floor_div(sym, expr_mul(sym, numerator, EXPR_SMALL(SLACK + 1)), denominator);
}

/* The condition under which the float is within half of 1/denominator of its ratio. It is assumed,
 * and so true, if that leaves the symbols a generous range. */
static Expr has_small_error(Rule *rule, Real x)
{
    Sym *sym = rule->sym;
    Expr magnitude = x.magnitude ? x.magnitude : expr_abs(sym, x.numerator);
    /* The last factor leaves room for the products of errors. */
    int64_t most = (int64_t)(ldexp(1, x.precision - 1) / fmax(x.roundings, 1) * 0.999);
    int64_t plain = (int64_t)1 << (63 - __builtin_clzll((uint64_t)most));
    if (magnitude && rule_limit_is_generous(rule, magnitude, plain) &&
        rule_assume_magnitude(rule, magnitude, plain))
        return EXPR_TRUE;
    return expr_le(sym, magnitude, expr_const(sym, most));
}

/* A size that is scaled to fit, as in `h * (640 / max(h, w))`, stays under the quotient's dividend.
 * Interval arithmetic does not show that, so it is worth stating. */
static Expr capped(Rule *rule, Rounding rounding, Real x, Expr upper)
{
    Sym *sym = rule->sym;
    Expr dividend = x.sources[1] ? real_of(rule->pool, x.sources[1]).numerator : EXPR_UNKNOWN;
    int64_t most = dividend && !x.magnitude ? sym_range(sym, dividend).max : INT64_MAX;
    if (most < 0 || most > SLACK / 4 || walk_options(rule->walk)->shapes_only ||
        !sym_holds(sym,
                   expr_le(sym, x.numerator, expr_mul(sym, x.denominator, expr_const(sym, most)))))
        return upper;
    return expr_min(sym, upper, expr_const(sym, most + (rounding == ROUND_UP)));
}

static Expr rounded_near(Rule *rule, Rounding rounding, Real x, bool has_positive_ratio,
                         bool is_never_negative)
{
    Sym *sym = rule->sym;
    Expr is_close = has_small_error(rule, x);
    if (is_close != EXPR_TRUE && (x.magnitude || !has_positive_ratio))
        return EXPR_UNKNOWN;
    Expr is_harmless = has_harmless_quotient(rule, rounding, x);
    /* Each rounding is a floor: of the ratio, of its negation, or of the ratio plus a half. */
    Expr numerator = rounding == ROUND_UP ? expr_neg(sym, x.numerator) : x.numerator;
    Expr denominator = x.denominator;
    if (rounding == ROUND_HALF_EVEN || rounding == ROUND_HALF_AWAY) {
        numerator = expr_add(sym, twice(sym, numerator), denominator);
        denominator = twice(sym, denominator);
    }
    Expr is_fraction = expr_ne(sym, expr_mod(sym, numerator, denominator), EXPR_ZERO);
    Expr is_sure = expr_and(sym, is_close, expr_or(sym, is_harmless, is_fraction));
    Expr formula = expr_floor_div(sym, numerator, denominator);
    Expr bounds[] = {expr_sub(sym, formula, EXPR_ONE), formula};
    if (is_close != EXPR_TRUE)
        floor_bounds(sym, numerator, denominator, rounding == ROUND_UP, bounds);
    if (rounding == ROUND_UP) {
        Expr upper = expr_neg(sym, bounds[0]);
        bounds[0] = expr_neg(sym, bounds[1]);
        bounds[1] = upper;
        formula = expr_ceil_div(sym, x.numerator, x.denominator);
    }
    if (!is_sure || !formula || !bounds[0] || !bounds[1])
        return EXPR_UNKNOWN;
    if (is_sure == EXPR_TRUE ||
        (expr_as_const(sym, denominator, &(int64_t){0}) && sym_holds(sym, is_sure)))
        return formula;
    if (is_never_negative)
        bounds[0] = expr_max(sym, bounds[0], EXPR_ZERO);
    Expr symbol = rule_loose_symbol(rule, bounds[0], capped(rule, rounding, x, bounds[1]));
    Expr size = expr_select(sym, is_sure, formula, symbol);
    return size && expr_weight(sym, size) <= HEAVIEST_IRREGULAR_SIZE ? size : symbol;
}

Expr real_rounded(Rule *rule, Rounding rounding, Element element)
{
    Sym *sym = rule->sym;
    Real x = real_of(rule->pool, element);
    if (x.accuracy == REAL_ROOT)
        return rounded_root(sym, rounding, x.numerator);
    bool is_cut = rounding == ROUND_TO_ZERO;
    bool has_positive_ratio =
        (is_cut || x.accuracy > REAL_ROUNDED || rounding == ROUND_HALF_AWAY) &&
        sym_holds(sym, expr_ge(sym, x.numerator, EXPR_ZERO));
    rounding = is_cut && has_positive_ratio ? ROUND_DOWN : rounding;
    Expr regular = rounded_ratio(sym, rounding, x, has_positive_ratio);
    if (regular || rounding == ROUND_TO_ZERO || !real_rely_on(rule, element))
        return regular;
    /* Where the ratio is 0 the float may be just under it, but only its floor is then -1. */
    bool is_never_negative =
        has_positive_ratio && (!x.magnitude || is_cut || rounding != ROUND_DOWN);
    return rounded_near(rule, rounding, x, has_positive_ratio, is_never_negative);
}
