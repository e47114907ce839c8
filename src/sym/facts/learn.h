/* Adding facts, and using them on expressions, both without a search. Private to src/sym. */
#ifndef SHAPEC_SYM_FACTS_LEARN_H
#define SHAPEC_SYM_FACTS_LEARN_H

#include "sym/build/parts.h"

/* Adds a rewritten condition to the facts. False means that it contradicts them, and the caller
 * must then undo the changes. */
bool facts_add(Sym *sym, Expr condition);

/* Builds `expr` again under today's facts, with each symbol that they replace or pin replaced. */
Expr expr_rewrite(Sym *sym, Expr expr);

/* Whether it is a constant, or a symbol that the facts equate with nothing else. */
static inline bool expr_is_left_alone(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    if (form->kind != FORM_SYMBOL)
        return form->kind == FORM_CONSTANT;
    const Symbol *symbol = &sym->symbols.items[form->constant];
    if (!form->layer && !symbol->bound_depth)
        return !interval_is_point(symbol->range);
    return knowledge_of(sym, form)->replacement == EXPR_UNKNOWN &&
           !interval_is_point(sym_range(sym, expr));
}

#endif
