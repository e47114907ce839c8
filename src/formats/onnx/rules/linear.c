/* Products of matrices, and determinants. */
#include "formats/onnx/rules/common.h"
#include "infer/math/broadcast.h"
#include "infer/math/matmul.h"

static void set_product(Rule *rule, DType dtype, size_t right)
{
    Shape shape = shape_matmul(rule, rule_shape(rule, 0), rule_shape(rule, right), false, false);
    matmul_count_work(rule, rule_shape(rule, 0), false, shape, false);
    rule_set_tensor(rule, 0, dtype, shape);
}

static void infer_matmul(Rule *rule)
{
    set_product(rule, onnx_common_dtype(rule, 0, 2), 1);
}

static void infer_matmul_integer(Rule *rule)
{
    set_product(rule, DTYPE_INT32, 1);
}

static void infer_qlinear_matmul(Rule *rule)
{
    set_product(rule, rule_dtype(rule, 7), 3);
}

static void infer_gemm(Rule *rule)
{
    /* ONNX Runtime takes a vector as one row. */
    Shape a = rule_shape(rule, 0);
    a = a.rank == 1 ? shape_insert(rule, a, 0, EXPR_ONE) : rule_shape_of_rank(rule, 0, 2);
    bool transpose_a = onnx_flag(rule, "transA", false);
    Shape shape = shape_matmul(rule, a, rule_shape_of_rank(rule, 1, 2), transpose_a,
                               onnx_flag(rule, "transB", false));
    matmul_count_work(rule, a, transpose_a, shape, rule_has_input(rule, 2));
    if (rule_has_input(rule, 2))
        shape_require_broadcasts_to(rule, rule_shape(rule, 2), shape);
    rule_set_tensor(rule, 0, onnx_common_dtype(rule, 0, 3), shape);
}

static void infer_einsum(Rule *rule)
{
    Str equation = rule_required_attribute(rule, "equation", LITERAL_STRING)->string;
    Shape *operands = NEW_ARRAY(rule->scratch, Shape, rule->input_count);
    for (size_t i = 0; i < rule->input_count; i++)
        operands[i] = rule_shape(rule, i);
    rule_set_tensor(rule, 0, onnx_common_dtype(rule, 0, rule->input_count),
                    shape_einsum(rule, equation, operands, rule->input_count));
    einsum_count_work(rule, equation, operands, rule->input_count);
}

static void infer_det(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", shape, 2, LIMIT_RANK);
    if (shape_has_rank(shape)) {
        const Expr *sides = shape.sizes + shape.rank - 2;
        rule_require_equal(rule, "the sides of the matrix", &sides[0], &sides[1]);
        shape = shape_part(shape, 0, shape.rank - 2);
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static const OpRule rows[] = {
    {"Det", 11, {1, 1}, {1, 1}, .infer = infer_det},
    {"Einsum", 12, {1, MANY}, {1, 1}, .infer = infer_einsum},
    {"Gemm", 1, {3, 3}, {1, 1}, infer_gemm, .properties.states_failures = true},
    {"Gemm", 11, {2, 3}, {1, 1}, infer_gemm, .properties.states_failures = true},
    {"MatMul", 1, {2, 2}, {1, 1}, infer_matmul, .properties.states_failures = true},
    {"MatMulInteger", 10, {2, 4}, {1, 1}, infer_matmul_integer, .properties.states_failures = true},
    {"QLinearMatMul", 10, {8, 8}, {1, 1}, .infer = infer_qlinear_matmul},
};

const RuleTable onnx_linear_rules = {rows, COUNT_OF(rows)};
