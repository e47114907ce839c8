/* The core's mathematics of whole shapes. An axis that is not a constant leaves sizes unknown. */
#include "lang/builtins/operands.h"

#include "base/integer.h"
#include "base/limits.h"
#include "infer/math/broadcast.h"
#include "infer/math/matmul.h"
#include "infer/math/reshape.h"
#include "infer/rule/shape.h"

static Object result(const Call *call, Shape shape)
{
    return object_of_shape(call->eval, shape);
}

static Shape unknown_shape(const Call *call, int64_t rank)
{
    return rank < 0 ? SHAPE_UNKNOWN : shape_filled(call->rule, rank, EXPR_UNKNOWN);
}

static Object unknown_sizes(const Call *call, int64_t rank)
{
    return result(call, unknown_shape(call, rank));
}

typedef struct {
    bool are_known;
    int count; /* Or -1. */
    const int64_t *items;
} Axes;

static Axes axes_at(const Call *call, size_t index)
{
    Ints ints = object_as_ints(call->eval, call->args[index]);
    const int64_t *items = ints.count > 0 ? rule_constants(call->rule, ints) : NULL;
    return (Axes){items || !ints.count, ints.count, items};
}

bool axis_set_at(const Call *call, size_t index, Shape shape, AxisSet *set)
{
    *set = ALL_AXES;
    if (call->args[index].kind == OBJECT_NONE)
        return true;
    Axes axes = axes_at(call, index);
    if (axes.are_known && shape_has_rank(shape))
        *set = axis_set(call->rule, axes.items, (size_t)axes.count, shape.rank);
    return axes.are_known && shape_has_rank(shape);
}

static Object numel(const Call *call)
{
    return object_int(shape_count(call->sym, shape_at(call, 0)));
}

static Object wrap_axis(const Call *call)
{
    int64_t axis, rank;
    if (!constant_at(call, 0, &axis) || !constant_at(call, 1, &rank) || rank < 0 ||
        rank > INT32_MAX)
        return object_int(index_normalize(call->rule, object_as_int(call->eval, call->args[0]),
                                          object_as_int(call->eval, call->args[1])));
    return object_int(expr_const(call->sym, rule_axis(call->rule, axis, (int)rank)));
}

static Object with_rank(const Call *call)
{
    Shape shape = shape_at(call, 0);
    int64_t least, most;
    if (constant_at(call, 1, &least) &&
        constant_at(call, call->args[2].kind == OBJECT_NONE ? 1 : 2, &most)) {
        shape_require_rank(call->rule, object_as_text(call->eval, call->args[3]), shape,
                           (int)int_max(int_min(least, LIMIT_RANK + 1), 0),
                           (int)int_max(int_min(most, LIMIT_RANK), -1));
        if (!shape_has_rank(shape) && least == most)
            return unknown_sizes(call, least);
    }
    if (call->args[0].kind == OBJECT_TENSOR)
        return object_sizes(call->eval, call->args[0]);
    return result(call, shape);
}

static Object with_size(const Call *call)
{
    Shape shape = shape_at(call, 0);
    Object sizes = result(call, shape);
    Expr axis = object_as_int(call->eval, call->args[1]);
    int64_t constant;
    if (shape_has_rank(shape) && expr_as_const(call->sym, axis, &constant))
        rule_axis(call->rule, constant, shape.rank);
    list_store(call->eval, sizes, axis, object_int(object_as_int(call->eval, call->args[2])));
    return sizes;
}

static Object same_shape(const Call *call)
{
    return result(call, shape_unify(call->rule, shape_at(call, 0), shape_at(call, 1)));
}

static Object broadcast(const Call *call)
{
    Shape shape = shape_at(call, 0);
    for (size_t i = 1; i < call->count; i++)
        shape = shape_broadcast(call->rule, shape, shape_at(call, i));
    return result(call, shape);
}

static Object broadcast_to(const Call *call)
{
    shape_require_broadcasts_to(call->rule, shape_at(call, 0), shape_at(call, 1));
    return result(call, shape_at(call, 1));
}

static Object reshape(const Call *call)
{
    Shape target = shape_at(call, 1);
    bool zero_copies;
    if (!flag_at(call, 2, &zero_copies))
        return unknown_sizes(call, target.rank);
    return result(call,
                  shape_reshape(call->rule, shape_at(call, 0), (Ints){target.rank, target.sizes},
                                zero_copies ? RESHAPE_ZERO_COPIES : RESHAPE_TORCH));
}

Shape reduced_shape(const Call *call)
{
    Shape shape = shape_at(call, 0);
    AxisSet axes;
    bool keep;
    if (!flag_at(call, 2, &keep))
        return unknown_shape(call, RANK_UNKNOWN);
    if (!axis_set_at(call, 1, shape, &axes))
        return unknown_shape(call, keep ? shape.rank : RANK_UNKNOWN);
    if (!shape_has_rank(shape))
        return keep ? SHAPE_UNKNOWN : SHAPE_SCALAR;
    return shape_reduce(call->rule, shape, axes, keep);
}

static Object reduce(const Call *call)
{
    return result(call, reduced_shape(call));
}

static Object squeeze(const Call *call)
{
    Shape shape = shape_at(call, 0);
    AxisSet axes;
    return result(call, axis_set_at(call, 1, shape, &axes) ? shape_squeeze(call->rule, shape, axes)
                                                           : SHAPE_UNKNOWN);
}

static Object squeeze_ones(const Call *call)
{
    const Abstract *tensor = object_as_tensor(call->eval, call->args[0]);
    AxisSet axes;
    if (axis_set_at(call, 1, tensor->shape, &axes) && shape_has_rank(tensor->shape))
        tensor = tensor_squeeze_ones(call->rule, tensor, axes);
    else
        tensor = abstract_tensor(call->rule->pool, tensor->dtype, SHAPE_UNKNOWN);
    return (Object){OBJECT_TENSOR, .tensor = tensor};
}

static Object unsqueeze(const Call *call)
{
    Shape shape = shape_at(call, 0);
    Axes axes = axes_at(call, 1);
    if (!shape_has_rank(shape) || axes.count < 0)
        return unknown_sizes(call, RANK_UNKNOWN);
    if (!axes.are_known)
        return unknown_sizes(call, shape.rank + axes.count);
    return result(call, shape_unsqueeze(call->rule, shape, axes.items, (size_t)axes.count));
}

Shape transposed_shape(const Call *call)
{
    static const int64_t no_axes[1];
    Shape shape = shape_at(call, 0);
    if (call->args[1].kind == OBJECT_NONE)
        return shape_transpose(call->rule, shape, NULL, 0);
    Axes order = axes_at(call, 1);
    if (!order.are_known || !shape_has_rank(shape))
        return unknown_shape(call, shape_has_rank(shape) ? shape.rank : order.count);
    return shape_transpose(call->rule, shape, order.count ? order.items : no_axes,
                           (size_t)order.count);
}

static Object transpose(const Call *call)
{
    return result(call, transposed_shape(call));
}

static Object fold(const Call *call)
{
    int64_t cut;
    if (!constant_at(call, 1, &cut))
        return unknown_sizes(call, 2);
    return result(call, shape_fold(call->rule, shape_at(call, 0), cut));
}

const Shape *shapes_of(const Call *call, Items items)
{
    Shape *shapes = NEW_ARRAY(call->eval->arena, Shape, (size_t)items.count);
    for (int i = 0; i < items.count; i++)
        shapes[i] = object_as_shape(call->eval, items.items[i]);
    return shapes;
}

Shape joined_shape(const Call *call, bool is_stack)
{
    Items items = object_items(call->eval, call->args[0]);
    if (!items.count)
        rule_refuse(call->rule, "there is nothing to join");
    int64_t axis;
    if (!constant_at(call, 1, &axis)) {
        int rank = object_as_shape(call->eval, items.count < 0 ? items.member : *items.items).rank;
        return unknown_shape(call, rank < 0 ? rank : rank + is_stack);
    }
    if (items.count > 0)
        return (is_stack ? shape_stack : shape_concat)(call->rule, shapes_of(call, items),
                                                       (size_t)items.count, axis);
    Pool *pool = call->rule->pool;
    const Abstract *member =
        abstract_tensor(pool, DTYPE_UNKNOWN, object_as_shape(call->eval, items.member));
    return list_join(call->rule, abstract_uniform_list(pool, items.length, member), axis, is_stack)
        .shape;
}

static Object join(const Call *call)
{
    return result(call, joined_shape(call, call->variant));
}

static Object matmul(const Call *call)
{
    bool transpose_a, transpose_b;
    if (!flag_at(call, 2, &transpose_a) || !flag_at(call, 3, &transpose_b))
        return unknown_sizes(call, RANK_UNKNOWN);
    return result(call, shape_matmul(call->rule, shape_at(call, 0), shape_at(call, 1), transpose_a,
                                     transpose_b));
}

static Object einsum(const Call *call)
{
    Str equation = object_as_string(call->eval, call->args[0]);
    Items items = object_items(call->eval, call->args[1]);
    if (!equation.data || items.count < 0)
        return unknown_sizes(call, RANK_UNKNOWN);
    return result(call,
                  shape_einsum(call->rule, equation, shapes_of(call, items), (size_t)items.count));
}

const Builtin shape_builtins[] = {
    {"numel(shape: Shape) -> int", numel, 0},
    {".numel(tensor: Tensor) -> int", numel, 0},
    {"wrap_axis(axis: int, rank: int) -> int", wrap_axis, 0},
    {"with_rank(shape: Shape, least: int, most: int | None = None, what: str = 'the input') -> "
     "Shape",
     with_rank, 0},
    {"with_size(shape: Shape, axis: int, size: int) -> Shape", with_size, 0},
    {"same_shape(a: Shape, b: Shape) -> Shape", same_shape, 0},
    {"broadcast(first: Shape, *rest: Shape) -> Shape", broadcast, 0},
    {"broadcast_to(shape: Shape, target: Shape) -> Shape", broadcast_to, 0},
    {"reshape(shape: Shape, target: Shape, zero_copies: bool = False) -> Shape", reshape, 0},
    {"reduce(shape: Shape, axes: list[int] | None = None, keep: bool = False) -> Shape", reduce, 0},
    {"squeeze(shape: Shape, axes: list[int]) -> Shape", squeeze, 0},
    {"squeeze_ones(tensor: Tensor, axes: list[int] | None = None) -> Tensor", squeeze_ones, 0},
    {"unsqueeze(shape: Shape, axes: list[int]) -> Shape", unsqueeze, 0},
    {"transpose(shape: Shape, order: list[int] | None = None) -> Shape", transpose, 0},
    {"fold(shape: Shape, cut: int) -> Shape", fold, 0},
    {"concat(shapes: list[Shape], axis: int) -> Shape", join, false},
    {"stack(shapes: list[Shape], axis: int) -> Shape", join, true},
    {"matmul(a: Shape, b: Shape, transpose_a: bool = False, transpose_b: bool = False) -> Shape",
     matmul, 0},
    {"einsum(equation: str, shapes: list[Shape]) -> Shape", einsum, 0},
    {0},
};
