/* Python's ints, floats and bools. */
#ifndef SHAPEC_FORMATS_TORCH_NUMBERS_H
#define SHAPEC_FORMATS_TORCH_NUMBERS_H

#include "infer/element/element.h"

typedef struct {
    DType dtype; /* int64, float64 or bool; unknown for what is not known to be one of them. */
    Element element;
} Number;

Number number_of(const Abstract *value);
/* In the wider of the two types, as in Python. BINARY_DIV is the true division. */
Number number_binary(Rule *rule, BinaryOp op, Number a, Number b);

/* An int operand, or `otherwise` if it is None or left out. */
Expr torch_int(Rule *rule, size_t index, Expr otherwise);

/* Converted to the type that the graph declares, so the rule must be RULE_UNCACHED. */
void torch_set_number(Rule *rule, size_t index, Number number);
void torch_set_int(Rule *rule, Expr value);
void torch_set_bool(Rule *rule, Expr condition);

#endif
