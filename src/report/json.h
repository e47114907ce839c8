/* Writes JSON into a text. Strings may hold any bytes: those that are not UTF-8 become `\xNN`.
 * Each function takes the member's key, or NULL for an item of an array or after json_key. */
#ifndef SHAPEC_REPORT_JSON_H
#define SHAPEC_REPORT_JSON_H

#include "sym/expr.h"

#include "base/text.h"

typedef struct {
    Text *out;
    struct yajl_gen_t *generator;
} Json;

Json json_begin(Text *out); /* Opens the top-level object. Its memory is the text's arena. */
void json_end(Json *json);  /* Closes it, and ends the line. */

void json_key(Json *json, Str key); /* For a key that comes from a model. */
void json_object(Json *json, const char *key);
void json_object_end(Json *json);
void json_array(Json *json, const char *key);
void json_array_end(Json *json);

void json_null(Json *json, const char *key);
void json_bool(Json *json, const char *key, bool value);
void json_int(Json *json, const char *key, int64_t value);
void json_limit(Json *json, const char *key, int64_t end); /* Of an Interval: null if open. */
void json_string(Json *json, const char *key, Str value);
/* A number, the expression's text, or null if it is unknown. */
void json_size(Json *json, const char *key, Sym *sym, Expr size);

#endif
