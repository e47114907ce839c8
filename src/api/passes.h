/* What stands behind a pass manager, and specialization for the rest of the API. */
#ifndef SHAPEC_API_PASSES_H
#define SHAPEC_API_PASSES_H

#include "api/api.h"

typedef struct {
    shapec_pass_predicate allows;
    void *user;
} PassConstraint;

struct shapec_passes {
    Handle handle;
    VEC(shapec_pass) list;
    VEC(PassConstraint) constraints;
    bool is_valid;
    bool is_for_graphs; /* Its object must be a Rewrite. */
    size_t rounds;
    shapec_pass_function check;
    shapec_pass_logger logger;
    void *check_user, *logger_user;
};

/* These fail where their public namesakes return a status. */
void passes_add(shapec_passes *passes, const shapec_pass *pass);
void passes_order(shapec_passes *passes, const char *const *these, size_t these_count,
                  const char *const *those, size_t those_count);
void passes_validate(shapec_passes *passes);
bool passes_run(shapec_passes *passes, void **object);

/* Fills a new analysis handle. `passes` may be NULL. */
void api_specialize(shapec_analysis *analysis, const shapec_model *model,
                    const InferOptions *options, shapec_passes *passes);

#endif
