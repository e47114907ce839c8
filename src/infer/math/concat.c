#include "infer/math/concat.h"

#include "infer/math/shape.h"
#include "infer/merge.h"

static Shape first_with_rank(const Shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (shape_has_rank(shapes[i]))
            return shapes[i];
    return SHAPE_UNKNOWN;
}

/* A lax concatenation checks two sizes only if neither operand is empty. */
static bool must_agree(Rule *rule, Shape a, Shape b, int axis)
{
    Sym *sym = rule->sym;
    Expr equal = expr_eq(sym, a.sizes[axis], b.sizes[axis]);
    if (sym_holds(sym, equal))
        return true;
    Expr is_checked = expr_not(sym, expr_or(sym, shape_is_empty(sym, a), shape_is_empty(sym, b)));
    return rule_assume(rule, expr_or(sym, equal, is_checked),
                       "an empty operand's other sizes agree too");
}

/* Where sizes cannot be made to agree, the first operand that is not empty gives the result's. */
static Expr lax_size(Sym *sym, const Shape *shapes, size_t count, int axis)
{
    Expr size = shape_has_rank(shapes[0]) ? shapes[0].sizes[axis] : EXPR_UNKNOWN;
    for (size_t i = count; i-- > 0;)
        size = shape_has_rank(shapes[i])
                   ? expr_select(sym, shape_is_empty(sym, shapes[i]), size, shapes[i].sizes[axis])
                   : EXPR_UNKNOWN;
    return size;
}

static Shape concat(Rule *rule, const Shape *shapes, size_t count, int64_t given_axis, bool is_lax)
{
    Shape first = first_with_rank(shapes, count);
    if (!shape_has_rank(first))
        return first;
    int axis = rule_axis(rule, given_axis, first.rank);
    Expr *lengths = rule_exprs(rule, count);
    for (size_t i = 0; i < count; i++) {
        if (shape_has_rank(shapes[i]) && shapes[i].rank != first.rank)
            rule_refuse(rule, "the operands' ranks differ: %d and %d (operand %zu)", first.rank,
                        shapes[i].rank, i);
        lengths[i] = shape_has_rank(shapes[i]) ? shapes[i].sizes[axis] : EXPR_UNKNOWN;
    }

    Expr *sizes = shape_copy_sizes(rule, first);
    for (int other = 0; other < first.rank; other++) {
        for (size_t i = 0; i < count && other != axis; i++) {
            if (!shape_has_rank(shapes[i]) || shapes[i].sizes[other] == first.sizes[other])
                continue;
            if (is_lax && !must_agree(rule, first, shapes[i], other)) {
                sizes[other] = lax_size(rule->sym, shapes, count, other);
                break;
            }
            Expr agreed = rule_require_equal(rule, "sizes off the joined axis", &first.sizes[other],
                                             &shapes[i].sizes[other]);
            sizes[other] = rule_simpler_size(rule, sizes[other], agreed);
        }
    }
    sizes[axis] = expr_sum(rule->sym, lengths, count);
    return (Shape){first.rank, sizes};
}

Shape shape_concat(Rule *rule, const Shape *shapes, size_t count, int64_t axis)
{
    return concat(rule, shapes, count, axis, false);
}

Shape shape_concat_lax(Rule *rule, const Shape *shapes, size_t count, int64_t axis)
{
    return concat(rule, shapes, count, axis, true);
}

static Shape stacked(Rule *rule, Shape item, Expr count, int64_t axis)
{
    return shape_has_rank(item)
               ? shape_insert(rule, item, rule_axis(rule, axis, item.rank + 1), count)
               : item;
}

Shape shape_stack(Rule *rule, const Shape *shapes, size_t count, int64_t axis)
{
    Shape first = first_with_rank(shapes, count);
    Shape item = first;
    for (size_t i = 0; i < count; i++) {
        Shape agreed = shape_unify(rule, first, shapes[i]);
        for (int other = 0; other < item.rank; other++)
            if (rule_simpler_size(rule, item.sizes[other], agreed.sizes[other]) !=
                item.sizes[other])
                item = shape_with(rule, item, other, agreed.sizes[other]);
    }
    return stacked(rule, item, expr_const(rule->sym, (int64_t)count), axis);
}

static Shape shape_if_tensor(const Abstract *value)
{
    return value->kind == ABSTRACT_TENSOR ? value->shape : SHAPE_UNKNOWN;
}

Abstract list_join(Rule *rule, const Abstract *list, int64_t axis, bool stack)
{
    Abstract result = {.kind = ABSTRACT_TENSOR, .shape = SHAPE_UNKNOWN};
    if (list->kind != ABSTRACT_LIST)
        return result;
    rule_require(rule, expr_gt(rule->sym, list->length, EXPR_ZERO), "the list must not be empty");
    const Abstract *member = abstract_member(rule->pool, list);
    if (member->kind == ABSTRACT_TENSOR) {
        result.dtype = member->dtype;
        result.device = member->device;
        result.requires_grad = member->requires_grad;
    }

    Shape item = shape_if_tensor(member);
    if (list->items) {
        Shape *shapes = NEW_ARRAY(rule->scratch, Shape, list->count);
        for (uint32_t i = 0; i < list->count; i++)
            shapes[i] = shape_if_tensor(list->items[i]);
        result.shape = (stack ? shape_stack : shape_concat)(rule, shapes, list->count, axis);
    } else if (stack) {
        result.shape = stacked(rule, item, list->length, axis);
    } else if (shape_has_rank(item)) {
        int joined = rule_axis(rule, axis, item.rank);
        result.shape =
            shape_with(rule, item, joined, expr_mul(rule->sym, item.sizes[joined], list->length));
    }
    return result;
}
