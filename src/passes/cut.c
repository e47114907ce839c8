#include "passes/cut.h"

#include "infer/value/merge.h"
#include "sym/parse.h"
#include "sym/print.h"

static void mark(void *flags, ValueId id)
{
    ((bool *)flags)[id] = id != NO_VALUE;
}

static bool *set_of(const Model *model, Arena *arena, ValueIdVec ids)
{
    bool *flags = NEW_ARRAY(arena, bool, model->values.count);
    for (uint32_t i = 0; i < ids.count; i++)
        mark(flags, ids.items[i]);
    return flags;
}

static void check_ends(const Model *model, Arena *arena, ValueIdVec ids, const char *role)
{
    const Block *graph = model->graph;
    bool *is_free = set_of(model, arena, graph->inputs);
    bool *is_named = set_of(model, arena, (ValueIdVec){0});
    for (uint32_t i = 0; i < graph->constants.count; i++)
        mark(is_free, graph->constants.items[i]);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        for (uint32_t j = 0; j < graph->nodes.items[i]->output_count; j++)
            mark(is_free, graph->nodes.items[i]->outputs[j]);
    for (uint32_t i = 0; i < ids.count; i++) {
        ValueId id = ids.items[i];
        if (!is_free[id] || is_named[id])
            fail(arena->context, ERROR_USAGE, "%s: \"%.*s\" cannot become an %s: %s",
                 model->path.data, STR_ARG(model_value(model, id)->name), role,
                 is_named[id] ? "it is named twice" : "it lies inside a subgraph or a function");
        is_named[id] = true;
    }
}

/* Keeps the nodes between the inputs and the graph's outputs. Gives the values that they read. */
static const bool *keep_needed_nodes(Model *model, const bool *is_given)
{
    NodeVec *nodes = &model->graph->nodes;
    bool *is_needed = set_of(model, model->arena, model->graph->outputs);
    uint32_t first = nodes->count;
    for (uint32_t i = nodes->count; i-- > 0;) {
        Node *node = nodes->items[i];
        bool is_kept = false;
        for (uint32_t j = 0; j < node->output_count; j++)
            is_kept |= is_needed[node->outputs[j]] && !is_given[node->outputs[j]];
        if (is_kept) {
            node_visit_reads(node, mark, is_needed);
            nodes->items[--first] = node;
        }
    }
    nodes->count -= first;
    memmove(nodes->items, nodes->items + first, nodes->count * sizeof *nodes->items);
    return is_needed;
}

static void keep_only(ValueIdVec *ids, const bool *is_needed, const bool *is_given)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ids->count; i++)
        if (is_needed[ids->items[i]] && !is_given[ids->items[i]])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}

/* Its node may still be needed for another output, and then makes this one in vain. */
static void make_input(Model *model, ValueId id, const Type *type)
{
    Node *node = model_value(model, id)->producer;
    for (uint32_t i = 0; node && i < node->output_count; i++) {
        if (node->outputs[i] == id) {
            node->outputs[i] = model_add_value(model, STR("unused"));
            model_value(model, node->outputs[i])->producer = node;
        }
    }
    *model_value(model, id) = (Value){model_value(model, id)->name, .declared = type};
}

/* A size that depends on data gets no name, since nothing in the piece could explain one. */
static DeclaredSize declared_size(const Analysis *analysis, Arena *arena, Expr size)
{
    Sym *sym = analysis->sym;
    DeclaredSize declared = {-1, {0}};
    if (size != EXPR_UNKNOWN && !expr_as_const(sym, size, &declared.size) &&
        !expr_has_kind(sym, size, SYMBOL_DATA) && !expr_has_kind(sym, size, SYMBOL_OPAQUE))
        declared.text = arena_str(arena, expr_text(sym, size));
    return declared;
}

/* NULL if too little is known to declare an input. */
static const Type *derived_type(Analysis *analysis, Arena *arena, const Abstract *known)
{
    if (!known)
        return NULL;
    known = abstract_without_choice(&analysis->pool, known);
    Type *type = NEW(arena, Type);
    if (known->kind == ABSTRACT_TENSOR && known->dtype) {
        int rank = known->shape.rank;
        DeclaredSize *sizes = NEW_ARRAY(arena, DeclaredSize, rank > 0 ? (size_t)rank : 0);
        for (int axis = 0; axis < rank; axis++)
            sizes[axis] = declared_size(analysis, arena, known->shape.sizes[axis]);
        *type = (Type){TYPE_TENSOR, known->dtype, .rank = rank, .sizes = sizes};
    } else if (known->kind == ABSTRACT_LIST) {
        const Abstract *member = known->items && known->count ? known->items[0] : known->member;
        for (uint32_t i = 1; known->items && i < known->count; i++)
            member = abstract_common(&analysis->pool, member, known->items[i]);
        *type =
            (Type){TYPE_LIST, .member_count = 1, .members = derived_type(analysis, arena, member)};
    }
    if (type->kind != TYPE_TENSOR && !type->members)
        return NULL;
    Type optional = {TYPE_OPTIONAL, .member_count = 1, .members = type};
    return known->is_optional ? arena_copy(arena, &optional, sizeof optional) : type;
}

/* One side of the cut, and which options speak of it. */
typedef struct {
    const Model *model;
    Analysis *plain; /* Without `dims` and `assumptions`. NULL if there are none. */
    Str assumption;
} Side;

static bool has_input(const Side *side, Str name)
{
    const ValueIdVec *inputs = &side->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++)
        if (str_equal(model_value(side->model, inputs->items[i])->name, name))
            return true;
    return false;
}

static bool has_size(const Side *side, Str name)
{
    return analysis_find_size(side->plain, name) != EXPR_UNKNOWN;
}

static Expr find_size(void *analysis, Str name)
{
    return analysis_find_size(analysis, name);
}

static void parse_assumption(void *argument)
{
    const Side *side = argument;
    expr_parse(side->plain->sym, side->assumption, find_size, side->plain);
}

static bool can_assume(Side side, Str assumption)
{
    Context *context = side.model->arena->context;
    side.assumption = assumption;
    ErrorKind error = attempt(context, parse_assumption, &side);
    if (error != ERROR_NONE && error != ERROR_USAGE)
        fail_again(context);
    return error == ERROR_NONE;
}

/* The options that speak of `side`. Where `other` is given, also those that speak of neither, so
 * that the analysis refuses them. */
static InferOptions options_of(Side *side, const Side *other, const Dialect *dialect,
                               const InferOptions *all)
{
    Arena *arena = side->model->arena;
    InputOption *inputs = NEW_ARRAY(arena, InputOption, all->input_count);
    DimOption *dims = NEW_ARRAY(arena, DimOption, all->dim_count);
    Str *assumptions = NEW_ARRAY(arena, Str, all->assumption_count);
    InferOptions own = *all;
    own.inputs = inputs;
    own.dims = dims;
    own.assumptions = assumptions;
    own.input_count = own.dim_count = own.assumption_count = 0;
    for (size_t i = 0; i < all->input_count; i++)
        if (has_input(side, all->inputs[i].name) ||
            (other && !has_input(other, all->inputs[i].name)))
            inputs[own.input_count++] = all->inputs[i];
    if (all->dim_count || all->assumption_count)
        side->plain = analyze(arena, side->model, dialect, &own);
    for (size_t i = 0; i < all->dim_count; i++)
        if (has_size(side, all->dims[i].name) || (other && !has_size(other, all->dims[i].name)))
            dims[own.dim_count++] = all->dims[i];
    for (size_t i = 0; i < all->assumption_count; i++)
        if (can_assume(*side, all->assumptions[i]) ||
            (other && !can_assume(*other, all->assumptions[i])))
            assumptions[own.assumption_count++] = all->assumptions[i];
    return own;
}

static const Type *type_of_input(Analysis *before, ValueId id, const InferOptions *options)
{
    const Model *model = before->model;
    const Value *value = model_value(model, id);
    const Type *type = derived_type(before, model->arena, before->values[id]);
    bool has_option = false;
    for (size_t i = 0; i < options->input_count; i++)
        has_option |= str_equal(options->inputs[i].name, value->name);
    if (!type && !value->declared && !has_option)
        fail(model->arena->context, ERROR_USAGE,
             "%s: the type of \"%.*s\" is not known\n  hint: give it, as in --input "
             "'%.*s=float32[n]'",
             model->path.data, STR_ARG(value->name), STR_ARG(value->name));
    return type ? type : value->declared;
}

/* Types are derived from only the nodes before the cut, so a fault elsewhere does not stop it. */
Model *cut_model(Arena *arena, const Model *model, const Dialect *dialect, Cut cut,
                 InferOptions *options)
{
    check_ends(model, arena, cut.inputs, "input");
    check_ends(model, arena, cut.outputs, "output");
    Model *head = model_copy(arena, model);
    head->graph->outputs = cut.inputs;
    keep_needed_nodes(head, set_of(model, arena, (ValueIdVec){0}));
    Side before = {head};
    InferOptions head_options = options_of(&before, NULL, dialect, options);
    Analysis *derived = analyze(arena, head, dialect, &head_options);

    Model *piece = model_copy(arena, model);
    Block *graph = piece->graph;
    if (cut.outputs.count)
        graph->outputs = cut.outputs;
    const bool *is_given = set_of(model, arena, cut.inputs);
    const bool *was_input = set_of(model, arena, graph->inputs);
    const bool *is_needed = keep_needed_nodes(piece, is_given);
    keep_only(&graph->inputs, is_needed, is_given);
    keep_only(&graph->constants, is_needed, is_given);
    ValueIdVec others = graph->inputs;
    graph->inputs = (ValueIdVec){0};
    for (uint32_t i = 0; i < cut.inputs.count; i++) {
        ValueId id = cut.inputs.items[i];
        if (!was_input[id])
            make_input(piece, id, type_of_input(derived, id, options));
        VEC_PUSH(arena, &graph->inputs, id);
    }
    for (uint32_t i = 0; i < others.count; i++)
        VEC_PUSH(arena, &graph->inputs, others.items[i]);
    *options = options_of(&(Side){piece}, &before, dialect, options);
    return piece;
}
