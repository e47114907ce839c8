#include "infer/element/typical.h"

#include "infer/element/doubt.h"
#include "infer/element/float_image.h"
#include "infer/element/typical_symbols.h"
#include "infer/rule/ledger.h"
#include "infer/rule/state.h"

Interval dtype_range(DType dtype)
{
    int bits = dtype_bits(dtype) - !dtype_is_unsigned(dtype);
    if (dtype == DTYPE_BOOL)
        return INTERVAL_BOOL;
    int64_t most = bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
    return (Interval){dtype_is_unsigned(dtype) ? 0 : -most - 1, most};
}

static void describe(Rule *rule, Expr symbol, ElementSymbol element)
{
    Ledger *ledger = rule_ledger(rule);
    SymbolId id;
    if (!expr_as_symbol(rule->sym, symbol, &id))
        return;
    while (ledger->symbols.count <= id)
        VEC_PUSH(rule->pool->arena, &ledger->symbols, (ElementSymbol){0});
    ledger->symbols.items[id] = element;
}

Expr typical_new_symbol(Rule *rule, Expr lower, Expr upper, ElementSymbol element)
{
    Expr symbol = sym_add_bounded(rule->sym, SYMBOL_DATA, lower, upper);
    element.is_typical = true;
    describe(rule, symbol, element);
    rule->walk->fresh_count++; /* It belongs to this node, so the result must not be reused. */
    return symbol;
}

Expr typical_within(Rule *rule, Interval range, ValueId input)
{
    return typical_new_symbol(
        rule, range.min == INT64_MIN ? EXPR_UNKNOWN : expr_const(rule->sym, range.min),
        range.max == INT64_MAX ? EXPR_UNKNOWN : expr_const(rule->sym, range.max),
        (ElementSymbol){.input = input});
}

Expr typical_of_type(Rule *rule, DType dtype)
{
    return dtype_is_integral(dtype) ? typical_within(rule, dtype_range(dtype), NO_VALUE)
                                    : EXPR_UNKNOWN;
}

void typical_bind_input(Rule *rule, ValueId input)
{
    const Abstract *value = walk_value(rule->walk, input);
    if (!value || value->kind != ABSTRACT_TENSOR || dtype_family(value->dtype) != FAMILY_INTEGER ||
        value->stored)
        return;
    bool is_open = !value->contents;
    for (uint32_t i = 0; value->contents && i < value->count; i++) {
        if (expr_has_kind(rule->sym, value->contents[i], SYMBOL_DATA)) {
            describe(rule, value->contents[i], (ElementSymbol){.input = input});
            is_open = true;
        }
    }
    if (!is_open)
        return;
    Interval range = dtype_range(value->dtype);
    if (dtype_bits(value->dtype) > 32)
        range = (Interval){range.min ? MODERATE_ELEMENTS.min : 0, MODERATE_ELEMENTS.max};
    Abstract bound = *value;
    bound.typical = typical_within(rule, range, input);
    rule->walk->values[input] = abstract_intern(rule->pool, &bound);
}

ValueId typical_input(const Rule *rule, Expr typical)
{
    SymbolId id;
    return expr_as_symbol(rule->sym, typical, &id) ? ledger_symbol(rule_ledger(rule), id).input
                                                   : NO_VALUE;
}

Expr typical_between(Rule *rule, Expr least, Expr greatest)
{
    if (!rule_finds_doubts(rule) || !least || !greatest)
        return EXPR_UNKNOWN;
    return least == greatest ? least
                             : typical_new_symbol(rule, least, greatest, (ElementSymbol){0});
}

Expr typical_spanning(Rule *rule, Expr least, Expr greatest)
{
    if (!rule_finds_doubts(rule) || !least || !greatest || least == greatest)
        return EXPR_UNKNOWN;
    return typical_new_symbol(rule, least, greatest, (ElementSymbol){.is_tight = true});
}

static Expr first_typical_symbol(Rule *rule, Expr typical, bool must_be_tight)
{
    SymbolIdVec ids = {0};
    expr_collect_symbols(rule->sym, typical, rule->scratch, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        ElementSymbol element = ledger_symbol(rule_ledger(rule), ids.items[i]);
        if (must_be_tight ? element.is_tight : element.is_typical)
            return sym_symbol(rule->sym, ids.items[i])->expr;
    }
    return EXPR_UNKNOWN;
}

Expr typical_witness(Rule *rule, Expr typical, bool is_upper)
{
    SymbolId id;
    Expr tight = typical ? first_typical_symbol(rule, typical, true) : EXPR_UNKNOWN;
    if (!tight || !expr_as_symbol(rule->sym, tight, &id))
        return EXPR_UNKNOWN;
    Expr end = is_upper ? sym_symbol(rule->sym, id)->upper : sym_symbol(rule->sym, id)->lower;
    Expr element = expr_substitute(rule->sym, typical, &tight, &end, 1);
    return first_typical_symbol(rule, element, false) ? EXPR_UNKNOWN : element;
}

static bool has_data(const Sym *sym, Expr expr)
{
    return expr_has_kind(sym, expr, SYMBOL_DATA) || expr_has_kind(sym, expr, SYMBOL_OPAQUE);
}

Expr typical_of(Rule *rule, const Abstract *tensor)
{
    if (!rule_finds_doubts(rule))
        return EXPR_UNKNOWN;
    if (!dtype_is_integral(tensor->dtype))
        return tensor->typical;
    Expr least;
    Expr greatest;
    rule_extremes(rule, tensor, &least, &greatest);
    bool is_uniform = least && least == greatest && !has_data(rule->sym, least);
    if (tensor->typical && !is_uniform)
        return tensor->typical;
    return least && greatest ? typical_between(rule, least, greatest)
                             : typical_of_type(rule, tensor->dtype);
}

/* With a new symbol for each typical one, apart from the places that `positions` gives. */
static Expr renamed_by(Rule *rule, Expr typical, int rank, const Expr *positions, bool keeps_all)
{
    Sym *sym = rule->sym;
    const Ledger *ledger = rule_ledger(rule);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, typical, rule->scratch, &ids);
    Expr *from = rule_exprs(rule, ids.count);
    Expr *to = rule_exprs(rule, ids.count);
    size_t count = 0;
    for (uint32_t i = 0; i < ids.count; i++) {
        Symbol symbol = *sym_symbol(sym, ids.items[i]);
        ElementSymbol element = ledger_symbol(ledger, ids.items[i]);
        if (!element.is_typical)
            continue;
        if (element.image)
            return EXPR_UNKNOWN;
        for (int back = 0; positions && back < rank && back < MOST_PLACES; back++)
            if (symbol.expr == ledger->places[back])
                to[count] = positions[rank - 1 - back];
        element.is_tight &= keeps_all;
        if (to[count] == EXPR_UNKNOWN)
            to[count] = typical_new_symbol(rule, symbol.lower, symbol.upper, element);
        from[count++] = symbol.expr;
    }
    return count ? expr_substitute(sym, typical, from, to, count) : typical;
}

Expr typical_renamed(Rule *rule, Expr typical)
{
    return renamed_by(rule, typical, 0, NULL, false);
}

static Expr moved(Rule *rule, const Abstract *tensor, const Expr *positions, bool keeps_all)
{
    if (!rule_finds_doubts(rule))
        return EXPR_UNKNOWN;
    if (dtype_is_integral(tensor->dtype)) {
        Expr typical = typical_of(rule, tensor);
        return tensor->typical ? renamed_by(rule, typical, tensor->shape.rank, positions, keeps_all)
                               : typical;
    }
    Expr source = float_image_source(rule, tensor->typical);
    return source ? float_image_over(rule, tensor->typical, typical_renamed(rule, source))
                  : EXPR_UNKNOWN;
}

Expr typical_picked(Rule *rule, const Abstract *tensor, const Expr *positions)
{
    return moved(rule, tensor, positions, false);
}

Expr typical_rearranged(Rule *rule, const Abstract *tensor, const Expr *positions)
{
    return tensor->typical ? moved(rule, tensor, positions, true) : EXPR_UNKNOWN;
}

Expr typical_moved(Rule *rule, const Abstract *tensor)
{
    return typical_picked(rule, tensor, NULL);
}

void typical_link_elements(Rule *rule, SymbolId first_new)
{
    for (uint32_t i = 0; i < rule->output_count; i++) {
        const Abstract *output = rule->outputs[i];
        for (uint32_t j = 0; output->typical && dtype_is_integral(output->dtype) &&
                             output->contents && j < output->count;
             j++) {
            SymbolId id;
            if (expr_as_symbol(rule->sym, output->contents[j], &id) && id >= first_new &&
                !ledger_symbol(rule_ledger(rule), id).instance)
                describe(rule, output->contents[j],
                         (ElementSymbol){.instance = typical_renamed(rule, output->typical)});
        }
    }
}

Expr typical_place(Rule *rule, Shape shape, int axis)
{
    int back = shape.rank - 1 - axis;
    int64_t size;
    if (!rule_finds_doubts(rule) || back >= MOST_PLACES ||
        !expr_as_const(rule->sym, shape.sizes[axis], &size))
        return EXPR_UNKNOWN;
    if (size <= 1) /* Broadcasting may stretch such an axis. */
        return EXPR_ZERO;
    Expr *place = &rule_ledger(rule)->places[back];
    if (*place == EXPR_UNKNOWN)
        *place = typical_within(rule, INTERVAL_SIZE, NO_VALUE);
    return *place;
}

Expr typical_reshaped(Rule *rule, const Abstract *tensor, Shape shape)
{
    if (!tensor->typical || tensor->shape.rank <= 0)
        return typical_rearranged(rule, tensor, NULL);
    Expr *positions = rule_exprs(rule, (size_t)tensor->shape.rank);
    for (int from = tensor->shape.rank - 1, to = shape.rank - 1;
         from >= 0 && to >= 0 && tensor->shape.sizes[from] == shape.sizes[to]; from--, to--)
        positions[from] = typical_place(rule, shape, to);
    return typical_rearranged(rule, tensor, positions);
}
