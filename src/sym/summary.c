/* What the conditions on one symbol alone come to: `height % 8 == 0`, `samples >= 400`. */
#include "sym/summary.h"
#include "sym/build/parts.h"
#include "sym/search/prove.h"

#include "base/hash.h"

enum { MOST_SIZES_TO_SCAN = 2100, SIZES_TO_FIND = 4, HIGHLY_DIVISIBLE = 4096 * 9 * 5 * 7 };

struct Group {
    SymbolId symbol;
    TidyConditions conditions;
    bool is_plain; /* Each condition is a limit or a congruence, so the estimate says it all. */
    Estimate estimate;
    Expr division; /* Of the symbol, if a congruence of that is worth stating; else EXPR_UNKNOWN. */
    Congruence of_division;
};

typedef struct Group Group;

static bool has_no_symbol_but(const Sym *sym, Expr expr, SymbolId id)
{
    const Form *form = form_of(sym, expr);
    for (size_t i = 0; i < form->count; i++)
        if (!has_no_symbol_but(sym, form->operands[i], id))
            return false;
    return form->kind != FORM_SYMBOL || form->constant == id;
}

static Group *group_of(Summaries *summaries, Table *index, SymbolId symbol)
{
    uint64_t hash = hash_mix(0, symbol);
    uint32_t at;
    for (Probe probe = table_probe(index, hash); table_next(&probe, &at);)
        if (summaries->groups.items[at].symbol == symbol)
            return &summaries->groups.items[at];
    table_insert(summaries->arena, index, hash, summaries->groups.count);
    VEC_PUSH(summaries->arena, &summaries->groups, (Group){.symbol = symbol, .is_plain = true});
    return &VEC_LAST(&summaries->groups);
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
static void sharpen(Sym *sym, Group *group)
{
    Expr symbol = sym_symbol(sym, group->symbol)->expr;
    Estimate known = group->estimate;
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
    Wide large = known.range.max == INT64_MAX ? (Wide)first + HIGHLY_DIVISIBLE : known.range.max;
    if (refusal(sym, group, large))
        known.range.max = int_min(known.range.max, sym_maximum(sym, symbol));
    group->estimate = known;
    if (found && known.congruence.modulus == 1 && group->conditions.count > 1)
        summarize_division(sym, group, first);
}

/* `refused` is a size that breaks the condition, and so shows which one to blame for it. */
static void propose(Summaries *summaries, const Group *group, Expr condition, Wide refused)
{
    if (kind_of(summaries->sym, condition) == FORM_CONSTANT)
        return;
    for (size_t i = 0; i < group->conditions.count; i++)
        if (group->conditions.items[i].condition == condition)
            return;
    const TidyCondition *blamed = refusal(summaries->sym, group, refused);
    if (blamed)
        VEC_PUSH(summaries->arena, summaries->list, (TidyCondition){condition, blamed->origin});
}

static void propose_summary(Summaries *summaries, const Group *group)
{
    Sym *sym = summaries->sym;
    Expr symbol = sym_symbol(sym, group->symbol)->expr;
    Interval range = group->estimate.range;
    Congruence congruence = group->estimate.congruence;
    if (interval_is_point(range)) {
        Wide other = (Wide)range.min + (refusal(sym, group, (Wide)range.min + 1) ? 1 : -1);
        propose(summaries, group, expr_compare(sym, FORM_EQ, symbol, range.min), other);
        return;
    }
    Wide step = congruence.modulus;
    if (range.min != INT64_MIN)
        propose(summaries, group, expr_compare(sym, FORM_GE, symbol, range.min), range.min - step);
    if (range.max != INT64_MAX)
        propose(summaries, group, expr_compare(sym, FORM_LE, symbol, range.max), range.max + step);
    Wide allowed = range.min != INT64_MIN ? range.min : congruence.residue;
    if (step > 1)
        propose(summaries, group, congruence_condition(sym, symbol, congruence),
                allowed + step / 2);
    if (group->division != EXPR_UNKNOWN) {
        Wide half_period =
            (Wide)form_of(sym, group->division)->constant * (group->of_division.modulus / 2);
        propose(summaries, group, congruence_condition(sym, group->division, group->of_division),
                allowed + half_period);
    }
}

Summaries summaries_find(Sym *sym, Arena *arena, TidyConditions *list)
{
    Summaries summaries = {.sym = sym, .arena = arena, .list = list};
    Table index = {0};
    for (size_t i = 0; i < list->count; i++) {
        TidyCondition item = list->items[i];
        SymbolId newest = newest_symbol(sym, item.condition);
        if (!has_no_symbol_but(sym, item.condition, newest))
            continue;
        Group *group = group_of(&summaries, &index, newest);
        VEC_PUSH(arena, &group->conditions, item);
        group->is_plain = group->is_plain && (symbol_ranges_imply(sym, item.condition) ||
                                              symbol_congruences_imply(sym, item.condition));
    }
    for (size_t i = 0; i < summaries.groups.count; i++) {
        Group *group = &summaries.groups.items[i];
        group->estimate = expr_estimate(sym, sym_symbol(sym, group->symbol)->expr);
        if (!group->is_plain)
            sharpen(sym, group);
    }
    return summaries;
}

void summaries_append(Summaries *summaries)
{
    for (size_t i = 0; i < summaries->groups.count; i++)
        propose_summary(summaries, &summaries->groups.items[i]);
}
