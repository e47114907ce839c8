/* The graph passes, on the pass manager. */
#include "api/specialize.h"

#include "api/formats.h"
#include "api/passes.h"
#include "formats/onnx/passes/table.h"
#include "passes/cut.h"
#include "report/census.h"
#include "report/listing.h"

/* Every other format's passes are among ONNX's, by name. */
#define DESCRIBE_PASS(function, kind, name, summary, use) {name, summary, (use) == PASS_SPECIALIZE},
static const shapec_graph_pass graph_passes[] = {ONNX_PASSES(DESCRIBE_PASS)};

const shapec_graph_pass *shapec_graph_pass_at(size_t index)
{
    return index < COUNT_OF(graph_passes) ? &graph_passes[index] : NULL;
}

typedef struct {
    const char *name;
    shapec_pass_state *state;
} Job;

static void do_job(void *argument)
{
    const Job *job = argument;
    job->state->changed = pass_run_named(job->state->object, job->name);
}

/* A caller's own pass may call one of these, so a failure must not unwind past it. */
static shapec_status run_graph_pass(void *name, shapec_pass_state *state)
{
    Context *context = ((Rewrite *)state->object)->arena->context;
    state->error = context->message;
    return (shapec_status)attempt(context, do_job, &(Job){name, state});
}

static const shapec_graph_pass *find_graph_pass(shapec_context *context, const char *name)
{
    Str wanted = api_text(context, name, "a pass's name");
    for (size_t i = 0; i < COUNT_OF(graph_passes); i++)
        if (str_is(wanted, graph_passes[i].name))
            return &graph_passes[i];
    error_begin(&context->base, ERROR_USAGE);
    error_append(&context->base, "no pass is called \"%.*s\"\n  the passes are", STR_ARG(wanted));
    for (size_t i = 0; i < COUNT_OF(graph_passes); i++)
        error_append(&context->base, "%s %s", i ? "," : "", graph_passes[i].name);
    fail_again(&context->base);
}

static void fill_graph_passes(shapec_passes *passes, const char *const *names, size_t count)
{
    passes->is_for_graphs = true;
    passes->manager = (PassManager){&passes->handle.arena, .rounds = MOST_ROUNDS};
    for (size_t i = 0; i < (names ? count : COUNT_OF(graph_passes)); i++) {
        const shapec_graph_pass *pass =
            names ? find_graph_pass(passes->handle.context, names[i]) : &graph_passes[i];
        if (names || pass->is_default)
            manager_add(&passes->manager,
                        &(shapec_pass){pass->name, run_graph_pass, (void *)pass->name});
    }

    /* Inlining analyses the graph again, so nothing that imposes a condition may be gone yet. */
    const char *all[COUNT_OF(graph_passes)];
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i] = graph_passes[i].name;
    manager_order(&passes->manager, all, 1, all + 1, COUNT_OF(all) - 1);
}

shapec_status shapec_graph_passes_new(shapec_context *context, const char *const *names,
                                      size_t count, shapec_passes **passes)
{
    *passes = NULL;
    API_BEGIN(context);
    shapec_passes *result = API_NEW(shapec_passes);
    fill_graph_passes(result, names, count);
    *passes = result;
    return API_END();
}

static const Dialect *begin_format(shapec_analysis *analysis, const shapec_model *model)
{
    Arena *arena = &analysis->handle.arena;
    const Format *format = analysis->format = model->format;
    if (!format->editor)
        fail(arena->context, ERROR_USAGE, "%s: shapec reads %s files but cannot specialize them",
             model->model->path.data, format->title);
    analysis->dialect = format->dialect(arena, api_registry(analysis->handle.context));
    return &analysis->dialect;
}

Rewrite *api_begin_rewrite(shapec_analysis *analysis, const shapec_model *model,
                           const InferOptions *options)
{
    const Dialect *dialect = begin_format(analysis, model);
    return rewrite_begin(model_copy(&analysis->handle.arena, model->model), model->format->editor,
                         dialect, options);
}

static ValueIdVec find_values(Arena *arena, const Model *model, const Str *names, size_t count)
{
    ValueIdVec ids = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &ids, listing_find_value(model, names[i]));
    return ids;
}

Rewrite *api_begin_cut_rewrite(shapec_analysis *analysis, const shapec_model *model,
                               const shapec_options *options)
{
    Arena *arena = &analysis->handle.arena;
    InferOptions *infer = NEW(arena, InferOptions);
    *infer = api_infer_options(options);
    if (!options || (!options->cut_inputs.count && !options->cut_outputs.count))
        return api_begin_rewrite(analysis, model, infer);
    const Dialect *dialect = begin_format(analysis, model);
    const Model *whole = model->model;
    if (!model->format->editor->has_plain_tensors)
        fail(arena->context, ERROR_USAGE, "%s: shapec cuts ONNX models, not %s files",
             whole->path.data, model->format->title);
    Cut cut = {find_values(arena, whole, options->cut_inputs.items, options->cut_inputs.count),
               find_values(arena, whole, options->cut_outputs.items, options->cut_outputs.count)};
    Model *piece = cut_model(arena, whole, dialect, cut, infer);
    return rewrite_begin(piece, model->format->editor, dialect, infer);
}

shapec_status shapec_options_add_cut(shapec_options *options, const char *name, shapec_cut_end end)
{
    API_BEGIN(options->handle.context);
    Arena *arena = &options->handle.arena;
    Str kept = arena_str(arena, api_text(options->handle.context, name, "the name"));
    if (end == SHAPEC_CUT_INPUT)
        VEC_PUSH(arena, &options->cut_inputs, kept);
    else
        VEC_PUSH(arena, &options->cut_outputs, kept);
    return API_END();
}

void api_finish_rewrite(shapec_analysis *analysis, Rewrite *rewrite)
{
    if (rewrite->reported->fixed_axis.size)
        fail(rewrite->arena->context, ERROR_CONFLICT,
             "%s: %s\n  hint: shapec generalize frees sizes that an export fixed",
             rewrite->model->path.data, rewrite->reported->fixed_axis.data);
    api_adopt_analysis(analysis, rewrite_finish(rewrite));
}

static void run_passes(shapec_analysis *analysis, Rewrite *rewrite, shapec_passes *passes)
{
    if (passes)
        manager_run(&passes->manager, &(void *){rewrite});
    else
        passes_run_all(rewrite, PASS_SPECIALIZE, NULL);
    api_finish_rewrite(analysis, rewrite);
}

void api_specialize(shapec_analysis *analysis, const shapec_model *model,
                    const InferOptions *options, shapec_passes *passes)
{
    run_passes(analysis, api_begin_rewrite(analysis, model, options), passes);
}

shapec_status shapec_specialize(const shapec_model *model, const shapec_options *options,
                                shapec_passes *passes, shapec_analysis **specialized)
{
    *specialized = NULL;
    API_BEGIN(model->handle.context);
    shapec_analysis *result = API_NEW(shapec_analysis);
    if (passes)
        manager_validate(&passes->manager);
    run_passes(result, api_begin_cut_rewrite(result, model, options), passes);
    *specialized = result;
    return API_END();
}

shapec_status shapec_specialize_view(const shapec_model *model, shapec_analysis *specialized,
                                     unsigned flags, shapec_string *view)
{
    API_BEGIN(model->handle.context);
    View *result = api_view(model->handle.context, flags);
    census_write(result, model->model, specialized->analysis);
    *view = api_string(text_view(&result->out));
    return API_END();
}
