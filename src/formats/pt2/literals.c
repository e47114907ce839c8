#include "formats/pt2/reader.h"

static const Literal IGNORED = {.kind = LITERAL_OTHER};

static Literal integer(int64_t value)
{
    return (Literal){.kind = LITERAL_INT, .integer = value};
}

/* The archive counts from 1, and in an order of its own. */
static Literal renumbered(int64_t number, const int *numbers, size_t count)
{
    return number >= 1 && (uint64_t)number <= count ? integer(numbers[number - 1]) : IGNORED;
}

static Literal read_enumeration(const JsonFile *file, const Json *variant)
{
    static const int memory_formats[] = {0, 2, 3, 1};
    static const int layouts[] = {1, 2, 4, 5, 6, 3, 0};
    if (str_is(variant->key, "as_memory_format"))
        return renumbered(json_as_int(file, variant), memory_formats, COUNT_OF(memory_formats));
    if (str_is(variant->key, "as_layout"))
        return renumbered(json_as_int(file, variant), layouts, COUNT_OF(layouts));
    if (!str_is(variant->key, "as_scalar_type"))
        return IGNORED;
    int number = dtype_to_torch(pt2_dtype(json_as_int(file, variant)));
    return number < 0 ? IGNORED : integer(number);
}

static Literal read_list(Reader *reader, const Json *list, LiteralKind kind)
{
    const JsonFile *file = &reader->json;
    Arena *arena = reader->model->arena;
    uint32_t count = json_as(file, list, JSON_ARRAY)->count;
    if (kind == LITERAL_FLOATS) {
        double *reals = NEW_ARRAY(arena, double, count);
        for (uint32_t i = 0; i < count; i++)
            reals[i] = json_as_float(file, &list->items[i]);
        return (Literal){kind, count, .reals = reals};
    }
    if (kind == LITERAL_STRINGS) {
        Str *strings = NEW_ARRAY(arena, Str, count);
        for (uint32_t i = 0; i < count; i++)
            strings[i] = arena_str(arena, json_as(file, &list->items[i], JSON_STRING)->text);
        return (Literal){kind, count, .strings = strings};
    }
    int64_t *integers = NEW_ARRAY(arena, int64_t, count);
    for (uint32_t i = 0; i < count; i++)
        integers[i] = kind == LITERAL_INTS ? json_as_int(file, &list->items[i])
                                           : json_as(file, &list->items[i], JSON_BOOL)->truth;
    return (Literal){kind, count, .integers = integers};
}

bool pt2_has_wide_integer(const Json *variant)
{
    if (variant->kind == JSON_ARRAY && str_is(variant->key, "as_ints"))
        for (uint32_t i = 0; i < variant->count; i++)
            if (json_is_wide_integer(&variant->items[i]))
                return true;
    return str_is(variant->key, "as_int") && json_is_wide_integer(variant);
}

Literal pt2_literal(Reader *reader, const Json *variant)
{
    const JsonFile *file = &reader->json;
    Str key = variant->key;
    if (pt2_has_wide_integer(variant))
        return IGNORED;
    if (str_is(key, "as_int"))
        return integer(json_as_int(file, variant));
    if (str_is(key, "as_ints"))
        return read_list(reader, variant, LITERAL_INTS);
    if (str_is(key, "as_none"))
        return (Literal){.kind = LITERAL_NONE};
    if (str_is(key, "as_bool"))
        return (Literal){.kind = LITERAL_BOOL, .integer = json_as(file, variant, JSON_BOOL)->truth};
    if (str_is(key, "as_float"))
        return (Literal){.kind = LITERAL_FLOAT, .real = json_as_float(file, variant)};
    if (str_is(key, "as_device"))
        return (Literal){.kind = LITERAL_DEVICE, .device = pt2_device(file, variant)};
    if (str_is(key, "as_string")) {
        Str string = arena_str(reader->model->arena, json_as(file, variant, JSON_STRING)->text);
        return (Literal){.kind = LITERAL_STRING, .string = string};
    }
    if (str_is(key, "as_bools"))
        return read_list(reader, variant, LITERAL_BOOLS);
    if (str_is(key, "as_floats"))
        return read_list(reader, variant, LITERAL_FLOATS);
    if (str_is(key, "as_strings"))
        return read_list(reader, variant, LITERAL_STRINGS);
    return read_enumeration(file, variant);
}
