/* The floats that the elements of an abstract value stand for. */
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

Element real_intern(Pool *pool, Real real);
Element element_of_float(Pool *pool, double value);
bool element_as_float(const Pool *pool, Element element, double *value); /* If it is constant. */

#endif
