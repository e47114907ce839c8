/* The inputs and the sizes that options can name, for the readers of an analysis. */
#ifndef SHAPEC_INFER_INPUTS_SIZES_H
#define SHAPEC_INFER_INPUTS_SIZES_H

#include "infer/result/result.h"

/* An input as its declaration and the options give it, before any condition simplifies it. NULL
 * for a value that was no input during the walk. */
const Abstract *analysis_given_input(const Analysis *analysis, ValueId input);

/* A symbol, or an axis of an input or output: by its declared name, or as `NAME_AXIS`.
 * EXPR_UNKNOWN if nothing is called so. */
Expr analysis_find_size(const Analysis *analysis, Str name);

#endif
