/* Guesses at sizes that meet a question. One that does spares the search for a proof. */
#include "sym/search/question.h"

enum { DIVISIBLE = 6720, MOST_SYMBOLS_TO_VARY = 3 };

static void set_size(const Question *question, size_t place, int64_t wish)
{
    question->sym->trial_sizes.items[question->symbols[place]] =
        question_nearest_size(question, place, wish);
}

/* With the claim's own symbols set, tries the others: like one of those, or at a trivial size. */
static bool completes(const Question *question)
{
    if (!claim_is_met(question->sym, question->claims[0]))
        return false;
    size_t own = question->own_symbol_count;
    const int64_t *sizes = question->sym->trial_sizes.items;
    const int64_t wishes[] = {1, sizes[question->symbols[0]], sizes[question->symbols[own - 1]], 0,
                              DIVISIBLE};
    for (size_t w = 0; w < (own < question->symbol_count ? COUNT_OF(wishes) : 1); w++) {
        for (size_t i = own; i < question->symbol_count; i++)
            set_size(question, i, wishes[w]);
        if (question_is_met(question))
            return true;
    }
    return false;
}

/* Gives the nth symbol of the claim about base + n*step. */
static void set_own_sizes(const Question *question, int64_t base, int64_t step)
{
    for (size_t i = 0; i < question->own_symbol_count; i++)
        set_size(question, i, base + step * (int64_t)i);
}

/* All alike but one, the last symbols first: they tend to be the newest and the least bound. */
static bool guess_odd_one(const Question *question)
{
    static const int64_t odd_sizes[] = {0, 1, DIVISIBLE + 1};
    size_t own = question->own_symbol_count;
    for (size_t age = 1; age <= own && age <= MOST_SYMBOLS_TO_VARY && own > 1; age++) {
        set_own_sizes(question, DIVISIBLE, 0);
        for (size_t i = 0; i < COUNT_OF(odd_sizes); i++) {
            set_size(question, own - age, odd_sizes[i]);
            if (completes(question))
                return true;
        }
    }
    return false;
}

/* At the number that the claim compares with, or just past it. */
static bool guess_at_bound(const Question *question)
{
    const Form *form = form_of(question->sym, question->claims[0].condition);
    if (!kind_is_comparison(form->kind) || form->constant == INT64_MAX)
        return false;
    set_own_sizes(question, form->constant + (form->kind != FORM_NE), 0);
    return completes(question);
}

bool question_guess(const Question *question)
{
    /* Small, equal and highly divisible, or all different. */
    static const struct {
        int64_t base, step;
    } guesses[] = {{0, 0}, {DIVISIBLE, 0}, {1, 0}, {1031, 46}, {2 * (int64_t)DIVISIBLE, -192},
                   {2, 0}, {1, 3},         {4, -3}};
    for (size_t i = question->own_symbol_count; i < question->symbol_count; i++)
        set_size(question, i, 1);
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        set_own_sizes(question, guesses[i].base, guesses[i].step);
        if (completes(question))
            return true;
    }
    return guess_odd_one(question) || guess_at_bound(question);
}
