/* A map from borrowed strings to 32-bit values, in order of insertion. Zeroed is empty. */
#ifndef SHAPEC_BASE_STRMAP_H
#define SHAPEC_BASE_STRMAP_H

#include "base/table.h"
#include "base/vec.h"

typedef struct {
    Str key;
    uint32_t value;
} StrMapEntry;

typedef struct {
    VEC(StrMapEntry) entries;
    Table index;
} StrMap;

/* NULL if the key is absent. The pointer lasts until the next strmap_put. */
uint32_t *strmap_find(const StrMap *map, Str key);
/* Adds the key, or replaces its value. */
void strmap_put(Arena *arena, StrMap *map, Str key, uint32_t value);

#endif
