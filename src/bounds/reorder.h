/* Puts the top-level nodes in an order with a lower peak. */
#ifndef SHAPEC_BOUNDS_REORDER_H
#define SHAPEC_BOUNDS_REORDER_H

#include "bounds/bounds.h"

/* A copy of the plan's analysis, which shares all with it but the order of those nodes. */
const Analysis *reorder_nodes(Arena *arena, const Bounds *bounds);

#endif
