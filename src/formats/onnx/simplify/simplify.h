/* What `simplify` adds to the passes of `specialize`: folding and fusion, which compute on weights
 * and may change how results are rounded. */
#ifndef SHAPEC_FORMATS_ONNX_SIMPLIFY_SIMPLIFY_H
#define SHAPEC_FORMATS_ONNX_SIMPLIFY_SIMPLIFY_H

#include "passes/passes.h"

typedef struct {
    Str skipped; /* Names of passes, between commas or spaces. An unknown one is ERROR_USAGE. */
    bool inlines_functions;
    int64_t largest_fold; /* In bytes. No fold makes a larger tensor. */
    /* Called before each pass, with its name and the round, counted from 0. May be NULL. */
    void (*announce)(void *user, const char *pass, size_t round);
    void *user;
} SimplifySettings;

/* The passes in their order, those shared with `specialize` first. NULL past the last. */
const GraphPass *onnx_simplify_pass_at(size_t index);
/* Fails, naming the weight, if the data of one is missing or too short. */
void onnx_require_weights(const Model *model);
void onnx_simplify(Rewrite *rewrite, const SimplifySettings *settings);

#endif
