/* A JSON document as a tree in an arena, and checked access to it. */
#ifndef SHAPEC_BASE_JSON_H
#define SHAPEC_BASE_JSON_H

#include "base/source.h"

typedef enum {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

typedef struct Json {
    JsonKind kind;
    uint32_t count; /* Of `items`; 0 for any other kind. */
    Str key;        /* An item of an array has the array's. */
    union {
        Str text; /* Of a string or a number. */
        bool truth;
        const struct Json *items;
    };
} Json;

typedef struct {
    Arena *arena;
    Source source; /* The tree points into its text. */
    /* Members for which this is true are left out. `parent` is their object's own key. May be NULL.
     */
    bool (*skips)(Str parent, Str key);
} JsonFile;

const Json *json_parse(const JsonFile *file);
const Json *json_try_parse(const JsonFile *file); /* NULL if the text is not JSON. */

/* Fails with ERROR_MALFORMED, naming the file. */
_Noreturn void json_fail(const JsonFile *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* NULL if the member is absent or null, or if `object` is NULL or no object. */
const Json *json_find(const Json *object, const char *key);

bool json_is_wide_integer(const Json *value); /* A whole number that does not fit int64. */

/* These fail on a value of another kind. */
const Json *json_as(const JsonFile *file, const Json *value, JsonKind kind);
const Json *json_get(const JsonFile *file, const Json *object, const char *key, JsonKind kind);
const Json *json_variant(const JsonFile *file, const Json *value); /* A union's one member. */
int64_t json_as_int(const JsonFile *file, const Json *value);
double json_as_float(const JsonFile *file, const Json *value); /* Also "Infinity" and "NaN". */

#endif
