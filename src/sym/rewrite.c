/* Rebuilding an expression from changed parts. */
#include "sym/poly.h"

enum { MOST_EFFORT = 48 };

static Expr rebuild_sum(Sym *sym, const Form *form, const Expr *operands)
{
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    poly.constant = form->constant;
    for (size_t i = 0; i < form->count; i++)
        poly_add(&poly, operands[i], coefficients_of(form)[i]);
    return poly_finish(&poly);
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
        return expr_floor_div(sym, operands[0], expr_const(sym, form->constant));
    case FORM_QUOTIENT:
        return expr_floor_div(sym, operands[0], operands[1]);
    case FORM_REMAINDER:
        return expr_mod(sym, operands[0], operands[1]);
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

static Expr simplify_form(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    Expr settled = expr_settle(sym, expr);
    if (settled != expr)
        return settled;
    if (knowledge_of(sym, form)->replacement != EXPR_UNKNOWN)
        return expr_simplify(sym, knowledge_of(sym, form)->replacement);

    Expr operands[FORM_MAX_OPERANDS];
    operands[0] = operands[1] = operands[2] = EXPR_UNKNOWN; /* All that a fixed arity reads. */
    bool is_same = true;
    for (size_t i = 0; i < form->count; i++) {
        operands[i] = expr_simplify(sym, form->operands[i]);
        is_same &= operands[i] == form->operands[i];
    }
    bool facts_matter = (form->flags & (HAS_QUOTIENT | HAS_CHOICE)) ||
                        ((form->flags & HAS_DIV) && sym->congruence_count) ||
                        kind_is_condition(form->kind);
    if (is_same && (!facts_matter || is_out_of_effort(sym)))
        return expr;
    Expr result = form_rebuild(sym, form, operands);
    if (result == EXPR_UNKNOWN)
        return expr;
    return result == expr ? expr : expr_simplify(sym, result);
}

static void remember_simplified(Sym *sym, Expr expr, Expr simplified)
{
    Memo *memo = memo_of(sym, expr);
    memo->simplified_in = sym->epoch;
    memo->simplified = simplified;
}

static bool is_left_alone(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_SYMBOL)
        return knowledge_of(sym, form)->replacement == EXPR_UNKNOWN &&
               !interval_is_point(sym_range(sym, expr));
    return form->kind == FORM_CONSTANT;
}

static Expr simplify_afresh(Sym *sym, Expr expr)
{
    Nesting nesting;
    if (!nesting_enter(sym, &nesting))
        return expr;
    if (!sym->is_simplifying)
        sym->effort_left = MOST_EFFORT;
    sym->is_simplifying = true;
    remember_simplified(sym, expr, expr); /* Replacements may lead back here. */
    int withheld = expr_is_tangled(sym, expr) ? sym->effort_left : 0;
    sym->effort_left -= withheld;
    Expr result = simplify_form(sym, expr);
    sym->effort_left += withheld;
    remember_simplified(sym, expr, result);
    nesting_keep(&nesting);
    return result;
}

Expr expr_simplify(Sym *sym, Expr expr)
{
    if (is_left_alone(sym, expr))
        return expr;
    const Memo *memo = memo_of(sym, expr);
    return memo->simplified_in == sym->epoch ? memo->simplified : simplify_afresh(sym, expr);
}

Expr expr_substitute(Sym *sym, Expr expr, const Expr *from, const Expr *to, size_t count)
{
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_SYMBOL)
        for (size_t i = 0; i < count; i++)
            if (from[i] == expr)
                return to[i];
    Expr operands[FORM_MAX_OPERANDS];
    bool is_same = true;
    for (size_t i = 0; i < form->count; i++) {
        operands[i] = expr_substitute(sym, form->operands[i], from, to, count);
        is_same &= operands[i] == form->operands[i];
    }
    return is_same ? expr : form_rebuild(sym, form, operands);
}
