/* What becomes of the known elements when an operator computes with them. As in contents.h, each
 * function completes a draft whose type and shape are set. */
#ifndef SHAPEC_INFER_MATH_ARITHMETIC_H
#define SHAPEC_INFER_MATH_ARITHMETIC_H

#include "infer/element/element.h"
#include "infer/math/layout.h"

void contents_unary(Rule *rule, Abstract *draft, UnaryOp op, const Abstract *a);
/* The operands have one type, and broadcast to the draft. */
void contents_binary(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a,
                     const Abstract *b);
void contents_select(Rule *rule, Abstract *draft, const Abstract *condition, const Abstract *a,
                     const Abstract *b);
void contents_cast(Rule *rule, Abstract *draft, const Abstract *from);

/* Folds the axes with a sum, product, minimum or maximum. */
void contents_reduce(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *from, AxisSet axes);

typedef struct {
    BinaryOp op; /* A sum or a product. */
    int axis;
    bool exclusive, reverse;
} Accumulation;

void contents_accumulate(Rule *rule, Abstract *draft, const Abstract *from, Accumulation how);

/* The elements start, start + step and so on. */
void contents_progression(Rule *rule, Abstract *draft, Element start, Element step);

#endif
