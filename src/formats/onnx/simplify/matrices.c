/* Runs stretches of a graph on matrices in place of stacks of them, where all sizes are fixed.
 *
 * Only Gemm has a bias, and it takes only matrices. ONNX Runtime therefore puts each such MatMul
 * and Add between two Reshapes. Most nodes between one product and the next treat each row alike,
 * so they can work on the matrix too, and the Reshapes are needed only around the whole stretch. */
#include "formats/onnx/simplify/simplifier.h"
#include "infer/rule/rule.h"

typedef struct {
    ValueId parent;  /* The values of one stretch form a tree. NO_VALUE at its root. */
    int saved_nodes; /* At the root: by how many nodes the graph would shrink. */
    bool is_member;  /* Its node would work on matrices. */
    bool is_entry;   /* A member reads it, and that has been counted. */
} Stack;

typedef struct {
    Rewrite *rewrite;
    Stack *stacks; /* By ValueId. */
} Flattener;

/* The matrix that a stack with fixed sizes would become. False for any other value. */
static bool matrix_sizes(const Rewrite *rewrite, ValueId id, int64_t matrix[2])
{
    int64_t sizes[LIMIT_RANK];
    Sizes stack = fixed_sizes(rewrite, id, sizes);
    if (stack.rank < 3)
        return false;
    matrix[0] = sizes_product(stack, 0, stack.rank - 1);
    matrix[1] = sizes[stack.rank - 1];
    return matrix[0] > 0 && matrix[0] < INT64_MAX && matrix[1] > 0;
}

/* An operand that is the same for each row, and so needs no change. */
static bool is_parameter(const Rewrite *rewrite, const Node *node, size_t index)
{
    const Tensor *weight = weight_of(rewrite, node->inputs[index]);
    return node->inputs[index] == NO_VALUE ||
           (weight &&
            (node_is(node, "MatMul") ? index == 1 && weight->rank == 2 : weight->rank <= 1));
}

static bool treats_rows_alike(const Rewrite *rewrite, const Node *node)
{
    if (node->output_count != 1 || (node->flags & NODE_KEEPS_FORM) || node->op->domain.size ||
        !is_usual_float(rewrite, node->outputs[0]) ||
        !matrix_sizes(rewrite, node->outputs[0], (int64_t[2]){0}))
        return false;
    if (node_is(node, "MatMul"))
        return node->input_count == 2 && is_parameter(rewrite, node, 1) &&
               is_plain_product(rewrite, node) &&
               matrix_sizes(rewrite, node->inputs[0], (int64_t[2]){0});
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!is_parameter(rewrite, node, i) &&
            (!rewrite_same_shape(rewrite, node->inputs[i], node->outputs[0]) ||
             weight_of(rewrite, node->inputs[i])))
            return false;
    /* The runtime fuses a residual sum into the normalization after it, but only for stacks. */
    if (node_is(node, "LayerNormalization|RMSNormalization"))
        return node_int(node, "axis", -1) == -1 &&
               !node_is(rewrite_producer(rewrite, node_input(node, 0)), "Add");
    if (is_normalized_sum(rewrite, node) && node->input_count == 2 &&
        !is_parameter(rewrite, node, 0) && !is_parameter(rewrite, node, 1))
        return false;
    OpProperties properties = analysis_rule(rewrite->analysis, node)->properties;
    return properties.elementwise != ELEMENTWISE_NO && properties.purity == PURITY_PURE &&
           !node_is(node, "DequantizeLinear");
}

/* Whether the node adds a bias to a MatMul, so that the two would become one Gemm. */
static bool adds_bias(const Rewrite *rewrite, const Node *node)
{
    for (size_t i = 0; node_is(node, "Add") && node->input_count == 2 && i < 2; i++) {
        const Node *product = rewrite_private_producer(rewrite, node, node->inputs[i]);
        if (node_is(product, "MatMul") && weight_of(rewrite, node->inputs[1 - i]))
            return treats_rows_alike(rewrite, node) && treats_rows_alike(rewrite, product);
    }
    return false;
}

static bool is_member(const Flattener *flattener, const Node *node, const Block *block)
{
    return node && node->place->block == block && node->output_count &&
           flattener->stacks[node->outputs[0]].is_member;
}

/* A stretch starts at a product with a bias, and goes on for as long as it can. Then the nodes at
 * its end that lead to no further product are given up again. */
static void choose_members(Flattener *flattener, const Block *block)
{
    const Rewrite *rewrite = flattener->rewrite;
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        bool joins = node_is(node, "MatMul") && node->output_count &&
                     adds_bias(rewrite, rewrite_only_reader(rewrite, node->outputs[0]));
        for (uint32_t j = 0; j < node->input_count; j++)
            joins |= is_member(flattener, rewrite_producer(rewrite, node->inputs[j]), block);
        if (joins && treats_rows_alike(rewrite, node))
            flattener->stacks[node->outputs[0]].is_member = true;
    }
    for (uint32_t i = block->nodes.count; i-- > 0;) {
        const Node *node = block->nodes.items[i];
        if (!is_member(flattener, node, block))
            continue;
        bool is_useful = adds_bias(rewrite, node);
        for (const Use *use = rewrite_first_use(rewrite, node->outputs[0]); use; use = use->next)
            is_useful |= is_member(flattener, use->node, block) || node_is(use->node, "Reshape");
        flattener->stacks[node->outputs[0]].is_member = is_useful;
    }
}

static Stack *stretch_of(const Flattener *flattener, ValueId id)
{
    Stack *stacks = flattener->stacks;
    for (ValueId parent; (parent = stacks[id].parent) != NO_VALUE; id = parent)
        if (stacks[parent].parent != NO_VALUE)
            stacks[id].parent = stacks[parent].parent;
    return &stacks[id];
}

/* Whether some node that is no member reads the value. With `spares_reshapes`, a Reshape does not
 * count, since it merges with a new one. */
static bool is_read_outside(const Flattener *flattener, ValueId id, const Block *block,
                            bool spares_reshapes)
{
    for (const Use *use = rewrite_first_use(flattener->rewrite, id); use; use = use->next) {
        bool merges =
            spares_reshapes && node_is(use->node, "Reshape") &&
            fixed_sizes(flattener->rewrite, use->node->outputs[0], (int64_t[LIMIT_RANK]){0}).rank >=
                0;
        if (!merges && !is_member(flattener, use->node, block))
            return true;
    }
    return false;
}

static void count_savings(Flattener *flattener, const Node *node)
{
    const Rewrite *rewrite = flattener->rewrite;
    const Block *block = node->place->block;
    ValueId output = node->outputs[0];
    Stack *own = &flattener->stacks[output];
    own->saved_nodes = adds_bias(rewrite, node) - is_read_outside(flattener, output, block, true);
    for (uint32_t i = 0; i < node->input_count; i++) {
        ValueId id = node->inputs[i];
        if (is_parameter(rewrite, node, i))
            continue;
        Stack *input = &flattener->stacks[id];
        const Node *producer = rewrite_producer(rewrite, id);
        if (!is_member(flattener, producer, block) && !input->is_entry) {
            input->is_entry = true;
            own->saved_nodes -=
                !node_is(producer, "Reshape") || is_read_outside(flattener, id, block, false);
        }
        Stack *other = stretch_of(flattener, id);
        if (other != own) {
            own->saved_nodes += other->saved_nodes;
            other->parent = output;
        }
    }
}

static ValueId as_matrix(Rewrite *rewrite, ValueId stack)
{
    int64_t sizes[2] = {0};
    matrix_sizes(rewrite, stack, sizes);
    return ONNX_ADD(rewrite, "Reshape",
                    INPUTS(stack, onnx_add_ints(rewrite, (int64_t[]){-1, sizes[1]}, 2, 1)));
}

/* Other passes then remove the Reshapes between members, and make the Gemms. */
static void flatten_node(Rewrite *rewrite, Node *node)
{
    rewrite_insert_before(rewrite, node);
    ValueId *inputs = NEW_ARRAY(rewrite->arena, ValueId, node->input_count);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] =
            is_parameter(rewrite, node, i) ? node->inputs[i] : as_matrix(rewrite, node->inputs[i]);
    Node *flat = rewrite_add_node(rewrite, (NodeDraft){node->op, inputs, node->input_count,
                                                       node->attributes, node->attribute_count, 1});
    flat->name = node->name;
    int64_t sizes[LIMIT_RANK];
    int rank = fixed_sizes(rewrite, node->outputs[0], sizes).rank;
    rewrite_replace(
        rewrite, node->outputs[0],
        ONNX_ADD(rewrite, "Reshape",
                 INPUTS(flat->outputs[0], onnx_add_ints(rewrite, sizes, (size_t)rank, 1))));
}

void flatten_stacks(Rewrite *rewrite)
{
    const Block *graph = rewrite->model->graph;
    if (may_have_fused_attention(rewrite))
        return;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, rewrite->arena->context, &cleanup);
    Flattener flattener = {rewrite, NEW_ARRAY(&arena, Stack, rewrite->model->values.count)};
    choose_members(&flattener, graph);
    NodeVec members = {0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (is_member(&flattener, graph->nodes.items[i], graph)) {
            count_savings(&flattener, graph->nodes.items[i]);
            VEC_PUSH(&arena, &members, graph->nodes.items[i]);
        }
    }
    for (uint32_t i = 0; i < members.count; i++)
        if (stretch_of(&flattener, members.items[i]->outputs[0])->saved_nodes > 0)
            flatten_node(rewrite, members.items[i]);
    rewrite_insert_at_end(rewrite, rewrite->model->graph);
    cleanup_pop(rewrite->arena->context);
}
