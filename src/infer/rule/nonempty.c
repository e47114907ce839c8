/* What holds in every run in which no input is empty. A written model may rely on that much. */
#include "infer/rule/scope.h"

#include "sym/operation.h"

enum { HEAVIEST_INSPECTED = 64 };

static bool is_axis(const Rule *rule, SymbolId id)
{
    const Analysis *analysis = rule->walk->analysis;
    return id < analysis->origins.count && analysis->origins.items[id].is_axis;
}

/* Whether the form alone shows that the size is at least 1, or that the condition holds. */
static bool is_plainly_positive(const Rule *rule, Expr expr)
{
    Sym *sym = rule->sym;
    SymbolId id;
    if (sym_range(sym, expr).min > 0 || (expr_as_symbol(sym, expr, &id) && is_axis(rule, id)))
        return true;
    Operation operation = expr_operation(sym, expr);
    const Expr *operands = operation.operands;
    if (operation.kind == OPERATION_GE || operation.kind == OPERATION_NE)
        return operands[1] == (operation.kind == OPERATION_GE ? EXPR_ONE : EXPR_ZERO) &&
               is_plainly_positive(rule, operands[0]);
    bool needs_all = operation.kind == OPERATION_MUL || operation.kind == OPERATION_MIN ||
                     operation.kind == OPERATION_AND;
    if (!needs_all && operation.kind != OPERATION_ADD && operation.kind != OPERATION_MAX &&
        operation.kind != OPERATION_OR)
        return false;
    size_t positive = 0;
    for (size_t i = 0; i < operation.count; i++) {
        if (operation.kind == OPERATION_ADD && sym_range(sym, operands[i]).min < 0)
            return false;
        positive += is_plainly_positive(rule, operands[i]);
    }
    return needs_all ? positive == operation.count : positive > 0;
}

bool rule_holds_unless_empty(Rule *rule, Expr condition)
{
    Sym *sym = rule->sym;
    if (condition == EXPR_UNKNOWN)
        return false;
    if (expr_weight(sym, condition) <= HEAVIEST_INSPECTED && is_plainly_positive(rule, condition))
        return true;
    if (rule->walk->options->forgoes_searches)
        return false;
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, condition, rule->scratch, &ids);
    Scope scope = scope_enter(rule->walk);
    bool is_possible = true;
    for (uint32_t i = 0; i < ids.count; i++)
        if (is_axis(rule, ids.items[i]))
            is_possible &=
                sym_assume(sym, expr_gt(sym, sym_symbol(sym, ids.items[i])->expr, EXPR_ZERO));
    bool holds = is_possible && sym_holds(sym, condition);
    scope_abandon(rule->walk, scope);
    return holds;
}

bool rule_is_positive_unless_empty(Rule *rule, Expr size)
{
    SymbolId id;
    return (expr_as_symbol(rule->sym, size, &id) && is_axis(rule, id)) ||
           rule_holds_unless_empty(rule, expr_gt(rule->sym, size, EXPR_ZERO));
}
