/* Sums and products. */
#include "sym/build/parts.h"

/* Brackets around so few terms are opened again. Two such sums can always be multiplied out. */
enum { MOST_TERMS_TO_OPEN = 8 };

/* `n - n // 2` is `(n + 1) // 2`. */
static void join_halves(Poly *poly)
{
    Sym *sym = poly->sym;
    Remainder pair;
    for (size_t left = poly->count; left > 0 && poly_take_half(poly, &pair); left--)
        poly_add(poly, expr_floor_div(sym, expr_affine(sym, pair.numerator, 1, 1), EXPR_SMALL(2)),
                 pair.factor);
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
        poly_add_term(poly, poly->monomials[i], -poly->coefficients[i]);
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
        join_halves(poly);
    return poly_plain_core(poly, scale);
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

static size_t term_count(const Sym *sym, Expr expr)
{
    Expr core = affine_of(sym, expr).core;
    return terms_of(sym, &core).count;
}

Expr expr_bracketed(Sym *sym, Expr sum)
{
    return term_count(sym, sum) <= MOST_TERMS_TO_OPEN ? sum : form_of_one(sym, FORM_DIV, sum, 1);
}

/* For a result that has too many terms. With brackets it keeps its value and its range. */
static void bracket_longer(Sym *sym, Expr *a, Expr *b)
{
    Expr *longer = term_count(sym, *a) >= term_count(sym, *b) ? a : b;
    *longer = expr_bracketed(sym, *longer);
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
        if (poly.is_too_long) {
            bracket_longer(sym, &a, &b);
            return add_scaled(sym, a, b, factor);
        }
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

/* A sum of any length, as two halves in brackets. Its weight is about that of all the terms, so it
 * is allowed past the limit, which is there to stop exponential growth. */
static Expr sum_of_halves(Sym *sym, const Expr *terms, size_t count)
{
    size_t first = count / 2;
    Expr halves[] = {expr_sum(sym, terms, first), expr_sum(sym, terms + first, count - first)};
    if (halves[0] == EXPR_UNKNOWN || halves[1] == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    if (expr_weight(sym, halves[0]) + expr_weight(sym, halves[1]) < FORM_MAX_WEIGHT / 2)
        return expr_add(sym, halves[0], halves[1]);
    for (size_t i = 0; i < count; i++)
        if (expr_weight(sym, terms[i]) > FORM_MAX_WEIGHT)
            return EXPR_UNKNOWN;
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    poly.may_be_heavy = true;
    for (size_t i = 0; i < 2; i++) {
        FormKey brackets = {.kind = FORM_DIV,
                            .count = 1,
                            .operands = &halves[i],
                            .constant = 1,
                            .may_be_heavy = true};
        poly_add(&poly,
                 kind_of(sym, halves[i]) == FORM_CONSTANT ? halves[i] : form_intern(sym, brackets),
                 1);
    }
    int64_t scale;
    Expr core = poly_plain_core(&poly, &scale);
    FormKey key = {FORM_AFFINE, 1, &core, &scale, (int64_t)poly.constant, true};
    return scale == 1 && poly.constant == 0 ? core : form_intern(sym, key);
}

Expr expr_sum(Sym *sym, const Expr *terms, size_t count)
{
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    for (size_t i = 0; i < count && !poly.failed; i++)
        poly_add(&poly, terms[i], 1);
    return poly.is_too_long ? sum_of_halves(sym, terms, count) : poly_finish(&poly);
}

/* Whether it is a multiple of one monomial, which no fact can turn into a sum. Most sizes are, and
 * they need no polynomial. */
static bool is_plain_term(const Sym *sym, Affine affine)
{
    return affine.scale && !affine.offset && kind_of(sym, affine.core) != FORM_SUM &&
           !(sym->congruence_count && expr_has(sym, affine.core, HAS_DIV | HAS_QUOTIENT));
}

Expr expr_mul(Sym *sym, Expr a, Expr b)
{
    if (expr_is_small(a) && expr_is_small(b))
        return expr_const(sym, small_value(a) * small_value(b));
    if (a == EXPR_ZERO || b == EXPR_ZERO)
        return EXPR_ZERO;
    if (a == EXPR_ONE || b == EXPR_ONE)
        return a == EXPR_ONE ? b : a;
    if (expr_is_small(a) || expr_is_small(b))
        return expr_is_small(a) ? expr_affine(sym, b, small_value(a), 0)
                                : expr_affine(sym, a, small_value(b), 0);
    if (a == EXPR_UNKNOWN || b == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;

    Affine left = affine_of(sym, a);
    Affine right = affine_of(sym, b);
    if (is_plain_term(sym, left) && is_plain_term(sym, right) &&
        is_coefficient((Wide)left.scale * right.scale))
        return affine_form(sym, monomial_mul(sym, left.core, right.core), left.scale * right.scale,
                           0);
    Terms terms = terms_of(sym, &left.core);
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    if (left.offset != 0)
        poly_add(&poly, b, left.offset);
    for (size_t i = 0; i < terms.count && !poly.failed; i++)
        poly_add_multiple(&poly, b, left.scale * terms.coefficients[i], terms.monomials[i]);
    if (!poly.is_too_long)
        return poly_finish(&poly);
    bracket_longer(sym, &a, &b);
    return expr_mul(sym, a, b);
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
            return expr_precedes(sym, left.atoms[i], right.atoms[i]);
    return false;
}

Expr expr_leading_term(const Sym *sym, Expr expr, int64_t *coefficient)
{
    Affine affine = affine_of(sym, expr);
    Terms terms = terms_of(sym, &affine.core);
    size_t lead = 0;
    for (size_t i = 1; i < terms.count; i++)
        if (ranks_higher(sym, terms.monomials[i], terms.monomials[lead]))
            lead = i;
    *coefficient = affine.scale * terms.coefficients[lead];
    return terms.monomials[lead];
}

Expr expr_long_divide(Sym *sym, Expr a, Expr b, Expr *rest)
{
    Affine whole = affine_of(sym, a);
    Affine part = affine_of(sym, b);
    if (a != EXPR_UNKNOWN && is_plain_term(sym, whole) && is_plain_term(sym, part)) {
        Expr monomial = monomial_div(sym, whole.core, part.core);
        bool divides = monomial != EXPR_UNKNOWN && whole.scale % part.scale == 0;
        *rest = divides ? EXPR_ZERO : a;
        return divides ? expr_affine(sym, monomial, whole.scale / part.scale, 0) : EXPR_ZERO;
    }

    int64_t lead_coefficient;
    Expr lead = expr_leading_term(sym, b, &lead_coefficient);
    Poly quotient;
    Poly left;
    poly_init(&quotient, sym, EXPR_ZERO);
    poly_init(&left, sym, a);
    size_t steps = FORM_MAX_OPERANDS;
    for (size_t i = left.count; i-- > 0 && steps && !left.failed;) {
        Expr monomial = monomial_div(sym, left.monomials[i], lead);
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
