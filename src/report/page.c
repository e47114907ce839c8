#include "report/page.h"

#include "base/embedded.h"
#include "base/file.h"
#include "report/formulas.h"
#include "report/listing.h"
#include "report/outlook.h"
#include "report/summary.h"

#include <assert.h>

enum { NO_NODE = -1 };

/* The data of the script. Tables refer to each other by row, which keeps them small. */
typedef struct {
    Arena *arena;
    const Analysis *analysis;
    Json json;
    BoundOptions options;
    uint32_t *value_rows;    /* By ValueId: the row plus one, or 0. */
    VEC(uint32_t) type_rows; /* The same, by the id of an abstract value. */
    VEC(const Abstract *) types;
} Tables;

static uint32_t type_row(Tables *tables, const Abstract *type)
{
    while (tables->type_rows.count <= type->id)
        VEC_PUSH(tables->arena, &tables->type_rows, 0);
    if (!tables->type_rows.items[type->id]) {
        VEC_PUSH(tables->arena, &tables->types, type);
        tables->type_rows.items[type->id] = tables->types.count;
    }
    return tables->type_rows.items[type->id] - 1;
}

/* Each is [name, type, producer]. Weights come last, since there are many and they say little. */
static void write_values(Tables *tables)
{
    const Model *model = tables->analysis->model;
    int64_t *producers = NEW_ARRAY(tables->arena, int64_t, model->values.count);
    for (uint32_t at = 0; at < model->graph->nodes.count; at++)
        for (uint32_t i = 0; i < model->graph->nodes.items[at]->output_count; i++)
            producers[model->graph->nodes.items[at]->outputs[i]] = at;
    ValueIdVec ids = listing_values(tables->arena, model);
    Json *json = &tables->json;
    json_array(json, "values");
    for (uint32_t i = 0, row = 0; i < 2 * ids.count; i++) {
        ValueId id = ids.items[i < ids.count ? i : i - ids.count];
        const Value *value = model_value(model, id);
        if ((value->constant && !value->producer) != (i >= ids.count))
            continue;
        tables->value_rows[id] = ++row;
        json_array(json, NULL);
        json_string(json, NULL, value->name);
        json_int(json, NULL, type_row(tables, listing_type(tables->analysis, id)));
        json_int(json, NULL, value->producer ? producers[id] : NO_NODE);
        json_array_end(json);
    }
    json_array_end(json);
}

/* Each is [value, first node, last node], as `bound` would plan it. */
static void write_buffers(void *argument)
{
    Tables *tables = argument;
    ValueIdVec owners;
    const Lifetime *lifetimes =
        bounds_find_owners(tables->arena, tables->analysis, tables->options, &owners);
    Json *json = &tables->json;
    json_int(json, "alignment", tables->options.alignment);
    json_array(json, "buffers");
    for (uint32_t i = 0; i < owners.count; i++) {
        ValueId id = owners.items[i];
        uint32_t row = tables->value_rows[model_final_value(tables->analysis->model, id)];
        if (!row)
            continue;
        json_array(json, NULL);
        json_int(json, NULL, row - 1);
        json_int(json, NULL, lifetimes[id].first);
        json_int(json, NULL, lifetimes[id].last);
        json_array_end(json);
    }
    json_array_end(json);
}

static void write_rows(Tables *tables, const char *key, ValueIdVec ids, bool takes_constants)
{
    json_array(&tables->json, key);
    for (uint32_t i = 0; i < ids.count; i++) {
        bool is_constant = model_value(tables->analysis->model, ids.items[i])->constant;
        if (tables->value_rows[ids.items[i]] && (takes_constants || !is_constant))
            json_int(&tables->json, NULL, tables->value_rows[ids.items[i]] - 1);
    }
    json_array_end(&tables->json);
}

static void write_types(Tables *tables)
{
    static const char *const names[] = {
        [KNOWN_EXACTLY] = "exact", [KNOWN_UP_TO_DATA] = "data", [NOT_KNOWN] = "unknown"};
    Json *json = &tables->json;
    json_array(json, "types");
    for (uint32_t i = 0; i < tables->types.count; i++) {
        const Abstract *type = tables->types.items[i];
        json_object(json, NULL);
        json_string(json, "text", listing_type_text(tables->arena, tables->analysis, type));
        json_string(json, "known", str_of(names[listing_knowledge(tables->analysis, type)]));
        json_int(json, "bits", dtype_bits(listing_plain(tables->analysis, type)->dtype));
        summary_write_type(json, tables->analysis, type);
        json_object_end(json);
    }
    json_array_end(json);
}

/* Each node is [label, operator]. */
static void write_nodes(Json *json, const Model *model)
{
    json_array(json, "operators");
    for (uint32_t i = 0; i < model->ops.count; i++) {
        Text name = {.arena = json->out->arena};
        op_print(&name, model->ops.items[i]);
        json_string(json, NULL, text_view(&name));
    }
    json_array_end(json);
    json_array(json, "nodes");
    for (uint32_t i = 0; i < model->graph->nodes.count; i++) {
        json_array(json, NULL);
        json_string(json, NULL, node_label(model, model->graph->nodes.items[i]));
        json_int(json, NULL, model->graph->nodes.items[i]->op->id);
        json_array_end(json);
    }
    json_array_end(json);
}

static void add_conditions(Formulas *formulas, const Analysis *analysis,
                           const ConditionVec *conditions)
{
    for (uint32_t i = 0; i < conditions->count; i++)
        formulas_add(formulas, listing_condition_text(analysis, &conditions->items[i]),
                     conditions->items[i].holds);
}

static void write_formulas(Tables *tables)
{
    const Analysis *analysis = tables->analysis;
    Formulas formulas = {tables->arena, analysis->sym};
    for (uint32_t i = 0; i < analysis->symbols.count; i++) {
        Expr min;
        Expr max;
        listing_symbol_limits(analysis, analysis->symbols.items[i], &min, &max);
        formulas_add_size(&formulas, min);
        formulas_add_size(&formulas, max);
    }
    for (uint32_t i = 0; i < tables->types.count; i++) {
        const Abstract *type = listing_plain(analysis, tables->types.items[i]);
        for (int axis = 0; type->kind == ABSTRACT_TENSOR && axis < type->shape.rank; axis++)
            formulas_add_size(&formulas, type->shape.sizes[axis]);
    }
    add_conditions(&formulas, analysis, &analysis->requires);
    add_conditions(&formulas, analysis, &analysis->assumes);
    formulas_write(&tables->json, &formulas);
}

static Str data_of(Arena *arena, const Analysis *analysis, BoundOptions options)
{
    const Model *model = analysis->model;
    Text text = {.arena = arena};
    Tables tables = {arena, analysis, json_begin(&text), .options = options};
    tables.value_rows = NEW_ARRAY(arena, uint32_t, model->values.count);
    Json *json = &tables.json;
    json_string(json, "name",
                str_slice(model->path, file_folder(model->path).size, model->path.size));
    json_array(json, "symbols");
    for (uint32_t i = 0; i < analysis->symbols.count; i++) {
        json_object(json, NULL);
        json_string(json, "name", sym_symbol(analysis->sym, analysis->symbols.items[i])->name);
        summary_write_symbol(json, analysis, analysis->symbols.items[i]);
        json_object_end(json);
    }
    json_array_end(json);
    summary_write_conditions(json, analysis);
    write_values(&tables);
    /* A net whose blobs cannot be planned still has a report, without the plot. */
    if (attempt(arena->context, write_buffers, &tables) == ERROR_MEMORY)
        fail_again(arena->context);
    write_rows(&tables, "inputs", model->graph->inputs, false);
    write_rows(&tables, "outputs", model->graph->outputs, true);
    write_types(&tables);
    write_formulas(&tables);
    outlook_write(json, analysis);
    write_nodes(json, model);
    json_end(json);
    return text_view(&text);
}

/* Without a `<`, no name can end the script element or open a comment in it. */
static void add_inside_script(Text *out, Str json)
{
    for (size_t at; (at = str_find(json, '<')) < json.size;
         json = str_slice(json, at + 1, json.size)) {
        text_str(out, str_slice(json, 0, at));
        text_add(out, "\\u003c");
    }
    text_str(out, json);
}

static Str asset(const char *name)
{
    const EmbeddedFile *file = embedded_find(&embedded_assets, name);
    assert(file);
    return file->bytes;
}

/* In page.html, {{data}} stands for the tables and any other {{name}} for that asset. */
void page_write(Text *out, const Analysis *analysis, BoundOptions options)
{
    const char *rest = asset("page.html").data;
    for (const char *marker; (marker = strstr(rest, "{{"));) {
        text_str(out, (Str){rest, (size_t)(marker - rest)});
        Str name = {marker + 2, strcspn(marker + 2, "}")};
        if (str_is(name, "data"))
            add_inside_script(out, data_of(out->arena, analysis, options));
        else
            text_str(out, asset(arena_str(out->arena, name).data));
        rest = name.data + name.size + 2;
    }
    text_add(out, rest);
}
