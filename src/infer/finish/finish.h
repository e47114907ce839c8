/* From the end of a walk to an analysis. */
#ifndef SHAPEC_INFER_FINISH_FINISH_H
#define SHAPEC_INFER_FINISH_FINISH_H

#include "infer/inputs/inputs.h"

/* The three steps, in order. `general` is the analysis of the same model without pins, whose names
 * are kept. It may be NULL. */
void walk_settle_values(Walk *walk);
void walk_name_symbols(Walk *walk, const Analysis *general);
void walk_settle_conditions(Walk *walk, const Analysis *general);

bool walk_has_unnamed_symbols(Walk *walk);
/* What a symbol of `general` has become in this analysis, or EXPR_UNKNOWN. */
Expr analysis_counterpart(const Analysis *analysis, const Analysis *general, Expr symbol);
void walk_list_symbols(Walk *walk);
/* Applies the options that walk_narrow_inputs set aside. False if there are none. */
bool walk_narrow_results(Walk *walk, const Analysis *general);
void walk_doubt_misled_blocks(Walk *walk);
void walk_shield_from_loader(Walk *walk);

#endif
