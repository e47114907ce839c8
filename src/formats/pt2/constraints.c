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

/* The text up to a closing byte, which is dropped. */
static Str take_until(Str *text, char end)
{
    size_t size = str_find(*text, end);
    Str taken = str_slice(*text, 0, size);
    *text = str_slice(*text, size + 1, text->size);
    return taken;
}

static void index_inputs(Constraints *constraints)
{
    Reader *reader = constraints->reader;
    for (uint32_t i = 0; i < reader->user_inputs.count; i++) {
        const Value *input = model_value(reader->model, reader->user_inputs.items[i]);
        for (int axis = 0; input->declared && axis < input->declared->rank; axis++)
            for (Str rest = input->declared->sizes[axis].text; rest.size;) {
                Str token = sympy_take_token(&rest);
                if (sympy_is_name(token))
                    strmap_put(reader->temporary, &constraints->symbols, token, 0);
            }
    }
}

/* Whether it is integer arithmetic on the input symbols alone. */
static bool is_about_inputs(Constraints *constraints, Str expression)
{
    for (Str rest = expression; rest.size;) {
        Str token = sympy_take_token(&rest);
        if (sympy_is_name(token) && !strmap_find(&constraints->symbols, token))
            return false;
    }
    return expression.size && expr_is_parsable(constraints->syntax, expression);
}

static void add_constraint(Constraints *constraints, Str expression, Interval range, Str origin)
{
    Model *model = constraints->reader->model;
    VEC_PUSH(model->arena, &model->constraints,
             (Constraint){arena_str(model->arena, expression), range, origin});
}

/* The graph itself asserts the ranges of data symbols. */
static void read_range(Constraints *constraints, const Json *range)
{
    Reader *reader = constraints->reader;
    Str size = pt2_size_text(reader, range->key);
    if (!is_about_inputs(constraints, size))
        return;
    static const char *const ends[] = {"min_val", "max_val"};
    for (size_t is_max = 0; is_max < COUNT_OF(ends); is_max++) {
        const Json *end = json_find(range, ends[is_max]);
        int64_t limit;
        /* Old archives write "no limit" as a number at or past the end of 64 bits. */
        if (!end || !str_to_int(json_as(&reader->json, end, JSON_NUMBER)->text, &limit) ||
            (is_max ? limit >= INT64_MAX - 1 : limit <= UNENFORCED_MINIMUM))
            continue;
        add_constraint(constraints, size,
                       is_max ? (Interval){INT64_MIN, limit} : (Interval){limit, INT64_MAX},
                       STR("the exported range"));
    }
}

/* After "L": the size or the integer argument that a guard reads. False for anything else. */
static bool take_size(Constraints *constraints, Str *text, DeclaredSize *size)
{
    const Value *input =
        model_value(constraints->reader->model, pt2_take_input(&constraints->arguments, text));
    const Type *type = input->declared;
    if (input->constant && input->constant->kind == LITERAL_INT) {
        *size = (DeclaredSize){.size = input->constant->integer};
        return true;
    }
    int64_t axis = 0;
    if (!type ||
        (type->kind == TYPE_TENSOR &&
         !(str_take_prefix(text, ".size()[") && str_to_int(take_until(text, ']'), &axis))) ||
        axis < 0 || axis >= type->rank)
        return false;
    *size = type->sizes[axis];
    return size->size >= 0 || size->text.size;
}

/* Python's text with each input's size as the archive declares it. Empty if that fails. */
static Str translate_guard(Constraints *constraints, Str code)
{
    Text condition = {.arena = constraints->reader->temporary};
    while (code.size) {
        Str token = sympy_take_token(&code);
        DeclaredSize size;
        if (!str_is(token, "L"))
            text_str(&condition, token);
        else if (!take_size(constraints, &code, &size))
            return (Str){0};
        else if (size.text.size)
            text_format(&condition, sympy_is_name(size.text) ? "%s" : "(%s)", size.text.data);
        else
            text_format(&condition, "(%lld)", (long long)size.size);
    }
    return text_view(&condition);
}

/* shapec knows no strides. It takes an input to be laid out as the example was. */
static bool is_about_strides(Str code)
{
    for (Str rest = code; rest.size;) {
        Str token = sympy_take_token(&rest);
        if ((str_is(token, "stride") || str_is(token, "storage_offset")) &&
            str_starts_with(rest, STR("()")))
            return true;
    }
    return false;
}

static void read_guard(Constraints *constraints, Str code)
{
    if (is_about_strides(code))
        return;
    Str condition = translate_guard(constraints, code);
    if (!is_about_inputs(constraints, condition))
        condition = STR("");
    if (strmap_find(&constraints->stated, condition))
        return;
    strmap_put(constraints->reader->temporary, &constraints->stated, condition, 0);
    add_constraint(constraints, condition, (Interval){1, 1},
                   condition.size ? STR("a guard from tracing")
                                  : STR("a guard that is not integer arithmetic"));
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
