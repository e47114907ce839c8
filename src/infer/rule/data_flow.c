/* Whether a value can depend on the elements of an input. */
#include "infer/rule/state.h"

static bool has_data(const Sym *sym, Expr expr)
{
    return expr != EXPR_UNKNOWN && expr_has_kind(sym, expr, SYMBOL_DATA);
}

static bool has_data_size(const Sym *sym, const Abstract *value)
{
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (has_data(sym, value->shape.sizes[axis]))
            return true;
    return false;
}

/* An input symbol counts as a size, even where it is the value of an integer input. */
static bool has_formulas(const Sym *sym, const Abstract *value)
{
    if (!value->contents || dtype_family(value->dtype) == FAMILY_FLOAT)
        return false;
    for (uint32_t i = 0; i < value->count; i++)
        if (!value->contents[i] || has_data(sym, value->contents[i]) ||
            expr_has_kind(sym, value->contents[i], SYMBOL_OPAQUE))
            return false;
    return true;
}

static bool reads_only_fixed(const Walk *walk, const Node *node)
{
    if ((node->flags & NODE_HAS_BLOCKS) ||
        analysis_properties(walk->analysis, node->op).purity != PURITY_PURE)
        return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] != NO_VALUE && !walk->is_fixed[node->inputs[i]])
            return false;
    return true;
}

static void note_fixed(Walk *walk, const ValueId *ids, uint32_t count, bool has_fixed_source)
{
    const Sym *sym = walk->analysis->sym;
    for (uint32_t i = 0; i < count; i++) {
        const Abstract *value = walk->values[ids[i]];
        walk->is_fixed[ids[i]] =
            value && !has_data_size(sym, value) && (has_fixed_source || has_formulas(sym, value));
    }
}

bool rule_may_read_data(const Rule *rule)
{
    Walk *walk = rule->walk;
    const Block *graph = rule->model->graph;
    if (walk->top_node >= graph->nodes.count || rule->node != graph->nodes.items[walk->top_node])
        return true;
    if (!walk->is_fixed) {
        walk->is_fixed = NEW_ARRAY(walk->arena, bool, rule->model->values.count);
        note_fixed(walk, graph->inputs.items, graph->inputs.count, false);
        note_fixed(walk, graph->constants.items, graph->constants.count, true);
    }
    for (; walk->fixed_until < walk->top_node; walk->fixed_until++) {
        const Node *node = graph->nodes.items[walk->fixed_until];
        note_fixed(walk, node->outputs, node->output_count, reads_only_fixed(walk, node));
    }
    /* Where tensors change in place, a value's producer does not tell what it holds. */
    return walk->dialect->adjust || !reads_only_fixed(walk, rule->node);
}
