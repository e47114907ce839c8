/* Floor division and remainder. */
#include "sym/build/parts.h"

#include <assert.h>
#include <stdlib.h>

static Expr divide_by_constant(Sym *sym, Expr a, int64_t divisor);

/* (x // k + rest) // d is (x + k*rest) // (k*d). */
static Expr collapse_nested(Sym *sym, Expr a, int64_t divisor)
{
    Affine affine = affine_of(sym, a);
    Terms terms = terms_of(sym, &affine.core);
    for (size_t i = 0; i < terms.count; i++) {
        const Form *inner = form_of(sym, terms.monomials[i]);
        int64_t sign = affine.scale * terms.coefficients[i];
        int64_t product;
        if (inner->kind != FORM_DIV || inner->constant == 1 || llabs(sign) != 1 ||
            !int_mul(inner->constant, divisor, &product))
            continue;
        Poly poly;
        poly_init(&poly, sym, EXPR_ZERO);
        poly_add(&poly, a, inner->constant);
        poly_add(&poly, terms.monomials[i], -sign * inner->constant);
        poly_add(&poly, inner->operands[0], sign);
        poly_add_term(&poly, EXPR_ONE, sign < 0 ? inner->constant - 1 : 0);
        Expr numerator = poly_finish(&poly);
        if (form_of(sym, affine_of(sym, numerator).core)->depth <=
            form_of(sym, affine.core)->depth + 1)
            return divide_by_constant(sym, numerator, product);
    }
    return EXPR_UNKNOWN;
}

/* If the product of two nested divisors passes 64 bits, the quotient of a 64-bit symbol has at most
 * two values. Saying so ends the growth of a size that is halved again and again. */
static Expr exhausted_quotient(Sym *sym, Affine a, int64_t divisor)
{
    const Form *inner = form_of(sym, a.core);
    if (!sym->has_64_bit_symbols || inner->kind != FORM_DIV || a.scale != 1)
        return EXPR_UNKNOWN;
    Wide product = (Wide)inner->constant * divisor;
    Affine numerator = affine_of(sym, inner->operands[0]);
    if (wide_fits(product) || numerator.scale != 1 || kind_of(sym, numerator.core) != FORM_SYMBOL ||
        sym_range(sym, numerator.core).min < 0)
        return EXPR_UNKNOWN;
    Wide at_zero = wide_floor_div(a.offset, divisor);
    Wide last_below =
        product - 1 - numerator.offset - (Wide)inner->constant * wide_mod(a.offset, divisor);
    if (last_below >= INT64_MAX)
        return expr_const(sym, (int64_t)at_zero);
    Expr excess = expr_affine(sym, numerator.core, 1, -last_below);
    Expr step = expr_min(sym, expr_max(sym, excess, EXPR_ZERO), EXPR_ONE);
    return expr_affine(sym, step, 1, at_zero);
}

/* Division keeps order, so max(0, n) // 2 is max(0, n // 2), where further steps can collapse. */
static Expr divide_clamp(Sym *sym, Affine a, int64_t divisor)
{
    const Form *clamp = form_of(sym, a.core);
    if (!kind_is_extremum(clamp->kind) || clamp->count != 2 ||
        kind_of(sym, clamp->operands[1]) != FORM_CONSTANT)
        return EXPR_UNKNOWN;
    Expr parts[2];
    for (size_t i = 0; i < 2; i++)
        parts[i] = divide_by_constant(sym, expr_affine(sym, clamp->operands[i], a.scale, a.offset),
                                      divisor);
    return expr_extremum(sym, clamp->kind, parts, 2);
}

/* The scale is positive and coprime to the divisor, which divides no coefficient. */
static Expr division_atom(Sym *sym, Affine a, int64_t divisor)
{
    /* Of the offsets that give the same quotient, take the one that makes the division exact. */
    Wide offset = a.offset;
    Congruence known = expr_estimate(sym, a.core).congruence;
    if (known.modulus > 1)
        offset -= wide_mod((Wide)a.scale * known.residue + offset, int_gcd(known.modulus, divisor));

    Affine reduced = {a.core, a.scale, wide_mod(offset, divisor)};
    Expr numerator = expr_affine(sym, a.core, a.scale, reduced.offset);
    if (numerator == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    Expr result = divide_clamp(sym, a, divisor);
    if (result == EXPR_UNKNOWN)
        result = exhausted_quotient(sym, a, divisor);
    if (result != EXPR_UNKNOWN)
        return result;
    if (expr_has(sym, numerator, HAS_DIV))
        result = collapse_nested(sym, numerator, divisor);
    if (result == EXPR_UNKNOWN)
        result = expr_settle(sym, form_of_one(sym, FORM_DIV, numerator, divisor));
    return expr_affine(sym, result, 1, wide_floor_div(offset, divisor));
}

/* The terms of `a` that `divisor` divides, divided. */
static Expr whole_part(Sym *sym, Affine a, int64_t divisor)
{
    Poly whole;
    poly_init(&whole, sym, EXPR_ZERO);
    Terms terms = terms_of(sym, &a.core);
    for (size_t i = 0; i < terms.count; i++)
        if (terms.coefficients[i] % divisor == 0)
            poly_add_term(&whole, terms.monomials[i], a.scale * (terms.coefficients[i] / divisor));
    return poly_finish(&whole);
}

static Expr divide_by_constant(Sym *sym, Expr a, int64_t divisor)
{
    assert(divisor > 0);
    if (a == EXPR_UNKNOWN || divisor == 1)
        return a;
    Affine affine = affine_of(sym, a);
    if (affine.scale == 0)
        return expr_const(sym, int_floor_div(affine.offset, divisor));
    if (affine.scale < 0) {
        Expr negated = expr_affine(sym, a, -1, divisor - 1);
        return expr_neg(sym, divide_by_constant(sym, negated, divisor));
    }
    int64_t common = int_gcd(affine.scale, divisor);
    affine = (Affine){affine.core, affine.scale / common, int_floor_div(affine.offset, common)};
    divisor /= common;
    assert(divisor > 0);
    if (divisor == 1)
        return expr_affine(sym, affine.core, affine.scale, affine.offset);
    if (kind_of(sym, affine.core) != FORM_SUM)
        return division_atom(sym, affine, divisor);

    Poly rest;
    poly_init(&rest, sym, EXPR_ZERO);
    poly_add_term(&rest, EXPR_ONE, affine.offset);
    Terms terms = terms_of(sym, &affine.core);
    for (size_t i = 0; i < terms.count; i++)
        if (terms.coefficients[i] % divisor != 0)
            poly_add_term(&rest, terms.monomials[i], (Wide)affine.scale * terms.coefficients[i]);
    if (rest.count == terms.count)
        return division_atom(sym, affine, divisor);
    return expr_add(sym, whole_part(sym, affine, divisor),
                    divide_by_constant(sym, poly_finish(&rest), divisor));
}

/* The greatest common divisor of the coefficients and the constant. */
static int64_t content_of(const Sym *sym, Expr expr)
{
    Affine affine = affine_of(sym, expr);
    return affine.offset == INT64_MIN ? 1 : int_gcd(affine.scale, affine.offset);
}

static Expr without_factor(Sym *sym, Expr expr, int64_t number, Expr monomial)
{
    Expr rest;
    if (monomial != EXPR_ONE)
        expr = expr_long_divide(sym, expr, monomial, &rest);
    return divide_by_constant(sym, expr, number);
}

/* Cancels the sum that is left of `b` without its common factors, if that divides `a`. */
static Expr cancel_sum(Sym *sym, Expr *a, Expr *b)
{
    int64_t number = content_of(sym, *b);
    Expr monomial = expr_common_factor(sym, *b);
    Expr sum = without_factor(sym, *b, number, monomial);
    if (monomial == EXPR_ONE || kind_of(sym, sum) == FORM_CONSTANT)
        return EXPR_ONE;
    Expr rest;
    Expr quotient = expr_long_divide(sym, *a, sum, &rest);
    if (rest != EXPR_ZERO)
        return EXPR_ONE;
    *a = quotient;
    *b = expr_affine(sym, monomial, number, 0);
    return sum;
}

/* Divides both by what they visibly share, and returns that. */
static Expr cancel(Sym *sym, Expr *a, Expr *b)
{
    int64_t number = int_gcd(content_of(sym, *a), content_of(sym, *b));
    Expr monomial = monomial_gcd(sym, expr_common_factor(sym, *a), expr_common_factor(sym, *b));
    if (number == 1 && monomial == EXPR_ONE)
        return cancel_sum(sym, a, b);
    *a = without_factor(sym, *a, number, monomial);
    *b = without_factor(sym, *b, number, monomial);
    return expr_affine(sym, monomial, number, 0);
}

/* Whether a/b is `*numerator` over the constant `*denominator`. */
static bool is_polynomial_ratio(Sym *sym, Expr a, Expr b, Expr *numerator, int64_t *denominator)
{
    int64_t a_denominator;
    int64_t b_denominator;
    a = expr_clear_denominators(sym, a, &a_denominator);
    b = expr_clear_denominators(sym, b, &b_denominator);
    if (a == EXPR_UNKNOWN || kind_of(sym, b) == FORM_CONSTANT)
        return false;
    int64_t content = content_of(sym, b);
    Expr primitive = divide_by_constant(sym, b, content);
    if (kind_of(sym, primitive) == FORM_CONSTANT)
        return false;
    Expr rest;
    *numerator = expr_affine(sym, expr_long_divide(sym, a, primitive, &rest), b_denominator, 0);
    return rest == EXPR_ZERO && *numerator != EXPR_UNKNOWN &&
           int_mul(content, a_denominator, denominator);
}

static bool is_below(Sym *sym, Expr a, Expr b)
{
    return sym_range(sym, a).min >= 0 && expr_lt(sym, a, b) == EXPR_TRUE;
}

static Expr symbolic_atom(Sym *sym, FormKind kind, Expr a, Expr b)
{
    FormKey key = {.kind = kind, .count = 2, .operands = (Expr[]){a, b}};
    return expr_settle(sym, form_intern(sym, key));
}

/* (x // y) // b is x // (y*b), for a positive `b`. */
static Expr restate_quotient(Sym *sym, Expr a, Expr b)
{
    const Form *inner = form_of(sym, a);
    if (inner->kind != FORM_QUOTIENT || sym_range(sym, b).min < 0)
        return EXPR_UNKNOWN;
    return expr_floor_div(sym, inner->operands[0], expr_mul(sym, inner->operands[1], b));
}

/* Both divisions of -x by a positive `b` follow from those of x - 1. */
static Expr mirror_division(Sym *sym, FormKind kind, Expr a, Expr b)
{
    Affine affine = affine_of(sym, a);
    if (affine.scale >= 0 || kind_of(sym, affine.core) == FORM_SUM || sym_range(sym, b).min < 0)
        return EXPR_UNKNOWN;
    Expr mirrored = expr_affine(sym, a, -1, -1);
    if (kind == FORM_QUOTIENT)
        return expr_affine(sym, expr_floor_div(sym, mirrored, b), -1, -1);
    return expr_add(sym, b, expr_affine(sym, expr_mod(sym, mirrored, b), -1, -1));
}

/* (x + y % b) % b is (x + y) % b. */
static Expr restate_remainder(Sym *sym, Expr a, Expr b)
{
    Affine affine = affine_of(sym, a);
    Terms terms = terms_of(sym, &affine.core);
    for (size_t i = 0; i < terms.count; i++) {
        const Form *inner = form_of(sym, terms.monomials[i]);
        if (inner->kind != FORM_REMAINDER || inner->operands[1] != b)
            continue;
        Expr multiple = expr_sub(sym, inner->operands[0], terms.monomials[i]);
        int64_t factor = affine.scale * terms.coefficients[i];
        return expr_mod(sym, expr_add(sym, a, expr_affine(sym, multiple, factor, 0)), b);
    }
    return EXPR_UNKNOWN;
}

/* A quotient or a remainder, by what is not a constant. */
static Expr divide_by_expression(Sym *sym, FormKind kind, Expr a, Expr b)
{
    bool is_quotient = kind == FORM_QUOTIENT;
    Expr numerator;
    int64_t denominator;
    if (is_polynomial_ratio(sym, a, b, &numerator, &denominator)) {
        Expr quotient = divide_by_constant(sym, numerator, denominator);
        if (is_quotient)
            return quotient;
        if (expr_affine(sym, quotient, denominator, 0) == numerator)
            return EXPR_ZERO;
    }
    Expr common = cancel(sym, &a, &b);
    if (common != EXPR_ONE)
        return is_quotient ? expr_floor_div(sym, a, b) : expr_mul(sym, common, expr_mod(sym, a, b));
    if (a == EXPR_UNKNOWN || kind_of(sym, b) == FORM_CONSTANT)
        return EXPR_UNKNOWN;
    if (is_below(sym, a, b))
        return is_quotient ? EXPR_ZERO : a;
    Expr restated = is_quotient ? restate_quotient(sym, a, b) : restate_remainder(sym, a, b);
    if (restated == EXPR_UNKNOWN)
        restated = mirror_division(sym, kind, a, b);
    if (restated != EXPR_UNKNOWN)
        return restated;

    Expr rest;
    Expr whole = expr_long_divide(sym, a, b, &rest);
    if (whole == EXPR_UNKNOWN || expr_weight(sym, rest) >= expr_weight(sym, a))
        return symbolic_atom(sym, kind, a, b);
    return is_quotient ? expr_add(sym, whole, expr_floor_div(sym, rest, b))
                       : expr_mod(sym, rest, b);
}

Expr expr_floor_div(Sym *sym, Expr a, Expr b)
{
    int64_t divisor;
    if (a == EXPR_UNKNOWN || b == EXPR_UNKNOWN || b == EXPR_ZERO)
        return EXPR_UNKNOWN;
    if (!expr_as_const(sym, b, &divisor))
        return divide_by_expression(sym, FORM_QUOTIENT, a, b);
    if (divisor > 0)
        return divide_by_constant(sym, a, divisor);
    return expr_floor_div(sym, expr_neg(sym, a), expr_neg(sym, b));
}

Expr expr_mod(Sym *sym, Expr a, Expr b)
{
    if (a == EXPR_UNKNOWN || b == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    if (kind_of(sym, b) != FORM_CONSTANT)
        return divide_by_expression(sym, FORM_REMAINDER, a, b);
    return expr_settle(sym, expr_sub(sym, a, expr_mul(sym, b, expr_floor_div(sym, a, b))));
}

Expr expr_ceil_div(Sym *sym, Expr a, Expr b)
{
    if (sym_range(sym, b).min >= 0)
        return expr_floor_div(sym, expr_add(sym, a, expr_sub(sym, b, EXPR_ONE)), b);
    return expr_neg(sym, expr_floor_div(sym, expr_neg(sym, a), b));
}

Expr expr_trunc_div(Sym *sym, Expr a, Expr b)
{
    Expr b_sign = expr_ge(sym, b, EXPR_ZERO);
    Expr a_signs[] = {expr_ge(sym, a, EXPR_ZERO), expr_le(sym, a, EXPR_ZERO)};
    Expr rounds_down = expr_select(sym, b_sign, a_signs[0], a_signs[1]);
    if (rounds_down == EXPR_TRUE)
        return expr_floor_div(sym, a, b);
    Expr up = expr_ceil_div(sym, a, b);
    if (expr_select(sym, b_sign, a_signs[1], a_signs[0]) == EXPR_TRUE)
        return up;
    return expr_select(sym, rounds_down, expr_floor_div(sym, a, b), up);
}
