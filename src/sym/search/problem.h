/* A question for the prover, as linear rows over one variable for each monomial. What rows cannot
 * say waits until a solution of the rows breaks it. Private to src/sym. */
#ifndef SHAPEC_SYM_SEARCH_PROBLEM_H
#define SHAPEC_SYM_SEARCH_PROBLEM_H

#include "sym/search/linear.h"
#include "sym/search/question.h"

enum {
    PROBLEM_MAX_ROWS = 160,
    PROBLEM_MAX_CLAIMS = 64,
    NO_VARIABLE = LINEAR_MAX_VARIABLES,
};

/* Restoring an earlier one takes back all that was added since. */
typedef struct {
    size_t variables, rows, open_claims;
} ProblemSize;

typedef struct {
    Sym *sym;
    Arena *scratch;
    ProblemSize size;
    size_t variable_limit;
    Expr variables[LINEAR_MAX_VARIABLES];
    int64_t values[LINEAR_MAX_VARIABLES]; /* The latest solution. */
    Row rows[PROBLEM_MAX_ROWS];
    bool is_lemma[PROBLEM_MAX_ROWS];
    Claim open_claims[PROBLEM_MAX_CLAIMS]; /* Those with alternatives. */
    uint64_t split_variables; /* Those for which a case of their definition is chosen. */
    uint64_t split_claims;    /* The open claims for which an alternative is chosen. */
} Problem;

void problem_init(Problem *problem, const Question *question);

/* NO_VARIABLE if there is none. */
size_t problem_find(const Problem *problem, Expr monomial);
/* Adds one with its range and definition, unless it exists or there is no room. */
size_t problem_variable(Problem *problem, Expr monomial);

/* Each of these does nothing where there is no room, which loses a proof at worst. */
void problem_add_row(Problem *problem, Row row, bool is_lemma);
/* a + factor*b lies in the range. */
void problem_add_range(Problem *problem, Expr a, int64_t factor, Expr b, Interval range);
void problem_add_claim(Problem *problem, Claim claim);
/* What `a // b` and `a % b` mean where `b` has the given sign, 1 or -1. */
void problem_add_division(Problem *problem, const Form *division, int64_t sign);

/* The value in the latest solution; false if a variable for it is missing. */
bool problem_value(const Problem *problem, Expr expr, int64_t *value);
/* Whether the latest solution breaks the claim. */
bool problem_breaks(const Problem *problem, Claim claim);

/* The bounds of a variable in the rows that hold it alone. */
Interval problem_bounds(const Problem *problem, size_t variable);

/* Whether the variable is a product that the latest solution gets wrong. */
bool product_is_broken(const Problem *problem, size_t variable);
/* Multiplies rows by the bounds of factors, and adds the results that the latest solution breaks.
 * False if there are none. */
bool product_add_lemmas(Problem *problem);

/* Whether the rows, read as polynomials, can be shown to have no solution. */
bool problem_refute_by_elimination(const Problem *problem, int64_t *steps);

#endif
