#include "sym/question.h"

enum { MOST_FACTS_PER_SYMBOL = 24 };

static void add_symbols(Question *question, Expr expr)
{
    const Form *form = form_of(question->sym, expr);
    for (size_t i = 0; i < form->count; i++)
        add_symbols(question, form->operands[i]);
    if (form->kind != FORM_SYMBOL || question->symbol_count == QUESTION_MAX_SYMBOLS)
        return;
    for (size_t i = 0; i < question->symbol_count; i++)
        if (question->symbols[i] == form->constant)
            return;
    question->symbols[question->symbol_count++] = (SymbolId)form->constant;
}

static void add_fact(Question *question, Expr fact)
{
    for (size_t i = 1; i < question->claim_count; i++)
        if (question->claims[i].condition == fact)
            return;
    if (question->claim_count == QUESTION_MAX_CLAIMS || symbol_ranges_imply(question->sym, fact))
        return;
    question->claims[question->claim_count++] = (Claim){fact, true};
    add_symbols(question, fact);
}

void question_init(Question *question, Sym *sym, Claim claim)
{
    question->sym = sym;
    question->symbol_count = 0;
    question->claim_count = 1;
    question->claims[0] = claim;
    add_symbols(question, claim.condition);
    for (size_t i = 0; i < question->symbol_count; i++) {
        const Symbol *symbol = sym_symbol(sym, question->symbols[i]);
        add_symbols(question, symbol->lower);
        add_symbols(question, symbol->upper);
        uint32_t use = form_of(sym, symbol->expr)->known.last_use;
        for (size_t taken = 0; use && taken < MOST_FACTS_PER_SYMBOL; taken++) {
            add_fact(question, sym->uses.items[use - 1].fact);
            use = sym->uses.items[use - 1].previous;
        }
    }
}

bool question_is_met(const Question *question)
{
    const Sym *sym = question->sym;
    const int64_t *sizes = sym->trial_sizes.items;
    int64_t value;
    for (size_t i = 0; i < question->claim_count; i++)
        if (!expr_evaluate(sym, question->claims[i].condition, sizes, &value) ||
            value != question->claims[i].truth)
            return false;
    for (size_t i = 0; i < question->symbol_count; i++) {
        const Symbol *symbol = sym_symbol(sym, question->symbols[i]);
        int64_t size = sizes[question->symbols[i]];
        int64_t lower = INT64_MIN;
        if (expr_evaluate(sym, symbol->lower, sizes, &lower) && size < lower)
            return false;
        if (expr_evaluate(sym, symbol->upper, sizes, &value) && size > int_max(lower, value))
            return false;
    }
    return true;
}

/* The nearest value that the estimate allows, upward if possible. */
static int64_t allowed_near(Estimate estimate, int64_t wish)
{
    Interval from = {int_max(estimate.range.min, wish), INT64_MAX};
    return int_min(interval_align(from, estimate.congruence).min, estimate.range.max);
}

bool question_guess(const Question *question)
{
    /* The nth symbol gets base + n*step: small, equal and highly divisible, or all different. */
    static const struct {
        int64_t base, step;
    } guesses[] = {{0, 0}, {6720, 0}, {1, 0}, {1031, 46}, {13440, -192}, {2, 0}};
    Sym *sym = question->sym;
    for (size_t g = 0; g < COUNT_OF(guesses); g++) {
        for (size_t i = 0; i < question->symbol_count; i++) {
            SymbolId id = question->symbols[i];
            sym->trial_sizes.items[id] =
                allowed_near(expr_estimate(sym, sym_symbol(sym, id)->expr),
                             guesses[g].base + guesses[g].step * (int64_t)i);
        }
        if (question_is_met(question))
            return true;
    }
    return false;
}
