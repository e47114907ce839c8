/* From the end of a walk to an analysis: simplified values, tidy conditions, named symbols. */
#include "infer/walk.h"

#include "infer/declared.h"
#include "infer/merge.h"
#include "sym/tidy.h"

typedef struct {
    Walk *walk;
    Analysis *analysis;
    const Abstract **simplified; /* By the id of a value from the walk. */
    bool *is_mentioned;          /* By SymbolId. */
} Finish;

static void mention(Finish *finish, Expr expr)
{
    const Sym *sym = finish->analysis->sym;
    if (!expr ||
        (!expr_has_kind(sym, expr, SYMBOL_DATA) && !expr_has_kind(sym, expr, SYMBOL_OPAQUE)))
        return;
    Arena *scratch = &finish->walk->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec symbols = {0};
    expr_collect_symbols(sym, expr, scratch, &symbols);
    for (uint32_t i = 0; i < symbols.count; i++)
        finish->is_mentioned[symbols.items[i]] = true;
    arena_release(scratch, mark);
}

/* All that abstract_print would show. */
static void mention_value(Finish *finish, const Abstract *value)
{
    for (int axis = 0; axis < value->shape.rank; axis++)
        mention(finish, value->shape.sizes[axis]);
    if (value->kind == ABSTRACT_SCALAR && value->contents &&
        dtype_family(value->dtype) != FAMILY_FLOAT)
        mention(finish, value->contents[0]);
    mention(finish, value->length);
    mention(finish, value->condition);
    for (uint32_t i = 0; value->items && i < value->count; i++)
        mention_value(finish, value->items[i]);
    if (value->member)
        mention_value(finish, value->member);
}

static const Abstract *simplified(Finish *finish, const Abstract *value)
{
    if (!value)
        return NULL;
    const Abstract **result = &finish->simplified[value->id];
    if (!*result) {
        Analysis *analysis = finish->analysis;
        bool learnt = finish->walk->checks.count || finish->walk->assumptions.count;
        *result = learnt ? abstract_simplify(&analysis->pool, value) : value;
        mention_value(finish, *result);
    }
    return *result;
}

static void keep_values(Finish *finish, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finish->analysis->values[ids[i]] = simplified(finish, finish->walk->values[ids[i]]);
}

static void settle_values(Finish *finish)
{
    Analysis *analysis = finish->analysis;
    const Block *graph = analysis->model->graph;
    if (analysis->model->block_count == 1) {
        analysis->values = finish->walk->values;
        for (uint32_t id = 0; id < analysis->model->values.count; id++)
            analysis->values[id] = simplified(finish, analysis->values[id]);
        return;
    }
    /* Nested values come from their visits: the walk's own may be left from a trial. */
    analysis->values = NEW_ARRAY(analysis->arena, const Abstract *, analysis->model->values.count);
    keep_values(finish, graph->inputs.items, graph->inputs.count);
    keep_values(finish, graph->constants.items, graph->constants.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        keep_values(finish, graph->nodes.items[i]->outputs, graph->nodes.items[i]->output_count);
    for (uint32_t i = 0; i < analysis->visits.count; i++) {
        Visit *visit = &analysis->visits.items[i];
        const Abstract **shared = &analysis->values[visit->id];
        visit->value = simplified(finish, visit->value);
        *shared = *shared ? abstract_common(&analysis->pool, *shared, visit->value) : visit->value;
    }
}

static ConditionVec tidied(Analysis *analysis, ConditionVec given)
{
    Arena *arena = analysis->arena;
    Expr *conditions = NEW_ARRAY(arena, Expr, given.count);
    for (uint32_t i = 0; i < given.count; i++)
        conditions[i] = given.items[i].holds;
    TidyConditions tidy = conditions_tidy(analysis->sym, arena, conditions, given.count);
    ConditionVec result = {0};
    for (uint32_t i = 0; i < tidy.count; i++) {
        Condition condition = given.items[tidy.items[i].origin];
        condition.holds = tidy.items[i].condition;
        VEC_PUSH(arena, &result, condition);
    }
    for (uint32_t i = 0; i < given.count; i++)
        if (given.items[i].holds == EXPR_TRUE)
            VEC_PUSH(arena, &result, given.items[i]);
    return result;
}

static void mention_conditions(Finish *finish, ConditionVec conditions)
{
    for (uint32_t i = 0; i < conditions.count; i++)
        mention(finish, conditions.items[i].holds);
}

static void settle_conditions(Finish *finish)
{
    Walk *walk = finish->walk;
    Analysis *analysis = finish->analysis;
    analysis->checks = walk->checks;
    analysis->requires = tidied(analysis, walk->checks);
    analysis->assumes = tidied(analysis, walk->assumptions);
    ConditionVec magnitudes = tidied(analysis, walk_magnitude_conditions(walk));
    for (uint32_t i = 0; i < analysis->requires.count; i++)
        sym_assume(analysis->sym, analysis->requires.items[i].holds);
    for (uint32_t i = 0; i < analysis->assumes.count; i++)
        sym_assume(analysis->sym, analysis->assumes.items[i].holds);
    for (uint32_t i = 0; i < magnitudes.count; i++)
        VEC_PUSH(analysis->arena, &analysis->assumes, magnitudes.items[i]);
    mention_conditions(finish, analysis->checks);
    mention_conditions(finish, analysis->requires);
    mention_conditions(finish, analysis->assumes);
}

/* A declared output dimension whose name is used nowhere else names a fresh symbol. */
static void name_from_outputs(Analysis *analysis)
{
    const Model *model = analysis->model;
    Sym *sym = analysis->sym;
    for (uint32_t i = 0; i < model->graph->outputs.count; i++) {
        ValueId output = model->graph->outputs.items[i];
        const Type *type = model_value(model, output)->declared;
        const Abstract *value = analysis->values[output];
        if (!type || !value || type->kind != TYPE_TENSOR || type->rank != value->shape.rank)
            continue;
        for (int axis = 0; axis < type->rank; axis++) {
            Str name = type->sizes[axis].text;
            SymbolId id;
            if (expr_as_symbol(sym, value->shape.sizes[axis], &id) &&
                !sym_symbol(sym, id)->name.size && is_symbol_name(sym, name) &&
                sym_find_symbol(sym, name) == EXPR_UNKNOWN)
                sym_name_symbol(sym, id, name);
        }
    }
}

static void name_symbols(Finish *finish)
{
    Analysis *analysis = finish->analysis;
    Sym *sym = analysis->sym;
    uint32_t count = sym_symbol_count(sym);
    while (analysis->origins.count < count)
        VEC_PUSH(analysis->arena, &analysis->origins, (SymbolOrigin){0});
    for (SymbolId id = count; id-- > 0;) {
        if (finish->is_mentioned[id]) {
            mention(finish, sym_symbol(sym, id)->lower);
            mention(finish, sym_symbol(sym, id)->upper);
        }
    }
    name_from_outputs(analysis);

    for (SymbolId id = 0; id < count; id++)
        if (sym_symbol(sym, id)->kind == SYMBOL_INPUT)
            VEC_PUSH(analysis->arena, &analysis->symbols, id);
    uint32_t number = 0;
    for (SymbolId id = 0; id < count; id++) {
        if (!finish->is_mentioned[id] || sym_symbol(sym, id)->kind == SYMBOL_INPUT)
            continue;
        while (!sym_symbol(sym, id)->name.size) {
            Str name = arena_format(analysis->arena, "u%u", number++);
            if (sym_find_symbol(sym, name) == EXPR_UNKNOWN)
                sym_name_symbol(sym, id, name);
        }
        VEC_PUSH(analysis->arena, &analysis->symbols, id);
    }
}

void walk_finish(Walk *walk)
{
    Analysis *analysis = walk->analysis;
    Finish finish = {
        .walk = walk,
        .analysis = analysis,
        .simplified = NEW_ARRAY(walk->arena, const Abstract *, analysis->pool.abstracts.count),
        .is_mentioned = NEW_ARRAY(walk->arena, bool, sym_symbol_count(analysis->sym)),
    };
    settle_values(&finish);
    sym_pop_scope(analysis->sym);
    if (!walk->options->shapes_only)
        settle_conditions(&finish);
    name_symbols(&finish);
    walk->counts.count = 0; /* A pass may give a value's id another meaning. */
}
