/* Hashes for tables. */
#ifndef SHAPEC_BASE_HASH_H
#define SHAPEC_BASE_HASH_H

#include "base/str.h"

#include <stdint.h>

uint64_t hash_bytes(const void *data, size_t size);

static inline uint64_t hash_str(Str str)
{
    return hash_bytes(str.data, str.size);
}

/* Folds one more word into a hash. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 32);
}

#endif
