#include "infer/namesakes.h"

#include "infer/math/broadcast.h"
#include "infer/rule/state.h"

/* The axes that the graph relates form sets, each led by its oldest symbol. */
typedef struct {
    Sym *sym;
    Arena *scratch;
    const Namesakes *namesakes;
    Expr *shared;
    SymbolId *leaders;
} Relations;

static SymbolId leader_of(SymbolId *leaders, SymbolId id)
{
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}

static Expr name_of(const Relations *relations, SymbolId id)
{
    Expr stated = relations->namesakes->stated[id];
    return stated ? stated : sym_symbol(relations->sym, id)->expr;
}

/* Relates those symbols of the expressions that have the same name. */
static void relate(Relations *relations, const Expr *exprs, size_t count)
{
    Sym *sym = relations->sym;
    ArenaMark mark = arena_mark(relations->scratch);
    SymbolIdVec ids = {0};
    for (size_t i = 0; i < count; i++)
        expr_collect_symbols(sym, exprs[i], relations->scratch, &ids);
    for (uint32_t i = 0, own_count = ids.count; i < own_count; i++) {
        Expr stated = name_of(relations, ids.items[i]);
        if (!expr_as_symbol(sym, stated, &(SymbolId){0})) {
            relations->shared[ids.items[i]] = stated;
            expr_collect_symbols(sym, stated, relations->scratch, &ids);
        }
    }
    for (uint32_t i = 0; i < ids.count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            if (name_of(relations, ids.items[i]) != name_of(relations, ids.items[j]))
                continue;
            SymbolId a = leader_of(relations->leaders, ids.items[i]);
            SymbolId b = leader_of(relations->leaders, ids.items[j]);
            relations->leaders[a > b ? a : b] = a > b ? b : a;
        }
    }
    arena_release(relations->scratch, mark);
}

/* Namesakes are related by a broadcast, or by a condition that their names alone would make true.
 */
static const Expr *find_shared(const Walk *walk, const Namesakes *namesakes)
{
    Sym *sym = walk->analysis->sym;
    Arena *scratch = &walk->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Relations relations = {sym, scratch, namesakes, NEW_ARRAY(walk->arena, Expr, namesakes->count),
                           NEW_ARRAY(scratch, SymbolId, namesakes->count)};
    for (SymbolId id = 0; id < namesakes->count; id++)
        relations.leaders[id] = id;
    for (uint32_t i = 0; i < walk->checks.count; i++)
        if (walk_stated_size(walk, walk->checks.items[i].holds) == EXPR_TRUE)
            relate(&relations, &walk->checks.items[i].holds, 1);
    for (uint32_t i = 0; i < walk->meetings.count; i++) {
        const Stretch *meeting = &walk->meetings.items[i];
        relate(&relations, (Expr[]){meeting->result, meeting->a}, 2);
        relate(&relations, (Expr[]){meeting->result, meeting->b}, 2);
    }
    for (SymbolId id = 0; id < namesakes->count; id++)
        if (leader_of(relations.leaders, id) != id)
            relations.shared[id] = sym_symbol(sym, leader_of(relations.leaders, id))->expr;
    arena_release(scratch, mark);
    return relations.shared;
}

static Expr *copy_stated(const Walk *walk, uint32_t count)
{
    Expr *table = NEW_ARRAY(walk->arena, Expr, count);
    for (SymbolId id = 0; id < walk->stated.count; id++)
        table[id] = walk->stated.items[id];
    return table;
}

const Namesakes *analysis_namesakes(const Analysis *analysis)
{
    const Walk *walk = analysis->walk;
    if (walk->analysis->namesakes)
        return walk->analysis->namesakes;
    Namesakes *namesakes = NEW(walk->arena, Namesakes);
    if (walk->stated.count) {
        namesakes->count = sym_symbol_count(analysis->sym);
        namesakes->stated = copy_stated(walk, namesakes->count);
        namesakes->shared = find_shared(walk, namesakes);
    }
    return walk->analysis->namesakes = namesakes;
}

static bool has_only_axes_and_stretches(const Walk *walk)
{
    const Sym *sym = walk->analysis->sym;
    uint32_t derived = 0;
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++)
        derived += sym_symbol(sym, id)->kind != SYMBOL_INPUT;
    return derived == walk->stretches.count;
}

/* A size that differs between the visits of a block may be one that the names make equal. */
static bool has_unlike_visits(const Analysis *analysis)
{
    for (uint32_t i = 0; i < analysis->visits.count; i++) {
        const Abstract *shared = analysis->values[analysis->visits.items[i].id];
        if (shared && shared != analysis->visits.items[i].value)
            return true;
    }
    return false;
}

typedef struct {
    Walk *walk;
    Expr *table;
    uint32_t count;
    uint32_t check_count, next_check; /* Of the walk's own checks. */
} Restating;

static Expr restated(const Restating *job, Expr expr)
{
    return expr_substitute_by_id(job->walk->analysis->sym, expr, job->table, job->count);
}

/* Learns the checks in their order, until one mentions a symbol from `end` on. */
static void learn_checks(Restating *job, SymbolId end)
{
    Walk *walk = job->walk;
    for (; job->next_check < job->check_count; job->next_check++) {
        Condition check = walk->checks.items[job->next_check];
        if (expr_has_symbol_from(walk->analysis->sym, check.holds, end))
            return;
        check.holds = restated(job, check.holds);
        walk_require(walk, check);
    }
}

static void restate_stretches(void *argument)
{
    Restating *job = argument;
    Walk *walk = job->walk;
    for (uint32_t i = 0; i < walk->stretches.count; i++) {
        Stretch stretch = walk->stretches.items[i];
        SymbolId id = 0;
        expr_as_symbol(walk->analysis->sym, stretch.result, &id);
        if (job->table[id]) {
            job->table[id] = restated(job, job->table[id]);
            continue;
        }
        learn_checks(job, id);
        Rule rule = walk_rule(walk, walk->analysis->origins.items[id].node);
        Expr operands[] = {restated(job, stretch.a), restated(job, stretch.b)};
        job->table[id] = broadcast_size(&rule, &operands[0], &operands[1]);
        if (job->table[id] == EXPR_UNKNOWN)
            rule_refuse(&rule, "the size is too long to state");
    }
    learn_checks(job, job->count);
}

bool analysis_restate(Analysis *analysis)
{
    Walk *walk = analysis->walk;
    uint32_t count = analysis_namesakes(analysis)->count;
    if (!count || !has_only_axes_and_stretches(walk) || has_unlike_visits(analysis))
        return false;
    Restating job = {walk, copy_stated(walk, count), count, walk->checks.count};
    InferOptions trusting = *walk->options;
    trusting.separates_axes = trusting.forgoes_searches = false;
    walk->options = &trusting;
    sym_forgo_searches(analysis->sym, false);
    sym_push_scope(analysis->sym);
    ErrorKind error = attempt(walk->context, restate_stretches, &job);
    walk->options = analysis->options;
    if (error == ERROR_MEMORY)
        fail_again(walk->context);
    if (error == ERROR_NONE)
        analysis->namesakes->restated = job.table;
    else
        sym_pop_scope(analysis->sym);
    return error == ERROR_NONE;
}

Expr analysis_restated_size(const Analysis *analysis, Expr size)
{
    const Namesakes *namesakes = analysis->namesakes;
    Sym *sym = analysis->sym;
    return sym_simplify(sym,
                        expr_substitute_by_id(sym, size, namesakes->restated, namesakes->count));
}
