/* Arithmetic on the elements of small tensors and on scalars, as a runtime would do it.
 *
 * A result that cannot be told is ELEMENT_UNKNOWN. A float is a constant, or a ratio of sizes with
 * a record of how it was rounded; it becomes an integer again only where that provably agrees with
 * the float computation, up to a size that goes to `assumes`. */
#ifndef SHAPEC_INFER_ELEMENT_ELEMENT_H
#define SHAPEC_INFER_ELEMENT_ELEMENT_H

#include "infer/rule/rule.h"
#include "infer/value/real.h"

typedef enum {
    UNARY_NEG,
    UNARY_ABS,
    UNARY_NOT,
    UNARY_SIGN,
    UNARY_FLOOR,
    UNARY_CEIL,
    UNARY_TRUNC,
    UNARY_ROUND, /* Halves go to the even neighbour. */
    UNARY_SQRT,
    UNARY_RECIPROCAL,
} UnaryOp;

typedef enum {
    BINARY_ADD,
    BINARY_SUB,
    BINARY_MUL,
    BINARY_DIV, /* Integers round toward zero. */
    BINARY_FLOOR_DIV,
    BINARY_MOD,  /* With the divisor's sign. */
    BINARY_FMOD, /* With the dividend's sign. */
    BINARY_POW,
    BINARY_MIN,
    BINARY_MAX,
    BINARY_AND, /* These three are bitwise on integers. */
    BINARY_OR,
    BINARY_XOR,
    BINARY_EQ, /* From here on the result is a boolean. */
    BINARY_NE,
    BINARY_LT,
    BINARY_LE,
    BINARY_GT,
    BINARY_GE,
} BinaryOp;

/* Whether its elements are expressions. */
static inline bool dtype_is_integral(DType dtype)
{
    return dtype == DTYPE_BOOL || dtype_family(dtype) == FAMILY_INTEGER;
}

/* `dtype` is the operands'. */
Element element_unary(Rule *rule, UnaryOp op, DType dtype, Element a);
Element element_binary(Rule *rule, BinaryOp op, DType dtype, Element a, Element b);
Element element_select(Rule *rule, DType dtype, Expr condition, Element a, Element b);
Element element_cast(Rule *rule, Element element, DType from, DType to);

/* floor(size * scale), computed in the float type `dtype`, to which `scale` belongs. Where that has
 * no exact form the result is a fresh symbol, with bounds if `scale` is constant. */
Expr element_scale_size(Rule *rule, Expr size, Element scale, DType dtype);

#endif
