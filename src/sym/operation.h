/* An expression taken apart: its outermost operation, and the operands of that. */
#ifndef SHAPEC_SYM_OPERATION_H
#define SHAPEC_SYM_OPERATION_H

#include "sym/expr.h"

typedef enum {
    OPERATION_CONSTANT,
    OPERATION_SYMBOL,
    OPERATION_ADD,
    OPERATION_MUL,
    OPERATION_FLOOR_DIV,
    OPERATION_MOD,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_ISQRT,
    OPERATION_SELECT, /* The condition, the value where it holds, and the value elsewhere. */
    OPERATION_EQ,
    OPERATION_NE,
    OPERATION_LE,
    OPERATION_GE,
    OPERATION_AND,
    OPERATION_OR,
} OperationKind;

enum { OPERATION_MAX_OPERANDS = 129 };

typedef struct {
    OperationKind kind;
    size_t count;
    Expr operands[OPERATION_MAX_OPERANDS];
} Operation;

/* `expr` is not EXPR_UNKNOWN. Taking the operands apart in turn ends at constants and symbols. */
Operation expr_operation(Sym *sym, Expr expr);

#endif
