/* What ONNX's passes share. */
#ifndef SHAPEC_FORMATS_ONNX_PASSES_EDITOR_H
#define SHAPEC_FORMATS_ONNX_PASSES_EDITOR_H

#include "base/limits.h"
#include "formats/onnx/passes/table.h"
#include "passes/pattern.h"

/* The version of the standard operators that new nodes use. */
static inline int64_t onnx_opset(const Rewrite *rewrite)
{
    return rewrite->copy_op->version;
}

const Op *onnx_op(Rewrite *rewrite, const char *name);

/* `ONNX_ADD(rewrite, "Concat", INPUTS(a, b), ATTRIBUTES(int_attribute("axis", 0)))` */
#define ONNX_ADD(rewrite, name, ...)                                                               \
    rewrite_add(rewrite, (NodeDraft){onnx_op(rewrite, name), __VA_ARGS__})
#define ONNX_CHANGE(rewrite, node, name, ...)                                                      \
    rewrite_change(rewrite, node, (NodeDraft){onnx_op(rewrite, name), __VA_ARGS__})

/* A new int64 constant of rank 0 or 1. */
ValueId onnx_add_ints(Rewrite *rewrite, const int64_t *values, size_t count, int rank);

/* Squeeze, Unsqueeze and the reductions take their axes as an attribute or as an input, by operator
 * set. This gives them as they are written, and how many: 0 for none, -1 if they are not constant.
 */
int onnx_axes(const Rewrite *rewrite, const Node *node, int64_t axes[LIMIT_RANK]);
/* A node of such an operator. Its arrays are in the rewrite's arena. */
NodeDraft onnx_with_axes(Rewrite *rewrite, const char *name, ValueId data, const int64_t *axes,
                         size_t count);
ValueId onnx_add_with_axes(Rewrite *rewrite, const char *name, ValueId data, const int64_t *axes,
                           size_t count);

/* Whether the node is a Dropout that is not in training mode, and so only copies. */
bool onnx_is_idle_dropout(const Rewrite *rewrite, const Node *node);

/* The input that the node's first output provably is, or NO_VALUE. */
ValueId onnx_same_as(const Rewrite *rewrite, const Node *node);

/* Whether a node computes the value, and only its shape is read. */
bool onnx_is_only_measured(const Rewrite *rewrite, ValueId id);
bool onnx_is_external(const Tensor *tensor); /* Accepts NULL. */

void onnx_make_names_unique(Rewrite *rewrite);

#endif
