#include "ir/provenance.h"
#include "report/listing.h"
#include "report/summary.h"

/* Deeper items are left to the type's text, since JSON readers limit their nesting. */
enum { DEEPEST_ITEM = 8 };

void summary_write_symbol(Json *json, const Analysis *analysis, SymbolId id)
{
    Expr min;
    Expr max;
    listing_symbol_limits(analysis, id, &min, &max);
    Symbol symbol = *sym_symbol(analysis->sym, id);
    json_size(json, "min", analysis->sym, min);
    json_size(json, "max", analysis->sym, max);
    json_string(json, "kind", symbol.kind == SYMBOL_INPUT ? STR("input") : STR("data"));
    if (symbol.kind == SYMBOL_OPAQUE)
        json_bool(json, "opaque", true);
    if (symbol.kind != SYMBOL_INPUT)
        json_string(json, "node", listing_symbol_node(analysis, id));
    if (!str_equal(symbol.name, symbol.identifier))
        json_string(json, "identifier", symbol.identifier);
}

void summary_write_node(Json *json, const Analysis *analysis, const Node *node)
{
    if (!node)
        return;
    Text op = {.arena = json->out->arena};
    op_print(&op, node->op);
    json_string(json, "node", node_label(analysis->model, node));
    json_string(json, "operator", text_view(&op));
    Provenance provenance = node_provenance(analysis->model, node);
    if (provenance.module.size)
        json_string(json, "module", provenance.module);
    if (provenance.file.size)
        json_string(json, "source",
                    arena_format(json->out->arena, "%.*s:%.*s", (int)provenance.file.size,
                                 provenance.file.data, STR_ARG(provenance.line)));
    if (provenance.code.size)
        json_string(json, "code", provenance.code);
}

void summary_write_condition(Json *json, const Analysis *analysis, const Condition *condition)
{
    json_string(json, "condition", listing_condition_text(analysis, condition));
    summary_write_node(json, analysis, condition->node);
    if (!condition->node || condition->reason.size)
        json_string(json, condition->node ? "reason" : "node", condition->reason);
}

void summary_write_condition_list(Json *json, const char *key, const Analysis *analysis,
                                  const ConditionVec *conditions)
{
    json_array(json, key);
    for (uint32_t i = 0; i < conditions->count; i++) {
        json_object(json, NULL);
        summary_write_condition(json, analysis, &conditions->items[i]);
        json_object_end(json);
    }
    json_array_end(json);
}

void summary_write_gap(Json *json, const char *key, const Analysis *analysis, const Gap *gap)
{
    json_object(json, key);
    json_string(json, "value", model_value(analysis->model, gap->value)->name);
    summary_write_node(json, analysis, gap->node);
    json_string(json, "reason", gap_reason(analysis, gap));
    json_int(json, "affected", gap->affected);
    json_object_end(json);
}

void summary_write_gaps(Json *json, const Analysis *analysis)
{
    Gaps gaps = gaps_find(json->out->arena, analysis);
    for (uint32_t i = 0; i < gaps.list.count; i++)
        summary_write_gap(json, NULL, analysis, &gaps.list.items[i]);
}

static void write_names(Json *json, const char *key, const Model *model, const ValueIdVec *ids)
{
    json_array(json, key);
    for (uint32_t i = 0; i < ids->count; i++)
        if (model_value(model, ids->items[i])->name.size)
            json_string(json, NULL, model_value(model, ids->items[i])->name);
    json_array_end(json);
}

static void write_tensor_type(Json *json, Sym *sym, const Abstract *type)
{
    bool is_tensor = type->kind == ABSTRACT_TENSOR;
    if (type->dtype != DTYPE_UNKNOWN && (is_tensor || type->kind == ABSTRACT_SCALAR))
        json_string(json, "dtype", str_of(dtype_name(type->dtype)));
    else
        json_null(json, "dtype");
    if (is_tensor && shape_has_rank(type->shape)) {
        json_array(json, "shape");
        for (int i = 0; i < type->shape.rank; i++)
            json_size(json, NULL, sym, type->shape.sizes[i]);
        json_array_end(json);
    } else {
        json_null(json, "shape");
    }
    if (type->device.type != DEVICE_UNKNOWN) {
        Text device = {.arena = json->out->arena};
        device_print(&device, type->device);
        json_string(json, "device", text_view(&device));
    }
    if (type->requires_grad != MAYBE)
        json_bool(json, "requires_grad", type->requires_grad == YES);
}

static void write_type(Json *json, const Analysis *analysis, const Abstract *whole, int depth)
{
    const Abstract *type = listing_plain(analysis, whole);
    write_tensor_type(json, analysis->sym, type);
    if (whole->kind != ABSTRACT_TENSOR && whole->kind != ABSTRACT_UNKNOWN)
        json_string(json, "type", listing_type_text(json->out->arena, analysis, whole));
    if (listing_scalar_value(type) != EXPR_UNKNOWN)
        json_size(json, "value", analysis->sym, listing_scalar_value(type));
    if (type->kind == ABSTRACT_LIST)
        json_size(json, "length", analysis->sym, type->length);
    if (!type->items || depth == DEEPEST_ITEM)
        return;
    json_array(json, "items");
    for (uint32_t i = 0; i < type->count; i++) {
        json_object(json, NULL);
        write_type(json, analysis, type->items[i], depth + 1);
        json_object_end(json);
    }
    json_array_end(json);
}

void summary_write_type(Json *json, const Analysis *analysis, const Abstract *type)
{
    write_type(json, analysis, type, 0);
}

static void write_values(Json *json, const Analysis *analysis, ValueExtras extras)
{
    ValueIdVec ids = listing_values(json->out->arena, analysis->model);
    json_object(json, "values");
    for (uint32_t i = 0; i < ids.count; i++) {
        json_key(json, model_value(analysis->model, ids.items[i])->name);
        json_object(json, NULL);
        summary_write_type(json, analysis, listing_type(analysis, ids.items[i]));
        if (extras.write)
            extras.write(extras.user, json, ids.items[i]);
        json_object_end(json);
    }
    json_object_end(json);
}

void summary_write_conditions(Json *json, const Analysis *analysis)
{
    summary_write_condition_list(json, "requires", analysis, &analysis->requires);
    summary_write_condition_list(json, "assumes", analysis, &analysis->assumes);
    json_array(json, "gaps");
    summary_write_gaps(json, analysis);
    json_array_end(json);
    json_array(json, "warnings");
    for (uint32_t i = 0; i < analysis->warnings.count; i++)
        json_string(json, NULL, analysis->warnings.items[i].text);
    json_array_end(json);
}

void summary_write_json(Json *json, const Analysis *analysis, ValueExtras extras)
{
    const Model *model = analysis->model;
    json_object(json, "symbols");
    for (uint32_t i = 0; i < analysis->symbols.count; i++) {
        json_key(json, sym_symbol(analysis->sym, analysis->symbols.items[i])->name);
        json_object(json, NULL);
        summary_write_symbol(json, analysis, analysis->symbols.items[i]);
        json_object_end(json);
    }
    json_object_end(json);
    summary_write_conditions(json, analysis);
    write_names(json, "inputs", model, &model->graph->inputs);
    write_names(json, "outputs", model, &model->graph->outputs);
    write_values(json, analysis, extras);
}
