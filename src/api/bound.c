#include "api/formats.h"
#include "bounds/causes.h"
#include "report/listing.h"
#include "report/memory.h"

struct shapec_bounds {
    Handle handle;
    MemoryReport report;
    const shapec_memory *memory; /* NULL until asked for. */
};

static BoundOptions bound_options(const shapec_options *options)
{
    BoundOptions result = options ? options->bound : (BoundOptions){0};
    if (!result.alignment)
        result.alignment = DEFAULT_ALIGNMENT;
    return result;
}

shapec_status shapec_bound(shapec_analysis *analysis, const shapec_options *options,
                           shapec_bounds **bounds)
{
    *bounds = NULL;
    API_BEGIN(analysis->handle.context);
    shapec_bounds *result = API_NEW(shapec_bounds);
    result->report.bounds =
        bounds_find(&result->handle.arena, analysis->analysis, bound_options(options));
    result->report.kind_of_size = analysis->format->kind_of_size;
    *bounds = result;
    return API_END();
}

shapec_status shapec_fit(const shapec_model *model, const shapec_options *options,
                         const char *symbol, int64_t bytes, int64_t *largest,
                         shapec_bounds **bounds)
{
    shapec_context *context = model->handle.context;
    *bounds = NULL;
    API_BEGIN(context);
    if (bytes < 0)
        fail(&context->base, ERROR_USAGE, "the number of bytes to fit in is negative");
    shapec_bounds *result = API_NEW(shapec_bounds);
    Arena *arena = &result->handle.arena;
    Fit *fit = NEW(arena, Fit);
    fit->symbol = arena_str(arena, api_text(context, symbol, "the symbol"));
    fit->budget = bytes;
    InferOptions infer = api_infer_options(options);
    fit_find(arena, fit, api_analyzer(model), &infer, bound_options(options));
    result->report = (MemoryReport){fit->bounds, fit, model->format->kind_of_size};
    *largest = fit->largest;
    *bounds = result;
    return API_END();
}

/* The best order depends on the sizes, and a guess at them could raise the real peak. */
static void expect_limits(Arena *arena, const Bounds *bounds)
{
    const Analysis *analysis = bounds->analysis;
    CauseGroupVec groups = causes_group(arena, bounds);
    for (uint32_t i = 0; i < groups.count; i++) {
        const Cause *cause = groups.items[i].cause;
        for (uint32_t j = 0; j < cause->count; j++)
            if (sym_symbol(analysis->sym, cause->symbols[j])->kind == SYMBOL_INPUT)
                fail(arena->context, ERROR_USAGE,
                     "%s: the best order depends on the sizes, and %s\n  hint: give a limit with "
                     "--dim SYM=..N",
                     analysis->model->path.data, cause_text(arena, analysis, cause).data);
    }
}

shapec_status shapec_analysis_reorder(shapec_analysis *analysis, const shapec_options *options,
                                      int64_t *peak_before, int64_t *peak_after)
{
    API_BEGIN(analysis->handle.context);
    BoundOptions chosen = bound_options(options);
    chosen.reorders = true;
    const Bounds *bounds = bounds_find(&analysis->handle.arena, analysis->analysis, chosen);
    expect_limits(&analysis->handle.arena, bounds);
    analysis->analysis = bounds->analysis;
    analysis->serialized = (Rope){0};
    *peak_before = bounds->peak_in_file_order;
    *peak_after = bounds->peak_bytes;
    return API_END();
}

void shapec_bounds_free(shapec_bounds *bounds)
{
    handle_free(bounds);
}

size_t shapec_bounds_unplanned_count(const shapec_bounds *bounds)
{
    return bounds->report.bounds->unplanned.count;
}

static const shapec_bounded_value *new_value(Arena *arena, const Bounds *bounds, ValueId id)
{
    const Model *model = bounds->analysis->model;
    const Placement *placement = &bounds->placements[id];
    Str shared = model_value(model, memory_shared_with(bounds, id))->name;
    shapec_bounded_value value = {
        .name = api_string(arena_str(arena, model_value(model, id)->name)),
        .rank = placement->extent->rank,
        .max_shape = placement->extent->sizes,
        .max_bytes = placement->extent->bytes,
        .offset = placement->offset,
        .shares = api_string(arena_str(arena, shared)),
    };
    return arena_copy(arena, &value, sizeof value);
}

static const shapec_memory *new_memory(Arena *arena, const Bounds *bounds)
{
    const Model *model = bounds->analysis->model;
    ValueIdVec ids = listing_values(&arena->context->scratch, model);
    const shapec_bounded_value **values = NEW_ARRAY(arena, const shapec_bounded_value *, ids.count);
    for (uint32_t i = 0; i < ids.count; i++)
        values[i] = new_value(arena, bounds, ids.items[i]);
    Str peak_node = bounds->peak_node ? node_label(model, bounds->peak_node) : STR("");
    shapec_memory memory = {
        .values = values,
        .value_count = ids.count,
        .peak_bytes = bounds->peak_bytes,
        .arena_bytes = bounds->arena_bytes,
        .scratch_bytes = bounds->scratch_bytes,
        .weight_bytes = bounds->weight_bytes,
        .input_bytes = bounds->input_bytes,
        .fits_arena = bounds->packing == PACKING_FITS         ? SHAPEC_TRUE
                      : bounds->packing == PACKING_IMPOSSIBLE ? SHAPEC_FALSE
                                                              : SHAPEC_UNDECIDED,
        .peak_node = api_string(arena_str(arena, peak_node)),
    };
    return arena_copy(arena, &memory, sizeof memory);
}

shapec_status shapec_bounds_memory(shapec_bounds *bounds, const shapec_memory **memory)
{
    *memory = NULL;
    API_BEGIN(bounds->handle.context);
    if (!bounds->memory)
        bounds->memory = new_memory(&bounds->handle.arena, bounds->report.bounds);
    *memory = bounds->memory;
    return API_END();
}

shapec_status shapec_bounds_view(shapec_bounds *bounds, unsigned flags, shapec_string *view)
{
    API_BEGIN(bounds->handle.context);
    View *result = api_view(bounds->handle.context, flags);
    if (result->is_json)
        memory_write_json(result, bounds->report);
    else
        memory_write_text(result, bounds->report);
    *view = api_string(text_view(&result->out));
    return API_END();
}
