/* An analysis, evaluated for one call's sizes and scalars without allocating. */
#ifndef SHAPEC_PASSES_GUARDS_H
#define SHAPEC_PASSES_GUARDS_H

#include "infer/analysis.h"

/* A number that each call gives. */
typedef struct {
    Str input;
    int axis;  /* -1 for the value of a scalar. */
    Str name;  /* Of the symbol that it was declared as, if any. */
    Expr expr; /* What the analysis says that it is. */
} Slot;

typedef struct Guards Guards;

/* Borrows the slots. `options` are those of the analysis. */
Guards *guards_new(const Analysis *analysis, const InferOptions *options, const Slot *slots,
                   size_t count);
/* `numbers` has one for each slot. Fails with ERROR_CONFLICT if they break a condition. */
void guards_check(Guards *guards, const int64_t *numbers);

/* `expr`, or EXPR_UNKNOWN if the slots do not determine it. */
Expr guards_determined(const Guards *guards, Expr expr);
/* Of such an expression, for the numbers last checked. -1 if it has none. */
int64_t guards_size(const Guards *guards, Expr size);

#endif
