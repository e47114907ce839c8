/* Elementwise operators. */
#include "formats/onnx/evaluate/common.h"

#include <float.h>
#include <math.h>

static bool is_float(const Tensor *tensor)
{
    return dtype_family(tensor->dtype) == FAMILY_FLOAT;
}

static const Tensor *evaluate_unary(Evaluation *evaluation)
{
    return tensor_unary(evaluation->evaluator, (Unary)evaluation->variant, evaluation->inputs[0]);
}

/* Also the operators that take any number of inputs. */
static const Tensor *evaluate_pairwise(Evaluation *evaluation)
{
    const Tensor *result = evaluation->inputs[0];
    for (uint32_t i = 1; i < evaluation->node->input_count; i++)
        result = tensor_binary(evaluation->evaluator, (Pairwise)evaluation->variant, result,
                               evaluation->inputs[i]);
    return result;
}

static const Tensor *evaluate_mean(Evaluation *evaluation)
{
    return tensor_with_number(evaluation->evaluator, PAIR_DIVIDE, evaluate_pairwise(evaluation),
                              evaluation->node->input_count);
}

static const Tensor *evaluate_mod(Evaluation *evaluation)
{
    evaluation->variant = node_int(evaluation->node, "fmod", 0) ? PAIR_REMAINDER : PAIR_MODULO;
    if (evaluation->variant == PAIR_REMAINDER && !is_float(evaluation->inputs[0])) {
        /* ONNX Runtime computes that in float64. */
        Survey survey = tensor_survey(evaluation->evaluator, evaluation->inputs[0]);
        if (fmax(-survey.least, survey.greatest) >= 0x1p53)
            return NULL;
    }
    return evaluate_pairwise(evaluation);
}

static const Tensor *evaluate_shift(Evaluation *evaluation)
{
    bool is_left = str_is(node_string(evaluation->node, "direction", ""), "LEFT");
    evaluation->variant = is_left ? PAIR_SHIFT_LEFT : PAIR_SHIFT_RIGHT;
    return evaluate_pairwise(evaluation);
}

static const Tensor *evaluate_pow(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *base = evaluation->inputs[0];
    const Tensor *exponent = evaluation_input(evaluation, 1);
    double number;
    if (evaluation_number(evaluation, 1, &number) && (number == 2 || number == 3) &&
        exponent->rank <= base->rank && tensor_count(base) > 1 && dtype_bits(base->dtype) > 16) {
        const Tensor *square = tensor_binary(evaluator, PAIR_MULTIPLY, base, base);
        return number == 2 ? square : tensor_binary(evaluator, PAIR_MULTIPLY, square, base);
    }
    const Tensor *power =
        tensor_binary(evaluator, PAIR_POWER, tensor_cast(evaluator, base, DTYPE_FLOAT64),
                      tensor_cast(evaluator, exponent, DTYPE_FLOAT64));
    if (power && !is_float(base)) {
        Survey survey = tensor_survey(evaluator, power);
        if (fmax(-survey.least, survey.greatest) >= 0x1p53)
            return NULL;
    }
    return tensor_cast(evaluator, power, base->dtype);
}

static const Tensor *evaluate_reciprocal(Evaluation *evaluation)
{
    const Tensor *x = evaluation->inputs[0];
    return tensor_binary(evaluation->evaluator, PAIR_DIVIDE,
                         tensor_scalar(evaluation->evaluator, x->dtype, 1), x);
}

static const Tensor *evaluate_is_nan(Evaluation *evaluation)
{
    const Tensor *x = evaluation->inputs[0];
    return tensor_unary(evaluation->evaluator, UNARY_NOT,
                        tensor_binary(evaluation->evaluator, PAIR_EQUAL, x, x));
}

static const Tensor *evaluate_is_inf(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *found[2];
    for (int is_positive = 0; is_positive < 2; is_positive++) {
        const char *flag = is_positive ? "detect_positive" : "detect_negative";
        double wanted = is_positive ? INFINITY : -INFINITY;
        found[is_positive] = tensor_with_number(evaluator, PAIR_EQUAL, evaluation->inputs[0],
                                                node_int(evaluation->node, flag, 1) ? wanted : NAN);
    }
    return tensor_binary(evaluator, PAIR_OR, found[0], found[1]);
}

static const Tensor *evaluate_where(Evaluation *evaluation)
{
    return tensor_where(evaluation->evaluator, evaluation->inputs[0],
                        evaluation_input(evaluation, 1), evaluation_input(evaluation, 2));
}

static const Tensor *clamp(Evaluator *evaluator, const Tensor *x, double least, double greatest)
{
    return tensor_with_number(evaluator, PAIR_MIN,
                              tensor_with_number(evaluator, PAIR_MAX, x, least), greatest);
}

static const Tensor *evaluate_clip(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Node *node = evaluation->node;
    const Tensor *x = evaluation->inputs[0];
    /* A limit that is left out is the largest finite number, so it changes an infinity. */
    if (!tensor_is_finite(evaluator, x))
        return NULL;
    if (node->attribute_count)
        return clamp(evaluator, x, node_float(node, "min", -FLT_MAX),
                     node_float(node, "max", FLT_MAX));
    for (size_t i = 1; i <= 2; i++) {
        const Tensor *limit = evaluation_input(evaluation, i);
        if (limit && tensor_survey(evaluator, limit).has_nan)
            return NULL;
        if (limit)
            x = tensor_binary(evaluator, i == 1 ? PAIR_MAX : PAIR_MIN, x,
                              tensor_reshape(evaluator, limit, (Sizes){0}));
    }
    return x;
}

static const Tensor *evaluate_cast(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *x = evaluation->inputs[0];
    DType dtype = evaluation->expected[0].dtype;
    const Tensor *result = tensor_cast(evaluator, x, dtype);
    /* What an 8-bit float makes of a value beyond its range depends on the version. */
    bool may_saturate = dtype_family(dtype) == FAMILY_FLOAT && dtype_bits(dtype) == 8;
    return !may_saturate || tensor_is_finite(evaluator, result) ? result : NULL;
}

static const Tensor *evaluate_relu(Evaluation *evaluation)
{
    return tensor_with_number(evaluation->evaluator, PAIR_MAX, evaluation->inputs[0], 0);
}

static const Tensor *where_negative(Evaluator *evaluator, const Tensor *x, const Tensor *instead)
{
    return tensor_where(evaluator, tensor_with_number(evaluator, PAIR_LESS, x, 0), instead, x);
}

static const Tensor *evaluate_leaky_relu(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *x = evaluation->inputs[0];
    const Tensor *slope = evaluation_input(evaluation, 1);
    if (!slope)
        slope = tensor_scalar(evaluator, x->dtype, node_float(evaluation->node, "alpha", 0.01));
    return where_negative(evaluator, x, tensor_binary(evaluator, PAIR_MULTIPLY, x, slope));
}

static const Tensor *evaluate_elu(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *x = evaluation->inputs[0];
    const Tensor *below = tensor_unary(evaluator, UNARY_EXP, x);
    below = tensor_with_number(evaluator, PAIR_SUBTRACT, below, 1);
    below = tensor_with_number(evaluator, PAIR_MULTIPLY, below,
                               node_float(evaluation->node, "alpha", 1));
    return where_negative(evaluator, x, below);
}

static const Tensor *hard_sigmoid(Evaluator *evaluator, const Tensor *x, double alpha, double beta)
{
    x = tensor_with_number(evaluator, PAIR_MULTIPLY, x, alpha);
    return clamp(evaluator, tensor_with_number(evaluator, PAIR_ADD, x, beta), 0, 1);
}

static const Tensor *evaluate_hard_sigmoid(Evaluation *evaluation)
{
    return hard_sigmoid(evaluation->evaluator, evaluation->inputs[0],
                        node_float(evaluation->node, "alpha", 0.2),
                        node_float(evaluation->node, "beta", 0.5));
}

static const Tensor *evaluate_hard_swish(Evaluation *evaluation)
{
    const Tensor *x = evaluation->inputs[0];
    return tensor_binary(evaluation->evaluator, PAIR_MULTIPLY, x,
                         hard_sigmoid(evaluation->evaluator, x, 1.0 / 6, 0.5));
}

static const Tensor *evaluate_gelu(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *x = evaluation->inputs[0];
    const Tensor *gate;
    if (str_is(node_string(evaluation->node, "approximate", "none"), "tanh")) {
        gate = tensor_with_number(evaluator, PAIR_POWER, x, 3);
        gate = tensor_with_number(evaluator, PAIR_MULTIPLY, gate, 0.044715);
        gate = tensor_binary(evaluator, PAIR_ADD, gate, x);
        gate = tensor_with_number(evaluator, PAIR_MULTIPLY, gate, sqrt(2 / acos(-1)));
        gate = tensor_unary(evaluator, UNARY_TANH, gate);
    } else {
        gate = tensor_unary(evaluator, UNARY_ERF,
                            tensor_with_number(evaluator, PAIR_DIVIDE, x, sqrt(2)));
    }
    return tensor_binary(evaluator, PAIR_MULTIPLY,
                         tensor_with_number(evaluator, PAIR_MULTIPLY, x, 0.5),
                         tensor_with_number(evaluator, PAIR_ADD, gate, 1));
}

const OpEvaluator arithmetic_evaluators[] = {
    EXACT("Add", evaluate_pairwise, PAIR_ADD),
    EXACT("Sub", evaluate_pairwise, PAIR_SUBTRACT),
    EXACT("Mul", evaluate_pairwise, PAIR_MULTIPLY),
    EXACT("Div", evaluate_pairwise, PAIR_DIVIDE),
    EXACT("Sum", evaluate_pairwise, PAIR_ADD),
    EXACT("Min", evaluate_pairwise, PAIR_MIN),
    EXACT("Max", evaluate_pairwise, PAIR_MAX),
    EXACT("And", evaluate_pairwise, PAIR_AND),
    EXACT("Or", evaluate_pairwise, PAIR_OR),
    EXACT("Xor", evaluate_pairwise, PAIR_XOR),
    EXACT("BitwiseAnd", evaluate_pairwise, PAIR_AND),
    EXACT("BitwiseOr", evaluate_pairwise, PAIR_OR),
    EXACT("BitwiseXor", evaluate_pairwise, PAIR_XOR),
    EXACT("Equal", evaluate_pairwise, PAIR_EQUAL),
    EXACT("Less", evaluate_pairwise, PAIR_LESS),
    EXACT("LessOrEqual", evaluate_pairwise, PAIR_LESS_OR_EQUAL),
    EXACT("Greater", evaluate_pairwise, PAIR_GREATER),
    EXACT("GreaterOrEqual", evaluate_pairwise, PAIR_GREATER_OR_EQUAL),
    EXACT("Mod", evaluate_mod, 0),
    EXACT("BitShift", evaluate_shift, 0),
    EXACT("Pow", evaluate_pow, 0),
    EXACT("Abs", evaluate_unary, UNARY_ABS),
    EXACT("Neg", evaluate_unary, UNARY_NEGATE),
    EXACT("Sign", evaluate_unary, UNARY_SIGN),
    EXACT("Not", evaluate_unary, UNARY_NOT),
    EXACT("BitwiseNot", evaluate_unary, UNARY_NOT),
    EXACT("Floor", evaluate_unary, UNARY_FLOOR),
    EXACT("Ceil", evaluate_unary, UNARY_CEIL),
    EXACT("Round", evaluate_unary, UNARY_ROUND),
    EXACT("Sqrt", evaluate_unary, UNARY_SQRT),
    EXACT("Reciprocal", evaluate_reciprocal, 0),
    EXACT("IsNaN", evaluate_is_nan, 0),
    EXACT("IsInf", evaluate_is_inf, 0),
    EXACT("Where", evaluate_where, 0),
    EXACT("Clip", evaluate_clip, 0),
    EXACT("Cast", evaluate_cast, 0),
    EXACT("CastLike", evaluate_cast, 0),
    EXACT("Relu", evaluate_relu, 0),
    EXACT("LeakyRelu", evaluate_leaky_relu, 0),
    EXACT("PRelu", evaluate_leaky_relu, 0),
    APPROXIMATE("Mean", evaluate_mean, PAIR_ADD),
    APPROXIMATE("Exp", evaluate_unary, UNARY_EXP),
    APPROXIMATE("Log", evaluate_unary, UNARY_LOG),
    APPROXIMATE("Sin", evaluate_unary, UNARY_SIN),
    APPROXIMATE("Cos", evaluate_unary, UNARY_COS),
    APPROXIMATE("Tan", evaluate_unary, UNARY_TAN),
    APPROXIMATE("Asin", evaluate_unary, UNARY_ASIN),
    APPROXIMATE("Acos", evaluate_unary, UNARY_ACOS),
    APPROXIMATE("Atan", evaluate_unary, UNARY_ATAN),
    APPROXIMATE("Sinh", evaluate_unary, UNARY_SINH),
    APPROXIMATE("Cosh", evaluate_unary, UNARY_COSH),
    APPROXIMATE("Tanh", evaluate_unary, UNARY_TANH),
    APPROXIMATE("Asinh", evaluate_unary, UNARY_ASINH),
    APPROXIMATE("Acosh", evaluate_unary, UNARY_ACOSH),
    APPROXIMATE("Atanh", evaluate_unary, UNARY_ATANH),
    APPROXIMATE("Erf", evaluate_unary, UNARY_ERF),
    APPROXIMATE("Sigmoid", evaluate_unary, UNARY_SIGMOID),
    APPROXIMATE("Softplus", evaluate_unary, UNARY_SOFTPLUS),
    APPROXIMATE("Elu", evaluate_elu, 0),
    APPROXIMATE("HardSigmoid", evaluate_hard_sigmoid, 0),
    APPROXIMATE("HardSwish", evaluate_hard_swish, 0),
    APPROXIMATE("Gelu", evaluate_gelu, 0),
    {0},
};
