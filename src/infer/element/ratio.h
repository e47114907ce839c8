/* Arithmetic on the float elements behind infer/element/element.h. */
#ifndef SHAPEC_INFER_ELEMENT_RATIO_H
#define SHAPEC_INFER_ELEMENT_RATIO_H

#include "infer/element/element.h"

/* Operands are known. `dtype` is the float type of the computation. */
Element real_from_integer(Rule *rule, Expr integer, DType dtype);
Element real_convert(Rule *rule, Element element, DType dtype);
Element real_unary(Rule *rule, UnaryOp op, DType dtype, Element element);
Element real_binary(Rule *rule, BinaryOp op, DType dtype, Element a, Element b);
Expr real_to_integer(Rule *rule, Element element); /* Toward zero. */

/* To the nearest integer, with halves away from zero, as C's `round` does. */
Expr real_round_away(Rule *rule, Element element);

/* rounding.c */

typedef enum { ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO, ROUND_HALF_EVEN, ROUND_HALF_AWAY } Rounding;

/* For a real that is not constant. The result holds once real_rely_on has succeeded for it. Where
 * the float computation is irregular, it has a fresh symbol. */
Expr real_rounded(Rule *rule, Rounding rounding, Element element);
/* Assumes the sizes within which the model of this float holds. False if that is not allowed. */
bool real_rely_on(Rule *rule, Element element);

/* The same operations on constants, rounded to `dtype`. NaN where runtimes may differ. */
double float_round(double value, DType dtype);
double float_unary(UnaryOp op, DType dtype, double a);
double float_binary(BinaryOp op, DType dtype, double a, double b);

#endif
