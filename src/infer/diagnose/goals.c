#include "infer/diagnose/goals.h"

#include "sym/copy.h"

enum { MOST_ENUMERATED = 2048 };

Domain domain_new(Arena *arena, const Analysis *analysis)
{
    uint32_t count = sym_symbol_count(analysis->sym);
    return (Domain){
        .arena = arena,
        .sym = sym_copy_symbols(arena, analysis->sym),
        .analysis = analysis,
        .sizes = NEW_ARRAY(arena, Progression, count),
        .formulas = NEW_ARRAY(arena, Expr, count),
        .contents = NEW_ARRAY(arena, ElementLimit, analysis->model->values.count),
        .values = NEW_ARRAY(arena, int64_t, count),
    };
}

static Expr domain_substitute(const Domain *domain, Expr expr)
{
    SymbolIdVec ids = {0};
    expr_collect_symbols(domain->sym, expr, domain->arena, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        Expr symbol = sym_symbol(domain->sym, ids.items[i])->expr;
        if (domain->formulas[ids.items[i]])
            expr = expr_substitute(domain->sym, expr, &symbol, &domain->formulas[ids.items[i]], 1);
    }
    return expr;
}

/* What a symbol is known to equal, or EXPR_UNKNOWN. */
static Expr definition_of(const Domain *domain, SymbolId id)
{
    Expr instance = ledger_symbol(domain->analysis->ledger, id).instance;
    return instance ? expr_copy(domain->sym, domain->analysis->sym, instance)
                    : domain->formulas[id];
}

Goal goal_new(const Domain *domain, Expr holds)
{
    holds = domain_substitute(domain, holds);
    Goal goal = {.holds = holds ? holds : EXPR_FALSE, .is_plain = true};
    symbols_collect_with_bounds(domain->sym, goal.holds, domain->arena, &goal.symbols);
    for (uint32_t i = 0; i < goal.symbols.count; i++) {
        SymbolId id = goal.symbols.items[i];
        goal.is_plain &= sym_symbol(domain->sym, id)->kind == SYMBOL_INPUT;
        symbols_collect_with_bounds(domain->sym, definition_of(domain, id), domain->arena,
                                    &goal.symbols);
    }
    return goal;
}

bool goal_holds_at_values(const Domain *domain, const Goal *goal)
{
    int64_t value;
    return expr_evaluate(domain->sym, goal->holds, domain->values, &value) && value;
}

static bool has_few_points(const Domain *domain, const Goal *goal)
{
    uint64_t points = 1;
    for (uint32_t i = 0; i < goal->symbols.count; i++) {
        Progression sizes = domain->sizes[goal->symbols.items[i]];
        if (!sizes.step)
            return false;
        uint64_t steps = ((uint64_t)sizes.max - (uint64_t)sizes.min) / (uint64_t)sizes.step;
        if (steps >= MOST_ENUMERATED)
            return false;
        points *= steps + 1;
        if (points > MOST_ENUMERATED)
            return false;
    }
    return true;
}

static bool holds_at_each_point(const Domain *domain, const Goal *goal)
{
    const SymbolId *ids = goal->symbols.items;
    uint32_t count = goal->symbols.count;
    for (uint32_t i = 0; i < count; i++)
        domain->values[ids[i]] = domain->sizes[ids[i]].min;
    while (goal_holds_at_values(domain, goal)) {
        uint32_t i = 0;
        for (; i < count && domain->values[ids[i]] == domain->sizes[ids[i]].max; i++)
            domain->values[ids[i]] = domain->sizes[ids[i]].min;
        if (i == count)
            return true;
        domain->values[ids[i]] += domain->sizes[ids[i]].step;
    }
    return false;
}

bool progression_assume(Sym *sym, Expr symbol, Progression sizes)
{
    if (!sizes.step)
        return true;
    Expr min = expr_const(sym, sizes.min);
    Expr offset = expr_mod(sym, expr_sub(sym, symbol, min), expr_const(sym, sizes.step));
    return sym_assume(sym, expr_ge(sym, symbol, min)) &&
           (sizes.max == INT64_MAX ||
            sym_assume(sym, expr_le(sym, symbol, expr_const(sym, sizes.max)))) &&
           sym_assume(sym, expr_eq(sym, offset, EXPR_ZERO));
}

static bool assume_domain(const Domain *domain, SymbolIdVec ids)
{
    Sym *sym = domain->sym;
    for (uint32_t i = 0; i < ids.count; i++)
        if (!progression_assume(sym, sym_symbol(sym, ids.items[i])->expr,
                                domain->sizes[ids.items[i]]))
            return false;
    for (uint32_t i = 0; i < ids.count; i++) {
        Expr symbol = sym_symbol(sym, ids.items[i])->expr;
        ValueId input = ledger_symbol(domain->analysis->ledger, ids.items[i]).input;
        if (!sym_assume(sym, expr_eq(sym, symbol, definition_of(domain, ids.items[i]))))
            return false;
        if (input != NO_VALUE &&
            (!sym_assume(sym, expr_ge(sym, symbol, domain->contents[input].least)) ||
             !sym_assume(sym, expr_le(sym, symbol, domain->contents[input].greatest))))
            return false;
    }
    return true;
}

bool goal_holds(const Domain *domain, const Goal *goal)
{
    if (goal->is_plain && has_few_points(domain, goal))
        return holds_at_each_point(domain, goal);
    sym_push_scope(domain->sym);
    bool holds = assume_domain(domain, goal->symbols) && sym_holds(domain->sym, goal->holds);
    sym_pop_scope(domain->sym);
    return holds;
}
