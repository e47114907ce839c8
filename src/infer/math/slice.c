#include "infer/math/slice.h"

#include "infer/element/doubt.h"
#include "infer/element/typical.h"
#include "infer/rule/shape.h"

#include <math.h>

/* No axis is this long, so such an end means "all the way". Comparing with it could overflow. */
#define FAR ((int64_t)1 << 60)

static Expr at_least_zero(Sym *sym, Expr value)
{
    return expr_max(sym, value, EXPR_ZERO);
}

/* How many steps of a positive `stride` start within `span`. */
static Expr steps_within(Sym *sym, Expr span, Expr stride)
{
    int64_t constant;
    if (expr_as_const(sym, stride, &constant) && constant >= FAR)
        return expr_min(sym, at_least_zero(sym, span), EXPR_ONE);
    return at_least_zero(sym, expr_ceil_div(sym, span, stride));
}

static Expr magnitude_of_negative(Sym *sym, Expr step)
{
    int64_t constant;
    return expr_as_const(sym, step, &constant) && constant <= -FAR ? expr_const(sym, FAR)
                                                                   : expr_neg(sym, step);
}

/* Requires that the step is not 0, and gives the condition that it is positive. */
static Expr direction_of(Rule *rule, Expr step)
{
    Sym *sym = rule->sym;
    int64_t constant;
    if (expr_as_const(sym, step, &constant) && constant != 0)
        return constant > 0 ? EXPR_TRUE : EXPR_FALSE;
    rule_require(rule, expr_ne(sym, step, EXPR_ZERO), "the step must not be 0");
    return sym_simplify(sym, expr_gt(sym, step, EXPR_ZERO));
}

/* Runtimes count the steps of a range in doubles, which round such a number. */
static bool is_huge(const Sym *sym, Expr expr)
{
    const int64_t exact = (int64_t)1 << 52;
    int64_t value;
    return expr_as_const(sym, expr, &value) && (value > exact || value < -exact);
}

/* Unknown unless every way to round it gives the exact count. */
static Expr huge_range_length(Sym *sym, Expr start, Expr limit, Expr step)
{
    int64_t first;
    int64_t end;
    int64_t stride;
    int64_t span;
    if (!expr_as_const(sym, start, &first) || !expr_as_const(sym, limit, &end) ||
        !expr_as_const(sym, step, &stride) || __builtin_sub_overflow(end, first, &span))
        return EXPR_UNKNOWN;
    double rounded = fmax(ceil((double)span / (double)stride), 0);
    double rounded_early = fmax(ceil(((double)end - (double)first) / (double)stride), 0);
    if (rounded != rounded_early || rounded > 0x1p52)
        return EXPR_UNKNOWN;
    int64_t exact = (span < 0) != (stride < 0) ? 0 : span / stride + (span % stride != 0);
    return exact == (int64_t)rounded ? expr_const(sym, exact) : EXPR_UNKNOWN;
}

Expr range_length(Rule *rule, Expr start, Expr limit, Expr step)
{
    Sym *sym = rule->sym;
    Expr ascends = direction_of(rule, step);
    if (is_huge(sym, start) || is_huge(sym, limit))
        return huge_range_length(sym, start, limit, step);
    if (ascends == EXPR_FALSE)
        return steps_within(sym, expr_sub(sym, start, limit), magnitude_of_negative(sym, step));
    return steps_within(sym, expr_sub(sym, limit, start), step);
}

/* An end counted from the front, within least..most. `least` is 0 or -1; `most` is `size` or one
 * less. */
static Expr clamp_end(Sym *sym, Expr end, Expr size, Expr least, Expr most)
{
    int64_t constant;
    if (expr_as_const(sym, end, &constant) && (constant >= FAR || constant <= -FAR))
        return constant > 0 ? most : expr_min(sym, least, most);
    Expr is_from_front = sym_simplify(sym, expr_ge(sym, end, EXPR_ZERO));
    Expr from_front = is_from_front == EXPR_FALSE ? EXPR_ZERO : expr_min(sym, end, most);
    if (is_from_front == EXPR_TRUE)
        return from_front;
    Expr from_back = expr_min(sym, expr_max(sym, expr_add(sym, end, size), least), most);
    return expr_select(sym, is_from_front, from_front, from_back);
}

static SliceRange forward(Sym *sym, Expr size, Expr start, Expr end, Expr step)
{
    Expr first = clamp_end(sym, start, size, EXPR_ZERO, size);
    Expr limit = clamp_end(sym, end, size, EXPR_ZERO, size);
    /* A start past the axis or an end before it gives nothing either way, so neither needs its
     * clamp for the count: `max(0, n - 1)`, not `n - min(1, n)`. */
    Expr from = first;
    Expr to = limit;
    Interval starts = sym_range(sym, start);
    Interval ends = sym_range(sym, end);
    if (starts.min >= 0 && starts.min < FAR)
        from = start;
    if (ends.max < 0 && ends.max > -FAR)
        to = expr_add(sym, end, size);
    Expr clamped = steps_within(sym, expr_sub(sym, limit, first), step);
    if (from == first && to == limit)
        return (SliceRange){first, clamped};
    Expr loose = steps_within(sym, expr_sub(sym, to, from), step);
    bool is_shorter =
        loose && (!clamped || expr_weight(sym, loose) <= expr_weight(sym, clamped) + 2);
    return (SliceRange){first, is_shorter ? loose : clamped};
}

static SliceRange backward(Sym *sym, Expr size, Expr start, Expr end, Expr step, SliceStyle style)
{
    Expr last = expr_sub(sym, size, EXPR_ONE);
    Expr first =
        clamp_end(sym, start, size, style == SLICE_ONNX ? EXPR_ZERO : EXPR_SMALL(-1), last);
    Expr limit = clamp_end(sym, end, size, EXPR_SMALL(-1), last);
    int64_t constant;
    if (style == SLICE_ONNX && expr_as_const(sym, end, &constant) &&
        (constant == INT32_MAX || constant == INT64_MAX))
        limit = EXPR_SMALL(-1);
    return (SliceRange){
        first, steps_within(sym, expr_sub(sym, first, limit), magnitude_of_negative(sym, step))};
}

/* The exact count over raw tensor contents is long, and says no more than a bounded symbol. */
static bool is_raw_data(Sym *sym, Expr expr)
{
    return expr == EXPR_UNKNOWN ||
           ((expr_has_kind(sym, expr, SYMBOL_DATA) || expr_has_kind(sym, expr, SYMBOL_OPAQUE)) &&
            sym_range(sym, expr).min == INT64_MIN && sym_range(sym, expr).max == INT64_MAX);
}

SliceRange slice_range(Rule *rule, Expr size, Expr start, Expr end, Expr step, SliceStyle style)
{
    Sym *sym = rule->sym;
    Expr ascends = direction_of(rule, step);
    if (size == EXPR_UNKNOWN)
        return (SliceRange){EXPR_UNKNOWN, EXPR_UNKNOWN};
    if (is_raw_data(sym, start) || is_raw_data(sym, end) || is_raw_data(sym, step)) {
        Expr most = ascends == EXPR_TRUE ? steps_within(sym, size, step) : size;
        return (SliceRange){EXPR_UNKNOWN, rule_data_size(rule, EXPR_ZERO, most)};
    }
    if (style == SLICE_ONNX && end == expr_const(sym, INT32_MAX) && ascends == EXPR_TRUE)
        end = expr_const(sym, INT64_MAX);
    if (ascends == EXPR_TRUE)
        return forward(sym, size, start, end, step);
    SliceRange down = backward(sym, size, start, end, step, style);
    if (ascends == EXPR_FALSE)
        return down;
    SliceRange up = forward(sym, size, start, end, step);
    return (SliceRange){expr_select(sym, ascends, up.first, down.first),
                        expr_select(sym, ascends, up.count, down.count)};
}

#define OUT_OF_RANGE "an index must lie within its axis"
#define MAY_BE_OUT_OF_RANGE "an index may lie outside its axis"

Expr index_normalize(Rule *rule, Expr index, Expr size)
{
    Sym *sym = rule->sym;
    if (is_raw_data(sym, index)) {
        rule_doubt_outside(rule, index, expr_neg(sym, size), expr_sub(sym, size, EXPR_ONE),
                           EXPR_FALSE, MAY_BE_OUT_OF_RANGE);
        return EXPR_UNKNOWN;
    }
    rule_require(rule, expr_lt(sym, index, size), OUT_OF_RANGE);
    rule_require(rule, expr_ge(sym, expr_add(sym, index, size), EXPR_ZERO), OUT_OF_RANGE);
    return expr_select(sym, sym_simplify(sym, expr_ge(sym, index, EXPR_ZERO)), index,
                       expr_add(sym, index, size));
}

/* The indices hold both `lowest` and `highest`. False if either says nothing. */
static bool require_ends_within(Rule *rule, Expr lowest, Expr highest, Expr least, Expr size,
                                const Abstract *indices, Expr when)
{
    Sym *sym = rule->sym;
    bool has_lowest = least && !is_raw_data(sym, lowest);
    bool has_highest = size && !is_raw_data(sym, highest);
    Expr within = expr_and(sym, has_lowest ? expr_ge(sym, lowest, least) : EXPR_TRUE,
                           has_highest ? expr_lt(sym, highest, size) : EXPR_TRUE);
    if (within != EXPR_TRUE) {
        Expr is_exempt = expr_or(sym, expr_not(sym, when), shape_is_empty(sym, indices->shape));
        rule_require(rule, expr_or(sym, is_exempt, within), OUT_OF_RANGE);
    }
    return has_lowest && has_highest;
}

void indices_require_within(Rule *rule, const Abstract *indices, Expr least, Expr size, Expr when)
{
    Sym *sym = rule->sym;
    Expr lowest;
    Expr highest;
    rule_extremes(rule, indices, &lowest, &highest);
    bool is_settled = require_ends_within(rule, lowest, highest, least, size, indices, when);
    if (is_settled || !rule_finds_doubts(rule))
        return;
    Expr typical = typical_of(rule, indices);
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        Expr witness = typical_witness(rule, typical, is_upper);
        require_ends_within(rule, witness, witness, least, size, indices, when);
    }
    Expr is_exempt = expr_or(sym, expr_not(sym, when), shape_is_empty(sym, indices->shape));
    rule_doubt_outside(rule, typical, least, expr_sub(sym, size, EXPR_ONE),
                       is_exempt ? is_exempt : EXPR_FALSE, MAY_BE_OUT_OF_RANGE);
}

Expr split_piece(Sym *sym, Expr size, Expr piece, Expr index)
{
    return expr_min(sym, piece,
                    at_least_zero(sym, expr_sub(sym, size, expr_mul(sym, piece, index))));
}

void split_require_sum(Rule *rule, Expr size, Ints pieces)
{
    if (pieces.count < 0)
        return;
    for (int i = 0; i < pieces.count; i++)
        rule_require(rule, expr_ge(rule->sym, pieces.items[i], EXPR_ZERO),
                     "a piece must not be negative");
    Expr sum = expr_sum(rule->sym, pieces.items, (size_t)pieces.count);
    rule_require_equal(rule, "the axis and the sum of its pieces", &size, &sum);
}
