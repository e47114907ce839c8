#include "plans/cache.h"

#include "base/hash.h"

static uint32_t evict(PlanCache *cache)
{
    const CachedPlan *entries = cache->entries.items;
    uint32_t oldest = 0;
    for (uint32_t i = 1; i < cache->entries.count; i++)
        if (entries[i].last_use < entries[oldest].last_use)
            oldest = i;
    table_remove(&cache->index, entries[oldest].hash, oldest);
    cache->release(entries[oldest].plan);
    cache->counters.evictions++;
    return oldest;
}

/* Nothing is evicted for a plan that cannot be made. */
static uint32_t add_entry(PlanCache *cache, const ArgumentKey *key, uint64_t hash)
{
    VEC_RESERVE(cache->arena, &cache->entries, cache->entries.count + 1);
    table_reserve(cache->arena, &cache->index, cache->entries.count + 1);
    Plan *plan = cache->make(cache->user, key);
    uint32_t place =
        cache->entries.count < cache->counters.capacity ? cache->entries.count++ : evict(cache);
    cache->entries.items[place] = (CachedPlan){plan, hash, 0};
    cache->counters.size = cache->entries.count;
    table_insert(cache->arena, &cache->index, hash, place);
    return place;
}

static uint32_t find_entry(PlanCache *cache, const ArgumentKey *key)
{
    size_t size = key_size(cache->model);
    uint64_t hash = hash_bytes(key, size);
    uint32_t place;
    for (Probe probe = table_probe(&cache->index, hash); table_next(&probe, &place);) {
        if (memcmp(cache->entries.items[place].plan->key, key, size) == 0) {
            cache->counters.hits++;
            return place;
        }
    }
    cache->counters.misses++;
    return add_entry(cache, key, hash);
}

Plan *plan_cache_get(PlanCache *cache, const ArgumentKey *key)
{
    uint32_t place = find_entry(cache, key);
    cache->entries.items[place].last_use = cache->counters.hits + cache->counters.misses;
    return cache->entries.items[place].plan;
}

void plan_cache_clear(PlanCache *cache)
{
    for (uint32_t i = 0; i < cache->entries.count; i++) {
        table_remove(&cache->index, cache->entries.items[i].hash, i);
        cache->release(cache->entries.items[i].plan);
    }
    cache->counters.size = cache->entries.count = 0;
}
