/* The search for sizes that are sure to run. */
#ifndef SHAPEC_INFER_DIAGNOSE_ACCEPTED_H
#define SHAPEC_INFER_DIAGNOSE_ACCEPTED_H

#include "infer/diagnose/goals.h"

/* Gives each of the symbols as many sizes as it can, such that the goals hold for any choice from
 * each. Other symbols keep the sizes that the domain gives them. False, with the sizes left free,
 * if it finds none. */
bool accepted_find(const Domain *domain, GoalVec goals, SymbolIdVec symbols);

#endif
