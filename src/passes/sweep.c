/* Walks over a model while it changes, and runs passes. */
#include "passes/passes.h"

static void end_visit(Rewrite *rewrite, const Sweep *sweep, Node *node)
{
    if (sweep->keeps_unused) {
        bool is_listed = false;
        for (uint32_t i = 0; i < rewrite->maybe_unused.count; i++)
            is_listed |= rewrite->maybe_unused.items[i] == node;
        if (is_listed && node->place->block && rewrite_is_unused(rewrite, node))
            rewrite_erase(rewrite, node);
        rewrite->maybe_unused.count = 0;
    }
    rewrite_erase_unused(rewrite);
}

static Node *next_node(const Rewrite *rewrite, const Block *block, const Cursor *cursor)
{
    return cursor->done ? cursor->done->place->next : rewrite->blocks.items[block->id].first;
}

void rewrite_sweep_block(Rewrite *rewrite, Block *block, const Sweep *sweep)
{
    uint32_t memory_count = rewrite->memories.count;
    Cursor cursor = {.outer = rewrite->cursor};
    rewrite->cursor = &cursor;
    rewrite_insert_at_start(rewrite, block);
    if (sweep->enter)
        sweep->enter(rewrite, block, sweep->user);

    for (Node *node; (node = next_node(rewrite, block, &cursor));) {
        cursor.done = node;
        rewrite_insert_before(rewrite, node);
        if (sweep->visit)
            sweep->visit(rewrite, node, sweep->user);
        if (rewrite->maybe_unused.count ||
            rewrite->first_trial_value != rewrite->model->values.count)
            end_visit(rewrite, sweep, node);
        for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++)
            if (node->place->block && node_block_at(node, i))
                rewrite_sweep_block(rewrite, node_block_at(node, i), sweep);
    }

    rewrite_insert_at_end(rewrite, block);
    if (sweep->leave)
        sweep->leave(rewrite, block, sweep->user);
    end_visit(rewrite, sweep, NULL);
    rewrite_forget(rewrite, memory_count);
    rewrite->cursor = cursor.outer;
}

void rewrite_sweep(Rewrite *rewrite, Sweep sweep)
{
    const Model *model = rewrite->model;
    rewrite_sweep_block(rewrite, model->graph, &sweep);
    for (uint32_t i = 0; i < model->functions.count; i++)
        rewrite_sweep_block(rewrite, model->functions.items[i]->body, &sweep);
    rewrite_insert_at_end(rewrite, model->graph);
    rewrite_settle(rewrite);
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

static void visit_for_pass(Rewrite *rewrite, Node *node, void *pass)
{
    if (!(node->flags & NODE_KEEPS_FORM))
        ((const GraphPass *)pass)->visit(rewrite, node);
}

bool pass_run(Rewrite *rewrite, const GraphPass *pass)
{
    rewrite->changed = false;
    rewrite->cursor = NULL; /* A pass that failed may have left one. */
    rewrite->first_trial_value = rewrite->model->values.count;
    if (pass->visit)
        rewrite_sweep(rewrite, (Sweep){.visit = visit_for_pass, .user = (void *)pass});
    else
        pass->run(rewrite);
    rewrite_erase_unused(rewrite);
    rewrite_settle(rewrite);
    if (rewrite->changed)
        verify_model(rewrite->model);
    return rewrite->changed;
}

bool pass_run_named(Rewrite *rewrite, const char *name)
{
    for (const GraphPass *const *pass = rewrite->editor->passes; *pass; pass++)
        if (strcmp((*pass)->name, name) == 0)
            return pass_run(rewrite, *pass);
    return false;
}

static bool run_list(Rewrite *rewrite, const GraphPass *const *passes, PassUse use)
{
    bool changed = false;
    for (; *passes; passes++)
        changed |= (*passes)->use <= use && pass_run(rewrite, *passes);
    return changed;
}

void passes_run_all(Rewrite *rewrite, PassUse use, const GraphPass *const *more)
{
    bool changed = true;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = run_list(rewrite, rewrite->editor->passes, use);
        if (more)
            changed |= run_list(rewrite, more, PASS_ON_REQUEST);
    }
    if (more)
        pass_run(rewrite, &(GraphPass){.run = remove_dead});
}
