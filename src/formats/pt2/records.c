#include "formats/pt2/reader.h"

#include "base/limits.h"
#include "formats/pt2/sympy.h"

DType pt2_dtype(int64_t number)
{
    static const DType dtypes[] = {
        [1] = DTYPE_UINT8,           [2] = DTYPE_INT8,
        [3] = DTYPE_INT16,           [4] = DTYPE_INT32,
        [5] = DTYPE_INT64,           [6] = DTYPE_FLOAT16,
        [7] = DTYPE_FLOAT32,         [8] = DTYPE_FLOAT64,
        [9] = DTYPE_COMPLEX32,       [10] = DTYPE_COMPLEX64,
        [11] = DTYPE_COMPLEX128,     [12] = DTYPE_BOOL,
        [13] = DTYPE_BFLOAT16,       [28] = DTYPE_UINT16,
        [29] = DTYPE_FLOAT8E4M3FN,   [30] = DTYPE_FLOAT8E5M2,
        [31] = DTYPE_FLOAT8E4M3FNUZ, [32] = DTYPE_FLOAT8E5M2FNUZ,
        [33] = DTYPE_FLOAT8E8M0,     [34] = DTYPE_UINT32,
        [35] = DTYPE_UINT64,
    };
    return (uint64_t)number < COUNT_OF(dtypes) ? dtypes[number] : DTYPE_UNKNOWN;
}

Device pt2_device(const JsonFile *file, const Json *device)
{
    Device found = device_from_name(json_get(file, device, "type", JSON_STRING)->text);
    const Json *index = json_find(device, "index");
    int64_t number = index ? json_as_int(file, index) : -1;
    if (found.type == DEVICE_UNKNOWN || number < -1 || number >= UINT8_MAX)
        return (Device){0};
    return (Device){found.type, (uint8_t)(number + 1)};
}

/* PyTorch calls its own symbols s0, u1 and the like. */
static bool is_numbered(Str name)
{
    int64_t number;
    return (str_take_prefix(&name, "s") || str_take_prefix(&name, "u")) &&
           str_to_int(name, &number);
}

void pt2_read_dim_names(Reader *reader, const Json *module)
{
    const Json *custom =
        pt2_embedded_json(reader, json_find(json_find(module, "metadata"), "custom"));
    const Json *names = json_find(custom, "dim_names");
    StrMap taken = {0};
    for (uint32_t i = 0; names && names->kind == JSON_OBJECT && i < names->count; i++) {
        /* A name that two symbols shared would make them one. */
        const Json *name = &names->items[i];
        if (name->kind != JSON_STRING || !sympy_is_name(name->text) || is_numbered(name->text) ||
            !is_numbered(name->key) || strmap_find(&taken, name->text))
            continue;
        strmap_put(reader->temporary, &taken, name->text, 0);
        strmap_put(reader->temporary, &reader->dim_index, name->key, i);
    }
    reader->dim_names = names;
}

Str pt2_size_text(Reader *reader, Str recorded)
{
    const uint32_t *known = strmap_find(&reader->size_index, recorded);
    if (known)
        return reader->sizes.items[*known];
    Text renamed = {.arena = reader->temporary};
    for (Str rest = sympy_translate(reader->temporary, recorded); rest.size;) {
        Str token = sympy_take_token(&rest);
        const uint32_t *dim = strmap_find(&reader->dim_index, token);
        text_str(&renamed, dim ? reader->dim_names->items[*dim].text : token);
    }
    Str text = arena_str(reader->model->arena, text_view(&renamed));
    strmap_put(reader->temporary, &reader->size_index, recorded, reader->sizes.count);
    VEC_PUSH(reader->temporary, &reader->sizes, text);
    return text;
}

static DeclaredSize read_size(Reader *reader, const Json *size)
{
    const Json *variant = json_variant(&reader->json, size);
    if (json_is_wide_integer(variant))
        return (DeclaredSize){.size = -1};
    if (!str_is(variant->key, "as_expr"))
        return (DeclaredSize){.size = json_as_int(&reader->json, variant)};

    Str text = json_get(&reader->json, variant, "expr_str", JSON_STRING)->text;
    DeclaredSize declared = {-1, pt2_size_text(reader, text)};
    /* A symbol that tracing specialized is still written as an expression. */
    int64_t number;
    return str_to_int(declared.text, &number) && number >= 0 ? (DeclaredSize){.size = number}
                                                             : declared;
}

static Type read_tensor(Reader *reader, const Json *record, const Value *value)
{
    enum { LAYOUT_STRIDED = 7 };
    const JsonFile *file = &reader->json;
    const Json *sizes = json_get(file, record, "sizes", JSON_ARRAY);
    if (sizes->count > LIMIT_RANK)
        fail(file->arena->context, ERROR_LIMIT, "%s: \"%.*s\" has more than %d axes",
             reader->model->path.data, STR_ARG(value->name), LIMIT_RANK);
    DeclaredSize *declared = NEW_ARRAY(reader->model->arena, DeclaredSize, sizes->count);
    for (uint32_t i = 0; i < sizes->count; i++)
        declared[i] = read_size(reader, &sizes->items[i]);

    Type type = {.kind = TYPE_TENSOR, .rank = (int)sizes->count, .sizes = declared};
    type.dtype = pt2_dtype(json_as_int(file, json_get(file, record, "dtype", JSON_NUMBER)));
    type.device = pt2_device(file, json_get(file, record, "device", JSON_OBJECT));
    const Json *layout = json_find(record, "layout");
    type.is_sparse = layout && json_as_int(file, layout) != LAYOUT_STRIDED;
    /* Results are traced without gradients, so their flag says nothing about a run. */
    if (!value->producer)
        type.requires_grad = json_get(file, record, "requires_grad", JSON_BOOL)->truth ? YES : NO;
    return type;
}

static Type read_scalar(Reader *reader, const Json *record, DType dtype)
{
    Type type = {.kind = TYPE_SCALAR, .dtype = dtype};
    if (dtype != DTYPE_INT64)
        return type;
    DeclaredSize value = read_size(reader, record);
    if (value.size >= 0 || value.text.size) {
        type.rank = 1;
        type.sizes = arena_copy(reader->model->arena, &value, sizeof value);
    }
    return type;
}

void pt2_read_records(Scope *scope, const Json *graph)
{
    static const struct {
        const char *key;
        DType scalar;
    } tables[] = {
        {"tensor_values", DTYPE_UNKNOWN},
        {"sym_int_values", DTYPE_INT64},
        {"sym_bool_values", DTYPE_BOOL},
        {"sym_float_values", DTYPE_FLOAT64},
    };
    Reader *reader = scope->reader;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const Json *table = json_find(graph, tables[i].key);
        for (uint32_t j = 0; table && j < table->count; j++) {
            const Json *record = &table->items[j];
            const uint32_t *id = strmap_find(&scope->values, record->key);
            if (!id)
                continue;
            Value *value = model_value(reader->model, *id);
            Type type = tables[i].scalar ? read_scalar(reader, record, tables[i].scalar)
                                         : read_tensor(reader, record, value);
            value->declared = arena_copy(reader->model->arena, &type, sizeof type);
        }
    }
}
