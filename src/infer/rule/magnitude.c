/* The sizes up to which float and int32 arithmetic is taken as exact. */
#include "infer/rule/scope.h"

enum {
    ORDINARY_SIZE = 1 << 6,  /* No assumption may exclude this size, */
    GENEROUS_SIZE = 1 << 15, /* and a limit on a symbol alone is at least this one. */
    COVERED_SEARCHED = 64,
};

static bool stays_within(Rule *rule, Expr expr, int64_t limit, SymbolIdVec symbols, int64_t most)
{
    Sym *sym = rule->sym;
    bool is_possible = true;
    Scope scope = scope_enter(rule->walk);
    for (uint32_t i = 0; i < symbols.count; i++) {
        Expr symbol = sym_symbol(sym, symbols.items[i])->expr;
        is_possible &= sym_assume(sym, expr_le(sym, symbol, expr_const(sym, most))) &&
                       sym_assume(sym, expr_ge(sym, symbol, expr_const(sym, -most)));
    }
    Interval range = sym_range(sym, expr);
    scope_abandon(rule->walk, scope);
    return is_possible && range.min >= -limit && range.max <= limit;
}

/* The greatest power of two that, given to every symbol, keeps the expression within the limit. */
static int64_t estimate_most(Rule *rule, Expr expr, int64_t limit, SymbolIdVec symbols)
{
    int64_t *values = arena_alloc(rule->scratch, sym_symbol_count(rule->sym) * sizeof(int64_t));
    int64_t most = (int64_t)1 << (63 - __builtin_clzll((uint64_t)limit));
    for (; most > 1; most /= 2) {
        for (uint32_t i = 0; i < symbols.count; i++)
            values[symbols.items[i]] = most;
        int64_t value;
        if (expr_evaluate(rule->sym, expr, values, &value) && value >= -limit && value <= limit)
            break;
    }
    return most;
}

bool rule_limit_is_generous(Rule *rule, Expr expr, int64_t limit)
{
    SymbolIdVec symbols = {0};
    expr_collect_symbols(rule->sym, expr, rule->scratch, &symbols);
    return sym_range(rule->sym, expr).max <= limit ||
           estimate_most(rule, expr, limit, symbols) >= GENEROUS_SIZE;
}

static bool limit_symbols(Rule *rule, Expr expr, int64_t limit)
{
    Sym *sym = rule->sym;
    Walk *walk = rule->walk;
    SymbolIdVec symbols = {0};
    expr_collect_symbols(sym, expr, rule->scratch, &symbols);

    int64_t most = estimate_most(rule, expr, limit, symbols);
    while (most >= ORDINARY_SIZE && !stays_within(rule, expr, limit, symbols, most))
        most /= 4;
    if (most < ORDINARY_SIZE)
        return false;
    if (most < GENEROUS_SIZE) {
        VEC_PUSH(walk->arena, &walk->magnitudes,
                 (Magnitude){expr_abs(sym, expr), limit, rule->node});
        return true;
    }
    for (uint32_t i = 0; i < symbols.count; i++) {
        Expr symbol = sym_symbol(sym, symbols.items[i])->expr;
        if (sym_range(sym, symbol).min < -most)
            symbol = expr_abs(sym, symbol);
        VEC_PUSH(walk->arena, &walk->magnitudes, (Magnitude){symbol, most, rule->node});
    }
    return true;
}

bool rule_assume_magnitude(Rule *rule, Expr expr, int64_t limit)
{
    Walk *walk = rule->walk;
    if (expr == EXPR_UNKNOWN)
        return false;
    Interval range = sym_range(rule->sym, expr);
    if (range.min >= -limit && range.max <= limit)
        return true;
    if (limit < INT32_MAX && !walk_may_assume(walk))
        return false;
    for (uint32_t age = 1; age <= walk->covered.count && age <= COVERED_SEARCHED; age++) {
        const Magnitude *covered = &walk->covered.items[walk->covered.count - age];
        if (covered->expr == expr && covered->most <= limit)
            return true;
    }
    if (!limit_symbols(rule, expr, limit))
        return false;
    VEC_PUSH(walk->arena, &walk->covered, (Magnitude){expr, limit, rule->node});
    return true;
}

ConditionVec walk_magnitude_conditions(Walk *walk)
{
    Sym *sym = walk->analysis->sym;
    Str reason = STR("float and int32 arithmetic on sizes is exact up to here");
    ConditionVec conditions = {0};
    for (uint32_t i = 0; i < walk->magnitudes.count; i++) {
        const Magnitude *magnitude = &walk->magnitudes.items[i];
        Expr holds = expr_le(sym, magnitude->expr, expr_const(sym, magnitude->most));
        if (holds != EXPR_UNKNOWN && holds != EXPR_TRUE)
            VEC_PUSH(walk->arena, &conditions, (Condition){holds, magnitude->node, reason});
    }
    return conditions;
}
