/* A graph's inputs: their values, their axis names, and the options that narrow them. */
#ifndef SHAPEC_INFER_INPUTS_INPUTS_H
#define SHAPEC_INFER_INPUTS_INPUTS_H

#include "infer/inputs/sizes.h"
#include "infer/walk/walk.h"
#include "sym/parse.h"

void walk_bind_inputs(Walk *walk);
void walk_require_constraints(Walk *walk);

/* labels.c */

bool walk_has_related_labels(const Walk *walk);
/* Adds to `assumes` what only the labels state. `separated` is a finished walk of the same model
 * with `separates_axes`, which shows what the graph forces anyway. It may be NULL. */
void walk_assume_labels(Walk *walk, const Walk *separated);

/* narrowing.c. Options are numbered with the dims first, and then the assumptions. */

void walk_narrow_inputs(Walk *walk); /* Applies the options that are about inputs alone. */
Expr option_condition(const Walk *walk, uint32_t index, NameResolver resolve, void *user);
/* Fails with an error of this kind if the condition cannot hold. */
void option_assume(Walk *walk, uint32_t index, Expr condition, ErrorKind kind);
bool options_mention(const InferOptions *options, Str symbol);
/* The axis that is declared with this name, or that it names as `VALUE_AXIS`. Otherwise -1. */
int axis_called(const Value *value, Str name);
void error_list_name(Context *context, uint32_t index, Str name); /* Ends a long list with "...". */

#endif
