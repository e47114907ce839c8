/* Simplification that asks the prover. Private to src/sym. */
#ifndef SHAPEC_SYM_SEARCH_DECIDE_H
#define SHAPEC_SYM_SEARCH_DECIDE_H

#include "sym/facts/learn.h"
#include "sym/search/prove.h"

/* sym_simplify, without asking the prover about a condition as a whole. */
Expr expr_simplified(Sym *sym, Expr expr);
/* An `and` or `or` without the operands that the prover shows to make no difference. */
Expr condition_pruned(Sym *sym, Expr condition);
/* The same for the operands, at any depth, that their neighbours make needless. */
Expr condition_minimized(Sym *sym, Expr condition);

#endif
