/* Finds the values that hold rows, and the links between them. */
#include "formats/onnx/generalize/batch/rows.h"

enum { FIRST_OPSET_WITHOUT_SCAN_BATCH = 9, NO_AXIS = INT32_MIN };

typedef struct {
    Rows *rows;
    bool has_marked; /* A loop may carry rows back to its start, so marking repeats. */
    bool makes_links;
} Linker;

const Operand *link_output(const Link *link)
{
    for (uint32_t i = 0; i < link->output_count; i++)
        if (link->lanes.outputs[i].id != NO_VALUE)
            return &link->lanes.outputs[i];
    return NULL;
}

static void mark(Linker *linker, ValueId id)
{
    if (id != NO_VALUE && !has_rows(linker->rows, id))
        linker->has_marked = linker->rows->values[id].has_rows = true;
}

static void refuse(const Linker *linker, const Node *node, const char *reason)
{
    if (linker->makes_links)
        job_refuse(linker->rows->job, node, "%s", reason);
}

static void add_link(Rows *rows, const Link *draft)
{
    Link *link = arena_copy(rows->arena, draft, sizeof *draft);
    for (uint32_t i = 0; i < link->input_count + link->output_count; i++) {
        ValueId id = i < link->input_count ? link->lanes.inputs[i].id
                                           : link->lanes.outputs[i - link->input_count].id;
        if (has_rows(rows, id))
            VEC_PUSH(rows->arena, &rows->values[id].links, link);
    }
    VEC_PUSH(rows->arena, &rows->values[first_output(link->node)].own_links, link);
}

/* One end of a tie. It may have one axis that the other ends lack, such as that of a loop's trips.
 */
typedef struct {
    Use *use;
    ValueId id;
    int64_t extra_axis;
} End;

static End read_by(Node *node, uint32_t index, int64_t extra_axis)
{
    return (End){&node->place->uses[index], node->inputs[index], extra_axis};
}

static End yielded_by(const Rows *rows, const Block *block, uint32_t index)
{
    return (End){&rows->rewrite->blocks.items[block->id].output_uses[index],
                 block->outputs.items[index], NO_AXIS};
}

static End defined(ValueId id, int64_t extra_axis)
{
    return (End){NULL, id, extra_axis};
}

/* Lane 0 is for the extra axes, and lane i + 1 for axis i of what the ends share. */
static bool label_end(const Rows *rows, End end, int *shared_rank, Operand *operand)
{
    const Abstract *known = rewrite_known(rows->rewrite, end.id);
    if (end.id == NO_VALUE || (known->kind == ABSTRACT_LIST && known->length == EXPR_ZERO))
        return true;
    Shape shape = rows->values[end.id].shape;
    int extra = end.extra_axis == NO_AXIS ? -1 : axis_from_front(end.extra_axis, shape.rank);
    int rank = shape.rank - (extra >= 0);
    if (!shape_has_rank(shape) || (extra < 0 && end.extra_axis != NO_AXIS) ||
        (*shared_rank >= 0 && rank != *shared_rank))
        return false;
    *shared_rank = rank;
    *operand = (Operand){end.id, shape, .lanes = NEW_ARRAY(rows->arena, int, (size_t)shape.rank)};
    for (int axis = 0, next = 1; axis < shape.rank; axis++)
        operand->lanes[axis] = axis == extra ? 0 : next++;
    return true;
}

/* The first `sources` ends pass their value on to the others. */
static void tie(Linker *linker, Node *node, const End *ends, uint32_t sources, uint32_t count)
{
    Rows *rows = linker->rows;
    bool any = false;
    for (uint32_t i = 0; i < sources; i++)
        any |= has_rows(rows, ends[i].id);
    for (uint32_t i = sources; any && i < count; i++)
        mark(linker, ends[i].id);
    if (!any || !linker->makes_links)
        return;
    Operand *operands = NEW_ARRAY(rows->arena, Operand, count);
    Link link = {node,
                 {operands, operands + sources},
                 sources,
                 count - sources,
                 NEW_ARRAY(rows->arena, Use *, sources),
                 .numbered_lane = -1,
                 .is_tie = true};
    int rank = -1;
    for (uint32_t i = 0; i < count; i++) {
        if (!label_end(rows, ends[i], &rank, &operands[i])) {
            refuse(linker, node, "passes rows on in a value whose rank is not known");
            return;
        }
        if (i < sources)
            link.uses[i] = ends[i].use;
    }
    for (int lane = 0; lane <= rank; lane++)
        VEC_PUSH(rows->arena, &link.lanes.kinds, lane ? LANE_APART : LANE_MOVED);
    link.lanes.takes_leading_axis = node_is(node, "If");
    add_link(rows, &link);
}

static void link_block(Linker *linker, const Block *block);

static void link_branches(Linker *linker, Node *node, Branches branches)
{
    const Rows *rows = linker->rows;
    if (has_rows(rows, branches.condition))
        refuse(linker, node, "chooses a branch by the data, and each row could need another");
    Block *sides[] = {branches.then, branches.otherwise};
    uint32_t count = 0;
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        if (rows->rewrite->analysis->block_runs[sides[side]->id]) {
            link_block(linker, sides[side]);
            sides[count++] = sides[side];
        }
    for (uint32_t i = 0; i < node->output_count; i++) {
        End ends[COUNT_OF(sides) + 1];
        for (uint32_t side = 0; side < count; side++)
            ends[side] = yielded_by(rows, sides[side], i);
        ends[count] = defined(node->outputs[i], NO_AXIS);
        tie(linker, node, ends, count, count + 1);
    }
}

static void link_carried(Linker *linker, Node *node, const Block *body, uint32_t input,
                         uint32_t body_output, uint32_t output)
{
    End ends[] = {read_by(node, input, NO_AXIS), yielded_by(linker->rows, body, body_output),
                  defined(body->inputs.items[input], NO_AXIS),
                  defined(output < node->output_count ? node->outputs[output] : NO_VALUE, NO_AXIS)};
    tie(linker, node, ends, 2, COUNT_OF(ends));
}

/* The inputs start with a count and a condition, and the body's outputs with a condition. */
static bool link_loop(Linker *linker, Node *node, const Block *body)
{
    if (node->input_count < 2 || body->inputs.count != node->input_count ||
        body->outputs.count < node->input_count - 1 || body->outputs.count <= node->output_count)
        return false;
    uint32_t carried = node->input_count - 2;
    for (uint32_t i = 0; i < carried; i++)
        if (has_rows(linker->rows, node->inputs[i + 2]))
            mark(linker, body->inputs.items[i + 2]);
    link_block(linker, body);
    for (uint32_t i = 0; i < carried; i++)
        link_carried(linker, node, body, i + 2, i + 1, i);
    for (uint32_t i = carried; i < node->output_count; i++)
        tie(linker, node,
            (End[]){yielded_by(linker->rows, body, i + 1), defined(node->outputs[i], 0)}, 1, 2);
    if (has_rows(linker->rows, node->inputs[0]) || has_rows(linker->rows, node->inputs[1]) ||
        has_rows(linker->rows, body->outputs.items[0]))
        refuse(linker, node, "stops by the data, and each row could need another number of trips");
    return true;
}

static int64_t scan_axis(const Node *node, const char *name, uint32_t index)
{
    const Literal *axes = node_attribute(node, name, LITERAL_INTS);
    return axes && index < axes->count ? axes->integers[index] : 0;
}

static bool link_scan(Linker *linker, Node *node, const Block *body)
{
    int64_t scanned = node_int(node, "num_scan_inputs", -1);
    if (node->op->version < FIRST_OPSET_WITHOUT_SCAN_BATCH || scanned < 0 ||
        scanned > node->input_count || body->inputs.count != node->input_count ||
        body->outputs.count < node->output_count ||
        body->outputs.count + scanned < node->input_count)
        return false;
    uint32_t carried = node->input_count - (uint32_t)scanned;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (i >= carried)
            tie(linker, node,
                (End[]){read_by(node, i, scan_axis(node, "scan_input_axes", i - carried)),
                        defined(body->inputs.items[i], NO_AXIS)},
                1, 2);
        else if (has_rows(linker->rows, node->inputs[i]))
            mark(linker, body->inputs.items[i]);
    link_block(linker, body);
    for (uint32_t i = 0; i < carried; i++)
        link_carried(linker, node, body, i, i, i);
    for (uint32_t i = carried; i < node->output_count; i++)
        tie(linker, node,
            (End[]){yielded_by(linker->rows, body, i),
                    defined(node->outputs[i], scan_axis(node, "scan_output_axes", i - carried))},
            1, 2);
    return true;
}

/* A sequence stands for its items. The axis that they are cut or joined along keeps its place, or
 * exists only in the whole tensor. */
static bool link_sequence(Linker *linker, Node *node)
{
    bool splits = node_is(node, "SplitToSequence");
    bool joins = node_is(node, "ConcatFromSequence");
    if (!splits && !joins &&
        !node_is(node, "SequenceAt|SequenceErase|SequenceInsert|SequenceConstruct"))
        return false;
    uint32_t sources = node_is(node, "SequenceConstruct") ? node->input_count
                       : node_is(node, "SequenceInsert")  ? 2
                                                          : 1;
    for (uint32_t i = sources; i < node->input_count; i++)
        if (has_rows(linker->rows, node->inputs[i]))
            return false;
    int64_t axis = node_int(node, "axis", 0);
    bool drops = splits && node_input(node, 1) == NO_VALUE && !node_int(node, "keepdims", 1);
    bool stacks = joins && node_int(node, "new_axis", 0);
    End *ends = NEW_ARRAY(linker->rows->arena, End, (size_t)sources + 1);
    for (uint32_t i = 0; i < sources; i++)
        ends[i] = read_by(node, i, drops ? axis : NO_AXIS);
    ends[sources] = defined(node->outputs[0], stacks ? axis : NO_AXIS);
    tie(linker, node, ends, sources, sources + 1);
    LinkVec links = linker->rows->values[node->outputs[0]].own_links;
    if (links.count && (splits || joins) && !drops && !stacks) {
        Lanes *lanes = &VEC_LAST(&links)->lanes;
        int at = axis_from_front(axis, (int)lanes->kinds.count - 1);
        lanes->kinds.items[at + 1] = LANE_MOVED;
    }
    return true;
}

static void relabel(Operand *operands, uint32_t count, int from, int to)
{
    for (const Operand *operand = operands; operand < operands + count; operand++)
        for (int axis = 0; axis < operand->shape.rank; axis++)
            if (operand->lanes[axis] == from)
                operand->lanes[axis] = to;
}

/* Exporters write `x[arange(batch), i]` with indices whose first axis is the batch, and whose
 * elements include the number of their row. For Gather, the data has been flattened. */
static void find_numbered_lane(const Rows *rows, Link *link)
{
    const Node *node = link->node;
    if (!node_is(node, "Gather|GatherND|ScatterND") || node_int(node, "batch_dims", 0))
        return;
    const Operand *data = link->lanes.inputs, *indices = data + 1;
    Expr count = expr_const(rows->sym, rows->count);
    int last = indices->shape.rank - 1;
    if (last < 0 || indices->shape.sizes[0] != count || data->shape.rank < 1 ||
        (!has_rows(rows, data->id) && !node_is(node, "ScatterND")))
        return;
    int axis = axis_from_front(node_int(node, "axis", 0), data->shape.rank);
    bool picks_within_rows =
        node_is(node, "Gather")
            ? data->shape.sizes[axis] != count && (last > 0 || has_rows(rows, indices->id))
            : data->shape.sizes[0] == count && last > 0 &&
                  size_number(rows->sym, indices->shape.sizes[last]) > 1;
    if (!picks_within_rows)
        return;
    int lane = link->numbered_lane = data->lanes[axis], other = indices->lanes[0];
    link->lanes.kinds.items[lane] = LANE_APART;
    relabel(link->lanes.inputs, link->input_count, other, lane);
    relabel(link->lanes.outputs, link->output_count, other, lane);
}

/* At a batch of 1, an optimizer lets a mask [1, seq] broadcast against [1, heads, seq, seq] as it
 * is. An axis of 1 can stand anywhere, so the mask's first axis is put with the result's. */
static void line_up_first_axes(const Rows *rows, Link *link)
{
    const Operand *output = link->lanes.outputs;
    Elementwise kind = analysis_properties(rows->rewrite->analysis, link->node->op).elementwise;
    if (rows->count > 1 || kind != ELEMENTWISE_BROADCAST || output->shape.rank < 2 ||
        output->shape.sizes[0] != EXPR_ONE)
        return;
    for (Operand *input = link->lanes.inputs; input < link->lanes.inputs + link->input_count;
         input++)
        if (has_rows(rows, input->id) && input->shape.rank > 0 &&
            input->shape.sizes[0] == EXPR_ONE &&
            output->shape.sizes[output->shape.rank - input->shape.rank] != EXPR_ONE)
            input->lanes[0] = output->lanes[0];
}

static void link_operator(Linker *linker, Node *node)
{
    Rows *rows = linker->rows;
    Link link = {node, .input_count = node->input_count, .output_count = node->output_count,
                 .numbered_lane = -1};
    if (!lanes_of(rows->arena, rows->rewrite, node, &link.lanes)) {
        refuse(linker, node, "is not known to keep the rows of the batch apart");
        return;
    }
    link.uses = NEW_ARRAY(rows->arena, Use *, node->input_count);
    for (uint32_t i = 0; i < node->input_count; i++)
        link.uses[i] = &node->place->uses[i];
    find_numbered_lane(rows, &link);
    line_up_first_axes(rows, &link);
    add_link(rows, &link);
}

typedef struct {
    const Rows *rows;
    bool found;
} Search;

static void look_for_rows(void *user, ValueId id)
{
    Search *search = user;
    search->found |= has_rows(search->rows, id);
}

static void link_node(Linker *linker, Node *node)
{
    Rows *rows = linker->rows;
    Search search = {rows, false};
    if (node_is(node, "CastLike"))
        look_for_rows(&search, node->inputs[0]);
    else if (!node_is(node, "Shape|Size|SequenceLength"))
        node_visit_reads(node, look_for_rows, &search);
    if (!search.found || first_output(node) == NO_VALUE)
        return;
    Branches branches;
    const Literal *body = node_attribute(node, "body", LITERAL_BLOCK);
    if (rows->rewrite->editor->as_branches(node, &branches)) {
        link_branches(linker, node, branches);
        return;
    }
    if ((body && node_is(node, "Loop") && link_loop(linker, node, body->block)) ||
        (body && node_is(node, "Scan") && link_scan(linker, node, body->block)) ||
        link_sequence(linker, node))
        return;
    for (uint32_t i = 0; i < node->output_count; i++)
        mark(linker, node->outputs[i]);
    if (node_only_reshapes(node) && has_rows(rows, node_input(node, 1)))
        refuse(linker, node, "takes its shape from the data");
    else if (linker->makes_links && !node_only_reshapes(node))
        link_operator(linker, node);
}

static void link_block(Linker *linker, const Block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++)
        link_node(linker, block->nodes.items[i]);
}

void link_rows(Rows *rows)
{
    Linker linker = {rows, .has_marked = true};
    while (linker.has_marked) {
        linker.has_marked = false;
        link_block(&linker, rows->job->model->graph);
    }
    linker.makes_links = true;
    link_block(&linker, rows->job->model->graph);
}
