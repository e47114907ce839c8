/* Nodes whose output is provably one of their inputs. */
#include "formats/onnx/passes/editor.h"

/* Whether a value is an integer or boolean tensor whose elements are all known to be in the range.
 */
static bool is_within(const Rewrite *rewrite, ValueId id, int64_t min, int64_t max)
{
    const Abstract *known = rewrite_known(rewrite, id);
    if (!known->contents || dtype_family(known->dtype) == FAMILY_FLOAT)
        return false;
    for (uint32_t i = 0; i < known->count; i++) {
        int64_t value;
        if (!expr_as_const(rewrite->analysis->sym, known->contents[i], &value) || value < min ||
            value > max)
            return false;
    }
    return true;
}

static ValueId if_same_shape(const Rewrite *rewrite, const Node *node, size_t index)
{
    ValueId input = node_input(node, index);
    return rewrite_same_shape(rewrite, input, node->outputs[0]) ? input : NO_VALUE;
}

static ValueId same_as_copy(const Rewrite *rewrite, const Node *node)
{
    (void)rewrite;
    return node->inputs[0];
}

static ValueId same_as_dropout(const Rewrite *rewrite, const Node *node)
{
    return onnx_is_idle_dropout(rewrite, node) ? node->inputs[0] : NO_VALUE;
}

/* These keep the order of the elements, so the shape is all that they can change. */
static ValueId same_as_view(const Rewrite *rewrite, const Node *node)
{
    return if_same_shape(rewrite, node, 0);
}

static ValueId same_as_slice(const Rewrite *rewrite, const Node *node)
{
    ValueId steps = node_input(node, 4);
    return steps == NO_VALUE || is_within(rewrite, steps, 1, INT64_MAX)
               ? if_same_shape(rewrite, node, 0)
               : NO_VALUE;
}

static ValueId same_as_cast(const Rewrite *rewrite, const Node *node)
{
    const Abstract *input = rewrite_known(rewrite, node->inputs[0]);
    /* A saturating cast turns an 8-bit infinity into a number. */
    bool may_saturate = dtype_family(input->dtype) == FAMILY_FLOAT && dtype_bits(input->dtype) <= 8;
    bool is_same = input->kind == ABSTRACT_TENSOR && input->dtype != DTYPE_UNKNOWN &&
                   input->dtype == rewrite_known(rewrite, node->outputs[0])->dtype;
    return is_same && !may_saturate ? node->inputs[0] : NO_VALUE;
}

/* An equal shape is not enough: one end may be cut while the other is padded. */
static ValueId same_as_pad(const Rewrite *rewrite, const Node *node)
{
    const Literal *pads = node_attribute(node, "pads", LITERAL_INTS);
    for (uint32_t i = 0; pads && i < pads->count; i++)
        if (pads->integers[i] != 0)
            return NO_VALUE;
    return pads || is_within(rewrite, node_input(node, 1), 0, 0) ? node->inputs[0] : NO_VALUE;
}

static ValueId same_as_transpose(const Rewrite *rewrite, const Node *node)
{
    (void)rewrite;
    const Literal *order = node_attribute(node, "perm", LITERAL_INTS);
    for (uint32_t i = 0; order && i < order->count; i++)
        if (order->integers[i] != i)
            return NO_VALUE;
    return order && order->count ? node->inputs[0] : NO_VALUE;
}

/* If one part is as large as the whole, the others are empty. */
static ValueId same_as_concat(const Rewrite *rewrite, const Node *node)
{
    ValueId same = node->input_count == 1 ? node->inputs[0] : NO_VALUE;
    for (uint32_t i = 0; same == NO_VALUE && i < node->input_count; i++)
        same = if_same_shape(rewrite, node, i);
    return same;
}

/* Integers only: adding a float zero changes a negative zero. */
static ValueId other_than_neutral(const Rewrite *rewrite, const Node *node, int64_t neutral,
                                  bool commutes)
{
    if (is_within(rewrite, node_input(node, 1), neutral, neutral))
        return if_same_shape(rewrite, node, 0);
    return commutes && is_within(rewrite, node->inputs[0], neutral, neutral)
               ? if_same_shape(rewrite, node, 1)
               : NO_VALUE;
}

static ValueId same_as_sum(const Rewrite *rewrite, const Node *node)
{
    return other_than_neutral(rewrite, node, 0, !node_is(node, "Sub"));
}

static ValueId same_as_product(const Rewrite *rewrite, const Node *node)
{
    return other_than_neutral(rewrite, node, 1, !node_is(node, "Div"));
}

static ValueId same_as_where(const Rewrite *rewrite, const Node *node)
{
    if (is_within(rewrite, node->inputs[0], true, true))
        return if_same_shape(rewrite, node, 1);
    return is_within(rewrite, node->inputs[0], false, false) ? if_same_shape(rewrite, node, 2)
                                                             : NO_VALUE;
}

static ValueId same_as_unwrap(const Rewrite *rewrite, const Node *node)
{
    const Node *producer = model_value(rewrite->model, node->inputs[0])->producer;
    if (node_is(producer, "Optional"))
        return node_input(producer, 0);
    const Type *declared = model_value(rewrite->model, node->inputs[0])->declared;
    bool is_plain_input = !producer && declared && declared->kind == TYPE_TENSOR;
    return is_plain_input ? node->inputs[0] : NO_VALUE;
}

ValueId onnx_same_as(const Rewrite *rewrite, const Node *node)
{
    static const struct {
        const char *name;
        ValueId (*same_as)(const Rewrite *rewrite, const Node *node);
    } rows[] = {
        {"Add", same_as_sum},
        {"And", same_as_product},
        {"Cast", same_as_cast},
        {"CastLike", same_as_cast},
        {"Concat", same_as_concat},
        {"Div", same_as_product},
        {"Dropout", same_as_dropout},
        {"Expand", same_as_view},
        {"Flatten", same_as_view},
        {"Identity", same_as_copy},
        {"Mul", same_as_product},
        {"OptionalGetElement", same_as_unwrap},
        {"Or", same_as_sum},
        {"Pad", same_as_pad},
        {"Reshape", same_as_view},
        {"Slice", same_as_slice},
        {"Split", same_as_view},
        {"Squeeze", same_as_view},
        {"Sub", same_as_sum},
        {"Tile", same_as_view},
        {"Transpose", same_as_transpose},
        {"Unsqueeze", same_as_view},
        {"Where", same_as_where},
    };
    if (!node->input_count || !node->output_count || !node->op->name.size)
        return NO_VALUE;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].name[0] == node->op->name.data[0] && node_is(node, rows[i].name))
            return rows[i].same_as(rewrite, node);
    return NO_VALUE;
}

/* Such a list of sizes cannot be embedded, as a node that reads it directly may need. */
static bool is_unread_sizes(const Rewrite *rewrite, ValueId id)
{
    const Tensor *tensor = rewrite_tensor(rewrite, id);
    return onnx_is_external(tensor) && !rewrite_known(rewrite, id)->contents && tensor->rank <= 1 &&
           tensor_count(tensor) <=
               (tensor->dtype == DTYPE_INT64 ? MOST_ELEMENTS : MOST_FLOAT_ELEMENTS);
}

void onnx_remove_no_op(Rewrite *rewrite, Node *node)
{
    ValueId same = onnx_same_as(rewrite, node);
    if (same != NO_VALUE && !is_unread_sizes(rewrite, same))
        rewrite_replace(rewrite, node->outputs[0], same);
}
