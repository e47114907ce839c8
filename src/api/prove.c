#include "api/api.h"
#include "api/queries.h"
#include "base/integer.h"
#include "report/json.h"
#include "report/view.h"
#include "sym/parse.h"

#include <inttypes.h>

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

/* Reads the condition, and gives `sym` its symbols and facts. */
static Expr pose(Sym *sym, Str text, InferOptions options)
{
    Names names = {sym, options};
    Expr condition = expr_parse(sym, text, symbol_for, &names);
    for (size_t i = 0; i < options.assumption_count; i++)
        if (!sym_assume_as_written(sym,
                                   expr_parse(sym, options.assumptions[i], symbol_for, &names)))
            fail(sym_context(sym), ERROR_CONFLICT,
                 "the facts contradict each other: `%.*s` cannot hold with the ranges and the "
                 "facts before it",
                 STR_ARG(options.assumptions[i]));
    for (size_t i = 0; i < options.dim_count; i++)
        expr_parse(sym, options.dims[i].name, NULL, NULL); /* Refuses a misspelt name. */
    sym_assume(sym, expr_is_defined(sym, condition));
    return condition;
}

shapec_status shapec_prove(shapec_context *context, const char *condition,
                           const shapec_options *options, shapec_truth *truth)
{
    API_BEGIN(context);
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, &context->base, &cleanup);
    Str text = api_text(context, condition, "the condition");
    Sym *sym = sym_new(&arena);
    *truth = api_truth(sym_prove(sym, pose(sym, text, api_infer_options(options))));
    cleanup_pop(&context->base);
    return API_END();
}

static Str proof_word(Proof proof)
{
    static const char *const words[] = {
        [PROOF_UNKNOWN] = "unknown", [PROOF_TRUE] = "true", [PROOF_FALSE] = "false"};
    return str_of(words[proof]);
}

typedef struct {
    Sym *sym;
    Proof proof;
    /* Sizes at which the condition is true, and then false. One not found has no symbols. */
    Example sides[2];
} Finding;

static Str side_word(size_t side)
{
    return proof_word(side ? PROOF_FALSE : PROOF_TRUE);
}

static void write_finding_json(View *view, const Finding *finding)
{
    Json json = json_begin(&view->out);
    json_array(&json, "answers");
    json_string(&json, NULL, proof_word(finding->proof));
    json_array_end(&json);
    json_object(&json, "examples");
    for (size_t side = 0; side < 2; side++) {
        Example example = finding->sides[side];
        if (!example.symbols.count)
            continue;
        json_object(&json, side_word(side).data);
        for (uint32_t i = 0; i < example.symbols.count; i++) {
            json_key(&json, sym_symbol(finding->sym, example.symbols.items[i])->name);
            json_int(&json, NULL, example.sizes[example.symbols.items[i]]);
        }
        json_object_end(&json);
    }
    json_object_end(&json);
    json_end(&json);
}

static void write_finding_text(View *view, const Finding *finding)
{
    view_write(view, STYLE_PLAIN, proof_word(finding->proof));
    view_end_line(view);
    for (size_t side = 0; side < 2; side++) {
        Example example = finding->sides[side];
        if (!example.symbols.count)
            continue;
        view_format(view, STYLE_PLAIN, "  %s at ", side_word(side).data);
        for (uint32_t i = 0; i < example.symbols.count; i++) {
            SymbolId id = example.symbols.items[i];
            view_format(view, STYLE_PLAIN, "%s%.*s=%" PRId64, i ? ", " : "",
                        STR_ARG(sym_symbol(finding->sym, id)->name), example.sizes[id]);
        }
        view_end_line(view);
    }
}

shapec_status shapec_prove_view(shapec_context *context, const char *condition,
                                const shapec_options *options, unsigned flags, shapec_string *view)
{
    API_BEGIN(context);
    View *out = api_view(context, flags);
    Sym *sym = sym_new(out->arena);
    Expr claim =
        pose(sym, api_text(context, condition, "the condition"), api_infer_options(options));
    Finding finding = {.sym = sym, .proof = sym_prove(sym, claim)};
    for (size_t side = 0; side < 2 && finding.proof == PROOF_UNKNOWN; side++)
        if (!sym_find_example(sym, side ? expr_not(sym, claim) : claim, out->arena,
                              &finding.sides[side]))
            finding.sides[side] = (Example){0};
    (out->is_json ? write_finding_json : write_finding_text)(out, &finding);
    *view = api_string(text_view(&out->out));
    return API_END();
}

static void write_json(View *view, Answers answers)
{
    Json json = json_begin(&view->out);
    json_array(&json, "answers");
    for (size_t i = 0; i < answers.count; i++)
        json_string(&json, NULL, proof_word(answers.items[i].proof));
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
        view_write(view, STYLE_PLAIN, proof_word(answers.items[i].proof));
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
