/* A claim with the facts that bear on it, and quick guesses at sizes that meet them all. Most
 * claims that cannot be refuted end here. Private to src/sym. */
#ifndef SHAPEC_SYM_QUESTION_H
#define SHAPEC_SYM_QUESTION_H

#include "sym/form.h"

/* Further facts are left out, so a proof costs the same however many there are. */
enum { QUESTION_MAX_CLAIMS = 32, QUESTION_MAX_SYMBOLS = 32 };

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
} Question;

void question_init(Question *question, Sym *sym, Claim claim);
bool claim_is_met(const Sym *sym, Claim claim); /* By Sym.trial_sizes. */
/* Whether they meet the facts and the bounds of every symbol. */
bool question_facts_are_met(const Question *question);
/* Tries a few sizes. */
bool question_guess(const Question *question);
/* Whether it can be shown that no sizes meet it. */
bool question_refute(const Question *question);
bool question_refute_by_period(const Question *question);

#endif
