/* A window that slides along one axis: convolution, pooling, and their transposes. */
#ifndef SHAPEC_INFER_MATH_WINDOW_H
#define SHAPEC_INFER_MATH_WINDOW_H

#include "infer/rule/rule.h"

typedef struct {
    Expr kernel, stride, dilation;
    Expr pad_before, pad_after;
    /* The padding is whatever gives size/stride positions, rounded up. */
    bool pads_to_same;
} Window;

typedef enum {
    WINDOW_FLOOR,
    WINDOW_CEIL,      /* A last window counts if it starts in the input or its leading padding. */
    WINDOW_CEIL_KEEP, /* A last window always counts. */
} WindowRounding;

Expr window_extent(Sym *sym, Window window); /* dilation*(kernel - 1) + 1 */
/* The condition that one window fits the padded input. The caller requires or assumes it. */
Expr window_fits(Sym *sym, Expr size, Window window);
/* The same, where rounding up lets the window hang over the end by less than a stride. */
Expr window_fits_rounded(Sym *sym, Expr size, Window window, WindowRounding rounding);
/* How many positions there are. Requires a positive kernel, stride and dilation. */
Expr window_count(Rule *rule, Expr size, Window window, WindowRounding rounding);
/* The size that a transposed convolution makes of `size`. The caller checks its sign. */
Expr window_transposed_size(Rule *rule, Expr size, Window window, Expr output_padding);

#endif
