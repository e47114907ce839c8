/* The floats that the elements of an abstract value stand for.
 *
 * A float that depends on sizes is a ratio of integer expressions, with a record of how rounding
 * may have moved it. With p bits of precision and a numerator within the recorded limit, all but a
 * REAL_NEAR lie on the same side of every integer as the ratio does. */
#ifndef SHAPEC_INFER_VALUE_REAL_H
#define SHAPEC_INFER_VALUE_REAL_H

#include "infer/value/abstract.h"

typedef enum __attribute__((packed)) {
    REAL_CONSTANT,
    REAL_EXACT,   /* The float is the ratio, whose denominator is a power of two. */
    REAL_ROUNDED, /* Rounded once, so still exact wherever the ratio can be represented. */
    REAL_ROUGH,   /* Rounded twice. Only its floor and ceiling are known. */
    REAL_ABOVE,   /* Perhaps just above the ratio, so only its floor is known. */
    REAL_BELOW,   /* Perhaps just below: only its ceiling. */
    REAL_NEAR,    /* Rounded several times. It may be on either side where the ratio is whole. */
    REAL_ROOT,    /* The rounded square root of the numerator. */
} RealAccuracy;

typedef struct Real {
    double constant;
    Expr numerator, denominator; /* The denominator is positive. */
    Expr divisor; /* If it was divided by a size that may be 0: that size. It holds only above 0. */
    /* The float is within `roundings * 2^-precision * magnitude / denominator` of the ratio. An
     * unknown magnitude stands for |numerator|, which it is unless a sum may have cancelled. */
    Expr magnitude;
    /* It holds where |numerator| <= 2^limit_bits, unless that is 0, and where its sources do. */
    Element sources[2];
    RealAccuracy accuracy;
    uint8_t precision, limit_bits, depth, roundings;
    bool is_nearest; /* No float is nearer to the ratio. */
    bool is_scaled;  /* It is the product of an exact source and a nearest one, in that order. */
} Real;

static inline Real real_of(const Pool *pool, Element element)
{
    return pool->reals.items[element - 1];
}

Element real_intern(Pool *pool, Real real);
Element element_of_float(Pool *pool, double value);
bool element_as_float(const Pool *pool, Element element, double *value); /* If it is constant. */

#endif
