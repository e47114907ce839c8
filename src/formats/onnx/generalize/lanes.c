/* The lanes of the operators that work along axes which an attribute or an input chooses. */
#include "formats/onnx/generalize/operands.h"
#include "formats/onnx/generalize/signature.h"
#include "infer/element/element.h"

enum { FIRST_OPSET_WITH_SOFTMAX_AXIS = 13, FIRST_OPSET_WITH_DFT_AXIS_INPUT = 20 };

int operand_axis(const Operand *operand, int lane)
{
    for (int axis = 0; operand->id != NO_VALUE && axis < operand->shape.rank; axis++)
        if (operand->lanes[axis] == lane)
            return axis;
    return -1;
}

/* The first `count` inputs and all outputs share their axes from the back. */
static bool label_alike(const Labeller *labeller, size_t count, bool broadcasts)
{
    Text signature = {.arena = labeller->arena};
    for (size_t i = 0; i < count; i++)
        text_add(&signature, i ? ",." : ".");
    for (size_t i = 0; i < labeller->node->output_count; i++)
        text_add(&signature, i ? ",." : ">.");
    bool fits = label_by_signature(labeller, text_view(&signature));
    for (size_t i = 0; i < labeller->node->input_count; i++)
        labeller->lanes->inputs[i].broadcasts &= broadcasts;
    return fits;
}

/* Sets the kind of the lane that an axis of the first input is in. */
static bool set_kind(const Labeller *labeller, int64_t axis, LaneKind kind)
{
    const Operand *data = labeller->lanes->inputs;
    int at = axis_from_front(axis, data->shape.rank);
    if (at >= 0)
        labeller->lanes->kinds.items[data->lanes[at]] = kind;
    return at >= 0;
}

static bool label_along(const Labeller *labeller, size_t count, int64_t axis, LaneKind kind)
{
    return label_alike(labeller, count, false) && set_kind(labeller, axis, kind);
}

static bool reduce_from(const Labeller *labeller, int64_t axis)
{
    int rank = labeller->lanes->inputs->shape.rank;
    int first = axis_from_front(axis, rank);
    for (int at = first; at >= 0 && at < rank; at++)
        set_kind(labeller, at, LANE_REDUCED);
    return first >= 0;
}

static bool label_softmax(const Labeller *labeller)
{
    const Node *node = labeller->node;
    if (node->op->version && node->op->version < FIRST_OPSET_WITH_SOFTMAX_AXIS)
        return label_alike(labeller, 1, false) && reduce_from(labeller, node_int(node, "axis", 1));
    return label_along(labeller, 1, node_int(node, "axis", -1), LANE_REDUCED);
}

static bool label_layer_norm(const Labeller *labeller)
{
    return label_alike(labeller, labeller->node->input_count, true) &&
           reduce_from(labeller, node_int(labeller->node, "axis", -1));
}

static bool label_reduction(const Labeller *labeller)
{
    const Node *node = labeller->node;
    const Operand *data = labeller->lanes->inputs;
    Operand *output = labeller->lanes->outputs;
    IntList axes = node_list(labeller->rewrite, node, "axes", 1);
    if (node_is(node, "ArgMax|ArgMin"))
        axes = (IntList){1, {node_int(node, "axis", 0)}};
    if (node_is(node, "MeanVarianceNormalization") && !axes.count)
        axes = (IntList){3, {0, 2, 3}};
    if (axes.count < 0 || !label_by_signature(labeller, STR(".>*")))
        return false;
    labeller->lanes->takes_leading_axis = axes.count && !node_is(node, "MeanVarianceNormalization");
    if (!axes.count && !node_int(node, "noop_with_empty_axes", 0))
        reduce_from(labeller, 0);
    for (int i = 0; i < axes.count; i++)
        if (!set_kind(labeller, axes.items[i], LANE_REDUCED))
            return false;
    int next = 0;
    for (int axis = 0; axis < data->shape.rank && next < output->shape.rank; axis++)
        if (output->shape.rank == data->shape.rank ||
            labeller->lanes->kinds.items[data->lanes[axis]] == LANE_APART)
            output->lanes[next++] = data->lanes[axis];
    return true;
}

static bool label_transpose(const Labeller *labeller)
{
    const Operand *data = labeller->lanes->inputs;
    int rank = data->shape.rank;
    IntList order = node_list(labeller->rewrite, labeller->node, "perm", SIZE_MAX);
    if ((order.count && order.count != rank) || !label_by_signature(labeller, STR(".>*")))
        return false;
    for (int axis = 0; axis < rank; axis++) {
        int from = order.count ? axis_from_front(order.items[axis], rank) : rank - 1 - axis;
        if (from < 0)
            return false;
        labeller->lanes->outputs->lanes[axis] = data->lanes[from];
    }
    return true;
}

static bool label_slice(const Labeller *labeller)
{
    bool fits = label_alike(labeller, 1, false);
    for (int axis = 0; fits && axis < labeller->lanes->inputs->shape.rank; axis++) {
        SliceAxis slice;
        fits = slice_axis(labeller->rewrite, labeller->node, axis, &slice);
        if (fits && slice.element >= 0)
            set_kind(labeller, axis, slice.step == EXPR_ONE ? LANE_JOINED : LANE_MOVED);
    }
    return fits;
}

static bool label_tile(const Labeller *labeller)
{
    const Abstract *repeats = rewrite_known(labeller->rewrite, node_input(labeller->node, 1));
    bool fits = labeller->node->input_count == 2 && label_alike(labeller, 1, false);
    for (int axis = 0; fits && axis < labeller->lanes->inputs->shape.rank; axis++)
        if (!repeats->contents || (uint32_t)axis >= repeats->count ||
            repeats->contents[axis] != EXPR_ONE)
            set_kind(labeller, axis, LANE_JOINED);
    return fits;
}

static bool label_pad(const Labeller *labeller)
{
    const Node *node = labeller->node;
    int rank = labeller->lanes->inputs->shape.rank;
    IntList axes = node_list(labeller->rewrite, node, "axes", 3);
    IntList old_pads = node_list(labeller->rewrite, node, "pads", SIZE_MAX);
    const Abstract *pads = rewrite_known(labeller->rewrite, node_input(node, 1));
    int count = axes.count ? axes.count : rank;
    if (count < 0 || !label_alike(labeller, 1, false) ||
        (old_pads.count != 2 * count && (!pads->contents || (int)pads->count != 2 * count)))
        return false;
    for (int i = 0; i < 2 * count; i++)
        if (old_pads.count ? old_pads.items[i] != 0 : pads->contents[i] != EXPR_ZERO)
            set_kind(labeller, axes.count ? axes.items[i % count] : i % count, LANE_MOVED);
    return true;
}

/* A scale just above 1 leaves the size as it is, and still moves the elements. */
static bool has_unit_scale(const Labeller *labeller, int axis)
{
    const Node *node = labeller->node;
    int rank = labeller->lanes->inputs->shape.rank;
    const Literal *old_scales = node_attribute(node, "scales", LITERAL_FLOATS);
    if (old_scales)
        return (uint32_t)axis < old_scales->count && old_scales->reals[axis] == 1;
    IntList axes = node_list(labeller->rewrite, node, "axes", SIZE_MAX);
    int element = axes.count ? -1 : axis;
    for (int i = 0; i < axes.count; i++)
        if (axis_from_front(axes.items[i], rank) == axis)
            element = i;
    if (element < 0)
        return true;
    if (target_input(node) >= 0)
        return str_is(node_string(node, "keep_aspect_ratio_policy", "stretch"), "stretch");
    const Abstract *scales =
        rewrite_known(labeller->rewrite, node_input(node, node->input_count > 2 ? 2 : 1));
    double scale;
    return scales->contents && (uint32_t)element < scales->count &&
           element_as_float(&labeller->rewrite->analysis->pool, scales->contents[element],
                            &scale) &&
           scale == 1;
}

static bool label_resize(const Labeller *labeller)
{
    Shape from = labeller->lanes->inputs->shape, to = labeller->lanes->outputs->shape;
    Str mode = node_string(labeller->node, "coordinate_transformation_mode", "");
    bool shifts = str_is(mode, "tf_crop_and_resize") || str_is(mode, "tf_half_pixel_for_nn");
    if (from.rank != to.rank || !label_alike(labeller, 1, false))
        return false;
    for (int axis = 0; axis < from.rank; axis++)
        if (shifts || !sizes_are_equal(from.sizes[axis], to.sizes[axis]) ||
            !has_unit_scale(labeller, axis))
            set_kind(labeller, axis, LANE_MOVED);
    return true;
}

/* Gives `count` axes of one operand the lanes of another's. */
static bool share(Operand *to, int to_axis, const Operand *from, int from_axis, int count)
{
    if (count < 0 || to_axis < 0 || from_axis < 0 || to_axis + count > to->shape.rank ||
        from_axis + count > from->shape.rank)
        return false;
    for (int i = 0; i < count; i++)
        to->lanes[to_axis + i] = from->lanes[from_axis + i];
    return true;
}

/* Each axis of the first two inputs gets a lane of its own. */
static bool label_data_and_indices(const Labeller *labeller)
{
    if (labeller->node->input_count < 2 || !label_by_signature(labeller, STR("*>*")))
        return false;
    for (const Operand *input = labeller->lanes->inputs; input < labeller->lanes->inputs + 2;
         input++)
        for (int axis = 0; axis < input->shape.rank; axis++)
            labeller->lanes->kinds.items[input->lanes[axis]] = LANE_APART;
    return true;
}

static bool label_gather(const Labeller *labeller)
{
    const Operand *data = labeller->lanes->inputs, *indices = data + 1;
    Operand *output = labeller->lanes->outputs;
    int axis = axis_from_front(node_int(labeller->node, "axis", 0), data->shape.rank);
    return label_data_and_indices(labeller) && axis >= 0 && set_kind(labeller, axis, LANE_MOVED) &&
           share(output, 0, data, 0, axis) &&
           share(output, axis, indices, 0, indices->shape.rank) &&
           share(output, axis + indices->shape.rank, data, axis + 1, data->shape.rank - axis - 1);
}

/* The axis that is indexed has one lane in the data, and another in the indices. */
static bool label_by_elements(const Labeller *labeller)
{
    Lanes *lanes = labeller->lanes;
    size_t count = labeller->node->input_count;
    int axis = axis_from_front(node_int(labeller->node, "axis", 0), lanes->inputs->shape.rank);
    if (axis < 0 || !label_alike(labeller, count, false))
        return false;
    lanes->inputs->lanes[axis] = lane_new(labeller, LANE_MOVED);
    return count == 2 || share(lanes->outputs, axis, lanes->inputs, axis, 1);
}

/* GatherND's output and ScatterND's updates have the same form: the axes of the indices but the
 * last, and then those of the data that no index reaches. */
static bool label_by_tuples(const Labeller *labeller)
{
    Lanes *lanes = labeller->lanes;
    Operand *data = lanes->inputs, *indices = data + 1;
    bool scatters = labeller->node->input_count == 3;
    if (!label_data_and_indices(labeller) || indices->shape.rank < 1)
        return false;
    int last = indices->shape.rank - 1;
    int64_t shared = node_int(labeller->node, "batch_dims", 0);
    int64_t depth = size_number(labeller->rewrite->analysis->sym, indices->shape.sizes[last]);
    if (depth < 0 || shared < 0 || shared > last || depth > data->shape.rank - shared)
        return false;
    int rest = (int)(shared + depth);
    lanes->kinds.items[indices->lanes[last]] = LANE_FIXED;
    for (int axis = (int)shared; axis < rest; axis++)
        set_kind(labeller, axis, LANE_MOVED);
    Operand *picked = scatters ? data + 2 : lanes->outputs;
    return share(indices, 0, data, 0, (int)shared) && share(picked, 0, indices, 0, last) &&
           share(picked, last, data, rest, data->shape.rank - rest) &&
           (!scatters || share(lanes->outputs, 0, data, 0, data->shape.rank));
}

static bool label_one_hot(const Labeller *labeller)
{
    const Operand *indices = labeller->lanes->inputs;
    Operand *output = labeller->lanes->outputs;
    int axis = axis_from_front(node_int(labeller->node, "axis", -1), output->shape.rank);
    return axis >= 0 && label_by_signature(labeller, STR(".>*")) &&
           share(output, 0, indices, 0, axis) &&
           share(output, axis + 1, indices, axis, indices->shape.rank - axis);
}

/* Scales for each channel fix the size of one axis. Scales for blocks have the data's rank. */
static bool label_quantization(const Labeller *labeller)
{
    Shape scale = rewrite_shape(labeller->rewrite, node_input(labeller->node, 1));
    if (scale.rank == 0 || (scale.rank == 1 && scale.sizes[0] == EXPR_ONE))
        return label_alike(labeller, 1, false);
    return scale.rank == 1 &&
           label_along(labeller, 1, node_int(labeller->node, "axis", 1), LANE_FIXED);
}

static bool label_running_total(const Labeller *labeller)
{
    IntList axis = node_list(labeller->rewrite, labeller->node, "", 1);
    return axis.count == 1 && label_along(labeller, 1, axis.items[0], LANE_REDUCED);
}

static bool label_transform(const Labeller *labeller)
{
    const Node *node = labeller->node;
    IntList axis = node_list(labeller->rewrite, node, "", 2);
    int64_t usual = node->op->version < FIRST_OPSET_WITH_DFT_AXIS_INPUT ? 1 : -2;
    return axis.count >= 0 &&
           label_along(labeller, 1, axis.count ? axis.items[0] : node_int(node, "axis", usual),
                       LANE_REDUCED) &&
           set_kind(labeller, -1, LANE_FIXED);
}

static bool label_concat(const Labeller *labeller)
{
    const Node *node = labeller->node;
    return label_along(labeller, node->input_count, node_int(node, "axis", 1), LANE_JOINED);
}

static bool label_split(const Labeller *labeller)
{
    return label_along(labeller, 1, node_int(labeller->node, "axis", 0), LANE_JOINED);
}

static bool label_last_axis(const Labeller *labeller)
{
    return label_along(labeller, 1, node_int(labeller->node, "axis", -1), LANE_REDUCED);
}

static bool label_expand(const Labeller *labeller)
{
    return label_alike(labeller, 1, true);
}

static const struct {
    const char *names;
    bool (*label)(const Labeller *labeller);
    bool takes_leading_axis;
} labellers[] = {
    {"Transpose", label_transpose, true},
    {"Concat", label_concat, true},
    {"Split", label_split, true},
    {"Slice", label_slice, true},
    {"Gather", label_gather, true},
    {"Softmax|LogSoftmax|Hardmax", label_softmax, true},
    {"LayerNormalization|RMSNormalization|SimplifiedLayerNormalization", label_layer_norm, true},
    {"TopK|LpNormalization", label_last_axis, true},
    {"ReduceL1|ReduceL2|ReduceLogSum|ReduceLogSumExp|ReduceMax|ReduceMean|ReduceMin|ReduceProd|"
     "ReduceSum|ReduceSumSquare|ArgMax|ArgMin|MeanVarianceNormalization",
     label_reduction, true},
    {"CumSum|CumProd", label_running_total, true},
    {"Expand", label_expand, false},
    {"Tile", label_tile, false},
    {"Pad", label_pad, false},
    {"Resize|Upsample", label_resize, false},
    {"GatherElements|ScatterElements|Scatter", label_by_elements, false},
    {"GatherND|ScatterND", label_by_tuples, false},
    {"OneHot", label_one_hot, false},
    {"QuantizeLinear|DequantizeLinear", label_quantization, false},
    {"DFT", label_transform, false},
};

static bool describe_operands(const Labeller *labeller, const ValueId *ids, size_t count,
                              Operand **operands)
{
    *operands = NEW_ARRAY(labeller->arena, Operand, count);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == NO_VALUE)
            continue;
        Shape shape = rewrite_shape(labeller->rewrite, ids[i]);
        if (!shape_has_rank(shape) || shape.rank > LIMIT_RANK)
            return false;
        (*operands)[i] =
            (Operand){ids[i], shape, .lanes = NEW_ARRAY(labeller->arena, int, (size_t)shape.rank)};
    }
    return true;
}

bool lanes_of(Arena *arena, const Rewrite *rewrite, const Node *node, Lanes *lanes)
{
    *lanes = (Lanes){0};
    Labeller labeller = {arena, rewrite, node, lanes};
    if (node_input(node, 0) == NO_VALUE || !node->output_count ||
        !describe_operands(&labeller, node->inputs, node->input_count, &lanes->inputs) ||
        !describe_operands(&labeller, node->outputs, node->output_count, &lanes->outputs))
        return false;
    if (node_is(node, "CastLike"))
        lanes->inputs[1].id = NO_VALUE;
    Elementwise elementwise = analysis_properties(rewrite->analysis, node->op).elementwise;
    if (elementwise != ELEMENTWISE_NO) {
        lanes->takes_leading_axis = true;
        return label_alike(&labeller, elementwise == ELEMENTWISE_FIRST ? 1 : node->input_count,
                           true);
    }
    for (size_t i = 0; node->outputs[0] != NO_VALUE && i < COUNT_OF(labellers); i++)
        if (node_is(node, labellers[i].names)) {
            lanes->takes_leading_axis = labellers[i].takes_leading_axis;
            return labellers[i].label(&labeller);
        }
    const char *signature = fixed_signature(&labeller);
    lanes->takes_leading_axis = node_is(node, "MatMul|Identity|Dropout");
    return signature && label_by_signature(&labeller, str_of(signature));
}
