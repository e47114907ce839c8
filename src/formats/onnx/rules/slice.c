/* Operators that cut, join and pad along axes. */
#include "infer/math/slice.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/concat.h"
#include "infer/element/element.h"
#include "infer/math/pad.h"

#include <inttypes.h>

static void infer_concat(Rule *rule)
{
    int64_t axis = rule->op->since < 4
                       ? rule_int_attribute(rule, "axis", 1)
                       : rule_required_attribute(rule, "axis", LITERAL_INT)->integer;
    const Abstract **parts = NEW_ARRAY(rule->scratch, const Abstract *, rule->input_count);
    for (size_t i = 0; i < rule->input_count; i++)
        parts[i] = rule_tensor(rule, i);
    onnx_concat(rule, onnx_common_dtype(rule, 0, rule->input_count), parts, rule->input_count,
                axis);
}

/* The shape of a slice along axes that are not known. */
static Shape any_part_of(Rule *rule, Shape shape)
{
    if (!shape_has_rank(shape))
        return shape;
    rule_doubt(rule, "its axes come from elements that are not known");
    Expr *sizes = shape_sizes(rule, shape.rank);
    for (int i = 0; i < shape.rank; i++)
        sizes[i] = rule_data_size(rule, EXPR_ZERO, shape.sizes[i]);
    return (Shape){shape.rank, sizes};
}

static void infer_slice(Rule *rule)
{
    if (!rule_has_input(rule, 1) && rule_required_attribute(rule, "starts", LITERAL_INTS)->count !=
                                        rule_required_attribute(rule, "ends", LITERAL_INTS)->count)
        rule_invalid(rule, "attributes \"starts\" and \"ends\" differ in length");
    const Abstract *input = rule_tensor(rule, 0);
    Shape shape = input->shape;
    Ints starts = onnx_list_argument(rule, "starts", 1);
    Ints listed = onnx_list_argument(rule, "axes", 3);
    if (starts.count < 0 && listed.count > 0)
        starts = (Ints){listed.count, onnx_ints_of_length(rule, 1, listed.count, "starts")};
    const int *axes = shape_has_rank(shape) && starts.count >= 0
                          ? onnx_listed_axes(rule, listed, starts.count, shape.rank)
                          : NULL;
    if (!axes) {
        rule_set_tensor(rule, 0, input->dtype, any_part_of(rule, shape));
        return;
    }
    const Expr *ends = rule_has_input(rule, 2) ? onnx_ints_of_length(rule, 2, starts.count, "ends")
                                               : rule_ints_attribute(rule, "ends").items;
    bool has_steps = rule_has_input(rule, 4) && rule_ints(rule, 4).count;
    const Expr *steps = has_steps ? onnx_ints_of_length(rule, 4, starts.count, "steps") : NULL;
    Expr *sizes = shape_copy_sizes(rule, shape);
    Cut *cuts = NEW_ARRAY(rule->scratch, Cut, (size_t)starts.count + 1);
    for (int i = 0; i < starts.count; i++) {
        Expr step = steps ? steps[i] : EXPR_ONE;
        SliceRange range =
            slice_range(rule, sizes[axes[i]], starts.items[i], ends[i], step, SLICE_ONNX);
        sizes[axes[i]] = range.count;
        cuts[i] = (Cut){axes[i], range.first, step};
    }
    Abstract *output = rule_set_tensor(rule, 0, input->dtype, (Shape){shape.rank, sizes});
    contents_slice(rule, output, input, cuts, (size_t)starts.count);
}

/* Equal pieces. With `num_outputs` the last one may be shorter. */
static const Expr *equal_pieces(Rule *rule, Expr size)
{
    Sym *sym = rule->sym;
    uint32_t count = rule->output_count;
    Expr parts = expr_const(sym, count);
    const Literal *stated = rule_attribute(rule, "num_outputs", LITERAL_INT);
    if (stated && stated->integer != count)
        rule_invalid(rule, "attribute \"num_outputs\" is %" PRId64 ", but it has %u outputs",
                     stated->integer, count);
    if (!stated)
        rule_require(rule, expr_eq(sym, expr_mod(sym, size, parts), EXPR_ZERO),
                     "the axis must split evenly");
    Expr piece = stated ? expr_ceil_div(sym, size, parts) : expr_floor_div(sym, size, parts);
    Expr *pieces = rule_exprs(rule, count);
    for (uint32_t i = 0; i < count; i++)
        pieces[i] = piece;
    if (stated) {
        Expr last = expr_sub(sym, size, expr_mul(sym, expr_const(sym, count - 1), piece));
        rule_require(rule, expr_ge(sym, last, EXPR_ZERO), "the last piece cannot be negative");
        pieces[count - 1] = last;
    }
    return pieces;
}

/* Pieces that come from data are symbols, apart from the last such, which is what remains. */
static const Expr *listed_pieces(Rule *rule, Expr size, Ints listed)
{
    int count = (int)rule->output_count;
    if (listed.count > 0 && listed.count != count)
        rule_refuse(rule, "it lists %d pieces, but has %d outputs", listed.count, count);
    Expr *pieces = rule_exprs(rule, (size_t)count);
    Expr rest = size;
    int open = -1;
    for (int i = count - 1; i >= 0; i--) {
        pieces[i] = listed.count > 0 ? listed.items[i] : EXPR_UNKNOWN;
        if (pieces[i] == EXPR_UNKNOWN && open < 0) {
            open = i;
            continue;
        }
        pieces[i] = onnx_size_or_data(rule, pieces[i], EXPR_ZERO, size);
        rest = expr_sub(rule->sym, rest, pieces[i]);
    }
    if (open >= 0)
        pieces[open] = rest;
    for (int i = 0; i < count; i++) /* The sum implies it, but this form bounds a data symbol. */
        if (expr_has_kind(rule->sym, pieces[i], SYMBOL_DATA))
            rule_require(rule, expr_le(rule->sym, pieces[i], size), "a piece must fit the axis");
    split_require_sum(rule, size, (Ints){count, pieces});
    return pieces;
}

static void infer_split(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Shape shape = input->shape;
    if (!shape_has_rank(shape)) {
        for (size_t i = 0; i < rule->output_count; i++)
            rule_set_tensor(rule, i, input->dtype, shape);
        return;
    }
    Cut cut = {onnx_axis_attribute(rule, 0, shape.rank), EXPR_ZERO, EXPR_ONE};
    Ints listed = onnx_list_argument(rule, "split", 1);
    Expr size = shape.sizes[cut.axis];
    const Expr *pieces =
        listed.count ? listed_pieces(rule, size, listed) : equal_pieces(rule, size);
    for (size_t i = 0; i < rule->output_count; i++) {
        Shape piece = shape_with(rule, shape, cut.axis, pieces[i]);
        contents_slice(rule, rule_set_tensor(rule, i, input->dtype, piece), input, &cut, 1);
        cut.first = expr_add(rule->sym, cut.first, pieces[i]);
    }
}

typedef enum { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP } PadMode;

static Expr padded_size(Rule *rule, Shape shape, int axis, const Expr pads[2], PadMode mode)
{
    Sym *sym = rule->sym;
    Expr size = shape.sizes[axis];
    if (pads[0] == EXPR_ZERO && pads[1] == EXPR_ZERO)
        return size;
    if (pads[0] == EXPR_UNKNOWN || pads[1] == EXPR_UNKNOWN)
        return onnx_size_or_data(rule, EXPR_UNKNOWN, EXPR_ZERO, EXPR_UNKNOWN);
    Expr padded = pad_size(rule, size, pads[0], pads[1]);
    if (mode == PAD_CONSTANT)
        return padded;
    const char *reason = "an empty axis has nothing to pad with";
    Expr has_elements = expr_gt(sym, size, EXPR_ZERO);
    rule_require(rule, expr_or(sym, has_elements, expr_eq(sym, padded, EXPR_ZERO)), reason);
    rule_doubt_unless(rule, has_elements, reason);
    return padded;
}

static void require_reflection_fits(Rule *rule, Shape input, Shape output, int axis, Expr pad)
{
    Sym *sym = rule->sym;
    Expr fits = expr_or(sym, expr_le(sym, pad, EXPR_ZERO), expr_lt(sym, pad, input.sizes[axis]));
    if (fits != EXPR_TRUE)
        rule_require(rule, expr_or(sym, fits, shape_is_empty(sym, output)),
                     "a reflection must be shorter than its axis");
}

static Element pad_value(Rule *rule, DType dtype)
{
    if (rule_has_input(rule, 2))
        return contents_uniform(rule_tensor(rule, 2));
    if (dtype_family(dtype) != FAMILY_FLOAT)
        return EXPR_ZERO;
    return element_of_float(rule->pool, rule_float_attribute(rule, "value", 0));
}

static Ints pad_list(Rule *rule)
{
    const char *name = rule->op->since < 2 ? "paddings" : "pads";
    if (!rule_has_input(rule, 1))
        rule_required_attribute(rule, name, LITERAL_INTS);
    return onnx_list_argument(rule, name, 1);
}

/* The specification leaves the result open, and ONNX Runtime does not refuse it. */
static bool repeats_an_axis(Rule *rule, Ints listed, int rank)
{
    const int64_t *axes = listed.count > 0 ? rule_constants(rule, listed) : NULL;
    uint64_t seen = 0;
    for (int i = 0; axes && i < listed.count; i++)
        seen |= UINT64_C(1) << rule_axis(rule, axes[i], rank);
    return axes && __builtin_popcountll(seen) < listed.count;
}

static bool crops(Rule *rule, Ints pads)
{
    for (int i = 0; rule_finds_doubts(rule) && i < pads.count; i++)
        if (!sym_holds(rule->sym, expr_ge(rule->sym, pads.items[i], EXPR_ZERO)))
            return true;
    return false;
}

static void infer_pad(Rule *rule)
{
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap", NULL};
    PadMode mode = (PadMode)onnx_choice_attribute(rule, "mode", modes);
    Ints pads = pad_list(rule);
    Ints listed = onnx_list_argument(rule, "axes", 3);
    Shape shape = rule_shape(rule, 0);
    if (!shape_has_rank(shape) && !listed.count && pads.count >= 0)
        shape = rule_shape_of_rank(rule, 0, pads.count / 2);
    int count = listed.count ? listed.count : shape.rank;
    const int *axes = shape_has_rank(shape) && !repeats_an_axis(rule, listed, shape.rank)
                          ? onnx_listed_axes(rule, listed, count, shape.rank)
                          : NULL;
    if (!axes) {
        rule_set_tensor(rule, 0, rule_dtype(rule, 0), onnx_data_shape(rule, shape.rank));
        return;
    }
    if (pads.count < 0)
        pads.items = rule_exprs(rule, 2 * (size_t)count);
    else if (pads.count != 2 * count)
        rule_refuse(rule, "it needs %d pads, but has %d", 2 * count, pads.count);
    Expr *sizes = shape_copy_sizes(rule, shape);
    for (int i = 0; i < count; i++)
        sizes[axes[i]] =
            padded_size(rule, shape, axes[i], (Expr[]){pads.items[i], pads.items[count + i]}, mode);
    Abstract *output = rule_set_tensor(rule, 0, rule_dtype(rule, 0), (Shape){shape.rank, sizes});
    for (int i = 0; mode == PAD_REFLECT && i < 2 * count; i++)
        require_reflection_fits(rule, shape, output->shape, axes[i % count], pads.items[i]);
    if (mode == PAD_CONSTANT)
        contents_pad(rule, output, rule_tensor(rule, 0), axes, (Ints){count, pads.items},
                     pad_value(rule, output->dtype));
    if (mode == PAD_WRAP || crops(rule, pads))
        rule_doubt_if_empty(rule, rule_tensor(rule, 0), 0);
    if (mode != PAD_CONSTANT && crops(rule, pads))
        rule_doubt(rule, "it may pad with what it has removed");
    if (dtype_family(output->dtype) == FAMILY_INTEGER) {
        Expr kept = typical_moved(rule, rule_tensor(rule, 0));
        Expr filled = mode == PAD_CONSTANT ? pad_value(rule, output->dtype) : kept;
        output->typical = typical_either(rule, kept, filled);
    }
}

static void infer_center_crop_pad(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    if (shape_has_rank(shape)) {
        Ints listed = rule_ints_attribute(rule, "axes");
        int count = listed.count > 0 ? listed.count : shape.rank;
        listed.count = listed.count > 0 ? count : 0;
        const int *axes = onnx_listed_axes(rule, listed, count, shape.rank);
        if (count > 1 && rule_ints(rule, 1).count == 1) /* The runtime would stretch it. */
            rule_invalid(rule, "it needs a size for each of %d axes", count);
        const Expr *targets = onnx_ints_of_length(rule, 1, count, "sizes");
        Expr *sizes = shape_copy_sizes(rule, shape);
        for (int i = 0; i < count; i++) {
            bool is_size = rule_assume(rule, expr_ge(rule->sym, targets[i], EXPR_ZERO),
                                       "the runtime takes some negative sizes for 0");
            sizes[axes[i]] = onnx_size_or_data(rule, is_size ? targets[i] : EXPR_UNKNOWN, EXPR_ZERO,
                                               EXPR_UNKNOWN);
        }
        shape = shape_of_ints(rule, (Ints){shape.rank, sizes});
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static const OpRule rows[] = {
    {"CenterCropPad", 18, {2, 2}, {1, 1}, infer_center_crop_pad, EFFORT(COPY)},
    {"Concat", 1, {1, MANY}, {1, 1}, infer_concat, EFFORT(COPY), STATES_FAILURES},
    {"Concat", 4, {1, MANY}, {1, 1}, infer_concat, EFFORT(COPY), STATES_FAILURES},
    {"Pad", 1, {1, 1}, {1, 1}, infer_pad, EFFORT(COPY), STATES_FAILURES},
    {"Pad", 2, {1, 1}, {1, 1}, infer_pad, EFFORT(COPY), STATES_FAILURES},
    {"Pad", 11, {2, 3}, {1, 1}, infer_pad, EFFORT(COPY), STATES_FAILURES},
    {"Pad", 18, {2, 4}, {1, 1}, infer_pad, EFFORT(COPY), STATES_FAILURES},
    {"Slice", 1, {1, 1}, {1, 1}, infer_slice, EFFORT(COPY), STATES_FAILURES},
    {"Slice", 10, {3, 5}, {1, 1}, infer_slice, EFFORT(COPY), STATES_FAILURES},
    {"Split", 1, {1, 2}, {1, MANY}, infer_split, EFFORT(COPY), STATES_FAILURES},
    {"Split", 2, {1, 1}, {1, MANY}, infer_split, EFFORT(COPY), STATES_FAILURES},
    {"Split", 13, {1, 2}, {1, MANY}, infer_split, EFFORT(COPY), STATES_FAILURES},
};

const RuleTable onnx_slice_rules = {rows, COUNT_OF(rows)};
