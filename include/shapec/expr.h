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
    SHAPEC_OP_EQ, /* From here to SHAPEC_OP_OR the result is a condition. */
    SHAPEC_OP_NE,
    SHAPEC_OP_LT,
    SHAPEC_OP_LE,
    SHAPEC_OP_GT,
    SHAPEC_OP_GE,
    SHAPEC_OP_AND,
    SHAPEC_OP_OR,
    /* These do not have two operands, so they are not for shapec_expr_apply. */
    SHAPEC_OP_ISQRT,  /* The square root, rounded down. That of a negative number is 0. */
    SHAPEC_OP_SELECT, /* A condition, the value where it holds, and the value elsewhere. */
    SHAPEC_OP_CONSTANT,
    SHAPEC_OP_SYMBOL,
} shapec_op;

typedef enum { SHAPEC_UNDECIDED, SHAPEC_TRUE, SHAPEC_FALSE } shapec_truth;

typedef struct {
    const char *symbol;
    int64_t value;
} shapec_binding;

enum { SHAPEC_MAX_OPERANDS = 129 };

/* The outermost operation of an expression. */
typedef struct {
    shapec_op op;
    size_t count;
    shapec_expr operands[SHAPEC_MAX_OPERANDS];
} shapec_parts;

SHAPEC_API shapec_status shapec_expr_constant(shapec_algebra *algebra, int64_t value,
                                              shapec_expr *result);
/* A symbol's name, or Python's integer syntax over the symbols that exist. */
SHAPEC_API shapec_status shapec_expr_parse(shapec_algebra *algebra, const char *text,
                                           shapec_expr *result);
SHAPEC_API shapec_status shapec_expr_apply(shapec_algebra *algebra, shapec_op op, shapec_expr a,
                                           shapec_expr b, shapec_expr *result);
/* Any operation on its operands. ADD, MUL, MIN, MAX, AND and OR take one or more. */
SHAPEC_API shapec_status shapec_expr_build(shapec_algebra *algebra, shapec_op op,
                                           const shapec_expr *operands, size_t count,
                                           shapec_expr *result);
/* Replaces each of the symbols by its value, all at once. */
SHAPEC_API shapec_status shapec_expr_substitute(shapec_algebra *algebra, shapec_expr expr,
                                                const shapec_expr *symbols,
                                                const shapec_expr *values, size_t count,
                                                shapec_expr *result);
/* The simplest equal expression under the algebra's facts. */
SHAPEC_API shapec_status shapec_expr_simplify(shapec_algebra *algebra, shapec_expr expr,
                                              shapec_expr *result);

/* The reverse of shapec_expr_build. Operands are those of the normal form, so SUB, LT and GT never
 * appear: `a - b` is the sum of `a` and `-1*b`. A constant or a symbol has none. */
SHAPEC_API shapec_status shapec_expr_parts(shapec_algebra *algebra, shapec_expr expr,
                                           shapec_parts *parts);
/* Writes at most `capacity` of the symbols in `expr`, the oldest first. `*count` is how many there
 * are. The text of a symbol is its name. */
SHAPEC_API shapec_status shapec_expr_symbols(shapec_algebra *algebra, shapec_expr expr,
                                             shapec_expr *symbols, size_t capacity, size_t *count);
/* The tightest limits that can be proved, or INT64_MIN and INT64_MAX where there is none. */
SHAPEC_API shapec_status shapec_expr_range(shapec_algebra *algebra, shapec_expr expr, int64_t *min,
                                           int64_t *max);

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
/* Looks for small sizes that meet the condition and the algebra's facts. They are for the
 * condition's symbols and those that the facts relate to them. At most `capacity` are written, and
 * `*count` is how many there are. The names last as long as the algebra. */
SHAPEC_API shapec_status shapec_condition_example(shapec_algebra *algebra, shapec_expr condition,
                                                  shapec_binding *sizes, size_t capacity,
                                                  size_t *count, bool *found);

#endif
