/* Merges the projections of attention: products of one value with several weights, each of which is
 * then split into heads. They become one product, one Reshape, one Transpose and a Split. */
#include "formats/onnx/simplify/simplifier.h"

enum {
    MOST_PROJECTIONS = 4,
    HEADS_AXIS = 2, /* Of [batch, length, heads, head size]. */
    MOST_STEPS_TO_SCORES = 6,
};

/* It knows scores that are divided by their scale or filled under a mask, and queries that are
 * scaled before they are split into heads. */
static bool is_in_fused_form(const Rewrite *rewrite, const Node *softmax)
{
    const Node *node = softmax;
    bool is_multiplied = false;
    bool is_classic = false;
    for (int step = 0;
         step < MOST_STEPS_TO_SCORES && node_is(node, "Softmax|Add|Mul|Div|Where|Cast|Reshape");
         step++) {
        is_multiplied |= node_is(node, "Mul");
        is_classic |= node_is(node, "Div|Where|Reshape");
        const Node *first =
            rewrite_producer(rewrite, node_input(node, node_is(node, "Where") ? 2 : 0));
        const Node *second = rewrite_producer(rewrite, node_input(node, 1));
        node = node_is(second, "MatMul") || !first ? second : first;
    }
    return node_is(node, "MatMul") && !weight_of(rewrite, node_input(node, 1)) &&
           (is_classic ||
            !(is_multiplied || node_is(rewrite_producer(rewrite, node_input(node, 0)), "Mul")));
}

bool may_have_fused_attention(const Rewrite *rewrite)
{
    const Block *graph = rewrite->model->graph;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = graph->nodes.items[i];
        if ((node->flags & NODE_KEEPS_FORM) ||
            (node_is(node, "Softmax") && is_in_fused_form(rewrite, node)))
            return true;
    }
    return false;
}

typedef struct {
    ValueId weight;
    const Tensor *bias; /* Or NULL. */
    int64_t heads, head_size;
    const Node *transpose;
    bool is_turned; /* Its last two axes are swapped too, as those of keys are. */
} Projection;

static Node *next_in_chain(const Rewrite *rewrite, const Node *node)
{
    Node *reader = node->output_count == 1 ? rewrite_only_reader(rewrite, node->outputs[0]) : NULL;
    return reader && reader->place->block == node->place->block && reader->output_count == 1
               ? reader
               : NULL;
}

static bool has_order(const Node *transpose, const int64_t order[4])
{
    const Literal *own = node_attribute(transpose, "perm", LITERAL_INTS);
    return own && own->count == 4 && memcmp(own->integers, order, 4 * sizeof *order) == 0;
}

/* MatMul, perhaps Add, Reshape and Transpose, on a value of three axes. */
static bool read_projection(const Rewrite *rewrite, const Node *product, Projection *projection)
{
    if (!node_is(product, "MatMul") || !is_plain_product(rewrite, product) ||
        !weight_is_untied(rewrite, product->inputs[1]))
        return false;
    *projection = (Projection){.weight = product->inputs[1]};
    const Tensor *weight = weight_of(rewrite, projection->weight);
    const Node *node = next_in_chain(rewrite, product);
    if (node_is(node, "Add") && node->input_count == 2) {
        projection->bias = weight_of(rewrite, node->inputs[node->inputs[0] == product->outputs[0]]);
        if (!projection->bias || projection->bias->rank != 1)
            return false;
        node = next_in_chain(rewrite, node);
    }
    if (weight->rank != 2 || !node_is(node, "Reshape"))
        return false;
    Shape input = rewrite_shape(rewrite, product->inputs[0]);
    Shape split = rewrite_shape(rewrite, node->outputs[0]);
    projection->heads = fixed_size(rewrite, node->outputs[0], HEADS_AXIS);
    projection->head_size = fixed_size(rewrite, node->outputs[0], -1);
    projection->transpose = node = next_in_chain(rewrite, node);
    if (input.rank != 3 || split.rank != 4 || !sizes_are_equal(input.sizes[0], split.sizes[0]) ||
        !sizes_are_equal(input.sizes[1], split.sizes[1]) || projection->heads < 1 ||
        projection->head_size < 1 || weight->sizes[1] % projection->heads ||
        weight->sizes[1] / projection->heads != projection->head_size ||
        !node_is(node, "Transpose"))
        return false;
    projection->is_turned = has_order(node, (int64_t[]){0, 2, 3, 1});
    return projection->is_turned || has_order(node, (int64_t[]){0, 2, 1, 3});
}

static void merge(Rewrite *rewrite, ValueId x, const Projection *projections, size_t count)
{
    Evaluator *evaluator = evaluator_of(rewrite);
    const Tensor *weights[MOST_PROJECTIONS];
    const Tensor *biases[MOST_PROJECTIONS];
    int64_t heads[MOST_PROJECTIONS];
    bool has_bias = false;
    int64_t target[] = {0, 0, 0, projections[0].head_size};
    for (size_t i = 0; i < count; i++) {
        const Tensor *bias = projections[i].bias;
        weights[i] = weight_of(rewrite, projections[i].weight);
        biases[i] =
            tensor_expand(evaluator, bias ? bias : tensor_scalar(evaluator, weights[i]->dtype, 0),
                          (Sizes){1, &weights[i]->sizes[1]});
        has_bias |= bias != NULL;
        heads[i] = projections[i].heads;
        target[HEADS_AXIS] += heads[i];
    }
    const Tensor *weight = tensor_concat(evaluator, weights, count, 1);
    const Tensor *bias = tensor_concat(evaluator, biases, count, 0);
    if (!weight || !bias)
        return;
    ValueId merged =
        ONNX_ADD(rewrite, "MatMul", INPUTS(x, add_weight(rewrite, projections[0].weight, weight)));
    if (has_bias)
        merged = ONNX_ADD(rewrite, "Add", INPUTS(merged, add_weight(rewrite, NO_VALUE, bias)));
    merged = ONNX_ADD(rewrite, "Reshape", INPUTS(merged, onnx_add_ints(rewrite, target, 4, 1)));
    merged = onnx_add_transpose(rewrite, merged, &(Permutation){4, {0, 2, 1, 3}});
    const Node *split = onnx_add_split(rewrite, merged, 1, heads, count);
    for (size_t i = 0; i < count; i++)
        rewrite_replace(
            rewrite, projections[i].transpose->outputs[0],
            projections[i].is_turned
                ? onnx_add_transpose(rewrite, split->outputs[i], &(Permutation){4, {0, 1, 3, 2}})
                : split->outputs[i]);
}

static void merge_with_siblings(Rewrite *rewrite, Node *node, void *user)
{
    enum { MOST_USES = 16 };
    (void)user;
    Projection projections[MOST_PROJECTIONS];
    if (!read_projection(rewrite, node, &projections[0]) ||
        rewrite_use_count(rewrite, node->inputs[0]) > MOST_USES)
        return;
    size_t count = 1;
    for (const Use *use = rewrite_first_use(rewrite, node->inputs[0]);
         use && count < MOST_PROJECTIONS; use = use->next)
        if (use->node && use->node != node && use->node->place->block == node->place->block &&
            read_projection(rewrite, use->node, &projections[count]) &&
            projections[count].head_size == projections[0].head_size)
            count++;
    Node *producer = rewrite_producer(rewrite, node->inputs[0]);
    if (producer && producer->place->block == node->place->block)
        rewrite_insert_after(rewrite, producer);
    else
        rewrite_insert_at_start(rewrite, node->place->block);
    if (count > 1)
        merge(rewrite, node->inputs[0], projections, count);
}

void merge_projections(Rewrite *rewrite)
{
    if (!may_have_fused_attention(rewrite))
        rewrite_sweep(rewrite, (Sweep){.visit = merge_with_siblings});
}
