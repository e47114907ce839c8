/* The way in: walks a model, and gives its analysis. */
#ifndef SHAPEC_INFER_ANALYSIS_H
#define SHAPEC_INFER_ANALYSIS_H

#include "infer/inputs/sizes.h"
#include "infer/result/result.h"
#include "infer/walk/new_nodes.h"

/* The result lives in `arena`, and borrows the model. Fails with ERROR_CONFLICT if no input runs.
 */
Analysis *analyze(Arena *arena, const Model *model, const Dialect *dialect,
                  const InferOptions *options);

/* What holds in every run that completes and has no empty input, whatever `assumes` says. It is the
 * analysis itself if that rests on nothing more. Otherwise the model is walked again, with
 * `separates_axes`, `avoids_assumptions`, `trusts_as_loader`, `forgoes_searches` and `shapes_only`.
 * It is meant for annotations, and gives no value where an annotation could change what the runtime
 * computes. */
const Analysis *analysis_unconditional(Arena *arena, const Analysis *analysis);

/* Enough of an analysis to write the model from, for options with `shapes_only`. Where input axes
 * share names it is often the unconditional one alone, which saves a walk. */
Analysis *analyze_for_writing(Arena *arena, const Model *model, const Dialect *dialect,
                              const InferOptions *options);

#endif
