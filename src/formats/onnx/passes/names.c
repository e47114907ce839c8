/* Inlined blocks and new values may repeat a name, which ONNX forbids within a graph and all the
 * graphs around it. */
#include "base/hash.h"
#include "formats/onnx/passes/editor.h"

typedef struct {
    Rewrite *rewrite;
    VEC(Str) names; /* Those in the rewrite's memory. */
    bool *is_named; /* By ValueId. */
    uint32_t last_suffix;
} Namer;

static bool is_taken(const Namer *namer, Str name, uint64_t hash)
{
    uint32_t index;
    for (Probe probe = table_probe(&namer->rewrite->memory_index, hash);
         table_next(&probe, &index);)
        if (str_equal(namer->names.items[index], name))
            return true;
    return false;
}

static Str claim(Namer *namer, Str wanted)
{
    Rewrite *rewrite = namer->rewrite;
    Str name = wanted;
    uint64_t hash;
    while (is_taken(namer, name, hash = hash_str(name)))
        name = arena_format(rewrite->arena, "%.*s_%u", STR_ARG(wanted), ++namer->last_suffix);
    namer->names.count = rewrite->memories.count;
    VEC_PUSH(rewrite->arena, &namer->names, name);
    rewrite_remember(rewrite, hash, namer->names.count - 1);
    return name;
}

static void name_values(Namer *namer, const ValueId *ids, size_t count, ValueId end)
{
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == NO_VALUE || ids[i] >= end || namer->is_named[ids[i]])
            continue;
        Value *value = model_value(namer->rewrite->model, ids[i]);
        Str otherwise = value->producer ? value->producer->op->name : STR("constant");
        value->name = claim(namer, value->name.size ? value->name : otherwise);
        namer->is_named[ids[i]] = true;
    }
}

static void name_inner_values(Namer *namer, const Block *block, ValueId end)
{
    name_values(namer, block->constants.items, block->constants.count, end);
    for (uint32_t i = 0; i < block->nodes.count; i++)
        name_values(namer, block->nodes.items[i]->outputs, block->nodes.items[i]->output_count,
                    end);
}

/* The signature has the first right to its names, and then the file's own values. */
static void name_block(Namer *namer, const Block *block)
{
    Rewrite *rewrite = namer->rewrite;
    uint32_t outer_count = rewrite->memories.count;
    name_values(namer, block->inputs.items, block->inputs.count, UINT32_MAX);
    name_values(namer, block->outputs.items, block->outputs.count, UINT32_MAX);
    name_inner_values(namer, block, rewrite->first_new_value);
    name_inner_values(namer, block, UINT32_MAX);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                name_block(namer, node_block_at(node, j));
    }
    rewrite_forget(rewrite, outer_count);
}

/* Nodes have names of their own, which only need to differ within a block. */
static void name_nodes(Rewrite *rewrite, Block *block, void *namer)
{
    (void)rewrite;
    for (uint32_t i = 0; i < block->nodes.count; i++)
        if (block->nodes.items[i]->name.size)
            block->nodes.items[i]->name = claim(namer, block->nodes.items[i]->name);
}

void onnx_make_names_unique(Rewrite *rewrite)
{
    const Model *model = rewrite->model;
    Namer namer = {rewrite, .is_named = NEW_ARRAY(rewrite->arena, bool, model->values.count)};
    name_block(&namer, model->graph);
    for (uint32_t i = 0; i < model->functions.count; i++)
        name_block(&namer, model->functions.items[i]->body);
    rewrite_sweep(rewrite, (Sweep){.leave = name_nodes, .user = &namer});
}
