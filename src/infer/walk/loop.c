/* Loops. Trial trips find what varies; a varying expression that moves by a fixed step gets its
 * closed form; and one last trip, at an arbitrary index, records the body's values and conditions.
 */
#include "infer/walk/walk.h"

#include "infer/element/doubt.h"
#include "infer/value/merge.h"
#include "sym/operation.h"

enum { MOST_UNROLLED = 32, MOST_TRIALS = 12, MOST_LISTED_ITEMS = 256 };

/* A size or element that differs from trip to trip. */
typedef struct {
    Expr symbol, initial;
    Expr next;        /* Its value after one more trip, over `symbol` and the others. */
    Expr closed_form; /* Over the index, or EXPR_UNKNOWN. */
    SlotKind slot;
    bool is_current; /* Whether the latest trial set `next`. */
} Varying;

typedef struct {
    Rule *rule;
    const Loop *loop;
    Expr max_trips;       /* EXPR_UNKNOWN for no limit. */
    SymbolId first_local; /* Symbols from here on have a value only within one trip. */
    Expr index;
    const Abstract **state; /* What holds at the start of every trip. */
    Expr goes_on;
    Arena *arena; /* For `varyings`, which grows while scratch memory comes and goes. */
    VEC(Varying) varyings;
} Solver;

const Abstract *abstract_append(Pool *pool, const Abstract *list, const Abstract *item)
{
    if (list->kind != ABSTRACT_LIST)
        return abstract_uniform_list(pool, EXPR_UNKNOWN, abstract_plain(pool, ABSTRACT_UNKNOWN));
    if (!list->items || list->count >= MOST_LISTED_ITEMS)
        return abstract_uniform_list(pool, expr_add(pool->sym, list->length, EXPR_ONE),
                                     abstract_common(pool, abstract_member(pool, list), item));
    const Abstract *items[MOST_LISTED_ITEMS];
    for (uint32_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    items[list->count] = item;
    return abstract_list(pool, items, list->count + 1);
}

static const Abstract **copy_values(Rule *rule, const Abstract *const *values, size_t count)
{
    return arena_copy(rule->scratch, values, count * sizeof(Abstract *));
}

/* Gives the number of trips, or EXPR_UNKNOWN, with nothing changed, unless they are few and known.
 */
static Expr unroll(Rule *rule, const Loop *loop)
{
    Sym *sym = rule->sym;
    int64_t limit;
    if (!expr_as_const(sym, loop->max_trips, &limit) ||
        (limit > MOST_UNROLLED && limit != INT64_MAX))
        return EXPR_UNKNOWN;
    const Abstract **carried = copy_values(rule, loop->carried, loop->count);
    Scope scope = scope_enter(rule->walk);
    Proof goes_on = sym_prove(sym, loop->enters);
    int64_t trips = 0;
    for (; trips < limit && trips < MOST_UNROLLED && goes_on == PROOF_TRUE; trips++)
        goes_on = sym_prove(sym, loop->body(rule, loop->user, expr_const(sym, trips), carried));
    if (trips < limit && goes_on != PROOF_FALSE) {
        scope_abandon(rule->walk, scope);
        return EXPR_UNKNOWN;
    }
    scope_adopt(rule->walk, scope_leave(rule->walk, scope), EXPR_TRUE);
    for (size_t i = 0; i < loop->count; i++)
        loop->carried[i] = carried[i];
    return expr_const(sym, trips);
}

static bool is_local(const Solver *solver, Expr expr)
{
    return expr == EXPR_UNKNOWN ||
           expr_has_symbol_from(solver->rule->sym, expr, solver->first_local);
}

static Expr at_index(const Solver *solver, Expr expr, Expr index)
{
    return expr_substitute(solver->rule->sym, expr, &solver->index, &index, 1);
}

static bool depends_on_index_only(const Solver *solver, Expr expr)
{
    Sym *sym = solver->rule->sym;
    SymbolIdVec symbols = {0};
    if (expr == EXPR_UNKNOWN)
        return false;
    expr_collect_symbols(sym, expr, solver->rule->scratch, &symbols);
    for (uint32_t i = 0; i < symbols.count; i++)
        if (symbols.items[i] >= solver->first_local &&
            sym_symbol(sym, symbols.items[i])->expr != solver->index)
            return false;
    return true;
}

static Varying *varying_of(const Solver *solver, Expr symbol)
{
    for (uint32_t i = 0; i < solver->varyings.count; i++)
        if (solver->varyings.items[i].symbol == symbol)
            return &solver->varyings.items[i];
    return NULL;
}

static Expr new_symbol(Solver *solver, SlotKind slot, Expr lower, Expr upper)
{
    if (lower == EXPR_UNKNOWN && slot != SLOT_INTEGER)
        lower = EXPR_ZERO;
    return rule_new_symbol(solver->rule, slot == SLOT_SIZE ? SYMBOL_OPAQUE : SYMBOL_DATA, lower,
                           slot == SLOT_BOOLEAN ? EXPR_ONE : upper);
}

/* Places that start equal and have stayed equal share a symbol, until a trial tells them apart. */
static Expr generalize(void *user, SlotKind slot, Expr before, Expr after)
{
    Solver *solver = user;
    Sym *sym = solver->rule->sym;
    if (slot == SLOT_DETAIL || !before || !after)
        return before == after && !is_local(solver, before) ? before : EXPR_UNKNOWN;
    Varying *known = varying_of(solver, before);
    if (known && (!known->is_current || known->next == after)) {
        known->next = after;
        known->is_current = true;
        return before;
    }
    if (!known && is_local(solver, before))
        return EXPR_UNKNOWN;
    if (!known && (before == after || sym_holds(sym, expr_eq(sym, before, after))))
        return before;

    Varying varying = {.initial = known ? known->initial : before, .next = after, .slot = slot};
    for (uint32_t i = 0; i < solver->varyings.count; i++) {
        const Varying *twin = &solver->varyings.items[i];
        if (twin->is_current && twin->initial == varying.initial && twin->next == after &&
            twin->slot == slot)
            return twin->symbol;
    }
    varying.symbol = new_symbol(solver, slot, EXPR_UNKNOWN, EXPR_UNKNOWN);
    varying.is_current = true;
    VEC_PUSH(solver->arena, &solver->varyings, varying);
    return varying.symbol;
}

/* One trial trip. True if the state already covered its results. */
static bool try_trip(Solver *solver)
{
    Rule *rule = solver->rule;
    const Loop *loop = solver->loop;
    for (uint32_t i = 0; i < solver->varyings.count; i++)
        solver->varyings.items[i].is_current = false;
    Scope scope = scope_enter(rule->walk);
    /* Only here: a closed form is also read at the index after the last trip. */
    sym_assume(rule->sym, expr_lt(rule->sym, solver->index, solver->max_trips));
    const Abstract **after = copy_values(rule, solver->state, loop->count);
    solver->goes_on = loop->body(rule, loop->user, solver->index, after);
    bool is_stable = true;
    for (size_t i = 0; i < loop->count; i++) {
        if (after[i] == solver->state[i] && after[i] == loop->carried[i])
            continue;
        const Abstract *merged =
            abstract_merge(rule->pool, solver->state[i], after[i], (Merger){generalize, solver});
        is_stable &= merged == solver->state[i];
        solver->state[i] = merged;
    }
    scope_abandon(rule->walk, scope);
    return is_stable;
}

static void find_state(Solver *solver)
{
    for (int trial = 0; trial < MOST_TRIALS; trial++)
        if (try_trip(solver))
            return;
    for (size_t i = 0; i < solver->loop->count; i++)
        solver->state[i] = abstract_plain(solver->rule->pool, ABSTRACT_UNKNOWN);
    solver->varyings.count = 0;
    solver->goes_on = EXPR_UNKNOWN;
}

static Expr with_closed_forms(const Solver *solver, Expr expr)
{
    for (uint32_t i = 0; expr && i < solver->varyings.count; i++) {
        const Varying *varying = &solver->varyings.items[i];
        if (varying->closed_form)
            expr = expr_substitute(solver->rule->sym, expr, &varying->symbol, &varying->closed_form,
                                   1);
    }
    return expr;
}

/* For a step that depends on the size itself, as `min(size, 1)` does, but stays what it was at
 * first.
 */
static Expr with_steady_step(const Solver *solver, const Varying *varying, Expr step)
{
    Sym *sym = solver->rule->sym;
    Expr first = expr_substitute(sym, step, &varying->symbol, &varying->initial, 1);
    if (is_local(solver, first))
        return EXPR_UNKNOWN;
    Expr guess = expr_add(sym, varying->initial, expr_mul(sym, first, solver->index));
    Expr later = expr_substitute(sym, step, &varying->symbol, &guess, 1);
    return sym_holds(sym, expr_eq(sym, later, first)) ? guess : EXPR_UNKNOWN;
}

static Expr closed_form_of(const Solver *solver, const Varying *varying)
{
    Sym *sym = solver->rule->sym;
    Expr next = with_closed_forms(solver, varying->next);
    Expr step = expr_sub(sym, next, varying->symbol);
    if (!is_local(solver, step))
        return expr_add(sym, varying->initial, expr_mul(sym, step, solver->index));
    if (!depends_on_index_only(solver, next))
        return with_steady_step(solver, varying, step);
    Expr later = at_index(solver, next, expr_sub(sym, solver->index, EXPR_ONE));
    if (later && at_index(solver, later, EXPR_ZERO) == varying->initial)
        return later;
    return expr_select(sym, expr_eq(sym, solver->index, EXPR_ZERO), varying->initial, later);
}

static void find_closed_forms(Solver *solver)
{
    for (bool progressed = true; progressed;) {
        progressed = false;
        for (uint32_t i = 0; i < solver->varyings.count; i++) {
            Varying *varying = &solver->varyings.items[i];
            if (varying->is_current && !varying->closed_form) {
                varying->closed_form = closed_form_of(solver, varying);
                progressed |= varying->closed_form != EXPR_UNKNOWN;
            }
        }
    }
}

/* For a test that passes until `last - index` is 0. */
static Expr trips_until_equal(const Solver *solver, Expr last, bool is_only_test)
{
    Sym *sym = solver->rule->sym;
    Expr is_reached = expr_ge(sym, last, EXPR_ZERO);
    Expr trips = expr_add(sym, last, EXPR_ONE);
    if (is_only_test && !solver->max_trips)
        rule_require(solver->rule, is_reached, "otherwise the loop never ends");
    return sym_holds(sym, is_reached) ? trips
                                      : expr_select(sym, is_reached, trips, solver->max_trips);
}

/* The trips until a comparison fails that moves by a fixed step, as that of a counter or a length
 * with a size does. EXPR_UNKNOWN for any other test. */
static Expr trips_while(const Solver *solver, Expr test, bool is_only_test)
{
    Sym *sym = solver->rule->sym;
    Expr margin;
    bool is_inequality = expr_as_at_least_zero(sym, test, &margin);
    if (!is_inequality) {
        Operation operation = expr_operation(sym, test);
        if (operation.kind != OPERATION_NE)
            return EXPR_UNKNOWN;
        margin = expr_sub(sym, operation.operands[0], operation.operands[1]);
    }
    /* The margin is `slack - step*index`. */
    Expr slack = at_index(solver, margin, EXPR_ZERO);
    Expr step = expr_sub(sym, slack, at_index(solver, margin, EXPR_ONE));
    if (!step || margin != expr_sub(sym, slack, expr_mul(sym, step, solver->index)))
        return EXPR_UNKNOWN;
    if (!is_inequality)
        return step == EXPR_ONE || step == EXPR_SMALL(-1)
                   ? trips_until_equal(solver, expr_mul(sym, slack, step), is_only_test)
                   : EXPR_UNKNOWN;
    if (!sym_holds(sym, expr_gt(sym, step, EXPR_ZERO)))
        return EXPR_UNKNOWN;
    return expr_max(sym, expr_add(sym, expr_floor_div(sym, slack, step), EXPR_SMALL(2)), EXPR_ONE);
}

typedef struct {
    Expr most; /* EXPR_UNKNOWN for no limit. */
    bool is_exact;
} Trips;

/* For a loop that makes at least one trip. It ends when the first of its tests fails. */
static Trips count_trips(const Solver *solver)
{
    Sym *sym = solver->rule->sym;
    Expr goes_on = with_closed_forms(solver, solver->goes_on);
    Trips trips = {solver->max_trips, goes_on != EXPR_UNKNOWN};
    Expr steady = EXPR_TRUE; /* The tests that come out the same on every trip. */
    size_t count = 0;
    const Expr *tests = goes_on ? expr_conjuncts(sym, &goes_on, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!is_local(solver, tests[i])) {
            steady = expr_and(sym, steady, tests[i]);
            continue;
        }
        Expr limit = depends_on_index_only(solver, tests[i])
                         ? trips_while(solver, tests[i], count == 1)
                         : EXPR_UNKNOWN;
        trips.is_exact &= limit != EXPR_UNKNOWN;
        if (limit != EXPR_UNKNOWN)
            trips.most = trips.most ? expr_min(sym, trips.most, limit) : limit;
    }
    trips.most = expr_select(sym, steady, trips.most, EXPR_ONE);
    trips.is_exact &= trips.most != EXPR_UNKNOWN;
    return trips;
}

/* A symbol for what has no closed form. It is bounded on the side that it never moves to. */
static Expr widened(Solver *solver, const Varying *varying)
{
    Sym *sym = solver->rule->sym;
    bool grows = sym_holds(sym, expr_ge(sym, varying->next, varying->symbol));
    bool shrinks = sym_holds(sym, expr_le(sym, varying->next, varying->symbol));
    return new_symbol(solver, varying->slot, grows ? varying->initial : EXPR_UNKNOWN,
                      shrinks ? varying->initial : EXPR_UNKNOWN);
}

typedef struct {
    Solver *solver;
    Expr *values; /* Of the varyings, once asked for. */
    Expr index;
} Moment;

static Expr value_at_moment(void *user, SlotKind slot, Expr expr)
{
    (void)slot;
    Moment *moment = user;
    Solver *solver = moment->solver;
    const Varying *varying = varying_of(solver, expr);
    if (!varying)
        return is_local(solver, expr) ? EXPR_UNKNOWN : expr;
    Expr *value = &moment->values[varying - solver->varyings.items];
    if (*value == EXPR_UNKNOWN)
        *value = varying->closed_form ? at_index(solver, varying->closed_form, moment->index)
                                      : widened(solver, varying);
    return *value;
}

static void state_at(Solver *solver, Expr index, const Abstract **values)
{
    Moment moment = {solver, rule_exprs(solver->rule, solver->varyings.count), index};
    for (size_t i = 0; i < solver->loop->count; i++)
        values[i] = abstract_rewrite(solver->rule->pool, solver->state[i],
                                     (Rewriter){value_at_moment, &moment});
}

/* Walks the body for good. What it requires of every trip, it requires of the first and the last.
 */
static void record_body(Solver *solver, Expr trips, Expr most_trips)
{
    Rule *rule = solver->rule;
    Sym *sym = rule->sym;
    Solver last = *solver;
    LedgerMark mark = ledger_mark(rule->walk);
    last.first_local = sym_symbol_count(sym);
    last.index = rule_data_size(rule, EXPR_ZERO, expr_sub(sym, most_trips, EXPR_ONE));
    const Abstract **carried = copy_values(rule, solver->state, solver->loop->count);
    state_at(solver, last.index, carried);

    Scope scope = scope_enter(rule->walk);
    solver->loop->body(rule, solver->loop->user, last.index, carried);
    Findings findings = scope_leave(rule->walk, scope);
    ConditionVec checks = {0};
    for (uint32_t i = 0; i < findings.checks.count; i++) {
        Condition check = findings.checks.items[i];
        if (is_local(&last, check.holds))
            ledger_doubt(rule->walk, check); /* A trip between the two may still break it. */
        if (!depends_on_index_only(&last, check.holds))
            continue;
        check.holds = expr_and(sym, at_index(&last, check.holds, EXPR_ZERO),
                               at_index(&last, check.holds, expr_sub(sym, trips, EXPR_ONE)));
        VEC_PUSH(rule->scratch, &checks, check);
    }
    findings.checks = checks;
    ledger_repeat(rule->walk, mark, last.index, trips);
    scope_adopt(rule->walk, findings, EXPR_TRUE);
}

/* The results are the carried values, and then the number of trips. */
static void run_if_entered(Rule *rule, bool is_entered, void *user, const Abstract **results)
{
    const Loop *loop = user;
    Sym *sym = rule->sym;
    for (size_t i = 0; i < loop->count; i++)
        results[i] = loop->carried[i];
    results[loop->count] = abstract_scalar(rule->pool, DTYPE_INT64, EXPR_ZERO);
    if (!is_entered)
        return;

    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, rule->walk->context, &cleanup);
    Solver solver = {.rule = rule, .loop = loop, .arena = &arena};
    solver.max_trips =
        loop->max_trips == expr_const(sym, INT64_MAX) ? EXPR_UNKNOWN : loop->max_trips;
    solver.first_local = sym_symbol_count(sym);
    solver.index = rule_data_size(rule, EXPR_ZERO, EXPR_UNKNOWN);
    solver.state = copy_values(rule, loop->carried, loop->count);
    find_state(&solver);
    find_closed_forms(&solver);

    Trips counted = count_trips(&solver);
    if (counted.most == EXPR_UNKNOWN)
        rule_doubt(rule, "the loop may never end");
    Expr trips = counted.is_exact ? counted.most : rule_data_size(rule, EXPR_ONE, counted.most);
    record_body(&solver, trips, counted.most);
    state_at(&solver, trips, results);
    results[loop->count] = abstract_scalar(rule->pool, DTYPE_INT64, trips);
    cleanup_pop(rule->walk->context);
}

Expr rule_loop(Rule *rule, const Loop *loop)
{
    Sym *sym = rule->sym;
    Expr trips = unroll(rule, loop);
    if (trips != EXPR_UNKNOWN)
        return trips;

    Loop known = *loop;
    if (known.max_trips == EXPR_UNKNOWN)
        known.max_trips = rule_new_symbol(rule, SYMBOL_DATA, EXPR_UNKNOWN, EXPR_UNKNOWN);
    Expr is_entered = expr_and(sym, known.enters, expr_gt(sym, known.max_trips, EXPR_ZERO));
    if (is_entered == EXPR_UNKNOWN)
        is_entered = expr_and(sym, rule_new_symbol(rule, SYMBOL_DATA, EXPR_ZERO, EXPR_ONE),
                              expr_gt(sym, known.max_trips, EXPR_ZERO));
    const Abstract **results = NEW_ARRAY(rule->scratch, const Abstract *, loop->count + 1);
    rule_fork(rule, is_entered, run_if_entered, &known, results, loop->count + 1);
    for (size_t i = 0; i < loop->count; i++)
        loop->carried[i] = results[i];
    return results[loop->count]->contents[0];
}
