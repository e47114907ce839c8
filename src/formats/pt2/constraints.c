/* The conditions that ExportedProgram.module() checks before it runs: ranges, and guards. */
#include "formats/pt2/arguments.h"

#include "formats/pt2/sympy.h"
#include "sym/parse.h"

enum { UNENFORCED_MINIMUM = 2 };

typedef struct {
    Reader *reader;
    Sym *syntax;
    StrMap symbols; /* Those of the inputs. */
    Arguments arguments;
    StrMap stated;
} Constraints;

/* A name, a number, or else one byte. */
static Str take_token(Str *text)
{
    size_t size = 1;
    while (char_is_word(text->data[0]) && size < text->size && char_is_word(text->data[size]))
        size++;
    Str token = str_slice(*text, 0, size);
    *text = str_slice(*text, size, text->size);
    return token;
}

/* The text up to a closing byte, which is dropped. */
static Str take_until(Str *text, char end)
{
    size_t size = str_find(*text, end);
    Str taken = str_slice(*text, 0, size);
    *text = str_slice(*text, size + 1, text->size);
    return taken;
}

static bool is_symbol(Str token)
{
    static const char *const keywords[] = {"min", "max", "abs",  "and", "or",
                                           "not", "if",  "else", NULL};
    return char_is_word(token.data[0]) && !char_is_digit(token.data[0]) &&
           !str_is_among(token, keywords);
}

static void index_inputs(Constraints *constraints)
{
    Reader *reader = constraints->reader;
    for (uint32_t i = 0; i < reader->user_inputs.count; i++) {
        const Value *input = model_value(reader->model, reader->user_inputs.items[i]);
        for (int axis = 0; input->declared && axis < input->declared->rank; axis++)
            for (Str rest = input->declared->sizes[axis].text; rest.size;) {
                Str token = take_token(&rest);
                if (is_symbol(token))
                    strmap_put(reader->temporary, &constraints->symbols, token, 0);
            }
    }
}

/* Leaves out what is not about input symbols alone, or not integer arithmetic. */
static void add_constraint(Constraints *constraints, Str condition, Str origin)
{
    Reader *reader = constraints->reader;
    for (Str rest = condition; rest.size;) {
        Str token = take_token(&rest);
        if (is_symbol(token) && !strmap_find(&constraints->symbols, token))
            return;
    }
    if (strmap_find(&constraints->stated, condition) ||
        !expr_is_parsable(constraints->syntax, condition))
        return;
    strmap_put(reader->temporary, &constraints->stated, condition, 0);
    Arena *arena = reader->model->arena;
    VEC_PUSH(arena, &reader->model->constraints, (Constraint){arena_str(arena, condition), origin});
}

static void read_range(Constraints *constraints, const Json *range)
{
    Reader *reader = constraints->reader;
    Str size = sympy_translate(reader->temporary, range->key);
    static const char *const ends[] = {"min_val", "max_val"};
    for (size_t is_max = 0; size.size && is_max < COUNT_OF(ends); is_max++) {
        const Json *end = json_find(range, ends[is_max]);
        int64_t limit;
        /* Old archives write "no limit" as a number at or past the end of 64 bits. */
        if (!end || !str_to_int(json_as(&reader->json, end, JSON_NUMBER)->text, &limit) ||
            (is_max ? limit >= INT64_MAX - 1 : limit <= UNENFORCED_MINIMUM))
            continue;
        Str condition = arena_format(reader->temporary, "%s %s %lld", size.data,
                                     is_max ? "<=" : ">=", (long long)limit);
        add_constraint(constraints, condition, STR("range_constraints"));
    }
}

/* After "L": the size or integer argument that a guard reads. NULL for anything else. */
static const DeclaredSize *take_size(Constraints *constraints, Str *text)
{
    ValueId input = pt2_take_input(&constraints->arguments, text);
    const Type *type = input ? model_value(constraints->reader->model, input)->declared : NULL;
    int64_t axis = 0;
    if (!type || (type->kind == TYPE_TENSOR &&
                  !(str_take_prefix(text, ".size()[") && str_to_int(take_until(text, ']'), &axis))))
        return NULL;
    return axis >= 0 && axis < type->rank ? &type->sizes[axis] : NULL;
}

static void read_guard(Constraints *constraints, Str code)
{
    Text condition = {.arena = constraints->reader->temporary};
    while (code.size) {
        Str token = take_token(&code);
        if (!str_is(token, "L")) {
            text_str(&condition, token);
            continue;
        }
        const DeclaredSize *size = take_size(constraints, &code);
        if (!size)
            return;
        text_char(&condition, '(');
        if (size->size >= 0)
            text_int(&condition, size->size);
        text_str(&condition, size->text);
        text_char(&condition, ')');
    }
    add_constraint(constraints, text_view(&condition), STR("guards_code"));
}

void pt2_read_constraints(Reader *reader, const Json *program)
{
    Constraints constraints = {.reader = reader, .syntax = sym_new(reader->temporary)};
    index_inputs(&constraints);
    const Json *ranges = json_find(program, "range_constraints");
    for (uint32_t i = 0; ranges && i < ranges->count; i++)
        read_range(&constraints, &ranges->items[i]);
    const Json *guards = json_find(program, "guards_code");
    if (guards && guards->count)
        constraints.arguments = pt2_read_arguments(reader, json_find(program, "graph_module"));
    for (uint32_t i = 0; guards && i < guards->count; i++)
        read_guard(&constraints, json_as(&reader->json, &guards->items[i], JSON_STRING)->text);
}
