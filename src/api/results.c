/* The public, read-only records of an analysis, each built when it is first asked for. */
#include "api/api.h"
#include "base/strmap.h"
#include "report/listing.h"

typedef struct Results {
    Arena *arena;
    const Analysis *analysis;
    const shapec_value **values;    /* By ValueId. */
    VEC(const shapec_type *) types; /* By the id of the abstract value. */
    StrMap names;                   /* Of the top-level values, once one is looked up. */
    const shapec_results *lists;
} Results;

static Results *results_of(shapec_analysis *handle)
{
    if (!handle->results) {
        Arena *arena = &handle->handle.arena;
        Results *results = NEW(arena, Results);
        results->arena = arena;
        results->analysis = handle->analysis;
        results->values =
            NEW_ARRAY(arena, const shapec_value *, handle->analysis->model->values.count);
        handle->results = results;
    }
    return handle->results;
}

static shapec_string copy(Results *results, Str text)
{
    return api_string(text.size ? arena_str(results->arena, text) : STR(""));
}

static shapec_kind kind_of(AbstractKind kind)
{
    switch (kind) {
    case ABSTRACT_UNKNOWN:
        return SHAPEC_KIND_UNKNOWN;
    case ABSTRACT_TENSOR:
        return SHAPEC_KIND_TENSOR;
    case ABSTRACT_SCALAR:
        return SHAPEC_KIND_SCALAR;
    case ABSTRACT_NONE:
        return SHAPEC_KIND_NONE;
    case ABSTRACT_LIST:
        return SHAPEC_KIND_LIST;
    case ABSTRACT_TUPLE:
        return SHAPEC_KIND_TUPLE;
    case ABSTRACT_STRING:
    case ABSTRACT_DEVICE:
    case ABSTRACT_MAP:
    case ABSTRACT_CHOICE:
    case ABSTRACT_NEVER:
        break;
    }
    return SHAPEC_KIND_OTHER;
}

static const shapec_type *type_of(Results *results, const Abstract *whole);

static void set_items(Results *results, shapec_type *type, const Abstract *plain)
{
    const shapec_type **items = NEW_ARRAY(results->arena, const shapec_type *, plain->count);
    for (uint32_t i = 0; i < plain->count; i++)
        items[i] = type_of(results, plain->items[i]);
    type->items = items;
    type->item_count = plain->count;
    type->length = expr_const(results->analysis->sym, plain->count);
}

static const shapec_type *new_type(Results *results, const Abstract *whole)
{
    static const shapec_truth truths[] = {
        [MAYBE] = SHAPEC_UNDECIDED, [NO] = SHAPEC_FALSE, [YES] = SHAPEC_TRUE};
    const Abstract *plain = listing_plain(results->analysis, whole);
    bool is_tensor = plain->kind == ABSTRACT_TENSOR;
    bool has_dtype = plain->dtype != DTYPE_UNKNOWN && (is_tensor || plain->kind == ABSTRACT_SCALAR);
    Text device = {.arena = results->arena};
    if (plain->device.type != DEVICE_UNKNOWN)
        device_print(&device, plain->device);

    shapec_type *type = NEW(results->arena, shapec_type);
    *type = (shapec_type){
        .kind = kind_of(plain->kind),
        .text = api_string(listing_type_text(results->arena, results->analysis, whole)),
        .dtype = api_string(has_dtype ? str_of(dtype_name(plain->dtype)) : STR("")),
        .device = api_string(device.size ? text_view(&device) : STR("")),
        .requires_grad = truths[plain->requires_grad],
        .rank = is_tensor ? plain->shape.rank : RANK_UNKNOWN,
        .shape = plain->shape.sizes,
        .value = listing_scalar_value(plain),
        .length = plain->length,
    };
    if (plain->items)
        set_items(results, type, plain);
    return type;
}

static const shapec_type *type_of(Results *results, const Abstract *whole)
{
    while (results->types.count <= whole->id)
        VEC_PUSH(results->arena, &results->types, NULL);
    if (!results->types.items[whole->id]) {
        const shapec_type *type = new_type(results, whole);
        results->types.items[whole->id] = type;
    }
    return results->types.items[whole->id];
}

static const shapec_value *value_of(Results *results, ValueId id)
{
    if (!results->values[id]) {
        const Model *model = results->analysis->model;
        const Value *source = model_value(model, id);
        shapec_value *value = NEW(results->arena, shapec_value);
        value->name = copy(results, source->name);
        value->type = type_of(results, listing_type(results->analysis, id));
        value->node =
            copy(results, source->producer ? node_label(model, source->producer) : STR(""));
        results->values[id] = value;
    }
    return results->values[id];
}

static const shapec_value *const *values_of(Results *results, ValueIdVec ids, size_t *count)
{
    const shapec_value **values = NEW_ARRAY(results->arena, const shapec_value *, ids.count);
    for (uint32_t i = 0; i < ids.count; i++)
        values[i] = value_of(results, ids.items[i]);
    *count = ids.count;
    return values;
}

static const shapec_symbol *symbol_of(Results *results, SymbolId id)
{
    static const shapec_symbol_kind kinds[] = {[SYMBOL_INPUT] = SHAPEC_SYMBOL_INPUT,
                                               [SYMBOL_DATA] = SHAPEC_SYMBOL_DATA,
                                               [SYMBOL_OPAQUE] = SHAPEC_SYMBOL_OPAQUE};
    Symbol source = *sym_symbol(results->analysis->sym, id);
    shapec_symbol *symbol = NEW(results->arena, shapec_symbol);
    symbol->name = copy(results, source.name);
    symbol->identifier = copy(results, source.identifier);
    symbol->kind = kinds[source.kind];
    symbol->expr = source.expr;
    listing_symbol_limits(results->analysis, id, &symbol->min, &symbol->max);
    symbol->node = copy(results, listing_symbol_node(results->analysis, id));
    return symbol;
}

static const shapec_condition *const *conditions_of(Results *results, ConditionVec sources,
                                                    size_t *count)
{
    const shapec_condition **conditions =
        NEW_ARRAY(results->arena, const shapec_condition *, sources.count);
    for (uint32_t i = 0; i < sources.count; i++) {
        const Condition *source = &sources.items[i];
        shapec_condition *condition = NEW(results->arena, shapec_condition);
        condition->expr = source->holds;
        condition->text = api_string(listing_condition_text(results->analysis, source));
        condition->node = copy(results, listing_condition_node(results->analysis, source));
        condition->reason = copy(results, source->node ? source->reason : STR(""));
        conditions[i] = condition;
    }
    *count = sources.count;
    return conditions;
}

static const shapec_results *new_lists(Results *results)
{
    Arena *arena = results->arena;
    const Analysis *analysis = results->analysis;
    const Model *model = analysis->model;
    shapec_results *lists = NEW(arena, shapec_results);
    lists->values = values_of(results, listing_values(arena, model), &lists->value_count);
    lists->inputs = values_of(results, model->graph->inputs, &lists->input_count);
    lists->outputs = values_of(results, model->graph->outputs, &lists->output_count);

    const shapec_symbol **symbols =
        NEW_ARRAY(arena, const shapec_symbol *, analysis->symbols.count);
    for (uint32_t i = 0; i < analysis->symbols.count; i++)
        symbols[i] = symbol_of(results, analysis->symbols.items[i]);
    lists->symbols = symbols;
    lists->symbol_count = analysis->symbols.count;
    lists->requirements = conditions_of(results, analysis->requires, &lists->requirement_count);
    lists->assumptions = conditions_of(results, analysis->assumes, &lists->assumption_count);
    return lists;
}

shapec_status shapec_analysis_results(shapec_analysis *analysis, const shapec_results **results)
{
    *results = NULL;
    API_BEGIN(analysis->handle.context);
    Results *built = results_of(analysis);
    if (!built->lists)
        built->lists = new_lists(built);
    *results = built->lists;
    return API_END();
}

static ValueId find_value(Results *results, Str name)
{
    const Model *model = results->analysis->model;
    if (!results->names.entries.count) {
        ValueIdVec ids = listing_values(results->arena, model);
        StrMap names = {0};
        for (uint32_t i = 0; i < ids.count; i++)
            strmap_put(results->arena, &names, model_value(model, ids.items[i])->name,
                       ids.items[i]);
        results->names = names;
    }
    const uint32_t *id = strmap_find(&results->names, name);
    return id ? *id : listing_find_value(model, name);
}

shapec_status shapec_analysis_find(shapec_analysis *analysis, const char *name,
                                   const shapec_value **value)
{
    *value = NULL;
    API_BEGIN(analysis->handle.context);
    Results *built = results_of(analysis);
    *value =
        value_of(built, find_value(built, api_text(analysis->handle.context, name, "the name")));
    return API_END();
}
