#include "sym/tidy.h"

#include "sym/form.h"

static void add_conjuncts(Sym *sym, Arena *arena, TidyConditions *list, TidyCondition item)
{
    Expr condition = sym_simplify(sym, expr_truth(sym, item.condition));
    const Form *form = form_of(sym, condition);
    if (form->kind == FORM_AND) {
        for (size_t i = 0; i < form->count; i++)
            add_conjuncts(sym, arena, list, (TidyCondition){form->operands[i], item.origin});
    } else if (condition != EXPR_UNKNOWN && !sym_holds(sym, condition)) {
        VEC_PUSH(arena, list, (TidyCondition){condition, item.origin});
        sym_assume(sym, condition);
    }
}

TidyConditions conditions_tidy(Sym *sym, Arena *arena, const Expr *conditions, size_t count)
{
    TidyConditions list = {0};
    Nesting nesting;
    nesting_enter(sym, &nesting);
    for (size_t i = 0; i < count; i++)
        add_conjuncts(sym, arena, &list, (TidyCondition){conditions[i], (uint32_t)i});
    nesting_undo(&nesting);
    return list;
}
