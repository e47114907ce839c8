/* The estimate of each form, from those of its operands and from the facts. Allocates nothing. */
#include "sym/range/estimate.h"
#include "sym/form/literal.h"
#include "sym/form/poly.h"

static const Memo *refresh(Sym *sym, Expr expr);

static Estimate estimate_of_constant(int64_t value)
{
    return (Estimate){interval_at(value), congruence_at(value)};
}

static Estimate only_range(Interval range)
{
    return (Estimate){range, CONGRUENCE_ANY};
}

static inline Estimate estimate_of_expr(Sym *sym, Expr expr)
{
    if (expr_is_small(expr))
        return estimate_of_constant(small_value(expr));
    if (expr == EXPR_UNKNOWN)
        return only_range(INTERVAL_ANY);
    const Memo *memo = &sym->memos.items[form_of(sym, expr)->memo];
    if (memo->owner != expr || memo->estimated_in != sym->epoch)
        memo = refresh(sym, expr);
    return memo->estimate;
}

static Estimate add_term(Estimate sum, Estimate term, int64_t coefficient)
{
    sum.range = interval_add(sum.range, coefficient == 1 ? term.range
                                                         : interval_scale(term.range, coefficient));
    if (sum.congruence.modulus == 1)
        return sum;
    if (coefficient != 1)
        term.congruence = congruence_scale(term.congruence, coefficient);
    sum.congruence = congruence_add(sum.congruence, term.congruence);
    return sum;
}

static Estimate estimate_terms(Sym *sym, Terms terms, int64_t constant)
{
    Estimate sum = estimate_of_constant(constant);
    for (size_t i = 0; i < terms.count; i++)
        sum = add_term(sum, estimate_of_expr(sym, terms.monomials[i]), terms.coefficients[i]);
    return sum;
}

/* The least common multiple of the divisors among a sum's terms, or 1 if it is too large. */
static int64_t common_divisor(const Sym *sym, const Form *sum)
{
    int64_t common = 1;
    for (size_t i = 0; i < sum->count; i++) {
        const Form *term = form_of(sym, sum->operands[i]);
        if (term->kind == FORM_DIV &&
            !int_mul(common, term->constant / int_gcd(common, term->constant), &common))
            return 1;
    }
    return common;
}

static Interval remainder_range(Sym *sym, const Form *division)
{
    Congruence known = estimate_of_expr(sym, division->operands[0]).congruence;
    int64_t step = int_gcd(known.modulus, division->constant);
    int64_t least = int_floor_mod(known.residue, step);
    return (Interval){least, division->constant - step + least};
}

/* With each `a // k` read as `(a - remainder)/k`, numerators can cancel: `h - 8*(h // 8)`. */
static Interval range_by_remainders(Sym *sym, const Form *sum)
{
    if (sum_is_remainder(sym, sum))
        return remainder_range(sym, form_of(sym, sum->operands[1]));
    int64_t scale = common_divisor(sym, sum);
    if (scale == 1)
        return INTERVAL_ANY;
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    Interval remainders = {0, 0};
    for (size_t i = 0; i < sum->count; i++) {
        const Form *term = form_of(sym, sum->operands[i]);
        bool divides = term->kind == FORM_DIV;
        int64_t factor;
        if (!int_mul(-coefficients_of(sum)[i], divides ? scale / term->constant : scale, &factor) ||
            factor == INT64_MIN)
            return INTERVAL_ANY;
        poly_add(&poly, divides ? term->operands[0] : sum->operands[i], -factor);
        if (divides)
            remainders =
                interval_add(remainders, interval_scale(remainder_range(sym, term), factor));
    }
    if (poly.failed)
        return INTERVAL_ANY;
    Terms terms = {poly.count, poly.monomials, poly.coefficients};
    Interval range = interval_add(estimate_terms(sym, terms, 0).range, remainders);
    return interval_unscale(interval_shift(range, poly.constant), scale);
}

static Estimate estimate_sum(Sym *sym, const Form *form)
{
    Terms terms = {form->count, form->operands, coefficients_of(form)};
    Estimate sum = estimate_terms(sym, terms, form->constant);
    if (form->kind == FORM_SUM && (form->flags & HAS_DIV))
        sum.range = interval_meet(sum.range, range_by_remainders(sym, form));
    return sum;
}

static Estimate estimate_product(Sym *sym, const Form *form)
{
    Estimate product = estimate_of_constant(1);
    for (size_t i = 0; i < form->count; i++) {
        Estimate factor = estimate_of_expr(sym, form->operands[i]);
        if (i + 1 < form->count && form->operands[i + 1] == form->operands[i]) {
            factor.range = interval_meet(interval_mul(factor.range, factor.range), INTERVAL_SIZE);
            factor.congruence = congruence_mul(factor.congruence, factor.congruence);
            i++;
        }
        product.range = interval_mul(product.range, factor.range);
        product.congruence = congruence_mul(product.congruence, factor.congruence);
    }
    return product;
}

static Estimate estimate_symbol(Sym *sym, const Symbol *symbol)
{
    Interval range = symbol->range;
    if (!symbol->bound_depth || sym->epoch == EPOCH_WITHOUT_FACTS)
        return only_range(range);
    Interval lower = estimate_of_expr(sym, symbol->lower).range;
    Interval upper = estimate_of_expr(sym, symbol->upper).range;
    if (symbol->lower != EXPR_UNKNOWN)
        upper.max = int_max(upper.max, lower.max);
    return only_range(interval_meet(range, (Interval){lower.min, upper.max}));
}

static Estimate estimate_division(Estimate numerator, int64_t divisor)
{
    Estimate result = only_range(interval_floor_div(numerator.range, interval_at(divisor)));
    Congruence known = numerator.congruence;
    if (congruence_fixes(known, divisor))
        result.congruence =
            (Congruence){known.modulus / divisor, int_floor_div(known.residue, divisor)};
    return result;
}

static Estimate estimate_choice(Sym *sym, const Form *form)
{
    size_t first = form->kind == FORM_SELECT;
    Estimate result = estimate_of_expr(sym, form->operands[first]);
    for (size_t i = first + 1; i < form->count; i++) {
        Estimate other = estimate_of_expr(sym, form->operands[i]);
        Interval either = interval_join(result.range, other.range);
        if (form->kind == FORM_MIN)
            either.max = int_min(result.range.max, other.range.max);
        if (form->kind == FORM_MAX)
            either.min = int_max(result.range.min, other.range.min);
        result = (Estimate){either, congruence_join(result.congruence, other.congruence)};
    }
    return result;
}

static Interval truth_range(Sym *sym, const Form *form)
{
    if (kind_is_comparison(form->kind)) {
        Estimate core = estimate_of_expr(sym, form->operands[0]);
        Proof proof = literal_decide(literal_of(form), core);
        return (Interval){proof == PROOF_TRUE, proof != PROOF_FALSE};
    }
    Interval truth = interval_at(form->kind == FORM_AND);
    for (size_t i = 0; i < form->count; i++) {
        Interval operand = estimate_of_expr(sym, form->operands[i]).range;
        truth = form->kind == FORM_AND
                    ? (Interval){truth.min & operand.min, truth.max & operand.max}
                    : (Interval){truth.min | operand.min, truth.max | operand.max};
    }
    return truth;
}

static Estimate estimate_from_operands(Sym *sym, const Form *form)
{
    switch (form->kind) {
    case FORM_CONSTANT:
        return estimate_of_constant(form->constant);
    case FORM_AFFINE:
    case FORM_SUM:
        return estimate_sum(sym, form);
    case FORM_PRODUCT:
        return estimate_product(sym, form);
    case FORM_SYMBOL:
        return estimate_symbol(sym, &sym->symbols.items[form->constant]);
    case FORM_DIV:
        return estimate_division(estimate_of_expr(sym, form->operands[0]), form->constant);
    case FORM_QUOTIENT:
    case FORM_REMAINDER: {
        Interval a = estimate_of_expr(sym, form->operands[0]).range;
        Interval b = estimate_of_expr(sym, form->operands[1]).range;
        return only_range(form->kind == FORM_QUOTIENT ? interval_floor_div(a, b)
                                                      : interval_mod(a, b));
    }
    case FORM_ROOT:
        return only_range(interval_root(estimate_of_expr(sym, form->operands[0]).range));
    case FORM_MIN:
    case FORM_MAX:
    case FORM_SELECT:
        return estimate_choice(sym, form);
    case FORM_EQ:
    case FORM_NE:
    case FORM_GE:
    case FORM_LE:
    case FORM_AND:
    case FORM_OR:
        break;
    }
    return only_range(truth_range(sym, form));
}

/* If the two contradict each other, so do the facts; it is not for an estimate to report that. */
static Estimate refined(Estimate estimate, Estimate known)
{
    Estimate both = {interval_meet(estimate.range, known.range), estimate.congruence};
    if (known.congruence.modulus != 1 &&
        !congruence_meet(estimate.congruence, known.congruence, &both.congruence))
        return estimate;
    return both.range.min <= both.range.max ? both : estimate;
}

/* Lets the range and the congruence narrow each other. */
static Estimate aligned(Estimate estimate)
{
    Estimate both = estimate;
    if (both.congruence.modulus != 1)
        both.range = interval_align(both.range, both.congruence);
    if (interval_is_point(both.range))
        both.congruence = congruence_at(both.range.min);
    return both.range.min <= both.range.max ? both : estimate;
}

static const Memo *refresh(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    Estimate estimate = estimate_from_operands(sym, form);
    if (form->layer && sym->epoch != EPOCH_WITHOUT_FACTS)
        estimate = refined(estimate, knowledge_of(sym, form)->estimate);
    Memo *memo = memo_of(sym, expr);
    memo->estimate = aligned(estimate);
    memo->estimated_in = sym->epoch;
    return memo;
}

Estimate expr_estimate(Sym *sym, Expr expr)
{
    return estimate_of_expr(sym, expr);
}

Interval sym_range(Sym *sym, Expr expr)
{
    return estimate_of_expr(sym, expr).range;
}

Interval range_without_facts(Sym *sym, Expr expr)
{
    Epoch epoch = sym->epoch;
    sym->epoch = EPOCH_WITHOUT_FACTS;
    Interval range = sym_range(sym, expr);
    sym->epoch = epoch;
    return range;
}

Expr expr_settle(Sym *sym, Expr expr)
{
    Interval range = sym_range(sym, expr);
    return interval_is_point(range) ? expr_const(sym, range.min) : expr;
}

/* Whether all that facts say of the range of a form has reached a symbol. */
static bool follows_a_symbol(const Sym *sym, const Form *form)
{
    if (form->kind == FORM_DIV || form->kind == FORM_AFFINE)
        return follows_a_symbol(sym, form_of(sym, form->operands[0]));
    return form->kind == FORM_SYMBOL;
}

static Estimate estimate_from_symbols(Sym *sym, Expr monomial)
{
    Factors factors = factors_of(sym, &monomial);
    for (size_t i = 0; i < factors.count; i++)
        if (!follows_a_symbol(sym, form_of(sym, factors.atoms[i])))
            return only_range(INTERVAL_ANY);
    if (factors.count == 1)
        return only_range(sym_range(sym, monomial));
    return only_range(estimate_product(sym, form_of(sym, monomial)).range);
}

bool symbol_congruences_imply(Sym *sym, Expr fact)
{
    const Form *form = form_of(sym, fact);
    const Form *sum = form_of(sym, form->operands[0]);
    if (!kind_is_comparison(form->kind) || sum->kind != FORM_SUM || !(sum->flags & HAS_DIV))
        return false;
    for (size_t i = 0; i < sum->count; i++)
        if (!follows_a_symbol(sym, form_of(sym, sum->operands[i])))
            return false;
    return literal_decide(literal_of(form), only_range(range_by_remainders(sym, sum))) ==
           PROOF_TRUE;
}

bool symbol_ranges_imply(Sym *sym, Expr fact)
{
    const Form *form = form_of(sym, fact);
    if (kind_is_comparison(form->kind)) {
        Terms terms = terms_of(sym, &form->operands[0]);
        Estimate core = only_range(interval_at(0));
        for (size_t i = 0; i < terms.count; i++)
            core = add_term(core, estimate_from_symbols(sym, terms.monomials[i]),
                            terms.coefficients[i]);
        return literal_decide(literal_of(form), core) == PROOF_TRUE;
    }
    bool needs_all = form->kind == FORM_AND;
    for (size_t i = 0; i < form->count; i++)
        if (symbol_ranges_imply(sym, form->operands[i]) != needs_all)
            return !needs_all;
    return needs_all;
}
