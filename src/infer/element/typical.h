/* The typical element of an integer or boolean tensor: one expression that covers all of them.
 *
 * It is written over symbols that stand for "some element here", each with bounds. Two tensors that
 * meet in an elementwise operator share such symbols, so `Where(x < 8, x, 8)` is known to be at
 * most 8. An operator that moves elements gives its result new ones. What is proved of the typical
 * element holds for every element; nothing says that a bound is reached.
 *
 * Each function gives EXPR_UNKNOWN unless the walk looks for doubts, and accepts that too. A
 * typical element goes into an abstract value's `typical` or into a doubt, and nowhere else. */
#ifndef SHAPEC_INFER_ELEMENT_TYPICAL_H
#define SHAPEC_INFER_ELEMENT_TYPICAL_H

#include "infer/element/element.h"

/* An input's elements are taken to lie in this range, so that arithmetic on them does not wrap
 * around. A promise that rests on it says so. */
#define MODERATE_ELEMENTS ((Interval){INT32_MIN, INT32_MAX})

/* For an elementwise operator on the tensor, which may also be a scalar. */
Expr typical_of(Rule *rule, const Abstract *tensor);
/* For a result that takes its elements from anywhere in the tensor. */
Expr typical_moved(Rule *rule, const Abstract *tensor);
/* The same, where `positions` says for each axis of the tensor which position an element comes
 * from: a number, something made of typical_place, or EXPR_UNKNOWN. */
Expr typical_picked(Rule *rule, const Abstract *tensor, const Expr *positions);
/* The same for a result that has every element of the tensor. `positions` may be NULL. */
Expr typical_rearranged(Rule *rule, const Abstract *tensor, const Expr *positions);
/* The same where the elements keep their places in the last axes, as far as those keep their sizes.
 */
Expr typical_reshaped(Rule *rule, const Abstract *tensor, Shape shape);
/* An element's position along an axis. Unknown unless that is one of the last, and of fixed size.
 */
Expr typical_place(Rule *rule, Shape shape, int axis);

Expr typical_between(Rule *rule, Expr least, Expr greatest); /* Both must be known. */
/* For a tensor that holds both ends, unless it is empty. */
Expr typical_spanning(Rule *rule, Expr least, Expr greatest);
/* An element that the tensor does hold unless it is empty: the one that stems from an end of such
 * a span. It mentions no typical symbol, so it may go into a requirement. */
Expr typical_witness(Rule *rule, Expr typical, bool is_upper);
Expr typical_either(Rule *rule, Expr a, Expr b);
/* A sum of at most `count` of the tensor's elements, and at least `fewest`. */
Expr typical_sum(Rule *rule, const Abstract *tensor, Expr fewest, Expr count);

/* `dtype` is the operands'. A float is followed only while it rises with one integer. */
Expr typical_unary(Rule *rule, UnaryOp op, const Abstract *a);
Expr typical_binary(Rule *rule, BinaryOp op, const Abstract *a, const Abstract *b);
Expr typical_select(Rule *rule, Expr condition, Expr a, Expr b);
Expr typical_cast(Rule *rule, const Abstract *from, DType to);
Expr typical_logarithm(Rule *rule, const Abstract *a);

/* The input of which it is simply an element, or NO_VALUE. */
ValueId typical_input(const Rule *rule, Expr typical);

#endif
