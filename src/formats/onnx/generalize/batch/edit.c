/* Changes the nodes that hold the example's batch size, once the batch has its place everywhere. */
#include "formats/onnx/generalize/batch/rows.h"

#include "base/integer.h"
#include "sym/facts.h"

/* Swaps the batch with the runs before it, in a tensor that is laid out in these three parts. */
static ValueId swap_first_two(const Emitter *emitter, ValueId data, Expr a, Expr b, Expr rest)
{
    if (a == EXPR_ONE || b == EXPR_ONE)
        return data;
    ValueId parts = emit_reshape(emitter, data, (Shape){3, (Expr[]){a, b, rest}});
    Attribute order = ints_attribute(emitter->rewrite->arena, "perm", (int64_t[]){1, 0, 2}, 3);
    return ONNX_ADD(emitter->rewrite, "Transpose", INPUTS(parts), ATTRIBUTES(order));
}

static void edit_reshape(const Rows *rows, const Emitter *emitter)
{
    const Node *node = emitter->node;
    const RowValue *from = &rows->values[node->inputs[0]], *to = &rows->values[node->outputs[0]];
    ValueId data = node->inputs[0];
    const Expr *before = shape_around_batch(rows, from->shape, from->place, rows->batch).sizes;
    const Expr *after = shape_around_batch(rows, to->shape, to->place, rows->batch).sizes;
    bool may_transpose =
        rows->transposes_at_reshapes || job_decision(rows->job, node) == DECISION_FOLLOW;
    if (may_transpose && exact_quotient(rows->sym, before[0], after[0]) != EXPR_ONE) {
        job_note_change(rows->job, node, "is taken for a transpose that moves the batch");
        data = swap_first_two(emitter, data, before[0], rows->batch, before[2]);
        data = swap_first_two(emitter, data, rows->batch, after[0], after[2]);
    }
    change_reshape(emitter, data, rewrite_shape(rows->rewrite, node->outputs[0]));
}

/* The bounds are whole batches, and become as many of the new ones. */
static void edit_slice(const Rows *rows, const Emitter *emitter, const Link *link, int axis)
{
    SliceAxis slice;
    slice_axis(rows->rewrite, emitter->node, axis, &slice);
    Sym *sym = rows->sym;
    Expr size = link->lanes.inputs->shape.sizes[axis];
    int64_t first = 0;
    expr_as_const(sym, slice.start, &first);
    Expr start =
        first < 0 ? expr_max(sym, expr_add(sym, size, slice.start), EXPR_ZERO) : slice.start;
    Expr end = expr_add(sym, start, link->lanes.outputs->shape.sizes[axis]);
    change_element(emitter, "starts", 1, slice.element, size_with_batch(rows, start));
    if (end != size || size_number(sym, slice.end) < INT32_MAX)
        change_element(emitter, "ends", 2, slice.element,
                       end == size ? expr_const(sym, INT64_MAX) : size_with_batch(rows, end));
}

static void edit_split(const Rows *rows, const Emitter *emitter, int axis)
{
    Node *node = emitter->node;
    Expr *sizes = NEW_ARRAY(rows->arena, Expr, node->output_count);
    bool are_equal = true;
    for (uint32_t i = 0; i < node->output_count; i++) {
        Shape shape = rewrite_shape(rows->rewrite, node->outputs[i]);
        sizes[i] = axis < shape.rank ? shape.sizes[axis] : EXPR_UNKNOWN;
        are_equal &= sizes_are_equal(sizes[i], sizes[0]);
    }
    bool has_attribute = node_attribute(node, "split", LITERAL_INTS);
    if (has_attribute && are_equal) {
        job_note_change(rows->job, node, "now cuts equal parts");
        ONNX_CHANGE(rows->rewrite, node, "Split", INPUTS(node->inputs[0]),
                    ATTRIBUTES(int_attribute("axis", axis)));
    } else if (has_attribute || node_input(node, 1) != NO_VALUE) {
        change_list(emitter, "split", 1, sizes, (int)node->output_count);
    } else if (!are_equal) {
        job_refuse(rows->job, node, "cuts the batch into unequal parts");
    }
}

static void shift_list(const Emitter *emitter, const char *name, size_t input, IntList axes)
{
    Expr items[COUNT_OF(axes.items)];
    for (int i = 0; i < axes.count; i++)
        items[i] =
            expr_const(emitter->rewrite->analysis->sym, axes.items[i] + (axes.items[i] >= 0));
    change_list(emitter, name, input, items, axes.count);
}

static void shift_axis(const Emitter *emitter, int64_t usual)
{
    int64_t axis = node_int(emitter->node, "axis", usual);
    if (axis < 0)
        return;
    job_note_change(emitter->job, emitter->node, "now works along axis %d", (int)axis + 1);
    rewrite_set_attribute(emitter->rewrite, emitter->node, int_attribute("axis", axis + 1));
}

static void shift_slice(const Emitter *emitter, const Link *link)
{
    Rewrite *rewrite = emitter->rewrite;
    Node *node = emitter->node;
    IntList axes = node_list(rewrite, node, "axes", 3);
    bool is_listed = axes.count;
    SliceAxis slice;
    for (int axis = 0; !is_listed && axis < link->lanes.inputs->shape.rank; axis++)
        if (slice_axis(rewrite, node, axis, &slice) && slice.element >= 0)
            axes.items[axes.count++] = axis;
    if (!is_listed && node->input_count > 1) {
        ValueId list = emit_cast(emitter, onnx_add_ints(rewrite, axes.items, (size_t)axes.count, 1),
                                 rewrite_known(rewrite, node->inputs[1])->dtype);
        ValueId inputs[] = {node->inputs[0], node->inputs[1], node->inputs[2], list,
                            node_input(node, 4)};
        rewrite_set_operands(rewrite, node, inputs, COUNT_OF(inputs) - (inputs[4] == NO_VALUE));
    }
    shift_list(emitter, "axes", 3, axes);
}

static void shift_transpose(const Emitter *emitter, const Link *link)
{
    const Operand *data = link->lanes.inputs;
    Expr order[LIMIT_RANK + 1] = {EXPR_ZERO};
    for (int axis = 0; axis < data->shape.rank; axis++)
        order[axis + 1] = expr_const(emitter->rewrite->analysis->sym,
                                     operand_axis(data, link->lanes.outputs->lanes[axis]) + 1);
    change_list(emitter, "perm", SIZE_MAX, order, data->shape.rank + 1);
}

/* Broadcasting counts axes from the back, so the batch must be as far from it in each input. */
static void align_inputs(const Rows *rows, const Emitter *emitter, const Link *link)
{
    int rank = 0;
    for (uint32_t i = 0; i < link->input_count; i++)
        if (link->lanes.inputs[i].broadcasts && link->lanes.inputs[i].shape.rank > rank)
            rank = link->lanes.inputs[i].shape.rank;
    for (uint32_t i = 0; i < link->input_count; i++) {
        const Operand *input = &link->lanes.inputs[i];
        int64_t axes[LIMIT_RANK];
        int missing = rank - input->shape.rank;
        if (!has_rows(rows, input->id) || !input->broadcasts || missing <= 0 ||
            rows->values[input->id].place.axis != rows->values[link_output(link)->id].place.axis)
            continue;
        for (int axis = 0; axis < missing; axis++)
            axes[axis] = axis + 1;
        job_note_change(rows->job, link->node, "now lines up the batches of its inputs");
        rewrite_set_input(
            rows->rewrite, emitter->node, i,
            onnx_add_with_axes(rows->rewrite, "Unsqueeze", input->id, axes, (size_t)missing));
    }
}

static void make_room_for_batch(const Rows *rows, const Emitter *emitter, const Link *link)
{
    enum { FIRST_OPSET_WITH_LAST_SOFTMAX_AXIS = 13 };
    const Node *node = emitter->node;
    if (node_is(node, "Transpose"))
        shift_transpose(emitter, link);
    else if (node_is(node, "Slice"))
        shift_slice(emitter, link);
    else if (node_is(node, "Concat|Split|ArgMax|ArgMin") ||
             (node_is(node, "Gather") && has_rows(rows, node->inputs[0])))
        shift_axis(emitter, 0);
    else if (node_is(node, "Softmax|LogSoftmax|Hardmax"))
        shift_axis(emitter, node->op->version < FIRST_OPSET_WITH_LAST_SOFTMAX_AXIS ? 1 : -1);
    else if (node_is(node, "TopK|LpNormalization") ||
             str_ends_with(node->op->name, STR("Normalization")))
        shift_axis(emitter, -1);
    else if (node_is(node, "CumSum|CumProd") || str_starts_with(node->op->name, STR("Reduce")))
        shift_list(emitter, "axes", 1, node_list(rows->rewrite, node, "axes", 1));
    else if (!node_is(node, "Gather"))
        align_inputs(rows, emitter, link);
}

static void edit_operator(const Rows *rows, const Emitter *emitter, const Link *link)
{
    const Node *node = emitter->node;
    const Operand *output = link_output(link);
    int axis = rows->values[output->id].place.axis;
    if (axis == AXIS_SQUEEZED) {
        make_room_for_batch(rows, emitter, link);
        return;
    }
    if (axis == 0 && analysis_properties(rows->rewrite->analysis, node->op).elementwise)
        align_inputs(rows, emitter, link);
    bool is_joined = link->lanes.kinds.items[output->lanes[axis]] == LANE_JOINED;
    if (is_joined && node_is(node, "Slice"))
        edit_slice(rows, emitter, link, axis);
    if (is_joined && node_is(node, "Split"))
        edit_split(rows, emitter, axis);
    if (target_input(node) < 0 || node_is(node, "Tile"))
        return;
    int element = target_element(rows->rewrite, node, axis);
    const Abstract *target = rewrite_known(rows->rewrite, node->inputs[target_input(node)]);
    Expr size =
        node_is(node, "Expand") ? EXPR_ONE : rewrite_shape(rows->rewrite, output->id).sizes[axis];
    if (element >= 0 || !target->contents)
        change_element(emitter, "sizes", (size_t)target_input(node), element, size);
}

static void edit_node(const Emitter *emitter, void *user)
{
    Rows *rows = user;
    Node *node = emitter->node;
    if (node_only_reshapes(node) && has_rows(rows, node->outputs[0]))
        edit_reshape(rows, emitter);
    LinkVec links = rows->values[first_output(node)].own_links;
    for (uint32_t i = 0; i < links.count; i++) {
        const Link *link = links.items[i];
        if (!link_output(link))
            continue;
        for (uint32_t input = 0; input < link->input_count; input++) {
            if (link->uses[input]->block)
                rewrite_insert_at_end(rows->rewrite, link->uses[input]->block);
            fit_to_rows(rows, emitter, link, input);
            rewrite_insert_before(rows->rewrite, node);
        }
        if (!link->is_tie)
            edit_operator(rows, emitter, link);
    }
}

/* What is still computed from the shape of a tensor with rows was meant for the example's batch. */
static void keep_example_shape(const Emitter *emitter, void *user)
{
    const Rows *rows = user;
    Node *node = emitter->node;
    if (!node_is(node, "Shape|Size") || !has_rows(rows, node->inputs[0]))
        return;
    const Abstract *known = rewrite_known(rows->rewrite, node->outputs[0]);
    if (!known->contents)
        job_refuse(rows->job, node, "reads sizes that cannot be derived");
    else if (node_is(node, "Size") || counts_of_shape(rows, node) ||
             rows->values[node->inputs[0]].place.axis == AXIS_SQUEEZED)
        rewrite_replace(rows->rewrite, node->outputs[0],
                        known->shape.rank ? emit_sizes(emitter, known->contents, (int)known->count)
                                          : emit_size(emitter, known->contents[0]));
}

/* Like `squeeze` in the source, the output loses the batch's axis only while that is 1. */
static void squeeze_again(const Rows *rows, uint32_t position)
{
    enum { FIRST_OPSET_WITH_SLICE_INPUTS = 10 };
    Rewrite *rewrite = rows->rewrite;
    Block *graph = rewrite->model->graph;
    ValueId output = graph->outputs.items[position], result;
    Shape shape = rows->values[output].shape;
    Emitter emitter = {rows->job, rewrite, rewrite_producer(rewrite, output)};
    bool has_no_other_one = true;
    for (int axis = 0; axis < shape.rank; axis++)
        has_no_other_one &= size_number(rows->sym, shape.sizes[axis]) > 1;
    rewrite_insert_at_end(rewrite, graph);
    if (has_no_other_one) {
        result = ONNX_ADD(rewrite, "Squeeze", INPUTS(output));
    } else if (emit_needs_opset(&emitter, FIRST_OPSET_WITH_SLICE_INPUTS)) {
        ValueId sizes = ONNX_ADD(rewrite, "Shape", INPUTS(output));
        ValueId batch = emit_slice(&emitter, sizes, 0, EXPR_ZERO, EXPR_ONE);
        ValueId start =
            ONNX_ADD(rewrite, "Div", INPUTS(onnx_add_ints(rewrite, (int64_t[]){1}, 1, 1), batch));
        ValueId end = onnx_add_ints(rewrite, (int64_t[]){INT64_MAX}, 1, 1);
        result = ONNX_ADD(rewrite, "Reshape",
                          INPUTS(output, ONNX_ADD(rewrite, "Slice", INPUTS(sizes, start, end))));
    } else {
        return;
    }
    job_note_change(rows->job, emitter.node, "now gives %s, without the first axis at a batch of 1",
                    job_shape_text(rows->job, rows->sym, rewrite_shape(rewrite, output)));
    redirect_output(rewrite, position, result);
}

void edit_for_batch(Rows *rows)
{
    Rewrite *rewrite = rows->rewrite;
    for (ValueId id = 1; id < rows->value_count; id++) {
        const Abstract *known = rewrite_known(rewrite, id);
        if (!rows->values[id].is_placed || known->kind != ABSTRACT_TENSOR)
            continue;
        Shape shape = shape_with_batch(rows, known->shape, rows->values[id].place);
        rewrite_set_known(rewrite, id,
                          abstract_tensor(&rewrite->analysis->pool, known->dtype, shape));
        job_expect(rows->job, id, rows->sym, shape, 2 * rows->count + 1);
    }
    emit_sweep(rows->job, rewrite, edit_node, rows);
    remove_dead(rewrite);
    emit_sweep(rows->job, rewrite, keep_example_shape, rows);
    const Block *graph = rewrite->model->graph;
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        ValueId output = graph->outputs.items[i];
        if (has_rows(rows, output) && rows->values[output].place.axis == AXIS_SQUEEZED)
            squeeze_again(rows, i);
    }
}
