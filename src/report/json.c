#include "report/json.h"

#include "report/escape.h"
#include "sym/print.h"

#include <assert.h>
#include <yajl/yajl_gen.h>

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

/* A generator that prints through a callback has no buffer to grow. */
static void *reallocate(void *arena, void *block, size_t size)
{
    assert(!block);
    (void)block;
    return allocate(arena, size);
}

static void release(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

/* yajl escapes only the controls that JSON forbids; a terminal obeys others too. */
static void print(void *user, const char *data, size_t size)
{
    Text *out = user;
    text_str(out, escaped(out->arena, (Str){data, size}, ESCAPE_JSON));
}

static void expect_success(yajl_gen_status status)
{
    assert(status == yajl_gen_status_ok);
    (void)status;
}

Json json_begin(Text *out)
{
    yajl_alloc_funcs memory = {allocate, reallocate, release, out->arena};
    Json json = {out, yajl_gen_alloc(&memory)};
    yajl_gen_config(json.generator, yajl_gen_print_callback, print, out);
    json_object(&json, NULL);
    return json;
}

void json_end(Json *json)
{
    json_object_end(json);
    text_char(json->out, '\n');
}

void json_key(Json *json, Str key)
{
    Str valid = key.size ? escaped(json->out->arena, key, ESCAPE_INVALID) : STR("");
    expect_success(yajl_gen_string(json->generator, (const unsigned char *)valid.data, valid.size));
}

static yajl_gen after_key(Json *json, const char *key)
{
    if (key)
        json_key(json, str_of(key));
    return json->generator;
}

void json_object(Json *json, const char *key)
{
    expect_success(yajl_gen_map_open(after_key(json, key)));
}

void json_object_end(Json *json)
{
    expect_success(yajl_gen_map_close(json->generator));
}

void json_array(Json *json, const char *key)
{
    expect_success(yajl_gen_array_open(after_key(json, key)));
}

void json_array_end(Json *json)
{
    expect_success(yajl_gen_array_close(json->generator));
}

void json_null(Json *json, const char *key)
{
    expect_success(yajl_gen_null(after_key(json, key)));
}

void json_bool(Json *json, const char *key, bool value)
{
    expect_success(yajl_gen_bool(after_key(json, key), value));
}

void json_int(Json *json, const char *key, int64_t value)
{
    expect_success(yajl_gen_integer(after_key(json, key), value));
}

void json_limit(Json *json, const char *key, int64_t end)
{
    if (end == INT64_MIN || end == INT64_MAX)
        json_null(json, key);
    else
        json_int(json, key, end);
}

void json_string(Json *json, const char *key, Str value)
{
    after_key(json, key);
    json_key(json, value);
}

void json_size(Json *json, const char *key, Sym *sym, Expr size)
{
    int64_t value;
    if (size == EXPR_UNKNOWN)
        json_null(json, key);
    else if (expr_as_const(sym, size, &value))
        json_int(json, key, value);
    else
        json_string(json, key, expr_text(sym, size));
}
