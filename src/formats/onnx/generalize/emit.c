#include "formats/onnx/generalize/emit.h"

#include "formats/onnx/passes/sizes.h"
#include "sym/facts.h"

#include <inttypes.h>

enum {
    MOST_NODES_FOR_SIZES = 200,
    FIRST_OPSET_WITH_EXPAND = 8,
    FIRST_OPSET_WITH_SLICE_INPUTS = 10,
};

typedef struct {
    Job *job;
    void (*visit)(const Emitter *emitter, void *user);
    void *user;
    ValueId first_new_value;
} Editing;

static void enter(Rewrite *rewrite, Block *block, void *user)
{
    (void)user;
    for (uint32_t i = 0; i < block->inputs.count; i++)
        sizes_offer_shape(rewrite, block->inputs.items[i]);
}

/* A size is offered when a node reads it, since only then has the node that makes it been mended.
 */
static void visit_node(Rewrite *rewrite, Node *node, void *user)
{
    const Editing *editing = user;
    if (node->output_count && node->outputs[0] >= editing->first_new_value)
        return;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] != NO_VALUE)
            sizes_offer_shape(rewrite, node->inputs[i]);
    editing->visit(&(Emitter){editing->job, rewrite, node}, editing->user);
}

void emit_sweep(Job *job, Rewrite *rewrite, void (*visit)(const Emitter *emitter, void *user),
                void *user)
{
    Editing editing = {job, visit, user, rewrite->first_new_value};
    rewrite_sweep(rewrite, (Sweep){visit_node, enter, .user = &editing, .keeps_unused = true});
}

bool emit_needs_opset(const Emitter *emitter, int64_t version)
{
    int64_t opset = onnx_opset(emitter->rewrite);
    if (opset < version)
        job_refuse(emitter->job, emitter->node,
                   "can follow a size only from operator set %" PRId64
                   " on, and the model has %" PRId64 "; onnx.version_converter can raise that",
                   version, opset);
    return opset >= version;
}

static ValueId build(const Emitter *emitter, const Expr *sizes, int count, int rank)
{
    Rewrite *rewrite = emitter->rewrite;
    Sym *sym = rewrite->analysis->sym;
    Expr length = expr_const(sym, count);
    Abstract draft = {ABSTRACT_TENSOR, DTYPE_INT64, .count = (uint32_t)count,
                      .shape = {rank, rank ? &length : NULL}, .contents = sizes};
    bool is_known = count <= MOST_ELEMENTS;
    for (int i = 0; i < count; i++)
        is_known &= sizes[i] != EXPR_UNKNOWN;
    ValueId id = !count ? onnx_add_ints(rewrite, NULL, 0, 1)
                 : is_known
                     ? sizes_build(rewrite, abstract_intern(&rewrite->analysis->pool, &draft),
                                   MOST_NODES_FOR_SIZES)
                     : NO_VALUE;
    if (id != NO_VALUE)
        return id;
    job_refuse(emitter->job, emitter->node, "needs the sizes %s, which cannot be computed there",
               job_shape_text(emitter->job, sym, (Shape){count, sizes}));
    return onnx_add_ints(rewrite, (int64_t[]){1}, 1, rank);
}

ValueId emit_sizes(const Emitter *emitter, const Expr *sizes, int count)
{
    return build(emitter, sizes, count, 1);
}

ValueId emit_size(const Emitter *emitter, Expr size)
{
    return build(emitter, &size, 1, 0);
}

ValueId emit_cast(const Emitter *emitter, ValueId id, DType dtype)
{
    if (rewrite_known(emitter->rewrite, id)->dtype == dtype)
        return id;
    return ONNX_ADD(emitter->rewrite, "Cast", INPUTS(id), ATTRIBUTES(int_attribute("to", dtype)));
}

static const Abstract *with_shape(Rewrite *rewrite, ValueId data, Shape shape)
{
    return abstract_tensor(&rewrite->analysis->pool, rewrite_known(rewrite, data)->dtype, shape);
}

typedef struct {
    Expr items[LIMIT_RANK + 1];
    bool copies, has_zero;
} Target;

/* If the node needs a size to be a multiple of something, its count of elements is what makes the
 * runtime check that. With a -1, a size that is no multiple could pass, and scatter the elements.
 * NULL asks about every Reshape: after such a one, inference finds no simple formula for a -1. */
static bool imposes_condition(const Rewrite *rewrite, const Node *node)
{
    const ConditionVec *checks = &rewrite->analysis->checks;
    for (uint32_t i = 0; i < checks->count; i++)
        if (node ? checks->items[i].node == node : node_is(checks->items[i].node, "Reshape"))
            return true;
    return false;
}

/* 0 copies a size of the input, and -1 stands for the one size that is left. A runtime cannot work
 * that one out if another is 0. */
static Target reshape_target(const Emitter *emitter, Shape from, Shape to)
{
    Rewrite *rewrite = emitter->rewrite;
    Sym *sym = rewrite->analysis->sym;
    Target target = {0};
    for (int axis = 0; axis < to.rank; axis++)
        target.has_zero |= to.sizes[axis] == EXPR_ZERO;
    int open = -1;
    for (int axis = 0; axis < to.rank; axis++) {
        Expr size = target.items[axis] = to.sizes[axis];
        if (target.has_zero || size_number(sym, size) >= 0)
            continue;
        if (axis < from.rank && sizes_are_equal(from.sizes[axis], size)) {
            target.items[axis] = EXPR_ZERO;
            target.copies = true;
        } else if (open < 0 || size == EXPR_UNKNOWN ||
                   (to.sizes[open] != EXPR_UNKNOWN &&
                    expr_weight(sym, size) >= expr_weight(sym, to.sizes[open]))) {
            open = axis;
        }
    }
    for (int axis = 0; axis < to.rank && open >= 0; axis++)
        if (axis != open && !sym_holds(sym, expr_gt(sym, to.sizes[axis], EXPR_ZERO)))
            open = -1;
    if (open >= 0 && (to.sizes[open] == EXPR_UNKNOWN || !imposes_condition(rewrite, NULL)))
        target.items[open] = expr_const(sym, -1);
    return target;
}

ValueId emit_reshape(const Emitter *emitter, ValueId data, Shape shape)
{
    Rewrite *rewrite = emitter->rewrite;
    Target target = reshape_target(emitter, rewrite_shape(rewrite, data), shape);
    ValueId sizes = emit_sizes(emitter, target.items, shape.rank);
    return rewrite_add_known(rewrite, (NodeDraft){onnx_op(rewrite, "Reshape"), INPUTS(data, sizes)},
                             with_shape(rewrite, data, shape));
}

/* An Expand keeps each size for which its target says 1. */
ValueId emit_expand(const Emitter *emitter, ValueId data, Shape shape)
{
    Rewrite *rewrite = emitter->rewrite;
    Shape from = rewrite_shape(rewrite, data);
    Expr target[LIMIT_RANK + 1];
    for (int axis = 0; axis < shape.rank; axis++) {
        int at = axis - shape.rank + from.rank;
        bool stays = at >= 0 && sizes_are_equal(from.sizes[at], shape.sizes[axis]);
        target[axis] = stays ? EXPR_ONE : shape.sizes[axis];
    }
    emit_needs_opset(emitter, FIRST_OPSET_WITH_EXPAND);
    ValueId sizes = emit_sizes(emitter, target, shape.rank);
    return rewrite_add_known(rewrite, (NodeDraft){onnx_op(rewrite, "Expand"), INPUTS(data, sizes)},
                             with_shape(rewrite, data, shape));
}

ValueId emit_slice(const Emitter *emitter, ValueId data, int axis, Expr start, Expr end)
{
    Rewrite *rewrite = emitter->rewrite;
    int64_t first, last, axes = axis;
    if (onnx_opset(rewrite) < FIRST_OPSET_WITH_SLICE_INPUTS &&
        expr_as_const(rewrite->analysis->sym, start, &first) &&
        expr_as_const(rewrite->analysis->sym, end, &last))
        return ONNX_ADD(rewrite, "Slice", INPUTS(data),
                        ATTRIBUTES(ints_attribute(rewrite->arena, "starts", &first, 1),
                                   ints_attribute(rewrite->arena, "ends", &last, 1),
                                   ints_attribute(rewrite->arena, "axes", &axes, 1)));
    emit_needs_opset(emitter, FIRST_OPSET_WITH_SLICE_INPUTS);
    ValueId starts = emit_sizes(emitter, &start, 1);
    ValueId ends = emit_sizes(emitter, &end, 1);
    return ONNX_ADD(rewrite, "Slice",
                    INPUTS(data, starts, ends, onnx_add_ints(rewrite, &axes, 1, 1)));
}

static bool target_gives(const Rewrite *rewrite, const Node *node, Shape shape)
{
    const Abstract *target = rewrite_known(rewrite, node_input(node, 1));
    Shape from = rewrite_shape(rewrite, node->inputs[0]);
    if (!target->contents || (int)target->count != shape.rank)
        return false;
    for (int axis = 0; axis < shape.rank; axis++) {
        Expr size = target->contents[axis];
        if (size == EXPR_ZERO && !node_int(node, "allowzero", 0) && axis < from.rank)
            size = from.sizes[axis];
        bool is_open = size == expr_const(rewrite->analysis->sym, -1);
        if (is_open ? imposes_condition(rewrite, node) : !sizes_are_equal(size, shape.sizes[axis]))
            return false;
    }
    return true;
}

/* A Squeeze without axes would also take an axis that is 1 only in some runs. */
static bool already_gives(Rewrite *rewrite, const Node *node, Shape shape)
{
    if (node_is(node, "Reshape"))
        return target_gives(rewrite, node, shape);
    const Abstract *output;
    if ((node_is(node, "Squeeze") && !node_list(rewrite, node, "axes", 1).count) ||
        !analysis_infer_node(rewrite->analysis, node, &output) || output->shape.rank != shape.rank)
        return false;
    for (int axis = 0; axis < shape.rank; axis++)
        if (!sizes_are_equal(output->shape.sizes[axis], shape.sizes[axis]))
            return false;
    return true;
}

void change_reshape(const Emitter *emitter, ValueId data, Shape shape)
{
    Rewrite *rewrite = emitter->rewrite;
    Node *node = emitter->node;
    if (data == node->inputs[0] && already_gives(rewrite, node, shape))
        return;
    Target target = reshape_target(emitter, rewrite_shape(rewrite, data), shape);
    bool allows_zero = !target.copies && node_int(node, "allowzero", 0);
    if (target.has_zero && !allows_zero)
        job_refuse(emitter->job, node, "reshapes an empty tensor");
    job_note_change(emitter->job, node, "now gives %s",
                    job_shape_text(emitter->job, rewrite->analysis->sym, shape));
    ValueId sizes = emit_sizes(emitter, target.items, shape.rank);
    ONNX_CHANGE(rewrite, node, "Reshape", INPUTS(data, sizes));
    for (int axis = 0; allows_zero && axis < shape.rank; axis++)
        allows_zero = target.items[axis] != expr_const(rewrite->analysis->sym, -1);
    if (allows_zero)
        rewrite_set_attribute(rewrite, node, int_attribute("allowzero", 1));
}

static void change_attribute(const Emitter *emitter, const char *name, const Expr *items, int count)
{
    Rewrite *rewrite = emitter->rewrite;
    int64_t *numbers = NEW_ARRAY(rewrite->arena, int64_t, (size_t)count);
    for (int i = 0; i < count; i++)
        if (!expr_as_const(rewrite->analysis->sym, items[i], &numbers[i]))
            job_refuse(emitter->job, emitter->node,
                       "has its %s in an attribute, which cannot follow a size; "
                       "onnx.version_converter can raise the model's operator set",
                       name);
    rewrite_set_attribute(rewrite, emitter->node,
                          ints_attribute(rewrite->arena, name, numbers, (size_t)count));
}

void change_list(const Emitter *emitter, const char *name, size_t input, const Expr *items,
                 int count)
{
    Rewrite *rewrite = emitter->rewrite;
    Node *node = emitter->node;
    job_note_change(emitter->job, node, "now has the %s %s", name,
                    job_shape_text(emitter->job, rewrite->analysis->sym, (Shape){count, items}));
    if (node_input(node, input) == NO_VALUE) {
        change_attribute(emitter, name, items, count);
        return;
    }
    /* The lists of a Slice may be int32, which has a smaller "no end". */
    const Abstract *old = rewrite_known(rewrite, node->inputs[input]);
    Expr *fitted = arena_copy(rewrite->arena, items, (size_t)count * sizeof *items);
    for (int i = 0; old->dtype == DTYPE_INT32 && i < count; i++)
        if (size_number(rewrite->analysis->sym, items[i]) > INT32_MAX)
            fitted[i] = expr_const(rewrite->analysis->sym, INT32_MAX);
    ValueId list = build(emitter, fitted, count, old->shape.rank != 0);
    rewrite_set_input(rewrite, node, input, emit_cast(emitter, list, old->dtype));
}

Expr *list_items(const Emitter *emitter, const char *name, size_t input, int *count)
{
    Rewrite *rewrite = emitter->rewrite;
    IntList numbers = node_list(rewrite, emitter->node, name, SIZE_MAX);
    const Abstract *old = rewrite_known(rewrite, node_input(emitter->node, input));
    *count = old->contents ? (int)old->count : numbers.count > 0 ? numbers.count : 0;
    if (!*count)
        job_refuse(emitter->job, emitter->node, "has %s that cannot be derived", name);
    Expr *items = NEW_ARRAY(rewrite->arena, Expr, (size_t)*count);
    for (int i = 0; i < *count; i++)
        items[i] =
            old->contents ? old->contents[i] : expr_const(rewrite->analysis->sym, numbers.items[i]);
    return items;
}

void change_element(const Emitter *emitter, const char *name, size_t input, int element, Expr value)
{
    int count;
    Expr *items = list_items(emitter, name, input, &count);
    if (element < 0 || element >= count || items[element] == value)
        return;
    items[element] = value;
    change_list(emitter, name, input, items, count);
}

void redirect_output(Rewrite *rewrite, uint32_t position, ValueId id)
{
    Block *graph = rewrite->model->graph;
    Value *old = model_value(rewrite->model, graph->outputs.items[position]);
    Value *heir = model_value(rewrite->model, id);
    heir->name = old->name;
    heir->declared = old->declared;
    old->name = STR("");
    old->declared = NULL;
    rewrite_set_use(rewrite, &rewrite->blocks.items[graph->id].output_uses[position], id);
}
