#include "report/escape.h"

#include <stdio.h>

enum { LONGEST_ESCAPE = sizeof "\\uNNNN" };

/* The length of the character that starts the text, or 0 if it is not valid UTF-8. */
static size_t decode(Str text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > text.size)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Takes one character off `rest`, and gives it or its replacement, which is put in `buffer`. */
static Str next_piece(Str *rest, Escape escape, char buffer[LONGEST_ESCAPE])
{
    uint32_t code;
    size_t length = decode(*rest, &code);
    bool is_kept = length && (escape == ESCAPE_INVALID || !is_control(code) ||
                              (escape == ESCAPE_MESSAGE && str_starts_with(*rest, STR("\n  "))));
    Str piece = str_slice(*rest, 0, length ? length : 1);
    *rest = str_slice(*rest, piece.size, rest->size);
    if (is_kept)
        return piece;
    if (length > 1 || (length && escape == ESCAPE_JSON))
        (void)snprintf(buffer, LONGEST_ESCAPE, "\\u%04x", code & 0xFFFF);
    else
        (void)snprintf(buffer, LONGEST_ESCAPE, "\\x%02x", (unsigned char)piece.data[0]);
    return str_of(buffer);
}

static bool is_plain_ascii(Str text)
{
    bool is_plain = true;
    for (size_t i = 0; i < text.size; i++)
        is_plain &= (unsigned char)(text.data[i] - ' ') < 0x7F - ' ';
    return is_plain;
}

Str escaped(Arena *arena, Str text, Escape escape)
{
    if (is_plain_ascii(text))
        return text;
    Text result = {.arena = arena};
    char buffer[LONGEST_ESCAPE];
    while (text.size)
        text_str(&result, next_piece(&text, escape, buffer));
    return text_view(&result);
}

void escape_into(char *out, size_t capacity, Str text, Escape escape)
{
    size_t size = 0;
    char buffer[LONGEST_ESCAPE];
    while (text.size) {
        Str piece = next_piece(&text, escape, buffer);
        if (piece.size >= capacity - size)
            break;
        memcpy(out + size, piece.data, piece.size);
        size += piece.size;
    }
    out[size] = '\0';
}
