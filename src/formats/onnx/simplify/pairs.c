/* Pairs of casts, negations and roundings of which one does the work of both, or none is needed. */
#include "formats/onnx/simplify/simplifier.h"

enum { FIRST_OPSET_WITH_WEAK_COMPARISONS = 12, FIRST_CAST_BY_NUMBER = 6 };

/* Casts to and from these types have no options, and each runtime has them all. */
static bool is_plain_type(DType dtype)
{
    return tensor_can_be_operand(&(Tensor){.dtype = dtype}) &&
           (dtype_family(dtype) != FAMILY_FLOAT || dtype_bits(dtype) > 8);
}

/* How many binary digits of an integer the type holds exactly. */
static int exact_digits(DType dtype)
{
    if (dtype_family(dtype) == FAMILY_FLOAT)
        return dtype == DTYPE_FLOAT64   ? 53
               : dtype == DTYPE_FLOAT32 ? 24
               : dtype == DTYPE_FLOAT16 ? 11
                                        : 8;
    return dtype == DTYPE_BOOL ? 1 : dtype_bits(dtype) - !dtype_is_unsigned(dtype);
}

static bool holds_every_value(DType wide, DType narrow)
{
    if (dtype_family(narrow) == FAMILY_FLOAT)
        return dtype_family(wide) == FAMILY_FLOAT && dtype_bits(wide) > dtype_bits(narrow);
    bool has_negatives = narrow != DTYPE_BOOL && !dtype_is_unsigned(narrow);
    return exact_digits(wide) >= exact_digits(narrow) &&
           !(has_negatives && dtype_is_unsigned(wide));
}

static void merge_casts(Rewrite *rewrite, Node *node, const Node *inner)
{
    DType to = dtype_of(rewrite, node->outputs[0]);
    DType middle = dtype_of(rewrite, node->inputs[0]);
    if (!is_plain_type(to) || !is_plain_type(middle) || onnx_opset(rewrite) < FIRST_CAST_BY_NUMBER)
        return;
    ValueId input = node->inputs[0];
    if (node_is(inner, "Cast")) {
        DType from = dtype_of(rewrite, inner->inputs[0]);
        /* An integer that does not fit wraps around, but what such a float does is not defined. */
        bool skips_rounding = dtype_family(from) != FAMILY_FLOAT &&
                              dtype_family(middle) == FAMILY_FLOAT &&
                              dtype_family(to) == FAMILY_INTEGER && !holds_every_value(to, from);
        if (is_plain_type(from) && holds_every_value(middle, from) && !skips_rounding)
            input = inner->inputs[0];
    }
    if (input != node->inputs[0] || node_is(node, "CastLike"))
        ONNX_CHANGE(rewrite, node, "Cast", INPUTS(input), ATTRIBUTES(int_attribute("to", to)));
}

/* A NaN is neither less nor greater, so this is only for integers. */
static void invert_comparison(Rewrite *rewrite, Node *node, const Node *comparison)
{
    static const char *const opposites[][2] = {
        {"Less", "GreaterOrEqual"},
        {"GreaterOrEqual", "Less"},
        {"Greater", "LessOrEqual"},
        {"LessOrEqual", "Greater"},
    };
    for (size_t i = 0; i < COUNT_OF(opposites); i++) {
        if (!node_is(comparison, opposites[i][0]) || comparison->input_count != 2)
            continue;
        DType dtype = dtype_of(rewrite, comparison->inputs[0]);
        if ((dtype == DTYPE_INT64 || dtype == DTYPE_INT32) &&
            onnx_opset(rewrite) >= FIRST_OPSET_WITH_WEAK_COMPARISONS)
            ONNX_CHANGE(rewrite, node, opposites[i][1],
                        INPUTS(comparison->inputs[0], comparison->inputs[1]));
    }
}

void merge_pair(Rewrite *rewrite, Node *node)
{
    if (!node->input_count || node->output_count != 1)
        return;
    const Node *inner = rewrite_producer(rewrite, node->inputs[0]);
    if (inner && (!inner->input_count || (inner->flags & NODE_KEEPS_FORM)))
        inner = NULL;
    if (node_is(node, "Cast|CastLike"))
        merge_casts(rewrite, node, inner);
    else if (!inner)
        return;
    else if (node_is(node, "Not|Neg|BitwiseNot") && node->op == inner->op)
        rewrite_replace(rewrite, node->outputs[0], inner->inputs[0]);
    else if ((node_is(node, "Floor|Ceil|Round") && node_is(inner, "Floor|Ceil|Round")) ||
             (node_is(node, "Abs|Sign|Relu") && node->op == inner->op))
        rewrite_replace(rewrite, node->outputs[0], node->inputs[0]);
    else if (node_is(node, "Where") && node_is(inner, "Not") && node->input_count == 3)
        ONNX_CHANGE(rewrite, node, "Where",
                    INPUTS(inner->inputs[0], node->inputs[2], node->inputs[1]));
    else if (node_is(node, "Not"))
        invert_comparison(rewrite, node, rewrite_private_producer(rewrite, node, node->inputs[0]));
}
