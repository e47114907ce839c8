#include "infer/diagnose/trace.h"

#include "base/hash.h"
#include "base/integer.h"

typedef VEC(SizePlace) PlaceVec;

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    PlaceVec pending, seen;
    Table seen_index;
    StepVec steps;
} Tracer;

static bool has_integers(const Abstract *value)
{
    DTypeFamily family = dtype_family(value->dtype);
    return value->contents && (family == FAMILY_INTEGER || family == FAMILY_BOOL);
}

static Expr size_at(const Analysis *analysis, SizePlace place)
{
    const Abstract *value = analysis->values[place.value];
    return place.is_element ? value->contents[place.index] : value->shape.sizes[place.index];
}

/* False if the place was met before. That keeps the work linear where paths join. */
static bool visit(Tracer *tracer, SizePlace place)
{
    uint64_t hash = hash_mix(hash_mix(place.is_element, place.value), (uint64_t)place.index);
    uint32_t id;
    for (Probe probe = table_probe(&tracer->seen_index, hash); table_next(&probe, &id);) {
        SizePlace seen = tracer->seen.items[id];
        if (seen.value == place.value && seen.index == place.index &&
            seen.is_element == place.is_element)
            return false;
    }
    VEC_PUSH(tracer->arena, &tracer->seen, place);
    table_insert(tracer->arena, &tracer->seen_index, hash, tracer->seen.count - 1);
    return true;
}

typedef struct {
    Tracer *tracer;
    Step *step;
    PlaceVec found;
} Sources;

static void add_source(Sources *sources, SizePlace place)
{
    Expr size = size_at(sources->tracer->analysis, place);
    ExprVec *sizes = &sources->step->sources;
    for (uint32_t i = 0; i < sizes->count; i++)
        if (sizes->items[i] == size)
            return;
    if (size == EXPR_UNKNOWN)
        return;
    VEC_PUSH(sources->tracer->arena, sizes, size);
    VEC_PUSH(sources->tracer->arena, &sources->found, place);
}

/* Whether the candidate has symbols, and only such as the step's size has. */
static bool is_related(const Sources *sources, Expr candidate)
{
    Arena *scratch = &sources->tracer->arena->context->scratch;
    const Sym *sym = sources->tracer->analysis->sym;
    if (candidate == EXPR_UNKNOWN || !expr_has_symbol_from(sym, candidate, 0))
        return false;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec both = {0};
    expr_collect_symbols(sym, sources->step->size, scratch, &both);
    uint32_t own = both.count;
    expr_collect_symbols(sym, candidate, scratch, &both);
    arena_release(scratch, mark);
    return both.count == own;
}

static void add_related(void *user, ValueId id)
{
    Sources *sources = user;
    const Abstract *value = sources->tracer->analysis->values[id];
    for (uint32_t i = 0; value && has_integers(value) && i < value->count; i++)
        if (is_related(sources, value->contents[i]))
            add_source(sources, (SizePlace){id, (int)i, true});
    for (int i = 0; value && value->kind == ABSTRACT_TENSOR && i < value->shape.rank; i++)
        if (is_related(sources, value->shape.sizes[i]))
            add_source(sources, (SizePlace){id, i, false});
}

/* Sizes that pass through floats leave no expression there, so look behind such values. */
static void add_related_behind(Sources *sources, const Node *node)
{
    enum { FARTHEST = 32 };
    const Analysis *analysis = sources->tracer->analysis;
    const Node *queue[FARTHEST] = {node};
    for (size_t next = 0, count = 1; next < count && !sources->found.count; next++) {
        node_visit_reads(queue[next], add_related, sources);
        for (uint32_t i = 0; i < queue[next]->input_count && count < FARTHEST; i++) {
            const Node *producer = model_value(analysis->model, queue[next]->inputs[i])->producer;
            if (producer)
                queue[count++] = producer;
        }
    }
}

static bool count_elements(const Sym *sym, Shape shape, int64_t *count)
{
    *count = 1;
    int64_t size;
    for (int i = 0; i < shape.rank; i++)
        if (!expr_as_const(sym, shape.sizes[i], &size) || !int_mul(*count, size, count))
            return false;
    return true;
}

static bool has_size(Shape shape, Expr size)
{
    for (int i = 0; i < shape.rank; i++)
        if (shape.sizes[i] == size)
            return true;
    return false;
}

/* A number has no symbols to follow, so go by position: the same element or axis of the inputs, or
 * where the first is merely rearranged, those of its axes that are gone. */
static void add_by_position(Sources *sources, const Node *node)
{
    const Analysis *analysis = sources->tracer->analysis;
    SizePlace place = sources->step->place;
    const Abstract *result = analysis->values[place.value];
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Abstract *input = analysis->values[node->inputs[i]];
        int64_t before;
        int64_t after;
        if (!input || (place.is_element ? !has_integers(input) : input->kind != ABSTRACT_TENSOR))
            continue;
        if (place.is_element) {
            for (uint32_t j = 0; j < input->count; j++)
                if (input->count != result->count || (int)j == place.index)
                    add_source(sources, (SizePlace){node->inputs[i], (int)j, true});
        } else if (i == 0 && count_elements(analysis->sym, input->shape, &before) &&
                   count_elements(analysis->sym, result->shape, &after) && before == after) {
            for (int j = 0; j < input->shape.rank; j++)
                if (!has_size(result->shape, input->shape.sizes[j]))
                    add_source(sources, (SizePlace){node->inputs[i], j, false});
        } else if (input->shape.rank == result->shape.rank && !has_integers(input)) {
            add_source(sources, (SizePlace){node->inputs[i], place.index, false});
        }
    }
}

static StepKind kind_of(const Analysis *analysis, const Step *step)
{
    const Value *value = model_value(analysis->model, step->place.value);
    const Sym *sym = analysis->sym;
    SymbolId id;
    if (step->size == EXPR_UNKNOWN)
        return STEP_UNKNOWN;
    if (expr_as_symbol(sym, step->size, &id) && sym_symbol(sym, id)->kind != SYMBOL_INPUT)
        return sym_symbol(sym, id)->kind == SYMBOL_DATA ? STEP_DATA : STEP_UNKNOWN;
    if (value->producer)
        return STEP_COMPUTED;
    return value->constant ? STEP_WEIGHT : STEP_INPUT;
}

static void find_sources(Tracer *tracer, Step *step)
{
    const Node *node = model_value(tracer->analysis->model, step->place.value)->producer;
    Sources sources = {.tracer = tracer, .step = step};
    if (expr_has_symbol_from(tracer->analysis->sym, step->size, 0))
        add_related_behind(&sources, node);
    else
        add_by_position(&sources, node);
    for (uint32_t i = sources.found.count; i-- > 0;)
        VEC_PUSH(tracer->arena, &tracer->pending, sources.found.items[i]);
}

static void follow(Tracer *tracer, SizePlace place)
{
    Step step = {.size = size_at(tracer->analysis, place), .place = place};
    if (!visit(tracer, place))
        return;
    while (origin_step(tracer->analysis, step.place, &place)) {
        if (!visit(tracer, place))
            return;
        step.place = place;
    }
    step.kind = kind_of(tracer->analysis, &step);
    if (step.kind == STEP_COMPUTED)
        find_sources(tracer, &step);
    bool only_passes_on = step.sources.count == 1 && step.sources.items[0] == step.size;
    if (!only_passes_on)
        VEC_PUSH(tracer->arena, &tracer->steps, step);
}

StepVec trace_size(Arena *arena, const Analysis *analysis, SizePlace place)
{
    Tracer tracer = {.arena = arena, .analysis = analysis};
    VEC_PUSH(arena, &tracer.pending, place);
    while (tracer.pending.count)
        follow(&tracer, tracer.pending.items[--tracer.pending.count]);
    return tracer.steps;
}
