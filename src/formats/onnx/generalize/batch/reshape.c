/* Places the batch in the output of a node that only reshapes.
 *
 * A reshape keeps the elements in order, so the runs of rows before the batch stay as many. For a
 * larger batch that leaves one place. A batch of 1 fits wherever two axes meet, and what the later
 * nodes do with each of those places decides. */
#include "formats/onnx/generalize/batch/rows.h"

typedef struct {
    Rows *rows;
    const Node *node;
    const RowValue *from;
    RowValue *to;
    VEC(Place) places; /* The likeliest first. */
} Choices;

static bool is_own(const Choices *choices, Place place)
{
    return has_own_axis(choices->rows, choices->to->shape, place);
}

static void offer(Choices *choices, Place place)
{
    for (uint32_t i = 0; i < choices->places.count; i++)
        if (choices->places.items[i].axis == place.axis)
            return;
    VEC_PUSH(choices->rows->arena, &choices->places, place);
}

/* False if the batch cannot be on this axis with the elements in their order. */
static bool place_on(const Choices *choices, int axis, Place *place)
{
    Sym *sym = choices->rows->sym;
    Shape shape = choices->to->shape;
    Expr runs = runs_before(choices->rows, choices->from->shape, choices->from->place);
    Expr outer = exact_quotient(sym, runs, expr_product(sym, shape.sizes, (size_t)axis));
    Expr taken = expr_mul(sym, outer, expr_const(sym, choices->rows->count));
    *place = (Place){axis, exact_quotient(sym, shape.sizes[axis], taken)};
    return place->inner != EXPR_UNKNOWN;
}

static void offer_axis(Choices *choices, int axis, bool must_be_own)
{
    Place place;
    if (axis >= 0 && axis < choices->to->shape.rank && place_on(choices, axis, &place) &&
        (!must_be_own || is_own(choices, place)))
        offer(choices, place);
}

static bool lists_axis(const IntList *axes, int rank, int axis)
{
    for (int i = 0; i < axes->count; i++)
        if (axis_from_front(axes->items[i], rank) == axis)
            return true;
    return false;
}

/* Where the node itself says that the batch's axis goes. -1 if it does not. */
static int stated_axis(const Choices *choices)
{
    const Rows *rows = choices->rows;
    const Node *node = choices->node;
    Shape from = choices->from->shape, to = choices->to->shape;
    int axis = choices->from->place.axis;
    if (node_is(node, "Reshape")) {
        uint64_t counts = rows->values[node_input(node, 1)].counts_rows;
        const Abstract *target = rewrite_known(rows->rewrite, node_input(node, 1));
        if (counts && !(counts & (counts - 1)))
            return __builtin_ctzll(counts);
        bool copies = axis >= 0 && has_own_axis(rows, from, choices->from->place) &&
                      target->contents && (uint32_t)axis < target->count &&
                      target->contents[axis] == EXPR_ZERO;
        return copies ? axis : -1;
    }
    if (axis == AXIS_SQUEEZED)
        return -1;
    if (node_is(node, "Flatten")) {
        int64_t cut = node_int(node, "axis", 1);
        return axis >= (cut < 0 ? cut + from.rank : cut);
    }
    IntList axes = node_list(rows->rewrite, node, "axes", 1);
    if (node_is(node, "Unsqueeze")) {
        for (int at = 0, seen = 0; at < to.rank; at++)
            if (!lists_axis(&axes, to.rank, at) && seen++ == axis)
                return at;
        return -1;
    }
    for (int at = 0, kept = 0; at <= axis; at++) {
        bool goes = axes.count ? lists_axis(&axes, from.rank, at) : from.sizes[at] == EXPR_ONE;
        if (at == axis && !goes)
            return kept;
        kept += !goes;
    }
    return -1;
}

/* The axis whose size a Reshape leaves to the runtime, if no other free size explains that. Else
 * -1. */
static int open_axis(const Choices *choices)
{
    const Abstract *target = rewrite_known(choices->rows->rewrite, node_input(choices->node, 1));
    for (uint32_t i = 0; node_is(choices->node, "Reshape") && target->contents && i < target->count;
         i++)
        if (target->contents[i] == expr_const(choices->rows->sym, -1) &&
            (int)i < choices->to->shape.rank &&
            size_number(choices->rows->sym, choices->to->shape.sizes[i]) >= 0)
            return (int)i;
    return -1;
}

static void offer_all(Choices *choices)
{
    const Rows *rows = choices->rows;
    const RowValue *from = choices->from;
    Shape to = choices->to->shape;
    bool was_own = has_own_axis(rows, from->shape, from->place);
    bool is_first = runs_before(rows, from->shape, from->place) == EXPR_ONE;
    int stated = stated_axis(choices);
    /* Gemm's rows may be unsqueezed to bring the batch back, where a Reshape once did that. */
    bool may_split_off = !was_own && node_is(choices->node, "Unsqueeze");
    if (!may_split_off)
        offer_axis(choices, stated, false);
    if (choices->places.count && (was_own || !node_is(choices->node, "Squeeze")))
        return;

    if (was_own)
        offer_axis(choices, from->place.axis, true);
    for (int axis = 0; axis < to.rank; axis++)
        offer_axis(choices, axis, true);
    bool may_transpose =
        rows->count == 1 &&
        (rows->transposes_at_reshapes || job_decision(rows->job, choices->node) == DECISION_FOLLOW);
    for (int axis = 0; may_transpose && axis < to.rank; axis++)
        if (to.sizes[axis] == EXPR_ONE)
            offer(choices, (Place){axis, EXPR_ONE});
    bool was_squeezed = from->place.axis == AXIS_SQUEEZED;
    bool loses_axis = was_own && to.rank < from->shape.rank &&
                      (!choices->places.count || node_is(choices->node, "Squeeze"));
    bool may_be_squeezed =
        rows->count == 1 && is_first && to.rank < LIMIT_RANK && (was_squeezed || loses_axis);
    if (may_be_squeezed && (was_squeezed || node_is(choices->node, "Squeeze")))
        offer(choices, (Place){AXIS_SQUEEZED, EXPR_ONE});
    offer_axis(choices, stated, false);
    offer_axis(choices, open_axis(choices), false);
    bool was_last = !was_own && from->place.inner == EXPR_ONE;
    for (int i = 0; i < to.rank; i++)
        offer_axis(choices, was_last ? i : to.rank - 1 - i, false);
    if (may_be_squeezed)
        offer(choices, (Place){AXIS_SQUEEZED, EXPR_ONE});
}

static bool is_same_place(const Rows *rows, Place a, Place b)
{
    return a.axis == b.axis && exact_quotient(rows->sym, a.inner, b.inner) == EXPR_ONE;
}

typedef enum {
    RIVAL_NONE,
    RIVAL_LAYOUT, /* Another place serves too, and may lay the rows out differently for the caller.
                   */
    RIVAL_MIXES,  /* Another place fits every size, and with it the rows would mix. */
} Rival;

static bool only_mixes(const Rows *rows)
{
    for (uint32_t i = 0; i < rows->obstacles.count; i++)
        if (rows->obstacles.items[i].kind != OBSTACLE_COMBINES)
            return false;
    return true;
}

bool could_be_transpose(const Rows *rows, const Node *node)
{
    const RowValue *from = &rows->values[node->inputs[0]];
    Shape to = rows->values[node->outputs[0]].shape;
    for (int axis = 0; node_is(node, "Reshape") && axis < to.rank; axis++)
        if (to.sizes[axis] == EXPR_ONE)
            return has_own_axis(rows, from->shape, from->place);
    return false;
}

/* A batch that was first, and can be first again, is taken to stay there. */
static Rival find_rival(Choices *choices, uint32_t chosen)
{
    Rows *rows = choices->rows;
    Place place = choices->places.items[chosen];
    bool stays_first = place.axis <= 0 &&
                       runs_before(rows, choices->to->shape, place) == EXPR_ONE &&
                       choices->from->place.axis <= 0 && is_own(choices, place);
    if (rows->count > 1 || stays_first || place.axis == stated_axis(choices) ||
        (!is_own(choices, place) && place.axis == open_axis(choices)))
        return RIVAL_NONE;
    Rival rival = !is_own(choices, place) && could_be_transpose(rows, choices->node) ? RIVAL_LAYOUT
                                                                                     : RIVAL_NONE;
    for (uint32_t i = 0; i < choices->places.count; i++) {
        Place other = choices->places.items[i];
        if (i == chosen || other.axis == AXIS_SQUEEZED ||
            is_own(choices, other) != is_own(choices, place))
            continue;
        if (try_place(rows, choices->node->outputs[0], other) == OBSTACLE_NONE)
            rival = RIVAL_LAYOUT;
        else if (!is_own(choices, place) && only_mixes(rows))
            return RIVAL_MIXES;
    }
    return rival;
}

/* A transpose must not explain away a reshape that fits every size, but only so that rows mix. */
static void doubt_transpose(const Choices *choices, Place place)
{
    Rows *rows = choices->rows;
    if (!rows->transposes_at_reshapes || place.axis == AXIS_SQUEEZED ||
        place_on(choices, place.axis, &(Place){0}))
        return;
    bool mixes = false;
    for (int axis = 0; axis < choices->to->shape.rank; axis++) {
        Place plain;
        if (!place_on(choices, axis, &plain))
            continue;
        if (try_place(rows, choices->node->outputs[0], plain) == OBSTACLE_NONE)
            return;
        mixes |= only_mixes(rows);
    }
    if (mixes)
        job_refuse(rows->job, choices->node, "may be no transpose");
}

/* An earlier reshape may have decided the output's place. Then only that one is accepted, but the
 * obstacles to those that would have been preferred still count. */
static ObstacleKind try_choice(Choices *choices, uint32_t index)
{
    Rows *rows = choices->rows;
    const Node *node = choices->node;
    Place place = choices->places.items[index];
    if (choices->to->is_placed && is_same_place(rows, place, choices->to->place))
        return OBSTACLE_NONE;
    ObstacleKind obstacle = try_place(rows, node->outputs[0], place);
    if (obstacle != OBSTACLE_NONE || choices->to->is_placed)
        return obstacle != OBSTACLE_NONE ? obstacle : OBSTACLE_MISFIT;
    uint32_t trial = rows->trial;
    doubt_transpose(choices, place);
    Rival rival = find_rival(choices, index);
    if (rival == RIVAL_MIXES) {
        Shape shape = shape_with_batch(rows, choices->to->shape, place);
        job_ask(
            rows->job, node,
            arena_format(rows->arena,
                         "may give %s, or put the batch on an axis along which its rows then mix",
                         job_shape_text(rows->job, rows->sym, shape)),
            "accept that shape", NULL);
    }
    if (rows->trial != trial)
        try_place(rows, node->outputs[0], place);
    bool is_certain = is_own(choices, place) && place.axis != stated_axis(choices);
    accept_trial(rows, rival == RIVAL_LAYOUT ? node : is_certain ? NULL : choices->from->guess);
    return OBSTACLE_NONE;
}

void place_after_reshape(Rows *rows, const Node *node)
{
    Choices choices = {rows, node, &rows->values[node->inputs[0]],
                       .to = &rows->values[node->outputs[0]]};
    if (shape_has_rank(choices.from->shape) && shape_has_rank(choices.to->shape))
        offer_all(&choices);
    /* A node that works along an axis of 1 was written for an axis that can be longer. If that may
     * be the batch, no less likely place may explain it away. */
    bool must_be_own = false, may_be_squeezed = true;
    for (uint32_t i = 0; i < choices.places.count; i++) {
        Place place = choices.places.items[i];
        bool is_squeezed = place.axis == AXIS_SQUEEZED;
        if ((must_be_own && !is_own(&choices, place)) || (is_squeezed && !may_be_squeezed))
            continue;
        ObstacleKind obstacle = try_choice(&choices, i);
        if (obstacle == OBSTACLE_NONE)
            return;
        if (obstacle == OBSTACLE_MISFIT)
            continue;
        may_be_squeezed = false;
        must_be_own |= is_own(&choices, place);
        if (obstacle == OBSTACLE_COMBINES && is_own(&choices, place))
            break;
    }
    ObstacleKind worst = OBSTACLE_NONE;
    for (uint32_t i = 0; i < choices.places.count && worst <= OBSTACLE_MISFIT; i++)
        if (try_place(rows, node->outputs[0], choices.places.items[i]) > OBSTACLE_MISFIT)
            worst = OBSTACLE_COMBINES;
    if (worst == OBSTACLE_NONE && choices.places.count)
        worst = try_place(rows, node->outputs[0], choices.places.items[0]);
    if (worst != OBSTACLE_NONE && rows->obstacles.count)
        refuse_for_obstacles(rows, worst);
    else
        job_refuse(rows->job, node, "reshapes %s to %s, which scatters the rows of the batch",
                   job_shape_text(rows->job, rows->sym, choices.from->shape),
                   job_shape_text(rows->job, rows->sym, choices.to->shape));
}
