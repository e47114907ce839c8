/* Changes in place, as the walk meets them: each alias gets the new value, or forgets. */
#ifndef SHAPEC_FORMATS_TORCH_CHANGES_H
#define SHAPEC_FORMATS_TORCH_CHANGES_H

#include "formats/torch/aliases.h"

/* The end of the row of a rule with an effect. It runs once, whatever choices its operands hold. */
#define HAS_EFFECT(storage)                                                                        \
    .flags = RULE_UNCACHED | RULE_TAKES_CHOICES, .properties = {PURITY_EFFECT, storage}

/* For the rule of a node that changes its first operand, a list or a dictionary. */
void torch_replace_container(Rule *rule, const Abstract *changed);

/* After any node: what it did to tensors. Completes the result of one that has no rule. */
void torch_apply_changes(Torch *torch, Rule *rule, const Abstract **outputs);

/* With nothing known about the elements of the tensors in it. */
const Abstract *torch_without_elements(Rule *rule, const Abstract *value);

/* An operator's result, or with autocast also an operand, as the mode leaves it. */
const Abstract *torch_in_mode(Rule *rule, TorchMode mode, const Abstract *value);

#endif
