/* Reads and adds the nodes that only rearrange elements, in whichever way an operator set spells
 * them. */
#ifndef SHAPEC_FORMATS_ONNX_PASSES_STRUCTURE_H
#define SHAPEC_FORMATS_ONNX_PASSES_STRUCTURE_H

#include "formats/onnx/passes/editor.h"

/* Whether the value is a tensor of known rank, of a type that every such operator takes. Sizes are
 * left to their own passes. */
bool onnx_is_movable(const Rewrite *rewrite, ValueId id);
/* Whether the node, which may be NULL, is one of these operators, need not keep its form, and has a
 * first input and a first output that are movable. */
bool onnx_can_rearrange(const Rewrite *rewrite, const Node *node, const char *names);

#define ONNX_RESHAPES "Reshape|Unsqueeze|Squeeze|Flatten"
#define ONNX_REDUCTIONS                                                                            \
    "ReduceMean|ReduceSum|ReduceMax|ReduceMin|ReduceProd|ReduceL1|ReduceL2|ReduceSumSquare"

/* Counted from the front. -1 if it is out of range. */
static inline int onnx_axis(int64_t axis, int rank)
{
    return axis < -rank || axis >= rank ? -1 : (int)(axis < 0 ? axis + rank : axis);
}

/* Axis `i` of the result is axis `axes[i]` of the operand. */
typedef struct {
    int rank;
    int64_t axes[LIMIT_RANK];
} Permutation;

/* False unless the node is a Transpose that can be rearranged. */
bool onnx_permutation(const Rewrite *rewrite, const Node *node, Permutation *permutation);
Permutation permutation_inverse(const Permutation *permutation);
Permutation permutation_then(const Permutation *first, const Permutation *second);
bool permutation_is_identity(const Permutation *permutation);

/* Each of these adds at most one node. The Transpose of a Transpose starts from the first's input.
 */
ValueId onnx_add_transpose(Rewrite *rewrite, ValueId data, const Permutation *permutation);
/* NO_VALUE if the shape would have to be computed. `like` may be NULL, or a node whose result has
 * that shape, and whose target may then serve. */
ValueId onnx_add_reshape(Rewrite *rewrite, ValueId data, Shape shape, const Node *like);

/* What a Slice with constant arguments does to each axis. The step is 0 where it does nothing. */
typedef struct {
    int rank;
    int64_t starts[LIMIT_RANK], ends[LIMIT_RANK], steps[LIMIT_RANK];
} Slicing;

bool onnx_slicing(const Rewrite *rewrite, const Node *node, Slicing *slicing);
ValueId onnx_add_slice(Rewrite *rewrite, ValueId data, const Slicing *slicing);

/* The constant amounts of a Pad: first before each axis, then after each. */
bool onnx_pads(const Rewrite *rewrite, const Node *node, int64_t pads[2 * LIMIT_RANK]);
/* A Pad with the mode and the value of `like`. */
ValueId onnx_add_pad(Rewrite *rewrite, ValueId data, const int64_t *pads, const Node *like);

Node *onnx_add_split(Rewrite *rewrite, ValueId data, int axis, const int64_t *sizes, size_t count);

#endif
