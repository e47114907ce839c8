#include "infer/element/doubt.h"

#include "infer/element/typical.h"
#include "infer/rule/ledger.h"
#include "infer/rule/shape.h"

bool rule_finds_doubts(const Rule *rule)
{
    return walk_options(rule->walk)->finds_doubts && rule_ledger(rule);
}

void rule_doubt(Rule *rule, const char *reason)
{
    ledger_doubt(rule->walk, (Condition){EXPR_FALSE, rule->node, str_of(reason)});
}

static void limit_input(Rule *rule, ElementLimit limit)
{
    VEC_PUSH(rule->pool->arena, &rule_ledger(rule)->limits, limit);
}

/* What is proved of an input's elements rests on the range that their symbols were given. */
static void limit_inputs_of(Rule *rule, Expr expr)
{
    const Ledger *ledger = rule_ledger(rule);
    SymbolIdVec ids = {0};
    symbols_collect_with_bounds(rule->sym, expr, rule->scratch, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        ElementSymbol element = ledger_symbol(ledger, ids.items[i]);
        Interval range = sym_symbol(rule->sym, ids.items[i])->range;
        if (element.input != NO_VALUE && element.is_typical)
            limit_input(rule, (ElementLimit){element.input, expr_const(rule->sym, range.min),
                                             expr_const(rule->sym, range.max)});
    }
}

void rule_doubt_unless(Rule *rule, Expr is_safe, const char *reason)
{
    if (!rule_finds_doubts(rule))
        return;
    limit_inputs_of(rule, is_safe);
    if (!sym_holds(rule->sym, is_safe))
        ledger_doubt(rule->walk, (Condition){is_safe, rule->node, str_of(reason)});
}

static bool is_over_inputs(const Sym *sym, Expr expr)
{
    return expr != EXPR_UNKNOWN && !expr_has_kind(sym, expr, SYMBOL_DATA) &&
           !expr_has_kind(sym, expr, SYMBOL_OPAQUE) && expr_is_total(sym, expr);
}

void rule_doubt_outside(Rule *rule, Expr element, Expr least, Expr greatest, Expr is_exempt,
                        const char *reason)
{
    Sym *sym = rule->sym;
    if (!rule_finds_doubts(rule) || is_exempt == EXPR_TRUE)
        return;
    limit_inputs_of(rule, element);
    ValueId input = typical_input(rule, element);
    bool is_limit =
        input != NO_VALUE && is_over_inputs(sym, least) && is_over_inputs(sym, greatest);
    if (is_limit)
        limit_input(rule, (ElementLimit){input, least, greatest});
    Expr within =
        is_limit ? expr_le(sym, least, greatest)
                 : expr_and(sym, expr_ge(sym, element, least), expr_le(sym, element, greatest));
    rule_doubt_unless(rule, within ? expr_or(sym, is_exempt, within) : is_exempt, reason);
}

static bool has_unknown_rank(const Abstract *value)
{
    return value->kind == ABSTRACT_UNKNOWN ||
           (value->kind == ABSTRACT_TENSOR && !shape_has_rank(value->shape));
}

static bool has_size_from(const Sym *sym, const Abstract *value, SymbolId first)
{
    for (int axis = 0; value->kind == ABSTRACT_TENSOR && axis < value->shape.rank; axis++)
        if (!value->shape.sizes[axis] || expr_has_symbol_from(sym, value->shape.sizes[axis], first))
            return true;
    return false;
}

void rule_doubt_if_empty(Rule *rule, const Abstract *tensor, int first_axis)
{
    if (!rule_finds_doubts(rule) || tensor->kind != ABSTRACT_TENSOR)
        return;
    for (int axis = first_axis; axis < tensor->shape.rank; axis++) {
        Condition doubt = {expr_gt(rule->sym, tensor->shape.sizes[axis], EXPR_ZERO), rule->node,
                           STR("the runtime may refuse an empty tensor")};
        if (!sym_holds(rule->sym, doubt.holds))
            ledger_add_doubt(rule->walk, doubt, true);
    }
}

/* Formats let an empty vector stand for an argument that is left out. */
static bool is_placeholder(const Abstract *value, uint32_t index)
{
    return index > 0 && value->shape.rank == 1 && value->shape.sizes[0] == EXPR_ZERO;
}

static void doubt_empty_tensors(Rule *rule)
{
    OpProperties properties = rule->op->properties;
    if (properties.elementwise != ELEMENTWISE_NO || properties.storage != STORAGE_OWN)
        return;
    for (uint32_t i = 0; i < rule->input_count; i++)
        if (rule->inputs[i] && !is_placeholder(rule->inputs[i], i))
            rule_doubt_if_empty(rule, rule->inputs[i], 0);
    for (uint32_t i = 0; i < rule->output_count; i++)
        if (rule->node->outputs[i] != NO_VALUE && !is_placeholder(rule->outputs[i], i))
            rule_doubt_if_empty(rule, rule->outputs[i], 0);
}

/* The nodes inside have their own doubts. What remains is that a loop stacks unequal results. */
static void doubt_uneven_results(Rule *rule, SymbolId first_new)
{
    for (uint32_t i = 0; i < rule->output_count; i++) {
        const Abstract *output = rule->outputs[i];
        if (output->kind == ABSTRACT_TENSOR &&
            !analysis_is_derived(walk_analysis(rule->walk), output) &&
            (has_unknown_rank(output) || has_size_from(rule->sym, output, first_new))) {
            rule_doubt(rule, "a size inside it is unknown, or has no closed form");
            return;
        }
    }
}

/* A rule states what every run needs, which need not be all that the kernel checks. Kernels differ
 * most on empty tensors, and a rule checks least where it could not follow the arguments. */
void doubt_unstated_failures(Rule *rule, SymbolId first_new)
{
    typical_link_elements(rule, first_new);
    if (walk_dialect(rule->walk)->doubt)
        walk_dialect(rule->walk)->doubt(rule);
    if (rule->node->op->function)
        return;
    if (rule->node->flags & NODE_HAS_BLOCKS) {
        doubt_uneven_results(rule, first_new);
        return;
    }
    for (uint32_t i = 0; i < rule->input_count; i++) {
        if (rule->inputs[i] && has_unknown_rank(rule->inputs[i]) &&
            rule->op->properties.storage != STORAGE_PACK) {
            rule_doubt(rule, "the shape of an input is unknown");
            return;
        }
    }
    bool states_failures = rule->op->properties.states_failures;
    for (uint32_t i = 0; i < rule->output_count; i++) {
        const Abstract *output = rule->outputs[i];
        if (rule->node->outputs[i] != NO_VALUE &&
            (has_unknown_rank(output) ||
             (!states_failures && has_size_from(rule->sym, output, first_new)))) {
            rule_doubt(rule, "the shape of its result does not follow from the sizes");
            return;
        }
    }
    if (!states_failures)
        doubt_empty_tensors(rule);
}
