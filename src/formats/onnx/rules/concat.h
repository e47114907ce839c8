/* Joining tensors as ONNX Runtime does, which checks no size of an empty one. */
#ifndef SHAPEC_FORMATS_ONNX_RULES_CONCAT_H
#define SHAPEC_FORMATS_ONNX_RULES_CONCAT_H

#include "infer/rule/rule.h"

/* Each sets the first output. There is at least one part. */
void onnx_stack(Rule *rule, DType dtype, const Abstract *const *parts, size_t count, int64_t axis);
void onnx_concat(Rule *rule, DType dtype, const Abstract *const *parts, size_t count, int64_t axis);

#endif
