#include "base/text.h"

#include <stdio.h>

enum { SMALLEST_TEXT = 48 };

void text_reserve(Text *text, size_t extra)
{
    if (extra <= text->capacity - text->size)
        return;
    if (extra > PTRDIFF_MAX - text->size)
        arena_fail(text->arena);
    size_t capacity = text->capacity ? 2 * text->capacity : SMALLEST_TEXT;
    if (capacity < text->size + extra)
        capacity = text->size + extra;
    text->data = arena_resize(text->arena, text->data, text->capacity, capacity);
    text->capacity = capacity;
}

void text_int(Text *text, int64_t value)
{
    char digits[20];
    size_t first = sizeof digits;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--first] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        digits[--first] = '-';
    text_str(text, (Str){digits + first, sizeof digits - first});
}

void text_format_list(Text *text, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size <= 0)
        return;
    text_reserve(text, (size_t)size + 1);
    (void)vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
    text->size += (size_t)size;
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

Str text_view(Text *text)
{
    text_reserve(text, 1);
    text->data[text->size] = '\0';
    return (Str){text->data, text->size};
}

Str arena_format(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text_view(&text);
}
