/* The conditions that a file puts on its inputs. They name sizes as the file declares them, so they
 * also hold an input to which the caller gave other sizes. */
#include "infer/inputs/constraints.h"

#include "infer/rule/ledger.h"
#include "sym/copy.h"
#include "sym/parse.h"
#include "sym/print.h"

/* One size of an input, or the value of an integer input. */
typedef struct {
    const Value *input;
    int axis; /* -1 for an integer. */
    const DeclaredSize *declared;
    Expr actual;
} Place;

typedef struct {
    Walk *walk;
    Sym *sym;
    VEC(Place) places;
    StrMap sizes;    /* From a declared name to what it now stands for. */
    bool is_foreign; /* The last text had a name that stands for nothing. */
    Str stranger;    /* That name. */
    Expr stand_in;   /* What such a name is read as. */
} Names;

static void add_input(Names *names, const Value *input, const Abstract *value)
{
    const Type *declared = input->declared;
    const Model *model = names->walk->analysis->model;
    bool is_int =
        declared->kind == TYPE_SCALAR && value->kind == ABSTRACT_SCALAR && value->contents;
    if (!is_int && declared->kind != TYPE_TENSOR)
        return;
    if (!is_int && declared->rank != value->shape.rank) {
        if (model->enforces_input_shapes && shape_has_rank(value->shape))
            fail(names->walk->context, ERROR_CONFLICT,
                 "%s: the export fixed the rank of \"%.*s\" at %d, so it cannot be %d",
                 model->path.data, STR_ARG(input->name), declared->rank, value->shape.rank);
        return;
    }
    const Expr *sizes = is_int ? value->contents : value->shape.sizes;
    for (int axis = 0; axis < declared->rank; axis++) {
        Place place = {input, is_int ? -1 : axis, &declared->sizes[axis], sizes[axis]};
        VEC_PUSH(names->walk->arena, &names->places, place);
        if (!strmap_find(&names->sizes, place.declared->text))
            strmap_put(names->walk->arena, &names->sizes, place.declared->text, place.actual);
    }
}

static Expr size_named(void *user, Str name)
{
    Names *names = user;
    const uint32_t *placed = strmap_find(&names->sizes, name);
    if (placed)
        return *placed;
    names->is_foreign = true;
    names->stranger = name;
    return names->stand_in;
}

static Expr read_with(Names *names, Str text, Expr stand_in)
{
    names->is_foreign = false;
    names->stand_in = stand_in;
    return expr_parse(names->sym, text, size_named, names);
}

/* EXPR_UNKNOWN if it has a name that stands for nothing. */
static Expr read_text(Names *names, Str text)
{
    Expr expr = text.size ? read_with(names, text, EXPR_ONE) : EXPR_UNKNOWN;
    return names->is_foreign ? EXPR_UNKNOWN : expr;
}

/* A name may occur only inside a size such as `2*s0 + 1`. Where the caller replaced that size, the
 * name stands for what solves it. */
static void solve_for_name(Names *names, const Place *place)
{
    Sym *sym = names->sym;
    Str text = place->declared->text;
    if (!text.size || !expr_is_parsable(sym, text))
        return;
    Expr offset = read_with(names, text, EXPR_ZERO);
    if (!names->is_foreign)
        return;
    Str name = names->stranger;
    Expr own = sym_find_symbol(sym, name);
    if (own && sym_holds(sym, expr_eq(sym, read_with(names, text, own), place->actual))) {
        strmap_put(names->walk->arena, &names->sizes, name, sym_simplify(sym, own));
        return;
    }
    Expr step = expr_sub(sym, read_with(names, text, EXPR_ONE), offset);
    Expr solution = expr_floor_div(sym, expr_sub(sym, place->actual, offset), step);
    Expr solves = expr_eq(sym, read_with(names, text, solution), place->actual);
    Condition assumption = {solves, .reason = STR("the form of a derived Dim")};
    if (solves != EXPR_UNKNOWN && walk_assume(names->walk, assumption))
        strmap_put(names->walk->arena, &names->sizes, name, solution);
}

static void require_declared_size(Names *names, const Place *place)
{
    Walk *walk = names->walk;
    Sym *sym = names->sym;
    const DeclaredSize *declared = place->declared;
    bool is_fixed = declared->size >= 0;
    if (!is_fixed && !expr_is_parsable(sym, declared->text))
        return;
    Expr expected = is_fixed ? expr_const(sym, declared->size) : read_text(names, declared->text);
    Expr holds = expr_eq(sym, place->actual, expected);
    if (holds == EXPR_FALSE || (holds != EXPR_UNKNOWN && sym_prove(sym, holds) == PROOF_FALSE)) {
        Text where = {.arena = walk->arena};
        if (place->axis >= 0)
            text_format(&where, "axis %d of ", place->axis);
        text_format(&where, "\"%.*s\" ", STR_ARG(place->input->name));
        if (!is_fixed)
            text_format(&where, "to %.*s, which another size puts ", STR_ARG(declared->text));
        fail(walk->context, ERROR_CONFLICT, "%s: the export %s %sat %s, so it cannot be %s",
             walk->analysis->model->path.data, is_fixed ? "fixed" : "tied", text_view(&where).data,
             expr_text(sym, expected).data, expr_text(sym, place->actual).data);
    }
    walk_require(walk, (Condition){holds, .reason = STR("the export")});
}

/* The graph is walked first, since an operator that fails too explains more than a guard does. */
static _Noreturn void refuse(Walk *walk, const Constraint *constraint)
{
    Text condition = {.arena = walk->arena};
    text_str(&condition, constraint->expression);
    if (constraint->range.min != constraint->range.max)
        text_format(&condition, constraint->range.max == INT64_MAX ? " >= %lld" : " <= %lld",
                    (long long)(constraint->range.max == INT64_MAX ? constraint->range.min
                                                                   : constraint->range.max));
    walk_graph(walk);
    fail(walk->context, ERROR_CONFLICT,
         "%s: %.*s needs %s, which cannot hold\n"
         "  note: no operator was found to need this, so another export may accept these sizes",
         walk->analysis->model->path.data, STR_ARG(constraint->origin), text_view(&condition).data);
}

static void require_constraint(Names *names, const Constraint *constraint)
{
    Sym *sym = names->sym;
    Expr holds = read_text(names, constraint->expression);
    if (constraint->range.max == INT64_MAX)
        holds = expr_ge(sym, holds, expr_const(sym, constraint->range.min));
    else if (constraint->range.min == INT64_MIN)
        holds = expr_le(sym, holds, expr_const(sym, constraint->range.max));
    if (holds == EXPR_UNKNOWN)
        ledger_doubt(names->walk, (Condition){EXPR_FALSE, .reason = constraint->origin});
    else if (holds == EXPR_FALSE || sym_prove(sym, holds) == PROOF_FALSE)
        refuse(names->walk, constraint);
    else
        walk_require(names->walk, (Condition){holds, .reason = constraint->origin});
}

void walk_require_constraints(Walk *walk)
{
    const Model *model = walk->analysis->model;
    bool checks_sizes = model->enforces_input_shapes && walk->options->input_count;
    if (!checks_sizes && !model->constraints.count)
        return;
    Names names = {.walk = walk, .sym = walk->analysis->sym};
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        ValueId id = model->graph->inputs.items[i];
        if (model_value(model, id)->declared)
            add_input(&names, model_value(model, id), walk->values[id]);
    }
    for (uint32_t i = 0; i < names.places.count; i++)
        solve_for_name(&names, &names.places.items[i]);
    for (uint32_t i = 0; checks_sizes && i < names.places.count; i++)
        require_declared_size(&names, &names.places.items[i]);
    for (uint32_t i = 0; i < model->constraints.count; i++)
        require_constraint(&names, &model->constraints.items[i]);
}

bool walk_has_guards(const Walk *walk)
{
    return walk->analysis->model->constraints.count && walk->checks.count &&
           !walk->checks.items[0].node;
}

void walk_blame_guards(Walk *walk, const Walk *unguarded)
{
    Sym *sym = unguarded->analysis->sym;
    /* The guards that the operators' conditions imply, in the symbols of the other walk. */
    Expr *implied = NEW_ARRAY(unguarded->arena, Expr, walk->checks.count);
    uint32_t guard_count = 0, left = 0;
    while (guard_count < walk->checks.count && !walk->checks.items[guard_count].node)
        guard_count++;
    sym_pop_scope(sym);
    for (uint32_t i = 0; i < guard_count; i++)
        implied[i] = expr_copy(sym, walk->analysis->sym, walk->checks.items[i].holds);
    sym_push_scope(sym);
    for (uint32_t i = 0; i < unguarded->checks.count; i++)
        sym_assume(sym, unguarded->checks.items[i].holds);
    for (uint32_t i = 0; i < guard_count; i++) {
        implied[i] = sym_holds(sym, implied[i]) ? implied[i] : EXPR_UNKNOWN;
        left += implied[i] != EXPR_UNKNOWN;
    }
    sym_pop_scope(sym);

    /* Each goes to the first node by which it has become necessary. */
    for (uint32_t i = 0; left && i < unguarded->checks.count; i++) {
        const Condition *check = &unguarded->checks.items[i];
        sym_assume(sym, check->holds);
        for (uint32_t j = 0; j < guard_count; j++) {
            if (implied[j] == EXPR_UNKNOWN || !sym_holds(sym, implied[j]))
                continue;
            walk->checks.items[j].node = check->node;
            walk->checks.items[j].reason = arena_str(walk->arena, check->reason);
            implied[j] = EXPR_UNKNOWN;
            left--;
        }
    }
}
