/* Reading sequences, for the operators that loop over them. */
#ifndef SHAPEC_FORMATS_ONNX_RULES_SEQUENCE_H
#define SHAPEC_FORMATS_ONNX_RULES_SEQUENCE_H

#include "infer/rule/rule.h"

/* Fails unless the input may be a sequence. An unknown value is one of unknown tensors. */
const Abstract *onnx_sequence(Rule *rule, size_t index);
/* `position` counts from the front, and may be unknown. */
const Abstract *onnx_sequence_item(Rule *rule, const Abstract *sequence, Expr position);

#endif
