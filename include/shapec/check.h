/* Whether a model runs at given sizes. */
#ifndef SHAPEC_CHECK_H
#define SHAPEC_CHECK_H

#include <shapec/model.h>

typedef struct shapec_verdict shapec_verdict;

typedef enum {
    SHAPEC_RUNS,    /* No condition on sizes is left. */
    SHAPEC_DEPENDS, /* On sizes not given, on data, or on shapes that could not be derived. */
    SHAPEC_FAILS,
} shapec_outcome;

/* The sizes are the options' dims. That they fail is a verdict, not an error. Borrows the model. */
SHAPEC_API shapec_status shapec_check(const shapec_model *model, const shapec_options *options,
                                      shapec_verdict **verdict);
SHAPEC_API void shapec_verdict_free(shapec_verdict *verdict);

SHAPEC_API shapec_outcome shapec_verdict_outcome(const shapec_verdict *verdict);
/* How many types that the file declares disagree with the derived ones. */
SHAPEC_API size_t shapec_verdict_stale_count(const shapec_verdict *verdict);
/* The first node to fail and its condition, the nearest sizes that run, the stale annotations. */
SHAPEC_API shapec_status shapec_verdict_view(const shapec_verdict *verdict, unsigned flags,
                                             shapec_string *view);

#endif
