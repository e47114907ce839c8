#include "base/str.h"

#include "base/integer.h"

bool str_take_prefix(Str *str, const char *prefix)
{
    if (!str_starts_with(*str, str_of(prefix)))
        return false;
    *str = str_slice(*str, strlen(prefix), str->size);
    return true;
}

bool str_is_among(Str str, const char *const *texts)
{
    while (*texts && !str_is(str, *texts))
        texts++;
    return *texts != NULL;
}

bool str_to_int(Str str, int64_t *value)
{
    int sign = str_take_prefix(&str, "-") ? -1 : 1;
    *value = 0;
    for (size_t i = 0; i < str.size; i++)
        if (!char_is_digit(str.data[i]) || !int_mul(*value, 10, value) ||
            !int_add(*value, sign * (str.data[i] - '0'), value))
            return false;
    return str.size > 0;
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
    while (from < to && char_is_space(str.data[from]))
        from++;
    while (from < to && char_is_space(str.data[to - 1]))
        to--;
    return str_slice(str, from, to);
}

bool str_equal_ignoring_case(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (char_lowered(a.data[i]) != char_lowered(b.data[i]))
            return false;
    return true;
}

int str_compare(Str a, Str b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}
