#include "lang/schema.h"

#include "base/limits.h"
#include "base/number.h"

static const struct {
    const char *name;
    HintKind kind;
} type_names[] = {
    {"Tensor", HINT_TENSOR},    {"int", HINT_INT},
    {"SymInt", HINT_INT},       {"bool", HINT_BOOL},
    {"SymBool", HINT_BOOL},     {"float", HINT_FLOAT},
    {"SymFloat", HINT_FLOAT},   {"Scalar", HINT_NUMBER},
    {"complex", HINT_NUMBER},   {"str", HINT_STRING},
    {"ScalarType", HINT_DTYPE}, {"Device", HINT_DEVICE},
    {"Layout", HINT_INT},       {"MemoryFormat", HINT_INT},
    {"QScheme", HINT_INT},      {"DeviceIndex", HINT_INT},
    {"NoneType", HINT_NONE},    {"Dimname", HINT_STRING},
    {"Any", HINT_ANY},          {"t", HINT_ANY},
};

/* The words that PyTorch's schemas use as defaults. */
static const struct {
    const char *name;
    Literal value;
} default_names[] = {
    {"None", {.kind = LITERAL_NONE}},
    {"False", {LITERAL_BOOL, .integer = 0}},
    {"True", {LITERAL_BOOL, .integer = 1}},
    {"Mean", {LITERAL_INT, .integer = 1}},
    {"contiguous_format", {LITERAL_INT, .integer = 0}},
    {"strided", {LITERAL_INT, .integer = 0}},
    {"long", {LITERAL_INT, .integer = 4}},
    {"float", {LITERAL_INT, .integer = 6}},
};

static _Noreturn void reject(const SchemaReader *reader, size_t position, const char *problem)
{
    source_fail(reader->context, ERROR_MALFORMED, reader->source, reader->offset + position,
                "malformed schema: %s", problem);
}

/* The next byte that matters. A backslash can only escape a quote or a line end. */
static inline char peek(SchemaReader *reader)
{
    for (; reader->position < reader->text.size; reader->position++) {
        char c = reader->text.data[reader->position];
        if ((unsigned char)c > ' ' && c != '\\')
            return c;
    }
    return '\0';
}

static inline bool accept(SchemaReader *reader, const char *text)
{
    if (peek(reader) != text[0] ||
        !str_starts_with(str_slice(reader->text, reader->position, reader->text.size),
                         str_of(text)))
        return false;
    reader->position += strlen(text);
    return true;
}

static void expect(SchemaReader *reader, const char *text, const char *problem)
{
    if (!accept(reader, text))
        reject(reader, reader->position, problem);
}

/* Letters, digits, and any of `others`. Stops before "...". */
static Str read_word(SchemaReader *reader, const char *others)
{
    peek(reader);
    size_t from = reader->position, to = from;
    for (const char *text = reader->text.data; to < reader->text.size; to++) {
        if (char_is_word(text[to]))
            continue;
        if (!text[to] || !*others || !strchr(others, text[to]) ||
            str_starts_with(str_slice(reader->text, to, reader->text.size), STR("..")))
            break;
    }
    reader->position = to;
    return (Str){reader->text.data + from, to - from};
}

bool schema_read_name(SchemaReader *reader, Op *op)
{
    op->name = read_word(reader, ".-/");
    if (accept(reader, "::")) {
        op->domain = str_is(op->name, "ai.onnx") ? STR("") : op->name;
        op->name = read_word(reader, ".-/");
    }
    if (!op->name.size)
        reject(reader, reader->position, "expected an operator's name");
    if (reader->style == STYLE_TORCH) {
        size_t dot = str_find(op->name, '.');
        op->overload = str_slice(op->name, dot + 1, op->name.size);
        op->name.size = dot;
        if (str_is(op->overload, "default"))
            op->overload.size = 0;
    }
    return accept(reader, "|");
}

/* Such as the `(a -> *)` of an alias mark. The opening bracket has been read. */
static Str read_bracketed(SchemaReader *reader)
{
    size_t from = reader->position;
    for (size_t depth = 1; depth; reader->position++) {
        char c = peek(reader);
        if (!c)
            reject(reader, from - 1, "this bracket is never closed");
        depth = depth + (c == '(') - (c == ')');
    }
    return str_slice(reader->text, from, reader->position);
}

static const Hint *read_base_type(SchemaReader *reader)
{
    if (accept(reader, "(")) {
        read_bracketed(reader);
        return hint_plain(HINT_ANY);
    }
    Str name = read_word(reader, ".");
    for (size_t i = 0; i < COUNT_OF(type_names); i++)
        if (name.size && name.data[0] == type_names[i].name[0] && str_is(name, type_names[i].name))
            return hint_plain(type_names[i].kind);
    /* PyTorch has classes and type variables. */
    if (!name.size || reader->style != STYLE_TORCH)
        reject(reader, reader->position - name.size,
               "expected a type, such as Tensor, int, float, str or int[]");
    return hint_plain(HINT_ANY);
}

/* type: name ("(" alias ")" | "?" | "[" [size] "]")* ["..."] */
static void read_type(SchemaReader *reader, Arena *arena, Formal *formal)
{
    formal->type = read_base_type(reader);
    for (int depth = 0;; depth++) {
        if (depth > LIMIT_NESTING)
            reject(reader, reader->position, "the type nests too deeply");
        if (accept(reader, "(")) {
            Str mark = read_bracketed(reader);
            formal->is_aliased = true;
            formal->is_written |= str_find(mark, '!') < mark.size;
        } else if (accept(reader, "?")) {
            formal->type = hint_of(arena, HINT_OPTIONAL, formal->type);
        } else if (accept(reader, "[")) {
            Hint *list = NEW(arena, Hint);
            *list = (Hint){.kind = HINT_LIST, .member = formal->type};
            for (char c; char_is_digit(c = peek(reader)) && list->count < LIMIT_RANK;
                 reader->position++)
                list->count = list->count * 10 + (uint32_t)(c - '0');
            expect(reader, "]", "expected `]`");
            formal->type = list;
        } else {
            break;
        }
    }
    formal->is_variadic = reader->style != STYLE_TORCH && accept(reader, "...");
    if (formal->is_variadic)
        formal->type = hint_of(arena, HINT_LIST, formal->type);
}

static Literal read_string(SchemaReader *reader, char quote)
{
    Str rest = str_slice(reader->text, reader->position + 1, reader->text.size);
    size_t size = str_find(rest, quote);
    if (size == rest.size)
        reject(reader, reader->position, "this string is never closed");
    reader->position += size + 2;
    return (Literal){LITERAL_STRING,
                     .string = {rest.data, size - (size && rest.data[size - 1] == '\\')}};
}

static Literal read_scalar(SchemaReader *reader)
{
    char first = peek(reader);
    if (first == '"' || first == '\'')
        return read_string(reader, first);
    Str word = read_word(reader, ".+-");
    for (size_t i = 0; i < COUNT_OF(default_names); i++)
        if (str_is(word, default_names[i].name))
            return default_names[i].value;
    Literal value = {.kind = LITERAL_INT};
    if (str_to_int(word, &value.integer))
        return value;
    value.kind = LITERAL_FLOAT;
    if (!number_parse_float(word, &value.real))
        reject(reader, reader->position - word.size, "expected a default value");
    return value;
}

static Literal read_default(SchemaReader *reader, Arena *arena)
{
    if (!accept(reader, "["))
        return read_scalar(reader);
    VEC(int64_t) integers = {0};
    VEC(double) reals = {0};
    LiteralKind kind = LITERAL_INTS;
    while (!accept(reader, "]")) {
        if (reals.count)
            expect(reader, ",", "expected `,` or `]`");
        Literal item = read_scalar(reader);
        if (item.kind == LITERAL_NONE || item.kind == LITERAL_STRING)
            reject(reader, reader->position - 1, "a default list may hold only numbers");
        if (item.kind != LITERAL_INT && kind != LITERAL_FLOATS)
            kind = item.kind == LITERAL_FLOAT ? LITERAL_FLOATS : LITERAL_BOOLS;
        VEC_PUSH(arena, &integers, item.integer);
        VEC_PUSH(arena, &reals, item.kind == LITERAL_FLOAT ? item.real : (double)item.integer);
    }
    if (kind == LITERAL_FLOATS)
        return (Literal){kind, reals.count, .reals = reals.items};
    return (Literal){kind, integers.count, .integers = integers.items};
}

static void add_formal(SchemaReader *reader, Arena *arena, FormalVec *formals, bool is_named)
{
    peek(reader);
    if (formals->count && VEC_LAST(formals).is_variadic && !is_named)
        reject(reader, reader->position, "only the last input or output may have `...`");
    if (formals->count == UINT8_MAX)
        reject(reader, reader->position, "there are more than 255 arguments or results");
    Formal formal = {.is_named = is_named};
    read_type(reader, arena, &formal);
    formal.name = read_word(reader, "");
    VEC_PUSH(arena, formals, formal);
}

/* argument: type name ["=" default] */
static void read_argument(SchemaReader *reader, Arena *arena, Schema *schema, bool is_named)
{
    peek(reader);
    size_t start = reader->position;
    add_formal(reader, arena, &schema->arguments, is_named);
    Formal *formal = &VEC_LAST(&schema->arguments);
    if (!formal->name.size)
        reject(reader, reader->position, "expected the argument's name");
    const Hint *type = hint_unwrapped(formal->type);
    type = hint_is_list(type) ? hint_unwrapped(type->member) : type;
    if (reader->style != STYLE_TORCH && !is_named && type->kind != HINT_TENSOR &&
        type->kind != HINT_ANY)
        reject(reader, start, "an input is a Tensor; attributes come after a `*`");
    if (accept(reader, "=")) {
        Literal fallback = read_default(reader, arena);
        formal->fallback = arena_copy(arena, &fallback, sizeof fallback);
    }
    schema->input_count += !is_named;
}

/* schema: "(" ((argument | "*" | "...") ",")* ")" "->" (result | "(" (result ",")* ")") */
Schema *schema_read(SchemaReader *reader, Arena *arena)
{
    Schema *schema = NEW(arena, Schema);
    expect(reader, "(", "expected `(` after the operator's name");
    bool is_named = false;
    for (bool is_first = true; !accept(reader, ")"); is_first = false) {
        if (!is_first)
            expect(reader, ",", "expected `,` or `)`");
        if (accept(reader, "*"))
            is_named = true;
        else if (accept(reader, "..."))
            schema->is_open = true;
        else
            read_argument(reader, arena, schema, is_named);
    }
    expect(reader, "->", "expected `->` and the results");
    if (!accept(reader, "(")) {
        add_formal(reader, arena, &schema->results, false);
    } else {
        while (!accept(reader, ")")) {
            if (schema->results.count)
                expect(reader, ",", "expected `,` or `)`");
            add_formal(reader, arena, &schema->results, false);
        }
    }
    if (peek(reader))
        reject(reader, reader->position, "expected the end; several results need brackets");
    return schema;
}
