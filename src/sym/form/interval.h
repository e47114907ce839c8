/* Intervals and congruences: what can be said of a value cheaply. */
#ifndef SHAPEC_SYM_FORM_INTERVAL_H
#define SHAPEC_SYM_FORM_INTERVAL_H

#include "base/integer.h"
#include "sym/form/handle.h"

/* Holds any product of two 64-bit integers. Most 32-bit targets have only the newer spelling. */
#ifdef __SIZEOF_INT128__
typedef __int128 Wide;
#else
typedef _BitInt(128) Wide;
#endif

static inline bool wide_fits(Wide value)
{
    return value == (int64_t)value;
}

static inline int64_t wide_clamp(Wide value)
{
    if (wide_fits(value))
        return (int64_t)value;
    return value < 0 ? INT64_MIN : INT64_MAX;
}

static inline Wide wide_abs(Wide value)
{
    return value < 0 ? -value : value;
}

/* In these three, `b` is positive. */
static inline Wide wide_floor_div(Wide a, int64_t b)
{
    if (b == 1)
        return a;
    return wide_fits(a) ? int_floor_div((int64_t)a, b) : a / b - (a % b < 0);
}

static inline Wide wide_ceil_div(Wide a, int64_t b)
{
    return -wide_floor_div(-a, b);
}

static inline int64_t wide_mod(Wide a, int64_t b)
{
    return (int64_t)(a - wide_floor_div(a, b) * b);
}

/* The square root, rounded down; 0 for a negative number. */
int64_t int_root(int64_t value);

static inline Interval interval_at(int64_t value)
{
    return (Interval){value, value};
}

static inline bool interval_is_point(Interval a)
{
    return a.min == a.max && a.min != INT64_MIN && a.max != INT64_MAX;
}

static inline bool interval_is_finite(Interval a)
{
    return a.min != INT64_MIN && a.max != INT64_MAX;
}

static inline bool interval_is_any(Interval a)
{
    return a.min == INT64_MIN && a.max == INT64_MAX;
}

static inline Interval interval_meet(Interval a, Interval b)
{
    return (Interval){int_max(a.min, b.min), int_min(a.max, b.max)};
}

static inline Interval interval_join(Interval a, Interval b)
{
    return (Interval){int_min(a.min, b.min), int_max(a.max, b.max)};
}

static inline int64_t interval_nearest(Interval a, int64_t value)
{
    return int_max(a.min, int_min(value, a.max));
}

static inline Interval interval_shift(Interval a, Wide by)
{
    return (Interval){a.min == INT64_MIN ? INT64_MIN : wide_clamp(a.min + by),
                      a.max == INT64_MAX ? INT64_MAX : wide_clamp(a.max + by)};
}

Interval interval_add(Interval a, Interval b);
Interval interval_mul(Interval a, Interval b);
Interval interval_scale(Interval a, int64_t factor);
/* These two leave out the divisor 0. */
Interval interval_floor_div(Interval a, Interval b);
Interval interval_mod(Interval a, Interval b);
Interval interval_root(Interval a);
/* The integers whose root lies in `a`. */
Interval interval_unroot(Interval a);
/* The integers whose product with `factor`, which is not 0, lies in `a`. */
Interval interval_unscale(Interval a, int64_t factor);

/* The value is `residue` plus a multiple of `modulus`. A constant has modulus 0. */
typedef struct {
    int64_t modulus, residue;
} Congruence;

#define CONGRUENCE_ANY ((Congruence){1, 0})

static inline Congruence congruence_at(int64_t value)
{
    return (Congruence){0, value};
}

/* Whether it tells the remainder by `divisor`. */
static inline bool congruence_fixes(Congruence a, int64_t divisor)
{
    return a.modulus != 1 && a.modulus % divisor == 0;
}

Congruence congruence_add(Congruence a, Congruence b);
Congruence congruence_scale(Congruence a, int64_t factor);
Congruence congruence_mul(Congruence a, Congruence b);
Congruence congruence_join(Congruence a, Congruence b);
/* False if no value meets both. */
bool congruence_meet(Congruence a, Congruence b, Congruence *both);
/* Solves `factor*x` in `a`, whose modulus is not 0, for x. False if there is no solution. */
bool congruence_unscale(Congruence a, int64_t factor, Congruence *x);

typedef struct {
    Interval range;
    Congruence congruence;
} Estimate;

/* Moves the ends inward to values that the congruence allows. The result may be empty. */
Interval interval_align(Interval range, Congruence congruence);

#endif
