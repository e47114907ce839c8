/* Whether a model runs at given sizes, and if not, why and where it would. */
#ifndef SHAPEC_INFER_DIAGNOSE_CHECK_H
#define SHAPEC_INFER_DIAGNOSE_CHECK_H

#include "infer/diagnose/pins.h"
#include "infer/diagnose/promise.h"
#include "infer/diagnose/stale.h"

/* Analyses one model, each time with a dialect of its own. */
typedef struct {
    const Model *model;
    Analysis *(*run)(const void *user, Arena *arena, const InferOptions *options);
    const void *user;
} Analyzer;

typedef enum {
    OUTCOME_RUNS,    /* For sure, if the inputs' elements lie within the promise's contents. */
    OUTCOME_DEPENDS, /* On other sizes, on data, or on what could not be derived. */
    OUTCOME_FAILS,
} Outcome;

typedef struct {
    Outcome outcome;
    const Analysis *general; /* Without the pins. NULL if no size runs. */
    const Analysis *pinned;  /* NULL if these sizes fail. */
    Promise promise;         /* In terms of `pinned`. */
    PinVec pins;             /* This and all that follows is in terms of `general`. */

    Str message;              /* What the analysis said when it failed. May be empty. */
    const Condition *failure; /* The first of `checks` that fails. May be NULL. */
    ConditionVec broken;      /* Those of `requires` that do. */
    PinVecs nearest;
    StaleVec stale;
} Verdict;

Verdict *check_sizes(Arena *arena, Analyzer analyzer, const InferOptions *options);

#endif
