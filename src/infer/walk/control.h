/* For rules that branch, loop, or walk blocks of their own. */
#ifndef SHAPEC_INFER_WALK_CONTROL_H
#define SHAPEC_INFER_WALK_CONTROL_H

#include "infer/rule/rule.h"

/* Walks a block. Conditions inside it name their own nodes. Each array has the block's length. */
void walk_block(Walk *walk, const Block *block, const Abstract *const *inputs,
                const Abstract **outputs);

/* Gives the outputs the types that the file declares, as for an operator that has no rule. */
void walk_trust_declarations(Rule *rule);
/* All that a declared type says, apart from its sizes and ranks, which are not trusted. */
const Abstract *abstract_of_type(Rule *rule, const Type *type);

/* Fills `results` for one side of a condition, or refuses. */
typedef void (*Arm)(Rule *rule, bool side, void *user, const Abstract **results);

/* Runs each side that can happen, under its condition, and joins `count` results. What a side
 * requires carries its condition. A side that refuses is ruled out, with its message as the reason;
 * if both do, so does this. An unknown condition becomes a data symbol. */
void rule_fork(Rule *rule, Expr condition, Arm arm, void *user, const Abstract **results,
               size_t count);

typedef struct {
    Expr max_trips; /* INT64_MAX for no limit. May be unknown, or negative. */
    Expr enters;    /* Whether the first trip starts. May be unknown. */
    size_t count;
    const Abstract **carried; /* Before the loop; afterwards, after it. */
    /* Updates `carried` for one trip, and returns whether to go on. It is called several times,
     * also on trial, and so must keep no state of its own. */
    Expr (*body)(Rule *rule, void *user, Expr index, const Abstract **carried);
    void *user;
} Loop;

/* Unrolls a few constant trips. Otherwise a carried size, integer or list length that changes by a
 * fixed step gets its closed form, and any other a fresh symbol. To collect one value from each
 * trip, carry a list and append to it. Returns the number of trips. */
Expr rule_loop(Rule *rule, const Loop *loop);

/* A list with one more item at its end, whether or not its length is constant. */
const Abstract *abstract_append(Pool *pool, const Abstract *list, const Abstract *item);

#endif
