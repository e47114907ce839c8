/* Operators that slide a window over [batch, channels, spatial axes...]. */
#include "infer/math/convolution.h"
#include "formats/onnx/rules/common.h"
#include "infer/element/doubt.h"
#include "infer/rule/work.h"

typedef enum { PAD_EXPLICIT, PAD_VALID, PAD_SAME_UPPER, PAD_SAME_LOWER } AutoPad;

/* A list attribute with `count` items, or with none, which then are all `otherwise`. */
static const Expr *spatial_attribute(Rule *rule, const char *name, int count, Expr otherwise)
{
    Ints given = rule_ints_attribute(rule, name);
    /* The runtime overlooks some surplus values, so it is not said that no run completes. */
    if (given.count > 0 && given.count != count)
        (given.count > count ? rule_invalid : rule_refuse)(
            rule, "attribute \"%s\" needs %d values, but has %d", name, count, given.count);
    if (given.count > 0)
        return given.items;
    Expr *items = rule_exprs(rule, (size_t)count);
    for (int i = 0; i < count; i++)
        items[i] = otherwise;
    return items;
}

static const Window *read_windows(Rule *rule, const Expr *kernel, int count)
{
    static const char *const modes[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", NULL};
    AutoPad mode = (AutoPad)onnx_choice_attribute(rule, "auto_pad", modes);
    const Expr *strides = spatial_attribute(rule, "strides", count, EXPR_ONE);
    const Expr *dilations = spatial_attribute(rule, "dilations", count, EXPR_ONE);
    const Expr *pads =
        mode == PAD_EXPLICIT ? spatial_attribute(rule, "pads", 2 * count, EXPR_ZERO) : NULL;
    Window *windows = NEW_ARRAY(rule->scratch, Window, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        rule_require(rule, expr_gt(rule->sym, strides[i], EXPR_ZERO), "a stride must be positive");
        windows[i] = (Window){kernel[i],
                              strides[i],
                              dilations[i],
                              pads ? pads[i] : EXPR_ZERO,
                              pads ? pads[count + i] : EXPR_ZERO,
                              mode >= PAD_SAME_UPPER};
    }
    return windows;
}

/* False if the rank is not known. */
static bool read_convolution(Rule *rule, size_t weight, Convolution *conv)
{
    Ints kernel = rule_ints_attribute(rule, "kernel_shape");
    int rank = rule_shape(rule, weight).rank;
    if (rank == RANK_UNKNOWN)
        rank = kernel.count > 0 ? kernel.count + 2 : rule_shape(rule, 0).rank;
    if (rank == RANK_UNKNOWN)
        return false;
    conv->input = rule_shape_of_rank(rule, 0, rank);
    conv->weight = rule_shape_of_rank(rule, weight, rank);
    shape_require_rank(rule, "the weight", conv->weight, 3, LIMIT_RANK);
    const Expr *stated = spatial_attribute(rule, "kernel_shape", rank - 2, EXPR_UNKNOWN);
    Expr *sizes = rule_exprs(rule, (size_t)rank);
    for (int i = 2; i < rank; i++)
        sizes[i] = stated[i - 2] ? rule_require_equal(rule, "kernel sizes", &conv->weight.sizes[i],
                                                      &stated[i - 2])
                                 : conv->weight.sizes[i];
    for (int i = 2; i < rank; i++)
        if (sizes[i] == EXPR_ZERO)
            rule_invalid(rule, "the kernel must not be empty");
    rule_doubt_if_empty(rule, rule_tensor(rule, 0), 1);
    rule_doubt_if_empty(rule, rule_tensor(rule, weight), 0);
    conv->windows = read_windows(rule, sizes + 2, rank - 2);
    conv->groups = onnx_count_attribute(rule, "group", 1);
    return true;
}

/* Where a window may not fit, ONNX Runtime rounds the negative room toward zero. */
static Expr truncated_count(Sym *sym, Expr size, Window window)
{
    Expr padded = expr_add(sym, size, expr_add(sym, window.pad_before, window.pad_after));
    Expr room = expr_sub(sym, padded, window_extent(sym, window));
    return expr_add(sym, expr_trunc_div(sym, room, window.stride), EXPR_ONE);
}

/* `weight` and `bias` are the inputs' indices. */
static Shape convolved_shape(Rule *rule, size_t weight, size_t bias)
{
    Convolution conv;
    if (!read_convolution(rule, weight, &conv))
        return SHAPE_UNKNOWN;
    Shape shape = shape_convolve(rule, &conv);
    convolution_count_work(rule, shape, conv.weight, shape, rule_has_input(rule, bias));
    onnx_require_shape(rule, bias, "output channels", shape_part(conv.weight, 0, 1));
    for (int axis = 2; conv.windows->pads_to_same && axis < shape.rank; axis++)
        rule_require(rule, expr_gt(rule->sym, conv.input.sizes[axis], EXPR_ZERO),
                     "the input cannot be empty");
    return shape;
}

static void infer_conv(Rule *rule)
{
    rule_set_tensor(rule, 0, onnx_common_dtype(rule, 0, 3), convolved_shape(rule, 1, 2));
}

static void infer_conv_integer(Rule *rule)
{
    rule_set_tensor(rule, 0, DTYPE_INT32, convolved_shape(rule, 1, rule->input_count));
}

static void infer_qlinear_conv(Rule *rule)
{
    rule_set_tensor(rule, 0, rule_dtype(rule, 7), convolved_shape(rule, 3, 8));
}

static void infer_deform_conv(Rule *rule)
{
    Convolution conv;
    Shape shape = SHAPE_UNKNOWN;
    if (read_convolution(rule, 1, &conv)) {
        convolution_require_channels(rule, &conv);
        rule_doubt(rule, "the offsets or the mask may not match the input");
        onnx_require_shape(rule, 3, "output channels", shape_part(conv.weight, 0, 1));
        Shape offsets = rule_shape_of_rank(rule, 2, conv.input.rank);
        Expr *sizes = shape_copy_sizes(rule, conv.input);
        sizes[1] = conv.weight.sizes[0];
        for (int i = 2; i < offsets.rank; i++) {
            Expr count = truncated_count(rule->sym, sizes[i], conv.windows[i - 2]);
            sizes[i] = rule_require_equal(rule, "the sizes of offsets and output",
                                          &offsets.sizes[i], &count);
        }
        shape = (Shape){offsets.rank, sizes};
        convolution_count_work(rule, shape, conv.weight, shape, rule_has_input(rule, 3));
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

/* The spatial sizes that `output_shape` states, with or without the first two axes. Or NULL. */
static const Expr *stated_output_sizes(Rule *rule, int count)
{
    Ints stated = rule_ints_attribute(rule, "output_shape");
    if (stated.count == count + 2)
        return stated.items + 2;
    return stated.count > 0 ? spatial_attribute(rule, "output_shape", count, EXPR_UNKNOWN) : NULL;
}

static Shape transposed_shape(Rule *rule)
{
    Sym *sym = rule->sym;
    Convolution conv;
    if (!read_convolution(rule, 1, &conv))
        return SHAPE_UNKNOWN;
    int count = conv.input.rank - 2;
    const Expr *extra = spatial_attribute(rule, "output_padding", count, EXPR_ZERO);
    const Expr *stated = stated_output_sizes(rule, count);
    Expr *sizes = shape_copy_sizes(rule, shape_convolve_transposed(rule, &conv, extra));
    for (int i = 0; i < count; i++) {
        Expr *size = &sizes[i + 2];
        Expr step = expr_max(sym, conv.windows[i].stride, conv.windows[i].dilation);
        rule_doubt_unless(
            rule, expr_and(sym, expr_ge(sym, extra[i], EXPR_ZERO), expr_lt(sym, extra[i], step)),
            "the output padding must be less than the stride or the dilation");
        if (stated)
            *size = stated[i];
        else if (conv.windows[i].pads_to_same) /* ONNX Runtime crops to this, but never pads. */
            *size = expr_min(sym, *size,
                             expr_mul(sym, conv.input.sizes[i + 2], conv.windows[i].stride));
        rule_require(rule, expr_gt(sym, *size, EXPR_ZERO), "the output cannot be empty");
    }
    Shape shape = {conv.input.rank, sizes};
    convolution_count_work(rule, conv.input, conv.weight, shape, rule_has_input(rule, 2));
    if (stated)
        rule_doubt(rule, "the runtime may refuse the stated output shape");
    return shape;
}

static void infer_conv_transpose(Rule *rule)
{
    rule_set_tensor(rule, 0, onnx_common_dtype(rule, 0, 3), transposed_shape(rule));
}

static void infer_causal_conv(Rule *rule)
{
    Shape input = rule_shape_of_rank(rule, 0, 3);
    Shape weight = rule_shape_of_rank(rule, 1, 3);
    rule_require_equal(rule, "channels", &input.sizes[1], &weight.sizes[0]);
    Shape state = shape_with(rule, input, 2, expr_sub(rule->sym, weight.sizes[2], EXPR_ONE));
    onnx_require_shape(rule, 3, "state sizes", state);
    convolution_count_work(rule, input, weight, input, rule_has_input(rule, 2));
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), input);
    rule_set_tensor(rule, 1, rule_dtype(rule, 0), state);
}

static void require_poolable(Rule *rule, Shape input)
{
    Sym *sym = rule->sym;
    shape_require_rank(rule, "the input", input, 3, LIMIT_RANK);
    if (input.rank > 5)
        rule_doubt(rule, "the runtime may pool no more than three axes");
    Expr no_batch = expr_eq(sym, input.sizes[0], EXPR_ZERO);
    for (int i = 1; i < input.rank; i++)
        rule_require(rule, expr_or(sym, no_batch, expr_gt(sym, input.sizes[i], EXPR_ZERO)),
                     "only the batch may be empty");
}

static Expr pooled_size(Rule *rule, Expr size, Window window, WindowRounding rounding)
{
    Sym *sym = rule->sym;
    if (window.pads_to_same) {
        Expr count = expr_ceil_div(sym, size, window.stride);
        Expr reach = expr_add(sym, expr_mul(sym, expr_sub(sym, count, EXPR_ONE), window.stride),
                              window.kernel);
        if (rule_finds_doubts(rule))
            rule_doubt_unless(rule, expr_ge(sym, reach, size),
                              "the runtime may refuse the negative padding that it computes");
        if (window.dilation == EXPR_ONE || window.kernel == EXPR_ONE)
            return count;
        /* ONNX Runtime pads as if the window were not dilated. */
        window.pad_after = expr_sub(sym, reach, size);
        window.pads_to_same = false;
    }
    if (rule_assume(rule, window_fits_rounded(sym, size, window, rounding),
                    "the window fits the padded input") ||
        rounding != WINDOW_FLOOR)
        return window_count(rule, size, window, rounding);
    return truncated_count(sym, size, window);
}

/* The windows of a pooling operator, and its input's shape. */
static const Window *read_pool(Rule *rule, Shape *input)
{
    rule_required_attribute(rule, "kernel_shape", LITERAL_INTS);
    Ints kernel = rule_ints_attribute(rule, "kernel_shape");
    *input = rule_shape_of_rank(rule, 0, kernel.count + 2);
    return read_windows(rule, kernel.items, kernel.count);
}

static void infer_pool(Rule *rule)
{
    Shape input;
    const Window *windows = read_pool(rule, &input);
    WindowRounding rounding = onnx_flag(rule, "ceil_mode", false) ? WINDOW_CEIL : WINDOW_FLOOR;
    Expr *sizes = shape_copy_sizes(rule, input);
    for (int i = 0; i < input.rank - 2; i++)
        sizes[i + 2] = pooled_size(rule, sizes[i + 2], windows[i], rounding);
    require_poolable(rule, input);
    Shape shape = shape_of_ints(rule, (Ints){input.rank, sizes});
    rule_doubt_if_empty(rule, rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape), 1);
    rule_set_tensor(rule, 1, DTYPE_INT64, shape);
    if (rule_counts_work(rule)) {
        Ints kernel = rule_ints_attribute(rule, "kernel_shape");
        Expr area = expr_product(rule->sym, kernel.items, (size_t)kernel.count);
        rule_count_work(rule, EXPR_ZERO, expr_mul(rule->sym, shape_count(rule->sym, shape), area));
    }
}

static void infer_global_pool(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    if (shape_has_rank(shape)) {
        require_poolable(rule, shape);
        shape =
            shape_join(rule, shape_part(shape, 0, 2), shape_filled(rule, shape.rank - 2, EXPR_ONE));
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static void infer_max_unpool(Rule *rule)
{
    Shape input;
    const Window *windows = read_pool(rule, &input);
    Expr *sizes = shape_copy_sizes(rule, input);
    for (int i = 0; i < input.rank - 2; i++)
        sizes[i + 2] = window_transposed_size(rule, sizes[i + 2], windows[i], EXPR_ZERO);
    rule_doubt(rule, "an index may lie outside the output");
    Shape shape = rule_has_input(rule, 2) ? onnx_shape_argument(rule, 2)
                                          : shape_of_ints(rule, (Ints){input.rank, sizes});
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static void infer_col2im(Rule *rule)
{
    Sym *sym = rule->sym;
    Shape columns = rule_shape_of_rank(rule, 0, 3);
    Shape image = onnx_shape_argument(rule, 1);
    if (!shape_has_rank(image)) {
        rule_set_tensor(rule, 0, rule_dtype(rule, 0), image);
        return;
    }
    rule_doubt(rule, "the columns may not match the image");
    const Expr *block = onnx_ints_of_length(rule, 2, image.rank, "block sizes");
    Expr area = expr_product(sym, block, (size_t)image.rank);
    rule_require(rule, expr_gt(sym, area, EXPR_ZERO), "a block cannot be empty");
    Expr channels = onnx_size_or_data(rule, expr_floor_div(sym, columns.sizes[1], area), EXPR_ZERO,
                                      columns.sizes[1]);
    rule_set_tensor(rule, 0, rule_dtype(rule, 0),
                    shape_join(rule, SHAPE_OF(columns.sizes[0], channels), image));
}

static const OpRule rows[] = {
    {"AveragePool", 1, {1, 1}, {1, 1}, infer_pool, .properties.states_failures = true},
    {"CausalConvWithState", 27, {2, 4}, {2, 2}, .infer = infer_causal_conv},
    {"Col2Im", 18, {3, 3}, {1, 1}, .infer = infer_col2im, .properties.effort = EFFORT_PER_INPUT},
    {"Conv", 1, {2, 3}, {1, 1}, infer_conv, .properties.states_failures = true},
    {"ConvInteger", 10, {2, 4}, {1, 1}, infer_conv_integer, .properties.states_failures = true},
    {"ConvTranspose", 1, {2, 3}, {1, 1}, infer_conv_transpose, .properties.states_failures = true},
    {"DeformConv", 19, {3, 5}, {1, 1}, .infer = infer_deform_conv},
    {"GlobalAveragePool",
     1,
     {1, 1},
     {1, 1},
     infer_global_pool,
     .properties.effort = EFFORT_PER_INPUT,
     .properties.states_failures = true},
    {"GlobalLpPool",
     1,
     {1, 1},
     {1, 1},
     .infer = infer_global_pool,
     .properties.effort = EFFORT_PER_INPUT},
    {"GlobalMaxPool",
     1,
     {1, 1},
     {1, 1},
     infer_global_pool,
     .properties.effort = EFFORT_PER_INPUT,
     .properties.states_failures = true},
    {"LpPool", 1, {1, 1}, {1, 1}, infer_pool, .properties.states_failures = true},
    {"MaxPool", 1, {1, 1}, {1, 1}, infer_pool, .properties.states_failures = true},
    {"MaxPool", 8, {1, 1}, {1, 2}, infer_pool, .properties.states_failures = true},
    {"MaxUnpool", 9, {2, 3}, {1, 1}, .infer = infer_max_unpool, .properties.effort = EFFORT_COPY},
    {"QLinearConv", 10, {8, 9}, {1, 1}, .infer = infer_qlinear_conv},
};

const RuleTable onnx_convolution_rules = {rows, COUNT_OF(rows)};
