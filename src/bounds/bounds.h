/* The largest size of every value, and a plan of the memory that a run needs. */
#ifndef SHAPEC_BOUNDS_BOUNDS_H
#define SHAPEC_BOUNDS_BOUNDS_H

#include "bounds/extent.h"
#include "bounds/liveness.h"
#include "bounds/offsets.h"

enum { DEFAULT_ALIGNMENT = 64, NO_OFFSET = -1, MOST_LISTED_AT_PEAK = 10 };

typedef struct {
    int64_t alignment;   /* A power of two. */
    bool shares_views;   /* A view lies in the buffer of what it views. */
    bool works_in_place; /* An elementwise result overwrites an input that is not read again. */
    bool reorders;       /* The top-level nodes may run in another order, with a lower peak. */
    bool has_capacity;   /* Then the plan is searched until the arena is within `capacity`. */
    int64_t capacity;
    bool fits_arena_only; /* A budget need not also hold the weights and inputs. */
} BoundOptions;

typedef struct {
    const Extent *extent; /* In a nested block, the largest of its visits. Never NULL. */
    int64_t offset;       /* In its block's arena, or NO_OFFSET. */
    ValueId owner;        /* The value whose memory it uses, or NO_VALUE if that is its own. */
    bool is_strided;      /* It is not all of that memory, in order. */
} Placement;

/* Byte counts cover all but the unplanned values. They are NO_LIMIT only past 64 bits. */
typedef struct {
    const Analysis *analysis;
    BoundOptions options;
    Extents *extents;
    struct Causes *causes;
    Placement *placements; /* By ValueId. */
    Lifetime *lifetimes;   /* The same. An owner's includes those of all that use its memory. */
    ValueIdVec unplanned;  /* Those that need a buffer but have no limit, in any block. */

    int64_t peak_bytes, arena_bytes;
    const Node *peak_node;             /* NULL if the arena is empty. */
    uint32_t peak_buffer_count;        /* Live there. */
    ValueIdVec largest_at_peak;        /* The first few, largest first. */
    int64_t scratch_bytes;             /* For the inside of functions and subgraphs. */
    const Node *scratch_node;          /* The first to need that much. NULL if none needs any. */
    int64_t weight_bytes, input_bytes; /* Outside the arena. */
    ValueId unlimited_outside;         /* The first of those with no limit, or NO_VALUE. */
    Packing packing;
    int64_t peak_in_file_order;
} Bounds;

/* Fails with ERROR_CONFLICT if an overwritten variable is bounded in two different ways. */
Bounds *bounds_find(Arena *arena, const Analysis *analysis, BoundOptions options);
/* The arena, the scratch space, the weights and the inputs. */
int64_t bounds_total(const Bounds *bounds);
/* Only the part that needs no ranges: the top-level values that own a buffer, and the lifetimes. */
const Lifetime *bounds_find_owners(Arena *arena, const Analysis *analysis, BoundOptions options,
                                   ValueIdVec *owners);

#endif
