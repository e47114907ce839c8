#include "sym/search/question.h"

enum {
    MOST_FACTS = 32, /* The other claims are kept for what chains say. */
    MOST_FACTS_PER_SYMBOL = 20,
    MOST_LOOSE_FACTS = 3,
    MOST_FACT_WEIGHT = 400,
    /* With more symbols, a problem may lack the variables for all links of a chain. */
    MOST_SYMBOLS_WITHOUT_CHAINS = 24,
};

static bool has_symbol(const Question *question, SymbolId id)
{
    for (size_t i = 0; i < question->symbol_count; i++)
        if (question->symbols[i] == id)
            return true;
    return false;
}

static void add_symbols(Question *question, Expr expr)
{
    const Form *form = form_of(question->sym, expr);
    for (size_t i = 0; i < form->count; i++)
        add_symbols(question, form->operands[i]);
    if (form->kind != FORM_SYMBOL || has_symbol(question, (SymbolId)form->constant))
        return;
    if (question->symbol_count < QUESTION_MAX_SYMBOLS) {
        question->estimates[question->symbol_count] = expr_estimate(question->sym, expr);
        question->symbols[question->symbol_count++] = (SymbolId)form->constant;
        return;
    }
    /* No guess will set this one, and it must not keep its size from an earlier question. */
    question->sym->trial_sizes.items[form->constant] =
        interval_nearest(sym_range(question->sym, expr), 1);
}

/* Whether it is about a symbol that the question does not have, and that has no other fact or has
 * been replaced. It then seldom says anything of the others. */
static bool is_loose(const Question *question, Expr fact)
{
    const Sym *sym = question->sym;
    SymbolId id = newest_symbol(sym, fact);
    const Knowledge *known = knowledge_of(sym, form_of(sym, sym->symbols.items[id].expr));
    return (known->replacement != EXPR_UNKNOWN || !sym->uses.items[known->last_use - 1].previous) &&
           !has_symbol(question, id);
}

static bool has_fact(const Question *question, Expr fact)
{
    for (size_t i = 1; i < question->claim_count; i++)
        if (question->claims[i].condition == fact)
            return true;
    return false;
}

/* False if it does not fit. */
static bool add_fact(Question *question, Expr fact)
{
    uint32_t weight = question->fact_weight + expr_weight(question->sym, fact);
    if (weight > MOST_FACT_WEIGHT)
        return false;
    if (symbol_ranges_imply(question->sym, fact))
        return true;
    question->fact_weight = weight;
    question->claims[question->claim_count++] = (Claim){fact, true};
    add_symbols(question, fact);
    return true;
}

/* It goes before the other facts, because the last ones may find no room in a problem. */
void question_add_consequence(Question *question, Expr condition)
{
    if (!kind_is_condition(kind_of(question->sym, condition)) ||
        question->claim_count == QUESTION_MAX_CLAIMS || has_fact(question, condition))
        return;
    memmove(question->claims + 2, question->claims + 1,
            (question->claim_count++ - 1) * sizeof(Claim));
    question->claims[1] = (Claim){condition, true};
}

void question_init(Question *question, Sym *sym, Claim claim)
{
    question->sym = sym;
    question->symbol_count = 0;
    question->claim_count = 1;
    question->claims[0] = claim;
    question->fact_weight = 0;
    add_symbols(question, claim.condition);
    size_t loose_count = 0;
    bool has_all = true;
    question->own_symbol_count = question->symbol_count;
    for (size_t i = 0; i < question->symbol_count; i++) {
        const Symbol *symbol = sym_symbol(sym, question->symbols[i]);
        add_symbols(question, symbol->lower);
        add_symbols(question, symbol->upper);
        uint32_t use = knowledge_of(sym, form_of(sym, symbol->expr))->last_use;
        for (size_t taken = 0;
             use && taken < MOST_FACTS_PER_SYMBOL && question->claim_count < MOST_FACTS; taken++) {
            Expr fact = sym->uses.items[use - 1].fact;
            if (!has_fact(question, fact))
                has_all &= (!is_loose(question, fact) || loose_count++ < MOST_LOOSE_FACTS) &&
                           add_fact(question, fact);
            use = sym->uses.items[use - 1].previous;
        }
        has_all &= !use;
    }
    if (!has_all || question->symbol_count > MOST_SYMBOLS_WITHOUT_CHAINS)
        question_add_chains(question);
}

int64_t question_nearest_size(const Question *question, size_t place, int64_t wish)
{
    Estimate estimate = question->estimates[place];
    int64_t size = int_max(estimate.range.min, wish);
    if (estimate.congruence.modulus != 1)
        size = interval_align((Interval){size, INT64_MAX}, estimate.congruence).min;
    return int_min(size, estimate.range.max);
}

bool claim_is_met(const Sym *sym, Claim claim)
{
    int64_t value;
    return expr_evaluate(sym, claim.condition, sym->trial_sizes.items, &value) &&
           value == claim.truth;
}

bool question_is_met(const Question *question)
{
    const Sym *sym = question->sym;
    for (size_t i = 0; i < question->claim_count; i++)
        if (!claim_is_met(sym, question->claims[i]))
            return false;
    for (size_t i = 0; i < question->symbol_count; i++)
        if (!symbol_meets_bounds(sym, question->symbols[i], sym->trial_sizes.items))
            return false;
    return true;
}
