/* Rebuilding an expression from changed parts. */
#include "sym/build/parts.h"

static Expr rebuild_sum(Sym *sym, const Form *form, const Expr *operands)
{
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    poly.constant = form->constant;
    for (size_t i = 0; i < form->count; i++)
        poly_add(&poly, operands[i], coefficients_of(form)[i]);
    if (!poly.is_too_long)
        return poly_finish(&poly);
    Expr sum = expr_const(sym, form->constant);
    for (size_t i = 0; i < form->count; i++)
        sum = expr_add(sym, sum, expr_affine(sym, operands[i], coefficients_of(form)[i], 0));
    return sum;
}

Expr form_rebuild(Sym *sym, const Form *form, const Expr *operands)
{
    switch (form->kind) {
    case FORM_CONSTANT:
        return expr_const(sym, form->constant);
    case FORM_SYMBOL:
        return sym->symbols.items[form->constant].expr;
    case FORM_AFFINE:
    case FORM_SUM:
        return rebuild_sum(sym, form, operands);
    case FORM_PRODUCT:
        return expr_product(sym, operands, form->count);
    case FORM_DIV:
        if (form->constant == 1)
            return expr_bracketed(sym, operands[0]);
        return expr_floor_div(sym, operands[0], expr_const(sym, form->constant));
    case FORM_QUOTIENT:
        return expr_floor_div(sym, operands[0], operands[1]);
    case FORM_REMAINDER:
        return expr_mod(sym, operands[0], operands[1]);
    case FORM_ROOT:
        return expr_isqrt(sym, operands[0]);
    case FORM_MIN:
    case FORM_MAX:
        return expr_extremum(sym, form->kind, operands, form->count);
    case FORM_SELECT:
        return expr_select(sym, operands[0], operands[1], operands[2]);
    case FORM_EQ:
    case FORM_NE:
    case FORM_GE:
    case FORM_LE:
        return expr_compare(sym, form->kind, operands[0], form->constant);
    case FORM_AND:
    case FORM_OR:
        break;
    }
    return expr_junction(sym, form->kind, operands, form->count);
}

/* Without `from`, `to` is by SymbolId. */
typedef struct {
    Sym *sym;
    const Expr *from, *to;
    size_t count;
} Substitution;

static Expr partner_of(const Substitution *substitution, Expr symbol, size_t id)
{
    if (!substitution->from)
        return id < substitution->count && substitution->to[id] ? substitution->to[id] : symbol;
    for (size_t i = 0; i < substitution->count; i++)
        if (substitution->from[i] == symbol)
            return substitution->to[i];
    return symbol;
}

static Expr substitute(const Substitution *substitution, Expr expr)
{
    const Form *form = form_of(substitution->sym, expr);
    if (form->kind == FORM_SYMBOL)
        return partner_of(substitution, expr, (size_t)form->constant);
    Expr operands[FORM_MAX_OPERANDS];
    operands[1] = operands[2] = EXPR_UNKNOWN; /* Analyzers cannot tell a kind's count. */
    bool is_same = true;
    for (size_t i = 0; i < form->count; i++) {
        operands[i] = substitute(substitution, form->operands[i]);
        is_same &= operands[i] == form->operands[i];
    }
    return is_same ? expr : form_rebuild(substitution->sym, form, operands);
}

Expr expr_substitute(Sym *sym, Expr expr, const Expr *from, const Expr *to, size_t count)
{
    return substitute(&(Substitution){sym, from, to, count}, expr);
}

Expr expr_substitute_by_id(Sym *sym, Expr expr, const Expr *table, uint32_t count)
{
    return count ? substitute(&(Substitution){sym, NULL, table, count}, expr) : expr;
}
