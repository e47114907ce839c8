/* The graph passes, on the pass manager. */
#include "api/formats.h"
#include "api/passes.h"
#include "passes/passes.h"
#include "report/census.h"

enum { MOST_ROUNDS = 8 }; /* Real models settle in two or three. */

typedef struct {
    shapec_graph_pass about;
    void (*run)(Rewrite *rewrite);
} GraphPass;

static const GraphPass graph_passes[] = {
    {{"inline-functions", "Replace calls by the function's body", false}, inline_functions},
    {{"resolve-inputs", "Turn absent and pinned inputs into constants", true}, resolve_inputs},
    {{"prune-branches", "Replace a decided If by its branch", true}, prune_branches},
    {{"remove-no-ops", "Remove nodes that only pass a value on", true}, remove_no_ops},
    {{"fold-sizes", "Fold constant sizes, and share equal ones", true}, fold_sizes},
    {{"simplify-reshapes", "Make targets constant, and merge chains", true}, simplify_reshapes},
    {{"rebuild-sizes", "Compute the other sizes in fewer nodes", true}, rebuild_sizes},
    {{"merge-duplicates", "Merge equal nodes and small constants", true}, merge_duplicates},
    {{"remove-dead", "Remove unused nodes, weights and functions", true}, remove_dead},
};

const shapec_graph_pass *shapec_graph_pass_at(size_t index)
{
    return index < COUNT_OF(graph_passes) ? &graph_passes[index].about : NULL;
}

typedef struct {
    void (*run)(Rewrite *rewrite);
    Rewrite *rewrite;
} Job;

static void do_job(void *argument)
{
    const Job *job = argument;
    job->run(job->rewrite);
}

/* A caller's own pass may call one of these, so a failure must not unwind past it. */
static shapec_status run_job(void (*run)(Rewrite *rewrite), shapec_pass_state *state)
{
    Job job = {run, state->object};
    Context *context = job.rewrite->arena->context;
    state->error = context->message;
    return (shapec_status)attempt(context, do_job, &job);
}

static shapec_status run_graph_pass(void *pass, shapec_pass_state *state)
{
    Rewrite *rewrite = state->object;
    rewrite->changed = false;
    shapec_status status = run_job(((const GraphPass *)pass)->run, state);
    state->changed = rewrite->changed;
    return status;
}

static void verify(Rewrite *rewrite)
{
    verify_model(rewrite->model);
}

static shapec_status check_graph(void *user, shapec_pass_state *state)
{
    (void)user;
    return state->changed ? run_job(verify, state) : SHAPEC_OK;
}

static const GraphPass *find_graph_pass(shapec_context *context, const char *name)
{
    Str wanted = api_text(context, name, "a pass's name");
    for (size_t i = 0; i < COUNT_OF(graph_passes); i++)
        if (str_is(wanted, graph_passes[i].about.name))
            return &graph_passes[i];
    error_begin(&context->base, ERROR_USAGE);
    error_append(&context->base, "no pass is called \"%.*s\"\n  the passes are", STR_ARG(wanted));
    for (size_t i = 0; i < COUNT_OF(graph_passes); i++)
        error_append(&context->base, "%s %s", i ? "," : "", graph_passes[i].about.name);
    fail_again(&context->base);
}

static void fill_graph_passes(shapec_passes *passes, const char *const *names, size_t count)
{
    passes->is_for_graphs = true;
    passes->rounds = MOST_ROUNDS;
    passes->check = check_graph;
    for (size_t i = 0; i < (names ? count : COUNT_OF(graph_passes)); i++) {
        const GraphPass *pass =
            names ? find_graph_pass(passes->handle.context, names[i]) : &graph_passes[i];
        if (names || pass->about.is_default)
            passes_add(passes, &(shapec_pass){pass->about.name, run_graph_pass, (void *)pass});
    }

    /* Inlining analyses the graph again, so nothing that imposes a condition may be gone yet. */
    const char *all[COUNT_OF(graph_passes)];
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i] = graph_passes[i].about.name;
    passes_order(passes, all, 1, all + 1, COUNT_OF(all) - 1);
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

void api_specialize(shapec_analysis *analysis, const shapec_model *model,
                    const InferOptions *options, shapec_passes *passes)
{
    Arena *arena = &analysis->handle.arena;
    const Format *format = model->format;
    if (!format->editor)
        fail(arena->context, ERROR_USAGE, "%s: shapec reads %s files but cannot specialize them",
             model->model->path.data, format->title);
    shapec_passes defaults = {.handle.context = analysis->handle.context};
    Cleanup cleanup;
    arena_init_guarded(&defaults.handle.arena, arena->context, &cleanup);
    if (!passes)
        fill_graph_passes(passes = &defaults, NULL, 0);
    passes_validate(passes);

    /* Reading the bytes again is the cheapest deep copy. */
    Model *copy = format->read(arena, model->model->path, model->model->source);
    analysis->format = format;
    analysis->dialect = format->dialect(arena, api_registry(analysis->handle.context));
    Rewrite *rewrite = rewrite_begin(copy, format->editor, &analysis->dialect, options);
    void *object = rewrite;
    passes_run(passes, &object);
    api_adopt_analysis(analysis, rewrite_finish(rewrite));
    cleanup_pop(arena->context);
}

shapec_status shapec_specialize(const shapec_model *model, const shapec_options *options,
                                shapec_passes *passes, shapec_analysis **specialized)
{
    *specialized = NULL;
    API_BEGIN(model->handle.context);
    shapec_analysis *result = API_NEW(shapec_analysis);
    InferOptions infer = api_infer_options(options);
    api_specialize(result, model, &infer, passes);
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
