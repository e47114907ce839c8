/* Replaces each call of a model's own function by a copy of its body. */
#include "base/limits.h"
#include "base/strmap.h"
#include "passes/passes.h"

typedef struct {
    Rewrite *rewrite;
    const Node *call;
    VEC(ValueId) copies; /* By ValueId: its copy in the latest call. */
    size_t copied_count;
    StrMap domains; /* The id of an operator that the graph has of each. */
    int depth;
    bool has_inlined;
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

static void inline_call(Rewrite *rewrite, Node *node, void *user);

static void inline_in_block(Inliner *inliner, Block *block)
{
    rewrite_sweep_block(inliner->rewrite, block,
                        &(Sweep){inline_call, enter_block, leave_block, inliner, true});
}

/* A node means what its version says, and a graph has one version of each domain. */
static bool has_versions_of_graph(Inliner *inliner, const Block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        const uint32_t *other = strmap_find(&inliner->domains, node->op->domain);
        if (!other)
            strmap_put(inliner->rewrite->arena, &inliner->domains, node->op->domain, node->op->id);
        else if (!node->op->function &&
                 inliner->rewrite->model->ops.items[*other]->version != node->op->version)
            return false;
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j) && !has_versions_of_graph(inliner, node_block_at(node, j)))
                return false;
    }
    return true;
}

static void inline_call(Rewrite *rewrite, Node *node, void *user)
{
    Inliner *inliner = user;
    if (!rewrite_is_call(rewrite, node))
        return;
    const Block *body = node->op->function->body;
    if (node->input_count > body->inputs.count || node->output_count > body->outputs.count)
        node_fail(rewrite->model, node, ERROR_MALFORMED,
                  "it has more inputs or outputs than its function");
    if (!has_versions_of_graph(inliner, body))
        return;
    inliner->call = node;
    for (uint32_t i = 0; i < body->inputs.count; i++)
        set_copy(inliner, body->inputs.items[i],
                 node_input(node, i) != NO_VALUE ? node->inputs[i] : LEFT_OUT);
    Block *copy = copy_block(inliner, body, false);
    rewrite_adopt_block(rewrite, copy);
    inline_in_block(inliner, copy);
    rewrite_insert_before(rewrite, node);
    rewrite_replace_node(rewrite, node, rewrite_splice(rewrite, copy));
    inliner->has_inlined = true;
}

void inline_functions(Rewrite *rewrite)
{
    Model *model = rewrite->model;
    if (!model->functions.count)
        return;
    Inliner inliner = {.rewrite = rewrite, .depth = -1};
    if (rewrite->copy_op)
        strmap_put(rewrite->arena, &inliner.domains, rewrite->copy_op->domain,
                   rewrite->copy_op->id);
    has_versions_of_graph(&inliner, model->graph);
    inline_in_block(&inliner, model->graph);
    if (!inliner.has_inlined)
        return;
    rewrite_analyze(rewrite); /* Each copy has shapes of its own. */
    remove_dead(rewrite);
}
