#include "base/str.h"

/* Not <ctype.h>: its answers change with the host program's locale. */
static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static int lowered(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

size_t str_find(Str str, char byte)
{
    const char *found = str.size ? memchr(str.data, byte, str.size) : NULL;
    return found ? (size_t)(found - str.data) : str.size;
}

Str str_trim(Str str)
{
    size_t from = 0;
    size_t to = str.size;
    while (from < to && is_space(str.data[from]))
        from++;
    while (from < to && is_space(str.data[to - 1]))
        to--;
    return str_slice(str, from, to);
}

bool str_equal_ignoring_case(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (lowered(a.data[i]) != lowered(b.data[i]))
            return false;
    return true;
}

int str_compare(Str a, Str b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}
