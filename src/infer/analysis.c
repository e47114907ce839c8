#include "infer/walk.h"

#include "base/limits.h"

Analysis *analyze(Arena *arena, const Model *model, const Dialect *dialect,
                  const InferOptions *options)
{
    Context *context = arena->context;
    ArenaMark mark = arena_mark(&context->scratch);
    Analysis *analysis = NEW(arena, Analysis);
    analysis->arena = arena;
    analysis->model = model;
    analysis->sym = sym_new(arena);
    sym_limit_to_64_bits(analysis->sym);
    analysis->pool = (Pool){.arena = arena, .sym = analysis->sym};
    analysis->block_runs = NEW_ARRAY(arena, bool, model->block_count);
    analysis->rules = NEW_ARRAY(arena, const OpRule *, model->ops.count);

    Walk walk = {
        .analysis = analysis,
        .context = context,
        .arena = arena,
        .dialect = dialect,
        .options = options,
        .values = NEW_ARRAY(arena, const Abstract *, model->values.count),
        .rules = analysis->rules,
        .visits_left = (size_t)LIMIT_REVISITED_NODES + 2 * (size_t)model->values.count +
                       BLOCK_COST * (size_t)model->block_count,
    };
    walk_bind_inputs(&walk);
    /* What the walk learns has a scope of its own, so that its conditions can be tidied without. */
    sym_push_scope(analysis->sym);
    walk_require_constraints(&walk);
    walk_graph(&walk);
    if (dialect->end)
        dialect->end(dialect, &walk);
    walk_finish(&walk);
    arena_release(&context->scratch, mark);
    return analysis;
}

OpProperties analysis_properties(const Analysis *analysis, const Op *op)
{
    const OpRule *rule = analysis->rules[op->id];
    return rule ? rule->properties : (OpProperties){.purity = PURITY_UNKNOWN};
}

static bool is_derived_size(const Analysis *analysis, Expr size)
{
    return size != EXPR_UNKNOWN && !expr_has_kind(analysis->sym, size, SYMBOL_OPAQUE);
}

bool analysis_is_derived(const Analysis *analysis, const Abstract *value)
{
    if (value->kind != ABSTRACT_CHOICE && !shape_has_rank(value->shape))
        return false;
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (!is_derived_size(analysis, value->shape.sizes[axis]))
            return false;
    for (uint32_t i = 0; value->items && i < value->count; i++)
        if (!analysis_is_derived(analysis, value->items[i]))
            return false;
    if (value->kind != ABSTRACT_LIST || value->items)
        return true;
    return is_derived_size(analysis, value->length) && value->member &&
           analysis_is_derived(analysis, value->member);
}
