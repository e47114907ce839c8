/* The same symbols and expressions, free of the facts that were learnt about them. */
#ifndef SHAPEC_SYM_COPY_H
#define SHAPEC_SYM_COPY_H

#include "sym/expr.h"

/* Each symbol keeps its id, name, range and bounds. */
Sym *sym_copy_symbols(Arena *arena, const Sym *from);
/* `to` is such a copy of `from`. */
Expr expr_copy(Sym *to, const Sym *from, Expr expr);

#endif
