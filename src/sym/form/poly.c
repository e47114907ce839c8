#include "sym/form/poly.h"

#include <stdlib.h>

Terms terms_of(const Sym *sym, const Expr *core)
{
    const Form *form = form_of(sym, *core);
    if (form->kind == FORM_SUM)
        return (Terms){form->count, form->operands, coefficients_of(form)};
    return (Terms){*core != EXPR_ZERO, core, unit_coefficients};
}

Factors factors_of(const Sym *sym, const Expr *monomial)
{
    const Form *form = form_of(sym, *monomial);
    if (form->kind == FORM_PRODUCT)
        return (Factors){form->count, form->operands};
    return (Factors){*monomial != EXPR_ONE, monomial};
}

static Expr monomial_of(Sym *sym, const Expr *atoms, size_t count)
{
    if (count <= 1)
        return count ? atoms[0] : EXPR_ONE;
    return form_intern(sym, (FormKey){.kind = FORM_PRODUCT, .count = count, .operands = atoms});
}

Expr monomial_mul(Sym *sym, Expr a, Expr b)
{
    if (a == EXPR_ONE || b == EXPR_ONE)
        return a == EXPR_ONE ? b : a;
    Factors left = factors_of(sym, &a);
    Factors right = factors_of(sym, &b);
    size_t count = left.count + right.count;
    if (count > FORM_MAX_OPERANDS)
        return EXPR_UNKNOWN;
    Expr atoms[FORM_MAX_OPERANDS];
    for (size_t i = 0, j = 0; i + j < count;) {
        bool from_left = j == right.count ||
                         (i < left.count && expr_precedes(sym, left.atoms[i], right.atoms[j]));
        atoms[i + j] = from_left ? left.atoms[i] : right.atoms[j];
        i += from_left;
        j += !from_left;
    }
    return monomial_of(sym, atoms, count);
}

/* Copies the atoms of `a` that `b` shares, or those that it does not. */
static size_t filter_atoms(const Sym *sym, Factors a, Factors b, bool shared, Expr *atoms)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count; i++) {
        while (j < b.count && expr_precedes(sym, b.atoms[j], a.atoms[i]))
            j++;
        bool is_shared = j < b.count && b.atoms[j] == a.atoms[i];
        j += is_shared;
        if (is_shared == shared)
            atoms[count++] = a.atoms[i];
    }
    return count;
}

Expr monomial_div(Sym *sym, Expr a, Expr b)
{
    Factors whole = factors_of(sym, &a);
    Factors part = factors_of(sym, &b);
    Expr atoms[FORM_MAX_OPERANDS];
    size_t count = filter_atoms(sym, whole, part, false, atoms);
    return count + part.count == whole.count ? monomial_of(sym, atoms, count) : EXPR_UNKNOWN;
}

Expr monomial_gcd(Sym *sym, Expr a, Expr b)
{
    if (a == b)
        return a;
    Expr atoms[FORM_MAX_OPERANDS];
    size_t count = filter_atoms(sym, factors_of(sym, &a), factors_of(sym, &b), true, atoms);
    return monomial_of(sym, atoms, count);
}

Expr expr_common_factor(Sym *sym, Expr expr)
{
    Affine affine = affine_of(sym, expr);
    if (affine.offset != 0 || affine.scale == 0)
        return EXPR_ONE;
    Terms terms = terms_of(sym, &affine.core);
    Expr common = terms.monomials[0];
    for (size_t i = 1; i < terms.count && common != EXPR_ONE; i++)
        common = monomial_gcd(sym, common, terms.monomials[i]);
    return common;
}

void poly_init(Poly *poly, Sym *sym, Expr start)
{
    poly->sym = sym;
    poly->failed = poly->is_too_long = poly->may_be_heavy = false;
    poly->count = 0;
    poly->constant = 0;
    if (start != EXPR_ZERO)
        poly_add(poly, start, 1);
}

static void move_terms(Poly *poly, size_t to, size_t from)
{
    size_t count = poly->count - from;
    if (count) {
        memmove(poly->monomials + to, poly->monomials + from, count * sizeof(Expr));
        memmove(poly->coefficients + to, poly->coefficients + from, count * sizeof(int64_t));
    }
    poly->count = to + count;
}

void poly_add_term(Poly *poly, Expr monomial, Wide coefficient)
{
    if (coefficient == 0)
        return;
    if (monomial == EXPR_ONE) {
        const Wide limit = (Wide)1 << 100; /* Leaves room for any later step. */
        poly->constant += coefficient;
        if (wide_abs(poly->constant) > limit) {
            poly->failed = true;
            poly->constant = 0;
        }
        return;
    }
    size_t at = poly->count;
    while (at > 0 && poly->monomials[at - 1] != monomial &&
           !expr_precedes(poly->sym, poly->monomials[at - 1], monomial))
        at--;
    bool is_new = at == 0 || poly->monomials[at - 1] != monomial;
    at -= !is_new;
    if (!is_new)
        coefficient += poly->coefficients[at];
    if (monomial == EXPR_UNKNOWN || !is_coefficient(coefficient)) {
        poly->failed = true;
    } else if (is_new && poly->count == FORM_MAX_OPERANDS) {
        poly->failed = poly->is_too_long = true;
    } else if (coefficient == 0) {
        move_terms(poly, at, at + 1);
    } else {
        if (is_new)
            move_terms(poly, at + 1, at);
        poly->monomials[at] = monomial;
        poly->coefficients[at] = (int64_t)coefficient;
    }
}

void poly_add_multiple(Poly *poly, Expr expr, int64_t factor, Expr monomial)
{
    Affine affine = affine_of(poly->sym, expr);
    int64_t scale;
    if (expr == EXPR_UNKNOWN || monomial == EXPR_UNKNOWN ||
        !int_mul(affine.scale, factor, &scale)) {
        poly->failed = true;
        return;
    }
    if (affine.offset != 0)
        poly_add_term(poly, monomial, (Wide)affine.offset * factor);
    Terms terms = terms_of(poly->sym, &affine.core);
    if (poly->count == 0 && scale == 1 && monomial == EXPR_ONE) {
        for (; poly->count < terms.count; poly->count++) {
            poly->monomials[poly->count] = terms.monomials[poly->count];
            poly->coefficients[poly->count] = terms.coefficients[poly->count];
        }
        return;
    }
    for (size_t i = 0; i < terms.count && !poly->failed; i++)
        poly_add_term(poly, monomial_mul(poly->sym, terms.monomials[i], monomial),
                      (Wide)scale * terms.coefficients[i]);
}

void poly_add(Poly *poly, Expr expr, int64_t factor)
{
    poly_add_multiple(poly, expr, factor, EXPR_ONE);
}

int64_t poly_coefficient(const Poly *poly, Expr monomial)
{
    for (size_t i = 0; i < poly->count; i++)
        if (poly->monomials[i] == monomial)
            return poly->coefficients[i];
    return 0;
}

Expr poly_plain_core(Poly *poly, int64_t *scale)
{
    *scale = poly->count ? poly->coefficients[0] : 0;
    if (poly->failed)
        return EXPR_UNKNOWN;
    if (poly->count <= 1)
        return poly->count ? poly->monomials[0] : EXPR_ZERO;

    int64_t content = llabs(*scale);
    for (size_t i = 1; i < poly->count && content != 1; i++)
        content = int_gcd(content, poly->coefficients[i]);
    *scale = *scale < 0 ? -content : content;
    for (size_t i = 0; i < poly->count && *scale != 1; i++)
        poly->coefficients[i] /= *scale;
    return form_intern(poly->sym, (FormKey){.kind = FORM_SUM,
                                            .count = poly->count,
                                            .operands = poly->monomials,
                                            .coefficients = poly->coefficients,
                                            .may_be_heavy = poly->may_be_heavy});
}

Expr affine_form(Sym *sym, Expr core, int64_t scale, Wide constant)
{
    if (core == EXPR_UNKNOWN || !wide_fits(constant))
        return EXPR_UNKNOWN;
    if (scale == 0)
        return expr_const(sym, (int64_t)constant);
    if (scale == 1 && constant == 0)
        return core;
    return form_intern(sym, (FormKey){.kind = FORM_AFFINE,
                                      .count = 1,
                                      .operands = &core,
                                      .coefficients = &scale,
                                      .constant = (int64_t)constant});
}
