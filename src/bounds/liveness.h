/* When each value is needed. */
#ifndef SHAPEC_BOUNDS_LIVENESS_H
#define SHAPEC_BOUNDS_LIVENESS_H

#include "ir/graph.h"

/* Positions among the nodes of the value's own block, ends included. */
typedef struct {
    uint32_t first; /* Its producer; 0 for an input or a constant. */
    uint32_t last;  /* Its last reader, or the node whose subgraph that is. For an output of the
                       block, the number of its nodes. */
    uint32_t block; /* Its id. */
} Lifetime;

/* By ValueId. The final value of an overwritten variable also spans the earlier ones. */
Lifetime *lifetimes_find(Arena *arena, const Model *model);

#endif
