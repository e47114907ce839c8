/* A question about remainders of polynomials repeats itself, so one period of sizes decides it. */
#include "sym/search/question.h"

enum { MOST_POINTS = 4096 };

/* Whether it is a polynomial in the first claim's symbols. */
static bool is_own_polynomial(const Question *question, Expr expr)
{
    const Form *form = form_of(question->sym, expr);
    if (form->kind > FORM_SYMBOL)
        return false;
    for (size_t i = 0; i < form->count; i++)
        if (!is_own_polynomial(question, form->operands[i]))
            return false;
    for (size_t i = 0; i < question->own_symbol_count; i++)
        if (question->symbols[i] == form->constant)
            return true;
    return form->kind != FORM_SYMBOL;
}

/* The least multiple of `period` after which the condition repeats, or 0 if no small one shows. */
static int64_t period_of(const Question *question, Expr condition, int64_t period)
{
    const Form *form = form_of(question->sym, condition);
    if (!kind_is_comparison(form->kind)) {
        for (size_t i = 0; i < form->count && period; i++)
            period = period_of(question, form->operands[i], period);
        return period;
    }
    Poly poly;
    poly_init(&poly, question->sym, form->operands[0]);
    for (Remainder found; poly_take_remainder(&poly, &found);) {
        int64_t growth = found.divisor / int_gcd(period, found.divisor);
        if (!is_own_polynomial(question, found.numerator) || !int_mul(period, growth, &period))
            return 0;
    }
    return poly.count == 0 && !poly.failed && period <= MOST_POINTS ? period : 0;
}

static bool breaks_a_claim(const Sym *sym, const Claim *claims, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        if (expr_evaluate(sym, claims[i].condition, sym->trial_sizes.items, &value) &&
            value != claims[i].truth)
            return true;
    }
    return false;
}

/* Sets the sizes to a point of the period. False if a symbol's congruence rules it out. */
static bool set_point(const Question *question, int64_t point, int64_t period)
{
    Sym *sym = question->sym;
    for (size_t i = 0; i < question->own_symbol_count; i++, point /= period) {
        SymbolId id = question->symbols[i];
        Congruence known = expr_estimate(sym, sym->symbols.items[id].expr).congruence;
        int64_t size = sym->trial_sizes.items[id] = point % period;
        int64_t shared = int_gcd(known.modulus, period);
        if (size % shared != int_floor_mod(known.residue, shared))
            return false;
    }
    return true;
}

bool question_refute_by_period(const Question *question)
{
    Claim claims[QUESTION_MAX_CLAIMS];
    size_t count = 0;
    int64_t period = 1;
    bool has_product = false; /* Otherwise elimination is quicker. */
    for (size_t i = 0; i < question->claim_count; i++) {
        int64_t longer = period_of(question, question->claims[i].condition, period);
        if (longer) {
            period = longer;
            has_product |= expr_has(question->sym, question->claims[i].condition, HAS_PRODUCT);
            claims[count++] = question->claims[i];
        } else if (i == 0) {
            return false;
        }
    }
    int64_t points = 1;
    for (size_t i = 0; i < question->own_symbol_count && points <= MOST_POINTS; i++)
        points *= period;
    if (!has_product || points > MOST_POINTS)
        return false;
    for (int64_t point = 0; point < points; point++)
        if (set_point(question, point, period) && !breaks_a_claim(question->sym, claims, count))
            return false;
    return true;
}
