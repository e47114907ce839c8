/* Runs the stages on a copy of the model, and checks their result by analysing it again. */
#include "formats/onnx/generalize/axes/follow.h"
#include "formats/onnx/generalize/batch/rows.h"
#include "formats/onnx/generalize/inputs.h"
#include "formats/onnx/generalize/pad.h"
#include "formats/onnx/onnx.h"
#include "sym/facts.h"
#include "sym/print.h"

#include <inttypes.h>

enum { OLDEST_OPSET = 7 }; /* Before it, operators broadcast by other rules. */

typedef struct {
    Job job;
    const FreeInputs *inputs;
} Plan;

typedef enum { PIN_ALL, PIN_BATCH, PIN_NONE } Pins;

/* The batch's stage makes its own symbol, so until then the batch is a number and has none. */
static const InputOption *types_with_batch_of(const Plan *plan, int64_t count, Str name)
{
    Arena *arena = plan->job.arena;
    InputOption *options =
        arena_copy(arena, plan->inputs->types.items, plan->inputs->types.count * sizeof *options);
    for (uint32_t i = 0; i < plan->inputs->types.count; i++) {
        Type *type = arena_copy(arena, options[i].type, sizeof *type);
        DeclaredSize *sizes = arena_copy(arena, type->sizes, (size_t)type->rank * sizeof *sizes);
        for (int axis = 0; axis < type->rank; axis++)
            if (str_equal(sizes[axis].text, name))
                sizes[axis] = (DeclaredSize){.size = count};
        type->sizes = sizes;
        options[i].type = type;
    }
    return options;
}

static InferOptions *options_with(const Plan *plan, Pins pins)
{
    const Job *job = &plan->job;
    DimOption *dims = NEW_ARRAY(job->arena, DimOption, job->axes.count);
    size_t count = 0;
    const InputOption *types = plan->inputs->types.items;
    for (const FreeAxis *axis = job->axes.items; axis && axis < job->axes.items + job->axes.count;
         axis++)
        if (axis->is_batch && (axis->stays || pins != PIN_NONE))
            types = types_with_batch_of(plan, axis->example, axis->name);
        else if (axis->stays || pins == PIN_ALL)
            dims[count++] = (DimOption){axis->name, {axis->example, axis->example}};
        else if (pins != PIN_NONE)
            dims[count++] = (DimOption){axis->name, {1, INT64_MAX}};
    InferOptions *options = NEW(job->arena, InferOptions);
    *options =
        (InferOptions){types, dims, .input_count = plan->inputs->types.count, .dim_count = count,
                       .freeze_initializers = job->request->options->freeze_initializers};
    return options;
}

static void find_label(const Job *job, const Block *block, Str label, bool *is_found)
{
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        *is_found |= str_equal(node_label(job->model, node), label);
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                find_label(job, node_block_at(node, j), label, is_found);
    }
}

/* A function may be called with the batch at different places, so each call gets its own body. */
static void prepare(Plan *plan)
{
    Job *job = &plan->job;
    Block *graph = job->model->graph;
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        for (uint32_t j = 0; j < plan->inputs->types.count; j++) {
            Value *input = model_value(job->model, graph->inputs.items[i]);
            if (str_equal(input->name, plan->inputs->types.items[j].name))
                input->declared = plan->inputs->types.items[j].type;
        }
    Rewrite *rewrite =
        rewrite_begin(job->model, &onnx_editor, job->dialect, options_with(plan, PIN_ALL));
    if (onnx_opset(rewrite) < OLDEST_OPSET)
        job_refuse(job, NULL,
                   "has an operator set older than %d; onnx.version_converter can raise that",
                   OLDEST_OPSET);
    if (job->model->functions.count) {
        job_note_change(job, NULL, "now has its functions inlined");
        inline_functions(rewrite);
    }
    job_end_stage(rewrite);
    job->original_value_count = job->model->values.count;
    for (size_t i = 0; i < job->request->decision_count; i++) {
        bool is_found = false;
        find_label(job, graph, job->request->decisions[i].node, &is_found);
        if (!is_found)
            fail(job->arena->context, ERROR_USAGE, "%s: no node is called \"%.*s\"",
                 job->model->path.data, STR_ARG(job->request->decisions[i].node));
    }
}

static void check_expectation(Job *job, const Analysis *analysis, const Expectation *expected)
{
    const Abstract *known = analysis->values[expected->id];
    if (!known || known->kind != ABSTRACT_TENSOR || !shape_has_rank(known->shape))
        return;
    bool agrees = known->shape.rank == expected->rank;
    for (int axis = 0; agrees && axis < expected->rank; axis++) {
        int64_t size = job_evaluate(job, analysis->sym, known->shape.sizes[axis], expected->batch);
        agrees = size < 0 || expected->sizes[axis] < 0 || size == expected->sizes[axis];
    }
    if (!agrees && !job_is_refused(job))
        job_refuse(job, model_value(job->model, expected->id)->producer,
                   "would give %s, which is not what its inputs call for",
                   job_shape_text(job, analysis->sym, known->shape));
}

/* A node may need something of a free size that the example, or another batch, does not meet. */
static void check_conditions(Job *job, const Analysis *analysis)
{
    int64_t batches[] = {0, 1, 2, 3, 1000};
    for (uint32_t i = 0; i < analysis->checks.count; i++) {
        const Condition *check = &analysis->checks.items[i];
        for (size_t j = 0; j < COUNT_OF(batches); j++)
            if (job_evaluate(job, analysis->sym, check->holds, batches[j]) == 0)
                job_refuse(job, check->node, "needs %s",
                           condition_text(analysis->sym, check->holds).data);
    }
    for (uint32_t i = 0; i < job->axes.count && !job_is_refused(job); i++) {
        const FreeAxis *axis = &job->axes.items[i];
        Expr symbol = sym_find_symbol(analysis->sym, axis->name);
        if (axis->stays || (axis->is_batch && !job->batch) ||
            size_number(analysis->sym, sym_simplify(analysis->sym, symbol)) < 0)
            continue;
        const Condition *cause = NULL;
        for (uint32_t j = 0; j < analysis->requires.count && !cause; j++)
            if (expr_substitute(analysis->sym, analysis->requires.items[j].holds, &symbol,
                                &(Expr){EXPR_ZERO}, 1) != analysis->requires.items[j].holds)
        cause = &analysis->requires.items[j];
        job_refuse(job, cause ? cause->node : NULL, "allows %.*s no other size than %" PRId64,
                   STR_ARG(axis->name), axis->example);
    }
}

static void verify(Job *job, const InferOptions *options)
{
    verify_model(job->model);
    const Analysis *analysis = analyze(job->arena, job->model, job->dialect, options);
    check_conditions(job, analysis);
    for (uint32_t i = 0; i < job->expectations.count; i++)
        check_expectation(job, analysis, &job->expectations.items[i]);
    job->result->analysis = analysis;
}

static void run_stages(void *argument)
{
    Plan *plan = argument;
    Job *job = &plan->job;
    bool frees_others = false;
    const FreeAxis *batch = NULL;
    for (uint32_t i = 0; i < job->axes.count; i++) {
        const FreeAxis *axis = &job->axes.items[i];
        if (axis->stays)
            continue;
        frees_others |= !axis->is_batch;
        batch = axis->is_batch ? axis : batch;
        if (axis->example < (axis->is_batch ? 1 : 2))
            job_refuse(job, NULL,
                       "has %.*s at %" PRId64 ", so nothing shows which constants depend on it",
                       STR_ARG(axis->name), axis->example);
    }
    prepare(plan);
    if (frees_others && !job_is_refused(job))
        free_other_axes(job, options_with(plan, PIN_ALL), options_with(plan, PIN_BATCH));
    if (batch && !job_is_refused(job)) {
        InferOptions *options = options_with(plan, PIN_BATCH);
        /* The batch's stage may change the rank of values that the other one expected. */
        if (frees_others) {
            verify(job, options);
            job->expectations.count = 0;
        }
        job->batch = batch;
        options->separates_axes = true;
        if (!job_is_refused(job))
            free_batch(job, options, plan->inputs->batch_axes);
    }
    InferOptions *options = options_with(plan, PIN_NONE);
    options->finds_doubts = true;
    if (!job_is_refused(job))
        verify(job, options);
    if (!job_is_refused(job) && job->request->padding != PADDING_NONE) {
        pad_to_accepted_sizes(job, options);
        job->expectations.count = 0;
        if (!job_is_refused(job))
            verify(job, options);
    }
}

/* The model ran at the example's sizes, so a conflict comes from freeing them. */
static Generalization *try_freeing(Job start, const Model *model, const FreeInputs *inputs)
{
    Plan *plan = NEW(start.arena, Plan);
    *plan = (Plan){start, inputs};
    Job *job = &plan->job;
    Context *context = job->arena->context;
    job->model = model_copy(job->arena, model);
    job->result = NEW(job->arena, Generalization);
    ErrorKind error = attempt(context, run_stages, plan);
    if (error != ERROR_NONE && error != ERROR_CONFLICT)
        fail_again(context);
    Str message = str_of(context->message);
    if (error == ERROR_CONFLICT && !job_is_refused(job)) {
        if (str_take_prefix(&message, model->path.data))
            str_take_prefix(&message, ": ");
        job_refuse(job, NULL, "would not run: %.*s", (int)str_find(message, '\n'), message.data);
    }
    if (job_is_refused(job))
        *job->result = (Generalization){.findings = job->result->findings};
    return job->result;
}

static bool can_free(Job start, const Model *model, const FreeInputs *inputs)
{
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, start.arena->context, &cleanup);
    start.arena = &arena;
    bool can = try_freeing(start, model, inputs)->analysis;
    cleanup_pop(arena.context);
    return can;
}

/* Adds one axis after another, and keeps each with which the model is not refused. */
static NameVec find_freeable(Job start, const Model *model, const FreeInputs *inputs)
{
    NameVec names = {0};
    FreeAxis *axes = start.axes.items =
        arena_copy(start.arena, start.axes.items, start.axes.count * sizeof *axes);
    for (uint32_t i = 0; i < start.axes.count; i++)
        axes[i].stays = true;
    for (uint32_t i = 0; i < start.axes.count && names.count + 1 < start.axes.count; i++) {
        axes[i].stays = false;
        axes[i].stays = !can_free(start, model, inputs);
        if (!axes[i].stays)
            VEC_PUSH(start.arena, &names, axes[i].name);
    }
    return names;
}

Generalization *onnx_generalize(Arena *arena, const Model *model, const Dialect *dialect,
                                const GeneralizeRequest *request)
{
    if (request->options->dim_count || request->options->assumption_count)
        fail(arena->context, ERROR_USAGE,
             "generalize frees sizes, and takes no limits or assumptions on them");
    InferOptions plain = {.freeze_initializers = request->options->freeze_initializers,
                          .shapes_only = true};
    FreeInputs inputs = find_free_inputs(arena, analyze(arena, model, dialect, &plain), request);
    Job start = {arena, .dialect = dialect, .request = request, .axes = inputs.axes};
    Generalization *result = try_freeing(start, model, &inputs);
    for (uint32_t i = 0; i < inputs.axes.count; i++)
        VEC_PUSH(arena, &result->wanted, inputs.axes.items[i].name);
    result->freed = result->analysis ? result->wanted : find_freeable(start, model, &inputs);
    result->left = inputs.left;
    if (result->analysis)
        result->promise = promise_find(arena, result->analysis);
    return result;
}
