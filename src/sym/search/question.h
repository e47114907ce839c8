/* A claim with the facts that bear on it, and quick guesses at sizes that meet them all. Most
 * claims that cannot be refuted end here. Private to src/sym. */
#ifndef SHAPEC_SYM_SEARCH_QUESTION_H
#define SHAPEC_SYM_SEARCH_QUESTION_H

#include "sym/facts/learn.h"

/* Further facts are left out, so a proof costs the same however many there are. */
enum { QUESTION_MAX_CLAIMS = 40, QUESTION_MAX_SYMBOLS = 64 };

/* A condition, or its negation. */
typedef struct {
    Expr condition;
    bool truth;
} Claim;

typedef struct {
    Sym *sym;
    size_t claim_count, symbol_count;
    size_t own_symbol_count; /* Those of the first claim, which come first. */
    uint32_t fact_weight;
    Claim claims[QUESTION_MAX_CLAIMS]; /* The one in question, then facts, the nearest first. */
    SymbolId symbols[QUESTION_MAX_SYMBOLS];
    Estimate estimates[QUESTION_MAX_SYMBOLS];
} Question;

void question_init(Question *question, Sym *sym, Claim claim);
/* Adds what chains of comparisons say of the claim's symbols, however long the chains are. */
void question_add_chains(Question *question);
/* Adds a condition that the facts imply, over symbols that the question has. */
void question_add_consequence(Question *question, Expr condition);

/* The size nearest to `wish` that the symbol at a place may have, upward if possible. */
int64_t question_nearest_size(const Question *question, size_t place, int64_t wish);

/* These two test Sym.trial_sizes. The second also tests the bounds of every symbol. */
bool claim_is_met(const Sym *sym, Claim claim);
bool question_is_met(const Question *question);

/* These two look for trial sizes that meet the question, and say whether they found some. The first
 * tries a few usual ones. The second is slower, and starts from those now set. */
bool question_guess(const Question *question);
bool question_repair(const Question *question);

/* Whether it can be shown that no sizes meet it. */
bool question_refute(const Question *question);
bool question_refute_by_period(const Question *question);

#endif
