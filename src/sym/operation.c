#include "sym/operation.h"

#include "sym/build/parts.h"

_Static_assert(OPERATION_MAX_OPERANDS == FORM_MAX_OPERANDS + 1, "the terms, and a constant");

static Operation operation_of_two(OperationKind kind, Expr a, Expr b)
{
    return (Operation){kind, 2, {a, b}};
}

static Operation operation_of_form(OperationKind kind, const Form *form)
{
    Operation operation = {.kind = kind, .count = form->count};
    memcpy(operation.operands, form->operands, form->count * sizeof(Expr));
    return operation;
}

/* The facts play no part, so that a piece is never simplified back into the whole. */
static Expr as_it_stands(Poly *poly)
{
    int64_t scale;
    Expr core = poly_plain_core(poly, &scale);
    return affine_form(poly->sym, core, scale, poly->constant);
}

/* `coefficient*factor`, where the factor is a monomial or a remainder by a constant. */
typedef struct {
    Expr factor;
    int64_t coefficient;
    Remainder remainder; /* Its divisor is 0 for a monomial. */
} Summand;

static Expr remainder_form(Sym *sym, Remainder remainder)
{
    Poly poly;
    poly_init(&poly, sym, remainder.numerator);
    poly_add(&poly, remainder.division, -remainder.divisor);
    return as_it_stands(&poly);
}

/* Afterwards only the constant of `rest` is left to account for. */
static size_t take_summands(Poly *rest, Summand summands[FORM_MAX_OPERANDS])
{
    size_t count = 0;
    for (Remainder found; poly_take_remainder(rest, &found);) {
        Expr remainder = remainder_form(rest->sym, found);
        summands[count++] = (Summand){remainder, found.factor, found};
    }
    for (size_t i = 0; i < rest->count; i++)
        summands[count++] =
            (Summand){.factor = rest->monomials[i], .coefficient = rest->coefficients[i]};
    return count;
}

static Expr summand_form(Sym *sym, Summand summand)
{
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    poly_add(&poly, summand.factor, summand.coefficient);
    return as_it_stands(&poly);
}

static Operation sum_operation(Sym *sym, Expr expr)
{
    Poly rest;
    Summand summands[FORM_MAX_OPERANDS];
    poly_init(&rest, sym, expr);
    size_t count = take_summands(&rest, summands);
    if (count == 1 && rest.constant == 0) {
        Summand only = summands[0];
        if (only.coefficient == 1)
            return operation_of_two(OPERATION_MOD, only.remainder.numerator,
                                    expr_const(sym, only.remainder.divisor));
        const Form *factor = form_of(sym, only.factor);
        Operation product = {OPERATION_MUL, 1, {expr_const(sym, only.coefficient)}};
        for (size_t i = 0; i < (factor->kind == FORM_PRODUCT ? factor->count : 1U); i++)
            product.operands[product.count++] =
                factor->kind == FORM_PRODUCT ? factor->operands[i] : only.factor;
        return product;
    }
    Operation sum = {.kind = OPERATION_ADD, .count = count};
    for (size_t i = 0; i < count; i++)
        sum.operands[i] = summand_form(sym, summands[i]);
    if (rest.constant != 0)
        sum.operands[sum.count++] = affine_form(sym, EXPR_ZERO, 0, rest.constant);
    return sum;
}

/* Each term goes to the side where it is positive. */
static Operation comparison_operation(Sym *sym, OperationKind kind, const Form *form)
{
    Poly rest;
    Poly sides[2];
    Summand summands[FORM_MAX_OPERANDS];
    poly_init(&rest, sym, form->operands[0]);
    poly_init(&sides[0], sym, EXPR_ZERO);
    poly_init(&sides[1], sym, EXPR_ZERO);
    size_t count = take_summands(&rest, summands);
    for (size_t i = 0; i < count; i++) {
        int64_t coefficient = summands[i].coefficient;
        poly_add(&sides[coefficient < 0], summands[i].factor,
                 coefficient < 0 ? -coefficient : coefficient);
    }
    sides[1].constant += form->constant - rest.constant;
    return operation_of_two(kind, as_it_stands(&sides[0]), as_it_stands(&sides[1]));
}

Operation expr_operation(Sym *sym, Expr expr)
{
    static const OperationKind kinds[] = {
        [FORM_CONSTANT] = OPERATION_CONSTANT,
        [FORM_SYMBOL] = OPERATION_SYMBOL,
        [FORM_PRODUCT] = OPERATION_MUL,
        [FORM_QUOTIENT] = OPERATION_FLOOR_DIV,
        [FORM_REMAINDER] = OPERATION_MOD,
        [FORM_MIN] = OPERATION_MIN,
        [FORM_MAX] = OPERATION_MAX,
        [FORM_SELECT] = OPERATION_SELECT,
        [FORM_EQ] = OPERATION_EQ,
        [FORM_NE] = OPERATION_NE,
        [FORM_GE] = OPERATION_GE,
        [FORM_LE] = OPERATION_LE,
        [FORM_AND] = OPERATION_AND,
        [FORM_OR] = OPERATION_OR,
    };
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_AFFINE || form->kind == FORM_SUM)
        return sum_operation(sym, expr);
    if (form->kind == FORM_DIV && form->constant == 1)
        return expr_operation(sym, form->operands[0]);
    if (form->kind == FORM_DIV)
        return operation_of_two(OPERATION_FLOOR_DIV, form->operands[0],
                                expr_const(sym, form->constant));
    if (form->kind == FORM_ROOT)
        return (Operation){OPERATION_ISQRT, 1, {expr_max(sym, form->operands[0], EXPR_ZERO)}};
    if (kind_is_comparison(form->kind))
        return comparison_operation(sym, kinds[form->kind], form);
    return operation_of_form(kinds[form->kind], form);
}
