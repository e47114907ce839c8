#include "report/page.h"

#include "base/embedded.h"
#include "base/integer.h"
#include "bounds/liveness.h"
#include "report/listing.h"
#include "report/summary.h"

#include <assert.h>

enum { NO_NODE = -1 };

/* The script's data is tables that refer to each other by row, which keeps a large graph's small.
 */
typedef struct {
    Arena *arena;
    const Analysis *analysis;
    Json json;
    ValueIdVec ids;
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

/* Each is [name, type, producer, last node at which it is live]. */
static void write_values(Tables *tables)
{
    const Model *model = tables->analysis->model;
    const Lifetime *lifetimes = lifetimes_find(tables->arena, model);
    int64_t last_node = (int64_t)model->graph->nodes.count - 1;
    Json *json = &tables->json;
    json_array(json, "values");
    for (uint32_t i = 0; i < tables->ids.count; i++) {
        ValueId id = tables->ids.items[i];
        tables->value_rows[id] = i + 1;
        json_array(json, NULL);
        json_string(json, NULL, model_value(model, id)->name);
        json_int(json, NULL, type_row(tables, listing_type(tables->analysis, id)));
        bool is_computed = model_value(model, id)->producer;
        json_int(json, NULL, is_computed ? (int64_t)lifetimes[id].first : NO_NODE);
        json_int(json, NULL, is_computed ? int_min(lifetimes[id].last, last_node) : NO_NODE);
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

static Str data_of(Arena *arena, const Analysis *analysis)
{
    const Model *model = analysis->model;
    Text text = {.arena = arena};
    Tables tables = {.arena = arena, .analysis = analysis, .json = json_begin(&text)};
    tables.ids = listing_values(arena, model);
    tables.value_rows = NEW_ARRAY(arena, uint32_t, model->values.count);
    Json *json = &tables.json;
    const char *slash = strrchr(model->path.data, '/');
    json_string(json, "name", slash ? str_of(slash + 1) : model->path);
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
    write_rows(&tables, "inputs", model->graph->inputs, false);
    write_rows(&tables, "outputs", model->graph->outputs, true);
    write_types(&tables);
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
void page_write(Text *out, const Analysis *analysis)
{
    const char *rest = asset("page.html").data;
    for (const char *marker; (marker = strstr(rest, "{{"));) {
        text_str(out, (Str){rest, (size_t)(marker - rest)});
        Str name = {marker + 2, strcspn(marker + 2, "}")};
        if (str_is(name, "data"))
            add_inside_script(out, data_of(out->arena, analysis));
        else
            text_str(out, asset(arena_str(out->arena, name).data));
        rest = name.data + name.size + 2;
    }
    text_add(out, rest);
}
