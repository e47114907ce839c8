/* The prover's front: remembered answers first, then the cheap tests. */
#include "sym/form.h"

bool sym_holds(Sym *sym, Expr condition)
{
    if (expr_is_small(condition))
        return condition != EXPR_FALSE;
    return sym_simplify(sym, expr_truth(sym, condition)) == EXPR_TRUE;
}

Proof sym_prove(Sym *sym, Expr condition)
{
    if (sym_holds(sym, condition))
        return PROOF_TRUE;
    return sym_holds(sym, expr_not(sym, condition)) ? PROOF_FALSE : PROOF_UNKNOWN;
}
