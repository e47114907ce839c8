/* The analysis behind a rewrite, and what it knows. */
#include "passes/rewrite.h"

#include "base/limits.h"
#include "infer/rule/rule.h"
#include "passes/pattern.h"

typedef struct {
    Rewrite *rewrite;
    bool *is_unsure; /* By the id of a function's body. */
    VEC(Block *) queue;
} Doubts;

static void forget_values(Rewrite *rewrite, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rewrite->known.items[ids[i]] = NULL;
}

static void doubt_function(Doubts *doubts, const Function *function)
{
    if (!doubts->is_unsure[function->body->id]) {
        doubts->is_unsure[function->body->id] = true;
        VEC_PUSH(doubts->rewrite->arena, &doubts->queue, function->body);
    }
}

/* What is known in a function holds for the calls that the walk saw. A call that it did not see,
 * such as one in the subgraph of an unknown operator, voids that. */
static void doubt_unseen_calls(Doubts *doubts, const Block *block, bool is_unseen)
{
    Rewrite *rewrite = doubts->rewrite;
    bool *runs = rewrite->analysis->block_runs;
    if (is_unseen) {
        runs[block->id] = false;
        forget_values(rewrite, block->inputs.items, block->inputs.count);
    }
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        const Function *function = node->op->function;
        if (is_unseen)
            forget_values(rewrite, node->outputs, node->output_count);
        if (function && (is_unseen || (!runs[function->body->id] && runs[block->id])))
            doubt_function(doubts, function);
        Branches branches;
        bool is_decided = rewrite->editor->as_branches(node, &branches) &&
                          (runs[branches.then->id] || runs[branches.otherwise->id]);
        for (uint32_t j = 0; j < node->attribute_count; j++) {
            const Block *inner = node_block_at(node, j);
            if (inner && (is_unseen || runs[inner->id] || !is_decided))
                doubt_unseen_calls(doubts, inner, is_unseen || !runs[inner->id]);
        }
    }
}

static void doubt_functions(Rewrite *rewrite)
{
    const Model *model = rewrite->model;
    Doubts doubts = {rewrite, .is_unsure = NEW_ARRAY(rewrite->arena, bool, model->block_count)};
    doubt_unseen_calls(&doubts, model->graph, false);
    for (uint32_t i = 0; i < model->functions.count; i++)
        if (rewrite->analysis->block_runs[model->functions.items[i]->body->id])
            doubt_unseen_calls(&doubts, model->functions.items[i]->body, false);
    for (uint32_t i = 0; i < doubts.queue.count; i++)
        doubt_unseen_calls(&doubts, doubts.queue.items[i], true);
}

/* The analysis says nothing of a value if knowing more of it could change what the runtime does.
 * A rewrite of its node could tell the runtime as much. */
static void keep_shielded_nodes(Rewrite *rewrite)
{
    const bool *is_shielded = rewrite->analysis->is_shielded;
    for (ValueId id = 1; is_shielded && id < rewrite->model->values.count; id++)
        if (is_shielded[id] && rewrite_producer(rewrite, id))
            rewrite_producer(rewrite, id)->flags |= NODE_KEEPS_FORM;
}

void rewrite_analyze(Rewrite *rewrite)
{
    uint32_t count = rewrite->model->values.count;
    rewrite_settle(rewrite);
    InferOptions options = *rewrite->options;
    rewrite->reported = analyze(rewrite->arena, rewrite->model, rewrite->dialect, &options);
    options.separates_axes = options.avoids_assumptions = true;
    options.trusting = rewrite->reported;
    rewrite->analysis = rewrite->reported->is_conditional || rewrite->reported->trusts_declarations
                            ? analyze(rewrite->arena, rewrite->model, rewrite->dialect, &options)
                            : rewrite->reported;
    for (uint32_t id = 0; id < rewrite->states.count; id++)
        rewrite->states.items[id].has_new_meaning = false;
    keep_shielded_nodes(rewrite);
    rewrite->first_new_value = rewrite->first_trial_value = count;
    VEC_RESERVE(rewrite->arena, &rewrite->known, count);
    memcpy(rewrite->known.items, rewrite->analysis->values, count * sizeof *rewrite->known.items);
    rewrite->known.count = count;
    rewrite->analysis->values = rewrite->known.items;
    if (rewrite->model->functions.count)
        doubt_functions(rewrite);
}

static void adopt_function(Rewrite *rewrite, const Function *function)
{
    rewrite_adopt_block(rewrite, function->body);
    for (uint32_t i = 0; i < function->default_count; i++)
        if (function->defaults[i].value.kind == LITERAL_BLOCK)
            rewrite_adopt_block(rewrite, function->defaults[i].value.block);
}

Rewrite *rewrite_begin(Model *model, const Editor *editor, const Dialect *dialect,
                       const InferOptions *options)
{
    Rewrite *rewrite = NEW(model->arena, Rewrite);
    *rewrite =
        (Rewrite){model->arena, model, .editor = editor, .dialect = dialect, .options = options};
    model->is_rewritten = true;
    rewrite_analyze(rewrite);
    rewrite->states.items = NEW_ARRAY(model->arena, ValueState, model->values.count);
    rewrite->states.count = rewrite->states.capacity = model->values.count;
    rewrite_adopt_block(rewrite, model->graph);
    for (uint32_t i = 0; i < model->functions.count; i++)
        adopt_function(rewrite, model->functions.items[i]);
    rewrite_insert_at_end(rewrite, model->graph);
    if (editor->begin)
        editor->begin(rewrite);
    return rewrite;
}

static bool is_reported(const Rewrite *rewrite, ValueId id)
{
    return id < rewrite->first_new_value && !rewrite->states.items[id].has_new_meaning;
}

/* What the reported analysis says of a value, or of an older one that it stands for. Or NULL. */
static const Abstract *inherited(const Rewrite *rewrite, ValueId id)
{
    while (!is_reported(rewrite, id))
        id = rewrite->states.items[id].stands_for;
    return rewrite->reported->values[id];
}

static void report_node(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    const Abstract **values = rewrite->reported->values;
    bool is_complete = true;
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId id = node->outputs[i];
        values[id] = inherited(rewrite, id);
        is_complete &= values[id] || is_reported(rewrite, id);
    }
    if (is_complete || (node->flags & NODE_HAS_BLOCKS) || node->op->function)
        return;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Abstract **outputs = NEW_ARRAY(scratch, const Abstract *, node->output_count);
    bool is_inferred = analysis_infer_node(rewrite->reported, node, outputs);
    for (uint32_t i = 0; is_inferred && i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE && !values[node->outputs[i]])
            values[node->outputs[i]] = outputs[i];
    arena_release(scratch, mark);
}

static void report_new_values(Rewrite *rewrite)
{
    Analysis *reported = rewrite->reported;
    const Model *model = rewrite->model;
    const Abstract **values = NEW_ARRAY(rewrite->arena, const Abstract *, model->values.count);
    memcpy(values, reported->values, rewrite->first_new_value * sizeof *values);
    reported->values = values;
    for (ValueId id = 1; id < model->values.count; id++) {
        const Literal *constant = model_value(model, id)->constant;
        if (!is_reported(rewrite, id))
            values[id] = constant && rewrite_use_count(rewrite, id)
                             ? abstract_of_literal(&reported->pool, constant)
                             : inherited(rewrite, id);
    }
    rewrite_sweep(rewrite, (Sweep){.visit = report_node});
}

Analysis *rewrite_finish(Rewrite *rewrite)
{
    rewrite_settle(rewrite);
    if (rewrite->editor->finish)
        rewrite->editor->finish(rewrite);
    if (rewrite->reported != rewrite->analysis)
        report_new_values(rewrite);
    rewrite->reported->unconditional = rewrite->analysis;
    for (uint32_t i = 0; i < rewrite->analysis->shield_warnings.count; i++)
        VEC_PUSH(rewrite->arena, &rewrite->reported->warnings,
                 rewrite->analysis->shield_warnings.items[i]);
    return rewrite->reported;
}

const Abstract *rewrite_known(const Rewrite *rewrite, ValueId id)
{
    static const Abstract unknown = {ABSTRACT_UNKNOWN, .shape.rank = RANK_UNKNOWN};
    const Abstract *known = id != NO_VALUE ? rewrite->known.items[id] : NULL;
    return known ? known : &unknown;
}

Shape rewrite_shape(const Rewrite *rewrite, ValueId id)
{
    const Abstract *known = rewrite_known(rewrite, id);
    return known->kind == ABSTRACT_TENSOR ? known->shape : SHAPE_UNKNOWN;
}

bool rewrite_same_shape(const Rewrite *rewrite, ValueId a, ValueId b)
{
    const Abstract *first = rewrite_known(rewrite, a);
    const Abstract *second = rewrite_known(rewrite, b);
    if (first->kind != ABSTRACT_TENSOR || second->kind != ABSTRACT_TENSOR ||
        !shape_has_rank(first->shape) || first->shape.rank != second->shape.rank)
        return false;
    for (int axis = 0; axis < first->shape.rank; axis++)
        if (!sizes_are_equal(first->shape.sizes[axis], second->shape.sizes[axis]))
            return false;
    return true;
}

const Tensor *rewrite_tensor(const Rewrite *rewrite, ValueId id)
{
    const Value *value = model_value(rewrite->model, id);
    const Literal *literal = rewrite->states.items[id].is_input ? NULL : value->constant;
    if (node_is(value->producer, "Constant"))
        literal = node_attribute(value->producer, "value", LITERAL_TENSOR);
    return literal && literal->kind == LITERAL_TENSOR ? literal->tensor : NULL;
}

int rewrite_ints(const Rewrite *rewrite, ValueId id, int64_t *values, int capacity)
{
    const Abstract *known = rewrite_known(rewrite, id);
    if (known->kind != ABSTRACT_TENSOR || dtype_family(known->dtype) == FAMILY_FLOAT)
        return -1;
    if (known->shape.rank == 1 && known->shape.sizes[0] == EXPR_ZERO)
        return 0;
    if (!known->contents || known->count > (uint32_t)capacity)
        return -1;
    for (uint32_t i = 0; i < known->count; i++)
        if (!expr_as_const(rewrite->analysis->sym, known->contents[i], &values[i]))
            return -1;
    return (int)known->count;
}

bool rewrite_has_option(const Rewrite *rewrite, ValueId input)
{
    Str name = model_value(rewrite->model, input)->name;
    for (size_t i = 0; input < rewrite->first_new_value && i < rewrite->options->input_count; i++)
        if (str_equal(rewrite->options->inputs[i].name, name))
            return true;
    return false;
}

bool rewrite_is_call(const Rewrite *rewrite, const Node *node)
{
    return node->op->function &&
           analysis_rule(rewrite->analysis, node)->properties.purity == PURITY_UNKNOWN;
}

static bool has_observable_node(Rewrite *rewrite, const Block *block)
{
    for (const Node *node = rewrite->blocks.items[block->id].first; node; node = node->place->next)
        if (rewrite_is_observable(rewrite, node))
            return true;
    return false;
}

/* Calls that nest deeper than any walk follows count as observable, and so does recursion. */
static bool calls_observable(Rewrite *rewrite, const Function *function)
{
    BlockState *body = &rewrite->blocks.items[function->body->id];
    if (body->is_observable == MAYBE && rewrite->call_depth < LIMIT_NESTING) {
        body->is_observable = YES;
        rewrite->call_depth++;
        body->is_observable = has_observable_node(rewrite, function->body) ? YES : NO;
        rewrite->call_depth--;
    }
    return body->is_observable != NO;
}

bool rewrite_is_observable(Rewrite *rewrite, const Node *node)
{
    if (rewrite->editor->effects(rewrite, node) & EFFECT_OBSERVABLE)
        return true;
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++)
        if (node_block_at(node, i) && has_observable_node(rewrite, node_block_at(node, i)))
            return true;
    return node->op->function && calls_observable(rewrite, node->op->function);
}
