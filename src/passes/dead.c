/* Removes the nodes, constants and functions that no output needs. */
#include "passes/passes.h"

typedef struct {
    Rewrite *rewrite;
    bool *is_used;   /* By ValueId. */
    bool *is_called; /* By the id of a function's body. */
    const Function **queue;
    uint32_t queued;
} Liveness;

static void clean_block(Liveness *liveness, Block *block);

static void clean_attributes(Liveness *liveness, const Attribute *attributes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (attributes[i].value.kind == LITERAL_BLOCK)
            clean_block(liveness, attributes[i].value.block);
}

static bool keep_node(Liveness *liveness, const Node *node)
{
    bool is_needed = false;
    for (uint32_t i = 0; i < node->output_count; i++)
        is_needed |= node->outputs[i] != NO_VALUE && liveness->is_used[node->outputs[i]];
    if (!is_needed && !rewrite_is_observable(liveness->rewrite, node))
        return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        liveness->is_used[node->inputs[i]] = true;
    if (node->flags & NODE_HAS_BLOCKS)
        clean_attributes(liveness, node->attributes, node->attribute_count);
    const Function *function = node->op->function;
    if (function && !liveness->is_called[function->body->id]) {
        liveness->is_called[function->body->id] = true;
        liveness->queue[liveness->queued++] = function;
    }
    return true;
}

static void clean_block(Liveness *liveness, Block *block)
{
    for (uint32_t i = 0; i < block->outputs.count; i++)
        liveness->is_used[block->outputs.items[i]] = true;
    NodeVec *nodes = &block->nodes;
    uint32_t first = nodes->count;
    for (uint32_t i = nodes->count; i-- > 0;)
        if (keep_node(liveness, nodes->items[i]))
            nodes->items[--first] = nodes->items[i];
    if (first) {
        nodes->count -= first;
        memmove(nodes->items, nodes->items + first, nodes->count * sizeof *nodes->items);
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->constants.count; i++)
        if (liveness->is_used[block->constants.items[i]])
            block->constants.items[kept++] = block->constants.items[i];
    liveness->rewrite->changed |= first || kept < block->constants.count;
    block->constants.count = kept;
}

void remove_dead(Rewrite *rewrite)
{
    Model *model = rewrite->model;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Liveness liveness = {
        .rewrite = rewrite,
        .is_used = NEW_ARRAY(scratch, bool, model->values.count),
        .is_called = NEW_ARRAY(scratch, bool, model->block_count),
        .queue = NEW_ARRAY(scratch, const Function *, model->functions.count),
    };
    clean_block(&liveness, model->graph);
    for (uint32_t i = 0; i < liveness.queued; i++) {
        clean_block(&liveness, liveness.queue[i]->body);
        clean_attributes(&liveness, liveness.queue[i]->defaults, liveness.queue[i]->default_count);
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < model->functions.count; i++)
        if (liveness.is_called[model->functions.items[i]->body->id])
            model->functions.items[kept++] = model->functions.items[i];
    rewrite->changed |= kept < model->functions.count;
    model->functions.count = kept;
    arena_release(scratch, mark);
}
