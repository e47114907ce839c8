/* Adding elements at both ends of an axis. A negative amount removes some. */
#ifndef SHAPEC_INFER_MATH_PAD_H
#define SHAPEC_INFER_MATH_PAD_H

#include "infer/rule/rule.h"

/* Requires that no more is removed than the axis has. */
Expr pad_size(Rule *rule, Expr size, Expr before, Expr after);

/* Completes a padded draft, as in contents.h. `before` has the amount in front of each of `axes`,
 * and `value` fills what is added. */
void contents_pad(Rule *rule, Abstract *draft, const Abstract *from, const int *axes, Ints before,
                  Element value);

#endif
