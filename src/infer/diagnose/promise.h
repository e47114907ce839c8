/* What can be promised of a model: for which sizes and which elements a run is sure to complete. */
#ifndef SHAPEC_INFER_DIAGNOSE_PROMISE_H
#define SHAPEC_INFER_DIAGNOSE_PROMISE_H

#include "infer/diagnose/goals.h"

typedef struct {
    SymbolId id;
    Progression sizes;
} Accepted;

/* A symbol that the conditions tie to others, as `total` to `past + seq`. */
typedef struct {
    SymbolId id;
    Expr formula;
} Tied;

/* Its expressions are the analysis's. */
typedef struct {
    bool is_sure; /* At all sizes that the options allow. */
    /* Nothing stands in the way but data, empty tensors and assumptions. */
    bool is_up_to_data;
    VEC(ElementLimit) contents; /* What all of this asks of the inputs' elements. */
    ConditionVec requires;      /* Those that are still open. */
    /* Likewise. `holds` is what would settle one, or EXPR_FALSE if sizes cannot say that. */
    ConditionVec doubts;
    /* Each input symbol that is not pinned is in one of these, unless no size is sure. */
    VEC(Accepted) accepted;
    VEC(Tied) tied;
} Promise;

/* The analysis must have looked for doubts. */
Promise promise_find(Arena *arena, const Analysis *analysis);
/* The part of an entry of `contents` that all accepted sizes share. */
Interval promise_common_contents(const Analysis *analysis, const Promise *promise, uint32_t index);

#endif
