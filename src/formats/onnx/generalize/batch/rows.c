/* The stage that frees the batch: link the values, place the batch in each, and edit. */
#include "formats/onnx/generalize/batch/rows.h"

#include "infer/value/merge.h"

typedef struct {
    Rows *rows;
    bool *is_done; /* By the output of a reshape. */
    bool has_advanced;
} Placer;

static void visit_nodes(const Rows *rows, const Block *block,
                        void (*visit)(void *user, const Node *node), void *user)
{
    for (uint32_t i = 0; rows->rewrite->analysis->block_runs[block->id] && i < block->nodes.count;
         i++) {
        const Node *node = block->nodes.items[i];
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                visit_nodes(rows, node_block_at(node, j), visit, user);
        visit(user, node);
    }
}

static void place_at(void *user, const Node *node)
{
    Placer *placer = user;
    Rows *rows = placer->rows;
    follow_batch_size(rows, node);
    if (node_only_reshapes(node) && node->outputs[0] != NO_VALUE &&
        rows->values[node->inputs[0]].is_placed && !placer->is_done[node->outputs[0]]) {
        placer->has_advanced = placer->is_done[node->outputs[0]] = true;
        place_after_reshape(rows, node);
    }
}

static void place_in_input(Rows *rows, ValueId id, int axis)
{
    const RowValue *input = &rows->values[id];
    Place place = {axis, exact_quotient(rows->sym, input->shape.sizes[axis],
                                        expr_const(rows->sym, rows->count))};
    if (input->is_placed && (input->place.axis != axis || input->place.inner != place.inner)) {
        job_refuse(rows->job, NULL,
                   "does not line up axis %d of the input \"%.*s\" with the batch of the others",
                   axis, STR_ARG(model_value(rows->job->model, id)->name));
    } else if (!input->is_placed) {
        ObstacleKind obstacle = try_place(rows, id, place);
        if (obstacle == OBSTACLE_NONE)
            accept_trial(rows, NULL);
        else
            refuse_for_obstacles(rows, obstacle);
    }
}

static bool is_first(const Rows *rows, const RowValue *value)
{
    return value->place.axis <= 0 && has_own_axis(rows, value->shape, value->place);
}

/* A sum or a softmax along an axis of 1 was written for an axis that can be longer. Unless the
 * batch is plainly elsewhere, an optimizer may have hidden that it is that axis. */
static void check_axes_of_one(Rows *rows, const Node *node)
{
    const RowValue *data = &rows->values[node_input(node, 0)];
    LinkVec links = rows->values[first_output(node)].own_links;
    if (!data->is_placed || !links.count || links.items[0]->is_tie || is_first(rows, data))
        return;
    const Lanes *lanes = &links.items[0]->lanes;
    bool has_reduced = false;
    for (int axis = 0; axis < data->shape.rank; axis++)
        if (lanes->kinds.items[lanes->inputs->lanes[axis]] == LANE_REDUCED) {
            if (data->shape.sizes[axis] != EXPR_ONE)
                return;
            has_reduced = true;
        }
    if (has_reduced)
        job_ask(rows->job, node, STR("computes across an axis of 1, which may have been the batch"),
                "take it for another axis", NULL);
}

static void check_node(void *user, const Node *node)
{
    Rows *rows = user;
    check_batch_size_uses(rows, node);
    if (rows->count == 1)
        check_axes_of_one(rows, node);
    for (uint32_t i = 0; i < node->output_count && !job_is_refused(rows->job); i++)
        if (has_rows(rows, node->outputs[i]) && !rows->values[node->outputs[i]].is_placed)
            job_refuse(rows->job, node, "gives a result in which the batch cannot be found");
}

static void check_output(Rows *rows, ValueId id)
{
    const RowValue *output = &rows->values[id];
    Str name = model_value(rows->job->model, id)->name;
    if (output->counts_rows || output->is_as_long_as_batch)
        job_refuse(rows->job, rewrite_producer(rows->rewrite, id),
                   "makes the output \"%.*s\" from the batch size, and from no row", STR_ARG(name));
    if (output->is_placed && output->guess && !is_first(rows, output)) {
        Shape shape = shape_with_batch(rows, output->shape, output->place);
        const RowValue *guessed = &rows->values[output->guess->outputs[0]];
        bool may_transpose = could_be_transpose(rows, output->guess) &&
                             !has_own_axis(rows, guessed->shape, guessed->place);
        job_ask(rows->job, output->guess,
                arena_format(
                    rows->arena,
                    "leaves open which axis of the output \"%.*s\" holds the batch; it would be %s",
                    STR_ARG(name), job_shape_text(rows->job, rows->sym, shape)),
                "accept that shape",
                may_transpose ? "take the node for a transpose that moves the batch" : NULL);
    }
}

/* A loop can carry rows back to a reshape that came before them, so this repeats. */
static void place_everywhere(Rows *rows, const int *axes)
{
    const Block *graph = rows->job->model->graph;
    for (uint32_t id = 0; id < rows->value_count; id++)
        rows->values[id].is_placed = false;
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        if (axes[i] >= 0)
            place_in_input(rows, graph->inputs.items[i], axes[i]);
    Placer placer = {rows, NEW_ARRAY(rows->arena, bool, rows->value_count), true};
    while (placer.has_advanced) {
        placer.has_advanced = false;
        visit_nodes(rows, graph, place_at, &placer);
    }
    visit_nodes(rows, graph, check_node, rows);
}

static void check_outputs(Rows *rows)
{
    const ValueIdVec *outputs = &rows->job->model->graph->outputs;
    for (uint32_t i = 0; i < outputs->count; i++)
        check_output(rows, outputs->items[i]);
}

static bool has_plain_outputs(const Rows *rows, bool must_be_first)
{
    const ValueIdVec *outputs = &rows->job->model->graph->outputs;
    for (uint32_t i = 0; i < outputs->count; i++) {
        const RowValue *output = &rows->values[outputs->items[i]];
        if (output->is_placed &&
            !(must_be_first ? is_first(rows, output)
                            : has_own_axis(rows, output->shape, output->place)))
            return false;
    }
    return true;
}

/* Reshapes are taken for transposes only if the model is refused without that, and if the outputs
 * then have the batch on an axis of its own. Where only their layout was in doubt, that must be the
 * first axis. Otherwise the findings of the plain reading stand. */
static void place_batch(Rows *rows, const int *axes)
{
    place_everywhere(rows, axes);
    bool fits_plainly = !job_is_refused(rows->job);
    check_outputs(rows);
    if (rows->count > 1 || !job_is_refused(rows->job))
        return;
    job_forget_findings(rows->job);
    rows->transposes_at_reshapes = true;
    place_everywhere(rows, axes);
    check_outputs(rows);
    if (!job_is_refused(rows->job) && has_plain_outputs(rows, fits_plainly))
        return;
    job_forget_findings(rows->job);
    rows->transposes_at_reshapes = false;
    place_everywhere(rows, axes);
    check_outputs(rows);
}

static Shape shape_of_items(Rewrite *rewrite, ValueId id)
{
    const Abstract *known = rewrite_known(rewrite, id);
    if (known->kind == ABSTRACT_LIST)
        known = abstract_member(&rewrite->analysis->pool, known);
    return known && known->kind == ABSTRACT_TENSOR ? known->shape : SHAPE_UNKNOWN;
}

void free_batch(Job *job, const InferOptions *options, const int *axes)
{
    Rewrite *rewrite = job_begin_stage(job, job->dialect, options);
    const Block *graph = job->model->graph;
    Sym *sym = rewrite->analysis->sym;
    Rows rows = {
        .job = job,
        .rewrite = rewrite,
        .sym = sym,
        .arena = job->arena,
        .constants = constants_new(job->arena, rewrite),
        .count = job->batch->example,
        .batch = sym_add_symbol(sym, SYMBOL_INPUT, job->batch->name, (Interval){1, INT64_MAX}),
        .values = NEW_ARRAY(job->arena, RowValue, job->model->values.count),
        .value_count = job->model->values.count,
    };
    for (ValueId id = 0; id < rows.value_count; id++)
        rows.values[id].shape = shape_of_items(rewrite, id);
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        rows.values[graph->inputs.items[i]].has_rows = axes[i] >= 0;
    link_rows(&rows);
    if (!job_is_refused(job))
        place_batch(&rows, axes);
    if (job_is_refused(job))
        return;
    edit_for_batch(&rows);
    prune_branches(rewrite);
    job_end_stage(rewrite);
}
