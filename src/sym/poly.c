/* Sums and products. */
#include "sym/poly.h"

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
        bool from_left = j == right.count || (i < left.count && left.atoms[i] < right.atoms[j]);
        atoms[i + j] = from_left ? left.atoms[i] : right.atoms[j];
        i += from_left;
        j += !from_left;
    }
    return monomial_of(sym, atoms, count);
}

/* Copies the atoms of `a` that `b` shares, or those that it does not. */
static size_t filter_atoms(Factors a, Factors b, bool shared, Expr *atoms)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count; i++) {
        while (j < b.count && b.atoms[j] < a.atoms[i])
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
    size_t count = filter_atoms(whole, part, false, atoms);
    return count + part.count == whole.count ? monomial_of(sym, atoms, count) : EXPR_UNKNOWN;
}

Expr monomial_gcd(Sym *sym, Expr a, Expr b)
{
    if (a == b)
        return a;
    Expr atoms[FORM_MAX_OPERANDS];
    size_t count = filter_atoms(factors_of(sym, &a), factors_of(sym, &b), true, atoms);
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
    poly->failed = false;
    poly->count = 0;
    poly->constant = 0;
    if (start != EXPR_ZERO)
        poly_add(poly, start, 1);
}

/* A coefficient can always be negated. */
static bool is_coefficient(Wide value)
{
    return wide_fits(value) && value != INT64_MIN;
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
    while (at > 0 && poly->monomials[at - 1] >= monomial)
        at--;
    bool is_new = at == poly->count || poly->monomials[at] != monomial;
    if (!is_new)
        coefficient += poly->coefficients[at];
    if (monomial == EXPR_UNKNOWN || !is_coefficient(coefficient) ||
        (is_new && poly->count == FORM_MAX_OPERANDS)) {
        poly->failed = true;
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

static void remove_exact_divisions(Poly *poly)
{
    size_t steps = FORM_MAX_OPERANDS;
    for (size_t i = 0; i < poly->count && steps && !poly->failed;) {
        Expr plain = term_without_division(poly->sym, poly->monomials[i], poly->coefficients[i]);
        if (plain == EXPR_UNKNOWN) {
            i++;
            continue;
        }
        move_terms(poly, i, i + 1);
        poly_add(poly, plain, 1);
        i = 0;
        steps--;
    }
}

Expr poly_core(Poly *poly, int64_t *scale)
{
    if (poly->sym->congruence_count)
        remove_exact_divisions(poly);
    if (poly->count > 1)
        poly_join_halves(poly);
    return poly_plain_core(poly, scale);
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
    return form_intern(poly->sym,
                       (FormKey){FORM_SUM, poly->count, poly->monomials, poly->coefficients, 0});
}

Expr affine_form(Sym *sym, Expr core, int64_t scale, Wide constant)
{
    if (core == EXPR_UNKNOWN || !wide_fits(constant))
        return EXPR_UNKNOWN;
    if (scale == 0)
        return expr_const(sym, (int64_t)constant);
    if (scale == 1 && constant == 0)
        return core;
    return form_intern(sym, (FormKey){FORM_AFFINE, 1, &core, &scale, (int64_t)constant});
}

Expr poly_finish(Poly *poly)
{
    int64_t scale;
    Expr core = poly_core(poly, &scale);
    return affine_form(poly->sym, core, scale, poly->constant);
}

Expr expr_affine(Sym *sym, Expr expr, int64_t factor, Wide offset)
{
    if (expr == EXPR_UNKNOWN || (factor == 1 && offset == 0))
        return expr;
    /* The core stays, unless a coefficient may overflow or a division cancel. */
    Affine affine = affine_of(sym, expr);
    bool is_sum = kind_of(sym, affine.core) == FORM_SUM;
    bool may_cancel = sym->congruence_count && expr_has(sym, expr, HAS_DIV | HAS_QUOTIENT);
    Wide scale = (Wide)affine.scale * factor;
    if (factor == 1 || (!is_sum && !may_cancel && is_coefficient(scale)))
        return affine_form(sym, affine.core, (int64_t)scale, (Wide)affine.offset * factor + offset);
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    poly_add(&poly, expr, factor);
    poly_add_term(&poly, EXPR_ONE, offset);
    return poly_finish(&poly);
}

static Expr add_scaled(Sym *sym, Expr a, Expr b, int64_t factor)
{
    Expr sum;
    if (expr_is_small(b)) {
        sum = expr_affine(sym, a, 1, factor * small_value(b));
    } else if (expr_is_small(a)) {
        sum = expr_affine(sym, b, factor, small_value(a));
    } else {
        Poly poly;
        poly_init(&poly, sym, a);
        poly_add(&poly, b, factor);
        sum = poly_finish(&poly);
    }
    return expr_has(sym, sum, HAS_CHOICE) ? expr_absorb_into_choice(sym, sum) : sum;
}

Expr expr_add(Sym *sym, Expr a, Expr b)
{
    if (expr_is_small(a) && expr_is_small(b))
        return expr_const(sym, small_value(a) + small_value(b));
    return add_scaled(sym, a, b, 1);
}

Expr expr_sub(Sym *sym, Expr a, Expr b)
{
    if (expr_is_small(a) && expr_is_small(b))
        return expr_const(sym, small_value(a) - small_value(b));
    return add_scaled(sym, a, b, -1);
}

Expr expr_neg(Sym *sym, Expr a)
{
    return add_scaled(sym, EXPR_ZERO, a, -1);
}

Expr expr_sum(Sym *sym, const Expr *terms, size_t count)
{
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    for (size_t i = 0; i < count && !poly.failed; i++)
        poly_add(&poly, terms[i], 1);
    return poly_finish(&poly);
}

Expr expr_mul(Sym *sym, Expr a, Expr b)
{
    if (expr_is_small(a) && expr_is_small(b))
        return expr_const(sym, small_value(a) * small_value(b));
    if (a == EXPR_ZERO || b == EXPR_ZERO)
        return EXPR_ZERO;
    if (expr_is_small(a) || expr_is_small(b))
        return expr_is_small(a) ? expr_affine(sym, b, small_value(a), 0)
                                : expr_affine(sym, a, small_value(b), 0);
    if (a == EXPR_UNKNOWN || b == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;

    Affine left = affine_of(sym, a);
    Terms terms = terms_of(sym, &left.core);
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    if (left.offset != 0)
        poly_add(&poly, b, left.offset);
    for (size_t i = 0; i < terms.count && !poly.failed; i++)
        poly_add_multiple(&poly, b, left.scale * terms.coefficients[i], terms.monomials[i]);
    return poly_finish(&poly);
}

Expr expr_product(Sym *sym, const Expr *factors, size_t count)
{
    /* Constants go last, which spares a form for each of them. */
    Expr constant = EXPR_ONE;
    Expr rest = EXPR_ONE;
    for (size_t i = 0; i < count; i++) {
        Expr *product = expr_is_small(factors[i]) ? &constant : &rest;
        *product = expr_mul(sym, *product, factors[i]);
    }
    return expr_mul(sym, constant, rest);
}

/* By degree, then by atoms: an order that multiplication keeps. */
static bool ranks_higher(const Sym *sym, Expr a, Expr b)
{
    Factors left = factors_of(sym, &a);
    Factors right = factors_of(sym, &b);
    if (left.count != right.count)
        return left.count > right.count;
    for (size_t i = 0; i < left.count; i++)
        if (left.atoms[i] != right.atoms[i])
            return left.atoms[i] < right.atoms[i];
    return false;
}

Expr expr_long_divide(Sym *sym, Expr a, Expr b, Expr *rest)
{
    Affine divisor = affine_of(sym, b);
    Terms terms = terms_of(sym, &divisor.core);
    size_t lead = 0;
    for (size_t i = 1; i < terms.count; i++)
        if (ranks_higher(sym, terms.monomials[i], terms.monomials[lead]))
            lead = i;
    int64_t lead_coefficient = divisor.scale * terms.coefficients[lead];

    Poly quotient;
    Poly left;
    poly_init(&quotient, sym, EXPR_ZERO);
    poly_init(&left, sym, a);
    size_t steps = FORM_MAX_OPERANDS;
    for (size_t i = left.count; i-- > 0 && steps && !left.failed;) {
        Expr monomial = monomial_div(sym, left.monomials[i], terms.monomials[lead]);
        if (monomial == EXPR_UNKNOWN || left.coefficients[i] % lead_coefficient != 0)
            continue;
        int64_t coefficient = left.coefficients[i] / lead_coefficient;
        poly_add_term(&quotient, monomial, coefficient);
        poly_add_multiple(&left, b, -coefficient, monomial);
        i = left.count;
        steps--;
    }
    Expr result = poly_finish(&quotient);
    *rest = result == EXPR_UNKNOWN ? EXPR_UNKNOWN : poly_finish(&left);
    return *rest == EXPR_UNKNOWN ? EXPR_UNKNOWN : result;
}
