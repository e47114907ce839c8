/* Fourier-Motzkin elimination, made exact for integers: equations are solved by Euclid's algorithm,
 * each row is rounded inward, and where a shadow holds no integer point a row is split in two. */
#include "sym/search/linear.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 160, /* Further rows are left out. */
    MOST_DEPTH = 200,
    MOST_SPLITS = 48,
};

typedef struct {
    Row *rows;
    size_t count, capacity;
    bool is_empty;
} System;

typedef struct {
    Arena *scratch;
    int64_t *values;
    int64_t steps;
    int splits_left;
} Search;

static bool solve(Search *search, const System *system, unsigned depth);

void row_sum_add(RowSum *sum, size_t variable, Wide coefficient)
{
    uint64_t bit = variable_bit(variable);
    if (sum->variables & bit)
        coefficient += sum->coefficients[variable];
    if (!wide_fits(coefficient) || coefficient == INT64_MIN) {
        sum->failed = true;
        return;
    }
    sum->coefficients[variable] = (int64_t)coefficient;
    sum->variables = coefficient ? sum->variables | bit : sum->variables & ~bit;
}

static void add_multiple(RowSum *sum, Row row, int64_t factor)
{
    EACH_VARIABLE (v, row.variables)
        row_sum_add(sum, v, (Wide)row.coefficients[v] * factor);
}

Row row_from_sum(Arena *arena, const RowSum *sum, Interval range)
{
    if (sum->failed || !sum->variables)
        return (Row){.range = sum->failed ? INTERVAL_ANY : range};
    int64_t first = sum->coefficients[__builtin_ctzll(sum->variables)];
    int64_t divisor = llabs(first);
    EACH_VARIABLE (v, sum->variables)
        if (divisor != 1)
            divisor = int_gcd(divisor, sum->coefficients[v]);
    if (first < 0)
        divisor = -divisor;

    size_t width = LINEAR_MAX_VARIABLES - (size_t)__builtin_clzll(sum->variables);
    int64_t *coefficients = arena_alloc(arena, width * sizeof(int64_t));
    EACH_VARIABLE (v, sum->variables)
        coefficients[v] = divisor == 1 ? sum->coefficients[v] : sum->coefficients[v] / divisor;
    return (Row){coefficients, sum->variables, interval_unscale(range, divisor)};
}

int64_t row_value(Row row, const int64_t *values)
{
    Wide sum = 0;
    EACH_VARIABLE (v, row.variables)
        sum += wide_clamp((Wide)row.coefficients[v] * values[v]);
    return wide_clamp(sum);
}

static int64_t coefficient_of(Row row, size_t variable)
{
    return row.variables & variable_bit(variable) ? row.coefficients[variable] : 0;
}

bool rows_are_parallel(Row a, Row b)
{
    if (a.variables != b.variables)
        return false;
    EACH_VARIABLE (v, a.variables)
        if (a.coefficients[v] != b.coefficients[v])
            return false;
    return true;
}

static System new_system(Search *search, size_t capacity)
{
    capacity = capacity < MOST_ROWS ? capacity : MOST_ROWS;
    return (System){.rows = arena_alloc(search->scratch, capacity * sizeof(Row)),
                    .capacity = capacity};
}

static void add_row(Search *search, System *system, Row row)
{
    search->steps--;
    if (!row.variables) {
        system->is_empty |= row.range.min > 0 || row.range.max < 0;
        return;
    }
    size_t at = 0;
    while (at < system->count && !rows_are_parallel(system->rows[at], row))
        at++;
    if (at < system->count)
        row.range = interval_meet(row.range, system->rows[at].range);
    system->is_empty |= row.range.min > row.range.max;
    if (at == system->capacity || interval_is_any(row.range))
        return;
    system->rows[at] = row;
    system->count += at == system->count;
}

/* Adds the combination of two rows in which `variable` cancels. */
static void add_shadow(Search *search, System *system, Row a, Row b, size_t variable)
{
    int64_t a_factor = b.coefficients[variable];
    int64_t b_factor = -a.coefficients[variable];
    Interval range =
        interval_add(interval_scale(a.range, a_factor), interval_scale(b.range, b_factor));
    if (interval_is_any(range))
        return;
    RowSum sum;
    row_sum_init(&sum);
    a.variables &= ~variable_bit(variable);
    b.variables &= ~variable_bit(variable);
    add_multiple(&sum, a, a_factor);
    add_multiple(&sum, b, b_factor);
    add_row(search, system, row_from_sum(search->scratch, &sum, range));
}

/* Sets the variable from the others. False if no integer fits. */
static bool choose_value(Search *search, const System *system, size_t variable)
{
    Interval allowed = INTERVAL_ANY;
    search->values[variable] = 0;
    for (size_t i = 0; i < system->count; i++) {
        Row row = system->rows[i];
        int64_t coefficient = coefficient_of(row, variable);
        if (coefficient == 0)
            continue;
        Interval rest = interval_shift(row.range, -(Wide)row_value(row, search->values));
        allowed = interval_meet(allowed, interval_unscale(rest, coefficient));
    }
    search->values[variable] = int_max(allowed.min, int_min(0, allowed.max));
    return allowed.min <= allowed.max;
}

static bool substitute(Search *search, const System *system, Row equation, size_t variable,
                       unsigned depth)
{
    System next = new_system(search, system->count);
    for (size_t i = 0; i < system->count; i++) {
        Row row = system->rows[i];
        if (!coefficient_of(row, variable))
            add_row(search, &next, row);
        else if (row.coefficients != equation.coefficients)
            add_shadow(search, &next, row, equation, variable);
    }
    if (!solve(search, &next, depth + 1))
        return false;
    choose_value(search, system, variable);
    return true;
}

/* A step of Euclid's algorithm: a change of `variable` that shrinks the other coefficients. */
static bool reduce(Search *search, const System *system, Row equation, size_t variable,
                   unsigned depth)
{
    int64_t *quotients = arena_alloc(search->scratch, LINEAR_MAX_VARIABLES * sizeof(int64_t));
    Row change = {quotients, equation.variables & ~variable_bit(variable), INTERVAL_ANY};
    EACH_VARIABLE (v, change.variables)
        quotients[v] = equation.coefficients[v] / equation.coefficients[variable];

    System next = new_system(search, system->count);
    for (size_t i = 0; i < system->count; i++) {
        Row row = system->rows[i];
        if (coefficient_of(row, variable)) {
            RowSum sum;
            row_sum_init(&sum);
            add_multiple(&sum, row, 1);
            add_multiple(&sum, change, -row.coefficients[variable]);
            row = row_from_sum(search->scratch, &sum, row.range);
        }
        add_row(search, &next, row);
    }
    if (!solve(search, &next, depth + 1))
        return false;
    int64_t *values = search->values;
    values[variable] = wide_clamp((Wide)values[variable] - row_value(change, values));
    return true;
}

/* Halves the narrowest row that holds the variable, until it is an equation. */
static bool split(Search *search, const System *system, size_t variable, unsigned depth)
{
    size_t best = system->count;
    Wide best_width = 0;
    for (size_t i = 0; i < system->count; i++) {
        Row row = system->rows[i];
        Wide width = (Wide)row.range.max - row.range.min;
        if (coefficient_of(row, variable) && interval_is_finite(row.range) &&
            (best == system->count || width < best_width)) {
            best = i;
            best_width = width;
        }
    }
    if (best == system->count || search->splits_left-- <= 0)
        return true;
    System half = *system;
    half.rows = arena_copy(search->scratch, system->rows, system->count * sizeof(Row));
    Interval whole = system->rows[best].range;
    int64_t middle = whole.min + (int64_t)(best_width / 2);
    half.rows[best].range = (Interval){whole.min, middle};
    if (solve(search, &half, depth + 1))
        return true;
    half.rows[best].range = (Interval){middle + 1, whole.max};
    return solve(search, &half, depth + 1);
}

static bool eliminate(Search *search, const System *system, size_t variable, unsigned depth)
{
    size_t uses = 0;
    for (size_t i = 0; i < system->count; i++)
        uses += coefficient_of(system->rows[i], variable) != 0;
    System next = new_system(search, system->count + uses * uses / 2);
    for (size_t i = 0; i < system->count; i++)
        if (!coefficient_of(system->rows[i], variable))
            add_row(search, &next, system->rows[i]);
    for (size_t i = 0; i < system->count && search->steps > 0; i++)
        for (size_t j = 0; j < i && coefficient_of(system->rows[i], variable); j++)
            if (coefficient_of(system->rows[j], variable))
                add_shadow(search, &next, system->rows[i], system->rows[j], variable);
    if (!solve(search, &next, depth + 1))
        return false;
    return choose_value(search, system, variable) || split(search, system, variable, depth);
}

/* Few new rows are good, but losing no integer information is better. */
static int64_t elimination_cost(const System *system, size_t variable)
{
    int64_t sides[2] = {0, 0};
    int64_t inexact[2] = {0, 0};
    for (size_t i = 0; i < system->count; i++) {
        Row row = system->rows[i];
        int64_t coefficient = coefficient_of(row, variable);
        if (coefficient == 0)
            continue;
        bool bounds[2] = {row.range.min != INT64_MIN, row.range.max != INT64_MAX};
        for (size_t side = 0; side < 2; side++) {
            bool has_bound = bounds[side ^ (coefficient < 0)];
            sides[side] += has_bound;
            inexact[side] += has_bound && llabs(coefficient) != 1;
        }
    }
    return sides[0] * sides[1] + MOST_ROWS * inexact[0] * inexact[1];
}

static size_t cheapest_variable(const System *system)
{
    uint64_t variables = 0;
    for (size_t i = 0; i < system->count; i++)
        variables |= system->rows[i].variables;
    size_t best = 0;
    int64_t best_cost = INT64_MAX;
    EACH_VARIABLE (v, variables) {
        int64_t cost = best_cost ? elimination_cost(system, v) : 1;
        if (cost <= best_cost) {
            best = v;
            best_cost = cost;
        }
    }
    return best;
}

static bool solve(Search *search, const System *system, unsigned depth)
{
    if (system->is_empty)
        return false;
    if (system->count == 0 || depth > MOST_DEPTH || search->steps <= 0)
        return true;

    const Row *equation = NULL;
    size_t pivot = 0;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < system->count && least != 1; i++) {
        const Row *row = &system->rows[i];
        EACH_VARIABLE (v, interval_is_point(row->range) ? row->variables : 0) {
            if (llabs(row->coefficients[v]) <= least) {
                equation = row;
                pivot = v;
                least = llabs(row->coefficients[v]);
            }
        }
    }
    if (!equation)
        return eliminate(search, system, cheapest_variable(system), depth);
    return (least == 1 ? substitute : reduce)(search, system, *equation, pivot, depth);
}

bool linear_solve(Arena *scratch, const Row *rows, size_t count, int64_t *values, int64_t *steps)
{
    ArenaMark mark = arena_mark(scratch);
    Search search = {scratch, values, *steps, MOST_SPLITS};
    memset(values, 0, LINEAR_MAX_VARIABLES * sizeof *values);
    System system = new_system(&search, count);
    for (size_t i = 0; i < count; i++)
        add_row(&search, &system, rows[i]);
    bool is_solvable = solve(&search, &system, 0);
    *steps = search.steps;
    arena_release(scratch, mark);
    return is_solvable;
}
