/* The graph passes. */
#ifndef SHAPEC_PASSES_PASSES_H
#define SHAPEC_PASSES_PASSES_H

#include "passes/rewrite.h"

void inline_functions(Rewrite *rewrite);
void resolve_inputs(Rewrite *rewrite);
void prune_branches(Rewrite *rewrite);
void remove_no_ops(Rewrite *rewrite);
void fold_sizes(Rewrite *rewrite);
void simplify_reshapes(Rewrite *rewrite);
void rebuild_sizes(Rewrite *rewrite);
void merge_duplicates(Rewrite *rewrite);
void remove_dead(Rewrite *rewrite);

/* Fails unless each value is defined once, before its uses and where they can see it. */
void verify_model(const Model *model);

#endif
