/* What a computed tensor keeps of its elements when it cannot list them. */
#ifndef SHAPEC_INFER_MATH_EXTREMES_H
#define SHAPEC_INFER_MATH_EXTREMES_H

#include "infer/rule/rule.h"

/* The tensor does hold both, unless it is empty. Either may be unknown. */
typedef struct {
    Expr least, greatest;
} Extremes;

Extremes extremes_of(Rule *rule, const Abstract *tensor);
/* Records them, unless the type may have wrapped around. */
void extremes_set(Rule *rule, Abstract *draft, Expr least, Expr greatest);

/* Not a shape or a scalar whose elements are all known, since those say more. */
bool result_wants_typical(const Rule *rule, const Abstract *draft);

#endif
