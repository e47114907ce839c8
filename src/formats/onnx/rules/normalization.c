/* Normalizations, softmax and the losses built on it. */
#include "formats/onnx/rules/common.h"
#include "infer/math/broadcast.h"

/* Operations for each element. A softmax finds the maximum, subtracts it, raises, sums and divides;
 * a normalization sums, subtracts, squares, sums, divides, scales and shifts. */
enum { SOFTMAX_WORK = 5, NORMALIZATION_WORK = 7, RMS_WORK = 4 };

static void set_normalized(Rule *rule)
{
    onnx_infer_like_input(rule);
    onnx_count_arithmetic(rule, rule_shape(rule, 0), NORMALIZATION_WORK);
}

/* The variant is the default axis. */
static void infer_along_axis(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    int64_t axis = rule_int_attribute(rule, "axis", rule->op->variant);
    if (shape_has_rank(shape))
        onnx_has_axis_unless_empty(rule, shape, axis);
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static void infer_softmax(Rule *rule)
{
    infer_along_axis(rule);
    onnx_count_arithmetic(rule, rule_shape(rule, 0), SOFTMAX_WORK);
}

static void infer_lp_normalization(Rule *rule)
{
    infer_along_axis(rule);
    onnx_count_arithmetic(rule, rule_shape(rule, 0), RMS_WORK - 1);
}

/* Requires the inputs after the first to hold one value for each channel. A vector has one. */
static void require_per_channel(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    for (size_t i = 1; input.rank >= 1 && i < rule->input_count; i++)
        onnx_require_shape(rule, i, "channels",
                           input.rank > 1 ? shape_part(input, 1, 2)
                                          : shape_filled(rule, 1, EXPR_ONE));
}

static void infer_batch_normalization(Rule *rule)
{
    if (onnx_flag(rule, "spatial", true))
        require_per_channel(rule);
    set_normalized(rule);
    for (size_t i = 1; i < rule->output_count; i++)
        rule_set_tensor(rule, i, rule_dtype(rule, 3), rule_shape(rule, 3));
}

static void infer_instance_normalization(Rule *rule)
{
    shape_require_rank(rule, "the input", rule_shape(rule, 0), 3, LIMIT_RANK);
    require_per_channel(rule);
    set_normalized(rule);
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
    /* Before version 21 there is a scale for each group, and since then one for each channel. */
    for (size_t i = 1; shape_has_rank(input) && i < rule->input_count; i++)
        rule_doubt_unless(rule,
                          expr_eq(sym, shape_count(sym, rule_shape(rule, i)),
                                  rule->node->op->version < 21 ? groups : input.sizes[1]),
                          "the scales may not match the channels");
    set_normalized(rule);
}

/* Checks the scale and bias of a normalization of the last axes. Gives its statistics' shape. */
static Shape layer_statistics(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    if (!shape_has_rank(input))
        return input;
    int axis = onnx_axis_attribute(rule, -1, input.rank);
    rule_doubt_if_empty(rule, rule_tensor(rule, 0), axis);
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
    set_normalized(rule);
    rule_set_tensor(rule, 1, stash, statistics);
    rule_set_tensor(rule, 2, stash, statistics);
}

static void infer_rms_normalization(Rule *rule)
{
    layer_statistics(rule);
    onnx_count_arithmetic(rule, rule_shape(rule, 0), RMS_WORK);
    rule_set_tensor(rule, 0, rule_dtype(rule, 1), rule_shape(rule, 0));
}

static void infer_lrn(Rule *rule)
{
    Sym *sym = rule->sym;
    Expr size = onnx_count_attribute(rule, "size", 0);
    Expr each = expr_add(sym, size, EXPR_SMALL(RMS_WORK));
    if (rule_shape(rule, 0).rank != 4 || expr_mod(sym, size, EXPR_SMALL(2)) != EXPR_ONE)
        rule_doubt(rule, "the runtime takes only images, and an odd size");
    rule_count_work(rule, EXPR_ZERO, expr_mul(sym, shape_count(sym, rule_shape(rule, 0)), each));
    onnx_infer_like_input(rule);
}

static void doubt_labels(Rule *rule, Shape scores)
{
    Sym *sym = rule->sym;
    const Abstract *labels = rule_tensor(rule, 1);
    if (!rule_finds_doubts(rule) || !shape_has_rank(scores))
        return;
    Expr agree = shapes_are_equal(sym, labels->shape, shape_remove(rule, scores, 1));
    if (rule_has_input(rule, 2))
        agree = expr_and(sym, agree,
                         expr_eq(sym, shape_count(sym, rule_shape(rule, 2)), scores.sizes[1]));
    rule_doubt_unless(rule, agree, "the labels or weights may not match the scores");
    rule_doubt_outside(rule, typical_of(rule, labels), EXPR_ZERO,
                       expr_sub(sym, scores.sizes[1], EXPR_ONE), EXPR_FALSE,
                       "a label may name no class");
}

/* The variant says whether it starts with a softmax. */
static void infer_loss(Rule *rule)
{
    static const char *const reductions[] = {"mean", "sum", "none", NULL};
    bool is_reduced = onnx_choice_attribute(rule, "reduction", reductions) < 2;
    const Abstract *scores = rule_tensor(rule, 0);
    shape_require_rank(rule, "the scores", scores->shape, 2, LIMIT_RANK);
    doubt_labels(rule, scores->shape);
    onnx_count_arithmetic(rule, rule_shape(rule, !rule->op->variant),
                          rule->op->variant ? SOFTMAX_WORK : 1);
    /* The runtime does not check the weights, and broadcasts any further axes that they have. */
    bool has_odd_weights = rule_has_input(rule, 2) && rule_shape(rule, 2).rank > 1;
    Shape each = has_odd_weights ? SHAPE_UNKNOWN : rule_shape(rule, 1);
    rule_set_tensor(rule, 0, scores->dtype, is_reduced ? SHAPE_SCALAR : each);
    rule_set_tensor(rule, 1, scores->dtype, scores->shape);
}

static const OpRule rows[] = {
    {"BatchNormalization", 1, {5, 5}, {1, 5}, infer_batch_normalization, STATES_FAILURES},
    {"BatchNormalization", 14, {5, 5}, {1, 3}, infer_batch_normalization, STATES_FAILURES},
    {"GroupNormalization", 18, {3, 3}, {1, 1}, .infer = infer_group_normalization},
    {"Hardmax",
     1,
     {1, 1},
     {1, 1},
     infer_along_axis,
     .variant = 1,
     EFFORT(PER_INPUT),
     STATES_FAILURES},
    {"Hardmax",
     13,
     {1, 1},
     {1, 1},
     infer_along_axis,
     .variant = -1,
     EFFORT(PER_INPUT),
     STATES_FAILURES},
    {"InstanceNormalization", 1, {3, 3}, {1, 1}, infer_instance_normalization, STATES_FAILURES},
    {"LRN", 1, {1, 1}, {1, 1}, .infer = infer_lrn},
    {"LayerNormalization", 17, {2, 3}, {1, 3}, infer_layer_normalization, STATES_FAILURES},
    {"LogSoftmax", 1, {1, 1}, {1, 1}, infer_softmax, .variant = 1, STATES_FAILURES},
    {"LogSoftmax", 13, {1, 1}, {1, 1}, infer_softmax, .variant = -1, STATES_FAILURES},
    {"LpNormalization", 1, {1, 1}, {1, 1}, infer_lp_normalization, .variant = -1, STATES_FAILURES},
    {"MeanVarianceNormalization", 9, {1, 1}, {1, 1}, .infer = set_normalized},
    {"NegativeLogLikelihoodLoss", 12, {2, 3}, {1, 1}, .infer = infer_loss},
    {"RMSNormalization", 23, {2, 2}, {1, 1}, infer_rms_normalization, STATES_FAILURES},
    {"Softmax", 1, {1, 1}, {1, 1}, infer_softmax, .variant = 1, STATES_FAILURES},
    {"Softmax", 13, {1, 1}, {1, 1}, infer_softmax, .variant = -1, STATES_FAILURES},
    {"SoftmaxCrossEntropyLoss", 12, {2, 3}, {1, 2}, infer_loss, .variant = true},
};

const RuleTable onnx_normalization_rules = {rows, COUNT_OF(rows)};
