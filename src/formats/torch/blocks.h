/* Branches and loops, with the outer values that their blocks change in place. */
#ifndef SHAPEC_FORMATS_TORCH_BLOCKS_H
#define SHAPEC_FORMATS_TORCH_BLOCKS_H

#include "formats/torch/dialect.h"

/* A rule that walks blocks passes choices on, so that their changes happen once. */
enum { WALKS_BLOCKS = RULE_UNCACHED | RULE_TAKES_CHOICES };

/* The node's attribute number `index`. Fails unless it is a block with such ends. */
const Block *torch_block(Rule *rule, size_t index, size_t input_count, size_t output_count);

/* Whether a number, or the one element of a tensor, is not zero. May be unknown. */
Expr torch_truth(Rule *rule, const Abstract *value);

/* Sets the outputs from the node's two blocks, which both take `operands`. */
void torch_branch(Rule *rule, Expr condition, const Abstract *const *operands, size_t count);

/* As rule_loop. */
Expr torch_loop(Rule *rule, const Loop *loop);

/* Room for so many values, in scratch memory, starting with the `count` given ones. */
const Abstract **torch_values(Rule *rule, const Abstract *const *given, size_t count, size_t room);
void torch_set_outputs(Rule *rule, const Abstract *const *values);

#endif
