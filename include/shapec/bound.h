/* The largest size of every value, and a plan that puts them all in one arena.
 *
 * The structures here are read-only and belong to their bounds. Later versions may add fields at
 * their ends. */
#ifndef SHAPEC_BOUND_H
#define SHAPEC_BOUND_H

#include <shapec/analysis.h>

typedef struct shapec_bounds shapec_bounds;

#define SHAPEC_NO_LIMIT INT64_MAX /* Also for a number past 64 bits. */

typedef struct {
    shapec_string name;
    int rank; /* -1 if it is unknown, or this is no tensor. */
    const int64_t *max_shape;
    int64_t max_bytes;
    int64_t offset;       /* -1 outside the arena. */
    shapec_string shares; /* The value whose memory it uses. Empty if that is its own. */
} shapec_bounded_value;

typedef struct {
    const shapec_bounded_value *const *values; /* In the order of shapec_results. */
    size_t value_count;
    int64_t peak_bytes, arena_bytes;
    int64_t scratch_bytes;   /* For the inside of functions and subgraphs, beside the arena. */
    shapec_string peak_node; /* Empty if the arena is. */
    int64_t weight_bytes, input_bytes;
    shapec_truth fits_arena; /* With SHAPEC_OPTION_ARENA. SHAPEC_FALSE is proved. */
} shapec_memory;

/* Borrows the analysis, whose options gave the ranges. Of these options, only those about
 * memory plans count. A Caffe2 blob with two different bounds is SHAPEC_ERR_CONFLICT. */
SHAPEC_API shapec_status shapec_bound(shapec_analysis *analysis, const shapec_options *options,
                                      shapec_bounds **bounds);
/* The largest value of an input symbol for which the arena, the scratch space, the weights and
 * the inputs fit in `bytes`, and the bounds up to that value. Borrows the model. If none fits, that
 * is SHAPEC_ERR_CONFLICT; if a buffer has no limit for another reason, SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_fit(const shapec_model *model, const shapec_options *options,
                                    const char *symbol, int64_t bytes, int64_t *largest,
                                    shapec_bounds **bounds);
/* Puts the analysis's top-level nodes in an order with a lower peak, if one is found, in which they
 * are then saved.
 * A value with no limit is SHAPEC_ERR_USAGE, unless its size depends on data. */
SHAPEC_API shapec_status shapec_analysis_reorder(shapec_analysis *analysis,
                                                 const shapec_options *options,
                                                 int64_t *peak_before, int64_t *peak_after);
SHAPEC_API void shapec_bounds_free(shapec_bounds *bounds);

/* How many values need a buffer but have no limit. The byte counts leave them out. */
SHAPEC_API size_t shapec_bounds_unplanned_count(const shapec_bounds *bounds);
/* Built on the first call. */
SHAPEC_API shapec_status shapec_bounds_memory(shapec_bounds *bounds, const shapec_memory **memory);
SHAPEC_API shapec_status shapec_bounds_view(shapec_bounds *bounds, unsigned flags,
                                            shapec_string *view);

#endif
