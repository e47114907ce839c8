/* Two questions about where values come from: whether one can depend on the elements of an input,
 * and which ones the runtime's own inference reads on its way to a loop. */
#include "infer/walk.h"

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

void rule_depends_on_loader(Rule *rule, Expr size)
{
    Walk *walk = rule->walk;
    VEC_PUSH(walk->arena, &walk->loader_sizes, (LoaderSize){walk->top_node, size});
}

typedef struct {
    Analysis *analysis;
    bool *is_read;      /* By ValueId. */
    bool *is_forgotten; /* By Block id. */
} Shield;

static void note_read(void *shield, ValueId id)
{
    ((Shield *)shield)->is_read[id] = true;
}

static void forget_block(Shield *shield, const Block *block);

static void forget_node(Shield *shield, const Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        shield->analysis->values[node->outputs[i]] = NULL;
    for (uint32_t i = 0; i < node->attribute_count; i++)
        if (node_block_at(node, i))
            forget_block(shield, node_block_at(node, i));
    if (node->op->function && shield->analysis->block_runs[node->op->function->body->id])
        forget_block(shield, node->op->function->body);
}

static void forget_block(Shield *shield, const Block *block)
{
    if (shield->is_forgotten[block->id])
        return;
    shield->is_forgotten[block->id] = true;
    for (uint32_t i = 0; i < block->inputs.count; i++)
        shield->analysis->values[block->inputs.items[i]] = NULL;
    for (uint32_t i = 0; i < block->nodes.count; i++)
        forget_node(shield, block->nodes.items[i]);
}

/* After no trip, ONNX Runtime gives a scan output the sizes that its own inference found for the
 * body's output, and 0 for the others. An annotation or a rewrite anywhere before the loop could
 * let it find more, so an analysis for writing says nothing of those values. */
void walk_shield_empty_loops(Walk *walk)
{
    Analysis *analysis = walk->analysis;
    const Model *model = analysis->model;
    Arena *scratch = &walk->context->scratch;
    bool *is_shielded = NULL; /* By the position of a top-level node. */
    for (uint32_t i = 0; i < walk->loader_sizes.count; i++) {
        const LoaderSize *loader = &walk->loader_sizes.items[i];
        int64_t size;
        if (!loader->size ||
            !expr_as_const(analysis->sym, sym_simplify(analysis->sym, loader->size), &size) ||
            !size || walk_may_assume(walk))
            continue;
        if (!is_shielded)
            is_shielded = NEW_ARRAY(scratch, bool, model->graph->nodes.count);
        is_shielded[loader->top_node] = true;
    }
    if (!is_shielded)
        return;
    Shield shield = {analysis, NEW_ARRAY(scratch, bool, model->values.count),
                     NEW_ARRAY(scratch, bool, model->block_count)};
    for (uint32_t i = model->graph->nodes.count; i-- > 0;) {
        const Node *node = model->graph->nodes.items[i];
        for (uint32_t j = 0; j < node->output_count; j++)
            is_shielded[i] |= shield.is_read[node->outputs[j]];
        if (is_shielded[i]) {
            node_visit_reads(node, note_read, &shield);
            forget_node(&shield, node);
        }
    }
}
