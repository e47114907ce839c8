/* Operators that join, cut, pad or reshape tensors. */
#include "formats/onnx/loader/loader.h"

/* Whether the loader would refuse the two, or take a size from an empty one that the other lacks.
 */
static bool are_mismatched(const Analysis *analysis, Shape a, Shape b, int64_t joined)
{
    if (!shape_has_rank(a) || !shape_has_rank(b) || a.rank != b.rank)
        return shape_has_rank(a) && shape_has_rank(b);
    for (int axis = 0; axis < a.rank; axis++) {
        if (a.sizes[axis] == b.sizes[axis] || axis == joined || axis - a.rank == joined)
            continue;
        bool a_is_fixed = fixed_size(analysis, a, axis) >= 0;
        bool b_is_fixed = fixed_size(analysis, b, axis) >= 0;
        if ((a_is_fixed && (b_is_fixed || is_empty(a))) || (b_is_fixed && is_empty(b)))
            return true;
    }
    return false;
}

/* The kernel overlooks the rank and the other sizes of an empty input. The loader does not. The
 * result may be unknown for that very reason, so the parts are compared with each other too. */
static bool has_mismatched_parts(const Analysis *analysis, const Node *node)
{
    const Literal *axis = node_attribute(node, "axis", LITERAL_INT);
    /* A function may leave the axis to its caller. Then any may be another than the joined one. */
    int64_t joined = axis ? axis->integer : INT64_MAX;
    Shape result = result_of(analysis, node);
    Shape first = SHAPE_UNKNOWN;
    Shape previous = SHAPE_UNKNOWN;
    for (uint32_t i = 0; i < node->input_count; i++) {
        Shape part = input_of(analysis, node, i)->shape;
        bool differs = shape_has_rank(result)
                           ? are_mismatched(analysis, part, result, joined)
                           : are_mismatched(analysis, part, first, joined) ||
                                 are_mismatched(analysis, part, previous, joined);
        if (differs && (axis || is_empty(part) || is_empty(previous)))
            return true;
        first = shape_has_rank(first) ? first : part;
        previous = shape_has_rank(part) ? part : previous;
    }
    return false;
}

/* To the kernel an empty list is none. The loader takes it at its word. */
static bool has_empty_list(const Analysis *analysis, const Node *node)
{
    return is_empty(input_of(analysis, node, 1)->shape);
}

static bool has_negative_size(const Analysis *analysis, const Node *node)
{
    return has_element(analysis, input_of(analysis, node, 1), (Interval){INT64_MIN, -1});
}

static bool has_unusual_pads(const Analysis *analysis, const Node *node)
{
    int rank = input_of(analysis, node, 0)->shape.rank;
    const Abstract *axes = input_of(analysis, node, 3);
    for (int axis = 0; axis < rank && axes->count > 1; axis++) {
        int uses = 0;
        for (uint32_t i = 0; i < axes->count; i++)
            uses += is_element_within(analysis, axes, i, (Interval){axis, axis}) ||
                    is_element_within(analysis, axes, i, (Interval){axis - rank, axis - rank});
        if (uses > 1)
            return true;
    }
    return input_of(analysis, node, 1)->shape.rank > 1;
}

/* The loader refuses -1 in a target whose other sizes multiply to 0. Its optimizer also puts -1 in
 * place of a size that is computed. */
static bool has_empty_target(const Analysis *analysis, const Node *node)
{
    const Abstract *target = input_of(analysis, node, 1);
    const Node *producer =
        node->input_count > 1 ? model_value(analysis->model, node->inputs[1])->producer : NULL;
    bool is_computed = producer && !str_is(producer->op->name, "Constant");
    bool gets_folded = analysis_is_for_rewriting(analysis) && target->contents;
    for (uint32_t i = 0; gets_folded && i < target->count; i++)
        gets_folded = target->contents[i] != ELEMENT_UNKNOWN &&
                      expr_as_const(analysis->sym, target->contents[i], &(int64_t){0});
    bool has_rest = has_element(analysis, target, (Interval){-1, -1});
    return (is_empty(input_of(analysis, node, 0)->shape) || is_empty(result_of(analysis, node))) &&
           (has_rest ? has_element(analysis, target, (Interval){0, 0})
                     : is_computed && !gets_folded);
}

/* Going backward, the kernel takes the largest end to mean "to the front". The loader finds
 * nothing. */
static bool has_largest_end_backward(const Analysis *analysis, const Node *node)
{
    const Abstract *ends = input_of(analysis, node, 2);
    const Abstract *steps = input_of(analysis, node, 4);
    for (uint32_t i = 0; i < steps->count; i++)
        if (is_element_within(analysis, steps, i, (Interval){INT64_MIN, -1}) &&
            is_element_within(analysis, ends, i, (Interval){INT32_MAX, INT64_MAX}))
            return true;
    return false;
}

/* The optimizer takes a target of 0 to change nothing, and drops the node. */
static bool has_emptied_axis(const Analysis *analysis, const Node *node)
{
    Shape input = input_of(analysis, node, 0)->shape;
    const Abstract *target = input_of(analysis, node, 1);
    int first = input.rank - (int)target->count;
    for (uint32_t i = 0; first >= 0 && i < target->count; i++)
        if (is_element_within(analysis, target, i, (Interval){0, 0}) &&
            input.sizes[first + (int)i] != EXPR_ZERO)
            return true;
    return false;
}

/* With a second input, even an omitted or a scalar one, the loader keeps the axis. It insists on
 * that only inside a function. */
static bool has_dropped_axis(const Analysis *analysis, const Node *node)
{
    return analysis->model->functions.count && node->input_count > 1 &&
           !node_int(node, "keepdims", 1) && input_of(analysis, node, 1)->shape.rank != 1;
}

const LoaderRow onnx_loader_layout[] = {
    {"", "CenterCropPad", has_negative_size},
    {"", "Concat", has_mismatched_parts},
    {"", "Expand", has_emptied_axis},
    {"", "Pad", has_unusual_pads},
    {"", "Reshape", has_empty_target},
    {"", "Slice", has_largest_end_backward},
    {"", "Split", has_empty_list},
    {"", "SplitToSequence", has_dropped_axis},
    {"", "Squeeze", has_empty_list},
    {0},
};
