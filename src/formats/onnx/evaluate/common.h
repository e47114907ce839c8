/* What the families of ONNX evaluators share. */
#ifndef SHAPEC_FORMATS_ONNX_EVALUATE_COMMON_H
#define SHAPEC_FORMATS_ONNX_EVALUATE_COMMON_H

#include "base/context.h"
#include "base/limits.h"
#include "formats/onnx/evaluate/evaluate.h"

#define EXACT(name, function, variant)                                                             \
    {                                                                                              \
        name, function, variant, false                                                             \
    }
#define APPROXIMATE(name, function, variant)                                                       \
    {                                                                                              \
        name, function, variant, true                                                              \
    }

/* A zeroed row ends each. */
extern const OpEvaluator arithmetic_evaluators[], index_evaluators[], layout_evaluators[],
    reduction_evaluators[], resize_evaluators[];

/* It is released once the node has been evaluated. */
static inline Arena *evaluation_scratch(const Evaluation *evaluation)
{
    return &evaluation->evaluator->arena->context->scratch;
}

/* NULL if it is left out. The first input never is. */
static inline const Tensor *evaluation_input(const Evaluation *evaluation, size_t index)
{
    return index < evaluation->node->input_count ? evaluation->inputs[index] : NULL;
}

typedef struct {
    const int64_t *items;
    size_t count;
} Integers;

/* A list that older versions take as an attribute, and newer ones as an input. Empty if absent. */
Integers evaluation_list(const Evaluation *evaluation, const char *attribute, size_t input);
/* False unless the input is there, and holds one element. */
bool evaluation_number(const Evaluation *evaluation, size_t input, double *value);
/* The attribute `axis`, counted from the front, or -1 if the rank has no such axis. */
int evaluation_axis(const Evaluation *evaluation, int64_t otherwise, int rank);

static inline int axis_from_front(int64_t axis, int rank)
{
    return axis < -rank || axis >= rank ? -1 : (int)(axis < 0 ? axis + rank : axis);
}

/* Gives a tensor the sizes that are expected of the first output. */
const Tensor *evaluation_reshape(const Evaluation *evaluation, const Tensor *tensor);
/* Each element of the result comes from the place along `axis` that `indices` gives for it. */
const Tensor *gather_elements(Evaluation *evaluation, const Tensor *data, const Tensor *indices,
                              int axis);

#endif
