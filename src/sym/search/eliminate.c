/* Fourier-Motzkin elimination with polynomials as coefficients. From `b*q <= x` and `y <= c*q`,
 * where b and c are not negative, follows `b*y <= c*x`. Together with the rounding of each new row,
 * that decides most questions about tiling with symbolic divisors. */
#include "sym/search/inequalities.h"
#include "sym/search/problem.h"

#include <stdlib.h>

enum {
    MOST_DETOURS = 1, /* Choices of an atom other than the cheapest, along one line of search. */
    NO_ATOM = POLYNOMIAL_MAX_ATOMS,
};

typedef struct {
    const Problem *problem;
    size_t atom_count;
    Expr atoms[POLYNOMIAL_MAX_ATOMS];
    Powers divisor_atoms; /* Rounding needs them, so they are eliminated last. */
} Eliminator;

static const Term one = {0, 1};

/* Starts with what the rows of `from` without the atom say. The others are copied to `taken`, with
 * the atom's range, and their number is returned. */
static size_t take_rows(const Inequalities *from, size_t atom, Inequalities *to, Polynomial *taken)
{
    size_t count = 0;
    *to = *from;
    to->count = 0;
    for (size_t i = 0; i < from->count; i++) {
        if (polynomial_degree(from->rows[i], atom))
            taken[count++] = from->rows[i];
        else
            to->rows[to->count++] = from->rows[i];
    }
    const int64_t ends[] = {from->ranges[atom].min, from->ranges[atom].max};
    for (size_t i = 0; i < 2; i++) {
        int64_t sign = i ? -1 : 1;
        Term terms[] = {{powers_of_atom(atom), sign}, {0, 0}};
        if (!interval_is_finite(interval_at(ends[i])))
            continue;
        terms[1].coefficient = -sign * ends[i];
        taken[count++] =
            (Polynomial){arena_copy(from->scratch, terms, sizeof terms), ends[i] ? 2 : 1};
    }
    return count;
}

static void substitute(const Inequalities *from, size_t atom, Polynomial value, Inequalities *to)
{
    Polynomial rows[INEQUALITIES_MAX_ROWS + 2];
    size_t count = take_rows(from, atom, to, rows);
    TermSum sum;
    to->divisor_count = 0;
    for (size_t i = 0; i < from->divisor_count; i++) {
        polynomial_substitute(from->divisors[i], atom, value, &sum);
        if (!sum.failed && !polynomial_is_constant(term_sum_view(&sum)))
            to->divisors[to->divisor_count++] = (Polynomial){
                arena_copy(to->scratch, sum.terms, sum.count * sizeof(Term)), sum.count};
    }
    /* The range comes first, since it may give the value's atoms their signs. */
    for (size_t i = count; i-- > 0;) {
        polynomial_substitute(rows[i], atom, value, &sum);
        inequalities_add(to, &sum);
    }
}

static Powers atoms_in(const Inequalities *system)
{
    Powers atoms = 0;
    for (size_t i = 0; i < system->count; i++)
        for (size_t j = 0; j < system->rows[i].count; j++)
            atoms |= system->rows[i].terms[j].powers;
    return atoms;
}

/* How much is lost by solving an equation for the atom: least for a remainder, most for a divisor.
 */
static int reluctance(const Eliminator *eliminator, size_t atom)
{
    FormKind kind = kind_of(eliminator->problem->sym, eliminator->atoms[atom]);
    if (kind >= FORM_REMAINDER && kind != FORM_ROOT)
        return 0;
    return power_in(eliminator->divisor_atoms, atom) ? 3 : kind == FORM_SYMBOL ? 1 : 2;
}

static bool is_equation(const Inequalities *system, size_t at)
{
    for (size_t i = at + 1; i < system->count; i++)
        if (polynomials_match(system->rows[i], system->rows[at], -1))
            return true;
    return false;
}

/* Finds an atom that its range or an equation gives the value of. */
static size_t solved_atom(const Eliminator *eliminator, const Inequalities *system, TermSum *value)
{
    Powers atoms = atoms_in(system);
    for (size_t atom = 0; atom < eliminator->atom_count; atom++) {
        if (power_in(atoms, atom) && interval_is_point(system->ranges[atom])) {
            term_sum_init(value);
            term_sum_add(value, (Term){0, system->ranges[atom].min});
            return atom;
        }
    }
    size_t best = NO_ATOM;
    for (size_t i = 0; i < system->count; i++) {
        Polynomial row = system->rows[i];
        for (size_t atom = is_equation(system, i) ? eliminator->atom_count : 0; atom-- > 0;) {
            TermSum slope;
            polynomial_coefficient(row, atom, 1, &slope);
            if (slope.count != 1 || slope.terms[0].powers ||
                llabs(slope.terms[0].coefficient) != 1 || polynomial_degree(row, atom) != 1 ||
                (best != NO_ATOM && reluctance(eliminator, atom) >= reluctance(eliminator, best)))
                continue;
            best = atom;
            polynomial_coefficient(row, atom, 0, value);
            for (size_t j = 0; j < value->count; j++)
                value->terms[j].coefficient *= -slope.terms[0].coefficient;
        }
    }
    return best;
}

/* A row as a bound of one atom. */
typedef struct {
    Polynomial row;
    unsigned degree;
    int64_t sign; /* Of the leading coefficient: 1 in a lower bound, and 0 if it is not known. */
} Bound;

static Bound bound_of(const Inequalities *system, Polynomial row, size_t atom)
{
    Bound bound = {row, polynomial_degree(row, atom), 0};
    if (!bound.degree)
        return bound;
    TermSum leading;
    polynomial_coefficient(row, atom, bound.degree, &leading);
    int64_t likely = leading.terms[0].coefficient < 0 ? -1 : 1;
    if (inequalities_show(system, term_sum_view(&leading), likely))
        bound.sign = likely;
    else if (inequalities_show(system, term_sum_view(&leading), -likely))
        bound.sign = -likely;
    return bound;
}

/* Divides both multipliers by what they share, if they keep their signs. */
static void cancel(const Inequalities *system, TermSum multipliers[2], const int64_t signs[2])
{
    Polynomial both[] = {term_sum_view(&multipliers[0]), term_sum_view(&multipliers[1])};
    Term term =
        polynomial_common_factor(both[1], polynomial_common_factor(both[0], both[0].terms[0]));
    const Polynomial candidates[] = {both[0], both[1], {&term, 1}};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        TermSum parts[2];
        bool cancels = !polynomial_is_constant(candidates[i]);
        int64_t turn = i < 2 ? signs[i] : 1;
        for (size_t j = 0; j < 2 && cancels; j++) {
            TermSum rest;
            cancels = polynomial_divide(both[j], candidates[i], &parts[j], &rest) && !rest.count &&
                      inequalities_show(system, term_sum_view(&parts[j]), signs[j] * turn);
        }
        for (size_t j = 0; j < 2 && cancels; j++) {
            term_sum_init(&multipliers[j]);
            term_sum_add_multiple(&multipliers[j], term_sum_view(&parts[j]), (Term){0, turn});
        }
        if (cancels)
            return;
    }
}

/* Sums multiples of two opposite bounds so that the highest power of the atom in `high` cancels. */
static void combine(const Inequalities *system, Bound high, Bound linear, size_t atom, TermSum *sum)
{
    TermSum multipliers[2];
    polynomial_coefficient(linear.row, atom, 1, &multipliers[0]);
    polynomial_coefficient(high.row, atom, high.degree, &multipliers[1]);
    cancel(system, multipliers, (int64_t[]){linear.sign, high.sign});
    term_sum_init(sum);
    term_sum_add_product(sum, high.row, term_sum_view(&multipliers[0]), (Term){0, linear.sign});
    term_sum_add_product(sum, linear.row, term_sum_view(&multipliers[1]),
                         (Term){(high.degree - 1) * powers_of_atom(atom), high.sign});
}

/* A parabola that opens downward reaches 0 only if its discriminant is not negative. */
static void add_discriminant(Inequalities *system, Polynomial row, size_t atom)
{
    TermSum parts[3];
    for (unsigned power = 0; power < 3; power++)
        polynomial_coefficient(row, atom, power, &parts[power]);
    TermSum sum;
    term_sum_init(&sum);
    term_sum_add_product(&sum, term_sum_view(&parts[1]), term_sum_view(&parts[1]), one);
    term_sum_add_product(&sum, term_sum_view(&parts[2]), term_sum_view(&parts[0]), (Term){0, -4});
    inequalities_add(system, &sum);
}

static void project(const Inequalities *from, size_t atom, Inequalities *to)
{
    Polynomial rows[INEQUALITIES_MAX_ROWS + 2];
    Bound bounds[INEQUALITIES_MAX_ROWS + 2];
    size_t given = take_rows(from, atom, to, rows);
    for (size_t i = to->divisor_count; i-- > 0;)
        if (polynomial_degree(to->divisors[i], atom))
            to->divisors[i] = to->divisors[--to->divisor_count];
    for (size_t i = 0; i < given; i++)
        bounds[i] = bound_of(from, rows[i], atom);
    /* Lowering a higher power may leave the atom in the result, which then joins the bounds. */
    for (size_t i = 0, count = given; i < count && !to->is_empty && *to->steps > 0; i++) {
        Bound high = bounds[i];
        if (high.degree == 2 && high.sign < 0 && i < given)
            add_discriminant(to, high.row, atom);
        if (!high.sign || (high.degree % 2 == 0 && from->ranges[atom].min < 0))
            continue;
        for (size_t j = 0; j < (high.degree == 1 && i < given ? i : given); j++) {
            if (bounds[j].degree != 1 || bounds[j].sign != -high.sign)
                continue;
            TermSum sum;
            combine(from, high, bounds[j], atom, &sum);
            if (!polynomial_degree(term_sum_view(&sum), atom)) {
                inequalities_add(to, &sum);
            } else if (!sum.failed && count < COUNT_OF(bounds)) {
                Polynomial row = {arena_copy(to->scratch, sum.terms, sum.count * sizeof(Term)),
                                  sum.count};
                bounds[count++] = bound_of(from, row, atom);
                --*to->steps;
            }
        }
    }
}

typedef struct {
    size_t atom;
    int64_t cost;
} Candidate;

/* Few new rows are good, but it matters more to lose nothing. Elimination is exact for integers
 * where all bounds on one side have the coefficient 1. */
static int64_t cost_of(const Eliminator *eliminator, const Inequalities *system, size_t atom)
{
    enum { INEXACT = 100, DIVISOR = 2 * INEXACT, LOST_ROW = 4 * INEXACT };
    Interval range = system->ranges[atom];
    int64_t sides[2] = {range.min != INT64_MIN, range.max != INT64_MAX};
    bool is_scaled[2] = {false, false};
    int64_t cost = power_in(eliminator->divisor_atoms, atom) ? DIVISOR : 0;
    for (size_t i = 0; i < system->count; i++) {
        Bound bound = bound_of(system, system->rows[i], atom);
        if (!bound.degree)
            continue;
        TermSum slope;
        polynomial_coefficient(bound.row, atom, 1, &slope);
        cost += !bound.sign ? LOST_ROW : bound.degree > 1 ? INEXACT : 0;
        sides[bound.sign < 0]++;
        is_scaled[bound.sign < 0] |=
            !polynomials_match(term_sum_view(&slope), (Polynomial){&one, 1}, bound.sign);
    }
    return cost + sides[0] * sides[1] + (is_scaled[0] && is_scaled[1] ? INEXACT : 0);
}

/* The atoms in the rows, the cheapest first. */
static size_t rank_atoms(const Eliminator *eliminator, const Inequalities *system,
                         Candidate *ranked)
{
    Powers atoms = atoms_in(system);
    size_t count = 0;
    for (size_t atom = 0; atom < eliminator->atom_count; atom++) {
        if (!power_in(atoms, atom))
            continue;
        Candidate candidate = {atom, cost_of(eliminator, system, atom)};
        size_t at = count++;
        for (; at > 0 && ranked[at - 1].cost > candidate.cost; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = candidate;
    }
    *system->steps -= (int64_t)count;
    return count;
}

/* The order matters, because rounding needs some atoms gone and others still there. */
static bool refute_system(const Eliminator *eliminator, const Inequalities *system, int detours)
{
    if (system->is_empty || system->count == 0 || *system->steps <= 0)
        return system->is_empty;
    Inequalities *next = arena_alloc(system->scratch, sizeof *next);
    TermSum value;
    size_t atom = solved_atom(eliminator, system, &value);
    if (atom != NO_ATOM) {
        substitute(system, atom, term_sum_view(&value), next);
        return refute_system(eliminator, next, detours);
    }
    Candidate ranked[POLYNOMIAL_MAX_ATOMS];
    size_t count = rank_atoms(eliminator, system, ranked);
    bool is_refuted = false;
    for (size_t i = 0; i < count && !is_refuted && (i == 0 || detours > 0); i++) {
        ArenaMark mark = arena_mark(system->scratch);
        project(system, ranked[i].atom, next);
        is_refuted = refute_system(eliminator, next, detours - (i > 0));
        arena_release(system->scratch, mark);
    }
    return is_refuted;
}

static void add_monomial(Eliminator *eliminator, TermSum *sum, Expr monomial, int64_t coefficient)
{
    Factors factors = factors_of(eliminator->problem->sym, &monomial);
    Term term = {0, coefficient};
    sum->failed |= factors.count >= 1 << POWER_BITS;
    for (size_t i = 0; i < factors.count && !sum->failed; i++) {
        size_t atom = 0;
        while (atom < eliminator->atom_count && eliminator->atoms[atom] != factors.atoms[i])
            atom++;
        if (atom == NO_ATOM) {
            sum->failed = true;
            return;
        }
        eliminator->atoms[atom] = factors.atoms[i];
        eliminator->atom_count += atom == eliminator->atom_count;
        term.powers += powers_of_atom(atom);
    }
    term_sum_add(sum, term);
}

static void add_problem_row(Eliminator *eliminator, Inequalities *system, Row row)
{
    const int64_t ends[] = {row.range.min, row.range.max};
    for (size_t i = 0; i < 2; i++) {
        int64_t sign = i ? -1 : 1;
        if (!interval_is_finite(interval_at(ends[i])))
            continue;
        TermSum sum;
        term_sum_init(&sum);
        EACH_VARIABLE (v, row.variables)
            add_monomial(eliminator, &sum, eliminator->problem->variables[v],
                         sign * row.coefficients[v]);
        term_sum_add(&sum, (Term){0, -sign * ends[i]});
        inequalities_add(system, &sum);
    }
}

static void add_divisor(Eliminator *eliminator, Inequalities *system, Expr divisor)
{
    Sym *sym = eliminator->problem->sym;
    Affine affine = affine_of(sym, divisor);
    Terms terms = terms_of(sym, &affine.core);
    TermSum sum;
    term_sum_init(&sum);
    for (size_t i = 0; i < terms.count; i++)
        add_monomial(eliminator, &sum, terms.monomials[i], affine.scale * terms.coefficients[i]);
    term_sum_add(&sum, (Term){0, affine.offset});
    for (size_t i = 0; i < sum.count; i++)
        eliminator->divisor_atoms |= sum.terms[i].powers;
    bool is_new = sum.count > 1 && !sum.failed && sym_range(sym, divisor).min >= 1;
    for (size_t i = 0; i < system->divisor_count; i++)
        is_new = is_new && !polynomials_match(system->divisors[i], term_sum_view(&sum), 1);
    if (is_new && system->divisor_count < INEQUALITIES_MAX_DIVISORS)
        system->divisors[system->divisor_count++] = (Polynomial){
            arena_copy(system->scratch, sum.terms, sum.count * sizeof(Term)), sum.count};
}

bool problem_refute_by_elimination(const Problem *problem, int64_t *steps)
{
    ArenaMark mark = arena_mark(problem->scratch);
    Eliminator eliminator = {.problem = problem};
    Inequalities system = {.scratch = problem->scratch, .steps = steps};
    for (size_t atom = 0; atom < POLYNOMIAL_MAX_ATOMS; atom++)
        system.ranges[atom] = INTERVAL_ANY;
    /* Rows of one variable come first: the others are rounded with the signs that they give. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < problem->size.rows; i++) {
            Row row = problem->rows[i];
            if (!problem->is_lemma[i] && !(row.variables & (row.variables - 1)) == (pass == 0))
                add_problem_row(&eliminator, &system, row);
        }
        for (size_t v = 0; v < problem->size.variables && pass == 0; v++) {
            const Form *form = form_of(problem->sym, problem->variables[v]);
            if (form->kind == FORM_QUOTIENT)
                add_divisor(&eliminator, &system, form->operands[1]);
        }
    }
    bool is_refuted = false;
    for (int detours = 0; detours <= MOST_DETOURS && !is_refuted; detours++)
        is_refuted = refute_system(&eliminator, &system, detours);
    arena_release(problem->scratch, mark);
    return is_refuted;
}
