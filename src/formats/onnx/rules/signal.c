/* Fourier transforms and their windows. */
#include "formats/onnx/rules/common.h"
#include "infer/math/window.h"

static Expr size_input(Rule *rule, size_t index)
{
    Expr size = onnx_size_or_data(rule, rule_int(rule, index), EXPR_ZERO, EXPR_UNKNOWN);
    rule_require(rule, expr_ge(rule->sym, size, EXPR_ZERO), "a size cannot be negative");
    return size;
}

/* The bins of a real signal's spectrum that do not mirror others. */
static Expr one_side(Sym *sym, Expr length)
{
    return expr_add(sym, expr_floor_div(sym, length, EXPR_SMALL(2)), EXPR_ONE);
}

/* As a fast transform takes them: 5 n log2(n) for n points. Its logarithm is taken to be that of
 * the next power of two. */
static void count_transforms(Rule *rule, Expr count, Expr points)
{
    enum { BUTTERFLY_WORK = 5, MOST_STAGES = 32 };
    Sym *sym = rule->sym;
    if (!rule_counts_work(rule))
        return;
    Expr stages = EXPR_ZERO;
    for (int stage = 0; stage < MOST_STAGES; stage++)
        stages = expr_add(sym, stages, expr_gt(sym, points, expr_const(sym, (int64_t)1 << stage)));
    Expr factors[] = {EXPR_SMALL(BUTTERFLY_WORK), count, points, stages};
    rule_count_work(rule, EXPR_ZERO, expr_product(sym, factors, COUNT_OF(factors)));
}

static DType output_dtype(Rule *rule)
{
    return onnx_dtype_attribute(rule, "output_datatype", DTYPE_FLOAT32);
}

static void infer_window(Rule *rule)
{
    rule_set_tensor(rule, 0, output_dtype(rule), SHAPE_OF(size_input(rule, 0)));
}

static void infer_mel_weight_matrix(Rule *rule)
{
    rule_doubt(rule, "the frequencies may not lie within the spectrum");
    Sym *sym = rule->sym;
    Expr length = rule_int(rule, 1);
    if (sym_range(sym, length).max < 0)
        rule_invalid(rule, "the length of the transform cannot be negative");
    /* ONNX Runtime rounds half of the length toward zero, so it takes -1 for 0. */
    rule_require(rule, expr_ge(sym, length, expr_const(sym, -1)), "the spectrum needs a bin");
    Expr bands = size_input(rule, 0);
    length = onnx_size_or_data(rule, expr_max(sym, length, EXPR_ZERO), EXPR_ZERO, EXPR_UNKNOWN);
    Expr bins = one_side(sym, length);
    rule_set_tensor(rule, 0, output_dtype(rule), SHAPE_OF(bins, bands));
}

static Expr point_count(Rule *rule, Expr size, bool has_one_side)
{
    Sym *sym = rule->sym;
    if (rule_has_input(rule, 1))
        return size_input(rule, 1);
    return has_one_side ? expr_mul(sym, EXPR_SMALL(2), expr_sub(sym, size, EXPR_ONE)) : size;
}

/* A number has one part or two. One side of a spectrum belongs to a real signal. */
static Expr fits_transform(Sym *sym, Expr parts, bool is_one_sided, bool is_inverse)
{
    Expr is_real = expr_eq(sym, parts, EXPR_ONE);
    Expr is_complex = expr_eq(sym, parts, EXPR_SMALL(2));
    return !is_one_sided ? expr_or(sym, is_real, is_complex) : is_inverse ? is_complex : is_real;
}

/* The variant is the default axis. */
static void infer_dft(Rule *rule)
{
    bool is_one_sided = onnx_flag(rule, "onesided", false);
    bool is_inverse = onnx_flag(rule, "inverse", false);
    Shape shape = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", shape, 2, LIMIT_RANK);
    if (shape_has_rank(shape)) {
        int64_t listed = rule_int_attribute(rule, "axis", rule->op->variant);
        if (!rule_has_input(rule, 2) || expr_as_const(rule->sym, rule_int(rule, 2), &listed)) {
            int axis = rule_axis(rule, listed, shape.rank);
            Expr points = point_count(rule, shape.sizes[axis], is_one_sided && is_inverse);
            rule_doubt_unless(rule, expr_gt(rule->sym, points, EXPR_ZERO),
                              "a transform needs a point");
            Shape others =
                shape_with(rule, shape_with(rule, shape, axis, EXPR_ONE), shape.rank - 1, EXPR_ONE);
            count_transforms(rule, shape_count(rule->sym, others), points);
            rule_doubt_unless(rule,
                              axis < shape.rank - 1
                                  ? fits_transform(rule->sym, shape.sizes[shape.rank - 1],
                                                   is_one_sided, is_inverse)
                                  : EXPR_FALSE,
                              "the last axis must hold real or complex numbers");
            shape = shape_with(rule, shape, axis,
                               is_one_sided && !is_inverse ? one_side(rule->sym, points) : points);
        } else {
            rule_doubt(rule, "its axis comes from an element that is not known");
            shape =
                is_one_sided || rule_has_input(rule, 1) ? onnx_data_shape(rule, shape.rank) : shape;
        }
        shape = shape_with(rule, shape, shape.rank - 1,
                           is_one_sided && is_inverse ? EXPR_ONE : EXPR_SMALL(2));
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), shape);
}

static Expr frame_length(Rule *rule, Expr samples)
{
    Expr length = rule_has_input(rule, 3) ? rule_int(rule, 3) : EXPR_UNKNOWN;
    if (rule_has_input(rule, 2)) {
        if (rule_shape(rule, 2).rank > 1)
            rule_invalid(rule, "the window must be a vector");
        const Expr *window = rule_shape_of_rank(rule, 2, 1).sizes;
        return rule_has_input(rule, 3) ? rule_require_equal(rule, "frame lengths", window, &length)
                                       : *window;
    }
    return rule_has_input(rule, 3) ? onnx_size_or_data(rule, length, EXPR_ZERO, samples) : samples;
}

static void infer_stft(Rule *rule)
{
    Sym *sym = rule->sym;
    Shape signal = rule_shape(rule, 0);
    shape_require_rank(rule, "the signal", signal, 2, 3);
    if (!shape_has_rank(signal))
        signal = shape_filled(rule, 2, EXPR_UNKNOWN);
    if (signal.rank == 3)
        rule_doubt_unless(rule, fits_transform(sym, signal.sizes[2], false, false),
                          "the last axis must hold real or complex numbers");
    Expr samples = signal.sizes[1];
    Window window = {frame_length(rule, samples), rule_int(rule, 1), EXPR_ONE, EXPR_ZERO,
                     EXPR_ZERO};
    if (sym_range(sym, window.kernel).max <= 0)
        rule_invalid(rule, "a frame must not be empty");
    rule_require(rule, window_fits(sym, samples, window), "a frame must fit the signal");
    Expr frames = onnx_size_or_data(rule, window_count(rule, samples, window, WINDOW_FLOOR),
                                    EXPR_ONE, samples);
    count_transforms(rule, expr_mul(sym, signal.sizes[0], frames), window.kernel);
    Expr bins = onnx_flag(rule, "onesided", true) ? one_side(sym, window.kernel) : window.kernel;
    rule_set_tensor(rule, 0, rule_dtype(rule, 0),
                    SHAPE_OF(signal.sizes[0], frames, bins, EXPR_SMALL(2)));
}

static const OpRule rows[] = {
    {"BlackmanWindow", 17, {1, 1}, {1, 1}, infer_window, EFFORT(PER_OUTPUT)},
    {"DFT", 17, {1, 2}, {1, 1}, infer_dft, .variant = 1},
    {"DFT", 20, {1, 3}, {1, 1}, infer_dft, .variant = -2},
    {"HammingWindow", 17, {1, 1}, {1, 1}, infer_window, EFFORT(PER_OUTPUT)},
    {"HannWindow", 17, {1, 1}, {1, 1}, infer_window, EFFORT(PER_OUTPUT)},
    {"MelWeightMatrix", 17, {5, 5}, {1, 1}, infer_mel_weight_matrix, EFFORT(PER_OUTPUT)},
    {"STFT", 17, {2, 4}, {1, 1}, .infer = infer_stft},
};

const RuleTable onnx_signal_rules = {rows, COUNT_OF(rows)};
