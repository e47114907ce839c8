/* Merges chains of Slice, Gather, Pad and Concat, and reshapes into the node before them. */
#include "base/integer.h"
#include "formats/onnx/passes/structure.h"

/* Makes a start or an end count from the front, where the axis's size allows. */
static bool count_from_front(const Rewrite *rewrite, const Node *slice, int axis, int64_t *bound)
{
    int64_t size;
    if (*bound >= 0)
        return true;
    if (!expr_as_const(rewrite->analysis->sym, rewrite_shape(rewrite, slice->inputs[0]).sizes[axis],
                       &size))
        return false;
    *bound = *bound < -size ? 0 : *bound + size;
    return true;
}

static bool is_forward(const Rewrite *rewrite, const Node *slice, Slicing *slicing, int axis)
{
    return slicing->steps[axis] > 0 && slicing->steps[axis] <= INT16_MAX &&
           count_from_front(rewrite, slice, axis, &slicing->starts[axis]) &&
           count_from_front(rewrite, slice, axis, &slicing->ends[axis]);
}

/* Where item number `index` of a forward slice lies. Saturates. */
static int64_t position(const Slicing *slicing, int axis, int64_t index)
{
    int64_t result;
    return int_mul(index, slicing->steps[axis], &result) &&
                   int_add(result, slicing->starts[axis], &result)
               ? result
               : INT64_MAX;
}

static ValueId merge_slices(Rewrite *rewrite, const Node *node, const Node *inner)
{
    Slicing first, second;
    if (!onnx_slicing(rewrite, inner, &first) || !onnx_slicing(rewrite, node, &second))
        return NO_VALUE;
    for (int axis = 0; axis < first.rank; axis++) {
        if (!first.steps[axis]) {
            first.starts[axis] = second.starts[axis];
            first.ends[axis] = second.ends[axis];
            first.steps[axis] = second.steps[axis];
        } else if (second.steps[axis]) {
            if (!is_forward(rewrite, inner, &first, axis) ||
                !is_forward(rewrite, node, &second, axis))
                return NO_VALUE;
            first.ends[axis] = int_min(first.ends[axis], position(&first, axis, second.ends[axis]));
            first.starts[axis] = position(&first, axis, second.starts[axis]);
            first.steps[axis] *= second.steps[axis];
        }
    }
    return onnx_add_slice(rewrite, inner->inputs[0], &first);
}

static int axis_of(const Rewrite *rewrite, const Node *node)
{
    return onnx_axis(node_int(node, "axis", 0), rewrite_shape(rewrite, node->inputs[0]).rank);
}

/* The constant indices of a Gather, which has at most one axis of them. Gives how many, or -1. */
static int indices_of(const Rewrite *rewrite, const Node *node, int64_t indices[MOST_ELEMENTS])
{
    bool is_plain = onnx_can_rearrange(rewrite, node, "Gather") && axis_of(rewrite, node) >= 0 &&
                    rewrite_shape(rewrite, node_input(node, 1)).rank <= 1;
    return is_plain ? rewrite_ints(rewrite, node_input(node, 1), indices, MOST_ELEMENTS) : -1;
}

static ValueId add_gather(Rewrite *rewrite, ValueId data, int axis, const int64_t *indices,
                          int count, int rank)
{
    return ONNX_ADD(rewrite, "Gather",
                    INPUTS(data, onnx_add_ints(rewrite, indices, (size_t)count, rank)),
                    ATTRIBUTES(int_attribute("axis", axis)));
}

static ValueId merge_gathers(Rewrite *rewrite, const Node *node, const Node *inner)
{
    int64_t first[MOST_ELEMENTS], second[MOST_ELEMENTS];
    int first_count = indices_of(rewrite, inner, first), count = indices_of(rewrite, node, second);
    if (first_count < 1 || count < 1 || rewrite_shape(rewrite, inner->inputs[1]).rank != 1 ||
        axis_of(rewrite, inner) != axis_of(rewrite, node))
        return NO_VALUE;
    for (int i = 0; i < count; i++) {
        if (onnx_axis(second[i], first_count) < 0)
            return NO_VALUE;
        second[i] = first[onnx_axis(second[i], first_count)];
    }
    return add_gather(rewrite, inner->inputs[0], axis_of(rewrite, node), second, count,
                      rewrite_shape(rewrite, node->inputs[1]).rank);
}

/* A Gather that takes a whole axis in order moves nothing. */
static ValueId gather_as_reshape(Rewrite *rewrite, const Node *node)
{
    int64_t indices[MOST_ELEMENTS];
    int count = indices_of(rewrite, node, indices);
    if (count < 1 || rewrite_shape(rewrite, node->inputs[0]).sizes[axis_of(rewrite, node)] !=
                         expr_const(rewrite->analysis->sym, count))
        return NO_VALUE;
    for (int i = 0; i < count; i++)
        if (onnx_axis(indices[i], count) != i)
            return NO_VALUE;
    return onnx_add_reshape(rewrite, node->inputs[0], rewrite_shape(rewrite, node->outputs[0]),
                            NULL);
}

static bool only_adds_constants(const Rewrite *rewrite, const Node *node, int64_t *pads)
{
    if (!onnx_pads(rewrite, node, pads) ||
        !str_is(node_string(node, "mode", "constant"), "constant"))
        return false;
    for (int i = 0; i < 2 * rewrite_shape(rewrite, node->inputs[0]).rank; i++)
        if (pads[i] < 0 || pads[i] > INT32_MAX)
            return false;
    return true;
}

static ValueId merge_pads(Rewrite *rewrite, const Node *node, const Node *inner)
{
    int64_t first[2 * LIMIT_RANK], second[2 * LIMIT_RANK];
    if (!only_adds_constants(rewrite, inner, first) ||
        !only_adds_constants(rewrite, node, second) ||
        node_input(inner, 2) != node_input(node, 2) ||
        node_float(inner, "value", 0) != node_float(node, "value", 0))
        return NO_VALUE;
    for (int i = 0; i < 2 * rewrite_shape(rewrite, node->inputs[0]).rank; i++)
        first[i] += second[i];
    return onnx_add_pad(rewrite, inner->inputs[0], first, node);
}

/* The runtime lets an empty part differ in its other sizes, and then the order of parts matters. */
static bool is_regular_concat(const Rewrite *rewrite, const Node *node, int axis)
{
    if (!onnx_can_rearrange(rewrite, node, "Concat") || axis < 0 || axis_of(rewrite, node) != axis)
        return false;
    Shape whole = rewrite_shape(rewrite, node->outputs[0]);
    for (uint32_t i = 0; i < node->input_count; i++) {
        Shape part = rewrite_shape(rewrite, node->inputs[i]);
        for (int other = 0; other < whole.rank; other++)
            if (part.rank != whole.rank ||
                (other != axis && part.sizes[other] != whole.sizes[other]))
                return false;
    }
    return true;
}

static void push_in_reverse(Arena *arena, ValueIdVec *stack, const Node *node)
{
    for (uint32_t i = node->input_count; i-- > 0;)
        VEC_PUSH(arena, stack, node->inputs[i]);
}

/* Takes in the parts of each Concat on the same axis, and leaves out empty parts. Only the last of
 * a chain does so, or a long one would take quadratic time. */
static void flatten_concat(Rewrite *rewrite, Node *node)
{
    int axis = axis_of(rewrite, node);
    const Node *reader = rewrite_only_reader(rewrite, node->outputs[0]);
    if (!is_regular_concat(rewrite, node, axis) ||
        (onnx_can_rearrange(rewrite, reader, "Concat") && axis_of(rewrite, reader) == axis))
        return;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    ValueIdVec stack = {0}, parts = {0};
    push_in_reverse(scratch, &stack, node);
    while (stack.count) {
        ValueId id = stack.items[--stack.count];
        const Node *inner = rewrite_producer(rewrite, id);
        if (rewrite_use_count(rewrite, id) == 1 && is_regular_concat(rewrite, inner, axis) &&
            inner->place->block == node->place->block)
            push_in_reverse(scratch, &stack, inner);
        else if (rewrite_shape(rewrite, id).sizes[axis] != EXPR_ZERO)
            VEC_PUSH(scratch, &parts, id);
    }
    if (parts.count && (parts.count != node->input_count ||
                        memcmp(parts.items, node->inputs, parts.count * sizeof *parts.items) != 0))
        rewrite_set_operands(rewrite, node, parts.items, parts.count);
    arena_release(scratch, mark);
}

static ValueId toggle_kept_axes(Rewrite *rewrite, const Node *reduction)
{
    Node *twin = rewrite_add_node(
        rewrite, (NodeDraft){reduction->op, reduction->inputs, reduction->input_count,
                             reduction->attributes, .attribute_count = reduction->attribute_count});
    bool changed = rewrite->changed; /* So far this is only an attempt. */
    rewrite_set_attribute(rewrite, twin,
                          int_attribute("keepdims", !node_int(reduction, "keepdims", 1)));
    rewrite_infer(rewrite, twin);
    rewrite->changed = changed;
    return twin->outputs[0];
}

/* What gives the same elements as `inner`, but with one axis of size 1 more or less. */
static ValueId with_other_rank(Rewrite *rewrite, const Node *inner)
{
    int64_t indices[MOST_ELEMENTS];
    Slicing slicing;
    if (indices_of(rewrite, inner, indices) == 1)
        return add_gather(rewrite, inner->inputs[0], axis_of(rewrite, inner), indices, 1,
                          !rewrite_shape(rewrite, inner->inputs[1]).rank);
    if (onnx_can_rearrange(rewrite, inner, "ArgMax|ArgMin|" ONNX_REDUCTIONS))
        return toggle_kept_axes(rewrite, inner);
    if (!onnx_slicing(rewrite, inner, &slicing))
        return NO_VALUE;
    int axis = -1;
    for (int i = 0; i < slicing.rank; i++) {
        if (slicing.steps[i] && (axis >= 0 || slicing.steps[i] < 0))
            return NO_VALUE;
        axis = slicing.steps[i] ? i : axis;
    }
    /* A start before the front is clamped, where an index would fail. */
    if (axis < 0 || rewrite_shape(rewrite, inner->outputs[0]).sizes[axis] != EXPR_ONE ||
        (slicing.starts[axis] != -1 &&
         !count_from_front(rewrite, inner, axis, &slicing.starts[axis])))
        return NO_VALUE;
    return add_gather(rewrite, inner->inputs[0], axis, &slicing.starts[axis], 1, 0);
}

static ValueId merged(Rewrite *rewrite, const Node *node)
{
    const Node *inner = rewrite_private_producer(rewrite, node, node->inputs[0]);
    if (node_is(node, "Slice"))
        return merge_slices(rewrite, node, inner);
    if (node_is(node, "Pad"))
        return merge_pads(rewrite, node, inner);
    if (node_is(node, "Gather")) {
        ValueId reshaped = gather_as_reshape(rewrite, node);
        return reshaped != NO_VALUE ? reshaped : merge_gathers(rewrite, node, inner);
    }
    ValueId other = with_other_rank(rewrite, inner);
    return rewrite_same_shape(rewrite, other, node->outputs[0]) ? other : NO_VALUE;
}

void onnx_merge_slices(Rewrite *rewrite, Node *node)
{
    if (!onnx_can_rearrange(rewrite, node, "Slice|Gather|Pad|Concat|" ONNX_RESHAPES))
        return;
    if (node_is(node, "Concat"))
        flatten_concat(rewrite, node);
    else
        rewrite_replace(rewrite, node->outputs[0], merged(rewrite, node));
}
