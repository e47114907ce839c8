/* The operators that only archives have. Most take subgraphs. */
#include "formats/pt2/pt2.h"

#include "base/limits.h"
#include "formats/torch/blocks.h"
#include "formats/torch/changes.h"
#include "formats/torch/sequences.h"
#include "infer/element/doubt.h"
#include "infer/rule/shape.h"
#include "infer/rule/state.h"
#include "infer/rule/work.h"
#include "infer/value/merge.h"

/* A list of operands, which the reader has built item by item. */
static const Abstract *operands_at(Rule *rule, size_t index)
{
    const Abstract *list = pylist_of(rule, rule_input(rule, index));
    if (!pylist_is_itemized(list))
        rule_invalid(rule, "input %zu must be a list of operands", index);
    return list;
}

/* Walks a block on some values followed by the items of a list. */
static void call_with(Rule *rule, size_t index, const Abstract *const *values, size_t count,
                      const Abstract *more, const Abstract **results, size_t result_count)
{
    const Abstract **inputs = torch_values(rule, values, count, count + more->count);
    for (uint32_t i = 0; i < more->count; i++)
        inputs[count + i] = more->items[i];
    walk_block(rule->walk, torch_block(rule, index, count + more->count, result_count), inputs,
               results);
}

/* cond(predicate, true_graph, false_graph, operands) */
static void infer_cond(Rule *rule)
{
    const Abstract *operands = operands_at(rule, 1);
    torch_branch(rule, torch_truth(rule, rule_input(rule, 0)), operands->items, operands->count);
}

static Expr test_while(Rule *rule, const Abstract *const *carried)
{
    const Abstract *goes_on;
    call_with(rule, 0, carried, rule->output_count, operands_at(rule, 1), &goes_on, 1);
    return torch_truth(rule, goes_on);
}

static Expr walk_while_trip(Rule *rule, void *user, Expr index, const Abstract **carried)
{
    (void)user;
    (void)index;
    call_with(rule, 1, carried, rule->output_count, operands_at(rule, 1), carried,
              rule->output_count);
    return test_while(rule, carried);
}

/* while_loop(test_graph, body_graph, carried, operands) */
static void infer_while_loop(Rule *rule)
{
    const Abstract *first = operands_at(rule, 0);
    if (first->count != rule->output_count)
        rule_invalid(rule, "it carries %u values, but has %u results", first->count,
                     rule->output_count);
    Loop loop = {expr_const(rule->sym, INT64_MAX),
                 test_while(rule, first->items),
                 first->count,
                 torch_values(rule, first->items, first->count, first->count),
                 walk_while_trip,
                 NULL};
    torch_loop(rule, &loop);
    torch_set_outputs(rule, loop.carried);
}

typedef struct {
    const Abstract **inputs; /* The states, then one slice of each scanned tensor. */
    uint32_t state_count, input_count;
    const Abstract *operands;
} Scan;

/* Carries the states, then a list for each stacked result. */
static Expr walk_scan_trip(Rule *rule, void *user, Expr index, const Abstract **carried)
{
    (void)index;
    const Scan *scan = user;
    const Abstract **results = torch_values(rule, NULL, 0, rule->output_count);
    for (uint32_t i = 0; i < scan->state_count; i++)
        scan->inputs[i] = carried[i];
    call_with(rule, 0, scan->inputs, scan->input_count, scan->operands, results,
              rule->output_count);
    for (uint32_t i = 0; i < rule->output_count; i++)
        carried[i] = i < scan->state_count ? results[i]
                                           : abstract_append(rule->pool, carried[i], results[i]);
    return EXPR_TRUE;
}

/* With another first axis; without any, if `length` is NULL. */
static const Abstract *with_first_axis(Rule *rule, const Abstract *value, const Expr *length)
{
    value = abstract_without_choice(rule->pool, torch_without_elements(rule, value));
    if (value->kind != ABSTRACT_TENSOR)
        return abstract_tensor(rule->pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
    Abstract draft = *value;
    draft.shape =
        length ? shape_insert(rule, value->shape, 0, *length) : shape_remove(rule, value->shape, 0);
    return abstract_intern(rule->pool, &draft);
}

static Expr scanned_length(Rule *rule, const Abstract *scanned)
{
    Expr length = EXPR_UNKNOWN;
    for (uint32_t i = 0; i < scanned->count; i++) {
        const Abstract *tensor = abstract_without_choice(rule->pool, scanned->items[i]);
        if (tensor->kind != ABSTRACT_TENSOR || !shape_has_rank(tensor->shape))
            continue;
        shape_require_rank(rule, "a scanned tensor", tensor->shape, 1, LIMIT_RANK);
        length = length ? rule_require_equal(rule, "first axes", &length, tensor->shape.sizes)
                        : tensor->shape.sizes[0];
    }
    return length;
}

/* scan(graph, states, scanned, operands), or map_impl(graph, scanned, operands) */
static void infer_scan(Rule *rule)
{
    size_t has_states = (size_t)rule->op->variant;
    const Abstract *none = abstract_list(rule->pool, NULL, 0);
    const Abstract *states = has_states ? operands_at(rule, 0) : none;
    const Abstract *scanned = operands_at(rule, has_states);
    if (states->count > rule->output_count)
        rule_invalid(rule, "it has more states than results");
    Expr length = scanned_length(rule, scanned);
    uint32_t count = states->count + scanned->count;
    Scan scan = {torch_values(rule, NULL, 0, count), states->count, count,
                 operands_at(rule, has_states + 1)};
    for (uint32_t i = 0; i < scanned->count; i++)
        scan.inputs[states->count + i] = with_first_axis(rule, scanned->items[i], NULL);

    const Abstract **carried = torch_values(rule, states->items, states->count, rule->output_count);
    for (uint32_t i = states->count; i < rule->output_count; i++)
        carried[i] = none;
    length = torch_loop(
        rule, &(Loop){length, EXPR_TRUE, rule->output_count, carried, walk_scan_trip, &scan});
    for (uint32_t i = states->count; i < rule->output_count; i++)
        carried[i] = with_first_axis(rule, abstract_member(rule->pool, pylist_of(rule, carried[i])),
                                     &length);
    torch_set_outputs(rule, carried);
}

/* associative_scan(graph, scanned, operands), whose graph must keep shapes and dtypes. */
static void infer_associative_scan(Rule *rule)
{
    const Abstract *scanned = operands_at(rule, 0);
    rule_doubt(rule, "its graph is not followed");
    rule_count_work(rule, EXPR_UNKNOWN, EXPR_UNKNOWN);
    for (uint32_t i = 0; i < scanned->count; i++)
        rule_set_value(rule, i, torch_without_elements(rule, scanned->items[i]));
}

typedef struct {
    Torch *torch;
    TorchMode outer;
} ModeScope;

static void leave_mode(void *argument)
{
    ModeScope *scope = argument;
    scope->torch->mode = scope->outer;
}

/* Calls the graph on the inputs after the settings, whose number is the variant. */
static void call_in_mode(Rule *rule, TorchMode mode)
{
    size_t settings = (size_t)rule->op->variant, count = rule->input_count - settings;
    const Abstract **inputs = torch_values(rule, rule->inputs + settings, count, count);
    for (size_t i = 0; mode.may_autocast && i < count; i++)
        inputs[i] = torch_in_mode(rule, (TorchMode){YES, true}, inputs[i]);
    const Abstract **results = torch_values(rule, NULL, 0, rule->output_count);

    ModeScope scope = {torch_of(rule), torch_of(rule)->mode};
    Cleanup cleanup;
    cleanup_push(sym_context(rule->sym), &cleanup, leave_mode, &scope);
    scope.torch->mode = mode;
    walk_block(rule->walk, torch_block(rule, 0, count, rule->output_count), inputs, results);
    cleanup_pop(sym_context(rule->sym));
    torch_set_outputs(rule, results);
}

static void infer_call(Rule *rule)
{
    call_in_mode(rule, torch_of(rule)->mode);
}

/* wrap_with_set_grad_enabled(enabled, graph, *operands) */
static void infer_grad_mode(Rule *rule)
{
    TorchMode mode = torch_of(rule)->mode;
    mode.tracks_gradients = torch_truth(rule, rule_input(rule, 0)) == EXPR_TRUE ? YES : NO;
    call_in_mode(rule, mode);
}

/* wrap_with_autocast(device_type, dtype, enabled, cache_enabled, graph, *operands) */
static void infer_autocast(Rule *rule)
{
    TorchMode mode = torch_of(rule)->mode;
    mode.may_autocast |= torch_truth(rule, rule_input(rule, 2)) != EXPR_FALSE;
    call_in_mode(rule, mode);
}

/* auto_functionalized_v2(operator, **arguments, _all_bases) calls an operator that writes to its
 * arguments on copies of the bases. It returns the operator's own results, then those copies. */
static void infer_functionalized(Rule *rule)
{
    const Abstract *bases = abstract_list(rule->pool, NULL, 0);
    for (uint32_t i = 0; i < rule->input_count; i++)
        if (str_is(((const KeywordNode *)rule->node)->keywords[i], "_all_bases"))
            bases = operands_at(rule, i);
    if (bases->count > rule->output_count)
        rule_invalid(rule, "it has more bases than results");
    rule_doubt(rule, "it calls a custom operator, which may check anything");
    Rule own = *rule;
    own.output_count -= bases->count;
    walk_trust_declarations(&own);
    for (uint32_t i = 0; i < bases->count; i++)
        rule_set_value(rule, own.output_count + i, torch_without_elements(rule, bases->items[i]));
}

static void infer_wide_integer(Rule *rule)
{
    rule_set_value(rule, 0, abstract_scalar(rule->pool, DTYPE_INT64, ELEMENT_UNKNOWN));
}

static const OpRule higher_order_rules[] = {
    {"cond", 0, {2, 2}, {0, MANY}, infer_cond, 0, WALKS_BLOCKS, NULL},
    {"while_loop", 0, {2, 2}, {0, MANY}, infer_while_loop, 0, WALKS_BLOCKS, NULL},
    {"map_impl", 0, {2, 2}, {0, MANY}, infer_scan, false, WALKS_BLOCKS, NULL},
    {"scan", 0, {3, 3}, {0, MANY}, infer_scan, true, WALKS_BLOCKS, NULL},
    {"associative_scan", 0, {2, 2}, {0, MANY}, infer_associative_scan, 0, WALKS_BLOCKS, NULL},
    {"wrap_with_set_grad_enabled", 0, {1, MANY}, {0, MANY}, infer_grad_mode, 1, WALKS_BLOCKS, NULL},
    {"wrap_with_autocast", 0, {4, MANY}, {0, MANY}, infer_autocast, 4, WALKS_BLOCKS, NULL},
    {"invoke_subgraph", 0, {1, MANY}, {0, MANY}, infer_call, 1, WALKS_BLOCKS, NULL},
    {"auto_functionalized_v2",
     0,
     {1, MANY},
     {0, MANY},
     infer_functionalized,
     0,
     RULE_UNCACHED,
     .properties.purity = PURITY_UNKNOWN},
    {"WideInteger", 0, {0, 0}, {1, 1}, infer_wide_integer, 0, RULE_UNCACHED, NULL},
    {0},
};

Dialect pt2_dialect(Arena *arena, struct Registry *registry)
{
    return torch_dialect(arena, registry, higher_order_rules);
}
