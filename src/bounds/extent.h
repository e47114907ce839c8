/* How large a value can be, under the facts of its analysis. */
#ifndef SHAPEC_BOUNDS_EXTENT_H
#define SHAPEC_BOUNDS_EXTENT_H

#include "base/integer.h"
#include "infer/analysis.h"

/* Also for a number past 64 bits. Sums and products keep it, apart from a product with 0. */
#define NO_LIMIT INT64_MAX

static inline int64_t limit_add(int64_t a, int64_t b)
{
    int64_t sum;
    return int_add(a, b, &sum) ? sum : NO_LIMIT;
}

static inline int64_t limit_mul(int64_t a, int64_t b)
{
    int64_t product;
    return int_mul(a, b, &product) ? product : NO_LIMIT;
}

/* `alignment` is a power of two. */
static inline int64_t limit_align(int64_t bytes, int64_t alignment)
{
    int64_t padded = limit_add(bytes, alignment - 1);
    return padded == NO_LIMIT ? NO_LIMIT : padded & -alignment;
}

typedef struct {
    const Abstract *type; /* NULL if none describes it. */
    const int64_t *sizes; /* Each axis at its own largest. */
    /* Less than their product where they cannot all be largest at once. For a list, that of its
     * items, each aligned. */
    int64_t bytes;
    int rank;           /* Or RANK_UNKNOWN, also for what is no tensor. */
    bool holds_tensors; /* Or may. Otherwise it takes no bytes. */
} Extent;

/* The extents of one analysis, each found once. */
typedef struct Extents Extents;

Extents *extents_new(Arena *arena, const Analysis *analysis, int64_t alignment);
const Extent *extent_of(Extents *extents, const Abstract *type); /* Accepts NULL, for no value. */
int64_t extent_of_size(Extents *extents, Expr size);
/* Of one with a rank: "[8, 512]", with "?" where there is no limit. */
void extent_print(Text *text, const Extent *extent);

#endif
