/* The nodes that hold a constant, or fill a tensor with one. */
#include "formats/onnx/evaluate/evaluate.h"
#include "formats/onnx/simplify/simplifier.h"
#include "infer/rule/rule.h"

static bool is_in_function(const Rewrite *rewrite, const Block *block)
{
    while (rewrite->blocks.items[block->id].owner)
        block = rewrite->blocks.items[block->id].owner->place->block;
    return block != rewrite->model->graph;
}

/* A function has no initializers, and a block's output must come from a node. */
void hoist_constant(Rewrite *rewrite, Node *node)
{
    if (!node_is(node, "Constant") || node->output_count != 1 || node->outputs[0] == NO_VALUE)
        return;
    ValueId output = node->outputs[0];
    if (rewrite_is_output(rewrite, output) || is_in_function(rewrite, node->place->block))
        return;
    const Tensor *tensor = onnx_constant_value(evaluator_of(rewrite), node);
    rewrite_replace(rewrite, output, add_weight(rewrite, output, tensor));
}

/* An elementwise operator on a fill and on numbers gives a fill, whatever its sizes. */
void fold_fill(Rewrite *rewrite, Node *node)
{
    enum { MOST_INPUTS = 3 };
    const Node *filler = NULL;
    for (uint32_t i = 0; i < node->input_count && !filler; i++)
        if (node_is(rewrite_producer(rewrite, node->inputs[i]), "ConstantOfShape"))
            filler = rewrite_producer(rewrite, node->inputs[i]);
    const OpEvaluator *row = filler ? onnx_find_evaluator(node->op) : NULL;
    if (!row || row->is_approximate || node->input_count > MOST_INPUTS || node->output_count != 1 ||
        analysis_rule(rewrite->analysis, node)->properties.elementwise == ELEMENTWISE_NO)
        return;
    const Tensor *inputs[MOST_INPUTS];
    for (uint32_t i = 0; i < node->input_count; i++) {
        ValueId id = node->inputs[i];
        inputs[i] = id == filler->outputs[0] ? fill_of(rewrite, filler) : weight_of(rewrite, id);
        if (id != NO_VALUE && (!inputs[i] || inputs[i]->rank))
            return;
    }
    Expected expected = {dtype_of(rewrite, node->outputs[0]), {0}};
    const Tensor *fill;
    /* ConstantOfShape was slower than other operators to take the narrow floats. */
    bool is_usual = dtype_family(expected.dtype) != FAMILY_FLOAT ||
                    expected.dtype == DTYPE_FLOAT64 || is_usual_float(rewrite, node->outputs[0]);
    if (!is_usual || !onnx_evaluate(row, &(Evaluation){evaluator_of(rewrite), node, inputs,
                                                       &expected, &fill, 0}))
        return;
    fill = tensor_reshape(evaluator_of(rewrite), fill, (Sizes){1, &(int64_t){1}});
    rewrite_replace(rewrite, node->outputs[0],
                    ONNX_ADD(rewrite, "ConstantOfShape", INPUTS(node_input(filler, 0)),
                             ATTRIBUTES({STR("value"), {LITERAL_TENSOR, .tensor = fill}})));
}
