#include "cli/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 32 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char typed, char wanted)
{
    return tolower((unsigned char)typed) == wanted;
}

/* Counts insertions, deletions, replacements, and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = least(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = least(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

Speller speller_for(const char *typed, size_t length)
{
    return (Speller){typed, length, NULL, length / 3 + 1};
}

void speller_consider(Speller *speller, const char *candidate)
{
    size_t length = strlen(candidate);
    if (speller->length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    size_t shared = least(speller->length, length);
    bool is_prefix = shared >= 3 && strncmp(speller->typed, candidate, shared) == 0;
    size_t distance =
        is_prefix ? 1 : edit_distance(speller->typed, speller->length, candidate, length);
    if (distance < speller->distance) {
        speller->best = candidate;
        speller->distance = distance;
    }
}
