/* Scopes of facts, and the ranges that expressions have in them. */
#ifndef SHAPEC_SYM_RANGE_RANGE_H
#define SHAPEC_SYM_RANGE_RANGE_H

#include "sym/form/handle.h"

/* What is assumed in a scope ends with it, as does everything cached from that. Popping cannot
 * fail. Expressions and symbols stay. */
void sym_push_scope(Sym *sym);
void sym_pop_scope(Sym *sym);

/* Quick, and loose where the expression is not monotone or facts relate its symbols. */
Interval sym_range(Sym *sym, Expr expr);

/* A new nameless symbol with lower <= it <= max(lower, upper); either may be EXPR_UNKNOWN. The
 * bounds outlive every scope, and so never imply anything about older symbols. */
Expr sym_add_bounded(Sym *sym, SymbolKind kind, Expr lower, Expr upper);

/* Whether the facts hold for these values: one for each SymbolId, and within its sym_range. */
bool sym_admits(const Sym *sym, const int64_t *values);

#endif
