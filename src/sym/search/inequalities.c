#include "sym/search/inequalities.h"

/* A row `±x + c >= 0` goes into the range of x. */
static bool narrows_range(Inequalities *system, Polynomial row)
{
    size_t atom = lowest_atom(row.terms[0].powers);
    if (polynomial_without_constant(row).count > 1 || row.terms[0].powers != powers_of_atom(atom))
        return false;
    Interval allowed = interval_shift(INTERVAL_SIZE, -(Wide)polynomial_constant(row));
    Interval *range = &system->ranges[atom];
    *range = interval_meet(*range, interval_unscale(allowed, row.terms[0].coefficient));
    system->is_empty |= range->min > range->max;
    return true;
}

/* Of two rows that differ only in their constants, the tighter one stays. */
static void keep_row(Inequalities *system, Polynomial row)
{
    Polynomial varying = polynomial_without_constant(row);
    size_t at = system->count;
    for (size_t i = 0; i < system->count; i++) {
        Polynomial other = polynomial_without_constant(system->rows[i]);
        int64_t constant = polynomial_constant(system->rows[i]);
        if (polynomials_match(other, varying, -1)) {
            system->is_empty |= constant < -polynomial_constant(row);
        } else if (polynomials_match(other, varying, 1)) {
            if (constant <= polynomial_constant(row))
                return;
            at = i;
        }
    }
    if (at == INEQUALITIES_MAX_ROWS)
        return;
    row.terms = arena_copy(system->scratch, row.terms, row.count * sizeof(Term));
    system->rows[at] = row;
    system->count += at == system->count;
}

/* With a positive d, `d*k + rest >= 0` gives k >= 1 where rest < 0, and k >= 0 where rest < d. This
 * rounding is all that tells integer division from real division. True if the new row implies the
 * old one. */
static bool add_rounded(Inequalities *system, Polynomial row, Polynomial divisor)
{
    TermSum quotient;
    TermSum rest;
    if (!polynomial_divide(row, divisor, &quotient, &rest) ||
        polynomial_is_constant(term_sum_view(&quotient)))
        return false;
    if (polynomial_least(term_sum_view(&rest), -1, system->ranges) >= 1) {
        term_sum_add(&quotient, (Term){0, -1});
        term_sum_add_multiple(&rest, divisor, (Term){0, 1});
    } else {
        TermSum excess = rest;
        term_sum_add_multiple(&excess, divisor, (Term){0, -1});
        if (rest.count &&
            (excess.failed || polynomial_least(term_sum_view(&excess), -1, system->ranges) < 1))
            return false;
    }
    inequalities_add(system, &quotient);
    return !rest.failed && polynomial_least(term_sum_view(&rest), 1, system->ranges) >= 0;
}

/* True if one of the new rows implies this one. */
static bool add_roundings(Inequalities *system, Polynomial row)
{
    Polynomial varying = polynomial_without_constant(row);
    Powers common = polynomial_common_factor(varying, row.terms[0]).powers;
    for (; common; common -= powers_of_atom(lowest_atom(common))) {
        size_t atom = lowest_atom(common);
        /* A product that is positive has no factor 0. */
        if (system->ranges[atom].min == 0 && polynomial_constant(row) < 0) {
            system->ranges[atom].min = 1;
            system->is_empty |= system->ranges[atom].max < 1;
        }
        Term factor = {powers_of_atom(atom), 1};
        if (system->ranges[atom].min >= 1 && !system->is_empty)
            return add_rounded(system, row, (Polynomial){&factor, 1});
    }
    for (size_t i = 0; i < system->divisor_count && !system->is_empty; i++)
        if (add_rounded(system, row, system->divisors[i]))
            return true;
    return false;
}

void inequalities_add(Inequalities *system, const TermSum *sum)
{
    if (sum->failed || system->is_empty || (*system->steps)-- <= 0)
        return;
    Polynomial row = term_sum_view(sum);
    if (polynomial_is_constant(row)) {
        system->is_empty = polynomial_constant(row) < 0;
        return;
    }
    TermSum divided;
    int64_t content =
        polynomial_common_factor(polynomial_without_constant(row), (Term){0}).coefficient;
    if (content > 1) {
        term_sum_init(&divided);
        for (size_t i = 0; i < row.count; i++)
            term_sum_add(&divided, (Term){row.terms[i].powers,
                                          int_floor_div(row.terms[i].coefficient, content)});
        row = term_sum_view(&divided);
    }
    if (narrows_range(system, row) || polynomial_least(row, 1, system->ranges) >= 0)
        return;
    if (polynomial_least(row, -1, system->ranges) >= 1)
        system->is_empty = true;
    else if (!add_roundings(system, row))
        keep_row(system, row);
}

/* Whether each term has that sign, for the plain reason that no atom in it is negative. */
static bool has_only_terms_of_sign(const Inequalities *system, Polynomial polynomial, int64_t sign)
{
    Powers atoms = 0;
    for (size_t i = 0; i < polynomial.count; i++) {
        if ((polynomial.terms[i].coefficient < 0) != (sign < 0))
            return false;
        atoms |= polynomial.terms[i].powers;
    }
    for (; atoms; atoms &= atoms - 1)
        if (system->ranges[lowest_atom(atoms)].min < 0)
            return false;
    return true;
}

bool inequalities_show(const Inequalities *system, Polynomial polynomial, int64_t sign)
{
    if (has_only_terms_of_sign(system, polynomial, sign) ||
        polynomial_least(polynomial, sign, system->ranges) >= 0)
        return true;
    Polynomial varying = polynomial_without_constant(polynomial);
    for (size_t i = 0; i < system->count; i++)
        if (polynomials_match(polynomial_without_constant(system->rows[i]), varying, sign) &&
            polynomial_constant(system->rows[i]) <= sign * polynomial_constant(polynomial))
            return true;
    return false;
}
