/* Merges equal nodes, and equal small constants. */
#include "base/hash.h"
#include "passes/passes.h"

static bool small_data(Rewrite *rewrite, const Tensor *tensor, Str *data)
{
    bool is_float = dtype_family(tensor->dtype) == FAMILY_FLOAT;
    return tensor_count(tensor) <= (is_float ? MOST_FLOAT_ELEMENTS : MOST_ELEMENTS) &&
           tensor_data(tensor, &rewrite->arena->context->scratch, data);
}

static Str size_bytes(const Tensor *tensor)
{
    return (Str){(const char *)tensor->sizes, (size_t)tensor->rank * sizeof *tensor->sizes};
}

static void merge_constant(Rewrite *rewrite, ValueId id)
{
    const Literal *literal = model_value(rewrite->model, id)->constant;
    Str data;
    if (literal->kind != LITERAL_TENSOR || rewrite_is_output(rewrite, id) ||
        !rewrite_use_count(rewrite, id) || !small_data(rewrite, literal->tensor, &data))
        return;
    const Tensor *tensor = literal->tensor;
    uint64_t hash = hash_mix(hash_mix(hash_str(data), hash_str(size_bytes(tensor))), tensor->dtype);
    ValueId twin;
    for (Probe probe = table_probe(&rewrite->memory_index, hash); table_next(&probe, &twin);) {
        const Literal *other = model_value(rewrite->model, twin)->constant;
        Str other_data;
        if (other && other->tensor->dtype == tensor->dtype &&
            str_equal(size_bytes(other->tensor), size_bytes(tensor)) &&
            small_data(rewrite, other->tensor, &other_data) && str_equal(other_data, data)) {
            rewrite_replace(rewrite, id, twin);
            return;
        }
    }
    rewrite_remember(rewrite, hash, id);
}

static void merge_constants(Rewrite *rewrite, Block *block, void *user)
{
    (void)user;
    Arena *scratch = &rewrite->arena->context->scratch;
    for (uint32_t i = 0; rewrite->editor->has_plain_tensors && i < block->constants.count; i++) {
        ArenaMark mark = arena_mark(scratch);
        merge_constant(rewrite, block->constants.items[i]);
        arena_release(scratch, mark);
    }
}

static uint64_t hash_node(const Node *node)
{
    uint64_t hash = hash_mix(node->op->id, node->output_count);
    for (uint32_t i = 0; i < node->input_count; i++)
        hash = hash_mix(hash, node->inputs[i]);
    uint64_t attributes = 0; /* Whatever their order. */
    for (uint32_t i = 0; i < node->attribute_count; i++)
        attributes +=
            hash_mix(node->attributes[i].name.size, literal_hash(&node->attributes[i].value));
    return hash_mix(hash, attributes);
}

/* Where types are written on the outputs, they may be all that tells two nodes apart. */
static bool can_stand_in(const Rewrite *rewrite, ValueId twin, ValueId output)
{
    if (twin == NO_VALUE || output == NO_VALUE)
        return twin == output;
    const Type *a = model_value(rewrite->model, twin)->declared;
    const Type *b = model_value(rewrite->model, output)->declared;
    return rewrite->editor->has_plain_tensors || !a || !b ||
           (a->kind == b->kind && a->dtype == b->dtype && str_equal(a->source, b->source));
}

static bool are_twins(const Rewrite *rewrite, const Node *twin, const Node *node)
{
    if (!twin || !twin->place->block || twin->op != node->op ||
        twin->input_count != node->input_count || twin->output_count != node->output_count ||
        twin->attribute_count != node->attribute_count ||
        memcmp(twin->inputs, node->inputs, node->input_count * sizeof *node->inputs) != 0)
        return false;
    for (uint32_t i = 0; twin->attributes != node->attributes && i < node->attribute_count; i++) {
        const Attribute *attribute = &node->attributes[i];
        const Literal *other =
            str_equal(twin->attributes[i].name, attribute->name)
                ? &twin->attributes[i].value
                : attributes_find(twin->attributes, twin->attribute_count, attribute->name);
        if (!other || !literal_equal(other, &attribute->value))
            return false;
    }
    for (uint32_t i = 0; i < node->output_count; i++)
        if (!can_stand_in(rewrite, twin->outputs[i], node->outputs[i]))
            return false;
    return true;
}

/* A block's output that is merged becomes a copy, so merging copies would gain nothing. */
static bool is_copied_output(const Rewrite *rewrite, const Node *node)
{
    return rewrite->copy_op && rewrite_is_output(rewrite, node->outputs[0]) &&
           str_equal(node->op->name, rewrite->copy_op->name);
}

/* A runtime's loader follows the elements of sizes only within one block. */
static bool would_hide_sizes(const Node *twin, const Node *node)
{
    return (node->flags & NODE_KEEPS_FORM) && twin->place->block != node->place->block;
}

static void merge_node(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    if (!node->output_count || node->outputs[0] == NO_VALUE || (node->flags & NODE_HAS_BLOCKS) ||
        rewrite->editor->effects(rewrite, node) || is_copied_output(rewrite, node))
        return;
    uint64_t hash = hash_node(node);
    ValueId first_output;
    for (Probe probe = table_probe(&rewrite->memory_index, hash);
         table_next(&probe, &first_output);) {
        Node *twin = rewrite_producer(rewrite, first_output);
        if (are_twins(rewrite, twin, node) && !would_hide_sizes(twin, node)) {
            twin->flags |= node->flags & NODE_KEEPS_FORM;
            for (uint32_t i = 0; i < node->output_count; i++)
                rewrite_replace(rewrite, node->outputs[i], twin->outputs[i]);
            return;
        }
    }
    rewrite_remember(rewrite, hash, node->outputs[0]);
}

void merge_duplicates(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.visit = merge_node, .enter = merge_constants});
}
