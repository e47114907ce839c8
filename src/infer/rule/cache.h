/* Results of rules, by operator, attributes and abstract inputs. Layers repeat, so most nodes hit.
 * Attributes count as the same only where nodes share them, as the ONNX reader arranges.
 *
 * A hit needs no replay: the conditions of the first node are still facts, because entries end
 * with the scope that they were made in. Results with new symbols are not stored, so each node gets
 * its own. */
#ifndef SHAPEC_INFER_RULE_CACHE_H
#define SHAPEC_INFER_RULE_CACHE_H

#include "base/hash.h"
#include "infer/result/result.h"

typedef struct {
    const Node *node;
    uint32_t hash;
    uint32_t first; /* Of its inputs, then its outputs, in `values`. */
} CacheEntry;

typedef struct {
    VEC(CacheEntry) entries;
    VEC(const Abstract *) values;
    Table index;
} ResultCache;

static inline bool cache_takes(const Node *node)
{
    return (node->input_count || node->attribute_count) &&
           !(node->flags & (NODE_HAS_BLOCKS | NODE_HAS_REFERENCES));
}

/* `values` is by ValueId. */
static inline uint32_t cache_hash(const Node *node, const Abstract *const *values)
{
    uint64_t key = (uintptr_t)(node->attribute_count ? (const void *)node->attributes : node->op);
    for (uint32_t i = 0; i < node->input_count; i++)
        key = hash_mix(key, (uintptr_t)values[node->inputs[i]]);
    return (uint32_t)hash_mix(key, node->output_count);
}

bool nodes_have_same_keywords(const Node *a, const Node *b);

static inline bool cache_entry_fits(const Node *stored, const Abstract *const *inputs,
                                    const Node *node, const Abstract *const *values)
{
    if (stored->op != node->op || stored->input_count != node->input_count ||
        stored->output_count != node->output_count ||
        stored->attribute_count != node->attribute_count ||
        (node->attribute_count && stored->attributes != node->attributes))
        return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (inputs[i] != values[node->inputs[i]])
            return false;
    for (uint32_t i = 0; i < node->output_count; i++)
        if ((stored->outputs[i] == NO_VALUE) != (node->outputs[i] == NO_VALUE))
            return false;
    return !((stored->flags | node->flags) & NODE_HAS_KEYWORDS) ||
           nodes_have_same_keywords(stored, node);
}

/* The outputs, or NULL. Valid until the cache next changes. */
static inline const Abstract *const *cache_find(const ResultCache *cache, uint32_t hash,
                                                const Node *node, const Abstract *const *values)
{
    uint32_t id;
    for (Probe probe = table_probe(&cache->index, hash); table_next(&probe, &id);) {
        const CacheEntry *entry = &cache->entries.items[id];
        const Abstract *const *inputs = &cache->values.items[entry->first];
        if (cache_entry_fits(entry->node, inputs, node, values))
            return inputs + node->input_count;
    }
    return NULL;
}

void cache_reserve(Arena *arena, ResultCache *cache, uint32_t count);
void cache_store(Arena *arena, ResultCache *cache, uint32_t hash, const Node *node,
                 const Abstract *const *inputs, const Abstract *const *outputs);
void cache_truncate(ResultCache *cache, uint32_t count);

#endif
