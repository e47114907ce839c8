/* Matrix products: Gemm for matrices, and MatMul for stacks of them. */
#include "formats/onnx/simplify/simplifier.h"

enum { FIRST_GEMM_THAT_BROADCASTS = 7, FIRST_GEMM_WITHOUT_BIAS = 11 };

bool is_plain_product(const Rewrite *rewrite, const Node *node)
{
    return node_is(node, "MatMul|Gemm") && node->input_count >= 2 && node->output_count == 1 &&
           onnx_opset(rewrite) >= FIRST_GEMM_THAT_BROADCASTS &&
           (is_usual_float(rewrite, node->outputs[0]) ||
            dtype_of(rewrite, node->outputs[0]) == DTYPE_FLOAT64) &&
           !node_is(rewrite_producer(rewrite, node->inputs[0]), "DequantizeLinear") &&
           !node_is(rewrite_producer(rewrite, node->inputs[1]), "DequantizeLinear");
}

static bool is_product_of_matrices(const Rewrite *rewrite, const Node *node)
{
    return is_plain_product(rewrite, node) && rewrite_shape(rewrite, node->inputs[0]).rank == 2 &&
           rewrite_shape(rewrite, node->inputs[1]).rank == 2;
}

bool matmul_to_gemm(Rewrite *rewrite, Node *node)
{
    if (!is_product_of_matrices(rewrite, node) || onnx_opset(rewrite) < FIRST_GEMM_WITHOUT_BIAS)
        return false;
    ONNX_CHANGE(rewrite, node, "Gemm", INPUTS(node->inputs[0], node->inputs[1]));
    return true;
}

static void fuse_bias(Rewrite *rewrite, Node *add)
{
    for (size_t i = 0; i < 2 && add->input_count == 2 && add->output_count == 1; i++) {
        const Node *product = rewrite_private_producer(rewrite, add, add->inputs[i]);
        if (!is_product_of_matrices(rewrite, product) || node_input(product, 2) != NO_VALUE ||
            node_float(product, "beta", 1) != 1 || feeds_step(rewrite, add->outputs[0]) ||
            !rewrite_same_shape(rewrite, add->inputs[i], add->outputs[0]))
            continue;
        ONNX_CHANGE(rewrite, add, "Gemm",
                    INPUTS(product->inputs[0], product->inputs[1], add->inputs[1 - i]),
                    product->attributes, .attribute_count = product->attribute_count);
        return;
    }
}

static bool swaps_two_axes(const Node *node)
{
    const Literal *order =
        node_is(node, "Transpose") ? node_attribute(node, "perm", LITERAL_INTS) : NULL;
    return node_is(node, "Transpose") && (!order || (order->count == 2 && order->integers[0] == 1));
}

static void fuse_transposes(Rewrite *rewrite, Node *node)
{
    for (size_t i = 0; i < 2; i++) {
        const Node *transpose = rewrite_producer(rewrite, node->inputs[i]);
        if (!swaps_two_axes(transpose) ||
            node_is(rewrite_producer(rewrite, node_input(transpose, 0)), "DequantizeLinear") ||
            (node_is(node, "MatMul") && !matmul_to_gemm(rewrite, node)))
            continue;
        const char *flag = i ? "transB" : "transA";
        rewrite_set_attribute(rewrite, node, int_attribute(flag, !node_int(node, flag, 0)));
        rewrite_set_input(rewrite, node, i, transpose->inputs[0]);
    }
}

/* Whether both have one rank, and the same sizes on all axes but the last. */
static bool have_same_rows(const Rewrite *rewrite, ValueId a, ValueId b)
{
    Shape first = rewrite_shape(rewrite, a);
    Shape second = rewrite_shape(rewrite, b);
    for (int axis = 0; first.rank == second.rank && axis < first.rank - 1; axis++)
        if (!sizes_are_equal(first.sizes[axis], second.sizes[axis]))
            return false;
    return first.rank == second.rank && first.rank > 0;
}

/* A stack that is made a matrix for a product, and a stack again afterwards, needs neither step. */
static void unwrap_product(Rewrite *rewrite, Node *node)
{
    Node *product = rewrite_private_producer(rewrite, node, node_input(node, 0));
    if (!is_product_of_matrices(rewrite, product) || node_int(product, "transA", 0) ||
        node_float(product, "alpha", 1) != 1 || node_float(product, "beta", 1) != 1)
        return;
    const Node *flatten = rewrite_producer(rewrite, product->inputs[0]);
    /* A stack of fixed sizes that others read as a matrix too is better left so. */
    if (!node_is(flatten, "Reshape|Flatten|Squeeze") ||
        (!rewrite_only_reader(rewrite, product->inputs[0]) &&
         fixed_size(rewrite, product->inputs[0], 0) >= 0))
        return;
    ValueId stack = flatten->inputs[0];
    ValueId weight = product->inputs[1];
    ValueId bias = node_input(product, 2);
    int64_t length = fixed_size(rewrite, stack, -1);
    int64_t columns = fixed_size(rewrite, node->outputs[0], -1);
    if (length < 1 || length != fixed_size(rewrite, product->inputs[0], -1) || columns < 1 ||
        columns != fixed_size(rewrite, product->outputs[0], -1) ||
        rewrite_shape(rewrite, stack).rank < 3 ||
        !have_same_rows(rewrite, stack, node->outputs[0]) ||
        (bias != NO_VALUE && rewrite_shape(rewrite, bias).rank != 1))
        return;
    if (node_int(product, "transB", 0)) {
        if (!weight_is_untied(rewrite, weight))
            return;
        weight =
            add_weight(rewrite, weight,
                       tensor_move_axis(evaluator_of(rewrite), weight_of(rewrite, weight), 0, 1));
    }
    ValueId result = ONNX_ADD(rewrite, "MatMul", INPUTS(stack, weight));
    if (bias != NO_VALUE)
        result = ONNX_ADD(rewrite, "Add", INPUTS(result, bias));
    rewrite_replace(rewrite, node->outputs[0], result);
}

/* The input of a node that multiplies by a number between 0 and 1. Else NO_VALUE. */
static ValueId shrunk_value(const Rewrite *rewrite, const Node *node, double *factor)
{
    for (size_t i = 0; node_is(node, "Mul") && node->input_count == 2 && i < 2; i++)
        if (weight_number(rewrite, node->inputs[i], factor) && *factor > 0x1p-16 && *factor < 1 &&
            rewrite_same_shape(rewrite, node->inputs[1 - i], node->outputs[0]))
            return node->inputs[1 - i];
    return NO_VALUE;
}

/* (q * a) @ (k * b), as PyTorch exports attention, needs only one of its factors. */
static void merge_factors(Rewrite *rewrite, Node *node)
{
    ValueId operands[2];
    double factors[2];
    for (size_t i = 0; i < 2; i++)
        operands[i] = shrunk_value(
            rewrite, rewrite_private_producer(rewrite, node, node->inputs[i]), &factors[i]);
    if (operands[0] == NO_VALUE || operands[1] == NO_VALUE ||
        dtype_of(rewrite, operands[0]) == DTYPE_FLOAT16 || feeds_step(rewrite, node->outputs[0]))
        return;
    ValueId factor = add_number(rewrite, operands[0], factors[0] * factors[1]);
    rewrite_set_input(rewrite, node, 0, ONNX_ADD(rewrite, "Mul", INPUTS(operands[0], factor)));
    rewrite_set_input(rewrite, node, 1, operands[1]);
}

void fuse_gemm(Rewrite *rewrite, Node *node)
{
    if (node_is(node, "Add"))
        fuse_bias(rewrite, node);
    else if (node_is(node, "Reshape|Unsqueeze") && node->output_count == 1)
        unwrap_product(rewrite, node);
    else if (is_product_of_matrices(rewrite, node))
        fuse_transposes(rewrite, node);
    else if (is_plain_product(rewrite, node))
        merge_factors(rewrite, node);
}
