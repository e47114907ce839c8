/* Values that are a stretch of another along one axis: from a Slice, a Split or a Gather.
 *
 * Spans that cover their tensor become one Split. A Concat of spans is the tensor again, and a span
 * of a Concat may be one of its parts. Sizes need not be constant for the last two. */
#include "formats/onnx/passes/structure.h"
#include "sym/facts.h"

#include <stdlib.h>

enum { MOST_PARTS = 256 };

typedef struct {
    ValueId whole;
    int axis;
    Expr begin, size;
} Span;

/* An index or a start, counted from the front. Unknown if it may lie outside the axis. */
static Expr from_front(Sym *sym, Expr index, Expr length)
{
    if (index == EXPR_UNKNOWN || length == EXPR_UNKNOWN || index == EXPR_ZERO)
        return index == EXPR_ZERO ? index : EXPR_UNKNOWN;
    if (sym_holds(sym, expr_lt(sym, index, EXPR_ZERO)))
        index = expr_add(sym, index, length);
    bool is_inside = sym_holds(sym, expr_ge(sym, index, EXPR_ZERO)) &&
                     sym_holds(sym, expr_le(sym, index, length));
    return is_inside ? sym_simplify(sym, index) : EXPR_UNKNOWN;
}

static Expr only_element(const Rewrite *rewrite, ValueId id)
{
    const Abstract *known = rewrite_known(rewrite, id);
    return known->contents && known->count == 1 ? known->contents[0] : EXPR_UNKNOWN;
}

/* Fills the axis, and gives the start as it is written. */
static Expr start_of_slice(const Rewrite *rewrite, const Node *node, Span *span)
{
    Slicing slicing;
    if (onnx_slicing(rewrite, node, &slicing)) {
        for (int axis = 0; axis < slicing.rank; axis++) {
            if (slicing.steps[axis] && (span->axis >= 0 || slicing.steps[axis] != 1))
                return EXPR_UNKNOWN;
            span->axis = slicing.steps[axis] ? axis : span->axis;
        }
        return span->axis < 0 ? EXPR_UNKNOWN
                              : expr_const(rewrite->analysis->sym, slicing.starts[span->axis]);
    }
    int64_t axis = 0;
    if ((node_input(node, 3) != NO_VALUE &&
         rewrite_ints(rewrite, node->inputs[3], &axis, 1) != 1) ||
        (node_input(node, 4) != NO_VALUE && only_element(rewrite, node->inputs[4]) != EXPR_ONE))
        return EXPR_UNKNOWN;
    span->axis = onnx_axis(axis, rewrite_shape(rewrite, span->whole).rank);
    return only_element(rewrite, node_input(node, 1));
}

static Expr size_along(const Rewrite *rewrite, ValueId id, int axis)
{
    Shape shape = rewrite_shape(rewrite, id);
    return axis < shape.rank ? shape.sizes[axis] : EXPR_UNKNOWN;
}

/* A Gather's span may have lost its axis. */
static bool span_of(const Rewrite *rewrite, ValueId id, Span *span)
{
    Sym *sym = rewrite->analysis->sym;
    const Node *node = rewrite_producer(rewrite, id);
    if (!onnx_can_rearrange(rewrite, node, "Slice|Split|Gather"))
        return false;
    Shape shape = rewrite_shape(rewrite, node->inputs[0]);
    *span = (Span){node->inputs[0], -1, EXPR_ZERO, EXPR_ONE};
    if (node_is(node, "Slice"))
        span->begin = start_of_slice(rewrite, node, span);
    else
        span->axis = onnx_axis(node_int(node, "axis", 0), shape.rank);
    if (span->axis < 0 || span->begin == EXPR_UNKNOWN || node->output_count > MOST_PARTS)
        return false;
    if (node_is(node, "Gather"))
        span->begin = only_element(rewrite, node_input(node, 1));
    else
        span->size = size_along(rewrite, id, span->axis);
    for (uint32_t i = 0; node->outputs[i] != id; i++)
        span->begin = expr_add(sym, span->begin, size_along(rewrite, node->outputs[i], span->axis));
    if (!node_is(node, "Split"))
        span->begin = from_front(sym, span->begin, shape.sizes[span->axis]);
    return span->begin != EXPR_UNKNOWN && span->size != EXPR_UNKNOWN;
}

static bool has_rank_of(const Rewrite *rewrite, ValueId id, ValueId other)
{
    return rewrite_shape(rewrite, id).rank == rewrite_shape(rewrite, other).rank;
}

static int axis_of_concat(const Rewrite *rewrite, const Node *node)
{
    return onnx_axis(node_int(node, "axis", 0), rewrite_shape(rewrite, node->outputs[0]).rank);
}

static ValueId joined_spans(const Rewrite *rewrite, const Node *concat)
{
    ValueId whole = NO_VALUE;
    Expr end = EXPR_ZERO;
    for (uint32_t i = 0; i < concat->input_count; i++) {
        Span span;
        if (!span_of(rewrite, concat->inputs[i], &span) || (i && span.whole != whole) ||
            !has_rank_of(rewrite, concat->inputs[i], span.whole) ||
            span.axis != axis_of_concat(rewrite, concat) || span.begin != end)
            return NO_VALUE;
        whole = span.whole;
        end = expr_add(rewrite->analysis->sym, end, span.size);
    }
    return rewrite_same_shape(rewrite, whole, concat->outputs[0]) ? whole : NO_VALUE;
}

/* The runtime lets an empty part differ in its other sizes. */
static bool has_other_sizes_of(const Rewrite *rewrite, ValueId part, Span span)
{
    Shape shape = rewrite_shape(rewrite, span.whole);
    for (int axis = 0; axis < shape.rank; axis++)
        if (axis != span.axis &&
            !sizes_are_equal(size_along(rewrite, part, axis), shape.sizes[axis]))
            return false;
    return has_rank_of(rewrite, part, span.whole);
}

static ValueId part_of_concat(Rewrite *rewrite, ValueId id)
{
    const Node *concat = rewrite_producer(rewrite, rewrite_producer(rewrite, id)->inputs[0]);
    Span span;
    if (!onnx_can_rearrange(rewrite, concat, "Concat") || concat->input_count > MOST_PARTS ||
        !span_of(rewrite, id, &span) || span.axis != axis_of_concat(rewrite, concat))
        return NO_VALUE;
    Expr begin = EXPR_ZERO;
    for (uint32_t i = 0; i < concat->input_count; i++) {
        Expr size = size_along(rewrite, concat->inputs[i], span.axis);
        if (begin == span.begin && size == span.size &&
            has_other_sizes_of(rewrite, concat->inputs[i], span))
            return onnx_add_reshape(rewrite, concat->inputs[i], rewrite_shape(rewrite, id), NULL);
        begin = expr_add(rewrite->analysis->sym, begin, size);
    }
    return NO_VALUE;
}

typedef struct {
    ValueId id;
    int64_t begin, size;
} Part;

static int compare_parts(const void *a, const void *b)
{
    const Part *first = a, *second = b;
    if (first->begin != second->begin)
        return first->begin < second->begin ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

/* The spans of constant place and size that nodes of this block take along one axis, in order. */
static size_t find_parts(const Rewrite *rewrite, Span like, Part *parts)
{
    Sym *sym = rewrite->analysis->sym;
    size_t count = 0;
    for (const Use *use = rewrite_first_use(rewrite, like.whole); use; use = use->next) {
        Span span;
        Part *part = &parts[count];
        if (!node_is(use->node, "Slice|Gather") || use->index ||
            use->node->place->block != rewrite->block)
            continue;
        part->id = use->node->outputs[0];
        count += span_of(rewrite, part->id, &span) && span.axis == like.axis &&
                 expr_as_const(sym, span.begin, &part->begin) &&
                 expr_as_const(sym, span.size, &part->size) && part->size > 0;
    }
    qsort(parts, count, sizeof *parts, compare_parts);
    return count;
}

/* A part that has lost its axis takes a reshape, unless it is reshaped anyway. */
static bool needs_own_reshape(Rewrite *rewrite, ValueId id, ValueId whole)
{
    const Node *reader = rewrite_only_reader(rewrite, id);
    return !has_rank_of(rewrite, id, whole) && !onnx_can_rearrange(rewrite, reader, ONNX_RESHAPES);
}

static void make_split(Rewrite *rewrite, const Node *node)
{
    Span first;
    int64_t length, end = 0, sizes[MOST_PARTS];
    uint32_t use_count = rewrite_use_count(rewrite, node->inputs[0]);
    Node *source = rewrite_producer(rewrite, node->inputs[0]);
    /* Constants are folded, and runtimes look for a quantized Slice between its own two nodes. */
    if (use_count < 2 || use_count > MOST_PARTS || rewrite_tensor(rewrite, node->inputs[0]) ||
        node_is(source, "DequantizeLinear") || !span_of(rewrite, node->outputs[0], &first) ||
        first.begin != EXPR_ZERO ||
        !expr_as_const(rewrite->analysis->sym, size_along(rewrite, first.whole, first.axis),
                       &length))
        return;
    Part parts[MOST_PARTS];
    size_t found = find_parts(rewrite, first, parts), count = 0, added = 1;
    for (size_t i = 0; i < found; i++) {
        if (parts[i].begin != end || (!count && parts[i].id != node->outputs[0]))
            continue;
        added += needs_own_reshape(rewrite, parts[i].id, first.whole);
        end += sizes[count] = parts[i].size;
        parts[count++] = parts[i];
    }
    if (end != length || added >= count)
        return;

    if (source && source->place->block == rewrite->block)
        rewrite_insert_after(rewrite, source);
    else
        rewrite_insert_at_start(rewrite, rewrite->block);
    const Node *split = onnx_add_split(rewrite, first.whole, first.axis, sizes, count);
    for (size_t i = 0; i < count; i++) {
        ValueId part = split->outputs[i];
        if (!has_rank_of(rewrite, parts[i].id, first.whole))
            part = onnx_add_reshape(rewrite, part, rewrite_shape(rewrite, parts[i].id), NULL);
        rewrite_replace(rewrite, parts[i].id, part);
    }
}

void onnx_merge_spans(Rewrite *rewrite, Node *node)
{
    if (!onnx_can_rearrange(rewrite, node, "Concat|Slice|Split|Gather"))
        return;
    if (node_is(node, "Concat")) {
        rewrite_replace(rewrite, node->outputs[0], joined_spans(rewrite, node));
        return;
    }
    for (uint32_t i = 0; i < node->output_count; i++)
        if (rewrite_use_count(rewrite, node->outputs[i]))
            rewrite_replace(rewrite, node->outputs[i], part_of_concat(rewrite, node->outputs[i]));
    if (!node_is(node, "Split") && rewrite_use_count(rewrite, node->outputs[0]))
        make_split(rewrite, node);
}
