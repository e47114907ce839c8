#include "passes/rewrite.h"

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

void rewrite_analyze(Rewrite *rewrite)
{
    Arena *arena = rewrite->arena;
    uint32_t count = rewrite->model->values.count;
    rewrite->analysis = analyze(arena, rewrite->model, rewrite->dialect, rewrite->options);
    rewrite->first_new_value = count;
    VEC_RESERVE(arena, &rewrite->known, count);
    VEC_RESERVE(arena, &rewrite->states, count);
    memcpy(rewrite->known.items, rewrite->analysis->values, count * sizeof *rewrite->known.items);
    memset(rewrite->states.items, 0, count * sizeof *rewrite->states.items);
    rewrite->known.count = rewrite->states.count = count;
    rewrite->analysis->values = rewrite->known.items;
    if (rewrite->model->functions.count)
        doubt_functions(rewrite);
}

Rewrite *rewrite_begin(Model *model, const Editor *editor, const Dialect *dialect,
                       const InferOptions *options)
{
    Rewrite *rewrite = NEW(model->arena, Rewrite);
    *rewrite =
        (Rewrite){model->arena, model, .editor = editor, .dialect = dialect, .options = options};
    model->is_rewritten = true;
    rewrite_analyze(rewrite);
    if (editor->begin)
        editor->begin(rewrite);
    return rewrite;
}

Analysis *rewrite_finish(Rewrite *rewrite)
{
    if (rewrite->editor->finish)
        rewrite->editor->finish(rewrite);
    return rewrite->analysis;
}

const Abstract *rewrite_known(const Rewrite *rewrite, ValueId id)
{
    static const Abstract unknown = {ABSTRACT_UNKNOWN, .shape.rank = RANK_UNKNOWN};
    const Abstract *known = id != NO_VALUE ? rewrite->known.items[id] : NULL;
    return known ? known : &unknown;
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

bool rewrite_is_observable(Rewrite *rewrite, const Node *node)
{
    if (rewrite->editor->effects(rewrite, node) & EFFECT_OBSERVABLE)
        return true;
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++)
            if (rewrite_is_observable(rewrite, block->nodes.items[j]))
                return true;
    }
    return false;
}

static bool is_replaced(const Rewrite *rewrite, const Node *node)
{
    bool has_output = false;
    for (uint32_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NO_VALUE && !rewrite->states.items[node->outputs[i]].replacement)
            return false;
        has_output |= node->outputs[i] != NO_VALUE;
    }
    return has_output;
}

static void place_node(Rewrite *rewrite, Node *node)
{
    VEC_PUSH(rewrite->arena, &rewrite->block->nodes, node);
    for (uint32_t i = 0; i < node->output_count; i++)
        rewrite->states.items[node->outputs[i]].home = rewrite->block->id + 1;
}

static void sweep_block(Rewrite *rewrite, Block *block);

static void sweep_nodes(Rewrite *rewrite, NodeVec nodes)
{
    const Sweep *sweep = rewrite->sweep;
    for (uint32_t i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        for (uint32_t j = 0; j < node->input_count; j++)
            rewrite_set_input(rewrite, node, j, rewrite_resolve(rewrite, node->inputs[j]));
        if ((sweep->visit && !sweep->visit(rewrite, node, sweep->user)) ||
            (is_replaced(rewrite, node) && !rewrite_is_observable(rewrite, node))) {
            rewrite->changed = true;
            continue;
        }
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                sweep_block(rewrite, node_block_at(node, j));
        place_node(rewrite, node);
    }
}

static void sweep_block(Rewrite *rewrite, Block *block)
{
    const Sweep *sweep = rewrite->sweep;
    Block *outer = rewrite->block;
    uint32_t memory_count = rewrite->memories.count;
    NodeVec nodes = block->nodes;
    rewrite->block = block;
    block->nodes = (NodeVec){0};
    VEC_RESERVE(rewrite->arena, &block->nodes, nodes.count);
    for (uint32_t i = 0; i < block->outputs.count; i++)
        rewrite->states.items[rewrite_resolve(rewrite, block->outputs.items[i])].output_count++;

    if (sweep->enter)
        sweep->enter(rewrite, block, sweep->user);
    sweep_nodes(rewrite, nodes);
    if (sweep->leave)
        sweep->leave(rewrite, block, sweep->user);

    for (uint32_t i = 0; i < block->outputs.count; i++) {
        ValueId output = rewrite_resolve(rewrite, block->outputs.items[i]);
        rewrite->changed |= output != block->outputs.items[i];
        rewrite->states.items[output].output_count--;
        block->outputs.items[i] = output;
    }
    arena_discard(rewrite->arena, nodes.items, nodes.capacity * sizeof *nodes.items);
    rewrite_forget(rewrite, memory_count);
    rewrite->block = outer;
}

void rewrite_sweep(Rewrite *rewrite, Sweep sweep)
{
    const Model *model = rewrite->model;
    rewrite->sweep = &sweep;
    for (uint32_t i = 0; i <= model->functions.count; i++) {
        rewrite->root = i ? model->functions.items[i - 1]->body : model->graph;
        sweep_block(rewrite, rewrite->root);
    }
    rewrite->sweep = NULL;
}

ValueId rewrite_add_value(Rewrite *rewrite, Str name, const Abstract *known)
{
    VEC_PUSH(rewrite->arena, &rewrite->known, known);
    VEC_PUSH(rewrite->arena, &rewrite->states, (ValueState){0});
    rewrite->analysis->values = rewrite->known.items;
    return model_add_value(rewrite->model, name);
}

ValueId rewrite_add_constant(Rewrite *rewrite, Str name, Literal literal, const Abstract *known)
{
    ValueId id = rewrite_add_value(rewrite, name, known);
    model_value(rewrite->model, id)->constant =
        arena_copy(rewrite->arena, &literal, sizeof literal);
    VEC_PUSH(rewrite->arena, &rewrite->root->constants, id);
    rewrite->changed = true;
    return id;
}

void rewrite_emit(Rewrite *rewrite, Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            model_value(rewrite->model, node->outputs[i])->producer = node;
    place_node(rewrite, node);
    rewrite->changed = true;
}

ValueId rewrite_emit_new(Rewrite *rewrite, const Op *op, const ValueId *inputs, size_t input_count,
                         Str name, const Abstract *known)
{
    Node *node = node_new(rewrite->model, op, input_count, 1);
    for (size_t i = 0; i < input_count; i++)
        node->inputs[i] = inputs[i];
    node->outputs[0] = rewrite_add_value(rewrite, name, known);
    rewrite_emit(rewrite, node);
    return node->outputs[0];
}

void rewrite_splice(Rewrite *rewrite, Block *block)
{
    for (uint32_t i = 0; i < block->constants.count; i++)
        VEC_PUSH(rewrite->arena, &rewrite->block->constants, block->constants.items[i]);
    sweep_nodes(rewrite, block->nodes);
    rewrite->changed = true;
}

/* Gives the value that becomes the output, under its name; or `output`, if it is a copy already. */
static ValueId hand_over_output(Rewrite *rewrite, ValueId output, ValueId to)
{
    ValueState state = rewrite->states.items[to];
    if (state.home != rewrite->block->id + 1 || state.output_count) {
        const Op *copy = rewrite->editor->copy_op(rewrite);
        const Node *producer = model_value(rewrite->model, output)->producer;
        if (producer && str_equal(producer->op->name, copy->name) &&
            str_equal(producer->op->domain, copy->domain) && producer->input_count == 1 &&
            producer->inputs[0] == to)
            return output;
        to = rewrite_emit_new(rewrite, copy, &to, 1, STR("replaced"), rewrite->known.items[output]);
    }
    Value *old = model_value(rewrite->model, output);
    Value *heir = model_value(rewrite->model, to);
    Str name = heir->name;
    heir->name = old->name;
    heir->declared = old->declared;
    old->name = name;
    return to;
}

void rewrite_replace(Rewrite *rewrite, ValueId from, ValueId to)
{
    to = rewrite_resolve(rewrite, to);
    if (from == NO_VALUE || to == NO_VALUE || from == to || rewrite->states.items[from].replacement)
        return;
    if (rewrite->editor->copy_op && rewrite->states.items[from].output_count)
        to = hand_over_output(rewrite, from, to);
    if (to != from) {
        rewrite->states.items[from].replacement = to;
        rewrite->states.items[to].output_count += rewrite->states.items[from].output_count;
    }
}

ValueId rewrite_resolve(const Rewrite *rewrite, ValueId id)
{
    while (rewrite->states.items[id].replacement)
        id = rewrite->states.items[id].replacement;
    return id;
}

void rewrite_set_input(Rewrite *rewrite, Node *node, size_t index, ValueId id)
{
    rewrite->changed |= node->inputs[index] != id;
    node->inputs[index] = id;
}

void rewrite_remember(Rewrite *rewrite, uint64_t hash, uint32_t item)
{
    VEC_PUSH(rewrite->arena, &rewrite->memories, (Memory){(uint32_t)hash, item});
    table_insert(rewrite->arena, &rewrite->memory_index, hash, item);
}

void rewrite_forget(Rewrite *rewrite, uint32_t kept_count)
{
    while (rewrite->memories.count > kept_count) {
        Memory memory = rewrite->memories.items[--rewrite->memories.count];
        table_remove(&rewrite->memory_index, memory.hash, memory.item);
    }
}
