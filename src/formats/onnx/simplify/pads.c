/* Moves a Pad into the convolution or pooling that reads it. */
#include "formats/onnx/simplify/simplifier.h"

#include <math.h>

typedef struct {
    int rank;
    int64_t before[LIMIT_RANK], after[LIMIT_RANK];
    double fill;
} Padding;

/* False unless it pads with a constant, by constant amounts that are not negative. */
static bool read_padding(const Rewrite *rewrite, const Node *pad, Padding *padding)
{
    int rank = rewrite_shape(rewrite, node_input(pad, 0)).rank;
    *padding = (Padding){.rank = rank, .fill = node_float(pad, "value", 0)};
    if (rank < 3 || !str_is(node_string(pad, "mode", "constant"), "constant") ||
        (node_input(pad, 2) != NO_VALUE && !weight_number(rewrite, pad->inputs[2], &padding->fill)))
        return false;
    int64_t listed[2 * LIMIT_RANK];
    int64_t axes[LIMIT_RANK];
    const Literal *attribute = node_attribute(pad, "pads", LITERAL_INTS);
    const int64_t *amounts = attribute ? attribute->integers : listed;
    int64_t count = attribute ? (int64_t)attribute->count
                              : rewrite_ints(rewrite, node_input(pad, 1), listed, 2 * LIMIT_RANK);
    bool has_axes = node_input(pad, 3) != NO_VALUE;
    int axis_count = has_axes ? rewrite_ints(rewrite, pad->inputs[3], axes, LIMIT_RANK) : rank;
    uint64_t seen = 0;
    for (int i = 0; count == 2 * (int64_t)axis_count && i < axis_count; i++) {
        int64_t axis = !has_axes ? i : axes[i] < 0 ? axes[i] + rank : axes[i];
        if (axis < 0 || axis >= rank || seen >> axis & 1 || (uint64_t)amounts[i] > INT32_MAX ||
            (uint64_t)amounts[axis_count + i] > INT32_MAX)
            return false;
        seen |= (uint64_t)1 << axis;
        padding->before[axis] = amounts[i];
        padding->after[axis] = amounts[axis_count + i];
    }
    return seen && !padding->before[0] && !padding->after[0] && !padding->before[1] &&
           !padding->after[1];
}

static bool is_all(const Literal *list, int64_t value)
{
    for (uint32_t i = 0; list && i < list->count; i++)
        if (list->integers[i] != value)
            return false;
    return true;
}

/* Whether the node's own padding does to its result what the fill does. */
static bool pads_alike(const Rewrite *rewrite, const Node *node, const Node *pad, double fill)
{
    if (node_is(node, "Conv"))
        return fill == 0;
    if (node_int(node, "ceil_mode", 0) || node->output_count != 1 ||
        !is_all(node_attribute(node, "dilations", LITERAL_INTS), 1))
        return false;
    if (node_is(node, "AveragePool"))
        return fill == 0 && node->op->version >= 7 &&
               (node_int(node, "count_include_pad", 0) ||
                is_all(node_attribute(node, "pads", LITERAL_INTS), 0));
    return fill == -INFINITY ||
           (fill <= 0 && node_is(rewrite_producer(rewrite, pad->inputs[0]), "Relu|Sigmoid|Abs"));
}

void fuse_padding(Rewrite *rewrite, Node *node)
{
    if (!node_is(node, "Conv|AveragePool|MaxPool"))
        return;
    const Node *pad = rewrite_producer(rewrite, node_input(node, 0));
    Str automatic = node_string(node, "auto_pad", "NOTSET");
    const Literal *old = node_attribute(node, "pads", LITERAL_INTS);
    const Literal *window = node_attribute(node, "kernel_shape", LITERAL_INTS);
    Padding padding;
    if (!node_is(pad, "Pad") || (pad->flags & NODE_KEEPS_FORM) ||
        !read_padding(rewrite, pad, &padding) ||
        !(str_is(automatic, "NOTSET") || (str_is(automatic, "VALID") && is_all(old, 0))) ||
        !pads_alike(rewrite, node, pad, padding.fill))
        return;
    size_t count = (size_t)padding.rank - 2;
    bool is_pooling = !node_is(node, "Conv");
    if ((old && old->count != 2 * count) || (is_pooling && (!window || window->count != count)))
        return;
    int64_t pads[2 * LIMIT_RANK];
    for (size_t i = 0; i < 2 * count; i++) {
        if (old && (uint64_t)old->integers[i] > INT32_MAX)
            return;
        pads[i] = (i < count ? padding.before : padding.after)[2 + i % count] +
                  (old ? old->integers[i] : 0);
        /* A pooling refuses a window that could hold nothing but padding. */
        if (is_pooling && pads[i] >= window->integers[i % count])
            return;
    }
    rewrite_set_attribute(rewrite, node, ints_attribute(rewrite->arena, "pads", pads, 2 * count));
    if (!str_is(automatic, "NOTSET"))
        rewrite_set_attribute(rewrite, node, string_attribute("auto_pad", "NOTSET"));
    if (node_is(node, "AveragePool"))
        rewrite_set_attribute(rewrite, node, int_attribute("count_include_pad", 1));
    rewrite_set_input(rewrite, node, 0, pad->inputs[0]);
}
