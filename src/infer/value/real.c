#include "infer/value/real.h"

#include "base/hash.h"
#include <math.h>

enum { KEY_WORDS = 5 };

static void key_of(const Real *real, uint64_t *key)
{
    memcpy(key, &real->constant, sizeof real->constant);
    key[1] = (uint64_t)real->numerator << 32 | real->denominator;
    key[2] = (uint64_t)real->sources[0] << 32 | real->sources[1];
    key[3] = (uint64_t)real->divisor << 32 | real->magnitude;
    key[4] = (uint64_t)real->is_scaled << 33 | (uint64_t)real->is_nearest << 32 |
             (uint64_t)real->roundings << 24 | (uint64_t)real->accuracy << 16 |
             (uint64_t)real->precision << 8 | real->limit_bits;
}

Element real_intern(Pool *pool, Real real)
{
    uint64_t key[KEY_WORDS];
    key_of(&real, key);
    uint64_t hash = hash_mix(hash_mix(hash_mix(key[4], key[0] >> 32 ^ key[0]), key[1]), key[2]);
    uint32_t id;
    for (Probe probe = table_probe(&pool->real_index, hash); table_next(&probe, &id);) {
        uint64_t other[KEY_WORDS];
        key_of(&pool->reals.items[id], other);
        if (memcmp(key, other, sizeof key) == 0)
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
