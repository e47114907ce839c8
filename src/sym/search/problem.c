#include "sym/search/problem.h"
#include "sym/form/literal.h"

/* Facts get variables only up to this count, because each one makes elimination slower. */
enum { MOST_VARIABLES_FOR_FACTS = 32 };

size_t problem_find(const Problem *problem, Expr monomial)
{
    for (size_t i = 0; i < problem->size.variables; i++)
        if (problem->variables[i] == monomial)
            return i;
    return NO_VARIABLE;
}

void problem_add_row(Problem *problem, Row row, bool is_lemma)
{
    if (problem->size.rows == PROBLEM_MAX_ROWS || interval_is_any(row.range))
        return;
    problem->is_lemma[problem->size.rows] = is_lemma;
    problem->rows[problem->size.rows++] = row;
}

static void add_poly_range(Problem *problem, const Poly *poly, Interval range)
{
    RowSum sum;
    row_sum_init(&sum);
    for (size_t i = 0; i < poly->count; i++) {
        size_t variable = problem_find(problem, poly->monomials[i]);
        if (variable == NO_VARIABLE)
            return;
        row_sum_add(&sum, variable, poly->coefficients[i]);
    }
    range = interval_shift(range, -poly->constant);
    if (!poly->failed)
        problem_add_row(problem, row_from_sum(problem->scratch, &sum, range), false);
}

/* Gives a variable to each monomial. */
static void declare_size(Problem *problem, Expr expr)
{
    Affine affine = affine_of(problem->sym, expr);
    Terms terms = terms_of(problem->sym, &affine.core);
    for (size_t i = 0; i < terms.count; i++)
        problem_variable(problem, terms.monomials[i]);
}

static void declare_condition(Problem *problem, Expr condition)
{
    const Form *form = form_of(problem->sym, condition);
    for (size_t i = 0; i < form->count; i++)
        (kind_is_comparison(form->kind) ? declare_size : declare_condition)(problem,
                                                                            form->operands[i]);
}

void problem_add_range(Problem *problem, Expr a, int64_t factor, Expr b, Interval range)
{
    Poly poly;
    poly_init(&poly, problem->sym, a);
    if (factor != 0)
        poly_add(&poly, b, factor);
    add_poly_range(problem, &poly, range);
}

void problem_add_claim(Problem *problem, Claim claim)
{
    const Form *form = form_of(problem->sym, claim.condition);
    if (form->kind == (claim.truth ? FORM_AND : FORM_OR)) {
        for (size_t i = 0; i < form->count; i++)
            problem_add_claim(problem, (Claim){form->operands[i], claim.truth});
    } else if (kind_is_comparison(form->kind) && form->kind != (claim.truth ? FORM_NE : FORM_EQ)) {
        Literal literal = claim.truth ? literal_of(form) : literal_not(literal_of(form));
        problem_add_range(problem, form->operands[0], 0, EXPR_ZERO, literal_range(literal));
    } else if (problem->size.open_claims < PROBLEM_MAX_CLAIMS) {
        problem->open_claims[problem->size.open_claims++] = claim;
    }
}

/* b*(a // b) + a % b - a, as it stands: the constructors would know it to be 0. */
static void division_identity(Poly *poly, Sym *sym, const Form *division)
{
    Expr quotient = division_twin(sym, division, FORM_QUOTIENT);
    poly_init(poly, sym, division_twin(sym, division, FORM_REMAINDER));
    poly_add(poly, division->operands[0], -1);
    poly_add_multiple(poly, division->operands[1], 1, quotient);
}

void problem_add_division(Problem *problem, const Form *division, int64_t sign)
{
    Poly identity;
    division_identity(&identity, problem->sym, division);
    add_poly_range(problem, &identity, interval_at(0));
    Expr remainder = division_twin(problem->sym, division, FORM_REMAINDER);
    problem_add_range(problem, remainder, 0, EXPR_ZERO, interval_scale(INTERVAL_SIZE, sign));
    problem_add_range(problem, division->operands[1], -1, remainder,
                      interval_scale((Interval){1, INT64_MAX}, sign));
}

static void define_quotient(Problem *problem, const Form *form)
{
    Poly identity;
    division_identity(&identity, problem->sym, form);
    for (size_t i = 0; i < identity.count && !identity.failed; i++)
        problem_variable(problem, identity.monomials[i]);
    if (sym_range(problem->sym, form->operands[1]).min >= 1)
        problem_add_division(problem, form, 1);
}

/* The root r of x has r*r <= max(x, 0) and x <= r*r + 2*r. */
static void define_root(Problem *problem, Expr root, Expr radicand)
{
    Sym *sym = problem->sym;
    Expr square = monomial_mul(sym, root, root);
    Expr clamped = expr_max(sym, radicand, EXPR_ZERO);
    problem_variable(problem, square);
    declare_size(problem, clamped);
    problem_add_range(problem, clamped, -1, square, INTERVAL_SIZE);
    Expr greatest = expr_add(sym, square, affine_form(sym, root, 2, 0));
    problem_add_range(problem, greatest, -1, radicand, INTERVAL_SIZE);
}

static void define_bounded(Problem *problem, const Symbol *symbol)
{
    Sym *sym = problem->sym;
    if (symbol->lower != EXPR_UNKNOWN && kind_of(sym, symbol->lower) != FORM_CONSTANT) {
        declare_size(problem, symbol->lower);
        problem_add_range(problem, symbol->expr, -1, symbol->lower, INTERVAL_SIZE);
    }
    if (symbol->upper == EXPR_UNKNOWN)
        return;
    declare_size(problem, symbol->upper);
    if (symbol_is_within_upper(sym, symbol) && kind_of(sym, symbol->upper) != FORM_CONSTANT)
        problem_add_range(problem, symbol->upper, -1, symbol->expr, INTERVAL_SIZE);
}

static void define_congruence(Problem *problem, Expr monomial, Congruence congruence)
{
    Expr multiple = form_of_one(problem->sym, FORM_DIV, monomial, congruence.modulus);
    if (multiple != EXPR_UNKNOWN && problem_variable(problem, multiple) != NO_VARIABLE)
        problem_add_range(problem, monomial, -congruence.modulus, multiple,
                          interval_at(congruence.residue));
}

static void define(Problem *problem, Expr monomial)
{
    const Form *form = form_of(problem->sym, monomial);
    if (kind_is_condition(form->kind)) {
        declare_condition(problem, monomial);
        return;
    }
    for (size_t i = 0; i < form->count; i++)
        (form->kind == FORM_SELECT && i == 0 ? declare_condition : declare_size)(problem,
                                                                                 form->operands[i]);
    if (form->kind == FORM_SYMBOL)
        define_bounded(problem, sym_symbol(problem->sym, (SymbolId)form->constant));
    else if (form->kind == FORM_DIV)
        problem_add_range(problem, form->operands[0], -form->constant, monomial,
                          (Interval){0, form->constant - 1});
    else if (form->kind == FORM_QUOTIENT)
        define_quotient(problem, form);
    else if (form->kind == FORM_ROOT)
        define_root(problem, monomial, form->operands[0]);
    else if (form->kind == FORM_REMAINDER)
        problem_variable(problem, division_twin(problem->sym, form, FORM_QUOTIENT));
    for (size_t i = 0; kind_is_extremum(form->kind) && i < form->count; i++)
        problem_add_range(problem, monomial, -1, form->operands[i],
                          interval_scale(INTERVAL_SIZE, form->kind == FORM_MAX ? 1 : -1));
}

size_t problem_variable(Problem *problem, Expr monomial)
{
    size_t variable = problem_find(problem, monomial);
    if (variable != NO_VARIABLE || problem->size.variables >= problem->variable_limit ||
        monomial == EXPR_UNKNOWN)
        return variable;
    variable = problem->size.variables++;
    problem->variables[variable] = monomial;
    problem->values[variable] = 0;
    Estimate estimate = expr_estimate(problem->sym, monomial);
    problem_add_range(problem, monomial, 0, EXPR_ZERO, estimate.range);
    define(problem, monomial);
    FormKind kind = kind_of(problem->sym, monomial);
    if (estimate.congruence.modulus > 1 && (kind == FORM_SYMBOL || kind == FORM_PRODUCT))
        define_congruence(problem, monomial, estimate.congruence);
    return variable;
}

void problem_init(Problem *problem, const Question *question)
{
    problem->sym = question->sym;
    problem->scratch = &sym_context(question->sym)->scratch;
    problem->size = (ProblemSize){0};
    problem->split_variables = problem->split_claims = 0;
    for (size_t i = 0; i < question->claim_count; i++) {
        problem->variable_limit = i == 0 ? LINEAR_MAX_VARIABLES : MOST_VARIABLES_FOR_FACTS;
        declare_condition(problem, question->claims[i].condition);
        problem_add_claim(problem, question->claims[i]);
    }
}

bool problem_value(const Problem *problem, Expr expr, int64_t *value)
{
    Affine affine = affine_of(problem->sym, expr);
    Terms terms = terms_of(problem->sym, &affine.core);
    *value = affine.offset;
    for (size_t i = 0; i < terms.count; i++) {
        size_t variable = problem_find(problem, terms.monomials[i]);
        int64_t term;
        if (variable == NO_VARIABLE ||
            !int_mul(affine.scale * terms.coefficients[i], problem->values[variable], &term) ||
            !int_add(*value, term, value))
            return false;
    }
    return expr != EXPR_UNKNOWN;
}

bool problem_breaks(const Problem *problem, Claim claim)
{
    const Form *form = form_of(problem->sym, claim.condition);
    if (kind_is_comparison(form->kind)) {
        int64_t value;
        return problem_value(problem, form->operands[0], &value) &&
               literal_accepts(literal_of(form), value) != claim.truth;
    }
    bool needs_all = (form->kind == FORM_AND) == claim.truth;
    for (size_t i = 0; i < form->count; i++)
        if (problem_breaks(problem, (Claim){form->operands[i], claim.truth}) == needs_all)
            return needs_all;
    return !needs_all;
}

Interval problem_bounds(const Problem *problem, size_t variable)
{
    Interval bounds = INTERVAL_ANY;
    for (size_t i = 0; i < problem->size.rows; i++)
        if (problem->rows[i].variables == variable_bit(variable))
            bounds = interval_meet(bounds, problem->rows[i].range);
    return bounds;
}
