#include "formats/torch/blocks.h"

#include "formats/torch/aliases.h"
#include "infer/element/element.h"

const Block *torch_block(Rule *rule, size_t index, size_t input_count, size_t output_count)
{
    const Block *block = index < rule->attribute_count ? node_block_at(rule->node, index) : NULL;
    if (!block)
        rule_invalid(rule, "block %zu is missing", index);
    if (block->inputs.count != input_count || block->outputs.count != output_count)
        rule_invalid(rule, "%.*s takes %u values and gives %u, but should take %zu and give %zu",
                     STR_ARG(block->name), block->inputs.count, block->outputs.count, input_count,
                     output_count);
    return block;
}

Expr torch_truth(Rule *rule, const Abstract *value)
{
    if (value->kind == ABSTRACT_CHOICE)
        return expr_select(rule->sym, value->condition, torch_truth(rule, value->items[0]),
                           torch_truth(rule, value->items[1]));
    if (!value->contents || value->count != 1)
        return EXPR_UNKNOWN;
    return element_cast(rule, value->contents[0], value->dtype, DTYPE_BOOL);
}

const Abstract **torch_values(Rule *rule, const Abstract *const *given, size_t count, size_t room)
{
    const Abstract **values = NEW_ARRAY(rule->scratch, const Abstract *, room);
    for (size_t i = 0; i < count; i++)
        values[i] = given[i];
    return values;
}

void torch_set_outputs(Rule *rule, const Abstract *const *values)
{
    for (uint32_t i = 0; i < rule->output_count; i++)
        rule_set_value(rule, i, values[i]);
}

static ValueIdVec changed_by(Rule *rule)
{
    const Mutation *mutation = aliases_mutation(torch_of(rule)->aliases, rule->node);
    return mutation ? mutation->carried : (ValueIdVec){0};
}

static void save(Rule *rule, ValueIdVec ids, const Abstract **values)
{
    for (uint32_t i = 0; i < ids.count; i++)
        values[i] = walk_value(rule->walk, ids.items[i]);
}

static void restore(Rule *rule, ValueIdVec ids, const Abstract *const *values)
{
    for (uint32_t i = 0; i < ids.count; i++)
        walk_set_value(rule->walk, ids.items[i], values[i]);
}

typedef struct {
    const Block *blocks[2]; /* By side. */
    const Abstract *const *operands;
    ValueIdVec changed;
    const Abstract **before;
} Branch;

static void walk_side(Rule *rule, bool side, void *user, const Abstract **results)
{
    const Branch *branch = user;
    restore(rule, branch->changed, branch->before);
    walk_block(rule->walk, branch->blocks[side], branch->operands, results);
    save(rule, branch->changed, results + rule->output_count);
}

void torch_branch(Rule *rule, Expr condition, const Abstract *const *operands, size_t count)
{
    Branch branch = {.operands = operands, .changed = changed_by(rule)};
    branch.blocks[true] = torch_block(rule, 0, count, rule->output_count);
    branch.blocks[false] = torch_block(rule, 1, count, rule->output_count);
    branch.before = torch_values(rule, NULL, 0, branch.changed.count);
    save(rule, branch.changed, branch.before);

    size_t total = rule->output_count + branch.changed.count;
    const Abstract **results = torch_values(rule, NULL, 0, total);
    rule_fork(rule, condition, walk_side, &branch, results, total);
    restore(rule, branch.changed, results + rule->output_count);
    torch_set_outputs(rule, results);
}

typedef struct {
    const Loop *inner;
    ValueIdVec changed;
} ChangingLoop;

static Expr walk_trip(Rule *rule, void *user, Expr index, const Abstract **carried)
{
    const ChangingLoop *loop = user;
    restore(rule, loop->changed, carried + loop->inner->count);
    /* A later trip may change a tensor whose nonzero elements this trip has counted. */
    if (loop->changed.count)
        walk_forget_counts(rule->walk);
    Expr goes_on = loop->inner->body(rule, loop->inner->user, index, carried);
    save(rule, loop->changed, carried + loop->inner->count);
    return goes_on;
}

Expr torch_loop(Rule *rule, const Loop *loop)
{
    ChangingLoop changing = {loop, changed_by(rule)};
    size_t total = loop->count + changing.changed.count;
    const Abstract **carried = torch_values(rule, loop->carried, loop->count, total);
    save(rule, changing.changed, carried + loop->count);
    Expr trips = rule_loop(
        rule, &(Loop){loop->max_trips, loop->enters, total, carried, walk_trip, &changing});
    restore(rule, changing.changed, carried + loop->count);
    for (size_t i = 0; i < loop->count; i++)
        loop->carried[i] = carried[i];
    return trips;
}
