/* The search for the ranges within which the inputs' elements let the goals hold. */
#ifndef SHAPEC_INFER_DIAGNOSE_ELEMENT_LIMITS_H
#define SHAPEC_INFER_DIAGNOSE_ELEMENT_LIMITS_H

#include "infer/diagnose/goals.h"

/* An input whose elements go through arithmetic before a condition reads them. */
typedef struct {
    ValueId id;
    ElementLimit stated; /* Before the search narrows it. */
    Interval seed;
    VEC(const Goal *) goals;
} Searched;

typedef VEC(Searched) SearchedVec;

/* Both narrow the domain's contents for one input. */
void element_limits_narrow(const Domain *domain, ValueId input, Expr least, Expr greatest);
void element_limits_restrict(const Domain *domain, ValueId input, Interval range);

/* Narrows the inputs that the goals mention to two values each: those of a mask, or else 1 and 2. A
 * promise for fewer would be of no use. The goals must outlive the result. */
SearchedVec element_limits_seed(const Domain *domain, GoalVec goals);
/* Widens each as far as its goals hold. One whose goals do not hold gets its former limits back. */
void element_limits_widen(const Domain *domain, SearchedVec list);

#endif
