#include "infer/math/arithmetic.h"

#include "infer/math/broadcast.h"
#include "infer/math/contents.h"
#include "infer/rule/shape.h"

/* Records the two ends of a monotonic change, unless the type may have wrapped around. */
static void set_extremes(Rule *rule, Abstract *draft, Expr least, Expr greatest)
{
    bool fits = draft->dtype == DTYPE_INT64 ||
                (draft->dtype == DTYPE_INT32 && least != EXPR_UNKNOWN && greatest != EXPR_UNKNOWN &&
                 rule_assume_magnitude(rule, least, INT32_MAX) &&
                 rule_assume_magnitude(rule, greatest, INT32_MAX));
    if (fits) {
        draft->least = least;
        draft->greatest = greatest;
    }
}

void contents_unary(Rule *rule, Abstract *draft, UnaryOp op, const Abstract *a)
{
    Element *contents = a->contents ? contents_attach(rule, draft) : NULL;
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = element_unary(rule, op, a->dtype, a->contents[i]);
    if (!contents && op == UNARY_NEG)
        set_extremes(rule, draft, expr_neg(rule->sym, a->greatest), expr_neg(rule->sym, a->least));
}

/* 1 if the result never falls as the other operand rises, -1 if it never rises, else 0. */
static int direction_of(Sym *sym, BinaryOp op, Expr fixed, bool fixed_is_left)
{
    if (op == BINARY_ADD || op == BINARY_MIN || op == BINARY_MAX)
        return 1;
    if (op == BINARY_SUB)
        return fixed_is_left ? -1 : 1;
    bool divides = (op == BINARY_DIV || op == BINARY_FLOOR_DIV) && !fixed_is_left;
    if (op != BINARY_MUL && !divides)
        return 0;
    Interval range = sym_range(sym, fixed);
    if (divides) /* An empty tensor may be divided by 0. */
        return (range.min > 0) - (range.max < 0);
    return range.min >= 0 ? 1 : -(range.max <= 0);
}

static void binary_extremes(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a,
                            const Abstract *b)
{
    bool fixed_is_left = contents_uniform(b) == ELEMENT_UNKNOWN;
    Expr fixed = contents_uniform(fixed_is_left ? a : b);
    int direction = fixed == EXPR_UNKNOWN ? 0 : direction_of(rule->sym, op, fixed, fixed_is_left);
    if (!direction)
        return;
    Expr ends[2];
    rule_extremes(rule, fixed_is_left ? b : a, &ends[0], &ends[1]);
    for (int i = 0; i < 2; i++)
        ends[i] = fixed_is_left ? element_binary(rule, op, DTYPE_INT64, fixed, ends[i])
                                : element_binary(rule, op, DTYPE_INT64, ends[i], fixed);
    set_extremes(rule, draft, ends[direction < 0], ends[direction > 0]);
}

void contents_binary(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a, const Abstract *b)
{
    Element *contents = a->contents && b->contents ? contents_attach(rule, draft) : NULL;
    if (!contents) {
        if (dtype_family(draft->dtype) == FAMILY_INTEGER)
            binary_extremes(rule, draft, op, a, b);
        return;
    }
    const Element *left = contents_broadcast(rule, a, draft->shape);
    const Element *right = contents_broadcast(rule, b, draft->shape);
    for (uint32_t i = 0; i < draft->count; i++)
        contents[i] = element_binary(rule, op, a->dtype, left[i], right[i]);
}

void contents_select(Rule *rule, Abstract *draft, const Abstract *condition, const Abstract *a,
                     const Abstract *b)
{
    bool is_known = condition->contents && (a->contents || b->contents);
    Element *contents = is_known ? contents_attach(rule, draft) : NULL;
    if (!contents)
        return;
    const Element *conditions = contents_broadcast(rule, condition, draft->shape);
    const Element *left = contents_broadcast(rule, a, draft->shape);
    const Element *right = contents_broadcast(rule, b, draft->shape);
    for (uint32_t i = 0; i < draft->count; i++)
        contents[i] = element_select(rule, draft->dtype, conditions[i], left[i], right[i]);
}

void contents_cast(Rule *rule, Abstract *draft, const Abstract *from)
{
    if (draft->dtype == from->dtype) {
        contents_keep(rule, draft, from);
        return;
    }
    Element *contents = from->contents ? contents_attach(rule, draft) : NULL;
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = element_cast(rule, from->contents[i], from->dtype, draft->dtype);
    if (!contents && dtype_family(from->dtype) == FAMILY_INTEGER &&
        dtype_family(draft->dtype) == FAMILY_INTEGER) {
        Expr least;
        Expr greatest;
        rule_extremes(rule, from, &least, &greatest);
        set_extremes(rule, draft, least, greatest);
    }
}

/* The element of a reduction that element `index` goes into. */
static int64_t reduced_index(const int64_t *sizes, int rank, AxisSet axes, int64_t index)
{
    int64_t target = 0;
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1)) {
            target += index % sizes[axis] * stride;
            stride *= sizes[axis];
        }
        index /= sizes[axis];
    }
    return target;
}

static void reduce_extremes(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *from)
{
    Sym *sym = rule->sym;
    if (dtype_family(from->dtype) != FAMILY_INTEGER || !shape_has_rank(from->shape) ||
        shape_small_count(sym, draft->shape) != 1)
        return;
    Expr least;
    Expr greatest;
    rule_extremes(rule, from, &least, &greatest);
    if (op == BINARY_ADD && least == greatest && from->dtype == DTYPE_INT64)
        contents_fill(rule, draft, expr_mul(sym, least, shape_count(sym, from->shape)));
    else if ((op == BINARY_MIN || op == BINARY_MAX) &&
             shape_is_empty(sym, from->shape) == EXPR_FALSE)
        contents_fill(rule, draft, op == BINARY_MIN ? least : greatest);
}

void contents_reduce(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *from, AxisSet axes)
{
    if (!from->contents) {
        reduce_extremes(rule, draft, op, from);
        return;
    }
    bool is_float = dtype_family(from->dtype) == FAMILY_FLOAT;
    bool is_arithmetic = op == BINARY_ADD || op == BINARY_MUL;
    if (!from->count) {
        if (is_arithmetic && !is_float)
            contents_fill(rule, draft, op == BINARY_ADD ? EXPR_ZERO : EXPR_ONE);
        return;
    }
    Element *contents = contents_attach(rule, draft);
    /* How more than two floats round depends on the order in which a runtime takes them. */
    if (!contents || (is_float && is_arithmetic && from->count > 2 * draft->count))
        return;
    const int64_t *sizes = contents_sizes(rule, from->shape);
    bool started[MOST_ELEMENTS] = {false};
    for (uint32_t i = 0; i < from->count; i++) {
        int64_t at = reduced_index(sizes, from->shape.rank, axes, i);
        contents[at] = started[at]
                           ? element_binary(rule, op, from->dtype, contents[at], from->contents[i])
                           : from->contents[i];
        started[at] = true;
    }
}

static void progression_extremes(Rule *rule, Abstract *draft, Expr start, Expr step, Expr count)
{
    Sym *sym = rule->sym;
    Expr last = expr_add(sym, start, expr_mul(sym, step, expr_sub(sym, count, EXPR_ONE)));
    Expr rises = expr_ge(sym, step, EXPR_ZERO);
    set_extremes(rule, draft, expr_select(sym, rises, start, last),
                 expr_select(sym, rises, last, start));
}

void contents_accumulate(Rule *rule, Abstract *draft, const Abstract *from, Accumulation how)
{
    if (dtype_family(from->dtype) != FAMILY_INTEGER)
        return;
    Element *contents = from->contents ? contents_attach(rule, draft) : NULL;
    if (!contents) {
        Expr step = contents_uniform(from);
        if (how.op == BINARY_ADD && step != EXPR_UNKNOWN)
            progression_extremes(rule, draft, how.exclusive ? EXPR_ZERO : step, step,
                                 from->shape.sizes[how.axis]);
        return;
    }
    if (!draft->count)
        return;
    int64_t size = contents_sizes(rule, from->shape)[how.axis];
    int64_t stride =
        shape_small_count(rule->sym, shape_part(from->shape, how.axis + 1, from->shape.rank));
    for (int64_t line = 0; line < draft->count / size; line++) {
        Element total = how.op == BINARY_ADD ? EXPR_ZERO : EXPR_ONE;
        for (int64_t i = 0; i < size; i++) {
            int64_t position = how.reverse ? size - 1 - i : i;
            int64_t at = (line / stride * size + position) * stride + line % stride;
            Element next = element_binary(rule, how.op, from->dtype, total, from->contents[at]);
            contents[at] = how.exclusive ? total : next;
            total = next;
        }
    }
}

void contents_progression(Rule *rule, Abstract *draft, Element start, Element step)
{
    if (dtype_family(draft->dtype) != FAMILY_INTEGER || start == ELEMENT_UNKNOWN)
        return;
    Element *contents = contents_attach(rule, draft);
    if (!contents)
        progression_extremes(rule, draft, start, step, draft->shape.sizes[0]);
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = i ? expr_add(rule->sym, contents[i - 1], step) : start;
}
