/* Python's lists and tuples, whether or not their items are known one by one. */
#ifndef SHAPEC_FORMATS_TORCH_SEQUENCES_H
#define SHAPEC_FORMATS_TORCH_SEQUENCES_H

#include "formats/torch/dialect.h"

/* A longer list that an operator makes keeps only what its items share. */
enum { MOST_ITEMS = 1024 };

/* A tuple as the list of its items; what is neither, as a list of which nothing is known. */
const Abstract *pylist_of(Rule *rule, const Abstract *value);
bool pylist_is_itemized(const Abstract *list);

/* Requires that the index is in range. */
const Abstract *pylist_item(Rule *rule, const Abstract *list, Expr index);
const Abstract *pylist_concat(Rule *rule, const Abstract *front, const Abstract *back);
const Abstract *pylist_repeat(Rule *rule, const Abstract *list, Expr times);
/* `count` items, every `step` from `first` on. They are all in the list. */
const Abstract *pylist_part(Rule *rule, const Abstract *list, Expr first, Expr count, Expr step);
/* The same items in an order that is not known, unless they are constant ints. */
const Abstract *pylist_sorted(Rule *rule, const Abstract *list, Expr reverses);

/* For a reader, before it adds a node to a block. If that unpacks the pieces that the node before
 * it has cut, the cut gets their number as its `_outputs` attribute, as in a traced graph. */
void torch_note_unpacking(Model *model, const Block *block, const Node *node);

/* Python's `==`. May be unknown. */
Expr torch_equal(Rule *rule, const Abstract *a, const Abstract *b);
/* The rule of `==` if the variant is true, else of `!=`. */
void torch_infer_equality(Rule *rule);

/* Fails with ERROR_LIMIT if putting the value in a container would nest it too deeply. */
void torch_require_shallow(Rule *rule, const Abstract *value);

#endif
