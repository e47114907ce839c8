/* The conditions that a file puts on its inputs. They name sizes as the file declares them, so they
 * also hold an input to which the caller gave other sizes. */
#include "infer/inputs/inputs.h"

#include "sym/parse.h"

typedef struct {
    Sym *sym;
    StrMap sizes; /* From a declared name to the Expr in the first place that has it. */
    bool is_foreign;
} Names;

static void add_input(Names *names, Arena *arena, const Type *declared, const Abstract *value)
{
    bool is_int = declared->kind == TYPE_SCALAR && value->kind == ABSTRACT_SCALAR;
    if (!is_int && (declared->kind != TYPE_TENSOR || declared->rank != value->shape.rank))
        return;
    const Expr *sizes = is_int ? value->contents : value->shape.sizes;
    for (int axis = 0; axis < declared->rank; axis++)
        if (!strmap_find(&names->sizes, declared->sizes[axis].text))
            strmap_put(arena, &names->sizes, declared->sizes[axis].text, sizes[axis]);
}

static Expr size_named(void *user, Str name)
{
    Names *names = user;
    const uint32_t *placed = strmap_find(&names->sizes, name);
    Expr size = placed ? *placed : sym_find_symbol(names->sym, name);
    names->is_foreign |= size == EXPR_UNKNOWN;
    return size ? size : EXPR_ONE;
}

void walk_require_constraints(Walk *walk)
{
    const Model *model = walk->analysis->model;
    Names names = {.sym = walk->analysis->sym};
    for (uint32_t i = 0; model->constraints.count && i < model->graph->inputs.count; i++) {
        ValueId id = model->graph->inputs.items[i];
        if (model_value(model, id)->declared)
            add_input(&names, walk->arena, model_value(model, id)->declared, walk->values[id]);
    }
    for (uint32_t i = 0; i < model->constraints.count; i++) {
        const Constraint *constraint = &model->constraints.items[i];
        names.is_foreign = false;
        Expr holds = expr_parse(names.sym, constraint->condition, size_named, &names);
        if (names.is_foreign)
            continue;
        if (holds == EXPR_FALSE || sym_prove(names.sym, holds) == PROOF_FALSE)
            fail(walk->context, ERROR_CONFLICT, "%s: %.*s needs %.*s, which cannot hold",
                 model->path.data, STR_ARG(constraint->origin), STR_ARG(constraint->condition));
        walk_require(walk, (Condition){holds, NULL, constraint->origin});
    }
}
