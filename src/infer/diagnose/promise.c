#include "infer/diagnose/promise.h"

#include "base/hash.h"
#include "infer/diagnose/accepted.h"
#include "infer/diagnose/element_limits.h"
#include "infer/diagnose/gaps.h"
#include "infer/element/typical.h"
#include "sym/copy.h"
#include "sym/tidy.h"

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    Domain domain;
    ExprVec givens; /* What the options say of the input symbols. */
    GoalVec goals;  /* Those that the options alone do not settle. */
    Table seen;
} Solver;

static Expr copy_of(const Solver *solver, Expr expr)
{
    return expr_copy(solver->domain.sym, solver->analysis->sym, expr);
}

static bool is_plain(const Sym *sym, Expr expr)
{
    return !expr_has_kind(sym, expr, SYMBOL_DATA) && !expr_has_kind(sym, expr, SYMBOL_OPAQUE);
}

/* What an option says of data is the caller's word. */
static void add_given(Solver *solver, Expr condition)
{
    if (condition && is_plain(solver->domain.sym, condition))
        VEC_PUSH(solver->arena, &solver->givens, condition);
    else
        sym_assume(solver->domain.sym, condition);
}

static void read_options(Solver *solver)
{
    const Analysis *analysis = solver->analysis;
    Sym *sym = solver->domain.sym;
    for (size_t i = 0; i < analysis->options->dim_count; i++) {
        DimOption dim = analysis->options->dims[i];
        Expr size = copy_of(solver, analysis_find_size(analysis, dim.name));
        if (dim.range.min != INT64_MIN)
            add_given(solver, expr_ge(sym, size, expr_const(sym, dim.range.min)));
        if (dim.range.max != INT64_MAX)
            add_given(solver, expr_le(sym, size, expr_const(sym, dim.range.max)));
    }
    for (uint32_t i = 0; i < analysis->given_facts.count; i++)
        add_given(solver, copy_of(solver, analysis->given_facts.items[i]));
}

static void assume_givens(const Solver *solver)
{
    sym_push_scope(solver->domain.sym);
    for (uint32_t i = 0; i < solver->givens.count; i++)
        sym_assume(solver->domain.sym, solver->givens.items[i]);
}

static void add_goal(Solver *solver, Expr original)
{
    Expr holds = copy_of(solver, original);
    uint64_t hash = hash_mix(0, holds);
    uint32_t id;
    for (Probe probe = table_probe(&solver->seen, hash); table_next(&probe, &id);)
        if (id == holds)
            return;
    table_insert(solver->arena, &solver->seen, hash, holds);
    Goal goal = goal_new(&solver->domain, holds);
    for (uint32_t i = 0; i < goal.symbols.count; i++) {
        ValueId input = ledger_symbol(solver->analysis->ledger, goal.symbols.items[i]).input;
        if (input != NO_VALUE)
            element_limits_restrict(&solver->domain, input, MODERATE_ELEMENTS);
    }
    if (!goal_holds(&solver->domain, &goal))
        VEC_PUSH(solver->arena, &solver->goals, goal);
}

static void read_goals(Solver *solver)
{
    const Analysis *analysis = solver->analysis;
    const Ledger *ledger = analysis->ledger;
    for (uint32_t i = 0; i < ledger->limits.count; i++) {
        ElementLimit limit = ledger->limits.items[i];
        element_limits_narrow(&solver->domain, limit.input, copy_of(solver, limit.least),
                              copy_of(solver, limit.greatest));
    }
    for (uint32_t i = 0; i < analysis->requires.count; i++)
        add_goal(solver, analysis->requires.items[i].holds);
    for (uint32_t i = 0; i < analysis->assumes.count; i++)
        add_goal(solver, analysis->assumes.items[i].holds);
    for (uint32_t i = 0; i < ledger->doubts.count; i++)
        add_goal(solver, ledger->doubts.items[i].condition.holds);
}

static bool is_open(const Solver *solver, Expr original)
{
    Goal goal = goal_new(&solver->domain, copy_of(solver, original));
    return !goal_holds(&solver->domain, &goal);
}

static void list_requirements(const Solver *solver, Promise *promise)
{
    const Analysis *analysis = solver->analysis;
    for (uint32_t i = 0; i < analysis->requires.count; i++) {
        Condition requirement = analysis->requires.items[i];
        if (!is_open(solver, requirement.holds))
            continue;
        VEC_PUSH(solver->arena, &promise->requires, requirement);
        promise->is_up_to_data &= expr_has_kind(analysis->sym, requirement.holds, SYMBOL_DATA);
    }
}

/* Each doubt is listed unless the conditions and the earlier doubts cover it. */
static void list_doubts(const Solver *solver, Promise *promise)
{
    const Analysis *analysis = solver->analysis;
    Sym *sym = solver->domain.sym;
    sym_push_scope(sym);
    for (uint32_t i = 0; i < promise->requires.count; i++)
        sym_assume(sym, copy_of(solver, promise->requires.items[i].holds));
    for (uint32_t i = 0; i < analysis->assumes.count; i++)
        sym_assume(sym, copy_of(solver, analysis->assumes.items[i].holds));
    for (uint32_t i = 0; i < analysis->ledger->doubts.count; i++) {
        Doubt doubt = analysis->ledger->doubts.items[i];
        Condition *condition = &doubt.condition;
        if (!is_open(solver, condition->holds))
            continue;
        promise->is_up_to_data &= doubt.is_about_data;
        if (is_plain(analysis->sym, condition->holds))
            sym_assume(sym, copy_of(solver, condition->holds));
        else
            condition->holds = EXPR_FALSE;
        const Condition *last = promise->doubts.count ? &VEC_LAST(&promise->doubts) : NULL;
        if (!last || last->node != condition->node || last->holds != condition->holds)
            VEC_PUSH(solver->arena, &promise->doubts, *condition);
    }
    sym_pop_scope(sym);
}

/* The goals, with the plain ones restated briefly, and the options as goals of their own. */
static GoalVec goals_for_sizes(const Solver *solver)
{
    Arena *arena = solver->arena;
    GoalVec goals = {0};
    ExprVec plain = {0};
    for (uint32_t i = 0; i < solver->givens.count; i++)
        VEC_PUSH(arena, &goals, goal_new(&solver->domain, solver->givens.items[i]));
    for (uint32_t i = 0; i < solver->goals.count; i++) {
        const Goal *goal = &solver->goals.items[i];
        if (goal->is_plain && goal->holds != EXPR_FALSE)
            VEC_PUSH(arena, &plain, goal->holds);
    }
    TidyConditions tidy = conditions_tidy(solver->domain.sym, arena, plain.items, plain.count);
    for (uint32_t i = 0; i < tidy.count; i++)
        VEC_PUSH(arena, &goals, goal_new(&solver->domain, tidy.items[i].condition));
    for (uint32_t i = 0; i < solver->goals.count; i++)
        if (!solver->goals.items[i].is_plain || solver->goals.items[i].holds == EXPR_FALSE)
            VEC_PUSH(arena, &goals, solver->goals.items[i]);
    return goals;
}

/* Sizes of 0 and 1 excuse a broadcast, so they are left aside while looking for equalities. */
static bool find_ties(const Solver *solver, GoalVec goals, SymbolIdVec open)
{
    Sym *sym = solver->domain.sym;
    bool is_any = false;
    sym_push_scope(sym);
    for (uint32_t i = 0; i < open.count; i++)
        sym_assume(sym, expr_gt(sym, sym_symbol(sym, open.items[i])->expr, EXPR_ONE));
    for (uint32_t i = 0; i < goals.count; i++)
        if (goals.items[i].is_plain && goals.items[i].symbols.count > 1)
            sym_assume(sym, sym_simplify(sym, goals.items[i].holds));
    for (uint32_t i = 0; i < open.count; i++) {
        Expr symbol = sym_symbol(sym, open.items[i])->expr;
        Expr formula = sym_simplify(sym, symbol);
        if (formula && formula != symbol && expr_has_kind(sym, formula, SYMBOL_INPUT) &&
            is_plain(sym, formula) && expr_is_total(sym, formula)) {
            solver->domain.formulas[open.items[i]] = formula;
            is_any = true;
        }
    }
    sym_pop_scope(sym);
    return is_any;
}

static bool accept_with_ties(const Solver *solver, GoalVec goals, SymbolIdVec symbols)
{
    const Domain *domain = &solver->domain;
    Sym *sym = domain->sym;
    GoalVec restated = {0};
    SymbolIdVec untied = {0};
    for (uint32_t i = 0; i < symbols.count; i++) {
        Expr formula = domain->formulas[symbols.items[i]];
        int64_t least = sym_symbol(sym, symbols.items[i])->range.min;
        if (!formula)
            VEC_PUSH(solver->arena, &untied, symbols.items[i]);
        else if (least != INT64_MIN)
            VEC_PUSH(solver->arena, &restated,
                     goal_new(domain, expr_ge(sym, formula, expr_const(sym, least))));
    }
    for (uint32_t i = 0; i < goals.count; i++)
        VEC_PUSH(solver->arena, &restated, goal_new(domain, goals.items[i].holds));
    if (accepted_find(domain, restated, untied))
        return true;
    memset(domain->formulas, 0, sym_symbol_count(sym) * sizeof(Expr));
    return false;
}

/* The value of an integer or boolean input mostly selects a mode, such as a sample rate. Sizes that
 * run in every mode are of more use than more sizes in some. The options are facts for now. */
static SymbolIdVec admit_all_modes(const Solver *solver, SymbolIdVec symbols)
{
    const Analysis *analysis = solver->analysis;
    Sym *sym = solver->domain.sym;
    SymbolIdVec others = {0};
    for (uint32_t i = 0; i < symbols.count; i++) {
        SymbolId id = symbols.items[i];
        const Abstract *input = analysis->values[analysis->origins.items[id].input];
        Interval range = sym_range(sym, sym_symbol(sym, id)->expr);
        if (input && input->contents && range.min < range.max && range.max > 0)
            solver->domain.sizes[id] = (Progression){range.min > 0 ? range.min : 0, range.max, 1};
        else
            VEC_PUSH(solver->arena, &others, id);
    }
    return others;
}

static void find_accepted(const Solver *solver, Promise *promise)
{
    const Domain *domain = &solver->domain;
    Sym *sym = domain->sym;
    SymbolIdVec symbols = {0};
    SymbolIdVec open = {0};
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++) {
        if (sym_symbol(sym, id)->kind != SYMBOL_INPUT)
            continue;
        Interval range = sym_range(sym, sym_symbol(sym, id)->expr);
        VEC_PUSH(solver->arena, &symbols, id);
        if (range.min != range.max)
            VEC_PUSH(solver->arena, &open, id);
    }
    if (!open.count)
        return;
    GoalVec goals = goals_for_sizes(solver);
    bool has_ties = find_ties(solver, goals, open);
    SymbolIdVec sizes = has_ties ? symbols : admit_all_modes(solver, symbols);
    sym_pop_scope(sym);
    bool is_found = (has_ties && accept_with_ties(solver, goals, symbols)) ||
                    (sizes.count < symbols.count && accepted_find(domain, goals, sizes)) ||
                    accepted_find(domain, goals, symbols);
    assume_givens(solver);
    for (uint32_t i = 0; is_found && i < open.count; i++) {
        SymbolId id = open.items[i];
        if (domain->formulas[id])
            VEC_PUSH(solver->arena, &promise->tied,
                     (Tied){id, expr_copy(solver->analysis->sym, sym, domain->formulas[id])});
        else
            VEC_PUSH(solver->arena, &promise->accepted, (Accepted){id, domain->sizes[id]});
    }
    if (promise->is_sure) /* The limits on elements must then serve all sizes. */
        memset(domain->sizes, 0, sym_symbol_count(sym) * sizeof(Progression));
}

static void list_contents(const Solver *solver, Promise *promise)
{
    const Analysis *analysis = solver->analysis;
    const ValueIdVec *inputs = &analysis->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++) {
        ElementLimit limit = solver->domain.contents[inputs->items[i]];
        Sym *sym = solver->domain.sym;
        bool is_moderate = limit.least == expr_const(sym, MODERATE_ELEMENTS.min) &&
                           limit.greatest == expr_const(sym, MODERATE_ELEMENTS.max);
        if (limit.input == NO_VALUE ||
            (is_moderate && !promise->is_sure && !promise->accepted.count))
            continue;
        limit.least = expr_copy(analysis->sym, sym, sym_simplify(sym, limit.least));
        limit.greatest = expr_copy(analysis->sym, sym, sym_simplify(sym, limit.greatest));
        VEC_PUSH(solver->arena, &promise->contents, limit);
    }
}

Promise promise_find(Arena *arena, const Analysis *analysis)
{
    Solver solver = {.arena = arena, .analysis = analysis, .domain = domain_new(arena, analysis)};
    read_options(&solver);
    assume_givens(&solver);
    read_goals(&solver);
    SearchedVec searched = element_limits_seed(&solver.domain, solver.goals);

    Promise promise = {.is_sure = true, .is_up_to_data = true};
    for (uint32_t i = 0; promise.is_sure && i < solver.goals.count; i++)
        promise.is_sure = goal_holds(&solver.domain, &solver.goals.items[i]);
    if (!promise.is_sure) {
        promise.is_up_to_data = !gaps_find(arena, analysis).list.count;
        list_requirements(&solver, &promise);
        list_doubts(&solver, &promise);
    }
    find_accepted(&solver, &promise);
    element_limits_widen(&solver.domain, searched);
    list_contents(&solver, &promise);
    return promise;
}

Interval promise_common_contents(const Analysis *analysis, const Promise *promise, uint32_t index)
{
    Sym *sym = analysis->sym;
    ElementLimit limit = promise->contents.items[index];
    sym_push_scope(sym);
    for (uint32_t i = 0; i < promise->accepted.count; i++) {
        Accepted accepted = promise->accepted.items[i];
        progression_assume(sym, sym_symbol(sym, accepted.id)->expr, accepted.sizes);
    }
    Interval range = {sym_range(sym, limit.least).max, sym_range(sym, limit.greatest).min};
    sym_pop_scope(sym);
    return range;
}
