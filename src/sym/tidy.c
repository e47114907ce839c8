#include "sym/tidy.h"

#include "sym/form.h"

#include <stdlib.h>

enum {
    MOST_SIZES_TO_SCAN = 2100,
    SIZES_TO_FIND = 4,
    MOST_OPERANDS_TO_COMPARE = 8,
};

/* The conditions that are about one symbol alone, and what they come to. */
typedef struct {
    SymbolId symbol;
    TidyConditions conditions;
    Estimate estimate;
    Expr division; /* Of the symbol, if a congruence of that is worth stating; else EXPR_UNKNOWN. */
    Congruence of_division;
} Group;

typedef struct {
    Sym *sym;
    Arena *arena;
    TidyConditions list;
    bool is_contradictory;
    VEC(Group) groups;
    Table group_index;
} Tidier;

Expr condition_minimized(Sym *sym, Expr condition)
{
    const Form *form = form_of(sym, condition);
    if ((form->kind != FORM_OR && form->kind != FORM_AND) || form->count > MOST_OPERANDS_TO_COMPARE)
        return condition;
    bool is_or = form->kind == FORM_OR;
    Expr operands[MOST_OPERANDS_TO_COMPARE];
    for (size_t i = 0; i < form->count; i++)
        operands[i] = condition_minimized(sym, form->operands[i]);
    for (size_t i = form->count; i-- > 0;) {
        Expr operand = operands[i];
        operands[i] = is_or ? EXPR_FALSE : EXPR_TRUE;
        Expr rest = expr_junction(sym, form->kind, operands, form->count);
        /* An operand may be what guards a division in the rest. */
        if (expr_has(sym, rest, HAS_QUOTIENT) ||
            !sym_holds(
                sym, expr_or(sym, expr_not(sym, is_or ? operand : rest), is_or ? rest : operand)) ||
            rest == EXPR_UNKNOWN)
            operands[i] = operand;
    }
    return expr_junction(sym, form->kind, operands, form->count);
}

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

static bool has_no_symbol_but(const Sym *sym, Expr expr, SymbolId id)
{
    const Form *form = form_of(sym, expr);
    for (size_t i = 0; i < form->count; i++)
        if (!has_no_symbol_but(sym, form->operands[i], id))
            return false;
    return form->kind != FORM_SYMBOL || form->constant == id;
}

static Group *group_of(Tidier *tidier, SymbolId symbol)
{
    uint32_t at;
    for (Probe probe = table_probe(&tidier->group_index, symbol); table_next(&probe, &at);)
        if (tidier->groups.items[at].symbol == symbol)
            return &tidier->groups.items[at];
    table_insert(tidier->arena, &tidier->group_index, symbol, tidier->groups.count);
    VEC_PUSH(tidier->arena, &tidier->groups, (Group){.symbol = symbol});
    return &VEC_LAST(&tidier->groups);
}

static void form_groups(Tidier *tidier)
{
    for (size_t i = 0; i < tidier->list.count; i++) {
        TidyCondition item = tidier->list.items[i];
        SymbolId newest = form_of(tidier->sym, item.condition)->symbol_end - 1;
        if (!has_no_symbol_but(tidier->sym, item.condition, newest))
            continue;
        Group *group = group_of(tidier, newest);
        VEC_PUSH(tidier->arena, &group->conditions, item);
    }
}

/* The first condition that refuses the size, or NULL. */
static const TidyCondition *refusal(const Sym *sym, const Group *group, Wide size)
{
    sym->trial_sizes.items[group->symbol] = wide_clamp(size);
    for (size_t i = 0; i < group->conditions.count; i++) {
        int64_t truth;
        if (!expr_evaluate(sym, group->conditions.items[i].condition, sym->trial_sizes.items,
                           &truth) ||
            !truth)
            return &group->conditions.items[i];
    }
    return NULL;
}

static Expr congruence_condition(Sym *sym, Expr size, Congruence congruence)
{
    Expr remainder = expr_mod(sym, size, expr_const(sym, congruence.modulus));
    return expr_compare(sym, FORM_EQ, remainder, congruence.residue);
}

/* Finds the divisions by the least and by the greatest divisor. */
static void find_divisions(const Sym *sym, Expr expr, Expr ends[2])
{
    const Form *form = form_of(sym, expr);
    for (size_t i = 0; i < form->count; i++)
        find_divisions(sym, form->operands[i], ends);
    if (form->kind != FORM_DIV)
        return;
    if (ends[0] == EXPR_UNKNOWN || form->constant < form_of(sym, ends[0])->constant)
        ends[0] = expr;
    if (form->constant > form_of(sym, ends[1])->constant)
        ends[1] = expr;
}

/* `(h // 8) % 2 == 0` and `(h // 16) % 2 == 0` come to `(h // 8) % 4 == 0`. */
static void summarize_division(Sym *sym, Group *group, int64_t passing_size)
{
    Expr ends[2] = {EXPR_UNKNOWN, EXPR_UNKNOWN};
    for (size_t i = 0; i < group->conditions.count; i++)
        find_divisions(sym, group->conditions.items[i].condition, ends);
    int64_t value;
    sym->trial_sizes.items[group->symbol] = passing_size;
    if (ends[0] == ends[1] || !expr_evaluate(sym, ends[0], sym->trial_sizes.items, &value))
        return;
    int64_t modulus = form_of(sym, ends[1])->constant / form_of(sym, ends[0])->constant;
    group->of_division = (Congruence){modulus, int_floor_mod(value, modulus)};
    if (sym_holds(sym, congruence_condition(sym, ends[0], group->of_division)))
        group->division = ends[0];
}

/* Guesses from the first sizes that pass, and keeps what the prover confirms. */
static void summarize(Sym *sym, Group *group)
{
    Expr symbol = sym_symbol(sym, group->symbol)->expr;
    Estimate known = expr_estimate(sym, symbol);
    Congruence pattern = CONGRUENCE_ANY;
    int64_t first = 0;
    int found = 0;
    Wide size = known.range.min;
    for (int i = 0; i < MOST_SIZES_TO_SCAN && found < SIZES_TO_FIND && size < known.range.max &&
                    known.range.min != INT64_MIN;
         i++, size += known.congruence.modulus) {
        if (refusal(sym, group, size))
            continue;
        Congruence here = congruence_at((int64_t)size);
        first = found ? first : here.residue;
        pattern = found++ ? congruence_join(pattern, here) : here;
    }
    if (found && first > known.range.min &&
        sym_holds(sym, expr_compare(sym, FORM_GE, symbol, first)))
        known.range.min = first;
    if (pattern.modulus > known.congruence.modulus &&
        sym_holds(sym, congruence_condition(sym, symbol, pattern)))
        known.congruence = pattern;
    known.range.max = int_min(known.range.max, sym_maximum(sym, symbol));
    group->estimate = known;
    if (found && known.congruence.modulus == 1 && group->conditions.count > 1)
        summarize_division(sym, group, first);
}

/* `refused` is a size that breaks the condition, and so shows which one to blame for it. */
static void propose(Tidier *tidier, const Group *group, Expr condition, Wide refused)
{
    if (kind_of(tidier->sym, condition) == FORM_CONSTANT)
        return;
    for (size_t i = 0; i < group->conditions.count; i++)
        if (group->conditions.items[i].condition == condition)
            return;
    const TidyCondition *blamed = refusal(tidier->sym, group, refused);
    if (blamed)
        VEC_PUSH(tidier->arena, &tidier->list, (TidyCondition){condition, blamed->origin});
}

static void propose_summary(Tidier *tidier, const Group *group)
{
    Sym *sym = tidier->sym;
    Expr symbol = sym_symbol(sym, group->symbol)->expr;
    Interval range = group->estimate.range;
    Congruence congruence = group->estimate.congruence;
    if (interval_is_point(range)) {
        Wide other = (Wide)range.min + (refusal(sym, group, (Wide)range.min + 1) ? 1 : -1);
        propose(tidier, group, expr_compare(sym, FORM_EQ, symbol, range.min), other);
        return;
    }
    Wide step = congruence.modulus;
    if (range.min != INT64_MIN)
        propose(tidier, group, expr_compare(sym, FORM_GE, symbol, range.min), range.min - step);
    if (range.max != INT64_MAX)
        propose(tidier, group, expr_compare(sym, FORM_LE, symbol, range.max), range.max + step);
    Wide allowed = range.min != INT64_MIN ? range.min : congruence.residue;
    if (step > 1)
        propose(tidier, group, congruence_condition(sym, symbol, congruence), allowed + step / 2);
    if (group->division != EXPR_UNKNOWN) {
        Wide half_period =
            (Wide)form_of(sym, group->division)->constant * (group->of_division.modulus / 2);
        propose(tidier, group, congruence_condition(sym, group->division, group->of_division),
                allowed + half_period);
    }
}

/* False if they turn out to contradict each other. */
static bool assume_all(Sym *sym, const TidyCondition *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!facts_add(sym, expr_simplify(sym, items[i].condition)))
            return false;
    return true;
}

/* Simplifies each condition by all the others, the first ones first. By halves, so that each is
 * assumed only log(count) times. */
static void simplify_by_others(Sym *sym, TidyCondition *items, size_t count)
{
    if (count == 1) {
        Expr simple = sym_simplify(sym, items->condition);
        if (simple != EXPR_FALSE && kind_of(sym, simple) != FORM_AND &&
            expr_weight(sym, simple) < expr_weight(sym, items->condition))
            items->condition = simple;
        return;
    }
    TidyCondition *halves[] = {items, items + count / 2};
    size_t counts[] = {count / 2, count - count / 2};
    Nesting nesting;
    for (size_t i = 0; i < 2 && nesting_enter(sym, &nesting); i++) {
        if (assume_all(sym, halves[1 - i], counts[1 - i]))
            simplify_by_others(sym, halves[i], counts[i]);
        nesting_undo(&nesting);
    }
}

static int compare_origins(const void *left, const void *right)
{
    const TidyCondition *a = left;
    const TidyCondition *b = right;
    if (a->origin != b->origin)
        return a->origin < b->origin ? -1 : 1;
    return (a->condition > b->condition) - (a->condition < b->condition);
}

TidyConditions conditions_tidy(Sym *sym, Arena *arena, const Expr *conditions, size_t count)
{
    Tidier tidier = {.sym = sym, .arena = arena};
    Nesting nesting;
    if (count == 0 || !nesting_enter(sym, &nesting))
        return tidier.list;
    for (size_t i = 0; i < count; i++)
        add_conjuncts(&tidier, (TidyCondition){conditions[i], (uint32_t)i});
    if (!tidier.is_contradictory)
        form_groups(&tidier);
    for (size_t i = 0; i < tidier.groups.count; i++)
        summarize(sym, &tidier.groups.items[i]);
    nesting_undo(&nesting);
    if (tidier.is_contradictory || tidier.list.count == 0)
        return tidier.list;

    /* The summaries come last, so they stay where they make the conditions before them needless. */
    for (size_t i = 0; i < tidier.groups.count; i++)
        propose_summary(&tidier, &tidier.groups.items[i]);
    TidyConditions list = tidier.list;
    simplify_by_others(sym, list.items, list.count);
    uint32_t kept = 0;
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].condition != EXPR_TRUE)
            list.items[kept++] = list.items[i];
    list.count = kept;
    qsort(list.items, list.count, sizeof *list.items, compare_origins);
    return list;
}
