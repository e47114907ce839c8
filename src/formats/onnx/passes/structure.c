#include "formats/onnx/passes/structure.h"

enum {
    FIRST_OPSET_WITH_BROADCASTING = 7,
    FIRST_OPSET_WITH_SLICE_INPUTS = 10,
    FIRST_OPSET_WITH_PADS_INPUT = 11,
    FIRST_OPSET_WITH_SPLIT_INPUT = 13,
};

bool onnx_is_movable(const Rewrite *rewrite, ValueId id)
{
    const Abstract *known = rewrite_known(rewrite, id);
    bool is_usual = known->dtype >= DTYPE_FLOAT32 && known->dtype <= DTYPE_UINT64;
    bool is_size = known->contents && known->shape.rank <= 1 && known->dtype == DTYPE_INT64;
    return known->kind == ABSTRACT_TENSOR && !known->is_optional && shape_has_rank(known->shape) &&
           known->shape.rank <= LIMIT_RANK && is_usual && !is_size;
}

bool onnx_can_rearrange(const Rewrite *rewrite, const Node *node, const char *names)
{
    return node_is(node, names) && !(node->flags & NODE_KEEPS_FORM) &&
           node->op->version == onnx_opset(rewrite) &&
           node->op->version >= FIRST_OPSET_WITH_BROADCASTING && node->output_count &&
           onnx_is_movable(rewrite, node_input(node, 0)) &&
           onnx_is_movable(rewrite, node->outputs[0]);
}

bool onnx_permutation(const Rewrite *rewrite, const Node *node, Permutation *permutation)
{
    if (!onnx_can_rearrange(rewrite, node, "Transpose"))
        return false;
    const Literal *order = node_attribute(node, "perm", LITERAL_INTS);
    int rank = permutation->rank = rewrite_shape(rewrite, node->inputs[0]).rank;
    bool is_taken[LIMIT_RANK] = {0};
    if (order && order->count != (uint32_t)rank)
        return false;
    for (int i = 0; i < rank; i++) {
        int64_t axis = permutation->axes[i] = order ? order->integers[i] : rank - 1 - i;
        if (axis < 0 || axis >= rank || is_taken[axis])
            return false;
        is_taken[axis] = true;
    }
    return true;
}

Permutation permutation_inverse(const Permutation *permutation)
{
    Permutation inverse = {.rank = permutation->rank};
    for (int i = 0; i < inverse.rank; i++)
        inverse.axes[permutation->axes[i]] = i;
    return inverse;
}

Permutation permutation_then(const Permutation *first, const Permutation *second)
{
    Permutation both = {.rank = first->rank};
    for (int i = 0; i < both.rank; i++)
        both.axes[i] = first->axes[second->axes[i]];
    return both;
}

bool permutation_is_identity(const Permutation *permutation)
{
    for (int i = 0; i < permutation->rank; i++)
        if (permutation->axes[i] != i)
            return false;
    return true;
}

ValueId onnx_add_transpose(Rewrite *rewrite, ValueId data, const Permutation *permutation)
{
    const Node *producer = rewrite_producer(rewrite, data);
    Permutation order = *permutation, before;
    if (!permutation_is_identity(&order) && onnx_permutation(rewrite, producer, &before)) {
        order = permutation_then(&before, permutation);
        data = producer->inputs[0];
    }
    if (permutation_is_identity(&order))
        return data;
    Attribute perm = ints_attribute(rewrite->arena, "perm", order.axes, (size_t)order.rank);
    return ONNX_ADD(rewrite, "Transpose", INPUTS(data), ATTRIBUTES(perm));
}

/* A list that is an attribute in older operator sets. -1 if it is not constant, 0 if it is absent.
 */
static int read_list(const Rewrite *rewrite, const Node *node, const char *name, size_t input,
                     int64_t *values, int capacity)
{
    const Literal *listed = node_attribute(node, name, LITERAL_INTS);
    if (node_input(node, input) != NO_VALUE)
        return rewrite_ints(rewrite, node->inputs[input], values, capacity);
    if (listed && listed->count > (uint32_t)capacity)
        return -1;
    for (uint32_t i = 0; listed && i < listed->count; i++)
        values[i] = listed->integers[i];
    return listed ? (int)listed->count : 0;
}

bool onnx_slicing(const Rewrite *rewrite, const Node *node, Slicing *slicing)
{
    if (!onnx_can_rearrange(rewrite, node, "Slice"))
        return false;
    int64_t starts[LIMIT_RANK], ends[LIMIT_RANK], axes[LIMIT_RANK], steps[LIMIT_RANK];
    int count = read_list(rewrite, node, "starts", 1, starts, LIMIT_RANK);
    int axis_count = read_list(rewrite, node, "axes", 3, axes, LIMIT_RANK);
    int step_count = read_list(rewrite, node, "steps", 4, steps, LIMIT_RANK);
    if (count < 1 || read_list(rewrite, node, "ends", 2, ends, LIMIT_RANK) != count ||
        (axis_count && axis_count != count) || (step_count && step_count != count))
        return false;
    Shape from = rewrite_shape(rewrite, node->inputs[0]);
    Shape to = rewrite_shape(rewrite, node->outputs[0]);
    *slicing = (Slicing){.rank = from.rank};
    for (int i = 0; i < count; i++) {
        int axis = onnx_axis(axis_count ? axes[i] : i, from.rank);
        int64_t step = step_count ? steps[i] : 1;
        if (axis < 0 || !step || slicing->steps[axis] || to.rank != from.rank)
            return false;
        if (step > 0 && sizes_are_equal(from.sizes[axis], to.sizes[axis]))
            continue;
        slicing->starts[axis] = starts[i];
        slicing->ends[axis] = ends[i];
        slicing->steps[axis] = step;
    }
    return true;
}

ValueId onnx_add_slice(Rewrite *rewrite, ValueId data, const Slicing *slicing)
{
    enum { STARTS, ENDS, AXES, STEPS, LIST_COUNT };
    int64_t lists[LIST_COUNT][LIMIT_RANK];
    size_t count = 0;
    for (int axis = 0; axis < slicing->rank; axis++) {
        lists[STARTS][count] = slicing->starts[axis];
        lists[ENDS][count] = slicing->ends[axis];
        lists[AXES][count] = axis;
        lists[STEPS][count] = slicing->steps[axis];
        count += slicing->steps[axis] != 0;
    }
    if (!count)
        return data;
    if (onnx_opset(rewrite) < FIRST_OPSET_WITH_SLICE_INPUTS)
        return ONNX_ADD(rewrite, "Slice", INPUTS(data),
                        ATTRIBUTES(ints_attribute(rewrite->arena, "starts", lists[STARTS], count),
                                   ints_attribute(rewrite->arena, "ends", lists[ENDS], count),
                                   ints_attribute(rewrite->arena, "axes", lists[AXES], count)));
    ValueId inputs[1 + LIST_COUNT] = {data};
    for (size_t i = 0; i < LIST_COUNT; i++)
        inputs[1 + i] = onnx_add_ints(rewrite, lists[i], count, 1);
    return ONNX_ADD(rewrite, "Slice", inputs, .input_count = COUNT_OF(inputs));
}

bool onnx_pads(const Rewrite *rewrite, const Node *node, int64_t pads[2 * LIMIT_RANK])
{
    return onnx_can_rearrange(rewrite, node, "Pad") && node_input(node, 3) == NO_VALUE &&
           read_list(rewrite, node, "pads", 1, pads, 2 * LIMIT_RANK) ==
               2 * rewrite_shape(rewrite, node->inputs[0]).rank;
}

ValueId onnx_add_pad(Rewrite *rewrite, ValueId data, const int64_t *pads, const Node *like)
{
    size_t count = 2 * (size_t)rewrite_shape(rewrite, like->inputs[0]).rank;
    if (onnx_opset(rewrite) < FIRST_OPSET_WITH_PADS_INPUT) {
        Attribute mode = {STR("mode"),
                          {LITERAL_STRING, .string = node_string(like, "mode", "constant")}};
        return ONNX_ADD(rewrite, "Pad", INPUTS(data),
                        ATTRIBUTES(mode, ints_attribute(rewrite->arena, "pads", pads, count),
                                   float_attribute("value", node_float(like, "value", 0))));
    }
    ValueId inputs[] = {data, onnx_add_ints(rewrite, pads, count, 1), node_input(like, 2)};
    return ONNX_ADD(rewrite, "Pad", inputs, inputs[2] != NO_VALUE ? 3 : 2, like->attributes,
                    .attribute_count = like->attribute_count);
}

Node *onnx_add_split(Rewrite *rewrite, ValueId data, int axis, const int64_t *sizes, size_t count)
{
    bool is_input = onnx_opset(rewrite) >= FIRST_OPSET_WITH_SPLIT_INPUT;
    ValueId inputs[] = {data, is_input ? onnx_add_ints(rewrite, sizes, count, 1) : NO_VALUE};
    Attribute attributes[] = {int_attribute("axis", axis),
                              ints_attribute(rewrite->arena, "split", sizes, count)};
    return rewrite_add_node(rewrite,
                            (NodeDraft){onnx_op(rewrite, "Split"), inputs, is_input ? 2 : 1,
                                        attributes, is_input ? 1 : 2, count});
}
