#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 400, MOST_EXPONENT_DIGITS = 6 };

static size_t skip_digits(Str text, size_t at)
{
    while (at < text.size && char_is_digit(text.data[at]))
        at++;
    return at;
}

static size_t skip_sign(Str text, size_t at)
{
    return at + (at < text.size && (text.data[at] == '+' || text.data[at] == '-'));
}

/* Only the decimal point depends on the locale, so strtod gets "15e-1" for "1.5". */
bool number_parse_float(Str text, double *value)
{
    size_t first = skip_sign(text, 0), point = skip_digits(text, first);
    size_t fraction = point + (point < text.size && text.data[point] == '.');
    size_t end = skip_digits(text, fraction);
    if ((point == first && end == fraction) || end > MOST_DIGITS)
        return false;

    char buffer[MOST_DIGITS + 32] = "";
    if (end < text.size) {
        size_t digits = skip_sign(text, end + 1);
        if ((text.data[end] | 0x20) != 'e' || digits == text.size ||
            skip_digits(text, digits) != text.size || text.size - digits > MOST_EXPONENT_DIGITS)
            return false;
        memcpy(buffer, text.data + end + 1, text.size - end - 1);
    }
    long exponent = strtol(buffer, NULL, 10) - (long)(end - fraction);
    (void)snprintf(buffer, sizeof buffer, "%.*s%.*se%ld", (int)point, text.data,
                   (int)(end - fraction), text.data + fraction, exponent);
    *value = strtod(buffer, NULL);
    return true;
}
