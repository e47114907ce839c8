#include "passes/passes.h"

typedef enum __attribute__((packed)) { UNDEFINED, VISIBLE, OUT_OF_SCOPE } Visibility;

typedef struct {
    const Model *model;
    Visibility *values;
} Verifier;

static void change_all(const Verifier *verifier, const ValueId *ids, size_t count, Visibility from,
                       Visibility to)
{
    const Model *model = verifier->model;
    for (size_t i = 0; i < count; i++) {
        if (ids[i] != NO_VALUE && verifier->values[ids[i]] != from)
            fail(model->arena->context, ERROR_MALFORMED, "%s: \"%.*s\" is %s", model->path.data,
                 STR_ARG(model_value(model, ids[i])->name),
                 from == UNDEFINED ? "defined twice" : "read where it is not defined");
        verifier->values[ids[i]] = to;
    }
}

static void verify_block(const Verifier *verifier, const Block *block)
{
    change_all(verifier, block->inputs.items, block->inputs.count, UNDEFINED, VISIBLE);
    change_all(verifier, block->constants.items, block->constants.count, UNDEFINED, VISIBLE);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        change_all(verifier, node->inputs, node->input_count, VISIBLE, VISIBLE);
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                verify_block(verifier, node_block_at(node, j));
        change_all(verifier, node->outputs, node->output_count, UNDEFINED, VISIBLE);
    }
    change_all(verifier, block->outputs.items, block->outputs.count, VISIBLE, VISIBLE);

    change_all(verifier, block->inputs.items, block->inputs.count, VISIBLE, OUT_OF_SCOPE);
    change_all(verifier, block->constants.items, block->constants.count, VISIBLE, OUT_OF_SCOPE);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        change_all(verifier, node->outputs, node->output_count, VISIBLE, OUT_OF_SCOPE);
    }
}

void verify_model(const Model *model)
{
    Arena *scratch = &model->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Verifier verifier = {model, NEW_ARRAY(scratch, Visibility, model->values.count)};
    verify_block(&verifier, model->graph);
    for (uint32_t i = 0; i < model->functions.count; i++)
        verify_block(&verifier, model->functions.items[i]->body);
    arena_release(scratch, mark);
}
