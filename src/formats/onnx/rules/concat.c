#include "formats/onnx/rules/concat.h"

#include "formats/onnx/rules/common.h"
#include "infer/math/layout.h"

enum { NO_AXIS = -1 };

static Expr others_agree(Sym *sym, Shape a, Shape b, int axis)
{
    Expr agree = a.rank == b.rank ? EXPR_TRUE : EXPR_FALSE;
    for (int i = 0; i < a.rank && i < b.rank; i++)
        if (i != axis && a.sizes[i] != b.sizes[i])
            agree = expr_and(sym, agree, expr_eq(sym, a.sizes[i], b.sizes[i]));
    return agree;
}

/* The first part that is not known to be empty, else the first with a rank. */
static Shape first_filled(Sym *sym, const Shape *shapes, size_t count)
{
    Shape first = SHAPE_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        if (!shape_has_rank(shapes[i]))
            continue;
        if (shape_is_empty(sym, shapes[i]) != EXPR_TRUE)
            return shapes[i];
        if (!shape_has_rank(first))
            first = shapes[i];
    }
    return first;
}

/* The part whose other sizes the result has. One of unknown rank may lead in place of an empty one.
 */
static Shape leading_shape(Rule *rule, const Shape *shapes, size_t count)
{
    Shape leader = first_filled(rule->sym, shapes, count);
    bool are_ranked = true;
    for (size_t i = 0; i < count; i++)
        are_ranked = are_ranked && shape_has_rank(shapes[i]);
    Proof is_empty = are_ranked || !shape_has_rank(leader)
                         ? PROOF_FALSE
                         : sym_prove(rule->sym, shape_is_empty(rule->sym, leader));
    if (is_empty == PROOF_UNKNOWN)
        rule_assume_in_words(rule, "an input of unknown rank matches the others, even if empty");
    return is_empty == PROOF_TRUE ? SHAPE_UNKNOWN : leader;
}

/* The shape with which a part takes part in the checks. */
static Shape checked_shape(Rule *rule, Shape leader, Shape shape, int axis, bool is_first)
{
    Sym *sym = rule->sym;
    if ((shape.rank == leader.rank && shape.sizes == leader.sizes) ||
        (rule_overlooks_empty(rule, shape) && rule_overlooks_empty(rule, leader)))
        return shape;
    Expr agree = others_agree(sym, leader, shape, axis);
    if (!shape_has_rank(shape) || sym_holds(sym, agree))
        return shape;
    Expr is_empty = shape_is_empty(sym, shape);
    bool is_ignored = is_empty == EXPR_TRUE;
    /* If all are empty, the first one leads after all. */
    if (!is_ignored || is_first) {
        Expr is_unchecked =
            expr_or(sym, is_ignored ? EXPR_FALSE : is_empty, shape_is_empty(sym, leader));
        Expr is_checked = expr_or(sym, agree, expr_not(sym, is_unchecked));
        const char *reason =
            "empty inputs match the others, though the runtime does not check them";
        if (is_ignored || axis == NO_AXIS || shape.rank != leader.rank) {
            rule_rely_on(rule, is_checked, reason);
        } else if (!rule_assume(rule, is_checked, reason)) {
            /* A leader with elements gives the other sizes, whether or not this part has any. */
            rule_rely_on(rule, expr_or(sym, agree, expr_not(sym, shape_is_empty(sym, leader))),
                         reason);
            rule_require(rule, expr_or(sym, agree, is_empty), "the other sizes must match");
            return shape_with(rule, leader, axis, shape.sizes[axis]);
        }
    }
    if (is_ignored && axis == NO_AXIS)
        return leader;
    return is_ignored && shape.rank >= leader.rank
               ? shape_with(rule, leader, axis, shape.sizes[axis])
               : shape;
}

/* The shapes with which the parts take part in the checks. Without an axis they are stacked, and
 * otherwise it is counted from the front. NULL if not even the result's rank follows. */
static const Shape *checked_shapes(Rule *rule, const Abstract *const *parts, size_t count,
                                   int64_t *axis)
{
    Shape *shapes = NEW_ARRAY(rule->scratch, Shape, count);
    for (size_t i = 0; i < count; i++)
        shapes[i] = parts[i]->shape;
    Shape leader = leading_shape(rule, shapes, count);
    if (!shape_has_rank(leader) || rule->is_unfounded)
        return NULL;
    if (axis)
        *axis = rule_axis(rule, *axis, leader.rank);
    for (size_t i = 0; i < count; i++)
        shapes[i] = checked_shape(rule, leader, shapes[i], axis ? (int)*axis : NO_AXIS, i == 0);
    return rule->is_unfounded ? NULL : shapes;
}

void onnx_stack(Rule *rule, DType dtype, const Abstract *const *parts, size_t count, int64_t axis)
{
    const Shape *shapes = checked_shapes(rule, parts, count, NULL);
    rule_set_tensor(rule, 0, dtype,
                    shapes ? shape_stack(rule, shapes, count, axis) : SHAPE_UNKNOWN);
}

void onnx_concat(Rule *rule, DType dtype, const Abstract *const *parts, size_t count, int64_t axis)
{
    const Shape *shapes = checked_shapes(rule, parts, count, &axis);
    if (!shapes) {
        rule_set_tensor(rule, 0, dtype, SHAPE_UNKNOWN);
        return;
    }
    Abstract *output = rule_set_tensor(rule, 0, dtype, shape_concat(rule, shapes, count, axis));
    contents_concat(rule, output, parts, count, (int)axis);
}
