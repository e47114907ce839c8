/* Removes the nodes, constants and functions that no output needs. */
#include "passes/passes.h"

typedef struct {
    Rewrite *rewrite;
    bool *is_called; /* By the id of a function's body. */
    const Function **queue;
    uint32_t queued;
} Cleaner;

static void clean_block(Cleaner *cleaner, Block *block);

static void clean_attributes(Cleaner *cleaner, const Attribute *attributes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (attributes[i].value.kind == LITERAL_BLOCK)
            clean_block(cleaner, attributes[i].value.block);
}

static void clean_node(Cleaner *cleaner, Node *node)
{
    if (rewrite_is_unused(cleaner->rewrite, node)) {
        rewrite_erase(cleaner->rewrite, node);
        return;
    }
    if (node->flags & NODE_HAS_BLOCKS)
        clean_attributes(cleaner, node->attributes, node->attribute_count);
    const Function *function = node->op->function;
    if (function && !cleaner->is_called[function->body->id]) {
        cleaner->is_called[function->body->id] = true;
        cleaner->queue[cleaner->queued++] = function;
    }
}

static void clean_block(Cleaner *cleaner, Block *block)
{
    Rewrite *rewrite = cleaner->rewrite;
    for (Node *node = rewrite->blocks.items[block->id].last, *previous; node; node = previous) {
        previous = node->place->previous;
        clean_node(cleaner, node);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->constants.count; i++) {
        ValueId id = block->constants.items[i];
        if (rewrite_use_count(rewrite, id))
            block->constants.items[kept++] = id;
        else /* A new one may be left from an attempt, which the next round would repeat. */
            rewrite->changed |= id < rewrite->first_new_value;
    }
    block->constants.count = kept;
}

void remove_dead(Rewrite *rewrite)
{
    Model *model = rewrite->model;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Cleaner cleaner = {
        .rewrite = rewrite,
        .is_called = NEW_ARRAY(scratch, bool, model->block_count),
        .queue = NEW_ARRAY(scratch, const Function *, model->functions.count),
    };
    clean_block(&cleaner, model->graph);
    for (uint32_t i = 0; i < cleaner.queued; i++) {
        clean_block(&cleaner, cleaner.queue[i]->body);
        clean_attributes(&cleaner, cleaner.queue[i]->defaults, cleaner.queue[i]->default_count);
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < model->functions.count; i++)
        if (cleaner.is_called[model->functions.items[i]->body->id])
            model->functions.items[kept++] = model->functions.items[i];
    rewrite->changed |= kept < model->functions.count;
    model->functions.count = kept;
    arena_release(scratch, mark);
}
