/* Symbols that lie between two expressions. */
#include "sym/range/estimate.h"

/* Bounds may name symbols with bounds of their own, in chains of any length. Estimates follow them
 * by recursion, so a chain is cut wherever it has grown this deep. */
enum { MOST_BOUND_DEPTH = 48 };

static uint32_t depth_with_bounds(const Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    uint32_t depth = form->kind == FORM_SYMBOL ? sym->symbols.items[form->constant].bound_depth : 0;
    for (size_t i = 0; i < form->count; i++)
        depth = (uint32_t)int_max(depth, 1 + depth_with_bounds(sym, form->operands[i]));
    return depth;
}

void symbol_set_bounds(Sym *sym, SymbolId id, Expr lower, Expr upper)
{
    Symbol *symbol = &sym->symbols.items[id];
    symbol->lower = lower;
    symbol->upper = upper;
    int64_t depth = 1 + int_max(depth_with_bounds(sym, lower), depth_with_bounds(sym, upper));
    if (symbol_has_symbolic_bounds(sym, symbol) && depth <= MOST_BOUND_DEPTH)
        symbol->bound_depth = (uint32_t)depth;
}

bool symbol_meets_bounds(const Sym *sym, SymbolId id, const int64_t *sizes)
{
    const Symbol *symbol = &sym->symbols.items[id];
    int64_t lower = INT64_MIN;
    int64_t upper = INT64_MAX;
    if (symbol->lower != EXPR_UNKNOWN)
        expr_evaluate(sym, symbol->lower, sizes, &lower);
    if (symbol->upper != EXPR_UNKNOWN)
        expr_evaluate(sym, symbol->upper, sizes, &upper);
    return sizes[id] >= lower && sizes[id] <= int_max(lower, upper);
}

bool symbol_is_within_upper(Sym *sym, const Symbol *symbol)
{
    int64_t lower = symbol->lower == EXPR_UNKNOWN ? INT64_MIN : sym_range(sym, symbol->lower).max;
    return lower != INT64_MAX && lower <= sym_range(sym, symbol->upper).min;
}

Expr sym_add_bounded(Sym *sym, SymbolKind kind, Expr lower, Expr upper)
{
    Interval least = range_without_facts(sym, lower);
    Interval range = {least.min, range_without_facts(sym, upper).max};
    if (lower != EXPR_UNKNOWN)
        range.max = int_max(range.max, least.max);
    Expr expr = sym_add_symbol(sym, kind, (Str){0}, range);
    symbol_set_bounds(sym, sym->symbols.count - 1, lower, upper);
    return expr;
}
