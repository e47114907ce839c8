/* Deals the factors of a reshape's input out to the axes of its output, in order. */
#include "formats/onnx/generalize/axes/follow.h"

#include "base/integer.h"
#include "sym/print.h"

#include <inttypes.h>

/* A factor of the input, or a part of one. */
typedef struct {
    Factor factor;
    uint32_t source;
    int axis; /* Of the output. */
} Piece;

typedef struct {
    Follower *follower;
    Rule *rule;
    FactorVec sources;
    VEC(Piece) pieces;
    Shape shape; /* Of the output, in the example. */
    bool cuts_a_free_size;
} Deal;

static bool is_free_factor(const Deal *deal, Factor factor)
{
    return size_number(deal->rule->sym, factor.size) < 0;
}

/* False if some size is not a number in the example, or is a free one that shows as 0 or 1. */
static bool collect_sources(Deal *deal, Shape shape)
{
    Follower *follower = deal->follower;
    for (int axis = 0; axis < shape.rank; axis++) {
        FactorVec factors =
            axis_factors(follower, deal->rule->node->inputs[0], axis, shape.sizes[axis]);
        for (uint32_t i = 0; i < factors.count; i++) {
            Factor factor = factors.items[i];
            if (factor.example < 1 || (factor.example == 1 && is_free_factor(deal, factor)))
                return false;
            if (factor.example > 1)
                VEC_PUSH(follower->arena, &deal->sources, factor);
        }
    }
    return true;
}

/* Fixed factors side by side may be regrouped freely, as when 4 by 3 becomes 6 by 2. */
static bool absorb_next(Deal *deal, uint32_t *at, int64_t *left)
{
    Factor *factor = &deal->sources.items[*at];
    if (*at + 1 == deal->sources.count || is_free_factor(deal, factor[0]) ||
        is_free_factor(deal, factor[1]) || !int_mul(*left, factor[1].example, left))
        return false;
    factor[1] = (Factor){expr_const(deal->rule->sym, *left), *left, NULL};
    ++*at;
    return true;
}

static bool deal_out(Deal *deal)
{
    uint32_t at = 0;
    int64_t left = deal->sources.count ? deal->sources.items[0].example : 1;
    for (int axis = 0; axis < deal->shape.rank; axis++) {
        int64_t wanted = example_size(deal->follower, deal->rule->node->outputs[0], axis);
        while (wanted != 1) {
            if (wanted < 1 || at == deal->sources.count)
                return false;
            int64_t taken = wanted % left == 0 ? left : left % wanted == 0 ? wanted : 0;
            if (!taken && !absorb_next(deal, &at, &left))
                return false;
            if (!taken)
                continue;
            Factor factor = deal->sources.items[at];
            if (taken != factor.example) {
                deal->cuts_a_free_size |= is_free_factor(deal, factor);
                bool is_part = factor.suspect && factor.suspect->is_part;
                factor = (Factor){expr_const(deal->rule->sym, taken), taken,
                                  is_part ? factor.suspect : NULL};
            }
            VEC_PUSH(deal->follower->arena, &deal->pieces, (Piece){factor, at, axis});
            wanted /= taken;
            left /= taken;
            if (left == 1 && ++at < deal->sources.count)
                left = deal->sources.items[at].example;
        }
    }
    return at == deal->sources.count;
}

static Expr target_at(const Deal *deal, int axis)
{
    const Rule *rule = deal->rule;
    const Abstract *target =
        node_is(rule->node, "Reshape") && rule->input_count > 1 ? rule->inputs[1] : NULL;
    return target && target->contents && (uint32_t)axis < target->count ? target->contents[axis]
                                                                        : EXPR_UNKNOWN;
}

/* One part of a free size follows it, and the others are constants, such as a window's length.
 * Those that meet weights later on are ruled out. The largest of the rest is proposed, and is
 * certain if it is alone, or if the target leaves it open. */
static void choose_free_part(Deal *deal, uint32_t first, uint32_t end)
{
    Follower *follower = deal->follower;
    Rule *rule = deal->rule;
    Factor whole = deal->sources.items[deal->pieces.items[first].source];
    Piece *chosen = NULL;
    uint32_t candidates = 0;
    Text parts = {.arena = follower->arena};
    for (uint32_t i = first; i < end; i++) {
        Piece *piece = &deal->pieces.items[i];
        piece->factor.suspect = suspect_at(follower, rule->node->outputs[0], (int)i);
        piece->factor.suspect->is_part = true;
        text_format(&parts, "%s%" PRId64, i > first ? " by " : "", piece->factor.example);
        if (piece->factor.suspect->is_fixed)
            continue;
        candidates++;
        if (!chosen || piece->factor.example > chosen->factor.example)
            chosen = piece;
    }
    Str finding = arena_format(follower->arena, "cuts %s into %s, and %s",
                               size_text(follower, rule->sym, whole.size), text_view(&parts).data,
                               chosen ? "more than one of these could follow it"
                                      : "weights fix each of these");
    if (!chosen) {
        job_refuse(follower->job, rule->node, "%s", finding.data);
        return;
    }
    Expr others = expr_const(rule->sym, whole.example / chosen->factor.example);
    chosen->factor.size = expr_floor_div(rule->sym, whole.size, others);
    if (candidates > 1 && target_at(deal, chosen->axis) != expr_const(rule->sym, -1))
        job_ask(follower->job, rule->node, finding, NULL,
                arena_format(follower->arena, "let %" PRId64 " be %s", chosen->factor.example,
                             expr_text(rule->sym, chosen->factor.size).data)
                    .data);
    rule_require(rule, expr_eq(rule->sym, expr_mod(rule->sym, whole.size, others), EXPR_ZERO),
                 "it is cut into equal parts");
    rule_require(rule, expr_ge(rule->sym, whole.size, others), "it is cut into equal parts");
}

static void choose_free_parts(Deal *deal)
{
    for (uint32_t first = 0, end; first < deal->pieces.count; first = end) {
        uint32_t source = deal->pieces.items[first].source;
        for (end = first + 1; end < deal->pieces.count && deal->pieces.items[end].source == source;)
            end++;
        if (end - first > 1 && is_free_factor(deal, deal->sources.items[source]))
            choose_free_part(deal, first, end);
    }
}

static Shape dealt_shape(const Deal *deal)
{
    Expr *sizes = rule_exprs(deal->rule, (size_t)deal->shape.rank);
    for (int axis = 0; axis < deal->shape.rank; axis++)
        sizes[axis] = EXPR_ONE;
    for (uint32_t i = 0; i < deal->pieces.count; i++) {
        const Piece *piece = &deal->pieces.items[i];
        sizes[piece->axis] = expr_mul(deal->rule->sym, sizes[piece->axis], piece->factor.size);
    }
    return (Shape){deal->shape.rank, sizes};
}

static void record_factors(const Deal *deal)
{
    for (uint32_t i = 0; i < deal->pieces.count;) {
        int axis = deal->pieces.items[i].axis;
        FactorVec factors = {0};
        for (; i < deal->pieces.count && deal->pieces.items[i].axis == axis; i++)
            VEC_PUSH(deal->follower->arena, &factors, deal->pieces.items[i].factor);
        set_factors(deal->follower, deal->rule->node->outputs[0], axis, factors);
    }
}

/* Whether the target computes a free size at run time. If so, whether all those agree with `shape`.
 */
static bool computes_sizes(const Deal *deal, Shape shape, bool *agrees)
{
    bool computes = false;
    *agrees = shape_has_rank(shape);
    for (int axis = 0; axis < deal->shape.rank; axis++)
        if (is_free(deal->follower, deal->rule->sym, target_at(deal, axis))) {
            computes = true;
            *agrees = *agrees && shape.sizes[axis] == target_at(deal, axis);
        }
    return computes;
}

/* Whether the node's own rule is right, though its factors cannot be followed. */
static bool can_stay(const Deal *deal, Shape from)
{
    Follower *follower = deal->follower;
    const Node *node = deal->rule->node;
    bool has_axes = node_list(follower->example, node, "axes", 1).count > 0;
    if (node_is(node, "Flatten|Unsqueeze") || (node_is(node, "Squeeze") && has_axes))
        return true;
    int64_t open = 0, numbers = 0;
    for (int axis = 0; axis < deal->shape.rank; axis++) {
        open += target_at(deal, axis) == expr_const(deal->rule->sym, -1);
        numbers += size_number(deal->rule->sym, target_at(deal, axis)) > 1;
    }
    if (open && deal->shape.rank == 1 && !numbers)
        return true;
    Str finding =
        arena_format(follower->arena, "reshapes %s to %s, in which the free sizes cannot be found",
                     job_shape_text(follower->job, deal->rule->sym, from),
                     job_shape_text(follower->job, follower->example->analysis->sym, deal->shape));
    return job_ask(follower->job, node, finding, open ? "leave the target as it is" : NULL, NULL) ==
           DECISION_KEEP;
}

/* So that the walk can go on to other findings. */
static void set_example_shape(const Deal *deal)
{
    Expr *sizes = rule_exprs(deal->rule, (size_t)int_max(deal->shape.rank, 0));
    for (int axis = 0; axis < deal->shape.rank; axis++) {
        int64_t size = example_size(deal->follower, deal->rule->node->outputs[0], axis);
        sizes[axis] = size < 0 ? EXPR_UNKNOWN : expr_const(deal->rule->sym, size);
    }
    rule_set_tensor(deal->rule, 0, rule_dtype(deal->rule, 0), (Shape){deal->shape.rank, sizes});
}

bool follow_reshape(Follower *follower, Rule *rule)
{
    const Node *node = rule->node;
    Shape from = rule_shape(rule, 0);
    bool has_free_size = false, agrees;
    for (int axis = 0; axis < from.rank; axis++)
        has_free_size |= is_free(follower, rule->sym, from.sizes[axis]);
    if (node->outputs[0] == NO_VALUE ||
        (!has_free_size && !follower->values[node->inputs[0]].factors))
        return false;
    Deal deal = {follower, rule, .shape = rewrite_shape(follower->example, node->outputs[0])};
    bool is_dealt = shape_has_rank(deal.shape) && collect_sources(&deal, from) && deal_out(&deal);
    Shape plain = is_dealt && !deal.cuts_a_free_size ? dealt_shape(&deal) : SHAPE_UNKNOWN;
    if (computes_sizes(&deal, plain, &agrees) && !agrees)
        return false;
    if (!is_dealt) {
        if (!has_free_size || can_stay(&deal, from))
            return false;
        set_example_shape(&deal);
        return true;
    }
    choose_free_parts(&deal);
    record_factors(&deal);
    if (!has_free_size)
        return false;
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), dealt_shape(&deal));
    add_edit(follower, node, (Edit){.kind = EDIT_RESHAPE});
    return true;
}
