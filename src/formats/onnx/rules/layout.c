/* Operators that rearrange or repeat all of their input's elements. */
#include "infer/math/layout.h"
#include "formats/onnx/rules/common.h"
#include "infer/math/broadcast.h"
#include "infer/math/reshape.h"

static void infer_identity(Rule *rule)
{
    rule_set_value(rule, 0, rule_input(rule, 0));
}

static void set_reshaped(Rule *rule, Shape shape)
{
    const Abstract *input = rule_tensor(rule, 0);
    contents_keep(rule, rule_set_tensor(rule, 0, input->dtype, shape), input);
}

static void infer_reshape(Rule *rule)
{
    ReshapeStyle style =
        onnx_flag(rule, "allowzero", false) ? RESHAPE_ZERO_IS_SIZE : RESHAPE_ZERO_COPIES;
    Ints target = onnx_list_argument(rule, "shape", 1);
    set_reshaped(rule, shape_reshape(rule, rule_shape(rule, 0), target, style));
}

static void infer_flatten(Rule *rule)
{
    set_reshaped(rule, shape_fold(rule, rule_shape(rule, 0), rule_int_attribute(rule, "axis", 1)));
}

static void infer_squeeze(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Ints listed = onnx_list_argument(rule, "axes", 1);
    int rank = input->shape.rank;
    if (rank == RANK_UNKNOWN || listed.count < 0) {
        set_reshaped(rule, SHAPE_UNKNOWN);
        return;
    }
    if (!listed.count) {
        rule_set_value(rule, 0, tensor_squeeze_ones(rule, input, ALL_AXES));
        return;
    }
    const int64_t *axes = rule_constants(rule, listed);
    if (axes)
        set_reshaped(rule, shape_squeeze(rule, input->shape,
                                         axis_set(rule, axes, (size_t)listed.count, rank)));
    else /* Several unknown axes may be the same one. */
        set_reshaped(rule, onnx_data_shape(rule, listed.count == 1 ? rank - 1 : RANK_UNKNOWN));
}

static void infer_unsqueeze(Rule *rule)
{
    if (!rule_has_input(rule, 1))
        rule_required_attribute(rule, "axes", LITERAL_INTS);
    Shape shape = rule_shape(rule, 0);
    Ints listed = onnx_list_argument(rule, "axes", 1);
    const int64_t *axes = rule_constants(rule, listed);
    if (!shape_has_rank(shape) || listed.count < 0)
        shape = SHAPE_UNKNOWN;
    else if (axes)
        shape = shape_unsqueeze(rule, shape, axes, (size_t)listed.count);
    else if (listed.count)
        shape = onnx_data_shape(rule, shape.rank + listed.count);
    set_reshaped(rule, shape);
}

static void infer_transpose(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    const Literal *perm = rule_attribute(rule, "perm", LITERAL_INTS);
    bool is_given = perm && perm->count;
    Shape shape = is_given ? rule_shape_of_rank(rule, 0, (int)perm->count) : input->shape;
    if (!shape_has_rank(shape)) {
        set_reshaped(rule, shape);
        return;
    }
    int64_t *order = NEW_ARRAY(rule->scratch, int64_t, (size_t)shape.rank + 1);
    for (int i = 0; i < shape.rank; i++)
        order[i] = is_given ? rule_axis(rule, perm->integers[i], shape.rank) : shape.rank - 1 - i;
    shape = shape_transpose(rule, shape, order, (size_t)shape.rank);
    contents_transpose(rule, rule_set_tensor(rule, 0, input->dtype, shape), input, order);
}

static void infer_expand(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Shape shape = shape_broadcast(rule, input->shape, onnx_shape_argument(rule, 1));
    Abstract *output = rule_set_tensor(rule, 0, input->dtype, shape);
    Element *contents = input->contents ? contents_attach(rule, output) : NULL;
    if (contents && output->count)
        output->contents = contents_broadcast(rule, input, shape);
    extremes_keep(rule, output, input);
    output->typical = input->typical; /* Broadcasting leaves the elements lined up. */
}

static void tile_contents(Rule *rule, Abstract *output, const Abstract *input)
{
    Pick *picks = contents_picks(rule, input);
    if (!picks || shape_small_count(rule->sym, output->shape) <= 0)
        return;
    const int64_t *sizes = contents_sizes(rule, output->shape);
    for (int axis = 0; axis < output->shape.rank; axis++) {
        int64_t *positions = NEW_ARRAY(rule->scratch, int64_t, (size_t)sizes[axis]);
        for (int64_t i = 0; i < sizes[axis]; i++)
            positions[i] = i % picks[axis].count;
        picks[axis] = (Pick){.count = sizes[axis], .positions = positions};
    }
    contents_pick(rule, output, input, picks, ELEMENT_UNKNOWN);
}

static void infer_tile(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Shape repeats = onnx_shape_argument(rule, 1);
    if (!shape_has_rank(repeats))
        repeats = onnx_data_shape(rule, input->shape.rank);
    if (!shape_has_rank(repeats)) {
        set_reshaped(rule, repeats);
        return;
    }
    Expr *sizes = shape_copy_sizes(rule, rule_shape_of_rank(rule, 0, repeats.rank));
    for (int i = 0; i < repeats.rank; i++)
        sizes[i] = expr_mul(rule->sym, sizes[i], repeats.sizes[i]);
    Abstract *output = rule_set_tensor(rule, 0, input->dtype, (Shape){repeats.rank, sizes});
    tile_contents(rule, output, input);
    extremes_keep(rule, output, input);
}

static void infer_tile_one_axis(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    int64_t listed;
    if (shape_has_rank(shape) &&
        expr_as_const(rule->sym, onnx_number_as_integer(rule, 2), &listed)) {
        int axis = rule_axis(rule, listed, shape.rank);
        shape = shape_with(rule, shape, axis,
                           expr_mul(rule->sym, shape.sizes[axis], onnx_number_as_integer(rule, 1)));
    } else {
        shape = onnx_data_shape(rule, shape.rank);
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static Expr in_blocks(Rule *rule, Expr size, Expr block)
{
    rule_require(rule, expr_eq(rule->sym, expr_mod(rule->sym, size, block), EXPR_ZERO),
                 "the size must divide into whole blocks");
    return expr_floor_div(rule->sym, size, block);
}

/* The variant says whether the channels go to the image, or the other way. */
static void infer_block_shuffle(Rule *rule)
{
    Sym *sym = rule->sym;
    Expr block = onnx_count_attribute(rule, "blocksize", 0);
    Expr *sizes = shape_copy_sizes(rule, rule_shape_of_rank(rule, 0, 4));
    for (int axis = 1; axis < 4; axis++) {
        Expr factor = axis == 1 ? expr_mul(sym, block, block) : block;
        bool shrinks = (axis == 1) == rule->op->variant;
        sizes[axis] =
            shrinks ? in_blocks(rule, sizes[axis], factor) : expr_mul(sym, sizes[axis], factor);
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), (Shape){4, sizes});
}

static void infer_reverse_sequence(Rule *rule)
{
    if (onnx_flag(rule, "batch_axis", true) == onnx_flag(rule, "time_axis", false))
        rule_invalid(rule, "the batch and the time cannot have the same axis");
    Shape shape = rule_shape(rule, 0);
    if (shape_has_rank(shape)) {
        int batch = rule_axis(rule, onnx_flag(rule, "batch_axis", true), shape.rank);
        onnx_require_shape(rule, 1, "batch sizes", shape_part(shape, batch, batch + 1));
        int time = rule_axis(rule, onnx_flag(rule, "time_axis", false), shape.rank);
        rule_doubt_outside(rule, typical_of(rule, rule_tensor(rule, 1)), EXPR_ZERO,
                           shape.sizes[time], EXPR_FALSE, "a length may not fit the time axis");
    }
    onnx_infer_like_input(rule);
}

static void infer_trilu(Rule *rule)
{
    shape_require_rank(rule, "the input", rule_shape(rule, 0), 2, LIMIT_RANK);
    onnx_infer_like_input(rule);
}

static const OpRule rows[] = {
    {"DepthToSpace",
     1,
     {1, 1},
     {1, 1},
     infer_block_shuffle,
     .variant = true,
     EFFORT(COPY),
     STATES_FAILURES},
    {"Expand", 8, {2, 2}, {1, 1}, infer_expand, EFFORT(COPY), STATES_FAILURES},
    {"Flatten", 1, {1, 1}, {1, 1}, infer_flatten, .properties.storage = STORAGE_RESHAPE},
    {"Identity",
     1,
     {1, 1},
     {1, 1},
     infer_identity,
     .flags = RULE_TAKES_CHOICES,
     .properties.storage = STORAGE_RESHAPE},
    {"Reshape", 1, {1, 1}, {1, 1}, infer_reshape, .properties.storage = STORAGE_RESHAPE},
    {"Reshape", 5, {2, 2}, {1, 1}, infer_reshape, .properties.storage = STORAGE_RESHAPE},
    {"ReverseSequence", 10, {2, 2}, {1, 1}, infer_reverse_sequence, EFFORT(COPY)},
    {"SpaceToDepth",
     1,
     {1, 1},
     {1, 1},
     infer_block_shuffle,
     .variant = false,
     EFFORT(COPY),
     STATES_FAILURES},
    {"Squeeze", 1, {1, 1}, {1, 1}, infer_squeeze, .properties.storage = STORAGE_RESHAPE},
    {"Squeeze", 13, {1, 2}, {1, 1}, infer_squeeze, .properties.storage = STORAGE_RESHAPE},
    {"Tile", 1, {3, 3}, {1, 1}, infer_tile_one_axis, EFFORT(COPY), STATES_FAILURES},
    {"Tile", 6, {2, 2}, {1, 1}, infer_tile, EFFORT(COPY), STATES_FAILURES},
    {"Transpose", 1, {1, 1}, {1, 1}, infer_transpose, EFFORT(COPY), STATES_FAILURES},
    {"Trilu", 14, {1, 2}, {1, 1}, infer_trilu, EFFORT(COPY), STATES_FAILURES},
    {"Unsqueeze", 1, {1, 1}, {1, 1}, infer_unsqueeze, .properties.storage = STORAGE_RESHAPE},
    {"Unsqueeze", 13, {2, 2}, {1, 1}, infer_unsqueeze, .properties.storage = STORAGE_RESHAPE},
};

const RuleTable onnx_layout_rules = {rows, COUNT_OF(rows)};
