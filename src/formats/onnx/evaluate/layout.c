/* Operators that move elements by a pattern, or make them from nothing. */
#include "base/integer.h"
#include "formats/onnx/evaluate/common.h"

#include <math.h>

/* The expected sizes of the first output, if it has the first input's rank. Else NULL. */
static const int64_t *sizes_in_same_rank(const Evaluation *evaluation)
{
    Sizes sizes = evaluation->expected[0].sizes;
    return sizes.rank == evaluation->inputs[0]->rank ? sizes.sizes : NULL;
}

static const Tensor *evaluate_reshape(Evaluation *evaluation)
{
    return evaluation_reshape(evaluation, evaluation->inputs[0]);
}

static const Tensor *expand_as_expected(Evaluation *evaluation, const Tensor *tensor)
{
    return tensor_expand(evaluation->evaluator, tensor, evaluation->expected[0].sizes);
}

static const Tensor *evaluate_expand(Evaluation *evaluation)
{
    return expand_as_expected(evaluation, evaluation->inputs[0]);
}

static const Tensor *evaluate_constant_of_shape(Evaluation *evaluation)
{
    const Literal *value = node_attribute(evaluation->node, "value", LITERAL_TENSOR);
    const Tensor *fill =
        value ? value->tensor : tensor_scalar(evaluation->evaluator, DTYPE_FLOAT32, 0);
    if (!tensor_can_be_operand(fill) ||
        !tensor_data(fill, evaluation_scratch(evaluation), &(Str){0}))
        return NULL;
    return expand_as_expected(evaluation, tensor_reshape(evaluation->evaluator, fill, (Sizes){0}));
}

static const Tensor *evaluate_transpose(Evaluation *evaluation)
{
    int rank = evaluation->inputs[0]->rank;
    Integers listed = evaluation_list(evaluation, "perm", 1);
    if (listed.count && listed.count != (size_t)rank)
        return NULL;
    int order[LIMIT_RANK];
    uint64_t seen = 0;
    for (int axis = 0; axis < rank; axis++) {
        order[axis] = listed.count ? axis_from_front(listed.items[axis], rank) : rank - 1 - axis;
        if (order[axis] < 0 || seen >> order[axis] & 1)
            return NULL;
        seen |= (uint64_t)1 << order[axis];
    }
    return tensor_transpose(evaluation->evaluator, evaluation->inputs[0], order);
}

static const Tensor *evaluate_slice(Evaluation *evaluation)
{
    const Tensor *result = evaluation->inputs[0];
    const int64_t *sizes = sizes_in_same_rank(evaluation);
    Integers starts = evaluation_list(evaluation, "starts", 1);
    Integers axes = evaluation_list(evaluation, "axes", 3);
    Integers steps = evaluation_list(evaluation, "steps", 4);
    if (!sizes || (axes.count && axes.count != starts.count) ||
        (steps.count && steps.count != starts.count))
        return NULL;
    for (size_t i = 0; result && i < starts.count; i++) {
        int axis = axis_from_front(axes.count ? axes.items[i] : (int64_t)i, result->rank);
        if (axis < 0)
            return NULL;
        int64_t size = result->sizes[axis];
        int64_t first = starts.items[i] < 0 ? starts.items[i] + size : starts.items[i];
        result =
            tensor_slice(evaluation->evaluator, result, axis, int_max(int_min(first, size - 1), 0),
                         sizes[axis], steps.count ? steps.items[i] : 1);
    }
    return result;
}

static const Tensor *evaluate_split(Evaluation *evaluation)
{
    const Tensor *whole = evaluation->inputs[0];
    int axis = evaluation_axis(evaluation, 0, whole->rank);
    int64_t first = 0;
    for (uint32_t i = 0; i < evaluation->node->output_count; i++) {
        Sizes sizes = evaluation->expected[i].sizes;
        if (axis < 0 || sizes.rank != whole->rank)
            return NULL;
        evaluation->outputs[i] =
            tensor_slice(evaluation->evaluator, whole, axis, first, sizes.sizes[axis], 1);
        if (!evaluation->outputs[i])
            return NULL;
        first += sizes.sizes[axis];
    }
    return evaluation->outputs[0];
}

static const Tensor *evaluate_concat(Evaluation *evaluation)
{
    return tensor_concat(evaluation->evaluator, evaluation->inputs, evaluation->node->input_count,
                         evaluation_axis(evaluation, 1, evaluation->inputs[0]->rank));
}

/* Each axis gets a new one before it, along which the tensor is broadcast. */
static const Tensor *evaluate_tile(Evaluation *evaluation)
{
    const Tensor *tensor = evaluation->inputs[0];
    Integers repeats = evaluation_list(evaluation, "repeats", 1);
    if (repeats.count != (size_t)tensor->rank || evaluation->node->input_count != 2)
        return NULL;
    int64_t once[2 * LIMIT_RANK];
    int64_t repeated[2 * LIMIT_RANK];
    for (size_t axis = 0; axis < repeats.count; axis++) {
        once[2 * axis] = 1;
        repeated[2 * axis] = repeats.items[axis];
        once[2 * axis + 1] = repeated[2 * axis + 1] = tensor->sizes[axis];
    }
    int rank = 2 * tensor->rank;
    tensor = tensor_reshape(evaluation->evaluator, tensor, (Sizes){rank, once});
    return evaluation_reshape(
        evaluation, tensor_expand(evaluation->evaluator, tensor, (Sizes){rank, repeated}));
}

static const Tensor *evaluate_depth_and_space(Evaluation *evaluation)
{
    const Tensor *tensor = evaluation->inputs[0];
    const int64_t *out = sizes_in_same_rank(evaluation);
    const int64_t *in = tensor->sizes;
    int64_t block = node_int(evaluation->node, "blocksize", 0);
    if (!out || tensor->rank != 4 || block < 1)
        return NULL;
    bool is_to_depth = evaluation->variant;
    bool has_channels_first = str_is(node_string(evaluation->node, "mode", "DCR"), "CRD");
    const int64_t sizes[][6] = {
        {in[0], block, block, out[1], in[2], in[3]},
        {in[0], out[1], block, block, in[2], in[3]},
        {in[0], in[1], out[2], block, out[3], block},
        {in[0], in[1], out[2], block, out[3], block},
    };
    static const int orders[][6] = {
        {0, 3, 4, 1, 5, 2}, {0, 1, 4, 2, 5, 3}, {0, 3, 5, 1, 2, 4}, {0, 1, 3, 5, 2, 4}};
    int form = 2 * is_to_depth + has_channels_first;
    tensor = tensor_reshape(evaluation->evaluator, tensor, (Sizes){6, sizes[form]});
    return evaluation_reshape(evaluation,
                              tensor_transpose(evaluation->evaluator, tensor, orders[form]));
}

static const Tensor *pad_with_constant(Evaluation *evaluation, const Tensor *tensor, int axis,
                                       int64_t before, int64_t after)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *fill = evaluation_input(evaluation, 2);
    if (!fill)
        fill = tensor_scalar(evaluator, tensor->dtype, node_float(evaluation->node, "value", 0));
    fill = tensor_reshape(evaluator, fill, (Sizes){0});
    int64_t sizes[LIMIT_RANK];
    memcpy(sizes, tensor->sizes, (size_t)tensor->rank * sizeof *sizes);
    const Tensor *parts[] = {NULL, tensor, NULL};
    for (size_t i = 0; i < COUNT_OF(parts); i += 2) {
        sizes[axis] = i ? after : before;
        parts[i] = tensor_expand(evaluator, fill, (Sizes){tensor->rank, sizes});
    }
    return tensor_concat(evaluator, parts, COUNT_OF(parts), axis);
}

static const Tensor *pad_with_copies(Evaluation *evaluation, const Tensor *tensor, int axis,
                                     int64_t before, int64_t after, Str mode)
{
    Evaluator *evaluator = evaluation->evaluator;
    int64_t size = tensor->sizes[axis];
    bool is_edge = str_is(mode, "edge");
    bool is_wrap = str_is(mode, "wrap");
    /* Runtimes differ on padding that is as long as the axis. */
    if (!size || (!is_edge && int_max(before, after) >= size))
        return NULL;
    const Tensor *places = tensor_count_up(evaluator, 1, 0, before + size + after);
    places = tensor_with_number(evaluator, PAIR_SUBTRACT, places, (double)before);
    if (is_wrap) {
        places = tensor_with_number(evaluator, PAIR_MODULO, places, (double)size);
    } else if (is_edge) {
        places = tensor_with_number(evaluator, PAIR_MAX, places, 0);
        places = tensor_with_number(evaluator, PAIR_MIN, places, (double)size - 1);
    } else {
        const Tensor *last = tensor_scalar(evaluator, DTYPE_INT64, (double)size - 1);
        for (int end = 0; end < 2; end++) /* Each step mirrors what lies past one end. */
            places = tensor_binary(evaluator, PAIR_SUBTRACT, last,
                                   tensor_unary(evaluator, UNARY_ABS, places));
    }
    return tensor_take(evaluator, tensor, axis, places);
}

static const Tensor *evaluate_pad(Evaluation *evaluation)
{
    const Tensor *result = evaluation->inputs[0];
    Integers pads = evaluation_list(evaluation, "pads", 1);
    Integers axes = evaluation_list(evaluation, "axes", 3);
    size_t count = axes.count ? axes.count : (size_t)result->rank;
    Str mode = node_string(evaluation->node, "mode", "constant");
    bool is_constant = str_is(mode, "constant");
    if (pads.count != 2 * count || !sizes_in_same_rank(evaluation))
        return NULL;
    for (size_t i = 0; i < pads.count; i++)
        if (pads.items[i] < (is_constant ? INT32_MIN : 0) || pads.items[i] > INT32_MAX)
            return NULL;
    for (size_t i = 0; result && i < count; i++) {
        int axis = axis_from_front(axes.count ? axes.items[i] : (int64_t)i, result->rank);
        int64_t before = pads.items[i];
        int64_t after = pads.items[count + i];
        if (axis < 0)
            return NULL;
        result = tensor_slice(evaluation->evaluator, result, axis, -int_min(before, 0),
                              result->sizes[axis] + int_min(before, 0) + int_min(after, 0), 1);
        if (result && (before > 0 || after > 0))
            result = is_constant ? pad_with_constant(evaluation, result, axis, int_max(before, 0),
                                                     int_max(after, 0))
                                 : pad_with_copies(evaluation, result, axis, before, after, mode);
    }
    return result;
}

/* For each element of a matrix, compares how far it lies above the diagonal with `offset`. */
static const Tensor *compare_with_diagonal(Evaluator *evaluator, const Tensor *like, Pairwise op,
                                           double offset)
{
    if (like->rank < 2)
        return NULL;
    const Tensor *rows = tensor_count_up(evaluator, 2, 0, like->sizes[like->rank - 2]);
    const Tensor *columns = tensor_count_up(evaluator, 2, 1, like->sizes[like->rank - 1]);
    return tensor_with_number(evaluator, op, tensor_binary(evaluator, PAIR_SUBTRACT, columns, rows),
                              offset);
}

static const Tensor *evaluate_trilu(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *tensor = evaluation->inputs[0];
    double offset = 0;
    if (evaluation_input(evaluation, 1) && !evaluation_number(evaluation, 1, &offset))
        return NULL;
    Pairwise op =
        node_int(evaluation->node, "upper", 1) ? PAIR_GREATER_OR_EQUAL : PAIR_LESS_OR_EQUAL;
    return tensor_where(evaluator, compare_with_diagonal(evaluator, tensor, op, offset), tensor,
                        tensor_scalar(evaluator, tensor->dtype, 0));
}

static const Tensor *evaluate_eye_like(Evaluation *evaluation)
{
    const Tensor *ones =
        compare_with_diagonal(evaluation->evaluator, evaluation->inputs[0], PAIR_EQUAL,
                              (double)node_int(evaluation->node, "k", 0));
    return tensor_cast(evaluation->evaluator, ones, evaluation->expected[0].dtype);
}

/* ONNX Runtime adds the step again and again, which rounds floats otherwise than multiplying. */
static const Tensor *evaluate_range(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    double start;
    double limit;
    double step;
    if (!evaluation_number(evaluation, 0, &start) || !evaluation_number(evaluation, 1, &limit) ||
        !evaluation_number(evaluation, 2, &step) || step == 0)
        return NULL;
    const Tensor *first =
        tensor_reshape(evaluator, evaluation->inputs[0], (Sizes){1, &(int64_t){1}});
    /* Versions differ in whether they subtract float32 ends in float64. */
    double length = fmax(ceil((limit - start) / step), 0);
    bool is_agreed =
        first->dtype != DTYPE_FLOAT32 || fmax(ceil((float)(limit - start) / step), 0) == length;
    if (!is_agreed || !(length <= (double)evaluator->most_elements) ||
        !(fmax(fabs(start), fabs(limit)) < 0x1p52) || dtype_bits(first->dtype) < 32)
        return NULL;
    int64_t count = (int64_t)length;
    const Tensor *steps = tensor_expand(evaluator, evaluation->inputs[2], (Sizes){1, &count});
    const Tensor *terms = tensor_concat(evaluator, (const Tensor *[]){first, steps}, 2, 0);
    return tensor_running_sum(evaluator, tensor_slice(evaluator, terms, 0, 0, count, 1), 0, false);
}

const OpEvaluator layout_evaluators[] = {
    EXACT("Identity", evaluate_reshape, 0),
    EXACT("Reshape", evaluate_reshape, 0),
    EXACT("Flatten", evaluate_reshape, 0),
    EXACT("Squeeze", evaluate_reshape, 0),
    EXACT("Unsqueeze", evaluate_reshape, 0),
    EXACT("Expand", evaluate_expand, 0),
    EXACT("ConstantOfShape", evaluate_constant_of_shape, 0),
    EXACT("Transpose", evaluate_transpose, 0),
    EXACT("Slice", evaluate_slice, 0),
    EXACT("Split", evaluate_split, 0),
    EXACT("Concat", evaluate_concat, 0),
    EXACT("Tile", evaluate_tile, 0),
    EXACT("DepthToSpace", evaluate_depth_and_space, false),
    EXACT("SpaceToDepth", evaluate_depth_and_space, true),
    EXACT("Pad", evaluate_pad, 0),
    EXACT("Trilu", evaluate_trilu, 0),
    EXACT("EyeLike", evaluate_eye_like, 0),
    EXACT("Range", evaluate_range, 0),
    {0},
};
