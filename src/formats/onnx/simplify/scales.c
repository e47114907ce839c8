/* Moves constant factors and terms into the weights of the node before them, or after them. */
#include "formats/onnx/simplify/affine.h"

/* A constant that broadcasts against a tensor of this rank, as `count` values along one axis. NULL
 * if it varies along another axis. */
static const Tensor *along_axis(Evaluator *evaluator, const Tensor *tensor, int rank, int axis,
                                int64_t count)
{
    int own_axis = axis - (rank - tensor->rank);
    int64_t size = own_axis >= 0 ? tensor->sizes[own_axis] : 1;
    return tensor_expand(evaluator, tensor_reshape(evaluator, tensor, (Sizes){1, &size}),
                         (Sizes){1, &count});
}

/* Turns both parts into such vectors. */
static bool affine_along_axis(Rewrite *rewrite, Affine *affine, int axis)
{
    int rank = rewrite_shape(rewrite, affine->input).rank;
    int64_t count = fixed_size(rewrite, affine->input, axis);
    const Tensor **parts[] = {&affine->scale, &affine->shift};
    for (size_t i = 0; count > 0 && i < COUNT_OF(parts); i++) {
        if (!*parts[i])
            continue;
        *parts[i] = along_axis(evaluator_of(rewrite), *parts[i], rank,
                               axis < 0 ? axis + rank : axis, count);
        if (!*parts[i])
            return false;
    }
    return count > 0;
}

/* Multiplies a weight, seen in the sizes `as`, by factors that are seen in `factor_sizes`. */
static const Tensor *scaled(Rewrite *rewrite, ValueId id, Sizes as, const Tensor *factors,
                            Sizes factor_sizes)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    const Tensor *weight = weight_of(rewrite, id);
    if (!weight_is_untied(rewrite, id))
        return NULL;
    bool is_narrow = dtype_bits(weight->dtype) < 32;
    DType dtype = is_narrow ? DTYPE_FLOAT32 : weight->dtype;
    const Tensor *product =
        tensor_binary(evaluator, PAIR_MULTIPLY,
                      tensor_cast(evaluator, tensor_reshape(evaluator, weight, as), dtype),
                      narrowed(evaluator, tensor_reshape(evaluator, factors, factor_sizes), dtype));
    product = tensor_reshape(evaluator, product, sizes_of(weight));
    return is_narrow ? narrowed(evaluator, product, weight->dtype) : product;
}

/* The same for factors along one axis of the weight. */
static const Tensor *scaled_along(Rewrite *rewrite, ValueId id, int axis, const Tensor *factors)
{
    Sizes sizes = sizes_of(weight_of(rewrite, id));
    int64_t as[] = {sizes_product(sizes, 0, axis), sizes.sizes[axis],
                    sizes_product(sizes, axis + 1, sizes.rank)};
    return scaled(rewrite, id, (Sizes){3, as}, factors, (Sizes){2, (int64_t[]){as[1], 1}});
}

/* The same for a convolution's weight, with a factor for each channel that its second axis stands
 * for. That axis counts the channels within a group. */
static const Tensor *scaled_within_groups(Rewrite *rewrite, const Node *node, const Tensor *factors)
{
    Sizes sizes = sizes_of(weight_of(rewrite, node->inputs[1]));
    int64_t groups = node_int(node, "group", 1);
    if (groups < 1)
        return NULL;
    int64_t as[] = {groups, sizes.sizes[0] / groups, sizes.sizes[1],
                    sizes_product(sizes, 2, sizes.rank)};
    return scaled(rewrite, node->inputs[1], (Sizes){4, as}, factors,
                  (Sizes){4, (int64_t[]){groups, 1, as[2], 1}});
}

/* Gives a node `weight`, unless that is NULL, and applies `affine` to its bias. Those are its
 * second and third inputs. */
static bool set_weight_and_bias(Rewrite *rewrite, Node *node, const Tensor *weight, Affine affine)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    ValueId inputs[] = {node->inputs[0], node->inputs[1], node_input(node, 2), node_input(node, 3),
                        node_input(node, 4)};
    const Tensor *bias = affine.shift;
    DType dtype = dtype_of(rewrite, inputs[1]);
    if (inputs[2] != NO_VALUE) {
        bias = tensor_cast(evaluator, weight_of(rewrite, inputs[2]), DTYPE_FLOAT64);
        bias = tensor_with_number(evaluator, PAIR_MULTIPLY, bias, node_float(node, "beta", 1));
        if (affine.scale)
            bias = tensor_binary(evaluator, PAIR_MULTIPLY, bias, affine.scale);
        if (affine.shift)
            bias = tensor_binary(evaluator, PAIR_ADD, bias, affine.shift);
    }
    if (inputs[2] != NO_VALUE || affine.shift) {
        inputs[2] = add_weight(rewrite, inputs[2], narrowed(evaluator, bias, dtype));
        if (inputs[2] == NO_VALUE)
            return false;
    }
    if (weight)
        inputs[1] = add_weight(rewrite, inputs[1], weight);
    size_t count = inputs[2] != NO_VALUE && node->input_count < 3 ? 3 : node->input_count;
    rewrite_change(
        rewrite, node,
        (NodeDraft){node->op, inputs, count, node->attributes, node->attribute_count, 1});
    if (node_float(node, "beta", 1) != 1)
        rewrite_set_attribute(rewrite, node, float_attribute("beta", 1));
    return true;
}

/* The axis of the result along which the node's weight and bias vary. */
static int channel_axis(const Node *node)
{
    return node_is(node, "Gemm|MatMul|LayerNormalization|RMSNormalization") ? -1 : 1;
}

static const Tensor *scale_outputs(Rewrite *rewrite, const Node *node, const Tensor *factors)
{
    const Tensor *weight = weight_of(rewrite, node->inputs[1]);
    bool is_convolution = node_is(node, "Conv|ConvTranspose");
    if (!weight || weight->rank < (is_convolution ? 3 : node_is(node, "Gemm|MatMul") ? 2 : 1))
        return NULL;
    if (node_is(node, "ConvTranspose"))
        return scaled_within_groups(rewrite, node, factors);
    if (is_convolution || node_int(node, "transB", 0))
        return scaled_along(rewrite, node->inputs[1], 0, factors);
    if (node_is(node, "Gemm|MatMul"))
        return scaled_along(rewrite, node->inputs[1], weight->rank - 1, factors);
    /* A normalization's gain has one element for each channel, so a tied one may be copied. */
    Evaluator *evaluator = evaluator_of(rewrite);
    const Tensor *gain = tensor_binary(evaluator, PAIR_MULTIPLY, factors,
                                       tensor_cast(evaluator, weight, DTYPE_FLOAT64));
    return gain && sizes_equal(sizes_of(gain), sizes_of(weight))
               ? narrowed(evaluator, gain, weight->dtype)
               : NULL;
}

static bool can_absorb(const Node *node)
{
    return node_is(node, "Conv|ConvTranspose|Gemm|MatMul|InstanceNormalization|BatchNormalization|"
                         "LayerNormalization|RMSNormalization") &&
           !(node->flags & NODE_KEEPS_FORM) && node->output_count == 1 && node->input_count >= 2 &&
           node->input_count <= 5 && node_int(node, "spatial", 1);
}

/* Changes `node` so that it gives what `affine` makes of its result. */
static bool absorb(Rewrite *rewrite, Node *node, Affine affine)
{
    if ((affine.shift && node_is(node, "MatMul|RMSNormalization")) ||
        !affine_along_axis(rewrite, &affine, channel_axis(node)))
        return false;
    const Tensor *gain = weight_of(rewrite, node->inputs[1]);
    if (node_is(node, "LayerNormalization") && affine.shift) {
        /* Older runtimes do not broadcast its bias. */
        affine.shift =
            gain ? tensor_expand(evaluator_of(rewrite), affine.shift, sizes_of(gain)) : NULL;
        if (!affine.shift)
            return false;
    }
    const Tensor *weight = affine.scale ? scale_outputs(rewrite, node, affine.scale) : NULL;
    if ((affine.scale && !weight) || !set_weight_and_bias(rewrite, node, weight, affine))
        return false;
    rewrite_infer(rewrite, node);
    return true;
}

/* (x @ w + b) * s + t. The Add stays, since a MatMul has no bias. */
static bool absorb_through_add(Rewrite *rewrite, Node *add, Affine affine)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    const Tensor *bias;
    ValueId product = variable_operand(rewrite, add, &bias);
    Node *matmul = rewrite_private_producer(rewrite, add, product);
    if (!node_is(matmul, "MatMul") || !can_absorb(matmul) || !affine.scale || bias->rank != 1 ||
        !rewrite_same_shape(rewrite, product, add->outputs[0]) ||
        !affine_along_axis(rewrite, &affine, -1))
        return false;
    const Tensor *shift = tensor_binary(evaluator, PAIR_MULTIPLY, affine.scale,
                                        tensor_cast(evaluator, bias, DTYPE_FLOAT64));
    if (affine.shift)
        shift = tensor_binary(evaluator, PAIR_ADD, shift, affine.shift);
    shift = narrowed(evaluator, shift, bias->dtype);
    if (!shift || !absorb(rewrite, matmul, (Affine){product, .scale = affine.scale}))
        return false;
    size_t place = add->inputs[0] == product;
    rewrite_set_input(rewrite, add, place, add_weight(rewrite, add->inputs[place], shift));
    rewrite_infer(rewrite, add);
    return true;
}

/* Runtimes find attention by its nodes, and some then assume that its queries were scaled by a node
 * of their own. */
static bool may_scale_queries(const Rewrite *rewrite, const Node *node, Affine affine)
{
    const Use *use = rewrite_first_use(rewrite, node->outputs[0]);
    return affine.scale && tensor_count(affine.scale) == 1 && use && node_is(use->node, "Reshape");
}

static bool fuse_into_producer(Rewrite *rewrite, Node *node, ValueId input)
{
    Node *producer = rewrite_private_producer(rewrite, node, input);
    const Tensor *bias;
    bool is_biased_product =
        node_is(producer, "Add") &&
        node_is(rewrite_producer(rewrite, variable_operand(rewrite, producer, &bias)), "MatMul");
    Affine affine;
    if ((!is_biased_product && !can_absorb(producer)) || rewrite->states.items[input].is_pinned ||
        rewrite->states.items[node->outputs[0]].is_pinned ||
        (node_is(producer, "MatMul") && node_is(node, "Add|Sub")) ||
        feeds_step(rewrite, node->outputs[0]) || !affine_of(rewrite, node, &affine) ||
        may_scale_queries(rewrite, node, affine))
        return false;
    if (node_is(node, "BatchNormalization") && node_is(producer, "MatMul") &&
        rewrite_shape(rewrite, input).rank == 2 && weight_is_untied(rewrite, producer->inputs[1]) &&
        matmul_to_gemm(rewrite, producer))
        rewrite_infer(rewrite, producer);
    if (!(is_biased_product ? absorb_through_add : absorb)(rewrite, producer, affine))
        return false;
    /* The value now means what the node's result did, and so takes its name. */
    model_value(rewrite->model, input)->name = model_value(rewrite->model, node->outputs[0])->name;
    rewrite_replace_node(rewrite, node, &input);
    return true;
}

static bool is_unpadded(const Node *convolution)
{
    const Literal *pads = node_attribute(convolution, "pads", LITERAL_INTS);
    for (uint32_t i = 0; pads && i < pads->count; i++)
        if (pads->integers[i])
            return false;
    return !str_starts_with(node_string(convolution, "auto_pad", ""), STR("SAME"));
}

/* A convolution takes a factor for each input channel. It takes a term too if it does not pad, for
 * the padding would not get that term. */
static void fuse_into_reader(Rewrite *rewrite, Node *node, ValueId input)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    Node *reader = rewrite_only_reader(rewrite, node->outputs[0]);
    Affine affine;
    if (!node_is(reader, "Conv") || !can_absorb(reader) || reader->inputs[0] != node->outputs[0] ||
        !weight_of(rewrite, reader->inputs[1]) || weight_of(rewrite, reader->inputs[1])->rank < 3 ||
        dtype_of(rewrite, input) != DTYPE_FLOAT32 || may_end_runtime_fusion(rewrite, input) ||
        feeds_step(rewrite, reader->outputs[0]) || !affine_of(rewrite, node, &affine) ||
        (affine.shift && !is_unpadded(reader)) || !affine_along_axis(rewrite, &affine, 1))
        return;
    const Tensor *weight =
        affine.scale ? scaled_within_groups(rewrite, reader, affine.scale) : NULL;
    Affine on_bias = {0};
    if (affine.shift) {
        /* A large term mostly takes a large offset away, which must happen before the products. */
        Survey survey = tensor_survey(evaluator, affine.shift);
        const Tensor *terms = survey.least >= -4 && survey.greatest <= 4
                                  ? scaled_within_groups(rewrite, reader, affine.shift)
                                  : NULL;
        if (!terms)
            return;
        on_bias.shift = tensor_reduce(evaluator, REDUCTION_SUM, terms, ~(uint64_t)1);
        on_bias.shift = tensor_reshape(evaluator, on_bias.shift, (Sizes){1, terms->sizes});
        on_bias.shift = tensor_cast(evaluator, on_bias.shift, DTYPE_FLOAT64);
    }
    if (!affine.scale == !weight && !affine.shift == !on_bias.shift &&
        set_weight_and_bias(rewrite, reader, weight, on_bias))
        rewrite_set_input(rewrite, reader, 0, input);
}

static void fuse_affine(Rewrite *rewrite, Node *node, ValueId input)
{
    if (input != NO_VALUE && node->output_count == 1 && !fuse_into_producer(rewrite, node, input))
        fuse_into_reader(rewrite, node, input);
}

void fuse_batch_normalization(Rewrite *rewrite, Node *node)
{
    if (node_is(node, "BatchNormalization"))
        fuse_affine(rewrite, node, node_input(node, 0));
}

void fuse_scale_and_bias(Rewrite *rewrite, Node *node)
{
    const Tensor *weight;
    if (node_is(node, "Add|Mul|Sub|Div"))
        fuse_affine(rewrite, node, variable_operand(rewrite, node, &weight));
    else if (node_is(node, "Neg"))
        fuse_affine(rewrite, node, node_input(node, 0));
}
