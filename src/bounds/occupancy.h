/* Which bytes of an arena are taken, at each moment. A step takes logarithmic time. */
#ifndef SHAPEC_BOUNDS_OCCUPANCY_H
#define SHAPEC_BOUNDS_OCCUPANCY_H

#include "base/arena.h"

typedef struct {
    uint32_t first, last; /* Both included. */
} Span;

typedef struct Occupancy Occupancy;

/* For lifetimes that end before `moments` and span at most `longest` of them. */
Occupancy *occupancy_new(Arena *arena, uint32_t moments, uint32_t longest);

/* Takes `size` bytes for a lifetime, at the lowest offset known to be free, and returns that. Where
 * free space is in very many pieces the smallest are forgotten. Sums stop at INT64_MAX. */
int64_t occupancy_take(Occupancy *occupancy, Span lifetime, int64_t size);

#endif
