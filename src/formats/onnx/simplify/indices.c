/* Gathers and scatters whose indices only count up, and a Resize that changes nothing. */
#include "formats/onnx/simplify/simplifier.h"

enum { MOST_STEPS = 8, MOST_COORDINATES = 8, MOST_CONSTANT_INDICES = 1 << 16 };

/* A tensor in which each element is its own place along one axis. */
typedef struct {
    int axis;
    ValueId length; /* The scalar that holds the size of that axis. */
} Counting;

static bool is_number(const Rewrite *rewrite, ValueId id, int64_t wanted)
{
    int64_t value;
    return rewrite_ints(rewrite, id, &value, 1) == 1 && value == wanted;
}

/* Where an axis lies once axes of size 1 have been added or removed, or -1. */
static int axis_after_reshape(Shape from, int axis, Shape to)
{
    int found = -1;
    int next = 0;
    for (int i = 0; i < to.rank; i++) {
        if (to.sizes[i] == EXPR_ONE)
            continue;
        while (next < from.rank && from.sizes[next] == EXPR_ONE)
            next++;
        if (next == from.rank || !sizes_are_equal(from.sizes[next], to.sizes[i]))
            return -1;
        found = next++ == axis ? i : found;
    }
    while (next < from.rank && from.sizes[next] == EXPR_ONE)
        next++;
    return next == from.rank ? found : -1;
}

/* Follows a Range through the nodes that PyTorch's exporters put around it. `axis` is -1 if not. */
static Counting counting_of(const Rewrite *rewrite, ValueId id, int steps)
{
    const Node *node = rewrite_producer(rewrite, id);
    Shape shape = rewrite_shape(rewrite, id);
    Counting none = {-1, NO_VALUE};
    if (!steps || !node_is(node, "Range|Expand|Unsqueeze|Reshape") || shape.rank < 1)
        return none;
    if (node_is(node, "Range")) {
        const Abstract *limit = rewrite_known(rewrite, node_input(node, 1));
        return limit->dtype == DTYPE_INT64 && !limit->shape.rank && limit->contents &&
                       sizes_are_equal(limit->contents[0], shape.sizes[0]) &&
                       is_number(rewrite, node->inputs[0], 0) &&
                       is_number(rewrite, node_input(node, 2), 1)
                   ? (Counting){0, node->inputs[1]}
                   : none;
    }
    Counting inner = counting_of(rewrite, node_input(node, 0), steps - 1);
    if (inner.axis < 0)
        return none;
    Shape from = rewrite_shape(rewrite, node->inputs[0]);
    int axis = node_is(node, "Expand") ? inner.axis + shape.rank - from.rank
                                       : axis_after_reshape(from, inner.axis, shape);
    return axis >= 0 && sizes_are_equal(shape.sizes[axis], from.sizes[inner.axis])
               ? (Counting){axis, inner.length}
               : none;
}

/* Reads indices that list the places of a box at the origin, in order. Returns the box's rank, or
 * 0. */
static size_t read_grid(const Rewrite *rewrite, ValueId indices, Counting *coordinates)
{
    const Node *concat = rewrite_producer(rewrite, indices);
    Shape shape = rewrite_shape(rewrite, indices);
    int last = shape.rank - 1;
    int64_t count = fixed_size(rewrite, indices, -1);
    int64_t axis = node_is(concat, "Concat") ? node_int(concat, "axis", 0) : last;
    const ValueId *parts = node_is(concat, "Concat") ? concat->inputs : &indices;
    if (count < 1 || count > MOST_COORDINATES || (axis != -1 && axis != last) ||
        count != (node_is(concat, "Concat") ? concat->input_count : 1))
        return 0;
    int next = 0;
    for (int64_t i = 0; i <= count; i++) {
        if (i < count)
            coordinates[i] = counting_of(rewrite, parts[i], MOST_STEPS);
        int end = i < count ? coordinates[i].axis : last;
        if (end < next || (i < count && fixed_size(rewrite, parts[i], -1) != 1))
            return 0;
        for (; next < end; next++)
            if (shape.sizes[next] != EXPR_ONE)
                return 0;
        next++;
    }
    return (size_t)count;
}

static bool covers_axis(const Rewrite *rewrite, ValueId data, int axis, Counting coordinate)
{
    Shape shape = rewrite_shape(rewrite, data);
    return axis < shape.rank &&
           sizes_are_equal(shape.sizes[axis],
                           rewrite_known(rewrite, coordinate.length)->contents[0]);
}

/* The Gather fails if the box is larger than the data, so a Slice may do as it likes then. */
static void slice_grid(Rewrite *rewrite, Node *node)
{
    Counting coordinates[MOST_COORDINATES];
    size_t count = read_grid(rewrite, node->inputs[1], coordinates);
    if (!count)
        return;
    ValueId box = node->inputs[0];
    ValueId ends[MOST_COORDINATES];
    int64_t axes[LIMIT_RANK];
    size_t cut = 0;
    for (size_t i = 0; i < count; i++) {
        if (covers_axis(rewrite, box, (int)i, coordinates[i]))
            continue;
        ends[cut] =
            onnx_add_with_axes(rewrite, "Unsqueeze", coordinates[i].length, &(int64_t){0}, 1);
        axes[cut++] = (int64_t)i;
    }
    if (cut) {
        ValueId end =
            cut > 1 ? ONNX_ADD(rewrite, "Concat", ends, cut, ATTRIBUTES(int_attribute("axis", 0)))
                    : ends[0];
        box = ONNX_ADD(rewrite, "Slice",
                       INPUTS(box, onnx_add_ints(rewrite, (int64_t[MOST_COORDINATES]){0}, cut, 1),
                              end, onnx_add_ints(rewrite, axes, cut, 1)));
    }
    size_t added = 0;
    for (int axis = 0, next = 0; axis < rewrite_shape(rewrite, node->inputs[1]).rank - 1; axis++) {
        if ((size_t)next < count && coordinates[next].axis == axis)
            next++;
        else
            axes[added++] = axis;
    }
    rewrite_replace(rewrite, node->outputs[0],
                    added ? onnx_add_with_axes(rewrite, "Unsqueeze", box, axes, added) : box);
}

/* Whether constant indices name each place of `depth` axes of the data once, in order. */
static bool lists_every_place(Rewrite *rewrite, const Node *node, int first_axis, int64_t depth)
{
    const Tensor *tensor = weight_of(rewrite, node->inputs[1]);
    int64_t sizes[MOST_COORDINATES];
    if (!tensor || depth < 1 || depth > MOST_COORDINATES ||
        tensor_count(tensor) > MOST_CONSTANT_INDICES)
        return false;
    for (int i = 0; i < depth; i++) {
        sizes[i] = fixed_size(rewrite, node->inputs[0], first_axis + i);
        if (sizes[i] < 1)
            return false;
    }
    int64_t count = tensor_count(tensor) / depth;
    if (count != sizes_product((Sizes){(int)depth, sizes}, 0, (int)depth))
        return false;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const int64_t *indices = tensor_integers(tensor, scratch);
    bool is_in_order = indices != NULL;
    for (int64_t place = 0; is_in_order && place < count; place++)
        for (int64_t i = depth, rest = place; i-- > 0; rest /= sizes[i])
            is_in_order &= indices[place * depth + i] == rest % sizes[i];
    arena_release(scratch, mark);
    return is_in_order;
}

/* The node's result has the elements of `source`, in their order. */
static void replace_by_reshape(Rewrite *rewrite, Node *node, ValueId source)
{
    int64_t storage[LIMIT_RANK];
    Sizes sizes = fixed_sizes(rewrite, node->outputs[0], storage);
    if (rewrite_same_shape(rewrite, source, node->outputs[0]))
        rewrite_replace(rewrite, node->outputs[0], source);
    else if (sizes.rank > 0 && sizes_product(sizes, 0, sizes.rank))
        ONNX_CHANGE(rewrite, node, "Reshape",
                    INPUTS(source, onnx_add_ints(rewrite, storage, (size_t)sizes.rank, 1)));
}

static bool overwrites_everything(Rewrite *rewrite, const Node *node)
{
    Counting coordinates[MOST_COORDINATES];
    size_t count = read_grid(rewrite, node->inputs[1], coordinates);
    for (size_t i = 0; i < count; i++)
        if (!covers_axis(rewrite, node->inputs[0], (int)i, coordinates[i]))
            return false;
    return str_is(node_string(node, "reduction", "none"), "none") &&
           (count || lists_every_place(rewrite, node, 0, fixed_size(rewrite, node->inputs[1], -1)));
}

static bool is_idle_resize(Rewrite *rewrite, const Node *node)
{
    const Tensor *scales = weight_of(rewrite, node_input(node, node->input_count == 2 ? 1 : 2));
    return !str_starts_with(node_string(node, "coordinate_transformation_mode", ""), STR("tf_")) &&
           str_is(node_string(node, "keep_aspect_ratio_policy", "stretch"), "stretch") &&
           (node_input(node, 3) != NO_VALUE
                ? rewrite_same_shape(rewrite, node->inputs[0], node->outputs[0])
                : tensor_is_all(evaluator_of(rewrite), scales, 1));
}

void simplify_indexing(Rewrite *rewrite, Node *node)
{
    if (node->input_count < 2 || node->output_count != 1)
        return;
    ValueId data = node->inputs[0];
    if (node_is(node, "Gather")) {
        int64_t axis = node_int(node, "axis", 0);
        if (axis > -LIMIT_RANK && axis < LIMIT_RANK && fixed_size(rewrite, data, (int)axis) > 1 &&
            lists_every_place(rewrite, node, (int)axis, 1))
            replace_by_reshape(rewrite, node, data);
    } else if (node_is(node, "GatherND") && !node_int(node, "batch_dims", 0)) {
        if (lists_every_place(rewrite, node, 0, fixed_size(rewrite, node->inputs[1], -1)))
            replace_by_reshape(rewrite, node, data);
        else
            slice_grid(rewrite, node);
    } else if (node_is(node, "ScatterND") && node->input_count == 3) {
        if (overwrites_everything(rewrite, node))
            replace_by_reshape(rewrite, node, node->inputs[2]);
    } else if (node_is(node, "Resize|Upsample") && is_idle_resize(rewrite, node)) {
        rewrite_replace(rewrite, node->outputs[0], data);
    }
}
