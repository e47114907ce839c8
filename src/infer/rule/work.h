/* The work that a node does, for `shapec cost`. */
#ifndef SHAPEC_INFER_RULE_WORK_H
#define SHAPEC_INFER_RULE_WORK_H

#include "infer/rule/rule.h"

/* Whether anyone is counting. Otherwise the functions below do nothing. */
bool rule_counts_work(const Rule *rule);
/* Adds to the node's work, in place of what its properties say. `macs` are the multiply-accumulates
 * of products and convolutions, padding included. `arithmetic` is every other operation on one
 * element. Either may be EXPR_UNKNOWN. Under a condition, the work counts only where that holds. */
void rule_count_work(Rule *rule, Expr macs, Expr arithmetic);

/* Of all the tensors in a value, which may be NULL. EXPR_UNKNOWN if that cannot be told. */
Expr abstract_bytes(Sym *sym, const Abstract *value);

/* For a rule that walks a block once, though it runs `count` times: take a mark before the walk. */
uint32_t rule_work_mark(const Rule *rule);
void rule_repeat_work(Rule *rule, uint32_t mark, Expr count);

#endif
