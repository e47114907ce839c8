/* Factoring a polynomial, for the printer. The facts play no part in it. */
#include "sym/form/poly.h"

static size_t highest_term(const Poly *poly, size_t *degree)
{
    size_t highest = 0;
    *degree = 0;
    for (size_t i = 0; i < poly->count; i++) {
        size_t own = factors_of(poly->sym, &poly->monomials[i]).count;
        if (own > *degree) {
            highest = i;
            *degree = own;
        }
    }
    return highest;
}

/* Whether `poly` is the factor times `quotient`, plus the constant `*leftover`. */
static bool divide_by_factor(const Poly *poly, Affine factor, Poly *quotient, Wide *leftover)
{
    Poly rest = *poly;
    poly_init(quotient, poly->sym, EXPR_ZERO);
    for (size_t i = 0; i < poly->count; i++) {
        Expr monomial = monomial_div(poly->sym, poly->monomials[i], factor.core);
        if (monomial == EXPR_UNKNOWN || poly->coefficients[i] % factor.scale != 0)
            continue;
        Wide coefficient = poly->coefficients[i] / factor.scale;
        poly_add_term(quotient, monomial, coefficient);
        poly_add_term(&rest, poly->monomials[i], -poly->coefficients[i]);
        poly_add_term(&rest, monomial, -coefficient * factor.offset);
    }
    *leftover = rest.constant;
    return rest.count == 0 && !rest.failed && !quotient->failed;
}

/* Divides `poly` by a factor `scale*atom + offset`. A NULL `leftover` allows none. */
static bool take_factor(Poly *poly, Expr *factor, Wide *leftover)
{
    Sym *sym = poly->sym;
    size_t degree;
    size_t highest = highest_term(poly, &degree);
    for (size_t i = 0; i < degree && degree > 1; i++) {
        Expr atom = factors_of(sym, &poly->monomials[highest]).atoms[i];
        int64_t scale = poly->coefficients[highest];
        int64_t offset = poly_coefficient(poly, monomial_div(sym, poly->monomials[highest], atom));
        int64_t common = int_gcd(scale, offset) * (scale < 0 ? -1 : 1);
        Affine candidate = {atom, scale / common, offset / common};
        Poly quotient;
        Wide rest;
        if (!divide_by_factor(poly, candidate, &quotient, &rest) || (rest != 0 && !leftover))
            continue;
        if (leftover)
            *leftover = rest;
        *factor = affine_form(sym, atom, candidate.scale, candidate.offset);
        *poly = quotient;
        return true;
    }
    return false;
}

bool poly_factor(const Poly *poly, Factored *factored)
{
    Poly rest = *poly;
    size_t count = 0;
    while (count + 1 < COUNT_OF(factored->factors) &&
           take_factor(&rest, &factored->factors[count], count ? NULL : &factored->leftover))
        count++;
    if (count == 0 || !wide_fits(rest.constant) || rest.constant == INT64_MIN)
        return false;
    int64_t scale;
    Expr core = poly_plain_core(&rest, &scale);
    factored->coefficient = int_gcd(scale, (int64_t)rest.constant) * (scale < 0 ? -1 : 1);
    if (factored->coefficient == 0)
        return false;
    factored->factors[count++] = affine_form(poly->sym, core, scale / factored->coefficient,
                                             rest.constant / factored->coefficient);
    factored->count = count;
    for (size_t i = 0; i < count; i++)
        if (factored->factors[i] == EXPR_UNKNOWN)
            return false;
    return true;
}
