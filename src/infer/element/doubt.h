/* Failures that `requires` cannot state.
 *
 * A requirement is necessary: a run that breaks it fails. A doubt is its counterpart, and gives
 * what is sufficient. `check` promises a run only when no doubt is left. */
#ifndef SHAPEC_INFER_ELEMENT_DOUBT_H
#define SHAPEC_INFER_ELEMENT_DOUBT_H

#include "infer/rule/rule.h"

/* Whether anyone is asking. Otherwise the functions below do nothing. */
bool rule_finds_doubts(const Rule *rule);
/* The node may fail. `reason` is a clause: "the pads depend on data". */
void rule_doubt(Rule *rule, const char *reason);
/* The same, but not where `is_safe` holds, which may be unknown or mention typical elements. */
void rule_doubt_unless(Rule *rule, Expr is_safe, const char *reason);
/* The same, but not where `is_exempt` holds or least <= element <= greatest. `element` is a typical
 * element (infer/element/typical.h). */
void rule_doubt_outside(Rule *rule, Expr element, Expr least, Expr greatest, Expr is_exempt,
                        const char *reason);

/* It may fail if an axis of the input, from `first_axis` on, is empty. The driver says so of every
 * axis, unless the operator's properties have `states_failures`. */
void rule_doubt_if_empty(Rule *rule, const Abstract *tensor, int first_axis);

#endif
