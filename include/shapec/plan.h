/* A cache of specialized graphs, for runtimes.
 *
 * Its key is each argument's presence, dtype, rank, device and requires_grad. Sizes and scalar
 * values are not part of it: a plan's guards and shapes are evaluated for them, with no allocation.
 */
#ifndef SHAPEC_PLAN_H
#define SHAPEC_PLAN_H

#include <shapec/analysis.h>

typedef struct shapec_plan_cache shapec_plan_cache;
typedef struct shapec_plan shapec_plan;

/* One for each input of the model, in order. */
typedef struct {
    /* TENSOR; NONE for an absent one; SCALAR for an integer or a boolean. Any other kind leaves the
     * input as the model and the options declare it. */
    shapec_kind kind;
    const char *dtype;  /* Of a tensor: "float32". */
    const char *device; /* "cuda:0", or NULL for the format's default. */
    bool requires_grad;
    int rank;
    const int64_t *sizes;
    int64_t value; /* Of a scalar. */
} shapec_argument;

typedef struct {
    uint64_t hits, misses, evictions;
    size_t size, capacity; /* In plans. */
} shapec_plan_counters;

/* Borrows the model and copies the options, which apply to every plan. When the cache is full, the
 * plan that was used least recently goes. */
SHAPEC_API shapec_status shapec_plan_cache_new(const shapec_model *model,
                                               const shapec_options *options, size_t capacity,
                                               shapec_plan_cache **cache);
SHAPEC_API void shapec_plan_cache_free(shapec_plan_cache *cache);
SHAPEC_API shapec_plan_counters shapec_plan_cache_counters(const shapec_plan_cache *cache);

/* Finds or makes the plan for these arguments, and binds it to them as shapec_plan_bind does. The
 * plan belongs to the cache, and lasts until the next call of this function unless it is kept. */
SHAPEC_API shapec_status shapec_plan_cache_get(shapec_plan_cache *cache,
                                               const shapec_argument *arguments, size_t count,
                                               shapec_plan **plan);

/* A kept plan outlives its eviction and its cache, until it is released as often. */
SHAPEC_API void shapec_plan_keep(shapec_plan *plan);
SHAPEC_API void shapec_plan_release(shapec_plan *plan); /* Accepts NULL. */

/* Of the specialized graph; for a format that is read-only, of the original. The plan owns it. */
SHAPEC_API shapec_analysis *shapec_plan_analysis(shapec_plan *plan);

/* Takes the arguments' sizes and values, and evaluates the guards: the requirements, assumptions
 * and options. One that fails is SHAPEC_ERR_CONFLICT; arguments of another key are
 * SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_plan_bind(shapec_plan *plan, const shapec_argument *arguments,
                                          size_t count);

/* The shape, for the bound arguments, of the value at `index` in the results of the plan's
 * analysis. Returns its rank, and fills as many sizes as `capacity` allows; a size that the
 * arguments do not determine is -1. Returns -1 if the rank is unknown, or the last binding failed.
 */
SHAPEC_API int shapec_plan_shape(const shapec_plan *plan, size_t index, int64_t *sizes,
                                 size_t capacity);

#endif
