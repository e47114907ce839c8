/* RNN, GRU and LSTM. */
#include "infer/math/recurrent.h"
#include "formats/onnx/rules/common.h"
#include "infer/math/slice.h"
#include "infer/rule/work.h"

enum {
    INPUT_X,
    INPUT_W,
    INPUT_R,
    INPUT_BIAS,
    INPUT_LENGTHS,
    INPUT_HIDDEN,
    INPUT_CELL,
    INPUT_PEEPHOLES
};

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
    Expr batch = input.sizes[!batch_first];
    Expr hidden = hidden_size(rule);
    Expr gates = expr_mul(rule->sym, hidden, expr_const(rule->sym, rule->op->variant));
    RecurrentShapes shapes =
        recurrent_shapes(rule, input, hidden, directions, EXPR_ONE, batch_first);
    Shape state = shapes.state;

    onnx_require_shape(rule, INPUT_W, "weight sizes", SHAPE_OF(directions, gates, input.sizes[2]));
    onnx_require_shape(rule, INPUT_R, "weight sizes", SHAPE_OF(directions, gates, hidden));
    onnx_require_shape(rule, INPUT_BIAS, "bias sizes",
                       SHAPE_OF(directions, expr_add(rule->sym, gates, gates)));
    onnx_require_shape(rule, INPUT_LENGTHS, "batch sizes", SHAPE_OF(batch));
    onnx_require_shape(rule, INPUT_HIDDEN, "state sizes", state);
    onnx_require_shape(rule, INPUT_CELL, "state sizes", state);
    onnx_require_shape(rule, INPUT_PEEPHOLES, "peephole sizes",
                       SHAPE_OF(directions, expr_mul(rule->sym, hidden, EXPR_SMALL(3))));

    Expr steps = input.sizes[batch_first];
    if (rule_has_input(rule, INPUT_LENGTHS))
        indices_require_within(rule, rule_tensor(rule, INPUT_LENGTHS), EXPR_ZERO,
                               expr_add(rule->sym, steps, EXPR_ONE), EXPR_TRUE);
    if (rule_counts_work(rule)) {
        /* Each unit of each gate reads the input and the state, adds two biases and is activated.
         */
        Expr units = expr_product(rule->sym, (Expr[]){steps, batch, directions, gates}, 4);
        rule_count_work(rule,
                        expr_mul(rule->sym, units, expr_add(rule->sym, input.sizes[2], hidden)),
                        expr_mul(rule->sym, units, EXPR_SMALL(3)));
    }

    DType dtype = onnx_common_dtype(rule, INPUT_X, INPUT_LENGTHS);
    rule_set_tensor(rule, 0, dtype, shapes.outputs);
    rule_set_tensor(rule, 1, dtype, state);
    rule_set_tensor(rule, 2, dtype, state);
}

static const OpRule rows[] = {
    {"GRU", 1, {3, 6}, {0, 2}, infer_recurrent, .variant = 3},
    {"LSTM", 1, {3, 8}, {0, 3}, infer_recurrent, .variant = 4},
    {"RNN", 1, {3, 6}, {0, 2}, infer_recurrent, .variant = 1},
};

const RuleTable onnx_recurrent_rules = {rows, COUNT_OF(rows)};
