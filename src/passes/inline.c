/* Replaces each call of a model's own function by a copy of its body. */
#include "base/limits.h"
#include "passes/passes.h"

typedef struct {
    Rewrite *rewrite;
    const Node *call;
    VEC(ValueId) copies; /* By ValueId: its copy in the latest call. */
    size_t copied_count;
    int depth;
} Inliner;

static const ValueId LEFT_OUT = UINT32_MAX; /* In `copies`, where NO_VALUE means "not copied". */

static void set_copy(Inliner *inliner, ValueId id, ValueId copy)
{
    while (inliner->copies.count <= id)
        VEC_PUSH(inliner->rewrite->arena, &inliner->copies, NO_VALUE);
    inliner->copies.items[id] = copy;
}

static ValueId copy_of(const Inliner *inliner, ValueId id)
{
    ValueId copy = id < inliner->copies.count ? inliner->copies.items[id] : NO_VALUE;
    return copy == LEFT_OUT ? NO_VALUE : copy ? copy : id;
}

static Str name_in_call(const Inliner *inliner, Str name)
{
    Str call = node_label(inliner->rewrite->model, inliner->call);
    return name.size
               ? arena_format(inliner->rewrite->arena, "%.*s/%.*s", STR_ARG(call), STR_ARG(name))
               : name;
}

static ValueId copy_value(Inliner *inliner, ValueId id, Node *producer)
{
    if (id == NO_VALUE)
        return NO_VALUE;
    Model *model = inliner->rewrite->model;
    Value value = *model_value(model, id);
    ValueId copy = rewrite_add_value(inliner->rewrite, name_in_call(inliner, value.name), NULL);
    model_value(model, copy)->producer = producer;
    model_value(model, copy)->constant = value.constant;
    model_value(model, copy)->declared = value.declared;
    set_copy(inliner, id, copy);
    return copy;
}

static void descend(Inliner *inliner)
{
    if (++inliner->depth > LIMIT_NESTING)
        node_fail(inliner->rewrite->model, inliner->call, ERROR_LIMIT,
                  "calls and subgraphs are nested more than %d deep", LIMIT_NESTING);
}

static Block *copy_block(Inliner *inliner, const Block *block, bool has_own_inputs);

/* NULL if the call leaves the attribute out, and the function has no default. */
static const Literal *argument_for(const Inliner *inliner, Str name)
{
    const Node *call = inliner->call;
    const Function *function = call->op->function;
    const Literal *given = attributes_find(call->attributes, call->attribute_count, name);
    return given ? given : attributes_find(function->defaults, function->default_count, name);
}

static void copy_attributes(Inliner *inliner, const Node *node, Node *copy)
{
    copy->attributes = NEW_ARRAY(inliner->rewrite->arena, Attribute, node->attribute_count);
    copy->attribute_count = 0;
    copy->flags = node->flags & (NODE_HAS_REFERENCES | NODE_CHANGED) ? NODE_CHANGED : 0;
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        Attribute attribute = node->attributes[i];
        if (attribute.value.kind == LITERAL_REFERENCE) {
            const Literal *argument = argument_for(inliner, attribute.value.string);
            if (!argument)
                continue;
            attribute.value = *argument;
        }
        if (attribute.value.kind == LITERAL_BLOCK) {
            attribute.value.block = copy_block(inliner, attribute.value.block, true);
            copy->flags |= NODE_HAS_BLOCKS;
        }
        copy->attributes[copy->attribute_count++] = attribute;
    }
}

static Node *copy_node(Inliner *inliner, const Node *node)
{
    Model *model = inliner->rewrite->model;
    if (++inliner->copied_count > LIMIT_INLINED_NODES)
        node_fail(model, inliner->call, ERROR_LIMIT, "inlining makes more than %d nodes",
                  LIMIT_INLINED_NODES);
    Node *copy = node_new(model, node->op, node->input_count, node->output_count);
    copy->name = name_in_call(inliner, node->name);
    copy->source = node->source;
    copy->attributes = node->attributes;
    copy->attribute_count = node->attribute_count;
    copy->flags = node->flags;
    for (uint32_t i = 0; i < node->input_count; i++)
        copy->inputs[i] = copy_of(inliner, node->inputs[i]);
    if (node->flags & (NODE_HAS_BLOCKS | NODE_HAS_REFERENCES))
        copy_attributes(inliner, node, copy);
    for (uint32_t i = 0; i < node->output_count; i++)
        copy->outputs[i] = copy_value(inliner, node->outputs[i], copy);
    return copy;
}

static Block *copy_block(Inliner *inliner, const Block *block, bool has_own_inputs)
{
    Arena *arena = inliner->rewrite->arena;
    Block *copy = model_add_block(inliner->rewrite->model);
    copy->name = block->name;
    copy->source = block->source;
    descend(inliner);
    for (uint32_t i = 0; has_own_inputs && i < block->inputs.count; i++)
        VEC_PUSH(arena, &copy->inputs, copy_value(inliner, block->inputs.items[i], NULL));
    for (uint32_t i = 0; i < block->constants.count; i++)
        VEC_PUSH(arena, &copy->constants, copy_value(inliner, block->constants.items[i], NULL));
    for (uint32_t i = 0; i < block->nodes.count; i++)
        VEC_PUSH(arena, &copy->nodes, copy_node(inliner, block->nodes.items[i]));
    for (uint32_t i = 0; i < block->outputs.count; i++)
        VEC_PUSH(arena, &copy->outputs, copy_of(inliner, block->outputs.items[i]));
    inliner->depth--;
    return copy;
}

static void enter_block(Rewrite *rewrite, Block *block, void *user)
{
    (void)rewrite, (void)block;
    ((Inliner *)user)->depth++;
}

static void leave_block(Rewrite *rewrite, Block *block, void *user)
{
    (void)rewrite, (void)block;
    ((Inliner *)user)->depth--;
}

static bool inline_call(Rewrite *rewrite, Node *node, void *user)
{
    Inliner *inliner = user;
    if (!node->op->function)
        return true;
    const Block *body = node->op->function->body;
    if (node->input_count > body->inputs.count || node->output_count > body->outputs.count)
        node_fail(rewrite->model, node, ERROR_MALFORMED,
                  "it has more inputs or outputs than its function");
    inliner->call = node;
    for (uint32_t i = 0; i < body->inputs.count; i++)
        set_copy(inliner, body->inputs.items[i],
                 i < node->input_count && node->inputs[i] != NO_VALUE ? node->inputs[i] : LEFT_OUT);
    Block *copy = copy_block(inliner, body, false);
    descend(inliner);
    rewrite_splice(rewrite, copy);
    inliner->depth--;
    for (uint32_t i = 0; i < node->output_count; i++)
        rewrite_replace(rewrite, node->outputs[i], copy->outputs.items[i]);
    return false;
}

void inline_functions(Rewrite *rewrite)
{
    if (!rewrite->model->functions.count)
        return;
    rewrite->model->functions.count = 0; /* So that the sweep leaves their bodies alone. */
    Inliner inliner = {.rewrite = rewrite, .depth = -1};
    rewrite_sweep(rewrite, (Sweep){inline_call, enter_block, leave_block, &inliner});
    rewrite->changed = true;
    rewrite_analyze(rewrite); /* Each copy has shapes of its own. */
}
