#include "cost/parts.h"

#include "infer/rule/ledger.h"
#include "infer/rule/shape.h"
#include "infer/rule/work.h"

void cost_fail_on_size(const Cost *cost, const char *what)
{
    fail(cost->analysis->arena->context, ERROR_LIMIT,
         "%s: the count of %s passes 64 bits, or its formula is too long\n"
         "  hint: --dim gives sizes their values",
         cost->analysis->model->path.data, what);
}

Expr cost_sum(const Cost *cost, const Expr *amounts, size_t count, const char *what)
{
    Expr sum = expr_sum(cost->analysis->sym, amounts, count);
    if (sum == EXPR_UNKNOWN)
        cost_fail_on_size(cost, what);
    return sum;
}

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    ExprVec counts, bytes;
} Weights;

/* Shapes, indices, masks and single numbers are stored like weights, but nobody trains them. */
static bool is_parameter(const Abstract *tensor)
{
    return tensor->dtype != DTYPE_INT64 && tensor->dtype != DTYPE_BOOL && tensor->shape.rank > 0;
}

static void add_weights(Weights *weights, const ValueId *ids, size_t count)
{
    Sym *sym = weights->analysis->sym;
    for (size_t i = 0; i < count; i++) {
        const Abstract *value = weights->analysis->values[ids[i]];
        Expr bytes = abstract_bytes(sym, value);
        if (!value || value->kind != ABSTRACT_TENSOR || !bytes)
            continue;
        VEC_PUSH(weights->arena, &weights->bytes, bytes);
        if (is_parameter(value))
            VEC_PUSH(weights->arena, &weights->counts, shape_count(sym, value->shape));
    }
}

static void add_weights_of_block(Weights *weights, const Block *block)
{
    add_weights(weights, block->constants.items, block->constants.count);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (analysis_properties(weights->analysis, node->op).storage == STORAGE_CONSTANT)
            add_weights(weights, node->outputs, node->output_count);
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                add_weights_of_block(weights, node_block_at(node, j));
    }
}

static void count_weights(Arena *arena, Cost *cost)
{
    const Model *model = cost->analysis->model;
    Weights weights = {.arena = arena, .analysis = cost->analysis};
    for (uint32_t i = 0; i < model->graph->inputs.count; i++)
        if (model_value(model, model->graph->inputs.items[i])->constant)
            add_weights(&weights, &model->graph->inputs.items[i], 1);
    add_weights_of_block(&weights, model->graph);
    for (uint32_t i = 0; i < model->functions.count; i++)
        add_weights_of_block(&weights, model->functions.items[i]->body);
    cost->parameters = cost_sum(cost, weights.counts.items, weights.counts.count, "parameters");
    cost->weight_bytes = cost_sum(cost, weights.bytes.items, weights.bytes.count, "weight bytes");
}

/* The one axis along which a result is the input made longer, and which the file leaves open.
 * Otherwise -1. */
static int grown_axis(const Analysis *analysis, ValueId input, const Abstract *after)
{
    Sym *sym = analysis->sym;
    const Abstract *before = analysis->values[input];
    const Value *value = model_value(analysis->model, input);
    if (value->constant || !before || !after || before->kind != ABSTRACT_TENSOR ||
        after->kind != ABSTRACT_TENSOR || before->dtype != after->dtype ||
        before->shape.rank != after->shape.rank || after->shape.rank < 3)
        return -1;
    int grown = -1;
    for (int axis = 0; axis < after->shape.rank; axis++) {
        if (before->shape.sizes[axis] == after->shape.sizes[axis])
            continue;
        if (grown >= 0)
            return -1;
        grown = axis;
    }
    const Type *type = value->declared;
    if (grown < 0 || (type && type->kind == TYPE_TENSOR && type->rank == after->shape.rank &&
                      type->sizes[grown].size >= 0))
        return -1;
    /* One branch of a merged decoder starts the cache anew, so it need not grow in every run. */
    Expr grows = expr_gt(sym, after->shape.sizes[grown], before->shape.sizes[grown]);
    return sym_prove(sym, grows) == PROOF_FALSE ? -1 : grown;
}

/* A cache is a set of inputs, at least keys and values, that come back equally longer. */
static Expr find_cache(Arena *arena, const Analysis *analysis)
{
    enum { MOST_PAIRS = 1 << 20 };
    Sym *sym = analysis->sym;
    const Block *graph = analysis->model->graph;
    if ((uint64_t)graph->inputs.count * graph->outputs.count > MOST_PAIRS)
        return EXPR_UNKNOWN;
    bool *is_paired = NEW_ARRAY(arena, bool, graph->inputs.count);
    Expr total = EXPR_ZERO;
    Expr length = EXPR_UNKNOWN;
    uint32_t pairs = 0;
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        const Abstract *output = analysis->values[graph->outputs.items[i]];
        for (uint32_t j = 0; j < graph->inputs.count; j++) {
            int axis = is_paired[j] ? -1 : grown_axis(analysis, graph->inputs.items[j], output);
            if (axis < 1 || (pairs && output->shape.sizes[axis] != length))
                continue;
            Abstract token = *output;
            Expr *sizes =
                arena_copy(arena, token.shape.sizes, (size_t)token.shape.rank * sizeof(Expr));
            length = sizes[axis];
            sizes[axis] = EXPR_ONE;
            token.shape.sizes = sizes;
            total = expr_add(sym, total, abstract_bytes(sym, &token));
            is_paired[j] = true;
            pairs++;
            break;
        }
    }
    return pairs >= 2 ? total : EXPR_UNKNOWN;
}

static void mention(Arena *arena, Cost *cost, Tallied work)
{
    const Expr amounts[] = {work.macs, work.arithmetic, work.moved_bytes};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        symbols_collect_with_bounds(cost->analysis->sym, amounts[i], arena, &cost->symbols);
}

/* The trips of a loop may size no tensor, and then have no name yet. */
static void name_symbols(Arena *arena, Cost *cost)
{
    Sym *sym = cost->analysis->sym;
    mention(arena, cost, cost->total);
    for (uint32_t i = 0; i < cost->moments.count; i++)
        symbols_collect_with_bounds(sym, cost->moments.items[i].bytes, arena, &cost->symbols);
    uint32_t number = 0;
    for (uint32_t i = 0; i < cost->symbols.count; i++) {
        while (!sym_symbol(sym, cost->symbols.items[i])->name.size) {
            Str name = arena_format(arena, "t%u", number++);
            if (sym_find_symbol(sym, name) == EXPR_UNKNOWN)
                sym_name_symbol(sym, cost->symbols.items[i], name);
        }
    }
}

Cost *cost_find(Arena *arena, const Analysis *analysis)
{
    Cost *cost = NEW(arena, Cost);
    cost->analysis = analysis;
    Samples samples = samples_new(arena, analysis->sym);
    cost_tally_work(arena, cost, &samples);
    cost_find_peak(arena, cost, &samples);
    count_weights(arena, cost);
    cost->cache_bytes_per_token = find_cache(arena, analysis);
    name_symbols(arena, cost);
    return cost;
}
