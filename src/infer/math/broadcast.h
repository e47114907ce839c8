/* NumPy's broadcasting. Two different symbols are never merged: either may be 1. */
#ifndef SHAPEC_INFER_MATH_BROADCAST_H
#define SHAPEC_INFER_MATH_BROADCAST_H

#include "infer/rule/rule.h"

Expr broadcast_size(Rule *rule, const Expr *a, const Expr *b);
Shape shape_broadcast(Rule *rule, Shape a, Shape b);
/* One way only: `from` may stretch, and `to` may not. */
void shape_require_broadcasts_to(Rule *rule, Shape from, Shape to);

/* A tensor's contents stretched to `to`, in scratch memory. Elements are unknown where it has no
 * contents. NULL unless `to` is small. */
const Element *contents_broadcast(Rule *rule, const Abstract *tensor, Shape to);

#endif
