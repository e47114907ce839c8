/* The smallest, a middling and the largest shapes of the inputs, for a runtime that compiles a
 * model for a range of sizes. */
#ifndef SHAPEC_INFER_DIAGNOSE_PROFILE_H
#define SHAPEC_INFER_DIAGNOSE_PROFILE_H

#include "infer/diagnose/promise.h"

enum { PROFILE_MIN, PROFILE_OPT, PROFILE_MAX, PROFILE_POINTS };

typedef struct {
    ValueId id;
    int rank;
    int64_t *sizes[PROFILE_POINTS];
} ProfileInput;

typedef struct {
    VEC(Accepted) symbols;    /* Each is sure to run from its `min` to its `max`. */
    VEC(ProfileInput) inputs; /* Those whose shape the file leaves open. */
    bool has_gaps;            /* Sizes between the ends may fail. */
} Profile;

/* Fails with ERROR_CONFLICT if no sizes are sure to run, and with ERROR_USAGE if an axis has no
 * limit. */
Profile profile_find(Arena *arena, const Analysis *analysis, const Promise *promise);

#endif
