/* Graph passes: what one is, how they run, and those that serve every format. */
#ifndef SHAPEC_PASSES_PASSES_H
#define SHAPEC_PASSES_PASSES_H

#include "passes/rewrite.h"

typedef enum {
    PASS_SPECIALIZE, /* It keeps every bit of the results. Both commands run it. */
    PASS_SIMPLIFY,   /* It may change how results are rounded, or which fusions a runtime finds. */
    PASS_ON_REQUEST,
} PassUse;

struct GraphPass {
    const char *name;    /* "merge-slices" */
    const char *summary; /* "Merge a Slice of a Slice" */
    PassUse use;
    /* One of these two: the whole pass, or what to do at each node of a sweep that does not have
     * NODE_KEEPS_FORM. */
    void (*visit)(Rewrite *rewrite, Node *node);
    void (*run)(Rewrite *rewrite);
};

enum { MOST_ROUNDS = 8 }; /* Of all the passes. Real models settle in two or three. */

/* Runs one pass, and verifies the graph if that changed it. Returns whether it did. */
bool pass_run(Rewrite *rewrite, const GraphPass *pass);
bool pass_run_named(Rewrite *rewrite, const char *name); /* False if the format has no such pass. */
/* Runs the format's passes up to this use, and then `more`, until nothing changes. `more` may be
 * NULL, and NULL ends it. */
void passes_run_all(Rewrite *rewrite, PassUse use, const GraphPass *const *more);

void inline_functions(Rewrite *rewrite);
void prune_branches(Rewrite *rewrite);
void fold_sizes(Rewrite *rewrite);
void merge_duplicates(Rewrite *rewrite);
void remove_dead(Rewrite *rewrite);

/* Fails unless each value is defined once, before its uses and where they can see it. */
void verify_model(const Model *model);

#endif
