/* Keeps annotations and rewrites away from a loop whose result depends on them. */
#include "infer/finish/finish.h"

typedef struct {
    Analysis *analysis;
    bool *is_read;      /* By ValueId. */
    bool *is_forgotten; /* By Block id. */
} Shield;

static void note_read(void *shield, ValueId id)
{
    ((Shield *)shield)->is_read[id] = true;
}

static void forget_block(Shield *shield, const Block *block);

static void forget_node(Shield *shield, const Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        shield->analysis->values[node->outputs[i]] = NULL;
    for (uint32_t i = 0; i < node->attribute_count; i++)
        if (node_block_at(node, i))
            forget_block(shield, node_block_at(node, i));
    if (node->op->function && shield->analysis->block_runs[node->op->function->body->id])
        forget_block(shield, node->op->function->body);
}

static void forget_block(Shield *shield, const Block *block)
{
    if (shield->is_forgotten[block->id])
        return;
    shield->is_forgotten[block->id] = true;
    for (uint32_t i = 0; i < block->inputs.count; i++)
        shield->analysis->values[block->inputs.items[i]] = NULL;
    for (uint32_t i = 0; i < block->nodes.count; i++)
        forget_node(shield, block->nodes.items[i]);
}

/* After no trip, ONNX Runtime gives a scan output the sizes that its own inference found for the
 * body's output, and 0 for the others. An annotation or a rewrite anywhere before the loop could
 * let it find more, so an analysis for writing says nothing of those values. */
void walk_shield_empty_loops(Walk *walk)
{
    Analysis *analysis = walk->analysis;
    const Model *model = analysis->model;
    Arena *scratch = &walk->context->scratch;
    bool *is_shielded = NULL; /* By the position of a top-level node. */
    for (uint32_t i = 0; i < walk->loader_sizes.count; i++) {
        const LoaderSize *loader = &walk->loader_sizes.items[i];
        int64_t size;
        if (!loader->size ||
            !expr_as_const(analysis->sym, sym_simplify(analysis->sym, loader->size), &size) ||
            !size || walk_may_assume(walk))
            continue;
        if (!is_shielded)
            is_shielded = NEW_ARRAY(scratch, bool, model->graph->nodes.count);
        is_shielded[loader->top_node] = true;
    }
    if (!is_shielded)
        return;
    Shield shield = {analysis, NEW_ARRAY(scratch, bool, model->values.count),
                     NEW_ARRAY(scratch, bool, model->block_count)};
    for (uint32_t i = model->graph->nodes.count; i-- > 0;) {
        const Node *node = model->graph->nodes.items[i];
        for (uint32_t j = 0; j < node->output_count; j++)
            is_shielded[i] |= shield.is_read[node->outputs[j]];
        if (is_shielded[i]) {
            node_visit_reads(node, note_read, &shield);
            forget_node(&shield, node);
        }
    }
}
