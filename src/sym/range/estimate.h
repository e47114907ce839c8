/* What the facts in scope say of each form. Private to src/sym. */
#ifndef SHAPEC_SYM_RANGE_ESTIMATE_H
#define SHAPEC_SYM_RANGE_ESTIMATE_H

#include "sym/form/form.h"
#include "sym/range/range.h"

/* The range and congruence under the facts in scope. */
Estimate expr_estimate(Sym *sym, Expr expr);
/* The range that holds in every scope. */
Interval range_without_facts(Sym *sym, Expr expr);
/* The value of `expr` if its estimate leaves only one; otherwise `expr`. */
Expr expr_settle(Sym *sym, Expr expr);
/* Whether a fact says no more than the ranges of its symbols do. */
bool symbol_ranges_imply(Sym *sym, Expr fact);
/* The same for their congruences: `h // 2 == 2*(h // 4)` where 4 divides h. */
bool symbol_congruences_imply(Sym *sym, Expr fact);

/* Gives a new symbol its bounds. */
void symbol_set_bounds(Sym *sym, SymbolId id, Expr lower, Expr upper);
/* Whether its size lies between its bounds. `sizes` is indexed by SymbolId. */
bool symbol_meets_bounds(const Sym *sym, SymbolId id, const int64_t *sizes);
/* Whether its lower bound plainly does not exceed its upper one, which then holds. */
bool symbol_is_within_upper(Sym *sym, const Symbol *symbol);

/* For changing what is known of a form until the scope ends. */
Knowledge *knowledge_edit(Sym *sym, Expr expr);

/* A change of the facts that may be taken back. A failure that passes it takes it back too. */
typedef struct {
    Sym *sym;
    Checkpoint start;
    Cleanup cleanup;
} Trial;

void trial_begin(Sym *sym, Trial *trial);
void trial_keep(Trial *trial);
void trial_undo(Trial *trial);

#endif
