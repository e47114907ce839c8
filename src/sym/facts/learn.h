/* Adding facts, and using them on expressions, both without a search. Private to src/sym. */
#ifndef SHAPEC_SYM_FACTS_LEARN_H
#define SHAPEC_SYM_FACTS_LEARN_H

#include "sym/build/parts.h"

/* Adds a rewritten condition to the facts. False means that it contradicts them, and the caller
 * must then undo the changes. */
bool facts_add(Sym *sym, Expr condition);

/* Builds `expr` again under today's facts, with each symbol that they replace or pin replaced. */
Expr expr_rewrite(Sym *sym, Expr expr);

#endif
