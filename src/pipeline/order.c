/* The pass manager's constraints: stating them, checking them and solving them. */
#include "pipeline/manager.h"

#include "base/strmap.h"

typedef struct {
    StrMap these, those;
} NamedOrder;

void manager_constrain(PassManager *manager, shapec_pass_predicate allows, void *user)
{
    if (!allows)
        fail(manager->arena->context, ERROR_USAGE, "a constraint needs a predicate");
    VEC_PUSH(manager->arena, &manager->constraints, (PassConstraint){allows, user});
    manager->is_valid = false;
}

static bool allows_names(void *user, const shapec_pass *earlier, const shapec_pass *later)
{
    const NamedOrder *order = user;
    return !strmap_find(&order->those, str_of(earlier->name)) ||
           !strmap_find(&order->these, str_of(later->name));
}

static StrMap name_set(PassManager *manager, const char *const *names, size_t count)
{
    StrMap set = {0};
    for (size_t i = 0; i < count; i++)
        strmap_put(manager->arena, &set, manager_keep_name(manager, names ? names[i] : NULL), 0);
    return set;
}

void manager_order(PassManager *manager, const char *const *these, size_t these_count,
                   const char *const *those, size_t those_count)
{
    NamedOrder *order = NEW(manager->arena, NamedOrder);
    order->these = name_set(manager, these, these_count);
    order->those = name_set(manager, those, those_count);
    manager_constrain(manager, allows_names, order);
}

static bool may_precede(const PassManager *manager, uint32_t earlier, uint32_t later)
{
    for (uint32_t i = 0; earlier != later && i < manager->constraints.count; i++) {
        PassConstraint constraint = manager->constraints.items[i];
        if (!constraint.allows(constraint.user, &manager->list.items[earlier],
                               &manager->list.items[later]))
            return false;
    }
    return true;
}

void manager_validate(PassManager *manager)
{
    const shapec_pass *list = manager->list.items;
    for (uint32_t i = 0;
         !manager->is_valid && manager->constraints.count && i < manager->list.count; i++)
        for (uint32_t j = i + 1; j < manager->list.count; j++)
            if (!may_precede(manager, i, j))
                fail(manager->arena->context, ERROR_USAGE,
                     "pass \"%.256s\" must not come before pass \"%.256s\"", list[i].name,
                     list[j].name);
    manager->is_valid = true;
}

typedef struct {
    const PassManager *manager;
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
    Context *context = solver->manager->arena->context;
    const shapec_pass *list = solver->manager->list.items;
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

void manager_solve(PassManager *manager)
{
    Arena *scratch = &manager->arena->context->scratch;
    uint32_t count = manager->list.count;
    Solver solver = {manager, count, NEW_ARRAY(scratch, bool, (size_t)count *count),
                     NEW_ARRAY(scratch, uint32_t, count), NEW_ARRAY(scratch, bool, count)};
    bool *waits = solver.waits_for;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < count; j++)
            solver.wait_counts[i] += *waits++ = !may_precede(manager, i, j);

    shapec_pass *sorted = NEW_ARRAY(scratch, shapec_pass, count);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = manager->list.items[place_next(&solver)];
    for (uint32_t i = 0; i < count; i++)
        manager->list.items[i] = sorted[i];
    manager->is_valid = true;
}
