/* Adds nodes and constants, and replaces values. */
#include "passes/rewrite.h"

ValueId rewrite_add_value(Rewrite *rewrite, Str name, const Abstract *known)
{
    VEC_PUSH(rewrite->arena, &rewrite->known, known);
    VEC_PUSH(rewrite->arena, &rewrite->states, (ValueState){0});
    rewrite->analysis->values = rewrite->known.items;
    return model_add_value(rewrite->model, name);
}

ValueId rewrite_add_tensor(Rewrite *rewrite, Str name, const Tensor *tensor)
{
    Block *root = rewrite->block;
    while (rewrite->blocks.items[root->id].owner)
        root = rewrite->blocks.items[root->id].owner->place->block;
    ValueId id =
        rewrite_add_value(rewrite, name, abstract_of_tensor(&rewrite->analysis->pool, tensor));
    Literal literal = {LITERAL_TENSOR, .tensor = tensor};
    model_value(rewrite->model, id)->constant =
        arena_copy(rewrite->arena, &literal, sizeof literal);
    VEC_PUSH(rewrite->arena, &root->constants, id);
    return id;
}

static void set_operation(Rewrite *rewrite, Node *node, NodeDraft draft)
{
    node->op = draft.op;
    node->attributes =
        arena_copy(rewrite->arena, draft.attributes, draft.attribute_count * sizeof(Attribute));
    node->attribute_count = (uint32_t)draft.attribute_count;
}

static Node *add_without_inferring(Rewrite *rewrite, NodeDraft draft)
{
    Node *node = node_new(rewrite->model, draft.op, draft.input_count,
                          draft.output_count ? draft.output_count : 1);
    set_operation(rewrite, node, draft);
    for (size_t i = 0; i < draft.input_count; i++)
        node->inputs[i] = draft.inputs[i];
    for (uint32_t i = 0; i < node->output_count; i++)
        node->outputs[i] = rewrite_add_value(rewrite, (Str){0}, NULL);
    rewrite_place(rewrite, node);
    return node;
}

void rewrite_set_known(Rewrite *rewrite, ValueId id, const Abstract *known)
{
    rewrite->known.items[id] = known;
    rewrite->states.items[id].has_new_meaning = true;
    rewrite->states.items[id].stands_for = NO_VALUE;
}

void rewrite_infer(Rewrite *rewrite, Node *node)
{
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Abstract **outputs = NEW_ARRAY(scratch, const Abstract *, node->output_count);
    bool is_inferred = analysis_infer_node(rewrite->analysis, node, outputs);
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            rewrite_set_known(rewrite, node->outputs[i], is_inferred ? outputs[i] : NULL);
    arena_release(scratch, mark);
}

Node *rewrite_add_node(Rewrite *rewrite, NodeDraft draft)
{
    Node *node = add_without_inferring(rewrite, draft);
    rewrite_infer(rewrite, node);
    return node;
}

ValueId rewrite_add(Rewrite *rewrite, NodeDraft draft)
{
    return rewrite_add_node(rewrite, draft)->outputs[0];
}

ValueId rewrite_add_known(Rewrite *rewrite, NodeDraft draft, const Abstract *known)
{
    ValueId id = add_without_inferring(rewrite, draft)->outputs[0];
    rewrite->known.items[id] = known;
    return id;
}

void rewrite_change(Rewrite *rewrite, Node *node, NodeDraft draft)
{
    rewrite_set_operands(rewrite, node, draft.inputs, draft.input_count);
    set_operation(rewrite, node, draft);
    node->flags |= NODE_CHANGED;
}

/* The old array may be shared with the original model. */
void rewrite_set_attribute(Rewrite *rewrite, Node *node, Attribute attribute)
{
    Attribute *attributes = NEW_ARRAY(rewrite->arena, Attribute, (size_t)node->attribute_count + 1);
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->attribute_count; i++)
        if (!str_equal(node->attributes[i].name, attribute.name))
            attributes[count++] = node->attributes[i];
    attributes[count++] = attribute;
    node->attributes = attributes;
    node->attribute_count = count;
    node->flags |= NODE_CHANGED;
    rewrite->changed = true;
}

/* Older operator sets copy no sequence or optional, and no runtime a type narrower than a byte. */
static bool can_copy(const Abstract *known)
{
    int bits = dtype_bits(known->dtype);
    return known->kind == ABSTRACT_TENSOR && !known->is_optional && (!bits || bits >= 8);
}

static bool is_copy_of(const Rewrite *rewrite, const Node *node, ValueId id)
{
    return node && str_equal(node->op->name, rewrite->copy_op->name) &&
           str_equal(node->op->domain, rewrite->copy_op->domain) && node->input_count == 1 &&
           node->inputs[0] == id;
}

static ValueId add_copy(Rewrite *rewrite, Block *block, ValueId id, const Abstract *known)
{
    Block *old_block = rewrite->block;
    Node *old_position = rewrite->position;
    rewrite_insert_at_end(rewrite, block);
    ValueId copy = rewrite_add_known(rewrite, (NodeDraft){rewrite->copy_op, INPUTS(id)}, known);
    rewrite->block = old_block;
    rewrite->position = old_position;
    return copy;
}

/* Gives the value that stands for `output` among the block's outputs, and has taken its name. */
static ValueId hand_over_output(Rewrite *rewrite, Block *block, ValueId output, ValueId to,
                                bool must_go)
{
    const Node *producer = rewrite_producer(rewrite, to);
    if (!producer || producer->place->block != block || rewrite_is_output(rewrite, to)) {
        if (!must_go && (!can_copy(rewrite_known(rewrite, output)) ||
                         is_copy_of(rewrite, rewrite_producer(rewrite, output), to)))
            return output;
        to = add_copy(rewrite, block, to, rewrite->known.items[output]);
        rewrite->states.items[to].stands_for = output;
    }
    Value *old = model_value(rewrite->model, output);
    Value *heir = model_value(rewrite->model, to);
    Str name = heir->name;
    heir->name = old->name;
    heir->declared = old->declared;
    old->name = name;
    return to;
}

/* The block that defines the value and has it as an output, or NULL. */
static Block *block_that_yields(const Rewrite *rewrite, ValueId id)
{
    const Node *producer = rewrite_producer(rewrite, id);
    for (const Use *use = rewrite_first_use(rewrite, id); use; use = use->next)
        if (use->block && (!producer || producer->place->block == use->block))
            return use->block;
    return NULL;
}

/* The walk knew more of the old value than a rule can say of the new one: it had every condition.
 */
static void inherit(Rewrite *rewrite, ValueId from, ValueId to)
{
    const Node *old = rewrite_producer(rewrite, from), *heir = rewrite_producer(rewrite, to);
    if (!old || !heir || old->place->block != heir->place->block)
        return;
    rewrite->states.items[to].stands_for = from;
    if (shape_has_rank(rewrite_shape(rewrite, from)) && !rewrite_known(rewrite, to)->contents)
        rewrite->known.items[to] = rewrite->known.items[from];
    Value *value = model_value(rewrite->model, to);
    if (rewrite->copy_op && !value->name.size)
        value->name = model_value(rewrite->model, from)->name;
}

static void replace(Rewrite *rewrite, ValueId from, ValueId to, bool must_go)
{
    if (from == NO_VALUE || to == NO_VALUE || from == to ||
        (rewrite->states.items[from].is_pinned && !must_go))
        return;
    if (to >= rewrite->first_trial_value)
        inherit(rewrite, from, to);
    Block *home = rewrite->copy_op && rewrite_is_output(rewrite, from)
                      ? block_that_yields(rewrite, from)
                      : NULL;
    ValueId output = home ? hand_over_output(rewrite, home, from, to, must_go) : to;
    const Node *maker = rewrite_producer(rewrite, to);
    for (Use *use = rewrite_first_use(rewrite, from), *next; use; use = next) {
        next = use->next;
        if (!use->node)
            rewrite_set_use(rewrite, use, use->block == home ? output : to);
        else if (use->node != maker)
            rewrite_set_use(rewrite, use, to);
    }
    if (rewrite_producer(rewrite, from))
        VEC_PUSH(rewrite->arena, &rewrite->maybe_unused, rewrite_producer(rewrite, from));
}

void rewrite_replace(Rewrite *rewrite, ValueId from, ValueId to)
{
    replace(rewrite, from, to, false);
}

void rewrite_replace_node(Rewrite *rewrite, Node *node, const ValueId *values)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        replace(rewrite, node->outputs[i], values[i], true);
    rewrite_erase(rewrite, node);
}
