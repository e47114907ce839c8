/* Nodes that ONNX Runtime runs, but that its loader refuses or infers wrongly once it knows their
 * inputs. A graph with one of them loads only as long as it tells the loader no more than before.
 */
#include "formats/onnx/onnx.h"

#include "base/integer.h"
#include "base/limits.h"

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

/* The loader computes with 0 for a length or a width of the values that it does not know. */
static bool has_open_values(const Analysis *analysis, const Node *node)
{
    Shape values = input_of(analysis, node, 2)->shape;
    bool gives_scores = node->output_count > 3 && node->outputs[3] != NO_VALUE;
    return (gives_scores && fixed_size(analysis, values, values.rank - 2) < 0) ||
           (values.rank == 3 && fixed_size(analysis, values, 2) < 0);
}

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

/* Kernels take a vector of one element for a scalar. The loader does not, once it has the value. */
static bool is_constant_vector(const Analysis *analysis, const Node *node, uint32_t index)
{
    const Abstract *input = input_of(analysis, node, index);
    return input->shape.rank > 0 && input->contents && input->is_constant;
}

static bool has_only_constants_and_a_vector(const Analysis *analysis, const Node *node)
{
    bool has_vector = false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Abstract *input = input_of(analysis, node, i);
        if (!input->contents || !input->is_constant)
            return false;
        has_vector |= input->shape.rank > 0;
    }
    return has_vector;
}

static bool has_unusual_window_size(const Analysis *analysis, const Node *node)
{
    return is_constant_vector(analysis, node, 0) ||
           has_element(analysis, input_of(analysis, node, 0), (Interval){0, 0});
}

static bool has_vectors_for_bins(const Analysis *analysis, const Node *node)
{
    return is_constant_vector(analysis, node, 0) || is_constant_vector(analysis, node, 1);
}

static bool has_vector_for_frames(const Analysis *analysis, const Node *node)
{
    return is_constant_vector(analysis, node, 1) || is_constant_vector(analysis, node, 3);
}

/* The loader also wants a real signal if it is to give one side of the spectrum. */
static bool has_unusual_transform(const Analysis *analysis, const Node *node)
{
    Shape signal = input_of(analysis, node, 0)->shape;
    return is_constant_vector(analysis, node, 1) || is_constant_vector(analysis, node, 2) ||
           (node_int(node, "onesided", 0) && !node_int(node, "inverse", 0) &&
            fixed_size(analysis, signal, signal.rank - 1) > 1);
}

static bool has_vectors_for_options(const Analysis *analysis, const Node *node)
{
    return input_of(analysis, node, 1)->shape.rank > 0 ||
           input_of(analysis, node, 2)->shape.rank > 0;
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

/* The kernel does not look at the axis of an empty input. */
static bool has_axis_past_rank(const Analysis *analysis, const Node *node)
{
    int rank = input_of(analysis, node, 0)->shape.rank;
    int64_t axis = node_int(node, "axis", node->op->version < 13 ? 1 : -1);
    return rank >= 0 && node->op->version >= 11 && (axis < -rank || axis >= rank);
}

static bool has_axes_of_a_scalar(const Analysis *analysis, const Node *node)
{
    const Literal *axes = node_attribute(node, "axes", LITERAL_INTS);
    return input_of(analysis, node, 0)->shape.rank == 0 &&
           ((axes && axes->count) || input_of(analysis, node, 1)->count);
}

/* The loader gives the result the first input's shape, though the slopes may stretch that. */
static bool has_stretched_input(const Analysis *analysis, const Node *node)
{
    Shape input = input_of(analysis, node, 0)->shape;
    Shape result = result_of(analysis, node);
    for (int axis = 0; input.rank == result.rank && axis < input.rank; axis++)
        if (input.sizes[axis] == EXPR_ONE && result.sizes[axis] != EXPR_ONE)
            return true;
    return shape_has_rank(input) && result.rank > input.rank;
}

/* The kernel lets fewer labels than scores through, and more weights than classes. */
static bool has_other_label_count(const Analysis *analysis, const Node *node)
{
    Shape scores = input_of(analysis, node, 0)->shape;
    Shape labels = input_of(analysis, node, 1)->shape;
    for (int axis = 0; axis < labels.rank; axis++) {
        int64_t expected = fixed_size(analysis, scores, axis + (axis > 0));
        int64_t found = fixed_size(analysis, labels, axis);
        if (expected >= 0 && found >= 0 && expected != found)
            return true;
    }
    Shape weights = input_of(analysis, node, 2)->shape;
    int64_t classes = fixed_size(analysis, scores, 1);
    int64_t weighed = fixed_size(analysis, weights, 0);
    return weights.rank == 0 || weights.rank > 1 ||
           (classes >= 0 && weighed >= 0 && classes != weighed);
}

/* The loader takes the size of a label from the first operand that has it, even if that is a 1
 * which a later one stretches. The axes of an ellipsis have labels of their own here. */
static bool has_stretched_label(const Analysis *analysis, const Node *node)
{
    enum { ELLIPSIS = UINT8_MAX + 1 };
    Expr first[ELLIPSIS + LIMIT_RANK] = {0};
    Str equation = node_string(node, "equation", "");
    Str rest = str_slice(equation, 0, str_find(equation, '-'));
    for (uint32_t i = 0; i < node->input_count; i++) {
        Str term = str_slice(rest, 0, str_find(rest, ','));
        rest = str_slice(rest, term.size + 1, rest.size);
        Shape shape = input_of(analysis, node, i)->shape;
        int hidden = shape.rank;
        for (size_t at = 0; at < term.size; at++)
            hidden -= char_is_word(term.data[at]);
        for (size_t at = 0, axis = 0; at < term.size && (int)axis < shape.rank;) {
            bool is_hidden = term.data[at] == '.' && hidden > 0;
            int label = is_hidden ? ELLIPSIS + --hidden : (unsigned char)term.data[at++];
            if (!is_hidden && !char_is_word((char)label))
                continue;
            Expr size = shape.sizes[axis++];
            if (first[label] == EXPR_ONE && size != EXPR_ONE)
                return true;
            first[label] = first[label] ? first[label] : size;
        }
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

/* The loader expands a SequenceMap as a function. It loses names in doing so, if it then expands a
 * loss or takes the branch of an If. */
static bool has_expansion_within(const Analysis *analysis, const Node *node)
{
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++)
            if (str_is(block->nodes.items[j]->op->name, "SoftmaxCrossEntropyLoss") ||
                str_is(block->nodes.items[j]->op->name, "If") ||
                has_expansion_within(analysis, block->nodes.items[j]))
                return true;
    }
    return false;
}

static bool has_vector_input(const Analysis *analysis, const Node *node)
{
    return input_of(analysis, node, 0)->shape.rank == 1;
}

static bool has_unusual_transposition(const Analysis *analysis, const Node *node)
{
    return has_unusual_output_size(analysis, node) || has_unusual_window(analysis, node);
}

LoaderTest onnx_loader_test(const Op *op)
{
    static const struct {
        const char *domain, *name;
        LoaderTest test;
    } tests[] = {
        {"", "ArgMax", has_scalar_input},
        {"", "ArgMin", has_scalar_input},
        {"", "Attention", has_open_values},
        {"", "AveragePool", has_unusual_pooling},
        {"", "BlackmanWindow", has_unusual_window_size},
        {"", "CenterCropPad", has_negative_size},
        {"", "Compress", has_scalar_input},
        {"", "Concat", has_mismatched_parts},
        {"", "Conv", has_unusual_window},
        {"", "ConvInteger", has_unusual_window},
        {"", "ConvTranspose", has_unusual_transposition},
        {"", "DFT", has_unusual_transform},
        {"", "Dropout", has_vectors_for_options},
        {"", "Einsum", has_stretched_label},
        {"", "Gemm", has_vector_input},
        {"", "HammingWindow", has_unusual_window_size},
        {"", "HannWindow", has_unusual_window_size},
        {"", "Hardmax", has_axis_past_rank},
        {"", "If", has_unlike_branches},
        {"", "LogSoftmax", has_axis_past_rank},
        {"", "LpPool", has_unusual_pooling},
        {"", "MaxPool", has_unusual_pooling},
        {"", "MelWeightMatrix", has_vectors_for_bins},
        {"", "NegativeLogLikelihoodLoss", has_other_label_count},
        {"", "NonZero", has_scalar_input},
        {"", "OneHot", has_negative_index},
        {"", "PRelu", has_stretched_input},
        {"", "Pad", has_unusual_pads},
        {"", "QLinearConv", has_unusual_window},
        {"", "Range", has_only_constants_and_a_vector},
        {"", "Reshape", has_empty_target},
        {"", "Resize", has_unusual_resizing},
        {"", "STFT", has_vector_for_frames},
        {"", "SequenceMap", has_expansion_within},
        {"", "Slice", has_largest_end_backward},
        {"", "Softmax", has_axis_past_rank},
        {"", "SoftmaxCrossEntropyLoss", has_other_label_count},
        {"", "Split", has_empty_list},
        {"", "Squeeze", has_empty_list},
        {"", "TfIdfVectorizer", has_scalar_input},
        {"", "Upsample", has_unusual_scales},
        {"ai.onnx.ml", "TreeEnsemble", has_vector_input},
        {"ai.onnx.ml", "TreeEnsembleClassifier", has_vector_input},
        {"ai.onnx.ml", "TreeEnsembleRegressor", has_vector_input},
    };
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        if (op->name.size && op->name.data[0] == tests[i].name[0] &&
            str_is(op->name, tests[i].name) && str_is(op->domain, tests[i].domain))
            return tests[i].test;
    return !op->domain.size && str_starts_with(op->name, STR("Reduce")) ? has_axes_of_a_scalar
                                                                        : NULL;
}
