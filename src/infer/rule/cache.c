#include "infer/rule/cache.h"

enum { USUAL_VALUE_COUNT = 3 }; /* Two inputs and an output. */

bool nodes_have_same_keywords(const Node *a, const Node *b)
{
    if (!(a->flags & b->flags & NODE_HAS_KEYWORDS))
        return false;
    for (uint32_t i = 0; i < a->input_count; i++)
        if (!str_equal(((const KeywordNode *)a)->keywords[i],
                       ((const KeywordNode *)b)->keywords[i]))
            return false;
    return true;
}

void cache_reserve(Arena *arena, ResultCache *cache, uint32_t count)
{
    VEC_RESERVE(arena, &cache->entries, count);
    VEC_RESERVE(arena, &cache->values, (size_t)count * USUAL_VALUE_COUNT);
    table_reserve(arena, &cache->index, count);
}

void cache_store(Arena *arena, ResultCache *cache, uint32_t hash, const Node *node,
                 const Abstract *const *inputs, const Abstract *const *outputs)
{
    uint32_t first = cache->values.count;
    VEC_RESERVE(arena, &cache->values, (size_t)first + node->input_count + node->output_count);
    VEC_PUSH(arena, &cache->entries, (CacheEntry){node, hash, first});
    table_insert(arena, &cache->index, hash, cache->entries.count - 1);
    const Abstract **values = cache->values.items + first;
    for (uint32_t i = 0; i < node->input_count; i++)
        *values++ = inputs[i];
    for (uint32_t i = 0; i < node->output_count; i++)
        *values++ = outputs[i];
    cache->values.count += node->input_count + node->output_count;
}

void cache_truncate(ResultCache *cache, uint32_t count)
{
    while (cache->entries.count > count) {
        const CacheEntry *entry = &cache->entries.items[--cache->entries.count];
        table_remove(&cache->index, entry->hash, cache->entries.count);
        cache->values.count = entry->first;
    }
}
