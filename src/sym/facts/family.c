#include "sym/facts/family.h"

SymbolId family_of(Families families, SymbolId id)
{
    SymbolId *parents = families.parents;
    while (parents[id] != id)
        id = parents[id] = parents[parents[id]];
    return id;
}

static void join(Families families, SymbolId id, Expr expr)
{
    const Form *form = form_of(families.sym, expr);
    for (size_t i = 0; i < form->count; i++)
        join(families, id, form->operands[i]);
    if (form->kind == FORM_SYMBOL) {
        SymbolId family = family_of(families, id);
        families.parents[family_of(families, (SymbolId)form->constant)] = family;
    }
}

void families_join(Families families, Expr expr)
{
    join(families, newest_symbol(families.sym, expr), expr);
}

Families families_find(const Sym *sym, Arena *arena)
{
    Families families = {sym, NEW_ARRAY(arena, SymbolId, sym->symbols.count)};
    for (SymbolId id = 0; id < sym->symbols.count; id++) {
        families.parents[id] = id;
        join(families, id, sym->symbols.items[id].lower);
        join(families, id, sym->symbols.items[id].upper);
    }
    for (uint32_t i = 1; i < sym->layers.count; i++)
        families_join(families, sym->layers.items[i].owner);
    return families;
}
