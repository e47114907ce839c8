/* Results of rules, by operator, attributes and abstract inputs. Layers repeat, so most nodes hit.
 *
 * A hit needs no replay: the conditions of the first node are still facts, because entries end
 * with the scope that they were made in. Results with new symbols are not stored, so each node gets
 * its own. */
#ifndef SHAPEC_INFER_RULE_CACHE_H
#define SHAPEC_INFER_RULE_CACHE_H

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

/* False if the node's results cannot be cached. */
bool cache_key(const Node *node, const Abstract *const *inputs, uint32_t *hash);
/* The outputs, or NULL. Valid until the cache next changes. */
const Abstract *const *cache_find(const ResultCache *cache, uint32_t hash, const Node *node,
                                  const Abstract *const *inputs);
void cache_store(Arena *arena, ResultCache *cache, uint32_t hash, const Node *node,
                 const Abstract *const *inputs, const Abstract *const *outputs);
void cache_truncate(ResultCache *cache, uint32_t count);

#endif
