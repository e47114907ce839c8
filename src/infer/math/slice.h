/* Ranges, slices, indices and splits along one axis. */
#ifndef SHAPEC_INFER_MATH_SLICE_H
#define SHAPEC_INFER_MATH_SLICE_H

#include "infer/rule/rule.h"

/* len(range(start, limit, step)). Requires that `step` is not 0. */
Expr range_length(Rule *rule, Expr start, Expr limit, Expr step);

typedef enum {
    SLICE_PYTHON,
    /* Going backward, a start before the axis becomes 0, and the greatest int32 or int64 as an end
     * means "to the far end". */
    SLICE_ONNX,
} SliceStyle;

typedef struct {
    Expr first, count;
} SliceRange;

/* Negative ends count from the back, and ends are clamped. Use the extreme int64 values for "from
 * the start" and "to the end". With an unknown argument, `count` is a data symbol up to `size`. */
SliceRange slice_range(Rule *rule, Expr size, Expr start, Expr end, Expr step, SliceStyle style);

/* Requires -size <= index < size, and counts it from the front. */
Expr index_normalize(Rule *rule, Expr index, Expr size);
/* Where `when` holds and the tensor is not empty, requires least <= each element < size. */
void indices_require_within(Rule *rule, const Abstract *indices, Expr least, Expr size, Expr when);

/* Piece `index` when an axis is cut every `piece` elements: short or empty at the end. */
Expr split_piece(Sym *sym, Expr size, Expr piece, Expr index);
/* Requires that no piece is negative, and that they add up to `size`. */
void split_require_sum(Rule *rule, Expr size, Ints pieces);

#endif
