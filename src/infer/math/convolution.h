/* Convolution of an input [batch, channels, spatial axes...] with a weight of the same rank, which
 * is known and at least 3. There is one window for each spatial axis. */
#ifndef SHAPEC_INFER_MATH_CONVOLUTION_H
#define SHAPEC_INFER_MATH_CONVOLUTION_H

#include "infer/math/window.h"

typedef struct {
    Shape input, weight;
    Expr groups;
    const Window *windows;
} Convolution;

/* The weight is [filters, channels/groups, kernel...]. Requires that the channels match it. */
void convolution_require_channels(Rule *rule, const Convolution *conv);
/* The result's shape. Requires that, and that each window fits. */
Shape shape_convolve(Rule *rule, const Convolution *conv);
/* The weight is [channels, filters/groups, kernel...]. The caller checks the sizes' signs. */
Shape shape_convolve_transposed(Rule *rule, const Convolution *conv, const Expr *output_padding);
/* Counts the work of either. `positions` is the result of a convolution, or the input of a
 * transposed one: each of its elements meets one slice of the weight. */
void convolution_count_work(Rule *rule, Shape positions, Shape weight, Shape result, bool has_bias);

#endif
