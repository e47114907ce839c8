/* Types that a file declares for its values, and that disagree with what was derived. */
#ifndef SHAPEC_INFER_DIAGNOSE_STALE_H
#define SHAPEC_INFER_DIAGNOSE_STALE_H

#include "infer/analysis.h"

typedef enum { STALE_KIND, STALE_DTYPE, STALE_RANK, STALE_SIZE } StaleKind;

typedef struct {
    ValueId value;
    StaleKind kind;
    int axis; /* The first that disagrees. */
} Stale;

typedef VEC(Stale) StaleVec;

/* Of the top-level node outputs. A size disagrees if it differs at some sizes that meet the
 * conditions. A declared name that is no input's stands for the size where it is first used. */
StaleVec stale_find(Arena *arena, const Analysis *analysis);

#endif
