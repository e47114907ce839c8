/* Min, max and select. */
#include "sym/build/parts.h"

/* Among more candidates only ranges are compared, because the pairs grow quadratically. */
enum { MOST_CANDIDATES_TO_SUBTRACT = 4 };

typedef struct {
    Sym *sym;
    FormKind kind;
    bool failed;
    size_t count;
    Expr items[FORM_MAX_OPERANDS];
} Candidates;

static bool beats(const Candidates *candidates, Expr a, Expr b)
{
    Sym *sym = candidates->sym;
    Expr lower = candidates->kind == FORM_MIN ? a : b;
    Expr upper = candidates->kind == FORM_MIN ? b : a;
    Interval low = sym_range(sym, lower);
    Interval high = sym_range(sym, upper);
    if (a == b || (low.max <= high.min && interval_is_finite((Interval){high.min, low.max})))
        return true;
    if (low.min > high.max)
        return false;
    if (candidates->count > MOST_CANDIDATES_TO_SUBTRACT &&
        affine_of(sym, a).core != affine_of(sym, b).core)
        return false;
    return expr_le(sym, lower, upper) == EXPR_TRUE;
}

/* Constants go last. */
static bool sorts_before(const Sym *sym, Expr a, Expr b)
{
    bool a_is_constant = kind_of(sym, a) == FORM_CONSTANT;
    bool b_is_constant = kind_of(sym, b) == FORM_CONSTANT;
    return a_is_constant == b_is_constant ? expr_precedes(sym, a, b) : b_is_constant;
}

static void add_candidate(Candidates *candidates, Expr expr)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (beats(candidates, candidates->items[i], expr))
            return;
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (!beats(candidates, expr, candidates->items[i]))
            candidates->items[kept++] = candidates->items[i];
    if (kept == FORM_MAX_OPERANDS) {
        candidates->failed = true;
        return;
    }
    candidates->count = kept + 1;
    for (; kept > 0 && sorts_before(candidates->sym, expr, candidates->items[kept - 1]); kept--)
        candidates->items[kept] = candidates->items[kept - 1];
    candidates->items[kept] = expr;
}

/* max(0, max(0, n) - 1) has the candidates 0, -1 and n - 1. */
static void add_flattened(Candidates *candidates, Expr expr)
{
    Sym *sym = candidates->sym;
    candidates->failed |= expr == EXPR_UNKNOWN;
    if (candidates->failed)
        return;
    Affine affine = affine_of(sym, expr);
    const Form *inner = form_of(sym, affine.core);
    if (!kind_is_extremum(inner->kind) || (inner->kind == candidates->kind) != (affine.scale > 0)) {
        add_candidate(candidates, expr);
        return;
    }
    for (size_t i = 0; i < inner->count; i++)
        add_flattened(candidates,
                      expr_affine(sym, inner->operands[i], affine.scale, affine.offset));
}

Expr expr_extremum(Sym *sym, FormKind kind, const Expr *operands, size_t count)
{
    Candidates candidates;
    candidates.sym = sym;
    candidates.kind = kind;
    candidates.failed = false;
    candidates.count = 0;
    for (size_t i = 0; i < count; i++)
        add_flattened(&candidates, operands[i]);
    if (candidates.failed || candidates.count == 0)
        return EXPR_UNKNOWN;
    if (candidates.count == 1)
        return candidates.items[0];
    FormKey key = {.kind = kind, .count = candidates.count, .operands = candidates.items};
    return expr_settle(sym, form_intern(sym, key));
}

static Expr extremum_of_two(Sym *sym, FormKind kind, Expr a, Expr b)
{
    if (expr_is_small(a) && expr_is_small(b))
        return (small_value(a) < small_value(b)) == (kind == FORM_MIN) ? a : b;
    return a == b ? a : expr_extremum(sym, kind, (Expr[]){a, b}, 2);
}

Expr expr_min(Sym *sym, Expr a, Expr b)
{
    return extremum_of_two(sym, FORM_MIN, a, b);
}

Expr expr_max(Sym *sym, Expr a, Expr b)
{
    return extremum_of_two(sym, FORM_MAX, a, b);
}

Expr expr_abs(Sym *sym, Expr a)
{
    return expr_max(sym, a, expr_neg(sym, a));
}

/* An arm that tests the same condition again has only one outcome. */
static Expr arm_taken(const Sym *sym, Expr condition, Expr arm, size_t outcome)
{
    const Form *form = form_of(sym, arm);
    return form->kind == FORM_SELECT && form->operands[0] == condition ? form->operands[outcome]
                                                                       : arm;
}

/* `a if a <= b else b` and its kin, or EXPR_UNKNOWN. */
static Expr select_as_extremum(Sym *sym, Expr condition, Expr then, Expr otherwise)
{
    if (condition == expr_le(sym, then, otherwise) || condition == expr_lt(sym, then, otherwise))
        return expr_min(sym, then, otherwise);
    if (condition == expr_ge(sym, then, otherwise) || condition == expr_gt(sym, then, otherwise))
        return expr_max(sym, then, otherwise);
    return EXPR_UNKNOWN;
}

static Expr select_form(Sym *sym, Expr condition, Expr then, Expr otherwise)
{
    if (then == otherwise)
        return then;
    Expr operands[] = {condition, then, otherwise};
    FormKey key = {.kind = FORM_SELECT, .count = 3, .operands = operands};
    return expr_settle(sym, form_intern(sym, key));
}

/* The condition is undecided, and `opposite` is its negation. */
static Expr open_select(Sym *sym, Expr condition, Expr opposite, Expr then, Expr otherwise)
{
    then = arm_taken(sym, condition, then, 1);
    otherwise = arm_taken(sym, condition, otherwise, 2);
    if (expr_is_boolean(sym, then) && expr_is_boolean(sym, otherwise))
        return expr_or(sym, expr_and(sym, condition, then), expr_and(sym, opposite, otherwise));

    if (form_of(sym, then)->selects + form_of(sym, otherwise)->selects >= FORM_MAX_SELECTS)
        return select_form(sym, condition, then, otherwise);

    /* An arm that may divide by zero has to stay behind its condition. */
    bool then_is_total = !expr_has(sym, then, HAS_QUOTIENT);
    bool otherwise_is_total = !expr_has(sym, otherwise, HAS_QUOTIENT);
    Expr same = expr_eq(sym, then, otherwise);
    if (otherwise_is_total && expr_or(sym, opposite, same) == EXPR_TRUE)
        return otherwise;
    if (then_is_total && expr_or(sym, condition, same) == EXPR_TRUE)
        return then;
    if (then_is_total && otherwise_is_total) {
        Expr extremum = select_as_extremum(sym, condition, then, otherwise);
        if (extremum != EXPR_UNKNOWN)
            return extremum;
    }
    return select_form(sym, condition, then, otherwise);
}

/* Of a condition and its negation, a select keeps the one that comes first here. */
static int preference(FormKind kind)
{
    static const int order[FORM_OR + 1] = {
        [FORM_EQ] = 1, [FORM_GE] = 2, [FORM_LE] = 3, [FORM_AND] = 4, [FORM_OR] = 5, [FORM_NE] = 6,
    };
    return order[kind];
}

Expr expr_select(Sym *sym, Expr condition, Expr then, Expr otherwise)
{
    if (then == otherwise)
        return then;
    condition = expr_settle(sym, expr_truth(sym, condition));
    if (expr_is_small(condition))
        return condition == EXPR_TRUE ? then : otherwise;
    Expr opposite = expr_not(sym, condition);
    if (opposite == EXPR_UNKNOWN || then == EXPR_UNKNOWN || otherwise == EXPR_UNKNOWN)
        return EXPR_UNKNOWN;
    if (expr_is_small(opposite))
        return opposite == EXPR_FALSE ? then : otherwise;
    if (preference(kind_of(sym, opposite)) < preference(kind_of(sym, condition)))
        return open_select(sym, opposite, condition, otherwise, then);
    return open_select(sym, condition, opposite, then, otherwise);
}

Expr expr_absorb_into_choice(Sym *sym, Expr sum)
{
    Affine affine = affine_of(sym, sum);
    Terms terms = terms_of(sym, &affine.core);
    if ((terms.count == 1 && affine.offset == 0) || expr_is_tangled(sym, sum))
        return sum;
    size_t at = 0;
    for (size_t i = 0; i < terms.count; i++)
        if (expr_has(sym, terms.monomials[i], HAS_CHOICE))
            at = i; /* The last one is the deepest, so it may hold the others. */
    const Form *choice = form_of(sym, terms.monomials[at]);
    size_t first = choice->kind == FORM_SELECT;
    if (choice->count != first + 2 || !(first || kind_is_extremum(choice->kind)))
        return sum;

    int64_t factor = affine.scale * terms.coefficients[at];
    Expr arms[2];
    uint32_t weight = first ? expr_weight(sym, choice->operands[0]) + 2 : 1;
    for (size_t i = 0; i < 2; i++) {
        Poly poly;
        poly_init(&poly, sym, sum);
        poly_add(&poly, terms.monomials[at], -factor);
        poly_add(&poly, choice->operands[first + i], factor);
        arms[i] = poly_finish(&poly);
        weight += expr_weight(sym, arms[i]);
    }
    if (weight + (terms.count == 1) > expr_weight(sym, sum) || arms[0] == EXPR_UNKNOWN ||
        arms[1] == EXPR_UNKNOWN)
        return sum;
    if (first)
        return expr_select(sym, choice->operands[0], arms[0], arms[1]);
    return expr_extremum(sym, (choice->kind == FORM_MIN) == (factor > 0) ? FORM_MIN : FORM_MAX,
                         arms, 2);
}
