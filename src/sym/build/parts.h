/* What the constructors share with each other and with the layers above. Private to src/sym. */
#ifndef SHAPEC_SYM_BUILD_PARTS_H
#define SHAPEC_SYM_BUILD_PARTS_H

#include "sym/build/build.h"
#include "sym/form/poly.h"
#include "sym/range/estimate.h"

/* poly_plain_core, after multiplying out the divisions that the facts make exact. */
Expr poly_core(Poly *poly, int64_t *scale);
Expr poly_finish(Poly *poly);

/* `factor*expr + offset` */
Expr expr_affine(Sym *sym, Expr expr, int64_t factor, Wide offset);
/* A sum as one atom, which is not multiplied out. A short sum stays as it is. */
Expr expr_bracketed(Sym *sym, Expr sum);

/* The monomial of highest rank in an expression that is not a constant. */
Expr expr_leading_term(const Sym *sym, Expr expr, int64_t *coefficient);
/* Long division: a == quotient*b + *rest. `b` is not a constant. */
Expr expr_long_divide(Sym *sym, Expr a, Expr b, Expr *rest);
/* `coefficient*monomial` with a division that the facts make exact multiplied out, or EXPR_UNKNOWN
 * if there is none to remove. */
Expr term_without_division(Sym *sym, Expr monomial, int64_t coefficient);
/* `expr` times `*denominator`, with the exact divisions by constants multiplied out. */
Expr expr_clear_denominators(Sym *sym, Expr expr, int64_t *denominator);

Expr expr_extremum(Sym *sym, FormKind kind, const Expr *operands, size_t count);
/* `n - min(n, 1)` is `max(n - 1, 0)`. Gives back a sum that would not get shorter. */
Expr expr_absorb_into_choice(Sym *sym, Expr sum);

/* Compares any expression with a number. */
Expr expr_compare(Sym *sym, FormKind kind, Expr expr, Wide bound);
Expr expr_junction(Sym *sym, FormKind kind, const Expr *operands, size_t count);
/* `expr` where a condition is expected. */
Expr expr_truth(Sym *sym, Expr expr);

/* The same operation on other operands. */
Expr form_rebuild(Sym *sym, const Form *form, const Expr *operands);

#endif
