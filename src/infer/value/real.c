#include "infer/value/real.h"

#include "base/hash.h"
#include <math.h>

Element real_intern(Pool *pool, Real real)
{
    uint64_t key[4];
    memcpy(key, &real.constant, sizeof real.constant);
    key[1] = (uint64_t)real.numerator << 32 | real.denominator;
    key[2] = (uint64_t)real.sources[0] << 32 | real.sources[1];
    key[3] = (uint64_t)real.accuracy << 16 | (uint64_t)real.precision << 8 | real.limit_bits;
    uint64_t hash = hash_mix(hash_mix(hash_mix(key[3], key[0] >> 32 ^ key[0]), key[1]), key[2]);
    uint32_t id;
    for (Probe probe = table_probe(&pool->real_index, hash); table_next(&probe, &id);) {
        const Real *other = &pool->reals.items[id];
        if (other->constant == real.constant &&
            !signbit(other->constant) == !signbit(real.constant) &&
            other->numerator == real.numerator && other->denominator == real.denominator &&
            other->sources[0] == real.sources[0] && other->sources[1] == real.sources[1] &&
            other->accuracy == real.accuracy && other->precision == real.precision &&
            other->limit_bits == real.limit_bits)
            return id + 1;
    }
    VEC_PUSH(pool->arena, &pool->reals, real);
    table_insert(pool->arena, &pool->real_index, hash, pool->reals.count - 1);
    return pool->reals.count;
}

Element element_of_float(Pool *pool, double value)
{
    return isnan(value) ? ELEMENT_UNKNOWN : real_intern(pool, (Real){.constant = value});
}

bool element_as_float(const Pool *pool, Element element, double *value)
{
    if (element == ELEMENT_UNKNOWN || real_of(pool, element).accuracy != REAL_CONSTANT)
        return false;
    *value = real_of(pool, element).constant;
    return true;
}
