/* Computes ONNX's standard operators on constant inputs, as ONNX Runtime does. */
#ifndef SHAPEC_FORMATS_ONNX_EVALUATE_EVALUATE_H
#define SHAPEC_FORMATS_ONNX_EVALUATE_EVALUATE_H

#include "evaluate/evaluate.h"
#include "ir/graph.h"

/* What inference found for an output. Evaluators rely on it, so as not to derive shapes again. */
typedef struct {
    DType dtype;
    Sizes sizes; /* Of unknown rank unless all are numbers. */
} Expected;

/* One node to evaluate. The arrays have an item for each of its inputs or outputs. */
typedef struct {
    Evaluator *evaluator;
    const Node *node;
    const Tensor *const *inputs; /* NULL for one that is left out. */
    const Expected *expected;
    const Tensor **outputs;
    int variant; /* From the operator's row. */
} Evaluation;

typedef struct {
    const char *name;
    /* Gives the first output, or NULL if the node cannot be evaluated, and stores any others. */
    const Tensor *(*evaluate)(Evaluation *evaluation);
    int variant;
    /* Runtimes differ in the last bits of its float results, as they do for a logarithm. */
    bool is_approximate;
} OpEvaluator;

const OpEvaluator *onnx_find_evaluator(const Op *op); /* Or NULL. */
/* Whether it filled all the outputs, with what was expected of them. */
bool onnx_evaluate(const OpEvaluator *row, Evaluation *evaluation);
/* The value of a Constant node, of any type. NULL for a sparse one, and for a list of strings. */
const Tensor *onnx_constant_value(Evaluator *evaluator, const Node *node);

#endif
