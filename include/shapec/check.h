/* Whether a model runs at given sizes, and which sizes are sure to.
 *
 * The structures here are read-only and belong to their verdict. Later versions may add fields at
 * their ends. */
#ifndef SHAPEC_CHECK_H
#define SHAPEC_CHECK_H

#include <shapec/model.h>

typedef struct shapec_verdict shapec_verdict;

typedef enum {
    SHAPEC_RUNS,    /* For sure, memory allowing, if the inputs' elements lie within the limits. */
    SHAPEC_DEPENDS, /* On sizes not given, on data, or on shapes that could not be derived. */
    SHAPEC_FAILS,
} shapec_outcome;

/* The sizes min, min + step and so on up to max, which is INT64_MAX if they never end. */
typedef struct {
    shapec_string symbol;
    int64_t min, max, step;
} shapec_accepted;

/* Limits on an input's elements, ends included. Where they vary with the sizes, these numbers serve
 * all accepted sizes, and the view has the formulas. */
typedef struct {
    shapec_string input;
    int64_t min, max;
} shapec_contents;

/* Three shapes of one input, for a runtime that compiles a model for a range of sizes. */
typedef struct {
    shapec_string input;
    int rank;
    const int64_t *min, *opt, *max;
} shapec_input_profile;

typedef struct {
    const shapec_input_profile *const *inputs; /* Those whose shape the file leaves open. */
    size_t input_count;
    bool may_fail_between; /* The three points are sure to run, but not all sizes between them. */
} shapec_profile;

/* The sizes are the options' dims. That they fail is a verdict, not an error. Borrows the model. */
SHAPEC_API shapec_status shapec_check(const shapec_model *model, const shapec_options *options,
                                      shapec_verdict **verdict);
SHAPEC_API void shapec_verdict_free(shapec_verdict *verdict);

SHAPEC_API shapec_outcome shapec_verdict_outcome(const shapec_verdict *verdict);
/* Whether the sizes meet every condition. Only data, an empty tensor or a broken assumption can
 * then make a run fail. */
SHAPEC_API bool shapec_verdict_settles_sizes(const shapec_verdict *verdict);
/* Sizes that are sure to run, in any combination: an entry for each symbol that is not pinned, or
 * none at all. A symbol that must equal a formula of the others has none; the view gives the
 * formula. NULL past the last. */
SHAPEC_API const shapec_accepted *shapec_verdict_accepted(const shapec_verdict *verdict,
                                                          size_t index);
/* What the outcome and the accepted sizes ask of the inputs' elements. NULL past the last. */
SHAPEC_API const shapec_contents *shapec_verdict_contents(const shapec_verdict *verdict,
                                                          size_t index);
/* How many types that the file declares disagree with the derived ones. */
SHAPEC_API size_t shapec_verdict_stale_count(const shapec_verdict *verdict);
/* All of that, the first node to fail and its condition, and the nearest sizes that run. */
SHAPEC_API shapec_status shapec_verdict_view(const shapec_verdict *verdict, unsigned flags,
                                             shapec_string *view);

/* A profile within the options' ranges, built on the first call. If no sizes are sure to run, that
 * is SHAPEC_ERR_CONFLICT; if an axis has no largest size, SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_verdict_profile(shapec_verdict *verdict,
                                                const shapec_profile **profile);
/* The same as trtexec, ONNX Runtime's TensorRT provider and OpenVINO take it. As JSON it is the
 * verdict's, with the member `profile`. */
SHAPEC_API shapec_status shapec_verdict_profile_view(shapec_verdict *verdict, unsigned flags,
                                                     shapec_string *view);

#endif
