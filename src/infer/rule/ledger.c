#include "infer/rule/ledger.h"

#include "infer/rule/state.h"

Ledger *rule_ledger(const Rule *rule)
{
    return rule->walk->analysis->ledger;
}

ElementSymbol ledger_symbol(const Ledger *ledger, SymbolId id)
{
    return id < ledger->symbols.count ? ledger->symbols.items[id] : (ElementSymbol){0};
}

void symbols_collect_with_bounds(const Sym *sym, Expr expr, Arena *arena, SymbolIdVec *ids)
{
    uint32_t next = ids->count;
    expr_collect_symbols(sym, expr, arena, ids);
    for (; next < ids->count; next++) {
        const Symbol *symbol = sym_symbol(sym, ids->items[next]);
        expr_collect_symbols(sym, symbol->lower, arena, ids);
        expr_collect_symbols(sym, symbol->upper, arena, ids);
    }
}

LedgerMark ledger_mark(const Walk *walk)
{
    const Ledger *ledger = walk->analysis->ledger;
    if (!ledger)
        return (LedgerMark){0};
    return (LedgerMark){ledger->doubts.count, ledger->limits.count, ledger->work.count,
                        sym_symbol_count(walk->analysis->sym)};
}

void ledger_truncate(Walk *walk, LedgerMark mark)
{
    Ledger *ledger = walk->analysis->ledger;
    if (!ledger)
        return;
    ledger->doubts.count = mark.doubts;
    ledger->limits.count = mark.limits;
    ledger->work.count = mark.work;
}

void ledger_guard(Walk *walk, LedgerMark mark, Expr condition)
{
    Ledger *ledger = walk->analysis->ledger;
    Sym *sym = walk->analysis->sym;
    if (!ledger)
        return;
    for (uint32_t i = mark.doubts; i < ledger->doubts.count; i++) {
        Condition *doubt = &ledger->doubts.items[i].condition;
        Expr guarded = expr_or(sym, expr_not(sym, condition), doubt->holds);
        doubt->holds = guarded == EXPR_UNKNOWN ? EXPR_FALSE : guarded;
    }
    for (uint32_t i = mark.work; i < ledger->work.count; i++)
        ledger->work.items[i].when = expr_and(sym, condition, ledger->work.items[i].when);
}

void ledger_add_doubt(Walk *walk, Condition condition, bool blames_data)
{
    Ledger *ledger = walk->analysis->ledger;
    if (!ledger || !walk->options->finds_doubts)
        return;
    if (condition.holds == EXPR_UNKNOWN)
        condition.holds = EXPR_FALSE;
    condition.reason = arena_str(walk->arena, condition.reason);
    VEC_PUSH(walk->arena, &ledger->doubts, (Doubt){condition, blames_data});
}

static bool is_about_data(Walk *walk, const Node *node)
{
    Rule rule = walk_rule(walk, node);
    return node && analysis_properties(walk->analysis, node->op).purity != PURITY_UNKNOWN &&
           rule_may_read_data(&rule);
}

void ledger_doubt(Walk *walk, Condition condition)
{
    if (walk->options->finds_doubts)
        ledger_add_doubt(walk, condition, is_about_data(walk, condition.node));
}
