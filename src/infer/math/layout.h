/* Adding, dropping and moving axes. Axes may be negative, and are checked. */
#ifndef SHAPEC_INFER_MATH_LAYOUT_H
#define SHAPEC_INFER_MATH_LAYOUT_H

#include "infer/math/concat.h"

typedef uint64_t AxisSet; /* Bit i is axis i. */
#define ALL_AXES UINT64_MAX

AxisSet axis_set(Rule *rule, const int64_t *axes, size_t count, int rank); /* Repeats are fine. */

Shape shape_reduce(Rule *rule, Shape shape, AxisSet axes, bool keep_axes);
/* Requires that the axes have size 1. */
Shape shape_squeeze(Rule *rule, Shape shape, AxisSet axes);
/* Drops those of the axes that have size 1. Where that is undecided the rank varies, so the result
 * is `tensor` with the new shape, a choice of such, or past a few of them of unknown rank. */
const Abstract *tensor_squeeze_ones(Rule *rule, const Abstract *tensor, AxisSet axes);
/* The axes count in the result. */
Shape shape_unsqueeze(Rule *rule, Shape shape, const int64_t *axes, size_t count);
/* A NULL order reverses the axes. */
Shape shape_transpose(Rule *rule, Shape shape, const int64_t *order, size_t count);
/* Two axes: the product of those before `cut` (in -rank..rank), and that of the others. */
Shape shape_fold(Rule *rule, Shape shape, int64_t cut);

#endif
