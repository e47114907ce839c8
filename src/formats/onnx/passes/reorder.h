/* The nodes that can do their work with the axes of their tensors in any order. */
#ifndef SHAPEC_FORMATS_ONNX_PASSES_REORDER_H
#define SHAPEC_FORMATS_ONNX_PASSES_REORDER_H

#include "formats/onnx/passes/structure.h"

bool works_in_any_order(const Rewrite *rewrite, const Node *node);

/* The rest is for such nodes. */

int working_rank(const Rewrite *rewrite, const Node *node);
/* Whether an input must change its order of axes along with the node. A scalar need not. */
bool follows_order(const Rewrite *rewrite, const Node *node, uint32_t index);
/* Whether it is a reduction without `keepdims`, whose result has an order of its own. */
bool drops_axes(const Node *node);
/* What puts the axes that such a reduction leaves back in their order, if `back` does so for its
 * input. */
Permutation order_after_reduction(const Rewrite *rewrite, const Node *node,
                                  const Permutation *back);

/* Adds a node that does the same to `inputs`, which are transposed by `order`. Its `outputs` are
 * transposed likewise, unless it drops axes. */
void add_in_order(Rewrite *rewrite, const Node *node, const ValueId *inputs,
                  const Permutation *order, ValueId *outputs);

/* For estimates: a size that is not constant counts as a typical one. */
double nominal_elements(const Rewrite *rewrite, ValueId id);

#endif
