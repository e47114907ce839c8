/* A node that the loader infers wrongly may make the block around it fail, since the runtime
 * allocates the results of a branch or a body in the shapes that its loader found. */
#include "infer/finish/finish.h"

static void doubt_nodes(Walk *walk, const Block *block, bool is_nested, bool *is_seen)
{
    const Analysis *analysis = walk->analysis;
    bool *seen = &is_seen[2 * block->id + is_nested];
    if (*seen || !analysis->block_runs[block->id])
        return;
    *seen = true;
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (node->op->function)
            doubt_nodes(walk, node->op->function->body, is_nested, is_seen);
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                doubt_nodes(walk, node_block_at(node, j), true, is_seen);
        if (!is_nested || (node->flags & NODE_HAS_BLOCKS))
            continue;
        LoaderTest test = walk->dialect->loader_test(node->op);
        Str reason = STR("the runtime may expect another shape of its result");
        if (test && test(analysis, node))
            ledger_add_doubt(walk, (Condition){EXPR_FALSE, node, reason}, false);
    }
}

void walk_doubt_misled_blocks(Walk *walk)
{
    const Model *model = walk->analysis->model;
    if (walk->options->finds_doubts && walk->dialect->loader_test)
        doubt_nodes(walk, model->graph, false,
                    NEW_ARRAY(&walk->context->scratch, bool, 2 * (size_t)model->block_count));
}
