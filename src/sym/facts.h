/* What is known about the symbols, and what follows from it. */
#ifndef SHAPEC_SYM_FACTS_H
#define SHAPEC_SYM_FACTS_H

#include "sym/expr.h"

typedef enum { PROOF_UNKNOWN, PROOF_TRUE, PROOF_FALSE } Proof;

/* What is assumed in a scope ends with it, as does everything cached from that. Popping cannot
 * fail. Expressions and symbols stay. */
void sym_push_scope(Sym *sym);
void sym_pop_scope(Sym *sym);

/* False, with the facts unchanged, if the condition is found to contradict them.
 * Assuming EXPR_UNKNOWN changes nothing. */
bool sym_assume(Sym *sym, Expr condition);

/* Within a budget of steps. Answers are remembered, so asking again is cheap. */
Proof sym_prove(Sym *sym, Expr condition);

/* Half of sym_prove, at half the cost: whether the answer is PROOF_TRUE. */
bool sym_holds(Sym *sym, Expr condition);

/* Whether the facts hold for these values: one for each SymbolId, and within its sym_range. */
bool sym_admits(const Sym *sym, const int64_t *values);

/* Quick, and loose where the expression is not monotone or facts relate its symbols. */
Interval sym_range(Sym *sym, Expr expr);
/* The tightest limits that the prover can show, or the extreme integer where it shows none. Each
 * costs one proof where sym_range is tight already, and up to 60 where it is not. */
int64_t sym_maximum(Sym *sym, Expr expr);
int64_t sym_minimum(Sym *sym, Expr expr);

/* Rebuilds an expression with today's facts: equal symbols become the oldest one, a pinned symbol
 * its value, a decided min, max or select its winner. Input symbols are never replaced by others
 * of another kind. A decided condition becomes EXPR_TRUE or EXPR_FALSE. Remembered, like proofs. */
Expr sym_simplify(Sym *sym, Expr expr);

#endif
