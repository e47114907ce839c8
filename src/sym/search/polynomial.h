/* Small polynomials over numbered atoms, for elimination. Unlike forms they are not interned, so
 * the many that a search makes and drops cost little. Private to src/sym. */
#ifndef SHAPEC_SYM_SEARCH_POLYNOMIAL_H
#define SHAPEC_SYM_SEARCH_POLYNOMIAL_H

#include "sym/form/interval.h"

enum { POWER_BITS = 3, POLYNOMIAL_MAX_ATOMS = 63 / POWER_BITS, POLYNOMIAL_MAX_TERMS = 24 };

/* A monomial, with POWER_BITS for the power of each atom. Adding two multiplies them. */
typedef uint64_t Powers;

static inline Powers powers_of_atom(size_t atom)
{
    return (Powers)1 << atom * POWER_BITS;
}

static inline unsigned power_in(Powers powers, size_t atom)
{
    return powers >> atom * POWER_BITS & ((1U << POWER_BITS) - 1);
}

/* `powers` is not 0. */
static inline size_t lowest_atom(Powers powers)
{
    return (size_t)__builtin_ctzll(powers) / POWER_BITS;
}

typedef struct {
    Powers powers;
    int64_t coefficient;
} Term;

/* The terms are in falling order, so a constant is last. */
typedef struct {
    const Term *terms;
    size_t count;
} Polynomial;

/* A polynomial while it is being summed. */
typedef struct {
    size_t count;
    bool failed; /* A coefficient, a power or the number of terms grew too large. */
    Term terms[POLYNOMIAL_MAX_TERMS];
} TermSum;

static inline void term_sum_init(TermSum *sum)
{
    sum->count = 0;
    sum->failed = false;
}

static inline Polynomial term_sum_view(const TermSum *sum)
{
    return (Polynomial){sum->terms, sum->count};
}

void term_sum_add(TermSum *sum, Term term);
void term_sum_add_multiple(TermSum *sum, Polynomial polynomial, Term factor);
void term_sum_add_product(TermSum *sum, Polynomial a, Polynomial b, Term factor);

static inline int64_t polynomial_constant(Polynomial polynomial)
{
    bool has_one = polynomial.count && !polynomial.terms[polynomial.count - 1].powers;
    return has_one ? polynomial.terms[polynomial.count - 1].coefficient : 0;
}

static inline Polynomial polynomial_without_constant(Polynomial polynomial)
{
    return (Polynomial){polynomial.terms,
                        polynomial.count - (polynomial_constant(polynomial) != 0)};
}

static inline bool polynomial_is_constant(Polynomial polynomial)
{
    return !polynomial.count || !polynomial.terms[0].powers;
}

/* Whether a is `sign` times b. */
bool polynomials_match(Polynomial a, Polynomial b, int64_t sign);
unsigned polynomial_degree(Polynomial polynomial, size_t atom);
/* What multiplies that power of the atom. */
void polynomial_coefficient(Polynomial polynomial, size_t atom, unsigned power, TermSum *result);
/* The greatest term that divides `start` and all terms. Its coefficient is positive. */
Term polynomial_common_factor(Polynomial polynomial, Term start);
/* a == quotient*b + rest. False on overflow. */
bool polynomial_divide(Polynomial a, Polynomial b, TermSum *quotient, TermSum *rest);
void polynomial_substitute(Polynomial polynomial, size_t atom, Polynomial value, TermSum *result);
/* A lower bound of `sign` times the polynomial, or INT64_MIN. `ranges` has one for each atom. */
int64_t polynomial_least(Polynomial polynomial, int64_t sign, const Interval *ranges);

#endif
