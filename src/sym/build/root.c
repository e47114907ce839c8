/* Integer square roots. */
#include "sym/build/parts.h"

/* The root of `coefficient*monomial`, or EXPR_UNKNOWN if that is not a square. */
static Expr term_root(Sym *sym, Expr monomial, int64_t coefficient)
{
    Factors factors = factors_of(sym, &monomial);
    int64_t number = int_root(coefficient);
    if (number * number != coefficient || factors.count % 2 != 0)
        return EXPR_UNKNOWN;
    Expr root = expr_const(sym, number);
    for (size_t i = 0; i < factors.count; i += 2)
        root = factors.atoms[i] == factors.atoms[i + 1] ? expr_mul(sym, root, factors.atoms[i])
                                                        : EXPR_UNKNOWN;
    return root;
}

/* An expression whose square is `expr`, or EXPR_UNKNOWN. As with a root on paper, each further term
 * is the leading term of what is left, divided by twice the first. */
static Expr exact_root(Sym *sym, Expr expr)
{
    int64_t coefficient;
    Expr leading = expr_leading_term(sym, expr, &coefficient);
    Expr first = term_root(sym, leading, coefficient);
    Expr root = first;
    for (size_t i = 0; i < FORM_MAX_OPERANDS && root != EXPR_UNKNOWN; i++) {
        Expr left = expr_sub(sym, expr, expr_mul(sym, root, root));
        if (kind_of(sym, left) == FORM_CONSTANT)
            return left == EXPR_ZERO ? root : EXPR_UNKNOWN;
        leading = expr_leading_term(sym, left, &coefficient);
        Expr term = affine_form(sym, leading, coefficient, 0);
        Expr twice = expr_affine(sym, first, 2, 0);
        if (kind_of(sym, twice) == FORM_CONSTANT)
            break;
        root = expr_add(sym, root, expr_long_divide(sym, term, twice, &left));
        if (left != EXPR_ZERO)
            break;
    }
    return EXPR_UNKNOWN;
}

Expr expr_isqrt(Sym *sym, Expr a)
{
    int64_t value;
    if (expr_as_const(sym, a, &value))
        return expr_const(sym, int_root(value));
    const Form *form = form_of(sym, a);
    if (form->kind == FORM_MAX && form->count == 2 && form->operands[1] == EXPR_ZERO)
        return expr_isqrt(sym, form->operands[0]);
    Expr root = expr_has(sym, a, HAS_PRODUCT) ? exact_root(sym, a) : EXPR_UNKNOWN;
    return root != EXPR_UNKNOWN ? expr_abs(sym, root)
                                : expr_settle(sym, form_of_one(sym, FORM_ROOT, a, 0));
}
