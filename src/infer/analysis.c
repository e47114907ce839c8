#include "infer/analysis.h"

#include "base/integer.h"
#include "base/limits.h"
#include "infer/finish/finish.h"
#include "infer/inputs/constraints.h"
#include "infer/namesakes.h"

static Walk *walk_new(Arena *arena, const Model *model, const Dialect *dialect,
                      const InferOptions *options)
{
    Analysis *analysis = NEW(arena, Analysis);
    analysis->arena = arena;
    analysis->model = model;
    analysis->sym = sym_new(arena);
    sym_limit_to_64_bits(analysis->sym);
    if (options->forgoes_searches)
        sym_forgo_searches(analysis->sym, true);
    size_t expected = (size_t)int_min(model->values.count, USUAL_DISTINCT_NODES) / 2;
    sym_reserve(analysis->sym, expected);
    analysis->pool = pool_new(arena, analysis->sym, expected);
    analysis->block_runs = NEW_ARRAY(arena, bool, model->block_count);
    analysis->dialect = arena_copy(arena, dialect, sizeof *dialect);
    analysis->options = options_duplicate(arena, options);

    Walk *walk = analysis->walk = NEW(arena, Walk);
    *walk = (Walk){
        .analysis = analysis,
        .context = arena->context,
        .arena = arena,
        .dialect = analysis->dialect,
        .options = analysis->options,
        .values = NEW_ARRAY(arena, const Abstract *, model->values.count),
        .visits_left = (size_t)LIMIT_REVISITED_NODES + 2 * (size_t)model->values.count +
                       BLOCK_COST * (size_t)model->block_count,
    };
    return walk;
}

/* Walks the whole model, and leaves what it learnt in scope. */
static void walk_run(void *argument)
{
    Walk *walk = argument;
    walk_bind_inputs(walk);
    ledger_open(walk);
    /* What the walk learns has a scope of its own, so that its conditions can be tidied without. */
    sym_push_scope(walk->analysis->sym);
    if (!walk->options->ignores_constraints)
        walk_require_constraints(walk);
    walk_graph(walk);
    walk_settle_stretches(walk);
    if (walk->dialect->end)
        walk->dialect->end(walk->dialect, walk);
}

/* An assumption may rule out the very runs that complete, so a refusal must hold without it. */
static Walk *walk_model(Arena *arena, const Model *model, const Dialect *dialect,
                        const InferOptions *options)
{
    Context *context = arena->context;
    Walk *walk = walk_new(arena, model, dialect, options);
    ErrorKind error = attempt(context, walk_run, walk);
    if (error == ERROR_CONFLICT && walk->analysis->is_conditional && !options->is_wary) {
        Str refusal = arena_str(arena, str_of(context->message));
        InferOptions wary = *options;
        wary.is_wary = true;
        walk = walk_new(arena, model, dialect, &wary);
        error = attempt(context, walk_run, walk);
        if (error == ERROR_CONFLICT)
            fail(context, error, "%s", refusal.data);
    }
    if (error != ERROR_NONE)
        fail_again(context);
    return walk;
}

/* Only a second walk, in which labels relate nothing, shows which relations the graph forces. */
static void assume_unforced_labels(void *argument)
{
    Walk *walk = argument;
    InferOptions options = *walk->options;
    options.separates_axes = options.forgoes_searches = true;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, walk->context, &cleanup);
    walk_assume_labels(walk, walk_model(&arena, walk->analysis->model, walk->dialect, &options));
    cleanup_pop(walk->context);
}

static void assume_labels(Walk *walk)
{
    ErrorKind error = attempt(walk->context, assume_unforced_labels, walk);
    if (error == ERROR_MEMORY)
        fail_again(walk->context);
    if (error != ERROR_NONE)
        walk_assume_labels(walk, NULL);
}

/* Only a walk without the file's guards shows which of them an operator needs. */
static void blame_guards(void *argument)
{
    Walk *walk = argument;
    InferOptions options = *walk->options;
    options.ignores_constraints = true;
    options.finds_doubts = options.counts_work = false;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, walk->context, &cleanup);
    walk_blame_guards(walk, walk_model(&arena, walk->analysis->model, walk->dialect, &options));
    cleanup_pop(walk->context);
}

/* Whether the option only pins or renames the sizes of a declared type. */
static bool has_declared_type(const Model *model, const InputOption *option)
{
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        const Value *input = model_value(model, model->graph->inputs.items[i]);
        if (str_equal(input->name, option->name))
            return input->declared && input->declared->kind == TYPE_TENSOR &&
                   input->declared->rank != RANK_UNKNOWN;
    }
    return false;
}

typedef struct {
    const Analysis *narrowed;
    Arena *arena;
    const Analysis *general;
} Generalization;

/* Leaves `general` NULL if no option pins anything. */
static void analyze_without_pins(void *argument)
{
    Generalization *job = argument;
    const Analysis *narrowed = job->narrowed;
    InferOptions options = *narrowed->options;
    InputOption *inputs = NEW_ARRAY(job->arena, InputOption, options.input_count);
    options.inputs = inputs;
    options.input_count = options.dim_count = options.assumption_count = 0;
    for (size_t i = 0; i < narrowed->options->input_count; i++)
        if (!has_declared_type(narrowed->model, &narrowed->options->inputs[i]))
            inputs[options.input_count++] = narrowed->options->inputs[i];
    size_t pins = narrowed->options->dim_count + narrowed->options->assumption_count -
                  narrowed->walk->late_options.count;
    if (!pins && options.input_count == narrowed->options->input_count)
        return;
    Walk *walk = walk_model(job->arena, narrowed->model, narrowed->dialect, &options);
    walk_settle_values(walk);
    walk_name_symbols(walk, NULL);
    job->general = walk->analysis;
}

/* Pins remove some data symbols. The others keep their names, which takes a walk without pins. */
static void finish_walk(Walk *walk)
{
    const InferOptions *options = walk->options;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, walk->context, &cleanup);
    walk_settle_values(walk);
    Generalization job = {walk->analysis, &arena, NULL};
    bool needs_names = !options->shapes_only && walk_has_unnamed_symbols(walk);
    if (walk->analysis->is_narrowed && !options->avoids_assumptions &&
        (walk->late_options.count || needs_names) &&
        attempt(walk->context, analyze_without_pins, &job) == ERROR_MEMORY)
        fail_again(walk->context);
    walk_name_symbols(walk, job.general);
    walk_settle_conditions(walk, job.general);
    cleanup_pop(walk->context);
}

Analysis *analyze(Arena *arena, const Model *model, const Dialect *dialect,
                  const InferOptions *options)
{
    Arena *scratch = &arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Walk *walk = walk_model(arena, model, dialect, options);
    bool relies_on_names = !options->separates_axes && walk_has_related_labels(walk);
    walk->analysis->is_conditional |= relies_on_names;
    if (!options->shapes_only && walk_has_guards(walk) &&
        attempt(arena->context, blame_guards, walk) == ERROR_MEMORY)
        fail_again(arena->context);
    finish_walk(walk);
    if (relies_on_names && !options->shapes_only)
        assume_labels(walk);
    arena_release(scratch, mark);
    return walk->analysis;
}

static Analysis *analyze_strictly(Arena *arena, const Model *model, const Dialect *dialect,
                                  InferOptions options)
{
    options.separates_axes = options.avoids_assumptions = options.shapes_only = true;
    options.trusts_as_loader = options.forgoes_searches = true;
    return analyze(arena, model, dialect, &options);
}

const Analysis *analysis_unconditional(Arena *arena, const Analysis *analysis)
{
    if (analysis->unconditional)
        return analysis->unconditional;
    if (!analysis->is_conditional)
        return analysis;
    InferOptions options = *analysis->options;
    options.trusting = analysis;
    return analyze_strictly(arena, analysis->model, analysis->dialect, options);
}

/* It only chooses which walk comes first, so it need not know what counts as a name. */
static bool repeats_an_axis_name(const Model *model, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    StrMap seen = {0};
    bool repeats = false;
    for (uint32_t i = 0; i < model->graph->inputs.count && !repeats; i++) {
        const Type *type = model_value(model, model->graph->inputs.items[i])->declared;
        for (int axis = 0; type && axis < type->rank && !repeats; axis++) {
            Str text = type->sizes[axis].text;
            repeats = text.size && strmap_find(&seen, text);
            strmap_put(scratch, &seen, text, 0);
        }
    }
    arena_release(scratch, mark);
    return repeats;
}

typedef struct {
    Arena *arena;
    const Model *model;
    const Dialect *dialect;
    const InferOptions *options;
    Analysis *result;
} StrictTrial;

static void try_strictly(void *argument)
{
    StrictTrial *trial = argument;
    trial->result = analyze_strictly(trial->arena, trial->model, trial->dialect, *trial->options);
}

Analysis *analyze_for_writing(Arena *arena, const Model *model, const Dialect *dialect,
                              const InferOptions *options)
{
    StrictTrial strict = {arena, model, dialect, options, NULL};
    bool has_pins = options->input_count || options->dim_count || options->assumption_count;
    /* Any other error is better told by the ordinary walk, which keeps to the file's names. */
    if (dialect->has_unchecked_inputs && !has_pins &&
        repeats_an_axis_name(model, &arena->context->scratch) &&
        attempt(arena->context, try_strictly, &strict) == ERROR_MEMORY)
        fail_again(arena->context);
    if (strict.result && strict.result->has_unfounded_node)
        strict.result = NULL; /* Only the ordinary walk shows what the loader makes of the rest. */
    if (strict.result && analysis_restate(strict.result))
        return strict.result;
    Analysis *analysis = analyze(arena, model, dialect, options);
    if (analysis->is_conditional)
        analysis->unconditional = strict.result;
    return analysis;
}
