/* Removes nodes that only broadcast a value, where a later node would broadcast it anyway.
 *
 * The elementwise nodes in between then work on smaller tensors. A mask that is expanded, cast and
 * inverted before it is added to attention's scores is the usual case. */
#include "formats/onnx/simplify/simplifier.h"
#include "infer/rule/rule.h"

enum {
    FIRST_OPSET_THAT_ALWAYS_BROADCASTS = 8,
    MOST_SHRUNK_VALUES = 12,
    MOST_TRIAL_STEPS = 1024,
    MOST_TRIAL_RANK = 8,
};

typedef struct {
    ValueId id;
    int rank;
    Expr sizes[MOST_TRIAL_RANK];
} Shrunk;

/* What would happen if one input of `reader` were `source`. */
typedef struct {
    const Rewrite *rewrite;
    const Node *reader;
    uint32_t index;
    ValueId source;
    Shrunk shrunk[MOST_SHRUNK_VALUES];
    size_t shrunk_count;
    int steps;
} Trial;

/* The size of an axis that is counted from the back, from 1. A missing axis broadcasts like a 1. */
static Expr size_from_back(Shape shape, int place)
{
    return place <= shape.rank ? shape.sizes[shape.rank - place] : EXPR_ONE;
}

static Shape trial_shape(const Trial *trial, ValueId id)
{
    for (size_t i = 0; i < trial->shrunk_count; i++)
        if (trial->shrunk[i].id == id)
            return (Shape){trial->shrunk[i].rank, trial->shrunk[i].sizes};
    return rewrite_shape(trial->rewrite, id);
}

static Shape operand_shape(const Trial *trial, const Node *node, uint32_t index)
{
    bool is_replaced = node == trial->reader && index == trial->index;
    return trial_shape(trial, is_replaced ? trial->source : node->inputs[index]);
}

static bool broadcasts_its_inputs(const Rewrite *rewrite, const Node *node)
{
    if (!node || node->op->domain.size || node->output_count != 1 ||
        (node->flags & NODE_KEEPS_FORM) || node_is(node, "PRelu") ||
        is_normalized_sum(rewrite, node))
        return false;
    OpProperties properties = analysis_rule(rewrite->analysis, node)->properties;
    return node_is(node, "MatMul") ||
           (properties.purity == PURITY_PURE &&
            (properties.elementwise == ELEMENTWISE_BROADCAST ||
             (properties.elementwise == ELEMENTWISE_FIRST && node->input_count == 1)));
}

/* Each axis keeps its size if some operand still has it, and becomes 1 if all have 1. A MatMul
 * broadcasts only the axes before its last two. False if that is not certain. */
static bool shrink_output(const Trial *trial, const Node *node, Shrunk *result)
{
    Shape old = rewrite_shape(trial->rewrite, node->outputs[0]);
    int fixed = node_is(node, "MatMul") ? 2 : 0;
    *result = (Shrunk){.id = node->outputs[0]};
    for (uint32_t i = 0; i < node->input_count; i++) {
        Shape operand = operand_shape(trial, node, i);
        Shape before = rewrite_shape(trial->rewrite, node->inputs[i]);
        if (operand.rank < fixed || operand.rank > old.rank || old.rank > MOST_TRIAL_RANK)
            return false;
        for (int place = 1; place <= fixed; place++)
            if (!sizes_are_equal(size_from_back(operand, place), size_from_back(before, place)))
                return false;
        result->rank = operand.rank > result->rank ? operand.rank : result->rank;
    }
    for (int place = 1; place <= result->rank; place++) {
        Expr size = size_from_back(old, place);
        bool is_kept = place <= fixed;
        bool is_untouched = true;
        bool is_one = true;
        for (uint32_t i = 0; i < node->input_count; i++) {
            Expr operand = size_from_back(operand_shape(trial, node, i), place);
            Expr before = size_from_back(rewrite_shape(trial->rewrite, node->inputs[i]), place);
            is_kept |= sizes_are_equal(operand, size);
            is_untouched &= sizes_are_equal(operand, before);
            is_one &= operand == EXPR_ONE;
        }
        if (!is_kept && !is_untouched && !is_one)
            return false;
        result->sizes[result->rank - place] = is_kept || is_untouched ? size : EXPR_ONE;
    }
    return true;
}

/* Follows a change of the node's inputs for as long as it changes shapes. */
static bool try_node(Trial *trial, const Node *node)
{
    Shrunk result;
    if (trial->steps++ == MOST_TRIAL_STEPS || !broadcasts_its_inputs(trial->rewrite, node) ||
        !shrink_output(trial, node, &result))
        return false;
    Shape current = trial_shape(trial, result.id);
    if (current.rank == result.rank &&
        (!result.rank ||
         memcmp(current.sizes, result.sizes, (size_t)result.rank * sizeof(Expr)) == 0))
        return true;
    size_t place = 0;
    while (place < trial->shrunk_count && trial->shrunk[place].id != result.id)
        place++;
    if (place == MOST_SHRUNK_VALUES || node_is(node, "MatMul"))
        return false;
    trial->shrunk[place] = result;
    trial->shrunk_count += place == trial->shrunk_count;
    for (const Use *use = rewrite_first_use(trial->rewrite, result.id); use; use = use->next)
        if (!try_node(trial, use->node))
            return false;
    return true;
}

static void bypass(Rewrite *rewrite, const Use *use, ValueId source)
{
    Trial trial = {rewrite, use->node, use->index, .source = source};
    if (!try_node(&trial, use->node))
        return;
    for (size_t i = 0; i < trial.shrunk_count; i++) {
        ValueId id = trial.shrunk[i].id;
        rewrite_set_known(rewrite, id,
                          abstract_tensor(&rewrite->analysis->pool, dtype_of(rewrite, id),
                                          trial_shape(&trial, id)));
        model_value(rewrite->model, id)->declared = NULL;
    }
    rewrite_set_input(rewrite, use->node, use->index, source);
}

/* Whether each axis of `from` has the size of that of `to`, or has 1 and `may_repeat`. */
static bool is_broadcast_of(Shape from, Shape to, bool may_repeat)
{
    for (int place = 1; place <= to.rank; place++) {
        Expr size = size_from_back(from, place);
        if (!sizes_are_equal(size, size_from_back(to, place)) && !(may_repeat && size == EXPR_ONE))
            return false;
    }
    return shape_has_rank(from) && from.rank <= to.rank;
}

/* Whether each element is known to be this number. */
static bool is_everywhere(const Rewrite *rewrite, ValueId id, double number)
{
    const Node *node = rewrite_producer(rewrite, id);
    int64_t least;
    int64_t limit;
    if (number == 1 && node_is(node, "GreaterOrEqual"))
        return expr_as_const(rewrite->analysis->sym,
                             rewrite_known(rewrite, node_input(node, 0))->least, &least) &&
               rewrite_ints(rewrite, node_input(node, 1), &limit, 1) == 1 && least >= limit;
    if (node_is(node, "ConstantOfShape"))
        return tensor_is_all(evaluator_of(rewrite), fill_of(rewrite, node), number);
    return tensor_is_all(evaluator_of(rewrite), weight_of(rewrite, id), number);
}

/* The input whose elements the node only repeats, or NO_VALUE. */
static ValueId broadcast_input(const Rewrite *rewrite, const Node *node)
{
    ValueId first = node_input(node, 0);
    if (node_is(node, "Expand"))
        return first;
    if (node_is(node, "Tile|Unsqueeze|Reshape"))
        return is_broadcast_of(rewrite_shape(rewrite, first),
                               rewrite_shape(rewrite, node->outputs[0]), node_is(node, "Tile"))
                   ? first
                   : NO_VALUE;
    if (node_is(node, "Where"))
        return is_everywhere(rewrite, first, 1)   ? node_input(node, 1)
               : is_everywhere(rewrite, first, 0) ? node_input(node, 2)
                                                  : NO_VALUE;
    for (size_t i = 0; node_is(node, "And|Mul|Or|Add") && node->input_count == 2 && i < 2; i++) {
        /* With a weight of the same shape, remove_neutral knows when a runtime needs the node. */
        ValueId other = node->inputs[1 - i];
        if (!(weight_of(rewrite, node->inputs[i]) &&
              rewrite_same_shape(rewrite, other, node->outputs[0])) &&
            is_everywhere(rewrite, node->inputs[i], node_is(node, "And|Mul")))
            return other;
    }
    return NO_VALUE;
}

void remove_broadcast(Rewrite *rewrite, Node *node)
{
    if (node->output_count != 1 || onnx_opset(rewrite) < FIRST_OPSET_THAT_ALWAYS_BROADCASTS)
        return;
    ValueId source = broadcast_input(rewrite, node);
    if (source == NO_VALUE || node_is(rewrite_producer(rewrite, source), "DequantizeLinear"))
        return;
    if (rewrite_same_shape(rewrite, source, node->outputs[0])) {
        rewrite_replace(rewrite, node->outputs[0], source);
        return;
    }
    for (const Use *use = rewrite_first_use(rewrite, node->outputs[0]), *next; use; use = next) {
        next = use->next;
        if (use->node)
            bypass(rewrite, use, source);
    }
}
