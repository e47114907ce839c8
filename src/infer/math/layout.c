#include "infer/math/layout.h"

#include "infer/element/typical.h"
#include "infer/rule/shape.h"
#include "infer/value/merge.h"

enum { MOST_UNDECIDED_AXES = 3 };

static bool has_axis(AxisSet axes, int axis)
{
    return axes >> axis & 1;
}

AxisSet axis_set(Rule *rule, const int64_t *axes, size_t count, int rank)
{
    AxisSet set = 0;
    for (size_t i = 0; i < count && rank != RANK_UNKNOWN; i++)
        set |= (AxisSet)1 << rule_axis(rule, axes[i], rank);
    return set;
}

Shape shape_reduce(Rule *rule, Shape shape, AxisSet axes, bool keep_axes)
{
    if (!shape_has_rank(shape))
        return axes == ALL_AXES && !keep_axes ? SHAPE_SCALAR : shape;
    Expr *sizes = shape_sizes(rule, shape.rank);
    int rank = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        if (keep_axes || !has_axis(axes, axis))
            sizes[rank++] = has_axis(axes, axis) ? EXPR_ONE : shape.sizes[axis];
    return (Shape){rank, sizes};
}

Shape shape_squeeze(Rule *rule, Shape shape, AxisSet axes)
{
    static const Expr one = EXPR_ONE;
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis) && shape.sizes[axis] != EXPR_ONE)
            rule_require_equal(rule, "the squeezed size and 1", &shape.sizes[axis], &one);
    return shape_has_rank(shape) ? shape_reduce(rule, shape, axes, false) : shape;
}

static const Abstract *with_shape(Rule *rule, const Abstract *tensor, Shape shape)
{
    Abstract result = *tensor;
    result.shape = shape;
    result.typical = typical_reshaped(rule, tensor, shape);
    return abstract_intern(rule->pool, &result);
}

static const Abstract *squeeze_each_way(Rule *rule, const Abstract *tensor, AxisSet dropped,
                                        AxisSet undecided)
{
    if (!undecided)
        return with_shape(rule, tensor, shape_reduce(rule, tensor->shape, dropped, false));
    int axis = __builtin_ctzll(undecided);
    Expr size = tensor->shape.sizes[axis];
    AxisSet alike = 0;
    for (int other = axis; other < tensor->shape.rank; other++)
        if (has_axis(undecided, other) &&
            (other == axis || (size && tensor->shape.sizes[other] == size)))
            alike |= (AxisSet)1 << other;
    return abstract_select(rule->pool, expr_eq(rule->sym, size, EXPR_ONE),
                           squeeze_each_way(rule, tensor, dropped | alike, undecided & ~alike),
                           squeeze_each_way(rule, tensor, dropped, undecided & ~alike));
}

const Abstract *tensor_squeeze_ones(Rule *rule, const Abstract *tensor, AxisSet axes)
{
    AxisSet dropped = 0;
    AxisSet undecided = 0;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        if (!has_axis(axes, axis))
            continue;
        Proof is_one =
            sym_prove(rule->sym, expr_eq(rule->sym, tensor->shape.sizes[axis], EXPR_ONE));
        dropped |= (AxisSet)(is_one == PROOF_TRUE) << axis;
        undecided |= (AxisSet)(is_one == PROOF_UNKNOWN) << axis;
    }
    if (!shape_has_rank(tensor->shape) || __builtin_popcountll(undecided) > MOST_UNDECIDED_AXES)
        return with_shape(rule, tensor, SHAPE_UNKNOWN);
    return squeeze_each_way(rule, tensor, dropped, undecided);
}

static AxisSet distinct_axes(Rule *rule, const int64_t *axes, size_t count, int rank)
{
    AxisSet set = axis_set(rule, axes, count, rank);
    if ((size_t)__builtin_popcountll(set) != count)
        rule_refuse(rule, "an axis is given twice");
    return set;
}

Shape shape_unsqueeze(Rule *rule, Shape shape, const int64_t *axes, size_t count)
{
    if (!shape_has_rank(shape))
        return shape;
    Expr *sizes = shape_sizes(rule, shape.rank + (int64_t)count);
    int rank = shape.rank + (int)count;
    AxisSet added = distinct_axes(rule, axes, count, rank);
    for (int axis = 0, from = 0; axis < rank; axis++)
        sizes[axis] = has_axis(added, axis) ? EXPR_ONE : shape.sizes[from++];
    return (Shape){rank, sizes};
}

Shape shape_transpose(Rule *rule, Shape shape, const int64_t *order, size_t count)
{
    if (!shape_has_rank(shape))
        return order ? shape_filled(rule, (int64_t)count, EXPR_UNKNOWN) : shape;
    if (order && count != (size_t)shape.rank)
        rule_refuse(rule, "the order has %zu axes, but the input has %d", count, shape.rank);
    if (order)
        distinct_axes(rule, order, count, shape.rank);
    Expr *sizes = shape_sizes(rule, shape.rank);
    for (int axis = 0; axis < shape.rank; axis++)
        sizes[axis] =
            shape.sizes[order ? rule_axis(rule, order[axis], shape.rank) : shape.rank - 1 - axis];
    return (Shape){shape.rank, sizes};
}

Shape shape_fold(Rule *rule, Shape shape, int64_t cut)
{
    Expr *sizes = shape_sizes(rule, 2);
    if (!shape_has_rank(shape)) {
        sizes[0] = cut == 0 ? EXPR_ONE : EXPR_UNKNOWN;
        return (Shape){2, sizes};
    }
    int axis = cut == shape.rank ? shape.rank : rule_axis(rule, cut, shape.rank);
    sizes[0] = shape_count(rule->sym, shape_part(shape, 0, axis));
    sizes[1] = shape_count(rule->sym, shape_part(shape, axis, shape.rank));
    return (Shape){2, sizes};
}
