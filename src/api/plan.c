#include "api/formats.h"
#include "api/passes.h"
#include "plans/cache.h"

struct shapec_plan {
    shapec_analysis analysis; /* Its handle is the plan's too. */
    Plan plan;
    size_t keep_count;
};

struct shapec_plan_cache {
    Handle handle;
    const shapec_model *model;
    const InferOptions *options;
    Device default_device;
    ArgumentKey *key; /* Of the call at hand. */
    PlanCache plans;
    uint32_t generation; /* Of the rules that the plans were made with. */
};

static shapec_plan *handle_of(Plan *plan)
{
    return (shapec_plan *)((char *)plan - offsetof(shapec_plan, plan));
}

static shapec_status new_plan(const shapec_plan_cache *cache, const ArgumentKey *key, Plan **plan)
{
    const shapec_model *model = cache->model;
    API_BEGIN(model->handle.context);
    shapec_plan *made = API_NEW(shapec_plan);
    made->keep_count = 1;
    InferOptions options = plan_begin(&made->plan, &made->analysis.handle.arena, model->model,
                                      cache->default_device, key, cache->options);
    if (model->format->editor)
        api_specialize(&made->analysis, model, &options, NULL);
    else
        api_analyze(&made->analysis, model->format, model->model, &options);
    plan_finish(&made->plan, made->analysis.analysis, cache->options);
    *plan = &made->plan;
    return API_END();
}

static Plan *make_plan(void *user, const ArgumentKey *key)
{
    const shapec_plan_cache *cache = user;
    Plan *plan = NULL;
    if (new_plan(cache, key, &plan) != SHAPEC_OK)
        fail_again(&cache->handle.context->base);
    return plan;
}

static void release_plan(Plan *plan)
{
    shapec_plan_release(handle_of(plan));
}

static void close_cache(Handle *handle)
{
    plan_cache_clear(&((shapec_plan_cache *)handle)->plans);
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
    InferOptions given = api_infer_options(options);
    made->plans =
        (PlanCache){arena, model->model, make_plan, release_plan, made, {.capacity = capacity}};
    made->handle.close = close_cache;
    made->model = model;
    made->options = options_duplicate(arena, &given);
    made->default_device = model->format->dialect(arena, api_registry(context)).default_device;
    made->key = arena_alloc(arena, key_size(model->model));
    *cache = made;
    return API_END();
}

void shapec_plan_cache_free(shapec_plan_cache *cache)
{
    handle_free(cache);
}

shapec_plan_counters shapec_plan_cache_counters(const shapec_plan_cache *cache)
{
    return cache->plans.counters;
}

shapec_status shapec_plan_cache_get(shapec_plan_cache *cache, const shapec_argument *arguments,
                                    size_t count, shapec_plan **plan)
{
    *plan = NULL;
    API_BEGIN(cache->handle.context);
    key_make(cache->model->model, cache->default_device, arguments, count, cache->key);
    uint32_t generation = registry_generation(api_registry(cache->handle.context));
    if (cache->generation != generation)
        plan_cache_clear(&cache->plans);
    cache->generation = generation;
    Plan *found = plan_cache_get(&cache->plans, cache->key);
    plan_bind(found, arguments);
    *plan = handle_of(found);
    return API_END();
}

shapec_status shapec_plan_bind(shapec_plan *plan, const shapec_argument *arguments, size_t count)
{
    API_BEGIN(plan->analysis.handle.context);
    plan_check_and_bind(&plan->plan, arguments, count);
    return API_END();
}

void shapec_plan_keep(shapec_plan *plan)
{
    plan->keep_count++;
}

void shapec_plan_release(shapec_plan *plan)
{
    if (plan && !--plan->keep_count)
        handle_free(plan);
}

shapec_analysis *shapec_plan_analysis(shapec_plan *plan)
{
    return &plan->analysis;
}

int shapec_plan_shape(const shapec_plan *plan, size_t index, int64_t *sizes, size_t capacity)
{
    return plan_shape(&plan->plan, index, sizes, capacity);
}
