/* Multiplying out the divisions that the facts make exact: `2*(h // 2)` is h where h is even. */
#include "sym/build/parts.h"

#include <assert.h>
#include <stdlib.h>

/* For `x // k` whose remainder the facts fix, x less that remainder; otherwise EXPR_UNKNOWN. */
static Expr exact_numerator(Sym *sym, Expr atom)
{
    const Form *form = form_of(sym, atom);
    if (form->kind != FORM_DIV || form->constant == 1)
        return EXPR_UNKNOWN;
    Congruence known = expr_estimate(sym, form->operands[0]).congruence;
    if (!congruence_fixes(known, form->constant))
        return EXPR_UNKNOWN;
    return expr_affine(sym, form->operands[0], 1, -int_floor_mod(known.residue, form->constant));
}

/* b*(a // b) is `a` where a % b is 0. */
static Expr product_without_quotient(Sym *sym, Expr monomial, int64_t coefficient)
{
    Factors factors = factors_of(sym, &monomial);
    for (size_t i = 0; i < factors.count; i++) {
        const Form *form = form_of(sym, factors.atoms[i]);
        if (form->kind != FORM_QUOTIENT)
            continue;
        Affine divisor = affine_of(sym, form->operands[1]);
        assert(divisor.scale != 0);
        Expr others = monomial_div(sym, monomial, factors.atoms[i]);
        others = monomial_div(sym, others, divisor.core);
        if (others != EXPR_UNKNOWN && divisor.offset == 0 && coefficient % divisor.scale == 0 &&
            expr_settle(sym, division_twin(sym, form, FORM_REMAINDER)) == EXPR_ZERO)
            return expr_affine(sym, expr_mul(sym, others, form->operands[0]),
                               coefficient / divisor.scale, 0);
    }
    return EXPR_UNKNOWN;
}

static Expr clear_monomial(Sym *sym, Expr monomial, int64_t *denominator)
{
    Factors factors = factors_of(sym, &monomial);
    Expr product = EXPR_ONE;
    *denominator = 1;
    for (size_t i = 0; i < factors.count; i++) {
        Expr numerator = exact_numerator(sym, factors.atoms[i]);
        if (numerator == EXPR_UNKNOWN)
            numerator = factors.atoms[i];
        else if (!int_mul(*denominator, form_of(sym, factors.atoms[i])->constant, denominator))
            return EXPR_UNKNOWN;
        product = expr_mul(sym, product, numerator);
    }
    return product;
}

Expr term_without_division(Sym *sym, Expr monomial, int64_t coefficient)
{
    const Form *form = form_of(sym, monomial);
    if (form->kind == FORM_PRODUCT && (form->flags & HAS_QUOTIENT))
        return product_without_quotient(sym, monomial, coefficient);
    if (form->kind == FORM_PRODUCT && (form->flags & HAS_DIV) && llabs(coefficient) != 1) {
        int64_t denominator;
        Expr cleared = clear_monomial(sym, monomial, &denominator);
        bool cancels =
            cleared != EXPR_UNKNOWN && denominator != 1 && coefficient % denominator == 0;
        return cancels ? expr_affine(sym, cleared, coefficient / denominator, 0) : EXPR_UNKNOWN;
    }
    int64_t common = form->kind == FORM_DIV ? int_gcd(coefficient, form->constant) : 1;
    if (common == 1)
        return EXPR_UNKNOWN;
    Expr larger = expr_floor_div(sym, exact_numerator(sym, monomial),
                                 expr_const(sym, form->constant / common));
    return expr_affine(sym, larger, coefficient / common, 0);
}

Expr expr_clear_denominators(Sym *sym, Expr expr, int64_t *denominator)
{
    *denominator = 1;
    if (!sym->congruence_count || !expr_has(sym, expr, HAS_DIV))
        return expr;
    Affine affine = affine_of(sym, expr);
    Terms terms = terms_of(sym, &affine.core);
    Expr sum = expr_const(sym, affine.offset);
    int64_t common = 1;
    for (size_t i = 0; i < terms.count; i++) {
        int64_t own;
        Expr term = clear_monomial(sym, terms.monomials[i], &own);
        if (term == EXPR_UNKNOWN)
            return expr;
        int64_t growth = own / int_gcd(own, common);
        if (!int_mul(common, growth, &common))
            return expr;
        term = expr_affine(sym, term, affine.scale * terms.coefficients[i], 0);
        sum = expr_add(sym, expr_affine(sym, sum, growth, 0),
                       expr_affine(sym, term, common / own, 0));
    }
    if (sum == EXPR_UNKNOWN)
        return expr;
    *denominator = common;
    return sum;
}
