#include "sym/form/interval.h"

Interval interval_add(Interval a, Interval b)
{
    bool no_min = a.min == INT64_MIN || b.min == INT64_MIN;
    bool no_max = a.max == INT64_MAX || b.max == INT64_MAX;
    return (Interval){no_min ? INT64_MIN : wide_clamp((Wide)a.min + b.min),
                      no_max ? INT64_MAX : wide_clamp((Wide)a.max + b.max)};
}

/* A missing limit as 2^63, so that any multiple of it but 0 clamps to a missing limit again. */
static Wide upper_end(Interval a)
{
    return (Wide)a.max + (a.max == INT64_MAX);
}

Interval interval_mul(Interval a, Interval b)
{
    Interval by_min = interval_scale(a, b.min);
    int64_t low = wide_clamp(a.min * upper_end(b));
    int64_t high = wide_clamp(upper_end(a) * upper_end(b));
    return interval_join(by_min, (Interval){int_min(low, high), int_max(low, high)});
}

Interval interval_scale(Interval a, int64_t factor)
{
    int64_t low = wide_clamp((Wide)a.min * factor);
    int64_t high = wide_clamp(upper_end(a) * factor);
    return factor < 0 ? (Interval){high, low} : (Interval){low, high};
}

static Interval divide_by_positive(Interval a, Interval b)
{
    Interval result = a;
    if (a.min != INT64_MIN && a.min >= 0)
        result.min = b.max == INT64_MAX ? 0 : a.min / b.max;
    else if (a.min != INT64_MIN)
        result.min = int_floor_div(a.min, b.min);
    if (a.max < 0)
        result.max = b.max == INT64_MAX ? -1 : int_floor_div(a.max, b.max);
    else if (a.max != INT64_MAX)
        result.max = a.max / b.min;
    return result;
}

static Interval modulo_positive(Interval a, Interval b)
{
    Interval result = {0, b.max == INT64_MAX ? INT64_MAX : b.max - 1};
    if (a.min >= 0)
        result.max = int_min(result.max, a.max);
    return result;
}

static Interval negated_modulo(Interval a, Interval b)
{
    return interval_scale(modulo_positive(a, b), -1);
}

typedef Interval (*ByPositive)(Interval a, Interval b);

/* `if_negative` is given both operands negated. */
static Interval by_sign(Interval a, Interval b, ByPositive if_positive, ByPositive if_negative)
{
    Interval positive = {int_max(b.min, 1), b.max};
    if (b.min >= 0)
        return b.max >= 1 ? if_positive(a, positive) : INTERVAL_ANY;
    Interval negated = interval_scale((Interval){b.min, int_min(b.max, -1)}, -1);
    Interval result = if_negative(interval_scale(a, -1), negated);
    return b.max >= 1 ? interval_join(result, if_positive(a, positive)) : result;
}

Interval interval_floor_div(Interval a, Interval b)
{
    return by_sign(a, b, divide_by_positive, divide_by_positive);
}

Interval interval_mod(Interval a, Interval b)
{
    return by_sign(a, b, modulo_positive, negated_modulo);
}

int64_t int_root(int64_t value)
{
    int64_t root = 0;
    for (int64_t bit = (int64_t)1 << 31; bit; bit >>= 1) {
        int64_t square;
        if (int_mul(root + bit, root + bit, &square) && square <= value)
            root += bit;
    }
    return root;
}

Interval interval_root(Interval a)
{
    return (Interval){int_root(a.min), a.max == INT64_MAX ? INT64_MAX : int_root(a.max)};
}

Interval interval_unroot(Interval a)
{
    Wide next = (Wide)a.max + 1;
    return (Interval){a.min <= 0 ? INT64_MIN : wide_clamp((Wide)a.min * a.min),
                      a.max < 0 ? INT64_MAX : wide_clamp(next * next - 1)};
}

Interval interval_unscale(Interval a, int64_t factor)
{
    if (factor < 0) {
        a = interval_scale(a, -1);
        factor = -factor;
    }
    return (Interval){a.min == INT64_MIN ? INT64_MIN : (int64_t)wide_ceil_div(a.min, factor),
                      a.max == INT64_MAX ? INT64_MAX : int_floor_div(a.max, factor)};
}

static Wide wide_gcd(Wide a, Wide b)
{
    a = wide_abs(a);
    b = wide_abs(b);
    while (b && !(wide_fits(a) && wide_fits(b))) {
        Wide remainder = a % b;
        a = b;
        b = remainder;
    }
    return b ? int_gcd((int64_t)a, (int64_t)b) : a;
}

static Congruence congruence_of(Wide modulus, Wide residue)
{
    if (modulus == 0 && wide_fits(residue))
        return congruence_at((int64_t)residue);
    if (modulus <= 1 || !wide_fits(modulus))
        return CONGRUENCE_ANY;
    return (Congruence){(int64_t)modulus, wide_mod(residue, (int64_t)modulus)};
}

Congruence congruence_add(Congruence a, Congruence b)
{
    if (a.modulus == 1 || b.modulus == 1)
        return CONGRUENCE_ANY;
    return congruence_of(int_gcd(a.modulus, b.modulus), (Wide)a.residue + b.residue);
}

Congruence congruence_scale(Congruence a, int64_t factor)
{
    return congruence_of(wide_abs((Wide)a.modulus * factor), (Wide)a.residue * factor);
}

Congruence congruence_mul(Congruence a, Congruence b)
{
    if (a.modulus == 0 || b.modulus == 0)
        return a.modulus ? congruence_scale(a, b.residue) : congruence_scale(b, a.residue);
    Wide cross = wide_gcd((Wide)a.modulus * b.residue, (Wide)b.modulus * a.residue);
    return congruence_of(wide_gcd((Wide)a.modulus * b.modulus, cross), (Wide)a.residue * b.residue);
}

Congruence congruence_join(Congruence a, Congruence b)
{
    Wide modulus = wide_gcd(int_gcd(a.modulus, b.modulus), (Wide)a.residue - b.residue);
    return congruence_of(modulus, a.residue);
}

/* The x with a*x == 1 modulo `modulus`, for coprime arguments. */
static int64_t inverse(int64_t a, int64_t modulus)
{
    int64_t x = 1;
    int64_t next_x = 0;
    for (int64_t b = modulus; b;) {
        int64_t quotient = a / b;
        int64_t remainder = a % b;
        int64_t later_x = x - quotient * next_x;
        a = b;
        b = remainder;
        x = next_x;
        next_x = later_x;
    }
    return x;
}

bool congruence_unscale(Congruence a, int64_t factor, Congruence *x)
{
    factor = int_floor_mod(factor, a.modulus);
    int64_t common = int_gcd(factor, a.modulus);
    if (a.residue % common != 0)
        return false;
    int64_t modulus = a.modulus / common;
    *x = congruence_of(modulus, (Wide)(a.residue / common) * inverse(factor / common, modulus));
    return true;
}

bool congruence_meet(Congruence a, Congruence b, Congruence *both)
{
    if (a.modulus == 1 || b.modulus == 0) {
        Congruence other = a;
        a = b;
        b = other;
    }
    *both = a;
    if (b.modulus == 1)
        return true;
    if (b.modulus == 0)
        return a.residue == b.residue;
    Congruence gap = {b.modulus, wide_mod((Wide)b.residue - a.residue, b.modulus)};
    Congruence steps;
    if (!congruence_unscale(gap, a.modulus, &steps))
        return false;
    Wide modulus = (Wide)a.modulus * steps.modulus;
    if (wide_fits(modulus))
        *both = congruence_of(modulus, a.residue + (Wide)a.modulus * steps.residue);
    return true;
}

Interval interval_align(Interval range, Congruence congruence)
{
    int64_t modulus = congruence.modulus;
    Wide residue = congruence.residue;
    if (modulus == 0)
        return interval_meet(range, interval_at(congruence.residue));
    if (modulus > 1 && range.min != INT64_MIN)
        range.min = wide_clamp((Wide)range.min + wide_mod(residue - range.min, modulus));
    if (modulus > 1 && range.max != INT64_MAX)
        range.max = wide_clamp((Wide)range.max - wide_mod(range.max - residue, modulus));
    return range;
}
