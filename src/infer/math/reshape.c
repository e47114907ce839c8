#include "infer/math/reshape.h"

#include "infer/rule/shape.h"

#define INFERRED EXPR_SMALL(-1)

enum { NO_AXIS = -1, SEVERAL_AXES = -2 };

/* The axis whose target is -1 or may be. A certain one leaves no room for others. */
static int inferred_axis(Sym *sym, Ints target)
{
    int found = NO_AXIS;
    for (int axis = 0; axis < target.count; axis++) {
        if (target.items[axis] == INFERRED)
            return axis;
        if (!sym_holds(sym, expr_ge(sym, target.items[axis], EXPR_ZERO)))
            found = found == NO_AXIS ? axis : SEVERAL_AXES;
    }
    return found;
}

/* The product of the targets on the other axes, and the condition that none of those is negative.
 */
static Expr product_without(Sym *sym, Ints target, int skipped, Expr *are_sizes)
{
    Expr product = EXPR_ONE;
    *are_sizes = EXPR_TRUE;
    for (int axis = 0; axis < target.count; axis++) {
        if (axis != skipped) {
            product = expr_mul(sym, product, target.items[axis]);
            *are_sizes = expr_and(sym, *are_sizes, expr_ge(sym, target.items[axis], EXPR_ZERO));
        }
    }
    return product;
}

static Expr divides(Sym *sym, Expr divisor, Expr count)
{
    if (divisor == EXPR_ZERO)
        return EXPR_FALSE;
    return expr_and(sym, expr_ne(sym, divisor, EXPR_ZERO),
                    expr_eq(sym, expr_mod(sym, count, divisor), EXPR_ZERO));
}

Expr reshape_sizes(Sym *sym, Expr count, Ints target, Expr *sizes)
{
    int certain = inferred_axis(sym, target);
    if (certain >= 0 && target.items[certain] != INFERRED)
        certain = NO_AXIS;
    Expr are_sizes;
    Expr product = product_without(sym, target, NO_AXIS, &are_sizes);
    Expr succeeds =
        certain >= 0 ? EXPR_FALSE : expr_and(sym, are_sizes, expr_eq(sym, product, count));
    for (int axis = 0; axis < target.count; axis++) {
        Expr size = target.items[axis];
        sizes[axis] = size;
        if (certain >= 0 ? axis != certain : sym_holds(sym, expr_ge(sym, size, EXPR_ZERO)))
            continue;
        Expr is_inferred = expr_eq(sym, size, INFERRED);
        Expr others = product_without(sym, target, axis, &are_sizes);
        succeeds = expr_or(
            sym, succeeds,
            expr_and(sym, expr_and(sym, is_inferred, are_sizes), divides(sym, others, count)));
        if (others != EXPR_ZERO)
            sizes[axis] = expr_select(sym, is_inferred, expr_floor_div(sym, count, others), size);
    }
    return succeeds;
}

/* The size that an ONNX target stands for, where 0 copies the input's. */
static Expr without_copy(Rule *rule, Shape input, int axis, Expr target)
{
    Sym *sym = rule->sym;
    Expr copied = axis < input.rank ? input.sizes[axis] : EXPR_UNKNOWN;
    if (target == copied || target == EXPR_UNKNOWN)
        return target;
    Expr is_size = expr_ne(sym, target, EXPR_ZERO);
    if (sym_holds(sym, is_size))
        return target;
    if (shape_has_rank(input) && axis >= input.rank) {
        rule_require(rule, is_size, "a target of 0 needs an axis of the input to copy");
        return target;
    }
    /* Only a size that the graph computed is taken at its word: any other may well mean "copy". */
    Expr means_itself = copied ? expr_or(sym, is_size, expr_eq(sym, copied, EXPR_ZERO)) : is_size;
    if (target != EXPR_ZERO && sym_range(sym, target).max > 0 &&
        (sym_range(sym, target).min > INT64_MIN || !expr_as_symbol(sym, target, &(SymbolId){0})) &&
        rule_assume(rule, means_itself, "a computed target of 0 would copy the input's size"))
        return target;
    return expr_select(sym, is_size, target, copied);
}

/* Takes the sizes that both have out of the input and the target, and returns their product.
 * What is left is simpler to divide, and still right where a shared size is 0. */
static Expr cancel_shared(Sym *sym, Expr *input, int rank, Expr *target, int count)
{
    Expr shared = EXPR_ONE;
    int64_t constant;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < rank && target[i] && !expr_as_const(sym, target[i], &constant); j++) {
            if (input[j] == target[i]) {
                shared = expr_mul(sym, shared, target[i]);
                input[j] = target[i] = EXPR_ONE;
            }
        }
    }
    return shared;
}

static void require_counts(Rule *rule, Expr condition, const char *problem, Shape input,
                           Ints target, int inferred)
{
    Expr are_sizes;
    if (condition == EXPR_TRUE)
        return;
    Expr counts[] = {shape_count(rule->sym, input),
                     product_without(rule->sym, target, inferred, &are_sizes)};
    rule_require_of_sizes(rule, condition, problem, &counts[0], &counts[1]);
}

/* For a target in which only `inferred`, if any, is -1. Gives the size on that axis. */
static Expr match_counts(Rule *rule, Shape input, Ints target, int inferred, ReshapeStyle style)
{
    Sym *sym = rule->sym;
    Expr *rest = shape_copy_sizes(rule, input);
    Expr *wanted = shape_copy_sizes(rule, (Shape){target.count, target.items});
    Expr shared = cancel_shared(sym, rest, input.rank, wanted, target.count);
    Expr are_sizes;
    Expr count = shape_count(sym, (Shape){input.rank, rest});
    Expr product = product_without(sym, (Ints){target.count, wanted}, inferred, &are_sizes);
    rule_require(rule, are_sizes, "a target must be a size, or the one -1");
    if (inferred == NO_AXIS) {
        if (count != product)
            require_counts(
                rule, expr_or(sym, expr_eq(sym, shared, EXPR_ZERO), expr_eq(sym, count, product)),
                "the numbers of elements differ", input, target, inferred);
        return EXPR_UNKNOWN;
    }

    if (style == RESHAPE_ZERO_IS_SIZE) {
        /* Beside a 0, ONNX Runtime solves -1 from the sizes that are not 0. */
        Expr has_elements = expr_ne(sym, count, EXPR_ZERO);
        Expr has_shared = expr_ne(sym, shared, EXPR_ZERO);
        Expr is_plain = expr_or(sym, expr_and(sym, has_shared, has_elements),
                                expr_and(sym, expr_ne(sym, product, EXPR_ZERO),
                                         expr_or(sym, has_shared, has_elements)));
        if (!rule_assume(rule, is_plain, "beside a size of 0, a target of -1 is ambiguous"))
            return EXPR_UNKNOWN;
    }
    for (int axis = 0; axis < target.count; axis++)
        if (axis != inferred)
            rule_require(rule,
                         expr_ne(sym, (style == RESHAPE_ZERO_IS_SIZE ? wanted : target.items)[axis],
                                 EXPR_ZERO),
                         "beside a size of 0, a target of -1 is ambiguous");
    require_counts(rule, divides(sym, product, count),
                   "the number of elements is no multiple of the other targets' product", input,
                   target, inferred);
    return expr_floor_div(sym, count, product);
}

/* A target of -1 needs the others to be sizes. In [heads, width // heads] they then are not, so
 * `heads` must be a size itself. */
static void rule_out_inferred(Rule *rule, Ints target, ReshapeStyle style)
{
    Sym *sym = rule->sym;
    Expr least = style == RESHAPE_ZERO_IS_SIZE ? EXPR_ZERO : EXPR_ONE;
    for (int axis = 0; axis < target.count; axis++) {
        Expr is_size = expr_ge(sym, target.items[axis], EXPR_ZERO);
        SymbolId id;
        if (!expr_as_symbol(sym, target.items[axis], &id) || sym_holds(sym, is_size))
            continue;
        Expr is_possible = EXPR_TRUE;
        for (int other = 0; other < target.count; other++) {
            Expr size = expr_substitute(sym, target.items[other], &target.items[axis],
                                        &(Expr){INFERRED}, 1);
            if (other != axis && size != EXPR_UNKNOWN)
                is_possible = expr_and(sym, is_possible, expr_ge(sym, size, least));
        }
        if (sym_prove(sym, is_possible) == PROOF_FALSE)
            rule_require(rule, is_size, "a target must be a size, or the one -1");
    }
}

Shape shape_reshape(Rule *rule, Shape input, Ints target, ReshapeStyle style)
{
    Sym *sym = rule->sym;
    if (target.count < 0)
        return SHAPE_UNKNOWN;
    Expr *sizes = shape_sizes(rule, target.count);
    bool is_known = true;
    for (int axis = 0; axis < target.count; axis++) {
        sizes[axis] = style == RESHAPE_ZERO_COPIES
                          ? without_copy(rule, input, axis, target.items[axis])
                          : target.items[axis];
        is_known &= sizes[axis] != EXPR_UNKNOWN;
    }
    target.items = sizes;
    Shape result = {target.count, sizes};
    int inferred = inferred_axis(sym, target);
    if (inferred == SEVERAL_AXES) {
        rule_out_inferred(rule, target, style);
        inferred = inferred_axis(sym, target);
    }
    if (inferred == NO_AXIS || (inferred >= 0 && sizes[inferred] == INFERRED)) {
        Expr size = match_counts(rule, input, target, inferred, style);
        return inferred == NO_AXIS ? result : shape_with(rule, result, inferred, size);
    }

    /* Some target may be -1. With several such, the exact answer is too long to be of use. */
    Expr count = shape_count(sym, input);
    Expr *solved = shape_copy_sizes(rule, result);
    Expr are_sizes;
    if (inferred >= 0 && is_known && count &&
        (style != RESHAPE_ZERO_IS_SIZE ||
         sym_holds(sym, expr_or(sym, expr_ne(sym, count, EXPR_ZERO),
                                expr_ne(sym, product_without(sym, target, inferred, &are_sizes),
                                        EXPR_ZERO))))) {
        rule_require(rule, reshape_sizes(sym, count, target, solved),
                     "the target must hold the input's elements");
        return (Shape){target.count, solved};
    }
    for (int axis = 0; axis < target.count; axis++)
        if (!sym_holds(sym, expr_ge(sym, sizes[axis], EXPR_ZERO)))
            solved[axis] = rule_data_size(rule, EXPR_ZERO, EXPR_UNKNOWN);
    result.sizes = solved;
    rule_require(rule, expr_eq(sym, shape_count(sym, result), count),
                 "the target must hold the input's elements");
    return result;
}
