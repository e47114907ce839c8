#include "base/strmap.h"

#include "base/hash.h"

static uint32_t *find_hashed(const StrMap *map, Str key, uint64_t hash)
{
    uint32_t id;
    for (Probe probe = table_probe(&map->index, hash); table_next(&probe, &id);)
        if (str_equal(map->entries.items[id].key, key))
            return &map->entries.items[id].value;
    return NULL;
}

uint32_t *strmap_find(const StrMap *map, Str key)
{
    return find_hashed(map, key, hash_str(key));
}

void strmap_put(Arena *arena, StrMap *map, Str key, uint32_t value)
{
    uint64_t hash = hash_str(key);
    uint32_t *found = find_hashed(map, key, hash);
    if (found) {
        *found = value;
        return;
    }
    table_reserve(arena, &map->index, (size_t)map->entries.count + 1);
    VEC_PUSH(arena, &map->entries, (StrMapEntry){key, value});
    table_insert(arena, &map->index, hash, map->entries.count - 1);
}
