/* Plans by their keys. When it is full, the one that was used least recently goes. */
#ifndef SHAPEC_PLANS_CACHE_H
#define SHAPEC_PLANS_CACHE_H

#include "base/table.h"
#include "plans/plan.h"

typedef struct {
    Plan *plan;
    uint64_t hash, last_use;
} CachedPlan;

typedef struct {
    Arena *arena;
    const Model *model;
    Plan *(*make)(void *user, const ArgumentKey *key); /* It may fail. */
    void (*release)(Plan *plan);
    void *user;
    shapec_plan_counters counters;
    VEC(CachedPlan) entries;
    Table index;
} PlanCache;

Plan *plan_cache_get(PlanCache *cache, const ArgumentKey *key);
void plan_cache_clear(PlanCache *cache);

#endif
