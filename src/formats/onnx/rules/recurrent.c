/* RNN, GRU and LSTM. */
#include "formats/onnx/rules/common.h"

enum { INPUT_X, INPUT_W, INPUT_R, INPUT_BIAS, INPUT_LENGTHS, INPUT_HIDDEN, INPUT_CELL };

static Expr hidden_size(Rule *rule)
{
    if (rule_attribute(rule, "hidden_size", LITERAL_INT))
        return onnx_count_attribute(rule, "hidden_size", 0);
    return rule_shape_of_rank(rule, INPUT_R, 3).sizes[2];
}

/* The variant is the number of gates. */
static void infer_recurrent(Rule *rule)
{
    static const char *const ways[] = {"forward", "reverse", "bidirectional", NULL};
    Expr directions = onnx_choice_attribute(rule, "direction", ways) < 2 ? EXPR_ONE : EXPR_SMALL(2);
    bool batch_first = onnx_flag(rule, "layout", false);
    Shape input = rule_shape_of_rank(rule, INPUT_X, 3);
    Expr steps = input.sizes[batch_first];
    Expr batch = input.sizes[!batch_first];
    Expr hidden = hidden_size(rule);
    Expr gates = expr_mul(rule->sym, hidden, expr_const(rule->sym, rule->op->variant));
    Shape state =
        batch_first ? SHAPE_OF(batch, directions, hidden) : SHAPE_OF(directions, batch, hidden);

    onnx_require_shape(rule, INPUT_W, "weight sizes", SHAPE_OF(directions, gates, input.sizes[2]));
    onnx_require_shape(rule, INPUT_R, "weight sizes", SHAPE_OF(directions, gates, hidden));
    onnx_require_shape(rule, INPUT_BIAS, "bias sizes",
                       SHAPE_OF(directions, expr_add(rule->sym, gates, gates)));
    onnx_require_shape(rule, INPUT_LENGTHS, "batch sizes", SHAPE_OF(batch));
    onnx_require_shape(rule, INPUT_HIDDEN, "state sizes", state);
    onnx_require_shape(rule, INPUT_CELL, "state sizes", state);

    DType dtype = onnx_common_dtype(rule, INPUT_X, INPUT_LENGTHS);
    rule_set_tensor(rule, 0, dtype, shape_insert(rule, state, batch_first, steps));
    rule_set_tensor(rule, 1, dtype, state);
    rule_set_tensor(rule, 2, dtype, state);
}

static const OpRule rows[] = {
    {"GRU", 1, {3, 6}, {0, 2}, infer_recurrent, .variant = 3},
    {"LSTM", 1, {3, 8}, {0, 3}, infer_recurrent, .variant = 4},
    {"RNN", 1, {3, 6}, {0, 2}, infer_recurrent, .variant = 1},
};

const RuleTable onnx_recurrent_rules = {rows, COUNT_OF(rows)};
