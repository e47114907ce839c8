/* Broadcasts between sizes that only the names of input axes make equal.
 *
 * With `separates_axes`, `mask_0` and `batch` may differ, and their broadcast is `batch if mask_0
 * == 1 else mask_0`. A decoder nests dozens of those, and every proof then tries their cases in
 * vain. So the result is a new symbol, which remembers its operands: it absorbs each of them again.
 */
#include "infer/rule/state.h"

#include "base/integer.h"

enum { STRETCHES_SEARCHED = 16, MOST_STEPS = 32 };

void walk_note_stated(Walk *walk, Expr symbol, Expr stated)
{
    SymbolId id;
    if (!expr_as_symbol(walk->analysis->sym, symbol, &id))
        return;
    while (walk->stated.count <= id)
        VEC_PUSH(walk->arena, &walk->stated, EXPR_UNKNOWN);
    walk->stated.items[id] = stated;
}

Expr walk_stated_size(const Walk *walk, Expr size)
{
    return expr_substitute_by_id(walk->analysis->sym, size, walk->stated.items, walk->stated.count);
}

typedef struct {
    Sym *sym;
    const Stretch *stretches;
    uint32_t first;
    int steps_left;
} Search;

/* Whether broadcasting `whole` with `part` gives `whole`, by the stretches before `end`. */
static bool absorbs(Search *search, Expr whole, Expr part, uint32_t end)
{
    Sym *sym = search->sym;
    whole = sym_simplify(sym, whole);
    part = sym_simplify(sym, part);
    if (whole == part)
        return true;
    for (uint32_t i = end; i-- > search->first && search->steps_left > 0;) {
        const Stretch *stretch = &search->stretches[i];
        Expr result = sym_simplify(sym, stretch->result);
        if (result != whole && result != part)
            continue;
        search->steps_left--;
        if (result == whole
                ? absorbs(search, stretch->a, part, i) || absorbs(search, stretch->b, part, i)
                : absorbs(search, whole, stretch->a, end) &&
                      absorbs(search, whole, stretch->b, end))
            return true;
    }
    return false;
}

static Expr new_stretch(Rule *rule, Expr a, Expr b, Expr stated)
{
    Walk *walk = rule->walk;
    Sym *sym = rule->sym;
    Interval first = sym_range(sym, a);
    Interval second = sym_range(sym, b);
    int64_t most = int_max(first.max, second.max);
    Expr result =
        sym_add_bounded(sym, SYMBOL_OPAQUE, first.min > 0 && second.min > 0 ? EXPR_ONE : EXPR_ZERO,
                        most == INT64_MAX ? EXPR_UNKNOWN : expr_const(sym, most));
    bool is_axis = rule_is_positive_unless_empty(rule, a) && rule_is_positive_unless_empty(rule, b);
    walk_note_origin(walk, result, (SymbolOrigin){rule->node, .is_axis = is_axis});
    VEC_PUSH(walk->arena, &walk->stretches, (Stretch){result, a, b});
    if (stated == EXPR_UNKNOWN)
        return result;
    VEC_PUSH(walk->arena, &walk->labels, (AxisLabel){.stated = stated, .size = result});
    VEC_PUSH(walk->arena, &walk->meetings, (Stretch){result, a, b});
    walk_note_stated(walk, result, stated);
    return result;
}

Expr rule_broadcast_namesakes(Rule *rule, Expr a, Expr b)
{
    Walk *walk = rule->walk;
    Sym *sym = rule->sym;
    if (!walk->options->separates_axes || !walk->labels.count || sym_range(sym, a).min > 1 ||
        sym_range(sym, b).min > 1 || expr_as_const(sym, sym_simplify(sym, a), &(int64_t){0}) ||
        expr_as_const(sym, sym_simplify(sym, b), &(int64_t){0}))
        return EXPR_UNKNOWN;
    Expr stated = walk_stated_size(walk, a);
    stated = stated == walk_stated_size(walk, b) ? stated : EXPR_UNKNOWN;
    /* Without searches, a select would be of no more use than a symbol. */
    if (stated == EXPR_UNKNOWN && !walk->options->forgoes_searches)
        return EXPR_UNKNOWN;
    uint32_t count = walk->stretches.count;
    Search search = {sym, walk->stretches.items,
                     count > STRETCHES_SEARCHED ? count - STRETCHES_SEARCHED : 0, MOST_STEPS};
    if (absorbs(&search, a, b, count))
        return a;
    search.steps_left = MOST_STEPS;
    if (absorbs(&search, b, a, count))
        return b;
    for (uint32_t i = search.first; i < count; i++) {
        const Stretch *known = &walk->stretches.items[i];
        if ((known->a == a && known->b == b) || (known->a == b && known->b == a))
            return known->result;
    }
    return new_stretch(rule, a, b, stated);
}

void walk_settle_stretches(Walk *walk)
{
    Sym *sym = walk->analysis->sym;
    for (uint32_t i = 0; i < walk->stretches.count; i++) {
        const Stretch *stretch = &walk->stretches.items[i];
        if (sym_simplify(sym, stretch->a) == sym_simplify(sym, stretch->b))
            sym_assume(sym, expr_eq(sym, stretch->result, stretch->a));
        else if (sym_range(sym, stretch->a).min > 1 || sym_range(sym, stretch->b).min > 1)
            sym_assume(sym, expr_eq(sym, stretch->result,
                                    sym_range(sym, stretch->a).min > 1 ? stretch->a : stretch->b));
    }
}
