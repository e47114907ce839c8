/* A set of polynomial inequalities over the integers. Private to src/sym. */
#ifndef SHAPEC_SYM_SEARCH_INEQUALITIES_H
#define SHAPEC_SYM_SEARCH_INEQUALITIES_H

#include "sym/search/polynomial.h"

enum { INEQUALITIES_MAX_ROWS = 48, INEQUALITIES_MAX_DIVISORS = 6 };

typedef struct {
    Arena *scratch;
    int64_t *steps;
    bool is_empty; /* They contradict each other. */
    size_t count, divisor_count;
    Polynomial rows[INEQUALITIES_MAX_ROWS]; /* Each is at least 0. Further ones are left out. */
    Interval ranges[POLYNOMIAL_MAX_ATOMS];
    Polynomial divisors[INEQUALITIES_MAX_DIVISORS]; /* Positive sums that rows are divided by. */
} Inequalities;

/* Adds `sum >= 0`, and what follows from dividing it by a positive factor and rounding. A sum that
 * has failed is left out, which loses a proof at worst. */
void inequalities_add(Inequalities *system, const TermSum *sum);
/* Whether `sign` times the polynomial is plainly at least 0. */
bool inequalities_show(const Inequalities *system, Polynomial polynomial, int64_t sign);

#endif
