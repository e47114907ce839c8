/* The float elements behind infer/element.h.
 *
 * A float that depends on sizes is a ratio. With p bits of precision, and a numerator within the
 * limit that the real records, the float lies on the same side of every integer as the ratio. */
#ifndef SHAPEC_INFER_REAL_H
#define SHAPEC_INFER_REAL_H

#include "infer/element.h"

typedef enum __attribute__((packed)) {
    REAL_CONSTANT,
    REAL_EXACT,   /* The float is the ratio, whose denominator is a power of two. */
    REAL_ROUNDED, /* Rounded once, so still exact wherever the ratio can be represented. */
    REAL_ROUGH,   /* Rounded twice. Only its floor and ceiling are known. */
    REAL_ABOVE,   /* Perhaps just above the ratio, so only its floor is known. */
    REAL_BELOW,   /* Perhaps just below: only its ceiling. */
} RealAccuracy;

typedef struct Real {
    double constant;
    Expr numerator, denominator; /* The denominator is positive. */
    /* It holds where |numerator| <= 2^limit_bits, and likewise for the reals it was made from. */
    Element sources[2];
    RealAccuracy accuracy;
    uint8_t precision, limit_bits, depth;
} Real;

static inline Real real_of(const Pool *pool, Element element)
{
    return pool->reals.items[element - 1];
}

/* Operands are known. `dtype` is the float type of the computation. */
Element real_from_integer(Rule *rule, Expr integer, DType dtype);
Element real_convert(Rule *rule, Element element, DType dtype);
Element real_unary(Rule *rule, UnaryOp op, DType dtype, Element element);
Element real_binary(Rule *rule, BinaryOp op, DType dtype, Element a, Element b);
Expr real_to_integer(Rule *rule, Element element); /* Toward zero. */

/* The same operations on constants, rounded to `dtype`. NaN where runtimes may differ. */
double float_round(double value, DType dtype);
double float_unary(UnaryOp op, DType dtype, double a);
double float_binary(BinaryOp op, DType dtype, double a, double b);

#endif
