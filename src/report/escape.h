/* Makes a model's bytes safe to show. */
#ifndef SHAPEC_REPORT_ESCAPE_H
#define SHAPEC_REPORT_ESCAPE_H

#include "base/text.h"

/* Each replaces bytes that are not UTF-8 by `\xNN`. */
typedef enum {
    ESCAPE_INVALID,  /* Nothing else. */
    ESCAPE_CONTROLS, /* Also control characters, and those that reorder text. */
    ESCAPE_MESSAGE,  /* The same, but for a newline before an indented line. */
    ESCAPE_JSON,     /* The same characters as `\uNNNN`, inside a JSON string. */
} Escape;

/* Gives `text` itself if nothing needs to change. */
Str escaped(Arena *arena, Str text, Escape escape);
/* Terminated, and cut between two characters if `capacity` is too small. */
void escape_into(char *out, size_t capacity, Str text, Escape escape);

#endif
