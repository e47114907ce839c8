/* Joining tensors along an axis, which may be negative and is checked. */
#ifndef SHAPEC_INFER_MATH_CONCAT_H
#define SHAPEC_INFER_MATH_CONCAT_H

#include "infer/rule/rule.h"

/* The other axes must agree. An error names both operands. */
Shape shape_concat(Rule *rule, const Shape *shapes, size_t count, int64_t axis);
Shape shape_stack(Rule *rule, const Shape *shapes, size_t count, int64_t axis);
/* Either of the two for a list value, also one of symbolic length. Gives the items' type too. */
Abstract list_join(Rule *rule, const Abstract *list, int64_t axis, bool stack);

#endif
