#include "ir/provenance.h"
#include "report/listing.h"
#include "report/summary.h"
#include "sym/print.h"

void summary_list_values(View *view, const Analysis *analysis, const char *title, ValueIdVec ids)
{
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < view_rows_to_show(view, ids.count); i++) {
        const Abstract *type = listing_type(analysis, ids.items[i]);
        Str name = model_value(analysis->model, ids.items[i])->name;
        grid_add(&grid, STYLE_PLAIN, name.size ? name : STR("(unnamed)"));
        grid_add(&grid, listing_knowledge(analysis, type) == NOT_KNOWN ? STYLE_WARNING : STYLE_TYPE,
                 listing_type_text(view->arena, analysis, type));
    }
    grid_write_section(&grid, title, ids.count);
}

Str summary_limits_text(Arena *arena, const Analysis *analysis, SymbolId id)
{
    Sym *sym = analysis->sym;
    Expr min;
    Expr max;
    listing_symbol_limits(analysis, id, &min, &max);
    Text text = {.arena = arena};
    if (min != EXPR_UNKNOWN && min != EXPR_ZERO)
        text_format(&text, "%s <= ", expr_text(sym, min).data);
    text_str(&text, sym_symbol(sym, id)->name);
    if (max != EXPR_UNKNOWN)
        text_format(&text, " <= %s", expr_text(sym, max).data);
    return text_view(&text);
}

static void write_data_symbols(View *view, const Analysis *analysis)
{
    SymbolIdVec ids = {0};
    for (uint32_t i = 0; i < analysis->symbols.count; i++)
        if (sym_symbol(analysis->sym, analysis->symbols.items[i])->kind == SYMBOL_DATA)
            VEC_PUSH(view->arena, &ids, analysis->symbols.items[i]);
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < view_rows_to_show(view, ids.count); i++) {
        grid_add(&grid, STYLE_PLAIN, summary_limits_text(view->arena, analysis, ids.items[i]));
        grid_add(&grid, STYLE_FAINT, listing_symbol_node(analysis, ids.items[i]));
    }
    grid_write_section(&grid, "Sizes that depend on data", ids.count);
}

/* A statement may be about every input of a model, so only its first clauses are shown. */
static Str condition_cell(View *view, const Analysis *analysis, const Condition *condition)
{
    enum { MOST_CLAUSES = 2 };
    Str text = condition->statement;
    if (!text.size)
        return condition->holds == EXPR_TRUE ? condition->reason
                                             : condition_text(analysis->sym, condition->holds);
    size_t clauses = 1;
    size_t end = text.size;
    for (size_t at = 0; at < text.size && !view->shows_all; at++)
        if (str_starts_with(str_slice(text, at, text.size), STR(" and ")) &&
            clauses++ == MOST_CLAUSES)
            end = at;
    return end == text.size ? text
                            : arena_format(view->arena, "%.*s, and %zu more", (int)end, text.data,
                                           clauses - MOST_CLAUSES);
}

void summary_list_conditions(View *view, const Analysis *analysis, const char *title,
                             const ConditionVec *conditions)
{
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < view_rows_to_show(view, conditions->count); i++) {
        const Condition *condition = &conditions->items[i];
        grid_add(&grid, STYLE_PLAIN, condition_cell(view, analysis, condition));
        Text place = {.arena = view->arena};
        text_str(&place, listing_condition_node(analysis, condition));
        provenance_print(&place, node_provenance(analysis->model, condition->node));
        grid_add(&grid, STYLE_FAINT, text_view(&place));
    }
    grid_write_section(&grid, title, conditions->count);
}

void summary_add_gap(Grid *grid, const Analysis *analysis, const Gap *gap)
{
    Arena *arena = grid->view->arena;
    Str name = model_value(analysis->model, gap->value)->name;
    grid_add(grid, STYLE_WARNING,
             gap->node ? listing_node_text(arena, analysis, gap->node)
                       : arena_format(arena, "input \"%.*s\"", STR_ARG(name)));
    grid_add(grid, STYLE_PLAIN, gap_reason(analysis, gap));
}

void summary_list_gaps(View *view, const Analysis *analysis, const char *title)
{
    Gaps gaps = gaps_find(view->arena, analysis);
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < view_rows_to_show(view, gaps.list.count); i++)
        summary_add_gap(&grid, analysis, &gaps.list.items[i]);
    grid_write_section(&grid, title, gaps.list.count);
}

static void write_tally(View *view, const Analysis *analysis)
{
    Arena *arena = view->arena;
    Tally tally = listing_tally(analysis);
    if (view->out.size)
        view_end_line(view);
    view_format(view, STYLE_PLAIN,
                "%s, %s: ", count_text(arena, analysis->model->graph->nodes.count, "node").data,
                count_text(arena, tally.exact + tally.data + tally.unknown, "value").data);
    if (!tally.data && !tally.unknown)
        view_write(view, STYLE_GOOD, STR("every shape is exact"));
    else
        view_format(view, STYLE_GOOD, "%s exact", count_text(arena, tally.exact, NULL).data);
    if (tally.data)
        view_format(view, STYLE_PLAIN, ", %s sized by data",
                    count_text(arena, tally.data, NULL).data);
    if (tally.unknown) {
        view_write(view, STYLE_PLAIN, STR(", "));
        view_format(view, STYLE_WARNING, "%s unknown", count_text(arena, tally.unknown, NULL).data);
    }
    view_end_line(view);
}

void summary_write_text(View *view, const Analysis *analysis)
{
    ValueGroups groups = listing_groups(view->arena, analysis->model);
    summary_list_values(view, analysis, "Inputs", groups.inputs);
    if (view->shows_all) {
        summary_list_values(view, analysis, "Weights", groups.weights);
        summary_list_values(view, analysis, "Values", groups.computed);
    }
    summary_list_values(view, analysis, "Outputs", analysis->model->graph->outputs);
    write_data_symbols(view, analysis);
    summary_list_gaps(view, analysis, "Knowledge ends at");
    summary_list_conditions(view, analysis, "Requires", &analysis->requires);
    summary_list_conditions(view, analysis, "Assumes", &analysis->assumes);
    write_tally(view, analysis);
}
