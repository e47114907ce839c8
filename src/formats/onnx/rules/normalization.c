/* Normalizations, softmax and the losses built on it. */
#include "formats/onnx/rules/common.h"
#include "infer/math/broadcast.h"

/* The variant is the default axis. */
static void infer_along_axis(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    int64_t axis = rule_int_attribute(rule, "axis", rule->op->variant);
    if (shape_has_rank(shape) && (axis < -shape.rank || axis >= shape.rank) &&
        rule_assume(rule, expr_not(rule->sym, shape_is_empty(rule->sym, shape)),
                    "the runtime does not check the axis of an empty input"))
        rule_axis(rule, axis, shape.rank);
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

/* Requires the inputs after the first to hold one value for each channel. */
static void require_per_channel(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    for (size_t i = 1; input.rank >= 2 && i < rule->input_count; i++)
        onnx_require_shape(rule, i, "channels", shape_part(input, 1, 2));
}

static void infer_batch_normalization(Rule *rule)
{
    if (onnx_flag(rule, "spatial", true))
        require_per_channel(rule);
    onnx_infer_like_input(rule);
    for (size_t i = 1; i < rule->output_count; i++)
        rule_set_tensor(rule, i, rule_dtype(rule, 3), rule_shape(rule, 3));
}

static void infer_instance_normalization(Rule *rule)
{
    shape_require_rank(rule, "the input", rule_shape(rule, 0), 3, LIMIT_RANK);
    require_per_channel(rule);
    onnx_infer_like_input(rule);
}

static void infer_group_normalization(Rule *rule)
{
    Sym *sym = rule->sym;
    Expr groups = onnx_count_attribute(rule, "num_groups", 0);
    Shape input = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", input, 2, LIMIT_RANK);
    if (shape_has_rank(input) &&
        !rule_assume(rule, expr_gt(sym, input.sizes[1], EXPR_ZERO),
                     "without channels, the runtime's result has one for each group")) {
        rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape_filled(rule, input.rank, EXPR_UNKNOWN));
        return;
    }
    if (shape_has_rank(input))
        rule_require(rule,
                     expr_or(sym, expr_eq(sym, expr_mod(sym, input.sizes[1], groups), EXPR_ZERO),
                             shape_is_empty(sym, input)),
                     "the channels must divide into the groups");
    onnx_infer_like_input(rule);
}

/* Checks the scale and bias of a normalization of the last axes. Gives its statistics' shape. */
static Shape layer_statistics(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    if (!shape_has_rank(input))
        return input;
    int axis = onnx_axis_attribute(rule, -1, input.rank);
    for (size_t i = 1; i < rule->input_count; i++)
        if (rule_has_input(rule, i))
            shape_require_broadcasts_to(rule, rule_shape(rule, i), input);
    return shape_join(rule, shape_part(input, 0, axis),
                      shape_filled(rule, input.rank - axis, EXPR_ONE));
}

static void infer_layer_normalization(Rule *rule)
{
    Shape statistics = layer_statistics(rule);
    DType stash = onnx_dtype_attribute(rule, "stash_type", DTYPE_FLOAT32);
    onnx_infer_like_input(rule);
    rule_set_tensor(rule, 1, stash, statistics);
    rule_set_tensor(rule, 2, stash, statistics);
}

static void infer_rms_normalization(Rule *rule)
{
    layer_statistics(rule);
    rule_set_tensor(rule, 0, rule_dtype(rule, 1), rule_shape(rule, 0));
}

static void infer_lrn(Rule *rule)
{
    onnx_count_attribute(rule, "size", 0);
    onnx_infer_like_input(rule);
}

static void infer_loss(Rule *rule)
{
    static const char *const reductions[] = {"mean", "sum", "none", NULL};
    bool is_reduced = onnx_choice_attribute(rule, "reduction", reductions) < 2;
    const Abstract *scores = rule_tensor(rule, 0);
    shape_require_rank(rule, "the scores", scores->shape, 2, LIMIT_RANK);
    rule_set_tensor(rule, 0, scores->dtype, is_reduced ? SHAPE_SCALAR : rule_shape(rule, 1));
    rule_set_tensor(rule, 1, scores->dtype, scores->shape);
}

static const OpRule rows[] = {
    {"BatchNormalization", 1, {5, 5}, {1, 5}, .infer = infer_batch_normalization},
    {"BatchNormalization", 14, {5, 5}, {1, 3}, .infer = infer_batch_normalization},
    {"GroupNormalization", 18, {3, 3}, {1, 1}, .infer = infer_group_normalization},
    {"Hardmax", 1, {1, 1}, {1, 1}, infer_along_axis, .variant = 1},
    {"Hardmax", 13, {1, 1}, {1, 1}, infer_along_axis, .variant = -1},
    {"InstanceNormalization", 1, {3, 3}, {1, 1}, .infer = infer_instance_normalization},
    {"LRN", 1, {1, 1}, {1, 1}, .infer = infer_lrn},
    {"LayerNormalization", 17, {2, 3}, {1, 3}, .infer = infer_layer_normalization},
    {"LogSoftmax", 1, {1, 1}, {1, 1}, infer_along_axis, .variant = 1},
    {"LogSoftmax", 13, {1, 1}, {1, 1}, infer_along_axis, .variant = -1},
    {"LpNormalization", 1, {1, 1}, {1, 1}, infer_along_axis, .variant = -1},
    {"MeanVarianceNormalization", 9, {1, 1}, {1, 1}, .infer = onnx_infer_like_input},
    {"NegativeLogLikelihoodLoss", 12, {2, 3}, {1, 1}, .infer = infer_loss},
    {"RMSNormalization", 23, {2, 2}, {1, 1}, .infer = infer_rms_normalization},
    {"Softmax", 1, {1, 1}, {1, 1}, infer_along_axis, .variant = 1},
    {"Softmax", 13, {1, 1}, {1, 1}, infer_along_axis, .variant = -1},
    {"SoftmaxCrossEntropyLoss", 12, {2, 3}, {1, 2}, .infer = infer_loss},
};

const RuleTable onnx_normalization_rules = {rows, COUNT_OF(rows)};
