#include "sym/tidy.h"
#include "sym/facts/family.h"
#include "sym/search/decide.h"
#include "sym/summary.h"

#include <stdlib.h>

enum { MOST_CONDITIONS_TO_COMPARE = 24 };

typedef struct {
    Sym *sym;
    Arena *arena;
    TidyConditions list;
    bool is_contradictory;
} Tidier;

static void add_conjuncts(Tidier *tidier, TidyCondition item)
{
    Sym *sym = tidier->sym;
    Expr simple = condition_minimized(sym, sym_simplify(sym, expr_truth(sym, item.condition)));
    const Form *form = form_of(sym, simple);
    if (simple == EXPR_UNKNOWN || simple == EXPR_TRUE || tidier->is_contradictory)
        return;
    if (form->kind == FORM_AND) {
        for (size_t i = 0; i < form->count; i++)
            add_conjuncts(tidier, (TidyCondition){form->operands[i], item.origin});
        return;
    }
    if (simple != EXPR_FALSE)
        item.condition = simple;
    VEC_PUSH(tidier->arena, &tidier->list, item);
    tidier->is_contradictory = !sym_assume(sym, simple);
}

static void simplify_item(Sym *sym, TidyCondition *item)
{
    Expr simple = EXPR_TRUE;
    if (!sym_holds(sym, item->condition))
        simple =
            condition_minimized(sym, condition_pruned(sym, expr_simplified(sym, item->condition)));
    if (simple != EXPR_FALSE && simple != EXPR_UNKNOWN && kind_of(sym, simple) != FORM_AND &&
        expr_weight(sym, simple) < expr_weight(sym, item->condition))
        item->condition = simple;
}

/* False if they turn out to contradict each other. */
static bool assume_all(Sym *sym, const TidyCondition *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!facts_add(sym, expr_simplified(sym, items[i].condition)))
            return false;
    return true;
}

static size_t without_true(TidyCondition *items, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i].condition != EXPR_TRUE)
            items[kept++] = items[i];
    return kept;
}

static void simplify_by_later_ones(Sym *sym, TidyCondition *items, size_t count)
{
    Trial trial;
    trial_begin(sym, &trial);
    for (size_t i = count - 1; i > 0 && assume_all(sym, &items[i], 1); i--)
        simplify_item(sym, &items[i - 1]);
    trial_undo(&trial);
}

/* Simplifies each condition by all the others, the first ones first. By halves, so that each is
 * assumed only log(count) times. */
static void simplify_by_others(Sym *sym, TidyCondition *items, size_t count)
{
    if (count == 1) {
        simplify_item(sym, items);
        return;
    }
    TidyCondition *halves[] = {items, items + count / 2};
    size_t counts[] = {count / 2, count - count / 2};
    for (size_t i = 0; i < 2; i++) {
        Trial trial;
        trial_begin(sym, &trial);
        if (assume_all(sym, halves[1 - i], counts[1 - i]))
            simplify_by_others(sym, halves[i], counts[i]);
        trial_undo(&trial);
    }
}

/* Each is simplified by the earlier ones already. Only a small family is also compared all round,
 * which keeps the work linear. Returns how many are left. */
static size_t simplify_family(Sym *sym, TidyCondition *items, size_t count)
{
    if (count > 1)
        simplify_by_later_ones(sym, items, count);
    count = without_true(items, count);
    if (count > 1 && count <= MOST_CONDITIONS_TO_COMPARE)
        simplify_by_others(sym, items, count);
    return without_true(items, count);
}

/* Conditions of different families say nothing of each other. */
static TidyConditions simplify_families(Sym *sym, Arena *arena, TidyConditions list)
{
    Families families = families_find(sym, arena);
    for (size_t i = 0; i < list.count; i++)
        families_join(families, list.items[i].condition);
    uint32_t *ends = NEW_ARRAY(arena, uint32_t, sym->symbols.count + 1);
    for (size_t i = 0; i < list.count; i++)
        ends[family_of(families, newest_symbol(sym, list.items[i].condition)) + 1]++;
    for (SymbolId id = 0; id < sym->symbols.count; id++)
        ends[id + 1] += ends[id];
    TidyCondition *sorted = NEW_ARRAY(arena, TidyCondition, list.count);
    for (size_t i = 0; i < list.count; i++)
        sorted[ends[family_of(families, newest_symbol(sym, list.items[i].condition))]++] =
            list.items[i];

    list.count = 0;
    for (uint32_t id = 0, start = 0; id < sym->symbols.count; start = ends[id++]) {
        size_t kept = simplify_family(sym, sorted + start, ends[id] - start);
        for (size_t i = 0; i < kept; i++)
            list.items[list.count++] = sorted[start + i];
    }
    return list;
}

static int compare_origins(const void *left, const void *right)
{
    const TidyCondition *a = left;
    const TidyCondition *b = right;
    if (a->origin != b->origin)
        return a->origin < b->origin ? -1 : 1;
    return (a->condition > b->condition) - (a->condition < b->condition);
}

static TidyConditions tidied(Tidier *tidier, const Expr *conditions, size_t count)
{
    Sym *sym = tidier->sym;
    if (count == 0)
        return tidier->list;
    Trial trial;
    trial_begin(sym, &trial);
    for (size_t i = 0; i < count; i++)
        add_conjuncts(tidier, (TidyCondition){conditions[i], (uint32_t)i});
    if (tidier->is_contradictory || tidier->list.count == 0) {
        trial_undo(&trial);
        return tidier->list;
    }
    Summaries summaries = summaries_find(sym, tidier->arena, &tidier->list);
    trial_undo(&trial);

    /* The summaries come last, so they stay where they make the conditions before them needless. */
    summaries_append(&summaries);
    TidyConditions list = simplify_families(sym, tidier->arena, tidier->list);
    qsort(list.items, list.count, sizeof *list.items, compare_origins);
    return list;
}

TidyConditions conditions_tidy(Sym *sym, Arena *arena, const Expr *conditions, size_t count)
{
    Arena work;
    Cleanup cleanup;
    arena_init_guarded(&work, arena->context, &cleanup);
    TidyConditions list = tidied(&(Tidier){.sym = sym, .arena = &work}, conditions, count);
    list.items = arena_copy(arena, list.items, list.count * sizeof *list.items);
    list.capacity = list.count;
    cleanup_pop(arena->context);
    return list;
}
