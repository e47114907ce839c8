/* Operators that read or write at positions that a tensor gives. */
#include "formats/onnx/rules/common.h"
#include "infer/math/slice.h"

#include <inttypes.h>

static void require_within(Rule *rule, const Abstract *indices, Expr size, Expr when)
{
    indices_require_within(rule, indices, expr_neg(rule->sym, size), size, when);
}

static void infer_gather(Rule *rule)
{
    const Abstract *data = rule_tensor(rule, 0);
    const Abstract *indices = rule_tensor(rule, 1);
    Shape shape = data->shape;
    if (!shape_has_rank(shape)) {
        rule_set_tensor(rule, 0, data->dtype, shape);
        return;
    }
    int axis = onnx_axis_attribute(rule, 0, shape.rank);
    require_within(rule, indices, shape.sizes[axis], EXPR_TRUE);
    Shape front = shape_join(rule, shape_part(shape, 0, axis), indices->shape);
    Shape result = shape_join(rule, front, shape_part(shape, axis + 1, shape.rank));
    Abstract *output = rule_set_tensor(rule, 0, data->dtype, result);
    contents_gather(rule, output, data, axis, indices->contents ? rule_ints(rule, 1) : (Ints){0});
}

/* The checks of GatherElements and ScatterElements. Gives the shape of the indices. */
static Shape element_indices_shape(Rule *rule)
{
    Shape data = rule_shape(rule, 0);
    if (!shape_has_rank(data))
        return rule_shape(rule, 1);
    Shape indices = rule_shape_of_rank(rule, 1, data.rank);
    int axis = onnx_axis_attribute(rule, 0, data.rank);
    for (int i = 0; i < data.rank; i++)
        if (i != axis)
            rule_require_of_sizes(rule, expr_le(rule->sym, indices.sizes[i], data.sizes[i]),
                                  "the indices reach past the data", &indices.sizes[i],
                                  &data.sizes[i]);
    require_within(rule, rule_tensor(rule, 1), data.sizes[axis], EXPR_TRUE);
    return indices;
}

static void infer_gather_elements(Rule *rule)
{
    const Abstract *data = rule_tensor(rule, 0);
    Abstract *output = rule_set_tensor(rule, 0, data->dtype, element_indices_shape(rule));
    if (data->shape.rank == 1 && rule_tensor(rule, 1)->contents)
        contents_gather(rule, output, data, 0, rule_ints(rule, 1));
    else
        output->typical = typical_moved(rule, data);
}

/* How many axes each index of GatherND or ScatterND has, or -1 if that or a rank is unknown. */
static int index_depth(Rule *rule, int first_axis)
{
    Shape data = rule_shape(rule, 0);
    Shape indices = rule_shape(rule, 1);
    if (indices.rank > 0 && indices.rank <= first_axis &&
        !(onnx_assume_checked(rule, data) && onnx_assume_checked(rule, indices)))
        return -1;
    shape_require_rank(rule, "the indices", indices, first_axis + 1, LIMIT_RANK);
    int64_t depth;
    if (!shape_has_rank(data) || !shape_has_rank(indices) ||
        !expr_as_const(rule->sym, indices.sizes[indices.rank - 1], &depth))
        return -1;
    if (depth > data.rank - first_axis)
        rule_refuse(rule, "each index names %" PRId64 " axes, but the data has %d", depth,
                    data.rank - first_axis);
    return (int)depth;
}

/* The indices into one axis, as a tensor of their own. */
static Abstract column_of(Rule *rule, const Abstract *indices, int column, int depth)
{
    Sym *sym = rule->sym;
    int last = indices->shape.rank - 1;
    Abstract result = {.kind = ABSTRACT_TENSOR, .dtype = indices->dtype};
    result.shape = shape_part(indices->shape, 0, last);
    Ints all = indices->contents || indices->stored ? rule_ints(rule, 1) : (Ints){-1, NULL};
    for (int i = column; i < all.count; i += depth) {
        result.least = i == column ? all.items[i] : expr_min(sym, result.least, all.items[i]);
        result.greatest = i == column ? all.items[i] : expr_max(sym, result.greatest, all.items[i]);
    }
    Expr *positions = rule_exprs(rule, (size_t)indices->shape.rank);
    positions[last] = EXPR_SMALL(column);
    result.typical = typical_picked(rule, indices, positions);
    return result;
}

static void require_tuples_within(Rule *rule, const Expr *sizes, int depth, Expr when)
{
    const Abstract *indices = rule_tensor(rule, 1);
    for (int i = 0; i < depth; i++) {
        Abstract column = depth == 1 ? *indices : column_of(rule, indices, i, depth);
        require_within(rule, &column, sizes[i], when);
    }
}

/* The shape of the slices that such indices name. */
static Shape slices_shape(Rule *rule, int first_axis)
{
    Shape data = rule_shape(rule, 0);
    Shape indices = rule_shape(rule, 1);
    return shape_join(rule, shape_part(indices, 0, indices.rank - 1),
                      shape_part(data, first_axis, data.rank));
}

static void infer_gather_nd(Rule *rule)
{
    const Abstract *data = rule_tensor(rule, 0);
    int64_t batch = rule_int_attribute(rule, "batch_dims", 0);
    if (batch < 0 || batch >= LIMIT_RANK)
        rule_invalid(rule, "attribute \"batch_dims\" is %" PRId64 ", which is out of range", batch);
    int depth = index_depth(rule, (int)batch);
    if (depth < 0) {
        rule_set_tensor(rule, 0, data->dtype, SHAPE_UNKNOWN);
        return;
    }
    if (batch)
        onnx_doubt_shape(
            rule, 1,
            shape_join(rule, shape_part(data->shape, 0, (int)batch),
                       shape_part(rule_shape(rule, 1), (int)batch, rule_shape(rule, 1).rank)),
            "the batch sizes may differ");
    Shape shape = slices_shape(rule, (int)batch + depth);
    Expr reads = expr_not(rule->sym, shape_is_empty(rule->sym, shape));
    require_tuples_within(rule, data->shape.sizes + batch, depth, reads);
    Abstract *output = rule_set_tensor(rule, 0, data->dtype, shape);
    if (!batch && depth == 1 && rule_tensor(rule, 1)->contents)
        contents_gather(rule, output, data, 0, rule_ints(rule, 1));
    else
        output->typical = typical_moved(rule, data);
}

/* Writes the updates into small data at constant indices of `depth` leading axes. */
static void scatter_contents(Rule *rule, Abstract *output, int depth)
{
    const Abstract *data = rule_tensor(rule, 0);
    const Abstract *updates = rule_tensor(rule, 2);
    if (!data->contents || !data->count || !rule_tensor(rule, 1)->contents ||
        !str_is(rule_string_attribute(rule, "reduction", "none"), "none"))
        return;
    Ints listed = rule_ints(rule, 1);
    const int64_t *indices = rule_constants(rule, listed);
    Element *contents = indices ? contents_attach(rule, output) : NULL;
    if (!contents)
        return;
    memcpy(contents, data->contents, data->count * sizeof(Element));
    const int64_t *sizes = contents_sizes(rule, data->shape);
    int64_t width = shape_small_count(rule->sym, shape_part(data->shape, depth, data->shape.rank));
    bool is_written[MOST_ELEMENTS] = {false};
    for (int update = 0; update < listed.count / depth; update++) {
        int64_t row = 0;
        for (int axis = 0; axis < depth; axis++) {
            int64_t index = indices[update * depth + axis];
            row = row * sizes[axis] + (index < 0 ? index + sizes[axis] : index);
        }
        /* Which of two writes to one place lasts is not specified. */
        for (int64_t i = 0; i < width; i++)
            contents[row * width + i] = updates->contents && !is_written[row]
                                            ? updates->contents[update * width + i]
                                            : ELEMENT_UNKNOWN;
        is_written[row] = true;
    }
}

static Abstract *set_scattered(Rule *rule)
{
    return rule_set_tensor(rule, 0, rule_dtype(rule, 0), rule_shape(rule, 0));
}

/* The result of a scatter whose third input has the updates. */
static Abstract *set_updated(Rule *rule)
{
    Abstract *output = set_scattered(rule);
    bool reduces = !str_is(rule_string_attribute(rule, "reduction", "none"), "none");
    if (!reduces && dtype_family(output->dtype) != FAMILY_FLOAT)
        output->typical = typical_either(rule, typical_moved(rule, rule_tensor(rule, 0)),
                                         typical_moved(rule, rule_tensor(rule, 2)));
    onnx_count_arithmetic(rule, reduces ? rule_shape(rule, 2) : SHAPE_SCALAR, reduces);
    return output;
}

static void infer_scatter_elements(Rule *rule)
{
    onnx_require_shape(rule, 2, "the sizes of updates and indices", element_indices_shape(rule));
    Abstract *output = set_updated(rule);
    if (output->shape.rank == 1)
        scatter_contents(rule, output, 1);
}

static void infer_scatter_nd(Rule *rule)
{
    Abstract *output = set_updated(rule);
    int depth = index_depth(rule, 0);
    if (depth < 0) {
        rule_doubt(rule, "the number of axes that an index names is not fixed");
        return;
    }
    onnx_require_shape(rule, 2, "the sizes of updates and slices", slices_shape(rule, depth));
    require_tuples_within(rule, output->shape.sizes, depth, EXPR_TRUE);
    if (depth)
        scatter_contents(rule, output, depth);
}

static void infer_tensor_scatter(Rule *rule)
{
    Shape cache = set_scattered(rule)->shape;
    if (!shape_has_rank(cache))
        return;
    int axis = onnx_axis_attribute(rule, -2, cache.rank);
    Shape update = rule_shape_of_rank(rule, 1, cache.rank);
    onnx_require_shape(rule, 1, "the sizes of cache and update",
                       shape_with(rule, cache, axis, update.sizes[axis]));
    rule_require_of_sizes(rule, expr_le(rule->sym, update.sizes[axis], cache.sizes[axis]),
                          "the update is longer than the cache", &update.sizes[axis],
                          &cache.sizes[axis]);
    if (!rule_has_input(rule, 2))
        return;
    onnx_require_shape(rule, 2, "batch sizes", shape_part(cache, 0, 1));
    Expr room = expr_sub(rule->sym, cache.sizes[axis], update.sizes[axis]);
    rule_doubt_outside(rule, typical_of(rule, rule_tensor(rule, 2)), EXPR_ZERO, room, EXPR_FALSE,
                       "an update may reach past the cache");
}

static void infer_one_hot(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    Expr depth = onnx_size_or_data(rule, onnx_number_as_integer(rule, 1), EXPR_ONE, EXPR_UNKNOWN);
    rule_require(rule, expr_gt(rule->sym, depth, EXPR_ZERO), "the depth must be positive");
    if (shape.rank == 0)
        rule_doubt(rule, "the runtime may refuse a scalar");
    if (shape_has_rank(shape))
        shape = shape_insert(rule, shape, onnx_axis_attribute(rule, -1, shape.rank + 1), depth);
    rule_set_tensor(rule, 0, rule_dtype(rule, 2), shape);
}

static const OpRule rows[] = {
    {"Gather", 1, {2, 2}, {1, 1}, infer_gather, EFFORT(COPY), STATES_FAILURES},
    {"GatherElements", 11, {2, 2}, {1, 1}, infer_gather_elements, EFFORT(COPY), STATES_FAILURES},
    {"GatherND", 11, {2, 2}, {1, 1}, infer_gather_nd, EFFORT(COPY), STATES_FAILURES},
    {"OneHot", 9, {3, 3}, {1, 1}, infer_one_hot, EFFORT(COPY), STATES_FAILURES},
    {"Scatter", 9, {3, 3}, {1, 1}, infer_scatter_elements, STATES_FAILURES},
    {"ScatterElements", 11, {3, 3}, {1, 1}, infer_scatter_elements, STATES_FAILURES},
    {"ScatterND", 11, {3, 3}, {1, 1}, infer_scatter_nd, STATES_FAILURES},
    {"TensorScatter", 24, {2, 3}, {1, 1}, infer_tensor_scatter, EFFORT(COPY)},
};

const RuleTable onnx_index_rules = {rows, COUNT_OF(rows)};
