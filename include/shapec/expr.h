/* Sizes and conditions: integer expressions over symbols. */
#ifndef SHAPEC_EXPR_H
#define SHAPEC_EXPR_H

#include <shapec/context.h>

/* A set of symbols, the facts about them, and their expressions. An analysis has one. */
typedef struct shapec_algebra shapec_algebra;

/* It has a meaning only in the algebra that made it, and lasts as long. Equal handles mean equal
 * values. A condition is an expression whose value is 0 or 1. */
typedef uint32_t shapec_expr;

/* No expression. Also the result of an overflow, a zero divisor or an unknown operand. */
#define SHAPEC_EXPR_UNKNOWN ((shapec_expr)0)

typedef enum {
    SHAPEC_OP_ADD,
    SHAPEC_OP_SUB,
    SHAPEC_OP_MUL,
    SHAPEC_OP_FLOOR_DIV,
    SHAPEC_OP_MOD, /* With the divisor's sign. */
    SHAPEC_OP_MIN,
    SHAPEC_OP_MAX,
    SHAPEC_OP_EQ, /* From here on the result is a condition. */
    SHAPEC_OP_NE,
    SHAPEC_OP_LT,
    SHAPEC_OP_LE,
    SHAPEC_OP_GT,
    SHAPEC_OP_GE,
    SHAPEC_OP_AND,
    SHAPEC_OP_OR,
} shapec_op;

typedef enum { SHAPEC_UNDECIDED, SHAPEC_TRUE, SHAPEC_FALSE } shapec_truth;

typedef struct {
    const char *symbol;
    int64_t value;
} shapec_binding;

SHAPEC_API shapec_status shapec_expr_constant(shapec_algebra *algebra, int64_t value,
                                              shapec_expr *result);
/* A symbol's name, or Python's integer syntax over the symbols that exist. */
SHAPEC_API shapec_status shapec_expr_parse(shapec_algebra *algebra, const char *text,
                                           shapec_expr *result);
SHAPEC_API shapec_status shapec_expr_apply(shapec_algebra *algebra, shapec_op op, shapec_expr a,
                                           shapec_expr b, shapec_expr *result);

SHAPEC_API bool shapec_expr_as_constant(const shapec_algebra *algebra, shapec_expr expr,
                                        int64_t *value);
/* The text lasts as long as the algebra. An unknown expression is "?". */
SHAPEC_API shapec_status shapec_expr_text(shapec_algebra *algebra, shapec_expr expr,
                                          shapec_string *text);
/* The same for a condition: `a == b` and `True`, where a size has `1 if a == b else 0` and `1`. */
SHAPEC_API shapec_status shapec_condition_text(shapec_algebra *algebra, shapec_expr condition,
                                               shapec_string *text);

/* Each symbol of `expr` needs a binding; bindings of other names are ignored. A missing one, an
 * overflow and a zero divisor are SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_expr_evaluate(shapec_algebra *algebra, shapec_expr expr,
                                              const shapec_binding *bindings, size_t count,
                                              int64_t *value);
/* Whether the algebra's facts decide the condition. */
SHAPEC_API shapec_status shapec_condition_prove(shapec_algebra *algebra, shapec_expr condition,
                                                shapec_truth *truth);

#endif
