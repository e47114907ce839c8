/* The pass manager's constraints: stating them, checking them and solving them. */
#include "api/passes.h"

#include "base/strmap.h"

typedef struct {
    StrMap these, those;
} NamedOrder;

static void add_constraint(shapec_passes *passes, shapec_pass_predicate allows, void *user)
{
    if (!allows)
        fail(&passes->handle.context->base, ERROR_USAGE, "a constraint needs a predicate");
    VEC_PUSH(&passes->handle.arena, &passes->constraints, (PassConstraint){allows, user});
    passes->is_valid = false;
}

shapec_status shapec_passes_constrain(shapec_passes *passes, shapec_pass_predicate allows,
                                      void *user)
{
    API_BEGIN(passes->handle.context);
    add_constraint(passes, allows, user);
    return API_END();
}

static bool allows_names(void *user, const shapec_pass *earlier, const shapec_pass *later)
{
    const NamedOrder *order = user;
    return !strmap_find(&order->those, str_of(earlier->name)) ||
           !strmap_find(&order->these, str_of(later->name));
}

static StrMap name_set(shapec_passes *passes, const char *const *names, size_t count)
{
    Arena *arena = &passes->handle.arena;
    StrMap set = {0};
    for (size_t i = 0; i < count; i++) {
        Str name = api_text(passes->handle.context, names ? names[i] : NULL, "a pass's name");
        strmap_put(arena, &set, arena_str(arena, name), 0);
    }
    return set;
}

void passes_order(shapec_passes *passes, const char *const *these, size_t these_count,
                  const char *const *those, size_t those_count)
{
    NamedOrder *order = NEW(&passes->handle.arena, NamedOrder);
    order->these = name_set(passes, these, these_count);
    order->those = name_set(passes, those, those_count);
    add_constraint(passes, allows_names, order);
}

shapec_status shapec_passes_these_before_those(shapec_passes *passes, const char *const *these,
                                               size_t these_count, const char *const *those,
                                               size_t those_count)
{
    API_BEGIN(passes->handle.context);
    passes_order(passes, these, these_count, those, those_count);
    return API_END();
}

shapec_status shapec_passes_this_before_that(shapec_passes *passes, const char *first,
                                             const char *second)
{
    return shapec_passes_these_before_those(passes, &first, 1, &second, 1);
}

static bool may_precede(const shapec_passes *passes, uint32_t earlier, uint32_t later)
{
    for (uint32_t i = 0; earlier != later && i < passes->constraints.count; i++) {
        PassConstraint constraint = passes->constraints.items[i];
        if (!constraint.allows(constraint.user, &passes->list.items[earlier],
                               &passes->list.items[later]))
            return false;
    }
    return true;
}

void passes_validate(shapec_passes *passes)
{
    const shapec_pass *list = passes->list.items;
    for (uint32_t i = 0; !passes->is_valid && passes->constraints.count && i < passes->list.count;
         i++)
        for (uint32_t j = i + 1; j < passes->list.count; j++)
            if (!may_precede(passes, i, j))
                fail(&passes->handle.context->base, ERROR_USAGE,
                     "pass \"%.256s\" must not come before pass \"%.256s\"", list[i].name,
                     list[j].name);
    passes->is_valid = true;
}

shapec_status shapec_passes_validate(shapec_passes *passes)
{
    API_BEGIN(passes->handle.context);
    passes_validate(passes);
    return API_END();
}

typedef struct {
    const shapec_passes *passes;
    uint32_t count;
    bool *waits_for; /* A square: the row's pass must come after the column's. */
    uint32_t *wait_counts;
    bool *is_placed;
} Solver;

static uint32_t first_awaited(const Solver *solver, uint32_t pass)
{
    uint32_t other = 0;
    while (solver->is_placed[other] || !solver->waits_for[(size_t)pass * solver->count + other])
        other++;
    return other;
}

/* Every pass that is left waits for another, so following them long enough ends up in a cycle. */
static _Noreturn void fail_on_cycle(const Solver *solver)
{
    Context *context = &solver->passes->handle.context->base;
    const shapec_pass *list = solver->passes->list.items;
    uint32_t start = 0;
    while (solver->is_placed[start])
        start++;
    for (uint32_t i = 0; i < solver->count; i++)
        start = first_awaited(solver, start);
    error_begin(context, ERROR_USAGE);
    error_append(context, "the constraints form a cycle: \"%.256s\" must come", list[start].name);
    uint32_t pass = start;
    do {
        pass = first_awaited(solver, pass);
        error_append(context, " after \"%.256s\"%s", list[pass].name,
                     pass != start ? ", and that" : "");
    } while (pass != start);
    fail_again(context);
}

static uint32_t place_next(const Solver *solver)
{
    uint32_t next = 0;
    while (next < solver->count && (solver->is_placed[next] || solver->wait_counts[next]))
        next++;
    if (next == solver->count)
        fail_on_cycle(solver);
    solver->is_placed[next] = true;
    for (size_t i = 0; i < solver->count; i++)
        solver->wait_counts[i] -= solver->waits_for[i * solver->count + next];
    return next;
}

static void solve(shapec_passes *passes)
{
    Arena *scratch = &passes->handle.context->base.scratch;
    uint32_t count = passes->list.count;
    Solver solver = {passes, count, NEW_ARRAY(scratch, bool, (size_t)count *count),
                     NEW_ARRAY(scratch, uint32_t, count), NEW_ARRAY(scratch, bool, count)};
    bool *waits = solver.waits_for;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < count; j++)
            solver.wait_counts[i] += *waits++ = !may_precede(passes, i, j);

    shapec_pass *sorted = NEW_ARRAY(scratch, shapec_pass, count);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = passes->list.items[place_next(&solver)];
    for (uint32_t i = 0; i < count; i++)
        passes->list.items[i] = sorted[i];
    passes->is_valid = true;
}

shapec_status shapec_passes_solve(shapec_passes *passes)
{
    API_BEGIN(passes->handle.context);
    solve(passes);
    return API_END();
}
