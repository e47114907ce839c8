#include "infer/math/concat.h"

#include "infer/rule/shape.h"
#include "infer/value/merge.h"

static Shape first_with_rank(const Shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (shape_has_rank(shapes[i]))
            return shapes[i];
    return SHAPE_UNKNOWN;
}

Shape shape_concat(Rule *rule, const Shape *shapes, size_t count, int64_t axis)
{
    Shape first = first_with_rank(shapes, count);
    if (!shape_has_rank(first))
        return first;
    int along = rule_axis(rule, axis, first.rank);
    Expr *lengths = rule_exprs(rule, count);
    for (size_t i = 0; i < count; i++) {
        if (shape_has_rank(shapes[i]) && shapes[i].rank != first.rank)
            rule_refuse(rule, "the operands' ranks differ: %d and %d (operand %zu)", first.rank,
                        shapes[i].rank, i);
        lengths[i] = shape_has_rank(shapes[i]) ? shapes[i].sizes[along] : EXPR_UNKNOWN;
    }

    Expr *sizes = shape_copy_sizes(rule, first);
    for (int other = 0; other < first.rank; other++) {
        for (size_t i = 0; i < count && other != along; i++) {
            if (!shape_has_rank(shapes[i]) || shapes[i].sizes[other] == first.sizes[other])
                continue;
            Expr agreed = rule_require_equal(rule, "sizes off the joined axis", &first.sizes[other],
                                             &shapes[i].sizes[other]);
            sizes[other] = rule_simpler_size(rule, sizes[other], agreed);
        }
    }
    sizes[along] = expr_sum(rule->sym, lengths, count);
    return (Shape){first.rank, sizes};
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
