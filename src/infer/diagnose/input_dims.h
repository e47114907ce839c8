/* `--input x=[1,3,60,60]` restated as `--dim` options, which have neighbours to suggest. */
#ifndef SHAPEC_INFER_DIAGNOSE_INPUT_DIMS_H
#define SHAPEC_INFER_DIAGNOSE_INPUT_DIMS_H

#include "infer/analysis.h"

/* Replaces each input option that only puts numbers in place of declared symbols. False if there
 * is none. The new pins may contradict each other. */
bool input_dims_restate(Arena *arena, const Model *model, InferOptions *options);

#endif
