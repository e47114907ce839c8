/* Frees the sizes that an export fixed, or refuses. docs/generalize.md describes the method. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_GENERALIZE_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_GENERALIZE_H

#include "base/strmap.h"
#include "infer/diagnose/generalization.h"

typedef enum { DECISION_NONE, DECISION_KEEP, DECISION_FOLLOW } Decision;

typedef struct {
    Str node;
    Decision decision;
} NodeDecision;

typedef enum { PADDING_NONE, PADDING_ZEROS, PADDING_EDGE, PADDING_REFLECT } Padding;

typedef struct {
    /* `inputs` names the axes to free. Without any, the first axis of the inputs is the batch. */
    const InferOptions *options;
    const NodeDecision *decisions;
    size_t decision_count;
    Padding padding;
} GeneralizeRequest;

/* The result is in `arena`, and borrows the model and the dialect. A refusal is a result. */
Generalization *onnx_generalize(Arena *arena, const Model *model, const Dialect *dialect,
                                const GeneralizeRequest *request);

#endif
