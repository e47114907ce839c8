/* The shapes of whole layers: convolutions and recurrences. */
#include "lang/builtins/operands.h"

#include "base/limits.h"
#include "infer/math/convolution.h"
#include "infer/math/recurrent.h"
#include "infer/rule/shape.h"

static Shape of_rank(const Call *call, size_t index, const char *what, int rank)
{
    Shape shape = shape_at(call, index);
    shape_require_rank(call->rule, what, shape, rank, rank);
    return shape_has_rank(shape) ? shape : shape_filled(call->rule, rank, EXPR_UNKNOWN);
}

static const Expr *settings_at(const Call *call, size_t index, int count)
{
    Ints given = object_as_ints(call->eval, call->args[index]);
    if (given.count >= 0 && given.count != count)
        rule_refuse(call->rule, "a window needs %d values, but has %d", count, given.count);
    return given.count < 0 ? rule_exprs(call->rule, (size_t)count) : given.items;
}

/* The variant says whether it is transposed. */
static Object convolve(const Call *call)
{
    int rank = shape_has_rank(shape_at(call, 1)) ? shape_at(call, 1).rank : shape_at(call, 0).rank;
    if (rank == RANK_UNKNOWN)
        return object_of_shape(call->eval, SHAPE_UNKNOWN);
    Convolution conv = {of_rank(call, 0, "the input", rank), of_rank(call, 1, "the weight", rank),
                        .groups = int_at(call, 5)};
    shape_require_rank(call->rule, "the weight", conv.weight, 3, LIMIT_RANK);
    int count = rank - 2;
    bool pads_to_same = call->args[3].kind == OBJECT_NONE;
    const Expr *strides = settings_at(call, 2, count), *dilations = settings_at(call, 4, count);
    const Expr *pads = pads_to_same ? shape_filled(call->rule, count, EXPR_ZERO).sizes
                                    : settings_at(call, 3, 2 * count);
    Window *windows = NEW_ARRAY(call->eval->arena, Window, (size_t)count);
    for (int i = 0; i < count; i++)
        windows[i] =
            (Window){conv.weight.sizes[i + 2],           strides[i],  dilations[i], pads[i],
                     pads[pads_to_same ? i : count + i], pads_to_same};
    conv.windows = windows;
    Shape shape = call->variant
                      ? shape_convolve_transposed(call->rule, &conv, settings_at(call, 6, count))
                      : shape_convolve(call->rule, &conv);
    return object_of_shape(call->eval, shape);
}

static Object recurrent(const Call *call)
{
    RecurrentShapes shapes =
        recurrent_shapes(call->rule, of_rank(call, 0, "the input", 3), int_at(call, 1),
                         int_at(call, 2), int_at(call, 3), false);
    Object *items = objects_new(call->eval, 2);
    items[0] = object_of_shape(call->eval, shapes.outputs);
    items[1] = object_of_shape(call->eval, shapes.state);
    return object_tuple(call->eval, items, 2);
}

#define CONVOLUTION                                                                                \
    "input: Shape, weight: Shape, strides: list[int], pads: list[int] | None, dilations: "         \
    "list[int], groups: int"

const Builtin layer_builtins[] = {
    {"convolve(" CONVOLUTION ") -> Shape", convolve, false},
    {"convolve_transposed(" CONVOLUTION ", output_padding: list[int]) -> Shape", convolve, true},
    {"recurrent(input: Shape, hidden: int, directions: int = 1, layers: int = 1) -> tuple[Shape, "
     "Shape]",
     recurrent, 0},
    {0},
};
