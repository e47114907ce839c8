/* What ONNX's part of the passes shares. */
#ifndef SHAPEC_FORMATS_ONNX_PASSES_EDITOR_H
#define SHAPEC_FORMATS_ONNX_PASSES_EDITOR_H

#include "passes/rewrite.h"

/* Whether the node is this standard operator, and its attributes are its own. */
bool onnx_node_is(const Node *node, const char *name);
/* The version of the standard operators that new nodes use. */
int64_t onnx_opset(const Rewrite *rewrite);
const Op *onnx_op(Rewrite *rewrite, const char *name);

/* A new int64 constant of rank 0 or 1. */
ValueId onnx_add_ints(Rewrite *rewrite, const int64_t *values, size_t count, int rank);
/* Makes the node another operator, on `data` and perhaps a second input, without attributes. */
void onnx_convert(Rewrite *rewrite, Node *node, const char *name, ValueId data, ValueId second);
/* The same for Squeeze and Unsqueeze, which take their axes as the operator set wants them. */
void onnx_convert_with_axes(Rewrite *rewrite, Node *node, const char *name, ValueId data,
                            const int64_t *axes, size_t count);

ValueId onnx_same_as(Rewrite *rewrite, const Node *node);
void onnx_simplify_reshapes(Rewrite *rewrite);
void onnx_rebuild_sizes(Rewrite *rewrite);
void onnx_make_names_unique(Rewrite *rewrite);

#endif
