#include "report/cost.h"
#include "api/formats.h"

struct shapec_costs {
    Handle handle;
    const Cost *cost;
    shapec_algebra algebra;
    shapec_cost_totals totals;
};

shapec_status shapec_cost(const shapec_model *model, const shapec_options *options,
                          shapec_costs **costs)
{
    *costs = NULL;
    API_BEGIN(model->handle.context);
    shapec_costs *result = API_NEW(shapec_costs);
    Arena *arena = &result->handle.arena;
    InferOptions infer = api_infer_options(options);
    infer.counts_work = true;
    Analyzer analyzer = api_analyzer(model);
    const Cost *cost = result->cost = cost_find(arena, analyzer.run(analyzer.user, arena, &infer));
    result->algebra = (shapec_algebra){model->handle.context, cost->analysis->sym};
    result->totals = (shapec_cost_totals){
        .algebra = &result->algebra,
        .macs = cost->total.macs,
        .arithmetic = cost->total.arithmetic,
        .moved_bytes = cost->total.moved_bytes,
        .parameters = cost->parameters,
        .weight_bytes = cost->weight_bytes,
        .peak_bytes = cost->peak_bytes,
        .cache_bytes_per_token = cost->cache_bytes_per_token,
        .unsized_count = cost->unsized.count,
    };
    for (uint32_t i = 0; i < cost->uncounted.count; i++)
        result->totals.uncounted_count += cost->uncounted.items[i].count;
    *costs = result;
    return API_END();
}

void shapec_costs_free(shapec_costs *costs)
{
    handle_free(costs);
}

const shapec_cost_totals *shapec_costs_totals(const shapec_costs *costs)
{
    return &costs->totals;
}

shapec_status shapec_costs_view(shapec_costs *costs, unsigned flags, shapec_string *view)
{
    API_BEGIN(costs->handle.context);
    View *result = api_view(costs->handle.context, flags);
    (result->is_json ? cost_write_json : cost_write_text)(result, costs->cost);
    *view = api_string(text_view(&result->out));
    return API_END();
}
