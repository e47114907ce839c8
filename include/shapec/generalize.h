/* Makes an ONNX model that was exported at one size take others, or says why it cannot. */
#ifndef SHAPEC_GENERALIZE_H
#define SHAPEC_GENERALIZE_H

#include <shapec/analysis.h>

typedef struct shapec_generalization shapec_generalization;

typedef enum {
    SHAPEC_PAD_NONE,
    SHAPEC_PAD_ZEROS,
    SHAPEC_PAD_EDGE,
    SHAPEC_PAD_REFLECT,
} shapec_padding;

/* Zeroed, it gives the defaults. */
typedef struct {
    /* Names of nodes that an earlier refusal listed. A kept node's constant stays as it is, and a
     * followed node's constant is computed from the size that the refusal suggested. */
    const char *const *keep;
    const char *const *follow;
    size_t keep_count, follow_count;
    /* Pads each input to the next size that the model accepts, and crops the outputs again. */
    shapec_padding padding;
} shapec_generalize_settings;

/* A statement about one node. It lives as long as the generalization. */
typedef struct {
    shapec_string node, op; /* Both are empty for the model as a whole. */
    shapec_string text;
    shapec_string keep, follow; /* What each decision would do. Empty if it is not offered. */
} shapec_remark;

/* Frees the axes that the options' inputs name, or else the first axis of the inputs. A refusal is
 * a result, not an error. It borrows the model, which does not change. `options` and `settings` may
 * be NULL. Another format than ONNX is SHAPEC_ERR_USAGE, and so are dims and assumptions. */
SHAPEC_API shapec_status shapec_generalize(const shapec_model *model, const shapec_options *options,
                                           const shapec_generalize_settings *settings,
                                           shapec_generalization **generalization);
SHAPEC_API void shapec_generalization_free(shapec_generalization *generalization);

/* Gives the analysis of the new model, to inspect, save or serialize. It borrows the
 * generalization. After a refusal this is SHAPEC_ERR_CONFLICT. */
SHAPEC_API shapec_status shapec_generalization_analysis(const shapec_generalization *generalization,
                                                        shapec_analysis **analysis);

/* Each gives false past the last. The model is refused if there is a finding. */
SHAPEC_API bool shapec_generalization_finding(const shapec_generalization *generalization,
                                              size_t index, shapec_remark *finding);
SHAPEC_API bool shapec_generalization_change(const shapec_generalization *generalization,
                                             size_t index, shapec_remark *change);

/* What was changed and which sizes are accepted; or the findings, and the axes that can be freed.
 */
SHAPEC_API shapec_status shapec_generalization_view(const shapec_generalization *generalization,
                                                    unsigned flags, shapec_string *view);

#endif
