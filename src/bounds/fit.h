/* The inverse question: how large a symbol may be, for a given amount of memory. */
#ifndef SHAPEC_BOUNDS_FIT_H
#define SHAPEC_BOUNDS_FIT_H

#include "bounds/bounds.h"
#include "infer/diagnose/check.h"

typedef struct {
    Str symbol;
    int64_t budget;   /* For bounds_total, or with `fits_arena_only` the arena and scratch space. */
    int64_t largest;  /* NO_LIMIT if every value fits. */
    bool fills_range; /* The options or the graph limit it before the budget does. */
    const Bounds *bounds; /* With the symbol at most `largest`. */
} Fit;

/* Completes `fit`, from its symbol and budget. Fails with ERROR_CONFLICT if no value fits, and with
 * ERROR_USAGE if some buffer has no limit for another reason. */
void fit_find(Arena *arena, Fit *fit, Analyzer analyzer, const InferOptions *infer,
              BoundOptions options);

#endif
