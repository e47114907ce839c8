/* How fast a count grows with the sizes. */
#ifndef SHAPEC_COST_GROWTH_H
#define SHAPEC_COST_GROWTH_H

#include "sym/expr.h"

/* The terms of the highest degree, without their factors and their rounding: `batch*seq*seq`.
 * EXPR_ONE if it does not grow, and EXPR_UNKNOWN if that cannot be told. */
Expr expr_growth(Sym *sym, Expr count);

#endif
