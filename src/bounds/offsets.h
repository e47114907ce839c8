/* Places buffers in one arena, so that no two that are live at once overlap. It knows no graph. */
#ifndef SHAPEC_BOUNDS_OFFSETS_H
#define SHAPEC_BOUNDS_OFFSETS_H

#include "base/context.h"
#include "bounds/occupancy.h"

typedef struct {
    int64_t size; /* Positive. Every offset is a sum of sizes, and so is aligned as they are. */
    int64_t offset;
    Span span;
} Buffer;

typedef enum {
    PACKING_FITS,
    PACKING_IMPOSSIBLE, /* Proved: no offsets fit. */
    PACKING_UNDECIDED,  /* The budget of steps ran out. */
} Packing;

/* A byte count past 64 bits is INT64_MAX. If `arena` is, the offsets mean nothing. */
typedef struct {
    int64_t arena;
    int64_t peak;           /* The most bytes live at once: no arena can be smaller. */
    uint32_t peak_position; /* The first at which they are. */
    Packing packing;        /* Whether the arena is within the capacity. */
} Layout;

/* Sets each offset. No lifetime goes past `last_position`. If the quick plans need more than
 * `capacity`, which may be INT64_MAX, it searches for one that does not. */
Layout offsets_assign(Context *context, Buffer *buffers, uint32_t count, uint32_t last_position,
                      int64_t capacity);

#endif
