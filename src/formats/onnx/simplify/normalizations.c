/* Makes LayerNormalization and RMSNormalization of the nodes that spell them out. The new node has
 * a gain of ones, and the constant factor and term after it are then moved in like any others. */
#include "formats/onnx/simplify/simplifier.h"

enum {
    FIRST_OPSET_WITH_LAYER_NORMALIZATION = 17,
    FIRST_OPSET_WITH_RMS_NORMALIZATION = 23,
    MOST_GAIN_ELEMENTS = 1 << 14,
};

/* How many of the last axes a ReduceMean takes, keeping them. 0 if it takes any others. */
static int averaged_axis_count(const Rewrite *rewrite, const Node *mean)
{
    int64_t axes[LIMIT_RANK];
    int count = onnx_axes(rewrite, mean, axes);
    int rank = rewrite_shape(rewrite, mean->inputs[0]).rank;
    uint64_t seen = 0;
    for (int i = 0; i < count; i++) {
        int64_t from_back = axes[i] < 0 ? -(axes[i] + 1) : rank - 1 - axes[i];
        if (from_back < 0 || from_back >= count || seen >> from_back & 1)
            return 0;
        seen |= (uint64_t)1 << from_back;
    }
    return count > 0 && count <= rank && node_int(mean, "keepdims", 1) ? count : 0;
}

static bool is_square_of(const Rewrite *rewrite, ValueId square, ValueId x)
{
    Node *node = rewrite_producer(rewrite, square);
    return node && (pattern_match(rewrite, node, OP("Pow", SAME(&x), SCALAR(2))) ||
                    pattern_match(rewrite, node, OP("Mul", SAME(&x), SAME(&x))));
}

/* The x of x - mean(x) over these axes, if only the normalization reads the difference. */
static ValueId uncentered(const Rewrite *rewrite, ValueId centered, ValueId square, int axis_count)
{
    Node *node = rewrite_producer(rewrite, centered);
    Node *mean;
    ValueId x;
    uint32_t own_uses = node_is(rewrite_producer(rewrite, square), "Mul") ? 3 : 2;
    return node && rewrite_use_count(rewrite, centered) == own_uses &&
                   pattern_match(rewrite, node,
                                 OP("Sub", ANY(&x), NODE(&mean, OP("ReduceMean", SAME(&x))))) &&
                   averaged_axis_count(rewrite, mean) == axis_count
               ? x
               : NO_VALUE;
}

static const Tensor *gain_of_ones(Rewrite *rewrite, ValueId x, int axis_count)
{
    int64_t sizes[LIMIT_RANK];
    for (int i = 0; i < axis_count; i++) {
        sizes[i] = fixed_size(rewrite, x, i - axis_count);
        if (sizes[i] < 1)
            return NULL;
    }
    Sizes gain = {axis_count, sizes};
    Evaluator *evaluator = evaluator_of(rewrite);
    return sizes_product(gain, 0, axis_count) <= MOST_GAIN_ELEMENTS
               ? tensor_expand(evaluator, tensor_scalar(evaluator, dtype_of(rewrite, x), 1), gain)
               : NULL;
}

/* x / sqrt(mean(x**2) + epsilon). Multiplying by the reciprocal has become this by now. */
void fuse_normalization(Rewrite *rewrite, Node *node)
{
    if (onnx_opset(rewrite) < FIRST_OPSET_WITH_LAYER_NORMALIZATION || !node_is(node, "Div"))
        return;
    ValueId x = NO_VALUE;
    ValueId square = NO_VALUE;
    ValueId term = NO_VALUE;
    Node *mean = NULL;
    double epsilon;
    const Pattern *variance = ONCE(NODE(&mean, OP("ReduceMean", ONCE(ANY(&square)))));
    if (!pattern_match(
            rewrite, node,
            OP("Div", ANY(&x), ONCE(OP("Sqrt", ONCE(COMMUTED("Add", variance, TENSOR(&term))))))) ||
        !is_square_of(rewrite, square, x) || !weight_number(rewrite, term, &epsilon) ||
        epsilon <= 0)
        return;
    /* Between casts, runtimes fuse the casts too. */
    ValueId output = node->outputs[0];
    if (!is_usual_float(rewrite, x) || !rewrite_same_shape(rewrite, x, output) ||
        feeds_step(rewrite, output) || node_is(rewrite_only_reader(rewrite, output), "Cast"))
        return;
    int axis_count = averaged_axis_count(rewrite, mean);
    ValueId input = axis_count ? uncentered(rewrite, x, square, axis_count) : NO_VALUE;
    if (!axis_count ||
        (input == NO_VALUE && onnx_opset(rewrite) < FIRST_OPSET_WITH_RMS_NORMALIZATION))
        return;
    ValueId gain = add_weight(rewrite, NO_VALUE, gain_of_ones(rewrite, x, axis_count));
    if (gain != NO_VALUE)
        ONNX_CHANGE(
            rewrite, node, input != NO_VALUE ? "LayerNormalization" : "RMSNormalization",
            INPUTS(input != NO_VALUE ? input : x, gain),
            ATTRIBUTES(int_attribute("axis", -axis_count), float_attribute("epsilon", epsilon)));
}
