/* Operators that resample or decode images. */
#include "formats/onnx/rules/common.h"
#include "infer/element/doubt.h"
#include "infer/element/ratio.h"
#include "infer/element/typical.h"

#include <math.h>

enum { FIRST_OPSET_WITH_AXES = 18 };

/* The axes that a Resize changes, with a scale or a size for each. */
typedef struct {
    Shape input;
    int count;
    const int *axes;
    Expr *sizes; /* Of the output. */
} Resizing;

/* `length` is that of the list of scales or sizes, or -1. False if the rank is not known. */
static bool read_resizing(Rule *rule, int length, Resizing *resizing)
{
    Ints listed = rule_ints_attribute(rule, "axes");
    if (listed.count < 0)
        listed.count = 0;
    Shape input =
        listed.count || length < 0 ? rule_shape(rule, 0) : rule_shape_of_rank(rule, 0, length);
    if (!shape_has_rank(input)) {
        rule_set_tensor(rule, 0, rule_dtype(rule, 0), input);
        return false;
    }
    int count = listed.count ? listed.count : input.rank;
    if (length >= 0 && length != count)
        rule_refuse(rule, "%d axes are listed for %d values", count, length);
    *resizing = (Resizing){input, count, onnx_listed_axes(rule, listed, count, input.rank),
                           shape_copy_sizes(rule, input)};
    return true;
}

/* ONNX Runtime interpolates only images and volumes, with the channels first or an image's last. */
static void doubt_interpolation(Rule *rule, const Resizing *resizing)
{
    Sym *sym = rule->sym;
    Str mode = rule_string_attribute(rule, "mode", "nearest");
    int rank = resizing->input.rank;
    if (!rule_finds_doubts(rule) || str_is(mode, "nearest"))
        return;
    Expr kept[4] = {EXPR_FALSE, EXPR_FALSE, EXPR_FALSE, EXPR_FALSE};
    for (int i = 0; i < rank && i < 4; i++)
        kept[i] = expr_eq(sym, resizing->input.sizes[i], resizing->sizes[i]);
    bool is_linear = !str_is(mode, "cubic");
    Expr fits = rank == 2 || (rank == 3 && is_linear) ? EXPR_TRUE : EXPR_FALSE;
    if (rank == 4 || (rank == 5 && is_linear))
        fits = expr_and(sym, kept[0],
                        expr_or(sym, kept[1], rank == 4 && is_linear ? kept[3] : EXPR_FALSE));
    rule_doubt_unless(rule, fits, "the runtime interpolates neither the batch nor the channels");
}

static void set_resized(Rule *rule, const Resizing *resizing)
{
    doubt_interpolation(rule, resizing);
    if (str_is(rule_string_attribute(rule, "coordinate_transformation_mode", ""),
               "tf_crop_and_resize")) {
        const char *reason = "the region may not match the axes";
        if (!rule_has_input(rule, 1))
            rule_doubt(rule, reason);
        onnx_doubt_shape(rule, 1, SHAPE_OF(expr_const(rule->sym, 2 * (int64_t)resizing->count)),
                         reason);
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), (Shape){resizing->input.rank, resizing->sizes});
}

static Expr scaled_size(Rule *rule, Expr size, Element scale)
{
    double value;
    bool is_constant = scale && element_as_float(rule->pool, scale, &value);
    if (!is_constant && rule_finds_doubts(rule))
        rule_doubt_unless(rule,
                          scale ? element_binary(rule, BINARY_GT, DTYPE_FLOAT32, scale,
                                                 element_of_float(rule->pool, 0))
                                : EXPR_FALSE,
                          "a scale may not be positive");
    if (scale == ELEMENT_UNKNOWN)
        return rule_data_size(rule, EXPR_ZERO, EXPR_UNKNOWN);
    if (is_constant && !(value > 0 && isfinite(value)))
        rule_refuse(rule, "a scale must be positive, but is %g", value);
    return element_scale_size(rule, size, scale, DTYPE_FLOAT32);
}

/* ONNX Runtime checks less if it has nothing to compute. */
static Expr is_idle(Sym *sym, const Resizing *resizing)
{
    Shape input = resizing->input;
    Expr is_copy = EXPR_TRUE;
    for (int i = 0; i < input.rank; i++)
        is_copy = expr_and(sym, is_copy, expr_eq(sym, input.sizes[i], resizing->sizes[i]));
    return expr_or(sym, is_copy, shape_is_empty(sym, (Shape){input.rank, resizing->sizes}));
}

/* `scales` is NULL if they are unknown. */
static void resize_by_scales(Rule *rule, const Element *scales, int length)
{
    int rank = rule_shape(rule, 0).rank;
    bool is_lenient = scales && rule->node->op->version < FIRST_OPSET_WITH_AXES;
    bool has_surplus = is_lenient && rank > 0 && length > rank;
    if (is_lenient && rank == RANK_UNKNOWN)
        rule_assume_in_words(rule, "the input has an axis for each scale");
    Resizing resizing;
    if (!read_resizing(rule, has_surplus ? rank : length, &resizing))
        return;
    for (int i = 0; i < resizing.count; i++) {
        Expr *size = &resizing.sizes[resizing.axes[i]];
        *size = scaled_size(rule, *size, scales ? scales[i] : ELEMENT_UNKNOWN);
    }
    if (has_surplus) {
        rule_require(rule, is_idle(rule->sym, &resizing), "there are more scales than axes");
        rule_doubt(rule, "it has more scales than axes, which not every kernel overlooks");
    }
    set_resized(rule, &resizing);
}

static int input_length(Rule *rule, size_t index)
{
    return rule_has_input(rule, index) ? shape_small_count(rule->sym, rule_shape(rule, index)) : 0;
}

static void resize_by_scales_input(Rule *rule, size_t index)
{
    const Abstract *scales = rule_tensor(rule, index);
    bool are_known = scales->dtype == DTYPE_FLOAT32 && scales->contents;
    resize_by_scales(rule, are_known ? scales->contents : NULL,
                     are_known ? (int)scales->count : input_length(rule, index));
}

typedef enum { ASPECT_STRETCH, ASPECT_NOT_LARGER, ASPECT_NOT_SMALLER } AspectPolicy;

static Element as_float(Rule *rule, Expr size)
{
    return element_cast(rule, size, DTYPE_INT64, DTYPE_FLOAT32);
}

/* One float32 scale serves all the axes. */
static Element common_scale(Rule *rule, const Resizing *resizing, AspectPolicy policy)
{
    Sym *sym = rule->sym;
    BinaryOp choice = policy == ASPECT_NOT_LARGER ? BINARY_MIN : BINARY_MAX;
    Element scale = ELEMENT_UNKNOWN;
    for (int i = 0; i < resizing->count; i++) {
        Expr from = resizing->input.sizes[resizing->axes[i]];
        Expr to = resizing->sizes[resizing->axes[i]];
        if (!sym_holds(sym, expr_gt(sym, from, EXPR_ZERO)))
            return ELEMENT_UNKNOWN;
        Element ratio = element_binary(rule, BINARY_DIV, DTYPE_FLOAT32, as_float(rule, to),
                                       as_float(rule, from));
        scale = i ? element_binary(rule, choice, DTYPE_FLOAT32, scale, ratio) : ratio;
    }
    return scale;
}

static void keep_aspect(Rule *rule, const Resizing *resizing, AspectPolicy policy)
{
    /* ONNX Runtime overlooks an axis that counts from the back; other runtimes do not. */
    const Literal *axes = rule_attribute(rule, "axes", LITERAL_INTS);
    bool is_agreed = true;
    for (uint32_t i = 0; axes && i < axes->count; i++)
        is_agreed &= axes->integers[i] >= 0;
    Element scale = is_agreed ? common_scale(rule, resizing, policy) : ELEMENT_UNKNOWN;
    for (int i = 0; i < resizing->count; i++) {
        Expr *size = &resizing->sizes[resizing->axes[i]];
        Element from = as_float(rule, resizing->input.sizes[resizing->axes[i]]);
        Expr scaled =
            real_round_away(rule, element_binary(rule, BINARY_MUL, DTYPE_FLOAT32, from, scale));
        Expr most = is_agreed && policy == ASPECT_NOT_LARGER ? *size : EXPR_UNKNOWN;
        *size = scaled ? scaled : rule_new_symbol(rule, SYMBOL_OPAQUE, EXPR_ZERO, most);
    }
}

static void require_something_to_scale(Rule *rule, Expr from, Expr to)
{
    Sym *sym = rule->sym;
    rule_require(rule, expr_or(sym, expr_ne(sym, from, EXPR_ZERO), expr_eq(sym, to, EXPR_ZERO)),
                 "an empty axis cannot be resized");
}

static Expr stretched_size(Rule *rule, Expr from, Expr to)
{
    Sym *sym = rule->sym;
    Expr was_empty = expr_eq(sym, from, EXPR_ZERO);
    rule_require(rule, expr_or(sym, was_empty, expr_gt(sym, to, EXPR_ZERO)),
                 "an axis cannot be resized to nothing");
    return onnx_size_or_data(rule, to, EXPR_ZERO, EXPR_UNKNOWN);
}

static void resize_to_sizes(Rule *rule)
{
    static const char *const policies[] = {"stretch", "not_larger", "not_smaller", NULL};
    AspectPolicy policy =
        (AspectPolicy)onnx_choice_attribute(rule, "keep_aspect_ratio_policy", policies);
    const Abstract *image = rule_tensor(rule, 0);
    int length = input_length(rule, 3);
    if (length > 0 && length < image->shape.rank && !rule_attribute(rule, "axes", LITERAL_INTS) &&
        (policy != ASPECT_STRETCH ||
         !onnx_assume_checked(rule, shape_part(image->shape, length, image->shape.rank)))) {
        /* ONNX Runtime takes the missing sizes for 0, which suits an empty axis or such a policy.
         */
        rule_doubt(rule, "it has fewer sizes than axes");
        rule_set_tensor(rule, 0, image->dtype, shape_filled(rule, image->shape.rank, EXPR_UNKNOWN));
        return;
    }
    Resizing resizing;
    if (!read_resizing(rule, length, &resizing))
        return;
    const Expr *targets = onnx_ints_of_length(rule, 3, resizing.count, "sizes");
    for (int i = 0; i < resizing.count; i++) {
        Expr *size = &resizing.sizes[resizing.axes[i]];
        require_something_to_scale(rule, *size, targets[i]);
        *size = policy == ASPECT_STRETCH ? stretched_size(rule, *size, targets[i]) : targets[i];
    }
    for (int i = 0; policy != ASPECT_STRETCH && i < resizing.count; i++)
        rule_doubt_unless(rule, expr_gt(rule->sym, targets[i], EXPR_ZERO),
                          "a size may not be positive");
    if (policy != ASPECT_STRETCH)
        keep_aspect(rule, &resizing, policy);
    set_resized(rule, &resizing);
}

/* An empty tensor stands for the list that is not given. */
static void infer_resize(Rule *rule)
{
    int scales = input_length(rule, 2);
    int sizes = input_length(rule, 3);
    if (!scales == !sizes && scales >= 0 && sizes >= 0)
        rule_invalid(rule, "it needs either scales or sizes");
    if (sizes > 0 || !scales)
        resize_to_sizes(rule);
    else
        resize_by_scales_input(rule, 2);
}

static void infer_upsample(Rule *rule)
{
    resize_by_scales_input(rule, 1);
}

static void infer_upsample_by_attribute(Rule *rule)
{
    const Literal *given = rule_required_attribute(rule, "scales", LITERAL_FLOATS);
    Element *scales = shape_sizes(rule, given->count);
    for (uint32_t i = 0; i < given->count; i++)
        scales[i] = element_of_float(rule->pool, given->reals[i]);
    resize_by_scales(rule, scales, (int)given->count);
}

static void infer_upsample_image(Rule *rule)
{
    double height = rule_required_attribute(rule, "height_scale", LITERAL_FLOAT)->real;
    double width = rule_required_attribute(rule, "width_scale", LITERAL_FLOAT)->real;
    Element one = element_of_float(rule->pool, 1);
    Element scales[] = {one, one, element_of_float(rule->pool, height),
                        element_of_float(rule->pool, width)};
    resize_by_scales(rule, scales, 4);
}

static void infer_grid_sample(Rule *rule)
{
    int rank =
        shape_has_rank(rule_shape(rule, 0)) ? rule_shape(rule, 0).rank : rule_shape(rule, 1).rank;
    Shape shape = SHAPE_UNKNOWN;
    if (rank != RANK_UNKNOWN) {
        Shape input = rule_shape_of_rank(rule, 0, rank);
        Shape grid = rule_shape_of_rank(rule, 1, rank);
        shape_require_rank(rule, "the input", input, 3, LIMIT_RANK);
        Expr axes = expr_const(rule->sym, rank - 2);
        rule_require_equal(rule, "coordinate counts", &grid.sizes[rank - 1], &axes);
        Expr batch = rule_require_equal(rule, "batch sizes", &input.sizes[0], &grid.sizes[0]);
        shape = shape_join(rule, SHAPE_OF(batch, input.sizes[1]), shape_part(grid, 1, rank - 1));
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

/* [N, C, spatial sizes...] gives [N, spatial sizes..., one coordinate for each]. */
static void infer_affine_grid(Rule *rule)
{
    Ints given = rule_ints(rule, 1);
    Shape shape = given.count < 0 ? SHAPE_UNKNOWN : (Shape){given.count, given.items};
    shape_require_rank(rule, "the image", shape, 4, 5);
    if (shape_has_rank(shape)) {
        shape = shape_insert(rule, shape_remove(rule, shape, 1), shape.rank - 1,
                             expr_const(rule->sym, shape.rank - 2));
        shape = onnx_shape_of(rule, (Ints){shape.rank, shape.sizes}); /* C may be anything. */
        Shape matrices = SHAPE_OF(shape.sizes[0], expr_const(rule->sym, shape.rank - 2),
                                  expr_const(rule->sym, shape.rank - 1));
        onnx_doubt_shape(rule, 0, matrices, "the matrices may not match the image");
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

/* ONNX Runtime overlooks axes past the fourth. */
static void set_regions(Rule *rule, Expr regions, Expr height, Expr width)
{
    Shape image = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", image, 4, LIMIT_RANK);
    Expr channels = shape_has_rank(image) ? image.sizes[1] : EXPR_UNKNOWN;
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), SHAPE_OF(regions, channels, height, width));
}

static void infer_roi_align(Rule *rule)
{
    Shape boxes = rule_shape_of_rank(rule, 1, 2);
    Shape images = rule_shape_of_rank(rule, 2, 1);
    Expr corners = EXPR_SMALL(4);
    rule_require_equal(rule, "box widths", &boxes.sizes[1], &corners);
    Shape input = rule_shape_of_rank(rule, 0, 4);
    rule_doubt_outside(rule, typical_of(rule, rule_tensor(rule, 2)), EXPR_ZERO,
                       expr_sub(rule->sym, input.sizes[0], EXPR_ONE), EXPR_FALSE,
                       "a box may name no image");
    set_regions(rule, rule_require_equal(rule, "box counts", &boxes.sizes[0], &images.sizes[0]),
                onnx_count_attribute(rule, "output_height", 1),
                onnx_count_attribute(rule, "output_width", 1));
}

static void infer_max_roi_pool(Rule *rule)
{
    rule_doubt(rule, "a box may name no image");
    if (rule_required_attribute(rule, "pooled_shape", LITERAL_INTS)->count != 2)
        rule_invalid(rule, "attribute \"pooled_shape\" needs 2 values");
    Shape pooled = shape_of_ints(rule, rule_ints_attribute(rule, "pooled_shape"));
    set_regions(rule, rule_shape_of_rank(rule, 1, 2).sizes[0], pooled.sizes[0], pooled.sizes[1]);
}

static void infer_image_decoder(Rule *rule)
{
    static const char *const formats[] = {"RGB", "BGR", "Grayscale", NULL};
    Expr channels =
        onnx_choice_attribute(rule, "pixel_format", formats) < 2 ? EXPR_SMALL(3) : EXPR_ONE;
    rule_set_tensor(rule, 0, DTYPE_UINT8,
                    shape_insert(rule, onnx_data_shape(rule, 2), 2, channels));
}

static const OpRule rows[] = {
    {"AffineGrid", 20, {2, 2}, {1, 1}, infer_affine_grid, .properties.effort = EFFORT_PER_OUTPUT},
    {"GridSample", 16, {2, 2}, {1, 1}, infer_grid_sample, .properties.effort = EFFORT_PER_OUTPUT},
    {"ImageDecoder", 20, {1, 1}, {1, 1}, .infer = infer_image_decoder},
    {"MaxRoiPool", 1, {2, 2}, {1, 1}, infer_max_roi_pool, .properties.effort = EFFORT_PER_OUTPUT},
    {"Resize",
     10,
     {2, 2},
     {1, 1},
     infer_upsample,
     .properties.effort = EFFORT_PER_OUTPUT,
     .properties.states_failures = true},
    {"Resize",
     11,
     {1, 4},
     {1, 1},
     infer_resize,
     .properties.effort = EFFORT_PER_OUTPUT,
     .properties.states_failures = true},
    {"RoiAlign", 10, {3, 3}, {1, 1}, infer_roi_align, .properties.effort = EFFORT_PER_OUTPUT},
    {"Upsample",
     1,
     {1, 1},
     {1, 1},
     infer_upsample_image,
     .properties.effort = EFFORT_PER_OUTPUT,
     .properties.states_failures = true},
    {"Upsample",
     7,
     {1, 1},
     {1, 1},
     infer_upsample_by_attribute,
     .properties.effort = EFFORT_PER_OUTPUT,
     .properties.states_failures = true},
    {"Upsample",
     9,
     {2, 2},
     {1, 1},
     infer_upsample,
     .properties.effort = EFFORT_PER_OUTPUT,
     .properties.states_failures = true},
};

const RuleTable onnx_image_rules = {rows, COUNT_OF(rows)};
