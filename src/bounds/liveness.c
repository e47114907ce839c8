#include "bounds/liveness.h"

typedef struct {
    const Model *model;
    Lifetime *lifetimes;
    uint32_t *positions; /* By Block id: the node that the scan is at, or inside. */
} Scan;

static void touch(Scan *scan, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t position = scan->positions[scan->lifetimes[ids[i]].block];
        scan->lifetimes[ids[i]].last = position;
        scan->lifetimes[model_final_value(scan->model, ids[i])].last = position;
    }
}

static void define(Scan *scan, const Block *block, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        scan->lifetimes[ids[i]].block = block->id;
        scan->lifetimes[ids[i]].first = scan->positions[block->id];
    }
    touch(scan, ids, count);
}

static void scan_block(Scan *scan, const Block *block)
{
    uint32_t *position = &scan->positions[block->id];
    *position = 0;
    define(scan, block, block->inputs.items, block->inputs.count);
    define(scan, block, block->constants.items, block->constants.count);
    for (; *position < block->nodes.count; ++*position) {
        const Node *node = block->nodes.items[*position];
        touch(scan, node->inputs, node->input_count);
        for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++)
            if (node_block_at(node, i))
                scan_block(scan, node_block_at(node, i));
        define(scan, block, node->outputs, node->output_count);
    }
    touch(scan, block->outputs.items, block->outputs.count);
}

Lifetime *lifetimes_find(Arena *arena, const Model *model)
{
    Scan scan = {
        .model = model,
        .lifetimes = NEW_ARRAY(arena, Lifetime, model->values.count),
        .positions = NEW_ARRAY(arena, uint32_t, model->block_count),
    };
    scan_block(&scan, model->graph);
    for (uint32_t i = 0; i < model->functions.count; i++)
        scan_block(&scan, model->functions.items[i]->body);
    for (ValueId id = 1; model->final_values && id < model->values.count; id++) {
        Lifetime *final = &scan.lifetimes[model_final_value(model, id)];
        if (scan.lifetimes[id].first < final->first)
            final->first = scan.lifetimes[id].first;
    }
    scan.lifetimes[NO_VALUE] = (Lifetime){0};
    return scan.lifetimes;
}
