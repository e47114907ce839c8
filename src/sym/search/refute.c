/* The search for sizes that meet a claim. It solves the rows, finds something that the solution
 * breaks, and splits into the ways to mend that. The claim is impossible if every way ends in rows
 * without a solution. */
#include "sym/search/problem.h"

enum {
    MOST_STEPS = 12000, /* Rows handled, in all. */
    WEIGHT_THAT_HALVES_STEPS = 24,
    MOST_STEPS_FOR_ONE_ELIMINATION = 3000,
    STEPS_BEFORE_REPAIR = 150,
    STEPS_PER_SOLVE = 20,
    MOST_CASE_DEPTH = 60,
    MOST_FORCED_SPLITS = 6,
    MOST_OPEN_SPLITS =
        3, /* Of a factor whose range has no end, so that bisection never finishes. */
};

/* What one line of cases may still spend on products. */
typedef struct {
    int depth, open_splits, forced_splits;
    bool has_fresh_lemmas;
    enum { TRY_BOTH, TRY_ELIMINATION, TRY_LEMMAS } method;
} Allowance;

typedef struct {
    const Question *question;
    Problem problem;
    int64_t steps;
    int64_t elimination_steps;
    int64_t repair_at; /* The steps left at which to try a repair. Most proofs are over by then. */
    bool has_tried_repair;
    bool is_met; /* Sizes that meet the question have been found. */
} Refuter;

static bool refute(Refuter *refuter, Allowance left);

/* Refutes what was added since `before`, and takes it back. */
static bool refute_added(Refuter *refuter, ProblemSize before, Allowance left)
{
    bool is_refuted = refute(refuter, left);
    refuter->problem.size = before;
    return is_refuted;
}

/* The case that a - b lies in a range. */
static bool refute_range(Refuter *refuter, Expr a, Expr b, Interval range, Allowance left)
{
    ProblemSize before = refuter->problem.size;
    problem_add_range(&refuter->problem, a, -1, b, range);
    return refute_added(refuter, before, left);
}

/* The cases that a - b is above or below a value. */
static bool refute_around(Refuter *refuter, Expr a, Expr b, int64_t value, Allowance left)
{
    Interval above = interval_shift(INTERVAL_SIZE, (Wide)value + 1);
    Interval below = interval_shift((Interval){INT64_MIN, 0}, (Wide)value - 1);
    return refute_range(refuter, a, b, above, left) && refute_range(refuter, a, b, below, left);
}

static bool refute_at_and_around(Refuter *refuter, Expr a, Expr b, int64_t value, Allowance left)
{
    return refute_around(refuter, a, b, value, left) &&
           refute_range(refuter, a, b, interval_at(value), left);
}

static bool refute_alternatives(Refuter *refuter, Claim claim, Allowance left)
{
    const Form *form = form_of(refuter->problem.sym, claim.condition);
    if (kind_is_comparison(form->kind))
        return refute_around(refuter, form->operands[0], EXPR_ZERO, form->constant, left);
    for (size_t i = 0; i < form->count; i++) {
        ProblemSize before = refuter->problem.size;
        problem_add_claim(&refuter->problem, (Claim){form->operands[i], claim.truth});
        if (!refute_added(refuter, before, left))
            return false;
    }
    return true;
}

static bool refute_open_claim(Refuter *refuter, size_t at, Allowance left)
{
    uint64_t before = refuter->problem.split_claims;
    refuter->problem.split_claims |= variable_bit(at);
    bool is_refuted = refute_alternatives(refuter, refuter->problem.open_claims[at], left);
    refuter->problem.split_claims = before;
    return is_refuted;
}

static bool differs(const Problem *problem, size_t variable, Expr expr)
{
    int64_t value;
    return problem_value(problem, expr, &value) && value != problem->values[variable];
}

/* A select as it is, and a condition as `1 if it else 0`. */
static void select_parts(const Sym *sym, Expr atom, Expr parts[3])
{
    if (!expr_as_select(sym, atom, &parts[0], &parts[1], &parts[2]))
        memcpy(parts, (Expr[]){atom, EXPR_ONE, EXPR_ZERO}, 3 * sizeof(Expr));
}

static bool exceeds(const Problem *problem, size_t variable, Expr bound)
{
    int64_t value;
    return problem_value(problem, bound, &value) && problem->values[variable] > value;
}

static bool quotient_is_broken(const Problem *problem, size_t variable, const Form *form)
{
    int64_t a;
    int64_t b;
    Interval divisor = sym_range(problem->sym, form->operands[1]);
    return divisor.min < 1 && !(problem->split_variables & variable_bit(variable)) &&
           problem_value(problem, form->operands[0], &a) &&
           problem_value(problem, form->operands[1], &b) && b != 0;
}

/* Whether the atom has a definition by cases, which the latest solution breaks. */
static bool atom_is_broken(const Problem *problem, size_t variable)
{
    Expr atom = problem->variables[variable];
    const Form *form = form_of(problem->sym, atom);
    if (form->kind == FORM_SYMBOL) {
        const Symbol *symbol = sym_symbol(problem->sym, (SymbolId)form->constant);
        return exceeds(problem, variable, symbol->upper) &&
               exceeds(problem, variable, symbol->lower);
    }
    if (form->kind == FORM_QUOTIENT)
        return quotient_is_broken(problem, variable, form);
    if (form->kind == FORM_SELECT || kind_is_condition(form->kind)) {
        Expr parts[3];
        select_parts(problem->sym, atom, parts);
        return (problem_breaks(problem, (Claim){parts[0], false}) &&
                differs(problem, variable, parts[1])) ||
               (problem_breaks(problem, (Claim){parts[0], true}) &&
                differs(problem, variable, parts[2]));
    }
    for (size_t i = 0; kind_is_extremum(form->kind) && i < form->count; i++)
        if (!differs(problem, variable, form->operands[i]))
            return false;
    return kind_is_extremum(form->kind);
}

static bool refute_divisor_signs(Refuter *refuter, size_t variable, Allowance left)
{
    Problem *problem = &refuter->problem;
    const Form *form = form_of(problem->sym, problem->variables[variable]);
    bool is_refuted = refute_range(refuter, form->operands[1], EXPR_ZERO, interval_at(0), left);
    for (int64_t sign = 1; sign >= -1 && is_refuted; sign -= 2) {
        ProblemSize before = problem->size;
        problem_add_range(problem, form->operands[1], 0, EXPR_ZERO,
                          interval_scale((Interval){1, INT64_MAX}, sign));
        problem_add_division(problem, form, sign);
        is_refuted = refute_added(refuter, before, left);
    }
    return is_refuted;
}

static bool refute_arms(Refuter *refuter, Expr atom, Allowance left)
{
    Problem *problem = &refuter->problem;
    Expr parts[3];
    select_parts(problem->sym, atom, parts);
    for (size_t arm = 1; arm <= 2; arm++) {
        ProblemSize before = problem->size;
        problem_add_claim(problem, (Claim){parts[0], arm == 1});
        problem_add_range(problem, atom, -1, parts[arm], interval_at(0));
        if (!refute_added(refuter, before, left))
            return false;
    }
    return true;
}

static bool refute_cases(Refuter *refuter, size_t variable, Allowance left)
{
    Sym *sym = refuter->problem.sym;
    Expr atom = refuter->problem.variables[variable];
    const Form *form = form_of(sym, atom);
    if (form->kind == FORM_SYMBOL) {
        const Symbol *symbol = sym_symbol(sym, (SymbolId)form->constant);
        return refute_range(refuter, symbol->upper, atom, INTERVAL_SIZE, left) &&
               refute_range(refuter, symbol->lower, atom, INTERVAL_SIZE, left);
    }
    if (form->kind == FORM_QUOTIENT)
        return refute_divisor_signs(refuter, variable, left);
    if (!kind_is_extremum(form->kind))
        return refute_arms(refuter, atom, left);
    for (size_t i = 0; i < form->count; i++)
        if (!refute_range(refuter, atom, form->operands[i], interval_at(0), left))
            return false;
    return true;
}

static bool refute_definition(Refuter *refuter, size_t variable, Allowance left)
{
    uint64_t before = refuter->problem.split_variables;
    refuter->problem.split_variables |= variable_bit(variable);
    bool is_refuted = refute_cases(refuter, variable, left);
    refuter->problem.split_variables = before;
    return is_refuted;
}

/* A repair is tried once, from the latest solution. */
static bool is_repaired(Refuter *refuter)
{
    if (refuter->has_tried_repair)
        return false;
    refuter->has_tried_repair = true;
    return refuter->is_met = question_repair(refuter->question);
}

/* Whether the solution's symbols meet the claim and the facts, whatever it says of the rest. */
static bool is_counterexample(Refuter *refuter)
{
    const Problem *problem = &refuter->problem;
    SymbolId id;
    for (size_t v = 0; v < problem->size.variables; v++)
        if (expr_as_symbol(problem->sym, problem->variables[v], &id))
            problem->sym->trial_sizes.items[id] = problem->values[v];
    refuter->is_met = question_is_met(refuter->question);
    return refuter->is_met || (refuter->steps < refuter->repair_at && is_repaired(refuter));
}

/* Among the factors of broken products, the one with the fewest values left, if more than one. */
static size_t narrowest_factor(const Problem *problem)
{
    size_t best = NO_VARIABLE;
    Wide best_width = 0;
    for (size_t v = 0; v < problem->size.variables; v++) {
        if (!product_is_broken(problem, v))
            continue;
        Factors factors = factors_of(problem->sym, &problem->variables[v]);
        for (size_t i = 0; i < factors.count; i++) {
            size_t factor = problem_find(problem, factors.atoms[i]);
            Interval bounds = problem_bounds(problem, factor);
            Wide width = (Wide)bounds.max - bounds.min;
            if (!interval_is_finite(bounds)) /* A quotient is often small, and a divisor seldom. */
                width =
                    (Wide)UINT64_MAX + (kind_of(problem->sym, factors.atoms[i]) != FORM_QUOTIENT);
            if (width > 0 && (best == NO_VARIABLE || width < best_width)) {
                best = factor;
                best_width = width;
            }
        }
    }
    return best;
}

/* A factor of a broken product that is defined by cases and not split yet, or NO_VARIABLE. Lemmas
 * need its case as a row, even where the solution keeps to it. */
static size_t unsplit_choice(const Problem *problem)
{
    for (size_t v = 0; v < problem->size.variables; v++) {
        Factors factors = factors_of(problem->sym, &problem->variables[v]);
        for (size_t i = 0; i < factors.count && product_is_broken(problem, v); i++) {
            FormKind kind = kind_of(problem->sym, factors.atoms[i]);
            size_t factor = problem_find(problem, factors.atoms[i]);
            if (kind >= FORM_MIN && !(problem->split_variables & variable_bit(factor)))
                return factor;
        }
    }
    return NO_VARIABLE;
}

static bool refute_by_lemmas(Refuter *refuter, Allowance left)
{
    Problem *problem = &refuter->problem;
    /* Lemmas and splits take turns. */
    left.has_fresh_lemmas = !left.has_fresh_lemmas && product_add_lemmas(problem);
    if (left.has_fresh_lemmas)
        return refute(refuter, left);
    size_t variable = unsplit_choice(problem);
    if (variable != NO_VARIABLE)
        return refute_definition(refuter, variable, left);

    variable = narrowest_factor(problem);
    if (variable == NO_VARIABLE)
        return false;
    Interval bounds = problem_bounds(problem, variable);
    int64_t value = problem->values[variable];
    if (interval_is_finite(bounds))
        value = (int64_t)wide_floor_div((Wide)bounds.min + bounds.max, 2);
    else if (left.open_splits-- <= 0)
        return false;
    return refute_at_and_around(refuter, problem->variables[variable], EXPR_ZERO, value, left);
}

/* Whether the variable is defined by cases, of which none is chosen yet. */
static bool has_open_cases(const Problem *problem, size_t variable)
{
    const Form *form = form_of(problem->sym, problem->variables[variable]);
    bool lacks_sign =
        form->kind == FORM_QUOTIENT && sym_range(problem->sym, form->operands[1]).min < 1;
    return (lacks_sign || form->kind >= FORM_MIN) &&
           !(problem->split_variables & variable_bit(variable));
}

/* Elimination sees only rows. So where it fails, each choice and open claim is split, though the
 * latest solution keeps to them. */
static bool refute_by_elimination(Refuter *refuter, Allowance left)
{
    Problem *problem = &refuter->problem;
    for (size_t i = 0; i < problem->size.open_claims && left.forced_splits > 0; i++) {
        bool is_own = problem->open_claims[i].condition == refuter->question->claims[0].condition;
        if (is_own && !(problem->split_claims & variable_bit(i)))
            return refute_open_claim(refuter, i, left);
    }
    int64_t given = int_min(refuter->elimination_steps, MOST_STEPS_FOR_ONE_ELIMINATION);
    int64_t steps = given;
    bool is_refuted = given > 0 && problem_refute_by_elimination(problem, &steps);
    refuter->elimination_steps -= given - steps;
    if (is_refuted || left.forced_splits-- <= 0 || refuter->elimination_steps <= 0)
        return is_refuted;
    for (size_t v = 0; v < problem->size.variables; v++)
        if (has_open_cases(problem, v))
            return refute_definition(refuter, v, left);
    for (size_t i = 0; i < problem->size.open_claims; i++)
        if (!(problem->split_claims & variable_bit(i)))
            return refute_open_claim(refuter, i, left);
    return false;
}

/* The solution is right in all but its products. */
static bool refute_products(Refuter *refuter, Allowance left)
{
    if (left.method != TRY_BOTH)
        return (left.method == TRY_LEMMAS ? refute_by_lemmas : refute_by_elimination)(refuter,
                                                                                      left);
    if (is_repaired(refuter))
        return false;
    left.method = TRY_ELIMINATION;
    if (refute_by_elimination(refuter, left))
        return true;
    left.method = TRY_LEMMAS;
    return refute(refuter, left);
}

static bool refute(Refuter *refuter, Allowance left)
{
    Problem *problem = &refuter->problem;
    refuter->steps -= STEPS_PER_SOLVE;
    if (refuter->is_met || refuter->steps <= 0 || left.depth-- == 0)
        return false;
    if (!linear_solve(problem->scratch, problem->rows, problem->size.rows, problem->values,
                      &refuter->steps))
        return true;
    if (is_counterexample(refuter))
        return false;
    /* The newest first: it may be the very alternative that is to mend an older one. */
    for (size_t i = problem->size.open_claims; i-- > 0;)
        if (problem_breaks(problem, problem->open_claims[i]))
            return refute_open_claim(refuter, i, left);
    for (size_t v = 0; v < problem->size.variables; v++)
        if (atom_is_broken(problem, v))
            return refute_definition(refuter, v, left);
    return refute_products(refuter, left);
}

/* Among many facts with products or selects, a search that is not over soon hardly ever succeeds.
 */
static int64_t budget_of(const Question *question)
{
    uint32_t weight = 0;
    for (size_t i = 1; i < question->claim_count; i++) {
        const Form *form = form_of(question->sym, question->claims[i].condition);
        if (form->selects || (form->flags & (HAS_PRODUCT | HAS_QUOTIENT)))
            weight += form->weight;
    }
    return MOST_STEPS / (1 + weight / WEIGHT_THAT_HALVES_STEPS);
}

bool question_refute(const Question *question)
{
    Arena *scratch = &sym_context(question->sym)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Refuter refuter;
    refuter.steps = budget_of(question);
    refuter.repair_at = refuter.steps - STEPS_BEFORE_REPAIR;
    refuter.elimination_steps = refuter.steps;
    refuter.has_tried_repair = refuter.is_met = false;
    refuter.question = question;
    problem_init(&refuter.problem, question);
    Allowance allowance = {.depth = MOST_CASE_DEPTH,
                           .forced_splits = MOST_FORCED_SPLITS,
                           .open_splits = MOST_OPEN_SPLITS};
    bool is_impossible = refute(&refuter, allowance);
    arena_release(scratch, mark);
    return is_impossible;
}
