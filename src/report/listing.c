#include "report/listing.h"

#include "infer/value/merge.h"
#include "sym/facts.h"
#include "sym/print.h"

enum { MOST_SUGGESTIONS = 4, MOST_SEARCHED_CHECKS = 1024 };

/* Interning adds to the pool, but changes nothing that the analysis says. */
static Pool *pool_of(const Analysis *analysis)
{
    return (Pool *)&analysis->pool;
}

static void visit_named(const Model *model, const ValueId *ids, size_t count,
                        void (*visit)(void *, ValueId), void *user)
{
    for (size_t i = 0; i < count; i++)
        if (model_value(model, ids[i])->name.size && model_final_value(model, ids[i]) == ids[i])
            visit(user, ids[i]);
}

static void visit_values(const Model *model, void (*visit)(void *, ValueId), void *user)
{
    const Block *graph = model->graph;
    visit_named(model, graph->inputs.items, graph->inputs.count, visit, user);
    visit_named(model, graph->constants.items, graph->constants.count, visit, user);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = graph->nodes.items[i];
        visit_named(model, node->outputs, node->output_count, visit, user);
    }
}

typedef struct {
    Arena *arena;
    ValueIdVec ids;
} Collection;

static void collect(void *user, ValueId id)
{
    Collection *collection = user;
    VEC_PUSH(collection->arena, &collection->ids, id);
}

ValueIdVec listing_values(Arena *arena, const Model *model)
{
    Collection collection = {.arena = arena};
    visit_values(model, collect, &collection);
    return collection.ids;
}

ValueGroups listing_groups(Arena *arena, const Model *model)
{
    ValueGroups groups = {0};
    const ValueIdVec *inputs = &model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++) { /* Even one that a node overwrites. */
        const Value *value = model_value(model, inputs->items[i]);
        if (value->name.size && !value->constant)
            VEC_PUSH(arena, &groups.inputs, inputs->items[i]);
    }
    ValueIdVec ids = listing_values(arena, model);
    for (uint32_t i = 0; i < ids.count; i++) {
        const Value *value = model_value(model, ids.items[i]);
        if (value->producer)
            VEC_PUSH(arena, &groups.computed, ids.items[i]);
        else if (value->constant)
            VEC_PUSH(arena, &groups.weights, ids.items[i]);
    }
    return groups;
}

static bool contains_ignoring_case(Str text, Str part)
{
    for (size_t at = 0; at + part.size <= text.size; at++)
        if (str_equal_ignoring_case(str_slice(text, at, at + part.size), part))
            return true;
    return false;
}

static void suggest(const Model *model, ValueId id, const char *introduction, int *count)
{
    Context *context = model->arena->context;
    Str name = model_value(model, id)->name;
    if (*count < MOST_SUGGESTIONS)
        error_append(context, "%s\"%.*s\"", *count ? ", " : introduction, STR_ARG(name));
    else if (*count == MOST_SUGGESTIONS)
        error_append(context, ", ...");
    ++*count;
}

static _Noreturn void fail_on_name(const Model *model, Str name)
{
    Context *context = model->arena->context;
    error_begin(context, ERROR_USAGE);
    error_append(context, "%s: no value is called \"%.*s\"", model->path.data, STR_ARG(name));
    int count = 0;
    for (ValueId id = 1; name.size && id < model->values.count && count <= MOST_SUGGESTIONS; id++) {
        const Value *value = model_value(model, id);
        bool is_its_node = value->producer && str_equal(value->producer->name, name);
        if (value->name.size && (is_its_node || contains_ignoring_case(value->name, name)))
            suggest(model, id, "; did you mean ", &count);
    }
    if (count)
        error_append(context, "?");
    else
        for (uint32_t i = 0; i < model->graph->outputs.count; i++)
            suggest(model, model->graph->outputs.items[i], "; the outputs are ", &count);
    fail_again(context);
}

typedef struct {
    const Model *model;
    Str name;
    ValueId found;
} Search;

static void match_name(void *user, ValueId id)
{
    Search *search = user;
    if (search->found == NO_VALUE && str_equal(model_value(search->model, id)->name, search->name))
        search->found = id;
}

static ValueId find_exactly(const Model *model, Str name)
{
    Search search = {model, name, NO_VALUE};
    visit_values(model, match_name, &search);
    for (ValueId id = 1; name.size && search.found == NO_VALUE && id < model->values.count; id++)
        match_name(&search, id);
    return search.found;
}

ValueId listing_find_value(const Model *model, Str name)
{
    ValueId id = find_exactly(model, name);
    if (id == NO_VALUE && str_starts_with(name, STR("%"))) /* As TorchScript spells it. */
        id = find_exactly(model, str_slice(name, 1, name.size));
    if (id == NO_VALUE)
        fail_on_name(model, name);
    return id;
}

const Abstract *listing_type(const Analysis *analysis, ValueId id)
{
    const Abstract *type = analysis->values[id];
    return type ? type : abstract_plain(pool_of(analysis), ABSTRACT_NEVER);
}

const Abstract *listing_plain(const Analysis *analysis, const Abstract *type)
{
    return abstract_without_choice(pool_of(analysis), type);
}

Str listing_type_text(Arena *arena, const Analysis *analysis, const Abstract *type)
{
    Text text = {.arena = arena};
    abstract_print(&text, pool_of(analysis), type);
    return text_view(&text);
}

Str listing_node_text(Arena *arena, const Analysis *analysis, const Node *node)
{
    Text text = {.arena = arena};
    node_print(&text, analysis->model, node);
    return text_view(&text);
}

static bool is_data(const Sym *sym, Expr size)
{
    return size != EXPR_UNKNOWN && expr_has_kind(sym, size, SYMBOL_DATA);
}

static bool depends_on_data(const Sym *sym, const Abstract *type)
{
    for (int i = 0; type->kind == ABSTRACT_TENSOR && i < type->shape.rank; i++)
        if (is_data(sym, type->shape.sizes[i]))
            return true;
    for (uint32_t i = 0; type->items && i < type->count; i++)
        if (depends_on_data(sym, type->items[i]))
            return true;
    return is_data(sym, type->length) || is_data(sym, type->condition) ||
           (type->member && depends_on_data(sym, type->member));
}

Knowledge listing_knowledge(const Analysis *analysis, const Abstract *type)
{
    if (!type || type->kind == ABSTRACT_NEVER)
        return KNOWN_EXACTLY;
    if (!analysis_is_derived(analysis, type))
        return NOT_KNOWN;
    return depends_on_data(analysis->sym, type) ? KNOWN_UP_TO_DATA : KNOWN_EXACTLY;
}

typedef struct {
    const Analysis *analysis;
    size_t counts[NOT_KNOWN + 1];
} Counter;

static void count_value(void *user, ValueId id)
{
    Counter *counter = user;
    counter->counts[listing_knowledge(counter->analysis, counter->analysis->values[id])]++;
}

Tally listing_tally(const Analysis *analysis)
{
    Counter counter = {.analysis = analysis};
    visit_values(analysis->model, count_value, &counter);
    const size_t *counts = counter.counts;
    return (Tally){counts[KNOWN_EXACTLY], counts[KNOWN_UP_TO_DATA], counts[NOT_KNOWN]};
}

/* A bound over other symbols says more than a number does. */
static Expr limit_of(Sym *sym, Expr bound, int64_t number, int64_t unlimited)
{
    int64_t constant;
    if (bound != EXPR_UNKNOWN)
        bound = sym_simplify(sym, bound);
    if (bound != EXPR_UNKNOWN && !expr_as_const(sym, bound, &constant))
        return bound;
    return number == unlimited ? EXPR_UNKNOWN : expr_const(sym, number);
}

/* A bound over older symbols that a requirement gives: TopK's `k <= n`, where k comes from data. */
static Expr required_upper(const Analysis *analysis, SymbolId id)
{
    Sym *sym = analysis->sym;
    Expr symbol = sym_symbol(sym, id)->expr;
    for (uint32_t i = 0; i < analysis->checks.count && i < MOST_SEARCHED_CHECKS; i++) {
        Expr holds = analysis->checks.items[i].holds;
        Expr margin;
        if (!expr_has_symbol_from(sym, holds, id) || expr_has_symbol_from(sym, holds, id + 1) ||
            !expr_as_at_least_zero(sym, holds, &margin))
            continue;
        Expr upper = expr_add(sym, margin, symbol);
        if (upper != EXPR_UNKNOWN && !expr_has_symbol_from(sym, upper, id))
            return upper;
    }
    return EXPR_UNKNOWN;
}

void listing_symbol_limits(const Analysis *analysis, SymbolId id, Expr *min, Expr *max)
{
    Sym *sym = analysis->sym;
    Symbol symbol = *sym_symbol(sym, id);
    Interval range = sym_range(sym, symbol.expr);
    if (id < analysis->origins.count && analysis->origins.items[id].least) {
        *min = limit_of(sym, analysis->origins.items[id].least, range.min, INT64_MIN);
        *max = limit_of(sym, analysis->origins.items[id].greatest, range.max, INT64_MAX);
        return;
    }
    Expr upper = symbol.upper;
    if (upper != EXPR_UNKNOWN && symbol.lower != EXPR_UNKNOWN)
        upper = expr_max(sym, symbol.lower, upper);
    if (upper == EXPR_UNKNOWN && symbol.kind != SYMBOL_INPUT)
        upper = required_upper(analysis, id);
    *min = limit_of(sym, symbol.lower, range.min, INT64_MIN);
    *max = limit_of(sym, upper, range.max, INT64_MAX);
}

Str listing_symbol_node(const Analysis *analysis, SymbolId id)
{
    const Node *node = id < analysis->origins.count ? analysis->origins.items[id].node : NULL;
    return node ? node_label(analysis->model, node) : STR("");
}

Str listing_condition_text(const Analysis *analysis, const Condition *condition)
{
    return condition->statement.size ? condition->statement
                                     : condition_text(analysis->sym, condition->holds);
}

Str listing_condition_node(const Analysis *analysis, const Condition *condition)
{
    return condition->node ? node_label(analysis->model, condition->node) : condition->reason;
}
