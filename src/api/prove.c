#include "api/api.h"
#include "api/queries.h"
#include "base/integer.h"
#include "report/json.h"
#include "report/view.h"
#include "sym/parse.h"

typedef struct {
    Sym *sym;
    InferOptions options;
} Names;

static Expr symbol_for(void *user, Str name)
{
    const Names *names = user;
    Expr symbol = sym_find_symbol(names->sym, name);
    if (symbol != EXPR_UNKNOWN)
        return symbol;
    Interval range = INTERVAL_ANY;
    for (size_t i = 0; i < names->options.dim_count; i++) {
        DimOption dim = names->options.dims[i];
        if (str_equal(dim.name, name))
            range =
                (Interval){int_max(range.min, dim.range.min), int_min(range.max, dim.range.max)};
    }
    if (range.min == INT64_MIN && range.max >= 0)
        range.min = 0;
    if (range.min > range.max)
        fail(sym_context(names->sym), ERROR_CONFLICT,
             "the ranges of \"%.*s\" contradict each other", STR_ARG(name));
    return sym_add_symbol(names->sym, SYMBOL_INPUT, name, range);
}

static Proof prove_text(Arena *arena, Str text, InferOptions options)
{
    Names names = {sym_new(arena), options};
    Sym *sym = names.sym;
    Expr condition = expr_parse(sym, text, symbol_for, &names);
    for (size_t i = 0; i < options.assumption_count; i++)
        if (!sym_assume(sym, expr_parse(sym, options.assumptions[i], symbol_for, &names)))
            fail(arena->context, ERROR_CONFLICT,
                 "the facts contradict each other: `%.*s` cannot hold with the ranges and the "
                 "facts before it",
                 STR_ARG(options.assumptions[i]));
    for (size_t i = 0; i < options.dim_count; i++)
        expr_parse(sym, options.dims[i].name, NULL, NULL); /* Refuses a misspelt name. */
    return sym_prove(sym, condition);
}

shapec_status shapec_prove(shapec_context *context, const char *condition,
                           const shapec_options *options, shapec_truth *truth)
{
    API_BEGIN(context);
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, &context->base, &cleanup);
    Str text = api_text(context, condition, "the condition");
    *truth = api_truth(prove_text(&arena, text, api_infer_options(options)));
    cleanup_pop(&context->base);
    return API_END();
}

static Str answer_word(Answer answer)
{
    static const char *const words[] = {
        [PROOF_UNKNOWN] = "unknown", [PROOF_TRUE] = "true", [PROOF_FALSE] = "false"};
    return str_of(words[answer.proof]);
}

static void write_json(View *view, Answers answers)
{
    Json json = json_begin(&view->out);
    json_array(&json, "answers");
    for (size_t i = 0; i < answers.count; i++)
        json_string(&json, NULL, answer_word(answers.items[i]));
    json_array_end(&json);
    json_array(&json, "contradictory");
    for (uint32_t i = 0; i < answers.count; i++)
        if (answers.items[i].is_contradictory)
            json_int(&json, NULL, i);
    json_array_end(&json);
    json_end(&json);
}

static void write_text(View *view, Answers answers)
{
    for (size_t i = 0; i < answers.count; i++) {
        view_write(view, STYLE_PLAIN, answer_word(answers.items[i]));
        if (answers.items[i].is_contradictory)
            view_write(view, STYLE_WARNING, STR(" (the facts contradict each other)"));
        view_end_line(view);
    }
}

shapec_status shapec_prove_file_view(shapec_context *context, const char *path, unsigned flags,
                                     shapec_string *view)
{
    API_BEGIN(context);
    View *out = api_view(context, flags);
    Answers answers = queries_answer(out->arena, api_text(context, path, "the path").data);
    (out->is_json ? write_json : write_text)(out, answers);
    *view = api_string(text_view(&out->out));
    return API_END();
}
