/* Expressions as Python text for people. */
#ifndef SHAPEC_SYM_PRINT_H
#define SHAPEC_SYM_PRINT_H

#include "sym/expr.h"

/* Terminated, owned by `sym`, and printed once for each handle until a symbol is renamed.
 * EXPR_UNKNOWN is "?". */
Str expr_text(Sym *sym, Expr expr);
/* The same, but it may lie in the scratch arena. A graph in which every value has another size then
 * does not keep all their texts. */
Str expr_passing_text(Sym *sym, Expr expr);
/* Like expr_text, for a condition: `a == b` and `True`, where a size has `1 if a == b else 0` and
 * `1`. */
Str condition_text(Sym *sym, Expr condition);

#endif
