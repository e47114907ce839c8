#include "report/cost.h"

#include "bounds/extent.h"
#include "cost/growth.h"
#include "report/listing.h"
#include "report/summary.h"
#include "sym/print.h"

/* Without --all, a longer formula gives way to its growth. */
enum { LONGEST_FORMULA = 160, LONGEST_SHARE = 64, MOMENTS_SHOWN = 3 };

typedef struct {
    View *view;
    const Cost *cost;
    Sym *sym;
    Extents *extents;
} Writer;

typedef Str (*Unit)(Arena *arena, int64_t amount);

/* "512", "1.23 G" */
static Str number_text(Arena *arena, int64_t number)
{
    static const char prefixes[] = "kMGTPE";
    if (number < 1000)
        return arena_format(arena, "%d", (int)number);
    double amount = (double)number / 1000;
    size_t prefix = 0;
    for (; amount >= 999.995; prefix++)
        amount /= 1000;
    int hundredths = (int)(100 * amount + 0.5);
    return arena_format(arena, "%d.%02d %c", hundredths / 100, hundredths % 100, prefixes[prefix]);
}

static Str formula_text(const Writer *writer, Expr amount, size_t longest)
{
    Str text = expr_text(writer->sym, amount);
    Expr growth = expr_growth(writer->sym, amount);
    if (text.size <= longest || writer->view->shows_all)
        return text;
    if (!growth || growth == EXPR_ONE)
        return STR("a long formula (--all shows it)");
    return arena_format(writer->view->arena, "grows as %s (--all shows the formula)",
                        expr_text(writer->sym, growth).data);
}

static Str limit_text(const Writer *writer, Expr amount, Unit unit)
{
    Arena *arena = writer->view->arena;
    int64_t most = amount ? extent_of_size(writer->extents, amount) : NO_LIMIT;
    if (most == NO_LIMIT)
        return STR("");
    bool is_number = expr_as_const(writer->sym, amount, &most);
    return arena_format(arena, "%s%s", is_number ? "" : "up to ", unit(arena, most).data);
}

/* The number with its unit, or its limit; then the exact number, or the formula. */
static void add_total(const Writer *writer, Grid *grid, const char *label, Expr amount, Unit unit)
{
    int64_t number;
    grid_add(grid, STYLE_PLAIN, str_of(label));
    grid_add(grid, STYLE_GOOD, limit_text(writer, amount, unit));
    if (expr_as_const(writer->sym, amount, &number))
        grid_add(grid, STYLE_FAINT, count_text(writer->view->arena, (uint64_t)number, NULL));
    else
        grid_add(grid, STYLE_TYPE, formula_text(writer, amount, LONGEST_FORMULA));
}

static void add_note(Grid *grid, Style style, Str note)
{
    grid_add(grid, STYLE_PLAIN, STR(""));
    grid_add(grid, STYLE_PLAIN, STR(""));
    grid_add(grid, style, note);
}

static void add_growth(const Writer *writer, Grid *grid, Expr growth)
{
    if (!growth || growth == EXPR_ONE)
        return;
    Str note =
        arena_format(writer->view->arena, "grows as %s", expr_text(writer->sym, growth).data);
    if (!str_starts_with(VEC_LAST(&grid->cells).text, note))
        add_note(grid, STYLE_FAINT, note);
}

static void write_work(const Writer *writer)
{
    Tallied total = writer->cost->total;
    Grid grid = {.view = writer->view, .column_count = 3, .right_aligned = 1U << 1};
    add_total(writer, &grid, "multiply-accumulates", total.macs, number_text);
    add_growth(writer, &grid, expr_growth(writer->sym, total.macs));
    add_total(writer, &grid, "other arithmetic", total.arithmetic, number_text);
    add_total(writer, &grid, "bytes moved", total.moved_bytes, bytes_text);
    view_heading(writer->view, total.is_partial ? "Work, at least" : "Work");
    grid_write(&grid);
}

static void add_peak(const Writer *writer, Grid *grid)
{
    const Cost *cost = writer->cost;
    Arena *arena = writer->view->arena;
    const char *label = cost->unsized.count ? "peak, at least" : "peak";
    uint32_t count = cost->moments.count;
    if (count <= 1) {
        add_total(writer, grid, label, cost->peak_bytes, bytes_text);
    } else {
        grid_add(grid, STYLE_PLAIN, str_of(label));
        grid_add(grid, STYLE_GOOD, limit_text(writer, cost->peak_bytes, bytes_text));
        grid_add(grid, STYLE_PLAIN, STR("the largest of"));
    }
    uint32_t shown = writer->view->shows_all || count < MOMENTS_SHOWN ? count : MOMENTS_SHOWN;
    for (uint32_t i = 0; i < shown; i++) {
        Moment moment = cost->moments.items[i];
        if (count > 1)
            add_note(grid, STYLE_TYPE, formula_text(writer, moment.bytes, LONGEST_FORMULA));
        add_note(grid, STYLE_FAINT,
                 arena_format(arena, "%sat %s", count > 1 ? "  " : "",
                              listing_node_text(arena, cost->analysis, moment.node).data));
    }
    if (shown < count)
        add_note(grid, STYLE_FAINT,
                 arena_format(arena, "... and %u more (--all shows them)", count - shown));
    add_growth(writer, grid, cost_peak_growth(cost));
}

static void write_memory(const Writer *writer)
{
    const Cost *cost = writer->cost;
    Grid grid = {.view = writer->view, .column_count = 3, .right_aligned = 1U << 1};
    add_total(writer, &grid, "parameters", cost->parameters, number_text);
    add_total(writer, &grid, "weights", cost->weight_bytes, bytes_text);
    add_peak(writer, &grid);
    if (cost->cache_bytes_per_token)
        add_total(writer, &grid, "cache for each token", cost->cache_bytes_per_token, bytes_text);
    view_heading(writer->view, "Memory");
    grid_write(&grid);
}

static void add_share(const Writer *writer, Grid *grid, const Share *share, Expr amount, Expr total)
{
    Arena *arena = writer->view->arena;
    int64_t part;
    int64_t whole;
    grid_add(grid, STYLE_PLAIN, share->name.size ? share->name : STR("(top level)"));
    grid_add(grid, STYLE_FAINT, count_text(arena, share->node_count, "node"));
    if (expr_as_const(writer->sym, amount, &part) && expr_as_const(writer->sym, total, &whole)) {
        int tenths = (int)(1000 * ((double)part / (double)whole) + 0.5);
        grid_add(grid, STYLE_GOOD, number_text(arena, part));
        grid_add(grid, STYLE_FAINT, arena_format(arena, "%3d.%d%%", tenths / 10, tenths % 10));
    } else {
        grid_add(grid, STYLE_GOOD, limit_text(writer, amount, number_text));
        grid_add(grid, STYLE_TYPE, formula_text(writer, amount, LONGEST_SHARE));
    }
}

/* Of the multiply-accumulates, or of the other arithmetic in a model that has none. */
static void write_shares(const Writer *writer, const char *by, ShareVec shares)
{
    Tallied total = writer->cost->total;
    bool has_macs = total.macs != EXPR_ZERO;
    Grid grid = {.view = writer->view, .column_count = 4, .right_aligned = 3U << 1};
    uint32_t count = 0;
    for (uint32_t i = 0; i < shares.count; i++) {
        Expr amount = has_macs ? shares.items[i].work.macs : shares.items[i].work.arithmetic;
        if (amount != EXPR_ZERO && count++ < view_rows_to_show(writer->view, shares.count))
            add_share(writer, &grid, &shares.items[i], amount,
                      has_macs ? total.macs : total.arithmetic);
    }
    Str title = arena_format(writer->view->arena, "%s by %s",
                             has_macs ? "Multiply-accumulates" : "Arithmetic", by);
    grid_write_section(&grid, title.data, count);
}

static void write_omissions(const Writer *writer)
{
    View *view = writer->view;
    const Cost *cost = writer->cost;
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < view_rows_to_show(view, cost->uncounted.count); i++) {
        Uncounted entry = cost->uncounted.items[i];
        grid_add(&grid, STYLE_WARNING, listing_node_text(view->arena, cost->analysis, entry.first));
        grid_add(&grid, STYLE_FAINT,
                 entry.count > 1 ? arena_format(view->arena, "and %u more", entry.count - 1)
                                 : STR(""));
    }
    grid_write_section(&grid, "Work that could not be counted", cost->uncounted.count);
    summary_list_values(view, cost->analysis, "Left out of the peak", cost->unsized);
}

static void write_data_symbols(const Writer *writer)
{
    View *view = writer->view;
    const Cost *cost = writer->cost;
    Grid grid = {.view = view, .column_count = 2};
    uint32_t count = 0;
    for (uint32_t i = 0; i < cost->symbols.count; i++) {
        SymbolId id = cost->symbols.items[i];
        if (sym_symbol(writer->sym, id)->kind == SYMBOL_INPUT ||
            count++ >= view_rows_to_show(view, cost->symbols.count))
            continue;
        grid_add(&grid, STYLE_PLAIN, summary_limits_text(view->arena, cost->analysis, id));
        grid_add(&grid, STYLE_FAINT, listing_symbol_node(cost->analysis, id));
    }
    grid_write_section(&grid, "Sizes that the inputs' shapes do not tell", count);
}

void cost_write_text(View *view, const Cost *cost)
{
    Writer writer = {view, cost, cost->analysis->sym, extents_new(view->arena, cost->analysis, 1)};
    write_work(&writer);
    write_memory(&writer);
    write_shares(&writer, "operator", cost->operators);
    write_shares(&writer, "module", cost->modules);
    write_data_symbols(&writer);
    write_omissions(&writer);
}
