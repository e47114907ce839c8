/* The constructors. Each simplifies with the ranges and congruences now in scope, so its result
 * equals what was asked for wherever the facts hold. None of them starts a search. */
#ifndef SHAPEC_SYM_BUILD_BUILD_H
#define SHAPEC_SYM_BUILD_BUILD_H

#include "sym/form/handle.h"

Expr expr_add(Sym *sym, Expr a, Expr b);
Expr expr_sub(Sym *sym, Expr a, Expr b);
Expr expr_neg(Sym *sym, Expr a);
Expr expr_mul(Sym *sym, Expr a, Expr b);
Expr expr_sum(Sym *sym, const Expr *terms, size_t count);
Expr expr_product(Sym *sym, const Expr *factors, size_t count);
/* Divisions are meant only where the divisor is not 0: `(a*b) // b` is `a`. */
Expr expr_floor_div(Sym *sym, Expr a, Expr b);
Expr expr_ceil_div(Sym *sym, Expr a, Expr b);
Expr expr_trunc_div(Sym *sym, Expr a, Expr b);
Expr expr_mod(Sym *sym, Expr a, Expr b); /* With the sign of `b`. */
/* A min, max or select is decided here only by ranges. sym_decide_choices asks the prover. */
Expr expr_min(Sym *sym, Expr a, Expr b);
Expr expr_max(Sym *sym, Expr a, Expr b);
Expr expr_abs(Sym *sym, Expr a);
/* The square root, rounded down. That of a negative number is 0. */
Expr expr_isqrt(Sym *sym, Expr a);
Expr expr_select(Sym *sym, Expr condition, Expr then, Expr otherwise);

/* Conditions. They decide what ranges decide; sym_prove tries harder. Where a condition is
 * expected, any other expression means "is not 0". */
Expr expr_eq(Sym *sym, Expr a, Expr b);
Expr expr_ne(Sym *sym, Expr a, Expr b);
Expr expr_lt(Sym *sym, Expr a, Expr b);
Expr expr_le(Sym *sym, Expr a, Expr b);
Expr expr_gt(Sym *sym, Expr a, Expr b);
Expr expr_ge(Sym *sym, Expr a, Expr b);
Expr expr_not(Sym *sym, Expr a);
Expr expr_and(Sym *sym, Expr a, Expr b);
Expr expr_or(Sym *sym, Expr a, Expr b);

/* The condition that evaluating `expr` divides by no zero. */
Expr expr_is_defined(Sym *sym, Expr expr);

/* Whether the condition is one inequality; if so, it means `margin >= 0`. */
bool expr_as_at_least_zero(Sym *sym, Expr condition, Expr *margin);

/* Replaces each symbol of `from` by its partner in `to`, all at once. */
Expr expr_substitute(Sym *sym, Expr expr, const Expr *from, const Expr *to, size_t count);
/* The same for the symbols with the first `count` ids. One stays if its entry is EXPR_UNKNOWN. */
Expr expr_substitute_by_id(Sym *sym, Expr expr, const Expr *table, uint32_t count);

#endif
