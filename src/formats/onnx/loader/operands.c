/* Operators whose kernels take more kinds of operand than the loader does. */
#include "formats/onnx/loader/loader.h"

#include "base/limits.h"

/* The loader computes with 0 for a length or a width of the values that it does not know. */
static bool has_open_values(const Analysis *analysis, const Node *node)
{
    Shape values = input_of(analysis, node, 2)->shape;
    bool gives_scores = node->output_count > 3 && node->outputs[3] != NO_VALUE;
    return (gives_scores && fixed_size(analysis, values, values.rank - 2) < 0) ||
           (values.rank == 3 && fixed_size(analysis, values, 2) < 0);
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

/* The kernel does not look at the axis of an empty input. */
static bool has_axis_past_rank(const Analysis *analysis, const Node *node)
{
    int rank = input_of(analysis, node, 0)->shape.rank;
    int64_t axis = node_int(node, "axis", node->op->version < 13 ? 1 : -1);
    return rank >= 0 && node->op->version >= 11 && (axis < -rank || axis >= rank);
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

static bool has_scalar_input(const Analysis *analysis, const Node *node)
{
    return input_of(analysis, node, 0)->shape.rank == 0;
}

static bool has_vector_input(const Analysis *analysis, const Node *node)
{
    return input_of(analysis, node, 0)->shape.rank == 1;
}

const LoaderRow onnx_loader_operands[] = {
    {"", "ArgMax", has_scalar_input},
    {"", "ArgMin", has_scalar_input},
    {"", "Attention", has_open_values},
    {"", "BlackmanWindow", has_unusual_window_size},
    {"", "Compress", has_scalar_input},
    {"", "DFT", has_unusual_transform},
    {"", "Dropout", has_vectors_for_options},
    {"", "Einsum", has_stretched_label},
    {"", "Gemm", has_vector_input},
    {"", "HammingWindow", has_unusual_window_size},
    {"", "HannWindow", has_unusual_window_size},
    {"", "Hardmax", has_axis_past_rank},
    {"", "LogSoftmax", has_axis_past_rank},
    {"", "MelWeightMatrix", has_vectors_for_bins},
    {"", "NegativeLogLikelihoodLoss", has_other_label_count},
    {"", "NonZero", has_scalar_input},
    {"", "OneHot", has_negative_index},
    {"", "PRelu", has_stretched_input},
    {"", "Range", has_only_constants_and_a_vector},
    {"", "STFT", has_vector_for_frames},
    {"", "Softmax", has_axis_past_rank},
    {"", "SoftmaxCrossEntropyLoss", has_other_label_count},
    {"", "TfIdfVectorizer", has_scalar_input},
    {"ai.onnx.ml", "TreeEnsemble", has_vector_input},
    {"ai.onnx.ml", "TreeEnsembleClassifier", has_vector_input},
    {"ai.onnx.ml", "TreeEnsembleRegressor", has_vector_input},
    {0},
};
