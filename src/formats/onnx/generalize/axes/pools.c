/* Finds the pooling kernels that an export computed from a free size. */
#include "formats/onnx/generalize/axes/follow.h"

#include <inttypes.h>

/* Adaptive pooling is to few positions. With more, a kernel is taken as it stands. */
enum { MOST_ADAPTIVE_POSITIONS = 8 };

static bool has_padding(const Node *node)
{
    const Literal *pads = node_attribute(node, "pads", LITERAL_INTS);
    for (uint32_t i = 0; pads && i < pads->count; i++)
        if (pads->integers[i])
            return true;
    return str_starts_with(node_string(node, "auto_pad", ""), STR("SAME"));
}

static bool precedes_a_convolution(const Node *node)
{
    while (node && !node_is(node, "Conv"))
        node = node->place->next;
    return node;
}

/* An export turns adaptive pooling into a kernel that is the size, or a fraction of it. Halving is
 * ordinary, except where the last average of a model halves down to a small square. */
bool follow_pool(Follower *follower, Rule *rule)
{
    const Node *node = rule->node;
    Shape shape = rule_shape(rule, 0);
    IntList kernel = node_list(follower->example, node, "kernel_shape", SIZE_MAX);
    IntList strides = node_list(follower->example, node, "strides", SIZE_MAX);
    if (kernel.count != shape.rank - 2 || has_padding(node))
        return false;
    Expr *sizes = arena_copy(rule->scratch, shape.sizes, (size_t)shape.rank * sizeof *sizes);
    bool tiles = true, is_square = true, is_uneven = false;
    int doubted = -1, halved = -1;
    for (int i = 0; i < kernel.count; i++) {
        int64_t length = example_size(follower, node->inputs[0], i + 2);
        int64_t positions = example_size(follower, node->outputs[0], i + 2);
        int64_t stride = i < strides.count ? strides.items[i] : 1;
        bool is_fraction = positions > 0 && stride == length / positions &&
                           kernel.items[i] == length - (positions - 1) * stride;
        if (!is_fraction && kernel.items[i] != length)
            return false;
        tiles &= kernel.items[i] * positions == length;
        is_square &= positions == example_size(follower, node->outputs[0], 2);
        is_uneven |= kernel.items[i] != kernel.items[0];
        sizes[i + 2] = expr_const(rule->sym, positions);
        if (!is_free(follower, rule->sym, shape.sizes[i + 2]) ||
            positions > MOST_ADAPTIVE_POSITIONS)
            continue;
        bool is_usual = kernel.items[i] == 2 || (kernel.items[i] == 3 && stride == 2);
        *(positions > 1 && is_usual ? &halved : &doubted) = i;
    }
    if (doubted < 0 &&
        (is_uneven || (is_square && node_is(node, "AveragePool") && !precedes_a_convolution(node))))
        doubted = halved;
    if (doubted < 0)
        return false;
    bool can_follow = tiles && node->output_count == 1 && !node_is(node, "LpPool");
    Str finding = arena_format(follower->arena, "has a kernel of %" PRId64 ", which is %s %s",
                               kernel.items[doubted],
                               sizes[doubted + 2] == EXPR_ONE ? "all of" : "a fraction of",
                               size_text(follower, rule->sym, shape.sizes[doubted + 2]));
    Str following =
        arena_format(follower->arena, "always pool to %s",
                     job_shape_text(follower->job, rule->sym, (Shape){kernel.count, sizes + 2}));
    if (job_ask(follower->job, node, finding, "keep the kernel",
                can_follow ? following.data : NULL) == DECISION_KEEP ||
        !can_follow)
        return false;
    for (int axis = 2; axis < shape.rank; axis++)
        rule_require(
            rule,
            expr_eq(rule->sym, expr_mod(rule->sym, shape.sizes[axis], sizes[axis]), EXPR_ZERO),
            "it is pooled in equal parts");
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), (Shape){shape.rank, sizes});
    add_edit(follower, node, (Edit){.kind = EDIT_POOL});
    return true;
}
