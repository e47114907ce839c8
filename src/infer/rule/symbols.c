/* The symbols that a walk makes, and where each arose. */
#include "infer/rule/state.h"

#include "infer/rule/shape.h"

enum { COUNTS_SEARCHED = 256 }; /* The newest only, so that the walk stays linear. */

void walk_note_origin(Walk *walk, Expr symbol, SymbolOrigin origin)
{
    Analysis *analysis = walk->analysis;
    SymbolId id;
    if (!expr_as_symbol(analysis->sym, symbol, &id))
        return;
    while (analysis->origins.count <= id)
        VEC_PUSH(walk->arena, &analysis->origins, (SymbolOrigin){0});
    analysis->origins.items[id] = origin;
}

Expr walk_input_symbol(Walk *walk, Str name, Interval range, ValueId input)
{
    Sym *sym = walk->analysis->sym;
    Expr symbol = sym_find_symbol(sym, name);
    if (symbol == EXPR_UNKNOWN) {
        symbol = sym_add_symbol(sym, SYMBOL_INPUT, name, range);
        walk_note_origin(walk, symbol, (SymbolOrigin){.input = input});
    }
    return symbol;
}

Expr rule_new_symbol(Rule *rule, SymbolKind kind, Expr lower, Expr upper)
{
    if (lower != EXPR_UNKNOWN && lower == upper)
        return lower;
    if (kind == SYMBOL_DATA && !rule_may_read_data(rule))
        kind = SYMBOL_OPAQUE;
    Expr symbol = sym_add_bounded(rule->sym, kind, lower, upper);
    walk_note_origin(rule->walk, symbol, (SymbolOrigin){.node = rule->node});
    rule->walk->fresh_count++;
    return symbol;
}

Expr rule_data_size(Rule *rule, Expr lower, Expr upper)
{
    return rule_new_symbol(rule, SYMBOL_DATA, lower ? lower : EXPR_ZERO, upper);
}

static Expr count_contents(Rule *rule, const Abstract *mask)
{
    if (!mask->contents || dtype_family(mask->dtype) == FAMILY_FLOAT)
        return EXPR_UNKNOWN;
    Expr count = EXPR_ZERO;
    for (uint32_t i = 0; i < mask->count; i++) {
        Expr is_set = expr_ne(rule->sym, mask->contents[i], EXPR_ZERO);
        if (!expr_has_kind(rule->sym, is_set, SYMBOL_DATA))
            count = expr_add(rule->sym, count, is_set);
        else
            return EXPR_UNKNOWN;
    }
    return count;
}

Expr rule_mask_count(Rule *rule, const Abstract *mask, ValueId source, bool is_negated)
{
    Walk *walk = rule->walk;
    Expr count = count_contents(rule, mask);
    if (count != EXPR_UNKNOWN)
        return count;

    Expr total = shape_count(rule->sym, mask->shape);
    if (source == NO_VALUE)
        return rule_data_size(rule, EXPR_ZERO, total);
    for (uint32_t age = 1; age <= walk->counts.count && age <= COUNTS_SEARCHED; age++) {
        NonzeroCount known = walk->counts.items[walk->counts.count - age];
        if (known.mask == source && (known.is_negated == is_negated || total != EXPR_UNKNOWN)) {
            walk->fresh_count++; /* It belongs to this value, not to any of the same type. */
            return known.is_negated == is_negated ? known.count
                                                  : expr_sub(rule->sym, total, known.count);
        }
    }
    count = rule_data_size(rule, EXPR_ZERO, total);
    VEC_PUSH(walk->arena, &walk->counts, (NonzeroCount){source, count, is_negated});
    return count;
}

void walk_forget_counts(Walk *walk)
{
    walk->counts.count = 0;
}

static Expr bound_of(Sym *sym, int64_t end)
{
    return end == INT64_MIN || end == INT64_MAX ? EXPR_UNKNOWN : expr_const(sym, end);
}

Expr rule_loose_symbol(Rule *rule, Expr lower, Expr upper)
{
    Sym *sym = rule->sym;
    Expr symbol = rule_new_symbol(rule, SYMBOL_OPAQUE, bound_of(sym, sym_range(sym, lower).min),
                                  bound_of(sym, sym_range(sym, upper).max));
    walk_note_origin(rule->walk, symbol,
                     (SymbolOrigin){rule->node, .least = lower, .greatest = upper});
    return symbol;
}

/* `range` is what any value in that place lies in. */
static Expr settle(Rule *rule, Expr expr, SymbolKind kind, Interval range)
{
    if (!abstract_needs_symbol(rule->pool, expr))
        return expr;
    if (expr != EXPR_UNKNOWN) {
        Interval known = sym_range(rule->sym, expr);
        range.min = known.min > range.min ? known.min : range.min;
        range.max = known.max < range.max ? known.max : range.max;
        kind = SYMBOL_OPAQUE;
    }
    return rule_new_symbol(rule, kind, bound_of(rule->sym, range.min),
                           bound_of(rule->sym, range.max));
}

static void complete_contents(Rule *rule, Abstract *value, SymbolKind kind)
{
    int count = abstract_symbolic_element_count(rule->pool, value);
    if (!count)
        return;
    Interval range = value->dtype == DTYPE_BOOL ? INTERVAL_BOOL : INTERVAL_ANY;
    Element *contents = rule_exprs(rule, (size_t)count);
    for (int i = 0; i < count; i++) {
        Element known = value->contents ? value->contents[i] : count == 1 ? value->least : 0;
        contents[i] = settle(rule, known, kind, range);
    }
    value->contents = contents;
    value->count = (uint32_t)count;
}

const Abstract *walk_complete(Rule *rule, const Abstract *value, SymbolKind element_kind)
{
    if (!value->is_open)
        return value;
    Abstract result = *value;
    if (value->shape.rank > 0) {
        Expr *sizes = rule_exprs(rule, (size_t)value->shape.rank);
        for (int axis = 0; axis < value->shape.rank; axis++)
            sizes[axis] = settle(rule, value->shape.sizes[axis], SYMBOL_OPAQUE, INTERVAL_SIZE);
        result.shape.sizes = sizes;
    }
    complete_contents(rule, &result, element_kind);
    if (value->items) {
        const Abstract **items = NEW_ARRAY(rule->scratch, const Abstract *, value->count);
        for (uint32_t i = 0; i < value->count; i++)
            items[i] = walk_complete(rule, value->items[i], element_kind);
        result.items = items;
    }
    if (value->kind == ABSTRACT_LIST)
        result.length = settle(rule, value->length, element_kind, INTERVAL_SIZE);
    if (value->kind == ABSTRACT_CHOICE && value->condition == EXPR_UNKNOWN)
        result.condition =
            expr_ne(rule->sym, settle(rule, EXPR_UNKNOWN, element_kind, INTERVAL_BOOL), EXPR_ZERO);
    return abstract_intern(rule->pool, &result);
}

void walk_set_value(Walk *walk, ValueId id, const Abstract *value)
{
    if (value && value->is_open) {
        Rule rule = walk_rule(walk, model_value(walk->analysis->model, id)->producer);
        value = walk_complete(&rule, value, SYMBOL_DATA);
    }
    if (id != NO_VALUE)
        walk->values[id] = value;
}
