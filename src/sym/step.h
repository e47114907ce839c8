/* An expression as arithmetic that a program could do, one operation at a time. */
#ifndef SHAPEC_SYM_STEP_H
#define SHAPEC_SYM_STEP_H

#include "sym/expr.h"

typedef enum {
    STEP_ADD,
    STEP_SUB,
    STEP_MUL,
    STEP_FLOOR_DIV,
    STEP_MOD,
    STEP_MIN,
    STEP_MAX
} StepKind;

typedef struct {
    StepKind kind;
    Expr a, b;
} Step;

/* The last operation. False for a constant, a symbol, a root, a select and a condition. */
bool expr_last_step(Sym *sym, Expr expr, Step *step);

#endif
