/* Branches and loops. */
#include "formats/onnx/loader/loader.h"

/* Before opset 11 the loader wants one shape from both branches. A branch that no run takes may
 * have any, unless a rewrite is about to prune it. */
static bool has_unlike_branches(const Analysis *analysis, const Node *node)
{
    const Literal *then = node_attribute(node, "then_branch", LITERAL_BLOCK);
    const Literal *otherwise = node_attribute(node, "else_branch", LITERAL_BLOCK);
    if (node->op->version >= 11 || !then || !otherwise)
        return false;
    if (!analysis->block_runs[then->block->id] || !analysis->block_runs[otherwise->block->id])
        return !analysis_is_for_rewriting(analysis);
    const ValueIdVec *first = &then->block->outputs;
    const ValueIdVec *second = &otherwise->block->outputs;
    for (uint32_t i = 0; i < first->count && i < second->count; i++) {
        Shape a = known_value(analysis, first->items[i])->shape;
        Shape b = known_value(analysis, second->items[i])->shape;
        for (int axis = 0; a.rank == b.rank && axis < a.rank; axis++)
            if (fixed_size(analysis, a, axis) != fixed_size(analysis, b, axis))
                return true;
        if (a.rank != b.rank)
            return true;
    }
    return false;
}

/* The loader expands a SequenceMap as a function. It loses names in doing so, if it then expands a
 * loss or takes the branch of an If. */
static bool has_expansion_within(const Analysis *analysis, const Node *node)
{
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++)
            if (str_is(block->nodes.items[j]->op->name, "SoftmaxCrossEntropyLoss") ||
                str_is(block->nodes.items[j]->op->name, "If") ||
                has_expansion_within(analysis, block->nodes.items[j]))
                return true;
    }
    return false;
}

const LoaderRow onnx_loader_control[] = {
    {"", "If", has_unlike_branches},
    {"", "SequenceMap", has_expansion_within},
    {0},
};
