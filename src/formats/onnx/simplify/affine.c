/* Reads affine nodes, and simplifies arithmetic with constants that has no weights to go into. */
#include "formats/onnx/simplify/affine.h"

#include "base/integer.h"

#include <math.h>

enum {
    /* Larger constants are not scales or biases, and reading them in each round would be slow. */
    MOST_AFFINE_ELEMENTS = 1 << 18,
    /* Adding and then subtracting a large number is a way to round, so such terms stay apart. */
    LARGEST_MERGED_TERM = 1 << 8,
    FIRST_GEMM_WITHOUT_BIAS = 11,
};

ValueId variable_operand(const Rewrite *rewrite, const Node *node, const Tensor **weight)
{
    if (node->input_count != 2 || node->attribute_count)
        return NO_VALUE;
    const Tensor *first = weight_of(rewrite, node->inputs[0]);
    const Tensor *second = weight_of(rewrite, node->inputs[1]);
    *weight = first ? first : second;
    return !first != !second ? node->inputs[first != NULL] : NO_VALUE;
}

const Tensor *narrowed(Evaluator *evaluator, const Tensor *tensor, DType dtype)
{
    tensor = tensor_cast(evaluator, tensor, dtype);
    return tensor_is_finite(evaluator, tensor) ? tensor : NULL;
}

static bool read_batch_normalization(Rewrite *rewrite, const Node *node, Affine *affine)
{
    enum { GAIN, BIAS, MEAN, VARIANCE, PARAMETER_COUNT };
    Evaluator *evaluator = evaluator_of(rewrite);
    int rank = rewrite_shape(rewrite, node_input(node, 0)).rank;
    /* Before version 7 it trains by default, and before 14 whenever it has more outputs. */
    if (rank < 2 || node->output_count != 1 || node->op->version < 7 ||
        node_int(node, "training_mode", 0) || !node_int(node, "spatial", 1))
        return false;
    int64_t sizes[LIMIT_RANK];
    for (int axis = 0; axis < rank - 1; axis++)
        sizes[axis] = axis ? 1 : fixed_size(rewrite, node->inputs[0], 1);
    const Tensor *parameters[PARAMETER_COUNT];
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        parameters[i] = tensor_reshape(
            evaluator,
            tensor_cast(evaluator, weight_of(rewrite, node_input(node, i + 1)), DTYPE_FLOAT64),
            (Sizes){rank - 1, sizes});
    const Tensor *variance = tensor_with_number(evaluator, PAIR_ADD, parameters[VARIANCE],
                                                node_float(node, "epsilon", 1e-5F));
    affine->input = node->inputs[0];
    affine->scale = tensor_binary(evaluator, PAIR_DIVIDE, parameters[GAIN],
                                  tensor_unary(evaluator, UNARY_SQRT, variance));
    affine->shift =
        tensor_binary(evaluator, PAIR_SUBTRACT, parameters[BIAS],
                      tensor_binary(evaluator, PAIR_MULTIPLY, parameters[MEAN], affine->scale));
    return tensor_is_finite(evaluator, affine->scale) && tensor_is_finite(evaluator, affine->shift);
}

static bool read_arithmetic(Rewrite *rewrite, const Node *node, Affine *affine)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    const Tensor *weight;
    affine->input = variable_operand(rewrite, node, &weight);
    if (affine->input == NO_VALUE || tensor_count(weight) > MOST_AFFINE_ELEMENTS ||
        !rewrite_same_shape(rewrite, affine->input, node->outputs[0]) ||
        !tensor_is_finite(evaluator, weight))
        return false;
    weight = tensor_cast(evaluator, weight, DTYPE_FLOAT64);
    bool is_first = affine->input == node->inputs[0];
    if (node_is(node, "Mul")) {
        affine->scale = weight;
    } else if (node_is(node, "Div")) {
        const Tensor *one = is_first ? tensor_scalar(evaluator, DTYPE_FLOAT64, 1) : NULL;
        affine->scale =
            narrowed(evaluator, tensor_binary(evaluator, PAIR_DIVIDE, one, weight), DTYPE_FLOAT64);
    } else if (node_is(node, "Sub") && is_first) {
        affine->shift = tensor_unary(evaluator, UNARY_NEGATE, weight);
    } else {
        affine->shift = weight;
        affine->scale = node_is(node, "Sub") ? tensor_scalar(evaluator, DTYPE_FLOAT64, -1) : NULL;
    }
    return affine->scale || affine->shift;
}

bool affine_of(Rewrite *rewrite, const Node *node, Affine *affine)
{
    *affine = (Affine){0};
    if (!node_is(node, "Add|Mul|Sub|Div|Neg|BatchNormalization") || !node->output_count ||
        dtype_family(dtype_of(rewrite, node->outputs[0])) != FAMILY_FLOAT)
        return false;
    if (node_is(node, "BatchNormalization"))
        return read_batch_normalization(rewrite, node, affine);
    if (!node_is(node, "Neg"))
        return read_arithmetic(rewrite, node, affine);
    *affine = (Affine){node_input(node, 0),
                       .scale = tensor_scalar(evaluator_of(rewrite), DTYPE_FLOAT64, -1)};
    return true;
}

/* Whether the value is the scaled result of a normalization that runtimes recognize. */
static bool is_scaled_normalization(const Rewrite *rewrite, ValueId id)
{
    const Node *node = rewrite_producer(rewrite, id);
    const Tensor *gain;
    ValueId input = node_is(node, "Mul") ? variable_operand(rewrite, node, &gain) : NO_VALUE;
    return input != NO_VALUE && tensor_count(gain) > 1 && may_end_runtime_fusion(rewrite, input);
}

static void remove_zero_bias(Rewrite *rewrite, Node *node)
{
    if (node->input_count == 3 &&
        (!node_is(node, "Gemm") || node->op->version >= FIRST_GEMM_WITHOUT_BIAS) &&
        tensor_is_all(evaluator_of(rewrite), weight_of(rewrite, node->inputs[2]), 0))
        rewrite_change(rewrite, node,
                       (NodeDraft){node->op, INPUTS(node->inputs[0], node->inputs[1]),
                                   node->attributes, .attribute_count = node->attribute_count});
}

void remove_neutral(Rewrite *rewrite, Node *node)
{
    if (node_is(node, "Conv|ConvTranspose|Gemm"))
        remove_zero_bias(rewrite, node);
    const Tensor *weight;
    ValueId input = node_is(node, "Add|Mul|Sub|Div|Pow|And|Or|Xor") && node->output_count
                        ? variable_operand(rewrite, node, &weight)
                        : NO_VALUE;
    if (input == NO_VALUE || (input != node->inputs[0] && node_is(node, "Sub|Div|Pow")) ||
        !rewrite_same_shape(rewrite, input, node->outputs[0]))
        return;
    bool is_sum = node_is(node, "Add|Sub|Or|Xor");
    bool is_part_of_fusion =
        tensor_count(weight) > 1 &&
        (is_sum ? is_scaled_normalization(rewrite, input) : may_end_runtime_fusion(rewrite, input));
    if (!is_part_of_fusion && tensor_is_all(evaluator_of(rewrite), weight, is_sum ? 0 : 1))
        rewrite_replace(rewrite, node->outputs[0], input);
}

static bool is_moderate(Evaluator *evaluator, const Tensor *tensor, double least, double greatest)
{
    Survey survey = tensor_survey(evaluator, tensor);
    return survey.least_magnitude >= least && fmax(-survey.least, survey.greatest) <= greatest;
}

/* (x * a) * b and (x + a) + b, with their kin in Div, Sub and Neg. */
static void merge_constants(Rewrite *rewrite, Node *node, const Node *inner)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    ValueId output = node->outputs[0];
    Affine first;
    Affine second;
    if (!affine_of(rewrite, inner, &first) || !affine_of(rewrite, node, &second) ||
        may_end_runtime_fusion(rewrite, first.input) ||
        is_scaled_normalization(rewrite, first.input))
        return;
    bool is_product = !first.shift && !second.shift;
    if (!is_product && (first.scale || second.scale))
        return;
    const Tensor *a = is_product ? first.scale : first.shift;
    const Tensor *b = is_product ? second.scale : second.shift;
    const Tensor *merged = tensor_binary(evaluator, is_product ? PAIR_MULTIPLY : PAIR_ADD, a, b);
    if (!merged || tensor_count(merged) > int_max(tensor_count(a), tensor_count(b)) ||
        tensor_byte_size(merged) > ((Simplifier *)rewrite->user)->spare_bytes)
        return;
    /* A factor is often split in two just so that neither half overflows. */
    double limit = dtype_of(rewrite, output) == DTYPE_FLOAT16 ? 0x1p14 : 0x1p64;
    bool is_safe = is_product ? is_moderate(evaluator, merged, 1 / limit, limit)
                              : dtype_bits(dtype_of(rewrite, output)) >= 32 &&
                                    is_moderate(evaluator, a, 0, LARGEST_MERGED_TERM);
    if (!is_safe)
        return;
    merged = tensor_cast(evaluator, merged, dtype_of(rewrite, output));
    ((Simplifier *)rewrite->user)->spare_bytes -= tensor_byte_size(merged);
    ONNX_CHANGE(rewrite, node, is_product ? "Mul" : "Add",
                INPUTS(first.input, add_weight(rewrite, NO_VALUE, merged)));
}

/* x * (1 / sqrt(y)) becomes x / sqrt(y), which is how runtimes know a normalization. */
static bool merge_reciprocal(Rewrite *rewrite, Node *node)
{
    ValueId x;
    ValueId root;
    double one;
    Node *inverse;
    if (!pattern_match(
            rewrite, node,
            COMMUTED("Mul", ANY(&x), ONCE(NODE(&inverse, OP("Reciprocal|Div", ANY(NULL)))))))
        return false;
    root = inverse->inputs[inverse->input_count - 1];
    bool is_inverse = node_is(inverse, "Reciprocal") ||
                      (weight_number(rewrite, inverse->inputs[0], &one) && one == 1 &&
                       rewrite_same_shape(rewrite, root, inverse->outputs[0]));
    if (!is_inverse || node->attribute_count || !node_is(rewrite_producer(rewrite, root), "Sqrt"))
        return false;
    ONNX_CHANGE(rewrite, node, "Div", INPUTS(x, root));
    return true;
}

/* The input of an Add or Sub of one integer, and what it adds. Else NO_VALUE. */
static ValueId offset_value(Rewrite *rewrite, const Node *node, const Tensor **offset)
{
    ValueId input = node_is(node, "Add|Sub") ? variable_operand(rewrite, node, offset) : NO_VALUE;
    if (input == NO_VALUE || tensor_count(*offset) != 1 ||
        (node_is(node, "Sub") && input != node->inputs[0]))
        return NO_VALUE;
    if (node_is(node, "Sub"))
        *offset = tensor_unary(evaluator_of(rewrite), UNARY_NEGATE, *offset);
    return input;
}

static void merge_integer_terms(Rewrite *rewrite, Node *node)
{
    const Tensor *first = NULL;
    const Tensor *second = NULL;
    ValueId middle = offset_value(rewrite, node, &second);
    ValueId input = offset_value(rewrite, rewrite_private_producer(rewrite, node, middle), &first);
    const Tensor *sum =
        input != NO_VALUE ? tensor_binary(evaluator_of(rewrite), PAIR_ADD, first, second) : NULL;
    if (sum)
        ONNX_CHANGE(rewrite, node, "Add", INPUTS(input, add_weight(rewrite, NO_VALUE, sum)));
}

void merge_arithmetic(Rewrite *rewrite, Node *node)
{
    if (node->output_count == 1 && dtype_of(rewrite, node->outputs[0]) == DTYPE_INT64)
        merge_integer_terms(rewrite, node);
    if (!node_is(node, "Add|Mul|Sub|Div|Neg") || !node->output_count ||
        dtype_family(dtype_of(rewrite, node->outputs[0])) != FAMILY_FLOAT ||
        feeds_step(rewrite, node->outputs[0]) || merge_reciprocal(rewrite, node))
        return;
    ValueId x;
    ValueId y;
    if (!node->attribute_count &&
        pattern_match(rewrite, node, COMMUTED("Add", ANY(&x), ONCE(OP("Neg", ANY(&y)))))) {
        ONNX_CHANGE(rewrite, node, "Sub", INPUTS(x, y));
        return;
    }
    const Tensor *weight;
    x = node_is(node, "Neg") ? node_input(node, 0) : variable_operand(rewrite, node, &weight);
    const Node *inner = rewrite_private_producer(rewrite, node, x);
    if (node_is(inner, "Add|Mul|Sub|Div|Neg"))
        merge_constants(rewrite, node, inner);
}
