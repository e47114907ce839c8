/* Nodes that ONNX Runtime runs, but that its loader refuses or infers wrongly once it knows their
 * inputs. A graph with one of them loads only as long as it tells the loader no more than before.
 */
#include "formats/onnx/onnx.h"

#include "base/integer.h"

static const Abstract *known_value(const Analysis *analysis, ValueId id)
{
    static const Abstract unknown = {ABSTRACT_UNKNOWN, .shape.rank = RANK_UNKNOWN};
    const Abstract *value = id != NO_VALUE ? analysis->values[id] : NULL;
    return value ? value : &unknown;
}

static const Abstract *input_of(const Analysis *analysis, const Node *node, uint32_t index)
{
    return known_value(analysis, node_input(node, index));
}

static Shape result_of(const Analysis *analysis, const Node *node)
{
    return known_value(analysis, node->output_count ? node->outputs[0] : NO_VALUE)->shape;
}

/* -1 unless it is a number. */
static int64_t fixed_size(const Analysis *analysis, Shape shape, int axis)
{
    int64_t size;
    bool is_fixed = axis >= 0 && axis < shape.rank && shape.sizes[axis] != EXPR_UNKNOWN &&
                    expr_as_const(analysis->sym, shape.sizes[axis], &size);
    return is_fixed ? size : -1;
}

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

static bool is_empty(Shape shape)
{
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] == EXPR_ZERO)
            return true;
    return false;
}

static bool is_element_within(const Analysis *analysis, const Abstract *value, uint32_t index,
                              Interval range)
{
    int64_t element;
    return dtype_family(value->dtype) == FAMILY_INTEGER && value->contents &&
           index < value->count && value->contents[index] != ELEMENT_UNKNOWN &&
           expr_as_const(analysis->sym, value->contents[index], &element) && range.min <= element &&
           element <= range.max;
}

static bool has_element(const Analysis *analysis, const Abstract *value, Interval range)
{
    for (uint32_t i = 0; i < value->count; i++)
        if (is_element_within(analysis, value, i, range))
            return true;
    return false;
}

/* The loader adds the cache's length to -1, which stands for a length that it does not know. */
static bool has_fixed_cache_only(const Analysis *analysis, const Node *node)
{
    Shape key = input_of(analysis, node, 1)->shape;
    return node->output_count > 3 &&
           fixed_size(analysis, input_of(analysis, node, 4)->shape, 2) >= 0 &&
           fixed_size(analysis, key, key.rank - 2) < 0;
}

/* The kernel overlooks the other sizes of an empty input. The loader makes them the result's. */
static bool has_mismatched_parts(const Analysis *analysis, const Node *node)
{
    const Literal *joined = node_attribute(node, "axis", LITERAL_INT);
    Shape result = result_of(analysis, node);
    for (uint32_t i = 0; joined && i < node->input_count; i++) {
        Shape part = input_of(analysis, node, i)->shape;
        for (int axis = 0; part.rank == result.rank && axis < part.rank; axis++)
            if (axis != joined->integer && axis - part.rank != joined->integer &&
                part.sizes[axis] != result.sizes[axis] && fixed_size(analysis, part, axis) >= 0 &&
                (is_empty(part) || fixed_size(analysis, result, axis) >= 0))
                return true;
    }
    return false;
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

/* Before opset 11 the loader wants one shape from both branches. A branch that no run takes may
 * have any, unless a rewrite is about to prune it. */
static bool has_unlike_branches(const Analysis *analysis, const Node *node)
{
    const Literal *then = node_attribute(node, "then_branch", LITERAL_BLOCK);
    const Literal *otherwise = node_attribute(node, "else_branch", LITERAL_BLOCK);
    if (node->op->version >= 11 || !then || !otherwise)
        return false;
    if (!analysis->block_runs[then->block->id] || !analysis->block_runs[otherwise->block->id])
        return !analysis_is_for_rewriting(analysis);
    const ValueIdVec *first = &then->block->outputs;
    const ValueIdVec *second = &otherwise->block->outputs;
    for (uint32_t i = 0; i < first->count && i < second->count; i++) {
        Shape a = known_value(analysis, first->items[i])->shape;
        Shape b = known_value(analysis, second->items[i])->shape;
        for (int axis = 0; a.rank == b.rank && axis < a.rank; axis++)
            if (fixed_size(analysis, a, axis) != fixed_size(analysis, b, axis))
                return true;
        if (a.rank != b.rank)
            return true;
    }
    return false;
}

/* The loader keeps a last window that starts in the padding until opset 22, and lets SAME_UPPER and
 * SAME_LOWER allow for the dilation. */
static bool has_other_window_count(const Analysis *analysis, const Node *node)
{
    Shape image = input_of(analysis, node, 0)->shape;
    const Literal *rounds_up = node_attribute(node, "ceil_mode", LITERAL_INT);
    bool keeps_last = rounds_up && rounds_up->integer && node->op->version < 22;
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
        int64_t inferred = keeps_last           ? (room > 0 ? room + stride - 1 : room) / stride + 1
                           : pads_to_same(node) ? room / stride + 1
                                                : found;
        if (inferred != found)
            return true;
    }
    return false;
}

static bool has_negative_index(const Analysis *analysis, const Node *node)
{
    return node->op->version < 11 &&
           has_element(analysis, input_of(analysis, node, 0), (Interval){INT64_MIN, -1});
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

/* The loader takes a list of sizes of unknown length for an empty one. And where the aspect ratio
 * is kept, the kernel and the loader disagree on an axis that counts from the back. */
static bool has_unusual_sizes(const Analysis *analysis, const Node *node)
{
    const Literal *policy = node_attribute(node, "keep_aspect_ratio_policy", LITERAL_STRING);
    const Literal *axes = node_attribute(node, "axes", LITERAL_INTS);
    for (uint32_t i = 0; policy && !str_is(policy->string, "stretch") && axes && i < axes->count;
         i++)
        if (axes->integers[i] < 0)
            return true;
    Shape sizes = input_of(analysis, node, 3)->shape;
    return sizes.rank == 1 && fixed_size(analysis, sizes, 0) < 0;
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

static bool has_scalar_input(const Analysis *analysis, const Node *node)
{
    return input_of(analysis, node, 0)->shape.rank == 0;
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

static bool has_loss_within(const Analysis *analysis, const Node *node)
{
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++)
            if (str_is(block->nodes.items[j]->op->name, "SoftmaxCrossEntropyLoss") ||
                has_loss_within(analysis, block->nodes.items[j]))
                return true;
    }
    return false;
}

static bool has_vector_input(const Analysis *analysis, const Node *node)
{
    return input_of(analysis, node, 0)->shape.rank == 1;
}

LoaderTest onnx_loader_test(const Op *op)
{
    static const struct {
        const char *domain, *name;
        LoaderTest test;
    } tests[] = {
        {"", "Attention", has_fixed_cache_only},
        {"", "AveragePool", has_other_window_count},
        {"", "Compress", has_scalar_input},
        {"", "Concat", has_mismatched_parts},
        {"", "ConvTranspose", has_unusual_output_size},
        {"", "If", has_unlike_branches},
        {"", "LpPool", has_other_window_count},
        {"", "MaxPool", has_other_window_count},
        {"", "OneHot", has_negative_index},
        {"", "Reshape", has_empty_target},
        {"", "Resize", has_unusual_resizing},
        {"", "SequenceMap", has_loss_within},
        {"", "Slice", has_largest_end_backward},
        {"", "Upsample", has_unusual_scales},
        {"ai.onnx.ml", "TreeEnsemble", has_vector_input},
        {"ai.onnx.ml", "TreeEnsembleClassifier", has_vector_input},
        {"ai.onnx.ml", "TreeEnsembleRegressor", has_vector_input},
    };
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (op->name.size && op->name.data[0] == tests[i].name[0] &&
            str_is(op->name, tests[i].name) && str_is(op->domain, tests[i].domain))
            return tests[i].test;
    return NULL;
}
