/* Symbols that facts or bounds relate to each other form a family. Facts about one family say
 * nothing about another. Private to src/sym. */
#ifndef SHAPEC_SYM_FACTS_FAMILY_H
#define SHAPEC_SYM_FACTS_FAMILY_H

#include "sym/form/form.h"

typedef struct {
    const Sym *sym;
    SymbolId *parents; /* Each symbol has a parent in its family, and one is its own parent. */
} Families;

Families families_find(const Sym *sym, Arena *arena);
/* Puts all symbols of `expr`, which has some, into one family. */
void families_join(Families families, Expr expr);
/* The same symbol for all members of a family. */
SymbolId family_of(Families families, SymbolId id);

#endif
