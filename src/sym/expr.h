/* Integer expressions over symbols, in a hash-consed normal form. A condition is an expression
 * whose value is 0 or 1. */
#ifndef SHAPEC_SYM_EXPR_H
#define SHAPEC_SYM_EXPR_H

#include "sym/build/build.h"
#include "sym/form/handle.h"
#include "sym/range/range.h"

#endif
