/* The checks that torch.export leaves in a graph for run time. */
#include "formats/torch/blocks.h"
#include "formats/torch/numbers.h"

static void infer_assert(Rule *rule)
{
    rule_require(rule, torch_truth(rule, rule_input(rule, 0)), "the program asserts it");
    if (str_starts_with(rule->node->op->name, STR("_functional")))
        rule_set_value(rule, 0, rule_input(rule, rule->input_count - 1));
}

/* A .pt2 names it and may leave it out. TorchScript passes it in its place. */
static Expr read_limit(Rule *rule, size_t place, const char *name, Expr otherwise)
{
    if (!(rule->node->flags & NODE_HAS_KEYWORDS))
        return torch_int(rule, place, otherwise);
    for (size_t i = 0; i < rule->input_count; i++)
        if (str_is(((const KeywordNode *)rule->node)->keywords[i], name))
            return torch_int(rule, i, otherwise);
    return otherwise;
}

static void infer_constrain(Rule *rule)
{
    const char *reason = "the program constrains its range";
    bool is_size = rule->op->variant;
    Expr value = torch_int(rule, 0, EXPR_UNKNOWN);
    Expr least = read_limit(rule, 1, "min", is_size ? EXPR_ZERO : EXPR_UNKNOWN);
    rule_require(rule, expr_le(rule->sym, least, value), reason);
    rule_require(rule, expr_le(rule->sym, value, read_limit(rule, 2, "max", EXPR_UNKNOWN)), reason);
    if (str_starts_with(rule->node->op->name, STR("_functional")))
        rule_set_value(rule, 0, rule_input(rule, rule->input_count - 1));
}

#define CHECKS .flags = RULE_UNCACHED, .properties.purity = PURITY_EFFECT

/* A functional twin returns its last operand, a token. */
const OpRule torch_assertion_rules[] = {
    {"_assert_scalar", 0, {1, 2}, {0, 1}, infer_assert, 0, CHECKS},
    {"_functional_assert_scalar", 0, {3, 3}, {1, 1}, infer_assert, 0, CHECKS},
    {"sym_constrain_range", 0, {1, 3}, {0, 1}, infer_constrain, false, CHECKS},
    {"sym_constrain_range_for_size", 0, {1, 3}, {0, 1}, infer_constrain, true, CHECKS},
    {"_functional_sym_constrain_range", 0, {4, 4}, {1, 1}, infer_constrain, false, CHECKS},
    {"_functional_sym_constrain_range_for_size", 0, {4, 4}, {1, 1}, infer_constrain, true, CHECKS},
    {0},
};
