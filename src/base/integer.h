/* 64-bit arithmetic as sizes need it: checked, and dividing like Python. */
#ifndef SHAPEC_BASE_INTEGER_H
#define SHAPEC_BASE_INTEGER_H

#include <stdbool.h>
#include <stdint.h>

/* Each returns false on overflow. */
static inline bool int_add(int64_t a, int64_t b, int64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool int_sub(int64_t a, int64_t b, int64_t *difference)
{
    return !__builtin_sub_overflow(a, b, difference);
}

static inline bool int_mul(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

/* `b` is not 0, and not -1 with the least `a`. */
static inline int64_t int_floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* `b` is not 0. The result has the sign of `b`. */
static inline int64_t int_floor_mod(int64_t a, int64_t b)
{
    int64_t remainder = b == -1 ? 0 : a % b;
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static inline int64_t int_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t int_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Neither argument is the least integer. */
static inline int64_t int_gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a < 0 ? -a : a;
}

#endif
