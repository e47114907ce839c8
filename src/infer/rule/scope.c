#include "infer/rule/scope.h"

#include "base/limits.h"

enum { DEEPEST_SCOPE = 4 * LIMIT_NESTING }; /* A block may sit in a loop's or a choice's too. */

Scope scope_enter(Walk *walk)
{
    if (walk->scope_depth >= DEEPEST_SCOPE)
        fail(walk->context, ERROR_LIMIT, "%s: undecided conditions nest more than %d deep",
             walk->analysis->model->path.data, DEEPEST_SCOPE);
    sym_push_scope(walk->analysis->sym);
    return (Scope){
        .depth = walk->scope_depth++,
        .checks = walk->checks.count,
        .assumptions = walk->assumptions.count,
        .magnitudes = walk->magnitudes.count,
        .covered = walk->covered.count,
        .counts = walk->counts.count,
        .stretches = walk->stretches.count,
        .meetings = walk->meetings.count,
        .visits = walk->analysis->visits.count,
        .cached = walk->cache.entries.count,
        .position = walk->position,
        .ledger = ledger_mark(walk),
    };
}

static void end_scope(Walk *walk, Scope scope)
{
    for (; walk->scope_depth > scope.depth; walk->scope_depth--)
        sym_pop_scope(walk->analysis->sym);
    walk->checks.count = scope.checks;
    walk->assumptions.count = scope.assumptions;
    walk->covered.count = scope.covered;
    walk->stretches.count = scope.stretches;
    if (walk->counts.count > scope.counts)
        walk->counts.count = scope.counts;
    cache_truncate(&walk->cache, scope.cached);
    walk->position = scope.position;
}

static ConditionVec copy_from(Arena *scratch, const ConditionVec *list, uint32_t first)
{
    ConditionVec copy = {0};
    for (uint32_t i = first; i < list->count; i++)
        VEC_PUSH(scratch, &copy, list->items[i]);
    return copy;
}

Findings scope_leave(Walk *walk, Scope scope)
{
    Arena *scratch = &walk->context->scratch;
    Findings findings = {copy_from(scratch, &walk->checks, scope.checks),
                         copy_from(scratch, &walk->assumptions, scope.assumptions)};
    end_scope(walk, scope);
    return findings;
}

void scope_abandon(Walk *walk, Scope scope)
{
    end_scope(walk, scope);
    walk->magnitudes.count = scope.magnitudes;
    walk->meetings.count = scope.meetings;
    ledger_truncate(walk, scope.ledger);
    walk->analysis->visits.count = scope.visits;
}
