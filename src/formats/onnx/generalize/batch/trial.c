/* Tries one place for the batch: carries it across every link, forward and backward. */
#include "formats/onnx/generalize/batch/rows.h"

#include "sym/facts.h"

Expr exact_quotient(Sym *sym, Expr a, Expr b)
{
    if (a == EXPR_UNKNOWN || b == EXPR_UNKNOWN || b == EXPR_ZERO)
        return EXPR_UNKNOWN;
    if (a == b || b == EXPR_ONE)
        return a == b ? EXPR_ONE : a;
    Expr quotient = expr_floor_div(sym, a, b);
    Expr product = expr_mul(sym, quotient, b);
    bool is_exact = product == a || sym_holds(sym, expr_eq(sym, product, a));
    return is_exact ? quotient : EXPR_UNKNOWN;
}

static Expr run_length(const Rows *rows, Place place)
{
    return expr_mul(rows->sym, expr_const(rows->sym, rows->count), place.inner);
}

Expr runs_before(const Rows *rows, Shape shape, Place place)
{
    if (place.axis == AXIS_SQUEEZED)
        return EXPR_ONE;
    Expr outer = exact_quotient(rows->sym, shape.sizes[place.axis], run_length(rows, place));
    return expr_mul(rows->sym, expr_product(rows->sym, shape.sizes, (size_t)place.axis), outer);
}

bool has_own_axis(const Rows *rows, Shape shape, Place place)
{
    return place.axis == AXIS_SQUEEZED ||
           size_number(rows->sym, shape.sizes[place.axis]) == rows->count;
}

bool place_in(const Rows *rows, const Link *link, const Operand *from, Place place,
              const Operand *to, Place *result)
{
    *result = place;
    if (place.axis == AXIS_SQUEEZED)
        return true;
    int lane = from->lanes[place.axis];
    result->axis = operand_axis(to, lane);
    if (result->axis >= 0 && lane == link->numbered_lane)
        result->inner = exact_quotient(rows->sym, to->shape.sizes[result->axis],
                                       expr_const(rows->sym, rows->count));
    return result->axis >= 0;
}

static void obstruct(Rows *rows, const Link *link, ObstacleKind kind, const char *reason)
{
    VEC_PUSH(rows->arena, &rows->obstacles, (Obstacle){kind, link->node, reason});
}

static bool is_whole_runs(const Rows *rows, Expr size, Place place)
{
    return exact_quotient(rows->sym, size, run_length(rows, place)) != EXPR_UNKNOWN;
}

/* At a batch of 1, `x[-1:]` is the whole axis too, but it was written to mean the last row. */
static bool slices_whole_runs(const Rows *rows, const Link *link, Place place)
{
    SliceAxis slice;
    int64_t start;
    return slice_axis(rows->rewrite, link->node, place.axis, &slice) &&
           expr_as_const(rows->sym, slice.start, &start) && slice.end != EXPR_UNKNOWN &&
           link->lanes.outputs->shape.sizes[place.axis] != EXPR_ZERO &&
           (start >= 0 || !has_own_axis(rows, link->lanes.inputs->shape, place)) &&
           is_whole_runs(rows, slice.start, place);
}

/* Concat, Split, Slice and Tile may work on whole batches that lie one after another. */
static bool joins_whole_runs(const Rows *rows, const Link *link, Place place)
{
    bool is_concat = node_is(link->node, "Concat");
    for (uint32_t i = 0; i < (is_concat ? link->input_count : 1); i++)
        if (!has_rows(rows, link->lanes.inputs[i].id) ||
            !is_whole_runs(rows, link->lanes.inputs[i].shape.sizes[place.axis], place))
            return false;
    for (const Operand *output = link->lanes.outputs;
         output < link->lanes.outputs + link->output_count; output++)
        if (output->id != NO_VALUE && !is_whole_runs(rows, output->shape.sizes[place.axis], place))
            return false;
    return !node_is(link->node, "Slice") || slices_whole_runs(rows, link, place);
}

static bool takes_squeezed_batch(const Rows *rows, const Link *link)
{
    const Operand *inputs = link->lanes.inputs;
    if (!link->lanes.takes_leading_axis)
        return false;
    if (node_is(link->node, "MatMul")) {
        bool is_vector[] = {inputs[0].shape.rank == 1, inputs[1].shape.rank == 1};
        bool is_plain_matrix = !has_rows(rows, inputs[1].id) && inputs[1].shape.rank <= 2;
        return !(is_vector[0] && has_rows(rows, inputs[0].id) && !is_plain_matrix) &&
               !(is_vector[1] && has_rows(rows, inputs[1].id));
    }
    if (node_is(link->node, "Gather") && !has_rows(rows, inputs[0].id))
        return axis_from_front(node_int(link->node, "axis", 0), inputs[0].shape.rank) == 0;
    bool takes_any = link->is_tie || node_is(link->node, "Concat") ||
                     analysis_properties(rows->rewrite->analysis, link->node->op).elementwise ==
                         ELEMENTWISE_BROADCAST;
    for (uint32_t i = 1; !takes_any && i < link->input_count; i++)
        if (has_rows(rows, inputs[i].id))
            return false;
    return true;
}

static bool passes_lane(Rows *rows, const Link *link, const Operand *from, Place place)
{
    size_t before = rows->obstacles.count;
    if (place.axis == AXIS_SQUEEZED) {
        if (!takes_squeezed_batch(rows, link))
            obstruct(rows, link, OBSTACLE_MISFIT, "has no room for a batch that was squeezed away");
        return rows->obstacles.count == before;
    }
    int lane = from->lanes[place.axis];
    switch (link->lanes.kinds.items[lane]) {
    case LANE_APART:
        if (lane == link->numbered_lane && run_length(rows, place) != from->shape.sizes[place.axis])
            obstruct(rows, link, OBSTACLE_PICKS, "picks among the rows of the batch");
        break;
    case LANE_JOINED:
        if (!joins_whole_runs(rows, link, place))
            obstruct(rows, link, OBSTACLE_PICKS, "cuts or joins the batch, so its rows move");
        break;
    case LANE_REDUCED:
        obstruct(rows, link, OBSTACLE_COMBINES, "computes across the batch, so its rows mix");
        break;
    case LANE_MOVED:
        obstruct(rows, link, OBSTACLE_PICKS, "picks or moves rows of the batch");
        break;
    case LANE_FIXED:
        obstruct(rows, link, OBSTACLE_MISFIT, "has the batch on an axis whose size it fixes");
        break;
    }
    return rows->obstacles.count == before;
}

static void assign(Rows *rows, ValueId id, Place place)
{
    rows->values[id].trial = rows->trial;
    rows->values[id].trial_place = place;
    VEC_PUSH(rows->arena, &rows->reached, id);
}

static bool sizes_fit(const Rows *rows, const Link *link, const Operand *from, Place place,
                      const Operand *to, int axis)
{
    int lane = from->lanes[place.axis];
    if (link->lanes.kinds.items[lane] == LANE_JOINED || lane == link->numbered_lane)
        return true;
    Expr a = from->shape.sizes[place.axis], b = to->shape.sizes[axis];
    if (b == EXPR_ONE && to->broadcasts && !has_rows(rows, to->id))
        return true;
    return sizes_are_equal(a, b) || sym_holds(rows->sym, expr_eq(rows->sym, a, b));
}

static void carry_to(Rows *rows, const Link *link, const Operand *from, const Operand *to)
{
    const RowValue *source = &rows->values[from->id], *value = &rows->values[to->id];
    Place place;
    if (!place_in(rows, link, from, source->trial_place, to, &place)) {
        bool is_output = to >= link->lanes.outputs && to < link->lanes.outputs + link->output_count;
        if (value->has_rows)
            obstruct(rows, link, OBSTACLE_MISFIT,
                     is_output ? "sums over the batch, or gives a result in which it has no axis"
                               : "combines each row of the batch with every other");
        return;
    }
    bool is_reached = value->trial == rows->trial, is_twice = false;
    for (int axis = place.axis + 1; place.axis >= 0 && axis < to->shape.rank; axis++)
        is_twice |= to->lanes[axis] == to->lanes[place.axis];
    if (place.inner == EXPR_UNKNOWN ||
        (place.axis >= 0 && !sizes_fit(rows, link, from, source->trial_place, to, place.axis)))
        obstruct(rows, link, OBSTACLE_MISFIT, "matches the batch with an axis of another size");
    else if (is_twice || (is_reached && (value->trial_place.axis != place.axis ||
                                         value->trial_place.inner != place.inner)))
        obstruct(rows, link, OBSTACLE_MISFIT, "combines each row of the batch with every other");
    else if (value->has_rows && !is_reached)
        assign(rows, to->id, place);
}

static const Operand *operand_at(const Link *link, uint32_t index)
{
    return index < link->input_count ? &link->lanes.inputs[index]
                                     : &link->lanes.outputs[index - link->input_count];
}

/* The first operand to arrive decides all the others, so a link is crossed once in a trial. */
static void cross(Rows *rows, Link *link, ValueId id)
{
    if (link->trial == rows->trial)
        return;
    link->trial = rows->trial;
    uint32_t count = link->input_count + link->output_count;
    const Operand *from = operand_at(link, 0);
    for (uint32_t i = 1; from->id != id; i++)
        from = operand_at(link, i);
    if (!passes_lane(rows, link, from, rows->values[id].trial_place))
        return;
    for (uint32_t i = 0; i < count; i++)
        if (operand_at(link, i)->id != NO_VALUE)
            carry_to(rows, link, from, operand_at(link, i));
}

ObstacleKind try_place(Rows *rows, ValueId id, Place place)
{
    rows->obstacles.count = rows->reached.count = 0;
    rows->trial++;
    assign(rows, id, place);
    for (uint32_t next = 0; next < rows->reached.count; next++) {
        ValueId reached = rows->reached.items[next];
        for (uint32_t i = 0; i < rows->values[reached].links.count; i++)
            cross(rows, rows->values[reached].links.items[i], reached);
    }
    ObstacleKind worst = OBSTACLE_NONE;
    for (uint32_t i = 0; i < rows->obstacles.count; i++)
        if (rows->obstacles.items[i].kind > worst)
            worst = rows->obstacles.items[i].kind;
    return worst;
}

void accept_trial(Rows *rows, const Node *guess)
{
    for (uint32_t i = 0; i < rows->reached.count; i++) {
        RowValue *value = &rows->values[rows->reached.items[i]];
        value->is_placed = true;
        value->place = value->trial_place;
        value->guess = guess;
    }
}

/* A misfit is mostly the consequence of a worse obstacle, if there is one. */
void refuse_for_obstacles(Rows *rows, ObstacleKind worst)
{
    for (uint32_t i = 0; i < rows->obstacles.count; i++) {
        const Obstacle *obstacle = &rows->obstacles.items[i];
        if (obstacle->kind != OBSTACLE_MISFIT || worst == OBSTACLE_MISFIT)
            job_refuse(rows->job, obstacle->node, "%s", obstacle->reason);
    }
}
