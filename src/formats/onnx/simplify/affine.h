/* Nodes that multiply a value by a constant, add one, or both. */
#ifndef SHAPEC_FORMATS_ONNX_SIMPLIFY_AFFINE_H
#define SHAPEC_FORMATS_ONNX_SIMPLIFY_AFFINE_H

#include "formats/onnx/simplify/simplifier.h"

/* input * scale + shift, in the input's shape. Both are finite and float64. Either may be NULL. */
typedef struct {
    ValueId input;
    const Tensor *scale, *shift;
} Affine;

/* Reads an Add, Sub, Mul, Div or Neg on floats, or a BatchNormalization that is not training. */
bool affine_of(Rewrite *rewrite, const Node *node, Affine *affine);
/* The operand of a binary node that is not a weight, if the other one is. Else NO_VALUE. */
ValueId variable_operand(const Rewrite *rewrite, const Node *node, const Tensor **weight);

/* Rounds a tensor to a float type. NULL if that overflows. */
const Tensor *narrowed(Evaluator *evaluator, const Tensor *tensor, DType dtype);

#endif
