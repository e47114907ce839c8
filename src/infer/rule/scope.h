/* Facts, conditions and cached results that can be taken back. */
#ifndef SHAPEC_INFER_RULE_SCOPE_H
#define SHAPEC_INFER_RULE_SCOPE_H

#include "infer/rule/ledger.h"
#include "infer/rule/state.h"

typedef struct {
    uint32_t depth, checks, assumptions, magnitudes, covered, counts, stretches, meetings;
    uint32_t visits, cached;
    Position position;
    LedgerMark ledger;
} Scope;

/* What was required and assumed in a scope, in scratch memory. */
typedef struct {
    ConditionVec checks, assumptions;
} Findings;

Scope scope_enter(Walk *walk);
/* Keeps what its blocks saw, and hands its conditions to the caller. */
Findings scope_leave(Walk *walk, Scope scope);
/* As if it had never been entered. Also ends inner scopes that a failure left open. */
void scope_abandon(Walk *walk, Scope scope);

#endif
