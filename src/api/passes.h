/* What stands behind a pass manager, and specialization for the rest of the API. */
#ifndef SHAPEC_API_PASSES_H
#define SHAPEC_API_PASSES_H

#include "api/api.h"
#include "pipeline/manager.h"

struct shapec_passes {
    Handle handle;
    PassManager manager;
    bool is_for_graphs; /* Its object must be a Rewrite. */
};

/* Fills a new analysis handle. `passes` may be NULL. */
void api_specialize(shapec_analysis *analysis, const shapec_model *model,
                    const InferOptions *options, shapec_passes *passes);

#endif
