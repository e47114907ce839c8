#include "base/source.h"

enum { EXCERPT_REACH = 100 }; /* Bytes shown on each side of the caret. */

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static size_t line_start(Str text, size_t offset)
{
    while (offset > 0 && text.data[offset - 1] != '\n')
        offset--;
    return offset;
}

static size_t character_count(Str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !continues_character(text.data[i]);
    return count;
}

size_t source_line(const Source *source, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < source->text.size; i++)
        line += source->text.data[i] == '\n';
    return line;
}

bool source_looks_blank(const Source *source, size_t offset)
{
    Str rest = str_slice(source->text, offset, source->text.size);
    return str_starts_with(rest, STR("\xC2\xA0")) || str_starts_with(rest, STR("\xE2\x80\xAF")) ||
           str_starts_with(rest, STR("\xE2\x80\x8B"));
}

void source_append_excerpt(Context *context, const Source *source, size_t offset)
{
    Str text = source->text;
    offset = offset < text.size ? offset : text.size;
    size_t from = line_start(text, offset);
    if (offset - from > EXCERPT_REACH)
        from = offset - EXCERPT_REACH;
    while (from < offset && continues_character(text.data[from]))
        from++;

    error_append(context, "\n  ");
    for (size_t at = from; at < text.size && text.data[at] != '\n' && text.data[at] != '\r'; at++) {
        char byte = text.data[at];
        if (at >= offset + EXCERPT_REACH && !continues_character(byte))
            break;
        /* One column for a tab too, so that the caret lines up. */
        error_append(context, "%c", (unsigned char)byte < ' ' ? ' ' : byte);
    }
    error_append(context, "\n  %*s^", (int)character_count(str_slice(text, from, offset)), "");
    if (source_looks_blank(source, offset))
        error_append(context, "\n  note: this is a no-break or zero-width space; use a plain one");
}

void source_fail(Context *context, ErrorKind kind, const Source *source, size_t offset,
                 const char *format, ...)
{
    offset = offset < source->text.size ? offset : source->text.size;
    error_begin(context, kind);
    if (source->name.size) {
        Str before = str_slice(source->text, line_start(source->text, offset), offset);
        error_append(context, "%.*s:%zu:%zu: ", STR_ARG(source->name), source_line(source, offset),
                     character_count(before) + 1);
    }
    va_list arguments;
    va_start(arguments, format);
    error_append_list(context, format, arguments);
    va_end(arguments);
    source_append_excerpt(context, source, offset);
    fail_again(context);
}
