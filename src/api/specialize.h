/* The start and the end of every entry point that edits a model. */
#ifndef SHAPEC_API_SPECIALIZE_H
#define SHAPEC_API_SPECIALIZE_H

#include "api/api.h"
#include "passes/passes.h"

/* Starts to edit a copy of the model, which lives in a new analysis handle. */
Rewrite *api_begin_rewrite(shapec_analysis *analysis, const shapec_model *model,
                           const InferOptions *options);
/* The same for the piece that the options cut out, if they do. They may be NULL. */
Rewrite *api_begin_cut_rewrite(shapec_analysis *analysis, const shapec_model *model,
                               const shapec_options *options);
void api_finish_rewrite(shapec_analysis *analysis, Rewrite *rewrite);

#endif
