/* Moves a Pad into the convolution or pooling that reads it. */
#include "formats/onnx/simplify/simplifier.h"
#include "sym/facts.h"

#include <math.h>

typedef struct {
    int rank;
    int64_t amounts[2 * LIMIT_RANK]; /* Before each axis, and then after each. */
    double fill;
} Padding;

/* False unless it only adds a constant, and only on the spatial axes. */
static bool read_padding(const Rewrite *rewrite, const Node *pad, Padding *padding)
{
    int rank = rewrite_shape(rewrite, node_input(pad, 0)).rank;
    *padding = (Padding){.rank = rank, .fill = node_float(pad, "value", 0)};
    if (rank < 3 || !onnx_pads(rewrite, pad, padding->amounts) ||
        !str_is(node_string(pad, "mode", "constant"), "constant") ||
        (node_input(pad, 2) != NO_VALUE && !weight_number(rewrite, pad->inputs[2], &padding->fill)))
        return false;
    for (int i = 0; i < 2 * rank; i++)
        if ((uint64_t)padding->amounts[i] > (i % rank < 2 ? 0 : INT32_MAX))
            return false;
    return true;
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

/* A window that is larger than the padded input still gives a result. ONNX Runtime then divides by
 * all of its size if it counts the padding, and otherwise by the part within the input. */
static bool windows_fit(const Rewrite *rewrite, const Node *pool, const Literal *window)
{
    Sym *sym = rewrite->analysis->sym;
    Shape padded = rewrite_shape(rewrite, pool->inputs[0]);
    bool fits = padded.rank == (int)window->count + 2;
    for (uint32_t i = 0; fits && i < window->count; i++)
        fits =
            sym_holds(sym, expr_ge(sym, padded.sizes[i + 2], expr_const(sym, window->integers[i])));
    return fits;
}

/* A pooling refuses an empty axis, which the Pad may fill until a window fits. */
static bool may_fill_empty_axis(const Rewrite *rewrite, const Node *pad, const int64_t *pads,
                                const Literal *window)
{
    Sym *sym = rewrite->analysis->sym;
    Shape input = rewrite_shape(rewrite, pad->inputs[0]);
    for (uint32_t i = 0; i < window->count; i++)
        if (pads[i] + pads[window->count + i] >= window->integers[i] &&
            !sym_holds(sym, expr_gt(sym, input.sizes[i + 2], EXPR_ZERO)))
            return true;
    return false;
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
    if (node_is(node, "AveragePool") && !node_int(node, "count_include_pad", 0) &&
        !windows_fit(rewrite, node, window))
        return;
    int64_t pads[2 * LIMIT_RANK];
    for (size_t i = 0; i < 2 * count; i++) {
        if (old && (uint64_t)old->integers[i] > INT32_MAX)
            return;
        pads[i] = padding.amounts[i < count ? i + 2 : i + 4] + (old ? old->integers[i] : 0);
        /* A pooling refuses a window that could hold nothing but padding. */
        if (is_pooling && pads[i] >= window->integers[i % count])
            return;
    }
    if (is_pooling && may_fill_empty_axis(rewrite, pad, pads, window))
        return;
    rewrite_set_attribute(rewrite, node, ints_attribute(rewrite->arena, "pads", pads, 2 * count));
    if (!str_is(automatic, "NOTSET"))
        rewrite_set_attribute(rewrite, node, string_attribute("auto_pad", "NOTSET"));
    if (node_is(node, "AveragePool"))
        rewrite_set_attribute(rewrite, node, int_attribute("count_include_pad", 1));
    rewrite_set_input(rewrite, node, 0, pad->inputs[0]);
}
