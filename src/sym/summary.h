/* Limits and congruences that sum up the conditions on each symbol. Private to src/sym. */
#ifndef SHAPEC_SYM_SUMMARY_H
#define SHAPEC_SYM_SUMMARY_H

#include "sym/tidy.h"

typedef struct {
    Sym *sym;
    Arena *arena;
    TidyConditions *list;
    VEC(struct Group) groups;
} Summaries;

/* While the conditions of the list are facts. */
Summaries summaries_find(Sym *sym, Arena *arena, TidyConditions *list);
/* Once they no longer are. Adds to the list only what it implies. */
void summaries_append(Summaries *summaries);

#endif
