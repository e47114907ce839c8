#include "formats/onnx/passes/reorder.h"

#include "infer/rule/rule.h"

enum { NOMINAL_SIZE = 64, MOST_ATTRIBUTES = 3 };

static Elementwise elementwise_of(const Rewrite *rewrite, const Node *node)
{
    const OpRule *rule = analysis_rule(rewrite->analysis, node);
    return rule && rule->properties.purity == PURITY_PURE && !node->op->domain.size
               ? rule->properties.elementwise
               : ELEMENTWISE_NO;
}

static bool reads_each_input(const Rewrite *rewrite, const Node *node)
{
    return node_is(node, "Concat") || elementwise_of(rewrite, node) == ELEMENTWISE_BROADCAST;
}

bool drops_axes(const Node *node)
{
    return node_is(node, ONNX_REDUCTIONS) && !node_int(node, "keepdims", 1);
}

int working_rank(const Rewrite *rewrite, const Node *node)
{
    return rewrite_shape(rewrite, drops_axes(node) ? node->inputs[0] : node->outputs[0]).rank;
}

static bool has_valid_axes(const Rewrite *rewrite, const Node *node)
{
    int64_t axes[LIMIT_RANK];
    int count = onnx_axes(rewrite, node, axes);
    for (int i = 0; i < count; i++)
        if (onnx_axis(axes[i], working_rank(rewrite, node)) < 0)
            return false;
    return count > 0;
}

/* Runtimes fuse a quantized node with the DequantizeLinear just before it. */
static bool can_reorder(const Rewrite *rewrite, ValueId id, int least_rank, int rank)
{
    int own = rewrite_shape(rewrite, id).rank;
    return own >= least_rank && own <= rank &&
           (onnx_is_movable(rewrite, id) || rewrite_known(rewrite, id)->dtype == DTYPE_INT64) &&
           !node_is(rewrite_producer(rewrite, id), "DequantizeLinear");
}

bool works_in_any_order(const Rewrite *rewrite, const Node *node)
{
    if (!node->input_count || !node->output_count || node->op->function ||
        node->op->version != onnx_opset(rewrite) ||
        (node->flags & (NODE_KEEPS_FORM | NODE_HAS_REFERENCES)))
        return false;
    for (uint32_t i = 0; i < node->output_count; i++)
        if (!onnx_is_movable(rewrite, node->outputs[i]))
            return false;
    int rank = working_rank(rewrite, node);
    for (uint32_t i = 0; i < (reads_each_input(rewrite, node) ? node->input_count : 1); i++)
        if (!can_reorder(rewrite, node->inputs[i], node_is(node, "Concat") ? rank : 0, rank))
            return false;
    if (rank < 2 || elementwise_of(rewrite, node))
        return rank >= 2;
    if (node_is(node, "Gather") && rewrite_shape(rewrite, node_input(node, 1)).rank != 1)
        return false;
    if (onnx_can_rearrange(rewrite, node, "Concat|Split|Gather"))
        return onnx_axis(node_int(node, "axis", 0), rank) >= 0 &&
               node->attribute_count <= MOST_ATTRIBUTES;
    int64_t pads[2 * LIMIT_RANK];
    Slicing slicing;
    return onnx_pads(rewrite, node, pads) || onnx_slicing(rewrite, node, &slicing) ||
           (onnx_can_rearrange(rewrite, node, ONNX_REDUCTIONS) && has_valid_axes(rewrite, node));
}

double nominal_elements(const Rewrite *rewrite, ValueId id)
{
    Shape shape = rewrite_shape(rewrite, id);
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t size;
        count *= expr_as_const(rewrite->analysis->sym, shape.sizes[axis], &size) ? (double)size
                                                                                 : NOMINAL_SIZE;
    }
    return count;
}

bool follows_order(const Rewrite *rewrite, const Node *node, uint32_t index)
{
    ValueId id = node->inputs[index];
    if (!reads_each_input(rewrite, node))
        return !index;
    return nominal_elements(rewrite, id) != 1 ||
           (rewrite_shape(rewrite, id).rank == working_rank(rewrite, node) &&
            !rewrite_tensor(rewrite, id));
}

/* A reduction's axes in the new order. Gives what puts the axes that it leaves back in theirs. */
static Permutation reorder_reduction(const Rewrite *rewrite, const Node *node,
                                     const Permutation *back, int64_t *axes, int *count)
{
    bool is_reduced[LIMIT_RANK] = {0};
    *count = onnx_axes(rewrite, node, axes);
    for (int i = 0; i < *count; i++)
        is_reduced[axes[i] = back->axes[onnx_axis(axes[i], back->rank)]] = true;
    Permutation rest = {0};
    for (int axis = 0; axis < back->rank; axis++) {
        if (is_reduced[back->axes[axis]])
            continue;
        for (int lower = 0; lower < back->axes[axis]; lower++)
            rest.axes[rest.rank] += !is_reduced[lower];
        rest.rank++;
    }
    return rest;
}

Permutation order_after_reduction(const Rewrite *rewrite, const Node *node, const Permutation *back)
{
    int64_t axes[LIMIT_RANK];
    int count;
    return reorder_reduction(rewrite, node, back, axes, &count);
}

/* The first output, for the operators whose arguments list their axes. Else NO_VALUE. */
static ValueId add_with_lists(Rewrite *rewrite, const Node *node, ValueId data,
                              const Permutation *order)
{
    int rank = order->rank, count;
    int64_t old[2 * LIMIT_RANK], axes[2 * LIMIT_RANK];
    Slicing slicing;
    if (onnx_pads(rewrite, node, old)) {
        for (int i = 0; i < 2 * rank; i++)
            axes[i] = old[i / rank * rank + order->axes[i % rank]];
        return onnx_add_pad(rewrite, data, axes, node);
    }
    if (onnx_slicing(rewrite, node, &slicing)) {
        Slicing moved = {.rank = rank};
        for (int i = 0; i < rank; i++) {
            moved.starts[i] = slicing.starts[order->axes[i]];
            moved.ends[i] = slicing.ends[order->axes[i]];
            moved.steps[i] = slicing.steps[order->axes[i]];
        }
        return onnx_add_slice(rewrite, data, &moved);
    }
    if (!node_is(node, ONNX_REDUCTIONS))
        return NO_VALUE;
    Permutation back = permutation_inverse(order);
    Permutation rest = reorder_reduction(rewrite, node, &back, axes, &count);
    const char *name = arena_str(rewrite->arena, node->op->name).data;
    NodeDraft draft = onnx_with_axes(rewrite, name, data, axes, (size_t)count);
    Attribute attributes[2] = {int_attribute("keepdims", !drops_axes(node))};
    if (draft.attribute_count)
        attributes[1] = draft.attributes[0];
    draft.attributes = attributes;
    draft.attribute_count++;
    ValueId reduced = rewrite_add(rewrite, draft);
    return drops_axes(node) ? onnx_add_transpose(rewrite, reduced, &rest) : reduced;
}

void add_in_order(Rewrite *rewrite, const Node *node, const ValueId *inputs,
                  const Permutation *order, ValueId *outputs)
{
    outputs[0] = add_with_lists(rewrite, node, inputs[0], order);
    if (outputs[0] != NO_VALUE)
        return;
    NodeDraft draft = {
        node->op,          inputs, node->input_count, node->attributes, node->attribute_count,
        node->output_count};
    Attribute attributes[MOST_ATTRIBUTES + 1];
    if (node_is(node, "Concat|Split|Gather")) {
        int axis = onnx_axis(node_int(node, "axis", 0), order->rank);
        attributes[0] = int_attribute("axis", permutation_inverse(order).axes[axis]);
        draft.attributes = attributes;
        draft.attribute_count = 1;
        for (uint32_t i = 0; i < node->attribute_count; i++)
            if (!str_is(node->attributes[i].name, "axis"))
                attributes[draft.attribute_count++] = node->attributes[i];
    }
    Node *twin = rewrite_add_node(rewrite, draft);
    twin->name = node->name;
    memcpy(outputs, twin->outputs, node->output_count * sizeof *outputs);
}
