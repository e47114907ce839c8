/* A pass manager: it keeps a list of passes in an allowed order, and runs it on any kind of object.
 * shapec/passes.h describes each function. These fail where those return a status. */
#ifndef SHAPEC_PIPELINE_MANAGER_H
#define SHAPEC_PIPELINE_MANAGER_H

#include "base/context.h"
#include "base/vec.h"

#include <shapec/passes.h>

typedef struct {
    shapec_pass_predicate allows;
    void *user;
} PassConstraint;

typedef struct {
    Arena *arena;
    VEC(shapec_pass) list;
    VEC(PassConstraint) constraints;
    bool is_valid;
    size_t rounds;
    shapec_pass_function check;
    shapec_pass_logger logger;
    void *check_user, *logger_user;
} PassManager;

/* A copy of a caller's name for a pass. Fails on NULL. */
Str manager_keep_name(PassManager *manager, const char *name);

void manager_add(PassManager *manager, const shapec_pass *pass);
void manager_remove(PassManager *manager, const char *name);
void manager_replace(PassManager *manager, const char *name, const shapec_pass *pass);
bool manager_run(PassManager *manager, void **object); /* Whether some pass changed it. */

void manager_constrain(PassManager *manager, shapec_pass_predicate allows, void *user);
void manager_order(PassManager *manager, const char *const *these, size_t these_count,
                   const char *const *those, size_t those_count);
void manager_validate(PassManager *manager);
void manager_solve(PassManager *manager);

#endif
