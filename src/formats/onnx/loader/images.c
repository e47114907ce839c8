/* Convolutions, poolings and resizings. */
#include "formats/onnx/loader/loader.h"

#include "base/integer.h"

/* An item of a list of integers, within 32 bits so that a product of two cannot overflow. */
static int64_t small_item(const Node *node, const char *name, int index, int64_t fallback)
{
    const Literal *list = node_attribute(node, name, LITERAL_INTS);
    return list && (uint32_t)index < list->count
               ? int_max(int_min(list->integers[index], INT32_MAX), INT32_MIN)
               : fallback;
}

static bool pads_to_same(const Node *node)
{
    const Literal *mode = node_attribute(node, "auto_pad", LITERAL_STRING);
    return mode && str_starts_with(mode->string, STR("SAME"));
}

/* The loader gives a false rank for an `output_shape` that is less than the input, and adds
 * `output_padding` to a size that SAME_UPPER or SAME_LOWER has already settled. */
static bool has_unusual_output_size(const Analysis *analysis, const Node *node)
{
    Shape image = input_of(analysis, node, 0)->shape;
    for (int i = 0; i + 2 < image.rank; i++) {
        int64_t size = fixed_size(analysis, image, i + 2);
        if (small_item(node, "output_shape", i, size) < size ||
            (size >= 0 && pads_to_same(node) && small_item(node, "output_padding", i, 0)))
            return true;
    }
    return false;
}

/* The loader keeps a last window that starts in the padding until opset 22, lets SAME_UPPER and
 * SAME_LOWER allow for the dilation, and rounds toward zero where a window does not fit. */
static bool has_other_window_count(const Analysis *analysis, const Node *node)
{
    Shape image = input_of(analysis, node, 0)->shape;
    bool rounds_up = node_int(node, "ceil_mode", 0);
    bool keeps_last = rounds_up && node->op->version < 22;
    int count = image.rank - 2;
    for (int i = 0; i < count; i++) {
        int64_t size = fixed_size(analysis, image, i + 2);
        int64_t found = fixed_size(analysis, result_of(analysis, node), i + 2);
        int64_t stride = small_item(node, "strides", i, 1);
        if (size < 0 || size > INT32_MAX || found < 0 || stride < 1)
            continue;
        int64_t span =
            (small_item(node, "kernel_shape", i, 1) - 1) * small_item(node, "dilations", i, 1) + 1;
        int64_t room =
            size + small_item(node, "pads", i, 0) + small_item(node, "pads", count + i, 0) - span;
        if (pads_to_same(node))
            room = int_max(size - span, (size + stride - 1) / stride * stride - stride);
        int64_t inferred = found;
        if (keeps_last)
            inferred = (room > 0 ? room + stride - 1 : room) / stride + 1;
        else if (rounds_up && room < 0)
            inferred = (room + stride - 1) / stride + 1;
        else if (pads_to_same(node))
            inferred = room / stride + 1;
        if (inferred != found)
            return true;
    }
    return false;
}

/* The kernel takes negative padding, and an empty list for the default. The loader takes neither.
 */
static bool has_unusual_window(const Analysis *analysis, const Node *node)
{
    (void)analysis;
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Literal *list = &node->attributes[i].value;
        if (list->kind == LITERAL_INTS && !list->count)
            return true;
        for (uint32_t j = 0; list->kind == LITERAL_INTS && j < list->count; j++)
            if (list->integers[j] < 0)
                return true;
    }
    return false;
}

static bool has_unusual_pooling(const Analysis *analysis, const Node *node)
{
    return has_unusual_window(analysis, node) || has_other_window_count(analysis, node);
}

static bool has_unusual_transposition(const Analysis *analysis, const Node *node)
{
    return has_unusual_output_size(analysis, node) || has_unusual_window(analysis, node);
}

/* The loader takes a list of sizes of unknown length for an empty one, and refuses a short one. And
 * where the aspect ratio is kept, the kernel and the loader disagree on an axis that counts from
 * the back. */
static bool has_unusual_sizes(const Analysis *analysis, const Node *node)
{
    const Literal *policy = node_attribute(node, "keep_aspect_ratio_policy", LITERAL_STRING);
    const Literal *axes = node_attribute(node, "axes", LITERAL_INTS);
    for (uint32_t i = 0; policy && !str_is(policy->string, "stretch") && axes && i < axes->count;
         i++)
        if (axes->integers[i] < 0)
            return true;
    Shape sizes = input_of(analysis, node, 3)->shape;
    int64_t length = fixed_size(analysis, sizes, 0);
    bool is_short = length && !axes && length < input_of(analysis, node, 0)->shape.rank;
    return sizes.rank > 1 || (sizes.rank == 1 && (length < 0 || is_short));
}

/* The loader wants one scale for each axis, where the kernel overlooks further ones. Beside sizes,
 * it accepts a list of scales only if it can see that the list is an empty constant. */
static bool has_unusual_scales(const Analysis *analysis, const Node *node)
{
    uint32_t index = node->op->version < 11 ? 1 : 2;
    if (index >= node->input_count || node->inputs[index] == NO_VALUE)
        return false;
    const Value *scales = model_value(analysis->model, node->inputs[index]);
    if (node->input_count > 3 && node->inputs[3] != NO_VALUE)
        return !scales->constant &&
               !(scales->producer && str_is(scales->producer->op->name, "Constant"));
    int rank = input_of(analysis, node, 0)->shape.rank;
    return rank >= 0 && fixed_size(analysis, input_of(analysis, node, index)->shape, 0) > rank;
}

static bool has_unusual_resizing(const Analysis *analysis, const Node *node)
{
    return has_unusual_sizes(analysis, node) || has_unusual_scales(analysis, node);
}

const LoaderRow onnx_loader_images[] = {
    {"", "AveragePool", has_unusual_pooling}, {"", "Conv", has_unusual_window},
    {"", "ConvInteger", has_unusual_window},  {"", "ConvTranspose", has_unusual_transposition},
    {"", "LpPool", has_unusual_pooling},      {"", "MaxPool", has_unusual_pooling},
    {"", "QLinearConv", has_unusual_window},  {"", "Resize", has_unusual_resizing},
    {"", "Upsample", has_unusual_scales},     {0},
};
