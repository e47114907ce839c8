/* Computes sizes in fewer nodes.
 *
 * A node that only computes sizes is held back until some other node needs its result. Then that is
 * built anew if this takes fewer nodes than those held back for it. */
#include "formats/onnx/passes/editor.h"
#include "formats/onnx/passes/sizes.h"
#include "passes/contents.h"

enum { LONGEST_CHAIN = 32, LARGEST_BUDGET = 48, COST_OF_TENSOR = 1 };

typedef struct {
    uint32_t height; /* Of the chain that ends in it; 0 unless its node is held back. */
    uint32_t counted_in;
    bool is_replaced;
} Held;

typedef struct {
    Rewrite *rewrite;
    Held *values;
    uint32_t value_count, counting;
    bool is_shorter;
} Rebuilder;

static uint32_t height_of(const Rebuilder *rebuilder, ValueId id)
{
    return id < rebuilder->value_count ? rebuilder->values[id].height : 0;
}

static bool is_known(const Rewrite *rewrite, ValueId id)
{
    return contents_of(rewrite, rewrite_known(rewrite, id)) != CONTENTS_UNKNOWN;
}

static ValueId twin_of(const Rewrite *rewrite, ValueId id)
{
    return is_known(rewrite, id) ? contents_find(rewrite, rewrite_known(rewrite, id)) : NO_VALUE;
}

static bool measures_tensor(const Rebuilder *rebuilder, const Node *node)
{
    return node_is(node, "Shape") && node->input_count == 1 &&
           !height_of(rebuilder, node->inputs[0]);
}

/* If its sizes come from elsewhere, the tensor need not be computed at all. */
static bool measures_in_vain(const Rebuilder *rebuilder, const Node *node)
{
    return measures_tensor(rebuilder, node) &&
           rewrite_use_count(rebuilder->rewrite, node->inputs[0]) == 1 &&
           onnx_is_only_measured(rebuilder->rewrite, node->inputs[0]);
}

static void count_held(Rebuilder *rebuilder, ValueId id, int *count)
{
    if (*count > LARGEST_BUDGET || !height_of(rebuilder, id) ||
        rebuilder->values[id].counted_in == rebuilder->counting ||
        twin_of(rebuilder->rewrite, id) != NO_VALUE)
        return;
    rebuilder->values[id].counted_in = rebuilder->counting;
    ++*count;
    const Node *node = model_value(rebuilder->rewrite->model, id)->producer;
    *count += measures_in_vain(rebuilder, node) ? COST_OF_TENSOR : 0;
    for (uint32_t i = 0; i < node->input_count; i++)
        count_held(rebuilder, node->inputs[i], count);
}

static ValueId shorter_form(Rebuilder *rebuilder, ValueId id)
{
    Rewrite *rewrite = rebuilder->rewrite;
    const Abstract *known = rewrite_known(rewrite, id);
    ValueId twin = twin_of(rewrite, id);
    if (twin != NO_VALUE || known->dtype != DTYPE_INT64 || known->shape.rank > 1 ||
        contents_of(rewrite, known) != CONTENTS_SYMBOLIC)
        return twin;
    int count = 0;
    rebuilder->counting++;
    count_held(rebuilder, id, &count);
    return count > 1 ? sizes_build(rewrite, known, count - 1) : NO_VALUE;
}

static void release(void *user, ValueId id)
{
    Rebuilder *rebuilder = user;
    Rewrite *rewrite = rebuilder->rewrite;
    if (!height_of(rebuilder, id))
        return;
    ValueId shorter = shorter_form(rebuilder, id);
    rebuilder->values[id].height = 0;
    if (shorter != NO_VALUE) {
        rewrite_replace(rewrite, id, shorter);
        rebuilder->values[id].is_replaced = rebuilder->is_shorter = true;
        return;
    }
    Node *node = model_value(rewrite->model, id)->producer;
    node_visit_reads(node, release, rebuilder);
    rewrite_move(rewrite, node);
    if (measures_tensor(rebuilder, node))
        sizes_offer_shape(rewrite, node->inputs[0]);
    if (is_known(rewrite, id))
        contents_remember(rewrite, id);
}

static bool hold_back(Rebuilder *rebuilder, const Node *node)
{
    Rewrite *rewrite = rebuilder->rewrite;
    if (node->output_count != 1 || node->op->domain.size ||
        node->op->version != onnx_opset(rewrite) ||
        (node->flags & (NODE_HAS_BLOCKS | NODE_KEEPS_FORM)))
        return false;
    ValueId output = node->outputs[0];
    const Abstract *known = rewrite_known(rewrite, output);
    uint32_t height = 0;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (height_of(rebuilder, node->inputs[i]) > height)
            height = height_of(rebuilder, node->inputs[i]);
    if (known->kind != ABSTRACT_TENSOR || !known->contents || height == LONGEST_CHAIN ||
        rewrite_is_output(rewrite, output) || rewrite->editor->effects(rewrite, node))
        return false;
    rebuilder->values[output].height = height + 1;
    return true;
}

static void visit_node(Rewrite *rewrite, Node *node, void *user)
{
    if (measures_tensor(user, node) && !measures_in_vain(user, node))
        sizes_offer_shape(rewrite, node->inputs[0]);
    if (hold_back(user, node))
        return;
    node_visit_reads(node, release, user);
    if ((node->flags & NODE_KEEPS_FORM) && is_known(rewrite, node->outputs[0]))
        contents_remember(rewrite, node->outputs[0]);
}

/* They may read values that have since moved past them, so they cannot wait for another pass. */
static void erase_unreleased(Rewrite *rewrite, Block *block, void *user)
{
    const Rebuilder *rebuilder = user;
    for (Node *node = rewrite->blocks.items[block->id].last, *previous; node; node = previous) {
        ValueId id = node->output_count ? node->outputs[0] : NO_VALUE;
        previous = node->place->previous;
        if (id < rebuilder->value_count &&
            (rebuilder->values[id].height || rebuilder->values[id].is_replaced))
            rewrite_erase(rewrite, node);
    }
}

static void offer_inputs(Rewrite *rewrite, Block *block, void *user)
{
    (void)user;
    for (uint32_t i = 0; i < block->inputs.count; i++) {
        sizes_offer_shape(rewrite, block->inputs.items[i]);
        if (is_known(rewrite, block->inputs.items[i]))
            contents_remember(rewrite, block->inputs.items[i]);
    }
}

void onnx_rebuild_sizes(Rewrite *rewrite)
{
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    uint32_t count = rewrite->model->values.count;
    Rebuilder rebuilder = {rewrite, NEW_ARRAY(scratch, Held, count), .value_count = count};
    rewrite_sweep(rewrite, (Sweep){visit_node, offer_inputs, erase_unreleased, &rebuilder,
                                   .keeps_unused = true});
    rewrite->changed = rebuilder.is_shorter; /* Holding a node back for a while is no change. */
    arena_release(scratch, mark);
}
