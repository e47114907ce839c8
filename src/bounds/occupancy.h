/* Which bytes of an arena are taken, at each moment. */
#ifndef SHAPEC_BOUNDS_OCCUPANCY_H
#define SHAPEC_BOUNDS_OCCUPANCY_H

#include "base/arena.h"

typedef struct {
    uint32_t first, last; /* Both included. */
} Span;

typedef struct Occupancy Occupancy;

/* For lifetimes that end before `moments` and span at most `longest` of them. */
Occupancy *occupancy_new(Arena *arena, uint32_t moments, uint32_t longest);

/* Takes `size` bytes for a lifetime, at the lowest free offset, and returns that. Sums stop at
 * INT64_MAX. */
int64_t occupancy_take(Occupancy *occupancy, Span lifetime, int64_t size);
/* The steps taken so far. They grow with the number of pieces that free space is in. */
size_t occupancy_effort(const Occupancy *occupancy);

#endif
