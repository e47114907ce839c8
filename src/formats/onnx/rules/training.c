/* The operators of ai.onnx.preview.training. */
#include "formats/onnx/rules/common.h"
#include "infer/math/broadcast.h"

/* After the rate and the step come groups of equally many tensors: the weights, their gradients,
 * and `variant` kinds of state. The outputs are the new weights and states. */
static void infer_optimizer(Rule *rule)
{
    uint32_t groups = 2 + (uint32_t)rule->op->variant;
    uint32_t count = (rule->input_count - 2) / groups;
    if (2 + count * groups != rule->input_count || count * (groups - 1) != rule->output_count)
        rule_invalid(rule, "it needs %u inputs and %u outputs for each weight", groups, groups - 1);
    for (uint32_t i = 0; i < rule->output_count; i++) {
        const Abstract *old = rule_tensor(rule, 2 + (i < count ? i : i + count));
        Shape gradient = rule_shape(rule, 2 + count + i % count);
        rule_set_tensor(rule, i, old->dtype, shape_broadcast(rule, old->shape, gradient));
    }
}

/* The first inputs are those that `xs` names, and each has a gradient of its own shape. */
static void infer_gradient(Rule *rule)
{
    rule_required_attribute(rule, "xs", LITERAL_STRINGS);
    rule_required_attribute(rule, "y", LITERAL_STRING);
    for (uint32_t i = 0; i < rule->output_count; i++)
        rule_set_tensor(rule, i, rule_dtype(rule, i), rule_shape(rule, i));
}

static const OpRule rows[] = {
    {"Adagrad", 1, {5, MANY}, {2, MANY}, infer_optimizer, .variant = 1},
    {"Adam", 1, {6, MANY}, {3, MANY}, infer_optimizer, .variant = 2},
    {"Gradient", 1, {1, MANY}, {1, MANY}, .infer = infer_gradient},
    {"Momentum", 1, {5, MANY}, {2, MANY}, infer_optimizer, .variant = 1},
};

const RuleTable onnx_training_rules = {rows, COUNT_OF(rows)};
