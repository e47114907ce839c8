/* Fits the inputs that have no rows to those that do: the export made them for its own batch. */
#include "formats/onnx/generalize/batch/rows.h"

#include "sym/facts.h"

enum { FIRST_OPSET_WITH_RANGE = 11 };

static Shape with_size(const Rows *rows, Shape shape, int axis, Expr size)
{
    Expr *sizes = arena_copy(rows->arena, shape.sizes, (size_t)shape.rank * sizeof *sizes);
    sizes[axis] = size;
    return (Shape){shape.rank, sizes};
}

Expr size_with_batch(const Rows *rows, Expr size)
{
    Expr of_one_row = exact_quotient(rows->sym, size, expr_const(rows->sym, rows->count));
    return expr_mul(rows->sym, of_one_row, rows->batch);
}

Shape shape_with_batch(const Rows *rows, Shape shape, Place place)
{
    if (place.axis != AXIS_SQUEEZED)
        return with_size(rows, shape, place.axis, size_with_batch(rows, shape.sizes[place.axis]));
    Expr *sizes = NEW_ARRAY(rows->arena, Expr, (size_t)shape.rank + 1);
    sizes[0] = rows->batch;
    for (int axis = 0; axis < shape.rank; axis++)
        sizes[axis + 1] = shape.sizes[axis];
    return (Shape){shape.rank + 1, sizes};
}

Shape shape_around_batch(const Rows *rows, Shape shape, Place place, Expr batch)
{
    Expr after = expr_product(rows->sym, shape.sizes + place.axis + 1,
                              (size_t)(shape.rank - place.axis - 1));
    Expr sizes[] = {runs_before(rows, shape, place), batch,
                    expr_mul(rows->sym, place.inner, after)};
    return (Shape){COUNT_OF(sizes), arena_copy(rows->arena, sizes, sizeof sizes)};
}

static ValueId first_row(const Rows *rows, const Emitter *emitter, ValueId id, int axis)
{
    return rows->count == 1 ? id : emit_slice(emitter, id, axis, EXPR_ZERO, EXPR_ONE);
}

/* An Expand or a ConstantOfShape that made the repeats can as well make more. Else NO_VALUE. */
static ValueId make_again(const Rows *rows, const Emitter *emitter, ValueId id, int axis,
                          Shape shape)
{
    Rewrite *rewrite = rows->rewrite;
    const Node *maker = rewrite_producer(rewrite, id);
    if (maker && node_is(maker, "ConstantOfShape"))
        return ONNX_ADD(rewrite, "ConstantOfShape",
                        INPUTS(emit_sizes(emitter, shape.sizes, shape.rank)),
                        .attributes = maker->attributes, .attribute_count = maker->attribute_count);
    if (!maker || !node_is(maker, "Expand"))
        return NO_VALUE;
    Shape source = rewrite_shape(rewrite, maker->inputs[0]);
    int at = axis - shape.rank + source.rank;
    return shape_has_rank(source) && (at < 0 || source.sizes[at] == EXPR_ONE)
               ? emit_expand(emitter, maker->inputs[0], shape)
               : NO_VALUE;
}

static ValueId repeat(const Rows *rows, const Emitter *emitter, const Operand *operand, Place place)
{
    Shape shape = shape_with_batch(rows, operand->shape, place);
    if (place.axis == AXIS_SQUEEZED)
        return emit_expand(emitter, operand->id, shape);
    bool is_own = has_own_axis(rows, operand->shape, place);
    if (is_own && operand->broadcasts)
        return first_row(rows, emitter, operand->id, place.axis);
    ValueId made = make_again(rows, emitter, operand->id, place.axis, shape);
    if (made != NO_VALUE)
        return made;
    if (is_own)
        return emit_expand(emitter, first_row(rows, emitter, operand->id, place.axis), shape);
    Expr count = expr_const(rows->sym, rows->count);
    ValueId split =
        emit_reshape(emitter, operand->id, shape_around_batch(rows, operand->shape, place, count));
    ValueId repeated = emit_expand(emitter, first_row(rows, emitter, split, 1),
                                   shape_around_batch(rows, operand->shape, place, rows->batch));
    return emit_reshape(emitter, repeated, shape);
}

/* Whether row r of the indices is row 0 plus r * step in every `stride`-th element, and those of
 * row 0 stay within the first row of the data. */
static bool numbers_its_rows(Rows *rows, ValueId id, int64_t step, int64_t stride)
{
    int64_t count;
    const double *indices = constant_numbers(&rows->constants, id, &count);
    int64_t length = indices ? count / rows->count : 0;
    for (int64_t i = 0; i < length * rows->count; i++) {
        double first = indices[i % length];
        int64_t offset = i % stride ? 0 : i / length * step;
        if (indices[i] != first + (double)offset ||
            (i % stride == 0 && (first < 0 || first >= (double)step)))
            return false;
    }
    return indices;
}

/* Whether the link's indices are tuples that a Concat makes from the numbers of the rows, and from
 * positions that depend on the data. */
static bool joins_row_numbers(Rows *rows, const Link *link)
{
    ValueId indices = link->lanes.inputs[1].id;
    const Node *concat = rewrite_producer(rows->rewrite, indices);
    if (node_is(link->node, "Gather") || !node_is(concat, "Concat") ||
        rewrite_use_count(rows->rewrite, indices) != 1 || !has_rows(rows, indices))
        return false;
    const Operand *numbers = rows->values[indices].own_links.items[0]->lanes.inputs;
    int last = numbers->shape.rank - 1;
    return axis_from_front(node_int(concat, "axis", 0), last + 1) == last &&
           !has_rows(rows, numbers->id) && numbers->shape.sizes[last] == EXPR_ONE &&
           numbers_its_rows(rows, numbers->id, 1, 1);
}

/* Whether the input is the row numbers of such tuples. Their reader puts in new ones. */
static bool is_renumbered_later(Rows *rows, const Link *link, uint32_t input)
{
    const Node *reader = rewrite_only_reader(rows->rewrite, link->node->outputs[0]);
    if (input || !node_is(link->node, "Concat") || !node_is(reader, "GatherND|ScatterND") ||
        reader->inputs[1] != link->node->outputs[0] ||
        rows->values[reader->inputs[1]].place.axis != 0)
        return false;
    const Link *picks = rows->values[reader->outputs[0]].own_links.items[0];
    return picks->numbered_lane >= 0 && joins_row_numbers(rows, picks);
}

/* 0, step, 2 * step and so on, along the first of `rank` axes. */
static ValueId row_offsets(const Rows *rows, const Emitter *emitter, Expr step, int rank)
{
    Expr sizes[LIMIT_RANK];
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = axis ? EXPR_ONE : rows->batch;
    ValueId start = emit_size(emitter, EXPR_ZERO);
    ValueId limit = emit_size(emitter, expr_mul(rows->sym, rows->batch, step));
    ValueId offsets =
        ONNX_ADD(rows->rewrite, "Range", INPUTS(start, limit, emit_size(emitter, step)));
    return rank > 1 ? emit_reshape(emitter, offsets, (Shape){rank, sizes}) : offsets;
}

static ValueId renumber(Rows *rows, const Emitter *emitter, const Link *link)
{
    Rewrite *rewrite = rows->rewrite;
    const Operand *data = link->lanes.inputs, *indices = data + 1;
    int rank = indices->shape.rank;
    bool is_flat = node_is(link->node, "Gather");
    Expr step =
        exact_quotient(rows->sym, data->shape.sizes[operand_axis(data, link->numbered_lane)],
                       expr_const(rows->sym, rows->count));
    int depth = is_flat ? 1 : (int)size_number(rows->sym, indices->shape.sizes[rank - 1]);
    /* At a batch of 1 there is no other row for an index to reach. */
    if (rows->count > 1 && !joins_row_numbers(rows, link) &&
        !numbers_its_rows(rows, indices->id, size_number(rows->sym, step), depth))
        job_refuse(rows->job, link->node, "has indices that may pick from other rows of the batch");
    if (!emit_needs_opset(emitter, FIRST_OPSET_WITH_RANGE))
        return indices->id;
    job_note_change(rows->job, link->node, "now numbers the rows of its indices at run time");
    ValueId within = emit_cast(
        emitter,
        has_rows(rows, indices->id) ? indices->id : first_row(rows, emitter, indices->id, 0),
        DTYPE_INT64);
    ValueId offsets = row_offsets(rows, emitter, step, rank);
    if (is_flat) {
        /* A negative index counted from the end of the only row. */
        within = ONNX_ADD(rewrite, "Mod", INPUTS(within, emit_size(emitter, step)));
    } else {
        int64_t is_row[LIMIT_RANK] = {1}, is_other[LIMIT_RANK];
        for (int i = 0; i < depth; i++)
            is_other[i] = !is_row[i];
        within = ONNX_ADD(rewrite, "Mul",
                          INPUTS(within, onnx_add_ints(rewrite, is_other, (size_t)depth, 1)));
        offsets = ONNX_ADD(rewrite, "Mul",
                           INPUTS(offsets, onnx_add_ints(rewrite, is_row, (size_t)depth, 1)));
    }
    return ONNX_ADD(rewrite, "Add", INPUTS(within, offsets));
}

void fit_to_rows(Rows *rows, const Emitter *emitter, const Link *link, uint32_t input)
{
    const Operand *operand = &link->lanes.inputs[input], *output = link_output(link);
    Place place;
    if (operand->id == NO_VALUE ||
        !place_in(rows, link, output, rows->values[output->id].place, operand, &place))
        return;
    bool is_squeezed = place.axis == AXIS_SQUEEZED;
    if (input == 1 && !is_squeezed && operand->lanes[place.axis] == link->numbered_lane) {
        rewrite_set_use(rows->rewrite, link->uses[input], renumber(rows, emitter, link));
        return;
    }
    bool stretches = is_squeezed
                         ? !link->is_tie && !node_is(link->node, "Concat")
                         : operand->broadcasts && operand->shape.sizes[place.axis] == EXPR_ONE;
    if (has_rows(rows, operand->id) || stretches)
        return;
    const char *shape = job_shape_text(rows->job, rows->sym, operand->shape);
    if (rewrite_known(rows->rewrite, operand->id)->kind != ABSTRACT_TENSOR ||
        (!repeats_along(&rows->constants, operand->id, place.axis, rows->count,
                        size_number(rows->sym, place.inner)) &&
         !is_renumbered_later(rows, link, input))) {
        job_refuse(rows->job, link->node,
                   "reads a tensor %s that may hold other values for each row of the batch", shape);
        return;
    }
    job_note_change(rows->job, link->node, "now repeats its input %s for each row", shape);
    rewrite_set_use(rows->rewrite, link->uses[input], repeat(rows, emitter, operand, place));
}
