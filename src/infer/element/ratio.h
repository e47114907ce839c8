/* The float elements behind infer/element/element.h.
 *
 * A float that depends on sizes is a ratio. With p bits of precision, and a numerator within the
 * limit that the real records, the float lies on the same side of every integer as the ratio. */
#ifndef SHAPEC_INFER_ELEMENT_RATIO_H
#define SHAPEC_INFER_ELEMENT_RATIO_H

#include "infer/element/element.h"

/* Operands are known. `dtype` is the float type of the computation. */
Element real_from_integer(Rule *rule, Expr integer, DType dtype);
Element real_convert(Rule *rule, Element element, DType dtype);
Element real_unary(Rule *rule, UnaryOp op, DType dtype, Element element);
Element real_binary(Rule *rule, BinaryOp op, DType dtype, Element a, Element b);
Expr real_to_integer(Rule *rule, Element element); /* Toward zero. */

/* The same operations on constants, rounded to `dtype`. NaN where runtimes may differ. */
double float_round(double value, DType dtype);
double float_unary(UnaryOp op, DType dtype, double a);
double float_binary(BinaryOp op, DType dtype, double a, double b);

#endif
