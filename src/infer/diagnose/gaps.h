/* Where knowledge ends: for each value that could not be derived, the place to blame. */
#ifndef SHAPEC_INFER_DIAGNOSE_GAPS_H
#define SHAPEC_INFER_DIAGNOSE_GAPS_H

#include "infer/analysis.h"

typedef struct {
    const Node *node; /* Its inputs are known, but `value` is not. NULL for a graph's input. */
    ValueId value;
    uint32_t affected; /* How many values are unknown because of it. */
} Gap;

typedef struct {
    VEC(Gap) list;
    uint32_t *causes; /* By ValueId: a place in the list plus one, or 0. */
} Gaps;

Gaps gaps_find(Arena *arena, const Analysis *analysis);

/* One line on why, from the warning about its operator if there is one. */
Str gap_reason(const Analysis *analysis, const Gap *gap);

#endif
