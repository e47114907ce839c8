#include "formats/onnx/evaluate/common.h"

const OpEvaluator *onnx_find_evaluator(const Op *op)
{
    static const OpEvaluator *const families[] = {
        layout_evaluators,    arithmetic_evaluators, index_evaluators,
        reduction_evaluators, resize_evaluators,
    };
    for (size_t i = 0; !op->domain.size && !op->function && i < COUNT_OF(families); i++)
        for (const OpEvaluator *row = families[i]; row->name; row++)
            if (str_is(op->name, row->name))
                return row;
    return NULL;
}

static bool is_as_expected(const Tensor *tensor, Expected expected)
{
    return tensor && tensor->dtype == expected.dtype &&
           (expected.sizes.rank == RANK_UNKNOWN || sizes_equal(sizes_of(tensor), expected.sizes));
}

bool onnx_evaluate(const OpEvaluator *row, Evaluation *evaluation)
{
    const Node *node = evaluation->node;
    /* Before version 7, that attribute chose among other ways to line up the operands. */
    if (!node->output_count || !evaluation_input(evaluation, 0) ||
        (node->flags & NODE_HAS_REFERENCES) || node_int(node, "broadcast", 0))
        return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (evaluation->inputs[i] && !tensor_can_be_operand(evaluation->inputs[i]))
            return false;
    for (uint32_t i = 0; i < node->output_count; i++)
        evaluation->outputs[i] = NULL;

    ArenaMark mark = arena_mark(evaluation_scratch(evaluation));
    evaluation->variant = row->variant;
    evaluation->outputs[0] = row->evaluate(evaluation);
    arena_release(evaluation_scratch(evaluation), mark);
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE &&
            !is_as_expected(evaluation->outputs[i], evaluation->expected[i]))
            return false;
    return true;
}

const Tensor *onnx_constant_value(Evaluator *evaluator, const Node *node)
{
    if (node->attribute_count != 1)
        return NULL;
    const Literal *value = &node->attributes[0].value;
    Sizes list = {1, &(int64_t){value->count}};
    switch (value->kind) {
    case LITERAL_TENSOR:
        return str_is(node->attributes[0].name, "value") ? value->tensor : NULL;
    case LITERAL_INT:
        return tensor_of_integers(evaluator, DTYPE_INT64, (Sizes){0}, &value->integer);
    case LITERAL_INTS:
        return tensor_of_integers(evaluator, DTYPE_INT64, list, value->integers);
    case LITERAL_FLOAT:
        return tensor_scalar(evaluator, DTYPE_FLOAT32, value->real);
    case LITERAL_FLOATS:
        return tensor_of_reals(evaluator, DTYPE_FLOAT32, list, value->reals);
    default:
        return NULL;
    }
}

Integers evaluation_list(const Evaluation *evaluation, const char *attribute, size_t input)
{
    const Literal *list = node_attribute(evaluation->node, attribute, LITERAL_INTS);
    if (list)
        return (Integers){list->integers, list->count};
    const Tensor *tensor = evaluation_input(evaluation, input);
    const int64_t *items = tensor_integers(tensor, evaluation_scratch(evaluation));
    return (Integers){items, items ? (size_t)tensor_count(tensor) : 0};
}

bool evaluation_number(const Evaluation *evaluation, size_t input, double *value)
{
    const Tensor *tensor = evaluation_input(evaluation, input);
    if (!tensor || tensor_count(tensor) != 1)
        return false;
    *value = *tensor_reals(tensor, evaluation_scratch(evaluation));
    return true;
}

int evaluation_axis(const Evaluation *evaluation, int64_t otherwise, int rank)
{
    return axis_from_front(node_int(evaluation->node, "axis", otherwise), rank);
}

const Tensor *evaluation_reshape(const Evaluation *evaluation, const Tensor *tensor)
{
    Sizes sizes = evaluation->expected[0].sizes;
    return sizes.rank != RANK_UNKNOWN ? tensor_reshape(evaluation->evaluator, tensor, sizes) : NULL;
}
