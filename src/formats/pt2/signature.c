#include "formats/pt2/reader.h"

#include "infer/value/abstract.h"

/* Tables of positions are read up to this many elements. */
enum { MOST_INTEGERS = 1 << 16 };

/* The table of the archive's tensor constants, read on first need. */
typedef struct {
    bool is_read;
    JsonFile file;
    const Json *entries;
    StrMap index;
    StrMap mutated; /* The names of the tensors that a functional program gives new values. */
} ConstantTable;

static const Json *find_constant(Reader *reader, ConstantTable *table, Str name)
{
    if (!table->is_read) {
        table->is_read = true;
        Str entry = arena_format(reader->temporary, "%sdata/constants/%s_constants_config.json",
                                 reader->folder.data, reader->name.data);
        if (!pt2_open_json(reader, entry.data, &table->file))
            return NULL;
        table->entries = json_get(&table->file, json_parse(&table->file), "config", JSON_OBJECT);
        for (uint32_t i = 0; i < table->entries->count; i++)
            strmap_put(reader->temporary, &table->index, table->entries->items[i].key, i);
    }
    const uint32_t *place = strmap_find(&table->index, name);
    return place ? &table->entries->items[*place] : NULL;
}

static bool is_number(const JsonFile *file, const Json *size, int64_t number)
{
    const Json *value = json_find(size, "as_int");
    return value && json_as_int(file, value) == number;
}

/* Whether the stored bytes start with the elements, in row-major order. */
static bool is_stored_densely(const JsonFile *file, const Json *entry, const Tensor *tensor)
{
    const Json *meta = json_find(entry, "tensor_meta"), *strides = json_find(meta, "strides");
    if (json_get(file, entry, "use_pickle", JSON_BOOL)->truth || !strides ||
        strides->count != (uint32_t)tensor->rank ||
        !is_number(file, json_find(meta, "storage_offset"), 0))
        return false;
    int64_t stride = 1;
    for (int axis = tensor->rank; axis-- > 0; stride *= tensor->sizes[axis])
        if (tensor->sizes[axis] != 1 && !is_number(file, &strides->items[axis], stride))
            return false;
    return true;
}

/* Loading a state dictionary may replace parameters and buffers. A tensor constant is part of the
 * program, and so is a buffer that is not persistent. Gives its name, or NULL. */
static const Json *constant_name(const Json *spec)
{
    const Json *persistent = json_find(spec, "persistent");
    if (str_is(spec->key, "buffer") && persistent && persistent->kind == JSON_BOOL &&
        !persistent->truth)
        return json_find(spec, "buffer_name");
    return json_find(spec, "tensor_constant_name");
}

static void load_elements(Reader *reader, ConstantTable *table, Str name, Tensor *tensor)
{
    int64_t count = tensor_count(tensor);
    int64_t most = dtype_family(tensor->dtype) == FAMILY_INTEGER ? MOST_INTEGERS : MOST_ELEMENTS;
    if (count == 0 || count > most || tensor->device.type == DEVICE_META)
        return;
    const Json *entry =
        strmap_find(&table->mutated, name) ? NULL : find_constant(reader, table, name);
    if (!entry || !is_stored_densely(&table->file, entry, tensor))
        return;
    Str order, file = json_get(&table->file, entry, "path_name", JSON_STRING)->text;
    Arena *temporary = reader->temporary;
    Str order_path = arena_format(temporary, "%sbyteorder", reader->folder.data);
    if (archive_read(reader->archive, temporary, order_path.data, &order) && str_is(order, "big"))
        return;
    Str path = arena_format(temporary, "%sdata/constants/%.*s", reader->folder.data, STR_ARG(file));
    archive_read(reader->archive, reader->model->arena, path.data, &tensor->data);
}

/* The value of an input that the caller does not choose, or NULL. */
static const Literal *fixed_value(Reader *reader, ConstantTable *table, const Json *spec,
                                  Value *value)
{
    const JsonFile *file = &reader->json;
    Arena *arena = reader->model->arena;
    Literal literal;
    if (str_is(spec->key, "constant_input")) {
        value->name = arena_str(arena, json_get(file, spec, "name", JSON_STRING)->text);
        literal =
            pt2_literal(reader, json_variant(file, json_get(file, spec, "value", JSON_OBJECT)));
    } else {
        Tensor *tensor =
            str_is(spec->key, "user_input") ? NULL : tensor_of_type(arena, value->declared);
        if (!tensor)
            return NULL;
        if (constant_name(spec))
            load_elements(reader, table, json_as(file, constant_name(spec), JSON_STRING)->text,
                          tensor);
        literal = (Literal){.kind = LITERAL_TENSOR, .tensor = tensor};
    }
    return arena_copy(arena, &literal, sizeof literal);
}

void pt2_read_signature(Reader *reader, const Json *signature)
{
    Model *model = reader->model;
    Block *graph = model->graph;
    const Json *specs = json_get(&reader->json, signature, "input_specs", JSON_ARRAY);
    if (specs->count != graph->inputs.count)
        json_fail(&reader->json, "the graph has %u inputs, but its signature has %u",
                  graph->inputs.count, specs->count);

    ConstantTable table = {0};
    const Json *results = json_find(signature, "output_specs");
    for (uint32_t i = 0; results && i < results->count; i++) {
        const Json *name =
            json_find(json_find(&results->items[i], "buffer_mutation"), "buffer_name");
        if (name && name->kind == JSON_STRING)
            strmap_put(reader->temporary, &table.mutated, name->text, 0);
    }
    graph->inputs.count = 0;
    for (uint32_t i = 0; i < specs->count; i++) {
        ValueId id = graph->inputs.items[i];
        Value *value = model_value(model, id);
        const Json *spec = json_variant(&reader->json, &specs->items[i]);
        if (str_is(spec->key, "user_input") || str_is(spec->key, "constant_input"))
            VEC_PUSH(reader->temporary, &reader->user_inputs, id);
        value->constant = fixed_value(reader, &table, spec, value);
        if (value->constant)
            VEC_PUSH(model->arena, &graph->constants, id);
        else if (value->name.size)
            graph->inputs.items[graph->inputs.count++] = id;
    }
}
