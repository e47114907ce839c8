/* Builds nodes that compute sizes, from what a sweep has remembered. */
#ifndef SHAPEC_FORMATS_ONNX_PASSES_SIZES_H
#define SHAPEC_FORMATS_ONNX_PASSES_SIZES_H

#include "passes/rewrite.h"

/* Lets later nodes read sizes from this value's shape. */
void sizes_offer_shape(Rewrite *rewrite, ValueId id);

/* A value with these contents, in at most `budget` new nodes. Else NO_VALUE, with nothing changed.
 * `known` is an int64 tensor of rank 0 or 1 whose elements are all known. */
ValueId sizes_build(Rewrite *rewrite, const Abstract *known, int budget);

#endif
