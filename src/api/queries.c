#include "api/queries.h"

#include "base/file.h"
#include "base/json.h"
#include "sym/parse.h"

typedef struct {
    JsonFile file; /* One line of it. */
    Sym *sym;
    Str text;
    Expr condition; /* What `text` comes to. */
} Query;

static int64_t range_end(const JsonFile *file, const Json *end, int64_t missing)
{
    return end->kind == JSON_NULL ? missing : json_as_int(file, end);
}

/* False if its range is empty. */
static bool add_symbol(const Query *query, const Json *member)
{
    const JsonFile *file = &query->file;
    if (member->kind != JSON_ARRAY || member->count != 2)
        json_fail(file, "expected [min, max] as the range of \"%.*s\"", STR_ARG(member->key));
    if (sym_find_symbol(query->sym, member->key) != EXPR_UNKNOWN)
        json_fail(file, "the symbol \"%.*s\" is given twice", STR_ARG(member->key));
    Interval range = {range_end(file, &member->items[0], INT64_MIN),
                      range_end(file, &member->items[1], INT64_MAX)};
    bool has_values = range.min <= range.max;
    sym_add_symbol(query->sym, SYMBOL_INPUT, member->key, has_values ? range : INTERVAL_ANY);
    return has_values;
}

static void parse_text(void *argument)
{
    Query *query = argument;
    query->condition = expr_parse(query->sym, query->text, NULL, NULL);
}

static Expr condition_of(Query *query, const Json *value)
{
    Context *context = sym_context(query->sym);
    query->text = json_as(&query->file, value, JSON_STRING)->text;
    if (attempt(context, parse_text, query) != ERROR_NONE) {
        error_prepend(context, "%.*s: ", STR_ARG(query->file.source.name));
        fail_again(context);
    }
    return query->condition;
}

static bool skips_nothing(Str parent, Str key)
{
    (void)parent;
    (void)key;
    return false;
}

static Answer answer_line(Arena *arena, Source line)
{
    Query query = {.file = {arena, line, skips_nothing}, .sym = sym_new(arena)};
    const JsonFile *file = &query.file;
    const Json *object = json_parse(file);
    const Json *symbols = json_get(file, object, "symbols", JSON_OBJECT);
    const Json *facts = json_find(object, "assume");
    bool is_possible = true;
    for (size_t i = 0; i < symbols->count; i++)
        is_possible &= add_symbol(&query, &symbols->items[i]);
    for (size_t i = 0; facts && i < json_as(file, facts, JSON_ARRAY)->count; i++)
        is_possible &= sym_assume_as_written(query.sym, condition_of(&query, &facts->items[i]));
    Expr condition = condition_of(&query, json_get(file, object, "query", JSON_STRING));
    sym_assume(query.sym, expr_is_defined(query.sym, condition));
    return (Answer){is_possible ? sym_prove(query.sym, condition) : PROOF_UNKNOWN, !is_possible};
}

Answers queries_answer(Arena *arena, const char *path)
{
    Context *context = arena->context;
    Str rest = file_read(arena, path);
    Cleanup cleanup;
    Arena line_arena;
    arena_init_guarded(&line_arena, context, &cleanup);

    Answers answers = {0};
    if (str_starts_with(rest, STR("\xEF\xBB\xBF")))
        rest = str_slice(rest, 3, rest.size);
    for (size_t number = 1; rest.size; number++) {
        size_t end = str_find(rest, '\n');
        Str text = str_trim(str_slice(rest, 0, end));
        rest = str_slice(rest, end + 1, rest.size);
        if (text.size == 0)
            continue;
        ArenaMark mark = arena_mark(&line_arena);
        Source line = {arena_format(&line_arena, "%s, line %zu", path, number), text};
        VEC_PUSH(arena, &answers, answer_line(&line_arena, line));
        arena_release(&line_arena, mark);
    }
    cleanup_pop(context);
    return answers;
}
