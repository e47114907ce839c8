/* Gives Reshape and Expand constant targets, and merges chains of reshapes. */
#include "formats/onnx/passes/structure.h"
#include "passes/contents.h"
#include "sym/facts.h"

enum { FIRST_OPSET_WITH_TARGET_INPUT = 5 };

static bool has_size(Shape shape, int axis, Expr size)
{
    return axis >= 0 && axis < shape.rank && sizes_are_equal(shape.sizes[axis], size);
}

static bool is_never_zero(const Rewrite *rewrite, Expr size)
{
    Sym *sym = rewrite->analysis->sym;
    return size != EXPR_UNKNOWN && sym_holds(sym, expr_ne(sym, size, EXPR_ZERO));
}

static bool is_reshape(const Node *node)
{
    return node_is(node, ONNX_RESHAPES) && node->input_count && node->output_count == 1;
}

/* An element of a Reshape's present target, or EXPR_UNKNOWN. */
static Expr target_at(const Rewrite *rewrite, const Node *node, int axis)
{
    if (!node_is(node, "Reshape") || node->input_count != 2)
        return EXPR_UNKNOWN;
    const Abstract *target = rewrite_known(rewrite, node->inputs[1]);
    return target->contents && (uint32_t)axis < target->count ? target->contents[axis]
                                                              : EXPR_UNKNOWN;
}

static bool allows_zero(const Node *node)
{
    return node_int(node, "allowzero", 0) == 1;
}

/* A runtime cannot solve for -1 beside a size of 0, so a new one needs the others to be nonzero. */
static bool can_infer_axis(const Rewrite *rewrite, const Node *node, Shape to, int inferred)
{
    if (target_at(rewrite, node, inferred) == EXPR_SMALL(-1) && !allows_zero(node))
        return true;
    for (int axis = 0; axis < to.rank; axis++)
        if (axis != inferred && !is_never_zero(rewrite, to.sizes[axis]))
            return false;
    return true;
}

/* NO_VALUE if there is none. `node` may be NULL. */
static ValueId constant_target(Rewrite *rewrite, const Node *node, Shape from, Shape to)
{
    int64_t target[LIMIT_RANK];
    int inferred = -1;
    for (int axis = 0; axis < to.rank; axis++) {
        if (expr_as_const(rewrite->analysis->sym, to.sizes[axis], &target[axis]) &&
            target[axis] > 0)
            continue;
        target[axis] = has_size(from, axis, to.sizes[axis]) ? 0 : -1;
        if (target[axis] == -1 && inferred >= 0)
            return NO_VALUE;
        if (target[axis] == -1)
            inferred = axis;
    }
    if (inferred >= 0 && !can_infer_axis(rewrite, node, to, inferred))
        return NO_VALUE;
    return onnx_add_ints(rewrite, target, (size_t)to.rank, 1);
}

static bool use_constant_target(Rewrite *rewrite, Node *node, ValueId data)
{
    ValueId target = constant_target(rewrite, node, rewrite_shape(rewrite, data),
                                     rewrite_shape(rewrite, node->outputs[0]));
    if (target != NO_VALUE)
        ONNX_CHANGE(rewrite, node, "Reshape", INPUTS(data, target));
    return target != NO_VALUE;
}

/* If `longer` is `shorter` with axes of size 1 put in: which they are, and how many. Else 0. */
static size_t find_inserted_ones(Shape shorter, Shape longer, int64_t *axes)
{
    size_t count = 0;
    int matched = 0;
    for (int axis = 0; axis < longer.rank; axis++) {
        if (has_size(shorter, matched, longer.sizes[axis]))
            matched++;
        else if (longer.sizes[axis] == EXPR_ONE)
            axes[count++] = axis;
        else
            return 0;
    }
    return matched == shorter.rank ? count : 0;
}

/* An Unsqueeze or a Squeeze, if one will do. Else the draft has no operator. */
static NodeDraft with_axes(Rewrite *rewrite, ValueId data, Shape to)
{
    Shape from = rewrite_shape(rewrite, data);
    bool grows = from.rank < to.rank;
    int64_t axes[LIMIT_RANK];
    size_t count = grows ? find_inserted_ones(from, to, axes) : find_inserted_ones(to, from, axes);
    return count && shape_has_rank(from)
               ? onnx_with_axes(rewrite, grows ? "Unsqueeze" : "Squeeze", data, axes, count)
               : (NodeDraft){0};
}

static bool use_axes(Rewrite *rewrite, Node *node, ValueId data)
{
    NodeDraft draft = with_axes(rewrite, data, rewrite_shape(rewrite, node->outputs[0]));
    if (draft.op)
        rewrite_change(rewrite, node, draft);
    return draft.op;
}

/* Whether the target means the same for other data: a 0 in it would copy another size. */
static bool fits_target(const Rewrite *rewrite, const Node *node, Shape from)
{
    if (!node_is(node, "Reshape") || node->input_count != 2)
        return false;
    Shape to = rewrite_shape(rewrite, node->outputs[0]);
    for (int axis = 0; !allows_zero(node) && axis < to.rank; axis++) {
        Expr size = target_at(rewrite, node, axis);
        bool copies_right =
            (size == EXPR_ZERO || size == to.sizes[axis]) && has_size(from, axis, to.sizes[axis]);
        if (!copies_right && !is_never_zero(rewrite, size))
            return false;
    }
    return true;
}

ValueId onnx_add_reshape(Rewrite *rewrite, ValueId data, Shape shape, const Node *like)
{
    const Abstract *known = rewrite_known(rewrite, data);
    Shape from = rewrite_shape(rewrite, data);
    bool is_same = from.rank == shape.rank;
    for (int axis = 0; axis < shape.rank; axis++)
        is_same &= has_size(from, axis, shape.sizes[axis]);
    if (is_same)
        return data;
    const Abstract *result = abstract_tensor(&rewrite->analysis->pool, known->dtype, shape);
    NodeDraft draft = with_axes(rewrite, data, shape);
    if (draft.op)
        return rewrite_add_known(rewrite, draft, result);
    ValueId inputs[] = {data, constant_target(rewrite, like, from, shape)};
    draft = (NodeDraft){onnx_op(rewrite, "Reshape"), inputs, .input_count = 2};
    if (inputs[1] == NO_VALUE) {
        if (!fits_target(rewrite, like, from))
            return NO_VALUE;
        inputs[1] = like->inputs[1];
        draft.attributes = like->attributes;
        draft.attribute_count = like->attribute_count;
    }
    return rewrite_add_known(rewrite, draft, result);
}

/* Reading its shape does not count: that can mostly be read elsewhere. */
static bool has_other_reader(const Rewrite *rewrite, ValueId id, const Node *reader)
{
    for (const Use *use = rewrite_first_use(rewrite, id); use; use = use->next)
        if (use->node != reader && !node_is(use->node, "Shape"))
            return true;
    return false;
}

static bool merge_chain(Rewrite *rewrite, Node *node)
{
    const Node *previous = model_value(rewrite->model, node->inputs[0])->producer;
    if (!is_reshape(previous) || (previous->flags & NODE_KEEPS_FORM))
        return false;
    ValueId data = previous->inputs[0];
    if (rewrite_same_shape(rewrite, data, node->outputs[0])) {
        rewrite_replace(rewrite, node->outputs[0], data);
        return true;
    }
    if (has_other_reader(rewrite, node->inputs[0], node))
        return false;
    if (!node_is(node, "Reshape") && use_axes(rewrite, node, data))
        return true;
    if (use_constant_target(rewrite, node, data) || use_axes(rewrite, node, data))
        return true;
    if (!fits_target(rewrite, node, rewrite_shape(rewrite, data)))
        return false;
    rewrite_set_input(rewrite, node, 0, data);
    return true;
}

/* A 1 in the target stands for whatever size the input has. */
static void simplify_expand(Rewrite *rewrite, Node *node)
{
    Shape from = rewrite_shape(rewrite, node->inputs[0]);
    Shape to = rewrite_shape(rewrite, node->outputs[0]);
    int64_t target[LIMIT_RANK];
    for (int axis = 0; axis < to.rank; axis++) {
        if (shape_has_rank(from) && has_size(from, axis - (to.rank - from.rank), to.sizes[axis]))
            target[axis] = 1;
        else if (!expr_as_const(rewrite->analysis->sym, to.sizes[axis], &target[axis]))
            return;
    }
    rewrite_set_input(rewrite, node, 1, onnx_add_ints(rewrite, target, (size_t)to.rank, 1));
}

void onnx_simplify_reshape(Rewrite *rewrite, Node *node)
{
    if (node->op->version != onnx_opset(rewrite) || node->output_count != 1 ||
        onnx_opset(rewrite) < FIRST_OPSET_WITH_TARGET_INPUT)
        return;
    const Abstract *result = rewrite_known(rewrite, node->outputs[0]);
    bool is_size = result->contents && result->shape.rank <= 1;
    if (result->kind != ABSTRACT_TENSOR || !shape_has_rank(result->shape) ||
        result->shape.rank > LIMIT_RANK || is_size ||
        (is_reshape(node) && merge_chain(rewrite, node)))
        return;
    if (node->input_count != 2 || !node_is(node, "Expand|Reshape") ||
        contents_of(rewrite, rewrite_known(rewrite, node->inputs[1])) == CONTENTS_CONSTANT)
        return;
    if (node_is(node, "Expand"))
        simplify_expand(rewrite, node);
    else if (!use_constant_target(rewrite, node, node->inputs[0]))
        use_axes(rewrite, node, node->inputs[0]);
}
