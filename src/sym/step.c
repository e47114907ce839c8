#include "sym/step.h"
#include "sym/build/parts.h"

static Step without_term(Sym *sym, Expr expr, Expr monomial, int64_t coefficient)
{
    Expr term = expr_mul(sym, monomial, expr_const(sym, coefficient));
    Expr rest = expr_sub(sym, expr, term);
    return coefficient < 0 ? (Step){STEP_SUB, rest, expr_neg(sym, term)}
                           : (Step){STEP_ADD, term, rest};
}

static Step last_step(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    const Expr *operands = form->operands;
    size_t last = form->count - 1U;
    switch (form->kind) {
    case FORM_AFFINE:
        if (form->constant)
            return without_term(sym, expr, operands[0], coefficients_of(form)[0]);
        return (Step){STEP_MUL, operands[0], expr_const(sym, coefficients_of(form)[0])};
    case FORM_SUM:
        return without_term(sym, expr, operands[last], coefficients_of(form)[last]);
    case FORM_PRODUCT:
        return (Step){STEP_MUL, expr_product(sym, operands, last), operands[last]};
    case FORM_DIV:
        if (form->constant == 1)
            return last_step(sym, operands[0]);
        return (Step){STEP_FLOOR_DIV, operands[0], expr_const(sym, form->constant)};
    case FORM_QUOTIENT:
        return (Step){STEP_FLOOR_DIV, operands[0], operands[1]};
    case FORM_REMAINDER:
        return (Step){STEP_MOD, operands[0], operands[1]};
    case FORM_MIN:
    case FORM_MAX:
        return (Step){form->kind == FORM_MIN ? STEP_MIN : STEP_MAX,
                      expr_extremum(sym, form->kind, operands, last), operands[last]};
    default:
        return (Step){0};
    }
}

bool expr_last_step(Sym *sym, Expr expr, Step *step)
{
    *step = last_step(sym, expr);
    return step->a != EXPR_UNKNOWN && step->b != EXPR_UNKNOWN && step->a != expr && step->b != expr;
}
