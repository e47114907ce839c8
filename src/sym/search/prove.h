/* Assuming and proving: everything that may start a search. */
#ifndef SHAPEC_SYM_SEARCH_PROVE_H
#define SHAPEC_SYM_SEARCH_PROVE_H

#include "sym/form/handle.h"

/* False, with the facts unchanged, if the condition is found to contradict them.
 * Assuming EXPR_UNKNOWN changes nothing. */
bool sym_assume(Sym *sym, Expr condition);

/* Each question has its own budget of steps, so the answer depends only on the condition and the
 * facts. Answers are remembered until the facts change. */
Proof sym_prove(Sym *sym, Expr condition);

/* Half of sym_prove, at half the cost: whether the answer is PROOF_TRUE. */
bool sym_holds(Sym *sym, Expr condition);
/* The other half: whether the answer is PROOF_FALSE. */
bool sym_refutes(Sym *sym, Expr condition);

/* The tightest limits that the prover can show, or the extreme integer where it shows none. Each
 * costs one proof where sym_range is tight already, and up to 60 where it is not. */
int64_t sym_maximum(Sym *sym, Expr expr);
int64_t sym_minimum(Sym *sym, Expr expr);

/* Rebuilds an expression with today's facts: equal symbols become the oldest one, a pinned symbol
 * its value, a decided min, max or select its winner. Input symbols are never replaced by others
 * of another kind. A decided condition becomes EXPR_TRUE or EXPR_FALSE. Remembered, like proofs. */
Expr sym_simplify(Sym *sym, Expr expr);

/* The part of sym_simplify that needs the prover: each min, max and select loses the operands that
 * can never be its value. It takes constant time where there is none. */
Expr sym_decide_choices(Sym *sym, Expr expr);

#endif
