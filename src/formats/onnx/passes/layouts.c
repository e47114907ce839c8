/* Shortens chains of reshapes and Transposes.
 *
 * Whatever such a chain does, its result reads the source's elements in nested runs, each with a
 * length and a stride, as a strided view does. At most a reshape, a Transpose and a reshape do the
 * same. */
#include "formats/onnx/passes/structure.h"

enum { LONGEST_CHAIN = 8 };

typedef struct {
    Expr length, stride;
} Run;

/* The innermost run comes first. No run has length 1, and none continues the one before it. */
typedef struct {
    int count;
    Run runs[LIMIT_RANK];
} View;

typedef struct {
    int nodes, transposes;
} Cost;

/* EXPR_UNKNOWN unless the division is exact for all sizes. */
static Expr quotient(Sym *sym, Expr a, Expr b)
{
    int64_t number;
    if (a == b || b == EXPR_ONE)
        return a == b && a != EXPR_UNKNOWN ? EXPR_ONE : a;
    if (expr_as_const(sym, a, &number) && !expr_as_const(sym, b, &number))
        return EXPR_UNKNOWN;
    Expr result = expr_floor_div(sym, a, b);
    bool is_exact =
        sizes_are_equal(expr_mul(sym, result, b), a) && expr_is_defined(sym, result) == EXPR_TRUE;
    return is_exact ? result : EXPR_UNKNOWN;
}

static Expr end_of(Sym *sym, Run run)
{
    return expr_mul(sym, run.length, run.stride);
}

static bool append(Sym *sym, View *view, Run run)
{
    Run *last = view->count ? &view->runs[view->count - 1] : NULL;
    if (run.length == EXPR_ONE)
        return true;
    if (last && sizes_are_equal(end_of(sym, *last), run.stride))
        last->length = expr_mul(sym, last->length, run.length);
    else if (view->count < LIMIT_RANK)
        view->runs[view->count++] = run;
    else
        return false;
    return run.length != EXPR_UNKNOWN && run.length != EXPR_ZERO;
}

/* A view's runs, cut where the axes of a shape meet. Axis `i` has those from `firsts[i + 1]` up to
 * `firsts[i]`. */
typedef struct {
    Run runs[2 * LIMIT_RANK];
    int firsts[LIMIT_RANK + 1];
} Pieces;

static bool cut_by_axes(Sym *sym, View view, Shape shape, Pieces *pieces)
{
    int next = 0, count = pieces->firsts[shape.rank] = 0;
    for (int axis = shape.rank; axis-- > 0; pieces->firsts[axis] = count) {
        for (Expr left = shape.sizes[axis]; left != EXPR_ONE;) {
            if (next == view.count || left == EXPR_UNKNOWN || left == EXPR_ZERO)
                return false;
            Run *run = &view.runs[next];
            Expr rest = quotient(sym, left, run->length);
            if (rest != EXPR_UNKNOWN) {
                pieces->runs[count++] = *run;
                next++;
                left = rest;
                continue;
            }
            Run part = pieces->runs[count++] = (Run){left, run->stride};
            *run = (Run){quotient(sym, run->length, left), end_of(sym, part)};
            if (run->length == EXPR_UNKNOWN)
                return false;
            left = EXPR_ONE;
        }
    }
    return next == view.count;
}

static bool transpose_view(Sym *sym, View *view, Shape shape, const Permutation *order)
{
    Pieces pieces;
    if (!cut_by_axes(sym, *view, shape, &pieces))
        return false;
    view->count = 0;
    for (int i = order->rank; i-- > 0;)
        for (int j = pieces.firsts[order->axes[i] + 1]; j < pieces.firsts[order->axes[i]]; j++)
            if (!append(sym, view, pieces.runs[j]))
                return false;
    return true;
}

/* `chain` starts with its last node. */
static bool view_of_chain(const Rewrite *rewrite, Node *const *chain, int length, View *view)
{
    Sym *sym = rewrite->analysis->sym;
    Shape source = rewrite_shape(rewrite, chain[length - 1]->inputs[0]);
    view->count = 0;
    if (!append(sym, view, (Run){expr_product(sym, source.sizes, (size_t)source.rank), EXPR_ONE}))
        return false;
    for (int i = length; i-- > 0;) {
        Permutation order;
        if (node_is(chain[i], "Transpose") &&
            (!onnx_permutation(rewrite, chain[i], &order) ||
             !transpose_view(sym, view, rewrite_shape(rewrite, chain[i]->inputs[0]), &order)))
            return false;
    }
    return true;
}

/* The order in which the view reads the axes of `source`, if it reads each whole. Axes of size 1 go
 * where `result` has them, or else to the front. */
static bool order_of_axes(Sym *sym, const View *view, Shape source, Shape result,
                          Permutation *order)
{
    Expr strides[LIMIT_RANK] = {0}, stride = EXPR_ONE;
    int64_t long_axes[LIMIT_RANK], unit_axes[LIMIT_RANK];
    int long_count = 0, unit_count = 0;
    for (int axis = source.rank; axis-- > 0; stride = expr_mul(sym, stride, source.sizes[axis])) {
        strides[axis] = source.sizes[axis] == EXPR_ONE ? EXPR_UNKNOWN : stride;
        if (source.sizes[axis] == EXPR_ONE)
            unit_axes[unit_count++] = axis;
    }
    for (int i = 0; i < view->count; i++) {
        Expr end = end_of(sym, view->runs[i]);
        for (stride = view->runs[i].stride; !sizes_are_equal(stride, end);) {
            int axis = source.rank - 1;
            while (axis >= 0 && !sizes_are_equal(strides[axis], stride))
                axis--;
            if (axis < 0)
                return false;
            strides[axis] = EXPR_UNKNOWN;
            stride = expr_mul(sym, stride, source.sizes[long_axes[long_count++] = axis]);
        }
    }
    if (long_count + unit_count != source.rank)
        return false;
    order->rank = source.rank;
    for (int axis = source.rank, longs = 0, units = 0; axis-- > 0;) {
        bool wants_unit = result.rank == source.rank && result.sizes[axis] == EXPR_ONE;
        bool takes_unit = longs == long_count || (wants_unit && units < unit_count);
        order->axes[axis] = takes_unit ? unit_axes[units++] : long_axes[longs++];
    }
    return true;
}

/* The shape in which runs, which must not overlap, lie in the source. */
static bool shape_of_runs(Sym *sym, const Run *runs, int count, int rank, Expr *sizes)
{
    Expr stride = EXPR_ONE;
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = EXPR_ONE;
    for (int axis = rank; axis-- > rank - count;) {
        int i = 0;
        while (i < count && !sizes_are_equal(runs[i].stride, stride))
            i++;
        if (i == count)
            return false;
        sizes[axis] = runs[i].length;
        stride = end_of(sym, runs[i]);
    }
    return true;
}

/* Reshapes the source to `middle`, transposes that, and reshapes again, each only if need be. */
static ValueId add_layout(Rewrite *rewrite, ValueId source, const View *view, Shape middle,
                          const Node *last)
{
    Shape result = rewrite_shape(rewrite, last->outputs[0]);
    Permutation order;
    if (!order_of_axes(rewrite->analysis->sym, view, middle, result, &order))
        return NO_VALUE;
    ValueId id = onnx_add_reshape(rewrite, source, middle, NULL);
    return id == NO_VALUE
               ? NO_VALUE
               : onnx_add_reshape(rewrite, onnx_add_transpose(rewrite, id, &order), result, last);
}

/* The nodes that the attempt has added on the way to a value. */
static Cost cost_of(const Rewrite *rewrite, ValueId id)
{
    Cost cost = {id == NO_VALUE ? LONGEST_CHAIN + 1 : 0, 0};
    for (; id >= rewrite->first_trial_value; id = rewrite_producer(rewrite, id)->inputs[0]) {
        cost.nodes++;
        cost.transposes += node_is(rewrite_producer(rewrite, id), "Transpose");
    }
    return cost;
}

static void consider(const Rewrite *rewrite, ValueId id, ValueId *best, Cost *least)
{
    Cost cost = cost_of(rewrite, id);
    if (cost.nodes <= least->nodes && cost.transposes <= least->transposes &&
        cost.nodes + cost.transposes < least->nodes + least->transposes) {
        *best = id;
        *least = cost;
    }
}

static void consider_chain(Rewrite *rewrite, Node *const *chain, int length, ValueId *best,
                           Cost *least)
{
    Sym *sym = rewrite->analysis->sym;
    const Node *last = chain[0];
    ValueId source = chain[length - 1]->inputs[0];
    Shape result = rewrite_shape(rewrite, last->outputs[0]);
    View view;
    if (!view_of_chain(rewrite, chain, length, &view))
        return;
    if (view.count <= 1) {
        consider(rewrite, onnx_add_reshape(rewrite, source, result, last), best, least);
        return;
    }
    if (least->nodes < 2)
        return;
    consider(rewrite, add_layout(rewrite, source, &view, rewrite_shape(rewrite, source), last),
             best, least);
    Pieces pieces;
    Expr sizes[LIMIT_RANK];
    if (least->nodes > 2 && cut_by_axes(sym, view, result, &pieces) &&
        pieces.firsts[0] <= result.rank &&
        shape_of_runs(sym, pieces.runs, pieces.firsts[0], result.rank, sizes))
        consider(rewrite, add_layout(rewrite, source, &view, (Shape){result.rank, sizes}, last),
                 best, least);
    if (least->nodes > 2 && least->nodes + least->transposes > 4 &&
        shape_of_runs(sym, view.runs, view.count, view.count, sizes))
        consider(rewrite, add_layout(rewrite, source, &view, (Shape){view.count, sizes}, last),
                 best, least);
}

static int64_t clamped_axis(int64_t axis, int rank)
{
    return axis < -rank ? 0 : axis < 0 ? axis + rank : axis > rank ? rank : axis;
}

/* Sizes can be put in another order without moving an element. */
static void skip_for_shape(Rewrite *rewrite, Node *node)
{
    const Node *transpose = rewrite_producer(rewrite, node_input(node, 0));
    Permutation order;
    if (!node->output_count || !onnx_permutation(rewrite, transpose, &order) ||
        !onnx_is_only_measured(rewrite, node->inputs[0]))
        return;
    int64_t start = clamped_axis(node_int(node, "start", 0), order.rank);
    int64_t end = clamped_axis(node_int(node, "end", order.rank), order.rank);
    if (start >= end)
        return;
    ValueId sizes = ONNX_ADD(rewrite, "Shape", INPUTS(transpose->inputs[0]));
    ValueId axes = onnx_add_ints(rewrite, order.axes + start, (size_t)(end - start), 1);
    rewrite_replace(rewrite, node->outputs[0], ONNX_ADD(rewrite, "Gather", INPUTS(sizes, axes)));
}

static bool has_unit_axis(const Rewrite *rewrite, const Node *node)
{
    Shape shape = rewrite_shape(rewrite, node->outputs[0]);
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] == EXPR_ONE)
            return true;
    return false;
}

void onnx_merge_layouts(Rewrite *rewrite, Node *node)
{
    if (node_is(node, "Shape"))
        skip_for_shape(rewrite, node);
    Node *chain[LONGEST_CHAIN];
    int length = 0, first_transpose = LONGEST_CHAIN;
    Cost least = {0}; /* Of the nodes that would go. */
    for (Node *link = node;
         length < LONGEST_CHAIN && onnx_can_rearrange(rewrite, link, "Transpose|" ONNX_RESHAPES);
         link = rewrite_producer(rewrite, link->inputs[0])) {
        bool is_transpose = node_is(link, "Transpose");
        if (!length || (least.nodes == length &&
                        rewrite_private_producer(rewrite, chain[length - 1], link->outputs[0])))
            least = (Cost){least.nodes + 1, least.transposes + is_transpose};
        if (is_transpose && first_transpose > length)
            first_transpose = length;
        chain[length++] = link;
    }
    if (first_transpose == LONGEST_CHAIN || (length == 1 && !has_unit_axis(rewrite, node)))
        return;
    ValueId best = NO_VALUE;
    /* A shorter chain than all that would go leaves the rest in place, and so gains less. */
    for (int tried = length; tried >= least.nodes && tried > first_transpose && !best; tried--)
        consider_chain(rewrite, chain, tried, &best, &(Cost){least.nodes, least.transposes});
    for (int tried = least.nodes - 1; tried > first_transpose && !best; tried--) {
        least = (Cost){tried, least.transposes - node_is(chain[tried], "Transpose")};
        consider_chain(rewrite, chain, tried, &best, &(Cost){least.nodes, least.transposes});
    }

    /* Even if others read the first of two Transposes, they may all come to skip it. */
    Permutation order, before;
    if (!best && length > 1 && onnx_permutation(rewrite, node, &order) &&
        onnx_permutation(rewrite, chain[1], &before))
        best = onnx_add_transpose(rewrite, node->inputs[0], &order);
    if (best)
        rewrite_replace(rewrite, node->outputs[0], best);
}
