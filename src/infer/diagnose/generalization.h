/* What came of freeing the sizes that an export fixed: a new model, or the reasons against one. */
#ifndef SHAPEC_INFER_DIAGNOSE_GENERALIZATION_H
#define SHAPEC_INFER_DIAGNOSE_GENERALIZATION_H

#include "infer/diagnose/promise.h"

/* A statement about one node. Each text is terminated. */
typedef struct {
    Str node, op; /* Both are empty for the model as a whole. */
    Str text;     /* A clause whose subject is the node: "takes index 19 along steps (20)". */
    /* For a finding: what each decision about the node does. Empty for one that is not offered. */
    Str keeping, following;
} Remark;

typedef VEC(Remark) RemarkVec;
typedef VEC(Str) NameVec;

typedef struct {
    const Analysis *analysis; /* Of the new model. NULL if there are findings. */
    Promise promise;          /* Its accepted sizes. */
    RemarkVec changes, findings;
    NameVec wanted; /* The axes that were to be freed. */
    NameVec freed;  /* After a refusal: those that can be, together. */
    NameVec left;   /* Inputs whose first axis stays, since it is not as long as the batch. */
} Generalization;

#endif
