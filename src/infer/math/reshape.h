/* The same elements in another shape. */
#ifndef SHAPEC_INFER_MATH_RESHAPE_H
#define SHAPEC_INFER_MATH_RESHAPE_H

#include "infer/rule/rule.h"

/* PyTorch's reshape of `count` elements, on expressions alone: 0 is a size, and one target may be
 * -1, even if that is not known statically. Fills `sizes`, and returns when it succeeds. */
Expr reshape_sizes(Sym *sym, Expr count, Ints target, Expr *sizes);

typedef enum {
    RESHAPE_TORCH,
    RESHAPE_ZERO_COPIES,  /* ONNX and Caffe2: 0 stands for the input's size on that axis. */
    RESHAPE_ZERO_IS_SIZE, /* ONNX with allowzero. */
} ReshapeStyle;

Shape shape_reshape(Rule *rule, Shape input, Ints target, ReshapeStyle style);

#endif
