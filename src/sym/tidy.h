/* A list of conditions in the form that a person would write. */
#ifndef SHAPEC_SYM_TIDY_H
#define SHAPEC_SYM_TIDY_H

#include "sym/expr.h"

typedef struct {
    Expr condition;
    uint32_t origin; /* The position, in the given list, of the condition to blame for it. */
} TidyCondition;

typedef VEC(TidyCondition) TidyConditions;

/* An equivalent list, given the facts in scope, which must not include the conditions themselves.
 * Conjunctions are split, implied conditions dropped, and the rest restated simply:
 * `height % 8 == 0`, `samples >= 400`. Each given condition is meant where the earlier ones hold.
 * The facts are left as they were. */
TidyConditions conditions_tidy(Sym *sym, Arena *arena, const Expr *conditions, size_t count);

#endif
