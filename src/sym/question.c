#include "sym/question.h"

enum { MOST_FACTS_PER_SYMBOL = 20, MOST_FACT_WEIGHT = 400 };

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
    uint32_t weight = question->fact_weight + expr_weight(question->sym, fact);
    if (weight > MOST_FACT_WEIGHT || symbol_ranges_imply(question->sym, fact))
        return;
    question->fact_weight = weight;
    question->claims[question->claim_count++] = (Claim){fact, true};
    add_symbols(question, fact);
}

void question_init(Question *question, Sym *sym, Claim claim)
{
    question->sym = sym;
    question->symbol_count = 0;
    question->claim_count = 1;
    question->claims[0] = claim;
    question->fact_weight = 0;
    add_symbols(question, claim.condition);
    question->own_symbol_count = question->symbol_count;
    for (size_t i = 0; i < question->symbol_count; i++) {
        const Symbol *symbol = sym_symbol(sym, question->symbols[i]);
        add_symbols(question, symbol->lower);
        add_symbols(question, symbol->upper);
        uint32_t use = knowledge_of(sym, form_of(sym, symbol->expr))->last_use;
        for (size_t taken = 0;
             use && taken < MOST_FACTS_PER_SYMBOL && question->claim_count < QUESTION_MAX_CLAIMS;
             taken++) {
            add_fact(question, sym->uses.items[use - 1].fact);
            use = sym->uses.items[use - 1].previous;
        }
    }
}

static bool is_met(const Sym *sym, Claim claim)
{
    int64_t value;
    return expr_evaluate(sym, claim.condition, sym->trial_sizes.items, &value) &&
           value == claim.truth;
}

bool question_is_met(const Question *question)
{
    const Sym *sym = question->sym;
    const int64_t *sizes = sym->trial_sizes.items;
    int64_t value;
    for (size_t i = 0; i < question->claim_count; i++)
        if (!is_met(sym, question->claims[i]))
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

/* Gives the nth symbol about base + n*step. */
static void set_sizes(const Question *question, size_t from, size_t to, int64_t base, int64_t step)
{
    Sym *sym = question->sym;
    for (size_t i = from; i < to; i++) {
        SymbolId id = question->symbols[i];
        Estimate estimate = expr_estimate(sym, sym->symbols.items[id].expr);
        sym->trial_sizes.items[id] = allowed_near(estimate, base + step * (int64_t)i);
    }
}

/* With the claim's own symbols set, tries the others: like one of those, or at a trivial size. */
static bool guess_others(const Question *question)
{
    size_t own = question->own_symbol_count;
    const int64_t *sizes = question->sym->trial_sizes.items;
    const int64_t bases[] = {1, sizes[question->symbols[0]], sizes[question->symbols[own - 1]], 0};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        set_sizes(question, own, question->symbol_count, bases[i], 0);
        if (question_is_met(question))
            return true;
        if (own == question->symbol_count)
            break;
    }
    return false;
}

static bool try_guess(const Question *question, int64_t base, int64_t step)
{
    set_sizes(question, 0, question->own_symbol_count, base, step);
    return is_met(question->sym, question->claims[0]) && guess_others(question);
}

bool question_guess(const Question *question)
{
    /* Small, equal and highly divisible, or all different. */
    static const struct {
        int64_t base, step;
    } guesses[] = {{0, 0}, {6720, 0}, {1, 0}, {1031, 46}, {13440, -192}, {2, 0}, {1, 3}, {4, -3}};
    for (size_t i = 0; i < COUNT_OF(guesses); i++)
        if (try_guess(question, guesses[i].base, guesses[i].step))
            return true;
    const Form *form = form_of(question->sym, question->claims[0].condition);
    int64_t past;
    return kind_is_comparison(form->kind) &&
           int_add(form->constant, form->kind != FORM_NE, &past) && try_guess(question, past, 0);
}
