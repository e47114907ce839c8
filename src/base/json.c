#include "base/json.h"

#include "base/limits.h"
#include "base/vec.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

typedef struct {
    const JsonFile *file;
    yajl_handle handle;
    VEC(Json) stack;              /* The open containers, each followed by its items so far. */
    uint32_t open[LIMIT_NESTING]; /* Their places in the stack. */
    int depth;
    Str key;
    int skip_below; /* While a member is being left out, its object's depth; otherwise 0. */
} Builder;

/* yajl's memory is in the arena too, so a failure may unwind through it. */
static void *parser_resize(void *arena, void *block, size_t size)
{
    size_t *old = block ? (size_t *)block - 1 : NULL;
    size_t total = size + sizeof(size_t);
    size_t *header = old ? arena_resize(arena, old, *old, total) : arena_alloc(arena, total);
    *header = total;
    return header + 1;
}

static void *parser_allocate(void *arena, size_t size)
{
    return parser_resize(arena, NULL, size);
}

static void parser_free(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

/* Only a string with escapes is outside the source. */
static Str lasting(const Builder *builder, const void *data, size_t size)
{
    Str source = builder->file->source.text, text = {data, size};
    bool is_inside = (uintptr_t)data - (uintptr_t)source.data < source.size;
    return is_inside ? text : arena_str(builder->file->arena, text);
}

static int add(Builder *builder, Json value)
{
    if (builder->skip_below) {
        if (builder->depth == builder->skip_below)
            builder->skip_below = 0;
        return true;
    }
    value.key = builder->key;
    VEC_PUSH(builder->file->arena, &builder->stack, value);
    return true;
}

static int on_null(void *builder)
{
    return add(builder, (Json){.kind = JSON_NULL});
}

static int on_bool(void *builder, int truth)
{
    return add(builder, (Json){.kind = JSON_BOOL, .truth = truth});
}

static int on_number(void *builder, const char *text, size_t size)
{
    return add(builder, (Json){.kind = JSON_NUMBER, .text = lasting(builder, text, size)});
}

static int on_string(void *user, const unsigned char *text, size_t size)
{
    Builder *builder = user;
    Str kept = builder->skip_below ? (Str){0} : lasting(builder, text, size);
    return add(builder, (Json){.kind = JSON_STRING, .text = kept});
}

static int on_key(void *user, const unsigned char *text, size_t size)
{
    Builder *builder = user;
    if (builder->skip_below)
        return true;
    builder->key = lasting(builder, text, size);
    Str parent = builder->stack.items[builder->open[builder->depth - 1]].key;
    if (builder->file->skips && builder->file->skips(parent, builder->key))
        builder->skip_below = builder->depth;
    return true;
}

static int open_container(Builder *builder, JsonKind kind)
{
    const JsonFile *file = builder->file;
    if (builder->depth == LIMIT_NESTING)
        source_fail(file->arena->context, ERROR_LIMIT, &file->source,
                    yajl_get_bytes_consumed(builder->handle) - 1,
                    "the JSON is nested more than %d deep", LIMIT_NESTING);
    builder->open[builder->depth++] = builder->stack.count;
    return add(builder, (Json){.kind = kind});
}

static int on_object(void *builder)
{
    return open_container(builder, JSON_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, JSON_ARRAY);
}

static int on_end(void *user)
{
    Builder *builder = user;
    uint32_t place = builder->open[--builder->depth];
    if (builder->skip_below)
        return on_null(builder);
    Json *container = &builder->stack.items[place];
    container->count = builder->stack.count - place - 1;
    container->items =
        arena_copy(builder->file->arena, container + 1, container->count * sizeof(Json));
    builder->stack.count = place + 1;
    builder->key = container->key;
    return true;
}

static const Json *parse(const JsonFile *file, bool must)
{
    static const yajl_callbacks callbacks = {on_null,   on_bool,   NULL,      NULL,
                                             on_number, on_string, on_object, on_key,
                                             on_end,    on_array,  on_end};
    yajl_alloc_funcs memory = {parser_allocate, parser_resize, parser_free, file->arena};
    Builder builder = {.file = file, .key = STR("the document")};
    builder.handle = yajl_alloc(&callbacks, &memory, &builder);

    Str text = file->source.text;
    yajl_status status = yajl_parse(builder.handle, (const unsigned char *)text.data, text.size);
    size_t offset = yajl_get_bytes_consumed(builder.handle);
    if (status == yajl_status_ok && yajl_complete_parse(builder.handle) == yajl_status_ok)
        return builder.stack.items;
    if (!must)
        return NULL;
    Str why = str_trim(str_of((const char *)yajl_get_error(builder.handle, false, NULL, 0)));
    why = str_trim(str_slice(why, str_find(why, ':') + 1, why.size));
    source_fail(file->arena->context, ERROR_MALFORMED, &file->source,
                offset - (offset && status != yajl_status_ok), "malformed JSON: %.*s",
                STR_ARG(why));
}

const Json *json_parse(const JsonFile *file)
{
    return parse(file, true);
}

const Json *json_try_parse(const JsonFile *file)
{
    return parse(file, false);
}

void json_fail(const JsonFile *file, const char *format, ...)
{
    Context *context = file->arena->context;
    error_begin(context, ERROR_MALFORMED);
    error_append(context, "%.*s: ", STR_ARG(file->source.name));
    va_list arguments;
    va_start(arguments, format);
    error_append_list(context, format, arguments);
    va_end(arguments);
    fail_again(context);
}

const Json *json_find(const Json *object, const char *key)
{
    Str wanted = str_of(key);
    for (uint32_t i = 0; object && object->kind == JSON_OBJECT && i < object->count; i++)
        if (str_equal(object->items[i].key, wanted) && object->items[i].kind != JSON_NULL)
            return &object->items[i];
    return NULL;
}

const Json *json_as(const JsonFile *file, const Json *value, JsonKind kind)
{
    static const char *const names[] = {"null",     "a boolean", "a number",
                                        "a string", "an array",  "an object"};
    if (value->kind != kind)
        json_fail(file, "expected %s in \"%.*s\", but found %s", names[kind], STR_ARG(value->key),
                  names[value->kind]);
    return value;
}

const Json *json_get(const JsonFile *file, const Json *object, const char *key, JsonKind kind)
{
    const Json *member = json_find(json_as(file, object, JSON_OBJECT), key);
    if (!member)
        json_fail(file, "\"%s\" is missing from \"%.*s\"", key, STR_ARG(object->key));
    return json_as(file, member, kind);
}

const Json *json_variant(const JsonFile *file, const Json *value)
{
    if (json_as(file, value, JSON_OBJECT)->count != 1)
        json_fail(file, "expected an object with one member in \"%.*s\"", STR_ARG(value->key));
    return value->items;
}

bool json_is_wide_integer(const Json *value)
{
    int64_t ignored;
    if (value->kind != JSON_NUMBER || str_to_int(value->text, &ignored))
        return false;
    for (size_t i = 1; i < value->text.size; i++)
        if (!char_is_digit(value->text.data[i]))
            return false;
    return true;
}

int64_t json_as_int(const JsonFile *file, const Json *value)
{
    Str text = json_as(file, value, JSON_NUMBER)->text;
    int64_t result;
    if (!str_to_int(text, &result))
        json_fail(file, "%.*s in \"%.*s\" is not a 64-bit integer", STR_ARG(text),
                  STR_ARG(value->key));
    return result;
}

double json_as_float(const JsonFile *file, const Json *value)
{
    Str text = value->kind == JSON_STRING ? value->text : json_as(file, value, JSON_NUMBER)->text;
    char *end;
    double result = strtod(arena_str(file->arena, text).data, &end);
    if (*end || !text.size)
        json_fail(file, "\"%.*s\" in \"%.*s\" is not a number", STR_ARG(text), STR_ARG(value->key));
    return result;
}
