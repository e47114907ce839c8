/* Operators that combine many elements: reductions, normalizations and matrix products. */
#include "formats/onnx/evaluate/common.h"

enum { FIRST_SOFTMAX_ON_ONE_AXIS = 13 };

/* What is done before and after a sum. The plain reductions come first. */
typedef enum {
    SUM_OF_MAGNITUDES = REDUCTION_MAX + 1,
    SUM_OF_SQUARES,
    ROOT_OF_SQUARES,
    LOG_OF_SUM,
    LOG_OF_EXPONENTIALS,
} SumVariant;

/* So that no step in between overflows a narrow float, or rounds. */
static const Tensor *widened(Evaluator *evaluator, const Tensor *tensor)
{
    bool is_narrow =
        tensor && dtype_family(tensor->dtype) == FAMILY_FLOAT && dtype_bits(tensor->dtype) < 32;
    return is_narrow ? tensor_cast(evaluator, tensor, DTYPE_FLOAT32) : tensor;
}

static const Tensor *as_output(const Evaluation *evaluation, const Tensor *tensor)
{
    return tensor_cast(evaluation->evaluator, evaluation_reshape(evaluation, tensor),
                       evaluation->expected[0].dtype);
}

static uint64_t axes_from(int first, int rank)
{
    uint64_t axes = 0;
    for (int axis = first; axis < rank; axis++)
        axes |= (uint64_t)1 << axis;
    return axes;
}

static const Tensor *log_of_exponentials(Evaluator *evaluator, const Tensor *x, uint64_t axes)
{
    const Tensor *greatest = tensor_reduce(evaluator, REDUCTION_MAX, x, axes);
    if (!tensor_is_finite(evaluator, greatest))
        return NULL;
    x = tensor_unary(evaluator, UNARY_EXP, tensor_binary(evaluator, PAIR_SUBTRACT, x, greatest));
    x = tensor_unary(evaluator, UNARY_LOG, tensor_reduce(evaluator, REDUCTION_SUM, x, axes));
    return tensor_binary(evaluator, PAIR_ADD, x, greatest);
}

static const Tensor *reduce(Evaluator *evaluator, int variant, const Tensor *x, uint64_t axes)
{
    if (variant <= REDUCTION_MAX)
        return tensor_reduce(evaluator, (Reduction)variant, x, axes);
    if (variant == LOG_OF_EXPONENTIALS)
        return log_of_exponentials(evaluator, x, axes);
    if (variant == SUM_OF_MAGNITUDES)
        x = tensor_unary(evaluator, UNARY_ABS, x);
    else if (variant != LOG_OF_SUM)
        x = tensor_binary(evaluator, PAIR_MULTIPLY, x, x);
    x = tensor_reduce(evaluator, REDUCTION_SUM, x, axes);
    if (variant == ROOT_OF_SQUARES || variant == LOG_OF_SUM)
        x = tensor_unary(evaluator, variant == LOG_OF_SUM ? UNARY_LOG : UNARY_SQRT, x);
    return x;
}

static const Tensor *evaluate_reduce(Evaluation *evaluation)
{
    const Tensor *x = evaluation->inputs[0];
    Integers listed = evaluation_list(evaluation, "axes", 1);
    uint64_t axes = listed.count ? 0 : axes_from(0, x->rank);
    if (!listed.count && node_int(evaluation->node, "noop_with_empty_axes", 0))
        return evaluation->variant <= REDUCTION_MAX ? x : NULL; /* Versions differ on the rest. */
    for (size_t i = 0; i < listed.count; i++) {
        int axis = axis_from_front(listed.items[i], x->rank);
        if (axis < 0)
            return NULL;
        axes |= (uint64_t)1 << axis;
    }
    x = widened(evaluation->evaluator, x);
    return as_output(evaluation, reduce(evaluation->evaluator, evaluation->variant, x, axes));
}

static const Tensor *reversed_if(Evaluator *evaluator, bool is_reversed, const Tensor *x, int axis)
{
    return x && is_reversed
               ? tensor_slice(evaluator, x, axis, x->sizes[axis] - 1, x->sizes[axis], -1)
               : x;
}

static const Tensor *evaluate_arg_extreme(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *x = evaluation->inputs[0];
    int axis = evaluation_axis(evaluation, 0, x->rank);
    bool wants_last = node_int(evaluation->node, "select_last_index", 0);
    if (axis < 0)
        return NULL;
    const Tensor *indices = tensor_rank_order(
        evaluator, reversed_if(evaluator, wants_last, x, axis), axis, 1, evaluation->variant);
    if (wants_last)
        indices = tensor_binary(evaluator, PAIR_SUBTRACT,
                                tensor_scalar(evaluator, DTYPE_INT64, (double)x->sizes[axis] - 1),
                                indices);
    return evaluation_reshape(evaluation, indices);
}

static const Tensor *evaluate_top_k(Evaluation *evaluation)
{
    const Tensor *x = evaluation->inputs[0];
    const Node *node = evaluation->node;
    Sizes result = evaluation->expected[0].sizes;
    int axis = evaluation_axis(evaluation, -1, x->rank);
    if (axis < 0 || result.rank != x->rank || node->output_count != 2 ||
        !node_int(node, "sorted", 1))
        return NULL;
    evaluation->outputs[1] = tensor_rank_order(evaluation->evaluator, x, axis, result.sizes[axis],
                                               node_int(node, "largest", 1));
    return gather_elements(evaluation, x, evaluation->outputs[1], axis);
}

static const Tensor *evaluate_cumsum(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *x = evaluation->inputs[0];
    Integers listed = evaluation_list(evaluation, "axis", 1);
    int axis = listed.count == 1 ? axis_from_front(listed.items[0], x->rank) : -1;
    bool is_reversed = node_int(evaluation->node, "reverse", 0);
    if (axis < 0)
        return NULL;
    x = tensor_running_sum(evaluator, reversed_if(evaluator, is_reversed, x, axis), axis,
                           node_int(evaluation->node, "exclusive", 0));
    return reversed_if(evaluator, is_reversed, x, axis);
}

static const Tensor *evaluate_softmax(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    bool has_one_axis = evaluation->node->op->version >= FIRST_SOFTMAX_ON_ONE_AXIS;
    int rank = evaluation->inputs[0]->rank;
    int axis = evaluation_axis(evaluation, has_one_axis ? -1 : 1, rank);
    if (axis < 0)
        return NULL;
    uint64_t axes = axes_from(axis, has_one_axis ? axis + 1 : rank);
    const Tensor *x = widened(evaluator, evaluation->inputs[0]);
    x = tensor_binary(evaluator, PAIR_SUBTRACT, x,
                      tensor_reduce(evaluator, REDUCTION_MAX, x, axes));
    x = tensor_binary(evaluator, PAIR_SUBTRACT, x, log_of_exponentials(evaluator, x, axes));
    return as_output(evaluation, evaluation->variant ? x : tensor_unary(evaluator, UNARY_EXP, x));
}

static const Tensor *evaluate_layer_normalization(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    int rank = evaluation->inputs[0]->rank;
    int axis = evaluation_axis(evaluation, -1, rank);
    if (axis < 0)
        return NULL;
    uint64_t axes = axes_from(axis, rank);
    const Tensor *x = widened(evaluator, evaluation->inputs[0]);
    if (evaluation->variant)
        x = tensor_binary(evaluator, PAIR_SUBTRACT, x,
                          tensor_reduce(evaluator, REDUCTION_MEAN, x, axes));
    const Tensor *spread = tensor_reduce(evaluator, REDUCTION_MEAN,
                                         tensor_binary(evaluator, PAIR_MULTIPLY, x, x), axes);
    spread = tensor_with_number(evaluator, PAIR_ADD, spread,
                                node_float(evaluation->node, "epsilon", 1e-5));
    x = tensor_binary(evaluator, PAIR_DIVIDE, x, tensor_unary(evaluator, UNARY_SQRT, spread));
    x = tensor_binary(evaluator, PAIR_MULTIPLY, x,
                      widened(evaluator, evaluation_input(evaluation, 1)));
    const Tensor *bias = evaluation_input(evaluation, 2);
    return as_output(evaluation,
                     bias ? tensor_binary(evaluator, PAIR_ADD, x, widened(evaluator, bias)) : x);
}

static const Tensor *evaluate_matmul(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *a = evaluation->inputs[0];
    const Tensor *b = evaluation_input(evaluation, 1);
    if (a->rank == 1)
        a = tensor_reshape(evaluator, a, (Sizes){2, (int64_t[]){1, a->sizes[0]}});
    if (b && b->rank == 1)
        b = tensor_reshape(evaluator, b, (Sizes){2, (int64_t[]){b->sizes[0], 1}});
    return evaluation_reshape(evaluation, tensor_matmul(evaluator, a, b));
}

static const Tensor *scaled_by(const Evaluation *evaluation, const Tensor *x, const char *attribute)
{
    double factor = node_float(evaluation->node, attribute, 1);
    return factor == 1 ? x : tensor_with_number(evaluation->evaluator, PAIR_MULTIPLY, x, factor);
}

static const Tensor *evaluate_gemm(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *matrices[2];
    for (size_t i = 0; i < 2; i++) {
        matrices[i] = widened(evaluator, evaluation_input(evaluation, i));
        if (!matrices[i] || matrices[i]->rank != 2 ||
            dtype_family(matrices[i]->dtype) != FAMILY_FLOAT)
            return NULL;
        if (node_int(evaluation->node, i ? "transB" : "transA", 0))
            matrices[i] = tensor_move_axis(evaluator, matrices[i], 0, 1);
    }
    const Tensor *result =
        scaled_by(evaluation, tensor_matmul(evaluator, matrices[0], matrices[1]), "alpha");
    const Tensor *bias = evaluation_input(evaluation, 2);
    if (bias && node_float(evaluation->node, "beta", 1) != 0)
        result = tensor_binary(evaluator, PAIR_ADD, result,
                               scaled_by(evaluation, widened(evaluator, bias), "beta"));
    return as_output(evaluation, result);
}

enum { LETTER_COUNT = 52 };

/* The letters of an Einsum's equation, each of which becomes an axis: the result's come first. */
typedef struct {
    char letters[LETTER_COUNT];
    int count;
} Letters;

/* Gives an operand one axis for each letter of the equation. NULL if it repeats a letter. */
static const Tensor *spread_over_letters(Evaluator *evaluator, const Tensor *tensor, Str term,
                                         const Letters *all)
{
    int order[LETTER_COUNT];
    int64_t sizes[LETTER_COUNT];
    int placed = 0;
    if (!tensor || term.size != (size_t)tensor->rank)
        return NULL;
    for (int i = 0; i < all->count; i++) {
        size_t axis = str_find(term, all->letters[i]);
        sizes[i] = axis < term.size ? tensor->sizes[axis] : 1;
        if (axis < term.size)
            order[placed++] = (int)axis;
    }
    if (placed != tensor->rank)
        return NULL;
    return tensor_reshape(evaluator, tensor_transpose(evaluator, tensor, order),
                          (Sizes){all->count, sizes});
}

static void add_letters(Letters *all, Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        char lower = char_lowered(text.data[i]);
        if (lower >= 'a' && lower <= 'z' && !memchr(all->letters, text.data[i], (size_t)all->count))
            all->letters[all->count++] = text.data[i];
    }
}

/* Only equations that name the result's axes, and have no ellipsis. */
static const Tensor *evaluate_einsum(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    Str equation = node_string(evaluation->node, "equation", "");
    size_t arrow = str_find(equation, '-');
    if (arrow == equation.size || str_find(equation, '.') < equation.size)
        return NULL;
    Letters all = {0};
    add_letters(&all, str_slice(equation, arrow, equation.size));
    int result_rank = all.count;
    add_letters(&all, equation);

    Str terms = str_slice(equation, 0, arrow);
    const Tensor *product = NULL;
    for (uint32_t i = 0; i < evaluation->node->input_count; i++) {
        size_t comma = str_find(terms, ',');
        const Tensor *factor =
            spread_over_letters(evaluator, widened(evaluator, evaluation->inputs[i]),
                                str_trim(str_slice(terms, 0, comma)), &all);
        product = i ? tensor_binary(evaluator, PAIR_MULTIPLY, product, factor) : factor;
        terms = str_slice(terms, comma + 1, terms.size);
    }
    if (result_rank < all.count)
        product =
            tensor_reduce(evaluator, REDUCTION_SUM, product, axes_from(result_rank, all.count));
    return as_output(evaluation, product);
}

const OpEvaluator reduction_evaluators[] = {
    EXACT("ReduceMin", evaluate_reduce, REDUCTION_MIN),
    EXACT("ReduceMax", evaluate_reduce, REDUCTION_MAX),
    EXACT("ArgMin", evaluate_arg_extreme, false),
    EXACT("ArgMax", evaluate_arg_extreme, true),
    EXACT("TopK", evaluate_top_k, 0),
    EXACT("CumSum", evaluate_cumsum, 0),
    APPROXIMATE("ReduceSum", evaluate_reduce, REDUCTION_SUM),
    APPROXIMATE("ReduceMean", evaluate_reduce, REDUCTION_MEAN),
    APPROXIMATE("ReduceProd", evaluate_reduce, REDUCTION_PRODUCT),
    APPROXIMATE("ReduceL1", evaluate_reduce, SUM_OF_MAGNITUDES),
    APPROXIMATE("ReduceL2", evaluate_reduce, ROOT_OF_SQUARES),
    APPROXIMATE("ReduceSumSquare", evaluate_reduce, SUM_OF_SQUARES),
    APPROXIMATE("ReduceLogSum", evaluate_reduce, LOG_OF_SUM),
    APPROXIMATE("ReduceLogSumExp", evaluate_reduce, LOG_OF_EXPONENTIALS),
    APPROXIMATE("Softmax", evaluate_softmax, false),
    APPROXIMATE("LogSoftmax", evaluate_softmax, true),
    APPROXIMATE("LayerNormalization", evaluate_layer_normalization, true),
    APPROXIMATE("RMSNormalization", evaluate_layer_normalization, false),
    APPROXIMATE("MatMul", evaluate_matmul, 0),
    APPROXIMATE("Gemm", evaluate_gemm, 0),
    APPROXIMATE("Einsum", evaluate_einsum, 0),
    {0},
};
