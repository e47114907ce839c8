#include "sym/search/polynomial.h"

/* The lowest bit of each power but the first, where the carry from its neighbour lands. */
#define CARRY_BITS ((Powers)0x9249249249249248U)

static bool powers_divide(Powers part, Powers whole)
{
    return part <= whole && !((whole ^ part ^ (whole - part)) & CARRY_BITS);
}

void term_sum_add(TermSum *sum, Term term)
{
    size_t at = sum->count;
    while (at > 0 && sum->terms[at - 1].powers < term.powers)
        at--;
    if (at > 0 && sum->terms[at - 1].powers == term.powers) {
        int64_t *coefficient = &sum->terms[at - 1].coefficient;
        if (!int_add(*coefficient, term.coefficient, coefficient) || *coefficient == INT64_MIN) {
            sum->failed = true;
            *coefficient = 1;
        } else if (*coefficient == 0) {
            for (sum->count--; at <= sum->count; at++)
                sum->terms[at - 1] = sum->terms[at];
        }
    } else if (sum->count == POLYNOMIAL_MAX_TERMS || term.coefficient == INT64_MIN) {
        sum->failed = true;
    } else if (term.coefficient != 0) {
        for (size_t i = sum->count++; i > at; i--)
            sum->terms[i] = sum->terms[i - 1];
        sum->terms[at] = term;
    }
}

static bool multiply_terms(Term a, Term b, Term *product)
{
    product->powers = a.powers + b.powers;
    return int_mul(a.coefficient, b.coefficient, &product->coefficient) &&
           !((a.powers ^ b.powers ^ product->powers) & CARRY_BITS);
}

void term_sum_add_multiple(TermSum *sum, Polynomial polynomial, Term factor)
{
    for (size_t i = 0; i < polynomial.count && !sum->failed; i++) {
        Term product;
        if (multiply_terms(polynomial.terms[i], factor, &product))
            term_sum_add(sum, product);
        else
            sum->failed = true;
    }
}

void term_sum_add_product(TermSum *sum, Polynomial a, Polynomial b, Term factor)
{
    for (size_t i = 0; i < b.count && !sum->failed; i++) {
        Term product;
        sum->failed = !multiply_terms(b.terms[i], factor, &product);
        term_sum_add_multiple(sum, a, product);
    }
}

bool polynomials_match(Polynomial a, Polynomial b, int64_t sign)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (a.terms[i].powers != b.terms[i].powers ||
            a.terms[i].coefficient != sign * b.terms[i].coefficient)
            return false;
    return true;
}

unsigned polynomial_degree(Polynomial polynomial, size_t atom)
{
    unsigned degree = 0;
    for (size_t i = 0; i < polynomial.count; i++)
        degree = (unsigned)int_max(degree, power_in(polynomial.terms[i].powers, atom));
    return degree;
}

void polynomial_coefficient(Polynomial polynomial, size_t atom, unsigned power, TermSum *result)
{
    term_sum_init(result);
    for (size_t i = 0; i < polynomial.count; i++) {
        Term term = polynomial.terms[i];
        if (power_in(term.powers, atom) == power)
            result->terms[result->count++] =
                (Term){term.powers - power * powers_of_atom(atom), term.coefficient};
    }
}

Term polynomial_common_factor(Polynomial polynomial, Term start)
{
    for (size_t i = 0; i < polynomial.count; i++) {
        Powers shared = 0;
        for (Powers left = start.powers; left;) {
            Powers atom = powers_of_atom(lowest_atom(left));
            left -= atom;
            shared += powers_divide(shared + atom, polynomial.terms[i].powers) ? atom : 0;
        }
        start = (Term){shared, int_gcd(start.coefficient, polynomial.terms[i].coefficient)};
    }
    return start;
}

bool polynomial_divide(Polynomial a, Polynomial b, TermSum *quotient, TermSum *rest)
{
    term_sum_init(quotient);
    term_sum_init(rest);
    term_sum_add_multiple(rest, a, (Term){0, 1});
    Term lead = b.terms[0];
    /* Each step changes only the terms after the one that it removes. */
    for (size_t i = 0; i < rest->count && !rest->failed && !quotient->failed;) {
        Term term = rest->terms[i];
        if (!powers_divide(lead.powers, term.powers) || term.coefficient % lead.coefficient != 0) {
            i++;
            continue;
        }
        term = (Term){term.powers - lead.powers, term.coefficient / lead.coefficient};
        term_sum_add(quotient, term);
        term_sum_add_multiple(rest, b, (Term){term.powers, -term.coefficient});
    }
    return !rest->failed && !quotient->failed;
}

void polynomial_substitute(Polynomial polynomial, size_t atom, Polynomial value, TermSum *result)
{
    term_sum_init(result);
    for (unsigned power = polynomial_degree(polynomial, atom) + 1;
         power-- > 0 && !result->failed;) {
        TermSum higher = *result;
        polynomial_coefficient(polynomial, atom, power, result);
        term_sum_add_product(result, term_sum_view(&higher), value, (Term){0, 1});
    }
}

static Interval term_range(Term term, const Interval *ranges)
{
    Interval product = interval_at(1);
    for (Powers left = term.powers; left;) {
        size_t atom = lowest_atom(left);
        Interval factor = ranges[atom];
        unsigned taken = power_in(left, atom) >= 2 ? 2 : 1;
        if (taken == 2)
            factor = interval_meet(interval_mul(factor, factor), INTERVAL_SIZE);
        product = left == term.powers ? factor : interval_mul(product, factor);
        left -= taken * powers_of_atom(atom);
    }
    return interval_scale(product, term.coefficient);
}

/* Where x*slope + rest rises with x, it is least at the lower end of x. That bounds `b*c - c`,
 * which its terms alone do not. */
static int64_t least_by_slope(Polynomial polynomial, int64_t sign, const Interval *ranges,
                              size_t atom)
{
    TermSum slope;
    TermSum rest;
    term_sum_init(&slope);
    polynomial_coefficient(polynomial, atom, 0, &rest);
    for (size_t i = 0; i < polynomial.count; i++) {
        Term term = polynomial.terms[i];
        if (power_in(term.powers, atom))
            slope.terms[slope.count++] =
                (Term){term.powers - powers_of_atom(atom), term.coefficient};
    }
    Interval range = ranges[atom];
    int64_t end;
    if (range.min != INT64_MIN && polynomial_least(term_sum_view(&slope), sign, ranges) >= 0)
        end = range.min;
    else if (range.max != INT64_MAX && polynomial_least(term_sum_view(&slope), -sign, ranges) >= 0)
        end = range.max;
    else
        return INT64_MIN;
    term_sum_add_multiple(&rest, term_sum_view(&slope), (Term){0, end});
    return rest.failed ? INT64_MIN : polynomial_least(term_sum_view(&rest), sign, ranges);
}

int64_t polynomial_least(Polynomial polynomial, int64_t sign, const Interval *ranges)
{
    Interval sum = interval_at(0);
    Powers rising = 0;
    Powers falling = 0;
    for (size_t i = 0; i < polynomial.count; i++) {
        Term term = {polynomial.terms[i].powers, sign * polynomial.terms[i].coefficient};
        sum = interval_add(sum, term_range(term, ranges));
        *(term.coefficient > 0 ? &rising : &falling) |= term.powers;
    }
    /* Only an atom in terms of both signs can make the sum of their ranges loose. */
    for (; falling && sum.min < 0; falling &= falling - 1) {
        size_t atom = lowest_atom(falling);
        if (power_in(rising, atom))
            return int_max(sum.min, least_by_slope(polynomial, sign, ranges, atom));
    }
    return sum.min;
}
