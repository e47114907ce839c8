#include "infer/math/window.h"

Expr window_extent(Sym *sym, Window window)
{
    return expr_add(sym, expr_mul(sym, window.dilation, expr_sub(sym, window.kernel, EXPR_ONE)),
                    EXPR_ONE);
}

/* What the padding and the window's own extent add to the distance that it can move. It is usually
 * constant, so it is summed apart from the size. */
static Expr slack(Sym *sym, Window window)
{
    return expr_sub(sym, expr_add(sym, window.pad_before, window.pad_after),
                    window_extent(sym, window));
}

Expr window_fits(Sym *sym, Expr size, Window window)
{
    return window.pads_to_same ? EXPR_TRUE : expr_ge(sym, size, expr_neg(sym, slack(sym, window)));
}

Expr window_fits_rounded(Sym *sym, Expr size, Window window, WindowRounding rounding)
{
    if (rounding != WINDOW_FLOOR)
        window.pad_after = expr_add(sym, window.pad_after, expr_sub(sym, window.stride, EXPR_ONE));
    return window_fits(sym, size, window);
}

static void require_positive(Rule *rule, Window window)
{
    rule_require(rule, expr_gt(rule->sym, window.kernel, EXPR_ZERO),
                 "the kernel must not be empty");
    rule_require(rule, expr_gt(rule->sym, window.stride, EXPR_ZERO), "the stride must be positive");
    rule_require(rule, expr_gt(rule->sym, window.dilation, EXPR_ZERO),
                 "the dilation must be positive");
}

Expr window_count(Rule *rule, Expr size, Window window, WindowRounding rounding)
{
    Sym *sym = rule->sym;
    require_positive(rule, window);
    if (window.pads_to_same)
        return expr_ceil_div(sym, size, window.stride);
    Expr reach = expr_add(sym, size, expr_add(sym, slack(sym, window), window.stride));
    Expr count =
        (rounding == WINDOW_FLOOR ? expr_floor_div : expr_ceil_div)(sym, reach, window.stride);
    if (rounding != WINDOW_CEIL)
        return count;

    Expr starts = expr_ceil_div(sym, expr_add(sym, size, window.pad_before), window.stride);
    /* Only one window is dropped, however wide the trailing padding. */
    return expr_min(sym, count, expr_max(sym, starts, expr_sub(sym, count, EXPR_ONE)));
}

Expr window_transposed_size(Rule *rule, Expr size, Window window, Expr output_padding)
{
    Sym *sym = rule->sym;
    require_positive(rule, window);
    Expr spread = expr_mul(sym, expr_sub(sym, size, EXPR_ONE), window.stride);
    Expr full = expr_add(sym, expr_add(sym, spread, window_extent(sym, window)), output_padding);
    return expr_sub(sym, full, expr_add(sym, window.pad_before, window.pad_after));
}
