#include "cost/growth.h"

#include "sym/facts.h"
#include "sym/operation.h"

enum { MOST_TERMS = 8 };

typedef struct {
    int degree;
    int count;
    Expr terms[MOST_TERMS]; /* Distinct products of symbols. */
} Growth;

static const Growth constant_growth = {0, 1, {EXPR_ONE}};
static const Growth unknown_growth = {0};

static void add_term(Growth *growth, Expr term)
{
    for (int i = 0; i < growth->count; i++)
        if (growth->terms[i] == term)
            return;
    if (growth->count < MOST_TERMS)
        growth->terms[growth->count++] = term;
}

static Growth faster(Growth a, Growth b)
{
    if (a.degree != b.degree)
        return a.degree > b.degree ? a : b;
    for (int i = 0; i < b.count; i++)
        add_term(&a, b.terms[i]);
    return a;
}

static Growth product(Sym *sym, Growth a, Growth b)
{
    Growth result = {.degree = a.degree + b.degree};
    for (int i = 0; i < a.count; i++)
        for (int j = 0; j < b.count; j++)
            add_term(&result, expr_mul(sym, a.terms[i], b.terms[j]));
    return result;
}

static Growth growth_of(Sym *sym, Expr expr)
{
    Operation operation = expr_operation(sym, expr);
    const Expr *operands = operation.operands;
    Growth growth = constant_growth;
    if (operation.kind == OPERATION_SYMBOL)
        return (Growth){1, 1, {expr}};
    if (operation.kind == OPERATION_CONSTANT || operation.kind >= OPERATION_EQ)
        return growth;
    if (operation.kind == OPERATION_MOD)
        return growth_of(sym, operands[1]);
    if (operation.kind == OPERATION_FLOOR_DIV && expr_as_const(sym, operands[1], &(int64_t){0}))
        return growth_of(sym, operands[0]);
    if (operation.kind == OPERATION_FLOOR_DIV || operation.kind == OPERATION_ISQRT)
        return unknown_growth;

    for (size_t i = operation.kind == OPERATION_SELECT; i < operation.count; i++) {
        /* What is taken away from a count cannot be what makes it grow. */
        if (operation.kind == OPERATION_ADD && sym_range(sym, operands[i]).max <= 0)
            continue;
        Growth part = growth_of(sym, operands[i]);
        if (!part.count)
            return part;
        if (operation.kind == OPERATION_MUL)
            growth = product(sym, growth, part);
        else if (operation.kind != OPERATION_MIN)
            growth = faster(growth, part);
        else if (i == 0 || part.degree < growth.degree)
            growth = part;
    }
    return growth;
}

Expr expr_growth(Sym *sym, Expr count)
{
    Growth growth = count ? growth_of(sym, count) : unknown_growth;
    return growth.count ? expr_sum(sym, growth.terms, (size_t)growth.count) : EXPR_UNKNOWN;
}
