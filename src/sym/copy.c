#include "sym/copy.h"
#include "sym/build/parts.h"

Sym *sym_copy_symbols(Arena *arena, const Sym *from)
{
    Sym *to = sym_new(arena);
    for (SymbolId id = 0; id < from->symbols.count; id++) {
        const Symbol *symbol = &from->symbols.items[id];
        Expr lower = expr_copy(to, from, symbol->lower);
        Expr upper = expr_copy(to, from, symbol->upper);
        sym_add_symbol(to, symbol->kind, symbol->name, symbol->range);
        symbol_set_bounds(to, id, lower, upper);
    }
    return to;
}

Expr expr_copy(Sym *to, const Sym *from, Expr expr)
{
    if (expr == EXPR_UNKNOWN || expr_is_small(expr))
        return expr;
    const Form *form = form_of(from, expr);
    Expr operands[FORM_MAX_OPERANDS] = {0};
    for (size_t i = 0; i < form->count; i++)
        operands[i] = expr_copy(to, from, form->operands[i]);
    return form_rebuild(to, form, operands);
}
