#include "infer/rule/shape.h"

#include "base/limits.h"

#include <inttypes.h>

static inline Expr *unset_sizes(Rule *rule, int64_t rank)
{
    if (rank > LIMIT_RANK)
        node_fail(rule->model, rule->node, ERROR_LIMIT,
                  "a rank of %" PRId64 " is past the limit of %d", rank, LIMIT_RANK);
    return arena_alloc(rule->scratch, (rank > 0 ? (size_t)rank : 0) * sizeof(Expr));
}

Expr *shape_sizes(Rule *rule, int64_t rank)
{
    Expr *sizes = unset_sizes(rule, rank);
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = EXPR_UNKNOWN;
    return sizes;
}

Expr *shape_copy_sizes(Rule *rule, Shape shape)
{
    Expr *sizes = unset_sizes(rule, shape.rank);
    for (int axis = 0; axis < shape.rank; axis++)
        sizes[axis] = shape.sizes[axis];
    return sizes;
}

Shape shape_filled(Rule *rule, int64_t rank, Expr size)
{
    if (rank < 0)
        return SHAPE_UNKNOWN;
    Expr *sizes = unset_sizes(rule, rank);
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = size;
    return (Shape){(int)rank, sizes};
}

Shape shape_of_ints(Rule *rule, Ints ints)
{
    if (ints.count < 0)
        return SHAPE_UNKNOWN;
    Shape shape = {ints.count, shape_copy_sizes(rule, (Shape){ints.count, ints.items})};
    for (int axis = 0; axis < shape.rank; axis++)
        rule_require(rule, expr_ge(rule->sym, shape.sizes[axis], EXPR_ZERO),
                     "a size must not be negative");
    return shape;
}

Shape shape_with(Rule *rule, Shape shape, int axis, Expr size)
{
    if (!shape_has_rank(shape))
        return shape;
    Expr *sizes = shape_copy_sizes(rule, shape);
    sizes[axis] = size;
    return (Shape){shape.rank, sizes};
}

Shape shape_insert(Rule *rule, Shape shape, int axis, Expr size)
{
    Shape front = shape_join(rule, shape_part(shape, 0, axis), SHAPE_OF(size));
    return shape_join(rule, front, shape_part(shape, axis, shape.rank));
}

Shape shape_remove(Rule *rule, Shape shape, int axis)
{
    return shape_join(rule, shape_part(shape, 0, axis), shape_part(shape, axis + 1, shape.rank));
}

Shape shape_part(Shape shape, int from, int to)
{
    if (!shape_has_rank(shape))
        return shape;
    return from < to ? (Shape){to - from, shape.sizes + from} : SHAPE_SCALAR;
}

Shape shape_join(Rule *rule, Shape front, Shape back)
{
    if (!shape_has_rank(front) || !shape_has_rank(back))
        return SHAPE_UNKNOWN;
    Expr *sizes = unset_sizes(rule, front.rank + back.rank);
    for (int axis = 0; axis < front.rank; axis++)
        sizes[axis] = front.sizes[axis];
    for (int axis = 0; axis < back.rank; axis++)
        sizes[front.rank + axis] = back.sizes[axis];
    return (Shape){front.rank + back.rank, sizes};
}

Expr shape_count(Sym *sym, Shape shape)
{
    return shape_has_rank(shape) ? expr_product(sym, shape.sizes, (size_t)shape.rank)
                                 : EXPR_UNKNOWN;
}

Expr shape_is_empty(Sym *sym, Shape shape)
{
    Expr is_empty = shape_has_rank(shape) ? EXPR_FALSE : EXPR_UNKNOWN;
    for (int axis = 0; axis < shape.rank; axis++)
        is_empty = expr_or(sym, is_empty, expr_eq(sym, shape.sizes[axis], EXPR_ZERO));
    return is_empty;
}

int shape_small_count(Sym *sym, Shape shape)
{
    int64_t count = shape_has_rank(shape) ? 1 : -1;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t size;
        if (!expr_as_const(sym, shape.sizes[axis], &size) || size < 0 || size > MOST_ELEMENTS)
            return -1;
        count *= size;
        if (count > MOST_ELEMENTS)
            return -1;
    }
    return (int)count;
}

void shape_require_rank(Rule *rule, const char *what, Shape shape, int least, int most)
{
    if (!shape_has_rank(shape) || (shape.rank >= least && shape.rank <= most))
        return;
    const char *bound = least == most ? "" : shape.rank < least ? "at least " : "at most ";
    rule_refuse(rule, "%s must have rank %s%d, not %d", what, bound,
                shape.rank < least ? least : most, shape.rank);
}

Shape shape_unify(Rule *rule, Shape a, Shape b)
{
    if (!shape_has_rank(a) || !shape_has_rank(b))
        return shape_has_rank(a) ? a : b;
    if (a.rank != b.rank)
        rule_refuse(rule, "ranks differ: %d and %d", a.rank, b.rank);
    Expr *sizes = unset_sizes(rule, a.rank);
    for (int axis = 0; axis < a.rank; axis++)
        sizes[axis] = rule_require_equal(rule, "sizes", &a.sizes[axis], &b.sizes[axis]);
    return (Shape){a.rank, sizes};
}
