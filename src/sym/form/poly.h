/* Polynomials over atoms, while they are being worked on. Private to src/sym. */
#ifndef SHAPEC_SYM_FORM_POLY_H
#define SHAPEC_SYM_FORM_POLY_H

#include "sym/form/form.h"

typedef struct {
    Sym *sym;
    bool failed;       /* An overflow, too many terms, or an unknown operand. */
    bool is_too_long;  /* It failed for having too many terms. */
    bool may_be_heavy; /* As in FormKey. */
    size_t count;
    Wide constant;
    Expr monomials[FORM_MAX_OPERANDS]; /* Sorted. */
    int64_t coefficients[FORM_MAX_OPERANDS];
} Poly;

/* A coefficient can always be negated. */
static inline bool is_coefficient(Wide value)
{
    return wide_fits(value) && value != INT64_MIN;
}

void poly_init(Poly *poly, Sym *sym, Expr start);
void poly_add(Poly *poly, Expr expr, int64_t factor);
/* Adds `factor*monomial*expr`. */
void poly_add_multiple(Poly *poly, Expr expr, int64_t factor, Expr monomial);
/* The monomial may be EXPR_ONE. */
void poly_add_term(Poly *poly, Expr monomial, Wide coefficient);
int64_t poly_coefficient(const Poly *poly, Expr monomial);
/* The terms without the constant are `scale` times the result. Spoils the polynomial. */
Expr poly_plain_core(Poly *poly, int64_t *scale);

/* `scale*core + constant`, as it stands. */
Expr affine_form(Sym *sym, Expr core, int64_t scale, Wide constant);

/* The terms of a core. The view may point at `*core`. */
typedef struct {
    size_t count;
    const Expr *monomials;
    const int64_t *coefficients;
} Terms;

Terms terms_of(const Sym *sym, const Expr *core);

/* The atoms of a monomial, none for EXPR_ONE. The view may point at `*monomial`. */
typedef struct {
    size_t count;
    const Expr *atoms;
} Factors;

Factors factors_of(const Sym *sym, const Expr *monomial);

Expr monomial_mul(Sym *sym, Expr a, Expr b);
/* EXPR_UNKNOWN if `b` is not a factor of `a`. */
Expr monomial_div(Sym *sym, Expr a, Expr b);
Expr monomial_gcd(Sym *sym, Expr a, Expr b);
/* The greatest monomial that divides every term of `expr`. */
Expr expr_common_factor(Sym *sym, Expr expr);

/* `factor*(numerator % divisor)` among the terms of a polynomial. */
typedef struct {
    Expr numerator, division; /* The second is the atom for `numerator // divisor`. */
    int64_t divisor, factor;
} Remainder;

/* Whether it is `x - k*(x // k)` and no more, with a monomial x. */
bool sum_is_remainder(const Sym *sym, const Form *sum);
/* Finds a remainder, and subtracts it. */
bool poly_take_remainder(Poly *poly, Remainder *remainder);
/* The same for `factor*(numerator - numerator // 2)`. */
bool poly_take_half(Poly *poly, Remainder *half);

/* The coefficient times the factors, plus the leftover. */
typedef struct {
    int64_t coefficient;
    Wide leftover;
    size_t count;
    Expr factors[8];
} Factored;

/* False if no factor shows. */
bool poly_factor(const Poly *poly, Factored *factored);

#endif
