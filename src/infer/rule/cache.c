#include "infer/rule/cache.h"

#include "base/hash.h"

bool cache_key(const Node *node, const Abstract *const *inputs, uint32_t *hash)
{
    if (!node->input_count || (node->flags & (NODE_HAS_BLOCKS | NODE_HAS_REFERENCES)))
        return false;
    uint64_t key = hash_mix(node->op->id, (uint64_t)node->output_count << 32);
    for (uint32_t i = 0; i < node->input_count; i++)
        key = hash_mix(key, (uintptr_t)inputs[i]);
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        if (node->attributes[i].value.kind == LITERAL_TENSOR)
            return false;
        key = hash_mix(key, literal_hash(&node->attributes[i].value));
    }
    *hash = (uint32_t)key;
    return true;
}

static bool same_keywords(const Node *a, const Node *b)
{
    if (!(a->flags & b->flags & NODE_HAS_KEYWORDS))
        return !((a->flags | b->flags) & NODE_HAS_KEYWORDS);
    for (uint32_t i = 0; i < a->input_count; i++)
        if (!str_equal(((const KeywordNode *)a)->keywords[i],
                       ((const KeywordNode *)b)->keywords[i]))
            return false;
    return true;
}

static bool same_operation(const Node *a, const Node *b)
{
    if (a->op != b->op || a->input_count != b->input_count || a->output_count != b->output_count ||
        a->attribute_count != b->attribute_count)
        return false;
    for (uint32_t i = 0; i < a->attribute_count; i++)
        if (!str_equal(a->attributes[i].name, b->attributes[i].name) ||
            !literal_equal(&a->attributes[i].value, &b->attributes[i].value))
            return false;
    for (uint32_t i = 0; i < a->output_count; i++)
        if ((a->outputs[i] == NO_VALUE) != (b->outputs[i] == NO_VALUE))
            return false;
    return same_keywords(a, b);
}

const Abstract *const *cache_find(const ResultCache *cache, uint32_t hash, const Node *node,
                                  const Abstract *const *inputs)
{
    uint32_t id;
    for (Probe probe = table_probe(&cache->index, hash); table_next(&probe, &id);) {
        const CacheEntry *entry = &cache->entries.items[id];
        if (!same_operation(entry->node, node))
            continue;
        const Abstract *const *values = &cache->values.items[entry->first];
        uint32_t equal = 0;
        while (equal < node->input_count && values[equal] == inputs[equal])
            equal++;
        if (equal == node->input_count)
            return values + equal;
    }
    return NULL;
}

void cache_store(Arena *arena, ResultCache *cache, uint32_t hash, const Node *node,
                 const Abstract *const *inputs, const Abstract *const *outputs)
{
    VEC_PUSH(arena, &cache->entries, (CacheEntry){node, hash, cache->values.count});
    table_insert(arena, &cache->index, hash, cache->entries.count - 1);
    for (uint32_t i = 0; i < node->input_count; i++)
        VEC_PUSH(arena, &cache->values, inputs[i]);
    for (uint32_t i = 0; i < node->output_count; i++)
        VEC_PUSH(arena, &cache->values, outputs[i]);
}

void cache_truncate(ResultCache *cache, uint32_t count)
{
    while (cache->entries.count > count) {
        const CacheEntry *entry = &cache->entries.items[--cache->entries.count];
        table_remove(&cache->index, entry->hash, cache->entries.count);
        cache->values.count = entry->first;
    }
}
