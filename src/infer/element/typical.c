#include "infer/element/typical.h"

#include "infer/element/doubt.h"
#include "infer/element/float_image.h"
#include "infer/rule/ledger.h"
#include "infer/rule/state.h"

enum { HEAVIEST_TYPICAL = 120 };

static bool is_integral(DType dtype)
{
    return dtype == DTYPE_BOOL || dtype_family(dtype) == FAMILY_INTEGER;
}

static Interval range_of_type(DType dtype)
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

static Expr symbol_within(Rule *rule, Interval range, ValueId input)
{
    return typical_new_symbol(
        rule, range.min == INT64_MIN ? EXPR_UNKNOWN : expr_const(rule->sym, range.min),
        range.max == INT64_MAX ? EXPR_UNKNOWN : expr_const(rule->sym, range.max),
        (ElementSymbol){.input = input});
}

static Expr any_of_type(Rule *rule, DType dtype)
{
    return is_integral(dtype) ? symbol_within(rule, range_of_type(dtype), NO_VALUE) : EXPR_UNKNOWN;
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
    Interval range = range_of_type(value->dtype);
    if (dtype_bits(value->dtype) > 32)
        range = (Interval){range.min ? MODERATE_ELEMENTS.min : 0, MODERATE_ELEMENTS.max};
    Abstract bound = *value;
    bound.typical = symbol_within(rule, range, input);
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
    if (!is_integral(tensor->dtype))
        return tensor->typical;
    Expr least;
    Expr greatest;
    rule_extremes(rule, tensor, &least, &greatest);
    bool is_uniform = least && least == greatest && !has_data(rule->sym, least);
    if (tensor->typical && !is_uniform)
        return tensor->typical;
    return least && greatest ? typical_between(rule, least, greatest)
                             : any_of_type(rule, tensor->dtype);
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

static Expr renamed(Rule *rule, Expr typical)
{
    return renamed_by(rule, typical, 0, NULL, false);
}

static Expr moved(Rule *rule, const Abstract *tensor, const Expr *positions, bool keeps_all)
{
    if (!rule_finds_doubts(rule))
        return EXPR_UNKNOWN;
    if (is_integral(tensor->dtype)) {
        Expr typical = typical_of(rule, tensor);
        return tensor->typical ? renamed_by(rule, typical, tensor->shape.rank, positions, keeps_all)
                               : typical;
    }
    Expr source = float_image_source(rule, tensor->typical);
    return source ? float_image_over(rule, tensor->typical, renamed(rule, source)) : EXPR_UNKNOWN;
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
        for (uint32_t j = 0;
             output->typical && is_integral(output->dtype) && output->contents && j < output->count;
             j++) {
            SymbolId id;
            if (expr_as_symbol(rule->sym, output->contents[j], &id) && id >= first_new &&
                !ledger_symbol(rule_ledger(rule), id).instance)
                describe(rule, output->contents[j],
                         (ElementSymbol){.instance = renamed(rule, output->typical)});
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
        *place = symbol_within(rule, INTERVAL_SIZE, NO_VALUE);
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

/* A long expression becomes one symbol, or a chain of operators would double it again and again. */
static Expr shortened(Rule *rule, Expr typical)
{
    if (!typical || expr_weight(rule->sym, typical) <= HEAVIEST_TYPICAL)
        return typical;
    return typical_between(rule, renamed(rule, typical), renamed(rule, typical));
}

Expr typical_either(Rule *rule, Expr a, Expr b)
{
    if (!a || !b || a == b)
        return a == b ? a : EXPR_UNKNOWN;
    Expr takes_first = symbol_within(rule, INTERVAL_BOOL, NO_VALUE);
    return shortened(rule, expr_select(rule->sym, takes_first, a, b));
}

static Expr simplified_where(Sym *sym, Expr expr, Expr condition)
{
    sym_push_scope(sym);
    Expr simple = sym_assume(sym, condition) ? sym_simplify(sym, expr) : expr;
    sym_pop_scope(sym);
    return simple ? simple : expr;
}

Expr typical_select(Rule *rule, Expr condition, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    if (!condition || !a || !b)
        return EXPR_UNKNOWN;
    condition = expr_ne(sym, condition, EXPR_ZERO);
    return shortened(rule, expr_select(sym, condition, simplified_where(sym, a, condition),
                                       simplified_where(sym, b, expr_not(sym, condition))));
}

/* Sizes are taken to stay far within 64 bits, as everywhere. Data need not. */
static bool may_pass_64_bits(Rule *rule, Expr value)
{
    Sym *sym = rule->sym;
    Interval range = sym_range(sym, value);
    if (range.min != INT64_MIN && range.max != INT64_MAX)
        return false;
    SymbolIdVec ids = {0};
    symbols_collect_with_bounds(sym, value, rule->scratch, &ids);
    bool has_size = false;
    for (uint32_t i = 0; i < ids.count; i++) {
        const Symbol *symbol = sym_symbol(sym, ids.items[i]);
        if (symbol->kind != SYMBOL_INPUT && symbol->range.min == INT64_MIN && !symbol->lower)
            return true;
        has_size |= !ledger_symbol(rule_ledger(rule), ids.items[i]).is_typical;
    }
    return !has_size;
}

/* The value as the type holds it. Where it may wrap around, it is anything. */
static Expr wrapped(Rule *rule, Expr value, DType dtype)
{
    Sym *sym = rule->sym;
    if (!value || dtype == DTYPE_BOOL)
        return expr_ne(sym, value, EXPR_ZERO);
    if (dtype == DTYPE_INT64)
        return may_pass_64_bits(rule, value) ? EXPR_UNKNOWN : shortened(rule, value);
    Interval range = range_of_type(dtype);
    Expr fits = expr_ge(sym, value, expr_const(sym, range.min));
    if (range.max != INT64_MAX)
        fits = expr_and(sym, fits, expr_le(sym, value, expr_const(sym, range.max)));
    if (sym_holds(sym, fits))
        return shortened(rule, value);
    return dtype == DTYPE_UINT64
               ? EXPR_UNKNOWN
               : shortened(rule, expr_select(sym, fits, value, any_of_type(rule, dtype)));
}

Expr typical_sum(Rule *rule, const Abstract *tensor, Expr fewest, Expr count)
{
    Sym *sym = rule->sym;
    if (!rule_finds_doubts(rule) || dtype_family(tensor->dtype) != FAMILY_INTEGER)
        return EXPR_UNKNOWN;
    Expr low = typical_moved(rule, tensor);
    Expr high = typical_moved(rule, tensor);
    Expr least = expr_min(sym, expr_mul(sym, fewest, low), expr_mul(sym, count, low));
    Expr greatest = expr_max(sym, expr_mul(sym, fewest, high), expr_mul(sym, count, high));
    return wrapped(rule, typical_between(rule, least, greatest), tensor->dtype);
}

Expr typical_unary(Rule *rule, UnaryOp op, const Abstract *a)
{
    Expr element = typical_of(rule, a);
    if (!is_integral(a->dtype))
        return float_image_unary(rule, element, op, a->dtype);
    if (a->dtype == DTYPE_UINT64)
        return EXPR_UNKNOWN;
    DType exact = a->dtype == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    return wrapped(rule, element_unary(rule, op, exact, element), a->dtype);
}

/* Comparing with so large a number could be decided by MODERATE_ELEMENTS alone, and leave no trace.
 */
static bool is_immoderate(const Sym *sym, Expr expr)
{
    int64_t value;
    return expr_as_const(sym, expr, &value) &&
           (value <= MODERATE_ELEMENTS.min || value >= MODERATE_ELEMENTS.max);
}

static Expr divided(Rule *rule, BinaryOp op, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    if (!sym_holds(sym, expr_ne(sym, b, EXPR_ZERO)))
        return EXPR_UNKNOWN;
    return element_binary(rule, op, DTYPE_INT64, a, b);
}

static Expr combined(Rule *rule, BinaryOp op, DType dtype, Expr a, Expr b)
{
    Sym *sym = rule->sym;
    if (op >= BINARY_DIV && op <= BINARY_FMOD)
        return divided(rule, op, a, b);
    if (op >= BINARY_EQ && (is_immoderate(sym, a) || is_immoderate(sym, b)))
        return EXPR_UNKNOWN;
    if (op == BINARY_AND && dtype != DTYPE_BOOL && sym_range(sym, b).min >= 0)
        return typical_between(rule, EXPR_ZERO, renamed(rule, b));
    Expr result = element_binary(rule, op, dtype == DTYPE_BOOL ? dtype : DTYPE_INT64, a, b);
    if (op > BINARY_POW)
        return shortened(rule, result);
    Expr value = wrapped(rule, result, dtype);
    Expr condition;
    Expr arms[2];
    if (value || !result || !expr_as_select(sym, a, &condition, &arms[0], &arms[1]))
        return value;
    for (int i = 0; i < 2; i++) { /* Often only one arm can be so large. */
        arms[i] = combined(rule, op, dtype, arms[i], b);
        arms[i] = arms[i] ? arms[i] : any_of_type(rule, dtype);
    }
    return expr_select(sym, condition, arms[0], arms[1]);
}

Expr typical_binary(Rule *rule, BinaryOp op, const Abstract *a, const Abstract *b)
{
    if (!rule_finds_doubts(rule) || a->dtype != b->dtype || a->dtype == DTYPE_UINT64)
        return EXPR_UNKNOWN;
    if (!is_integral(a->dtype))
        return float_image_binary(rule, op, a, b);
    return combined(rule, op, a->dtype, typical_of(rule, a), typical_of(rule, b));
}

Expr typical_cast(Rule *rule, const Abstract *from, DType to)
{
    Expr element = from->dtype == DTYPE_UINT64 ? EXPR_UNKNOWN : typical_of(rule, from);
    if (!element || from->dtype == to)
        return element;
    if (dtype_family(to) == FAMILY_FLOAT)
        return is_integral(from->dtype) ? float_image_of_integer(rule, element, to)
                                        : float_image_convert(rule, element, to);
    if (!is_integral(to) || (to == DTYPE_BOOL && !is_integral(from->dtype)))
        return EXPR_UNKNOWN;
    if (!is_integral(from->dtype))
        element = float_image_to_integer(rule, element);
    return to == DTYPE_INT64 ? element : wrapped(rule, element, to);
}

Expr typical_logarithm(Rule *rule, const Abstract *a)
{
    return float_image_logarithm(rule, a->typical, a->dtype);
}
