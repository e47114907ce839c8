#include "api/formats.h"
#include "api/plan.h"
#include "base/hash.h"

typedef struct {
    shapec_plan *plan;
    uint64_t hash, last_use;
} Entry;

struct shapec_plan_cache {
    Handle handle;
    const shapec_model *model;
    InferOptions options;
    Device default_device;
    ArgumentKey *key; /* Of the call at hand. */
    VEC(Entry) entries;
    Table index;
    shapec_plan_counters counters;
    uint32_t generation; /* Of the rules that the plans were made with. */
};

static void release_plans(Handle *handle)
{
    const shapec_plan_cache *cache = (shapec_plan_cache *)handle;
    for (uint32_t i = 0; i < cache->entries.count; i++)
        shapec_plan_release(cache->entries.items[i].plan);
}

shapec_status shapec_plan_cache_new(const shapec_model *model, const shapec_options *options,
                                    size_t capacity, shapec_plan_cache **cache)
{
    *cache = NULL;
    shapec_context *context = model->handle.context;
    API_BEGIN(context);
    if (!capacity)
        fail(&context->base, ERROR_USAGE, "a plan cache needs a capacity of at least 1");
    shapec_plan_cache *made = API_NEW(shapec_plan_cache);
    Arena *arena = &made->handle.arena;
    made->handle.close = release_plans;
    made->model = model;
    made->options = options_copy(arena, api_infer_options(options), 0);
    made->default_device = model->format->dialect(arena, api_registry(context)).default_device;
    made->key = NEW_ARRAY(arena, ArgumentKey, model->model->graph->inputs.count);
    made->counters.capacity = capacity;
    *cache = made;
    return API_END();
}

void shapec_plan_cache_free(shapec_plan_cache *cache)
{
    handle_free(cache);
}

shapec_plan_counters shapec_plan_cache_counters(const shapec_plan_cache *cache)
{
    shapec_plan_counters counters = cache->counters;
    counters.size = cache->entries.count;
    return counters;
}

static uint32_t evict(shapec_plan_cache *cache)
{
    const Entry *entries = cache->entries.items;
    uint32_t oldest = 0;
    for (uint32_t i = 1; i < cache->entries.count; i++)
        if (entries[i].last_use < entries[oldest].last_use)
            oldest = i;
    table_remove(&cache->index, entries[oldest].hash, oldest);
    shapec_plan_release(entries[oldest].plan);
    cache->counters.evictions++;
    return oldest;
}

/* Nothing is evicted for a plan that cannot be made. */
static Entry *add_entry(shapec_plan_cache *cache, uint64_t hash)
{
    Arena *arena = &cache->handle.arena;
    VEC_RESERVE(arena, &cache->entries, cache->entries.count + 1);
    table_reserve(arena, &cache->index, cache->entries.count + 1);
    shapec_plan *plan = NULL;
    if (plan_new(cache->model, &cache->options, cache->default_device, cache->key, &plan) !=
        SHAPEC_OK)
        fail_again(arena->context);
    uint32_t place =
        cache->entries.count < cache->counters.capacity ? cache->entries.count++ : evict(cache);
    cache->entries.items[place] = (Entry){plan, hash, 0};
    table_insert(arena, &cache->index, hash, place);
    return &cache->entries.items[place];
}

static void drop_stale_plans(shapec_plan_cache *cache)
{
    uint32_t generation = registry_generation(api_registry(cache->handle.context));
    if (cache->generation == generation)
        return;
    release_plans(&cache->handle);
    for (uint32_t i = 0; i < cache->entries.count; i++)
        table_remove(&cache->index, cache->entries.items[i].hash, i);
    cache->entries.count = 0;
    cache->generation = generation;
}

static Entry *find_entry(shapec_plan_cache *cache, size_t count)
{
    uint64_t hash = hash_bytes(cache->key, count * sizeof *cache->key);
    uint32_t place;
    for (Probe probe = table_probe(&cache->index, hash); table_next(&probe, &place);) {
        if (plan_has_key(cache->entries.items[place].plan, cache->key)) {
            cache->counters.hits++;
            return &cache->entries.items[place];
        }
    }
    cache->counters.misses++;
    return add_entry(cache, hash);
}

shapec_status shapec_plan_cache_get(shapec_plan_cache *cache, const shapec_argument *arguments,
                                    size_t count, shapec_plan **plan)
{
    *plan = NULL;
    API_BEGIN(cache->handle.context);
    plan_make_key(cache->model, cache->default_device, arguments, count, cache->key);
    drop_stale_plans(cache);
    Entry *entry = find_entry(cache, count);
    entry->last_use = cache->counters.hits + cache->counters.misses;
    plan_bind(entry->plan, arguments);
    *plan = entry->plan;
    return API_END();
}
