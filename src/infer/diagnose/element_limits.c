#include "infer/diagnose/element_limits.h"

#include "infer/element/typical.h"
#include "sym/facts.h"

/* A formula replaces the moderate limit, since it would be hard to read together with that. */
static Expr narrower(Sym *sym, Expr limit, Expr other, int64_t moderate)
{
    Expr widest = expr_const(sym, moderate);
    bool is_number = expr_as_const(sym, other, &(int64_t){0});
    if (other == widest || (limit == widest && !is_number))
        return other == widest ? limit : other;
    return moderate < 0 ? expr_max(sym, limit, other) : expr_min(sym, limit, other);
}

void element_limits_narrow(const Domain *domain, ValueId input, Expr least, Expr greatest)
{
    Sym *sym = domain->sym;
    Interval moderate = MODERATE_ELEMENTS;
    ElementLimit *limit = &domain->contents[input];
    if (limit->input == NO_VALUE)
        *limit =
            (ElementLimit){input, expr_const(sym, moderate.min), expr_const(sym, moderate.max)};
    limit->least = narrower(sym, limit->least, least, moderate.min);
    limit->greatest = narrower(sym, limit->greatest, greatest, moderate.max);
}

void element_limits_restrict(const Domain *domain, ValueId input, Interval range)
{
    Sym *sym = domain->sym;
    element_limits_narrow(domain, input, expr_const(sym, range.min), expr_const(sym, range.max));
}

static void note_searched(const Domain *domain, SearchedVec *list, ValueId input, const Goal *goal)
{
    Searched *searched = list->items;
    Searched *end = searched + list->count;
    while (searched < end && searched->id != input)
        searched++;
    if (searched == end) {
        VEC_PUSH(domain->arena, list,
                 (Searched){.id = input, .seed = INTERVAL_BOOL, .stated = domain->contents[input]});
        searched = &VEC_LAST(list);
    }
    if (!searched->goals.count || VEC_LAST(&searched->goals) != goal)
        VEC_PUSH(domain->arena, &searched->goals, goal);
}

static bool is_settled(const Domain *domain, const Searched *searched)
{
    for (uint32_t i = 0; i < searched->goals.count; i++)
        if (!goal_holds(domain, searched->goals.items[i]))
            return false;
    return true;
}

static void set_contents(const Domain *domain, const Searched *searched, Interval range)
{
    domain->contents[searched->id] = searched->stated;
    element_limits_restrict(domain, searched->id, range);
}

SearchedVec element_limits_seed(const Domain *domain, GoalVec goals)
{
    SearchedVec list = {0};
    for (uint32_t i = 0; i < goals.count; i++) {
        const Goal *goal = &goals.items[i];
        for (uint32_t j = 0; j < goal->symbols.count; j++) {
            ValueId input = ledger_symbol(domain->analysis->ledger, goal->symbols.items[j]).input;
            if (input != NO_VALUE)
                note_searched(domain, &list, input, goal);
        }
    }
    for (uint32_t i = 0; i < list.count; i++)
        set_contents(domain, &list.items[i], INTERVAL_BOOL);
    for (uint32_t i = 0; i < list.count; i++) {
        Searched *searched = &list.items[i];
        if (is_settled(domain, searched))
            continue;
        set_contents(domain, searched, (Interval){1, 2});
        if (is_settled(domain, searched))
            searched->seed = (Interval){1, 2};
        set_contents(domain, searched, searched->seed);
    }
    return list;
}

/* Moves one end of the range as far toward `far` as the goals still hold. */
static void widen_end(const Domain *domain, const Searched *searched, Interval *range, int64_t *end,
                      int64_t far)
{
    int64_t good = *end;
    for (*end = far; *end != good; *end = good + (far - good) / 2) {
        set_contents(domain, searched, *range);
        *(is_settled(domain, searched) ? &good : &far) = *end;
    }
    set_contents(domain, searched, *range);
}

void element_limits_widen(const Domain *domain, SearchedVec list)
{
    for (uint32_t i = 0; i < list.count; i++) {
        const Searched *searched = &list.items[i];
        ElementLimit *limit = &domain->contents[searched->id];
        if (!is_settled(domain, searched)) {
            *limit = searched->stated;
            continue;
        }
        Interval range = searched->seed;
        widen_end(domain, searched, &range, &range.max, MODERATE_ELEMENTS.max);
        widen_end(domain, searched, &range, &range.min, MODERATE_ELEMENTS.min);
    }
}
