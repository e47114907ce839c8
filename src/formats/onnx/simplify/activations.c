/* Makes one operator of the nodes that spell an activation function out. */
#include "formats/onnx/simplify/simplifier.h"

#include <float.h>
#include <math.h>

enum {
    FIRST_CLIP_WITH_INPUTS = 11,
    FIRST_OPSET_WITH_HARD_SWISH = 14,
    FIRST_OPSET_WITH_MISH = 18,
    FIRST_OPSET_WITH_GELU = 20,
    MOST_FACTORS = 4,
};

/* A value as a number times some other values, however its Mul and Div nodes are nested. */
typedef struct {
    double number;
    ValueId factors[MOST_FACTORS];
    int count;
} Product;

static bool add_factor(const Rewrite *rewrite, Product *product, const Node *reader, ValueId id,
                       int depth);

static bool add_operands(const Rewrite *rewrite, Product *product, const Node *node, int depth)
{
    double divisor;
    if (node_is(node, "Div") && weight_number(rewrite, node_input(node, 1), &divisor) &&
        divisor != 0)
        product->number /= divisor;
    else if (!node_is(node, "Mul") ||
             !add_factor(rewrite, product, node, node_input(node, 1), depth))
        return false;
    return add_factor(rewrite, product, node, node_input(node, 0), depth);
}

/* `depth` is how many more levels of nodes to look into. */
static bool add_factor(const Rewrite *rewrite, Product *product, const Node *reader, ValueId id,
                       int depth)
{
    double number;
    if (weight_number(rewrite, id, &number)) {
        product->number *= number;
        return true;
    }
    const Node *inner = depth ? rewrite_private_producer(rewrite, reader, id) : NULL;
    Product trial = *product;
    if (inner && add_operands(rewrite, &trial, inner, depth - 1)) {
        *product = trial;
        return true;
    }
    if (product->count == MOST_FACTORS)
        return false;
    product->factors[product->count++] = id;
    return true;
}

/* `count` is 0 unless the node is a product. */
static Product product_of(const Rewrite *rewrite, const Node *node)
{
    Product product = {.number = 1};
    return node && add_operands(rewrite, &product, node, 2) ? product : (Product){0};
}

/* Exporters write constants such as the root of 2 with five digits or more. */
static bool is_about(const Rewrite *rewrite, ValueId x, double number, double wanted)
{
    double tolerance = dtype_of(rewrite, x) == DTYPE_FLOAT16 ? 0x1p-10 : 1e-5;
    return fabs(number - wanted) <= tolerance * wanted;
}

/* Whether `id` is `number` times a power of x. */
static bool is_monomial(const Rewrite *rewrite, ValueId id, double number, ValueId x, int power)
{
    Product product = product_of(rewrite, rewrite_producer(rewrite, id));
    for (int i = 0; i < product.count; i++) {
        Node *node = rewrite_producer(rewrite, product.factors[i]);
        if (product.factors[i] == x)
            power -= 1;
        else if (node && pattern_match(rewrite, node, OP("Pow", SAME(&x), SCALAR(3))))
            power -= 3;
        else
            return false;
    }
    return !power && is_about(rewrite, x, product.number, number);
}

/* sqrt(2 / pi) * (x + 0.044715 * x**3), or the same with x taken out of the brackets. */
static bool is_tanh_argument(const Rewrite *rewrite, ValueId id, ValueId x)
{
    Product product = product_of(rewrite, rewrite_producer(rewrite, id));
    bool has_x_outside =
        product.count == 2 && (product.factors[0] == x) != (product.factors[1] == x);
    if ((product.count != 1 && !has_x_outside) ||
        !is_about(rewrite, x, product.number, sqrt(2 / acos(-1))))
        return false;
    const Node *sum =
        rewrite_producer(rewrite, product.factors[has_x_outside && product.factors[0] == x]);
    for (size_t i = 0; node_is(sum, "Add") && sum->input_count == 2 && i < 2; i++) {
        double one;
        bool has_first_term = has_x_outside
                                  ? weight_number(rewrite, sum->inputs[i], &one) && one == 1
                                  : sum->inputs[i] == x;
        if (has_first_term &&
            is_monomial(rewrite, sum->inputs[1 - i], 0.044715, x, 3 - has_x_outside))
            return true;
    }
    return false;
}

/* Without the operator, ONNX Runtime fuses the nodes itself, unless the gate is halved first. */
static void halve_last(Rewrite *rewrite, Node *node, ValueId x, ValueId gate)
{
    if (rewrite_only_reader(rewrite, gate) != node &&
        (node->inputs[0] == x || node->inputs[1] == x))
        ONNX_CHANGE(rewrite, node, "Mul",
                    INPUTS(ONNX_ADD(rewrite, "Mul", INPUTS(x, gate)), add_number(rewrite, x, 0.5)));
}

static bool fuse_gelu(Rewrite *rewrite, Node *node, ValueId x, Node *gate, double number)
{
    ValueId argument;
    Node *curve;
    if (number != 0.5 ||
        !pattern_match(
            rewrite, gate,
            COMMUTED("Add", ONCE(NODE(&curve, OP("Erf|Tanh", ANY(&argument)))), SCALAR(1))))
        return false;
    bool is_exact = node_is(curve, "Erf");
    if (is_exact ? !is_monomial(rewrite, argument, sqrt(0.5), x, 1)
                 : !is_tanh_argument(rewrite, argument, x))
        return false;
    if (onnx_opset(rewrite) >= FIRST_OPSET_WITH_GELU)
        ONNX_CHANGE(rewrite, node, "Gelu", INPUTS(x),
                    ATTRIBUTES(string_attribute("approximate", is_exact ? "none" : "tanh")));
    else if (is_exact && dtype_of(rewrite, x) == DTYPE_FLOAT32)
        halve_last(rewrite, node, x, gate->outputs[0]);
    return true;
}

/* What a Relu, a Clip, or a Min or Max with one number, does to its input. */
typedef struct {
    ValueId input;
    double least, greatest;
} Clamp;

static bool clamp_of(const Rewrite *rewrite, const Node *node, Clamp *clamp)
{
    if (!node_is(node, "Relu|Clip|Min|Max") || !node->input_count || node->output_count != 1 ||
        !is_usual_float(rewrite, node->outputs[0]))
        return false;
    *clamp = (Clamp){node->inputs[0], node_is(node, "Relu") ? 0 : -INFINITY, INFINITY};
    if (node_is(node, "Min|Max")) {
        double *limit = node_is(node, "Min") ? &clamp->greatest : &clamp->least;
        bool is_first = weight_number(rewrite, node->inputs[0], limit);
        clamp->input = node_input(node, is_first);
        return node->input_count == 2 &&
               (is_first || weight_number(rewrite, node->inputs[1], limit)) &&
               rewrite_same_shape(rewrite, clamp->input, node->outputs[0]);
    }
    if (node_is(node, "Clip")) {
        /* A float16 infinity is left alone by some runtimes, and not by others. */
        if (dtype_of(rewrite, clamp->input) == DTYPE_FLOAT32)
            *clamp = (Clamp){clamp->input, -FLT_MAX, FLT_MAX};
        clamp->least = node_float(node, "min", clamp->least);
        clamp->greatest = node_float(node, "max", clamp->greatest);
        for (size_t i = 1; i <= 2; i++)
            if (node_input(node, i) != NO_VALUE &&
                !weight_number(rewrite, node->inputs[i], i == 1 ? &clamp->least : &clamp->greatest))
                return false;
    }
    return clamp->least <= clamp->greatest;
}

void fuse_clips(Rewrite *rewrite, Node *node)
{
    Clamp inner;
    Clamp outer;
    if (!clamp_of(rewrite, node, &outer) ||
        !clamp_of(rewrite, rewrite_private_producer(rewrite, node, outer.input), &inner))
        return;
    double least = fmin(fmax(inner.least, outer.least), outer.greatest);
    double greatest = fmin(fmax(inner.greatest, outer.least), outer.greatest);
    ValueId x = inner.input;
    if (least == 0 && greatest == INFINITY)
        ONNX_CHANGE(rewrite, node, "Relu", INPUTS(x));
    else if (onnx_opset(rewrite) < FIRST_CLIP_WITH_INPUTS)
        ONNX_CHANGE(rewrite, node, "Clip", INPUTS(x),
                    ATTRIBUTES(float_attribute("min", least), float_attribute("max", greatest)));
    else
        ONNX_CHANGE(rewrite, node, "Clip",
                    INPUTS(x, add_number(rewrite, x, least), add_number(rewrite, x, greatest)));
}

/* The x of `number` * clip(x + 3, 0, 6), if that is a hard sigmoid. Else NO_VALUE. */
static ValueId hard_sigmoid_input(const Rewrite *rewrite, Node *gate, double number)
{
    ValueId x = node_input(gate, 0);
    if (node_is(gate, "HardSigmoid"))
        return number == 1 && node_float(gate, "beta", 0.5) == 0.5 &&
                       is_about(rewrite, x, node_float(gate, "alpha", 0.2), 1.0 / 6)
                   ? x
                   : NO_VALUE;
    Clamp clamp;
    if (!clamp_of(rewrite, gate, &clamp) || clamp.least != 0 || clamp.greatest != 6 ||
        !is_about(rewrite, x, number, 1.0 / 6))
        return NO_VALUE;
    Node *sum = rewrite_private_producer(rewrite, gate, clamp.input);
    return sum && pattern_match(rewrite, sum, COMMUTED("Add", ANY(&x), SCALAR(3))) ? x : NO_VALUE;
}

static NodeDraft hard_sigmoid(Rewrite *rewrite, ValueId x)
{
    const Attribute attributes[] = {float_attribute("alpha", 1.0 / 6),
                                    float_attribute("beta", 0.5)};
    return (NodeDraft){onnx_op(rewrite, "HardSigmoid"),
                       arena_copy(rewrite->arena, &x, sizeof x),
                       1,
                       arena_copy(rewrite->arena, attributes, sizeof attributes),
                       COUNT_OF(attributes),
                       1};
}

/* The node is `number` * x * gate. */
static bool fuse_gated(Rewrite *rewrite, Node *node, ValueId x, Node *gate, double number)
{
    if (!gate || !rewrite_only_reader(rewrite, gate->outputs[0]) ||
        !rewrite_same_shape(rewrite, x, node->outputs[0]))
        return false;
    if (hard_sigmoid_input(rewrite, gate, number) == x) {
        if (onnx_opset(rewrite) >= FIRST_OPSET_WITH_HARD_SWISH)
            ONNX_CHANGE(rewrite, node, "HardSwish", INPUTS(x));
        else if (!node_is(gate, "HardSigmoid"))
            ONNX_CHANGE(rewrite, node, "Mul",
                        INPUTS(x, rewrite_add(rewrite, hard_sigmoid(rewrite, x))));
        return true;
    }
    if (number == 1 && onnx_opset(rewrite) >= FIRST_OPSET_WITH_MISH &&
        pattern_match(rewrite, gate, OP("Tanh", ONCE(OP("Softplus", SAME(&x)))))) {
        ONNX_CHANGE(rewrite, node, "Mish", INPUTS(x));
        return true;
    }
    return fuse_gelu(rewrite, node, x, gate, number);
}

static void fuse_product(Rewrite *rewrite, Node *node)
{
    Product product = product_of(rewrite, node);
    for (int i = 0; product.count == 2 && i < 2; i++)
        if (fuse_gated(rewrite, node, product.factors[i],
                       rewrite_producer(rewrite, product.factors[1 - i]), product.number))
            return;
    Node *gate =
        product.count == 1 ? rewrite_private_producer(rewrite, node, product.factors[0]) : NULL;
    ValueId x = gate ? hard_sigmoid_input(rewrite, gate, product.number) : NO_VALUE;
    if (x != NO_VALUE && rewrite_same_shape(rewrite, x, node->outputs[0]))
        rewrite_change(rewrite, node, hard_sigmoid(rewrite, x));
}

/* max(x, slope * x), and where(x > 0, x, slope * x). */
static void fuse_leaky_relu(Rewrite *rewrite, Node *node)
{
    ValueId x;
    ValueId factor;
    double slope;
    const Pattern *leak = ONCE(COMMUTED("Mul", SAME(&x), TENSOR(&factor)));
    bool is_found = pattern_match(rewrite, node, COMMUTED("Max", ANY(&x), leak)) ||
                    pattern_match(rewrite, node,
                                  OP("Where", OP("Greater|GreaterOrEqual", ANY(&x), SCALAR(0)),
                                     SAME(&x), leak));
    if (is_found && weight_number(rewrite, factor, &slope) && slope > 0 && slope < 1 &&
        rewrite_same_shape(rewrite, x, node->outputs[0]))
        ONNX_CHANGE(rewrite, node, "LeakyRelu", INPUTS(x),
                    ATTRIBUTES(float_attribute("alpha", slope)));
}

void fuse_activation(Rewrite *rewrite, Node *node)
{
    if (!node_is(node, "Mul|Div|Max|Where") || node->output_count != 1 || node->attribute_count ||
        !is_usual_float(rewrite, node->outputs[0]) || feeds_step(rewrite, node->outputs[0]))
        return;
    if (node_is(node, "Mul|Div"))
        fuse_product(rewrite, node);
    else
        fuse_leaky_relu(rewrite, node);
}
