/* The typical element of a float tensor, for infer/element/typical.h: a chain of steps, none of
 * which ever falls, applied to an integer. Models bucket distances this way, through a logarithm.
 *
 * An image is held by a symbol that nothing else reads. Each function accepts any expression in
 * place of one, and then gives EXPR_UNKNOWN. */
#ifndef SHAPEC_INFER_ELEMENT_FLOAT_IMAGE_H
#define SHAPEC_INFER_ELEMENT_FLOAT_IMAGE_H

#include "infer/element/element.h"
#include "infer/rule/ledger.h"

Expr float_image_of_integer(Rule *rule, Expr source, DType dtype);
Expr float_image_convert(Rule *rule, Expr image, DType dtype);
Expr float_image_unary(Rule *rule, Expr image, UnaryOp op, DType dtype);
Expr float_image_logarithm(Rule *rule, Expr image, DType dtype);
/* One operand must be the same constant throughout. */
Expr float_image_binary(Rule *rule, BinaryOp op, const Abstract *a, const Abstract *b);
Expr float_image_to_integer(Rule *rule, Expr expr); /* A typical int64. */

Expr float_image_source(const Rule *rule, Expr image);
Expr float_image_over(Rule *rule, Expr image, Expr source); /* The same steps. */

#endif
