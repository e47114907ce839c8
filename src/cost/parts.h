/* The steps of cost_find. Each fills its part of the cost. */
#ifndef SHAPEC_COST_PARTS_H
#define SHAPEC_COST_PARTS_H

#include "cost/cost.h"
#include "cost/samples.h"

void cost_tally_work(Arena *arena, Cost *cost, const Samples *samples);
void cost_find_peak(Arena *arena, Cost *cost, const Samples *samples);

/* The sum of known amounts. `what` names it, for the error if it has no expression. */
Expr cost_sum(const Cost *cost, const Expr *amounts, size_t count, const char *what);
_Noreturn void cost_fail_on_size(const Cost *cost, const char *what);

#endif
