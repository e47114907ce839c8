/* Names for the data and opaque symbols that an analysis mentions, and the list of symbols. */
#include "infer/finish/finish.h"

#include "base/hash.h"
#include "infer/value/declared.h"

typedef struct {
    const Analysis *analysis;
    bool *is_marked;    /* By SymbolId. */
    bool *is_seen;      /* By the id of an abstract value. */
    bool counts_values; /* The value of a scalar counts too, and not only sizes. */
} Marks;

static Marks marks_new(const Analysis *analysis, bool counts_values)
{
    Arena *scratch = &analysis->arena->context->scratch;
    return (Marks){analysis, NEW_ARRAY(scratch, bool, sym_symbol_count(analysis->sym)),
                   NEW_ARRAY(scratch, bool, analysis->pool.abstracts.count), counts_values};
}

static void mark(Marks *marks, Expr expr)
{
    const Sym *sym = marks->analysis->sym;
    if (expr_is_trivial(expr) ||
        (!expr_has_kind(sym, expr, SYMBOL_DATA) && !expr_has_kind(sym, expr, SYMBOL_OPAQUE)))
        return;
    Arena *scratch = &marks->analysis->arena->context->scratch;
    ArenaMark before = arena_mark(scratch);
    SymbolIdVec symbols = {0};
    expr_collect_symbols(sym, expr, scratch, &symbols);
    for (uint32_t i = 0; i < symbols.count; i++)
        marks->is_marked[symbols.items[i]] = true;
    arena_release(scratch, before);
}

static void mark_value(Marks *marks, const Abstract *value)
{
    if (!value || value->is_constant || marks->is_seen[value->id])
        return;
    marks->is_seen[value->id] = true;
    for (int axis = 0; axis < value->shape.rank; axis++)
        mark(marks, value->shape.sizes[axis]);
    if (marks->counts_values && value->kind == ABSTRACT_SCALAR && value->contents &&
        dtype_family(value->dtype) != FAMILY_FLOAT)
        mark(marks, value->contents[0]);
    mark(marks, value->length);
    mark(marks, value->condition);
    for (uint32_t i = 0; value->items && i < value->count; i++)
        mark_value(marks, value->items[i]);
    mark_value(marks, value->member);
}

static void mark_top_level(Marks *marks)
{
    const Analysis *analysis = marks->analysis;
    const Block *graph = analysis->model->graph;
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        mark_value(marks, analysis->values[graph->inputs.items[i]]);
    for (uint32_t i = 0; i < graph->constants.count; i++)
        mark_value(marks, analysis->values[graph->constants.items[i]]);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        for (uint32_t j = 0; j < graph->nodes.items[i]->output_count; j++)
            mark_value(marks, analysis->values[graph->nodes.items[i]->outputs[j]]);
}

/* Bounds are over older symbols, so one pass from the newest follows any chain of them. */
static void mark_bounds(Marks *marks)
{
    const Sym *sym = marks->analysis->sym;
    for (SymbolId id = sym_symbol_count(sym); id-- > 0;) {
        if (marks->is_marked[id]) {
            mark(marks, sym_symbol(sym, id)->lower);
            mark(marks, sym_symbol(sym, id)->upper);
            if (id < marks->analysis->origins.count) {
                mark(marks, marks->analysis->origins.items[id].least);
                mark(marks, marks->analysis->origins.items[id].greatest);
            }
        }
    }
}

static bool has_only_input_symbols(const Sym *sym)
{
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++)
        if (sym_symbol(sym, id)->kind != SYMBOL_INPUT)
            return false;
    return true;
}

/* A walk that only confirms another's numbers. */
static bool is_never_shown(const Walk *walk)
{
    return walk->options->forgoes_searches;
}

/* The symbols without a name that some view of the analysis may print. */
static SymbolIdVec unnamed_symbols(Walk *walk)
{
    const Analysis *analysis = walk->analysis;
    SymbolIdVec ids = {0};
    if (has_only_input_symbols(analysis->sym) || is_never_shown(walk))
        return ids;
    Marks marks = marks_new(analysis, true);
    mark_top_level(&marks);
    for (uint32_t i = 0; i < analysis->visits.count; i++)
        mark_value(&marks, analysis->visits.items[i].value);
    for (uint32_t i = 0; i < walk->checks.count; i++)
        mark(&marks, walk->checks.items[i].holds);
    for (uint32_t i = 0; i < walk->assumptions.count; i++)
        mark(&marks, walk->assumptions.items[i].holds);
    for (uint32_t i = 0; i < walk->magnitudes.count; i++)
        mark(&marks, walk->magnitudes.items[i].expr);
    mark_bounds(&marks);
    for (SymbolId id = 0; id < sym_symbol_count(analysis->sym); id++)
        if (marks.is_marked[id] && !sym_symbol(analysis->sym, id)->name.size)
            VEC_PUSH(&walk->context->scratch, &ids, id);
    return ids;
}

bool walk_has_unnamed_symbols(Walk *walk)
{
    return unnamed_symbols(walk).count > 0;
}

static void offer_name(Sym *sym, Expr symbol, Str name)
{
    SymbolId id;
    if (symbol && expr_as_symbol(sym, symbol, &id) && !sym_symbol(sym, id)->name.size &&
        sym_find_symbol(sym, name) == EXPR_UNKNOWN)
        sym_name_symbol(sym, id, name);
}

/* A declared output dimension whose name is used nowhere else names a fresh symbol. */
static void name_from_outputs(Analysis *analysis)
{
    const Model *model = analysis->model;
    for (uint32_t i = 0; i < model->graph->outputs.count; i++) {
        ValueId output = model->graph->outputs.items[i];
        const Type *type = model_value(model, output)->declared;
        const Abstract *value = analysis->values[output];
        if (!type || !value || type->kind != TYPE_TENSOR || type->rank != value->shape.rank)
            continue;
        for (int axis = 0; axis < type->rank; axis++)
            if (expr_as_symbol(analysis->sym, value->shape.sizes[axis], &(SymbolId){0}) &&
                is_symbol_name(analysis->sym, type->sizes[axis].text))
                offer_name(analysis->sym, value->shape.sizes[axis], type->sizes[axis].text);
    }
}

static Expr in_same_place(const Abstract *before, const Abstract *after, Expr symbol)
{
    if (!before || !after || before->kind != after->kind || before->shape.rank != after->shape.rank)
        return EXPR_UNKNOWN;
    for (int axis = 0; axis < before->shape.rank; axis++)
        if (before->shape.sizes[axis] == symbol)
            return after->shape.sizes[axis];
    bool has_integers = before->contents && after->contents && before->count == after->count &&
                        dtype_family(before->dtype) != FAMILY_FLOAT;
    for (uint32_t i = 0; has_integers && i < before->count; i++)
        if (before->contents[i] == symbol)
            return after->contents[i];
    return before->length == symbol ? after->length : EXPR_UNKNOWN;
}

Expr analysis_counterpart(const Analysis *analysis, const Analysis *general, Expr symbol)
{
    SymbolId id;
    const Node *node =
        expr_as_symbol(general->sym, symbol, &id) ? general->origins.items[id].node : NULL;
    Expr found = EXPR_UNKNOWN;
    for (uint32_t i = 0; node && found == EXPR_UNKNOWN && i < node->output_count; i++)
        found = in_same_place(general->values[node->outputs[i]], analysis->values[node->outputs[i]],
                              symbol);
    return found;
}

/* A symbol is recognised by its place in an output of its node, and else by its order there. */
static void name_as_in(Analysis *analysis, const Analysis *general, SymbolIdVec unnamed)
{
    Arena *scratch = &analysis->arena->context->scratch;
    Table by_node = {0};
    for (SymbolId id = 0; id < sym_symbol_count(general->sym); id++) {
        const Symbol *symbol = sym_symbol(general->sym, id);
        if (symbol->kind == SYMBOL_INPUT || !symbol->name.size)
            continue;
        Expr counterpart = analysis_counterpart(analysis, general, symbol->expr);
        offer_name(analysis->sym, counterpart, symbol->name);
        if (counterpart == EXPR_UNKNOWN)
            table_insert(scratch, &by_node, hash_mix(0, (uintptr_t)general->origins.items[id].node),
                         id);
    }
    for (uint32_t i = 0; i < unnamed.count; i++) {
        const Symbol *symbol = sym_symbol(analysis->sym, unnamed.items[i]);
        const Node *node = analysis->origins.items[unnamed.items[i]].node;
        uint64_t hash = hash_mix(0, (uintptr_t)node);
        SymbolId oldest = UINT32_MAX;
        SymbolId id;
        for (Probe probe = table_probe(&by_node, hash); table_next(&probe, &id);)
            if (general->origins.items[id].node == node && id < oldest)
                oldest = id;
        if (oldest != UINT32_MAX && !symbol->name.size) {
            offer_name(analysis->sym, symbol->expr, sym_symbol(general->sym, oldest)->name);
            table_remove(&by_node, hash, oldest);
        }
    }
}

void walk_name_symbols(Walk *walk, const Analysis *general)
{
    Analysis *analysis = walk->analysis;
    Sym *sym = analysis->sym;
    while (analysis->origins.count < sym_symbol_count(sym))
        VEC_PUSH(analysis->arena, &analysis->origins, (SymbolOrigin){0});
    SymbolIdVec unnamed = unnamed_symbols(walk);
    if (!unnamed.count)
        return;
    if (general)
        name_as_in(analysis, general, unnamed);
    name_from_outputs(analysis);
    uint32_t number = 0;
    for (uint32_t i = 0; i < unnamed.count; i++) {
        while (!sym_symbol(sym, unnamed.items[i])->name.size) {
            Str name = arena_format(analysis->arena, "u%u", number++);
            if (!general || sym_find_symbol(general->sym, name) == EXPR_UNKNOWN)
                offer_name(sym, sym_symbol(sym, unnamed.items[i])->expr, name);
        }
    }
}

void walk_list_symbols(Walk *walk)
{
    Analysis *analysis = walk->analysis;
    const Sym *sym = analysis->sym;
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++)
        if (sym_symbol(sym, id)->kind == SYMBOL_INPUT)
            VEC_PUSH(analysis->arena, &analysis->symbols, id);
    if (has_only_input_symbols(sym) || is_never_shown(walk))
        return;
    Marks marks = marks_new(analysis, false);
    mark_top_level(&marks);
    mark_bounds(&marks);
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++)
        if (marks.is_marked[id] && sym_symbol(sym, id)->kind != SYMBOL_INPUT)
            VEC_PUSH(analysis->arena, &analysis->symbols, id);
}
