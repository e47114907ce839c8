#include "api/formats.h"
#include "report/escape.h"
#include "report/explanation.h"
#include "report/listing.h"
#include "report/summary.h"

static bool has_default_inputs(const Model *model)
{
    for (uint32_t i = 0; i < model->graph->inputs.count; i++)
        if (model_value(model, model->graph->inputs.items[i])->constant)
            return true;
    return false;
}

typedef struct {
    const shapec_analysis *handle;
    InferOptions options;
    size_t exact_count;
} FrozenTrial;

static void count_exact_when_frozen(void *argument)
{
    FrozenTrial *trial = argument;
    shapec_context *context = trial->handle->handle.context;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, &context->base, &cleanup);
    Dialect dialect = trial->handle->format->dialect(&arena, api_registry(context));
    const Model *model = trial->handle->analysis->model;
    trial->exact_count = listing_tally(analyze(&arena, model, &dialect, &trial->options)).exact;
    cleanup_pop(&context->base);
}

/* The only sure way to know that freezing would help is to try it. */
static void hint_at_freezing(shapec_analysis *handle, Analysis *analysis, InferOptions options)
{
    if (options.freeze_initializers || options.shapes_only || !has_default_inputs(analysis->model))
        return;
    Tally tally = listing_tally(analysis);
    if (!tally.data && !tally.unknown)
        return;
    options.freeze_initializers = options.shapes_only = true;
    FrozenTrial trial = {handle, options, 0};
    Arena *arena = analysis->arena;
    if (attempt(arena->context, count_exact_when_frozen, &trial) == ERROR_MEMORY)
        fail_again(arena->context);
    if (trial.exact_count <= tally.exact)
        return;
    Str text =
        arena_format(arena,
                     "some initializers are also inputs, which a caller may replace\n"
                     "  hint: --freeze-initializers takes them as constants, and makes %s exact",
                     count_text(arena, trial.exact_count - tally.exact, "more shape").data);
    VEC_PUSH(arena, &analysis->warnings, (Warning){NULL, text});
}

void api_adopt_analysis(shapec_analysis *analysis, const Analysis *result)
{
    Arena *arena = &analysis->handle.arena;
    analysis->analysis = result;
    analysis->algebra = (shapec_algebra){analysis->handle.context, result->sym};
    for (uint32_t i = 0; i < result->warnings.count; i++) {
        Str text = escaped(arena, result->warnings.items[i].text, ESCAPE_MESSAGE);
        VEC_PUSH(arena, &analysis->warnings, arena_str(arena, text));
    }
}

void api_analyze(shapec_analysis *analysis, const Format *format, const Model *model,
                 const InferOptions *options)
{
    Arena *arena = &analysis->handle.arena;
    analysis->format = format;
    analysis->dialect = format->dialect(arena, api_registry(analysis->handle.context));
    Analysis *result = (options->shapes_only ? analyze_for_writing
                                             : analyze)(arena, model, &analysis->dialect, options);
    analysis->analysis = result;
    hint_at_freezing(analysis, result, *options);
    api_adopt_analysis(analysis, result);
}

shapec_status shapec_analyze(const shapec_model *model, const shapec_options *options,
                             shapec_analysis **analysis)
{
    *analysis = NULL;
    API_BEGIN(model->handle.context);
    shapec_analysis *result = API_NEW(shapec_analysis);
    InferOptions infer = api_infer_options(options);
    api_analyze(result, model->format, model->model, &infer);
    *analysis = result;
    return API_END();
}

void shapec_analysis_free(shapec_analysis *analysis)
{
    handle_free(analysis);
}

shapec_algebra *shapec_analysis_algebra(shapec_analysis *analysis)
{
    return &analysis->algebra;
}

size_t shapec_analysis_unknown_count(const shapec_analysis *analysis)
{
    return listing_tally(analysis->analysis).unknown;
}

const char *shapec_analysis_warning(const shapec_analysis *analysis, size_t index)
{
    return index < analysis->warnings.count ? analysis->warnings.items[index].data : NULL;
}

shapec_status shapec_analysis_view(shapec_analysis *analysis, unsigned flags, shapec_string *view)
{
    API_BEGIN(analysis->handle.context);
    View *result = api_view(analysis->handle.context, flags);
    if (result->is_json) {
        Json json = json_begin(&result->out);
        summary_write_json(&json, analysis->analysis, (ValueExtras){0});
        json_end(&json);
    } else {
        summary_write_text(result, analysis->analysis);
    }
    *view = api_string(text_view(&result->out));
    return API_END();
}

shapec_status shapec_analysis_explain(shapec_analysis *analysis, const char *name, unsigned flags,
                                      shapec_string *view)
{
    shapec_context *context = analysis->handle.context;
    API_BEGIN(context);
    ValueId id = listing_find_value(analysis->analysis->model, api_text(context, name, "the name"));
    View *result = api_view(context, flags);
    explanation_write(result, analysis->analysis, id);
    *view = api_string(text_view(&result->out));
    return API_END();
}
