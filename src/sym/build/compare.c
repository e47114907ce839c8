/* Comparisons, each brought to one core against a number. */
#include "sym/build/parts.h"
#include "sym/form/literal.h"

#include <stdlib.h>

enum { MOST_WEIGHT_TO_SPLIT = 48 }; /* Splitting into cases doubles the work for each choice. */

static Expr test(Sym *sym, Expr expr, Literal literal)
{
    return expr_compare(sym, literal.kind, expr, literal.bound);
}

/* The sign of a product follows from the signs of its factors. */
static Expr compare_factors(Sym *sym, Expr core, Literal literal)
{
    bool is_strict = literal.bound == (literal.kind == FORM_GE ? 1 : -1);
    if (literal.bound != 0 && !(is_strict && literal_is_order(literal)))
        return EXPR_UNKNOWN;
    Expr common = expr_common_factor(sym, core);
    Factors factors = factors_of(sym, &common);
    for (size_t i = 0; i < factors.count && factors.atoms[i] != core; i++) {
        Expr factor = factors.atoms[i];
        if (literal_is_order(literal) && sym_range(sym, factor).min < 0)
            continue;
        Expr rest;
        Expr others = test(sym, expr_long_divide(sym, core, factor, &rest), literal);
        if (literal_accepts(literal, 0))
            return expr_or(sym, expr_eq(sym, factor, EXPR_ZERO), others);
        return expr_and(sym, expr_ne(sym, factor, EXPR_ZERO), others);
    }
    return EXPR_UNKNOWN;
}

/* A product of sizes is 1 only if each of them is. */
static Expr compare_product_with_one(Sym *sym, Expr core, Literal literal)
{
    if (kind_of(sym, core) != FORM_PRODUCT || literal_is_order(literal) || literal.bound != 1)
        return EXPR_UNKNOWN;
    Factors factors = factors_of(sym, &core);
    Expr all = EXPR_TRUE;
    for (size_t i = 0; i < factors.count; i++) {
        if (sym_range(sym, factors.atoms[i]).min < 0)
            return EXPR_UNKNOWN;
        all = expr_and(sym, all, expr_eq(sym, factors.atoms[i], EXPR_ONE));
    }
    return literal.kind == FORM_EQ ? all : expr_not(sym, all);
}

/* Products of exact divisions have several forms, so only their numerators can cancel. */
static Expr compare_numerators(Sym *sym, Expr core, Literal literal)
{
    int64_t denominator;
    Expr cleared = expr_clear_denominators(sym, core, &denominator);
    if (denominator == 1 || !wide_fits(literal.bound) || kind_of(sym, cleared) != FORM_CONSTANT)
        return EXPR_UNKNOWN;
    return expr_compare(sym, literal.kind, cleared, literal.bound * denominator);
}

static Expr compare_product(Sym *sym, Expr core, Literal literal)
{
    Expr result = compare_numerators(sym, core, literal);
    if (result == EXPR_UNKNOWN)
        result = compare_factors(sym, core, literal);
    return result == EXPR_UNKNOWN ? compare_product_with_one(sym, core, literal) : result;
}

/* `(h + 7) % 8 == 7` is `h % 8 == 0`. */
static Expr compare_remainder(Sym *sym, Expr core, Literal literal)
{
    Poly poly;
    Remainder found;
    poly_init(&poly, sym, core);
    if (!poly_take_remainder(&poly, &found) || poly.count || poly.failed)
        return EXPR_UNKNOWN;
    Affine numerator = affine_of(sym, found.numerator);
    Wide value = (literal.bound - poly.constant) * (found.factor < 0 ? -1 : 1);
    if ((numerator.scale == 1 && numerator.offset == 0) || numerator.scale % found.divisor == 0 ||
        value < 0 || value >= found.divisor || value % found.factor != 0)
        return EXPR_UNKNOWN;
    Congruence wanted = {found.divisor,
                         wide_mod(value / llabs(found.factor) - numerator.offset, found.divisor)};
    if (!congruence_unscale(wanted, numerator.scale, &wanted))
        return EXPR_UNKNOWN;
    /* Built as it stands: under a congruence, division would bring the offset back. */
    const Form *inner = form_of(sym, numerator.core);
    int64_t both;
    Expr division = inner->kind == FORM_DIV && int_mul(inner->constant, wanted.modulus, &both)
                        ? form_of_one(sym, FORM_DIV, inner->operands[0], both)
                        : form_of_one(sym, FORM_DIV, numerator.core, wanted.modulus);
    Expr plain = expr_sub(sym, numerator.core, expr_affine(sym, division, wanted.modulus, 0));
    return expr_compare(sym, literal.kind, plain, wanted.residue);
}

/* `condition ? then : otherwise` for conditions, if that leaves only one case to state. */
static Expr join_cases(Sym *sym, Expr condition, Expr then, Expr otherwise)
{
    Expr opposite = expr_not(sym, condition);
    if (then == otherwise)
        return then;
    Expr first = expr_and(sym, condition, then);
    Expr second = expr_and(sym, opposite, otherwise);
    if (first == EXPR_FALSE || second == EXPR_FALSE)
        return expr_or(sym, first, second);
    if (first == condition)
        return expr_or(sym, condition, otherwise);
    return second == opposite ? expr_or(sym, opposite, then) : EXPR_UNKNOWN;
}

/* Compares each alternative of the min, max or select in one term. */
static Expr compare_cases(Sym *sym, Expr core, Literal literal, Expr choice, int64_t coefficient)
{
    const Form *form = form_of(sym, choice);
    const Expr *arms = form->operands + (form->kind == FORM_SELECT);
    Expr rest = expr_sub(sym, core, expr_affine(sym, choice, coefficient, 0));
    Expr cases[2];
    for (size_t i = 0; i < 2; i++)
        cases[i] =
            test(sym, expr_add(sym, rest, expr_affine(sym, arms[i], coefficient, 0)), literal);
    if (cases[0] == EXPR_UNKNOWN || cases[1] == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    if (form->kind == FORM_SELECT)
        return join_cases(sym, form->operands[0], cases[0], cases[1]);

    bool is_min = form->kind == FORM_MIN;
    if (literal_is_order(literal)) {
        bool needs_both = (is_min == (coefficient > 0)) == (literal.kind == FORM_GE);
        Expr joined = expr_junction(sym, needs_both ? FORM_AND : FORM_OR, cases, 2);
        bool is_shorter = expr_weight(sym, joined) <= expr_weight(sym, core) + 2;
        return is_shorter ? joined : EXPR_UNKNOWN;
    }
    Expr first_wins = is_min ? expr_le(sym, arms[0], arms[1]) : expr_ge(sym, arms[0], arms[1]);
    return join_cases(sym, first_wins, cases[0], cases[1]);
}

static Expr compare_choice(Sym *sym, Expr core, Literal literal)
{
    if (expr_weight(sym, core) > MOST_WEIGHT_TO_SPLIT || expr_is_tangled(sym, core))
        return EXPR_UNKNOWN;
    Terms terms = terms_of(sym, &core);
    for (size_t i = terms.count; i-- > 0;) {
        const Form *form = form_of(sym, terms.monomials[i]);
        if (form->kind == FORM_SELECT || (kind_is_extremum(form->kind) && form->count == 2))
            return compare_cases(sym, core, literal, terms.monomials[i], terms.coefficients[i]);
    }
    return EXPR_UNKNOWN;
}

/* The comparison in terms of the core's parts, where that is simpler; otherwise EXPR_UNKNOWN. */
static Expr compare_parts(Sym *sym, Expr core, Literal literal)
{
    const Form *form = form_of(sym, core);
    if (kind_is_condition(form->kind))
        return literal_accepts(literal, 1) ? core : expr_not(sym, core);
    if (form->kind == FORM_DIV && literal_is_order(literal)) {
        Wide slack = literal.kind == FORM_LE ? form->constant - 1 : 0;
        return expr_compare(sym, literal.kind, form->operands[0],
                            literal.bound * form->constant + slack);
    }
    if (form->kind == FORM_ROOT && literal_is_order(literal)) {
        Wide next = literal.bound + (literal.kind == FORM_LE);
        return expr_compare(sym, literal.kind, form->operands[0],
                            next * next - (literal.kind == FORM_LE));
    }
    Expr result = EXPR_UNKNOWN;
    if (form->flags & HAS_PRODUCT)
        result = compare_product(sym, core, literal);
    if (result == EXPR_UNKNOWN && (form->flags & HAS_CHOICE))
        result = compare_choice(sym, core, literal);
    return result;
}

/* An inequality that leaves one value is an equation. */
static Literal tightened(Literal literal, Estimate core)
{
    if (!literal_is_order(literal))
        return literal;
    int64_t bound = (int64_t)literal.bound;
    Interval allowed = literal.kind == FORM_GE ? (Interval){bound, core.range.max}
                                               : (Interval){core.range.min, bound};
    allowed = interval_align(allowed, core.congruence);
    if (interval_is_point(allowed))
        return (Literal){FORM_EQ, allowed.min};
    if (interval_is_finite(interval_at(allowed.min)) && literal.kind == FORM_GE)
        literal.bound = allowed.min;
    if (interval_is_finite(interval_at(allowed.max)) && literal.kind == FORM_LE)
        literal.bound = allowed.max;
    return literal;
}

static Expr compare_core(Sym *sym, Expr core, Literal literal)
{
    Estimate estimate = expr_estimate(sym, core);
    Proof proof = literal_decide(literal, estimate);
    if (proof != PROOF_UNKNOWN)
        return proof == PROOF_TRUE ? EXPR_TRUE : EXPR_FALSE;
    if (!wide_fits(literal.bound))
        return EXPR_UNKNOWN;

    const Form *form = form_of(sym, core);
    Literal order = literal_as_order(literal, estimate.range);
    Expr result = compare_parts(sym, core, order);
    if (result != EXPR_UNKNOWN)
        return result;
    literal = tightened(order, estimate);
    if (form->kind == FORM_SUM && (form->flags & HAS_DIV)) {
        Literal opposite = tightened(literal_not(literal), estimate);
        Literal exact = opposite.kind == FORM_EQ ? literal_not(opposite) : literal;
        if (!literal_is_order(exact))
            result = compare_remainder(sym, core, exact);
    }
    if (result != EXPR_UNKNOWN)
        return result;
    result = form_of_one(sym, literal.kind, core, (int64_t)literal.bound);
    return form_of(sym, result)->layer ? expr_settle(sym, result) : result;
}

/* Compares `scale*core` with the literal's bound. */
static Expr compare_scaled(Sym *sym, Expr core, int64_t scale, Literal literal)
{
    if (core == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    if (scale == 1)
        return compare_core(sym, core, literal);
    if (scale == 0)
        return literal_accepts(literal, 0) ? EXPR_TRUE : EXPR_FALSE;
    if (scale < 0) {
        if (literal_is_order(literal))
            literal.kind = literal.kind == FORM_GE ? FORM_LE : FORM_GE;
        literal.bound = -literal.bound;
        scale = -scale;
    }
    Wide bound = literal.kind == FORM_GE ? wide_ceil_div(literal.bound, scale)
                                         : wide_floor_div(literal.bound, scale);
    if (!literal_is_order(literal) && bound * scale != literal.bound)
        return literal.kind == FORM_NE ? EXPR_TRUE : EXPR_FALSE;
    return compare_core(sym, core, (Literal){literal.kind, bound});
}

Expr expr_compare(Sym *sym, FormKind kind, Expr expr, Wide bound)
{
    if (expr == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    Affine affine = affine_of(sym, expr);
    return compare_scaled(sym, affine.core, affine.scale, (Literal){kind, bound - affine.offset});
}

/* Compares a - b with `gap`. */
static Expr compare_difference(Sym *sym, FormKind kind, Expr a, Expr b, int gap)
{
    if (expr_is_small(a) && expr_is_small(b))
        return EXPR_SMALL(literal_accepts((Literal){kind, gap}, small_value(a) - small_value(b)));
    if (expr_is_small(b)) {
        /* Rules ask all the time whether a size is negative, which it never is. */
        if (kind == FORM_GE && small_value(b) + gap <= 0 && sym_range(sym, a).min >= 0)
            return EXPR_TRUE;
        return expr_compare(sym, kind, a, small_value(b) + gap);
    }
    if (a == b && a != EXPR_UNKNOWN)
        return expr_compare(sym, kind, EXPR_ZERO, gap);
    Poly poly;
    poly_init(&poly, sym, a);
    poly_add(&poly, b, -1);
    if (poly.is_too_long)
        return expr_compare(sym, kind, expr_sub(sym, a, b), gap);
    int64_t scale;
    Expr core = poly_core(&poly, &scale);
    return compare_scaled(sym, core, scale, (Literal){kind, gap - poly.constant});
}

Expr expr_eq(Sym *sym, Expr a, Expr b)
{
    return compare_difference(sym, FORM_EQ, a, b, 0);
}

Expr expr_ne(Sym *sym, Expr a, Expr b)
{
    return compare_difference(sym, FORM_NE, a, b, 0);
}

Expr expr_lt(Sym *sym, Expr a, Expr b)
{
    return compare_difference(sym, FORM_LE, a, b, -1);
}

Expr expr_le(Sym *sym, Expr a, Expr b)
{
    return compare_difference(sym, FORM_LE, a, b, 0);
}

Expr expr_gt(Sym *sym, Expr a, Expr b)
{
    return compare_difference(sym, FORM_GE, a, b, 1);
}

Expr expr_ge(Sym *sym, Expr a, Expr b)
{
    return compare_difference(sym, FORM_GE, a, b, 0);
}

Expr expr_truth(Sym *sym, Expr expr)
{
    return expr_is_boolean(sym, expr) ? expr : expr_compare(sym, FORM_NE, expr, 0);
}

bool expr_as_at_least_zero(Sym *sym, Expr condition, Expr *margin)
{
    const Form *form = form_of(sym, condition);
    if (form->kind != FORM_GE && form->kind != FORM_LE)
        return false;
    Expr excess = expr_sub(sym, form->operands[0], expr_const(sym, form->constant));
    *margin = form->kind == FORM_GE ? excess : expr_neg(sym, excess);
    return *margin != EXPR_UNKNOWN;
}
