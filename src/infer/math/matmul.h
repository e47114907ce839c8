/* Products of matrices and tensors. */
#ifndef SHAPEC_INFER_MATH_MATMUL_H
#define SHAPEC_INFER_MATH_MATMUL_H

#include "infer/rule/rule.h"

/* NumPy's matmul, after swapping the last two axes of the operands that ask for it. */
Shape shape_matmul(Rule *rule, Shape a, Shape b, bool transpose_a, bool transpose_b);

/* Counts the work of such a product, whose shape is `result`, and of adding a bias to it. */
void matmul_count_work(Rule *rule, Shape a, bool transpose_a, Shape result, bool has_bias);

/* Einstein summation. Sizes with one label broadcast between operands. */
Shape shape_einsum(Rule *rule, Str equation, const Shape *operands, size_t count);
/* Counts its work, with the operands contracted from left to right. */
void einsum_count_work(Rule *rule, Str equation, const Shape *operands, size_t count);

#endif
