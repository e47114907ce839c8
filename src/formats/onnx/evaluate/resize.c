/* Resize and Upsample, one axis at a time. Scales are float32, as in ONNX Runtime. */
#include "formats/onnx/evaluate/common.h"

#include <math.h>

enum { FIRST_RESIZE_WITH_MODES = 11 };

typedef enum {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_HALF_PIXEL,
    MAPPING_COUNT,
} Mapping;

static const char *const mapping_names[MAPPING_COUNT] = {
    "half_pixel",    "half_pixel_symmetric", "pytorch_half_pixel",
    "align_corners", "asymmetric",           "tf_half_pixel_for_nn",
};

typedef struct {
    Mapping mapping;
    int axis;
    int64_t from, to; /* The axis's sizes. */
    float scale;
} Stretching;

/* Where a place of the result lies in the input. */
static double source_of(const Stretching *stretching, int64_t place)
{
    double x = (double)place;
    double from = (double)stretching->from;
    double to = (double)stretching->to;
    double centered = (x + 0.5) / stretching->scale;
    switch (stretching->mapping) {
    case HALF_PIXEL_SYMMETRIC:
        return from / 2 * (1 - to / (stretching->scale * from)) + centered - 0.5;
    case PYTORCH_HALF_PIXEL:
        return to > 1 ? centered - 0.5 : 0;
    case ALIGN_CORNERS:
        return to > 1 ? x * (from - 1) / (to - 1) : 0;
    case ASYMMETRIC:
        return x / stretching->scale;
    case TF_HALF_PIXEL:
        return centered;
    default:
        return centered - 0.5;
    }
}

static int64_t clamped(const Stretching *stretching, double place)
{
    return (int64_t)fmin(fmax(place, 0), (double)stretching->from - 1);
}

static const Tensor *resize_nearest(Evaluation *evaluation, const Tensor *x,
                                    const Stretching *stretching)
{
    const Node *node = evaluation->node;
    Str rounding = node_string(node, "nearest_mode", "round_prefer_floor");
    if (node->op->version < FIRST_RESIZE_WITH_MODES)
        rounding = stretching->scale < 1 ? STR("ceil") : STR("floor");
    double shift = str_is(rounding, "round_prefer_floor")  ? -0.5
                   : str_is(rounding, "round_prefer_ceil") ? 0.5
                                                           : 0;
    bool rounds_up = shift < 0 || str_is(rounding, "ceil");
    bool is_shifted = stretching->mapping == HALF_PIXEL_SYMMETRIC &&
                      (double)stretching->to != stretching->scale * (double)stretching->from;
    int64_t *places = NEW_ARRAY(evaluation_scratch(evaluation), int64_t, (size_t)stretching->to);
    for (int64_t i = 0; i < stretching->to; i++) {
        double source = source_of(stretching, i) + shift;
        /* So near to a step, a runtime's own rounding decides. */
        double distance = fabs(source - round(source));
        if ((distance > 0 || is_shifted) && distance < 1e-5 * (1 + fabs(source)))
            return NULL;
        places[i] = clamped(stretching, rounds_up ? ceil(source) : floor(source));
    }
    return tensor_take(evaluation->evaluator, x, stretching->axis,
                       tensor_of_integers(evaluation->evaluator, DTYPE_INT64,
                                          (Sizes){1, &stretching->to}, places));
}

static double filter_weight(double distance, bool is_cubic, double a)
{
    double d = fabs(distance);
    if (!is_cubic)
        return fmax(1 - d, 0);
    if (d <= 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

/* Each element of the result is a weighted sum of a few neighbours, its taps. */
static const Tensor *resize_filtered(Evaluation *evaluation, const Tensor *x,
                                     const Stretching *stretching, bool is_cubic)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Node *node = evaluation->node;
    double a = node_float(node, "cubic_coeff_a", -0.75);
    bool excludes_outside = node_int(node, "exclude_outside", 0);
    double width = node_int(node, "antialias", 0) ? fmax(1 / stretching->scale, 1) : 1;
    double reach = ceil((is_cubic ? 2 : 1) * width);
    if (x->rank == LIMIT_RANK ||
        !(2 * reach * (double)stretching->to <= (double)evaluator->most_elements))
        return NULL;
    int64_t taps = 2 * (int64_t)reach;
    size_t count = (size_t)(stretching->to * taps);
    int64_t *places = NEW_ARRAY(evaluation_scratch(evaluation), int64_t, count);
    double *weights = NEW_ARRAY(evaluation_scratch(evaluation), double, count);
    for (int64_t i = 0; i < stretching->to; i++) {
        double source = source_of(stretching, i);
        double total = 0;
        for (int64_t tap = i * taps; tap < (i + 1) * taps; tap++) {
            double place = floor(source) - reach + 1 + (double)(tap - i * taps);
            places[tap] = clamped(stretching, place);
            if (!excludes_outside || (double)places[tap] == place)
                total += weights[tap] = filter_weight((place - source) / width, is_cubic, a);
        }
        if (total == 0)
            return NULL;
        for (int64_t tap = i * taps; tap < (i + 1) * taps; tap++)
            weights[tap] /= total;
    }

    int last = x->rank - 1;
    Sizes table = {2, (int64_t[]){stretching->to, taps}};
    const Tensor *terms = tensor_binary(
        evaluator, PAIR_MULTIPLY, tensor_of_reals(evaluator, x->dtype, table, weights),
        tensor_take(evaluator, tensor_move_axis(evaluator, x, stretching->axis, last), last,
                    tensor_of_integers(evaluator, DTYPE_INT64, table, places)));
    const Tensor *sums = tensor_reduce(evaluator, REDUCTION_SUM, terms, (uint64_t)1 << x->rank);
    sums = sums ? tensor_reshape(evaluator, sums, (Sizes){x->rank, sums->sizes}) : NULL;
    return tensor_move_axis(evaluator, sums, last, stretching->axis);
}

/* One for each axis. False if the node's list does not fit the axes. */
static bool read_scales(const Evaluation *evaluation, float *scales)
{
    const Node *node = evaluation->node;
    const Tensor *x = evaluation->inputs[0];
    const Literal *attribute = node_attribute(node, "scales", LITERAL_FLOATS);
    const Tensor *input =
        evaluation_input(evaluation, node->op->version < FIRST_RESIZE_WITH_MODES ? 1 : 2);
    size_t count = attribute ? attribute->count : input ? (size_t)tensor_count(input) : 0;
    const double *given =
        attribute ? attribute->reals : tensor_reals(input, evaluation_scratch(evaluation));
    for (int axis = 0; axis < x->rank; axis++)
        scales[axis] =
            count ? 1 : (float)evaluation->expected[0].sizes.sizes[axis] / (float)x->sizes[axis];
    Integers axes = evaluation_list(evaluation, "axes", SIZE_MAX);
    if (count && count != (axes.count ? axes.count : (size_t)x->rank))
        return false;
    for (size_t i = 0; i < count; i++) {
        int axis = axis_from_front(axes.count ? axes.items[i] : (int64_t)i, x->rank);
        if (axis < 0 || !(given[i] > 0 && isfinite(given[i])))
            return false;
        scales[axis] = (float)given[i];
    }
    return true;
}

static Mapping mapping_of(const Node *node)
{
    if (node->op->version < FIRST_RESIZE_WITH_MODES)
        return ASYMMETRIC;
    Str name = node_string(node, "coordinate_transformation_mode", "half_pixel");
    int mapping = 0;
    while (mapping < MAPPING_COUNT && !str_is(name, mapping_names[mapping]))
        mapping++;
    return (Mapping)mapping;
}

static const Tensor *evaluate_resize(Evaluation *evaluation)
{
    const Node *node = evaluation->node;
    const Tensor *x = evaluation->inputs[0];
    Sizes result = evaluation->expected[0].sizes;
    Mapping mapping = mapping_of(node);
    Str mode = node_string(node, "mode", "nearest");
    bool is_nearest = str_is(mode, "nearest");
    float scales[LIMIT_RANK];
    if (result.rank != x->rank || !tensor_count(x) || mapping == MAPPING_COUNT ||
        sizes_product(result, 0, result.rank) > evaluation->evaluator->most_elements ||
        !sizes_product(result, 0, result.rank) ||
        !str_is(node_string(node, "keep_aspect_ratio_policy", "stretch"), "stretch") ||
        !read_scales(evaluation, scales))
        return NULL;
    if (!is_nearest) {
        /* Runtimes differ in how they round integers, and in which taps meet an infinity. */
        if (dtype_family(x->dtype) != FAMILY_FLOAT || mapping == TF_HALF_PIXEL ||
            !tensor_is_finite(evaluation->evaluator, x))
            return NULL;
        x = tensor_cast(evaluation->evaluator, x, DTYPE_FLOAT64);
    }
    for (int axis = 0; x && axis < result.rank; axis++) {
        Stretching stretching = {mapping, axis, x->sizes[axis], result.sizes[axis], scales[axis]};
        if (stretching.scale == 1)
            continue;
        if (stretching.from == stretching.to) /* Some runtimes then copy, and others do not. */
            return NULL;
        x = is_nearest ? resize_nearest(evaluation, x, &stretching)
                       : resize_filtered(evaluation, x, &stretching, str_is(mode, "cubic"));
    }
    return tensor_cast(evaluation->evaluator, x, evaluation->inputs[0]->dtype);
}

const OpEvaluator resize_evaluators[] = {
    APPROXIMATE("Resize", evaluate_resize, 0),
    APPROXIMATE("Upsample", evaluate_resize, 0),
    {0},
};
