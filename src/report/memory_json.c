#include "bounds/causes.h"
#include "report/listing.h"
#include "report/memory.h"
#include "report/summary.h"

typedef struct {
    MemoryReport report;
    const Analysis *analysis;
} Writer;

static Str name_of(const Writer *writer, ValueId id)
{
    return model_value(writer->analysis->model, id)->name;
}

static void write_needed_symbols(const Writer *writer, Json *json, const Cause *cause)
{
    json_array(json, "needs_limit");
    for (uint32_t i = 0; i < cause->count; i++) {
        const Symbol *symbol = sym_symbol(writer->analysis->sym, cause->symbols[i]);
        json_string(json, NULL, symbol->name.size ? symbol->name : symbol->identifier);
    }
    json_array_end(json);
}

static void write_kinds(const Writer *writer, Json *json, const Abstract *type)
{
    if (type->kind != ABSTRACT_TENSOR || !shape_has_rank(type->shape)) {
        json_null(json, "dim_kinds");
        return;
    }
    json_array(json, "dim_kinds");
    for (int axis = 0; axis < type->shape.rank; axis++)
        json_string(json, NULL,
                    str_of(writer->report.kind_of_size(writer->analysis, type->shape.sizes[axis])));
    json_array_end(json);
}

static void write_value(void *user, Json *json, ValueId id)
{
    const Writer *writer = user;
    const Bounds *bounds = writer->report.bounds;
    const Placement *placement = &bounds->placements[id];
    const Extent *extent = placement->extent;
    if (extent->rank == RANK_UNKNOWN) {
        json_null(json, "max_shape");
    } else {
        json_array(json, "max_shape");
        for (int axis = 0; axis < extent->rank; axis++)
            json_limit(json, NULL, extent->sizes[axis]);
        json_array_end(json);
    }
    json_limit(json, "max_bytes", extent->bytes);
    json_limit(json, "offset", placement->offset == NO_OFFSET ? NO_LIMIT : placement->offset);
    if (memory_shared_with(bounds, id) != NO_VALUE)
        json_string(json, "shares", name_of(writer, placement->owner));
    if (extent->bytes == NO_LIMIT)
        write_needed_symbols(writer, json, cause_of(bounds->causes, id));
    if (writer->report.kind_of_size)
        write_kinds(writer, json,
                    listing_plain(writer->analysis, listing_type(writer->analysis, id)));
}

static void write_peak(const Writer *writer, Json *json)
{
    const Bounds *bounds = writer->report.bounds;
    if (!bounds->peak_node) {
        json_null(json, "peak");
        return;
    }
    json_object(json, "peak");
    summary_write_node(json, writer->analysis, bounds->peak_node);
    json_int(json, "buffers", bounds->peak_buffer_count);
    json_array(json, "largest");
    for (uint32_t i = 0; i < bounds->largest_at_peak.count; i++)
        json_string(json, NULL, name_of(writer, bounds->largest_at_peak.items[i]));
    json_array_end(json);
    json_object_end(json);
}

static void write_unplanned(const Writer *writer, Json *json)
{
    CauseGroupVec groups = causes_group(json->out->arena, writer->report.bounds);
    json_array(json, "unplanned");
    for (uint32_t i = 0; i < groups.count; i++) {
        const CauseGroup *group = &groups.items[i];
        json_object(json, NULL);
        json_string(json, "value", name_of(writer, group->first));
        json_string(json, "reason", cause_text(json->out->arena, writer->analysis, group->cause));
        write_needed_symbols(writer, json, group->cause);
        json_int(json, "affected", group->count);
        json_object_end(json);
    }
    json_array_end(json);
}

static void write_fit(Json *json, const Fit *fit)
{
    json_object(json, "fit");
    json_string(json, "symbol", fit->symbol);
    json_limit(json, "max", fit->largest);
    json_int(json, "budget_bytes", fit->budget);
    json_string(json, "limited_by", fit->fills_range ? STR("range") : STR("memory"));
    json_object_end(json);
}

static void write_order(const Writer *writer, Json *json)
{
    const Model *model = writer->analysis->model;
    json_limit(json, "peak_bytes_before", writer->report.bounds->peak_in_file_order);
    json_array(json, "order");
    for (uint32_t i = 0; i < model->graph->nodes.count; i++)
        json_string(json, NULL, node_label(model, model->graph->nodes.items[i]));
    json_array_end(json);
}

void memory_write_json(View *view, MemoryReport report)
{
    const Bounds *bounds = report.bounds;
    Writer writer = {report, bounds->analysis};
    Json json = json_begin(&view->out);
    if (report.fit)
        write_fit(&json, report.fit);
    json_limit(&json, "peak_bytes", bounds->peak_bytes);
    json_limit(&json, "arena_bytes", bounds->arena_bytes);
    json_limit(&json, "scratch_bytes", bounds->scratch_bytes);
    json_limit(&json, "weight_bytes", bounds->weight_bytes);
    json_limit(&json, "input_bytes", bounds->input_bytes);
    json_limit(&json, "total_bytes", bounds->unplanned.count ? NO_LIMIT : bounds_total(bounds));
    static const char *const packings[] = {[PACKING_FITS] = "fits",
                                           [PACKING_IMPOSSIBLE] = "impossible",
                                           [PACKING_UNDECIDED] = "undecided"};
    if (bounds->options.has_capacity)
        json_string(&json, "arena_search", str_of(packings[bounds->packing]));
    if (bounds->options.reorders)
        write_order(&writer, &json);
    json_int(&json, "alignment", bounds->options.alignment);
    write_peak(&writer, &json);
    write_unplanned(&writer, &json);
    summary_write_json(&json, bounds->analysis, (ValueExtras){write_value, &writer});
    json_end(&json);
}
