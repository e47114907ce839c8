/* The two kinds of list that editing keeps: the uses of each value, and the nodes of each block. */
#include "passes/rewrite.h"

static BlockState *state_of(const Rewrite *rewrite, const Block *block)
{
    return &rewrite->blocks.items[block->id];
}

static void link_use(Rewrite *rewrite, Use *use, ValueId id)
{
    if (id == NO_VALUE)
        return;
    ValueState *state = &rewrite->states.items[id];
    use->previous = NULL;
    use->next = state->first_use;
    if (use->next)
        use->next->previous = use;
    state->first_use = use;
    state->use_count++;
    state->output_count += !use->node;
    state->has_new_use = rewrite->block != NULL; /* There is no position until all is linked. */
}

static void unlink_use(Rewrite *rewrite, Use *use, ValueId id)
{
    if (id == NO_VALUE)
        return;
    ValueState *state = &rewrite->states.items[id];
    *(use->previous ? &use->previous->next : &state->first_use) = use->next;
    if (use->next)
        use->next->previous = use->previous;
    state->output_count -= !use->node;
    if (!--state->use_count && rewrite_producer(rewrite, id))
        VEC_PUSH(rewrite->arena, &rewrite->maybe_unused, rewrite_producer(rewrite, id));
}

/* `uses` has room for them. One of `node` and `block` is NULL. */
static void link_uses(Rewrite *rewrite, Use *uses, Node *node, Block *block)
{
    const ValueId *ids = node ? node->inputs : block->outputs.items;
    for (uint32_t i = 0; i < (node ? node->input_count : block->outputs.count); i++) {
        uses[i] = (Use){node, block, .index = i};
        link_use(rewrite, &uses[i], ids[i]);
    }
}

static void unlink_uses(Rewrite *rewrite, Use *uses, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        unlink_use(rewrite, &uses[i], ids[i]);
}

void rewrite_set_use(Rewrite *rewrite, Use *use, ValueId id)
{
    ValueId *slot =
        use->node ? &use->node->inputs[use->index] : &use->block->outputs.items[use->index];
    if (*slot == id)
        return;
    unlink_use(rewrite, use, *slot);
    link_use(rewrite, use, *slot = id);
    rewrite->changed = true;
}

void rewrite_set_input(Rewrite *rewrite, Node *node, size_t index, ValueId id)
{
    rewrite_set_use(rewrite, &node->place->uses[index], id);
}

void rewrite_set_operands(Rewrite *rewrite, Node *node, const ValueId *ids, size_t count)
{
    ValueId *inputs = arena_copy(rewrite->arena, ids, count * sizeof *ids);
    unlink_uses(rewrite, node->place->uses, node->inputs, node->input_count);
    if (count > node->input_count)
        node->place->uses = NEW_ARRAY(rewrite->arena, Use, count);
    node->inputs = inputs;
    node->input_count = (uint32_t)count;
    link_uses(rewrite, node->place->uses, node, NULL);
    rewrite->changed = true;
}

static ValueIdVec copy_of_ids(Rewrite *rewrite, const ValueId *ids, size_t count)
{
    return (ValueIdVec){arena_copy(rewrite->arena, ids, count * sizeof *ids), (uint32_t)count,
                        (uint32_t)count};
}

static void link_outputs(Rewrite *rewrite, Block *block)
{
    Use *uses = NEW_ARRAY(rewrite->arena, Use, block->outputs.count);
    link_uses(rewrite, state_of(rewrite, block)->output_uses = uses, NULL, block);
}

static void unlink_outputs(Rewrite *rewrite, const Block *block)
{
    unlink_uses(rewrite, state_of(rewrite, block)->output_uses, block->outputs.items,
                block->outputs.count);
}

void rewrite_set_outputs(Rewrite *rewrite, Block *block, const ValueId *ids, size_t count)
{
    unlink_outputs(rewrite, block);
    block->outputs = copy_of_ids(rewrite, ids, count);
    link_outputs(rewrite, block);
    rewrite->changed = true;
}

static void mark_inputs(Rewrite *rewrite, const Block *block, bool is_input)
{
    for (uint32_t i = 0; i < block->inputs.count; i++)
        rewrite->states.items[block->inputs.items[i]].is_input = is_input;
}

void rewrite_set_inputs(Rewrite *rewrite, Block *block, const ValueId *ids, size_t count)
{
    mark_inputs(rewrite, block, false);
    block->inputs = copy_of_ids(rewrite, ids, count);
    mark_inputs(rewrite, block, true);
    rewrite->changed = true;
}

void rewrite_pin(Rewrite *rewrite, ValueId id)
{
    ValueState *state = &rewrite->states.items[id];
    if (rewrite_producer(rewrite, id))
        rewrite_producer(rewrite, id)->flags |= NODE_KEEPS_FORM;
    state->is_pinned = true;
    state->use_count++;
    state->output_count++;
}

Node *rewrite_only_reader(const Rewrite *rewrite, ValueId id)
{
    const Use *use = rewrite_first_use(rewrite, id);
    return use && rewrite_use_count(rewrite, id) == 1 ? use->node : NULL;
}

Node *rewrite_private_producer(const Rewrite *rewrite, const Node *reader, ValueId id)
{
    Node *node = rewrite_producer(rewrite, id);
    bool is_private = node && node->outputs[0] == id &&
                      rewrite_only_reader(rewrite, id) == reader &&
                      node->place->block == reader->place->block;
    return is_private && !(node->flags & NODE_KEEPS_FORM) ? node : NULL;
}

static void link_node(Rewrite *rewrite, Node *node, Block *block, Node *next)
{
    BlockState *state = state_of(rewrite, block);
    Node *previous = next ? next->place->previous : state->last;
    *node->place = (struct NodePlace){block, previous, next, node->place->uses};
    *(previous ? &previous->place->next : &state->first) = node;
    *(next ? &next->place->previous : &state->last) = node;
    state->is_stale = true;
}

static void unlink_node(Rewrite *rewrite, Node *node)
{
    struct NodePlace *place = node->place;
    BlockState *state = state_of(rewrite, place->block);
    *(place->previous ? &place->previous->place->next : &state->first) = place->next;
    *(place->next ? &place->next->place->previous : &state->last) = place->previous;
    for (Cursor *cursor = rewrite->cursor; cursor; cursor = cursor->outer)
        if (cursor->done == node)
            cursor->done = place->previous;
    if (rewrite->position == node)
        rewrite->position = place->next;
    state->is_stale = true;
    place->block = NULL;
}

static void adopt_node(Rewrite *rewrite, Node *node, Block *block, Node *next)
{
    node->place =
        arena_alloc(rewrite->arena, sizeof *node->place + node->input_count * sizeof(Use));
    node->place->uses = (Use *)(node->place + 1);
    link_node(rewrite, node, block, next);
    link_uses(rewrite, node->place->uses, node, NULL);
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            model_value(rewrite->model, node->outputs[i])->producer = node;
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++) {
        Block *inner = node_block_at(node, i);
        if (inner) {
            rewrite_adopt_block(rewrite, inner);
            state_of(rewrite, inner)->owner = node;
        }
    }
}

void rewrite_adopt_block(Rewrite *rewrite, Block *block)
{
    while (rewrite->blocks.count <= block->id)
        VEC_PUSH(rewrite->arena, &rewrite->blocks, (BlockState){0});
    *state_of(rewrite, block) = (BlockState){.block = block};
    mark_inputs(rewrite, block, true);
    for (uint32_t i = 0; i < block->nodes.count; i++)
        adopt_node(rewrite, block->nodes.items[i], block, NULL);
    link_outputs(rewrite, block);
    state_of(rewrite, block)->is_stale = false;
}

void rewrite_place(Rewrite *rewrite, Node *node)
{
    adopt_node(rewrite, node, rewrite->block, rewrite->position);
    VEC_PUSH(rewrite->arena, &rewrite->maybe_unused, node);
}

void rewrite_insert_before(Rewrite *rewrite, Node *node)
{
    rewrite->block = node->place->block;
    rewrite->position = node;
}

void rewrite_insert_after(Rewrite *rewrite, Node *node)
{
    rewrite->block = node->place->block;
    rewrite->position = node->place->next;
}

void rewrite_insert_at_start(Rewrite *rewrite, Block *block)
{
    rewrite->block = block;
    rewrite->position = state_of(rewrite, block)->first;
}

void rewrite_insert_at_end(Rewrite *rewrite, Block *block)
{
    rewrite->block = block;
    rewrite->position = NULL;
}

void rewrite_move(Rewrite *rewrite, Node *node)
{
    unlink_node(rewrite, node);
    link_node(rewrite, node, rewrite->block, rewrite->position);
}

const ValueId *rewrite_splice(Rewrite *rewrite, Block *block)
{
    const ValueId *outputs = block->outputs.items;
    rewrite_set_outputs(rewrite, block, NULL, 0);
    for (uint32_t i = 0; i < block->constants.count; i++)
        VEC_PUSH(rewrite->arena, &rewrite->block->constants, block->constants.items[i]);
    block->constants.count = 0;
    while (state_of(rewrite, block)->first)
        rewrite_move(rewrite, state_of(rewrite, block)->first);
    return outputs;
}

void rewrite_erase(Rewrite *rewrite, Node *node)
{
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++) {
        Block *inner = node_block_at(node, i);
        if (inner)
            rewrite_set_outputs(rewrite, inner, NULL, 0);
        while (inner && state_of(rewrite, inner)->last)
            rewrite_erase(rewrite, state_of(rewrite, inner)->last);
    }
    unlink_uses(rewrite, node->place->uses, node->inputs, node->input_count);
    unlink_node(rewrite, node);
    /* Taking back an attempt is no change. */
    rewrite->changed |= !node->output_count || node->outputs[0] < rewrite->first_trial_value;
}

bool rewrite_is_unused(Rewrite *rewrite, const Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        if (rewrite_use_count(rewrite, node->outputs[i]))
            return false;
    return !rewrite_is_observable(rewrite, node);
}

void rewrite_erase_unused(Rewrite *rewrite)
{
    while (rewrite->maybe_unused.count) {
        Node *node = rewrite->maybe_unused.items[--rewrite->maybe_unused.count];
        if (node->place->block && rewrite_is_unused(rewrite, node))
            rewrite_erase(rewrite, node);
    }
    rewrite->first_trial_value = rewrite->model->values.count;
}

void rewrite_settle(Rewrite *rewrite)
{
    for (uint32_t i = 0; i < rewrite->blocks.count; i++) {
        BlockState *state = &rewrite->blocks.items[i];
        if (!state->is_stale)
            continue;
        state->block->nodes.count = 0;
        for (Node *node = state->first; node; node = node->place->next)
            VEC_PUSH(rewrite->arena, &state->block->nodes, node);
        state->is_stale = false;
    }
}
