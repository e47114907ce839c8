#include "infer/math/arithmetic.h"

#include "infer/element/doubt.h"
#include "infer/element/typical.h"
#include "infer/math/broadcast.h"
#include "infer/math/contents.h"
#include "infer/math/extremes.h"
#include "infer/rule/shape.h"

static void set_extremes_among(Rule *rule, Abstract *draft, Expr a, Expr b)
{
    extremes_set(rule, draft, expr_min(rule->sym, a, b), expr_max(rule->sym, a, b));
}

static void unary_extremes(Rule *rule, Abstract *draft, UnaryOp op, const Abstract *a)
{
    Extremes ends = extremes_of(rule, a);
    if (!ends.least && !ends.greatest)
        return;
    DType exact = a->dtype == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    Expr low = element_unary(rule, op, exact, ends.least);
    Expr high = element_unary(rule, op, exact, ends.greatest);
    if (op == UNARY_NEG || op == UNARY_NOT)
        extremes_set(rule, draft, high, low);
    else if (op != UNARY_ABS || (low == ends.least && high == ends.greatest))
        extremes_set(rule, draft, low, high);
    else /* The element nearest to 0 is not known. */
        extremes_set(rule, draft, EXPR_UNKNOWN, expr_max(rule->sym, low, high));
}

void contents_unary(Rule *rule, Abstract *draft, UnaryOp op, const Abstract *a)
{
    Element *contents = a->contents ? contents_attach(rule, draft) : NULL;
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = element_unary(rule, op, a->dtype, a->contents[i]);
    if (!contents)
        unary_extremes(rule, draft, op, a);
    if (result_wants_typical(rule, draft))
        draft->typical = typical_unary(rule, op, a);
}

/* Whether each element of one tensor meets each element of the other. */
static bool meet_in_all_pairs(const Abstract *a, const Abstract *b)
{
    if (contents_uniform(a) || contents_uniform(b))
        return true;
    if (!shape_has_rank(a->shape) || !shape_has_rank(b->shape))
        return false;
    for (int back = 1; back <= a->shape.rank && back <= b->shape.rank; back++)
        if (a->shape.sizes[a->shape.rank - back] != EXPR_ONE &&
            b->shape.sizes[b->shape.rank - back] != EXPR_ONE)
            return false;
    return true;
}

static int sign_of(Sym *sym, Extremes ends, bool excludes_zero)
{
    if (ends.least && sym_range(sym, ends.least).min >= excludes_zero)
        return 1;
    return -(ends.greatest && sym_range(sym, ends.greatest).max <= -excludes_zero);
}

/* 1 if the result never falls as one operand rises, -1 if it never rises, else 0. */
static int direction_of(Sym *sym, BinaryOp op, bool of_left, Extremes left, Extremes right)
{
    switch (op) {
    case BINARY_ADD:
    case BINARY_MIN:
    case BINARY_MAX:
        return 1;
    case BINARY_SUB:
    case BINARY_GT:
    case BINARY_GE:
        return of_left ? 1 : -1;
    case BINARY_LT:
    case BINARY_LE:
        return of_left ? -1 : 1;
    case BINARY_MUL:
        return sign_of(sym, of_left ? right : left, false);
    case BINARY_DIV:
    case BINARY_FLOOR_DIV: /* An empty tensor may be divided by 0. */
        return of_left && right.least == right.greatest ? sign_of(sym, right, true) : 0;
    default:
        return 0;
    }
}

static void binary_extremes(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a,
                            const Abstract *b)
{
    if (!dtype_is_integral(a->dtype) || !meet_in_all_pairs(a, b))
        return;
    Extremes ends[] = {extremes_of(rule, a), extremes_of(rule, b)};
    Expr low[2];
    Expr high[2];
    bool is_uniform = true;
    for (int i = 0; i < 2; i++) {
        bool is_fixed = ends[i].least && ends[i].least == ends[i].greatest;
        int direction = is_fixed ? 1 : direction_of(rule->sym, op, i == 0, ends[0], ends[1]);
        if (!direction || (!ends[i].least && !ends[i].greatest))
            return;
        low[i] = direction > 0 ? ends[i].least : ends[i].greatest;
        high[i] = direction > 0 ? ends[i].greatest : ends[i].least;
        is_uniform &= is_fixed;
    }
    bool divides = op >= BINARY_DIV && op <= BINARY_FMOD;
    if (divides && is_uniform && !sign_of(rule->sym, ends[1], true))
        return;
    DType exact = a->dtype == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    extremes_set(rule, draft, element_binary(rule, op, exact, low[0], low[1]),
                 element_binary(rule, op, exact, high[0], high[1]));
}

static void doubt_divisor(Rule *rule, const Abstract *draft, const Abstract *divisor)
{
    Sym *sym = rule->sym;
    Expr is_empty = shape_is_empty(sym, draft->shape);
    Expr uniform = contents_uniform(divisor);
    if (uniform && is_empty)
        rule_require(rule, expr_or(sym, is_empty, expr_ne(sym, uniform, EXPR_ZERO)),
                     "an integer divisor must not be 0");
    /* The runtime may look at the divisor even if it has nothing to divide. */
    if (rule_finds_doubts(rule))
        rule_doubt_unless(rule, expr_ne(sym, typical_of(rule, divisor), EXPR_ZERO),
                          "an integer divisor may be 0");
}

static bool has_all_elements(const Abstract *tensor)
{
    for (uint32_t i = 0; tensor->contents && i < tensor->count; i++)
        if (tensor->contents[i] == ELEMENT_UNKNOWN)
            return false;
    return tensor->contents && tensor->count;
}

void contents_binary(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a, const Abstract *b)
{
    Element *contents = a->contents && b->contents ? contents_attach(rule, draft) : NULL;
    if (contents) {
        const Element *left = contents_broadcast(rule, a, draft->shape);
        const Element *right = contents_broadcast(rule, b, draft->shape);
        for (uint32_t i = 0; i < draft->count; i++)
            contents[i] = element_binary(rule, op, a->dtype, left[i], right[i]);
    } else {
        binary_extremes(rule, draft, op, a, b);
    }
    if (op >= BINARY_DIV && op <= BINARY_FMOD && dtype_is_integral(b->dtype) &&
        !has_all_elements(draft))
        doubt_divisor(rule, draft, b);
    if (!result_wants_typical(rule, draft))
        return;
    /* One symbol for a table of differences lets its corners be found again. */
    if (op <= BINARY_SUB && !contents_uniform(a) && !contents_uniform(b) && !contents)
        draft->typical = typical_spanning(rule, draft->least, draft->greatest);
    if (!draft->typical)
        draft->typical = typical_binary(rule, op, a, b);
}

static void select_extremes(Rule *rule, Abstract *draft, const Abstract *condition,
                            const Abstract *a, const Abstract *b)
{
    Sym *sym = rule->sym;
    Extremes flags = extremes_of(rule, condition);
    if (!flags.least || !flags.greatest)
        return;
    Extremes arms[] = {extremes_of(rule, a), extremes_of(rule, b)};
    /* A condition on a tensor's ends need hold only where there are any. */
    Expr is_empty = shape_is_empty(sym, draft->shape);
    for (int i = 0; i < 2; i++) {
        if (sym_holds(sym,
                      expr_or(sym, is_empty, i ? expr_not(sym, flags.greatest) : flags.least))) {
            extremes_set(rule, draft, arms[i].least, arms[i].greatest);
            return;
        }
    }
    if (flags.least == flags.greatest)
        extremes_set(rule, draft, expr_select(sym, flags.least, arms[0].least, arms[1].least),
                     expr_select(sym, flags.least, arms[0].greatest, arms[1].greatest));
    else if (contents_uniform(a) && contents_uniform(b))
        set_extremes_among(rule, draft, expr_select(sym, flags.least, arms[0].least, arms[1].least),
                           expr_select(sym, flags.greatest, arms[0].least, arms[1].least));
}

void contents_select(Rule *rule, Abstract *draft, const Abstract *condition, const Abstract *a,
                     const Abstract *b)
{
    bool is_known = condition->contents && (a->contents || b->contents);
    Element *contents = is_known ? contents_attach(rule, draft) : NULL;
    if (contents) {
        const Element *conditions = contents_broadcast(rule, condition, draft->shape);
        const Element *left = contents_broadcast(rule, a, draft->shape);
        const Element *right = contents_broadcast(rule, b, draft->shape);
        for (uint32_t i = 0; i < draft->count; i++)
            contents[i] = element_select(rule, draft->dtype, conditions[i], left[i], right[i]);
    }
    if (!dtype_is_integral(draft->dtype))
        return;
    if (!contents)
        select_extremes(rule, draft, condition, a, b);
    if (result_wants_typical(rule, draft))
        draft->typical = typical_select(rule, typical_of(rule, condition), typical_of(rule, a),
                                        typical_of(rule, b));
}

static void cast_extremes(Rule *rule, Abstract *draft, const Abstract *from)
{
    Extremes ends = extremes_of(rule, from);
    if (draft->dtype != DTYPE_BOOL)
        extremes_set(rule, draft, ends.least, ends.greatest);
    else if (sign_of(rule->sym, ends, false) > 0)
        extremes_set(rule, draft, expr_ne(rule->sym, ends.least, EXPR_ZERO),
                     expr_ne(rule->sym, ends.greatest, EXPR_ZERO));
}

void contents_cast(Rule *rule, Abstract *draft, const Abstract *from)
{
    if (draft->dtype == from->dtype) {
        contents_keep(rule, draft, from);
        draft->typical = from->typical;
        return;
    }
    Element *contents = from->contents ? contents_attach(rule, draft) : NULL;
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = element_cast(rule, from->contents[i], from->dtype, draft->dtype);
    if (!contents && dtype_is_integral(from->dtype) && dtype_is_integral(draft->dtype))
        cast_extremes(rule, draft, from);
    if (result_wants_typical(rule, draft))
        draft->typical = typical_cast(rule, from, draft->dtype);
}
