/* Errors in text that a person wrote: the place, the line and a caret. */
#ifndef SHAPEC_BASE_SOURCE_H
#define SHAPEC_BASE_SOURCE_H

#include "base/context.h"

typedef struct {
    Str name; /* A file's name. Empty for a one-line text such as an option. */
    Str text;
} Source;

/* Counted from 1. */
size_t source_line(const Source *source, size_t offset);

/* Adds the line that holds `offset`, and a caret, to the context's error. */
void source_append_excerpt(Context *context, const Source *source, size_t offset);

/* Fails with "name:line:column: message" and an excerpt. */
_Noreturn void source_fail(Context *context, ErrorKind kind, const Source *source, size_t offset,
                           const char *format, ...) PRINTF_LIKE(5, 6);
/* Whether a no-break or zero-width space is there, as in text that was copied from a web page. */
bool source_looks_blank(const Source *source, size_t offset);

#endif
