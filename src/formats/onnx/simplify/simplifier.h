/* What the passes of `simplify` share. */
#ifndef SHAPEC_FORMATS_ONNX_SIMPLIFY_SIMPLIFIER_H
#define SHAPEC_FORMATS_ONNX_SIMPLIFY_SIMPLIFIER_H

#include "evaluate/evaluate.h"
#include "formats/onnx/passes/structure.h"

/* A tensor of up to this many bytes may be copied or spelt out: it weighs about as much as the few
 * nodes that this saves. */
enum { NEGLIGIBLE_BYTES = 1 << 10 };

/* Hashes of a weight's first elements and of all of them. 0 until they are needed. */
typedef struct {
    uint64_t start, whole;
} Fingerprint;

/* The rewrite's `user`. */
typedef struct {
    Evaluator evaluator;
    int64_t largest_fold;
    int64_t spare_bytes;           /* By how much folds may still grow the model. */
    VEC(bool) is_stepped;          /* By ValueId. See feeds_step. */
    VEC(Fingerprint) fingerprints; /* By ValueId. */
} Simplifier;

static inline Evaluator *evaluator_of(const Rewrite *rewrite)
{
    return &((Simplifier *)rewrite->user)->evaluator;
}

static inline DType dtype_of(const Rewrite *rewrite, ValueId id)
{
    return rewrite_known(rewrite, id)->dtype;
}

/* The tensor that a value always is, if it can be computed with. Else NULL. */
const Tensor *weight_of(const Rewrite *rewrite, ValueId id);
/* Whether the value is a weight of one element, in any rank. */
bool weight_number(const Rewrite *rewrite, ValueId id, double *number);
/* Whether a changed copy can take the weight's place in one node without growing the model. */
bool weight_is_untied(const Rewrite *rewrite, ValueId id);
/* The one value of a tensor that a ConstantOfShape fills, as a scalar. NULL for any other. */
const Tensor *fill_of(const Rewrite *rewrite, const Node *node);
/* A new constant that is named after another value. NO_VALUE for NULL. */
ValueId add_weight(Rewrite *rewrite, ValueId namesake, const Tensor *tensor);
/* A new scalar of another value's type. */
ValueId add_number(Rewrite *rewrite, ValueId like, double number);
/* The size of an axis if it is a number, and otherwise -1. A negative axis counts from the back. */
int64_t fixed_size(const Rewrite *rewrite, ValueId id, int axis);
/* All of them, in `storage`. The rank is unknown unless each is a number. */
Sizes fixed_sizes(const Rewrite *rewrite, ValueId id, int64_t *storage);
/* Whether the value is of a float type in which ONNX Runtime runs fused operators. */
bool is_usual_float(const Rewrite *rewrite, ValueId id);
/* Whether the node is an Add that a normalization reads. ONNX Runtime fuses the two only if the
 * Add's operands have the same three axes. */
bool is_normalized_sum(const Rewrite *rewrite, const Node *node);
/* Whether the value is the last step but one of a normalization or an activation that runtimes
 * recognize. The constant factor or term that comes next must then stay as it is. */
bool may_end_runtime_fusion(const Rewrite *rewrite, ValueId id);

/* A step is an operator such as Floor, a comparison or a cast to integers, which can turn a change
 * in the last bit into a large one. This finds the values that reach one through elementwise
 * arithmetic, and so must keep their bits. */
void find_stepped_values(Rewrite *rewrite);
bool feeds_step(const Rewrite *rewrite, ValueId id);

/* Whether the node is a MatMul or a Gemm on floats that are not quantized. Runtimes find quantized
 * products by the nodes around them, so those keep their form. */
bool is_plain_product(const Rewrite *rewrite, const Node *node);
/* Makes a MatMul of two matrices a Gemm without a bias, if the operator set has that form. */
bool matmul_to_gemm(Rewrite *rewrite, Node *node);

/* Whether the graph has attention in a form that ONNX Runtime may fuse. It finds that by a MatMul
 * and an Add for each projection, so those must then stay as they are. */
bool may_have_fused_attention(const Rewrite *rewrite);

/* The passes. */
void hoist_constant(Rewrite *rewrite, Node *node);
void fold_constants(Rewrite *rewrite);
void fold_fill(Rewrite *rewrite, Node *node);
void merge_weights(Rewrite *rewrite);
void remove_neutral(Rewrite *rewrite, Node *node);
void remove_broadcast(Rewrite *rewrite, Node *node);
void merge_pair(Rewrite *rewrite, Node *node);
void simplify_indexing(Rewrite *rewrite, Node *node);
void merge_arithmetic(Rewrite *rewrite, Node *node);
void fuse_activation(Rewrite *rewrite, Node *node);
void fuse_clips(Rewrite *rewrite, Node *node);
void fuse_normalization(Rewrite *rewrite, Node *node);
void fuse_batch_normalization(Rewrite *rewrite, Node *node);
void fuse_scale_and_bias(Rewrite *rewrite, Node *node);
void fuse_padding(Rewrite *rewrite, Node *node);
void fuse_gemm(Rewrite *rewrite, Node *node);
void merge_projections(Rewrite *rewrite);
void flatten_stacks(Rewrite *rewrite);

#endif
