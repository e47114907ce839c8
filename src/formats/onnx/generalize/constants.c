#include "formats/onnx/generalize/constants.h"

#include "base/integer.h"
#include "formats/onnx/evaluate/evaluate.h"
#include "formats/onnx/generalize/lanes.h"

enum {
    DEEPEST = 200, /* Of the nodes that are followed back from one value. */
    MOST_COMPUTED_ELEMENTS = 1 << 26,
};

typedef struct Constant {
    const Tensor *tensor;
    bool is_evaluated;
    /* The latest question of repeats_along, since many paths can lead to one value. */
    int axis;
    int64_t count, inner;
    bool repeats;
} Constant;

Constants constants_new(Arena *arena, const Rewrite *rewrite)
{
    uint32_t count = rewrite->model->values.count;
    return (Constants){
        arena, rewrite, count, NEW_ARRAY(arena, Constant, count), {arena, MOST_COMPUTED_ELEMENTS}};
}

static Expected expected_of(const Constants *constants, ValueId id)
{
    const Abstract *known = rewrite_known(constants->rewrite, id);
    int rank = rewrite_shape(constants->rewrite, id).rank;
    int64_t *sizes = NEW_ARRAY(constants->arena, int64_t, rank > 0 ? (size_t)rank : 0);
    for (int axis = 0; axis < rank; axis++) {
        sizes[axis] = size_number(constants->rewrite->analysis->sym, known->shape.sizes[axis]);
        if (sizes[axis] < 0)
            rank = RANK_UNKNOWN;
    }
    return (Expected){known->dtype, {rank, sizes}};
}

/* For integers that inference has followed, such as those of a shape. */
static const Tensor *from_contents(Constants *constants, ValueId id)
{
    const Abstract *known = rewrite_known(constants->rewrite, id);
    int64_t values[MOST_ELEMENTS];
    if (!known->contents || rewrite_ints(constants->rewrite, id, values, MOST_ELEMENTS) < 0)
        return NULL;
    return tensor_of_integers(&constants->evaluator, known->dtype, expected_of(constants, id).sizes,
                              values);
}

static const Tensor *evaluate(Constants *constants, ValueId id, int depth);

static const Tensor *from_producer(Constants *constants, ValueId id, int depth)
{
    const Node *node = rewrite_producer(constants->rewrite, id);
    if (node_is(node, "Constant"))
        return onnx_constant_value(&constants->evaluator, node);
    const OpEvaluator *row = node ? onnx_find_evaluator(node->op) : NULL;
    if (!row || !node->input_count || node->output_count != 1)
        return NULL;
    const Tensor **inputs = NEW_ARRAY(constants->arena, const Tensor *, node->input_count), *output;
    for (uint32_t i = 0; i < node->input_count; i++) {
        inputs[i] = evaluate(constants, node->inputs[i], depth + 1);
        if (!inputs[i] && node->inputs[i] != NO_VALUE)
            return NULL;
    }
    Expected expected = expected_of(constants, id);
    Evaluation evaluation = {&constants->evaluator, node, inputs, &expected, &output, 0};
    return onnx_evaluate(row, &evaluation) ? output : NULL;
}

static const Tensor *evaluate(Constants *constants, ValueId id, int depth)
{
    if (id == NO_VALUE || id >= constants->value_count || depth > DEEPEST)
        return NULL;
    Constant *known = &constants->values[id];
    if (!known->is_evaluated) {
        /* The default of an input counts, since old exporters list every weight as one. */
        const Literal *stored = model_value(constants->rewrite->model, id)->constant;
        known->tensor = stored && stored->kind == LITERAL_TENSOR
                            ? stored->tensor
                            : rewrite_tensor(constants->rewrite, id);
        known->tensor = known->tensor ? known->tensor : from_contents(constants, id);
        known->tensor = known->tensor ? known->tensor : from_producer(constants, id, depth);
        known->is_evaluated = true;
    }
    return known->tensor;
}

const Tensor *constant_tensor(Constants *constants, ValueId id)
{
    return evaluate(constants, id, 0);
}

const double *constant_numbers(Constants *constants, ValueId id, int64_t *count)
{
    const Tensor *tensor = constant_tensor(constants, id);
    if (!tensor || !tensor_can_be_operand(tensor))
        return NULL;
    *count = tensor_count(tensor);
    return tensor_reals(tensor, constants->arena);
}

static bool data_repeats(const Tensor *tensor, Str data, int axis, int64_t count, int64_t inner)
{
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8, run = width * (size_t)inner;
    for (int later = axis + 1; later < tensor->rank; later++)
        run *= (size_t)tensor->sizes[later];
    size_t size = width * (size_t)tensor_count(tensor);
    for (size_t at = 0; at < size; at += run * (size_t)count)
        if (memcmp(data.data + at, data.data + at + run, run * (size_t)(count - 1)) != 0)
            return false;
    return true;
}

static bool repeats(Constants *constants, ValueId id, int axis, int64_t count, int64_t inner,
                    int depth);

static bool repeats_before_reshape(Constants *constants, const Node *node, int axis, int64_t count,
                                   int64_t inner, int depth)
{
    const Sym *sym = constants->rewrite->analysis->sym;
    Shape from = rewrite_shape(constants->rewrite, node->inputs[0]);
    Shape to = rewrite_shape(constants->rewrite, node->outputs[0]);
    for (int later = axis + 1; later < to.rank; later++)
        if (size_number(sym, to.sizes[later]) <= 0 ||
            !int_mul(inner, size_number(sym, to.sizes[later]), &inner))
            return false;
    for (int at = from.rank - 1; at >= 0; at--) {
        int64_t size = size_number(sym, from.sizes[at]);
        if (size > 0 && size % inner == 0 && size / inner % count == 0)
            return repeats(constants, node->inputs[0], at, count, inner, depth);
        if (size <= 0 || inner % size)
            return false;
        inner /= size;
    }
    return false;
}

/* A result repeats along a lane if each input that varies along it does. */
static bool repeats_by_producer(Constants *constants, ValueId id, int axis, int64_t count,
                                int64_t inner, int depth)
{
    const Rewrite *rewrite = constants->rewrite;
    const Node *node = rewrite_producer(rewrite, id);
    if (!node || analysis_properties(rewrite->analysis, node->op).purity != PURITY_PURE)
        return false;
    if (node_is(node, "ConstantOfShape"))
        return true;
    if (node_only_reshapes(node))
        return inner > 0 && repeats_before_reshape(constants, node, axis, count, inner, depth);
    Lanes lanes;
    if (!lanes_of(constants->arena, rewrite, node, &lanes) || lanes.outputs->id != id)
        return false;
    int lane = lanes.outputs->lanes[axis];
    if (node_is(node, "Tile") && lanes.kinds.items[lane] == LANE_JOINED)
        return lanes.inputs->shape.sizes[axis] == EXPR_ONE ||
               (inner > 0 &&
                size_number(rewrite->analysis->sym, lanes.inputs->shape.sizes[axis]) == inner);
    if (lanes.kinds.items[lane] != LANE_APART)
        return false;
    for (const Operand *input = lanes.inputs; input < lanes.inputs + node->input_count; input++) {
        int at = operand_axis(input, lane);
        if (at >= 0 && input->shape.sizes[at] != EXPR_ONE &&
            (input->shape.sizes[at] != lanes.outputs->shape.sizes[axis] ||
             !repeats(constants, input->id, at, count, inner, depth)))
            return false;
    }
    return true;
}

static bool repeats(Constants *constants, ValueId id, int axis, int64_t count, int64_t inner,
                    int depth)
{
    if (count == 1)
        return true;
    if (id >= constants->value_count || depth > DEEPEST || count <= 0)
        return false;
    Constant *known = &constants->values[id];
    if (known->axis == axis && known->count == count && known->inner == inner)
        return known->repeats;
    bool result = repeats_by_producer(constants, id, axis, count, inner, depth + 1);
    const Tensor *tensor = result || inner <= 0 ? NULL : constant_tensor(constants, id);
    Str data;
    if (tensor && tensor_data(tensor, constants->arena, &data))
        result = data_repeats(tensor, data, axis, count, inner);
    known->axis = axis;
    known->count = count;
    known->inner = inner;
    return known->repeats = result;
}

bool repeats_along(Constants *constants, ValueId id, int axis, int64_t count, int64_t inner)
{
    return repeats(constants, id, axis, count, inner, 0);
}
