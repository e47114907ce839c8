/* A growing run of bytes in an arena: `Text text = {.arena = arena};`. */
#ifndef SHAPEC_BASE_TEXT_H
#define SHAPEC_BASE_TEXT_H

#include "base/context.h"

typedef struct {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Text;

/* Makes room for `extra` more bytes. */
void text_reserve(Text *text, size_t extra);

static inline void text_str(Text *text, Str str)
{
    if (str.size > text->capacity - text->size)
        text_reserve(text, str.size);
    if (str.size)
        memcpy(text->data + text->size, str.data, str.size);
    text->size += str.size;
}

static inline void text_add(Text *text, const char *string)
{
    text_str(text, str_of(string));
}

static inline void text_char(Text *text, char c)
{
    text_str(text, (Str){&c, 1});
}

void text_int(Text *text, int64_t value);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_format_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* What it holds so far, also terminated. Valid until the text next changes. */
Str text_view(Text *text);

/* A terminated string, like asprintf's. */
Str arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
