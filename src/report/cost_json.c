#include "report/cost.h"

#include "cost/growth.h"
#include "report/listing.h"
#include "report/summary.h"
#include "sym/print.h"

static void write_work(Json *json, Sym *sym, Tallied work)
{
    json_size(json, "macs", sym, work.macs);
    json_size(json, "arithmetic", sym, work.arithmetic);
    json_size(json, "moved_bytes", sym, work.moved_bytes);
    json_bool(json, "complete", !work.is_partial);
}

static void write_peak(Json *json, const Cost *cost)
{
    Sym *sym = cost->analysis->sym;
    Text formula = {.arena = json->out->arena};
    for (uint32_t i = 0; !cost->peak_bytes && i < cost->moments.count; i++)
        text_format(&formula, "%s%s%s", i ? ", " : "max(",
                    expr_text(sym, cost->moments.items[i].bytes).data,
                    i + 1 == cost->moments.count ? ")" : "");
    if (cost->peak_bytes)
        json_size(json, "peak_bytes", sym, cost->peak_bytes);
    else
        json_string(json, "peak_bytes", text_view(&formula));
    json_array(json, "peak_moments");
    for (uint32_t i = 0; i < cost->moments.count; i++) {
        json_object(json, NULL);
        summary_write_node(json, cost->analysis, cost->moments.items[i].node);
        json_size(json, "bytes", sym, cost->moments.items[i].bytes);
        json_object_end(json);
    }
    json_array_end(json);
}

static void write_shares(Json *json, const char *key, const char *name, Sym *sym, ShareVec shares)
{
    json_array(json, key);
    for (uint32_t i = 0; i < shares.count; i++) {
        json_object(json, NULL);
        json_string(json, name, shares.items[i].name);
        json_int(json, "count", shares.items[i].node_count);
        write_work(json, sym, shares.items[i].work);
        json_object_end(json);
    }
    json_array_end(json);
}

static void write_nodes(Json *json, const Cost *cost)
{
    const Model *model = cost->analysis->model;
    json_array(json, "nodes");
    for (uint32_t i = 0; i < model->graph->nodes.count; i++) {
        const Node *node = model->graph->nodes.items[i];
        Tallied work = cost->nodes[i];
        if (work.is_partial && work.macs == EXPR_ZERO && work.arithmetic == EXPR_ZERO)
            work.macs = work.arithmetic = EXPR_UNKNOWN;
        json_object(json, NULL);
        summary_write_node(json, cost->analysis, node);
        json_string(json, "output",
                    model_value(model, node->output_count ? node->outputs[0] : NO_VALUE)->name);
        write_work(json, cost->analysis->sym, work);
        json_object_end(json);
    }
    json_array_end(json);
}

static void write_omissions(Json *json, const Cost *cost)
{
    json_array(json, "uncounted");
    for (uint32_t i = 0; i < cost->uncounted.count; i++) {
        json_object(json, NULL);
        summary_write_node(json, cost->analysis, cost->uncounted.items[i].first);
        json_int(json, "count", cost->uncounted.items[i].count);
        json_object_end(json);
    }
    json_array_end(json);
    json_array(json, "unsized");
    for (uint32_t i = 0; i < cost->unsized.count; i++)
        json_string(json, NULL, model_value(cost->analysis->model, cost->unsized.items[i])->name);
    json_array_end(json);
}

void cost_write_json(View *view, const Cost *cost)
{
    const Analysis *analysis = cost->analysis;
    Sym *sym = analysis->sym;
    Json json = json_begin(&view->out);
    write_work(&json, sym, cost->total);
    json_size(&json, "parameters", sym, cost->parameters);
    json_size(&json, "weight_bytes", sym, cost->weight_bytes);
    write_peak(&json, cost);
    json_size(&json, "cache_bytes_per_token", sym, cost->cache_bytes_per_token);
    json_object(&json, "growth");
    json_size(&json, "macs", sym, expr_growth(sym, cost->total.macs));
    json_size(&json, "peak_bytes", sym, cost_peak_growth(cost));
    json_object_end(&json);
    write_omissions(&json, cost);
    json_object(&json, "symbols");
    for (uint32_t i = 0; i < cost->symbols.count; i++) {
        json_key(&json, sym_symbol(sym, cost->symbols.items[i])->name);
        json_object(&json, NULL);
        summary_write_symbol(&json, analysis, cost->symbols.items[i]);
        json_object_end(&json);
    }
    json_object_end(&json);
    summary_write_conditions(&json, analysis);
    write_shares(&json, "operators", "operator", sym, cost->operators);
    write_shares(&json, "modules", "module", sym, cost->modules);
    write_nodes(&json, cost);
    json_end(&json);
}
