/* Systems of linear constraints over the integers. Private to src/sym. */
#ifndef SHAPEC_SYM_SEARCH_LINEAR_H
#define SHAPEC_SYM_SEARCH_LINEAR_H

#include "sym/form/interval.h"

enum { LINEAR_MAX_VARIABLES = 64 };

/* The sum of each coefficient times its variable lies in `range`. */
typedef struct {
    const int64_t *coefficients;
    uint64_t variables; /* A bit for each coefficient that is not 0; the others are never read. */
    Interval range;
} Row;

#define EACH_VARIABLE(variable, set)                                                               \
    for (uint64_t rest_ = (set), variable;                                                         \
         rest_ && ((variable) = (uint64_t)__builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

static inline uint64_t variable_bit(size_t variable)
{
    return (uint64_t)1 << variable;
}

/* A row while it is being summed. It starts with `variables` and `failed` zeroed. */
typedef struct {
    uint64_t variables;
    bool failed; /* Leaving such a row out loses a proof at worst. */
    int64_t coefficients[LINEAR_MAX_VARIABLES];
} RowSum;

static inline void row_sum_init(RowSum *sum)
{
    sum->variables = 0;
    sum->failed = false;
}

void row_sum_add(RowSum *sum, size_t variable, Wide coefficient);
/* Copies the coefficients, less their common divisor, with the first one made positive. */
Row row_from_sum(Arena *arena, const RowSum *sum, Interval range);
bool rows_are_parallel(Row a, Row b);
/* The sum at `values`, clamped. */
int64_t row_value(Row row, const int64_t *values);

/* False only if there is no solution. Otherwise `values` holds one, or something near one where
 * the numbers grew too large or `*steps` ran out. It tends to be near 0. */
bool linear_solve(Arena *scratch, const Row *rows, size_t count, int64_t *values, int64_t *steps);

#endif
