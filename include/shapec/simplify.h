/* A smaller and faster ONNX model. On top of what shapec_specialize does, it folds constants and
 * fuses operators, so its results may be rounded differently. */
#ifndef SHAPEC_SIMPLIFY_H
#define SHAPEC_SIMPLIFY_H

#include <shapec/specialize.h>

/* Zeroed, it gives the defaults. */
typedef struct {
    const char *skip;      /* Passes to leave out, separated by commas. May be NULL. */
    bool inline_functions; /* First replace each call of a model's own function by its body. */
    uint64_t largest_fold; /* No fold makes a tensor of more bytes. 0 stands for no limit. */
    /* Called before each pass, with the round counted from 0. May be NULL. */
    void (*announce)(void *user, const char *pass, size_t round);
    void *user;
} shapec_simplify_settings;

/* Describes one of the passes, in their order. False past the last. */
SHAPEC_API bool shapec_simplify_pass_at(size_t index, shapec_graph_pass *pass);

/* Gives the analysis of a simplified copy of the model, to inspect, save, serialize or compare by
 * shapec_specialize_view. It borrows the model, which does not change. Large weights are computed
 * only while they are written. `options` and `settings` may be NULL. Another format than ONNX, or
 * an unknown pass, is SHAPEC_ERR_USAGE. A weight whose data is missing or short is an error. */
SHAPEC_API shapec_status shapec_simplify(const shapec_model *model, const shapec_options *options,
                                         const shapec_simplify_settings *settings,
                                         shapec_analysis **simplified);

#endif
