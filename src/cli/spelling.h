/* Finds the word that a user probably meant. */
#ifndef SHAPEC_CLI_SPELLING_H
#define SHAPEC_CLI_SPELLING_H

#include <stddef.h>

typedef struct {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no candidate is close. */
    size_t distance;  /* What a candidate must beat. */
} Speller;

Speller speller_for(const char *typed, size_t length);
void speller_consider(Speller *speller, const char *candidate);

#endif
