/* Takes a piece out of a graph. */
#ifndef SHAPEC_PASSES_CUT_H
#define SHAPEC_PASSES_CUT_H

#include "infer/analysis.h"

typedef struct {
    ValueIdVec inputs;  /* The piece also keeps those of the model's own that it still needs. */
    ValueIdVec outputs; /* If there are none, the model's own. */
} Cut;

/* A copy of the model that computes the cut's outputs from its inputs, which have their derived
 * types. `options` may speak of the model or of the piece; afterwards they are those of the piece.
 */
Model *cut_model(Arena *arena, const Model *model, const Dialect *dialect, Cut cut,
                 InferOptions *options);

#endif
