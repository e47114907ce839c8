/* Does without the sequences whose items are known one by one. */
#include "formats/onnx/passes/structure.h"

enum { LONGEST_SEQUENCE = 256, FIRST_OPSET_WITH_SPLIT_INPUT = 13 };

typedef struct {
    int count;
    ValueId ids[LONGEST_SEQUENCE];
} Items;

/* A constant position among `count` items, counted from the front, or -1. */
static int position_of(const Rewrite *rewrite, ValueId id, int count, bool may_be_end)
{
    int64_t position;
    if (rewrite_ints(rewrite, id, &position, 1) != 1)
        return -1;
    return may_be_end && position == count ? count : onnx_axis(position, count);
}

static bool apply_change(const Rewrite *rewrite, const Node *node, Items *items)
{
    bool inserts = node_is(node, "SequenceInsert");
    ValueId given = node_input(node, inserts ? 2 : 1);
    int at = given != NO_VALUE ? position_of(rewrite, given, items->count, inserts)
                               : items->count - !inserts;
    if (at < 0 || (inserts && items->count == LONGEST_SEQUENCE))
        return false;
    ValueId *ids = items->ids + at;
    memmove(ids + inserts, ids + !inserts, (size_t)(items->count - at - !inserts) * sizeof *ids);
    if (inserts)
        *ids = node_input(node, 1);
    items->count += inserts ? 1 : -1;
    return true;
}

static bool find_items(const Rewrite *rewrite, ValueId sequence, Items *items)
{
    const Node *changes[LONGEST_SEQUENCE], *node = rewrite_producer(rewrite, sequence);
    size_t change_count = 0;
    while (node_is(node, "SequenceInsert|SequenceErase") && change_count < LONGEST_SEQUENCE) {
        changes[change_count++] = node;
        node = rewrite_producer(rewrite, node_input(node, 0));
    }
    if (!node_is(node, "SequenceConstruct|SequenceEmpty") || node->input_count > LONGEST_SEQUENCE)
        return false;
    for (items->count = 0; items->count < (int)node->input_count; items->count++)
        items->ids[items->count] = node->inputs[items->count];
    while (change_count)
        if (!apply_change(rewrite, changes[--change_count], items))
            return false;
    return true;
}

static ValueId item_at(const Rewrite *rewrite, const Node *node)
{
    Items items;
    int at = find_items(rewrite, node->inputs[0], &items)
                 ? position_of(rewrite, node_input(node, 1), items.count, false)
                 : -1;
    return at >= 0 ? items.ids[at] : NO_VALUE;
}

/* Stacking takes a node for each item, which pays only in place of those that inserted them. */
static ValueId concatenate(Rewrite *rewrite, const Node *node)
{
    Items items;
    bool stacks = node_int(node, "new_axis", 0);
    if (!onnx_is_movable(rewrite, node->outputs[0]) ||
        !find_items(rewrite, node->inputs[0], &items) || !items.count)
        return NO_VALUE;
    int64_t axis =
        onnx_axis(node_int(node, "axis", 0), rewrite_shape(rewrite, node->outputs[0]).rank);
    const Node *builder = rewrite_private_producer(rewrite, node, node->inputs[0]);
    if (axis < 0 || (stacks && items.count > 1 && !node_is(builder, "SequenceInsert")))
        return NO_VALUE;
    for (int i = 0; stacks && i < items.count; i++)
        items.ids[i] = onnx_add_with_axes(rewrite, "Unsqueeze", items.ids[i], &axis, 1);
    return ONNX_ADD(rewrite, "Concat", items.ids, (size_t)items.count,
                    ATTRIBUTES(int_attribute("axis", axis)));
}

static bool is_only_unpacked(const Rewrite *rewrite, ValueId sequence, int count)
{
    for (const Use *use = rewrite_first_use(rewrite, sequence); use; use = use->next)
        if (!node_is(use->node, "SequenceAt") || (use->node->flags & NODE_KEEPS_FORM) ||
            position_of(rewrite, node_input(use->node, 1), count, false) < 0)
            return false;
    return true;
}

static const Node *add_split(Rewrite *rewrite, const Node *node, int axis, bool drops_axis)
{
    const Abstract *list = rewrite_known(rewrite, node->outputs[0]);
    const Abstract *given = rewrite_known(rewrite, node_input(node, 1));
    int64_t sizes[LONGEST_SEQUENCE];
    bool is_constant = true;
    for (uint32_t i = 0; i < list->count; i++) {
        Shape shape = list->items[i]->shape;
        sizes[i] = 1;
        is_constant &=
            drops_axis || (axis < shape.rank &&
                           expr_as_const(rewrite->analysis->sym, shape.sizes[axis], &sizes[i]));
    }
    if (is_constant)
        return onnx_add_split(rewrite, node->inputs[0], axis, sizes, list->count);
    if (given->shape.rank != 1 || given->dtype != DTYPE_INT64 ||
        onnx_opset(rewrite) < FIRST_OPSET_WITH_SPLIT_INPUT)
        return NULL;
    return rewrite_add_node(rewrite,
                            (NodeDraft){onnx_op(rewrite, "Split"), node->inputs, 2,
                                        ATTRIBUTES(int_attribute("axis", axis)), list->count});
}

/* The new sequence goes as soon as the sweep has met its readers. */
static ValueId split(Rewrite *rewrite, const Node *node)
{
    const Abstract *list = rewrite_known(rewrite, node->outputs[0]);
    if (list->kind != ABSTRACT_LIST || !list->items || !list->count ||
        list->count > LONGEST_SEQUENCE || !onnx_is_movable(rewrite, node->inputs[0]) ||
        !is_only_unpacked(rewrite, node->outputs[0], (int)list->count))
        return NO_VALUE;
    int rank = rewrite_shape(rewrite, node->inputs[0]).rank;
    int64_t axis = onnx_axis(node_int(node, "axis", 0), rank);
    bool drops_axis = list->items[0]->shape.rank == rank - 1;
    const Node *parts = axis >= 0 ? add_split(rewrite, node, (int)axis, drops_axis) : NULL;
    if (!parts)
        return NO_VALUE;
    ValueId items[LONGEST_SEQUENCE];
    for (uint32_t i = 0; i < list->count; i++)
        items[i] = drops_axis ? onnx_add_with_axes(rewrite, "Squeeze", parts->outputs[i], &axis, 1)
                              : parts->outputs[i];
    return ONNX_ADD(rewrite, "SequenceConstruct", items, .input_count = list->count);
}

void onnx_unpack_sequences(Rewrite *rewrite, Node *node)
{
    if (!node_is(node, "SequenceAt|ConcatFromSequence|SplitToSequence") || !node->input_count ||
        node->output_count != 1 || node->op->version != onnx_opset(rewrite))
        return;
    ValueId plain = node_is(node, "SequenceAt")        ? item_at(rewrite, node)
                    : node_is(node, "SplitToSequence") ? split(rewrite, node)
                                                       : concatenate(rewrite, node);
    rewrite_replace(rewrite, node->outputs[0], plain);
}
