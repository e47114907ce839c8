/* Linear consequences of products: if r >= 0 and x >= 2, then r*x - 2*r >= 0. */
#include "sym/search/problem.h"

enum { MOST_LEMMAS_AT_ONCE = 16 };

typedef struct {
    Problem *problem;
    bool takes_inequalities;
    size_t row_count; /* When the round began. */
} Round;

bool product_is_broken(const Problem *problem, size_t variable)
{
    const Form *form = form_of(problem->sym, problem->variables[variable]);
    if (form->kind != FORM_PRODUCT)
        return false;
    int64_t product = 1;
    for (size_t i = 0; i < form->count; i++) {
        int64_t factor;
        if (!problem_value(problem, form->operands[i], &factor))
            return false;
        product = wide_clamp((Wide)product * factor);
    }
    return product != problem->values[variable];
}

static bool is_stated(const Problem *problem, Row row)
{
    for (size_t i = 0; i < problem->size.rows; i++) {
        Row old = problem->rows[i];
        if (rows_are_parallel(old, row) && old.range.min >= row.range.min &&
            old.range.max <= row.range.max)
            return true;
    }
    return false;
}

/* (row - row_end)*(factor - factor_end) lies in `sign`. */
static void add_lemma(const Round *round, Row row, int64_t row_end, size_t factor,
                      int64_t factor_end, Interval sign)
{
    Problem *problem = round->problem;
    RowSum sum;
    row_sum_init(&sum);
    EACH_VARIABLE (v, row.variables) {
        Expr monomial =
            monomial_mul(problem->sym, problem->variables[v], problem->variables[factor]);
        size_t product = problem_find(problem, monomial);
        if (product == NO_VARIABLE)
            return;
        row_sum_add(&sum, product, row.coefficients[v]);
        row_sum_add(&sum, v, -(Wide)row.coefficients[v] * factor_end);
    }
    row_sum_add(&sum, factor, -(Wide)row_end);
    Row lemma =
        row_from_sum(problem->scratch, &sum, interval_shift(sign, -(Wide)row_end * factor_end));
    int64_t value = row_value(lemma, problem->values);
    bool is_broken = value < lemma.range.min || value > lemma.range.max;
    if (is_broken && !is_stated(problem, lemma))
        problem_add_row(problem, lemma, true);
}

static void multiply_row(const Round *round, Row row, size_t factor, Interval bounds)
{
    if (interval_is_point(row.range) || interval_is_point(bounds)) {
        add_lemma(round, row, interval_is_point(row.range) ? row.range.min : 0, factor,
                  interval_is_point(bounds) ? bounds.min : 0, interval_at(0));
        return;
    }
    const int64_t missing[] = {INT64_MIN, INT64_MAX};
    const int64_t row_ends[] = {row.range.min, row.range.max};
    const int64_t factor_ends[] = {bounds.min, bounds.max};
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < 2; j++)
            if (row_ends[i] != missing[i] && factor_ends[j] != missing[j])
                add_lemma(round, row, row_ends[i], factor, factor_ends[j],
                          interval_scale(INTERVAL_SIZE, i == j ? 1 : -1));
}

static bool is_full(const Round *round)
{
    return round->problem->size.rows >= round->row_count + MOST_LEMMAS_AT_ONCE;
}

/* Multiplies by `atom` each row that holds the rest of the product. */
static void add_lemmas_for(const Round *round, Expr product, Expr atom)
{
    Problem *problem = round->problem;
    size_t factor = problem_find(problem, atom);
    size_t rest = problem_find(problem, monomial_div(problem->sym, product, atom));
    if (factor == NO_VARIABLE || rest == NO_VARIABLE)
        return;
    Interval bounds = problem_bounds(problem, factor);
    RowSum alone;
    row_sum_init(&alone);
    row_sum_add(&alone, rest, 1);
    multiply_row(round, row_from_sum(problem->scratch, &alone, problem_bounds(problem, rest)),
                 factor, bounds);
    for (size_t i = 0; i < round->row_count && !is_full(round); i++) {
        Row row = problem->rows[i];
        if (!problem->is_lemma[i] && (row.variables & variable_bit(rest)) &&
            row.variables != variable_bit(rest) &&
            interval_is_point(row.range) != round->takes_inequalities)
            multiply_row(round, row, factor, bounds);
    }
}

static void add_all_lemmas(const Round *round)
{
    Problem *problem = round->problem;
    for (size_t v = 0; v < problem->size.variables && !is_full(round); v++) {
        const Form *form = form_of(problem->sym, problem->variables[v]);
        for (size_t i = 0; form->kind == FORM_PRODUCT && i < form->count; i++)
            if (i == 0 || form->operands[i] != form->operands[i - 1])
                add_lemmas_for(round, problem->variables[v], form->operands[i]);
    }
}

bool product_add_lemmas(Problem *problem)
{
    /* Equations first: they say the most, and make the rows fewer. */
    Round round = {problem, false, problem->size.rows};
    add_all_lemmas(&round);
    round.takes_inequalities = true;
    add_all_lemmas(&round);
    return problem->size.rows > round.row_count;
}
