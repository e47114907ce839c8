/* A slice of bytes that someone else owns, usually the mapped input. */
#ifndef SHAPEC_BASE_STR_H
#define SHAPEC_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data; /* Not terminated. May be NULL when `size` is 0. */
    size_t size;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})

/* printf("%.*s", STR_ARG(name)). Long text is cut, so that a message keeps room for its cause. */
#define STR_ARG(str) (int)((str).size < 256 ? (str).size : 256), ((str).data ? (str).data : "")

/* For the few steps that run for each field or name of a file. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline Str str_of(const char *text)
{
    return (Str){text, strlen(text)};
}

static inline bool str_equal(Str a, Str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool str_is(Str str, const char *text)
{
    return str_equal(str, str_of(text));
}

static inline Str str_slice(Str str, size_t from, size_t to)
{
    return from < to ? (Str){str.data + from, to - from} : (Str){str.data, 0};
}

static inline bool str_starts_with(Str str, Str prefix)
{
    return str.size >= prefix.size && str_equal(str_slice(str, 0, prefix.size), prefix);
}

static inline bool str_ends_with(Str str, Str suffix)
{
    return str.size >= suffix.size &&
           str_equal(str_slice(str, str.size - suffix.size, str.size), suffix);
}

/* Not <ctype.h>: its answers change with the host program's locale. */
static inline bool char_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* An ASCII letter, a digit or an underscore. */
static inline bool char_is_word(char c)
{
    return char_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline char char_lowered(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Drops a prefix, if the text has it. */
bool str_take_prefix(Str *str, const char *prefix);
/* Whether the text is among those of a list that ends with NULL. */
bool str_is_among(Str str, const char *const *texts);
/* False unless all of the text is decimal digits, after an optional "-", and fits. */
bool str_to_int(Str str, int64_t *value);

/* The position of the first `byte`, or the size if there is none. */
size_t str_find(Str str, char byte);
Str str_trim(Str str);
bool str_equal_ignoring_case(Str a, Str b);
int str_compare(Str a, Str b);

#endif
