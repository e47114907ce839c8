#include "infer/math/convolution.h"

#include "infer/rule/shape.h"
#include "infer/rule/work.h"

static void require_whole_groups(Rule *rule, const Convolution *conv)
{
    Sym *sym = rule->sym;
    rule_require(rule, expr_gt(sym, conv->groups, EXPR_ZERO), "there must be at least one group");
    rule_require(rule, expr_eq(sym, expr_mod(sym, conv->weight.sizes[0], conv->groups), EXPR_ZERO),
                 "the filters must divide into the groups");
}

void convolution_require_channels(Rule *rule, const Convolution *conv)
{
    /* An error can say where a size came from only if it points into the weight's shape. */
    const Expr *per_group = &conv->weight.sizes[1];
    Expr channels = expr_mul(rule->sym, *per_group, conv->groups);
    rule_require_equal(rule, "input channels", &conv->input.sizes[1],
                       conv->groups == EXPR_ONE ? per_group : &channels);
    require_whole_groups(rule, conv);
}

Shape shape_convolve(Rule *rule, const Convolution *conv)
{
    convolution_require_channels(rule, conv);
    Expr *sizes = shape_copy_sizes(rule, conv->input);
    sizes[1] = conv->weight.sizes[0];
    for (int axis = 2; axis < conv->input.rank; axis++) {
        Window window = conv->windows[axis - 2];
        rule_require(rule, window_fits(rule->sym, sizes[axis], window),
                     "the kernel must fit the padded input");
        sizes[axis] = window_count(rule, sizes[axis], window, WINDOW_FLOOR);
    }
    return (Shape){conv->input.rank, sizes};
}

Shape shape_convolve_transposed(Rule *rule, const Convolution *conv, const Expr *output_padding)
{
    rule_require_equal(rule, "input channels", &conv->input.sizes[1], &conv->weight.sizes[0]);
    require_whole_groups(rule, conv);
    Expr *sizes = shape_copy_sizes(rule, conv->input);
    sizes[1] = expr_mul(rule->sym, conv->weight.sizes[1], conv->groups);
    for (int axis = 2; axis < conv->input.rank; axis++)
        sizes[axis] = window_transposed_size(rule, sizes[axis], conv->windows[axis - 2],
                                             output_padding[axis - 2]);
    return (Shape){conv->input.rank, sizes};
}

void convolution_count_work(Rule *rule, Shape positions, Shape weight, Shape result, bool has_bias)
{
    if (!rule_counts_work(rule))
        return;
    Sym *sym = rule->sym;
    Expr slice = shape_count(sym, shape_part(weight, 1, weight.rank));
    rule_count_work(rule, expr_mul(sym, shape_count(sym, positions), slice),
                    has_bias ? shape_count(sym, result) : EXPR_ZERO);
}
