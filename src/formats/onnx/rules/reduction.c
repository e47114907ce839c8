/* Operators that fold or accumulate along axes. */
#include "formats/onnx/rules/common.h"
#include "infer/math/arithmetic.h"

/* The shape of a reduction over `count` axes that are not known. */
static Shape reduced_anywhere(Rule *rule, Shape shape, int count, bool keep_axes)
{
    if (!shape_has_rank(shape))
        return shape;
    if (!keep_axes) /* Several unknown axes may be the same one. */
        return onnx_data_shape(rule, count == 1 ? shape.rank - 1 : RANK_UNKNOWN);
    rule_doubt(rule, "its axes come from elements that are not known");
    Expr *sizes = shape_copy_sizes(rule, shape);
    for (int i = 0; i < shape.rank; i++)
        if (sizes[i] != EXPR_ONE)
            sizes[i] = rule_data_size(rule, expr_min(rule->sym, sizes[i], EXPR_ONE),
                                      expr_max(rule->sym, sizes[i], EXPR_ONE));
    return (Shape){shape.rank, sizes};
}

static void infer_reduce(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Shape shape = input->shape;
    bool keep_axes = onnx_flag(rule, "keepdims", true);
    Ints listed = onnx_list_argument(rule, "axes", 1);
    AxisSet axes = onnx_flag(rule, "noop_with_empty_axes", false) ? 0 : ALL_AXES;
    if (listed.count && shape.rank) { /* ONNX Runtime lets a scalar through, whatever the axes. */
        const int64_t *given = shape_has_rank(shape) ? rule_constants(rule, listed) : NULL;
        if (!given) {
            rule_set_tensor(rule, 0, input->dtype,
                            reduced_anywhere(rule, shape, listed.count, keep_axes));
            return;
        }
        axes = axis_set(rule, given, (size_t)listed.count, shape.rank);
    }
    if (input->dtype == DTYPE_BOOL)
        rule_doubt_if_empty(rule, input, 0);
    bool is_scalar = axes == ALL_AXES && !keep_axes;
    shape = is_scalar ? SHAPE_SCALAR : shape_reduce(rule, shape, axes, keep_axes);
    Abstract *output = rule_set_tensor(rule, 0, input->dtype, shape);
    if (rule->op->variant != NOT_EVALUATED)
        contents_reduce(rule, output, (BinaryOp)rule->op->variant, input, axes);
}

static void infer_arg_extreme(Rule *rule)
{
    Sym *sym = rule->sym;
    Shape shape = rule_shape(rule, 0);
    Expr last = EXPR_UNKNOWN;
    if (shape.rank > 0) {
        int axis = onnx_axis_attribute(rule, 0, shape.rank);
        Expr size = shape.sizes[axis];
        shape = shape_reduce(rule, shape, UINT64_C(1) << axis, onnx_flag(rule, "keepdims", true));
        rule_require(rule, expr_or(sym, expr_gt(sym, size, EXPR_ZERO), shape_is_empty(sym, shape)),
                     "an empty axis has no extreme");
        last = expr_sub(sym, size, EXPR_ONE);
    }
    rule_set_tensor(rule, 0, DTYPE_INT64, shape)->typical = typical_between(rule, EXPR_ZERO, last);
}

static void infer_accumulate(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Abstract *output = rule_set_tensor(rule, 0, input->dtype, input->shape);
    int64_t axis;
    if (!shape_has_rank(input->shape) || !expr_as_const(rule->sym, rule_int(rule, 1), &axis)) {
        rule_doubt(rule, "its axis comes from an element that is not known");
        return;
    }
    if (!onnx_has_axis_unless_empty(rule, input->shape, axis))
        return;
    Accumulation how = {(BinaryOp)rule->op->variant, rule_axis(rule, axis, input->shape.rank),
                        onnx_flag(rule, "exclusive", false), onnx_flag(rule, "reverse", false)};
    contents_accumulate(rule, output, input, how);
}

/* clang-format off */
#define REDUCE(name, axes_input_since, op)                   \
    {name, 1, {1, 1}, {1, 1}, infer_reduce, op, EFFORT(PER_INPUT), STATES_FAILURES}, \
    {name, axes_input_since, {1, 2}, {1, 1}, infer_reduce, op, EFFORT(PER_INPUT), STATES_FAILURES}
/* clang-format on */

static const OpRule rows[] = {
    {"ArgMax", 1, {1, 1}, {1, 1}, infer_arg_extreme, EFFORT(PER_INPUT), STATES_FAILURES},
    {"ArgMin", 1, {1, 1}, {1, 1}, infer_arg_extreme, EFFORT(PER_INPUT), STATES_FAILURES},
    {"CumProd",
     26,
     {2, 2},
     {1, 1},
     infer_accumulate,
     .variant = BINARY_MUL,
     EFFORT(PER_INPUT),
     STATES_FAILURES},
    {"CumSum",
     11,
     {2, 2},
     {1, 1},
     infer_accumulate,
     .variant = BINARY_ADD,
     EFFORT(PER_INPUT),
     STATES_FAILURES},
    REDUCE("ReduceL1", 18, NOT_EVALUATED),
    REDUCE("ReduceL2", 18, NOT_EVALUATED),
    REDUCE("ReduceLogSum", 18, NOT_EVALUATED),
    REDUCE("ReduceLogSumExp", 18, NOT_EVALUATED),
    REDUCE("ReduceMax", 18, BINARY_MAX),
    REDUCE("ReduceMean", 18, NOT_EVALUATED),
    REDUCE("ReduceMin", 18, BINARY_MIN),
    REDUCE("ReduceProd", 18, BINARY_MUL),
    REDUCE("ReduceSum", 13, BINARY_ADD),
    REDUCE("ReduceSumSquare", 18, NOT_EVALUATED),
};

const RuleTable onnx_reduction_rules = {rows, COUNT_OF(rows)};
