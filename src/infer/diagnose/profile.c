#include "infer/diagnose/profile.h"
#include "infer/analysis.h"

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    Profile profile;
    int64_t *values[PROFILE_POINTS]; /* By SymbolId. */
    bool *lacks_limit;               /* The same. */
} Builder;

/* An empty axis is part of a profile only on request. */
static bool may_be_empty(const Analysis *analysis, SymbolId id)
{
    for (size_t i = 0; i < analysis->options->dim_count; i++) {
        const DimOption *dim = &analysis->options->dims[i];
        if (dim->range.min == 0 &&
            analysis_find_size(analysis, dim->name) == sym_symbol(analysis->sym, id)->expr)
            return true;
    }
    return false;
}

static void add_symbol(Builder *builder, Accepted accepted)
{
    /* A limit this far off comes from the precision of floats, and nobody wants to plan for it. */
    const int64_t far = (int64_t)1 << 14;
    Progression *sizes = &accepted.sizes;
    if (sizes->min == 0 && sizes->max > 0 && !may_be_empty(builder->analysis, accepted.id))
        sizes->min = sizes->step;
    Sym *sym = builder->analysis->sym;
    bool is_free = sym_range(sym, sym_symbol(sym, accepted.id)->expr).max == INT64_MAX;
    builder->lacks_limit[accepted.id] = sizes->max == INT64_MAX || (is_free && sizes->max >= far);
    uint64_t steps = ((uint64_t)sizes->max - (uint64_t)sizes->min) / (uint64_t)sizes->step;
    builder->values[PROFILE_MIN][accepted.id] = sizes->min;
    builder->values[PROFILE_OPT][accepted.id] = sizes->min + (int64_t)(steps / 2) * sizes->step;
    builder->values[PROFILE_MAX][accepted.id] = sizes->max;
    builder->profile.has_gaps |= sizes->step > 1 && steps;
    VEC_PUSH(builder->arena, &builder->profile.symbols, accepted);
}

static bool is_open_in_file(const Value *input)
{
    const Type *type = input->declared;
    if (input->constant || !type || type->kind != TYPE_TENSOR)
        return !input->constant;
    for (int axis = 0; axis < type->rank; axis++)
        if (type->sizes[axis].size < 0)
            return true;
    return type->rank == RANK_UNKNOWN;
}

static void require_limits(const Builder *builder, Expr size)
{
    const Analysis *analysis = builder->analysis;
    SymbolIdVec ids = {0};
    expr_collect_symbols(analysis->sym, size, builder->arena, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        Str name = sym_symbol(analysis->sym, ids.items[i])->name;
        if (builder->lacks_limit[ids.items[i]])
            fail(builder->arena->context, ERROR_USAGE,
                 "%s: a profile needs a largest size for \"%.*s\"; give one with --dim %.*s=..N",
                 analysis->model->path.data, STR_ARG(name), STR_ARG(name));
    }
}

static void add_tied(Builder *builder, Tied tied)
{
    require_limits(builder, tied.formula);
    for (int point = 0; point < PROFILE_POINTS; point++)
        if (!expr_evaluate(builder->analysis->sym, tied.formula, builder->values[point],
                           &builder->values[point][tied.id]))
            fail(builder->arena->context, ERROR_LIMIT, "a size of the profile passes 64 bits");
    builder->profile.has_gaps = true;
}

static void add_input(Builder *builder, ValueId id, Shape shape)
{
    const Analysis *analysis = builder->analysis;
    ProfileInput input = {.id = id, .rank = shape.rank};
    for (int point = 0; point < PROFILE_POINTS; point++) {
        int64_t *sizes = input.sizes[point] =
            NEW_ARRAY(builder->arena, int64_t, (size_t)shape.rank);
        for (int axis = 0; axis < shape.rank; axis++) {
            require_limits(builder, shape.sizes[axis]);
            if (!expr_evaluate(analysis->sym, shape.sizes[axis], builder->values[point],
                               &sizes[axis]) ||
                (point && sizes[axis] < input.sizes[point - 1][axis]))
                fail(builder->arena->context, ERROR_CONFLICT,
                     "%s: axis %d of \"%.*s\" does not grow with the other sizes, so no profile "
                     "describes it",
                     analysis->model->path.data, axis,
                     STR_ARG(model_value(analysis->model, id)->name));
        }
    }
    VEC_PUSH(builder->arena, &builder->profile.inputs, input);
}

Profile profile_find(Arena *arena, const Analysis *analysis, const Promise *promise)
{
    const Model *model = analysis->model;
    Sym *sym = analysis->sym;
    if (!promise->is_sure && !promise->accepted.count)
        fail(arena->context, ERROR_CONFLICT,
             "%s: no sizes are sure to run, so there is no profile; `shapec check` says why",
             model->path.data);
    uint32_t count = sym_symbol_count(sym);
    Builder builder = {arena, analysis, .lacks_limit = NEW_ARRAY(arena, bool, count)};
    for (int point = 0; point < PROFILE_POINTS; point++) {
        builder.values[point] = NEW_ARRAY(arena, int64_t, count);
        for (SymbolId id = 0; id < count; id++)
            builder.values[point][id] = sym_range(sym, sym_symbol(sym, id)->expr).min;
    }
    for (uint32_t i = 0; i < promise->accepted.count; i++)
        add_symbol(&builder, promise->accepted.items[i]);
    for (uint32_t i = 0; i < promise->tied.count; i++)
        add_tied(&builder, promise->tied.items[i]);
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        ValueId id = model->graph->inputs.items[i];
        const Abstract *value = analysis->values[id];
        if (value && value->kind == ABSTRACT_TENSOR && value->shape.rank > 0 &&
            is_open_in_file(model_value(model, id)))
            add_input(&builder, id, value->shape);
    }
    return builder.profile;
}
