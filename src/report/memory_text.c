#include "bounds/causes.h"
#include "report/listing.h"
#include "report/memory.h"
#include "report/summary.h"

static Str kinds_text(Arena *arena, MemoryReport report, const Abstract *type)
{
    Text text = {.arena = arena};
    for (int axis = 0; type->kind == ABSTRACT_TENSOR && axis < type->shape.rank; axis++)
        text_format(&text, "%s%s", axis ? ", " : "",
                    report.kind_of_size(report.bounds->analysis, type->shape.sizes[axis]));
    return text_view(&text);
}

static Str place_text(Arena *arena, const Bounds *bounds, ValueId id)
{
    const Placement *placement = &bounds->placements[id];
    if (memory_shared_with(bounds, id) != NO_VALUE)
        return arena_format(arena, "in %.*s",
                            STR_ARG(model_value(bounds->analysis->model, placement->owner)->name));
    if (placement->offset == NO_OFFSET)
        return STR("");
    return arena_format(arena, "at %s", count_text(arena, (uint64_t)placement->offset, NULL).data);
}

static void add_value(Grid *grid, MemoryReport report, ValueId id)
{
    Arena *arena = grid->view->arena;
    const Analysis *analysis = report.bounds->analysis;
    const Extent *extent = report.bounds->placements[id].extent;
    const Abstract *type = listing_type(analysis, id);
    Str name = model_value(analysis->model, id)->name;
    Text largest = {.arena = arena};
    if (extent->rank != RANK_UNKNOWN)
        extent_print(&largest, extent);
    Style style = extent->bytes == NO_LIMIT ? STYLE_WARNING : STYLE_PLAIN;
    grid_add(grid, STYLE_PLAIN, name.size ? name : STR("(unnamed)"));
    grid_add(grid, STYLE_TYPE, listing_type_text(arena, analysis, type));
    grid_add(grid, style, text_view(&largest));
    if (report.kind_of_size)
        grid_add(grid, STYLE_FAINT, kinds_text(arena, report, listing_plain(analysis, type)));
    grid_add(grid, style, extent->holds_tensors ? bytes_text(arena, extent->bytes) : STR(""));
    grid_add(grid, STYLE_FAINT, place_text(arena, report.bounds, id));
}

static void list_values(View *view, MemoryReport report, const char *title, ValueIdVec ids)
{
    uint32_t columns = report.kind_of_size ? 6 : 5;
    Grid grid = {.view = view, .column_count = columns, .right_aligned = 1U << (columns - 2)};
    for (uint32_t i = 0; i < view_rows_to_show(view, ids.count); i++)
        add_value(&grid, report, ids.items[i]);
    grid_write_section(&grid, title, ids.count);
}

static void list_unplanned(View *view, const Bounds *bounds)
{
    Arena *arena = view->arena;
    CauseGroupVec groups = causes_group(arena, bounds);
    Grid grid = {.view = view, .column_count = 3, .right_aligned = 1U << 1};
    for (uint32_t i = 0; i < view_rows_to_show(view, groups.count); i++) {
        const CauseGroup *group = &groups.items[i];
        Str first = model_value(bounds->analysis->model, group->first)->name;
        grid_add(&grid, STYLE_WARNING, cause_text(arena, bounds->analysis, group->cause));
        grid_add(&grid, STYLE_PLAIN, count_text(arena, group->count, "value"));
        grid_add(&grid, STYLE_FAINT, arena_format(arena, "from %.*s on", STR_ARG(first)));
    }
    grid_write_section(&grid, "No limit", groups.count);
}

static void add_total(Grid *grid, const Analysis *analysis, Str what, int64_t bytes,
                      const Node *node)
{
    Arena *arena = grid->view->arena;
    grid_add(grid, STYLE_PLAIN, what);
    grid_add(grid, bytes == NO_LIMIT ? STYLE_WARNING : STYLE_GOOD, bytes_text(arena, bytes));
    grid_add(grid, STYLE_PLAIN,
             bytes == NO_LIMIT ? STR("") : count_text(arena, (uint64_t)bytes, "byte"));
    grid_add(grid, STYLE_FAINT,
             node ? arena_format(arena, "at %s", listing_node_text(arena, analysis, node).data)
                  : STR(""));
}

static void write_totals(View *view, const Bounds *bounds)
{
    const Analysis *analysis = bounds->analysis;
    Grid grid = {.view = view, .column_count = 4, .right_aligned = 1U << 1 | 1U << 2};
    add_total(&grid, analysis, STR("peak"), bounds->peak_bytes, bounds->peak_node);
    add_total(&grid, analysis, STR("arena"), bounds->arena_bytes, NULL);
    if (bounds->scratch_bytes)
        add_total(&grid, analysis, STR("scratch"), bounds->scratch_bytes, bounds->scratch_node);
    add_total(&grid, analysis, STR("weights"), bounds->weight_bytes, NULL);
    add_total(&grid, analysis, STR("inputs"), bounds->input_bytes, NULL);
    add_total(&grid, analysis, STR("total"),
              bounds->unplanned.count ? NO_LIMIT : bounds_total(bounds), NULL);
    view_heading(view, "Memory");
    grid_write(&grid);
    if (bounds->unplanned.count) {
        view_format(view, STYLE_WARNING, "  This leaves out %s with no limit.",
                    count_text(view->arena, bounds->unplanned.count, "value").data);
        view_end_line(view);
    }
}

static void write_order(View *view, const Bounds *bounds)
{
    view_end_line(view);
    if (bounds->peak_bytes < bounds->peak_in_file_order)
        view_format(view, STYLE_GOOD, "the new order lowers the peak from %s to %s",
                    bytes_text(view->arena, bounds->peak_in_file_order).data,
                    bytes_text(view->arena, bounds->peak_bytes).data);
    else
        view_format(view, STYLE_PLAIN, "no order with a lower peak was found");
    view_end_line(view);
}

static void write_packing(View *view, const Bounds *bounds)
{
    const char *size = count_text(view->arena, (uint64_t)bounds->options.capacity, "byte").data;
    view_end_line(view);
    if (bounds->packing == PACKING_FITS)
        view_format(view, STYLE_GOOD, "the plan fits in an arena of %s", size);
    else if (bounds->packing == PACKING_IMPOSSIBLE)
        view_format(view, STYLE_WARNING, "no plan fits in %s: %s", size,
                    bounds->peak_bytes > bounds->options.capacity
                        ? "the peak is larger"
                        : "the search has ruled out every one");
    else
        view_format(view, STYLE_WARNING, "no plan was found that fits in %s: %s", size,
                    bounds->unplanned.count ? "some values have no limit"
                                            : "the search gave up, and one may exist");
    view_end_line(view);
}

static void write_fit(View *view, const Fit *fit)
{
    const char *budget = bytes_text(view->arena, fit->budget).data;
    view_end_line(view);
    if (fit->largest == NO_LIMIT)
        view_format(view, STYLE_GOOD, "any %.*s fits in %s", STR_ARG(fit->symbol), budget);
    else
        view_format(view, STYLE_GOOD, "%.*s <= %lld fits in %s%s", STR_ARG(fit->symbol),
                    (long long)fit->largest, budget,
                    fit->fills_range ? ", and its range ends there" : "");
    view_end_line(view);
}

void memory_write_text(View *view, MemoryReport report)
{
    const Bounds *bounds = report.bounds;
    const Analysis *analysis = bounds->analysis;
    ValueGroups groups = listing_groups(view->arena, analysis->model);
    list_values(view, report, "Inputs", groups.inputs);
    if (view->shows_all) {
        list_values(view, report, "Weights", groups.weights);
        list_values(view, report, "Values", groups.computed);
    }
    list_values(view, report, "Outputs", analysis->model->graph->outputs);
    Str title = arena_format(view->arena, "Largest at the peak, of %s",
                             count_text(view->arena, bounds->peak_buffer_count, "buffer").data);
    list_values(view, report, title.data, bounds->largest_at_peak);
    summary_list_conditions(view, analysis, "Requires", &analysis->requires);
    summary_list_conditions(view, analysis, "Assumes", &analysis->assumes);
    list_unplanned(view, bounds);
    write_totals(view, bounds);
    if (bounds->options.reorders)
        write_order(view, bounds);
    if (bounds->options.has_capacity)
        write_packing(view, bounds);
    if (report.fit)
        write_fit(view, report.fit);
}
