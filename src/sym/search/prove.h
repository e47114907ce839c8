/* Assuming and proving: everything that may start a search. */
#ifndef SHAPEC_SYM_SEARCH_PROVE_H
#define SHAPEC_SYM_SEARCH_PROVE_H

#include "sym/form/handle.h"

/* Without searches, questions are decided by rewriting and ranges alone. That is several times as
 * fast, and leaves more of them unknown. */
void sym_forgo_searches(Sym *sym, bool forgoes);

/* False, with the facts unchanged, if the condition is found to contradict them.
 * Assuming EXPR_UNKNOWN changes nothing. */
bool sym_assume(Sym *sym, Expr condition);
/* The same for a fact that a person states, which also means that its divisors are not 0. */
bool sym_assume_as_written(Sym *sym, Expr condition);

/* Each question has its own budget of steps, so the answer depends only on the condition and the
 * facts. Answers are remembered until the facts change. */
Proof sym_prove(Sym *sym, Expr condition);

/* Half of sym_prove, at half the cost: whether the answer is PROOF_TRUE. */
bool sym_holds(Sym *sym, Expr condition);
/* The other half: whether the answer is PROOF_FALSE. */
bool sym_refutes(Sym *sym, Expr condition);

typedef struct {
    SymbolIdVec
        symbols;    /* Those of the condition, and those that facts or bounds relate to them. */
    int64_t *sizes; /* By SymbolId. */
} Example;

/* Looks for small sizes that meet the condition and the facts. They are checked by evaluation, so
 * an example is always right, but one may be missed. This costs far more than a proof. */
bool sym_find_example(Sym *sym, Expr condition, Arena *arena, Example *example);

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
