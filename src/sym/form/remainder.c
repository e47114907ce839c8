/* Finding a division together with its numerator among the terms of a polynomial. */
#include "sym/form/poly.h"

bool sum_is_remainder(const Sym *sym, const Form *sum)
{
    if (sum->kind != FORM_SUM || sum->count != 2)
        return false;
    const Form *division = form_of(sym, sum->operands[1]);
    const int64_t *coefficients = coefficients_of(sum);
    return division->kind == FORM_DIV && division->operands[0] == sum->operands[0] &&
           coefficients[0] == 1 && coefficients[1] == -division->constant;
}

static bool holds_multiple(const Poly *poly, Expr expr, int64_t factor)
{
    Affine affine = affine_of(poly->sym, expr);
    Terms terms = terms_of(poly->sym, &affine.core);
    for (size_t i = 0; i < terms.count; i++)
        if (poly_coefficient(poly, terms.monomials[i]) !=
            (Wide)factor * (Wide)(affine.scale * terms.coefficients[i]))
            return false;
    return true;
}

/* Nested divisions collapse, so `(h + 7) // 8` may stand for `((h + 3) // 4 + 1) // 2`. Given the
 * inner division `part`, this recovers that numerator and its divisor `*ratio`, or gives
 * EXPR_UNKNOWN. */
static Expr swallowed_numerator(Sym *sym, const Form *division, Expr part, int64_t *ratio)
{
    const Form *inner = form_of(sym, part);
    if (inner->kind != FORM_DIV || inner->constant >= division->constant ||
        division->constant % inner->constant != 0)
        return EXPR_UNKNOWN;
    Affine outer_numerator = affine_of(sym, division->operands[0]);
    Affine inner_numerator = affine_of(sym, inner->operands[0]);
    int64_t shift = outer_numerator.offset - inner_numerator.offset;
    if (outer_numerator.core != inner_numerator.core ||
        outer_numerator.scale != inner_numerator.scale || shift % inner->constant != 0)
        return EXPR_UNKNOWN;
    *ratio = division->constant / inner->constant;
    return affine_form(sym, part, 1, shift / inner->constant);
}

/* Whether the terms hold the numerator in the right proportion to the division at `at`. */
static bool is_paired(const Poly *poly, size_t at, bool as_half, Remainder *pair)
{
    int64_t count = as_half ? 1 : pair->divisor;
    if (pair->numerator == EXPR_UNKNOWN || (as_half && pair->divisor != 2) ||
        poly->coefficients[at] % count != 0)
        return false;
    pair->factor = -poly->coefficients[at] / count;
    return holds_multiple(poly, pair->numerator, pair->factor);
}

/* Finds and subtracts a multiple of `n - k*(n // k)`, or with `as_half` of `n - n // 2`. */
static bool take_pair(Poly *poly, bool as_half, Remainder *pair)
{
    for (size_t i = poly->count; i-- > 0 && !poly->failed;) {
        Expr division = poly->monomials[i];
        const Form *form = form_of(poly->sym, division);
        if (form->kind != FORM_DIV || (as_half && form->constant % 2 != 0))
            continue;
        *pair = (Remainder){
            .numerator = form->operands[0], .division = division, .divisor = form->constant};
        bool is_found = is_paired(poly, i, as_half, pair);
        for (size_t j = 0; j < poly->count && !is_found; j++) {
            pair->numerator =
                swallowed_numerator(poly->sym, form, poly->monomials[j], &pair->divisor);
            is_found = is_paired(poly, i, as_half, pair);
        }
        if (is_found) {
            poly_add_term(poly, division, -poly->coefficients[i]);
            poly_add(poly, pair->numerator, -pair->factor);
            return true;
        }
    }
    return false;
}

bool poly_take_remainder(Poly *poly, Remainder *remainder)
{
    return take_pair(poly, false, remainder);
}

bool poly_take_half(Poly *poly, Remainder *half)
{
    return take_pair(poly, true, half);
}
