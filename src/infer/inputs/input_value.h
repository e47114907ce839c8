/* An input that the caller gives a value: `--input k==3`. */
#ifndef SHAPEC_INFER_INPUTS_INPUT_VALUE_H
#define SHAPEC_INFER_INPUTS_INPUT_VALUE_H

#include "infer/inputs/input_spec.h"
#include "infer/rule/rule.h"

/* `type` is the declared one, without any optional around it. */
const Abstract *input_value(Rule *rule, ValueId input, const Type *type, const InputSpec *spec);

#endif
