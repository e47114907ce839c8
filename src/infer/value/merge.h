/* One abstract value from two, or from one with its expressions rewritten. */
#ifndef SHAPEC_INFER_VALUE_MERGE_H
#define SHAPEC_INFER_VALUE_MERGE_H

#include "infer/value/abstract.h"

/* `a` where the condition holds, else `b`: sizes become selects, and different ranks a choice. */
const Abstract *abstract_select(Pool *pool, Expr condition, const Abstract *a, const Abstract *b);

/* What holds for both. Sizes that differ become EXPR_UNKNOWN. */
const Abstract *abstract_common(Pool *pool, const Abstract *a, const Abstract *b);

/* What holds for every item of a list; never, for an empty one. */
const Abstract *abstract_member(Pool *pool, const Abstract *list);

/* A choice as what its alternatives share, and marked optional if one of them is none. Any other
 * value as it is. */
const Abstract *abstract_without_choice(Pool *pool, const Abstract *value);

typedef enum {
    SLOT_SIZE,    /* Of an axis or a list. */
    SLOT_INTEGER, /* An element. */
    SLOT_BOOLEAN, /* An element, or the condition of a choice. */
    SLOT_DETAIL,  /* May as well be unknown: an extreme, or anything in a `member`. */
} SlotKind;

typedef struct {
    Expr (*merge)(void *user, SlotKind slot, Expr a, Expr b);
    void *user;
} Merger;

/* Like abstract_common, but `merger` decides each size and integer element that both have, equal
 * ones too, in a fixed order. */
const Abstract *abstract_merge(Pool *pool, const Abstract *a, const Abstract *b, Merger merger);

typedef struct {
    Expr (*rewrite)(void *user, SlotKind slot, Expr expr);
    void *user;
    bool keeps_typical; /* No report shows a typical element, and proofs about one are dear. */
} Rewriter;

/* Visits expressions in a fixed order. A float that depends on a changed one becomes unknown. */
const Abstract *abstract_rewrite(Pool *pool, const Abstract *value, Rewriter rewriter);
/* Building a min, max or select decides it only by ranges. This asks the prover too. */
const Abstract *abstract_decide_choices(Pool *pool, const Abstract *value);
/* With the facts now in scope. */
const Abstract *abstract_simplify(Pool *pool, const Abstract *value);

#endif
