/* Copies the parts of a model that editing changes. */
#include "ir/graph.h"

#define VEC_DETACH(arena, vec)                                                                     \
    ((vec)->items = arena_copy(arena, (vec)->items, (vec)->count * sizeof *(vec)->items),          \
     (vec)->capacity = (vec)->count)

static Block *copy_block(Model *copy, const Block *original);

static Attribute *copy_attributes(Model *copy, const Attribute *attributes, size_t count)
{
    Attribute *copies = arena_copy(copy->arena, attributes, count * sizeof *attributes);
    for (size_t i = 0; i < count; i++)
        if (attributes[i].value.kind == LITERAL_BLOCK)
            copies[i].value.block = copy_block(copy, attributes[i].value.block);
    return copies;
}

static Node *copy_node(Model *copy, const Node *original)
{
    Arena *arena = copy->arena;
    Node *node = arena_copy(
        arena, original, original->flags & NODE_HAS_KEYWORDS ? sizeof(KeywordNode) : sizeof(Node));
    node->op = copy->ops.items[node->op->id];
    node->inputs = arena_copy(arena, node->inputs, node->input_count * sizeof(ValueId));
    node->outputs = arena_copy(arena, node->outputs, node->output_count * sizeof(ValueId));
    node->place = NULL;
    if (node->flags & NODE_HAS_BLOCKS)
        node->attributes = copy_attributes(copy, node->attributes, node->attribute_count);
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            model_value(copy, node->outputs[i])->producer = node;
    return node;
}

static Block *copy_block(Model *copy, const Block *original)
{
    Block *block = arena_copy(copy->arena, original, sizeof *original);
    VEC_DETACH(copy->arena, &block->inputs);
    VEC_DETACH(copy->arena, &block->outputs);
    VEC_DETACH(copy->arena, &block->constants);
    VEC_DETACH(copy->arena, &block->nodes);
    for (uint32_t i = 0; i < block->nodes.count; i++)
        block->nodes.items[i] = copy_node(copy, block->nodes.items[i]);
    return block;
}

Model *model_copy(Arena *arena, const Model *model)
{
    Model *copy = arena_copy(arena, model, sizeof *model);
    copy->arena = arena;
    VEC_DETACH(arena, &copy->values);
    VEC_DETACH(arena, &copy->functions);
    VEC_DETACH(arena, &copy->constraints);
    memset(&copy->ops, 0, sizeof copy->ops);
    copy->op_index = (Table){0};
    for (uint32_t i = 0; i < model->ops.count; i++) {
        const Op *op = model->ops.items[i];
        model_intern_op(copy, op->domain, op->name, op->overload, op->version);
    }

    Arena *scratch = &arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Function **by_body = NEW_ARRAY(scratch, Function *, model->block_count);
    for (uint32_t i = 0; i < model->functions.count; i++) {
        Function *function = arena_copy(arena, model->functions.items[i], sizeof *function);
        function->op = copy->ops.items[function->op->id];
        function->body = copy_block(copy, function->body);
        function->defaults = copy_attributes(copy, function->defaults, function->default_count);
        copy->functions.items[i] = by_body[function->body->id] = function;
    }
    for (uint32_t i = 0; i < model->ops.count; i++)
        if (model->ops.items[i]->function)
            copy->ops.items[i]->function = by_body[model->ops.items[i]->function->body->id];
    arena_release(scratch, mark);
    copy->graph = copy_block(copy, model->graph);
    return copy;
}
